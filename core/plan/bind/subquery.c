/* Binds queries inside expressions. One that names no outer column is left to run before the
 * statement (plan/physical/subquery.h). Any other becomes a correlated subquery. */
#include "plan/physical/subquery.h"
#include "base/text/names.h"
#include "plan/bind/aggregate.h"
#include "plan/bind/refuse.h"
#include "plan/correlated_subquery.h"

static const tc_plan *bind_one_column(tc_binder *binder, const tc_syntax *query)
{
    const tc_plan *plan = tc_bind_relation(binder, query);
    if (plan && plan->schema.count != 1)
        return tc_refuse_as(binder, query, TC_SQLSTATE_SYNTAX_ERROR,
                            "this subquery must give one column, not %zu", plan->schema.count);
    return plan;
}

static tc_status fetch(void *self, unsigned number, const tc_plan *plan, tc_batch *out,
                       tc_error *err)
{
    const tc_binder *binder = self;
    (void)number;
    return binder->run(binder->self, plan, out, err);
}

/* A scope without a schema needs a constant, which may decide the plan's very shape. */
static const tc_expr *bind_uncorrelated(tc_binder *binder, const tc_scope *scope,
                                        const tc_syntax *at, tc_subquery_kind kind,
                                        const tc_plan *plan, const tc_expr *operand)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    const tc_expr *call =
        tc_expr_uncorrelated(maker, kind, ++binder->subquery_count, plan, operand);
    if (binder->defers_subqueries && scope && scope->schema)
        return call;
    return tc_expr_run_subqueries(maker, call, &(tc_subquery_runner){fetch, binder, false});
}

const tc_expr *tc_bind_value_of(tc_binder *binder, const tc_syntax *at, const tc_plan *plan)
{
    return bind_uncorrelated(binder, NULL, at, TC_SUBQUERY_FIRST, plan, NULL);
}

static bool can_be_correlated(const tc_query_syntax *query)
{
    const tc_syntax *limit = query->limit;
    return query->kind == TC_QUERY_SELECT && query->items.count == 1 &&
           query->items.first->kind != TC_SYNTAX_STAR && !query->with.count &&
           !query->group_by.count && !query->having && !query->is_distinct && !query->offset &&
           (!limit || (limit->kind == TC_SYNTAX_NUMBER && strcmp(limit->text, "1") == 0));
}

/* The table in the subquery's order, with the keys as further columns. */
static const tc_plan *bind_order(tc_binder *binder, const tc_syntax *node, const tc_plan *table,
                                 const tc_scope *scope)
{
    const tc_syntax_list order_by = node->query->order_by;
    const tc_syntax *item = node->query->items.first;
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const size_t width = table->schema.count;
    tc_field *fields = tc_bind_array(binder, width + order_by.count, tc_field);
    const tc_expr **columns = tc_bind_array(binder, width + order_by.count, const tc_expr *);
    tc_sort_key *keys = tc_bind_array(binder, order_by.count, tc_sort_key);
    if (!fields || !columns || !keys)
        return NULL;
    uint32_t count = 0;
    for (; count < width; count++) {
        fields[count] = table->schema.fields[count];
        columns[count] = tc_expr_column(maker, count, fields[count].type);
    }
    for (const tc_syntax *key = order_by.first; key; key = key->next, count++) {
        const tc_syntax *value = key->operands.first;
        const bool is_alias = item->kind == TC_SYNTAX_ALIAS;
        if ((value->kind == TC_SYNTAX_NUMBER && strcmp(value->text, "1") == 0) ||
            (is_alias && value->kind == TC_SYNTAX_NAME && !value->qualifier &&
             tc_names_match(value->text, item->text)))
            value = is_alias ? item->operands.first : item;
        fields[count].name = "sort key";
        keys[count - width] = tc_sort_key_of(key, count);
        if (!(columns[count] = tc_bind_expression(binder, scope, value)))
            return NULL;
    }
    const tc_plan *sorted =
        tc_plan_sort(maker, tc_plan_project(maker, table, fields, columns, count),
                     (tc_ordering){order_by.count, keys});
    return tc_plan_project(maker, sorted, fields, columns, width);
}

static const tc_expr *bind_correlated(tc_binder *binder, const tc_syntax *node, const char *name,
                                      tc_join_kind kind)
{
    const tc_query_syntax *query = node->query;
    const tc_expr_maker maker = tc_maker_at(binder, node);
    tc_correlated_subquery subquery = {name, .kind = query->limit ? TC_JOIN_FIRST : kind};
    tc_scope scope;
    tc_captures *captures = tc_bind_array(binder, 1, tc_captures);
    if (!captures || !(subquery.table = tc_bind_from(binder, node, &scope)) ||
        (query->order_by.count &&
         !(subquery.table = bind_order(binder, node, subquery.table, &scope))))
        return NULL;
    scope.captures = captures;
    subquery.condition = query->where ? tc_bind_condition(binder, &scope, query->where, "WHERE")
                                      : tc_conjuncts_join(maker, (tc_conjuncts){0});
    const tc_syntax *item = query->items.first;
    tc_aggregates aggregates = {0};
    scope.aggregates = &aggregates;
    if (!subquery.condition ||
        !(subquery.result = tc_bind_expression(
              binder, &scope, item->kind == TC_SYNTAX_ALIAS ? item->operands.first : item)))
        return NULL;
    if (!query->from && !query->where && aggregates.count == 0)
        return tc_expr_substitute(maker, subquery.result, captures->values);
    if (aggregates.count == 0 && !subquery.condition->has_subquery &&
        !subquery.result->has_subquery)
        return tc_expr_subquery(maker, subquery, captures->values, captures->count);
    (void)tc_refuse_as(binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "%s in a query that uses outer values is not supported",
                       aggregates.count ? "an aggregate" : "a second lookup");
    tc_error_hint(binder->err, "compute it in a subquery in FROM, and join with that");
    return NULL;
}

const tc_expr *tc_bind_value_query(tc_binder *binder, const tc_scope *scope, const tc_syntax *query,
                                   const char *name, tc_join_kind kind)
{
    const tc_outer outer = {scope, binder->outer};
    binder->outer = &outer;
    binder->names_outer = false;
    const tc_plan *plan = bind_one_column(binder, query);
    const tc_expr *value = NULL;
    if (plan)
        value = bind_uncorrelated(binder, scope, query,
                                  kind == TC_JOIN_FIRST ? TC_SUBQUERY_FIRST : TC_SUBQUERY_SINGLE,
                                  plan, NULL);
    else if (binder->names_outer && can_be_correlated(query->query))
        value = bind_correlated(binder, query, name, kind);
    binder->outer = outer.further;
    binder->names_outer = false;
    return value;
}

const tc_expr *tc_bind_in_query(tc_binder *binder, const tc_scope *scope, const tc_syntax *node)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const tc_syntax *query = node->operands.last;
    const tc_expr *value = tc_bind_expression(binder, scope, node->operands.first);
    const tc_outer outer = {scope, binder->outer};
    binder->outer = &outer;
    const tc_plan *plan = value ? bind_one_column(binder, query) : NULL;
    binder->outer = outer.further;
    binder->names_outer = false;
    if (!plan)
        return NULL;
    /* A list of one NULL checks the types, and gives a parameter its own. */
    const tc_expr *item =
        tc_expr_constant(maker, &(tc_value){plan->schema.fields->type, .is_null = true});
    if (!tc_expr_form(maker, TC_EXPR_IN, (const tc_expr *[]){value, item}, 2)) {
        binder->blames_types = true;
        return NULL;
    }
    return bind_uncorrelated(binder, scope, query, TC_SUBQUERY_IN, plan, value);
}
