#include "exec/strand_search.h"

#include "exec/execute.h"
#include "exec/set_function.h"
#include "sample/series.h"
#include "store/scan.h"

tc_status tc_strand_add(tc_strand_search *search, tc_strand_list *list, tc_strand strand,
                        tc_error *err)
{
    if (strand.rows == 0)
        return TC_OK;
    TC_TRY(tc_grow(search->strands->context->memory, &list->items, &list->capacity, list->count + 1,
                   sizeof *list->items, err));
    list->items[list->count++] = strand;
    return TC_OK;
}

/* The first chunk that reaches `time`, as the run's last does. */
static const tc_tile *find_tile(const tc_strand *strand, int64_t time)
{
    const tc_tiling *tiling = &strand->home->tiling;
    size_t low = tc_tiling_find(tiling, strand->first);
    size_t high = tc_tiling_find(tiling, strand->first + strand->rows - 1);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (tiling->tiles[middle].last_time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return &tiling->tiles[low];
}

/* Where a run is cut: the first row after it, and the times on both sides. */
typedef struct {
    uint64_t row;
    int64_t before, after;
} seam;

static tc_status find_seam(tc_strand_search *search, const tc_strand *strand, int64_t time,
                           seam *out, tc_error *err)
{
    const tc_tiled_segment *home = strand->home;
    const tc_tile *tile = find_tile(strand, time);
    if (tile->first_time >= time) {
        *out = (seam){tile->first_row, tile[-1].last_time, tile->first_time};
        return TC_OK;
    }
    if (tile != search->cut_tile) {
        TC_TRY(tc_tile_reserve(home->segment, tile, &search->cut_times, err));
        TC_TRY(tc_tile_read(&search->reader, home->segment, &home->tiling, tile,
                            home->tiling.time_column, &search->cut_times, 0, err));
        search->cut_tile = tile;
    }
    const tc_vector times =
        tc_vector_from(search->cut_times.batch.columns, tile->first_row % TC_PAGE_ROWS);
    tc_series series = {.rows = tile->rows, .span = {0, tile->rows, times, times}};
    uint64_t at;
    TC_TRY(tc_series_find_time(&series, 0, tile->rows, time, 0, &at, err));
    *out = (seam){tile->first_row + at, tc_integer_at(&times, at - 1), tc_integer_at(&times, at)};
    return TC_OK;
}

tc_status tc_strand_cut(tc_strand_search *search, tc_strand *strand, int64_t time,
                        tc_strand *before, tc_error *err)
{
    *before = *strand;
    if (strand->rows == 0 || time <= strand->first_time) {
        before->rows = 0;
    } else if (time > strand->last_time) {
        strand->rows = 0;
    } else {
        seam cut;
        TC_TRY(find_seam(search, strand, time, &cut, err));
        before->rows = cut.row - strand->first;
        before->last_time = cut.before;
        strand->first = cut.row;
        strand->rows -= before->rows;
        strand->first_time = cut.after;
    }
    return TC_OK;
}

tc_status tc_strand_cut_after(tc_strand_search *search, tc_strand *strand, int64_t time,
                              tc_strand *before, tc_error *err)
{
    if (time < INT64_MAX)
        return tc_strand_cut(search, strand, time + 1, before, err);
    *before = *strand;
    strand->rows = 0;
    return TC_OK;
}

tc_status tc_strand_sort(tc_strand_search *search, const tc_batch *rows, tc_error *err)
{
    if (!search->sorter)
        TC_TRY(tc_sorter_create(search->strands->context, &search->keyed, search->keyed_order, 1,
                                TC_NO_LIMIT, &search->sorter, err));
    return tc_sorter_add(search->sorter, 0, rows, err);
}

typedef struct {
    tc_strand_search *search;
    tc_stored_table table; /* a view of the real one, with only the unsorted segments */
    bool singly;
    tc_vector *columns;
    uint32_t *keys; /* the number of each row's */
    size_t *latest; /* for each key, one more than the place of its last run in the list */
    size_t key_count, latest_capacity;
} loose_reading;

static tc_status scan_loose(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    const loose_reading *job = self;
    const tc_strands *strands = job->search->strands;
    if (node != strands->input.scan)
        return TC_OK;
    const tc_scan_request request = {.columns = node->scan.columns,
                                     .column_count = node->schema.count,
                                     .schema = &node->schema,
                                     .share = {0, 1},
                                     .condition = strands->input.condition};
    return tc_stored_scan(&job->table, strands->context, &request, out, err);
}

static tc_status number_keys(loose_reading *job, const tc_batch *rows, tc_error *err)
{
    const tc_strands *strands = job->search->strands;
    const tc_set_call *call = &strands->node->set.call;
    for (size_t i = 0; i < call->key_count; i++)
        job->columns[i] = rows->columns[call->keys[i]];
    TC_TRY(tc_key_table_add(strands->keys, &(tc_batch){rows->rows, call->key_count, job->columns},
                            job->keys, err));
    const size_t count = tc_key_table_keys(strands->keys)->rows;
    TC_TRY(tc_grow(strands->context->memory, &job->latest, &job->latest_capacity, count,
                   sizeof *job->latest, err));
    while (job->key_count < count)
        job->latest[job->key_count++] = 0;
    return TC_OK;
}

/* A key's rows in one batch share a run. */
static tc_status list_rows(loose_reading *job, const tc_vector *times, size_t rows, tc_error *err)
{
    tc_strand_list *list = &job->search->strands->list;
    const size_t earlier = list->count;
    for (size_t row = 0; row < rows; row++) {
        const int64_t time = tc_integer_at(times, row);
        size_t *latest = &job->latest[job->keys[row]];
        if (job->singly || *latest <= earlier) {
            const tc_strand own = {
                .rows = 1, .first_time = time, .last_time = time, .key = job->keys[row]};
            TC_TRY(tc_strand_add(job->search, list, own, err));
            *latest = list->count;
            continue;
        }
        tc_strand *shared = &list->items[*latest - 1];
        shared->rows++;
        shared->first_time = TC_MIN(shared->first_time, time);
        shared->last_time = TC_MAX(shared->last_time, time);
    }
    return TC_OK;
}

static tc_status take_loose(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    loose_reading *job = self;
    const tc_strands *strands = job->search->strands;
    const tc_set_binding *binding = &strands->node->set.binding;
    const tc_vector *times = &rows->columns[binding->payload[0]];
    (void)lane, (void)position;
    /* Keys and runs cannot spill. */
    const size_t held =
        tc_key_table_bytes(strands->keys) + (strands->list.count + rows->rows) * sizeof(tc_strand);
    *enough = job->search->gives_up = held > tc_memory_limit(strands->context->memory) / 16;
    if (*enough)
        return TC_OK;
    TC_TRY(tc_set_check_times(strands->node, times, rows->rows, err));
    TC_TRY(number_keys(job, rows, err));
    TC_TRY(list_rows(job, times, rows->rows, err));
    for (size_t i = 0; i < binding->payload_count; i++)
        job->columns[i] = rows->columns[binding->payload[i]];
    job->columns[binding->payload_count] = (tc_vector){TC_TYPE(INT32), job->keys, NULL};
    return tc_strand_sort(job->search,
                          &(tc_batch){rows->rows, binding->payload_count + 1, job->columns}, err);
}

tc_status tc_strands_add_loose(tc_strand_search *search, tc_segment_entry *entries, size_t count,
                               bool singly, tc_error *err)
{
    tc_strands *strands = search->strands;
    const tc_plan *input = strands->node->inputs[0];
    loose_reading job = {.search = search, .table = *strands->input.table, .singly = singly};
    job.table.segments = entries;
    job.table.segment_count = count;
    job.columns = tc_arena_alloc(&strands->arena, input->schema.count + 1, sizeof(tc_vector), err);
    if (!job.columns ||
        !(job.keys = tc_alloc(strands->context->memory, TC_BATCH_ROWS, sizeof *job.keys, err)))
        return TC_ERR_MEMORY;
    tc_source *source = NULL;
    const tc_execution how = {.substitute = scan_loose, .self = &job};
    tc_status status = tc_execute_open(strands->context, input, &how, &source, err);
    if (status == TC_OK) {
        status =
            tc_source_drain_on(strands->context, 1, source, (tc_sink){take_loose, NULL, &job}, err);
        tc_source_destroy(source);
    }
    tc_free(job.keys);
    tc_free(job.latest);
    return status;
}
