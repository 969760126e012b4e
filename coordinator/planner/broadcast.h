/* Computes the build sides of a stage's joins, so that they travel inside its plan. */
#pragma once
#include "coordinator/planner/stage.h"
#include "exec/execute.h"

#define TC_MAX_SENT_BYTES (TC_MAX_ENVELOPE_BYTES / 4 * 3)

/* A build side with more rows is past that limit. */
static inline uint64_t tc_most_sent_rows(const tc_plan *build_side)
{
    return TC_MAX_SENT_BYTES / tc_schema_row_bytes(&build_side->schema);
}

/* Fills in the stage's ROWS nodes, which borrow from *bytes. If together they pass the limit, the
 * stage cannot run, and *too_large is the join at which they did. Otherwise it is NULL. */
TC_MUST_CHECK tc_status tc_build_sides_compute(tc_context *context, const tc_stage *stage,
                                               const tc_execution *how, tc_buffer *bytes,
                                               const tc_join **too_large, tc_error *err);
