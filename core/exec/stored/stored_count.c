#include "exec/stored/stored_count.h"

#include "exec/operators/operators.h"
#include "exec/spill/spool.h"
#include "functions/expr/expr.h"
#include "store/scan/scan.h"

typedef struct {
    const tc_plan *filter, *scan;
    uint32_t column; /* of the scan, if the counter has one */
    tc_row_counter counter;
} counting;

static bool is_plain_count(const tc_aggregation *aggregation)
{
    const tc_aggregate_call *call = aggregation->calls;
    return aggregation->call_count == 1 && tc_aggregation_key_width(aggregation) == 0 &&
           !aggregation->takes_states && !aggregation->gives_states &&
           strcmp(call->function->name, "count") == 0 && call->filter == TC_NO_FILTER &&
           !call->is_distinct && call->argument_count <= 1;
}

static bool recognise(const tc_plan *node, counting *out)
{
    if (!is_plain_count(&node->aggregate))
        return false;
    const tc_aggregate_call *call = node->aggregate.calls;
    const tc_plan *step = node->inputs[0];
    out->counter.has_column = call->argument_count > 0;
    out->column = out->counter.has_column ? call->arguments->column : 0;
    for (; step->kind == TC_PLAN_PROJECT; step = step->inputs[0]) {
        if (!out->counter.has_column)
            continue;
        const tc_expr *argument = step->project.expressions[out->column];
        if (argument->kind != TC_EXPR_COLUMN)
            return false;
        out->column = argument->column;
    }
    if (step->kind != TC_PLAN_FILTER || step->inputs[0]->kind != TC_PLAN_SCAN)
        return false;
    out->filter = step;
    out->scan = step->inputs[0];
    if (out->counter.has_column)
        out->counter.column = out->scan->scan.columns[out->column];
    return tc_stored_table_of(out->scan->scan.table) && out->scan->scan.condition;
}

static tc_status count_batch(void *context, unsigned lane, uint64_t position, const tc_batch *rows,
                             bool *enough, tc_error *err)
{
    (void)lane, (void)position, (void)err;
    counting *self = context;
    size_t count = rows->rows;
    for (size_t row = 0; self->counter.has_column && row < rows->rows; row++)
        count -= tc_vector_is_null(&rows->columns[self->column], row);
    self->counter.rows += count;
    *enough = false;
    return TC_OK;
}

static tc_status count(tc_context *context, counting *self, tc_error *err)
{
    const tc_plan *scan = self->scan;
    const tc_scan_request request = {scan->scan.columns, scan->schema.count, &scan->schema,
                                     .split = {0, 1}, .condition = scan->scan.condition};
    tc_source *doubtful, *kept;
    TC_TRY(tc_stored_scan_counting(tc_stored_table_of(scan->scan.table), context, &request,
                                   &self->counter, &doubtful, err));
    TC_TRY(tc_transform_open(context, self->filter, doubtful, &kept, err));
    const tc_status status =
        tc_source_drain(context, kept, (tc_sink){count_batch, NULL, self}, err);
    tc_source_destroy(kept);
    return status;
}

tc_status tc_stored_count_open(tc_context *context, const tc_plan *node, tc_source **out,
                               tc_error *err)
{
    counting self = {0};
    tc_spool *spool;
    *out = NULL;
    if (!recognise(node, &self))
        return TC_OK;
    TC_TRY(count(context, &self, err));
    int64_t total = (int64_t)self.counter.rows;
    tc_vector column = {TC_TYPE(INT64), &total, NULL};
    TC_TRY(tc_spool_of_batch(context, &node->schema, &(tc_batch){1, 1, &column}, &spool, err));
    return tc_spool_open(spool, 0, 1, true, out, err);
}
