/* Orders inner joins so that they make no needless cross product. */
#pragma once
#include "plan/nodes.h"

/* For a plan before pushdown. NULL on failure. */
const tc_plan *tc_plan_order_joins(tc_expr_maker maker, const tc_plan *plan);
