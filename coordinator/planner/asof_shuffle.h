/* Moves as-of joins to the reducers. */
#pragma once
#include "plan/nodes.h"

/* Replaces each as-of join whose sides fragments can compute by a call that a shuffle can feed
 * (exec/join/shuffled_asof_join.h), unless its tables are distributed so that it needs none. Nodes
 * with no such join below them keep their addresses. NULL on failure. */
const tc_plan *tc_plan_shuffle_asof_joins(tc_expr_maker maker, const tc_plan *plan,
                                          size_t fragment_count);
