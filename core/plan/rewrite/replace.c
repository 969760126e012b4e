#include "plan/rewrite/replace.h"

#include "plan/join.h"

/* The array itself if nothing in it changes. */
static const tc_expr *const *rewrite_each(tc_expr_maker maker, const tc_expr *const *items,
                                          size_t count, const tc_rewriter *rewriter)
{
    const tc_expr **changed = NULL;
    for (size_t i = 0; i < count; i++) {
        const tc_expr *item = tc_expr_rewrite(maker, items[i], rewriter);
        if (!item)
            return NULL;
        if (item == items[i])
            continue;
        if (!changed) {
            if (!(changed = tc_arena_alloc(maker.arena, count, sizeof *changed, maker.err)))
                return NULL;
            memcpy((void *)changed, (const void *)items, count * sizeof *changed);
        }
        changed[i] = item;
    }
    return changed ? changed : items;
}

const tc_expr *tc_expr_rewrite(tc_expr_maker maker, const tc_expr *expr,
                               const tc_rewriter *rewriter)
{
    if (expr && expr->argument_count > 0) {
        const tc_expr *const *arguments =
            rewrite_each(maker, expr->arguments, expr->argument_count, rewriter);
        if (arguments != expr->arguments)
            expr = arguments ? tc_expr_reapply(maker, expr, arguments) : NULL;
    }
    return expr ? rewriter->term(rewriter->self, maker, expr) : NULL;
}

/* `node` is the caller's own copy. */
static const tc_plan *rewrite_expressions(tc_expr_maker maker, const tc_plan *node,
                                          const tc_rewriter *rewriter)
{
    const tc_plan *input = node->inputs[0];
    if (node->kind == TC_PLAN_FILTER) {
        const tc_expr *predicate = tc_expr_rewrite(maker, node->filter.predicate, rewriter);
        return predicate == node->filter.predicate ? node : tc_plan_filter(maker, input, predicate);
    }
    if (node->kind == TC_PLAN_PROJECT) {
        const tc_expr *const *expressions =
            rewrite_each(maker, node->project.expressions, node->schema.count, rewriter);
        return expressions == node->project.expressions
                   ? node
                   : tc_plan_project(maker, input, node->schema.fields, expressions,
                                     node->schema.count);
    }
    if (node->kind != TC_PLAN_JOIN)
        return node;
    maker.sql_position = node->join->sql_position;
    const tc_expr *condition = tc_expr_rewrite(maker, node->join->condition, rewriter);
    return condition == node->join->condition
               ? node
               : tc_plan_join(maker, node->join->kind, input, node->inputs[1], condition);
}

const tc_plan *tc_plan_rewrite(tc_expr_maker maker, const tc_plan *plan,
                               const tc_rewriter *rewriter)
{
    if (plan->input_count == 0)
        return rewriter->leaf ? rewriter->leaf(rewriter->self, plan) : plan;
    const tc_plan **inputs;
    const tc_plan *copy = tc_plan_copy(plan, maker.arena, &inputs, maker.err);
    if (!copy)
        return NULL;
    for (size_t i = 0; i < plan->input_count; i++)
        if (!(inputs[i] = tc_plan_rewrite(maker, inputs[i], rewriter)))
            return NULL;
    return rewrite_expressions(maker, copy, rewriter);
}
