#include "session/statement.h"

#include <inttypes.h>

#include "data/batch/schema_copy.h"
#include "session/access/users.h"
#include "session/commands/backup.h"
#include "session/commands/describe.h"
#include "session/commands/explain.h"
#include "session/commands/streams.h"
#include "session/ddl/ddl.h"
#include "session/dml/change.h"
#include "session/transaction/commit.h"

static tc_status run_query(tc_statement_attempt *run, tc_error *err)
{
    tc_result result = {.context = run->context};
    TC_TRY(tc_statement_attempt_bind(run, run->statement->subject, &result.plan, err));
    TC_TRY(tc_statement_attempt_push_down(run, &result.plan, err));
    TC_TRY(tc_statement_attempt_execute(run, result.plan, &result.rows, err));
    run->row_count = tc_spool_rows(result.rows);
    const tc_status status = run->handler(run->handler_self, &result, err);
    tc_spool_destroy(result.rows);
    return status;
}

/* A statement that changes a table comes after the rows that earlier ones send it through an output
 * function. */
static tc_status await_earlier_rows(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement *statement = run->statement;
    tc_store *store = &run->tables->store;
    if (statement->cascades)
        TC_TRY(tc_store_before_cascade(store, statement->subject->text, err));
    switch (statement->kind) {
    case TC_STATEMENT_TRUNCATE:
        for (const tc_syntax *name = statement->subject; name; name = name->next)
            TC_TRY(tc_store_await_propagation(store, name->text, err));
        return TC_OK;
    case TC_STATEMENT_INSERT:
        return statement->on_conflict
                   ? tc_store_await_propagation(store, statement->subject->text, err)
                   : TC_OK;
    case TC_STATEMENT_UPDATE:
    case TC_STATEMENT_DELETE:
    case TC_STATEMENT_CREATE_TABLE:
    case TC_STATEMENT_ALTER_TABLE:
    case TC_STATEMENT_CREATE_INDEX:
    case TC_STATEMENT_DROP_PARTITIONS:
        return tc_store_await_propagation(store, statement->subject->text, err);
    default:
        return TC_OK;
    }
}

static tc_status dispatch(tc_statement_attempt *run, tc_error *err)
{
    bool is_done;
    TC_TRY(await_earlier_rows(run, err));
    TC_TRY(tc_run_live_statement(run, &is_done, err));
    if (is_done)
        return TC_OK;
    switch (run->statement->kind) {
    case TC_STATEMENT_QUERY:
        return run_query(run, err);
    case TC_STATEMENT_EXPLAIN:
    case TC_STATEMENT_EXPLAIN_ANALYZE:
        return tc_run_explain(run, err);
    case TC_STATEMENT_DESCRIBE:
        return tc_run_describe(run, err);
    case TC_STATEMENT_CREATE_EXTERNAL_TABLE:
        return tc_run_create_external_table(run, err);
    case TC_STATEMENT_DROP_TABLE:
        return tc_run_drop_table(run, err);
    case TC_STATEMENT_SHOW_TABLES:
        return tc_run_show_tables(run, err);
    case TC_STATEMENT_CREATE_VIEW:
        return tc_run_declare(run, TC_DECLARED_VIEW, err);
    case TC_STATEMENT_CREATE_FUNCTION:
        return tc_run_declare(run, TC_DECLARED_FUNCTION, err);
    case TC_STATEMENT_DROP_VIEW:
        return tc_run_undeclare(run, TC_DECLARED_VIEW, err);
    case TC_STATEMENT_DROP_FUNCTION:
        return tc_run_undeclare(run, TC_DECLARED_FUNCTION, err);
    case TC_STATEMENT_CREATE_STREAM:
    case TC_STATEMENT_DROP_STREAM:
    case TC_STATEMENT_ACTIVATE:
    case TC_STATEMENT_DEACTIVATE:
    case TC_STATEMENT_SET_TTL:
    case TC_STATEMENT_TRUNCATE_VIEW:
        return TC_OK; /* done above */
    case TC_STATEMENT_CREATE_TABLE:
        return tc_run_create_table(run, err);
    case TC_STATEMENT_INSERT:
        return tc_run_insert(run, err);
    case TC_STATEMENT_UPDATE:
    case TC_STATEMENT_DELETE:
        return tc_run_change(run, err);
    case TC_STATEMENT_TRUNCATE:
        return tc_run_truncate(run, err);
    case TC_STATEMENT_COPY_FROM:
        return tc_run_copy_from(run, err);
    case TC_STATEMENT_COPY_TO:
        return tc_run_copy_to(run, err);
    case TC_STATEMENT_COPY_IN:
        return tc_run_copy_in(run, err);
    case TC_STATEMENT_COPY_OUT:
        return tc_run_copy_out(run, err);
    case TC_STATEMENT_DROP_PARTITIONS:
        return tc_statement_attempt_skips(run) ? TC_OK : tc_run_drop_partitions(run, err);
    case TC_STATEMENT_ALTER_TABLE:
        return tc_run_alter_table(run, err);
    case TC_STATEMENT_CREATE_INDEX:
        return tc_run_create_index(run, err);
    case TC_STATEMENT_SHOW_CREATE_TABLE:
        return tc_run_show_create(run, err);
    case TC_STATEMENT_OPTIMIZE_TABLE:
        return tc_run_optimize_table(run, err);
    case TC_STATEMENT_CHECK_TABLE:
        return tc_run_check_table(run, err);
    case TC_STATEMENT_BACKUP:
        return tc_run_backup(run, err);
    case TC_STATEMENT_CREATE_USER:
    case TC_STATEMENT_CREATE_ROLE:
    case TC_STATEMENT_ALTER_USER:
    case TC_STATEMENT_DROP_USER:
    case TC_STATEMENT_GRANT:
    case TC_STATEMENT_REVOKE:
        return tc_run_user_statement(run, err);
    default:
        return tc_fail(err, TC_ERR_QUERY, "this statement needs a session");
    }
}

/* The failure may be about a key that comes after the start of a JSON file. */
static bool may_name_late_key(const tc_tables *tables, const tc_error *err)
{
    return err->sqlstate == TC_SQLSTATE_UNDEFINED_COLUMN && tc_tables_may_lack_columns(tables);
}

tc_status tc_statement_run(tc_tables *tables, const tc_statement *statement,
                           const tc_session_request *request, uint64_t *row_count, tc_error *err)
{
    tc_context *context = tables->context;
    tc_counters *counters = &context->counters;
    const uint64_t scanned = counters->rows_scanned, skipped = counters->rows_skipped;
    const tc_catalog catalog = tc_tables_catalog(tables);
    tc_status status;
    for (bool again = true; again;) {
        tc_arena arena = {.memory = context->memory};
        tc_statement_attempt run;
        tc_statement_attempt_start(&run, tables, &catalog, statement, request, &arena, err);
        /* Rows count once, however often they are read. */
        counters->rows_scanned = scanned;
        counters->rows_skipped = skipped;
        status = dispatch(&run, err);
        *row_count = run.row_count;
        if (status == TC_OK && run.returned)
            status =
                run.handler(run.handler_self, &(tc_result){context, .rows = run.returned}, err);
        tc_spool_destroy(run.returned);
        tc_arena_release(&arena);
        again = false;
        if (status != TC_OK && (run.doubts_types || may_name_late_key(tables, err)))
            TC_TRY(tc_tables_finalize_types(tables, &again, err));
        if (again)
            TC_TRY(tc_store_begin_statement(&tables->store, err));
    }
    const uint64_t count = counters->rows_skipped - skipped;
    if (status == TC_OK && count > 0)
        tc_context_notice(context, "skipped %" PRIu64 " bad row%s", count, count == 1 ? "" : "s");
    return status;
}

static tc_status describe_statement(tc_statement_attempt *run, const tc_schema **out, tc_error *err)
{
    const tc_plan *plan;
    *out = NULL;
    switch (run->statement->kind) {
    case TC_STATEMENT_QUERY:
        TC_TRY(tc_statement_attempt_bind_only(run, tc_bind_callback_of(run->statement->subject),
                                              &plan, err));
        *out = &plan->schema;
        return TC_OK;
    case TC_STATEMENT_INSERT:
        return tc_describe_insert(run, out, err);
    case TC_STATEMENT_UPDATE:
    case TC_STATEMENT_DELETE:
        return tc_describe_change(run, out, err);
    case TC_STATEMENT_DECLARE:
        return tc_statement_attempt_bind_only(run, tc_bind_callback_of(run->statement->source),
                                              &plan, err);
    case TC_STATEMENT_EXPLAIN:
    case TC_STATEMENT_EXPLAIN_ANALYZE:
    case TC_STATEMENT_DESCRIBE:
        *out = run->statement->kind == TC_STATEMENT_DESCRIBE ? &tc_describe_schema
                                                             : &tc_explain_schema;
        run->tables->store.read_snapshot.only_describes |= *out == &tc_describe_schema;
        return tc_statement_attempt_bind_only(run, tc_bind_callback_of(run->statement->subject),
                                              &plan, err);
    case TC_STATEMENT_SHOW_CREATE_TABLE:
        *out = &tc_show_create_schema;
        return TC_OK;
    case TC_STATEMENT_SHOW_TABLES:
        *out = &tc_show_tables_schema;
        return TC_OK;
    case TC_STATEMENT_CHECK_TABLE:
        *out = &tc_check_table_schema;
        return TC_OK;
    case TC_STATEMENT_BACKUP:
        *out = &tc_backup_schema;
        return TC_OK;
    default:
        return TC_OK;
    }
}

tc_status tc_statement_describe(tc_tables *tables, const tc_statement *statement,
                                const tc_session_request *request, tc_type *wanted_types,
                                tc_arena *arena, const tc_schema **out, tc_error *err)
{
    const tc_catalog catalog = tc_tables_catalog(tables);
    for (;;) {
        tc_arena scratch = {.memory = tables->context->memory};
        tc_statement_attempt run;
        tc_statement_attempt_start(&run, tables, &catalog, statement, request, &scratch, err);
        run.binder.wanted_types = wanted_types;
        tc_status status = describe_statement(&run, out, err);
        /* A copy, since the names may belong to the statement's tables. */
        if (status == TC_OK && *out && !(*out = tc_schema_copy(*out, arena, err)))
            status = TC_ERR_MEMORY;
        tc_arena_release(&scratch);
        bool was_guessed;
        if (status == TC_OK || !may_name_late_key(tables, err))
            return status;
        TC_TRY(tc_tables_finalize_types(tables, &was_guessed, err));
    }
}
