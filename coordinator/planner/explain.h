/* A plan's stages as text. */
#pragma once
#include "coordinator/cluster/query.h"

/* Appends the plan as a tree of lines. `records` are those of its run, or NULL. */
TC_MUST_CHECK tc_status tc_explain_stages(const tc_worker_pool *pool, const tc_context *context,
                                          const tc_plan *plan, const tc_stage_record *records,
                                          tc_buffer *out, tc_error *err);
