/* A polygon or several, prepared for asking where points lie. Its edges are sorted into bands of
 * equal height, so a point meets only those of its own band. Threads may share it. */
#pragma once
#include "data/geometry/geometry.h"

typedef struct tc_area tc_area;

typedef enum {
    TC_OUTSIDE,
    TC_ON_BORDER,
    TC_INSIDE,
} tc_point_location;

/* Allocated in `arena`. *out is NULL if the value is not made of polygons alone. */
TC_MUST_CHECK tc_status tc_area_prepare(const tc_string *value, tc_arena *arena, tc_area **out,
                                        tc_error *err);
/* For an area that many points will meet: marks the cells of a grid that lie wholly inside or
 * outside it. */
TC_MUST_CHECK tc_status tc_area_rasterize(tc_area *area, tc_arena *arena, tc_error *err);
tc_point_location tc_area_locate(const tc_area *area, tc_position point);
