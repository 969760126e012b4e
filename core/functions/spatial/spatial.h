/* What the spatial functions share. */
#pragma once
#include "data/geometry/distance.h"
#include "functions/rowwise.h"

/* The variants of the predicates. */
typedef enum {
    TC_BOXES_MEET,
    TC_INTERSECTS,
    TC_CONTAINS,
    TC_COVERS,
    TC_WITHIN,
    TC_COVERED_BY,
} tc_spatial_relation;

static inline const tc_string *tc_geometry_argument(const tc_call *call, size_t index, size_t row)
{
    return &TC_ARGUMENT(call, index, tc_string, row);
}

/* For a function that takes nothing but points. *is_empty is set for an empty geometry. */
TC_MUST_CHECK tc_status tc_point_argument(const tc_call *call, size_t index, size_t row,
                                          tc_position *out, bool *is_empty, tc_error *err);
