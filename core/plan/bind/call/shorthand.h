/* Calls that are short for other expressions, such as minute(t) for date_trunc('minute', t). */
#pragma once
#include "plan/bind/common.h"

/* What the call stands for, or the call itself if it is no shorthand. NULL on failure. */
const tc_syntax *tc_expand_shorthand(tc_binder *binder, const tc_syntax *call);
