/* Nearest-neighbour search: ORDER BY a distance with a LIMIT, over a stored table. Any `wanted`
 * rows give an upper bound on the distance of the answer. So the nearest pages are read first,
 * and pages beyond that bound are skipped. */
#pragma once
#include "plan/plan.h"

/* For a sort with TC_PATH_NEAREST: *out is a copy of its input, in `arena`, that skips the far
 * pages, or the input itself if none can be skipped. It is the same however the table is divided
 * among workers. */
TC_MUST_CHECK tc_status tc_nearest_narrow(tc_context *context, const tc_plan *sort, tc_arena *arena,
                                          const tc_plan **out, tc_error *err);
