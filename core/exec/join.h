/* The operators of plan/join.h. They take their inputs, also on failure. Caller owns *out. */
#pragma once
#include "plan/plan.h"

/* Reads the whole dimension. */
TC_MUST_CHECK tc_status tc_join_open(tc_context *context, const tc_plan *node, tc_source *input,
                                     tc_source *dimension, tc_source **out, tc_error *err);
TC_MUST_CHECK tc_status tc_expand_open(tc_context *context, const tc_plan *node, tc_source *input,
                                       tc_source **out, tc_error *err);
TC_MUST_CHECK tc_status tc_rows_open(tc_context *context, const tc_plan *node, tc_source **out,
                                     tc_error *err);
