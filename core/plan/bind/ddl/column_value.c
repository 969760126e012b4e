#include "plan/bind/ddl/column_value.h"

#include "functions/expr/evaluator.h"
#include "functions/scalar/modifier.h"
#include "plan/bind/call/domain.h"
#include "plan/bind/common.h"
#include "plan/rewrite/expressions.h"
#include "plan/select.h"
#include "sql/parse.h"

static const tc_expr *fit(tc_binder *binder, const tc_syntax *at, const tc_table_definition *table,
                          uint32_t column, const tc_expr *value)
{
    const tc_field *field = &table->schema.fields[column];
    return tc_expr_fit(tc_maker_at(binder, at), tc_bind_cast(binder, at, value, field->type),
                       tc_definition_column(table, column).modifier, field->name);
}

static const tc_syntax *parse_default(tc_binder *binder, const char *sql, const tc_syntax *at)
{
    const tc_statement *statement = NULL;
    tc_buffer text = {.memory = binder->arena->memory};
    tc_buffer_printf(&text, "SELECT %s", sql);
    tc_status status = tc_buffer_check(&text, binder->err);
    if (status == TC_OK)
        status = tc_sql_parse_at(text.data, at->position, binder->arena, &statement, binder->err);
    tc_buffer_release(&text);
    if (status != TC_OK)
        return NULL;
    const tc_query_syntax *query = statement->subject->query;
    return query->kind == TC_QUERY_SELECT && query->items.count == 1
               ? query->items.first
               : tc_refuse_as(binder, at, TC_SQLSTATE_DATA_CORRUPTED,
                              "the catalog's text of a DEFAULT is damaged");
}

/* What a column gets if no value is given for it. Errors are reported at `at`. */
static const tc_expr *bind_default(tc_binder *binder, const tc_table_definition *table,
                                   uint32_t column, const tc_syntax *at)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    const char *sql = tc_definition_column(table, column).default_sql;
    if (!sql)
        return tc_expr_null(maker, table->schema.fields[column].type);
    if (strcmp(sql, TC_SERIAL_DEFAULT) == 0)
        return tc_refuse_as(
            binder, at, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
            "numbering the rows of a SERIAL column is not supported yet: give \"%s\" a value",
            table->schema.fields[column].name);
    const tc_syntax *node = parse_default(binder, sql, at);
    return node ? fit(binder, at, table, column,
                      tc_bind_expression(binder, &(tc_scope){.name = "DEFAULT"}, node))
                : NULL;
}

const tc_expr *tc_bind_stored_value(tc_binder *binder, const tc_table_definition *table,
                                    uint32_t column, const tc_scope *scope, const tc_syntax *node)
{
    return node->kind == TC_SYNTAX_DEFAULT
               ? bind_default(binder, table, column, node)
               : fit(binder, node, table, column, tc_bind_expression(binder, scope, node));
}

tc_status tc_bind_stored_constant(tc_binder *binder, const tc_table_definition *table,
                                  uint32_t column, const tc_syntax *node, const tc_syntax *at,
                                  tc_value *out)
{
    const tc_expr *value = node ? tc_bind_stored_value(binder, table, column,
                                                       &(tc_scope){.name = "each of VALUES"}, node)
                                : bind_default(binder, table, column, at);
    if (value && value->kind == TC_EXPR_CONSTANT)
        *out = *value->constant;
    else if (!value ||
             tc_evaluate_constant(binder->context, value, binder->arena, out, binder->err) != TC_OK)
        return tc_bind_failed(binder, at), binder->err->status;
    return TC_OK;
}

const tc_plan *tc_bind_stored_rows(tc_binder *binder, const tc_syntax *at, const tc_plan *input,
                                   const tc_expr *const *given, const uint32_t *columns,
                                   size_t count, const tc_table_definition *table)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    const tc_schema *schema = &table->schema;
    const tc_expr **values =
        input && given ? tc_bind_array(binder, schema->count, const tc_expr *) : NULL;
    if (!values)
        return NULL;
    for (size_t i = 0; i < count; i++)
        values[columns ? columns[i] : i] = given[i];
    for (uint32_t i = 0; i < schema->count; i++) {
        values[i] =
            values[i] ? fit(binder, at, table, i, values[i]) : bind_default(binder, table, i, at);
        if (!values[i]) {
            tc_error_wrap(binder->err, "column \"%s\"", schema->fields[i].name);
            return NULL;
        }
    }
    return tc_plan_select(maker, input, schema->fields, values, schema->count);
}
