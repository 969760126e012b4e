#include "exec/window/rows.h"

#define FEWEST_BLOCK_ROWS 64
#define MOST_BLOCK_ROWS 4096

tc_status tc_window_rows_init(tc_window_rows *rows, tc_context *context, const tc_plan *node,
                              tc_error *err)
{
    const tc_table_call_binding *binding = &node->table_function.binding;
    *rows = (tc_window_rows){context, node, binding->settings, .arena.memory = context->memory};
    rows->places = tc_arena_alloc(&rows->arena, node->schema.count, sizeof *rows->places, err);
    if (!rows->places)
        return TC_ERR_MEMORY;
    for (uint32_t place = 0; place < binding->payload_count; place++)
        rows->places[binding->payload[place]] = place;
    return TC_OK;
}

void tc_window_rows_release(tc_window_rows *rows)
{
    for (tc_row_cursor *cursor = rows->cursors; cursor; cursor = cursor->next)
        tc_builder_release(&cursor->copy);
    tc_partition_reader_close(&rows->reader);
    tc_arena_release(&rows->arena);
}

void tc_window_rows_turn(tc_window_rows *rows, const tc_partition *partition)
{
    const uint32_t width = (uint32_t)rows->node->table_function.binding.payload_count;
    rows->count = partition->rows;
    tc_partition_reader_open(&rows->reader, rows->context, partition);
    tc_partition_reader_focus(&rows->reader, width > 1, width);
    for (tc_row_cursor *cursor = rows->cursors; cursor; cursor = cursor->next)
        cursor->first = cursor->end = 0;
}

tc_status tc_row_cursor_init(tc_row_cursor *cursor, tc_window_rows *rows, const uint32_t *columns,
                             size_t count, tc_error *err)
{
    *cursor = (tc_row_cursor){.rows = rows, .next = rows->cursors};
    rows->cursors = cursor;
    cursor->columns = tc_arena_alloc(&rows->arena, count, sizeof *cursor->columns, err);
    cursor->places = tc_arena_alloc(&rows->arena, count, sizeof *cursor->places, err);
    if (!cursor->columns || !cursor->places)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        cursor->places[i] = rows->places[columns[i]];
    tc_schema schema;
    TC_TRY(tc_schema_pick(&rows->node->schema, columns, count, &rows->arena, &schema, err));
    rows->cursor_bytes += tc_schema_row_bytes(&schema);
    return tc_builder_init(&cursor->copy, rows->context->memory, &schema, err);
}

tc_status tc_row_cursor_load(tc_row_cursor *cursor, uint64_t row, tc_error *err)
{
    tc_window_rows *rows = cursor->rows;
    const tc_series_span *span = &rows->reader.series.span;
    const size_t width = cursor->copy.batch.width;
    TC_TRY(tc_series_seek(&rows->reader.series, row, err));
    for (size_t i = 0; i < width; i++)
        cursor->columns[i] = tc_partition_reader_column(&rows->reader, cursor->places[i]);
    cursor->first = span->first;
    cursor->end = span->end;
    /* The reader lends a span until it loads another, so only a lone span needs no copy. */
    if (span->end - span->first == rows->count)
        return TC_OK;

    const size_t affordable = tc_context_work_bytes(rows->context) / rows->cursor_bytes;
    const size_t block = TC_MAX(TC_MIN(affordable, MOST_BLOCK_ROWS), FEWEST_BLOCK_ROWS);
    cursor->first = row - (row - span->first) % block;
    cursor->end = TC_MIN(cursor->first + block, span->end);
    const tc_batch lent = {span->end - span->first, width, cursor->columns};
    tc_builder_clear(&cursor->copy);
    TC_TRY(tc_builder_append(&cursor->copy, &lent, cursor->first - span->first,
                             cursor->end - cursor->first, err));
    memcpy(cursor->columns, cursor->copy.batch.columns, width * sizeof *cursor->columns);
    return tc_context_check(rows->context, err);
}
