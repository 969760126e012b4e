/* Binds the condition and the tolerance of an ASOF JOIN. */
#pragma once
#include "plan/bind/common.h"

/* The left plan's columns, then the right one's. The condition is over all of them. */
const tc_plan *tc_bind_asof_join(tc_binder *binder, const tc_syntax *join, const tc_plan *left,
                                 const tc_plan *right, const tc_expr *condition);
