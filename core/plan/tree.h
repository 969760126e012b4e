/* Looking down a plan, and replacing a node's inputs. */
#pragma once
#include "plan/nodes.h"

static inline bool tc_plan_is_row_wise(const tc_plan *node)
{
    return node->kind == TC_PLAN_FILTER || node->kind == TC_PLAN_PROJECT;
}

/* The scan that the first inputs lead to. There must be one. */
const tc_plan *tc_plan_scan_below(const tc_plan *node);
/* What a scan asks of its table. A split of {0} means the whole table. */
tc_scan_request tc_plan_scan_request(const tc_plan *scan, tc_split split);

/* Follows a column down through projections. Returns the first other node, and sets *column to its
 * place there. NULL if a projection computes the column. */
const tc_plan *tc_plan_trace_column(const tc_plan *node, uint32_t *column);

/* Returns the input, a replacement with the same types, or NULL on failure. */
typedef const tc_plan *(*tc_input_mapper)(void *self, const tc_plan *input);
/* The node with its first `count` inputs mapped. That is the node itself if none changes, and
 * otherwise a copy. NULL on failure. */
const tc_plan *tc_plan_map_inputs(tc_expr_maker maker, const tc_plan *node, size_t count,
                                  tc_input_mapper map, void *self);
