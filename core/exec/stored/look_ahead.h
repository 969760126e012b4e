/* For a sort with a LIMIT over filters, projections and a scan. Any `wanted` of its rows give a
 * bound that the answer cannot sort after, so a look at a few pages lets the scan skip the rest. */
#pragma once
#include "plan/plan.h"

/* A copy of the sort's input, in `arena`, whose scan has this condition. NULL on failure. */
const tc_plan *tc_look_ahead_input(const tc_plan *input, const tc_condition *condition,
                                   tc_arena *arena, tc_error *err);

/* Sorts the first `most` rows of `input`, on one thread and undivided, so that every worker finds
 * the same. *out is the first key of the last wanted row, with a string's bytes in `arena`.
 * Without such a row *is_found is false, and *out stays as it is. */
TC_MUST_CHECK tc_status tc_look_ahead(tc_context *context, const tc_plan *sort,
                                      const tc_plan *input, uint64_t most, tc_arena *arena,
                                      tc_value *out, bool *is_found, tc_error *err);
