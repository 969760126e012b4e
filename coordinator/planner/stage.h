/* Finds the parts of a plan that workers can run. */
#pragma once
#include "coordinator/cluster/scheduler.h"
#include "plan/plan.h"

/* A join that the fragments run. The coordinator computes its build side and fills in `rows`, which
 * stands for that in the stage's plan. */
typedef struct tc_sent_rows tc_sent_rows;
struct tc_sent_rows {
    const tc_plan *join;
    tc_plan rows;
    size_t uses; /* the branches that have it */
    tc_sent_rows *next;
};

typedef struct tc_stage {
    Tercet__StageKind kind;
    const tc_schema *schema; /* of the node that it stands for */
    /* What the workers run. It scans through one branch, or one union of branches; a branch has
     * one scan and no union. An as-of join without a shuffle also scans its right side. */
    const tc_plan *plan;
    const tc_branch *branches;
    size_t branch_count;
    /* A shuffle's table function call or final aggregate within `plan`, and the order that its
     * reducers' rows are merged in. */
    const tc_plan *call;
    tc_ordering ordering;
    /* A collect stage whose fragments run whole table function calls or aggregations. Their rows
     * are merged too. */
    bool skips_shuffle;
    tc_sent_rows *build_sides;
} tc_stage;

/* Start with the first two members. Offer it nodes from the top down, but none below a stage. */
typedef struct {
    tc_arena *arena;
    size_t fragment_count;
    /* A LIMIT, perhaps over a sort, that each fragment of a coming stage may apply too. */
    const tc_plan *limited, *limit, *sort;
} tc_stage_planner;

/* *out is NULL if the node runs in the coordinator. Allocates in the planner's arena. */
TC_MUST_CHECK tc_status tc_stage_planner_offer(tc_stage_planner *planner, const tc_plan *node,
                                               const tc_stage **out, tc_error *err);

/* Whether fragments can compute its rows, each from its own part of the tables. */
bool tc_plan_is_pipeline(const tc_plan *node);

/* How many of its first inputs workers may compute. A recursion's step runs many times, over rows
 * that only the coordinator has. */
static inline size_t tc_plan_distributed_inputs(const tc_plan *node)
{
    return node->kind == TC_PLAN_RECURSIVE_UNION ? 1 : node->input_count;
}

/* Whether a LIMIT in `plan` may keep one process from reading all the rows of `node`. */
bool tc_plan_may_cut_short(const tc_plan *plan, const tc_plan *node);
