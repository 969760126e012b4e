#include "session/commands/streams.h"

#include <assert.h>
#include <strings.h>

#include "base/text/names.h"
#include "plan/bind/refuse.h"
#include "session/write_set.h"
#include "stream/create.h"
#include "stream/graph.h"

static tc_status refuse_taken(tc_statement_attempt *run, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    (void)tc_refuse_as(&run->binder, name, TC_SQLSTATE_DUPLICATE_TABLE,
                       "table \"%s\" already exists", name->text);
    tc_error_hint(err, "DROP TABLE forgets it, and leaves its files alone");
    return TC_ERR_QUERY;
}

tc_status tc_run_create_live(tc_statement_attempt *run, tc_error *err)
{
    tc_store *store = &run->tables->store;
    tc_propagation propagation;
    if (run->statement->kind != TC_STATEMENT_CREATE_FUNCTION &&
        tc_tables_find(run->tables, run->statement->subject->text))
        return refuse_taken(run, err);
    TC_TRY(tc_wal_state_lock(store->wal_state, run->context, store->database, err));
    tc_propagation_begin(&propagation, store->wal_state, store->database, run->context, err);
    const tc_status status =
        tc_wal_state_unlock(store->wal_state, tc_live_create(&propagation, run->statement), err);
    tc_propagation_end(&propagation, status);
    return status;
}

static tc_status refuse_kind(tc_statement_attempt *run, const tc_live_definition *named,
                             const char *wanted, tc_error *err)
{
    const uint32_t kind = named->stored->kind;
    (void)tc_refuse_as(&run->binder, run->statement->subject, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                       "\"%s\" is a %s, not %s", named->stored->name, tc_live_kind_name(kind),
                       wanted);
    if (run->statement->kind != TC_STATEMENT_INSERT &&
        run->statement->kind != TC_STATEMENT_COPY_FROM)
        tc_error_hint(err, "DROP %s drops it", kind == TC_LIVE_STREAM ? "STREAM" : "VIEW");
    return TC_ERR_QUERY;
}

/* `own` is the definition of that name, if it is to go too. */
static tc_status drop_with_users(tc_statement_attempt *run, tc_wal_state *wal_state,
                                 const tc_live_definition *own, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const bool is_function = statement->kind == TC_STATEMENT_DROP_FUNCTION;
    tc_buffer record = {.memory = run->context->memory};
    tc_wal_record_start(&record);
    tc_status status =
        tc_wal_state_drop_dependents(wal_state, run->context, statement->subject->text, is_function,
                                     statement->cascades, &record, err);
    if (own)
        tc_wal_entry_add(&record, is_function ? TC_WAL_DROP_FUNCTION : TC_WAL_DROP,
                         own->stored->name, NULL, 0);
    if (status == TC_OK)
        status = tc_wal_state_commit(wal_state, &record, err);
    tc_buffer_release(&record);
    return status;
}

tc_status tc_statement_attempt_release_name(tc_statement_attempt *run, tc_error *err)
{
    const tc_store *store = &run->tables->store;
    TC_TRY(tc_wal_state_lock(store->wal_state, run->context, store->database, err));
    return tc_wal_state_unlock(store->wal_state, drop_with_users(run, store->wal_state, NULL, err),
                               err);
}

static tc_status drop(tc_statement_attempt *run, tc_wal_state *wal_state, bool *is_done,
                      tc_error *err)
{
    const tc_statement *statement = run->statement;
    const tc_syntax *name = statement->subject;
    const tc_live_definition *named = statement->kind == TC_STATEMENT_DROP_FUNCTION
                                          ? tc_wal_state_find_function(wal_state, name->text)
                                          : tc_wal_state_find(wal_state, name->text);
    const bool wants_stream = statement->kind == TC_STATEMENT_DROP_STREAM;
    *is_done = named || wants_stream;
    if (!named)
        return wants_stream && !statement->is_conditional
                   ? tc_refuse_status_as(&run->binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                         "there is no stream \"%s\" to drop", name->text)
                   : TC_OK;
    if (statement->kind == TC_STATEMENT_DROP_TABLE)
        return refuse_kind(run, named, "a table", err);
    if (wants_stream != (named->stored->kind == TC_LIVE_STREAM))
        return refuse_kind(run, named, wants_stream ? "a stream" : "a view", err);
    return drop_with_users(run, wal_state, named, err);
}

static tc_status set_active(tc_statement_attempt *run, tc_wal_state *wal_state, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    const tc_live_definition *named = tc_wal_state_find(wal_state, name->text);
    if (!named || named->stored->kind == TC_LIVE_STREAM)
        return tc_refuse_status_as(&run->binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                   "there is no transform or continuous view \"%s\"", name->text);
    const bool activates = run->statement->kind == TC_STATEMENT_ACTIVATE;
    return tc_wal_state_commit_entry(wal_state, activates ? TC_WAL_ACTIVATE : TC_WAL_DEACTIVATE,
                                     name->text, NULL, 0, err);
}

tc_status tc_run_live_statement(tc_statement_attempt *run, bool *is_done, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const tc_store *store = &run->tables->store;
    *is_done = true;
    if (run->tables->settings->follows && !statement->next)
        return tc_run_follow(run, err);
    switch (statement->kind) {
    case TC_STATEMENT_CREATE_STREAM:
        return tc_run_create_live(run, err);
    case TC_STATEMENT_CREATE_VIEW:
        *is_done = statement->is_continuous || statement->clauses.count > 0;
        return *is_done ? tc_run_create_live(run, err) : TC_OK;
    case TC_STATEMENT_CREATE_FUNCTION:
        *is_done = strcasecmp(statement->source->text, "trigger") == 0;
        return *is_done ? tc_run_create_live(run, err) : TC_OK;
    case TC_STATEMENT_ACTIVATE:
    case TC_STATEMENT_DEACTIVATE:
        TC_TRY(tc_wal_state_lock(store->wal_state, run->context, store->database, err));
        return tc_wal_state_unlock(store->wal_state, set_active(run, store->wal_state, err), err);
    case TC_STATEMENT_DROP_TABLE:
    case TC_STATEMENT_DROP_STREAM:
    case TC_STATEMENT_DROP_VIEW:
    case TC_STATEMENT_DROP_FUNCTION:
        if (statement->kind == TC_STATEMENT_DROP_TABLE &&
            tc_tables_find(run->tables, statement->subject->text))
            break;
        TC_TRY(tc_wal_state_lock(store->wal_state, run->context, store->database, err));
        return tc_wal_state_unlock(store->wal_state, drop(run, store->wal_state, is_done, err),
                                   err);
    default:
        break;
    }
    *is_done = false;
    return TC_OK;
}

static bool lists_arrival(const tc_statement *statement)
{
    const tc_syntax *column = statement->columns.first;
    while (column && !tc_names_match(column->text, TC_ARRIVAL_COLUMN))
        column = column->next;
    return column != NULL;
}

static tc_status copy_columns(tc_statement_attempt *run, const tc_wal_state *wal_state,
                              const tc_schema **out, bool *is_stream, tc_error *err)
{
    const char *name = run->statement->subject->text;
    const tc_live_definition *named = tc_wal_state_find(wal_state, name);
    const tc_memtable *memtable = tc_wal_state_find_memtable(wal_state, name);
    if (named && named->stored->kind != TC_LIVE_STREAM)
        return refuse_kind(run, named, "a table or a stream", err);
    if (!named && !memtable)
        return TC_OK;
    *is_stream = named != NULL;
    *out = tc_columns_copy(named ? &named->columns : &memtable->definition.schema,
                           named && lists_arrival(run->statement), run->binder.arena, err);
    return *out ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_statement_attempt_find_logged(tc_statement_attempt *run, const tc_schema **out,
                                           bool *is_stream, tc_error *err)
{
    const tc_store *store = &run->tables->store;
    *out = NULL;
    *is_stream = false;
    if (tc_tables_find(run->tables, run->statement->subject->text))
        return TC_OK;
    TC_TRY(tc_wal_state_lock(store->wal_state, run->context, store->database, err));
    const tc_status status = copy_columns(run, store->wal_state, out, is_stream, err);
    tc_wal_state_unlock_no_sync(store->wal_state);
    return status;
}

tc_status tc_store_commit(tc_store *store, const tc_insertion *insertions, size_t count,
                          tc_write_txn *txn, tc_error *err)
{
    assert(!(store->write_set && txn));
    return store->write_set ? tc_write_set_add(store, insertions, count, err)
                            : tc_group_commit(store->wal_state, store->context, store->database,
                                              insertions, count, txn, err);
}

tc_status tc_store_end_table_write(tc_store *store, tc_write_txn *txn, tc_status status,
                                   tc_error *err)
{
    if (status == TC_OK)
        status = tc_store_commit(store, NULL, 0, txn, err);
    tc_write_txn_destroy(txn);
    return status;
}
