/* Moves filters toward the scans, and drops the columns that nobody reads. */
#pragma once
#include "plan/nodes.h"

/* An equivalent plan that shares no node and has its access paths, or NULL on failure. */
const tc_plan *tc_plan_push_down(tc_expr_maker maker, const tc_plan *plan);
