/* An UPDATE or a DELETE finds its rows as the query SELECT ... FROM table, others WHERE ... would.
 * So joins, subqueries and pruning need nothing of their own here. */
#include "plan/bind/dml/change.h"

#include "plan/bind/common.h"
#include "plan/bind/ddl/column_value.h"
#include "plan/hidden_columns.h"

static const char *target_name(const tc_statement *statement)
{
    return statement->alias ? statement->alias : statement->subject->text;
}

/* The target enters FROM as a WITH query whose name is empty, so no subquery can mean it. */
static const tc_plan *bind_from(tc_binder *binder, const tc_statement *statement,
                                const tc_plan *target, tc_scope *scope)
{
    const int32_t position = statement->subject->position;
    tc_syntax name = {TC_SYNTAX_NAME, position, .text = ""};
    tc_syntax alias = {TC_SYNTAX_ALIAS, position, target_name(statement),
                       .operands = {&name, &name, 1}};
    tc_syntax other, comma;
    if (statement->from) {
        other = *statement->from;
        other.next = NULL;
        comma = (tc_syntax){TC_SYNTAX_JOIN, other.position, .operands = {&other, &other, 1},
                            .next = statement->from->next, .join.follows_comma = true};
        alias.next = &comma;
    }
    tc_query_syntax query = {TC_QUERY_SELECT, .from = &alias};
    tc_cte own = {name.text, target, .count = 1};
    binder->ctes = &own;
    const tc_plan *rows =
        tc_bind_from(binder, &(tc_syntax){TC_SYNTAX_QUERY, position, .query = &query}, scope);
    binder->ctes = NULL;
    return rows;
}

const tc_plan *tc_bind_assignments(tc_binder *binder, const tc_syntax *at,
                                   tc_syntax_list assignments,
                                   const tc_table_definition *definition, const tc_plan *rows,
                                   const tc_scope *scope)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    const tc_expr **columns = tc_plan_columns(maker, &rows->schema);
    bool *is_set = tc_bind_array(binder, definition->schema.count, bool);
    if (!columns || !is_set)
        return NULL;
    for (const tc_syntax *item = assignments.first; item; item = item->next) {
        uint32_t column;
        if (tc_schema_find(&definition->schema, item->text, &column, binder->err) != TC_OK)
            return tc_bind_failed(binder, item);
        if (is_set[column])
            return tc_refuse_as(binder, item, TC_SQLSTATE_SYNTAX_ERROR,
                                "column \"%s\" is set twice", item->text);
        is_set[column] = true;
        columns[column] =
            tc_bind_stored_value(binder, definition, column, scope, item->operands.first);
        if (!columns[column])
            return tc_bind_failed(binder, item);
    }
    return tc_plan_project(maker, rows, rows->schema.fields, columns, rows->schema.count);
}

static const tc_plan *bind_output(tc_binder *binder, const tc_statement *statement, size_t width,
                                  const tc_plan *rows, tc_scope scope)
{
    const tc_expr_maker maker = tc_maker_at(binder, statement->subject);
    const size_t kept = 1 + (statement->kind == TC_STATEMENT_UPDATE ? width : 0);
    tc_select_list list = {.scope = scope};
    list.scope.schema = &rows->schema;
    if (statement->returning.count > 0 &&
        tc_bind_items(binder, statement->returning.first, 0, &list) != TC_OK)
        return NULL;
    tc_field *fields = tc_bind_array(binder, kept + list.count, tc_field);
    const tc_expr **columns = tc_bind_array(binder, kept + list.count, const tc_expr *);
    if (!fields || !columns)
        return NULL;
    for (size_t i = 0; i < kept; i++) {
        const uint32_t column = (uint32_t)(i == 0 ? width : i - 1);
        fields[i] = rows->schema.fields[column];
        columns[i] = tc_expr_column(maker, column, fields[i].type);
    }
    for (size_t i = 0; i < list.count; i++) {
        fields[kept + i] = list.fields[i];
        columns[kept + i] = list.expressions[i];
    }
    return tc_plan_project(maker, rows, fields, columns, kept + list.count);
}

const tc_plan *tc_bind_change(tc_binder *binder, const tc_statement *statement,
                              const tc_table_definition *definition, const tc_table *target)
{
    const size_t width = definition->schema.count;
    uint32_t *all = tc_bind_array(binder, width + 1, uint32_t);
    tc_scope scope;
    if (!all || tc_bind_hide(
                    binder, (tc_hidden_column){.name = target->schema.fields[width].name}) != TC_OK)
        return NULL;
    for (uint32_t i = 0; i <= width; i++)
        all[i] = i;
    const tc_plan *rows =
        tc_plan_scan(tc_maker_at(binder, statement->subject), target, all, width + 1);
    if (rows)
        rows = bind_from(binder, statement, rows, &scope);
    if (rows && statement->where)
        rows = tc_plan_filter(tc_maker_at(binder, statement->where), rows,
                              tc_bind_condition(binder, &scope, statement->where, "WHERE"));
    if (rows && statement->kind == TC_STATEMENT_UPDATE)
        rows = tc_bind_assignments(binder, statement->subject, statement->assignments, definition,
                                   rows, &scope);
    return rows ? bind_output(binder, statement, width, rows, scope) : NULL;
}

const tc_plan *tc_bind_returning(tc_binder *binder, const tc_statement *statement,
                                 const tc_plan *rows)
{
    if (!rows)
        return NULL;
    tc_select_list list = {.scope = {&rows->schema, .name = target_name(statement)}};
    if (tc_bind_items(binder, statement->returning.first, 0, &list) != TC_OK)
        return NULL;
    return tc_plan_project(tc_maker_at(binder, statement->returning.first), rows, list.fields,
                           list.expressions, list.count);
}
