/* Distances on the plane, and on the Earth taken as a sphere. */
#pragma once
#include "data/geometry/geometry.h"

/* Whether it lies within longitudes -180 to 180 and latitudes -90 to 90. */
static inline bool tc_point_is_on_earth(tc_position point)
{
    return (fabs(point.x) <= 180) & (fabs(point.y) <= 90);
}

TC_MUST_CHECK tc_status tc_check_on_earth(tc_position point, tc_error *err);

double tc_plane_distance(tc_position a, tc_position b);
/* In metres, between points on the Earth. */
double tc_sphere_distance(tc_position a, tc_position b);

/* No more than the distance between anything in them, despite rounding. Neither is empty. */
double tc_plane_distance_of_boxes(tc_box a, tc_box b);
/* The same from a point, in metres. It is 0 for a box that leaves the Earth. */
double tc_sphere_distance_to_box(tc_position point, tc_box box);
