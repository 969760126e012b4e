#include "coordinator/server/pg/rows.h"

#include "coordinator/server/pg/protocol/encode.h"
#include "coordinator/server/pg/protocol/types.h"
#include "session/copy/copy_format.h"

typedef struct {
    const tc_zone *zone;
    tc_pg_formats formats;
    const tc_copy_format *copy; /* NULL for a query */
    tc_buffer cell;
    const tc_schema *columns; /* as described; a batch's types may lack their domains */
} row_writer;

static const tc_pg_formats all_binary = {1, "\0\1"};

void tc_pg_describe_rows(tc_buffer *out, const tc_schema *columns, tc_pg_formats formats)
{
    const size_t begun = tc_pg_begin_message(out, 'T');
    tc_pg_put(out, (int64_t)columns->count, 2);
    for (size_t i = 0; i < columns->count; i++) {
        const tc_type type = columns->fields[i].type;
        tc_pg_put_string(out, columns->fields[i].name);
        tc_pg_put(out, 0, 6); /* of no table, and no column of one */
        tc_pg_put(out, tc_pg_oid_for(type), 4);
        tc_pg_put(out, type.id == TC_TYPE_ARRAY ? -1 : tc_pg_type_for(type)->size, 2);
        tc_pg_put(out, tc_pg_modifier_for(type), 4);
        tc_pg_put(out, tc_pg_is_binary(formats, i), 2);
    }
    tc_pg_end_message(out, begun);
}

static void add_values(const row_writer *writer, const tc_batch *batch, size_t row, tc_buffer *out)
{
    tc_pg_put(out, (int64_t)batch->width, 2);
    for (size_t i = 0; i < batch->width; i++) {
        const tc_vector *column = &batch->columns[i];
        if (tc_vector_is_null(column, row)) {
            tc_pg_put(out, -1, 4);
            continue;
        }
        const size_t begun = tc_pg_begin_value(out);
        (tc_pg_is_binary(writer->formats, i) ? tc_pg_encode_binary : tc_pg_encode_text)(
            writer->columns->fields[i].type, tc_vector_at(column, row), writer->zone, out);
        tc_pg_end_value(out, begun);
    }
}

static bool spells(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static void add_copy_cell(const tc_copy_format *format, const char *text, size_t length,
                          tc_buffer *out)
{
    if (format->kind == TC_COPY_TEXT) {
        tc_pg_escape(text, length, format->delimiter, out);
        return;
    }
    bool needs_quotes = spells(text, length, format->null) || spells(text, length, "\\.");
    for (size_t i = 0; i < length; i++)
        needs_quotes |= text[i] == format->delimiter || text[i] == format->quote ||
                        text[i] == '\n' || text[i] == '\r';
    if (!needs_quotes) {
        tc_buffer_append(out, text, length);
        return;
    }
    tc_buffer_append(out, &format->quote, 1);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == format->quote || text[i] == format->escape)
            tc_buffer_append(out, &format->escape, 1);
        tc_buffer_append(out, text + i, 1);
    }
    tc_buffer_append(out, &format->quote, 1);
}

static void add_line(row_writer *writer, const tc_batch *batch, size_t row, tc_buffer *out)
{
    tc_buffer *cell = &writer->cell;
    for (size_t i = 0; i < batch->width; i++) {
        const tc_vector *column = &batch->columns[i];
        if (tc_vector_is_null(column, row)) {
            tc_buffer_add(out, writer->copy->null);
        } else {
            tc_buffer_clear(cell);
            tc_pg_encode_text(column->type, tc_vector_at(column, row), writer->zone, cell);
            add_copy_cell(writer->copy, cell->data ? cell->data : "", cell->length, out);
            out->failed |= cell->failed;
        }
        tc_buffer_append(out, i + 1 < batch->width ? &writer->copy->delimiter : "\n", 1);
    }
}

/* A row that fails is taken back, so that an error can follow. */
static tc_status send_row(tc_pg_socket *socket, row_writer *writer, const tc_batch *batch,
                          size_t row, bool is_first, tc_error *err)
{
    tc_buffer *out = &socket->out;
    const bool is_binary_copy = writer->copy && writer->copy->kind == TC_COPY_BINARY;
    TC_TRY(tc_buffer_check(out, err));
    const size_t before = out->length, begun = tc_pg_begin_message(out, writer->copy ? 'd' : 'D');
    if (is_binary_copy && is_first)
        tc_buffer_append(out, TC_PG_COPY_HEADER, sizeof TC_PG_COPY_HEADER - 1);
    if (writer->copy && !is_binary_copy)
        add_line(writer, batch, row, out);
    else
        add_values(writer, batch, row, out);
    tc_pg_end_message(out, begun);
    const tc_status status =
        out->length - before > TC_MAX_VALUE_BYTES
            ? tc_fail(err, TC_ERR_LIMIT, "a row is longer than the limit of 1 GiB")
            : tc_buffer_check(out, err);
    if (status == TC_OK)
        return tc_pg_flush_if_full(socket, err);
    out->length = before;
    out->failed = false;
    return status;
}

static tc_status send_range(tc_pg_socket *socket, const tc_context *context,
                            tc_spool_reader *reader, row_writer *writer, uint64_t row, uint64_t end,
                            tc_error *err)
{
    while (row < end) {
        const tc_batch *batch;
        uint64_t first;
        TC_TRY(tc_context_check(context, err));
        TC_TRY(tc_spool_read(reader, row, &batch, &first, err));
        for (; row < TC_MIN(end, first + batch->rows); row++)
            TC_TRY(send_row(socket, writer, batch, row - first, row == 0, err));
    }
    return TC_OK;
}

tc_status tc_pg_send_rows(tc_pg_socket *socket, const tc_result *result, tc_pg_formats formats,
                          uint64_t first, uint64_t count, tc_error *err)
{
    row_writer writer = {result->context->zone,
                         formats,
                         result->copy,
                         {.memory = result->context->memory},
                         tc_spool_schema(result->rows)};
    tc_spool_reader *reader;
    TC_TRY(tc_spool_reader_create(result->rows, NULL, 0, &reader, err));
    const tc_status status =
        send_range(socket, result->context, reader, &writer, first, first + count, err);
    tc_spool_reader_destroy(reader);
    tc_buffer_release(&writer.cell);
    return status;
}

void tc_pg_begin_copy(tc_buffer *out, char type, size_t column_count, bool is_binary)
{
    const size_t begun = tc_pg_begin_message(out, type);
    tc_pg_put(out, is_binary, 1);
    tc_pg_put(out, (int64_t)column_count, 2);
    for (size_t i = 0; i < column_count; i++)
        tc_pg_put(out, is_binary, 2);
    tc_pg_end_message(out, begun);
}

/* A message for each row, and the binary header with the first, as drivers expect. */
tc_status tc_pg_send_copy(tc_pg_socket *socket, const tc_result *result, tc_error *err)
{
    const tc_copy_format *format = result->copy;
    const tc_schema *columns = tc_spool_schema(result->rows);
    const uint64_t count = tc_spool_rows(result->rows);
    tc_buffer *out = &socket->out;
    tc_pg_begin_copy(out, 'H', columns->count, format->kind == TC_COPY_BINARY);
    if (format->has_header) {
        const size_t begun = tc_pg_begin_message(out, 'd');
        for (size_t i = 0; i < columns->count; i++) {
            add_copy_cell(format, columns->fields[i].name, strlen(columns->fields[i].name), out);
            tc_buffer_append(out, i + 1 < columns->count ? &format->delimiter : "\n", 1);
        }
        tc_pg_end_message(out, begun);
    }
    TC_TRY(tc_pg_send_rows(socket, result, all_binary, 0, count, err));
    if (format->kind == TC_COPY_BINARY) {
        const size_t begun = tc_pg_begin_message(out, 'd');
        tc_buffer_append(out, TC_PG_COPY_HEADER, count == 0 ? sizeof TC_PG_COPY_HEADER - 1 : 0);
        tc_pg_put(out, -1, 2);
        tc_pg_end_message(out, begun);
    }
    tc_pg_put_empty_message(out, 'c');
    return TC_OK;
}
