/* Commits inserted rows, together with their effects on transforms and views. */
#pragma once
#include "exec/spill/spool.h"
#include "stream/wal/wal_state.h"

/* An insert of at most this many rows into a table goes to its memtable, and makes no segment. */
#define TC_MOST_LOGGED_ROWS 1024

/* Rows for a stream or a table, with the names and types of its columns, in a sealed spool. */
typedef struct {
    const char *name;
    tc_spool *rows;
} tc_insertion;

/* Takes the WAL lock, and commits the insertions together with the write transaction, which may be
 * NULL. They are durable when it returns. Concurrent small insertions share a record and a sync,
 * but one that fails does not fail the others. */
TC_MUST_CHECK tc_status tc_group_commit(tc_wal_state *wal_state, tc_context *context,
                                        tc_database *database, const tc_insertion *insertions,
                                        size_t count, tc_write_txn *txn, tc_error *err);
