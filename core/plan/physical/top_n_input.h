/* Recognizes the first rows of a sort whose first key is a column of a stored table. */
#pragma once
#include "plan/plan.h"

typedef struct {
    const tc_plan *scan;
    tc_sort_key key; /* its column is the table's */
} tc_top_n_input;

/* False for any other sort. */
bool tc_top_n_input_find(const tc_plan *sort, tc_top_n_input *out);
