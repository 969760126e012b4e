/* The kernels of the casts that lie outside cast.c. */
#pragma once
#include "functions/function.h"

tc_status tc_cast_exact_to_exact(const tc_call *call, tc_error *err);
tc_status tc_cast_float_to_decimal(const tc_call *call, tc_error *err);
tc_status tc_cast_decimal_to_float(const tc_call *call, tc_error *err);
tc_status tc_cast_array_to_array(const tc_call *call, tc_error *err);
/* To a number, a BOOLEAN or an array. */
tc_status tc_cast_from_jsonb(const tc_call *call, tc_error *err);
/* From a timestamp or an INTERVAL to a TIME, or from that to an INTERVAL. */
tc_status tc_cast_clock_time(const tc_call *call, tc_error *err);
