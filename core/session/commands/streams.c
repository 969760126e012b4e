#include "session/commands/streams.h"

#include <strings.h>

#include "base/text/names.h"
#include "plan/bind/common.h"
#include "session/catalog/resolver.h"
#include "stream/create.h"
#include "stream/graph.h"
#include "stream/rollups/rules.h"

static tc_status refuse_taken(tc_statement_attempt *run, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    (void)tc_refuse_as(&run->binder, name, TC_SQLSTATE_DUPLICATE_TABLE,
                       "table \"%s\" already exists", name->text);
    tc_error_hint(err, "DROP TABLE forgets it, and leaves its files alone");
    return TC_ERR_QUERY;
}

static tc_status commit(tc_statement_attempt *run, tc_status (*job)(void *, tc_propagation *),
                        tc_error *err)
{
    tc_store *store = &run->tables->store;
    TC_TRY(tc_store_forbid_transaction(store, err));
    store->has_changed = true;
    return tc_propagate(store->streams, run->context, &(tc_commit_job){job, .self = run}, err);
}

typedef struct {
    const tc_statement *statement;
    tc_backfill backfill;
} creation;

static tc_status create(void *job, tc_propagation *propagation)
{
    const creation *self = job;
    return tc_live_create(propagation, self->statement, &self->backfill);
}

tc_status tc_run_create_live(tc_statement_attempt *run, tc_error *err)
{
    if (run->statement->kind != TC_STATEMENT_CREATE_FUNCTION &&
        tc_resolve(run->tables, run->statement->subject->text).files)
        return refuse_taken(run, err);
    tc_store *store = &run->tables->store;
    creation self = {run->statement, TC_NO_BACKFILL};
    TC_TRY(tc_store_forbid_transaction(store, err));
    store->has_changed = true;
    tc_status status =
        tc_live_prepare(store->streams, run->context, run->statement, &self.backfill, err);
    if (status == TC_OK)
        status = tc_propagate(store->streams, run->context, &(tc_commit_job){create, .self = &self},
                              err);
    tc_backfill_release(&self.backfill);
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

static tc_status drop_users(const tc_statement_attempt *run, const tc_definition_set *definitions,
                            tc_write_txn *txn, tc_error *err)
{
    const tc_statement *statement = run->statement;
    return tc_graph_drop_dependents(definitions, run->context, statement->subject->text,
                                    statement->kind == TC_STATEMENT_DROP_FUNCTION,
                                    statement->cascades, txn, err);
}

static tc_status drop_latest_users(void *attempt, tc_snapshot *latest, tc_write_txn *txn,
                                   tc_error *err)
{
    const tc_statement_attempt *run = attempt;
    tc_definition_set *definitions;
    TC_TRY(tc_streams_definitions(run->tables->store.streams, latest, &definitions, err));
    const tc_status status = drop_users(run, definitions, txn, err);
    tc_definition_set_release(definitions);
    return status;
}

tc_status tc_statement_attempt_end_drop(tc_statement_attempt *run, tc_write_txn *txn,
                                        tc_status status, tc_error *err)
{
    return tc_store_end_write(&run->tables->store, txn,
                              &(tc_commit_hook){drop_latest_users, .self = run}, status, err);
}

static const tc_live_definition *find_dropped(const tc_statement *statement,
                                              const tc_definition_set *definitions)
{
    return statement->kind == TC_STATEMENT_DROP_FUNCTION
               ? tc_find_output_function(definitions, statement->subject->text)
               : tc_find_definition(definitions, statement->subject->text);
}

static tc_status drop(void *attempt, tc_propagation *propagation)
{
    tc_statement_attempt *run = attempt;
    const tc_statement *statement = run->statement;
    const tc_syntax *name = statement->subject;
    const tc_definition_set *definitions = propagation->binding.definitions;
    const tc_live_definition *named = find_dropped(statement, definitions);
    const bool wants_stream = statement->kind == TC_STATEMENT_DROP_STREAM;
    tc_error *err = propagation->binding.err;
    if (!named && statement->is_conditional)
        return TC_OK;
    if (!named)
        return wants_stream ? tc_refuse_status_as(&run->binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                                  "there is no stream \"%s\" to drop", name->text)
                            : tc_fail_dropped(name->text, err);
    if (statement->kind == TC_STATEMENT_DROP_TABLE)
        return refuse_kind(run, named, "a table", err);
    if (wants_stream != (named->stored->kind == TC_LIVE_STREAM))
        return refuse_kind(run, named, wants_stream ? "a stream" : "a view", err);
    TC_TRY(drop_users(run, definitions, propagation->txn, err));
    return tc_drop_definition(named, propagation->txn, err);
}

static tc_status drop_if_live(tc_statement_attempt *run, bool *is_done, tc_error *err)
{
    const tc_definition_set *definitions;
    TC_TRY(tc_read_snapshot_definitions(&run->tables->store, &definitions, err));
    *is_done = run->statement->kind == TC_STATEMENT_DROP_STREAM ||
               find_dropped(run->statement, definitions);
    return *is_done ? commit(run, drop, err) : TC_OK;
}

static tc_status set_active(void *attempt, tc_propagation *propagation)
{
    tc_statement_attempt *run = attempt;
    const tc_syntax *name = run->statement->subject;
    const tc_live_definition *named =
        tc_find_definition(propagation->binding.definitions, name->text);
    if (!named || named->stored->kind == TC_LIVE_STREAM)
        return tc_refuse_status_as(&run->binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                   "there is no transform or continuous view \"%s\"", name->text);
    const bool activates = run->statement->kind == TC_STATEMENT_ACTIVATE;
    if (!activates)
        TC_TRY(tc_check_may_miss_rows(named->stored, "pause", propagation->binding.err));
    return tc_write_txn_define(propagation->txn, activates ? TC_WAL_ACTIVATE : TC_WAL_DEACTIVATE,
                               named->stored->name, NULL, 0, propagation->binding.err);
}

static tc_status alter(void *run, tc_propagation *propagation)
{
    return tc_view_alter(propagation, ((tc_statement_attempt *)run)->statement);
}

tc_status tc_run_live_statement(tc_statement_attempt *run, bool *is_done, tc_error *err)
{
    const tc_statement *statement = run->statement;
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
        return commit(run, set_active, err);
    case TC_STATEMENT_SET_TTL:
    case TC_STATEMENT_TRUNCATE_VIEW:
        return commit(run, alter, err);
    case TC_STATEMENT_DROP_TABLE:
    case TC_STATEMENT_DROP_STREAM:
    case TC_STATEMENT_DROP_VIEW:
    case TC_STATEMENT_DROP_FUNCTION:
        if (statement->kind == TC_STATEMENT_DROP_TABLE &&
            tc_resolve(run->tables, statement->subject->text).files)
            break;
        return drop_if_live(run, is_done, err);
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

tc_status tc_statement_attempt_find_stream(tc_statement_attempt *run, const tc_schema **out,
                                           tc_error *err)
{
    const char *name = run->statement->subject->text;
    const tc_live_definition *named = NULL;
    *out = NULL;
    if (tc_resolve(run->tables, name).kind == TC_NAME_LIVE)
        TC_TRY(tc_read_snapshot_find(&run->tables->store, name, &named, err));
    if (!named)
        return TC_OK;
    if (named->stored->kind != TC_LIVE_STREAM)
        return refuse_kind(run, named, "a table or a stream", err);
    *out = tc_columns_copy(&named->columns, lists_arrival(run->statement), run->binder.arena, err);
    return *out ? TC_OK : TC_ERR_MEMORY;
}
