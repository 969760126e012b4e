/* The state of aggregates that need all the rows of a group in order, such as median.
 *
 * It keeps the arguments of each row that has no NULL, in blocks of bounded size. When it spills or
 * travels, each block is a state of its own, called a piece, so no value grows with the group. A
 * group that is too large to finish in memory is sorted by the executor, which takes the rows out
 * as they come and lends them back in order (exec/aggregate/large_group.h).
 *
 * The byte form is one row after another, in no order. A row has each argument as a vector holds
 * it, or for a variable length 4 bytes of that length and then the bytes. It is never stored. */
#pragma once
#include "data/batch/builder.h"
#include "functions/aggregate/state.h"

/* Rows in the order of their first argument, and then their second. */
typedef struct {
    uint64_t count;
    /* Lends, until the next call, a batch that holds `row`. *first is the number of its first row.
     */
    tc_status (*read)(void *self, uint64_t row, const tc_batch **rows, uint64_t *first,
                      tc_error *err);
    void *self;
} tc_sorted_rows;

#define TC_MAX_ROW_ARGUMENTS 2

typedef struct {
    char *bytes;
    uint32_t length, capacity;
} tc_row_block;

typedef struct {
    tc_row_block last;  /* the one being filled */
    tc_row_block *full; /* those before it */
    size_t full_count;
    uint64_t count;               /* of rows */
    const tc_sorted_rows *sorted; /* stands for the blocks once it is set */
} tc_row_state;

/* The two differ in the memory that finishing takes. The first is for functions that select a row
 * by its rank, without sorting. */
extern const tc_state_kind tc_selected_rows_state, tc_sorted_rows_state;

static inline bool tc_aggregate_keeps_rows(const tc_aggregate_call *call)
{
    return call->kind->tag == TC_STATE_ROWS;
}

/* At least 1. Those after the last are empty. */
static inline size_t tc_row_state_pieces(const tc_row_state *state)
{
    return state->full_count + 1;
}

tc_row_block tc_row_state_piece(const tc_row_state *state, size_t piece);
/* What holding it and finishing it in memory take. */
size_t tc_row_state_cost(const tc_aggregate_call *call, const tc_row_state *state);

/* The columns and the order of the rows. It points into itself. */
typedef struct {
    tc_field fields[TC_MAX_ROW_ARGUMENTS];
    tc_sort_key keys[TC_MAX_ROW_ARGUMENTS];
    tc_schema schema;
    tc_ordering ordering;
} tc_row_layout;

void tc_row_layout_init(tc_row_layout *layout, const tc_aggregate_call *call);
/* Appends the block's rows to *out, which must have room. Long strings stay borrowed. */
void tc_row_block_read(const tc_aggregate_call *call, tc_row_block block, tc_builder *out);
/* Adds another state's rows by borrowing its blocks. The state may have got rows in no other way,
 * and must not be cleared. */
TC_MUST_CHECK tc_status tc_row_state_borrow(tc_row_state *state, const tc_row_state *other,
                                            tc_pool *heap, tc_error *err);
/* Drops the rows, and gives their room back to `heap`. */
void tc_row_state_clear(tc_row_state *state, tc_pool *heap);

/* As tc_aggregate's `finish`, over at least one row. */
typedef tc_status (*tc_sorted_finisher)(const tc_aggregate_call *call, const tc_sorted_rows *rows,
                                        tc_pool *scratch, tc_value *out, tc_error *err);
/* Sorts the rows, unless that was done, and calls `finisher` if there are any. */
TC_MUST_CHECK tc_status tc_row_state_finish(const tc_aggregate_call *call,
                                            const tc_row_state *state, tc_sorted_finisher finisher,
                                            tc_pool *scratch, tc_value *out, tc_error *err);
