#include "plan/rewrite/outer_reference.h"

#include "plan/rewrite/reshape.h"

typedef struct {
    tc_function function;
    tc_expr call;
    const tc_captures *owner;
    size_t number;
} reference;

/* Reached where a constant is needed, as in LIMIT. */
static tc_status refuse(const tc_call *call, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "\"%s\" comes from outside this subquery, which is not supported here",
                    call->expr->function->name);
    return TC_ERR_DATA;
}

const tc_expr *tc_capture(tc_expr_maker maker, tc_captures *captures, const tc_expr *value,
                          const char *name)
{
    if (!value || value->kind == TC_EXPR_CONSTANT)
        return value;
    for (size_t i = 0; i < captures->count; i++)
        if (tc_expr_equal(captures->values[i], value))
            return captures->references[i];
    if (captures->count == TC_MAX_CAPTURES) {
        tc_error_set(maker.err, TC_ERR_LIMIT, "a subquery names more than %d outer columns",
                     TC_MAX_CAPTURES);
        maker.err->sql_position = maker.sql_position;
        return NULL;
    }
    reference *made = tc_new_array(maker, 1, reference);
    if (!made)
        return NULL;
    *made = (reference){{.name = name, .flags = TC_SEES_NULLS, .kernel = refuse},
                        {TC_EXPR_CALL, value->type, maker.sql_position, .terms = 1, .depth = 1,
                         .function = &made->function},
                        captures,
                        captures->count};
    captures->values[captures->count] = value;
    return captures->references[captures->count++] = &made->call;
}

static const reference *as_reference(const tc_expr *expr, const tc_captures *captures)
{
    if (expr->kind != TC_EXPR_CALL || expr->function->kernel != refuse)
        return NULL;
    const reference *found = (const reference *)expr->function;
    return found->owner == captures ? found : NULL;
}

uint64_t tc_expr_outer_references(const tc_expr *expr, const tc_captures *captures)
{
    const reference *own = as_reference(expr, captures);
    uint64_t found = own ? UINT64_C(1) << own->number : 0;
    for (size_t i = 0; i < expr->argument_count; i++)
        found |= tc_expr_outer_references(expr->arguments[i], captures);
    return found;
}

uint64_t tc_plan_outer_references(const tc_plan *plan, const tc_captures *captures)
{
    if (captures->count == 0)
        return 0;
    uint64_t found = 0;
    if (plan->kind == TC_PLAN_FILTER)
        found = tc_expr_outer_references(plan->filter.predicate, captures);
    if (plan->kind == TC_PLAN_JOIN)
        found = tc_expr_outer_references(plan->join->condition, captures);
    for (size_t i = 0; plan->kind == TC_PLAN_PROJECT && i < plan->schema.count; i++)
        found |= tc_expr_outer_references(plan->project.expressions[i], captures);
    for (size_t i = 0; i < plan->input_count; i++)
        found |= tc_plan_outer_references(plan->inputs[i], captures);
    return found;
}

const tc_expr *tc_expr_resolve_outer(tc_expr_maker maker, const tc_expr *expr,
                                     const tc_captures *captures, const tc_expr *const *values)
{
    if (!expr || !values)
        return NULL;
    const reference *own = as_reference(expr, captures);
    if (own)
        return values[own->number];
    if (!tc_expr_outer_references(expr, captures))
        return expr;
    const tc_expr **arguments = tc_new_array(maker, expr->argument_count, const tc_expr *);
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!arguments ||
            !(arguments[i] = tc_expr_resolve_outer(maker, expr->arguments[i], captures, values)))
            return NULL;
    return tc_expr_reapply(maker, expr, arguments);
}
