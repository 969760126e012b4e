#include "store/stats/chunk_stats.h"
#include "store/stats/chunks.h"
#include "store/stats/key_runs.h"

/* Series that are shorter on average get no chunks, which would cost more than they save. */
#define LEAST_SERIES_ROWS 256

_Static_assert(LEAST_SERIES_ROWS >= TC_KEY_RUN_ROWS, "a segment with chunks lists its key runs");

static bool is_of(const tc_table_definition *definition, uint32_t column, tc_family family)
{
    const tc_type_info *type = tc_type_of(definition->schema.fields[column].type);
    return type->family == family && type->width <= sizeof(int64_t);
}

/* The last column of that family in the order, or else the table's first. */
static bool choose_time(const tc_table_definition *definition, tc_family family, tc_chunk_list *out)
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

bool tc_chunk_list_expect(const tc_table_definition *definition, tc_chunk_list *out)
{
    const tc_ordering order = definition->order;
    *out = (tc_chunk_list){0};
    return (choose_time(definition, TC_FAMILY_TIME, out) ||
            choose_time(definition, TC_FAMILY_INTEGER, out)) &&
           (out->key_count == order.count || !order.keys[out->key_count].descending);
}

/* Cuts at the first new time of each page. */
bool tc_chunk_list_cut_series(const tc_vector *times, size_t row, size_t end, tc_chunk_list *out)
{
    for (size_t next; row < end; row = next) {
        next = TC_MIN((row / TC_PAGE_ROWS + 1) * TC_PAGE_ROWS, end);
        while (next < end && tc_integer_at(times, next) == tc_integer_at(times, next - 1))
            next++;
        if (next - row > TC_CHUNK_MAX_ROWS ||
            (next < end && tc_integer_at(times, next) < tc_integer_at(times, next - 1)))
            return false;
        tc_chunk *chunk = &out->chunks[out->count++];
        const tc_vector own = tc_vector_from(times, row);
        *chunk = (tc_chunk){.first_row = (uint32_t)row, .rows = (uint16_t)(next - row)};
        if (!tc_chunk_measure(chunk, &own))
            return false;
    }
    return true;
}

static bool cut_segment(const tc_segment_contents *contents, tc_chunk_list *out)
{
    const tc_batch *rows = contents->rows;
    const tc_vector *times = &rows->columns[out->time_column];
    const tc_ordering keys = {out->key_count, contents->definition->order.keys};
    if (times->nulls && memchr(times->nulls, 1, rows->rows))
        return false;
    for (size_t row = 0, end, series = 1; row < rows->rows; row = end, series++) {
        end = tc_key_run_end(keys, rows, row);
        if (series > rows->rows / LEAST_SERIES_ROWS ||
            !tc_chunk_list_cut_series(times, row, end, out))
            return false;
    }
    return true;
}

tc_status tc_chunk_list_make(tc_memory *memory, const tc_segment_contents *contents,
                             tc_chunk_list *out, tc_error *err)
{
    const tc_family families[] = {TC_FAMILY_TIME, TC_FAMILY_INTEGER};
    const size_t rows = contents->rows->rows;
    *out = (tc_chunk_list){0};
    if (rows < TC_PAGE_ROWS)
        return TC_OK;
    out->chunks =
        tc_alloc(memory, tc_pages_for(rows) + rows / LEAST_SERIES_ROWS, sizeof *out->chunks, err);
    if (!out->chunks)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < TC_COUNT(families) && out->count == 0; i++)
        if (choose_time(contents->definition, families[i], out) && !cut_segment(contents, out))
            out->count = 0;
    return TC_OK;
}

static bool is_key(const tc_chunk_list *chunk_list, const tc_table_definition *definition,
                   uint32_t column)
{
    for (size_t i = 0; i < chunk_list->key_count; i++)
        if (definition->order.keys[i].column == column)
            return true;
    return false;
}

tc_section_kind tc_chunk_list_encode(const tc_chunk_list *chunk_list,
                                     const tc_segment_contents *contents, uint32_t column,
                                     tc_buffer *out)
{
    const tc_vector *columns = contents->rows->columns;
    if (chunk_list->count > 0 && column == chunk_list->time_column) {
        const uint64_t key_count = chunk_list->key_count;
        tc_buffer_append(out, &key_count, sizeof key_count);
        tc_buffer_append(out, chunk_list->chunks, chunk_list->count * sizeof *chunk_list->chunks);
        return TC_SECTION_CHUNKS;
    }
    const bool is_sampled = tc_type_is_number(columns[column].type) &&
                            !is_key(chunk_list, contents->definition, column);
    for (size_t i = 0; is_sampled && i < chunk_list->count; i++) {
        const tc_chunk *chunk = &chunk_list->chunks[i];
        const tc_vector times = tc_vector_from(&columns[chunk_list->time_column], chunk->first_row);
        const tc_vector values = tc_vector_from(&columns[column], chunk->first_row);
        const tc_chunk_stats stats = tc_chunk_stats_of(chunk, &times, &values);
        tc_buffer_append(out, &stats, sizeof stats);
    }
    return TC_SECTION_CHUNK_STATS;
}
