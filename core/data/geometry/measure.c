#include "data/geometry/measure.h"

#include "data/geometry/distance.h"
#include "data/geometry/geohash.h"

/* A geohash never falls as its point moves east or north. */
static bool bound_geohash(size_t length, tc_box box, tc_value *least, tc_value *greatest)
{
    if (!tc_point_is_on_earth(box.low) || !tc_point_is_on_earth(box.high))
        return false;
    least->type = greatest->type = TC_TYPE(STRING);
    tc_geohash_spell(tc_geohash_number(box.low, length), length, &least->as.string);
    tc_geohash_spell(tc_geohash_number(box.high, length), length, &greatest->as.string);
    return true;
}

bool tc_measure_bounds(const tc_measure *measure, tc_box box, tc_value *least, tc_value *greatest)
{
    *least = *greatest = (tc_value){TC_TYPE(DOUBLE), .as.float64 = INFINITY};
    switch (measure->kind) {
    case TC_MEASURE_X:
    case TC_MEASURE_Y:
        least->as.float64 = measure->kind == TC_MEASURE_X ? box.low.x : box.low.y;
        greatest->as.float64 = measure->kind == TC_MEASURE_X ? box.high.x : box.high.y;
        break;
    case TC_MEASURE_GEOHASH:
        return bound_geohash(measure->geohash_length, box, least, greatest);
    case TC_MEASURE_PLANE_DISTANCE:
        least->as.float64 = tc_plane_distance_of_boxes(measure->other, box);
        break;
    case TC_MEASURE_SPHERE_DISTANCE:
        least->as.float64 = tc_sphere_distance_to_box(measure->other.low, box);
        break;
    case TC_MEASURE_CONTACT:
        *least = *greatest = (tc_value){.type = TC_TYPE(BOOLEAN)};
        greatest->as.boolean = tc_boxes_meet(tc_box_coarse(measure->other), tc_box_coarse(box));
        break;
    }
    return true;
}
