/* The last rows of each series of a stored table, or the first. */
#pragma once
#include "plan/plan.h"

/* For a filter or an aggregate with TC_PATH_TOP_N: opens its input over a split of the table, less
 * rows that cannot change the node's result. Caller owns *out. */
TC_MUST_CHECK tc_status tc_series_ends_open(tc_context *context, const tc_plan *node,
                                            tc_split split, tc_source **out, tc_error *err);
