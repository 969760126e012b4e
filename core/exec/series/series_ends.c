/* The search takes the segments from the latest, and each series in them from its last chunk. It
 * lists rows until it has enough that surely pass the filter. Their earliest time is then the
 * cutoff of that key, and its chunks in other segments are listed only if they reach it. Rows that
 * may fail the filter are listed but not counted, and a segment that is not in order is listed
 * whole. The query's own operators then run over the listed rows, and so decide ties as they always
 * do.
 *
 * For the first rows of each series, all of this is mirrored. */
#include "exec/series/series_ends.h"

#include "data/batch/key_table.h"
#include "exec/execute.h"
#include "plan/physical/series_input.h"
#include "plan/tree.h"

#define NO_CUTOFF INT64_MIN

typedef struct {
    tc_context *context;
    tc_series_ends ends;
    tc_split split;
    tc_arena arena;
    tc_condition counts; /* what a row must meet, beside the filter, to count */
    tc_series_walk walk;
    tc_row_ranges ranges, listed;
    tc_key_table *keys;
    tc_batch key;     /* of the series at hand */
    int64_t *cutoffs; /* by key, as merits */
    size_t key_count, capacity;
} search;

/* Higher for a time that lies nearer to the wanted end. */
static int64_t merit_of(const search *self, int64_t time)
{
    return self->ends.are_last ? time : ~time;
}

/* The keys cannot spill. Once they are many, a series has only the cutoff *spare. */
static tc_status find_cutoff(search *self, int64_t *spare, int64_t **out, tc_error *err)
{
    tc_memory *memory = self->context->memory;
    *out = spare;
    if (tc_key_table_bytes(self->keys) > tc_memory_limit(memory) / 16)
        return TC_OK;
    for (size_t i = 0; i < self->key.width; i++)
        self->key.columns[i] =
            tc_vector_from(&self->walk.key_runs.keys.batch.columns[i], self->walk.series);
    uint32_t number;
    TC_TRY(tc_key_table_add(self->keys, &self->key, &number, err));
    if (number == self->key_count) {
        TC_TRY(tc_grow(memory, &self->cutoffs, &self->capacity, number + 1, sizeof(int64_t), err));
        self->cutoffs[self->key_count++] = NO_CUTOFF;
    }
    *out = &self->cutoffs[number];
    return TC_OK;
}

/* Takes from *needed the times that the part surely has, and narrows it if it has more. */
static void count_times(const search *self, const tc_chunk *chunk, tc_chunk_part *part,
                        uint64_t *needed, int64_t *cutoff)
{
    const int64_t first = merit_of(self, part->first_time), last = merit_of(self, part->last_time);
    const uint32_t taken =
        chunk->has_repeats ? 1 : (uint32_t)TC_MIN(part->rows.end - part->rows.first, *needed);
    if (!chunk->has_repeats && self->ends.are_last)
        part->rows.first = part->rows.end - taken;
    else if (!chunk->has_repeats)
        part->rows.end = part->rows.first + taken;
    *needed -= taken;
    const int64_t reached = taken == 1 ? TC_MAX(first, last) : TC_MIN(first, last);
    if (*needed == 0)
        *cutoff = TC_MAX(*cutoff, reached);
}

static tc_status list_series(search *self, tc_error *err)
{
    tc_series_walk *walk = &self->walk;
    const bool are_last = self->ends.are_last;
    int64_t spare = NO_CUTOFF, *cutoff;
    TC_TRY(find_cutoff(self, &spare, &cutoff, err));
    uint64_t needed = self->ends.count;
    for (size_t i = 0; needed > 0 && i < walk->end - walk->first; i++) {
        const size_t number = are_last ? walk->end - 1 - i : walk->first + i;
        const tc_chunk *chunk = &walk->chunk_list.chunks[number];
        if (merit_of(self, are_last ? chunk->last_time : chunk->first_time) < *cutoff)
            break;
        tc_chunk_part part;
        unsigned counts = 0;
        TC_TRY(tc_series_walk_part(walk, number, &part, err));
        if (part.is_certain && part.rows.first < part.rows.end)
            TC_TRY(tc_series_walk_judge(walk, &self->counts, part.rows, &counts, err));
        if (counts == TC_MAY_BE_TRUE)
            count_times(self, chunk, &part, &needed, cutoff);
        TC_TRY(tc_row_ranges_add(self->context->memory, &self->listed, part.rows, err));
    }
    return TC_OK;
}

static tc_status list_range(search *self, tc_row_range range, tc_error *err)
{
    tc_series_walk *walk = &self->walk;
    const bool has_room = tc_row_ranges_are_few(self->context, self->listed.count);
    if (has_room)
        TC_TRY(tc_series_walk_open(walk, range, err));
    if (has_room && walk->series_count == 0)
        TC_TRY(tc_series_walk_cut(walk, err));
    if (!has_room || walk->series_count == 0)
        return tc_row_ranges_add(self->context->memory, &self->listed, range, err);
    for (size_t series = 0; series < walk->series_count; series++) {
        TC_TRY(tc_series_walk_turn(walk, series, err));
        if (walk->first < walk->end)
            TC_TRY(list_series(self, err));
    }
    return TC_OK;
}

/* A row counts for arg_max only if it has a value. */
static tc_status require_values(search *self, const tc_aggregation *aggregation, tc_error *err)
{
    const size_t most = aggregation->call_count;
    tc_condition *parts = tc_arena_alloc(&self->arena, 2 * most, sizeof *parts, err);
    if (!parts)
        return TC_ERR_MEMORY;
    self->counts.parts = parts;
    for (const tc_aggregate_call *call = aggregation->calls; call < aggregation->calls + most;
         call++) {
        if (!tc_call_skips_null_values(call))
            continue;
        tc_condition *is_null = &parts[most + self->counts.count];
        *is_null = (tc_condition){
            .kind = TC_CONDITION_IS_NULL,
            .column = tc_series_input_column(&self->ends.input, call->arguments->column)};
        parts[self->counts.count++] =
            (tc_condition){TC_CONDITION_NOT, .count = 1, .parts = is_null};
    }
    return TC_OK;
}

static tc_status create_keys(search *self, tc_error *err)
{
    const tc_series_query *query = &self->ends.input.query;
    const size_t width = query->key_count;
    tc_field *fields = tc_arena_alloc(&self->arena, width, sizeof *fields, err);
    self->key = (tc_batch){1, width, tc_arena_alloc(&self->arena, width, sizeof(tc_vector), err)};
    if (!fields || !self->key.columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < width; i++)
        fields[i] =
            query->table->table.schema.fields[query->table->definition.order.keys[i].column];
    return tc_key_table_create(self->context->memory, &(tc_schema){width, fields}, &self->keys,
                               err);
}

static tc_status list_ends(search *self, const tc_plan *node, tc_error *err)
{
    const tc_series_query *query = &self->ends.input.query;
    const tc_scan_request request = tc_plan_scan_request(self->ends.input.scan, self->split);
    TC_TRY(tc_series_walk_init(&self->walk, self->context, query, err));
    TC_TRY(create_keys(self, err));
    if (node->kind == TC_PLAN_AGGREGATE)
        TC_TRY(require_values(self, &node->aggregate, err));
    TC_TRY(tc_stored_list_ranges(query->table, self->context, &request, &self->ranges, err));
    tc_series_sort_ranges(query, self->ends.are_last, self->ranges);
    for (size_t i = 0; i < self->ranges.count; i++)
        TC_TRY(list_range(self, self->ranges.items[i], err));
    return TC_OK;
}

static tc_status scan_listed(void *job, const tc_plan *node, tc_source **out, tc_error *err)
{
    const search *self = job;
    const tc_series_input *input = &self->ends.input;
    if (node != input->scan)
        return TC_OK;
    const tc_scan_request request = tc_plan_scan_request(input->scan, self->split);
    return tc_stored_scan_ranges(input->query.table, self->context, &request, self->listed, out,
                                 err);
}

tc_status tc_series_ends_open(tc_context *context, const tc_plan *node, tc_split split,
                              tc_source **out, tc_error *err)
{
    search self = {context, .split = split, .arena.memory = context->memory,
                   .counts.kind = TC_CONDITION_AND};
    tc_series_ends_find(node, &self.ends);
    tc_status status = list_ends(&self, node, err);
    tc_series_walk_release(&self.walk);
    tc_key_table_destroy(self.keys);
    tc_free(self.cutoffs);
    tc_free(self.ranges.items);
    tc_arena_release(&self.arena);
    if (status == TC_OK)
        status =
            tc_execute_open(context, node->inputs[0],
                            &(tc_execution){.substitute = scan_listed, .self = &self}, out, err);
    tc_free(self.listed.items);
    return status;
}
