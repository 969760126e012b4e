/* An open transaction's write set: the rows that it has inserted, held in spools until it
 * commits. */
#pragma once
#include "session/commands/streams.h"

/* Start with {0}. */
struct tc_write_set {
    struct tc_write_set_rows *first;
};

/* Copies the rows into the store's write set. After a failure, only release is allowed. */
TC_MUST_CHECK tc_status tc_write_set_add(tc_store *store, const tc_insertion *insertions,
                                         size_t count, tc_error *err);
/* Adds the transaction's own rows of a stored table to *plan, the plan of its committed rows. If
 * *plan is NULL, a scan of the table stands for those. */
TC_MUST_CHECK tc_status tc_write_set_bind(tc_store *store, tc_binder *binder, const tc_syntax *name,
                                          const tc_plan **plan);
/* Commits all the rows or none. store->write_set must already be NULL. */
TC_MUST_CHECK tc_status tc_write_set_commit(tc_write_set *write_set, tc_store *store,
                                            bool prefers_wal, tc_error *err);
void tc_write_set_release(tc_write_set *write_set);
