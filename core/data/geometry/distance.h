/* Distances on the plane, and on the Earth taken as a sphere. */
#pragma once
#include "data/geometry/geometry.h"

/* Whether it lies within longitudes -180 to 180 and latitudes -90 to 90. */
static inline bool tc_point_is_on_earth(tc_point point)
{
    return (fabs(point.x) <= 180) & (fabs(point.y) <= 90);
}

double tc_plane_distance(tc_point a, tc_point b);
/* In metres, between points on the Earth. */
double tc_sphere_distance(tc_point a, tc_point b);

/* No more than the distance to anything in the box, despite rounding. The box is not empty. */
double tc_plane_distance_to_box(tc_point point, tc_box box);
/* The same in metres. It is 0 for a box that leaves the Earth. */
double tc_sphere_distance_to_box(tc_point point, tc_box box);
