/* The ends of a chunk that surely passes the filter are times of real rows, so their buckets are
 * groups of the result. Among such times, the search finds one more bucket than the sort wants. A
 * time in that last bucket is the cutoff: every row of the wanted buckets comes before it. Rows
 * beyond it may be skipped or not, because the groups that they would join are never given out. */
#include "exec/series/top_groups.h"

#include <stdlib.h>

#include "exec/series/time_range_keys.h"
#include "exec/stored/look_ahead.h"
#include "plan/tree.h"
#include "store/scan/best_pages.h"

typedef struct {
    tc_context *context;
    tc_top_groups top;
    uint64_t wanted;
    tc_row_ranges ranges;
    tc_series_walk walk;
    tc_time_range_keys buckets;
    int64_t *times;
    size_t count, capacity;
} search;

static tc_status add_times(search *self, tc_error *err)
{
    tc_series_walk *walk = &self->walk;
    for (size_t series = 0; series < walk->series_count; series++) {
        TC_TRY(tc_series_walk_turn(walk, series, err));
        for (size_t chunk = walk->first; chunk < walk->end; chunk++) {
            tc_chunk_part part;
            TC_TRY(tc_series_walk_part(walk, chunk, &part, err));
            if (!part.is_certain || part.rows.first == part.rows.end)
                continue;
            TC_TRY(tc_grow(self->context->memory, &self->times, &self->capacity, self->count + 2,
                           sizeof *self->times, err));
            self->times[self->count++] = part.first_time;
            self->times[self->count++] = part.last_time;
        }
    }
    return tc_time_range_keys_turn(&self->buckets, walk, err);
}

static int by_time(const void *left, const void *right, void *descending)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return *(const bool *)descending ? TC_THREE_WAY(b, a) : TC_THREE_WAY(a, b);
}

/* Leaves the first time of each bucket, in the sort's order, up to one more than is wanted. */
static tc_status keep_buckets(search *self, tc_error *err)
{
    if (self->count == 0)
        return TC_OK;
    qsort_r(self->times, self->count, sizeof *self->times, by_time, &self->top.key.descending);
    size_t kept = 1;
    for (size_t i = 1; i < self->count && kept <= self->wanted; i++) {
        TC_TRY(
            tc_time_range_keys_compute(&self->buckets, self->times[kept - 1], self->times[i], err));
        if (!tc_time_range_keys_agree(&self->buckets))
            self->times[kept++] = self->times[i];
    }
    self->count = kept;
    return TC_OK;
}

static tc_status find_cutoff(search *self, tc_cutoff *cutoff, tc_error *err)
{
    const tc_series_input *input = &self->top.input;
    const tc_series_query *query = &input->query;
    const tc_scan_request request = tc_plan_scan_request(input->scan, (tc_split){0, 1});
    TC_TRY(tc_series_walk_init(&self->walk, self->context, query, err));
    TC_TRY(tc_time_range_keys_init(&self->buckets, self->context, input, self->top.key.column, 1,
                                   err));
    TC_TRY(tc_stored_list_ranges(query->table, self->context, &request, &self->ranges, err));
    tc_series_sort_ranges(query, self->top.key.descending, self->ranges);
    for (size_t i = 0; i < self->ranges.count && self->count <= self->wanted; i++) {
        TC_TRY(tc_series_walk_open(&self->walk, self->ranges.items[i], err));
        if (self->walk.series_count > 0) {
            TC_TRY(add_times(self, err));
            TC_TRY(keep_buckets(self, err));
        }
    }
    if (self->count <= self->wanted)
        return TC_OK;

    /* Without NULLs the cutoff is a plain range of time, at which chunks can be cut. */
    tc_sort_key key = {query->time_column, self->top.key.descending, false};
    for (size_t i = 0; self->top.key.nulls_first && i < self->ranges.count; i++)
        key.nulls_first |= self->ranges.items[i].entry->columns[key.column].null_count > 0;
    const tc_vector time = {query->table->table.schema.fields[key.column].type,
                            &self->times[self->wanted], NULL};
    const tc_value value = tc_value_at(&time, 0);
    tc_cutoff_init(cutoff, key, query->condition);
    tc_cutoff_tighten(cutoff, &value);
    return TC_OK;
}

tc_status tc_top_groups_narrow(tc_context *context, const tc_plan *sort, tc_arena *arena,
                               const tc_plan **out, tc_error *err)
{
    tc_context apart = tc_context_apart(context);
    search self = {&apart, .wanted = sort->sort.wanted};
    *out = sort->inputs[0];
    if (!tc_top_groups_find(sort, context->zone, &self.top))
        return TC_OK;
    tc_cutoff *cutoff = tc_arena_alloc(arena, 1, sizeof *cutoff, err);
    if (!cutoff)
        return TC_ERR_MEMORY;
    const tc_status status = find_cutoff(&self, cutoff, err);
    context->counters.pages_read += apart.counters.pages_read;
    tc_series_walk_release(&self.walk);
    tc_time_range_keys_release(&self.buckets);
    tc_free(self.ranges.items);
    tc_free(self.times);
    TC_TRY(status);
    if (cutoff->is_set)
        *out = tc_look_ahead_input(*out, &cutoff->condition, arena, err);
    return *out ? TC_OK : TC_ERR_MEMORY;
}
