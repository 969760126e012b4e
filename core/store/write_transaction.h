/* A write transaction on any number of tables: all of it takes effect, or none. Segments are
 * written as the rows arrive, but no reader sees them before the commit, and no other writer waits
 * for them. */
#pragma once
#include "store/snapshot.h"

typedef struct tc_write_txn tc_write_txn;

/* New segments get zone maps in `encoding`. Caller owns *out. */
TC_MUST_CHECK tc_status tc_write_txn_begin(tc_database *database, tc_context *context,
                                           tc_bounds_encoding encoding, tc_write_txn **out,
                                           tc_error *err);
/* Rolls back unless it has committed. The files that it wrote are left for garbage collection.
 * Accepts NULL. */
void tc_write_txn_destroy(tc_write_txn *txn);

/* After a failure of any of these, only destroy is allowed. */

/* *id names the table for tc_write_txn_load. */
TC_MUST_CHECK tc_status tc_write_txn_create_table(tc_write_txn *txn,
                                                  const tc_table_definition *definition,
                                                  uint64_t *id, tc_error *err);
TC_MUST_CHECK tc_status tc_write_txn_drop_table(tc_write_txn *txn, const tc_stored_table *table,
                                                tc_error *err);

TC_MUST_CHECK tc_status tc_write_txn_declare(tc_write_txn *txn, const tc_declaration *declaration,
                                             tc_error *err);
/* Drops a view or a function. The declaration must come from a snapshot. */
TC_MUST_CHECK tc_status tc_write_txn_undeclare(tc_write_txn *txn, const tc_declaration *declaration,
                                               tc_error *err);

/* Appends the rows of a source, which stays the caller's. For a compaction, `replaces` is the
 * snapshot that listed the old segments: scans then give the new ones before anything loaded since.
 * Otherwise it is NULL. */
TC_MUST_CHECK tc_status tc_write_txn_load(tc_write_txn *txn, uint64_t id,
                                          const tc_table_definition *definition, tc_source *rows,
                                          const tc_snapshot *replaces, tc_error *err);
TC_MUST_CHECK tc_status tc_write_txn_drop_segment(tc_write_txn *txn, const tc_stored_table *table,
                                                  const tc_segment_entry *segment, tc_error *err);

/* The rows loaded so far. */
uint64_t tc_write_txn_rows(const tc_write_txn *txn);

enum {
    TC_TXN_LOADS = 1,
    TC_TXN_REMOVES = 2, /* segments, or the table */
};

/* What it does to the table of that name: a set of the above. */
unsigned tc_write_txn_effects(const tc_write_txn *txn, const char *table);

/* The id in the names of its segment files. Never 0. */
uint64_t tc_write_txn_id(const tc_write_txn *txn);
/* The rows that it has loaded into a table, as a table. Caller owns *out. */
TC_MUST_CHECK tc_status tc_write_txn_open_loaded(const tc_write_txn *txn, uint64_t id,
                                                 const tc_table_definition *definition,
                                                 tc_stored_table **out, tc_error *err);

/* Durable once it returns. Fails with TC_ERR_QUERY if another transaction has meanwhile taken a new
 * table's name, or dropped a table or segment that this one touches. */
TC_MUST_CHECK tc_status tc_write_txn_commit(tc_write_txn *txn, tc_error *err);
