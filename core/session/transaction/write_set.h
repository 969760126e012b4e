/* A transaction's write set: what its statements have done, in order, until it commits. Statements
 * reach it through session/transaction/commit.h. Single-threaded. */
#pragma once
#include "session/catalog/store.h"
#include "store/change/row_change.h"

typedef enum {
    TC_WRITE_ROWS,       /* inserted into a stream, or into a table's memtable */
    TC_WRITE_OPERATIONS, /* definitions, loads and dropped ranges */
    TC_WRITE_REMOVAL,    /* of some rows of a table */
} tc_write_kind;

typedef struct {
    tc_write_kind kind;
    uint64_t table;         /* of rows or a removal; 0 for a stream */
    tc_write_txn *txn;      /* its operations; those of rows only check the table's definition */
    tc_insertion insertion; /* of rows */
    const tc_shared_definition *definition; /* of the table of rows */
    bool must_load;        /* its rows, because the transaction created or altered the table */
    tc_row_change *change; /* of a removal */
    tc_arena arena;
} tc_write;

/* Start with {0}. */
struct tc_write_set {
    tc_write *writes;
    size_t count, capacity;
    size_t closed;                  /* rows are no longer added to the first so many writes */
    uint64_t held_rows, held_bytes; /* added for memtables since all such rows were loaded */
    bool has_removed, has_upserted;
    tc_write_txn *txn;    /* owns the segment files of all writes, and commits; may be NULL */
    tc_snapshot *base;    /* the committed state that the overlay was made from */
    tc_snapshot *oldest;  /* an earlier base, whose pin keeps the rows of removals; may be NULL */
    tc_snapshot *overlay; /* the base after all writes; NULL if it must be made again */
    bool is_implicit;     /* it did not begin with BEGIN */
    bool must_end;        /* the statement failed only because it cannot be in a transaction */
    uint64_t locked;      /* the table whose rewrite lock its statement holds; else 0 */
};

/* Rolls it back, and leaves it as {0}. */
void tc_write_set_release(tc_write_set *set);

/* A rewind forgets the writes that were added after the mark was taken. */
size_t tc_write_set_mark(tc_write_set *set);
void tc_write_set_rewind(tc_write_set *set, size_t mark);

/* Call when no statement reads its snapshot any more. */
void tc_write_set_rest(tc_write_set *set);

/* The rest concerns store->write_set. After a failure, only rewind and release are allowed. */

/* The latest snapshot with the writes applied. Without `needs_latest_rows` only its definitions are
 * sure to be the latest. Fails with SQLSTATE 40001 if the writes no longer fit. Caller owns *out,
 * and releases it before the write set rests. */
TC_MUST_CHECK tc_status tc_write_set_snapshot(tc_store *store, bool needs_latest_rows,
                                              tc_snapshot **out, tc_error *err);
/* The same, on the base that it has. */
TC_MUST_CHECK tc_status tc_write_set_overlay(tc_store *store, tc_snapshot **out, tc_error *err);
/* A write transaction whose files belong to the write set. Caller owns *out. */
TC_MUST_CHECK tc_status tc_write_set_begin(tc_store *store, tc_write_txn **out, tc_error *err);

/* These three follow tc_write_set_snapshot, and are for that snapshot. */

/* Copies the rows. */
TC_MUST_CHECK tc_status tc_write_set_add_rows(tc_store *store, const tc_insertion *insertion,
                                              tc_error *err);
/* Copies the operations of a transaction from tc_write_set_begin. */
TC_MUST_CHECK tc_status tc_write_set_add_operations(tc_store *store, tc_write_txn *txn,
                                                    tc_error *err);
/* Takes the change, also on failure. */
TC_MUST_CHECK tc_status tc_write_set_add_removal(tc_store *store, tc_row_change *change,
                                                 tc_error *err);

/* Whether its commit will run transforms or continuous views. */
bool tc_write_set_feeds_readers(const tc_write_set *set, const tc_definition_set *definitions);
/* Whether its commit may need much memory. */
bool tc_write_set_is_large(const tc_write_set *set);

/* Commits all the writes or none. Only release may follow. store->write_set is NULL
 * afterwards. */
TC_MUST_CHECK tc_status tc_write_set_commit(tc_store *store, tc_error *err);
