/* Intervals as keys. '1 day' and '24 hours' are equal, but their bytes differ, and operators hash
 * and sort keys by their bytes. So a plan gives them justify_interval of the key, which is the same
 * for all intervals of one length. These work as the constructors of plan/nodes.h do. */
#pragma once
#include "plan/aggregate.h"

/* Anything but an INTERVAL comes back unchanged. */
const tc_expr *tc_expr_interval_key(tc_expr_maker maker, const tc_expr *value);

/* As tc_plan_aggregate over rows, but equal intervals make one group. It shows the least of them,
 * so that the choice does not depend on the order of the rows. */
const tc_plan *tc_plan_group_equal(tc_expr_maker maker, const tc_plan *input,
                                   tc_aggregation aggregation);

/* For the input of a table function. In each of the columns `keys`, it replaces an interval by the
 * least of those that equal it. */
const tc_plan *tc_plan_unite_equal(tc_expr_maker maker, const tc_plan *input, const uint32_t *keys,
                                   size_t key_count);

/* As tc_plan_sort, but the later keys decide between equal intervals. */
const tc_plan *tc_plan_sort_equal(tc_expr_maker maker, const tc_plan *input, tc_ordering ordering);
