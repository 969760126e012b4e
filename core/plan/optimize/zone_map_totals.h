/* COUNT, MIN and MAX of a whole stored table, without reading its pages. */
#pragma once
#include "plan/nodes.h"

/* A row of constants if zone maps answer all of the aggregation, else the node itself. NULL on
 * failure, and when handed NULL. */
const tc_plan *tc_plan_fold_totals(tc_expr_maker maker, const tc_plan *node);
