/* For ORDER BY a column with a LIMIT: which pages come first in that order, by their zone maps. */
#pragma once
#include "store/table/stored_table.h"

/* A condition for the rows that meet another and do not sort after a value. It points into itself,
 * so it must not be moved. */
typedef struct {
    tc_sort_key key; /* its column is the table's */
    bool is_set;
    tc_value value;
    tc_condition condition;
    tc_condition both[2], either[2], after; /* its parts */
} tc_cutoff;

/* At first it has no value, and adds nothing to `condition`, which may be NULL. */
void tc_cutoff_init(tc_cutoff *cutoff, tc_sort_key key, const tc_condition *condition);
/* Whether `value` sorts before the cutoff's. True if that has none. */
bool tc_cutoff_is_after(const tc_cutoff *cutoff, const tc_value *value);
/* Moves it to `value`, if that sorts before its own. A string's bytes are borrowed. */
void tc_cutoff_tighten(tc_cutoff *cutoff, const tc_value *value);

/* Tightens the cutoff so that it leaves about `pages` pages, and those that tie with the last. It
 * stays as it is if it leaves fewer. A string's bytes are in `arena`. */
TC_MUST_CHECK tc_status tc_cutoff_keep_pages(tc_cutoff *cutoff, const tc_stored_table *table,
                                             tc_context *context, size_t pages, tc_arena *arena,
                                             tc_error *err);
