/* The as-of join: each left row beside the right row with its keys that is nearest in time. The
 * constructors work as those of plan/nodes.h do.
 *
 * Both sides begin with the keys and the time, in the same types. The node gives the left side's
 * columns, then the right side's from its time on. Its rows come in the order of the left side's
 * columns. Of right rows that tie, the last in the order of their columns is the partner.
 *
 * Each input of the node is a window without functions over its side. So the side is gathered,
 * spilled or read in a table's stored order as for any window. */
#pragma once
#include "plan/nodes.h"

const tc_plan *tc_plan_asof_join(tc_expr_maker maker, const tc_plan *left, const tc_plan *right,
                                 tc_asof_join join);

/* The left side for 0, and the right side for 1. */
static inline const tc_plan *tc_asof_side(const tc_plan *node, size_t side)
{
    return node->inputs[side]->inputs[0];
}

/* For rows that begin with the keys and the time. */
const tc_plan *tc_plan_partition_by_keys(tc_expr_maker maker, const tc_plan *rows,
                                         size_t key_count);

/* The comparisons of the left time with the right one, by tc_asof_direction. */
extern const char *const tc_asof_comparisons[TC_ASOF_DIRECTIONS];

/* Appends the comparison of the times. `schema` is the node's. */
void tc_asof_explain_times(tc_asof_join join, const tc_schema *schema, size_t left_width,
                           tc_buffer *out);
void tc_asof_join_explain(const tc_plan *node, tc_buffer *out);
