/* Grouping in stored order. A first pass looks at the chunks of each series without reading their
 * values, and puts the rows that may pass the filter into one of three classes:
 *
 * - Whole chunks that pass it and lie in one bucket become aggregate states, made from their
 *   statistics. A bucket never falls with time, so it is enough that a chunk's ends share it.
 * - Other rows that surely pass are scanned without the filter.
 * - The rest are scanned and filtered, among them all segments that have no chunks.
 *
 * All three meet in one aggregator, so it does not matter how segments overlap. Scanned rows arrive
 * in runs of one group, which its table looks up and adds at once. */
#include "exec/series/ordered_groups.h"

#include "base/parallel.h"
#include "exec/aggregate/aggregator.h"
#include "exec/operators/operators.h"
#include "exec/series/chunk_states.h"
#include "exec/series/time_range_keys.h"
#include "functions/aggregate/state.h"
#include "plan/tree.h"

/* The first pass takes another thread for so many pages. */
#define LANE_PAGES 1024
#define STATE_ROWS 64

typedef struct {
    tc_row_ranges certain, doubtful;
} rows_to_scan;

typedef struct {
    tc_context *context;
    const tc_plan *node;
    tc_series_input input;
    tc_arena arena;
    bool uses_statistics; /* they answer all calls; only then are the next two set */
    uint32_t *columns;    /* of the table, by call */
    tc_schema states;
    tc_aggregator *aggregator;
    tc_row_ranges ranges; /* that a scan would read */
    unsigned lane_count;
    rows_to_scan *left; /* by lane */
} grouping;

/* One lane of the first pass. */
typedef struct {
    const grouping *job;
    unsigned lane;
    tc_series_walk walk;
    tc_time_range_keys keys;
    const tc_chunk_stats **stats; /* by call, for the segment at hand; NULL until it is needed */
    size_t first, end;            /* chunks of one group, which wait for the group to end */
    tc_builder states;
    tc_buffer form;
} classifier;

/* Otherwise the chunks alone answer the call. */
static bool needs_stats(const classifier *self, size_t call)
{
    const grouping *job = self->job;
    const uint32_t column = job->columns[call];
    return job->node->aggregate.calls[call].kind->tag == TC_STATE_COUNT
               ? self->walk.range.entry->columns[column].null_count > 0
               : column != job->input.query.time_column;
}

static tc_status read_stats(classifier *self, tc_error *err)
{
    tc_series_walk *walk = &self->walk;
    const uint32_t *columns = self->job->columns;
    const size_t count = self->job->node->aggregate.call_count;
    if (!(self->stats = tc_arena_alloc(&walk->arena, count, sizeof *self->stats, err)))
        return TC_ERR_MEMORY;
    for (size_t call = 0; call < count; call++) {
        if (!needs_stats(self, call))
            continue;
        for (size_t other = 0; other < call && !self->stats[call]; other++)
            self->stats[call] = columns[other] == columns[call] ? self->stats[other] : NULL;
        if (!self->stats[call])
            TC_TRY(tc_chunk_stats_read(&walk->reader, walk->segment, &walk->chunk_list,
                                       columns[call], &walk->arena, &self->stats[call], err));
    }
    return TC_OK;
}

static bool has_answers(const classifier *self, size_t chunk)
{
    const tc_aggregation *aggregation = &self->job->node->aggregate;
    bool has = true;
    for (size_t call = 0; has && call < aggregation->call_count; call++)
        has = self->stats[call]
                  ? tc_chunk_stats_answer(&self->stats[call][chunk], &aggregation->calls[call])
                  : !needs_stats(self, call);
    return has;
}

static tc_status merge_states(classifier *self, tc_error *err)
{
    if (self->states.batch.rows == 0)
        return TC_OK;
    TC_TRY(tc_aggregator_merge(self->job->aggregator, self->lane, &self->states.batch, err));
    tc_builder_clear(&self->states);
    return TC_OK;
}

/* For chunks [first, end) of the waiting ones. The keys that were computed last are theirs. */
static tc_status summarize(classifier *self, size_t first, size_t end, tc_error *err)
{
    const tc_aggregation *aggregation = &self->job->node->aggregate;
    tc_builder *states = &self->states;
    const size_t row = states->batch.rows;
    TC_TRY(tc_builder_reserve(states, row + 1, err));
    for (size_t i = 0; i < aggregation->key_count; i++)
        TC_TRY(tc_builder_put(states, i, row, &self->keys.keys.batch.columns[i], NULL, 1, err));
    for (size_t call = 0; call < aggregation->call_count; call++) {
        tc_buffer_clear(&self->form);
        TC_TRY(tc_chunks_save_state(&aggregation->calls[call], self->walk.chunk_list.chunks + first,
                                    self->stats[call] ? self->stats[call] + first : NULL,
                                    end - first, &self->form, err));
        tc_string *cell = tc_vector_at(&states->batch.columns[aggregation->key_count + call], row);
        TC_TRY(tc_type_keep(TC_STATE_TYPE, &self->form, &states->strings, cell, err));
    }
    return ++states->batch.rows < STATE_ROWS ? TC_OK : merge_states(self, err);
}

static tc_row_range rows_of(const tc_series_walk *walk, size_t first, size_t end)
{
    const tc_chunk *chunks = walk->chunk_list.chunks;
    return (tc_row_range){walk->range.entry, chunks[first].first_row,
                          chunks[end - 1].first_row + chunks[end - 1].rows};
}

static tc_status leave(const classifier *self, tc_row_range rows, bool are_certain, tc_error *err)
{
    rows_to_scan *left = &self->job->left[self->lane];
    return tc_row_ranges_add(self->job->context->memory,
                             are_certain ? &left->certain : &left->doubtful, rows, err);
}

/* Ends the group of the waiting chunks. If they hold less than a page of rows, they are scanned
 * with their neighbours, whose page is read anyway. */
static tc_status flush_group(classifier *self, tc_error *err)
{
    const tc_series_walk *walk = &self->walk;
    size_t first = self->first;
    const size_t end = self->first = self->end;
    if (first == end)
        return TC_OK;
    const tc_row_range rows = rows_of(walk, first, end);
    if (rows.end - rows.first < TC_PAGE_ROWS && (first > walk->first || end < walk->end))
        return leave(self, rows, true, err);
    if (!self->stats)
        TC_TRY(read_stats(self, err));
    for (size_t next = first; first < end; first = next) {
        const bool are_answered = has_answers(self, first);
        while (next < end && has_answers(self, next) == are_answered)
            next++;
        TC_TRY(are_answered ? summarize(self, first, next, err)
                            : leave(self, rows_of(walk, first, next), true, err));
    }
    return TC_OK;
}

/* Whether the chunks from `first` to `last` lie in one group. */
static tc_status share_group(classifier *self, size_t first, size_t last, bool *out, tc_error *err)
{
    const tc_chunk *chunks = self->walk.chunk_list.chunks;
    TC_TRY(tc_time_range_keys_compute(&self->keys, chunks[first].first_time, chunks[last].last_time,
                                      err));
    *out = tc_time_range_keys_agree(&self->keys);
    return TC_OK;
}

static tc_status classify_chunk(classifier *self, size_t chunk, tc_error *err)
{
    tc_chunk_part part;
    TC_TRY(tc_series_walk_part(&self->walk, chunk, &part, err));
    const bool is_whole =
        self->job->uses_statistics && part.is_certain &&
        part.rows.end - part.rows.first == self->walk.chunk_list.chunks[chunk].rows;
    bool waits = false;
    if (is_whole && self->first < self->end)
        TC_TRY(share_group(self, self->first, chunk, &waits, err));
    if (!waits) {
        TC_TRY(flush_group(self, err));
        self->first = chunk;
        if (is_whole)
            TC_TRY(share_group(self, chunk, chunk, &waits, err));
    }
    self->end = chunk + waits;
    return waits ? TC_OK : leave(self, part.rows, part.is_certain, err);
}

static tc_status classify_range(classifier *self, tc_row_range range, tc_error *err)
{
    const grouping *job = self->job;
    tc_series_walk *walk = &self->walk;
    const rows_to_scan *left = &job->left[self->lane];
    /* The lists cannot spill, and a whole range takes one item. */
    const bool has_room = tc_row_ranges_are_few(
        job->context, (left->certain.count + left->doubtful.count) * job->lane_count);
    if (has_room)
        TC_TRY(tc_series_walk_open(walk, range, err));
    if (!has_room || walk->series_count == 0)
        return leave(self, range, false, err);
    self->stats = NULL;
    for (size_t series = 0; series < walk->series_count; series++) {
        TC_TRY(tc_series_walk_turn(walk, series, err));
        if (walk->first < walk->end && job->uses_statistics)
            TC_TRY(tc_time_range_keys_turn(&self->keys, walk, err));
        for (size_t chunk = walk->first; chunk < walk->end; chunk++)
            TC_TRY(classify_chunk(self, chunk, err));
        TC_TRY(flush_group(self, err));
    }
    return TC_OK;
}

static tc_status classify_share(classifier *self, tc_error *err)
{
    const grouping *job = self->job;
    TC_TRY(tc_series_walk_init(&self->walk, job->context, &job->input.query, err));
    if (job->uses_statistics) {
        TC_TRY(tc_time_range_keys_init(&self->keys, job->context, &job->input, 0,
                                       job->node->aggregate.key_count, err));
        TC_TRY(tc_builder_init(&self->states, job->context->memory, &job->states, err));
    }
    const size_t count = job->ranges.count, end = count * (self->lane + 1) / job->lane_count;
    for (size_t i = count * self->lane / job->lane_count; i < end; i++)
        TC_TRY(classify_range(self, job->ranges.items[i], err));
    return merge_states(self, err);
}

static tc_status classify(void *shared, unsigned lane, tc_error *err)
{
    const grouping *job = shared;
    classifier self = {job, lane, .form.memory = job->context->memory};
    const tc_status status = classify_share(&self, err);
    tc_series_walk_release(&self.walk);
    tc_time_range_keys_release(&self.keys);
    tc_builder_release(&self.states);
    tc_buffer_release(&self.form);
    return status;
}

/* Joins the lanes' lists of one class, and gives their rows to the aggregator. */
static tc_status scan(const grouping *job, bool are_certain, tc_error *err)
{
    tc_context *context = job->context;
    tc_row_ranges *all = are_certain ? &job->left->certain : &job->left->doubtful;
    for (const rows_to_scan *left = job->left + 1; left < job->left + job->lane_count; left++) {
        const tc_row_ranges *own = are_certain ? &left->certain : &left->doubtful;
        for (size_t i = 0; i < own->count; i++)
            TC_TRY(tc_row_ranges_add(context->memory, all, own->items[i], err));
    }
    if (all->count == 0)
        return TC_OK;
    tc_scan_request request = tc_plan_scan_request(job->input.scan, (tc_split){0, 1});
    if (are_certain)
        request.condition = NULL;
    tc_source *rows;
    TC_TRY(tc_stored_scan_ranges(job->input.query.table, context, &request, *all, &rows, err));
    if (job->input.filter && !are_certain)
        TC_TRY(tc_filter_project_open(context, job->input.filter, rows, &rows, err));
    if (job->input.project)
        TC_TRY(tc_filter_project_open(context, job->input.project, rows, &rows, err));
    return tc_aggregator_drain(job->aggregator, rows, err);
}

static tc_status describe_states(grouping *job, tc_error *err)
{
    const tc_aggregation *aggregation = &job->node->aggregate;
    const tc_schema *output = &job->node->schema;
    tc_field *fields = tc_arena_alloc(&job->arena, output->count, sizeof *fields, err);
    job->columns = tc_arena_alloc(&job->arena, aggregation->call_count, sizeof(uint32_t), err);
    if (!fields || !job->columns)
        return TC_ERR_MEMORY;
    memcpy(fields, output->fields, output->count * sizeof *fields);
    for (size_t call = 0; call < aggregation->call_count; call++) {
        fields[aggregation->key_count + call].type = TC_STATE_TYPE;
        job->columns[call] = tc_call_statistics_column(&job->input, &aggregation->calls[call]);
    }
    job->states = (tc_schema){output->count, fields};
    return TC_OK;
}

static tc_status group(grouping *job, tc_split split, tc_error *err)
{
    tc_context *context = job->context;
    const tc_scan_request request = tc_plan_scan_request(job->input.scan, split);
    TC_TRY(tc_stored_list_ranges(job->input.query.table, context, &request, &job->ranges, err));
    uint64_t pages = 0;
    for (size_t i = 0; i < job->ranges.count; i++)
        pages += tc_pages_for(job->ranges.items[i].end - job->ranges.items[i].first);
    const unsigned lanes = (unsigned)TC_MIN(context->threads, pages / LANE_PAGES + 1);
    if (!(job->left = tc_arena_alloc(&job->arena, lanes, sizeof *job->left, err)))
        return TC_ERR_MEMORY;
    job->lane_count = lanes;
    job->uses_statistics = tc_calls_have_statistics(&job->input, &job->node->aggregate);
    if (job->uses_statistics)
        TC_TRY(describe_states(job, err));
    TC_TRY(tc_aggregator_create(context, job->node, context->threads, &job->aggregator, err));
    TC_TRY(tc_parallel(context->memory, lanes, classify, job, err));
    TC_TRY(scan(job, true, err));
    return scan(job, false, err);
}

tc_status tc_ordered_groups_open(tc_context *context, const tc_plan *node, tc_split split,
                                 tc_source **out, tc_error *err)
{
    grouping job = {context, node, .arena.memory = context->memory};
    *out = NULL;
    if (!tc_ordered_groups_find(node, context->zone, &job.input))
        return TC_OK;
    const tc_status status = group(&job, split, err);
    for (unsigned i = 0; i < job.lane_count; i++) {
        tc_free(job.left[i].certain.items);
        tc_free(job.left[i].doubtful.items);
    }
    tc_free(job.ranges.items);
    tc_arena_release(&job.arena);
    if (status == TC_OK)
        return tc_aggregator_finish(job.aggregator, out, err);
    tc_aggregator_destroy(job.aggregator);
    return status;
}
