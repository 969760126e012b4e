#include "plan/tree.h"

const tc_plan *tc_plan_scan_below(const tc_plan *node)
{
    while (node->kind != TC_PLAN_SCAN)
        node = node->inputs[0];
    return node;
}

tc_scan_request tc_plan_scan_request(const tc_plan *scan, tc_split split)
{
    return (tc_scan_request){.columns = scan->scan.columns,
                             .column_count = scan->schema.count,
                             .schema = &scan->schema,
                             .split = split.count > 0 ? split : (tc_split){0, 1},
                             .condition = scan->scan.condition};
}

const tc_plan *tc_plan_trace_column(const tc_plan *node, uint32_t *column)
{
    for (; node->kind == TC_PLAN_PROJECT; node = node->inputs[0]) {
        const tc_expr *expr = node->project.expressions[*column];
        if (expr->kind != TC_EXPR_COLUMN)
            return NULL;
        *column = expr->column;
    }
    return node;
}

const tc_plan *tc_plan_map_inputs(tc_expr_maker maker, const tc_plan *node, size_t count,
                                  tc_input_mapper map, void *self)
{
    const tc_plan *result = node, **inputs = NULL;
    for (size_t i = 0; i < count; i++) {
        const tc_plan *input = map(self, node->inputs[i]);
        if (!input)
            return NULL;
        if (input == node->inputs[i])
            continue;
        if (!inputs && !(result = tc_plan_copy(node, maker.arena, &inputs, maker.err)))
            return NULL;
        inputs[i] = input;
    }
    return result;
}
