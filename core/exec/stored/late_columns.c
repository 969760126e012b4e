#include "exec/stored/late_columns.h"

#include <stdlib.h>

#include "exec/execute.h"
#include "exec/operators/operators.h"
#include "functions/expr/expr.h"
#include "plan/tree.h"
#include "store/codec/page.h"
#include "store/scan/scan.h"

#define MOST_WANTED TC_PAGE_ROWS

typedef struct {
    tc_plan sort, filter, scan;
    const tc_plan *below_sort, *below_filter;
} narrow_plan;

/* Makes the keys name columns of the node below the projections, and returns that node. NULL if a
 * key is computed. There is at least one key. */
static const tc_plan *trace_keys(const tc_plan *node, tc_sort_key *keys, size_t count)
{
    const tc_plan *below = node;
    for (size_t i = 0; below && i < count; i++)
        below = tc_plan_trace_column(node, &keys[i].column);
    return below;
}

/* Gives the scan the used columns and then the position. moved[i] is where column i went. */
static tc_status narrow_scan(tc_expr_maker maker, const bool *used, const tc_expr **moved,
                             tc_plan *scan)
{
    const size_t width = scan->schema.count;
    tc_field *fields = tc_arena_alloc(maker.arena, width + 1, sizeof *fields, maker.err);
    uint32_t *columns = tc_arena_alloc(maker.arena, width + 1, sizeof *columns, maker.err);
    if (!fields || !columns)
        return TC_ERR_MEMORY;
    uint32_t count = 0;
    for (size_t i = 0; i < width; i++) {
        if (!used[i])
            continue;
        fields[count] = scan->schema.fields[i];
        columns[count] = scan->scan.columns[i];
        if (!(moved[i] = tc_expr_column(maker, count++, scan->schema.fields[i].type)))
            return TC_ERR_MEMORY;
    }
    fields[count] = (tc_field){"position", TC_TYPE(INT64)};
    columns[count] = (uint32_t)scan->scan.table->schema.count;
    scan->schema = (tc_schema){count + 1, fields};
    scan->scan.columns = columns;
    return TC_OK;
}

tc_status tc_late_columns_plan(const tc_context *context, const tc_plan *sort, tc_arena *arena,
                               const tc_plan **out, tc_error *err)
{
    const tc_expr_maker maker = {.context = context, .arena = arena, .err = err};
    const tc_plan *scan = tc_plan_scan_below(sort);
    const size_t width = scan->schema.count, key_count = sort->sort.ordering.count;
    narrow_plan *made = tc_arena_alloc(arena, 1, sizeof *made, err);
    tc_sort_key *keys = tc_arena_alloc(arena, key_count, sizeof *keys, err);
    bool *used = tc_arena_alloc(arena, width, sizeof *used, err);
    const tc_expr **moved = tc_arena_alloc(arena, width, sizeof *moved, err);
    *out = NULL;
    if (!made || !keys || !used || !moved)
        return TC_ERR_MEMORY;
    memcpy(keys, sort->sort.ordering.keys, key_count * sizeof *keys);
    const tc_plan *top = trace_keys(sort->inputs[0], keys, key_count);
    if (sort->sort.wanted > MOST_WANTED || !top || (top != scan && top->inputs[0] != scan))
        return TC_OK;
    for (size_t i = 0; i < key_count; i++)
        used[keys[i].column] = true;
    if (top != scan)
        tc_expr_mark_columns(top->filter.predicate, used);
    *made =
        (narrow_plan){*sort, *top, *scan, top != scan ? &made->filter : &made->scan, &made->scan};
    TC_TRY(narrow_scan(maker, used, moved, &made->scan));
    /* The used columns are read twice, so there must be at least as many others. */
    if (2 * (made->scan.schema.count - 1) > width)
        return TC_OK;

    for (size_t i = 0; i < key_count; i++)
        keys[i].column = moved[keys[i].column]->column;
    made->sort.schema = made->filter.schema = made->scan.schema;
    made->sort.sort.ordering.keys = keys;
    made->sort.inputs = &made->below_sort;
    made->filter.inputs = &made->below_filter;
    if (top != scan &&
        !(made->filter.filter.predicate = tc_expr_substitute(maker, top->filter.predicate, moved)))
        return err->status;
    *out = &made->sort;
    return TC_OK;
}

typedef struct {
    tc_context *context;
    const tc_stored_table *table;
    const tc_condition *condition;
    tc_row_ranges ranges; /* that the next scan reads */
    int64_t positions[MOST_WANTED];
    size_t count, wanted;
} search;

static tc_scan_request request_of(const search *self, const tc_plan *scan, tc_split split)
{
    tc_scan_request request = tc_plan_scan_request(scan, split);
    request.condition = self->condition;
    return request;
}

static tc_status scan_ranges(void *job, const tc_plan *node, tc_source **out, tc_error *err)
{
    const search *self = job;
    if (node->kind != TC_PLAN_SCAN)
        return TC_OK;
    const tc_scan_request request = request_of(self, node, (tc_split){0, 1});
    return tc_stored_scan_ranges(self->table, self->context, &request, self->ranges, out, err);
}

static tc_status take_positions(void *job, unsigned lane, uint64_t position, const tc_batch *rows,
                                bool *enough, tc_error *err)
{
    (void)lane, (void)position, (void)err;
    search *self = job;
    const size_t count = TC_MIN(rows->rows, self->wanted - self->count);
    memcpy(self->positions + self->count, rows->columns[rows->width - 1].values,
           count * sizeof(int64_t));
    self->count += count;
    *enough = self->count == self->wanted;
    return TC_OK;
}

static int by_position(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return TC_THREE_WAY(a, b);
}

/* Replaces the ranges by those of the kept rows. */
static tc_status keep_rows(search *self, tc_error *err)
{
    const tc_row_ranges searched = self->ranges;
    const int64_t *positions = self->positions;
    tc_status status = TC_OK;
    self->ranges = (tc_row_ranges){0};
    qsort(self->positions, self->count, sizeof *positions, by_position);
    for (size_t i = 0; status == TC_OK && i < self->count; i++) {
        const uint32_t row = tc_position_row(positions[i]);
        const tc_row_range rows = {searched.items[tc_position_segment(positions[i])].entry, row,
                                   row + 1};
        status = tc_row_ranges_add(self->context->memory, &self->ranges, rows, err);
    }
    tc_free(searched.items);
    return status;
}

static tc_status open_late(search *self, const tc_plan *sort, const tc_plan *narrow, tc_split split,
                           tc_source **out, tc_error *err)
{
    tc_context *context = self->context;
    const tc_execution how = {.substitute = scan_ranges, .self = self};
    const tc_scan_request request = request_of(self, tc_plan_scan_below(sort), split);
    TC_TRY(tc_stored_list_ranges(self->table, context, &request, &self->ranges, err));
    tc_source *rows;
    TC_TRY(tc_execute_open(context, narrow->inputs[0], &how, &rows, err));
    TC_TRY(tc_sort_open(context, narrow, self->wanted, rows, &rows, err));
    const tc_status status =
        tc_source_drain_on(context, 1, rows, (tc_sink){take_positions, NULL, self}, err);
    tc_source_destroy(rows);
    TC_TRY(status);
    TC_TRY(keep_rows(self, err));
    self->condition = NULL;
    return tc_execute_open(context, sort->inputs[0], &how, out, err);
}

tc_status tc_late_columns_open(tc_context *context, const tc_plan *sort, const tc_plan *narrow,
                               const tc_condition *condition, tc_split split, tc_source **out,
                               tc_error *err)
{
    search self = {context, tc_stored_table_of(tc_plan_scan_below(sort)->scan.table), condition,
                   .wanted = sort->sort.wanted};
    const tc_status status = open_late(&self, sort, narrow, split, out, err);
    tc_free(self.ranges.items);
    return status;
}
