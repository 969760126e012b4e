/* The rows that one statement removes from a stored table. A DELETE is one of these. An UPDATE is
 * one of these followed by an insertion of the new rows. Single-threaded. */
#pragma once
#include "store/write_transaction.h"

typedef struct tc_row_change tc_row_change;

/* For a table of the snapshot, and at first without rows. It keeps the snapshot's version, but not
 * its pin: something else must keep the files. Caller owns *out. */
TC_MUST_CHECK tc_status tc_row_change_create(tc_context *context, const tc_snapshot *snapshot,
                                             uint64_t table, tc_row_change **out, tc_error *err);
/* Accepts NULL. */
void tc_row_change_destroy(tc_row_change *change);

/* Both take a segment of that table in that snapshot, which may be one of the memtable. *is_new is
 * false if the row was marked before. */
TC_MUST_CHECK tc_status tc_row_change_mark(tc_row_change *change, const tc_segment_entry *segment,
                                           uint32_t row, bool *is_new, tc_error *err);
TC_MUST_CHECK tc_status tc_row_change_mark_all(tc_row_change *change,
                                               const tc_segment_entry *segment, tc_error *err);

/* The table with its rows still in it. */
const tc_stored_table *tc_row_change_table(const tc_row_change *change);
uint64_t tc_row_change_rows(const tc_row_change *change);
/* If so, it can be written only after a flush and a rebase. */
bool tc_row_change_marks_memtable(const tc_row_change *change);
/* The same change for a later snapshot, in which flushes, compaction and other changes may have
 * moved its rows. Fails with SQLSTATE 40001 if one of them is gone. Caller owns *out. */
TC_MUST_CHECK tc_status tc_row_change_rebase(const tc_row_change *change,
                                             const tc_snapshot *snapshot, tc_row_change **out,
                                             tc_error *err);
/* Replaces each marked segment by one without the marked rows. Segments whose rank is above
 * `committed` are the transaction's own, and get the rank of its commit. */
TC_MUST_CHECK tc_status tc_row_change_write(const tc_row_change *change, int64_t committed,
                                            tc_write_txn *txn, tc_error *err);
