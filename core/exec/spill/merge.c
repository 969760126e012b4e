/* A thread cuts the next slice of the order out of all runs, under the lock, and then sorts it on
 * its own. Comparing row by row through a heap would be slower, and could use only one thread. */
#include "exec/spill/merge.h"

#include <pthread.h>

#include "data/batch/builder.h"

#define LARGEST_SLICE_BYTES ((size_t)2 << 20)

typedef struct {
    tc_spool_reader *reader;
    uint64_t next, end;
    const tc_batch *batch; /* holds row `next` */
    uint64_t batch_first;
} run_head;

typedef struct {
    tc_source base;
    tc_context *context;
    tc_ordering ordering;
    pthread_mutex_t lock; /* guards the rest */
    uint64_t next_position;
    size_t count;     /* of the runs that have rows left */
    run_head heads[]; /* a heap, by the last row of their batches */
} merge_source;

typedef struct {
    tc_cursor base;
    merge_source *source;
    tc_builder slice, rows;
    tc_order_scratch scratch;
    const uint32_t *order;
    size_t given; /* of the slice's rows */
} merge_cursor;

/* Where the run's rows end within its batch. */
static size_t batch_end(const run_head *head)
{
    return (size_t)TC_MIN(head->batch->rows, head->end - head->batch_first);
}

static bool ends_before(const merge_source *source, const run_head *a, const run_head *b)
{
    return tc_rows_compare(source->ordering, a->batch, batch_end(a) - 1, b->batch,
                           batch_end(b) - 1) < 0;
}

static void sift_down(merge_source *source, size_t at)
{
    run_head *heads = source->heads;
    for (size_t child; (child = 2 * at + 1) < source->count; at = child) {
        child += child + 1 < source->count && ends_before(source, &heads[child + 1], &heads[child]);
        if (!ends_before(source, &heads[child], &heads[at]))
            return;
        const run_head parent = heads[at];
        heads[at] = heads[child];
        heads[child] = parent;
    }
}

static tc_status take_rows(run_head *head, size_t end, tc_builder *slice, tc_error *err)
{
    const size_t first = (size_t)(head->next - head->batch_first);
    head->next += end - first;
    return tc_builder_append(slice, head->batch, first, end - first, err);
}

/* Takes the rest of the batch that ends first. */
static tc_status take_earliest_batch(merge_source *source, tc_builder *slice, tc_error *err)
{
    run_head *head = &source->heads[0];
    TC_TRY(take_rows(head, batch_end(head), slice, err));
    if (head->next < head->end) {
        TC_TRY(tc_spool_read(head->reader, head->next, &head->batch, &head->batch_first, err));
    } else {
        tc_spool_reader_destroy(head->reader);
        *head = source->heads[--source->count];
    }
    sift_down(source, 0);
    return TC_OK;
}

/* Takes the rows below slice[bound]. The batch's last row is never one of them. */
static tc_status take_rows_below(const merge_source *source, run_head *head, tc_builder *slice,
                                 size_t bound, tc_error *err)
{
    size_t low = (size_t)(head->next - head->batch_first), high = batch_end(head) - 1;
    for (size_t middle = low; low < high; middle = low + (high - low) / 2) {
        if (tc_rows_compare(source->ordering, head->batch, middle, &slice->batch, bound) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return take_rows(head, low, slice, err);
}

static tc_status cut_slice(merge_source *source, tc_builder *slice, tc_error *err)
{
    const size_t wanted = TC_MIN(tc_context_work_bytes(source->context) / 4, LARGEST_SLICE_BYTES);
    tc_builder_clear(slice);
    while (source->count > 0 && (slice->batch.rows == 0 || tc_builder_bytes(slice) < wanted))
        TC_TRY(take_earliest_batch(source, slice, err));
    const size_t bound = slice->batch.rows - 1;
    for (size_t i = 0; i < source->count; i++)
        TC_TRY(take_rows_below(source, &source->heads[i], slice, bound, err));
    return TC_OK;
}

static void close_runs(merge_source *source)
{
    while (source->count > 0)
        tc_spool_reader_destroy(source->heads[--source->count].reader);
}

static tc_status next_slice(merge_cursor *cursor, tc_error *err)
{
    merge_source *source = cursor->source;
    pthread_mutex_lock(&source->lock);
    cursor->base.position = source->next_position++;
    const tc_status status = cut_slice(source, &cursor->slice, err);
    if (status != TC_OK)
        close_runs(source);
    pthread_mutex_unlock(&source->lock);
    TC_TRY(status);
    cursor->given = 0;
    return tc_rows_order(source->ordering, &cursor->slice.batch, &cursor->scratch, &cursor->order,
                         err);
}

static tc_status next_batch(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    merge_cursor *cursor = (merge_cursor *)base;
    const merge_source *source = cursor->source;
    if (cursor->given == cursor->slice.batch.rows)
        TC_TRY(next_slice(cursor, err));
    const size_t count = TC_MIN(cursor->slice.batch.rows - cursor->given,
                                tc_schema_batch_rows(source->base.schema, source->context));
    TC_TRY(tc_builder_select(&cursor->rows, &cursor->slice.batch, cursor->order + cursor->given,
                             count, err));
    cursor->given += count;
    *rows = count > 0 ? &cursor->rows.batch : NULL;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *base)
{
    merge_cursor *cursor = (merge_cursor *)base;
    tc_order_scratch_release(&cursor->scratch);
    tc_builder_release(&cursor->rows);
    tc_builder_release(&cursor->slice);
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    merge_source *source = (merge_source *)base;
    tc_memory *memory = source->context->memory;
    merge_cursor *cursor = tc_alloc(memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (merge_cursor){{next_batch, destroy_cursor, 0}, source, .scratch.memory = memory};
    if (tc_builder_init(&cursor->slice, memory, base->schema, err) != TC_OK ||
        tc_builder_init(&cursor->rows, memory, base->schema, err) != TC_OK) {
        destroy_cursor(&cursor->base);
        return TC_ERR_MEMORY;
    }
    *out = &cursor->base;
    return TC_OK;
}

static void destroy_source(tc_source *base)
{
    close_runs((merge_source *)base);
    tc_free(base);
}

static tc_status open_runs(merge_source *source, const tc_run *runs, size_t count, tc_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (runs[i].count == 0)
            continue;
        run_head *head = &source->heads[source->count];
        *head = (run_head){.next = runs[i].first, .end = runs[i].first + runs[i].count};
        TC_TRY(tc_spool_reader_create(runs[i].spool, NULL, 0, &head->reader, err));
        source->count++;
        source->base.position_limit += runs[i].count;
        TC_TRY(tc_spool_read(head->reader, head->next, &head->batch, &head->batch_first, err));
    }
    for (size_t i = source->count / 2; i-- > 0;)
        sift_down(source, i);
    return TC_OK;
}

tc_status tc_merge_open(tc_context *context, const tc_schema *schema, tc_ordering ordering,
                        const tc_run *runs, size_t count, tc_source **out, tc_error *err)
{
    *out = NULL;
    merge_source *source =
        tc_alloc(context->memory, 1, sizeof *source + count * sizeof(run_head), err);
    if (!source)
        return TC_ERR_MEMORY;
    *source = (merge_source){.base = {open_cursor, destroy_source, schema, 0, false},
                             .context = context,
                             .ordering = ordering,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    const tc_status status = open_runs(source, runs, count, err);
    if (status == TC_OK)
        *out = &source->base;
    else
        destroy_source(&source->base);
    return status;
}
