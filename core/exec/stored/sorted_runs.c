/* Sampling from page statistics. A segment that is sorted by key and time stores each series as
 * chunks, each with its range of time and statistics of its values. So a series in such a
 * segment is a sorted run that is known without reading its values, and a partition is a list of
 * runs. The samplers look at each chunk's statistics (exec/stored/chunk_reader.h), and read only
 * the chunks that can hold a pick. The picks are the same as those of a full scan.
 *
 * Other rows are "unsorted": those of a transaction, of segments that are small or ordered
 * otherwise, and of segments whose statistics cannot decide the filter. They are read and sorted
 * into a spool, along with any parts of runs that overlap in time
 * (exec/stored/merge_overlaps.c). If more than about a quarter of the rows would need sorting,
 * or the runs do not fit in memory, the caller scans instead. */
#include "exec/stored/run_search.h"
#include "store/scan/pruning.h"
#include "store/stats/key_runs.h"

/* Up to this many unsorted rows are cheap, even if a page is read for each. */
#define FEW_UNSORTED_ROWS 256

typedef struct {
    tc_sorted_run_search search;
    tc_segment_list selected;
    const tc_segment_entry **unsorted;
    size_t unsorted_count;
    uint64_t rows, unsorted_rows; /* of the segments that the filter leaves, and the other rows */
    size_t stats_bytes;           /* that may be read later */
    /* For the segment at hand. */
    tc_key_runs key_runs;
    uint32_t *key_places; /* of the call's keys among the key runs' */
    tc_vector *key_cells;
    tc_column_summary *summaries;
} finder;

/* False if a series may hold rows of several partitions. */
static bool place_keys(finder *self, const tc_chunked_segment *origin)
{
    const tc_sorted_runs *runs = self->search.runs;
    const tc_sort_key *order = tc_segment_order(origin->segment).keys;
    for (size_t i = 0; i < runs->node->table_function.call.key_count; i++) {
        uint32_t place = 0;
        while (place < origin->chunk_list.key_count && order[place].column != runs->input.keys[i])
            place++;
        if (place == origin->chunk_list.key_count)
            return false;
        self->key_places[i] = place;
    }
    return true;
}

/* Judges a series as a segment in which each key column has just its value. */
static tc_keeping keeps_of_series(finder *self, const tc_chunked_segment *origin, size_t series)
{
    tc_segment_entry entry = *tc_segment_entry_of(origin->segment);
    const tc_sort_key *order = tc_segment_order(origin->segment).keys;
    for (size_t i = 0; i < origin->chunk_list.key_count; i++) {
        const tc_vector *keys = &self->key_runs.keys.batch.columns[i];
        const void *value = tc_vector_at(keys, series);
        const unsigned flags =
            tc_vector_is_null(keys, series) ? TC_ZONE_HAS_NULL : TC_ZONE_HAS_NOT_NULL;
        self->summaries[order[i].column].zone_map = (tc_zone_map){flags, value, value};
    }
    entry.columns = self->summaries;
    return tc_stored_input_keeps(&self->search.runs->input, &entry);
}

/* The whole of a series, once its chunks are seen to fit it. */
static tc_status take_series(finder *self, tc_chunked_segment *origin, size_t series,
                             tc_sorted_run *out, tc_error *err)
{
    const tc_chunk_list *chunk_list = &origin->chunk_list;
    const uint32_t all[] = {0, tc_segment_entry_of(origin->segment)->rows};
    const uint32_t *ends = chunk_list->key_count > 0 ? self->key_runs.starts + series : all;
    const tc_chunk *first = &chunk_list->chunks[tc_chunk_list_find(chunk_list, ends[0])];
    const tc_chunk *last = &chunk_list->chunks[tc_chunk_list_find(chunk_list, ends[1] - 1)];
    bool fits = first->first_row == ends[0] && last->first_row + last->rows == ends[1];
    for (const tc_chunk *chunk = first; chunk < last; chunk++)
        fits &= chunk->last_time < chunk[1].first_time;
    *out = (tc_sorted_run){origin, ends[0], ends[1] - ends[0], .first_time = first->first_time,
                           .last_time = last->last_time};
    return fits ? TC_OK : tc_chunk_list_damaged(&self->search.reader, err);
}

static tc_status add_series(finder *self, tc_chunked_segment *origin, size_t series, tc_error *err)
{
    tc_sorted_run_search *search = &self->search;
    tc_sorted_runs *runs = search->runs;
    tc_sorted_run rest, early, kept;
    TC_TRY(take_series(self, origin, series, &rest, err));
    TC_TRY(tc_sorted_run_cut(search, &rest, runs->input.first_time, &early, err));
    TC_TRY(tc_sorted_run_cut_after(search, &rest, runs->input.last_time, &kept, err));
    if (kept.rows == 0)
        return TC_OK;
    const tc_batch key = {1, runs->node->table_function.call.key_count, self->key_cells};
    for (size_t i = 0; i < key.width; i++)
        key.columns[i] =
            tc_vector_from(&self->key_runs.keys.batch.columns[self->key_places[i]], series);
    TC_TRY(tc_key_table_add(runs->keys, &key, &kept.key, err));
    return tc_sorted_run_add(search, &runs->list, kept, err);
}

/* Leaves *is_added false, having added nothing, for a segment that must be read. */
static tc_status add_segment(finder *self, const tc_segment_entry *entry, bool *is_added,
                             tc_error *err)
{
    tc_sorted_runs *runs = self->search.runs;
    tc_segment_reader *reader = &self->search.reader;
    tc_chunked_segment *origin = &runs->segments[runs->segment_count++];
    *is_added = false;
    TC_TRY(tc_segment_open(reader, entry, &origin->segment, err));
    TC_TRY(tc_chunk_list_read(reader, origin->segment, runs->input.payload[0], &runs->arena,
                              &origin->chunk_list, err));
    if (origin->chunk_list.count == 0 || !place_keys(self, origin))
        return TC_OK;
    tc_key_runs_release(&self->key_runs);
    if (origin->chunk_list.key_count > 0)
        TC_TRY(tc_key_runs_read(reader, origin->segment, origin->chunk_list.key_count,
                                &self->key_runs, err));
    const size_t count = origin->chunk_list.key_count > 0 ? self->key_runs.keys.batch.rows : 1;
    if (count == 0)
        return tc_chunk_list_damaged(reader, err);
    memcpy(self->summaries, entry->columns,
           runs->input.table->table.schema.count * sizeof *self->summaries);
    for (size_t series = 0; series < count; series++)
        if (keeps_of_series(self, origin, series) == TC_KEEPS_SOME)
            return TC_OK;

    *is_added = true;
    self->stats_bytes += origin->chunk_list.count * runs->payload.count * sizeof(tc_chunk_stats);
    origin->chunk_stats =
        tc_arena_alloc(&runs->arena, runs->payload.count, sizeof *origin->chunk_stats, err);
    if (!origin->chunk_stats)
        return TC_ERR_MEMORY;
    for (size_t series = 0; series < count; series++)
        if (keeps_of_series(self, origin, series) == TC_KEEPS_RANGE)
            TC_TRY(add_series(self, origin, series, err));
    return TC_OK;
}

static bool may_matter(const tc_stored_input *input, const tc_segment_entry *entry)
{
    return tc_stored_input_keeps(input, entry) != TC_KEEPS_NONE;
}

/* What is kept here cannot spill, and must leave room for a sort. */
static bool is_worthwhile(const finder *self)
{
    const tc_sorted_runs *runs = self->search.runs;
    const size_t later = self->stats_bytes + 4 * runs->list.count * sizeof(tc_sorted_run);
    return self->unsorted_rows <= self->rows / TC_ROWS_PER_SORTED_ROW &&
           tc_memory_can_hold(runs->context->memory, later);
}

static tc_status add_segments(finder *self, tc_error *err)
{
    const tc_sorted_runs *runs = self->search.runs;
    const tc_segment_list list = self->selected;
    self->rows = self->unsorted_rows = runs->input.other_rows;
    for (size_t i = 0; i < list.count; i++)
        self->rows += may_matter(&runs->input, list.items[i]) ? list.items[i]->rows : 0;
    for (size_t i = 0; i < list.count && !self->search.gives_up; i++) {
        const tc_segment_entry *entry = list.items[i];
        bool is_added = false;
        if (!may_matter(&runs->input, entry))
            continue;
        TC_TRY(tc_context_check(runs->context, err));
        if (entry->rows >= TC_PAGE_ROWS)
            TC_TRY(add_segment(self, entry, &is_added, err));
        if (!is_added) {
            self->unsorted[self->unsorted_count++] = entry;
            self->unsorted_rows += entry->rows;
        }
        self->search.gives_up = !is_worthwhile(self);
    }
    self->search.gives_up |= !is_worthwhile(self);
    return TC_OK;
}

static tc_status describe_rows(tc_sorted_run_search *search, tc_error *err)
{
    tc_sorted_runs *runs = search->runs;
    const tc_table_call *call = &runs->node->table_function.call;
    const tc_table_call_binding *binding = &runs->node->table_function.binding;
    const uint32_t width = (uint32_t)binding->payload_count;
    tc_field *fields = tc_arena_alloc(&runs->arena, width + 1, sizeof *fields, err);
    tc_sort_key *order = tc_arena_alloc(&runs->arena, width + 1, sizeof *order, err);
    if (!fields || !order)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < width; i++) {
        fields[i] = call->input->fields[binding->payload[i]];
        order[i + 1].column = i;
    }
    fields[width] = (tc_field){"key", TC_TYPE(INT32)};
    order[0].column = width;
    runs->payload = (tc_schema){width, fields};
    search->keyed = (tc_schema){width + 1, fields};
    search->keyed_order = (tc_ordering){width + 1, order};

    tc_schema keys;
    TC_TRY(tc_schema_pick(call->input, call->keys, call->key_count, &runs->arena, &keys, err));
    TC_TRY(tc_key_table_create(runs->context->memory, &keys, &runs->keys, err));
    return tc_builder_init(&search->cut_times, runs->context->memory, &(tc_schema){1, fields}, err);
}

static tc_status find(finder *self, tc_error *err)
{
    tc_sorted_runs *runs = self->search.runs;
    const tc_stored_table *table = runs->input.table;
    const size_t key_count = runs->node->table_function.call.key_count;
    tc_arena *arena = &runs->arena;
    TC_TRY(tc_stored_table_select(table, runs->input.condition, arena, &self->selected, err));
    runs->segments = tc_arena_alloc(arena, self->selected.count, sizeof(tc_chunked_segment), err);
    self->unsorted = tc_arena_alloc(arena, self->selected.count, sizeof(tc_segment_entry *), err);
    self->key_places = tc_arena_alloc(arena, key_count, sizeof *self->key_places, err);
    self->key_cells = tc_arena_alloc(arena, key_count, sizeof *self->key_cells, err);
    self->summaries =
        tc_arena_alloc(arena, table->table.schema.count, sizeof *self->summaries, err);
    if (!runs->segments || !self->unsorted || !self->key_places || !self->key_cells ||
        !self->summaries)
        return TC_ERR_MEMORY;
    TC_TRY(describe_rows(&self->search, err));
    TC_TRY(add_segments(self, err));
    const bool are_few =
        self->unsorted_rows <= TC_MAX(self->rows / TC_PAGE_ROWS / 4, FEW_UNSORTED_ROWS);
    if (!self->search.gives_up && self->unsorted_rows > 0)
        TC_TRY(tc_sorted_runs_add_unsorted(
            &self->search, (tc_segment_list){self->unsorted, self->unsorted_count}, are_few, err));
    return self->search.gives_up ? TC_OK : tc_sorted_runs_merge_overlaps(&self->search, err);
}

tc_status tc_sorted_runs_find(tc_sorted_runs *runs, bool *found, tc_error *err)
{
    tc_context *context = runs->context;
    *found = false;
    runs->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    runs->arena.memory = context->memory;
    TC_TRY(tc_stored_input_find(runs->node, &runs->arena, &runs->input, err));
    const tc_stored_table *table = runs->input.table;
    if (tc_stored_table_rows(table) == 0)
        return TC_OK;

    finder self = {.search = {.runs = runs, .reader = tc_segment_reader_of(context, table)}};
    const uint64_t pages_before = context->counters.pages_total;
    const tc_status status = find(&self, err);
    *found = status == TC_OK && !self.search.gives_up;
    /* In place of what the scan of the unsorted segments counted. */
    context->counters.pages_total =
        pages_before + (*found ? tc_stored_table_pages(table) * runs->input.scan->schema.count : 0);
    tc_key_runs_release(&self.key_runs);
    tc_sorter_destroy(self.search.sorter);
    tc_builder_release(&self.search.cut_times);
    tc_segment_reader_release(&self.search.reader);
    return status;
}

void tc_sorted_runs_release(tc_sorted_runs *runs)
{
    for (size_t i = 0; i < runs->segment_count; i++)
        tc_segment_close(runs->segments[i].segment);
    tc_spool_destroy(runs->spool);
    tc_key_table_destroy(runs->keys);
    tc_free(runs->list.items);
    tc_arena_release(&runs->arena);
}

tc_status tc_sorted_runs_chunk_stats(tc_sorted_runs *runs, tc_segment_reader *reader,
                                     tc_chunked_segment *origin, uint32_t column,
                                     const tc_chunk_stats **out, tc_error *err)
{
    static const tc_chunk_stats none;
    const tc_chunk_stats *chunk_stats = origin->chunk_stats[column];
    tc_status status = TC_OK;
    if (!chunk_stats) {
        pthread_mutex_lock(&runs->lock);
        if (!(chunk_stats = origin->chunk_stats[column]))
            status =
                tc_chunk_stats_read(reader, origin->segment, &origin->chunk_list,
                                    runs->input.payload[column], &runs->arena, &chunk_stats, err);
        if (status == TC_OK)
            origin->chunk_stats[column] = chunk_stats ? chunk_stats : &none;
        pthread_mutex_unlock(&runs->lock);
    }
    *out = chunk_stats == &none ? NULL : chunk_stats;
    return status;
}
