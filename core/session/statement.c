#include "session/statement.h"

#include <inttypes.h>

#include "data/batch/schema_copy.h"
#include "exec/execute.h"
#include "formats/read_options.h"
#include "plan/bind/call/domain.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/optimize/pushdown.h"
#include "plan/physical/subquery.h"
#include "session/access/users.h"
#include "session/append/appender.h"
#include "session/catalog/resolver.h"
#include "session/commands/backup.h"
#include "session/commands/explain.h"
#include "session/commands/listing.h"
#include "session/commands/streams.h"
#include "session/ddl/ddl.h"
#include "session/dml/change.h"
#include "session/dml/returning.h"
#include "session/transaction/commit.h"
#include "stream/definition.h"

#define TEXT_FIELD(name)         \
    {                            \
        name,                    \
        {                        \
            .id = TC_TYPE_STRING \
        }                        \
    }

static const tc_field plan_fields[] = {TEXT_FIELD("plan")}, name_fields[] = {TEXT_FIELD("name")},
                      column_fields[] = {TEXT_FIELD("column"), TEXT_FIELD("type"),
                                         TEXT_FIELD("read_as")};
static const tc_schema plan_schema = {TC_COUNT(plan_fields), plan_fields},
                       name_schema = {TC_COUNT(name_fields), name_fields},
                       column_schema = {TC_COUNT(column_fields), column_fields};

tc_status tc_statement_attempt_bind_only(tc_statement_attempt *run, tc_plan_recipe recipe,
                                         const tc_plan **out, tc_error *err)
{
    const tc_binder before = run->binder;
    run->binder.defers_subqueries = true;
    *out = recipe.bind(recipe.self, &run->binder);
    run->binder.defers_subqueries = false;
    if (!*out && run->binder.subquery_count > before.subquery_count &&
        (err->status == TC_ERR_QUERY || err->status == TC_ERR_DATA)) {
        run->binder = before;
        *out = recipe.bind(recipe.self, &run->binder);
    }
    run->doubts_types |= !*out && run->binder.blames_types &&
                         (err->status == TC_ERR_QUERY || err->status == TC_ERR_DATA);
    return *out ? TC_OK : err->status;
}

static const tc_plan *bind_relation(const void *relation, tc_binder *binder)
{
    return tc_bind_shown(binder, relation, tc_bind_relation(binder, relation));
}

static tc_plan_recipe recipe_of(const tc_syntax *relation)
{
    return (tc_plan_recipe){bind_relation, relation};
}

static tc_status bind_only(tc_statement_attempt *run, const tc_syntax *relation,
                           const tc_plan **out, tc_error *err)
{
    return tc_statement_attempt_bind_only(run, recipe_of(relation), out, err);
}

static tc_expr_maker maker_of(const tc_statement_attempt *run, tc_error *err)
{
    const tc_syntax *subject = run->statement->subject;
    return (tc_expr_maker){run->context, run->binder.arena, err, subject ? subject->position : 0};
}

static tc_status push_down(const tc_statement_attempt *run, const tc_plan **plan, tc_error *err)
{
    return (*plan = tc_plan_push_down(maker_of(run, err), *plan)) ? TC_OK : err->status;
}

/* An expression can fail on a guessed type too, as when integers overflow that are really floats.
 */
tc_status tc_statement_attempt_note(tc_statement_attempt *run, tc_status status,
                                    const tc_error *err)
{
    run->doubts_types = status == TC_RETRY_TYPES || (status == TC_ERR_DATA && err->sql_position);
    return status;
}

tc_status tc_statement_attempt_execute(tc_statement_attempt *run, const tc_plan *plan,
                                       tc_spool **out, tc_error *err)
{
    tc_spool *rows = NULL;
    const tc_status status = run->engine && !run->binder.stays_local
                                 ? run->engine->run(run->engine, run->context, plan, &rows, err)
                                 : tc_execute(run->context, plan, NULL, &rows, err);
    *out = status == TC_OK ? rows : NULL;
    return tc_statement_attempt_note(run, status, err);
}

/* Takes the spool. */
static tc_status keep_rows(const tc_statement_attempt *run, const tc_plan *plan, tc_spool *spool,
                           tc_batch *out, tc_error *err)
{
    tc_builder rows;
    tc_status status = tc_builder_init(&rows, run->context->memory, &plan->schema, err);
    if (status == TC_OK)
        status = tc_spool_copy(spool, &rows, err);
    if (status == TC_OK)
        status = tc_batch_copy(&rows.batch, run->binder.arena, out, err);
    tc_builder_release(&rows);
    tc_spool_destroy(spool);
    return status;
}

static tc_status run_subquery(void *self, const tc_plan *plan, tc_batch *out, tc_error *err)
{
    tc_statement_attempt *run = self;
    tc_spool *spool;
    TC_TRY(push_down(run, &plan, err));
    TC_TRY(tc_statement_attempt_execute(run, plan, &spool, err));
    return keep_rows(run, plan, spool, out, err);
}

static tc_status run_numbered(void *self, unsigned number, const tc_plan *plan, tc_batch *out,
                              tc_error *err)
{
    (void)number;
    return run_subquery(self, plan, out, err);
}

static tc_status bind_and_run_subqueries(tc_statement_attempt *run, tc_plan_recipe recipe,
                                         const tc_subquery_runner *runner, const tc_plan **out,
                                         tc_error *err)
{
    TC_TRY(tc_statement_attempt_bind_only(run, recipe, out, err));
    if (run->binder.subquery_count > 0)
        *out = tc_plan_run_subqueries(maker_of(run, err), *out, runner);
    return *out ? TC_OK : err->status;
}

tc_status tc_statement_attempt_bind_with(tc_statement_attempt *run, tc_plan_recipe recipe,
                                         const tc_plan **out, tc_error *err)
{
    return bind_and_run_subqueries(run, recipe, &(tc_subquery_runner){run_numbered, run, false},
                                   out, err);
}

tc_status tc_statement_attempt_bind(tc_statement_attempt *run, const tc_syntax *relation,
                                    const tc_plan **out, tc_error *err)
{
    return tc_statement_attempt_bind_with(run, recipe_of(relation), out, err);
}

static tc_status run_query(tc_statement_attempt *run, tc_error *err)
{
    tc_result result = {.context = run->context};
    TC_TRY(tc_statement_attempt_bind(run, run->statement->subject, &result.plan, err));
    TC_TRY(push_down(run, &result.plan, err));
    TC_TRY(tc_statement_attempt_execute(run, result.plan, &result.rows, err));
    run->row_count = tc_spool_rows(result.rows);
    const tc_status status = run->handler(run->handler_self, &result, err);
    tc_spool_destroy(result.rows);
    return status;
}

typedef struct {
    tc_statement_attempt *run;
    bool analyze;
    tc_buffer *out;
} explanation;

/* Caller owns *rows, which is NULL unless the plan was run and explained. */
static tc_status explain_plan(const explanation *self, const tc_plan *plan, tc_spool **rows,
                              tc_error *err)
{
    tc_statement_attempt *run = self->run;
    *rows = NULL;
    if (!run->engine || run->binder.stays_local)
        return tc_statement_attempt_note(
            run, tc_explain_here(run->context, plan, self->analyze, self->out, rows, err), err);
    if (self->analyze)
        TC_TRY(tc_statement_attempt_execute(run, plan, rows, err));
    const tc_status status =
        run->engine->explain(run->engine, run->context, plan, self->analyze, self->out, err);
    if (status != TC_OK) {
        tc_spool_destroy(*rows);
        *rows = NULL;
    }
    return status;
}

static tc_status explain_subquery(void *self, unsigned number, const tc_plan *plan, tc_batch *out,
                                  tc_error *err)
{
    const explanation *job = self;
    tc_spool *rows;
    tc_buffer_printf(job->out, "Subquery %u:\n", number);
    TC_TRY(push_down(job->run, &plan, err));
    TC_TRY(explain_plan(job, plan, &rows, err));
    return rows ? keep_rows(job->run, plan, rows, out, err) : TC_OK;
}

static tc_status write_stages(tc_statement_attempt *run, tc_buffer *out, tc_error *err)
{
    explanation job = {run, run->statement->kind == TC_STATEMENT_EXPLAIN_ANALYZE, out};
    const tc_subquery_runner runner = {explain_subquery, &job, !job.analyze};
    const tc_plan *plan;
    tc_spool *rows;
    TC_TRY(bind_and_run_subqueries(run, recipe_of(run->statement->subject), &runner, &plan, err));
    tc_buffer_add(out, out->length > 0 ? "Query:\n" : "");
    TC_TRY(push_down(run, &plan, err));
    TC_TRY(explain_plan(&job, plan, &rows, err));
    tc_spool_destroy(rows);
    return TC_OK;
}

static tc_status explain(tc_statement_attempt *run, tc_error *err)
{
    tc_listing listing = {run->context, &plan_schema, .is_text = true};
    tc_buffer text = {.memory = run->context->memory};
    const tc_status status = write_stages(run, &text, err);
    if (status == TC_OK)
        tc_listing_add_lines(&listing, &text);
    tc_buffer_release(&text);
    return status == TC_OK ? tc_listing_finish(&listing, run->handler, run->handler_self, err)
                           : status;
}

static const char *unit_of(const tc_session_settings *settings, const tc_table *table,
                           size_t column)
{
    for (const tc_column_unit *at = settings->units; at; at = at->next)
        if (strcmp(at->table, table->name) == 0 &&
            strcmp(at->column, table->schema.fields[column].name) == 0)
            return at->unit;
    return table->methods->unit_of ? table->methods->unit_of(table, column) : NULL;
}

/* Shows the final types, so it reads every cell. */
static tc_status describe(tc_statement_attempt *run, tc_error *err)
{
    const tc_plan *plan;
    bool was_guessed;
    run->tables->store.read_snapshot.only_describes = true;
    TC_TRY(bind_only(run, run->statement->subject, &plan, err));
    TC_TRY(tc_tables_finalize_types(run->tables, &was_guessed, err));
    if (was_guessed)
        TC_TRY(bind_only(run, run->statement->subject, &plan, err));
    TC_TRY(push_down(run, &plan, err));

    tc_listing listing = {run->context, .schema = &column_schema};
    tc_buffer note = {.memory = run->context->memory};
    for (size_t i = 0; i < plan->schema.count; i++) {
        const tc_table *table = plan->kind == TC_PLAN_SCAN ? plan->scan.table : NULL;
        tc_buffer_clear(&note);
        if (table && table->methods->describe_column)
            table->methods->describe_column(table, plan->scan.columns[i], &note);
        /* It comes last, since it may hold any text. */
        const char *unit =
            table ? unit_of(run->tables->settings, table, plan->scan.columns[i]) : NULL;
        if (unit)
            tc_buffer_printf(&note, "%sunit: %s", note.length ? ", " : "", unit);
        tc_listing_add(&listing, plan->schema.fields[i].name, SIZE_MAX);
        tc_listing_add(&listing, tc_type_name(plan->schema.fields[i].type), SIZE_MAX);
        tc_listing_add(&listing, note.data, note.length);
        listing.cells.failed |= note.failed;
    }
    tc_buffer_release(&note);
    return tc_listing_finish(&listing, run->handler, run->handler_self, err);
}

static void list_name(void *listing, const char *name)
{
    tc_listing_add(listing, name, SIZE_MAX);
}

static tc_status show_tables(tc_statement_attempt *run, tc_error *err)
{
    tc_listing listing = {run->context, .schema = &name_schema};
    if (tc_tables_list(run->tables, list_name, &listing, err) != TC_OK) {
        tc_buffer_release(&listing.cells);
        return err->status;
    }
    return tc_listing_finish(&listing, run->handler, run->handler_self, err);
}

/* The files are not opened until a query reads them. */
static tc_status create_external_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const char *name = statement->subject->text;
    tc_file_spec spec;
    tc_schema declared;
    tc_read_options checked;
    TC_TRY(tc_bind_declared(&run->binder, statement->columns, &declared));
    TC_TRY(tc_bind_files(&run->binder, statement->files.first, statement->files.count, &spec));
    TC_TRY(
        tc_read_options_parse(spec.options, spec.option_count, run->binder.arena, &checked, err));
    spec.declared = declared.count > 0 ? &declared : NULL;
    bool is_free;
    TC_TRY(tc_store_forbid_transaction(&run->tables->store, err));
    TC_TRY(tc_statement_attempt_claim_name(run, &is_free, err));
    return is_free ? tc_tables_define(run->tables, name, &spec, err) : TC_OK;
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
        return explain(run, err);
    case TC_STATEMENT_DESCRIBE:
        return describe(run, err);
    case TC_STATEMENT_CREATE_EXTERNAL_TABLE:
        return create_external_table(run, err);
    case TC_STATEMENT_DROP_TABLE:
        return tc_run_drop_table(run, err);
    case TC_STATEMENT_SHOW_TABLES:
        return show_tables(run, err);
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

static void start_attempt(tc_statement_attempt *run, tc_tables *tables, const tc_catalog *catalog,
                          const tc_statement *statement, const tc_session_request *request,
                          tc_arena *arena, tc_error *err)
{
    *run = (tc_statement_attempt){
        .tables = tables,
        .context = tables->context,
        .engine = tables->settings->engine,
        .statement = statement,
        .binder = {tables->context, catalog, arena, .err = err, .run = run_subquery, .self = run,
                   .parameters = request->parameters, .parameter_count = request->parameter_count},
        .handler = request->handler,
        .handler_self = request->self,
        .feed = request->feed};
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
        start_attempt(&run, tables, &catalog, statement, request, &arena, err);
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

/* Binds the rows only so that its parameters meet their columns. */
static tc_status describe_insert(tc_statement_attempt *run, const tc_schema **out, tc_error *err)
{
    const tc_query_syntax *query = run->statement->source->query;
    const tc_plan *plan;
    tc_appender appender;
    tc_value value;
    TC_TRY(tc_appender_open(run, (tc_append_options){.only_binds = true}, &appender, err));
    const tc_schema columns = appender.columns, all = appender.target.schema;
    TC_TRY(tc_appender_close(&appender, TC_OK, err));
    if (run->statement->returning.count > 0)
        TC_TRY(tc_describe_inserted(run, &all, out, err));
    if (query->kind != TC_QUERY_VALUES || query->with.count > 0)
        return bind_only(run, run->statement->source, &plan, err);
    if (run->statement->parameter_count == 0)
        return TC_OK;
    for (const tc_syntax *row = query->items.first; row; row = row->next) {
        const tc_syntax *cell = row->operands.first;
        for (size_t i = 0; cell && i < columns.count; i++, cell = cell->next)
            if (cell->kind != TC_SYNTAX_DEFAULT)
                TC_TRY(tc_bind_assigned(&run->binder, cell, "each of VALUES",
                                        columns.fields[i].type, &value));
    }
    return TC_OK;
}

static tc_status describe_statement(tc_statement_attempt *run, const tc_schema **out, tc_error *err)
{
    const tc_plan *plan;
    *out = NULL;
    switch (run->statement->kind) {
    case TC_STATEMENT_QUERY:
        TC_TRY(bind_only(run, run->statement->subject, &plan, err));
        *out = &plan->schema;
        return TC_OK;
    case TC_STATEMENT_INSERT:
        return describe_insert(run, out, err);
    case TC_STATEMENT_UPDATE:
    case TC_STATEMENT_DELETE:
        return tc_describe_change(run, out, err);
    case TC_STATEMENT_DECLARE:
        return bind_only(run, run->statement->source, &plan, err);
    case TC_STATEMENT_EXPLAIN:
    case TC_STATEMENT_EXPLAIN_ANALYZE:
    case TC_STATEMENT_DESCRIBE:
        *out = run->statement->kind == TC_STATEMENT_DESCRIBE ? &column_schema : &plan_schema;
        run->tables->store.read_snapshot.only_describes |= *out == &column_schema;
        return bind_only(run, run->statement->subject, &plan, err);
    case TC_STATEMENT_SHOW_CREATE_TABLE:
        *out = &tc_show_create_schema;
        return TC_OK;
    case TC_STATEMENT_SHOW_TABLES:
        *out = &name_schema;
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
        start_attempt(&run, tables, &catalog, statement, request, &scratch, err);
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

tc_status tc_statement_attempt_return(tc_statement_attempt *run, const tc_schema *schema,
                                      const tc_batch *rows, tc_error *err)
{
    tc_result result = {.context = run->context};
    TC_TRY(tc_spool_of_batch(run->context, schema, rows, &result.rows, err));
    const tc_status status = run->handler(run->handler_self, &result, err);
    tc_spool_destroy(result.rows);
    return status;
}
