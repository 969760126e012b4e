/* The M4 state of one sampled column in one pane: its first, last, lowest and highest row, kept
 * up to date as rows arrive in any order. */
#pragma once
#include "plan/set_call.h"

/* A row number refers to the held rows or, with this flag, to the incoming batch. */
#define TC_FRESH_ROW (UINT32_C(1) << 31)
#define TC_NO_CHAMPION (TC_FRESH_ROW - 1)
#define TC_CHAMPION_TITLES 4

typedef struct {
    int64_t first_time, last_time;
    uint64_t low_rank, high_rank;
    uint32_t rows[TC_CHAMPION_TITLES];
} tc_champions;

static const tc_champions tc_no_champions = {
    .last_time = INT64_MAX,
    .rows = {TC_NO_CHAMPION, TC_NO_CHAMPION, TC_NO_CHAMPION, TC_NO_CHAMPION},
};

/* A batch of new rows, and the states that they update. Both batches have the columns of the call's
 * input. */
typedef struct {
    const tc_set_binding *binding;
    const tc_batch *rows, *held;
    const int64_t *times;
    /* Row i updates visit_states[visit_of_row[i]][participant]. */
    const uint32_t *visit_of_row;
    tc_champions *const *visit_champions;
    uint64_t *rank_room; /* one for each row */
} tc_challengers;

void tc_champions_challenge(const tc_challengers *challengers, size_t participant);
