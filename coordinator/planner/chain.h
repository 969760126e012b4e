/* Chains of keyed steps that one shuffle can feed. A table function call, a window or an
 * aggregation needs all the rows of a key on one reducer. If the rows were routed by some of its
 * keys for an earlier step, they are there already, so the reducer runs it too: a window and then
 * LTTB by the same key, or buckets by device and time and then M4 by device. */
#pragma once
#include "plan/plan.h"
#include "plan/tree.h"

static inline bool tc_plan_is_keyed(const tc_plan *node)
{
    return node->kind == TC_PLAN_TABLE_CALL || node->kind == TC_PLAN_AGGREGATE ||
           node->kind == TC_PLAN_ASOF_JOIN;
}

/* Whether a shuffle for `lowest` also serves every keyed step up to `top`. Only keyed and row-wise
 * steps lie between the two. Sets *unrouted_keys as in tc_plan. */
bool tc_chain_shares_shuffle(const tc_plan *top, const tc_plan *lowest, uint64_t *unrouted_keys);
