#include "coordinator/planner/exchange.h"

#include "coordinator/planner/asof_shuffle.h"
#include "coordinator/planner/broadcast.h"
#include "plan/nodes.h"
#include "plan/physical/zone_map_totals.h"
#include "plan/tree.h"
#include "plan/window.h"

static tc_status distribute(tc_stage_planner *planner, const tc_plan *node, const tc_plan **out,
                            tc_error *err);

/* Whether it needs only the catalog, which the coordinator has. */
static bool reads_no_page(const tc_plan *node)
{
    while (tc_plan_is_row_wise(node))
        node = node->inputs[0];
    tc_totals_input totals;
    return node->path == TC_PATH_ZONE_MAPS && tc_totals_input_find(node, &totals) && !totals.filter;
}

/* An input of an as-of join that stays in the coordinator, which needs its partitions. */
static bool only_partitions(const tc_plan *node)
{
    return node->kind == TC_PLAN_TABLE_CALL && node->table_function.call.window &&
           node->table_function.call.window->call_count == 0;
}

static bool reads_large_table(const tc_plan *node)
{
    bool does = node->kind == TC_PLAN_SCAN && node->scan.table->bytes > TC_MAX_SENT_BYTES;
    for (size_t i = 0; !does && i < node->input_count; i++)
        does = reads_large_table(node->inputs[i]);
    return does;
}

static tc_status add_exchange(tc_stage_planner *planner, const tc_plan *node, const tc_stage *stage,
                              const tc_plan **out, tc_error *err)
{
    for (tc_sent_rows *sent = stage->build_sides; sent; sent = sent->next) {
        const tc_plan **sides;
        if (!(sent->join = tc_plan_copy(sent->join, planner->arena, &sides, err)))
            return TC_ERR_MEMORY;
        /* No more rows are fetched than it takes to see that they cannot be sent. */
        const tc_expr_maker maker = {.arena = planner->arena, .err = err};
        if (reads_large_table(sides[1]) &&
            !(sides[1] = tc_plan_limit(maker, sides[1], 0, tc_most_sent_rows(sides[1]) + 1)))
            return err->status;
        TC_TRY(distribute(planner, sides[1], &sides[1], err));
    }
    const tc_plan exchange = {TC_PLAN_EXCHANGE, node->schema, &node, 1, .exchange = stage};
    const tc_plan **inputs;
    return (*out = tc_plan_copy(&exchange, planner->arena, &inputs, err)) ? TC_OK : TC_ERR_MEMORY;
}

/* *out is the node itself if all of it runs in the coordinator. */
static tc_status distribute(tc_stage_planner *planner, const tc_plan *node, const tc_plan **out,
                            tc_error *err)
{
    *out = node;
    if (reads_no_page(node))
        return TC_OK;
    const tc_stage *stage = NULL;
    if (!only_partitions(node))
        TC_TRY(tc_stage_planner_offer(planner, node, &stage, err));
    if (stage)
        return add_exchange(planner, node, stage, out, err);
    const tc_plan **inputs;
    tc_plan *copy = tc_plan_copy(node, planner->arena, &inputs, err);
    if (!copy)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < tc_plan_distributed_inputs(node); i++) {
        TC_TRY(distribute(planner, node->inputs[i], &inputs[i], err));
        if (inputs[i] != node->inputs[i])
            *out = copy;
    }
    /* The workers read the table now. Only sampling is better off reading its few pages here. */
    if (copy->kind != TC_PLAN_TABLE_CALL)
        copy->path = TC_PATH_INPUT;
    return TC_OK;
}

tc_status tc_plan_add_exchanges(const tc_plan *plan, size_t fragment_count, tc_arena *arena,
                                const tc_plan **out, tc_error *err)
{
    tc_stage_planner planner = {.arena = arena, .fragment_count = fragment_count};
    plan = tc_plan_shuffle_asof_joins((tc_expr_maker){.arena = arena, .err = err}, plan,
                                      fragment_count);
    return plan ? distribute(&planner, plan, out, err) : err->status;
}
