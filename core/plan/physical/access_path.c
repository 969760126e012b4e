#include "plan/physical/access_path.h"

#include "plan/physical/nearest_input.h"
#include "plan/physical/series_input.h"
#include "plan/physical/stored_input.h"
#include "plan/physical/top_n_input.h"
#include "plan/physical/zone_map_totals.h"

static bool can_run_partial(const tc_plan *node)
{
    const tc_table_function_signature *function = node->table_function.call.function;
    return function->has_partial && function->has_partial(&node->table_function.binding);
}

static tc_access_path best_path(const tc_plan *node)
{
    if (node->kind == TC_PLAN_AGGREGATE && tc_totals_input_find(node, &(tc_totals_input){0}))
        return TC_PATH_ZONE_MAPS;
    if (node->kind == TC_PLAN_SORT && tc_nearest_input_find(node, &(tc_nearest_input){0}))
        return TC_PATH_NEAREST;
    if (node->kind == TC_PLAN_SORT && tc_top_n_input_find(node, &(tc_top_n_input){0}))
        return TC_PATH_TOP_N;
    if ((node->kind == TC_PLAN_SORT && tc_top_groups_find(node, NULL, &(tc_top_groups){0})) ||
        tc_series_ends_find(node, &(tc_series_ends){0}))
        return TC_PATH_TOP_N;
    if (tc_ordered_groups_find(node, NULL, &(tc_series_input){0}))
        return TC_PATH_PAGE_STATISTICS;
    if (node->kind == TC_PLAN_TABLE_CALL && tc_stored_input_has_statistics(node))
        return TC_PATH_PAGE_STATISTICS;
    return TC_PATH_INPUT;
}

/* Only the node's first `wanted` rows will be looked at. */
static const tc_plan *choose(const tc_plan *node, uint64_t wanted, tc_arena *arena, tc_error *err)
{
    if (node->input_count == 0)
        return node;
    const tc_plan **inputs;
    tc_plan *chosen = tc_plan_copy(node, arena, &inputs, err);
    if (!chosen)
        return NULL;
    const uint64_t wanted_below = node->kind == TC_PLAN_LIMIT     ? tc_limit_reach(node)
                                  : node->kind == TC_PLAN_PROJECT ? wanted
                                                                  : TC_NO_LIMIT;
    for (size_t i = 0; i < node->input_count; i++)
        if (!(inputs[i] = choose(inputs[i], wanted_below, arena, err)))
            return NULL;
    if (node->kind == TC_PLAN_SORT)
        chosen->sort.wanted = wanted;
    if (node->kind == TC_PLAN_TABLE_CALL)
        chosen->table_function.has_partial = can_run_partial(node);
    chosen->path = best_path(chosen);
    /* The window below gets its few rows from the filter's search. It is a copy of this pass. */
    if (node->kind == TC_PLAN_FILTER && chosen->path == TC_PATH_TOP_N)
        ((tc_plan *)inputs[0])->path = TC_PATH_INPUT;
    return chosen;
}

const tc_plan *tc_plan_choose_paths(const tc_plan *plan, tc_arena *arena, tc_error *err)
{
    return choose(plan, TC_NO_LIMIT, arena, err);
}

const tc_plan *tc_plan_choose_own_path(const tc_plan *node, tc_arena *arena, tc_error *err)
{
    const tc_plan **inputs;
    tc_plan *chosen = tc_plan_copy(node, arena, &inputs, err);
    if (chosen)
        chosen->path = best_path(chosen);
    return chosen;
}

bool tc_plan_choices_fit(const tc_plan *node)
{
    if (node->kind == TC_PLAN_TABLE_CALL && node->table_function.has_partial &&
        !can_run_partial(node))
        return false;
    return node->path == TC_PATH_INPUT || node->path == best_path(node);
}
