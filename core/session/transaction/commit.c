#include "session/transaction/commit.h"

#include "base/text/names.h"
#include "session/transaction/write_set.h"
#include "store/keys/uniqueness.h"
#include "stream/graph.h"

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

static bool may_be_fed(const tc_definition_set *definitions, const char *name)
{
    bool is = tc_find_definition(definitions, name) != NULL;
    for (size_t i = 0; !is && i < definitions->count; i++) {
        const tc_targets targets = tc_targets_of(definitions, definitions->items[i]->stored);
        is = tc_names_hold(targets.names, targets.count, name);
    }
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

static bool has_replaced(const tc_version *before, const tc_version *after,
                         tc_declaration_kind kind, const char *name)
{
    const tc_declaration *old = tc_version_find_declaration(before, kind, name);
    const tc_declaration *new = tc_version_find_declaration(after, kind, name);
    return old && new &&strcmp(old->sql, new->sql) != 0;
}

/* Whether the transaction has changed the definition of a table, a plain view or a function. */
static bool has_redefined(const tc_store *store, const char *name)
{
    const tc_version *before = tc_snapshot_version(store->write_set->base);
    const tc_version *after = tc_snapshot_version(store->snapshot);
    const tc_table_version *old = tc_version_find_table(before, name);
    const tc_table_version *new = tc_version_find_table(after, name);
    if (old &&
        (!new || new->id != old->id || !tc_shared_definitions_equal(old->shared, new->shared)))
        return true;
    return has_replaced(before, after, TC_DECLARED_VIEW, name) ||
           has_replaced(before, after, TC_DECLARED_FUNCTION, name);
}

static bool has_written(const tc_write_set *set, const char *name)
{
    const tc_table_version *table = tc_version_find_table(tc_snapshot_version(set->base), name);
    bool has = false;
    for (size_t i = 0; table && !has && i < set->count; i++)
        has = tc_write_txn_touches(set->writes[i].txn, table->id);
    return has;
}

/* Whether the transaction has changed what a transform or a view joins, calls or fills. */
static bool has_outdated(const tc_store *store, const tc_definition_set *definitions,
                         const Tercet__StreamDefinition *reader)
{
    const tc_targets targets = tc_targets_of(definitions, reader);
    bool has = false;
    for (size_t i = 0; !has && i < reader->n_reads; i++)
        has = has_written(store->write_set, reader->reads[i]) ||
              has_redefined(store, reader->reads[i]);
    for (size_t i = 0; !has && i < reader->n_calls; i++)
        has = has_redefined(store, reader->calls[i]);
    for (size_t i = 0; !has && i < targets.count; i++)
        has = has_redefined(store, targets.names[i]);
    return has;
}

tc_status tc_store_before_feeding(tc_store *store, const char *name, tc_error *err)
{
    const tc_write_set *set = store->write_set;
    const tc_definition_set *definitions;
    if (!set || !set->is_implicit || set->count == 0)
        return TC_OK;
    TC_TRY(tc_read_snapshot_definitions(store, &definitions, err));
    if (!tc_find_reader(definitions, name))
        return TC_OK;
    bool *gets_rows = tc_alloc(store->context->memory, definitions->count, sizeof(bool), err);
    if (!gets_rows)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < definitions->count; i++) {
        const char *source = definitions->items[i]->stored->source;
        gets_rows[i] = source && tc_names_match(source, name);
    }
    tc_graph_spread(definitions, gets_rows);
    bool is_outdated = false;
    for (size_t i = 0; !is_outdated && i < definitions->count; i++)
        is_outdated =
            gets_rows[i] && has_outdated(store, definitions, definitions->items[i]->stored);
    tc_free(gets_rows);
    return is_outdated ? tc_store_forbid_transaction(store, err) : TC_OK;
}

tc_status tc_store_before_cascade(tc_store *store, const char *name, tc_error *err)
{
    const tc_write_set *set = store->write_set;
    const tc_definition_set *definitions;
    if (!set || !set->is_implicit || set->count == 0)
        return TC_OK;
    TC_TRY(tc_read_snapshot_definitions(store, &definitions, err));
    bool is_used = may_be_fed(definitions, name);
    for (size_t i = 0; !is_used && i < definitions->count; i++) {
        const Tercet__StreamDefinition *user = definitions->items[i]->stored;
        is_used = tc_names_hold(user->reads, user->n_reads, name) ||
                  tc_names_hold(user->calls, user->n_calls, name);
    }
    return is_used && tc_write_set_feeds_readers(set, definitions)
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
