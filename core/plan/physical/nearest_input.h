/* Recognizes a nearest-neighbour search: the first rows of a sort by the distance from a column of
 * a stored table. */
#pragma once
#include "data/geometry/measure.h"
#include "plan/plan.h"

typedef struct {
    const tc_plan *scan;
    uint32_t column; /* of the table */
    tc_measure distance;
} tc_nearest_input;

/* False for any other sort. */
bool tc_nearest_input_find(const tc_plan *sort, tc_nearest_input *out);
