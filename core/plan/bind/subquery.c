/* Binds queries inside expressions. One that names no outer column is left to run before the
 * statement (plan/physical/subquery.h). Any other becomes a correlated subquery. */
#include "plan/physical/subquery.h"
#include "plan/aggregate.h"
#include "plan/bind/common.h"
#include "plan/rewrite/correlated_subquery.h"
#include "plan/rewrite/reshape.h"

const tc_plan *tc_bind_subquery(tc_binder *binder, const tc_scope *scope, const tc_syntax *relation,
                                tc_captures **captures)
{
    const tc_outer outer = {scope, *captures = tc_bind_array(binder, 1, tc_captures),
                            binder->outer};
    if (!outer.captures)
        return NULL;
    binder->outer = &outer;
    const tc_plan *plan = tc_bind_relation(binder, relation);
    binder->outer = outer.further;
    return plan;
}

static const tc_plan *bind_columns(tc_binder *binder, const tc_scope *scope, const tc_syntax *query,
                                   size_t count, tc_captures **captures)
{
    const tc_plan *plan = tc_bind_subquery(binder, scope, query, captures);
    if (!plan || plan->schema.count == count)
        return plan;
    if (count == 1)
        return tc_refuse_as(binder, query, TC_SQLSTATE_SYNTAX_ERROR,
                            "this subquery must give one column, not %zu", plan->schema.count);
    return tc_refuse_as(binder, query, TC_SQLSTATE_SYNTAX_ERROR,
                        "this subquery must give %zu columns, not %zu", count, plan->schema.count);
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

static const tc_expr *bind_value(tc_binder *binder, const tc_scope *scope, const tc_syntax *at,
                                 const char *name, tc_join_kind kind, const tc_plan *plan,
                                 const tc_captures *captures)
{
    if (!plan)
        return NULL;
    if (tc_plan_outer_references(plan, captures))
        return tc_expr_subquery(tc_maker_at(binder, at), name, kind, plan, captures);
    return bind_uncorrelated(binder, scope, at,
                             kind == TC_JOIN_FIRST ? TC_SUBQUERY_FIRST : TC_SUBQUERY_SINGLE, plan,
                             NULL);
}

/* The expression of a query that is just SELECT and that expression; else NULL. */
static const tc_syntax *find_lone_value(const tc_query_syntax *query)
{
    const tc_syntax *item = query->items.first;
    if (query->kind != TC_QUERY_SELECT || query->from || query->where || query->with.count ||
        query->group_by.count || query->having || query->limit || query->offset)
        return NULL;
    return item->kind == TC_SYNTAX_ALIAS ? item->operands.first : item;
}

static bool only_looks_up(const tc_plan *plan)
{
    while (plan->kind == TC_PLAN_PROJECT || plan->kind == TC_PLAN_JOIN)
        plan = plan->inputs[0];
    return plan->kind == TC_PLAN_ONE_ROW;
}

const tc_expr *tc_bind_value_query(tc_binder *binder, const tc_scope *scope, const tc_syntax *query,
                                   const char *name, tc_join_kind kind)
{
    tc_captures *captures;
    const tc_plan *plan = bind_columns(binder, scope, query, 1, &captures);
    /* A function that only wraps an expression is that expression. Its own subqueries are then
     * joined straight to the caller's rows, which a stream's must be. */
    const tc_syntax *value = plan && kind == TC_JOIN_FIRST ? find_lone_value(query->query) : NULL;
    if (value && captures->count > 0 && only_looks_up(plan))
        return tc_bind_expression(binder, scope, value);
    return bind_value(binder, scope, query, name, kind, plan, captures);
}

/* An array_agg in the order of the rows' numbers, which is the subquery's own. */
const tc_expr *tc_bind_array_query(tc_binder *binder, const tc_scope *scope, const tc_syntax *query)
{
    static const tc_sort_key arguments[] = {{.column = 0}, {.column = 1}};
    const tc_expr_maker maker = tc_maker_at(binder, query);
    const tc_aggregate_call call = {tc_aggregate_find("array_agg"), .arguments = arguments,
                                    .argument_count = TC_COUNT(arguments), .filter = TC_NO_FILTER};
    tc_captures *captures;
    const tc_plan *plan = tc_plan_aggregate(
        maker, tc_plan_number_rows(maker, bind_columns(binder, scope, query, 1, &captures)),
        (tc_aggregation){.calls = &call, .call_count = 1});
    const tc_expr *array =
        bind_value(binder, scope, query, "subquery", TC_JOIN_FIRST, plan, captures);
    const tc_expr *empty =
        array ? tc_expr_cast(maker, tc_expr_untyped(maker, "{}"), array->type) : NULL;
    return tc_expr_form(maker, TC_EXPR_COALESCE, (const tc_expr *[]){array, empty}, 2);
}

const tc_expr *const *tc_bind_row_query(tc_binder *binder, const tc_scope *scope,
                                        const tc_syntax *query, size_t count)
{
    tc_captures *captures;
    const tc_plan *plan = bind_columns(binder, scope, query, count, &captures);
    const tc_expr **values = plan ? tc_bind_array(binder, count, const tc_expr *) : NULL;
    for (size_t i = 0; values && i < count; i++) {
        const tc_plan *column =
            tc_plan_arrange(tc_maker_at(binder, query), plan, &(tc_column_range){i, 1}, 1);
        if (!(values[i] =
                  bind_value(binder, scope, query, "subquery", TC_JOIN_SINGLE, column, captures)))
            return NULL;
    }
    return values;
}

const tc_expr *tc_bind_exists(tc_binder *binder, const tc_scope *scope, const tc_syntax *node)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    tc_captures *captures;
    const tc_plan *plan =
        tc_plan_for_exists(maker, tc_bind_subquery(binder, scope, node->operands.first, &captures));
    return tc_expr_test(maker, "IS TRUE",
                        bind_value(binder, scope, node, "subquery", TC_JOIN_FIRST, plan, captures));
}

const tc_expr *tc_bind_in_query(tc_binder *binder, const tc_scope *scope, const tc_syntax *node)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const tc_syntax *query = node->operands.last;
    const tc_row_value row = tc_bind_row_value(binder, scope, node->operands.first);
    tc_captures *captures;
    const tc_plan *plan =
        row.values ? bind_columns(binder, scope, query, row.count, &captures) : NULL;
    if (!plan)
        return NULL;
    if (row.count > 1 || strcmp(node->text, "=") != 0 || tc_plan_outer_references(plan, captures)) {
        const tc_expr *result = tc_expr_compare_any(maker, node->text, row, plan, captures);
        binder->blames_types = !result;
        return result;
    }
    /* A list of one NULL checks the types, and gives a parameter its own. */
    const tc_expr *item = tc_expr_null(maker, plan->schema.fields->type);
    if (!tc_expr_form(maker, TC_EXPR_IN, (const tc_expr *[]){row.values[0], item}, 2)) {
        binder->blames_types = true;
        return NULL;
    }
    return bind_uncorrelated(binder, scope, query, TC_SUBQUERY_IN, plan, row.values[0]);
}
