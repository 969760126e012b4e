/* The inside of a group table, for group_table.c, which updates the groups, and group_writer.c,
 * which writes them out. */
#pragma once
#include "data/batch/key_table.h"
#include "functions/aggregate/groups/group_table.h"
#include "functions/aggregate/state.h"

/* Beyond this, states are fetched ahead of their updates. */
#define CACHED_BYTES ((size_t)256 << 10)
/* A run of equal keys is hashed once if runs average this many rows. */
#define HASHED_RUN_ROWS 4
#define MOST_RUNS (TC_UPDATE_ROWS / HASHED_RUN_ROWS + 1)

/* Where a call's state lies among a group's. */
typedef struct {
    const tc_state_kind *kind;
    size_t offset;
    bool is_borrowed; /* an earlier call keeps the same state, as sum(x) does for avg(x) */
} tc_state_place;

struct tc_group_table {
    const tc_aggregation *aggregation;
    tc_key_table *keys;
    tc_state_place *places; /* by call */
    char *states;           /* by group */
    size_t stride, count, capacity;
    tc_pool heap;
    tc_arena arena;

    /* For the rows in hand. */
    tc_batch row_keys;
    uint32_t groups[TC_UPDATE_ROWS], picks[TC_UPDATE_ROWS], picked_groups[TC_UPDATE_ROWS];
    uint32_t run_starts[MOST_RUNS + 1], run_groups[MOST_RUNS];
    size_t run_count; /* 0 if they are too short */
    tc_builder run_keys;
    int32_t set_numbers[TC_UPDATE_ROWS];
    uint8_t all_null[TC_UPDATE_ROWS];
    char *empty_state; /* zeros, as many as any state has */
    char *zeros;       /* values for the keys that a set lacks */
    char *picked;      /* values and NULL flags of the arguments, for the rows that a call takes */
};

/* Always inlined: gcc drops a call to a function that only prefetches. */
__attribute__((always_inline)) static inline void
tc_group_table_prefetch(const tc_group_table *table, const uint32_t *groups, size_t count)
{
    const size_t stride = table->stride;
    for (size_t i = 0; table->count * stride > CACHED_BYTES && i < count; i++) {
        __builtin_prefetch(table->states + groups[i] * stride);
        __builtin_prefetch(table->states + (groups[i] + 1) * stride - 1);
    }
}

/* Appends keys and states, as tc_group_table_write does, but leaves out the rows that calls keep.
 */
TC_MUST_CHECK tc_status tc_group_table_write_without_rows(const tc_group_table *table,
                                                          const uint32_t *groups, size_t count,
                                                          tc_builder *out, tc_error *err);
