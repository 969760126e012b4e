/* A cheaper way to write an UPDATE that moves no row: new values for some columns, in place. */
#pragma once
#include "store/write_transaction.h"

typedef struct {
    const tc_stored_table *table;
    tc_segment_list segments; /* in which positions count; see store/scan/scan.h */
    const uint32_t *columns;  /* that get new values */
    size_t column_count;
} tc_column_patch;

/* False if a column decides the rows' order, place, key or chunks, or varies in length, and if a
 * segment is in the memtable, lacks a column, or is too large for the memory budget. */
TC_MUST_CHECK tc_status tc_column_patch_is_possible(const tc_column_patch *patch,
                                                    tc_context *context, bool *out, tc_error *err);
/* Replaces each segment that the rows concern. They have a position, which rises, and then the
 * values of the columns. Further columns are ignored. The source stays the caller's. */
TC_MUST_CHECK tc_status tc_column_patch_write(const tc_column_patch *patch, tc_context *context,
                                              tc_source *rows, tc_write_txn *txn, tc_error *err);
