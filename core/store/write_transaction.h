/* A write transaction on any number of tables and definitions: all of it takes effect, or none.
 * Segments are written as the rows arrive, but no reader sees them before the commit, and no other
 * writer waits for them. Single-threaded. */
#pragma once
#include "store/catalog/apply.h"
#include "store/snapshot.h"
#include "store/write/segment_files.h"

typedef struct tc_write_txn tc_write_txn;

/* New segments get zone maps in `encoding`. Caller owns *out. */
TC_MUST_CHECK tc_status tc_write_txn_begin(tc_database *database, tc_context *context,
                                           tc_bounds_encoding encoding, tc_write_txn **out,
                                           tc_error *err);
/* A part of `whole`, such as one statement's. It lists operations of its own, which can commit only
 * by being included in `whole`. Its segment files belong to `whole`, which must outlive it. Caller
 * owns *out. */
TC_MUST_CHECK tc_status tc_write_txn_begin_part(tc_write_txn *whole, tc_bounds_encoding encoding,
                                                tc_write_txn **out, tc_error *err);
/* Rolls back unless it has committed. Accepts NULL. */
void tc_write_txn_destroy(tc_write_txn *txn);

/* Operations take effect in the order in which they are added. After a failure of one, only destroy
 * is allowed. A table is named by its id. */

/* Adds the operations of a part of the same whole, or of this one. */
TC_MUST_CHECK tc_status tc_write_txn_include(tc_write_txn *txn, tc_write_txn *part, tc_error *err);

/* These two change nothing. The first is a conflict unless, at its turn, the table has the
 * definition that it has here. */
TC_MUST_CHECK tc_status tc_write_txn_expect_table(tc_write_txn *txn, const tc_table_version *table,
                                                  tc_error *err);
/* A conflict unless the views, functions and transforms that may use what `part` touches are those
 * of this version. */
TC_MUST_CHECK tc_status tc_write_txn_expect_users(tc_write_txn *txn, const tc_write_txn *part,
                                                  const tc_version *version, tc_error *err);

/* Draws the id. */
TC_MUST_CHECK tc_status tc_write_txn_create_table(tc_write_txn *txn,
                                                  const tc_table_definition *definition,
                                                  uint64_t *id, tc_error *err);
/* Gives a table that exists a new definition, and keeps its rows. */
TC_MUST_CHECK tc_status tc_write_txn_alter_table(tc_write_txn *txn, const tc_table_version *table,
                                                 const tc_table_definition *definition,
                                                 tc_error *err);
TC_MUST_CHECK tc_status tc_write_txn_drop_table(tc_write_txn *txn, uint64_t id, tc_error *err);

TC_MUST_CHECK tc_status tc_write_txn_declare(tc_write_txn *txn, const tc_declaration *declaration,
                                             tc_error *err);
/* Drops a view or a function. The declaration must come from a snapshot. */
TC_MUST_CHECK tc_status tc_write_txn_undeclare(tc_write_txn *txn, const tc_declaration *declaration,
                                               tc_error *err);
/* Adds an entry that concerns no table, such as those about streams from TC_WAL_DEFINE to
 * TC_WAL_DEACTIVATE. Of those, only the first has a message. */
TC_MUST_CHECK tc_status tc_write_txn_define(tc_write_txn *txn, tc_wal_entry_kind kind,
                                            const char *name, const void *message, size_t length,
                                            tc_error *err);

/* Adds any number of rows to the memtable. They must have the types that the table has at the
 * commit, which refuses those that break NOT NULL or have no partition. */
TC_MUST_CHECK tc_status tc_write_txn_append(tc_write_txn *txn, uint64_t id, const tc_batch *rows,
                                            tc_error *err);
/* Appends the rows of a source, which stays the caller's, as new segments. The options may be
 * NULL. */
TC_MUST_CHECK tc_status tc_write_txn_load(tc_write_txn *txn, uint64_t id,
                                          const tc_table_definition *definition, tc_source *rows,
                                          const tc_load_options *options, tc_error *err);
/* The same for one segment, in the transaction's encoding. */
TC_MUST_CHECK tc_status tc_write_txn_put_segment(tc_write_txn *txn, uint64_t id,
                                                 tc_segment_contents contents,
                                                 tc_load_options options, tc_error *err);
TC_MUST_CHECK tc_status tc_write_txn_drop_segment(tc_write_txn *txn, uint64_t id,
                                                  const tc_segment_entry *segment, tc_error *err);
/* Drops the first-level partitions below *first_kept, or with NULL all rows, from the segments and
 * the memtable. */
TC_MUST_CHECK tc_status tc_write_txn_drop_range(tc_write_txn *txn, uint64_t id,
                                                const int64_t *first_kept, bool is_retention,
                                                tc_error *err);
/* Takes the rows up to a generation out of the memtable. They must still be `rows` many. */
TC_MUST_CHECK tc_status tc_write_txn_mark_flushed(tc_write_txn *txn, uint64_t id, int64_t through,
                                                  uint64_t rows, tc_error *err);
/* Says that its loads and dropped segments only move rows, as those of a flush or of compaction do.
 * Followers of the tables then pass over them. */
void tc_write_txn_keeps_rows(tc_write_txn *txn);

/* The rows loaded so far. */
uint64_t tc_write_txn_rows(const tc_write_txn *txn);

enum {
    TC_TXN_LOADS = 1,
    TC_TXN_REMOVES = 2, /* rows, or the table */
    TC_TXN_DROPS = 4,   /* the table */
    TC_TXN_EXPIRES = 8, /* partitions, by retention; that is not among the removals */
};

/* What it does to a table's rows, apart from appends: a set of the above. */
unsigned tc_write_txn_effects(const tc_write_txn *txn, uint64_t id);

/* Whether any of its operations names the table. */
bool tc_write_txn_touches(const tc_write_txn *txn, uint64_t id);
/* Whether it creates or alters a table that then has unique keys. */
bool tc_write_txn_defines_keys(const tc_write_txn *txn);

/* The rows that it has loaded into a table, as a table. Caller owns *out. */
TC_MUST_CHECK tc_status tc_write_txn_open_loaded(const tc_write_txn *txn,
                                                 const tc_table_version *table,
                                                 tc_stored_table **out, tc_error *err);
/* The snapshot as it would be after the operations so far. It fails as a commit would. Caller owns
 * *out, which `snapshot` and the transaction must outlive. */
TC_MUST_CHECK tc_status tc_write_txn_overlay(tc_write_txn *txn, const tc_snapshot *snapshot,
                                             tc_snapshot **out, tc_error *err);

/* Runs under the WAL lock, so nothing commits between `latest` and the transaction, to which it may
 * add. `latest` lacks the transaction's own operations, and lasts until the transaction is
 * destroyed; its segments may be read only until the hook returns. */
typedef struct {
    tc_status (*run)(void *self, tc_snapshot *latest, tc_write_txn *txn, tc_error *err);
    void *self;
    /* May be NULL. Follows every `run`, still under the lock. */
    void (*finish)(void *self, bool is_appended);
} tc_commit_hook;

/* Durable once it returns, and so is all that the hook saw. The hook may be NULL. A name that was
 * taken meanwhile fails it, and so does a conflict, with SQLSTATE 40001. */
TC_MUST_CHECK tc_status tc_write_txn_commit(tc_write_txn *txn, const tc_commit_hook *hook,
                                            tc_error *err);

/* Why the commit or the overlay failed. After a conflict nothing was written, so the transaction
 * may be added to and committed again. */
tc_conflict tc_write_txn_conflict(const tc_write_txn *txn);
