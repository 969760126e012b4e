/* Computes the build sides of a stage's joins, so that they travel inside its plan. */
#pragma once
#include "coordinator/planner/stage.h"
#include "exec/execute.h"

#define TC_MAX_SENT_BYTES (TC_MAX_ENVELOPE_BYTES / 4 * 3)

/* Fills in the stage's ROWS nodes, which borrow from *bytes. *fit is false, and the stage cannot
 * run, if together they pass the limit. */
TC_MUST_CHECK tc_status tc_build_sides_compute(tc_context *context, const tc_stage *stage,
                                               const tc_execution *how, tc_buffer *bytes, bool *fit,
                                               tc_error *err);
