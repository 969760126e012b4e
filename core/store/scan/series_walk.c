#include "store/scan/series_walk.h"

#include <stdlib.h>

#include "sample/series.h"
#include "store/scan/pruning.h"

tc_status tc_series_walk_init(tc_series_walk *walk, tc_context *context,
                              const tc_series_query *query, tc_error *err)
{
    *walk = (tc_series_walk){.query = *query,
                             .reader = tc_segment_reader_of(context, query->table),
                             .arena.memory = context->memory};
    const tc_schema time = {1, &query->table->table.schema.fields[query->time_column]};
    return tc_builder_init(&walk->times, context->memory, &time, err);
}

static void close_segment(tc_series_walk *walk)
{
    tc_segment_close(walk->segment);
    tc_key_runs_release(&walk->key_runs);
    walk->segment = NULL;
    walk->key_runs = (tc_key_runs){0};
    walk->series_count = 0;
    walk->was_cut = false;
}

void tc_series_walk_release(tc_series_walk *walk)
{
    close_segment(walk);
    tc_arena_release(&walk->arena);
    tc_builder_release(&walk->times);
    tc_segment_reader_release(&walk->reader);
}

static bool has_keys_in_order(const tc_series_walk *walk)
{
    const tc_series_query *query = &walk->query;
    bool has = tc_segment_order(walk->segment).count >= query->key_count;
    for (size_t i = 0; has && i < query->key_count; i++)
        has = tc_segment_order(walk->segment).keys[i].column ==
              query->table->definition.order.keys[i].column;
    return has;
}

tc_status tc_series_walk_open(tc_series_walk *walk, tc_row_range range, tc_error *err)
{
    const tc_series_query *query = &walk->query;
    close_segment(walk);
    tc_arena_clear(&walk->arena);
    walk->range = range;
    if (range.entry->rows < TC_PAGE_ROWS)
        return TC_OK;
    TC_TRY(tc_context_check(walk->reader.context, err));
    TC_TRY(tc_segment_open(&walk->reader, range.entry, &walk->segment, err));
    TC_TRY(tc_chunk_list_read(&walk->reader, walk->segment, query->time_column, &walk->arena,
                              &walk->chunk_list, err));
    if (walk->chunk_list.count == 0 || walk->chunk_list.key_count != query->key_count ||
        !has_keys_in_order(walk))
        return TC_OK;
    if (query->key_count > 0)
        TC_TRY(
            tc_key_runs_read(&walk->reader, walk->segment, query->key_count, &walk->key_runs, err));
    walk->series_count = query->key_count > 0 ? walk->key_runs.keys.batch.rows : 1;
    return walk->series_count > 0 ? TC_OK : tc_chunk_list_damaged(&walk->reader, err);
}

tc_status tc_series_walk_cut(tc_series_walk *walk, tc_error *err)
{
    const tc_series_query *query = &walk->query;
    const tc_segment_entry *entry = walk->range.entry;
    const size_t pages = tc_pages_for(entry->rows);
    if (!walk->segment || query->key_count == 0 || !has_keys_in_order(walk) ||
        entry->columns[query->time_column].null_count > 0 ||
        entry->rows * sizeof(int64_t) > tc_memory_limit(walk->arena.memory) / 16)
        return TC_OK;
    TC_TRY(tc_key_runs_read(&walk->reader, walk->segment, query->key_count, &walk->key_runs, err));
    const size_t count = walk->key_runs.keys.batch.rows;
    if (count == 0)
        return TC_OK;
    walk->chunk_list =
        (tc_chunk_list){query->time_column, query->key_count,
                        tc_arena_alloc(&walk->arena, pages + count, sizeof(tc_chunk), err), 0};
    if (!walk->chunk_list.chunks)
        return TC_ERR_MEMORY;
    tc_builder_clear(&walk->times);
    TC_TRY(tc_builder_reserve(&walk->times, entry->rows, err));
    TC_TRY(tc_segment_read_pages(&walk->reader, walk->segment, query->time_column, 0, pages,
                                 &walk->times, 0, 0, err));
    const uint32_t *starts = walk->key_runs.starts;
    for (size_t i = 0; i < count; i++)
        if (!tc_chunk_list_cut_series(walk->times.batch.columns, starts[i], starts[i + 1],
                                      &walk->chunk_list))
            return TC_OK;
    walk->series_count = count;
    walk->was_cut = true;
    return TC_OK;
}

/* A range of time in the series at hand. A narrower type reads the low bytes of the times. */
typedef struct {
    const tc_series_walk *walk;
    int64_t first_time, last_time;
} time_range;

static tc_zone_map time_range_zone_map(const void *rows, uint32_t column)
{
    const time_range *self = rows;
    const tc_series_walk *walk = self->walk;
    if (column == walk->query.time_column)
        return (tc_zone_map){TC_ZONE_HAS_NOT_NULL, &self->first_time, &self->last_time};
    for (size_t i = 0; i < walk->query.key_count; i++) {
        if (walk->query.table->definition.order.keys[i].column != column)
            continue;
        const tc_vector *keys = &walk->key_runs.keys.batch.columns[i];
        const void *key = tc_vector_at(keys, walk->series);
        return (tc_zone_map){tc_vector_is_null(keys, walk->series) ? TC_ZONE_HAS_NULL
                                                                   : TC_ZONE_HAS_NOT_NULL,
                             key, key};
    }
    return walk->range.entry->columns[column].zone_map;
}

/* Of the rows of the chunks from `first` to `last` that lie in the query's range of time. */
static unsigned judge_chunks(const tc_series_walk *walk, const tc_chunk *first,
                             const tc_chunk *last)
{
    const time_range rows = {walk, TC_MAX(first->first_time, walk->query.first_time),
                             TC_MIN(last->last_time, walk->query.last_time)};
    return rows.first_time > rows.last_time
               ? TC_MAY_BE_FALSE
               : tc_condition_verdict(walk->query.condition, time_range_zone_map, &rows);
}

static uint32_t end_of(const tc_chunk *chunk)
{
    return chunk->first_row + chunk->rows;
}

tc_status tc_series_walk_turn(tc_series_walk *walk, size_t series, tc_error *err)
{
    const tc_chunk *chunks = walk->chunk_list.chunks;
    const uint32_t all[] = {0, walk->range.entry->rows};
    const uint32_t *ends = walk->query.key_count > 0 ? walk->key_runs.starts + series : all;
    size_t first = tc_chunk_list_find(&walk->chunk_list, ends[0]);
    size_t end = tc_chunk_list_find(&walk->chunk_list, ends[1] - 1) + 1;
    bool fits = chunks[first].first_row == ends[0] && end_of(&chunks[end - 1]) == ends[1];
    for (size_t i = first + 1; i < end; i++)
        fits &= chunks[i - 1].last_time < chunks[i].first_time;
    if (!fits)
        return tc_chunk_list_damaged(&walk->reader, err);

    while (first < end && (chunks[first].last_time < walk->query.first_time ||
                           end_of(&chunks[first]) <= walk->range.first))
        first++;
    while (first < end && (chunks[end - 1].first_time > walk->query.last_time ||
                           chunks[end - 1].first_row >= walk->range.end))
        end--;
    walk->series = series;
    const unsigned verdict =
        first < end ? judge_chunks(walk, &chunks[first], &chunks[end - 1]) : TC_MAY_BE_FALSE;
    walk->first = first;
    walk->end = verdict & TC_MAY_BE_TRUE ? end : first;
    walk->keeps_all = verdict == TC_MAY_BE_TRUE;
    return TC_OK;
}

tc_status tc_series_walk_judge(tc_series_walk *walk, const tc_condition *condition,
                               tc_row_range rows, unsigned *verdict, tc_error *err)
{
    *verdict = 0;
    for (size_t page = rows.first / TC_PAGE_ROWS; page < tc_pages_for(rows.end); page++) {
        uint8_t own;
        TC_TRY(tc_page_verdicts(&walk->reader, walk->segment, condition, page, 1, &own, err));
        *verdict |= own;
    }
    return TC_OK;
}

/* How many of the rising times lie before `time`, or with `or_at` not after it. */
static uint32_t count_before(const tc_vector *times, uint32_t count, int64_t time, bool or_at)
{
    uint32_t low = 0;
    while (low < count) {
        const uint32_t middle = low + (count - low) / 2;
        const int64_t found = tc_integer_at(times, middle);
        if (found < time || (or_at && found == time))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Narrows a whole chunk to the query's range of time. */
static tc_status cut_to_time(tc_series_walk *walk, const tc_chunk *chunk, tc_chunk_part *part,
                             tc_error *err)
{
    const tc_series_query *query = &walk->query;
    if (chunk->first_time >= query->first_time && chunk->last_time <= query->last_time)
        return TC_OK;
    if (!walk->was_cut) {
        TC_TRY(tc_chunk_reserve(walk->segment, chunk, &walk->times, err));
        TC_TRY(tc_chunk_read(&walk->reader, walk->segment, &walk->chunk_list, chunk,
                             query->time_column, &walk->times, 0, err));
    }
    const tc_vector times =
        tc_vector_from(walk->times.batch.columns,
                       walk->was_cut ? chunk->first_row : chunk->first_row % TC_PAGE_ROWS);
    const uint32_t first = count_before(&times, chunk->rows, query->first_time, false);
    const uint32_t end = count_before(&times, chunk->rows, query->last_time, true);
    part->rows.first = chunk->first_row + first;
    part->rows.end = chunk->first_row + TC_MAX(first, end);
    if (first < end) {
        part->first_time = tc_integer_at(&times, first);
        part->last_time = tc_integer_at(&times, end - 1);
    }
    return TC_OK;
}

tc_status tc_series_walk_part(tc_series_walk *walk, size_t number, tc_chunk_part *out,
                              tc_error *err)
{
    const tc_chunk *chunk = &walk->chunk_list.chunks[number];
    const tc_row_range range = walk->range;
    tc_row_range *rows = &out->rows;
    *out = (tc_chunk_part){
        {range.entry, chunk->first_row, end_of(chunk)}, false, chunk->first_time, chunk->last_time};
    unsigned verdict = walk->keeps_all ? TC_MAY_BE_TRUE : judge_chunks(walk, chunk, chunk);
    if (verdict & TC_MAY_BE_TRUE && verdict != TC_MAY_BE_TRUE) {
        unsigned of_pages;
        TC_TRY(tc_series_walk_judge(walk, walk->query.condition, *rows, &of_pages, err));
        verdict &= of_pages;
    }
    if (verdict & TC_MAY_BE_TRUE)
        TC_TRY(cut_to_time(walk, chunk, out, err));
    else
        rows->end = rows->first;
    /* Rows of one time can carry a chunk over the border between two workers' shares. */
    out->is_certain =
        verdict == TC_MAY_BE_TRUE && rows->first >= range.first && rows->end <= range.end;
    rows->first = TC_MAX(rows->first, range.first);
    rows->end = TC_MAX(TC_MIN(rows->end, range.end), rows->first);
    return TC_OK;
}

typedef struct {
    const tc_series_query *query;
    bool latest_first;
} time_order;

/* Lower for a range that comes earlier. */
static int64_t rank_of(const time_order *order, const tc_row_range *range)
{
    const uint32_t column = order->query->time_column;
    const tc_zone_map map = range->entry->columns[column].zone_map;
    const size_t width = tc_type_of(order->query->table->table.schema.fields[column].type)->width;
    return !tc_zone_map_has_bounds(map) ? INT64_MAX
           : order->latest_first        ? ~tc_integer_load(map.max, width)
                                        : tc_integer_load(map.min, width);
}

static int by_time(const void *a, const void *b, void *order)
{
    const int64_t left = rank_of(order, a), right = rank_of(order, b);
    return TC_THREE_WAY(left, right);
}

void tc_series_sort_ranges(const tc_series_query *query, bool latest_first, tc_row_ranges ranges)
{
    if (ranges.count > 1)
        qsort_r(ranges.items, ranges.count, sizeof *ranges.items, by_time,
                &(time_order){query, latest_first});
}
