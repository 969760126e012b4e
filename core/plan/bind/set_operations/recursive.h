/* Binds WITH RECURSIVE. */
#pragma once
#include "plan/bind/common.h"

/* The plan of one of its queries, which is in an ALIAS. `own` is that query's entry among the
 * binder's WITH queries, and has no plan yet. NULL on failure. */
const tc_plan *tc_bind_recursive(tc_binder *binder, const tc_syntax *alias, tc_cte *own);
