#include "plan/physical/top_n_input.h"

#include "functions/expr/expr.h"
#include "plan/tree.h"
#include "store/table/stored_table.h"

bool tc_top_n_input_find(const tc_plan *sort, tc_top_n_input *out)
{
    if (sort->sort.wanted == 0 || sort->sort.wanted == TC_NO_LIMIT ||
        sort->sort.ordering.count == 0)
        return false;
    tc_sort_key key = sort->sort.ordering.keys[0];
    const tc_plan *node = tc_plan_trace_column(sort->inputs[0], &key.column);
    while (node && node->kind == TC_PLAN_FILTER)
        node = tc_plan_trace_column(node->inputs[0], &key.column);
    if (!node)
        return false;
    const tc_stored_table *table =
        node->kind == TC_PLAN_SCAN ? tc_stored_table_of(node->scan.table) : NULL;
    if (!table || !table->prunes)
        return false;
    const tc_type type = node->schema.fields[key.column].type;
    key.column = node->scan.columns[key.column];
    *out = (tc_top_n_input){node, key};
    return !tc_type_is_variable(type) || type.id == TC_TYPE_STRING;
}
