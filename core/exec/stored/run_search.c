#include "exec/stored/run_search.h"

#include "exec/execute.h"
#include "exec/table_functions/table_function.h"
#include "plan/tree.h"
#include "sample/series.h"
#include "store/scan/scan.h"

tc_status tc_sorted_run_add(tc_sorted_run_search *search, tc_sorted_run_list *list,
                            tc_sorted_run run, tc_error *err)
{
    if (run.rows == 0)
        return TC_OK;
    TC_TRY(tc_grow(search->runs->context->memory, &list->items, &list->capacity, list->count + 1,
                   sizeof *list->items, err));
    list->items[list->count++] = run;
    return TC_OK;
}

/* The first chunk that reaches `time`, as the run's last does. */
static const tc_chunk *find_chunk(const tc_sorted_run *run, int64_t time)
{
    const tc_chunk_list *chunk_list = &run->origin->chunk_list;
    size_t low = tc_chunk_list_find(chunk_list, run->first);
    size_t high = tc_chunk_list_find(chunk_list, run->first + run->rows - 1);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (chunk_list->chunks[middle].last_time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return &chunk_list->chunks[low];
}

/* Where a run is cut: the first row after it, and the times on both sides. */
typedef struct {
    uint64_t row;
    int64_t before, after;
} seam;

static tc_status find_seam(tc_sorted_run_search *search, const tc_sorted_run *run, int64_t time,
                           seam *out, tc_error *err)
{
    const tc_chunked_segment *origin = run->origin;
    const tc_chunk *chunk = find_chunk(run, time);
    if (chunk->first_time >= time) {
        *out = (seam){chunk->first_row, chunk[-1].last_time, chunk->first_time};
        return TC_OK;
    }
    if (chunk != search->cut_chunk) {
        TC_TRY(tc_chunk_reserve(origin->segment, chunk, &search->cut_times, err));
        TC_TRY(tc_chunk_read(&search->reader, origin->segment, &origin->chunk_list, chunk,
                             origin->chunk_list.time_column, &search->cut_times, 0, err));
        search->cut_chunk = chunk;
    }
    const tc_vector times =
        tc_vector_from(search->cut_times.batch.columns, chunk->first_row % TC_PAGE_ROWS);
    tc_series series = {.rows = chunk->rows, .span = {0, chunk->rows, times, times}};
    uint64_t at;
    TC_TRY(tc_series_find_time(&series, 0, chunk->rows, time, 0, &at, err));
    *out = (seam){chunk->first_row + at, tc_integer_at(&times, at - 1), tc_integer_at(&times, at)};
    return TC_OK;
}

tc_status tc_sorted_run_cut(tc_sorted_run_search *search, tc_sorted_run *run, int64_t time,
                            tc_sorted_run *before, tc_error *err)
{
    *before = *run;
    if (run->rows == 0 || time <= run->first_time) {
        before->rows = 0;
    } else if (time > run->last_time) {
        run->rows = 0;
    } else {
        seam cut;
        TC_TRY(find_seam(search, run, time, &cut, err));
        before->rows = cut.row - run->first;
        before->last_time = cut.before;
        run->first = cut.row;
        run->rows -= before->rows;
        run->first_time = cut.after;
    }
    return TC_OK;
}

tc_status tc_sorted_run_cut_after(tc_sorted_run_search *search, tc_sorted_run *run, int64_t time,
                                  tc_sorted_run *before, tc_error *err)
{
    if (time < INT64_MAX)
        return tc_sorted_run_cut(search, run, time + 1, before, err);
    *before = *run;
    run->rows = 0;
    return TC_OK;
}

tc_status tc_sorted_run_sort(tc_sorted_run_search *search, const tc_batch *rows, tc_error *err)
{
    if (!search->sorter)
        TC_TRY(tc_sorter_create(search->runs->context, &search->keyed, search->keyed_order, 1,
                                TC_NO_LIMIT, &search->sorter, err));
    return tc_sorter_add(search->sorter, 0, rows, err);
}

typedef struct {
    tc_sorted_run_search *search;
    tc_stored_table table; /* a view of the real one, with only the unsorted segments */
    bool singly;
    tc_vector *columns;
    uint32_t *keys; /* the number of each row's */
    size_t *latest; /* for each key, one more than the place of its last run in the list */
    size_t key_count, latest_capacity;
} unsorted_reading;

static tc_status scan_unsorted(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    const unsorted_reading *job = self;
    const tc_sorted_runs *runs = job->search->runs;
    if (node != runs->input.scan)
        return TC_OK;
    tc_scan_request request = tc_plan_scan_request(node, (tc_split){0, 1});
    request.condition = runs->input.condition;
    return tc_stored_scan(&job->table, runs->context, &request, out, err);
}

static tc_status number_keys(unsorted_reading *job, const tc_batch *rows, tc_error *err)
{
    const tc_sorted_runs *runs = job->search->runs;
    const tc_table_call *call = &runs->node->table_function.call;
    for (size_t i = 0; i < call->key_count; i++)
        job->columns[i] = rows->columns[call->keys[i]];
    TC_TRY(tc_key_table_add(runs->keys, &(tc_batch){rows->rows, call->key_count, job->columns},
                            job->keys, err));
    const size_t count = tc_key_table_keys(runs->keys)->rows;
    TC_TRY(tc_grow(runs->context->memory, &job->latest, &job->latest_capacity, count,
                   sizeof *job->latest, err));
    while (job->key_count < count)
        job->latest[job->key_count++] = 0;
    return TC_OK;
}

/* A key's rows in one batch share a run. */
static tc_status list_rows(unsorted_reading *job, const tc_vector *times, size_t rows,
                           tc_error *err)
{
    tc_sorted_run_list *list = &job->search->runs->list;
    const size_t earlier = list->count;
    for (size_t row = 0; row < rows; row++) {
        const int64_t time = tc_integer_at(times, row);
        size_t *latest = &job->latest[job->keys[row]];
        if (job->singly || *latest <= earlier) {
            const tc_sorted_run own = {
                .rows = 1, .first_time = time, .last_time = time, .key = job->keys[row]};
            TC_TRY(tc_sorted_run_add(job->search, list, own, err));
            *latest = list->count;
            continue;
        }
        tc_sorted_run *shared = &list->items[*latest - 1];
        shared->rows++;
        shared->first_time = TC_MIN(shared->first_time, time);
        shared->last_time = TC_MAX(shared->last_time, time);
    }
    return TC_OK;
}

static tc_status take_unsorted(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                               bool *enough, tc_error *err)
{
    unsorted_reading *job = self;
    const tc_sorted_runs *runs = job->search->runs;
    const tc_table_call_binding *binding = &runs->node->table_function.binding;
    const tc_vector *times = &rows->columns[binding->payload[0]];
    (void)lane, (void)position;
    /* Keys and runs cannot spill. */
    const size_t held =
        tc_key_table_bytes(runs->keys) + (runs->list.count + rows->rows) * sizeof(tc_sorted_run);
    /* A window takes rows without a time, but no run can hold them. */
    const bool lacks_time = runs->node->table_function.call.window && times->nulls &&
                            memchr(times->nulls, 1, rows->rows);
    *enough = job->search->gives_up =
        lacks_time || held > tc_memory_limit(runs->context->memory) / 16;
    if (*enough)
        return TC_OK;
    TC_TRY(tc_table_call_check_times(runs->node, times, rows->rows, err));
    TC_TRY(number_keys(job, rows, err));
    TC_TRY(list_rows(job, times, rows->rows, err));
    for (size_t i = 0; i < binding->payload_count; i++)
        job->columns[i] = rows->columns[binding->payload[i]];
    job->columns[binding->payload_count] = (tc_vector){TC_TYPE(INT32), job->keys, NULL};
    return tc_sorted_run_sort(
        job->search, &(tc_batch){rows->rows, binding->payload_count + 1, job->columns}, err);
}

tc_status tc_sorted_runs_add_unsorted(tc_sorted_run_search *search, tc_segment_list segments,
                                      bool singly, tc_error *err)
{
    tc_sorted_runs *runs = search->runs;
    const tc_plan *input = runs->node->inputs[0];
    unsorted_reading job = {search, tc_stored_table_narrow(runs->input.table, segments),
                            .singly = singly};
    job.columns = tc_arena_alloc(&runs->arena, input->schema.count + 1, sizeof(tc_vector), err);
    if (!job.columns ||
        !(job.keys = tc_alloc(runs->context->memory, TC_BATCH_ROWS, sizeof *job.keys, err)))
        return TC_ERR_MEMORY;
    tc_source *source = NULL;
    const tc_execution how = {.substitute = scan_unsorted, .self = &job};
    tc_status status = tc_execute_open(runs->context, input, &how, &source, err);
    if (status == TC_OK) {
        status =
            tc_source_drain_on(runs->context, 1, source, (tc_sink){take_unsorted, NULL, &job}, err);
        tc_source_destroy(source);
    }
    tc_free(job.keys);
    tc_free(job.latest);
    return status;
}
