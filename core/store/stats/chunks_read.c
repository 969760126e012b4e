
#include "base/vectorized.h"
#include "store/codec/bytes.h"
#include "store/stats/chunk_stats.h"
#include "store/stats/chunks.h"

tc_status tc_chunk_list_damaged(const tc_segment_reader *reader, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "its page statistics do not fit its rows");
    tc_segment_blame(reader, TC_ERR_DATA, err);
    return TC_ERR_DATA;
}

static bool cover_rows(const tc_chunk_list *chunk_list, uint32_t rows)
{
    uint64_t row = 0;
    for (const tc_chunk *chunk = chunk_list->chunks; chunk < chunk_list->chunks + chunk_list->count;
         chunk++) {
        if (chunk->first_row != row || chunk->rows == 0 || chunk->rows > TC_CHUNK_MAX_ROWS ||
            chunk->first_time > chunk->last_time)
            return false;
        row += chunk->rows;
    }
    return row == rows;
}

tc_status tc_chunk_list_read(tc_segment_reader *reader, const tc_segment *segment,
                             uint32_t time_column, tc_arena *arena, tc_chunk_list *out,
                             tc_error *err)
{
    ProtobufCBinaryData bytes;
    *out = (tc_chunk_list){.time_column = time_column};
    TC_TRY(tc_segment_read_section(reader, segment, time_column, TC_SECTION_CHUNKS, arena, &bytes,
                                   err));
    if (!bytes.data)
        return TC_OK;
    const tc_type_info *type = tc_type_of(reader->table->table.schema.fields[time_column].type);
    if (bytes.len % sizeof(tc_chunk) != sizeof(uint64_t) || type->width > sizeof(int64_t))
        return tc_chunk_list_damaged(reader, err);
    *out =
        (tc_chunk_list){time_column, tc_bytes_word(bytes.data),
                        (tc_chunk *)(bytes.data + sizeof(uint64_t)), bytes.len / sizeof(tc_chunk)};
    return out->key_count <= tc_segment_order(segment).count &&
                   cover_rows(out, tc_segment_entry_of(segment)->rows)
               ? TC_OK
               : tc_chunk_list_damaged(reader, err);
}

tc_status tc_chunk_stats_read(tc_segment_reader *reader, const tc_segment *segment,
                              const tc_chunk_list *chunk_list, uint32_t column, tc_arena *arena,
                              const tc_chunk_stats **out, tc_error *err)
{
    ProtobufCBinaryData bytes;
    TC_TRY(tc_segment_read_section(reader, segment, column, TC_SECTION_CHUNK_STATS, arena, &bytes,
                                   err));
    const tc_chunk_stats *chunk_stats = *out = (const tc_chunk_stats *)bytes.data;
    if (!chunk_stats)
        return TC_OK;
    bool fits = bytes.len == chunk_list->count * sizeof *chunk_stats &&
                tc_type_is_number(reader->table->table.schema.fields[column].type);
    for (size_t i = 0; fits && i < chunk_list->count; i++)
        fits = tc_chunk_stats_are_plausible(&chunk_stats[i], &chunk_list->chunks[i]);
    return fits ? TC_OK : tc_chunk_list_damaged(reader, err);
}

size_t tc_chunk_list_find(const tc_chunk_list *chunk_list, uint64_t row)
{
    size_t low = 0, high = chunk_list->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(chunk_list->chunks[middle].first_row <= row ? &low : &high) = middle;
    }
    return low;
}

tc_status tc_chunk_reserve(const tc_segment *segment, const tc_chunk *chunk, tc_builder *out,
                           tc_error *err)
{
    const size_t end = tc_pages_for((size_t)chunk->first_row + chunk->rows) * TC_PAGE_ROWS;
    const size_t rows = TC_MIN(end, tc_segment_entry_of(segment)->rows) -
                        (chunk->first_row - chunk->first_row % TC_PAGE_ROWS);
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows, err));
    out->batch.rows = rows;
    return TC_OK;
}

/* No step is larger than the largest, so if they add up to its multiple, they are all equal. */
static bool has_even_steps(const tc_chunk *chunk)
{
    return (__uint128_t)chunk->largest_step * (chunk->rows - 1U) ==
           (uint64_t)chunk->last_time - (uint64_t)chunk->first_time;
}

TC_VECTORIZED(count_times, (const tc_chunk *chunk, uint64_t *restrict out), (chunk, out))
{
    const uint64_t step = chunk->largest_step;
    uint64_t time = (uint64_t)chunk->first_time;
    for (size_t i = 0, rows = chunk->rows; i < rows; i++, time += step)
        out[i] = time;
}

tc_status tc_chunk_read(tc_segment_reader *reader, tc_segment *segment,
                        const tc_chunk_list *chunk_list, const tc_chunk *chunk, uint32_t column,
                        tc_builder *out, size_t out_column, tc_error *err)
{
    const tc_vector *cells = &out->batch.columns[out_column];
    const size_t first = chunk->first_row % TC_PAGE_ROWS;
    if (column == chunk_list->time_column && tc_type_of(cells->type)->width == sizeof(int64_t) &&
        has_even_steps(chunk)) {
        count_times(chunk, tc_vector_at(cells, first));
        return TC_OK;
    }
    TC_TRY(tc_segment_read_pages(reader, segment, column, chunk->first_row / TC_PAGE_ROWS,
                                 tc_pages_for(out->batch.rows), out, out_column, 0, err));
    return column != chunk_list->time_column ||
                   (tc_integer_at(cells, first) == chunk->first_time &&
                    tc_integer_at(cells, first + chunk->rows - 1) == chunk->last_time)
               ? TC_OK
               : tc_chunk_list_damaged(reader, err);
}

typedef struct {
    tc_segment_reader *reader;
    tc_segment *segment;
    tc_arena arena;
    tc_chunk_list chunk_list;
    const tc_chunk_stats **chunk_stats; /* by column */
    tc_builder pages;
} audit;

static tc_status check_chunk(audit *self, size_t number, tc_error *err)
{
    const tc_chunk_list *chunk_list = &self->chunk_list;
    const tc_chunk *chunk = &chunk_list->chunks[number];
    const tc_batch *pages = &self->pages.batch;
    const size_t first = chunk->first_row % TC_PAGE_ROWS;
    TC_TRY(tc_context_check(self->reader->context, err));
    TC_TRY(tc_chunk_reserve(self->segment, chunk, &self->pages, err));
    for (uint32_t i = 0; i < pages->width; i++)
        if (i == chunk_list->time_column || self->chunk_stats[i])
            TC_TRY(tc_segment_read_pages(self->reader, self->segment, i,
                                         chunk->first_row / TC_PAGE_ROWS, tc_pages_for(pages->rows),
                                         &self->pages, i, 0, err));

    const tc_vector times = tc_vector_from(&pages->columns[chunk_list->time_column], first);
    tc_chunk found = *chunk;
    bool fits = tc_chunk_measure(&found, &times) && memcmp(&found, chunk, sizeof found) == 0;
    for (uint32_t i = 0; fits && i < pages->width; i++) {
        const tc_vector values = tc_vector_from(&pages->columns[i], first);
        fits = !self->chunk_stats[i] ||
               tc_chunk_stats_agree(&self->chunk_stats[i][number],
                                    tc_chunk_stats_of(chunk, &times, &values));
    }
    return fits ? TC_OK : tc_chunk_list_damaged(self->reader, err);
}

static tc_status check_chunks(audit *self, tc_error *err)
{
    const tc_schema *schema = &self->reader->table->table.schema;
    for (uint32_t i = 0; i < schema->count && self->chunk_list.count == 0; i++)
        TC_TRY(tc_chunk_list_read(self->reader, self->segment, i, &self->arena, &self->chunk_list,
                                  err));
    if (self->chunk_list.count == 0)
        return TC_OK;
    if (!(self->chunk_stats =
              tc_arena_alloc(&self->arena, schema->count, sizeof *self->chunk_stats, err)))
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < schema->count; i++)
        TC_TRY(tc_chunk_stats_read(self->reader, self->segment, &self->chunk_list, i, &self->arena,
                                   &self->chunk_stats[i], err));
    TC_TRY(tc_builder_init(&self->pages, self->arena.memory, schema, err));
    for (size_t i = 0; i < self->chunk_list.count; i++)
        TC_TRY(check_chunk(self, i, err));
    return TC_OK;
}

tc_status tc_chunk_list_check(tc_segment_reader *reader, tc_segment *segment, tc_error *err)
{
    /* Its pages have been counted once already. */
    tc_context apart = tc_context_apart(reader->context);
    tc_segment_reader own = tc_segment_reader_of(&apart, reader->table);
    audit self = {&own, segment, .arena.memory = apart.memory};
    const tc_status status = check_chunks(&self, err);
    tc_builder_release(&self.pages);
    tc_arena_release(&self.arena);
    tc_segment_reader_release(&own);
    return status;
}
