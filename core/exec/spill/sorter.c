#include "exec/spill/sorter.h"

#include <pthread.h>

#include "base/parallel.h"
#include "data/batch/builder.h"
#include "exec/spill/merge.h"

/* Longer runs would be sorted outside the processor's cache. */
#define LARGEST_RUN_BYTES ((size_t)32 << 20)
#define SMALLEST_BATCH_BYTES ((size_t)16 << 10)
#define WIDEST_MERGE 256
#define NARROWEST_MERGE 4

typedef struct {
    tc_builder pending, picked;
    tc_order_scratch scratch;
} sorter_lane;

struct tc_sorter {
    tc_context *context;
    const tc_schema *schema;
    tc_ordering ordering;
    uint64_t wanted;
    size_t run_bytes, batch_bytes;
    tc_spool *first_runs; /* a run's number is its position */

    pthread_mutex_t lock; /* guards the list of runs */
    tc_run *runs;         /* each of the later ones owns its spool */
    size_t run_count, run_capacity;

    unsigned merge_threads, lane_count;
    sorter_lane lanes[];
};

static tc_status create_run_spool(const tc_sorter *sorter, tc_spool **out, tc_error *err)
{
    TC_TRY(tc_spool_create(sorter->context, sorter->schema, out, err));
    tc_spool_set_batch_bytes(*out, sorter->batch_bytes);
    return TC_OK;
}

static tc_status prepare(tc_sorter *sorter, tc_error *err)
{
    tc_memory *memory = sorter->context->memory;
    for (unsigned i = 0; i < sorter->lane_count; i++) {
        sorter->lanes[i].scratch.memory = memory;
        TC_TRY(tc_builder_init(&sorter->lanes[i].pending, memory, sorter->schema, err));
        TC_TRY(tc_builder_init(&sorter->lanes[i].picked, memory, sorter->schema, err));
    }
    return create_run_spool(sorter, &sorter->first_runs, err);
}

tc_status tc_sorter_create(tc_context *context, const tc_schema *schema, tc_ordering ordering,
                           unsigned lanes, uint64_t wanted, tc_sorter **out, tc_error *err)
{
    tc_sorter *sorter = *out =
        tc_alloc_zeroed(context->memory, 1, sizeof *sorter + lanes * sizeof(sorter_lane), err);
    if (!sorter)
        return TC_ERR_MEMORY;
    *sorter = (tc_sorter){
        .context = context,
        .schema = schema,
        .ordering = ordering,
        .wanted = wanted,
        .run_bytes = TC_MIN(tc_memory_limit(context->memory) / 6 / lanes, LARGEST_RUN_BYTES),
        .batch_bytes = TC_MAX(tc_context_work_bytes(context) / WIDEST_MERGE, SMALLEST_BATCH_BYTES),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .lane_count = lanes,
    };
    const tc_status status = prepare(sorter, err);
    if (status != TC_OK) {
        tc_sorter_destroy(sorter);
        *out = NULL;
    }
    return status;
}

static void release_lane(sorter_lane *lane)
{
    tc_builder_release(&lane->pending);
    tc_builder_release(&lane->picked);
    tc_order_scratch_release(&lane->scratch);
}

static void release_runs(tc_sorter *sorter, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        if (sorter->runs[i].spool != sorter->first_runs)
            tc_spool_destroy((tc_spool *)sorter->runs[i].spool);
        sorter->runs[i].spool = NULL;
    }
}

void tc_sorter_destroy(tc_sorter *sorter)
{
    if (!sorter)
        return;
    for (unsigned i = 0; i < sorter->lane_count; i++)
        release_lane(&sorter->lanes[i]);
    release_runs(sorter, 0, sorter->run_count);
    tc_spool_destroy(sorter->first_runs);
    tc_free(sorter->runs);
    tc_free(sorter);
}

static tc_status list_run(tc_sorter *sorter, const tc_spool *spool, uint64_t rows, size_t *number,
                          tc_error *err)
{
    pthread_mutex_lock(&sorter->lock);
    const tc_status status = tc_grow(sorter->context->memory, &sorter->runs, &sorter->run_capacity,
                                     sorter->run_count + 1, sizeof *sorter->runs, err);
    *number = sorter->run_count;
    if (status == TC_OK) {
        tc_run *run = sorter->runs + sorter->run_count++;
        const bool follows = *number > 0 && run[-1].spool == spool;
        *run = (tc_run){spool, follows ? run[-1].first + run[-1].count : 0, rows};
    }
    pthread_mutex_unlock(&sorter->lock);
    return status;
}

static tc_status write_run(tc_sorter *sorter, sorter_lane *lane, tc_error *err)
{
    const tc_batch *pending = &lane->pending.batch;
    const size_t rows = (size_t)TC_MIN(pending->rows, sorter->wanted);
    const size_t step = tc_schema_batch_rows(sorter->schema, sorter->context);
    const uint32_t *order;
    size_t number;
    TC_TRY(tc_rows_order(sorter->ordering, pending, &lane->scratch, &order, err));
    TC_TRY(list_run(sorter, sorter->first_runs, rows, &number, err));
    for (size_t first = 0; first < rows; first += step) {
        TC_TRY(tc_builder_select(&lane->picked, pending, order + first, TC_MIN(step, rows - first),
                                 err));
        TC_TRY(tc_spool_append(sorter->first_runs, number, &lane->picked.batch, err));
    }
    tc_builder_clear(&lane->pending);
    return TC_OK;
}

tc_status tc_sorter_add(tc_sorter *sorter, unsigned lane_number, const tc_batch *rows,
                        tc_error *err)
{
    sorter_lane *lane = &sorter->lanes[lane_number];
    tc_builder *pending = &lane->pending;
    /* The builder doubles, so a power of two wastes none of its room. */
    const size_t affordable =
        sorter->run_bytes / (tc_schema_row_bytes(sorter->schema) + TC_ORDER_BYTES_PER_ROW);
    const size_t run_rows = (size_t)1 << (63 - __builtin_clzll(affordable | 16));
    for (size_t first = 0, count; first < rows->rows; first += count) {
        count = TC_MIN(rows->rows - first, run_rows - pending->batch.rows);
        while (pending->capacity < pending->batch.rows + count)
            TC_TRY(tc_builder_reserve(pending, pending->capacity + 1, err));
        TC_TRY(tc_builder_append(pending, rows, first, count, err));
        if (pending->batch.rows == run_rows || tc_builder_bytes(pending) >= sorter->run_bytes)
            TC_TRY(write_run(sorter, lane, err));
    }
    return TC_OK;
}

static tc_status finish_lane(void *self, unsigned number, tc_error *err)
{
    tc_sorter *sorter = self;
    sorter_lane *lane = &sorter->lanes[number];
    const tc_status status = lane->pending.batch.rows > 0 ? write_run(sorter, lane, err) : TC_OK;
    release_lane(lane);
    return status;
}

static tc_status append_columns(void *spool, unsigned lane, uint64_t position, const tc_batch *rows,
                                bool *enough, tc_error *err)
{
    (void)lane;
    *enough = false;
    const tc_batch kept = {rows->rows, tc_spool_schema(spool)->count, rows->columns};
    return tc_spool_append(spool, position, &kept, err);
}

static tc_status merge_into(tc_sorter *sorter, size_t first, size_t count, tc_spool *spool,
                            tc_error *err)
{
    tc_source *merged;
    TC_TRY(tc_merge_open(sorter->context, sorter->schema, sorter->ordering,
                         count > 0 ? &sorter->runs[first] : NULL, count, &merged, err));
    const tc_status status = tc_source_drain_on(sorter->context, sorter->merge_threads, merged,
                                                (tc_sink){append_columns, NULL, spool}, err);
    tc_source_destroy(merged);
    release_runs(sorter, first, first + count);
    tc_spool_seal(spool);
    return status;
}

static tc_status merge_into_new_run(tc_sorter *sorter, size_t first, size_t count, tc_error *err)
{
    tc_spool *spool;
    size_t number;
    TC_TRY(create_run_spool(sorter, &spool, err));
    tc_status status = merge_into(sorter, first, count, spool, err);
    if (status == TC_OK)
        status = list_run(sorter, spool, tc_spool_rows(spool), &number, err);
    if (status != TC_OK)
        tc_spool_destroy(spool);
    return status;
}

tc_status tc_sorter_finish(tc_sorter *sorter, const tc_schema *schema, unsigned threads,
                           tc_spool **out, tc_error *err)
{
    sorter->merge_threads = threads;
    *out = NULL;
    TC_TRY(tc_parallel(sorter->context->memory, sorter->lane_count, finish_lane, sorter, err));
    tc_spool_seal(sorter->first_runs);

    /* Merges the oldest runs, and as few as possible, until one merge can take the rest. */
    const size_t width =
        TC_MAX(tc_context_work_bytes(sorter->context) / sorter->batch_bytes, NARROWEST_MERGE);
    size_t first = 0;
    while (sorter->run_count - first > width) {
        const size_t count = TC_MIN(width, sorter->run_count - first - width + 1);
        TC_TRY(merge_into_new_run(sorter, first, count, err));
        first += count;
    }
    TC_TRY(tc_spool_create(sorter->context, schema, out, err));
    const tc_status status = merge_into(sorter, first, sorter->run_count - first, *out, err);
    if (status != TC_OK) {
        tc_spool_destroy(*out);
        *out = NULL;
    }
    return status;
}
