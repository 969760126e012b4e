/* combine(column): an aggregate whose rows are the byte forms of another call's states, and whose
 * own states are that call's. */
#pragma once
#include "functions/aggregate/aggregate.h"

/* Its result is the call's, or with `gives_state` the byte form again. Copies the resolved call
 * into `arena`. NULL on failure. */
const tc_aggregate *tc_combiner_make(const tc_aggregate_call *call, bool gives_state,
                                     tc_arena *arena, tc_error *err);
/* What a call of a combiner combines; for any other, the call itself. */
const tc_aggregate_call *tc_combined_call(const tc_aggregate_call *call);
