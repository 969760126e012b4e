#include "plan/rewrite/dependent_join.h"

#include "plan/aggregate.h"
#include "plan/rewrite/decorrelate.h"
#include "plan/rewrite/reshape.h"

static bool is_row_wise(const tc_plan *node)
{
    return node->kind == TC_PLAN_FILTER || node->kind == TC_PLAN_PROJECT ||
           node->kind == TC_PLAN_SORT;
}

/* A filter above a correlated join stays there, since it may be that join's condition. */
static bool can_pull_up(const tc_plan *node, const tc_captures *captures)
{
    if (!is_row_wise(node) || !tc_plan_outer_references(node, captures))
        return false;
    while (is_row_wise(node))
        node = node->inputs[0];
    return node->kind == TC_PLAN_AGGREGATE || node->kind == TC_PLAN_LIMIT ||
           !tc_plan_outer_references(node, captures);
}

static tc_status start_from(tc_expr_maker maker, const tc_plan *table, tc_dependent_plan *out)
{
    out->table = table;
    out->result_count = table->schema.count;
    out->takes_first = false;
    return (out->results = tc_plan_columns(maker, &table->schema)) &&
                   (out->condition = tc_expr_boolean(maker, true))
               ? TC_OK
               : TC_ERR_MEMORY;
}

static tc_status pull_project(tc_expr_maker maker, const tc_plan *node, tc_dependent_plan *out)
{
    const tc_expr **results = tc_new_array(maker, node->schema.count, const tc_expr *);
    if (!results)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < node->schema.count; i++)
        if (!(results[i] = tc_expr_substitute(maker, node->project.expressions[i], out->results)))
            return maker.err->status;
    out->results = results;
    out->result_count = node->schema.count;
    return TC_OK;
}

/* Sorts the whole table, since a join gives each row's matches in the build side's order. */
static tc_status pull_sort(tc_expr_maker maker, const tc_plan *node, tc_dependent_plan *out)
{
    const size_t count = node->sort.ordering.count, width = out->table->schema.count;
    const tc_expr **values = tc_new_array(maker, count, const tc_expr *);
    tc_sort_key *keys = values ? tc_new_array(maker, count, tc_sort_key) : NULL;
    if (!keys)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        keys[i] = node->sort.ordering.keys[i];
        values[i] = out->results[keys[i].column];
        keys[i].column = (uint32_t)(width + i);
        if (tc_expr_outer_references(values[i], out->captures))
            return start_from(maker, node, out);
    }
    const tc_plan *sorted =
        tc_plan_sort(maker, tc_plan_append(maker, out->table, "sort key", values, count),
                     (tc_ordering){count, keys});
    out->table = tc_plan_arrange(maker, sorted, &(tc_column_range){0, width}, 1);
    return out->table ? TC_OK : maker.err->status;
}

static tc_status pull_up(tc_expr_maker maker, const tc_plan *node, tc_dependent_plan *out)
{
    TC_TRY(tc_context_check(maker.context, maker.err));
    if (!can_pull_up(node, out->captures))
        return start_from(maker, node, out);
    TC_TRY(pull_up(maker, node->inputs[0], out));
    if (node->kind == TC_PLAN_PROJECT)
        return pull_project(maker, node, out);
    if (node->kind == TC_PLAN_SORT)
        return pull_sort(maker, node, out);
    out->condition = tc_expr_logic(maker, TC_EXPR_AND, out->condition,
                                   tc_expr_substitute(maker, node->filter.predicate, out->results));
    return out->condition ? TC_OK : maker.err->status;
}

tc_status tc_dependent_plan_of(tc_expr_maker maker, const tc_plan *plan,
                               const tc_captures *captures, tc_dependent_plan *out)
{
    const tc_plan *limit = plan;
    while (limit->kind == TC_PLAN_PROJECT)
        limit = limit->inputs[0];
    out->captures = captures;
    if (limit->kind != TC_PLAN_LIMIT || limit->limit.offset > 0 || limit->limit.count != 1 ||
        !tc_plan_outer_references(limit, captures))
        return pull_up(maker, plan, out);
    if (plan != limit) {
        TC_TRY(tc_dependent_plan_of(maker, plan->inputs[0], captures, out));
        return pull_project(maker, plan, out);
    }
    TC_TRY(pull_up(maker, limit->inputs[0], out));
    out->takes_first = true;
    return TC_OK;
}

/* The build side, and the condition over its columns. */
static const tc_plan *make_build_side(tc_expr_maker maker, tc_join_kind kind, tc_outer_rows outer,
                                      const tc_dependent_plan *plan, const tc_expr **condition)
{
    *condition = plan->condition;
    if (tc_plan_outer_references(plan->table, plan->captures)) {
        const tc_expr *match = NULL;
        const tc_plan *table = tc_plan_decorrelate(
            maker, plan->table, plan->captures,
            tc_plan_filter(maker, outer.narrow_rows, outer.guard), outer.arguments, &match);
        *condition = tc_expr_logic(maker, TC_EXPR_AND, match, *condition);
        return table;
    }
    if (kind != TC_JOIN_FIRST || plan->condition->can_fail ||
        tc_expr_outer_references(plan->condition, plan->captures))
        return plan->table;
    /* Every outer row finds the same one. */
    *condition = tc_expr_boolean(maker, true);
    return tc_plan_limit(maker, tc_plan_filter(maker, plan->table, plan->condition), 0, 1);
}

const tc_plan *tc_plan_dependent_join(tc_expr_maker maker, tc_join_kind kind, tc_outer_rows outer,
                                      const tc_dependent_plan *plan, const tc_expr **results)
{
    const bool is_inner = kind == TC_JOIN_INNER;
    if (plan->takes_first)
        kind = TC_JOIN_FIRST;
    const tc_expr *condition;
    const tc_plan *table =
        tc_plan_mark_rows(maker, make_build_side(maker, kind, outer, plan, &condition));
    const tc_expr **columns =
        table ? tc_columns_with_gap(maker, &table->schema, 0, outer.rows->schema.count) : NULL;
    if (!columns)
        return NULL;
    const tc_expr *found = columns[table->schema.count - 1];
    for (size_t i = 0; i < plan->result_count; i++) {
        results[i] =
            tc_expr_resolve_outer(maker, tc_expr_substitute(maker, plan->results[i], columns),
                                  plan->captures, outer.arguments);
        if (!is_inner && plan->results[i]->kind != TC_EXPR_COLUMN)
            results[i] = tc_expr_only_if(maker, found, results[i]);
        if (!results[i])
            return NULL;
    }
    condition = tc_expr_resolve_outer(maker, tc_expr_substitute(maker, condition, columns),
                                      plan->captures, outer.arguments);
    const tc_plan *joined = tc_plan_join(maker, kind, outer.rows, table,
                                         tc_expr_logic(maker, TC_EXPR_AND, outer.guard, condition));
    return is_inner && plan->takes_first ? tc_plan_filter(maker, joined, found) : joined;
}

const tc_plan *tc_plan_lateral_join(tc_expr_maker maker, tc_join_kind kind, const tc_plan *left,
                                    const tc_plan *right, const tc_captures *captures)
{
    if (!right)
        return NULL;
    const size_t width = left->schema.count, count = width + right->schema.count;
    const tc_outer_rows outer = {left, left, captures->values, tc_expr_boolean(maker, true)};
    tc_field *fields = tc_new_array(maker, count, tc_field);
    const tc_expr **columns = tc_new_array(maker, count, const tc_expr *);
    tc_dependent_plan plan;
    if (!outer.guard || !fields || !columns ||
        tc_dependent_plan_of(maker, right, captures, &plan) != TC_OK)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = i < width ? left->schema.fields[i] : right->schema.fields[i - width];
        columns[i] = tc_expr_column(maker, i, fields[i].type);
    }
    return tc_plan_project(maker,
                           tc_plan_dependent_join(maker, kind, outer, &plan, columns + width),
                           fields, columns, count);
}
