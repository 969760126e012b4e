/* A stage is the part of a plan that workers run. Its base is a pipeline: scans with the filters,
 * projections and joins above them, whose rows can be computed from any split of the tables. A
 * union gives a pipeline several branches, one for each scan.
 *
 * A pipeline alone makes a collect stage: the fragments return their rows, and the coordinator puts
 * them in order. With an aggregate or a table function on top it makes a shuffle stage: the
 * fragments send each key's rows to one reducer, and the coordinator merges the reducers' results
 * by key. A stored table whose shards already keep each key together needs no shuffle
 * (stored_branch.h). */
#include "coordinator/planner/stage.h"

#include "coordinator/cluster/shard_table.h"
#include "coordinator/planner/chain.h"
#include "coordinator/planner/stored_branch.h"
#include "exec/partition/grouper.h"
#include "formats/file_table.h"
#include "plan/aggregate.h"
#include "plan/physical/access_path.h"

/* Its rows follow from those of its first input, each on its own and in their order. */
static bool is_streamed(const tc_plan *node)
{
    return tc_plan_is_row_wise(node) || node->kind == TC_PLAN_JOIN ||
           node->kind == TC_PLAN_EXPAND || node->kind == TC_PLAN_NUMBER_ROWS;
}

/* The number of its scans if the node is a pipeline that workers can run, else 0. */
static size_t count_branches(const tc_plan *node)
{
    while (is_streamed(node))
        node = node->inputs[0];
    if (node->kind == TC_PLAN_SCAN)
        return node->scan.table->reach != TC_REACH_PRIVATE;
    size_t total = 0;
    for (size_t i = 0; node->kind == TC_PLAN_UNION && i < node->input_count; i++) {
        const size_t count = count_branches(node->inputs[i]);
        total += count;
        if (count == 0 || total > TC_MAX_BRANCHES)
            return 0;
    }
    return total;
}

bool tc_plan_is_pipeline(const tc_plan *node)
{
    return count_branches(node) > 0;
}

/* Puts a copy of `node` on top of *plan. */
static tc_status stack(tc_arena *arena, const tc_plan *node, const tc_plan **plan, tc_error *err)
{
    struct {
        tc_plan node;
        const tc_plan *inputs[2];
    } *made = tc_arena_alloc(arena, 1, sizeof *made, err);
    if (!made)
        return TC_ERR_MEMORY;
    made->node = *node;
    made->inputs[0] = *plan;
    made->inputs[1] = node->input_count == 2 ? node->inputs[1] : NULL;
    made->node.inputs = made->inputs;
    made->node.input_count = made->inputs[1] ? 2 : 1;
    *plan = &made->node;
    return TC_OK;
}

typedef struct {
    tc_arena *arena;
    const tc_plan **plans;
    tc_branch *branches;
    size_t count;
    tc_sent_rows **last_build_side; /* where the next one goes */
} branch_list;

/* Puts the join on the branches from `first` on. */
static tc_status stack_join(branch_list *list, const tc_plan *join, size_t first, tc_error *err)
{
    tc_sent_rows *sent = tc_arena_alloc(list->arena, 1, sizeof *sent, err);
    if (!sent)
        return TC_ERR_MEMORY;
    *sent = (tc_sent_rows){
        join, {.kind = TC_PLAN_ROWS, .schema = join->inputs[1]->schema}, list->count - first, NULL};
    *list->last_build_side = sent;
    list->last_build_side = &sent->next;
    tc_plan sending = *join;
    sending.inputs = (const tc_plan *[]){NULL, &sent->rows};
    for (size_t i = first; i < list->count; i++)
        TC_TRY(stack(list->arena, &sending, &list->plans[i], err));
    return TC_OK;
}

/* Moves the streamed steps below unions. Each branch can then be split on its own, whoever
 * holds its table, and its rows keep their place in the union's order. */
static tc_status list_branches(branch_list *list, const tc_plan *node, tc_error *err)
{
    const size_t first = list->count;
    if (node->kind == TC_PLAN_SCAN) {
        const tc_table *table = node->scan.table;
        if (table->kind == TC_TABLE_STORED) {
            list->count++;
            return tc_stored_branch(node, TC_SPREAD_SHARES, list->arena, &list->plans[first],
                                    &list->branches[first], err);
        }
        list->plans[first] = node;
        list->branches[first] =
            table->reach == TC_REACH_SHARDED
                ? tc_shard_table_branch(table)
                : (tc_branch){.table = table->name,
                              .bytes = table->bytes,
                              .least_split_bytes = tc_file_table_least_split_bytes(table)};
        list->count++;
        return TC_OK;
    }
    if (node->kind == TC_PLAN_JOIN) {
        TC_TRY(list_branches(list, node->inputs[0], err));
        return stack_join(list, node, first, err);
    }
    for (size_t i = 0; i < node->input_count; i++)
        TC_TRY(list_branches(list, node->inputs[i], err));
    for (size_t i = first; is_streamed(node) && i < list->count; i++)
        TC_TRY(stack(list->arena, node, &list->plans[i], err));
    return TC_OK;
}

static tc_status limit_branch(const tc_stage_planner *planner, const tc_plan **branch,
                              tc_error *err)
{
    const tc_plan *limit = planner->limit;
    if (planner->sort)
        TC_TRY(stack(planner->arena, planner->sort, branch, err));
    const tc_plan first_rows = {.kind = TC_PLAN_LIMIT,
                                .schema = (*branch)->schema,
                                .limit = {0, limit->limit.offset + limit->limit.count}};
    TC_TRY(stack(planner->arena, &first_rows, branch, err));
    return (*branch = tc_plan_choose_paths(*branch, planner->arena, err)) ? TC_OK : TC_ERR_MEMORY;
}

static tc_status plan_pipeline(const tc_stage_planner *planner, const tc_plan *pipeline,
                               tc_stage *stage, tc_error *err)
{
    tc_arena *arena = planner->arena;
    const size_t count = count_branches(pipeline);
    branch_list list = {.arena = arena,
                        .last_build_side = &stage->build_sides,
                        .plans = tc_arena_alloc(arena, count, sizeof *list.plans, err),
                        .branches = tc_arena_alloc(arena, count, sizeof *list.branches, err)};
    tc_plan *all = tc_arena_alloc(arena, 1, sizeof *all, err);
    if (!list.plans || !list.branches || !all)
        return TC_ERR_MEMORY;
    TC_TRY(list_branches(&list, pipeline, err));
    for (size_t i = 0; pipeline == planner->limited && i < count; i++) {
        /* The rows that a limit keeps all take one rank, so they must come from one split. */
        list.branches[i].least_split_bytes = 0;
        TC_TRY(limit_branch(planner, &list.plans[i], err));
    }
    *all = (tc_plan){.kind = TC_PLAN_UNION,
                     .schema = pipeline->schema,
                     .inputs = list.plans,
                     .input_count = count};
    stage->plan = count > 1 ? all : list.plans[0];
    stage->branches = list.branches;
    stage->branch_count = count;
    return TC_OK;
}

/* Where a partition key of the reduced node below stands in the node's output, if it does. */
static bool find_key(const tc_plan *node, size_t key, uint32_t *column)
{
    if (tc_plan_is_keyed(node)) {
        *column = tc_groups_key_output(node, key);
        return true;
    }
    if (!find_key(node->inputs[0], key, column))
        return false;
    if (node->kind == TC_PLAN_FILTER)
        return true;
    for (uint32_t i = 0; i < node->schema.count; i++) {
        const tc_expr *expr = node->project.expressions[i];
        if (expr->kind == TC_EXPR_COLUMN && expr->column == *column) {
            *column = i;
            return true;
        }
    }
    return false;
}

/* The first node from the top that is not row-wise, if that is reduced and its keys reach `node`.
 */
static const tc_plan *find_reduced(const tc_plan *node)
{
    const tc_plan *call = node;
    while (tc_plan_is_row_wise(call))
        call = call->inputs[0];
    if (!tc_plan_is_keyed(call))
        return NULL;
    uint32_t column;
    for (size_t key = 0; key < tc_groups_key_count(call); key++)
        if (!find_key(node, key, &column))
            return NULL;
    return call;
}

/* The keyed step that a shuffle feeds, and how it is routed. */
typedef struct {
    const tc_plan *node;
    uint64_t unrouted_keys;
} shuffled_step;

/* It is `top` or lies below it, over a pipeline. Its node is NULL if there is none. */
static shuffled_step find_shuffled(const tc_plan *top)
{
    shuffled_step step = {top, 0};
    while (count_branches(step.node->inputs[0]) == 0) {
        /* One that a shuffle can feed has become a call (coordinator/planner/asof_shuffle.h). */
        if (step.node->kind == TC_PLAN_ASOF_JOIN)
            return (shuffled_step){0};
        do
            step.node = step.node->inputs[0];
        while (tc_plan_is_row_wise(step.node));
        if (!tc_plan_is_keyed(step.node))
            return (shuffled_step){0};
    }
    return tc_chain_shares_shuffle(top, step.node, &step.unrouted_keys) ? step : (shuffled_step){0};
}

/* Ends each branch with a partial step, and merges their states in a step above them all. */
static tc_status split_aggregate(tc_arena *arena, const tc_plan *node, tc_stage *stage,
                                 tc_error *err)
{
    const tc_expr_maker maker = {.arena = arena, .err = err};
    const size_t count = stage->branch_count;
    tc_aggregation partial = node->aggregate;
    partial.gives_states = true;
    const tc_plan **branches = tc_arena_alloc(arena, count, sizeof *branches, err);
    if (!branches)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const tc_plan *step =
            tc_plan_aggregate(maker, count > 1 ? stage->plan->inputs[i] : stage->plan, partial);
        if (!step || !(branches[i] = tc_plan_choose_own_path(step, arena, err)))
            return err->status;
        /* It reads the table itself, so it needs its whole share at the start. */
        if (branches[i]->path != TC_PATH_INPUT)
            ((tc_branch *)stage->branches)[i].least_split_bytes = 0;
    }
    stage->plan =
        tc_plan_aggregate(maker, count > 1 ? tc_plan_union(maker, branches, count) : branches[0],
                          tc_aggregation_next_step(&partial, node->aggregate.gives_states));
    return stage->plan ? TC_OK : err->status;
}

static tc_status plan_reducers(const tc_stage_planner *planner, const tc_plan *node,
                               shuffled_step shuffled, tc_stage *stage, tc_error *err)
{
    tc_plan copy = *node;
    copy.path = TC_PATH_INPUT;
    if (node != shuffled.node) {
        TC_TRY(plan_reducers(planner, node->inputs[0], shuffled, stage, err));
        return stack(planner->arena, &copy, &stage->plan, err);
    }
    TC_TRY(plan_pipeline(planner, node->inputs[0], stage, err));
    if (node->kind == TC_PLAN_AGGREGATE) {
        TC_TRY(split_aggregate(planner->arena, node, stage, err));
        copy = *stage->plan;
        stage->plan = copy.inputs[0];
    }
    copy.unrouted_keys = shuffled.unrouted_keys;
    TC_TRY(stack(planner->arena, &copy, &stage->plan, err));
    stage->call = stage->plan;
    return TC_OK;
}

/* The node and all below it, as they are, over the segments that may match. */
static tc_status plan_unshuffled(tc_arena *arena, const tc_plan *node, tc_spread spread,
                                 tc_stage *stage, tc_error *err)
{
    if (node->kind != TC_PLAN_SCAN) {
        tc_stage right = {0};
        if (node->kind == TC_PLAN_ASOF_JOIN)
            TC_TRY(plan_unshuffled(arena, node->inputs[1], spread, &right, err));
        tc_plan copy = *node;
        copy.inputs = (const tc_plan *[]){NULL, right.plan};
        TC_TRY(plan_unshuffled(arena, node->inputs[0], spread, stage, err));
        return stack(arena, &copy, &stage->plan, err);
    }
    tc_branch *branch = tc_arena_alloc(arena, 1, sizeof *branch, err);
    stage->branches = branch;
    stage->branch_count = 1;
    stage->skips_shuffle = true;
    return branch ? tc_stored_branch(node, spread, arena, &stage->plan, branch, err)
                  : TC_ERR_MEMORY;
}

static tc_status plan_merge(const tc_stage_planner *planner, const tc_plan *node,
                            const tc_plan *call, tc_spread spread, tc_stage *stage, tc_error *err)
{
    const size_t count = tc_groups_key_count(call);
    tc_sort_key *keys = tc_arena_alloc(planner->arena, count, sizeof *keys, err);
    if (!keys)
        return TC_ERR_MEMORY;
    for (size_t key = 0; key < count; key++)
        find_key(node, key, &keys[key].column);
    stage->ordering = (tc_ordering){count, keys};
    if (spread != TC_SPREAD_SHARES)
        return plan_unshuffled(planner->arena, node, spread, stage, err);
    stage->kind = TERCET__STAGE_KIND__SHUFFLE;
    return plan_reducers(planner, node, find_shuffled(call), stage, err);
}

static void note_limit(tc_stage_planner *planner, const tc_plan *limit)
{
    const tc_plan *below = limit->inputs[0], *sort = NULL;
    while (below->kind == TC_PLAN_PROJECT && count_branches(below) == 0)
        below = below->inputs[0];
    if (below->kind == TC_PLAN_SORT) {
        sort = below;
        below = sort->inputs[0];
    }
    if (limit->limit.count < TC_NO_LIMIT - limit->limit.offset && count_branches(below) > 0)
        *planner = (tc_stage_planner){planner->arena, planner->fragment_count, below, limit, sort};
}

tc_status tc_stage_planner_offer(tc_stage_planner *planner, const tc_plan *node,
                                 const tc_stage **out, tc_error *err)
{
    *out = NULL;
    if (node->kind == TC_PLAN_LIMIT)
        note_limit(planner, node);
    const tc_plan *call = find_reduced(node);
    const tc_spread spread = tc_spread_without_shuffle(node, planner->fragment_count);
    if (call && spread == TC_SPREAD_SHARES && !find_shuffled(call).node)
        call = NULL;
    if (!call && count_branches(node) == 0)
        return TC_OK;
    tc_stage *stage = tc_arena_alloc(planner->arena, 1, sizeof *stage, err);
    if (!stage)
        return TC_ERR_MEMORY;
    *stage = (tc_stage){.kind = TERCET__STAGE_KIND__COLLECT, .schema = &node->schema};
    TC_TRY(call ? plan_merge(planner, node, call, spread, stage, err)
                : plan_pipeline(planner, node, stage, err));
    planner->limited = NULL;
    *out = stage;
    return TC_OK;
}

static bool is_cut_short(const tc_plan *plan, const tc_plan *node, bool is_limited)
{
    if (plan == node && is_limited)
        return true;
    if (plan->kind == TC_PLAN_LIMIT)
        is_limited = true;
    else if (plan->kind != TC_PLAN_UNION && !is_streamed(plan))
        is_limited = false;
    for (size_t i = 0; i < plan->input_count; i++)
        if (is_cut_short(plan->inputs[i], node,
                         is_limited && (i == 0 || plan->kind != TC_PLAN_JOIN)))
            return true;
    return false;
}

bool tc_plan_may_cut_short(const tc_plan *plan, const tc_plan *node)
{
    return is_cut_short(plan, node, false);
}
