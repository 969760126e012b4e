/* Access paths. After pushdown, the planner looks for nodes that can do with less than all the rows
 * of their input, and records its choice in the node. The executor follows the choice, EXPLAIN
 * prints it, and workers receive it with the plan. The input stays below the node, and says which
 * rows are meant, so every path gives the result that running the input would give.
 *
 * To add a path: a tc_access_path, a file here that recognizes its input, a case in access_path.c
 * and plan/explain.c, and its operator in exec/execute.c. */
#pragma once
#include "plan/nodes.h"

/* Also tells sorts how many rows are wanted, and table functions whether to run a partial step.
 * Leaves keep their addresses. NULL on failure. */
const tc_plan *tc_plan_choose_paths(const tc_plan *plan, tc_arena *arena, tc_error *err);

/* The same for one new node, whose inputs keep their addresses. */
const tc_plan *tc_plan_choose_own_path(const tc_plan *node, tc_arena *arena, tc_error *err);

/* Whether the executor can follow the choices of a node that came from another process. */
bool tc_plan_choices_fit(const tc_plan *node);
