#include "plan/physical/subquery.h"

#include <stdio.h>

#include "plan/aggregate.h"
#include "plan/join.h"
#include "plan/rewrite/quantified.h"
#include "plan/rewrite/replace.h"

/* An IN with more values runs as a join. */
#define MAX_LISTED_VALUES 100000

typedef struct {
    const tc_plan *plan; /* with the values of its own subqueries */
    tc_batch rows;
} result;

typedef struct {
    tc_function function;
    char name[32];
    tc_subquery_kind kind;
    unsigned number;
    const tc_plan *plan;
    result *result; /* shared by all copies of the call */
} subquery;

/* Failing as bad data keeps the call from being folded into a constant. */
static tc_status refuse(const tc_call *call, tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "%s has no value yet", call->expr->function->name);
}

/* No more rows are read than it takes to see that there are too many. */
static const tc_plan *bound_rows(tc_expr_maker maker, tc_subquery_kind kind, const tc_plan *plan)
{
    if (kind != TC_SUBQUERY_IN)
        return tc_plan_limit(maker, plan, 0, kind == TC_SUBQUERY_FIRST ? 1 : 2);
    return tc_plan_limit(maker, tc_plan_aggregate(maker, plan, (tc_aggregation){.key_count = 1}), 0,
                         MAX_LISTED_VALUES + 1);
}

const tc_expr *tc_expr_uncorrelated(tc_expr_maker maker, tc_subquery_kind kind, unsigned number,
                                    const tc_plan *plan, const tc_expr *operand)
{
    struct {
        subquery query;
        result result;
        const tc_expr *operand;
    } *made = tc_arena_alloc(maker.arena, 1, sizeof *made, maker.err);
    if (!made)
        return NULL;
    subquery *query = &made->query;
    *query = (subquery){{.name = query->name, .flags = TC_SEES_NULLS, .kernel = refuse},
                        .kind = kind,
                        .number = number,
                        .plan = plan,
                        .result = &made->result};
    snprintf(query->name, sizeof query->name, "%ssubquery_%u", operand ? "in_" : "", number);
    made->operand = operand;
    const tc_expr pattern = {TC_EXPR_CALL, operand ? TC_TYPE(BOOLEAN) : plan->schema.fields->type,
                             maker.sql_position, .argument_count = operand != NULL,
                             .function = &query->function};
    return tc_expr_reapply(maker, &pattern, &made->operand);
}

static const tc_expr *one_value(tc_expr_maker maker, tc_type type, const tc_batch *rows)
{
    if (rows->rows > 1) {
        (void)tc_fail_several_rows(maker.sql_position, maker.err);
        return NULL;
    }
    const tc_value value =
        rows->rows ? tc_value_at(rows->columns, 0) : (tc_value){type, .is_null = true};
    return tc_expr_constant(maker, &value);
}

static const tc_expr *in_join(tc_expr_maker maker, const tc_expr *const *operand,
                              const tc_plan *plan)
{
    tc_captures *captures = tc_arena_alloc(maker.arena, 1, sizeof *captures, maker.err);
    return captures ? tc_expr_compare_any(maker, "=", (tc_row_value){operand, 1}, plan, captures)
                    : NULL;
}

static const tc_expr *in_list(tc_expr_maker maker, const tc_expr *operand, const tc_batch *rows)
{
    if (rows->rows == 0)
        return tc_expr_constant(maker, &(tc_value){.type = TC_TYPE(BOOLEAN)});
    const tc_expr **parts = tc_arena_alloc(maker.arena, rows->rows + 1, sizeof *parts, maker.err);
    if (!parts)
        return NULL;
    parts[0] = operand;
    for (size_t row = 0; row < rows->rows; row++) {
        const tc_value item = tc_value_at(rows->columns, row);
        if (!(parts[row + 1] = tc_expr_constant(maker, &item)))
            return NULL;
    }
    return tc_expr_form(maker, TC_EXPR_IN, parts, rows->rows + 1);
}

static const tc_expr *run_call(tc_expr_maker maker, const tc_expr *call,
                               const tc_subquery_runner *runner)
{
    const subquery *query = (const subquery *)call->function;
    tc_batch *rows = &query->result->rows;
    maker.sql_position = call->sql_position;
    if (!query->result->plan) {
        const tc_plan *plan = tc_plan_run_subqueries(maker, query->plan, runner);
        const tc_plan *bounded = bound_rows(maker, query->kind, plan);
        if (!bounded || runner->run(runner->self, query->number, bounded, rows, maker.err) != TC_OK)
            return NULL;
        query->result->plan = plan;
    }
    if (runner->only_shows)
        return call;
    if (rows->rows > MAX_LISTED_VALUES)
        return in_join(maker, call->arguments, query->result->plan);
    return query->kind == TC_SUBQUERY_IN ? in_list(maker, call->arguments[0], rows)
                                         : one_value(maker, call->type, rows);
}

static const tc_expr *run_if_subquery(const void *runner, tc_expr_maker maker, const tc_expr *term)
{
    return term->kind == TC_EXPR_CALL && term->function->kernel == refuse
               ? run_call(maker, term, runner)
               : term;
}

const tc_expr *tc_expr_run_subqueries(tc_expr_maker maker, const tc_expr *expr,
                                      const tc_subquery_runner *runner)
{
    return tc_expr_rewrite(maker, expr, &(tc_rewriter){run_if_subquery, .self = runner});
}

const tc_plan *tc_plan_run_subqueries(tc_expr_maker maker, const tc_plan *plan,
                                      const tc_subquery_runner *runner)
{
    return tc_plan_rewrite(maker, plan, &(tc_rewriter){run_if_subquery, .self = runner});
}
