/* A patch decodes only the columns that it changes, and the time column of the page statistics. The
 * segment writer then encodes the pages that hold a new value, and copies all other pages, and the
 * sections of the other columns, as bytes. The new segment has the old one's rows in their order,
 * so it takes that one's place in its run, and leaves compaction nothing to do. */
#include "store/change/column_patch.h"

#include "store/scan/scan.h"
#include "store/segment/original.h"
#include "store/write/write_buffer.h"

/* The share of the memory budget for the decoded columns of one segment. */
#define DECODED_SHARE 4

static bool holds(const uint32_t *columns, size_t count, uint32_t column)
{
    while (count > 0 && columns[count - 1] != column)
        count--;
    return count > 0;
}

static bool is_plain_value(const tc_table_definition *definition, uint32_t column)
{
    bool is = !tc_type_is_variable(definition->schema.fields[column].type) &&
              !holds(definition->distribution, definition->distribution_count, column);
    for (size_t i = 0; i < definition->order.count; i++)
        is &= definition->order.keys[i].column != column;
    for (size_t i = 0; i < definition->level_count; i++)
        is &= definition->levels[i].column != column;
    for (size_t i = 0; i < definition->key_count; i++)
        is &= !holds(definition->keys[i].columns, definition->keys[i].count, column);
    return is;
}

/* The number of columns if the segment has no chunks. */
static uint32_t find_time_column(const Tercet__SegmentFooter *footer)
{
    for (uint32_t column = 0; column < footer->n_columns; column++)
        for (size_t i = 0; i < footer->columns[column]->n_sections; i++)
            if (footer->columns[column]->sections[i]->kind == TC_SECTION_CHUNKS)
                return column;
    return (uint32_t)footer->n_columns;
}

static bool suits(const tc_column_patch *patch, const Tercet__SegmentFooter *footer)
{
    bool does = footer->n_order == patch->table->definition.order.count &&
                !holds(patch->columns, patch->column_count, find_time_column(footer));
    for (size_t i = 0; i < footer->n_columns; i++)
        does &= footer->columns[i]->n_sections > 0;
    return does;
}

tc_status tc_column_patch_is_possible(const tc_column_patch *patch, tc_context *context, bool *out,
                                      tc_error *err)
{
    const tc_table_definition *definition = &patch->table->definition;
    size_t row_bytes = sizeof(int64_t);
    *out = true;
    for (size_t i = 0; i < patch->column_count; i++) {
        *out &= is_plain_value(definition, patch->columns[i]);
        row_bytes += tc_type_of(definition->schema.fields[patch->columns[i]].type)->width + 1u;
    }
    tc_segment_reader reader = tc_segment_reader_of(context, patch->table);
    tc_status status = TC_OK;
    for (size_t i = 0; *out && i < patch->segments.count; i++) {
        const tc_segment_entry *entry = patch->segments.items[i];
        tc_segment *segment = NULL;
        if (!entry->data &&
            entry->rows * row_bytes <= tc_memory_limit(context->memory) / DECODED_SHARE)
            status = tc_segment_open(&reader, entry, &segment, err);
        *out = segment && suits(patch, tc_segment_footer(segment));
        tc_segment_close(segment);
    }
    tc_segment_reader_release(&reader);
    return status;
}

typedef struct {
    const tc_column_patch *patch;
    tc_write_txn *txn;
    tc_segment_reader reader;
    tc_builder values, times; /* of the whole segment */
    tc_arena arena;           /* for the segment */
    tc_segment_original original;
    uint8_t *is_touched;
    tc_batch rows; /* with the table's columns, of which only those above have values */
} patching;

/* Fills in pages [first, end) of whole columns. */
static tc_status decode(patching *self, const uint32_t *columns, size_t first, size_t end,
                        tc_builder *out, tc_error *err)
{
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, self->rows.rows, err));
    for (size_t i = 0; i < out->batch.width; i++)
        TC_TRY(tc_segment_read_pages(&self->reader, self->original.segment, columns[i], first,
                                     end - first, out, i, first * TC_PAGE_ROWS, err));
    return TC_OK;
}

/* Those of the chunks from the first touched page to the last. */
static tc_status decode_times(patching *self, tc_error *err)
{
    const tc_schema *schema = &self->patch->table->table.schema;
    const uint32_t column = find_time_column(tc_segment_footer(self->original.segment));
    const size_t rows = self->rows.rows, pages = tc_pages_for(rows);
    tc_chunk_list *list = &self->original.chunks;
    *list = (tc_chunk_list){0};
    if (column == schema->count)
        return TC_OK;
    TC_TRY(
        tc_chunk_list_read(&self->reader, self->original.segment, column, &self->arena, list, err));
    const size_t first =
        (size_t)((uint8_t *)memchr(self->is_touched, true, pages) - self->is_touched);
    const size_t last =
        (size_t)((uint8_t *)memrchr(self->is_touched, true, pages) - self->is_touched);
    const tc_chunk *low = &list->chunks[tc_chunk_list_find(list, first * TC_PAGE_ROWS)];
    const tc_chunk *high =
        &list->chunks[tc_chunk_list_find(list, TC_MIN((last + 1) * TC_PAGE_ROWS, rows) - 1)];
    if (self->times.batch.width == 0 ||
        !tc_type_equal(self->times.batch.columns->type, schema->fields[column].type)) {
        tc_builder_release(&self->times);
        TC_TRY(tc_builder_init(&self->times, self->arena.memory,
                               &(tc_schema){1, &schema->fields[column]}, err));
    }
    TC_TRY(decode(self, &column, low->first_row / TC_PAGE_ROWS,
                  tc_pages_for((size_t)high->first_row + high->rows), &self->times, err));
    self->rows.columns[column] = *self->times.batch.columns;
    return TC_OK;
}

static tc_status begin_segment(patching *self, const tc_segment_entry *entry, tc_error *err)
{
    const size_t width = self->patch->table->table.schema.count;
    tc_arena_clear(&self->arena);
    self->rows =
        (tc_batch){entry->rows, width, tc_arena_alloc(&self->arena, width, sizeof(tc_vector), err)};
    self->is_touched = tc_arena_alloc(&self->arena, tc_pages_for(entry->rows), 1, err);
    if (!self->rows.columns || !self->is_touched)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < width; i++)
        self->rows.columns[i].type = self->patch->table->table.schema.fields[i].type;
    self->original.is_touched = self->is_touched;
    TC_TRY(tc_segment_open(&self->reader, entry, &self->original.segment, err));
    return decode(self, self->patch->columns, 0, tc_pages_for(entry->rows), &self->values, err);
}

static tc_status end_segment(patching *self, tc_error *err)
{
    const tc_stored_table *table = self->patch->table;
    if (!self->original.segment)
        return TC_OK;
    const tc_segment_entry *old = tc_segment_entry_of(self->original.segment);
    const tc_load_options options = {.rank = old->rank,
                                     .run = old->run,
                                     .written = old->written,
                                     .is_rewrite = true,
                                     .sequence = old->sequence};
    for (size_t i = 0; i < self->patch->column_count; i++)
        self->rows.columns[self->patch->columns[i]] = self->values.batch.columns[i];
    TC_TRY(tc_check_not_null(&table->definition, &self->rows, err));
    TC_TRY(decode_times(self, err));
    TC_TRY(tc_write_txn_drop_segment(self->txn, table->id, old, err));
    TC_TRY(tc_write_txn_put_segment(self->txn, table->id,
                                    (tc_segment_contents){&table->definition, &self->rows,
                                                          old->place, .original = &self->original},
                                    options, err));
    tc_segment_close(self->original.segment);
    self->original.segment = NULL;
    return TC_OK;
}

/* Takes rows [first, end) of a batch, which are all for the open segment. */
static void put_values(patching *self, const tc_batch *rows, size_t first, size_t end)
{
    const int64_t *positions = rows->columns[0].values;
    for (size_t column = 0; column < self->patch->column_count; column++) {
        const tc_vector *from = &rows->columns[1 + column],
                        *to = &self->values.batch.columns[column];
        uint8_t *nulls = from->nulls || to->nulls ? tc_builder_nulls(&self->values, column) : NULL;
        TC_BY_WIDTH(tc_type_of(to->type)->width,
                    for (size_t i = first; i < end; i++)
                        memcpy((char *)to->values + tc_position_row(positions[i]) * WIDTH,
                               (const char *)from->values + i * WIDTH, WIDTH));
        for (size_t i = first; nulls && i < end; i++)
            nulls[tc_position_row(positions[i])] = tc_vector_is_null(from, i);
    }
    for (size_t i = first; i < end; i++)
        self->is_touched[tc_position_row(positions[i]) / TC_PAGE_ROWS] = true;
}

static tc_status take_batch(patching *self, const tc_batch *rows, tc_error *err)
{
    const int64_t *positions = rows->columns[0].values;
    for (size_t first = 0, end = 0; first < rows->rows; first = end) {
        const size_t index = tc_position_segment(positions[first]);
        const tc_segment_entry *entry = self->patch->segments.items[index];
        while (end < rows->rows && tc_position_segment(positions[end]) == index)
            end++;
        if (!self->original.segment || tc_segment_entry_of(self->original.segment) != entry) {
            TC_TRY(end_segment(self, err));
            TC_TRY(begin_segment(self, entry, err));
        }
        put_values(self, rows, first, end);
    }
    return TC_OK;
}

static tc_status take_all(patching *self, tc_cursor *cursor, tc_error *err)
{
    for (;;) {
        const tc_batch *rows;
        TC_TRY(cursor->next(cursor, &rows, err));
        if (!rows)
            return end_segment(self, err);
        TC_TRY(take_batch(self, rows, err));
    }
}

tc_status tc_column_patch_write(const tc_column_patch *patch, tc_context *context, tc_source *rows,
                                tc_write_txn *txn, tc_error *err)
{
    patching self = {patch, txn, tc_segment_reader_of(context, patch->table),
                     .arena.memory = context->memory};
    tc_cursor *cursor = NULL;
    self.original = (tc_segment_original){
        .reader = &self.reader, .changed = patch->columns, .changed_count = patch->column_count};
    tc_status status =
        tc_builder_init(&self.values, context->memory,
                        &(tc_schema){patch->column_count, rows->schema->fields + 1}, err);
    if (status == TC_OK)
        status = rows->open_cursor(rows, &cursor, err);
    if (status == TC_OK)
        status = take_all(&self, cursor, err);
    tc_cursor_destroy(cursor);
    tc_segment_close(self.original.segment);
    tc_segment_reader_release(&self.reader);
    tc_builder_release(&self.values);
    tc_builder_release(&self.times);
    tc_arena_release(&self.arena);
    return status;
}
