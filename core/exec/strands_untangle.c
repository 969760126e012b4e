/* Merges overlapping runs. An overlap is a range of time in which a partition has unsorted rows,
 * or rows of several runs. Runs are cut at its edges, the rows within it are sorted, and it
 * becomes one run in the spool. */
#include <stdlib.h>

#include "exec/set_function.h"
#include "exec/strand_search.h"

typedef struct {
    tc_strand_search *search;
    tc_strand_list clean, tangles;
    tc_strand_list caught; /* the parts of runs that lie in overlaps */
    tc_builder pages;
    tc_batch slice;
} untangling;

static int compare_strands(const void *left, const void *right)
{
    const tc_strand *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->first_time > b->first_time) - (a->first_time < b->first_time);
}

static void sort_list(tc_strand_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_strands);
}

static size_t end_of_key(const tc_strand_list *list, size_t first)
{
    size_t end = first;
    while (end < list->count && list->items[end].key == list->items[first].key)
        end++;
    return end;
}

static uint64_t rows_of(const tc_strand_list *list)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < list->count; i++)
        rows += list->items[i].rows;
    return rows;
}

/* A time from which a run in a segment has at least that many rows. */
static int64_t time_of_last_rows(const tc_strand *strand, uint64_t rows)
{
    const tc_tiling *tiling = &strand->home->tiling;
    return tiling->tiles[tc_tiling_find(tiling, strand->first + strand->rows - rows)].first_time;
}

/* No row of a partition's tail lies before this time. */
static int64_t start_of_tail(tc_tail tail, const tc_strand *strands, size_t count)
{
    const uint64_t wanted = (uint64_t)tail.rows;
    int64_t start = INT64_MIN, later_start = INT64_MAX;
    uint64_t lacking = wanted;
    for (const tc_strand *strand = strands + count; strand-- > strands;) {
        int64_t own = wanted == 0 ? tc_tail_start(tail, strand->last_time) : INT64_MIN;
        if (strand->home && lacking > 0 && strand->rows >= lacking)
            own = TC_MIN(time_of_last_rows(strand, lacking), later_start);
        if (strand->home && wanted > 0 && strand->rows >= wanted)
            own = time_of_last_rows(strand, wanted);
        start = TC_MAX(start, own);
        lacking -= strand->home ? TC_MIN(lacking, strand->rows) : 0;
        later_start = strand->first_time;
    }
    return start;
}

/* Unsorted rows stay, as they are in the sorter already. */
static tc_status keep_tails(tc_strand_search *search, tc_tail tail, tc_error *err)
{
    tc_strand_list *list = &search->strands->list;
    size_t kept = 0;
    for (size_t first = 0, end; first < list->count; first = end) {
        end = end_of_key(list, first);
        const int64_t start = start_of_tail(tail, list->items + first, end - first);
        for (size_t i = first; i < end; i++) {
            tc_strand strand = list->items[i], early;
            if (strand.home)
                TC_TRY(tc_strand_cut(search, &strand, start, &early, err));
            if (strand.rows > 0)
                list->items[kept++] = strand;
        }
    }
    list->count = kept;
    sort_list(list);
    return TC_OK;
}

/* Lists one partition's overlaps, with their unsorted rows counted. */
static tc_status find_tangles(untangling *self, const tc_strand *strands, size_t count,
                              tc_error *err)
{
    tc_strand_list *tangles = &self->tangles;
    const size_t earlier = tangles->count;
    int64_t reach = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        tc_strand own = strands[i];
        const bool is_tangled = !own.home || (i > 0 && own.first_time <= reach);
        if (own.home)
            own = (tc_strand){.first_time = own.first_time,
                              .last_time = TC_MIN(own.last_time, reach),
                              .key = own.key};
        reach = TC_MAX(reach, strands[i].last_time);
        if (!is_tangled)
            continue;
        if (tangles->count > earlier &&
            own.first_time <= tangles->items[tangles->count - 1].last_time) {
            tc_strand *last = &tangles->items[tangles->count - 1];
            last->last_time = TC_MAX(last->last_time, own.last_time);
            last->rows += own.rows;
            continue;
        }
        TC_TRY(tc_grow(self->search->strands->context->memory, &tangles->items, &tangles->capacity,
                       tangles->count + 1, sizeof *tangles->items, err));
        tangles->items[tangles->count++] = own;
    }
    return TC_OK;
}

/* Cuts a run at the edges of the overlaps from number `next` on. */
static tc_status divide(untangling *self, tc_strand rest, size_t next, tc_error *err)
{
    tc_strand_search *search = self->search;
    for (; rest.rows > 0 && next < self->tangles.count; next++) {
        tc_strand *tangle = &self->tangles.items[next], part;
        TC_TRY(tc_strand_cut(search, &rest, tangle->first_time, &part, err));
        TC_TRY(tc_strand_add(search, &self->clean, part, err));
        TC_TRY(tc_strand_cut_after(search, &rest, tangle->last_time, &part, err));
        TC_TRY(tc_strand_add(search, &self->caught, part, err));
        tangle->rows += part.rows;
    }
    return tc_strand_add(search, &self->clean, rest, err);
}

static tc_status divide_partition(untangling *self, const tc_strand *strands, size_t count,
                                  tc_error *err)
{
    size_t next = self->tangles.count;
    TC_TRY(tc_context_check(self->search->strands->context, err));
    TC_TRY(find_tangles(self, strands, count, err));
    for (const tc_strand *strand = strands; strand < strands + count; strand++) {
        while (next < self->tangles.count &&
               self->tangles.items[next].last_time < strand->first_time)
            next++;
        if (strand->home)
            TC_TRY(divide(self, *strand, next, err));
    }
    return TC_OK;
}

static tc_status sort_tile(untangling *self, const tc_strand *strand, const tc_tile *tile,
                           tc_error *err)
{
    const tc_strands *strands = self->search->strands;
    const tc_tiled_segment *home = strand->home;
    const tc_batch *pages = &self->pages.batch;
    TC_TRY(tc_context_check(strands->context, err));
    TC_TRY(tc_tile_reserve(home->segment, tile, &self->pages, err));
    for (size_t i = 0; i < strands->payload.count; i++)
        TC_TRY(tc_tile_read(&self->search->reader, home->segment, &home->tiling, tile,
                            strands->input.payload[i], &self->pages, i, err));
    tc_values_fill(&strand->key, sizeof strand->key, pages->rows,
                   pages->columns[strands->payload.count].values);
    const uint64_t first = TC_MAX(strand->first, tile->first_row);
    const uint64_t end = TC_MIN(strand->first + strand->rows, tile->first_row + tile->rows);
    tc_batch_slice(pages, first - tile->first_row + tile->first_row % TC_PAGE_ROWS, end - first,
                   &self->slice);
    strands->context->counters.rows_scanned += end - first;
    return tc_strand_sort(self->search, &self->slice, err);
}

static tc_status sort_tangles(untangling *self, tc_error *err)
{
    tc_strand_search *search = self->search;
    tc_strands *strands = search->strands;
    self->slice.width = search->keyed.count;
    self->slice.columns =
        tc_arena_alloc(&strands->arena, self->slice.width, sizeof(tc_vector), err);
    if (!self->slice.columns)
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->pages, strands->context->memory, &search->keyed, err));
    for (size_t i = 0; i < self->caught.count; i++) {
        const tc_strand *strand = &self->caught.items[i];
        const tc_tiling *tiling = &strand->home->tiling;
        const size_t last = tc_tiling_find(tiling, strand->first + strand->rows - 1);
        for (size_t tile = tc_tiling_find(tiling, strand->first); tile <= last; tile++)
            TC_TRY(sort_tile(self, strand, &tiling->tiles[tile], err));
    }
    uint64_t row = 0;
    for (size_t i = 0; i < self->tangles.count; row += self->tangles.items[i++].rows) {
        self->tangles.items[i].first = row;
        TC_TRY(tc_strand_add(search, &self->clean, self->tangles.items[i], err));
    }
    return tc_sorter_finish(search->sorter, &strands->payload, strands->context->threads,
                            &strands->spool, err);
}

static tc_status untangle(untangling *self, tc_error *err)
{
    tc_strands *strands = self->search->strands;
    tc_strand_list *list = &strands->list;
    const tc_set_function *function = tc_set_function_of(strands->node);
    const uint64_t rows = rows_of(list);
    sort_list(list);
    if (function->tail)
        TC_TRY(keep_tails(self->search, function->tail(strands->node), err));
    for (size_t first = 0, end; first < list->count; first = end) {
        end = end_of_key(list, first);
        TC_TRY(divide_partition(self, list->items + first, end - first, err));
    }
    self->search->gives_up = rows_of(&self->caught) > rows / TC_ROWS_PER_SORTED_ROW;
    if (self->tangles.count > 0 && !self->search->gives_up) {
        TC_TRY(sort_tangles(self, err));
        const tc_strand_list tangled = *list;
        *list = self->clean;
        self->clean = tangled;
        sort_list(list);
    }
    for (size_t i = 1; i < list->count; i++) {
        const tc_strand *before = &list->items[i - 1];
        list->items[i].place = before->key == list->items[i].key ? before->place + before->rows : 0;
    }
    return TC_OK;
}

tc_status tc_strands_untangle(tc_strand_search *search, tc_error *err)
{
    untangling self = {.search = search};
    const tc_status status = untangle(&self, err);
    tc_free(self.clean.items);
    tc_free(self.tangles.items);
    tc_free(self.caught.items);
    tc_builder_release(&self.pages);
    return status;
}
