/* Operator statistics for EXPLAIN ANALYZE: runs a plan, and records each operator's rows, bytes
 * and time. */
#pragma once
#include "exec/execute.h"

typedef struct tc_operator_stats tc_operator_stats;
struct tc_operator_stats {
    tc_source base;
    tc_source *input;
    tc_memory *memory;
    const tc_plan *node;
    tc_operator_stats *next;

    _Atomic uint64_t rows, bytes;
    uint64_t bytes_spilled; /* while it was being opened */
    int64_t started, opened;
    _Atomic int64_t ended;
};

/* The statistics of a whole plan. The caller sets the context and the arena's budget, and releases
 * the arena. */
typedef struct {
    tc_context *context;
    tc_arena arena;
    tc_operator_stats *first, *last; /* in preorder; some operators have none */
    const tc_plan *opening;
} tc_plan_profile;

/* As tc_execute. The plan must share no node. */
TC_MUST_CHECK tc_status tc_plan_profile_run(tc_plan_profile *profile, const tc_plan *plan,
                                            tc_spool **out, tc_error *err);

/* From the operator's start to its last row, its inputs included. */
static inline int64_t tc_operator_stats_elapsed(const tc_operator_stats *stats)
{
    return stats->ended - stats->started;
}
