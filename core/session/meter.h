/* Runs a plan while counting what comes out of its steps. */
#pragma once
#include "exec/execute.h"

typedef struct tc_meter tc_meter;
struct tc_meter {
    tc_source base;
    tc_source *input;
    tc_memory *memory;
    const tc_plan *node;
    tc_meter *next;

    _Atomic uint64_t rows, bytes;
    uint64_t bytes_spilled; /* while it was being opened */
    int64_t started, opened;
    _Atomic int64_t ended;
};

/* Start with the context and the arena's budget, and release the arena. */
typedef struct {
    tc_context *context;
    tc_arena arena;
    tc_meter *first, *last; /* in the order of a walk from the top; some steps have none */
    const tc_plan *opening;
    bool is_under_limit;
} tc_meters;

/* As tc_execute. The plan must share no node. */
TC_MUST_CHECK tc_status tc_meters_run(tc_meters *meters, const tc_plan *plan, tc_spool **out,
                                      tc_error *err);

/* From its start to its last row, the steps below it included. */
static inline int64_t tc_meter_elapsed(const tc_meter *meter)
{
    return meter->ended - meter->started;
}
