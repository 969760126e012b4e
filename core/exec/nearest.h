/* ORDER BY a distance with a LIMIT, over a stored table. Any `wanted` rows show how far away the
 * answer can be, so a look at the nearest pages tells which others need not be read. */
#pragma once
#include "plan/plan.h"

/* A stand-in, made in `arena`, for the input of a sort of which only the first rows are wanted; or
 * the input itself. It is the same for every share of the table. */
TC_MUST_CHECK tc_status tc_nearest_narrow(tc_context *context, const tc_plan *sort, uint64_t wanted,
                                          tc_arena *arena, const tc_plan **out, tc_error *err);
