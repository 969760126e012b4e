#include "plan/physical/nearest_input.h"

#include "functions/expr/expr.h"
#include "functions/spatial/measure.h"
#include "plan/tree.h"
#include "store/table/stored_table.h"

/* Follows the first sort key down to a distance from a stored column. */
bool tc_nearest_input_find(const tc_plan *sort, tc_nearest_input *out)
{
    *out = (tc_nearest_input){0};
    const tc_sort_key *key = sort->sort.ordering.keys;
    if (sort->sort.wanted == 0 || sort->sort.wanted == TC_NO_LIMIT || key->descending ||
        key->nulls_first)
        return false;
    const tc_plan *node = sort->inputs[0];
    uint32_t column = key->column;
    for (; tc_plan_is_row_wise(node); node = node->inputs[0]) {
        if (node->kind == TC_PLAN_FILTER)
            continue;
        const tc_expr *expr = node->project.expressions[column];
        if (expr->kind != TC_EXPR_COLUMN && !(expr = tc_expr_measure(expr, &out->distance)))
            return false;
        column = expr->column;
    }
    const tc_stored_table *table =
        node->kind == TC_PLAN_SCAN ? tc_stored_table_of(node->scan.table) : NULL;
    if (!table || !table->prunes)
        return false;
    out->scan = node;
    out->column = node->scan.columns[column];
    return out->distance.kind == TC_MEASURE_PLANE_DISTANCE ||
           out->distance.kind == TC_MEASURE_SPHERE_DISTANCE;
}
