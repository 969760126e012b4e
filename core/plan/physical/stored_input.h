/* Recognises a table function's input that is just some columns of a stored table. It may be
 * filtered, and may be followed by rows that this process holds, such as an open transaction's. */
#pragma once
#include "plan/plan.h"
#include "store/table/stored_table.h"

typedef struct {
    const tc_stored_table *table;
    const tc_plan *scan;
    const uint32_t *keys, *payload; /* the call's, as columns of the table */
    const tc_condition *condition;
    int64_t first_time, last_time; /* the range that the condition sets; may be empty */
    uint64_t other_rows;           /* an estimate of those that follow; 0 only if none can */
} tc_stored_input;

/* Whether the call has such an input, and may use its page statistics. */
bool tc_stored_input_has_statistics(const tc_plan *node);

/* For such a call. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_stored_input_find(const tc_plan *node, tc_arena *arena,
                                             tc_stored_input *out, tc_error *err);

/* A range of an integer or time column, outside which the condition is not true. May be empty. */
void tc_condition_time_range(const tc_condition *condition, uint32_t column, int64_t *first,
                             int64_t *last);

typedef enum {
    TC_KEEPS_NONE,
    TC_KEEPS_SOME,  /* or it cannot be told */
    TC_KEEPS_RANGE, /* exactly those in the range of time */
} tc_keeping;

/* Which of the segment's rows with a non-NULL time the filter keeps, judged by its zone maps. */
tc_keeping tc_stored_input_keeps(const tc_stored_input *input, const tc_segment_entry *entry);
