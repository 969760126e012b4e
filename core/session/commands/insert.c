/* CREATE TABLE and INSERT. */
#include "plan/bind/common.h"
#include "plan/bind/ddl/column_value.h"
#include "plan/bind/ddl/create_table.h"
#include "session/append/appender.h"
#include "session/catalog/resolver.h"
#include "session/commands/streams.h"
#include "session/ddl/ddl.h"
#include "session/dml/returning.h"
#include "session/statement.h"

/* A longer INSERT gains nothing from sharing its commit with the rest of a driver's batch. */
#define MOST_BATCHED_ROWS 1024

static bool is_bare_values(const tc_syntax *source)
{
    const tc_query_syntax *query = source->query;
    return query->kind == TC_QUERY_VALUES && query->with.count == 0 && query->order_by.count == 0 &&
           !query->limit && !query->offset;
}

static bool is_small(const tc_syntax *source)
{
    return is_bare_values(source) && source->query->items.count <= MOST_BATCHED_ROWS;
}

/* Whether it has no subquery, and calls only built-in functions. A deep tree is given up on. */
static bool is_plain(const tc_syntax *node, unsigned depth)
{
    const tc_function *function;
    tc_error unknown;
    bool is = node->kind != TC_SYNTAX_QUERY && depth < TC_MAX_EXPR_DEPTH &&
              (node->kind != TC_SYNTAX_CALL ||
               tc_function_find(node->text, &function, &unknown) == TC_OK);
    for (const tc_syntax *part = node->operands.first; is && part; part = part->next)
        is = is_plain(part, depth + 1);
    return is;
}

bool tc_statement_needs_snapshot(const tc_statement *statement)
{
    if (statement->kind != TC_STATEMENT_INSERT || statement->returning.count > 0 ||
        statement->on_conflict || !is_small(statement->source))
        return true;
    const tc_syntax *row = statement->source->query->items.first;
    while (row && is_plain(row, 0))
        row = row->next;
    return row != NULL;
}

/* Each value takes its column's type directly, and no row becomes a plan node. */
static tc_status append_values(tc_statement_attempt *run, tc_appender *appender, tc_arena *scratch,
                               tc_error *err)
{
    const tc_schema *columns = &appender->columns;
    tc_value *values = tc_bind_array(&run->binder, columns->count, tc_value);
    tc_binder binder = run->binder;
    binder.arena = scratch;
    if (!values)
        return TC_ERR_MEMORY;
    for (const tc_syntax *row = run->statement->source->query->items.first; row; row = row->next) {
        const tc_syntax *cell = row->operands.first; /* none for DEFAULT VALUES */
        if (cell)
            TC_TRY(tc_appender_check_width(appender, row, row->operands.count, err));
        for (uint32_t i = 0; i < columns->count; i++, cell = cell ? cell->next : NULL)
            TC_TRY(tc_bind_stored_constant(&binder, &appender->target,
                                           appender->positions ? appender->positions[i] : i, cell,
                                           cell ? cell : row, &values[i]));
        TC_TRY(tc_appender_add_row(appender, values, err));
        tc_arena_clear(scratch);
        binder.declarations = run->binder.declarations;
    }
    return TC_OK;
}

static tc_status append_source(tc_statement_attempt *run, tc_appender *appender, tc_error *err)
{
    if (is_bare_values(run->statement->source)) {
        tc_arena scratch = {.memory = run->context->memory};
        const tc_status status = append_values(run, appender, &scratch, err);
        tc_arena_release(&scratch);
        return status;
    }
    const tc_plan *plan;
    TC_TRY(tc_statement_attempt_bind(run, run->statement->source, &plan, err));
    return tc_appender_add_plan(appender, plan, err);
}

tc_status tc_run_insert(tc_statement_attempt *run, tc_error *err)
{
    tc_appender appender;
    TC_TRY(tc_appender_open(run, (tc_append_options){0}, &appender, err));
    return tc_appender_close(&appender, append_source(run, &appender, err), err);
}

/* Binds the rows only so that its parameters meet their columns. */
tc_status tc_describe_insert(tc_statement_attempt *run, const tc_schema **out, tc_error *err)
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
        return tc_statement_attempt_bind_only(run, tc_bind_callback_of(run->statement->source),
                                              &plan, err);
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

/* A column of bare NULLs becomes a STRING, as in PostgreSQL. */
static tc_status derive_schema(tc_statement_attempt *run, const tc_schema *given, tc_schema *out,
                               tc_error *err)
{
    tc_field *fields = tc_bind_array(&run->binder, given->count, tc_field);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < given->count; i++) {
        fields[i] = given->fields[i];
        if (fields[i].type.id == TC_TYPE_NULL)
            fields[i].type = TC_TYPE(STRING);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(fields[earlier].name, fields[i].name) != 0)
                continue;
            (void)tc_refuse_as(&run->binder, run->statement->source, TC_SQLSTATE_DUPLICATE_COLUMN,
                               "the query has two columns named \"%s\"", fields[i].name);
            tc_error_hint(err, "rename one with AS");
            return TC_ERR_QUERY;
        }
    }
    *out = (tc_schema){given->count, fields};
    return TC_OK;
}

tc_status tc_run_create_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const tc_plan *plan = NULL;
    tc_table_definition definition;
    tc_schema schema = {0};
    const tc_stored_table *old = NULL;
    bool is_free = true;
    if (statement->replaces && tc_resolve(run->tables, statement->subject->text).table)
        TC_TRY(tc_store_find(&run->tables->store, statement->subject->text, &old, err));
    if (!old)
        TC_TRY(tc_statement_attempt_claim_name(run, &is_free, err));
    if (!is_free)
        return TC_OK;
    if (statement->columns.count == 0) {
        if (!statement->source)
            return tc_refuse_status(&run->binder, statement->subject,
                                    "CREATE TABLE needs a list of columns, or AS and a query");
        TC_TRY(tc_statement_attempt_bind(run, statement->source, &plan, err));
        TC_TRY(derive_schema(run, &plan->schema, &schema, err));
    }
    TC_TRY(tc_bind_definition(&run->binder, statement, &schema, &definition));
    tc_appender appender;
    tc_appender_open_new(run, &definition, &appender);
    tc_status status =
        old ? tc_begin_replacement(run, old, &definition, &appender.txn, &appender.table_id, err)
            : TC_OK;
    if (status == TC_OK && statement->source)
        status =
            plan ? tc_appender_add_plan(&appender, plan, err) : append_source(run, &appender, err);
    return tc_appender_close(&appender, status, err);
}
