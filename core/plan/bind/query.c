/* Binds a query's clauses: WITH, the select list, WHERE, ORDER BY and LIMIT. */
#include "base/text/names.h"
#include "plan/bind/aggregate.h"
#include "plan/bind/call/gapfill.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/bind/ddl/view_bindings.h"
#include "plan/bind/set_operations/recursive.h"
#include "plan/bind/set_returning.h"
#include "plan/bind/window/window.h"
#include "plan/hidden_columns.h"
#include "plan/rewrite/interval_keys.h"

#define MAX_DEFINITIONS 1000

/* Puts a name in scope. `outer` is the last one of the queries further out. */
static tc_status add_cte(tc_binder *binder, const tc_syntax *alias, const tc_plan *plan,
                         const tc_cte *outer)
{
    tc_cte *earlier = binder->ctes;
    for (const tc_cte *at = earlier; at != outer; at = at->earlier)
        if (tc_names_match(at->name, alias->text))
            return tc_refuse_status_as(binder, alias, TC_SQLSTATE_DUPLICATE_ALIAS,
                                       "WITH defines \"%s\" twice", alias->text);
    const size_t count = earlier ? earlier->count + 1 : 1;
    if (count > MAX_DEFINITIONS)
        return tc_fail(binder->err, TC_ERR_LIMIT, "the query has more than %d WITH queries",
                       MAX_DEFINITIONS);
    tc_cte *added = tc_bind_array(binder, 1, tc_cte);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (tc_cte){alias->text, plan, earlier, count, false};
    binder->ctes = added;
    return TC_OK;
}

/* With RECURSIVE all the names are in scope from the start, and hide any tables. */
static tc_status bind_with(tc_binder *binder, tc_syntax_list ctes)
{
    const tc_cte *outer = binder->ctes;
    for (const tc_syntax *alias = ctes.first; alias; alias = alias->next) {
        const tc_plan *plan = NULL;
        if (!alias->is_recursive && !(plan = tc_bind_relation(binder, alias)))
            return binder->err->status;
        TC_TRY(add_cte(binder, alias, plan, outer));
    }
    for (const tc_syntax *alias = ctes.first; alias && alias->is_recursive; alias = alias->next) {
        tc_cte *own = binder->ctes;
        while (own->name != alias->text)
            own = own->earlier;
        if (!(own->plan = tc_bind_recursive(binder, alias, own)))
            return binder->err->status;
    }
    return TC_OK;
}

/* The name in the letter case that its column has. */
static const char *column_name(const tc_scope *scope, const tc_syntax *name)
{
    const char *found = name->text;
    for (size_t i = 0; i < scope->schema->count; i++) {
        const char *own = scope->schema->fields[i].name;
        if (!tc_scope_shows(scope, name->qualifier, i))
            continue;
        if (strcmp(own, name->text) == 0)
            return own;
        found = tc_names_match(own, name->text) ? own : found;
    }
    return found;
}

/* As PostgreSQL names them, except that a column keeps its own letter case. */
static const char *name_of(const tc_scope *scope, const tc_syntax *item)
{
    const char *fallback = "?column?";
    if (item->kind == TC_SYNTAX_CAST)
        fallback = item->text;
    while (item->kind == TC_SYNTAX_CAST || tc_syntax_is_operator(item, "[]"))
        item = item->operands.first;
    if (tc_syntax_is_operator(item, TC_ARRAY_CONSTRUCTOR))
        return "array";
    switch (item->kind) {
    case TC_SYNTAX_NAME:
        return column_name(scope, item);
    case TC_SYNTAX_QUERY:
        item = item->query->items.first;
        return item->kind == TC_SYNTAX_NAME || item->kind == TC_SYNTAX_ALIAS ||
                       item->kind == TC_SYNTAX_CALL
                   ? item->text
                   : fallback;
    case TC_SYNTAX_ALIAS:
    case TC_SYNTAX_CALL:
    case TC_SYNTAX_EXISTS:
    case TC_SYNTAX_FIELD:
        return item->text;
    case TC_SYNTAX_CASE:
    case TC_SYNTAX_SIMPLE_CASE:
        return "case";
    default:
        return fallback;
    }
}

static tc_status add_item(tc_binder *binder, tc_select_list *list, const char *name,
                          const tc_expr *expr)
{
    list->fields[list->count].name = name;
    list->expressions[list->count++] = expr;
    return expr ? TC_OK : binder->err->status;
}

static tc_status add_star(tc_binder *binder, tc_select_list *list, const tc_syntax *star)
{
    const tc_schema *input = list->scope.schema;
    TC_TRY(tc_bind_qualifier(binder, &list->scope, star));
    if (input->count == 0)
        return tc_refuse_status_as(binder, star, TC_SQLSTATE_SYNTAX_ERROR, "SELECT * needs a FROM");
    bool *is_excluded = tc_bind_array(binder, input->count, bool);
    if (!is_excluded)
        return TC_ERR_MEMORY;
    for (const tc_syntax *name = star->operands.first; name; name = name->next) {
        tc_syntax column = *name;
        column.qualifier = star->qualifier;
        uint32_t found;
        TC_TRY(tc_scope_find(binder, &list->scope, &column, &found));
        is_excluded[found] = true;
    }
    const size_t before = list->count;
    for (uint32_t i = 0; i < input->count; i++) {
        if (is_excluded[i] || !tc_scope_shows(&list->scope, star->qualifier, i) ||
            tc_bind_find_hidden(binder, &input->fields[i]))
            continue;
        tc_bind_note_use(binder, &input->fields[i]);
        TC_TRY(add_item(binder, list, input->fields[i].name,
                        tc_expr_column(tc_maker_at(binder, star), i, input->fields[i].type)));
    }
    return list->count == before && star->operands.count > 0
               ? tc_refuse_status_as(binder, star, TC_SQLSTATE_SYNTAX_ERROR,
                                     "EXCLUDE leaves no column of *")
               : TC_OK;
}

tc_status tc_bind_items(tc_binder *binder, const tc_syntax *first, size_t hidden,
                        tc_select_list *list)
{
    size_t count = 0;
    for (const tc_syntax *item = first; item; item = item->next)
        count += item->kind == TC_SYNTAX_STAR ? list->scope.schema->count : 1;
    if (count > TC_MAX_COLUMNS)
        return tc_fail_as(binder->err, TC_ERR_LIMIT, TC_SQLSTATE_TOO_MANY_COLUMNS,
                          "the query has more than %d columns", TC_MAX_COLUMNS);
    TC_TRY(tc_bind_count_columns(binder, first, count + hidden));
    if (!(list->fields = tc_bind_array(binder, count + hidden, tc_field)) ||
        !(list->expressions = tc_bind_array(binder, count + hidden, const tc_expr *)))
        return TC_ERR_MEMORY;
    for (const tc_syntax *item = first; item; item = item->next) {
        if (item->kind == TC_SYNTAX_STAR) {
            TC_TRY(add_star(binder, list, item));
            continue;
        }
        const tc_syntax *value = item->kind == TC_SYNTAX_ALIAS ? item->operands.first : item;
        const tc_expr *expr = tc_bind_expression(binder, &list->scope, value);
        TC_TRY(add_item(binder, list, expr ? name_of(&list->scope, item) : NULL, expr));
    }
    list->visible = list->count;
    return TC_OK;
}

/* Prefers an exact match to one in another letter case. Without a match, *out is unchanged. */
static tc_status find_output(tc_binder *binder, const tc_select_list *list, const tc_syntax *name,
                             const char *clause, size_t *out)
{
    for (int any_case = 0; any_case < 2 && *out == list->count; any_case++) {
        for (size_t i = 0; i < list->visible; i++) {
            const char *own = list->fields[i].name;
            if (any_case ? !tc_names_match(own, name->text) : strcmp(own, name->text) != 0)
                continue;
            if (*out < list->count && !tc_expr_equal(list->expressions[*out], list->expressions[i]))
                return tc_refuse_status_as(binder, name, TC_SQLSTATE_AMBIGUOUS_COLUMN,
                                           "%s \"%s\" is ambiguous", clause, name->text);
            *out = i;
        }
    }
    return TC_OK;
}

static tc_status find_ordinal(tc_binder *binder, const tc_select_list *list, const tc_syntax *node,
                              const char *clause, size_t *out)
{
    tc_value value;
    TC_TRY(tc_bind_constant(binder, node, clause, &value));
    if (value.type.id == TC_TYPE_INT32 && value.as.int32 >= 1 &&
        (size_t)value.as.int32 <= list->visible) {
        *out = (size_t)value.as.int32 - 1;
        return TC_OK;
    }
    const tc_status status = tc_refuse_status_as(
        binder, node, TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
        "a constant in %s must be a column's number, from 1 to %zu", clause, list->visible);
    if (node->kind == TC_SYNTAX_STRING)
        tc_error_hint(binder->err, "a column's name goes in double quotes, or in none");
    return status;
}

tc_status tc_bind_output(tc_binder *binder, const tc_select_list *list, const tc_syntax *node,
                         const char *clause, size_t *out)
{
    *out = list->count;
    if (node->kind == TC_SYNTAX_NUMBER || node->kind == TC_SYNTAX_STRING)
        return find_ordinal(binder, list, node, clause, out);
    return node->kind == TC_SYNTAX_NAME && !node->qualifier
               ? find_output(binder, list, node, clause, out)
               : TC_OK;
}

/* An output's number or name, else an expression over the input. */
static tc_status bind_sort_column(tc_binder *binder, tc_select_list *list, const tc_syntax *node,
                                  const char *clause, size_t *out)
{
    TC_TRY(tc_context_check(binder->context, binder->err));
    TC_TRY(tc_bind_output(binder, list, node, clause, out));
    if (*out < list->count)
        return TC_OK;
    const tc_expr *expr = tc_bind_expression(binder, &list->scope, node);
    for (*out = 0; expr && *out < list->count; ++*out)
        if (tc_expr_equal(expr, list->expressions[*out]))
            return TC_OK;
    return add_item(binder, list, expr ? name_of(&list->scope, node) : NULL, expr);
}

static tc_status bind_ordering(tc_binder *binder, tc_select_list *list, tc_syntax_list order_by,
                               tc_ordering *out)
{
    tc_sort_key *keys = tc_bind_array(binder, order_by.count, tc_sort_key);
    if (!keys)
        return TC_ERR_MEMORY;
    *out = (tc_ordering){0, keys};
    for (const tc_syntax *key = order_by.first; key; key = key->next) {
        size_t column;
        TC_TRY(bind_sort_column(binder, list, key->operands.first, "ORDER BY", &column));
        keys[out->count++] = tc_sort_key_of(key, (uint32_t)column);
    }
    return TC_OK;
}

static tc_status bind_distinct_on(tc_binder *binder, tc_select_list *list, tc_syntax_list items,
                                  tc_ordering *out)
{
    tc_sort_key *keys = tc_bind_array(binder, items.count, tc_sort_key);
    *out = (tc_ordering){0, keys};
    for (const tc_syntax *item = items.first; keys && item; item = item->next) {
        size_t column;
        TC_TRY(bind_sort_column(binder, list, item, "DISTINCT ON", &column));
        keys[out->count++].column = (uint32_t)column;
    }
    return keys ? TC_OK : TC_ERR_MEMORY;
}

/* *out stays as it is without a node, and for NULL. */
static tc_status bind_row_count(tc_binder *binder, const tc_syntax *node, const char *place,
                                uint64_t *out)
{
    tc_value value = {.is_null = true};
    if (node && node->kind == TC_SYNTAX_PARAMETER)
        TC_TRY(tc_bind_assigned(binder, node, place, TC_TYPE(INT64), &value));
    else if (node)
        TC_TRY(tc_bind_constant(binder, node, place, &value));
    if (!node || value.is_null)
        return TC_OK;
    if (tc_type_of(value.type)->family != TC_FAMILY_INTEGER || tc_value_integer(&value) < 0)
        return tc_refuse_status_as(binder, node,
                                   strcmp(place, "LIMIT") == 0
                                       ? TC_SQLSTATE_INVALID_ROW_COUNT_IN_LIMIT
                                       : TC_SQLSTATE_INVALID_ROW_COUNT_IN_OFFSET,
                                   "%s must be an integer that is not negative", place);
    *out = (uint64_t)tc_value_integer(&value);
    return TC_OK;
}

/* The rows that the select list is computed from. */
static const tc_plan *bind_source(tc_binder *binder, const tc_syntax *node, tc_scope *scope)
{
    const tc_query_syntax *query = node->query;
    const bool is_select = query->kind == TC_QUERY_SELECT;
    const tc_plan *plan =
        is_select ? tc_bind_from(binder, node, scope) : tc_bind_union(binder, node);
    if (plan && !is_select)
        *scope = (tc_scope){.schema = &plan->schema};
    if (!plan || !query->where)
        return plan;
    return tc_plan_filter(tc_maker_at(binder, query->where), plan,
                          tc_bind_condition(binder, scope, query->where, "WHERE"));
}

static const tc_plan *bind_body(tc_binder *binder, const tc_syntax *node)
{
    const tc_query_syntax *query = node->query;
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const tc_syntax star = {.kind = TC_SYNTAX_STAR, .position = node->position};
    const bool is_select = query->kind == TC_QUERY_SELECT;
    tc_select_list list = {0};
    const tc_plan *plan = bind_source(binder, node, &list.scope);
    if (plan && is_select)
        plan = tc_bind_row_calls(binder, query, plan, &list.scope);
    if (!plan)
        return NULL;

    tc_aggregates aggregates = {0};
    tc_windows_seen windows = {.query = query};
    tc_gapfill_seen gapfill = {0};
    list.scope.aggregates = is_select ? &aggregates : NULL;
    list.scope.gapfill = is_select ? &gapfill : NULL;
    list.scope.windows = &windows;
    tc_ordering ordering = {0}, distinct_on;
    if (is_select || query->order_by.count > 0) {
        if (tc_bind_items(binder, is_select ? query->items.first : &star,
                          query->order_by.count + query->distinct_on.count, &list) != TC_OK ||
            bind_ordering(binder, &list, query->order_by, &ordering) != TC_OK ||
            bind_distinct_on(binder, &list, query->distinct_on, &distinct_on) != TC_OK)
            return NULL;
        plan = tc_bind_windows(binder, node, plan, &list);
        plan = tc_plan_project(maker, plan, list.fields, list.expressions, list.count);
        if (query->is_distinct)
            plan = tc_bind_distinct(binder, node, plan, &list);
        if (distinct_on.count > 0)
            plan = tc_bind_distinct_on(binder, node, plan, distinct_on, ordering);
    }
    if (ordering.count > 0)
        plan = tc_plan_sort_equal(maker, plan, ordering);

    uint64_t offset = 0, count = TC_NO_LIMIT;
    if (!plan || bind_row_count(binder, query->limit, "LIMIT", &count) != TC_OK ||
        bind_row_count(binder, query->offset, "OFFSET", &offset) != TC_OK)
        return NULL;
    if (offset > 0 || count != TC_NO_LIMIT)
        plan = tc_plan_limit(maker, plan, offset, count);
    if (!plan || list.count == list.visible)
        return plan;
    return tc_plan_project(maker, plan, list.fields, tc_plan_columns(maker, &plan->schema),
                           list.visible);
}

const tc_plan *tc_bind_query(tc_binder *binder, const tc_syntax *node)
{
    tc_cte *outer = binder->ctes;
    const tc_plan *plan =
        bind_with(binder, node->query->with) == TC_OK ? bind_body(binder, node) : NULL;
    binder->ctes = outer;
    return plan ? plan : tc_bind_failed(binder, node);
}
