#include "coordinator/planner/chain.h"

#include "exec/join/shuffled_asof_join.h"
#include "exec/partition/grouper.h"
#include "functions/expr/expr.h"

/* Whether the node's column is that key of `lowest`, and a key of every keyed step between. */
static bool is_key_of(const tc_plan *node, uint32_t column, const tc_plan *lowest, size_t key)
{
    if (node == lowest)
        return tc_groups_key_output(lowest, key) == column;
    if (node->kind == TC_PLAN_FILTER)
        return is_key_of(node->inputs[0], column, lowest, key);
    if (node->kind == TC_PLAN_PROJECT) {
        const tc_expr *expr = node->project.expressions[column];
        return expr->kind == TC_EXPR_COLUMN &&
               is_key_of(node->inputs[0], expr->column, lowest, key);
    }
    const bool is_call = node->kind == TC_PLAN_TABLE_CALL;
    for (uint32_t i = 0; i < tc_groups_key_count(node); i++)
        if (tc_groups_key_output(node, i) == column)
            return is_key_of(node->inputs[0], is_call ? node->table_function.call.keys[i] : i,
                             lowest, key);
    return false;
}

static bool reaches(const tc_plan *top, const tc_plan *lowest, size_t key)
{
    bool found = false;
    for (size_t i = 0; !found && i < tc_groups_key_count(top); i++)
        found = is_key_of(top, tc_groups_key_output(top, i), lowest, key);
    return found;
}

bool tc_chain_shares_shuffle(const tc_plan *top, const tc_plan *lowest, uint64_t *unrouted_keys)
{
    *unrouted_keys = 0;
    if (top == lowest)
        return true;
    bool has_call = false;
    for (const tc_plan *node = top; node != lowest; node = node->inputs[0]) {
        has_call |= node->kind == TC_PLAN_TABLE_CALL;
        /* A total would have a row on every reducer. */
        if (node->kind == TC_PLAN_AGGREGATE &&
            (node->aggregate.key_count == 0 || node->aggregate.set_count > 0))
            return false;
    }
    const bool aggregates = lowest->kind == TC_PLAN_AGGREGATE;
    const size_t count = tc_groups_key_count(lowest);
    size_t routed = 0;
    for (size_t key = 0; key < count; key++) {
        if (reaches(top, lowest, key))
            routed++;
        else if (key < 64)
            *unrouted_keys |= UINT64_C(1) << key;
        else
            return false;
    }
    if (routed == count)
        return count > 0 || !aggregates;
    /* Fewer keys spread the work less evenly. That pays for a step that would otherwise bring whole
     * partitions to the coordinator, unless the lowest one has already sampled them. */
    return routed > 0 && has_call &&
           (aggregates || lowest->table_function.call.window ||
            tc_table_function_of(lowest) == &tc_shuffled_asof_join_function);
}
