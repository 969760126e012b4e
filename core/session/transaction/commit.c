#include "session/transaction/commit.h"

#include "session/transaction/write_set.h"
#include "store/keys/uniqueness.h"

tc_status tc_store_begin_write(tc_store *store, tc_write_txn **out, tc_error *err)
{
    if (store->write_set)
        return tc_write_set_begin(store, out, err);
    store->has_changed = true;
    return tc_write_txn_begin(store->database, store->context, tc_store_encoding(store), out, err);
}

tc_status tc_store_expect_users(tc_store *store, const tc_write_txn *txn, tc_error *err)
{
    tc_write_txn *check;
    TC_TRY(tc_write_set_begin(store, &check, err));
    tc_status status =
        tc_write_txn_expect_users(check, txn, tc_snapshot_version(store->snapshot), err);
    if (status == TC_OK)
        status = tc_write_set_add_operations(store, check, err);
    tc_write_txn_destroy(check);
    return status;
}

static tc_status defer_with_hook(tc_store *store, tc_write_txn *txn, const tc_commit_hook *hook,
                                 tc_error *err)
{
    const tc_status status = hook->run(hook->self, store->snapshot, txn, err);
    if (hook->finish)
        hook->finish(hook->self, false);
    TC_TRY(status);
    TC_TRY(tc_store_expect_users(store, txn, err));
    return tc_write_set_add_operations(store, txn, err);
}

tc_status tc_store_end_write(tc_store *store, tc_write_txn *txn, const tc_commit_hook *hook,
                             tc_status status, tc_error *err)
{
    if (status == TC_OK)
        status = !store->write_set ? tc_write_txn_commit(txn, hook, err)
                 : hook            ? defer_with_hook(store, txn, hook, err)
                                   : tc_write_set_add_operations(store, txn, err);
    tc_write_txn_destroy(txn);
    return status;
}

tc_status tc_store_end_table_write(tc_store *store, tc_write_txn *txn, tc_status status,
                                   tc_error *err)
{
    if (status == TC_OK)
        status = tc_store_commit(store, NULL, 0, txn, err);
    tc_write_txn_destroy(txn);
    return status;
}

/* A statement fails at once on a duplicate key that it can see. The commit checks again, for the
 * rows of other transactions. Takes a write transaction or an insertion. */
static tc_status check_keys(tc_store *store, tc_write_txn *txn, const tc_insertion *insertion,
                            tc_error *err)
{
    tc_snapshot *before;
    TC_TRY(tc_write_set_overlay(store, &before, err));
    const tc_table_version *table =
        txn ? NULL : tc_version_find_table(tc_snapshot_version(before), insertion->name);
    tc_status status =
        txn ? tc_check_keys(store->context, before, txn, &(tc_keys_checked){0}, err) : TC_OK;
    if (table && table->shared->definition.key_count > 0) {
        const tc_rows rows = tc_spool_as_rows(insertion->rows);
        status = tc_check_keys_of_rows(store->context, before, table->id, &rows, err);
    }
    tc_snapshot_release(before);
    return status;
}

static tc_status defer(tc_store *store, const tc_insertion *insertions, size_t count,
                       tc_write_txn *txn, tc_error *err)
{
    TC_TRY(tc_store_begin_statement(store, err));
    if (txn) {
        TC_TRY(check_keys(store, txn, NULL, err));
        TC_TRY(tc_write_set_add_operations(store, txn, err));
    }
    for (size_t i = 0; i < count; i++) {
        TC_TRY(check_keys(store, NULL, &insertions[i], err));
        TC_TRY(tc_write_set_add_rows(store, &insertions[i], err));
    }
    return TC_OK;
}

tc_status tc_store_commit(tc_store *store, const tc_insertion *insertions, size_t count,
                          tc_write_txn *txn, tc_error *err)
{
    if (store->write_set)
        return defer(store, insertions, count, txn, err);
    store->has_changed = true;
    if (txn)
        TC_TRY(tc_store_prepare_loads(store, txn, err));
    return tc_group_commit(store->streams, store->context, insertions, count, txn, err);
}

tc_status tc_refuse_in_transaction(tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_ACTIVE_SQL_TRANSACTION,
                    "this statement cannot be rolled back, so it cannot run inside a transaction");
    tc_error_hint(err, "run it without BEGIN; in a driver, turn autocommit on");
    return TC_ERR_QUERY;
}

tc_status tc_store_forbid_transaction(tc_store *store, tc_error *err)
{
    if (!store->write_set)
        return TC_OK;
    store->write_set->must_end = store->write_set->is_implicit;
    return tc_refuse_in_transaction(err);
}

/* Any table may be the target of an output function. */
static bool may_be_fed(const tc_definition_set *definitions, const char *name)
{
    bool is = tc_find_definition(definitions, name) != NULL;
    for (size_t i = 0; !is && i < definitions->count; i++)
        is = definitions->items[i]->stored->function != NULL;
    return is;
}

tc_status tc_store_await_propagation(tc_store *store, const char *name, tc_error *err)
{
    const tc_write_set *set = store->write_set;
    const tc_definition_set *definitions;
    if (!set || !set->is_implicit || set->count == 0)
        return TC_OK;
    TC_TRY(tc_read_snapshot_definitions(store, &definitions, err));
    return may_be_fed(definitions, name) && tc_write_set_feeds_readers(set, definitions)
               ? tc_store_forbid_transaction(store, err)
               : TC_OK;
}

tc_status tc_store_write_atomically(tc_store *store, uint64_t locked,
                                    tc_status (*body)(void *self, tc_error *err), void *self,
                                    tc_error *err)
{
    tc_write_set own = {.locked = locked};
    tc_file lock = TC_FILE_CLOSED;
    if (store->write_set) {
        TC_TRY(tc_store_begin_statement(store, err));
        return body(self, err);
    }
    tc_store_release_snapshot(store);
    if (locked)
        TC_TRY(tc_table_lock(store->database, store->context, locked, TC_LOCK_REWRITE, true, &lock,
                             err));
    store->write_set = &own;
    tc_status status = tc_store_begin_statement(store, err);
    if (status == TC_OK)
        status = body(self, err);
    tc_store_release_snapshot(store);
    if (status == TC_OK)
        status = tc_write_set_commit(store, err);
    store->write_set = NULL;
    tc_write_set_release(&own);
    tc_file_close(&lock);
    return status;
}
