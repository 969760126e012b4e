/* sum and avg of intervals. */
#pragma once
#include "functions/aggregate/state.h"

extern const tc_state_kind tc_intervals_state;

/* The sum, or with `averages` the mean. As in PostgreSQL, parts of a month become days at 30 to the
 * month, and parts of a day become time, which a mean rounds to the microsecond. */
TC_MUST_CHECK tc_status tc_intervals_finish(const void *state, bool averages, tc_value *out,
                                            tc_error *err);
