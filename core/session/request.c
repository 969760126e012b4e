#include "session/request.h"

#include "base/os/clock.h"
#include "session/access/rights.h"
#include "session/admission/admitted.h"
#include "session/session_state.h"
#include "session/statement.h"
#include "sql/parse.h"
#include "stream/definition.h"

static tc_status locate(const char *sql, size_t length, tc_status status, tc_error *err)
{
    if (status != TC_OK && status != TC_ERR_CANCELLED && status != TC_ERR_MEMORY)
        tc_sql_locate_error(sql, length, err);
    return status;
}

tc_status tc_script_parse(tc_memory *memory, const char *sql, size_t length, tc_script *out,
                          tc_error *err)
{
    *out = (tc_script){.arena.memory = memory, .length = length};
    /* Of a text that is too long, the parser reads nothing. */
    const size_t kept = length <= TC_MAX_SQL_BYTES ? length : 0;
    if (!(out->sql = tc_arena_string(&out->arena, sql, kept, err)))
        return TC_ERR_MEMORY;
    return locate(out->sql, kept, tc_sql_parse(sql, length, &out->arena, &out->first, err), err);
}

void tc_script_release(tc_script *script)
{
    tc_arena_release(&script->arena);
    script->first = NULL;
}

/* A client may shorten the operator's timeout, but not lengthen it. */
static void prepare_context(tc_session *session)
{
    const tc_preferences *preferences = &session->preferences;
    tc_context *context = &session->context;
    tc_store *store = &session->tables.store;
    int64_t timeout = session->settings.timeout_ns;
    if (preferences->timeout_ns && (!timeout || preferences->timeout_ns < timeout))
        timeout = preferences->timeout_ns;
    if (timeout == 0 || __builtin_add_overflow(tc_clock_steady(), timeout, &context->deadline))
        context->deadline = 0;
    context->now = tc_clock_wall();
    if (session->transaction.state == TC_TRANSACTION_NONE && !store->write_set)
        context->transaction_start = context->now;
    context->lock_timeout_ns = preferences->lock_timeout_ns;
    context->listener =
        preferences->message_level > 0 ? (tc_listener){0} : session->settings.listener;
    context->zone = preferences->zone;
    context->shuffle_chunk_rows = preferences->shuffle_chunk_rows;
    store->disables_binary_zone_maps = preferences->disables_binary_zone_maps;
    store->disables_page_statistics = preferences->disables_page_statistics;
    store->disables_pruning = preferences->disables_pruning;
}

static tc_status begin_statement(tc_session *session, const tc_statement *statement, tc_error *err)
{
    prepare_context(session);
    TC_TRY(tc_context_check(&session->context, err));
    TC_TRY(tc_rights_require(session, tc_statement_level(statement), err));
    return tc_transaction_admit(session, statement, err);
}

/* Rows that a later statement will read again are counted only then. */
typedef struct {
    uint64_t scanned, skipped;
} row_counts;

static row_counts row_counts_of(const tc_session *session)
{
    const tc_counters *counters = &session->context.counters;
    return (row_counts){counters->rows_scanned, counters->rows_skipped};
}

static void restore_row_counts(tc_session *session, row_counts counts)
{
    session->context.counters.rows_scanned = counts.scanned;
    session->context.counters.rows_skipped = counts.skipped;
}

static tc_status run_on_tables(tc_session *session, const tc_statement *statement,
                               const tc_session_request *request, uint64_t *row_count,
                               tc_error *err)
{
    tc_store *store = &session->tables.store;
    const row_counts before = row_counts_of(session);
    store->only_inserts = !tc_statement_needs_snapshot(statement);
    tc_status status = store->only_inserts ? TC_OK : tc_store_begin_statement(store, err);
    if (status == TC_OK)
        status = tc_statement_run(&session->tables, statement, request, row_count, err);
    store->only_inserts = false;
    tc_tables_end_statement(&session->tables);
    if (status != TC_OK && session->tables.types_changed)
        restore_row_counts(session, before);
    return status;
}

tc_status tc_session_probe(tc_session *session, const tc_table_probe *probe, tc_error *err)
{
    prepare_context(session);
    TC_TRY(tc_context_check(&session->context, err));
    const row_counts before = row_counts_of(session);
    const tc_status status = tc_tables_probe(&session->tables, probe, err);
    tc_tables_end_statement(&session->tables);
    restore_row_counts(session, before);
    return status;
}

bool tc_session_types_changed(const tc_session *session)
{
    return session->tables.types_changed;
}

static tc_status run_work(tc_session *session, const tc_statement *statement,
                          const tc_session_request *request, uint64_t *row_count, tc_error *err)
{
    tc_write_set *writes = &session->transaction.writes;
    writes->must_end = false;
    const tc_status status =
        tc_run_admitted(session, statement, request, run_on_tables, row_count, err);
    if (status == TC_OK || !writes->must_end)
        return status;
    TC_TRY(tc_transaction_commit(session, err));
    return tc_run_admitted(session, statement, request, run_on_tables, row_count, err);
}

static tc_status run(tc_session *session, const tc_script *script, const tc_statement *statement,
                     const tc_session_request *request, tc_outcome *outcome, tc_error *err)
{
    TC_TRY(begin_statement(session, statement, err));
    if (request->is_batched)
        tc_transaction_begin_implicit(session);
    switch (statement->kind) {
    case TC_STATEMENT_SET:
    case TC_STATEMENT_SET_TIME_ZONE:
        return tc_run_set(session, statement, err);
    case TC_STATEMENT_SHOW:
        return tc_run_show(session, statement, request, err);
    case TC_STATEMENT_DISCARD:
        return tc_run_discard(session, statement, err);
    case TC_STATEMENT_BEGIN:
    case TC_STATEMENT_SET_TRANSACTION:
    case TC_STATEMENT_SET_TRANSACTIONS:
        return tc_run_begin(session, statement, err);
    case TC_STATEMENT_COMMIT:
    case TC_STATEMENT_ROLLBACK:
        return tc_run_end(session, statement, err);
    case TC_STATEMENT_SAVEPOINT:
    case TC_STATEMENT_RELEASE:
    case TC_STATEMENT_ROLLBACK_TO:
        return tc_run_savepoint(session, statement, err);
    case TC_STATEMENT_PREPARE:
        return tc_run_prepare(session, statement, err);
    case TC_STATEMENT_EXECUTE:
        return tc_run_execute(session, script, statement, request, outcome, err);
    case TC_STATEMENT_DEALLOCATE:
        return tc_run_deallocate(session, statement, err);
    case TC_STATEMENT_DECLARE:
        return tc_run_declare_cursor(session, script, statement, request, err);
    case TC_STATEMENT_FETCH:
        return tc_run_admitted(session, statement, request, tc_run_fetch, &outcome->rows, err);
    case TC_STATEMENT_MOVE:
        return tc_run_fetch(session, statement, request, &outcome->rows, err);
    case TC_STATEMENT_CLOSE:
        return tc_run_close(session, statement, err);
    case TC_STATEMENT_UNLISTEN: /* there is no LISTEN, so there is nothing to stop */
        return TC_OK;
    default:
        return run_work(session, statement, request, &outcome->rows, err);
    }
}

static tc_status end_statement(tc_session *session, const tc_script *script, tc_status status,
                               tc_error *err)
{
    if (status != TC_OK)
        tc_session_fail_transaction(session);
    if (!session->tables.store.write_set)
        session->preferences = session->lasting;
    return locate(script->sql, script->length, status, err);
}

tc_status tc_session_execute(tc_session *session, const tc_script *script,
                             const tc_statement *statement, const tc_session_request *request,
                             tc_outcome *outcome, tc_error *err)
{
    *outcome = tc_outcome_of(session, script, statement);
    return end_statement(session, script, run(session, script, statement, request, outcome, err),
                         err);
}

bool tc_session_has_uncommitted_batch(const tc_session *session)
{
    return session->transaction.writes.is_implicit && session->transaction.writes.count > 0;
}

tc_status tc_session_end_batch(tc_session *session, tc_error *err)
{
    if (!session->transaction.writes.is_implicit)
        return TC_OK;
    prepare_context(session);
    return tc_transaction_commit(session, err);
}

/* Most places take NULL for a value that is not known yet. Those that do not are counts, such as a
 * table function's N. */
static tc_status describe_unknown(tc_tables *tables, const tc_statement *statement,
                                  tc_session_request request, tc_type *types, tc_arena *arena,
                                  const tc_schema **out, tc_error *err)
{
    tc_parameter *stand_ins =
        tc_arena_alloc(arena, request.parameter_count, sizeof *stand_ins, err);
    if (!stand_ins)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < request.parameter_count; i++)
        stand_ins[i].type = request.parameters[i].type;
    request.parameters = stand_ins;
    const tc_status status =
        tc_statement_describe(tables, statement, &request, types, arena, out, err);
    if (status != TC_ERR_QUERY || request.parameter_count == 0)
        return status;
    for (size_t i = 0; i < request.parameter_count; i++) {
        stand_ins[i].type = types[i] = types[i].id == TC_TYPE_NULL ? TC_TYPE(INT64) : types[i];
        stand_ins[i].text = tc_type_of(types[i])->family == TC_FAMILY_INTEGER ? "100" : NULL;
    }
    tc_error second;
    return tc_statement_describe(tables, statement, &request, types, arena, out, &second) == TC_OK
               ? TC_OK
               : status;
}

static tc_status describe(tc_session *session, const tc_script *script,
                          const tc_statement *statement, const tc_session_request *request,
                          bool knows_values, tc_type *types, tc_arena *arena, const tc_schema **out,
                          tc_error *err)
{
    tc_tables *tables = &session->tables;
    TC_TRY(begin_statement(session, statement, err));
    if (statement->kind == TC_STATEMENT_SHOW)
        return tc_describe_show(statement, arena, out, err);
    if (statement->kind == TC_STATEMENT_FETCH)
        return tc_describe_fetch(session, statement, arena, out, err);
    if (statement->kind == TC_STATEMENT_EXECUTE)
        return tc_describe_execute(session, script, statement, request, knows_values, arena, out,
                                   err);
    /* A snapshot may show a conflict, which must not keep a transaction from ending. */
    if (tc_statement_controls_transaction(statement))
        return TC_OK;
    if (tc_statement_needs_snapshot(statement))
        TC_TRY(tc_store_begin_statement(&tables->store, err));
    const tc_status status =
        knows_values ? tc_statement_describe(tables, statement, request, types, arena, out, err)
                     : describe_unknown(tables, statement, *request, types, arena, out, err);
    tc_tables_end_statement(tables);
    return status;
}

static tc_status describe_all(tc_session *session, const tc_script *script,
                              const tc_statement *statement, const tc_session_request *request,
                              bool knows_values, tc_arena *arena, tc_description *out,
                              tc_error *err)
{
    tc_type *types = tc_arena_alloc(arena, request->parameter_count, sizeof *types, err);
    if (!types)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < request->parameter_count; i++)
        types[i] = request->parameters[i].type;
    *out = (tc_description){.parameter_types = types};
    const tc_status status = describe(session, script, statement, request, knows_values, types,
                                      arena, &out->columns, err);
    for (size_t i = 0; i < request->parameter_count; i++)
        types[i] = types[i].id == TC_TYPE_NULL ? TC_TYPE(STRING) : types[i];
    return status;
}

tc_status tc_session_describe(tc_session *session, const tc_script *script,
                              const tc_statement *statement, const tc_session_request *request,
                              bool knows_values, tc_arena *arena, tc_description *out,
                              tc_error *err)
{
    return end_statement(
        session, script,
        describe_all(session, script, statement, request, knows_values, arena, out, err), err);
}

tc_status tc_session_check_names(tc_session *session, const tc_script *script,
                                 const tc_statement *statement, const tc_session_request *request,
                                 tc_error *err)
{
    if (statement->kind == TC_STATEMENT_EXECUTE) /* describing it evaluates its arguments */
        return TC_OK;
    tc_arena arena = {.memory = session->context.memory};
    tc_description ignored;
    const tc_status status =
        describe_all(session, script, statement, request, false, &arena, &ignored, err);
    tc_arena_release(&arena);
    const bool is_wrong =
        status != TC_OK &&
        (err->sqlstate == TC_SQLSTATE_UNDEFINED_TABLE ||
         (err->sqlstate == TC_SQLSTATE_UNDEFINED_COLUMN && request->parameter_count == 0));
    /* With a grant, the statement may get more memory when it runs. */
    const bool lacks_memory = status == TC_ERR_MEMORY && !session->settings.grant;
    return end_statement(session, script, is_wrong || lacks_memory ? status : TC_OK, err);
}
