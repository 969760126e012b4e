/* The operators that evaluate expressions, a batch at a time. */
#pragma once
#include "plan/plan.h"

/* Both take `input`, also on failure. Caller owns *out. */
TC_MUST_CHECK tc_status tc_filter_open(tc_context *context, const tc_plan *node, tc_source *input,
                                       tc_source **out, tc_error *err);
TC_MUST_CHECK tc_status tc_project_open(tc_context *context, const tc_plan *node, tc_source *input,
                                        tc_source **out, tc_error *err);
