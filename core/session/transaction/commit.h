/* How a statement writes. On its own it commits at once; inside a transaction the same calls add to
 * the write set, and later statements of the transaction find the result in their snapshots. */
#pragma once
#include "session/catalog/store.h"

/* Caller owns *out, and ends it with one of the next three. */
TC_MUST_CHECK tc_status tc_store_begin_write(tc_store *store, tc_write_txn **out, tc_error *err);

/* For definitions. Commits if `status` is TC_OK, and destroys the write transaction. The hook may
 * be NULL. Inside a transaction it runs at once, on the statement's snapshot, and
 * tc_store_expect_users guards what it saw. */
TC_MUST_CHECK tc_status tc_store_end_write(tc_store *store, tc_write_txn *txn,
                                           const tc_commit_hook *hook, tc_status status,
                                           tc_error *err);
/* The same for one that adds rows to a table or removes them. */
TC_MUST_CHECK tc_status tc_store_end_table_write(tc_store *store, tc_write_txn *txn,
                                                 tc_status status, tc_error *err);
/* Commits the write transaction, which may be NULL and stays the caller's, and the insertions, with
 * their effects on transforms and views. */
TC_MUST_CHECK tc_status tc_store_commit(tc_store *store, const tc_insertion *insertions,
                                        size_t count, tc_write_txn *txn, tc_error *err);

/* With a write set: makes it a conflict if others create, drop or replace a view, function or
 * transform that uses something which `txn` touches. Call it before `txn` is added. */
TC_MUST_CHECK tc_status tc_store_expect_users(tc_store *store, const tc_write_txn *txn,
                                              tc_error *err);

/* The error for a statement that cannot be rolled back. */
tc_status tc_refuse_in_transaction(tc_error *err);
/* For a statement that cannot be rolled back, before it has any effect. Inside BEGIN it is refused.
 * In an implicit transaction it fails too, but the session then commits what came before, and runs
 * the statement again on its own. */
TC_MUST_CHECK tc_status tc_store_forbid_transaction(tc_store *store, tc_error *err);

/* Before a statement reads or changes the relation of that name. Transforms and continuous views
 * run only at a commit, so an implicit transaction that feeds them ends before it meets what they
 * write. */
TC_MUST_CHECK tc_status tc_store_await_propagation(tc_store *store, const char *name,
                                                   tc_error *err);
/* Before a statement adds rows to a stream or a table. Its readers will see the database as it was
 * before the commit, so an implicit transaction that has changed what they use ends first. */
TC_MUST_CHECK tc_status tc_store_before_feeding(tc_store *store, const char *name, tc_error *err);
/* Before a drop with CASCADE. If that takes transforms or continuous views along, an implicit
 * transaction that feeds any ends first. */
TC_MUST_CHECK tc_status tc_store_before_cascade(tc_store *store, const char *name, tc_error *err);

/* For a statement with several writes, such as a removal and an insertion. Runs `body` with a write
 * set and a snapshot: the transaction's, or else new ones, which it then commits. In that case it
 * first takes the rewrite lock of the table `locked`, unless that is 0, so that no other change of
 * that table's rows can conflict with it. Tables found before the call are invalid in it, and those
 * found in it afterwards. */
TC_MUST_CHECK tc_status tc_store_write_atomically(tc_store *store, uint64_t locked,
                                                  tc_status (*body)(void *self, tc_error *err),
                                                  void *self, tc_error *err);
