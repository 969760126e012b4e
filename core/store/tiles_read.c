#include <math.h>
#include <stdlib.h>

#include "store/bytes.h"
#include "store/digest.h"
#include "store/tiles.h"
#include "store/vectorized.h"

tc_status tc_tiling_damaged(const tc_segment_reader *reader, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "its page statistics do not fit its rows");
    tc_segment_blame(reader, TC_ERR_DATA, err);
    return TC_ERR_DATA;
}

static bool cover_rows(const tc_tiling *tiling, uint32_t rows)
{
    uint64_t row = 0;
    for (const tc_tile *tile = tiling->tiles; tile < tiling->tiles + tiling->count; tile++) {
        if (tile->first_row != row || tile->rows == 0 || tile->rows > TC_TILE_MAX_ROWS ||
            tile->first_time > tile->last_time)
            return false;
        row += tile->rows;
    }
    return row == rows;
}

tc_status tc_tiling_read(tc_segment_reader *reader, const tc_segment *segment, uint32_t time_column,
                         tc_arena *arena, tc_tiling *out, tc_error *err)
{
    ProtobufCBinaryData bytes;
    *out = (tc_tiling){.time_column = time_column};
    TC_TRY(tc_segment_read_section(reader, segment, time_column, TC_SECTION_TILES, arena, &bytes,
                                   err));
    if (!bytes.data)
        return TC_OK;
    const tc_type_info *type = tc_type_of(reader->table->table.schema.fields[time_column].type);
    if (bytes.len % sizeof(tc_tile) != sizeof(uint64_t) || type->width > sizeof(int64_t))
        return tc_tiling_damaged(reader, err);
    *out = (tc_tiling){time_column, tc_load_word(bytes.data),
                       (tc_tile *)(bytes.data + sizeof(uint64_t)), bytes.len / sizeof(tc_tile)};
    return out->key_count <= tc_segment_order(segment).count &&
                   cover_rows(out, tc_segment_entry_of(segment)->rows)
               ? TC_OK
               : tc_tiling_damaged(reader, err);
}

static bool is_plausible(const tc_digest *digest, const tc_tile *tile)
{
    const double span = (digest->high - digest->low) * TC_TILE_MAX_ROWS;
    return digest->finite <= digest->points && digest->points <= tile->rows && isfinite(span) &&
           digest->sum >= 0 && digest->sum <= span && fabs(digest->rest) <= digest->sum &&
           digest->below <= digest->above;
}

tc_status tc_digests_read(tc_segment_reader *reader, const tc_segment *segment,
                          const tc_tiling *tiling, uint32_t column, tc_arena *arena,
                          const tc_digest **out, tc_error *err)
{
    ProtobufCBinaryData bytes;
    TC_TRY(
        tc_segment_read_section(reader, segment, column, TC_SECTION_DIGESTS, arena, &bytes, err));
    const tc_digest *digests = *out = (const tc_digest *)bytes.data;
    if (!digests)
        return TC_OK;
    bool fits = bytes.len == tiling->count * sizeof *digests &&
                tc_type_is_number(reader->table->table.schema.fields[column].type);
    for (size_t i = 0; fits && i < tiling->count; i++)
        fits = is_plausible(&digests[i], &tiling->tiles[i]);
    return fits ? TC_OK : tc_tiling_damaged(reader, err);
}

size_t tc_tiling_find(const tc_tiling *tiling, uint64_t row)
{
    size_t low = 0, high = tiling->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(tiling->tiles[middle].first_row <= row ? &low : &high) = middle;
    }
    return low;
}

tc_status tc_tile_reserve(const tc_segment *segment, const tc_tile *tile, tc_builder *out,
                          tc_error *err)
{
    const size_t end = tc_pages_for((size_t)tile->first_row + tile->rows) * TC_PAGE_ROWS;
    const size_t rows = TC_MIN(end, tc_segment_entry_of(segment)->rows) -
                        (tile->first_row - tile->first_row % TC_PAGE_ROWS);
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows, err));
    out->batch.rows = rows;
    return TC_OK;
}

/* No step is larger than the largest, so if they add up to its multiple, they are all equal. */
static bool has_even_steps(const tc_tile *tile)
{
    return (__uint128_t)tile->largest_step * (tile->rows - 1U) ==
           (uint64_t)tile->last_time - (uint64_t)tile->first_time;
}

TC_VECTORIZED(count_times, (const tc_tile *tile, uint64_t *restrict out), (tile, out))
{
    const uint64_t step = tile->largest_step;
    uint64_t time = (uint64_t)tile->first_time;
    for (size_t i = 0, rows = tile->rows; i < rows; i++, time += step)
        out[i] = time;
}

tc_status tc_tile_read(tc_segment_reader *reader, tc_segment *segment, const tc_tiling *tiling,
                       const tc_tile *tile, uint32_t column, tc_builder *out, size_t out_column,
                       tc_error *err)
{
    const tc_vector *cells = &out->batch.columns[out_column];
    const size_t first = tile->first_row % TC_PAGE_ROWS;
    if (column == tiling->time_column && tc_type_of(cells->type)->width == sizeof(int64_t) &&
        has_even_steps(tile)) {
        count_times(tile, tc_vector_at(cells, first));
        return TC_OK;
    }
    TC_TRY(tc_segment_read_pages(reader, segment, column, tile->first_row / TC_PAGE_ROWS,
                                 tc_pages_for(out->batch.rows), out, out_column, 0, err));
    return column != tiling->time_column ||
                   (tc_integer_at(cells, first) == tile->first_time &&
                    tc_integer_at(cells, first + tile->rows - 1) == tile->last_time)
               ? TC_OK
               : tc_tiling_damaged(reader, err);
}

/* Where multiplications and additions fuse, a band's edges may round the other way. */
static bool agree(const tc_digest *stored, tc_digest found)
{
    if (llabs((long long)stored->below - found.below) > 1 ||
        llabs((long long)stored->above - found.above) > 1)
        return false;
    found.below = stored->below;
    found.above = stored->above;
    return memcmp((const char *)stored, (const char *)&found, sizeof found) == 0;
}

typedef struct {
    tc_segment_reader *reader;
    tc_segment *segment;
    tc_arena arena;
    tc_tiling tiling;
    const tc_digest **digests; /* by column */
    tc_builder pages;
} audit;

static tc_status check_tile(audit *self, size_t number, tc_error *err)
{
    const tc_tiling *tiling = &self->tiling;
    const tc_tile *tile = &tiling->tiles[number];
    const tc_batch *pages = &self->pages.batch;
    const size_t first = tile->first_row % TC_PAGE_ROWS;
    TC_TRY(tc_context_check(self->reader->context, err));
    TC_TRY(tc_tile_reserve(self->segment, tile, &self->pages, err));
    for (uint32_t i = 0; i < pages->width; i++)
        if (i == tiling->time_column || self->digests[i])
            TC_TRY(tc_segment_read_pages(self->reader, self->segment, i,
                                         tile->first_row / TC_PAGE_ROWS, tc_pages_for(pages->rows),
                                         &self->pages, i, 0, err));

    const tc_vector times = tc_vector_from(&pages->columns[tiling->time_column], first);
    tc_tile found = *tile;
    bool fits = tc_tile_measure(&found, &times) && memcmp(&found, tile, sizeof found) == 0;
    for (uint32_t i = 0; fits && i < pages->width; i++) {
        const tc_vector values = tc_vector_from(&pages->columns[i], first);
        fits = !self->digests[i] ||
               agree(&self->digests[i][number], tc_digest_of(tile, &times, &values));
    }
    return fits ? TC_OK : tc_tiling_damaged(self->reader, err);
}

static tc_status check_tiles(audit *self, tc_error *err)
{
    const tc_schema *schema = &self->reader->table->table.schema;
    for (uint32_t i = 0; i < schema->count && self->tiling.count == 0; i++)
        TC_TRY(tc_tiling_read(self->reader, self->segment, i, &self->arena, &self->tiling, err));
    if (self->tiling.count == 0)
        return TC_OK;
    if (!(self->digests = tc_arena_alloc(&self->arena, schema->count, sizeof *self->digests, err)))
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < schema->count; i++)
        TC_TRY(tc_digests_read(self->reader, self->segment, &self->tiling, i, &self->arena,
                               &self->digests[i], err));
    TC_TRY(tc_builder_init(&self->pages, self->arena.memory, schema, err));
    for (size_t i = 0; i < self->tiling.count; i++)
        TC_TRY(check_tile(self, i, err));
    return TC_OK;
}

tc_status tc_tiling_check(tc_segment_reader *reader, tc_segment *segment, tc_error *err)
{
    /* Its pages have been counted once already. */
    tc_context apart = tc_context_apart(reader->context);
    tc_segment_reader own = tc_segment_reader_of(&apart, reader->table);
    audit self = {&own, segment, .arena.memory = apart.memory};
    const tc_status status = check_tiles(&self, err);
    tc_builder_release(&self.pages);
    tc_arena_release(&self.arena);
    tc_segment_reader_release(&own);
    return status;
}
