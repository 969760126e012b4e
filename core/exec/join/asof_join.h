/* The as-of join in one process (plan/rewrite/asof_join.h). */
#pragma once
#include "exec/execute.h"

/* Opens the node's inputs itself. Caller owns *out. */
TC_MUST_CHECK tc_status tc_asof_join_open(tc_context *context, const tc_plan *node,
                                          const tc_execution *how, tc_source **out, tc_error *err);
