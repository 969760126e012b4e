/* Checks a cluster's result against the unsplit plan, run in this process. */
#pragma once
#include "exec/spill/spool.h"
#include "plan/plan.h"

/* Tells the context's listener that they agree, or fails with TC_ERR_MISMATCH, naming the first
 * row that differs in any bit. Leaves the context's counters alone. */
TC_MUST_CHECK tc_status tc_verify(tc_context *context, const tc_plan *plan, const tc_spool *result,
                                  tc_error *err);
