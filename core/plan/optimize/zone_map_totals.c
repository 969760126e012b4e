#include "plan/optimize/zone_map_totals.h"

#include "store/table/stored_table.h"

/* False if the pages must be read. `input` is the scan, or a projection of it. */
static bool find_total(const tc_aggregate_call *call, const tc_plan *input, const tc_plan *scan,
                       tc_value *out)
{
    const tc_stored_table *table = tc_stored_table_of(scan->scan.table);
    const char *name = call->function->name;
    const bool counts = strcmp(name, "count") == 0, is_min = strcmp(name, "min") == 0;
    if (!table || !table->prunes || call->filter != TC_NO_FILTER || call->is_distinct ||
        call->argument_count > 1 || !(counts || is_min || strcmp(name, "max") == 0))
        return false;
    *out = (tc_value){call->result, .as.int64 = (int64_t)tc_stored_table_rows(table)};
    if (call->argument_count == 0)
        return true;

    uint32_t column = call->arguments->column;
    if (input != scan) {
        const tc_expr *argument = input->project.expressions[column];
        if (argument->kind != TC_EXPR_COLUMN)
            return false;
        column = argument->column;
    }
    const tc_column_totals totals = tc_stored_table_totals(table, scan->scan.columns[column]);
    if (counts)
        out->as.int64 = (int64_t)totals.count;
    else
        *out = is_min ? totals.min : totals.max;
    return counts || totals.has_extremes;
}

const tc_plan *tc_plan_fold_totals(tc_expr_maker maker, const tc_plan *node)
{
    if (!node || node->kind != TC_PLAN_AGGREGATE)
        return node;
    const tc_aggregation *aggregation = &node->aggregate;
    const tc_plan *input = node->inputs[0];
    const tc_plan *scan = input->kind == TC_PLAN_PROJECT ? input->inputs[0] : input;
    if (scan->kind != TC_PLAN_SCAN || tc_aggregation_key_width(aggregation) > 0 ||
        aggregation->takes_states || aggregation->gives_states)
        return node;
    const tc_expr **totals =
        tc_arena_alloc(maker.arena, aggregation->call_count, sizeof *totals, maker.err);
    for (size_t i = 0; totals && i < aggregation->call_count; i++) {
        tc_value total;
        if (!find_total(&aggregation->calls[i], input, scan, &total))
            return node;
        totals[i] = tc_expr_constant(maker, &total);
    }
    return tc_plan_project(maker, tc_plan_one_row(maker), node->schema.fields, totals,
                           aggregation->call_count);
}
