/* Rounding times down to even steps. */
#pragma once
#include "functions/function.h"

/* For a kernel whose second operand and result are timestamps of one type. The step is positive,
 * and it and the origin count that type's ticks. */
TC_MUST_CHECK tc_status tc_floor_timestamps(const tc_call *call, int64_t step, int64_t origin,
                                            tc_error *err);
