#include "plan/physical/zone_map_totals.h"

#include "functions/expr/expr.h"
#include "plan/tree.h"

bool tc_total_find(const tc_plan *aggregate, size_t call, tc_total *out)
{
    const tc_aggregate_call *asked = &aggregate->aggregate.calls[call];
    const char *name = asked->function->name;
    *out = (tc_total){TC_TOTAL_COUNT, asked->argument_count > 0, 0};
    if (strcmp(name, "min") == 0)
        out->kind = TC_TOTAL_MIN;
    else if (strcmp(name, "max") == 0)
        out->kind = TC_TOTAL_MAX;
    else if (strcmp(name, "count") != 0)
        return false;
    if (asked->filter != TC_NO_FILTER || asked->is_distinct || asked->argument_count > 1)
        return false;
    if (!out->has_column)
        return true;
    out->column = asked->arguments->column;
    return tc_plan_trace_column(aggregate->inputs[0], &out->column) != NULL;
}

static bool is_answered(const tc_plan *aggregate, size_t call, const tc_totals_input *input)
{
    tc_total total;
    if (!tc_total_find(aggregate, call, &total))
        return false;
    return total.kind == TC_TOTAL_COUNT ||
           (!input->filter &&
            tc_stored_table_extremes(input->table, input->scan->scan.columns[total.column])
                .are_known);
}

bool tc_totals_input_find(const tc_plan *aggregate, tc_totals_input *out)
{
    const tc_aggregation *aggregation = &aggregate->aggregate;
    const tc_plan *node = aggregate->inputs[0];
    while (node->kind == TC_PLAN_PROJECT)
        node = node->inputs[0];
    out->filter = node->kind == TC_PLAN_FILTER ? node : NULL;
    out->scan = out->filter ? node->inputs[0] : node;
    out->table = out->scan->kind == TC_PLAN_SCAN ? tc_stored_table_of(out->scan->scan.table) : NULL;
    bool is_found = out->table && out->table->prunes &&
                    tc_aggregation_key_width(aggregation) == 0 && !aggregation->takes_states &&
                    !aggregation->gives_states && (!out->filter || aggregation->call_count == 1);
    for (size_t i = 0; is_found && i < aggregation->call_count; i++)
        is_found = is_answered(aggregate, i, out);
    return is_found;
}
