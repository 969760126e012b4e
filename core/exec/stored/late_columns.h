/* Late materialization, for a sort with a LIMIT over a stored table. The sort first runs over only
 * the columns that it and the filter need, with each row's position. The other columns are then
 * read only from the pages of the rows that it kept. */
#pragma once
#include "plan/plan.h"

/* *out is such a sort over fewer columns, in `arena`, or NULL if that would save too little. */
TC_MUST_CHECK tc_status tc_late_columns_plan(const tc_context *context, const tc_plan *sort,
                                             tc_arena *arena, const tc_plan **out, tc_error *err);

/* Runs `narrow` over a split of the pages that `condition` leaves, and opens the input of `sort`
 * over just the rows that it kept, in their order. Caller owns *out. */
TC_MUST_CHECK tc_status tc_late_columns_open(tc_context *context, const tc_plan *sort,
                                             const tc_plan *narrow, const tc_condition *condition,
                                             tc_split split, tc_source **out, tc_error *err);
