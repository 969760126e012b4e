/* Bounds on each column of some values of a unique key. Rows outside them cannot have one of those
 * values. Strings stay borrowed from what was added. Single-threaded. */
#pragma once
#include "store/segment/entry.h"

typedef struct {
    bool is_unbounded, has_bounds;
    tc_value min, max;
} tc_key_bounds;

typedef struct {
    const tc_schema *schema; /* of the table */
    const tc_unique_key *key;
    tc_key_bounds *columns; /* in the key's order */
    tc_condition *tests;
    tc_condition condition; /* of the table's columns; true for all rows within the range */
} tc_key_range;

/* Such values are cheap to compare. */
bool tc_type_holds_int64(tc_type type);

/* Makes an empty one in `arena`. */
TC_MUST_CHECK tc_status tc_key_range_init(tc_key_range *range, const tc_schema *schema,
                                          const tc_unique_key *key, tc_arena *arena, tc_error *err);
void tc_key_range_clear(tc_key_range *range);
/* If so, its condition must not be used. */
bool tc_key_range_is_empty(const tc_key_range *range);

void tc_key_range_add_segment(tc_key_range *range, const tc_segment_entry *segment);
/* The batch has the key's columns. */
void tc_key_range_add_keys(tc_key_range *range, const tc_batch *keys);
/* For a range of just these keys: makes the condition list each column's values, in `arena`. That
 * rules out more, until something is added. */
TC_MUST_CHECK tc_status tc_key_range_list_keys(tc_key_range *range, const tc_batch *keys,
                                               tc_arena *arena, tc_error *err);
