#include "exec/stored/totals.h"

#include "exec/operators/operators.h"
#include "exec/spill/spool.h"
#include "plan/physical/zone_map_totals.h"
#include "plan/tree.h"
#include "store/scan/scan.h"

typedef struct {
    uint32_t column; /* of the scan, if the counter has one */
    tc_row_counter counter;
} counting;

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

/* The scan counts what zone maps decide, and returns the other pages for the filter. */
static tc_status count(tc_context *context, const tc_totals_input *input, counting *self,
                       tc_error *err)
{
    static const tc_schema no_columns;
    static const tc_condition always = {.kind = TC_CONDITION_AND};
    const tc_scan_request request =
        input->filter
            ? tc_plan_scan_request(input->scan, (tc_split){0, 1})
            : (tc_scan_request){.schema = &no_columns, .split = {0, 1}, .condition = &always};
    tc_source *rows;
    TC_TRY(tc_stored_scan_counting(input->table, context, &request, &self->counter, &rows, err));
    tc_status status = TC_OK;
    if (input->filter) {
        TC_TRY(tc_filter_project_open(context, input->filter, rows, &rows, err));
        status = tc_source_drain(context, rows, (tc_sink){count_batch, NULL, self}, err);
    }
    tc_source_destroy(rows);
    return status;
}

static tc_status compute(tc_context *context, const tc_totals_input *input, tc_total total,
                         tc_value *out, tc_error *err)
{
    const uint32_t column = total.has_column ? input->scan->scan.columns[total.column] : 0;
    if (total.kind != TC_TOTAL_COUNT) {
        const tc_column_extremes extremes = tc_stored_table_extremes(input->table, column);
        *out = total.kind == TC_TOTAL_MIN ? extremes.min : extremes.max;
        return TC_OK;
    }
    counting self = {total.column, {.has_column = total.has_column, .column = column}};
    TC_TRY(count(context, input, &self, err));
    *out = (tc_value){TC_TYPE(INT64), .as.int64 = (int64_t)self.counter.rows};
    return TC_OK;
}

static tc_status compute_row(tc_context *context, const tc_plan *node, tc_arena *arena,
                             tc_spool **out, tc_error *err)
{
    const size_t width = node->aggregate.call_count;
    tc_value *values = tc_arena_alloc(arena, width, sizeof *values, err);
    tc_vector *columns = tc_arena_alloc(arena, width, sizeof *columns, err);
    if (!values || !columns)
        return TC_ERR_MEMORY;
    tc_totals_input input;
    tc_totals_input_find(node, &input);
    for (size_t i = 0; i < width; i++) {
        tc_total total;
        tc_total_find(node, i, &total);
        TC_TRY(compute(context, &input, total, &values[i], err));
        columns[i] = tc_value_vector(&values[i]);
    }
    return tc_spool_of_batch(context, &node->schema, &(tc_batch){1, width, columns}, out, err);
}

tc_status tc_stored_totals_open(tc_context *context, const tc_plan *node, tc_source **out,
                                tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    tc_spool *spool = NULL;
    const tc_status status = compute_row(context, node, &arena, &spool, err);
    tc_arena_release(&arena);
    return status == TC_OK ? tc_spool_open(spool, 0, 1, true, out, err) : status;
}
