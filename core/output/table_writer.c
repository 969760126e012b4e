/* Aligned tables for people. One pass measures the columns and a second writes them, so nothing
 * is kept but the widths. */
#include <inttypes.h>

#include "output/display.h"
#include "output/writer.h"

/* A longer cell is written whole, but does not widen every other row. */
#define WIDEST_COLUMN 120

static void read_cell(const tc_printer *printer, const tc_vector *column, size_t row,
                      tc_spelling *out)
{
    if (tc_vector_is_null(column, row))
        *out = (tc_spelling){.bytes = "NULL", .length = strlen("NULL")};
    else
        tc_spell(out, column->type, tc_vector_at(column, row), printer->zone,
                 printer->arena.memory);
}

static void widen(size_t *width, const char *text, size_t length)
{
    const size_t needed = tc_display(text, length, NULL);
    *width = TC_MAX(*width, TC_MIN(needed, WIDEST_COLUMN));
}

static tc_status measure(void *self, const tc_batch *batch, tc_error *err)
{
    const tc_printer *printer = self;
    size_t *widths = printer->state;
    for (size_t i = 0; i < batch->width; i++) {
        for (size_t row = 0; row < batch->rows; row++) {
            tc_spelling text;
            read_cell(printer, &batch->columns[i], row, &text);
            widen(&widths[i], text.bytes, text.length);
            const tc_status status = tc_buffer_check(&text.grown, err);
            tc_spelling_release(&text);
            TC_TRY(status);
        }
    }
    return TC_OK;
}

static void repeat(char character, size_t count, tc_buffer *out)
{
    char *room = tc_buffer_reserve(out, count);
    if (room) {
        memset(room, character, count);
        tc_buffer_commit(out, count);
    }
}

static void add_cell(const tc_printer *printer, size_t column, const char *text, size_t length,
                     tc_buffer *out)
{
    const size_t wanted = ((const size_t *)printer->state)[column];
    const size_t width = tc_display(text, length, NULL);
    const size_t padding = wanted - TC_MIN(width, wanted);
    const bool to_right = tc_type_is_number(printer->schema->fields[column].type);
    const bool is_last = column + 1 == printer->schema->count;
    tc_buffer_add(out, column ? " | " : " ");
    repeat(' ', to_right ? padding : 0, out);
    tc_display(text, length, out);
    repeat(' ', to_right || is_last ? 0 : padding, out);
}

static tc_status begin(tc_printer *printer, tc_context *context, const tc_rows *rows,
                       tc_buffer *out, tc_error *err)
{
    const tc_field *fields = rows->schema->fields;
    const size_t count = rows->schema->count;
    size_t *widths = printer->state = tc_arena_alloc(&printer->arena, count, sizeof *widths, err);
    if (!widths)
        return TC_ERR_MEMORY;
    TC_TRY(tc_rows_visit(context, rows, measure, printer, err));

    for (size_t i = 0; i < count; i++) {
        widen(&widths[i], fields[i].name, strlen(fields[i].name));
        add_cell(printer, i, fields[i].name, strlen(fields[i].name), out);
    }
    tc_buffer_add(out, "\n");
    for (size_t i = 0; i < count; i++) {
        tc_buffer_add(out, i ? "+" : "");
        repeat('-', widths[i] + 2, out);
    }
    tc_buffer_add(out, "\n");
    return TC_OK;
}

static void add_row(const tc_printer *printer, const tc_batch *batch, size_t row, bool is_first,
                    tc_buffer *out)
{
    (void)is_first;
    for (size_t i = 0; i < batch->width; i++) {
        tc_spelling text;
        read_cell(printer, &batch->columns[i], row, &text);
        add_cell(printer, i, text.bytes, text.length, out);
        out->failed |= !tc_spelling_release(&text);
    }
    tc_buffer_add(out, "\n");
}

static void end(const tc_printer *printer, uint64_t row_count, tc_buffer *out)
{
    (void)printer;
    tc_buffer_printf(out, "(%" PRIu64 " row%s)\n", row_count, row_count == 1 ? "" : "s");
}

TC_WRITE_BY_ROW(write_rows, add_row)

const tc_output_format tc_format_table = {"table", {NULL}, begin, write_rows, .end = end};

static void add_line(const tc_printer *printer, const tc_batch *batch, size_t row, bool is_first,
                     tc_buffer *out)
{
    (void)is_first;
    tc_spelling text;
    read_cell(printer, &batch->columns[0], row, &text);
    tc_display(text.bytes, text.length, out);
    out->failed |= !tc_spelling_release(&text);
    tc_buffer_add(out, "\n");
}

TC_WRITE_BY_ROW(write_lines, add_line)

const tc_output_format tc_format_lines = {"lines", .write = write_lines};
