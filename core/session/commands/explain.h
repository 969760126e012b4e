/* EXPLAIN for plans that run in this process. */
#pragma once
#include "exec/spill/spool.h"
#include "plan/plan.h"

/* Appends the stages as lines. With `analyze` it runs the plan first, and adds each operator's
 * statistics. Caller owns *result, the rows of that run; it is NULL without one. */
TC_MUST_CHECK tc_status tc_explain_here(tc_context *context, const tc_plan *plan, bool analyze,
                                        tc_buffer *out, tc_spool **result, tc_error *err);
