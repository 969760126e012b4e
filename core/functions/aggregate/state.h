/* What an aggregate remembers of a group. Several functions may share one kind of state.
 *
 * A state starts as zero bytes, is aligned to 16 bytes, and may be moved. No order of updating or
 * merging changes its result.
 *
 * Its byte form is stored, so it never changes: a new form takes a new tag. It is the tag, then
 * what the kind's file describes, in these terms:
 *
 *     number   unsigned, 7 bits a byte from the lowest; all bytes but the last have bit 7 set
 *     value    the number 0 for NULL; else 1 + its length, then its bytes as a vector holds them
 */
#pragma once
#include "functions/aggregate/aggregate.h"

typedef enum {
    TC_STATE_COUNT = 1,
    TC_STATE_SUM,
    TC_STATE_SQUARES,
    TC_STATE_LEAST,
    TC_STATE_GREATEST,
    TC_STATE_LIST,
    TC_STATE_SET,
    TC_STATE_SKETCH,
    TC_STATE_INTERVALS,
    TC_STATE_ROWS,
    TC_STATE_PAIRS,
    TC_STATE_PERCENTILES,
} tc_state_tag;

/* No update has more rows. */
#define TC_UPDATE_ROWS 1024

/* Rows for the states of one call. */
typedef struct {
    const tc_aggregate_call *call;
    const tc_vector *arguments;
    size_t rows;
    const uint32_t *groups; /* by row */
    char *states;           /* the first group's */
    size_t stride; /* 0 if all rows have one state, which lets an update take them at once */
    tc_pool *heap; /* for what the states point to */
} tc_update;

static inline void *tc_update_state(const tc_update *update, size_t row)
{
    return update->states + update->groups[row] * update->stride;
}

/* Untrusted bytes. A failed read sticks, and gives zeros. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} tc_state_reader;

struct tc_state_kind {
    tc_state_tag tag;
    size_t size;
    bool takes_nulls; /* else rows whose last argument is NULL are left out */
    tc_status (*update)(const tc_update *update, tc_error *err);
    /* Appends the byte form, after the tag. */
    void (*save)(const tc_aggregate_call *call, const void *state, tc_buffer *out);
    /* Adds a byte form. Marks the reader as failed if that is malformed. */
    tc_status (*merge)(const tc_aggregate_call *call, void *state, tc_state_reader *in,
                       tc_pool *heap, tc_error *err);
};

void tc_state_put_number(tc_buffer *out, uint64_t number);
uint64_t tc_state_take_number(tc_state_reader *in);
/* NULL on failure. */
const uint8_t *tc_state_take_bytes(tc_state_reader *in, uint64_t length);
/* Adds a number to *count, which must stay below 2^63. */
void tc_state_take_count(tc_state_reader *in, int64_t *count);

void tc_state_put_value(tc_buffer *out, const tc_vector *vector, size_t row);
/* A long string borrows the reader's bytes. */
tc_value tc_state_take_value(tc_state_reader *in, tc_type type);

/* The distinct values of a call's arguments, for DISTINCT. */
extern const tc_state_kind tc_set_state;
/* The function's result for such a state. */
TC_MUST_CHECK tc_status tc_set_state_finish(const tc_aggregate_call *call, const void *state,
                                            tc_pool *scratch, tc_value *out, tc_error *err);
