/* Sampling from page statistics. A segment that is sorted by key and time stores each series as
 * chunks, each with its range of time and statistics of its values. So a series in such a
 * segment is a sorted run that is known without reading its values, and a partition is a list of
 * runs. The samplers look at each chunk's statistics (exec/stored/chunk_reader.h), and read only
 * the chunks that can hold a pick. The picks are the same as those of a full scan.
 *
 * Other rows are "unsorted": those of the memtable, of segments that are small or ordered
 * otherwise, and of segments whose statistics cannot decide the filter. They are read and sorted
 * into a spool, along with any parts of runs that overlap in time
 * (exec/stored/merge_overlaps.c). If more than about a quarter of the rows would need sorting,
 * or the runs do not fit in memory, the caller scans instead. */
#include "exec/strand_search.h"
#include "store/pruning.h"
#include "store/stretches.h"

/* Up to this many unsorted rows are cheap, even if a page is read for each. */
#define FEW_LOOSE_ROWS 256

typedef struct {
    tc_strand_search search;
    tc_segment_entry *loose;
    size_t loose_count;
    uint64_t rows, loose_rows; /* of the segments that the filter leaves, and the other rows */
    size_t digest_bytes;       /* that may be read later */
    /* For the segment at hand. */
    tc_stretches stretches;
    uint32_t *key_places; /* of the call's keys among the key runs' */
    tc_vector *key_cells;
    tc_column_summary *summaries;
} finder;

/* False if a series may hold rows of several partitions. */
static bool place_keys(finder *self, const tc_tiled_segment *home)
{
    const tc_strands *strands = self->search.strands;
    const tc_sort_key *order = tc_segment_order(home->segment).keys;
    for (size_t i = 0; i < strands->node->set.call.key_count; i++) {
        uint32_t place = 0;
        while (place < home->tiling.key_count && order[place].column != strands->input.keys[i])
            place++;
        if (place == home->tiling.key_count)
            return false;
        self->key_places[i] = place;
    }
    return true;
}

/* Judges a series as a segment in which each key column has just its value. */
static tc_keeping keeps_of_series(finder *self, const tc_tiled_segment *home, size_t series)
{
    tc_segment_entry entry = *tc_segment_entry_of(home->segment);
    const tc_sort_key *order = tc_segment_order(home->segment).keys;
    for (size_t i = 0; i < home->tiling.key_count; i++) {
        const tc_vector *keys = &self->stretches.keys.batch.columns[i];
        const void *value = tc_vector_at(keys, series);
        const unsigned flags =
            tc_vector_is_null(keys, series) ? TC_ZONE_HAS_NULL : TC_ZONE_HAS_NOT_NULL;
        self->summaries[order[i].column].zone_map = (tc_zone_map){flags, value, value};
    }
    entry.columns = self->summaries;
    return tc_stored_input_keeps(&self->search.strands->input, &entry);
}

/* The whole of a series, once its chunks are seen to fit it. */
static tc_status take_series(finder *self, tc_tiled_segment *home, size_t series, tc_strand *out,
                             tc_error *err)
{
    const tc_tiling *tiling = &home->tiling;
    const uint32_t all[] = {0, tc_segment_entry_of(home->segment)->rows};
    const uint32_t *ends = tiling->key_count > 0 ? self->stretches.starts + series : all;
    const tc_tile *first = &tiling->tiles[tc_tiling_find(tiling, ends[0])];
    const tc_tile *last = &tiling->tiles[tc_tiling_find(tiling, ends[1] - 1)];
    bool fits = first->first_row == ends[0] && last->first_row + last->rows == ends[1];
    for (const tc_tile *tile = first; tile < last; tile++)
        fits &= tile->last_time < tile[1].first_time;
    *out = (tc_strand){home, ends[0], ends[1] - ends[0], .first_time = first->first_time,
                       .last_time = last->last_time};
    return fits ? TC_OK : tc_tiling_damaged(&self->search.reader, err);
}

static tc_status add_series(finder *self, tc_tiled_segment *home, size_t series, tc_error *err)
{
    tc_strand_search *search = &self->search;
    tc_strands *strands = search->strands;
    tc_strand rest, early, kept;
    TC_TRY(take_series(self, home, series, &rest, err));
    TC_TRY(tc_strand_cut(search, &rest, strands->input.first_time, &early, err));
    TC_TRY(tc_strand_cut_after(search, &rest, strands->input.last_time, &kept, err));
    if (kept.rows == 0)
        return TC_OK;
    const tc_batch key = {1, strands->node->set.call.key_count, self->key_cells};
    for (size_t i = 0; i < key.width; i++)
        key.columns[i] =
            tc_vector_from(&self->stretches.keys.batch.columns[self->key_places[i]], series);
    TC_TRY(tc_key_table_add(strands->keys, &key, &kept.key, err));
    return tc_strand_add(search, &strands->list, kept, err);
}

/* Leaves *is_added false, having added nothing, for a segment that must be read. */
static tc_status add_segment(finder *self, const tc_segment_entry *entry, bool *is_added,
                             tc_error *err)
{
    tc_strands *strands = self->search.strands;
    tc_segment_reader *reader = &self->search.reader;
    tc_tiled_segment *home = &strands->segments[strands->segment_count++];
    *is_added = false;
    TC_TRY(tc_segment_open(reader, entry, &home->segment, err));
    TC_TRY(tc_tiling_read(reader, home->segment, strands->input.payload[0], &strands->arena,
                          &home->tiling, err));
    if (home->tiling.count == 0 || !place_keys(self, home))
        return TC_OK;
    tc_stretches_release(&self->stretches);
    if (home->tiling.key_count > 0)
        TC_TRY(tc_stretches_read(reader, home->segment, home->tiling.key_count, &self->stretches,
                                 err));
    const size_t count = home->tiling.key_count > 0 ? self->stretches.keys.batch.rows : 1;
    if (count == 0)
        return tc_tiling_damaged(reader, err);
    memcpy(self->summaries, entry->columns,
           strands->input.table->table.schema.count * sizeof *self->summaries);
    for (size_t series = 0; series < count; series++)
        if (keeps_of_series(self, home, series) == TC_KEEPS_SOME)
            return TC_OK;

    *is_added = true;
    self->digest_bytes += home->tiling.count * strands->payload.count * sizeof(tc_digest);
    home->digests =
        tc_arena_alloc(&strands->arena, strands->payload.count, sizeof *home->digests, err);
    if (!home->digests)
        return TC_ERR_MEMORY;
    for (size_t series = 0; series < count; series++)
        if (keeps_of_series(self, home, series) == TC_KEEPS_RANGE)
            TC_TRY(add_series(self, home, series, err));
    return TC_OK;
}

static bool may_matter(const tc_stored_input *input, const tc_shard_set *shards,
                       const tc_segment_entry *entry)
{
    return tc_shard_set_has(shards, entry->place.shard) &&
           tc_stored_input_keeps(input, entry) != TC_KEEPS_NONE;
}

/* What is kept here cannot spill, and must leave room for a sort. */
static bool is_worthwhile(const finder *self)
{
    const tc_strands *strands = self->search.strands;
    const size_t later = self->digest_bytes + 4 * strands->list.count * sizeof(tc_strand);
    return self->loose_rows <= self->rows / TC_ROWS_PER_SORTED_ROW &&
           tc_memory_can_hold(strands->context->memory, later);
}

static tc_status add_segments(finder *self, tc_error *err)
{
    const tc_strands *strands = self->search.strands;
    const tc_stored_table *table = strands->input.table;
    const tc_segment_entry *end = table->segments + table->segment_count;
    const tc_shard_set shards = tc_shards_to_read(&table->definition, strands->input.condition);
    self->rows = self->loose_rows = strands->input.other_rows;
    for (const tc_segment_entry *entry = table->segments; entry < end; entry++)
        self->rows += may_matter(&strands->input, &shards, entry) ? entry->rows : 0;
    for (const tc_segment_entry *entry = table->segments; entry < end && !self->search.gives_up;
         entry++) {
        bool is_added = false;
        if (!may_matter(&strands->input, &shards, entry))
            continue;
        TC_TRY(tc_context_check(strands->context, err));
        if (entry->rows >= TC_PAGE_ROWS)
            TC_TRY(add_segment(self, entry, &is_added, err));
        if (!is_added) {
            self->loose[self->loose_count++] = *entry;
            self->loose_rows += entry->rows;
        }
        self->search.gives_up = !is_worthwhile(self);
    }
    self->search.gives_up |= !is_worthwhile(self);
    return TC_OK;
}

static tc_status describe_rows(tc_strand_search *search, tc_error *err)
{
    tc_strands *strands = search->strands;
    const tc_set_call *call = &strands->node->set.call;
    const tc_set_binding *binding = &strands->node->set.binding;
    const uint32_t width = (uint32_t)binding->payload_count;
    tc_field *fields = tc_arena_alloc(&strands->arena, width + 1, sizeof *fields, err);
    tc_sort_key *order = tc_arena_alloc(&strands->arena, width + 1, sizeof *order, err);
    if (!fields || !order)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < width; i++) {
        fields[i] = call->input->fields[binding->payload[i]];
        order[i + 1].column = i;
    }
    fields[width] = (tc_field){"key", TC_TYPE(INT32)};
    order[0].column = width;
    strands->payload = (tc_schema){width, fields};
    search->keyed = (tc_schema){width + 1, fields};
    search->keyed_order = (tc_ordering){width + 1, order};

    tc_schema keys;
    TC_TRY(tc_schema_pick(call->input, call->keys, call->key_count, &strands->arena, &keys, err));
    TC_TRY(tc_key_table_create(strands->context->memory, &keys, &strands->keys, err));
    return tc_builder_init(&search->cut_times, strands->context->memory, &(tc_schema){1, fields},
                           err);
}

static tc_status find(finder *self, tc_error *err)
{
    tc_strands *strands = self->search.strands;
    const tc_stored_table *table = strands->input.table;
    const size_t key_count = strands->node->set.call.key_count;
    tc_arena *arena = &strands->arena;
    strands->segments = tc_arena_alloc(arena, table->segment_count, sizeof(tc_tiled_segment), err);
    self->loose = tc_arena_take(arena, table->segment_count * sizeof *self->loose, 16, err);
    self->key_places = tc_arena_alloc(arena, key_count, sizeof *self->key_places, err);
    self->key_cells = tc_arena_alloc(arena, key_count, sizeof *self->key_cells, err);
    self->summaries =
        tc_arena_alloc(arena, table->table.schema.count, sizeof *self->summaries, err);
    if (!strands->segments || !self->loose || !self->key_places || !self->key_cells ||
        !self->summaries)
        return TC_ERR_MEMORY;
    TC_TRY(describe_rows(&self->search, err));
    TC_TRY(add_segments(self, err));
    const bool are_few = self->loose_rows <= TC_MAX(self->rows / TC_PAGE_ROWS / 4, FEW_LOOSE_ROWS);
    if (!self->search.gives_up && self->loose_rows > 0)
        TC_TRY(tc_strands_add_loose(&self->search, self->loose, self->loose_count, are_few, err));
    return self->search.gives_up ? TC_OK : tc_strands_untangle(&self->search, err);
}

tc_status tc_strands_find(tc_strands *strands, bool *found, tc_error *err)
{
    tc_context *context = strands->context;
    *found = false;
    strands->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    strands->arena.memory = context->memory;
    TC_TRY(tc_stored_input_find(strands->node, &strands->arena, &strands->input, err));
    const tc_stored_table *table = strands->input.table;
    if (!table || !table->uses_statistics || table->segment_count == 0)
        return TC_OK;

    finder self = {.search = {.strands = strands, .reader = tc_segment_reader_of(context, table)}};
    const uint64_t pages_before = context->counters.pages_total;
    const tc_status status = find(&self, err);
    *found = status == TC_OK && !self.search.gives_up;
    /* In place of what the scan of the unsorted segments counted. */
    context->counters.pages_total =
        pages_before +
        (*found ? tc_stored_table_pages(table) * strands->input.scan->schema.count : 0);
    tc_stretches_release(&self.stretches);
    tc_sorter_destroy(self.search.sorter);
    tc_builder_release(&self.search.cut_times);
    tc_segment_reader_release(&self.search.reader);
    return status;
}

void tc_strands_release(tc_strands *strands)
{
    for (size_t i = 0; i < strands->segment_count; i++)
        tc_segment_close(strands->segments[i].segment);
    tc_spool_destroy(strands->spool);
    tc_key_table_destroy(strands->keys);
    tc_free(strands->list.items);
    tc_arena_release(&strands->arena);
}

tc_status tc_strands_digests(tc_strands *strands, tc_segment_reader *reader, tc_tiled_segment *home,
                             uint32_t column, const tc_digest **out, tc_error *err)
{
    static const tc_digest none;
    const tc_digest *digests = home->digests[column];
    tc_status status = TC_OK;
    if (!digests) {
        pthread_mutex_lock(&strands->lock);
        if (!(digests = home->digests[column]))
            status =
                tc_digests_read(reader, home->segment, &home->tiling,
                                strands->input.payload[column], &strands->arena, &digests, err);
        if (status == TC_OK)
            home->digests[column] = digests ? digests : &none;
        pthread_mutex_unlock(&strands->lock);
    }
    *out = digests == &none ? NULL : digests;
    return status;
}
