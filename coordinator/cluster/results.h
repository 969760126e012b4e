/* The rows that a stage's workers return, kept until the stage has succeeded. */
#pragma once
#include "coordinator/planner/stage.h"
#include "exec/spill/spool.h"
#include "net/exchange/row_codec.h"

typedef struct {
    tc_context *context;
    const tc_stage *stage;
    tc_row_decoder decoder;
    /* One for each worker if they are merged. Else all share the first, ordered by positions. */
    tc_spool *spools[TC_MAX_WORKERS];
} tc_results;

/* Release is safe after a failure. */
TC_MUST_CHECK tc_status tc_results_init(tc_results *results, tc_context *context,
                                        const tc_stage *stage, tc_error *err);
void tc_results_release(tc_results *results);

TC_MUST_CHECK tc_status tc_results_add(tc_results *results, uint32_t worker,
                                       const tc_exchange_message *message, tc_error *err);
void tc_results_clear(tc_results *results);
/* Caller owns *out, a sealed spool with every row in order. */
TC_MUST_CHECK tc_status tc_results_finish(tc_results *results, tc_spool **out, tc_error *err);
