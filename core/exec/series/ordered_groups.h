/* GROUP BY keys and buckets of time, over a stored table that is ordered by them. */
#pragma once
#include "plan/plan.h"

/* For an aggregate with TC_PATH_PAGE_STATISTICS, over a split of its table. Caller owns *out. It is
 * NULL if the context's zone rules the path out, and the input must be run. */
TC_MUST_CHECK tc_status tc_ordered_groups_open(tc_context *context, const tc_plan *node,
                                               tc_split split, tc_source **out, tc_error *err);
