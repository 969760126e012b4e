/* Merges overlapping runs. An overlap is a range of time in which a partition has unsorted rows,
 * or rows of several runs. Runs are cut at its edges, the rows within it are sorted, and it
 * becomes one run in the spool. */
#include <stdlib.h>

#include "exec/stored/run_search.h"
#include "exec/table_functions/table_function.h"

typedef struct {
    tc_sorted_run_search *search;
    tc_sorted_run_list clean, overlaps;
    tc_sorted_run_list overlapping; /* the parts of runs that lie in overlaps */
    tc_builder pages;
    tc_batch slice;
} overlap_merger;

static int compare_runs(const void *left, const void *right)
{
    const tc_sorted_run *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return TC_THREE_WAY(a->first_time, b->first_time);
}

static void sort_list(tc_sorted_run_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_runs);
}

static size_t end_of_key(const tc_sorted_run_list *list, size_t first)
{
    size_t end = first;
    while (end < list->count && list->items[end].key == list->items[first].key)
        end++;
    return end;
}

static uint64_t rows_of(const tc_sorted_run_list *list)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < list->count; i++)
        rows += list->items[i].rows;
    return rows;
}

/* A time from which a run in a segment has at least that many rows. */
static int64_t time_of_last_rows(const tc_sorted_run *run, uint64_t rows)
{
    const tc_chunk_list *chunk_list = &run->origin->chunk_list;
    return chunk_list->chunks[tc_chunk_list_find(chunk_list, run->first + run->rows - rows)]
        .first_time;
}

/* No row of a partition's tail lies before this time. */
static int64_t start_of_tail(tc_tail tail, const tc_sorted_run *runs, size_t count)
{
    const uint64_t wanted = (uint64_t)tail.rows;
    int64_t start = INT64_MIN, later_start = INT64_MAX;
    uint64_t lacking = wanted;
    for (const tc_sorted_run *run = runs + count; run-- > runs;) {
        int64_t own = wanted == 0 ? tc_tail_start(tail, run->last_time) : INT64_MIN;
        if (run->origin && lacking > 0 && run->rows >= lacking)
            own = TC_MIN(time_of_last_rows(run, lacking), later_start);
        if (run->origin && wanted > 0 && run->rows >= wanted)
            own = time_of_last_rows(run, wanted);
        start = TC_MAX(start, own);
        lacking -= run->origin ? TC_MIN(lacking, run->rows) : 0;
        later_start = run->first_time;
    }
    return start;
}

/* Unsorted rows stay, as they are in the sorter already. */
static tc_status keep_tails(tc_sorted_run_search *search, tc_tail tail, tc_error *err)
{
    tc_sorted_run_list *list = &search->runs->list;
    size_t kept = 0;
    for (size_t first = 0, end; first < list->count; first = end) {
        end = end_of_key(list, first);
        const int64_t start = start_of_tail(tail, list->items + first, end - first);
        for (size_t i = first; i < end; i++) {
            tc_sorted_run run = list->items[i], early;
            if (run.origin)
                TC_TRY(tc_sorted_run_cut(search, &run, start, &early, err));
            if (run.rows > 0)
                list->items[kept++] = run;
        }
    }
    list->count = kept;
    sort_list(list);
    return TC_OK;
}

/* Lists one partition's overlaps, with their unsorted rows counted. */
static tc_status find_overlaps(overlap_merger *self, const tc_sorted_run *runs, size_t count,
                               tc_error *err)
{
    tc_sorted_run_list *overlaps = &self->overlaps;
    const size_t earlier = overlaps->count;
    int64_t reach = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        tc_sorted_run own = runs[i];
        const bool is_overlapping = !own.origin || (i > 0 && own.first_time <= reach);
        if (own.origin)
            own = (tc_sorted_run){.first_time = own.first_time,
                                  .last_time = TC_MIN(own.last_time, reach),
                                  .key = own.key};
        reach = TC_MAX(reach, runs[i].last_time);
        if (!is_overlapping)
            continue;
        if (overlaps->count > earlier &&
            own.first_time <= overlaps->items[overlaps->count - 1].last_time) {
            tc_sorted_run *last = &overlaps->items[overlaps->count - 1];
            last->last_time = TC_MAX(last->last_time, own.last_time);
            last->rows += own.rows;
            continue;
        }
        TC_TRY(tc_grow(self->search->runs->context->memory, &overlaps->items, &overlaps->capacity,
                       overlaps->count + 1, sizeof *overlaps->items, err));
        overlaps->items[overlaps->count++] = own;
    }
    return TC_OK;
}

/* Cuts a run at the edges of the overlaps from number `next` on. */
static tc_status divide(overlap_merger *self, tc_sorted_run rest, size_t next, tc_error *err)
{
    tc_sorted_run_search *search = self->search;
    for (; rest.rows > 0 && next < self->overlaps.count; next++) {
        tc_sorted_run *overlap = &self->overlaps.items[next], part;
        TC_TRY(tc_sorted_run_cut(search, &rest, overlap->first_time, &part, err));
        TC_TRY(tc_sorted_run_add(search, &self->clean, part, err));
        TC_TRY(tc_sorted_run_cut_after(search, &rest, overlap->last_time, &part, err));
        TC_TRY(tc_sorted_run_add(search, &self->overlapping, part, err));
        overlap->rows += part.rows;
    }
    return tc_sorted_run_add(search, &self->clean, rest, err);
}

static tc_status divide_partition(overlap_merger *self, const tc_sorted_run *runs, size_t count,
                                  tc_error *err)
{
    size_t next = self->overlaps.count;
    TC_TRY(tc_context_check(self->search->runs->context, err));
    TC_TRY(find_overlaps(self, runs, count, err));
    for (const tc_sorted_run *run = runs; run < runs + count; run++) {
        while (next < self->overlaps.count &&
               self->overlaps.items[next].last_time < run->first_time)
            next++;
        if (run->origin)
            TC_TRY(divide(self, *run, next, err));
    }
    return TC_OK;
}

static tc_status sort_chunk(overlap_merger *self, const tc_sorted_run *run, const tc_chunk *chunk,
                            tc_error *err)
{
    const tc_sorted_runs *runs = self->search->runs;
    const tc_chunked_segment *origin = run->origin;
    const tc_batch *pages = &self->pages.batch;
    TC_TRY(tc_context_check(runs->context, err));
    TC_TRY(tc_chunk_reserve(origin->segment, chunk, &self->pages, err));
    for (size_t i = 0; i < runs->payload.count; i++)
        TC_TRY(tc_chunk_read(&self->search->reader, origin->segment, &origin->chunk_list, chunk,
                             runs->input.payload[i], &self->pages, i, err));
    tc_values_fill(&run->key, sizeof run->key, pages->rows,
                   pages->columns[runs->payload.count].values);
    const uint64_t first = TC_MAX(run->first, chunk->first_row);
    const uint64_t end = TC_MIN(run->first + run->rows, chunk->first_row + chunk->rows);
    tc_batch_slice(pages, first - chunk->first_row + chunk->first_row % TC_PAGE_ROWS, end - first,
                   &self->slice);
    runs->context->counters.rows_scanned += end - first;
    return tc_sorted_run_sort(self->search, &self->slice, err);
}

static tc_status sort_overlaps(overlap_merger *self, tc_error *err)
{
    tc_sorted_run_search *search = self->search;
    tc_sorted_runs *runs = search->runs;
    self->slice.width = search->keyed.count;
    self->slice.columns = tc_arena_alloc(&runs->arena, self->slice.width, sizeof(tc_vector), err);
    if (!self->slice.columns)
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->pages, runs->context->memory, &search->keyed, err));
    for (size_t i = 0; i < self->overlapping.count; i++) {
        const tc_sorted_run *run = &self->overlapping.items[i];
        const tc_chunk_list *chunk_list = &run->origin->chunk_list;
        const size_t last = tc_chunk_list_find(chunk_list, run->first + run->rows - 1);
        for (size_t chunk = tc_chunk_list_find(chunk_list, run->first); chunk <= last; chunk++)
            TC_TRY(sort_chunk(self, run, &chunk_list->chunks[chunk], err));
    }
    uint64_t row = 0;
    for (size_t i = 0; i < self->overlaps.count; row += self->overlaps.items[i++].rows) {
        self->overlaps.items[i].first = row;
        TC_TRY(tc_sorted_run_add(search, &self->clean, self->overlaps.items[i], err));
    }
    return tc_sorter_finish(search->sorter, &runs->payload, runs->context->threads, &runs->spool,
                            err);
}

static tc_status merge_overlaps(overlap_merger *self, tc_error *err)
{
    tc_sorted_runs *runs = self->search->runs;
    tc_sorted_run_list *list = &runs->list;
    const tc_table_function *function = tc_table_function_of(runs->node);
    const uint64_t rows = rows_of(list);
    sort_list(list);
    if (function->tail)
        TC_TRY(keep_tails(self->search, function->tail(runs->node), err));
    for (size_t first = 0, end; first < list->count; first = end) {
        end = end_of_key(list, first);
        TC_TRY(divide_partition(self, list->items + first, end - first, err));
    }
    self->search->gives_up = rows_of(&self->overlapping) > rows / TC_ROWS_PER_SORTED_ROW;
    if (self->overlaps.count > 0 && !self->search->gives_up) {
        TC_TRY(sort_overlaps(self, err));
        const tc_sorted_run_list unmerged = *list;
        *list = self->clean;
        self->clean = unmerged;
        sort_list(list);
    }
    for (size_t i = 1; i < list->count; i++) {
        const tc_sorted_run *before = &list->items[i - 1];
        list->items[i].place = before->key == list->items[i].key ? before->place + before->rows : 0;
    }
    return TC_OK;
}

tc_status tc_sorted_runs_merge_overlaps(tc_sorted_run_search *search, tc_error *err)
{
    overlap_merger self = {.search = search};
    const tc_status status = merge_overlaps(&self, err);
    tc_free(self.clean.items);
    tc_free(self.overlaps.items);
    tc_free(self.overlapping.items);
    tc_builder_release(&self.pages);
    return status;
}
