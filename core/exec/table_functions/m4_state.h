/* The M4 state of one sampled column in one pane: its first, last, lowest and highest row, kept
 * up to date as rows arrive in any order. */
#pragma once
#include "plan/table_call.h"

/* A row number refers to the held rows or, with this flag, to the incoming batch. */
#define TC_FRESH_ROW (UINT32_C(1) << 31)
#define TC_M4_NO_ROW (TC_FRESH_ROW - 1)
#define TC_M4_STATE_ROWS 4

typedef struct {
    int64_t first_time, last_time;
    uint64_t low_rank, high_rank;
    uint32_t rows[TC_M4_STATE_ROWS];
} tc_m4_state;

static const tc_m4_state tc_m4_empty_state = {
    .last_time = INT64_MAX,
    .rows = {TC_M4_NO_ROW, TC_M4_NO_ROW, TC_M4_NO_ROW, TC_M4_NO_ROW},
};

/* A batch of new rows, and the states that they update. Both batches have the columns of the call's
 * input. */
typedef struct {
    const tc_table_call_binding *binding;
    const tc_batch *rows, *held;
    const int64_t *times;
    /* Row i updates visit_states[visit_of_row[i]][participant]. */
    const uint32_t *visit_of_row;
    tc_m4_state *const *visit_states;
    uint64_t *rank_room; /* one for each row */
} tc_m4_input;

void tc_m4_state_update(const tc_m4_input *incoming, size_t participant);
