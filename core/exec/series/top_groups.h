/* GROUP BY a bucket of time, then ORDER BY it with a LIMIT, over a stored table. */
#pragma once
#include "plan/plan.h"

/* For such a sort with TC_PATH_TOP_N: *out is a copy of its input, in `arena`, that skips rows of
 * the buckets beyond the limit, or the input itself if none can be skipped. */
TC_MUST_CHECK tc_status tc_top_groups_narrow(tc_context *context, const tc_plan *sort,
                                             tc_arena *arena, const tc_plan **out, tc_error *err);
