/* Runs WITH RECURSIVE. */
#pragma once
#include "exec/execute.h"

#define TC_MAX_RECURSION_STEPS 100000
#define TC_MAX_RECURSION_ROWS 100000000

/* Runs the recursion to its end. Caller owns *out. */
TC_MUST_CHECK tc_status tc_recursive_union_open(tc_context *context, const tc_plan *node,
                                                const tc_execution *how, tc_source **out,
                                                tc_error *err);
