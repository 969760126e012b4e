/* A measure: a value computed from a geometry, such as its X or its distance from a point, which a
 * bounding box limits. */
#pragma once
#include "data/geometry/geometry.h"
#include "data/value.h"

typedef enum {
    TC_MEASURE_X,
    TC_MEASURE_Y,
    TC_MEASURE_GEOHASH,
    TC_MEASURE_PLANE_DISTANCE,
    TC_MEASURE_SPHERE_DISTANCE,
    TC_MEASURE_CONTACT, /* a BOOLEAN that is true only if the coarse boxes meet */
} tc_measure_kind;

typedef struct tc_measure {
    tc_measure_kind kind;
    tc_box other; /* of the geometry that it is measured against; not empty */
    size_t geohash_length;
} tc_measure;

/* The least and the greatest result, other than NULL, for what lies in the box. False if unknown.
 */
bool tc_measure_bounds(const tc_measure *measure, tc_box box, tc_value *least, tc_value *greatest);
