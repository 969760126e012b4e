#include "store/digest.h"
#include "store/stretches.h"
#include "store/tiles.h"

/* Series that are shorter on average get no chunks, which would cost more than they save. */
#define LEAST_SERIES_ROWS 256

_Static_assert(LEAST_SERIES_ROWS >= TC_STRETCH_ROWS, "a segment with tiles lists its stretches");

static bool is_of(const tc_table_definition *definition, uint32_t column, tc_family family)
{
    const tc_type_info *type = tc_type_of(definition->schema.fields[column].type);
    return type->family == family && type->width <= sizeof(int64_t);
}

/* The last column of that family in the order, or else the table's first. */
static bool choose_time(const tc_table_definition *definition, tc_family family, tc_tiling *out)
{
    const tc_ordering order = definition->order;
    for (out->key_count = order.count; out->key_count-- > 0;) {
        out->time_column = order.keys[out->key_count].column;
        if (is_of(definition, out->time_column, family))
            return true;
    }
    out->key_count = order.count;
    for (out->time_column = 0; out->time_column < definition->schema.count; out->time_column++)
        if (is_of(definition, out->time_column, family))
            return true;
    return false;
}

/* Cuts the series [row, end) at the first new time of each page. False if it is out of order, or
 * repeats a time too often. */
static bool cut_series(const tc_vector *times, size_t row, size_t end, tc_tiling *out)
{
    for (size_t next; row < end; row = next) {
        next = TC_MIN((row / TC_PAGE_ROWS + 1) * TC_PAGE_ROWS, end);
        while (next < end && tc_integer_at(times, next) == tc_integer_at(times, next - 1))
            next++;
        if (next - row > TC_TILE_MAX_ROWS ||
            (next < end && tc_integer_at(times, next) < tc_integer_at(times, next - 1)))
            return false;
        tc_tile *tile = &out->tiles[out->count++];
        const tc_vector own = tc_vector_from(times, row);
        *tile = (tc_tile){.first_row = (uint32_t)row, .rows = (uint16_t)(next - row)};
        if (!tc_tile_measure(tile, &own))
            return false;
    }
    return true;
}

static bool cut_segment(const tc_segment_draft *draft, tc_tiling *out)
{
    const tc_batch *rows = draft->rows;
    const tc_vector *times = &rows->columns[out->time_column];
    const tc_ordering keys = {out->key_count, draft->definition->order.keys};
    if (times->nulls && memchr(times->nulls, 1, rows->rows))
        return false;
    for (size_t row = 0, end, series = 1; row < rows->rows; row = end, series++) {
        end = tc_stretch_end(keys, rows, row);
        if (series > rows->rows / LEAST_SERIES_ROWS || !cut_series(times, row, end, out))
            return false;
    }
    return true;
}

tc_status tc_tiling_make(tc_memory *memory, const tc_segment_draft *draft, tc_tiling *out,
                         tc_error *err)
{
    const tc_family families[] = {TC_FAMILY_TIME, TC_FAMILY_INTEGER};
    const size_t rows = draft->rows->rows;
    *out = (tc_tiling){0};
    if (rows < TC_PAGE_ROWS)
        return TC_OK;
    out->tiles =
        tc_alloc(memory, tc_pages_for(rows) + rows / LEAST_SERIES_ROWS, sizeof *out->tiles, err);
    if (!out->tiles)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < TC_COUNT(families) && out->count == 0; i++)
        if (choose_time(draft->definition, families[i], out) && !cut_segment(draft, out))
            out->count = 0;
    return TC_OK;
}

static bool is_key(const tc_tiling *tiling, const tc_table_definition *definition, uint32_t column)
{
    for (size_t i = 0; i < tiling->key_count; i++)
        if (definition->order.keys[i].column == column)
            return true;
    return false;
}

tc_section_kind tc_tiling_encode(const tc_tiling *tiling, const tc_segment_draft *draft,
                                 uint32_t column, tc_text *out)
{
    const tc_vector *columns = draft->rows->columns;
    if (tiling->count > 0 && column == tiling->time_column) {
        const uint64_t key_count = tiling->key_count;
        tc_text_append(out, &key_count, sizeof key_count);
        tc_text_append(out, tiling->tiles, tiling->count * sizeof *tiling->tiles);
        return TC_SECTION_TILES;
    }
    const bool is_sampled =
        tc_type_is_number(columns[column].type) && !is_key(tiling, draft->definition, column);
    for (size_t i = 0; is_sampled && i < tiling->count; i++) {
        const tc_tile *tile = &tiling->tiles[i];
        const tc_vector times = tc_vector_from(&columns[tiling->time_column], tile->first_row);
        const tc_vector values = tc_vector_from(&columns[column], tile->first_row);
        const tc_digest digest = tc_digest_of(tile, &times, &values);
        tc_text_append(out, &digest, sizeof digest);
    }
    return TC_SECTION_DIGESTS;
}
