#include "exec/partition/partition_reader.h"

#include <assert.h>

#include "data/numeric/decimal.h"
#include "exec/stored/chunk_reader.h"

#define COPY_ROWS 256

static bool holds(const tc_stored_batch *stored, uint64_t row)
{
    return stored->rows && row - stored->first < stored->rows->rows;
}

static tc_status create_spool_reader(const tc_partition_reader *self, tc_spool_reader **out,
                                     tc_error *err)
{
    const uint32_t pair[] = {0, self->column};
    const bool is_pair = self->end == self->column + 1;
    return tc_spool_reader_create(self->partition->spool, is_pair ? pair : NULL,
                                  is_pair ? TC_COUNT(pair) : 0, out, err);
}

static tc_status fetch(const tc_partition_reader *self, uint64_t row, tc_stored_batch *stored,
                       tc_error *err)
{
    tc_span_source *spans = self->partition->spans;
    TC_TRY(tc_context_check(self->context, err));
    stored->rows = NULL;
    if (!spans) {
        if (!stored->reader)
            TC_TRY(create_spool_reader(self, &stored->reader, err));
        return tc_spool_read(stored->reader, row, &stored->rows, &stored->first, err);
    }
    if (!stored->unpacked.storage) {
        tc_builder_release(&stored->unpacked);
        TC_TRY(tc_builder_init(&stored->unpacked, self->context->memory, spans->schema, err));
    }
    TC_TRY(
        spans->load(spans, row, self->column, self->end, &stored->unpacked, &stored->first, err));
    stored->rows = &stored->unpacked.batch;
    return TC_OK;
}

static tc_status load(tc_series *series, uint64_t row, tc_error *err)
{
    tc_partition_reader *self = (tc_partition_reader *)series;
    const uint64_t start = self->partition->first;
    if (!holds(&self->recent[self->newest], start + row))
        self->newest ^= 1;
    tc_stored_batch *stored = &self->recent[self->newest];
    if (!holds(stored, start + row))
        TC_TRY(fetch(self, start + row, stored, err));
    series->span.first = TC_MAX(stored->first, start) - start;
    series->span.end = TC_MIN(stored->first + stored->rows->rows - start, series->rows);
    series->span.times = tc_partition_reader_column(self, 0);
    series->span.values = tc_partition_reader_column(self, self->column);
    return TC_OK;
}

static tc_status load_chunk(tc_series *series, uint64_t row, tc_error *err)
{
    tc_partition_reader *self = (tc_partition_reader *)series;
    TC_TRY(tc_chunk_reader_load(self->partition->chunks, row, self->column, self->end, &self->chunk,
                                err));
    series->span =
        (tc_series_span){self->chunk->first, self->chunk->end, tc_partition_reader_column(self, 0),
                         tc_partition_reader_column(self, self->column)};
    return TC_OK;
}

static tc_status peek(tc_series *series, uint64_t row, tc_chunk_view *out, tc_error *err)
{
    const tc_partition_reader *self = (tc_partition_reader *)series;
    return tc_chunk_reader_peek(self->partition->chunks, row, self->column, out, err);
}

static tc_status peek_span(tc_series *series, uint64_t row, tc_chunk_view *out, tc_error *err)
{
    (void)err;
    const tc_partition_reader *self = (tc_partition_reader *)series;
    *out = self->partition->spans->peek(self->partition->spans, row, self->column);
    return TC_OK;
}

void tc_partition_reader_open(tc_partition_reader *reader, const tc_context *context,
                              const tc_partition *partition)
{
    tc_partition_reader_close(reader);
    reader->context = context;
    reader->partition = partition;
    reader->column = reader->end = 0;
    reader->series.load = partition->chunks ? load_chunk : load;
    reader->series.peek = partition->chunks ? peek : NULL;
    if (partition->spans && partition->spans->peek)
        reader->series.peek = peek_span;
    reader->series.rows = partition->rows;
}

/* Keeps the room for unpacking. */
static void forget_batches(tc_partition_reader *reader)
{
    for (size_t i = 0; i < TC_COUNT(reader->recent); i++) {
        tc_stored_batch *stored = &reader->recent[i];
        if (stored->reader)
            tc_spool_reader_destroy(stored->reader);
        stored->reader = NULL;
        stored->rows = NULL;
    }
}

void tc_partition_reader_close(tc_partition_reader *reader)
{
    forget_batches(reader);
    for (size_t i = 0; i < TC_COUNT(reader->recent); i++)
        if (reader->recent[i].unpacked.batch.columns)
            tc_builder_release(&reader->recent[i].unpacked);
}

void tc_partition_reader_focus(tc_partition_reader *reader, uint32_t column, uint32_t end)
{
    if (reader->column == column && reader->end == end)
        return;
    assert(column == 1 || end == column + 1);
    reader->column = column;
    reader->end = end;
    const tc_partition *partition = reader->partition;
    if (partition->whole) {
        const tc_vector *columns = partition->whole->columns;
        reader->series.span = (tc_series_span){0, partition->rows, columns[0], columns[column]};
        return;
    }
    forget_batches(reader);
    const tc_field *fields = partition->chunks  ? tc_chunk_reader_schema(partition->chunks)->fields
                             : partition->spans ? partition->spans->schema->fields
                                                : tc_spool_schema(partition->spool)->fields;
    reader->series.span =
        (tc_series_span){.times.type = fields[0].type, .values.type = fields[column].type};
}

tc_vector tc_partition_reader_column(const tc_partition_reader *reader, uint32_t column)
{
    const tc_partition *partition = reader->partition;
    if (partition->whole)
        return partition->whole->columns[column];
    if (partition->chunks)
        return tc_vector_from(&reader->chunk->pages.batch.columns[column], reader->chunk->skipped);
    const tc_stored_batch *stored = &reader->recent[reader->newest];
    const uint32_t place = column == 0 || partition->spans ? column : column - reader->column + 1;
    return tc_vector_from(&stored->rows->columns[place],
                          partition->first + reader->series.span.first - stored->first);
}

/* The cells are points, so none is NULL. */
static void put_widened(tc_builder *out, uint32_t target, size_t at, const tc_vector *from,
                        const uint32_t *picks, size_t count)
{
    const tc_vector *to = &out->batch.columns[target];
    for (size_t i = 0; i < count; i++) {
        const tc_vector cell = tc_vector_from(from, picks[i]);
        double room;
        ((double *)to->values)[at + i] = tc_type_is_decimal(cell.type)
                                             ? tc_decimal_to_double(cell.type, cell.values)
                                             : *tc_doubles_of(&cell, 1, &room);
    }
    if (to->nulls)
        memset(to->nulls + at, 0, count);
}

/* Copies some rows from the front of the list that lie in one span, and says how many. */
static tc_status copy_run(tc_partition_reader *self, const uint64_t *rows, size_t *count,
                          const uint32_t *targets, tc_builder *out, size_t at, tc_error *err)
{
    TC_TRY(tc_series_seek(&self->series, rows[0], err));
    const uint64_t first = self->series.span.first, length = self->series.span.end - first;
    assert(length <= UINT32_MAX);
    uint32_t picks[COPY_ROWS];
    size_t taken = 0;
    for (; taken < TC_MIN(*count, COPY_ROWS) && rows[taken] - first < length; taken++)
        picks[taken] = (uint32_t)(rows[taken] - first);
    *count = taken;

    for (uint32_t i = 0; i <= self->end - self->column; i++) {
        const tc_vector from = tc_partition_reader_column(self, i == 0 ? 0 : self->column + i - 1);
        if (tc_type_equal(from.type, out->batch.columns[targets[i]].type))
            TC_TRY(tc_builder_put(out, targets[i], at, &from, picks, taken, err));
        else
            put_widened(out, targets[i], at, &from, picks, taken);
    }
    return TC_OK;
}

tc_status tc_partition_reader_copy(tc_partition_reader *reader, const uint64_t *rows, size_t count,
                                   const uint32_t *targets, tc_builder *out, tc_error *err)
{
    for (size_t done = 0, step; done < count; done += step) {
        const size_t at = out->batch.rows + done;
        if (rows[done] == TC_NO_ROW) {
            step = 1;
            for (uint32_t i = 0; i <= reader->end - reader->column; i++)
                tc_builder_put_null(out, targets[i], at);
        } else {
            step = count - done;
            TC_TRY(copy_run(reader, rows + done, &step, targets, out, at, err));
        }
    }
    return TC_OK;
}

tc_status tc_partition_reader_put(const tc_partition_reader *reader, const tc_plan *node,
                                  uint64_t row, size_t count, tc_builder *out, tc_error *err)
{
    const tc_table_call_binding *binding = &node->table_function.binding;
    const tc_partition *partition = reader->partition;
    const size_t at = out->batch.rows;
    TC_TRY(tc_builder_reserve(out, at + count, err));
    for (uint32_t i = 0; i < binding->payload_count; i++) {
        const tc_vector span = tc_partition_reader_column(reader, i);
        const tc_vector from = tc_vector_from(&span, row - reader->series.span.first);
        TC_TRY(tc_builder_put(out, binding->payload[i], at, &from, NULL, count, err));
    }
    for (size_t i = 0; i < node->table_function.call.key_count; i++)
        TC_TRY(tc_builder_fill(out, binding->key_outputs[i], at, &partition->keys->columns[i],
                               partition->key_row, count, err));
    return TC_OK;
}
