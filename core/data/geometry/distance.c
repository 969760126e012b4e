#include "data/geometry/distance.h"

#include <float.h>

#include "base/math/elementary.h"

/* The mean radius of WGS 84 in metres, as PostGIS has it. */
#define EARTH_RADIUS 6371008.771415059
#define RADIANS (M_PI / 180)
/* Far above what rounding does to a distance: in metres on the sphere, on the plane as a share
 * of the coordinates. */
#define SPHERE_SLACK 1e-4
#define PLANE_SLACK 1e-12

tc_status tc_check_on_earth(tc_position point, tc_error *err)
{
    if (tc_point_is_on_earth(point))
        return TC_OK;
    tc_fail_point(point, "are not on the Earth", err);
    tc_error_hint(err, "longitude comes first, from -180 to 180; then latitude, from -90 to 90");
    return TC_ERR_DATA;
}

double tc_plane_distance(tc_position a, tc_position b)
{
    return tc_hypot(a.x - b.x, a.y - b.y);
}

/* Vincenty's form, which is well conditioned both nearby and at the antipode. */
double tc_sphere_distance(tc_position a, tc_position b)
{
    double sin_a, cos_a, sin_b, cos_b, sin_turn, cos_turn;
    tc_sincos(a.y * RADIANS, &sin_a, &cos_a);
    tc_sincos(b.y * RADIANS, &sin_b, &cos_b);
    tc_sincos((b.x - a.x) * RADIANS, &sin_turn, &cos_turn);
    const double east = cos_b * sin_turn, along = cos_b * cos_turn;
    const double north = cos_a * sin_b - sin_a * along;
    const double metres =
        EARTH_RADIUS * tc_atan2(sqrt(east * east + north * north), sin_a * sin_b + cos_a * along);
    /* As in PostGIS, rounding makes it 0 between two names of one place, such as a pole's. */
    return rint(metres * 1e8) / 1e8;
}

static double clamp(double value, double low, double high)
{
    return TC_MAX(low, TC_MIN(value, high));
}

double tc_plane_distance_of_boxes(tc_box a, tc_box b)
{
    const tc_box both = tc_box_union(a, b);
    const double size = fmax(fmax(-both.low.x, both.high.x), fmax(-both.low.y, both.high.y));
    const double gap = tc_hypot(fmax(fmax(a.low.x - b.high.x, b.low.x - a.high.x), 0),
                                fmax(fmax(a.low.y - b.high.y, b.low.y - a.high.y), 0));
    return fmax(fmin(gap, DBL_MAX) - size * PLANE_SLACK, 0);
}

double tc_sphere_distance_to_box(tc_position point, tc_box box)
{
    if (!tc_point_is_on_earth(box.low) || !tc_point_is_on_earth(box.high))
        return 0;
    /* On every parallel the nearest place has the same longitude, so one meridian holds it. */
    double x = point.x;
    if (x < box.low.x || x > box.high.x)
        x = fabs(remainder(x - box.low.x, 360)) < fabs(remainder(x - box.high.x, 360)) ? box.low.x
                                                                                       : box.high.x;
    /* Along that meridian it is the foot of the perpendicular, or else one of the ends. */
    const double foot = tc_atan2(tc_sin(point.y * RADIANS),
                                 tc_cos(point.y * RADIANS) * tc_cos((x - point.x) * RADIANS));
    const double latitudes[] = {clamp(foot / RADIANS, box.low.y, box.high.y), box.low.y,
                                box.high.y};
    double least = INFINITY;
    for (size_t i = 0; i < TC_COUNT(latitudes); i++)
        least = fmin(least, tc_sphere_distance(point, (tc_position){x, latitudes[i]}));
    return fmax(least - SPHERE_SLACK, 0);
}
