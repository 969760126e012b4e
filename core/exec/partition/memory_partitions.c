/* Partitions of a gather that fitted in memory. A small one is copied together, and sorted if need
 * be. A large one is read where it lies if it is in order, and otherwise goes through a sorter. */
#include "base/parallel.h"
#include "exec/partition/slice_index.h"

/* Shorter slices are not worth a spool's entry each. */
#define SHORTEST_VIEW_ROWS 64
#define SLICES_AHEAD 4
#define SINGLE_ROWS_AHEAD 32
#define MOST_PREFETCHED_BYTES 1024

typedef struct {
    tc_partitions base;
    tc_gather *gather;
    tc_slice_index index;
    size_t *task_starts; /* the first partition of each position, and one more */
    size_t small_rows;   /* the most that are copied together */
    _Atomic uint64_t next_task;
} held_partitions;

typedef struct {
    tc_partition_cursor base;
    held_partitions *all;
    size_t next, end; /* the partitions left at this position */
    tc_partition partition;
    tc_builder joined, sorted;
    tc_order_scratch scratch;
    tc_spool *spool;
} held_cursor;

typedef struct {
    const tc_gather *gather;
    const tc_gather_block *const *blocks;
    const tc_block_slice *slices;
    size_t count;
    const tc_block_slice *index_end; /* the following partitions' slices lie before it */
    unsigned threads;
    atomic_bool is_unordered;
    tc_sorter *sorter;
} slice_list;

static inline const char *slice_values(const slice_list *list, const tc_block_slice *slice,
                                       size_t column, size_t width)
{
    return (const char *)list->blocks[slice->block]->rows.columns[column].values +
           slice->first * width;
}

/* The slices are too short and too far apart for the processor to prefetch them itself. */
static inline void join_values(const slice_list *list, size_t column, size_t width, char *out)
{
    const tc_block_slice *const end = list->slices + list->count;
    for (const tc_block_slice *slice = list->slices; slice < end; slice++) {
        if (slice->count == 1) {
            if (list->index_end - slice > SINGLE_ROWS_AHEAD)
                __builtin_prefetch(slice_values(list, slice + SINGLE_ROWS_AHEAD, column, width));
            memcpy(out, slice_values(list, slice, column, width), width);
            out += width;
            continue;
        }
        if (end - slice > SLICES_AHEAD) {
            const char *later = slice_values(list, slice + SLICES_AHEAD, column, width);
            const size_t bytes = TC_MIN(slice[SLICES_AHEAD].count * width, MOST_PREFETCHED_BYTES);
            for (size_t at = 0; at < bytes; at += 64)
                __builtin_prefetch(later + at);
            __builtin_prefetch(later + bytes - 1);
        }
        memcpy(out, slice_values(list, slice, column, width), slice->count * width);
        out += slice->count * width;
    }
}

/* Long strings stay borrowed from the blocks. */
static tc_status join_slices(const slice_list *list, size_t rows, tc_builder *out, tc_error *err)
{
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows, err));
    for (size_t c = 0; c < out->batch.width; c++) {
        const tc_vector *column = &out->batch.columns[c];
        TC_BY_WIDTH(tc_type_of(column->type)->width, join_values(list, c, WIDTH, column->values));
        for (size_t i = 0, row = 0; c > 0 && i < list->count; row += list->slices[i++].count) {
            const tc_block_slice slice = list->slices[i];
            const uint8_t *nulls = list->blocks[slice.block]->rows.columns[c].nulls;
            if (nulls)
                memcpy(tc_builder_nulls(out, c) + row, nulls + slice.first, slice.count);
        }
    }
    out->batch.rows = rows;
    return TC_OK;
}

static tc_status load_small(held_cursor *cursor, const slice_list *list, tc_error *err)
{
    const tc_ordering ordering = list->gather->payload_order;
    const tc_batch *joined = cursor->partition.whole = &cursor->joined.batch;
    TC_TRY(join_slices(list, cursor->partition.rows, &cursor->joined, err));
    if (tc_rows_are_ordered(ordering, joined))
        return TC_OK;
    const uint32_t *order;
    TC_TRY(tc_rows_order(ordering, joined, &cursor->scratch, &order, err));
    cursor->partition.whole = &cursor->sorted.batch;
    return tc_builder_select(&cursor->sorted, joined, order, joined->rows, err);
}

typedef tc_status (*slice_visitor)(void *self, unsigned lane, size_t number, const tc_batch *rows,
                                   tc_error *err);

/* Visits lane's share of the slices. */
static tc_status visit_slices(const slice_list *list, unsigned lane, unsigned lanes,
                              slice_visitor visit, void *self, tc_error *err)
{
    const tc_context *context = list->gather->context;
    tc_batch rows = {
        .columns = tc_alloc(context->memory, list->gather->payload.count, sizeof(tc_vector), err)};
    tc_status status = rows.columns ? TC_OK : TC_ERR_MEMORY;
    const size_t end = list->count * (lane + 1) / lanes;
    for (size_t i = list->count * lane / lanes; i < end && status == TC_OK; i++) {
        const tc_block_slice slice = list->slices[i];
        tc_batch_slice(&list->blocks[slice.block]->rows, slice.first, slice.count, &rows);
        status = tc_context_check(context, err);
        if (status == TC_OK)
            status = visit(self, lane, i, &rows, err);
    }
    tc_free(rows.columns);
    return status;
}

static tc_status check_slice(void *self, unsigned lane, size_t number, const tc_batch *rows,
                             tc_error *err)
{
    (void)lane, (void)err;
    slice_list *list = self;
    const tc_ordering ordering = list->gather->payload_order;
    const tc_block_slice before = list->slices[number > 0 ? number - 1 : 0];
    const size_t last = (size_t)before.first + before.count - 1;
    if (list->is_unordered)
        return TC_OK;
    if ((number > 0 &&
         tc_rows_compare(ordering, &list->blocks[before.block]->rows, last, rows, 0) > 0) ||
        !tc_rows_are_ordered(ordering, rows))
        list->is_unordered = true;
    return TC_OK;
}

static tc_status check_slices(void *self, unsigned lane, tc_error *err)
{
    return visit_slices(self, lane, ((slice_list *)self)->threads, check_slice, self, err);
}

static tc_status sort_slice(void *sorter, unsigned lane, size_t number, const tc_batch *rows,
                            tc_error *err)
{
    (void)number;
    return tc_sorter_add(sorter, lane, rows, err);
}

static tc_status sort_slices(void *self, unsigned lane, tc_error *err)
{
    const slice_list *list = self;
    return visit_slices(list, lane, list->threads, sort_slice, list->sorter, err);
}

static tc_status view_slice(void *spool, unsigned lane, size_t number, const tc_batch *rows,
                            tc_error *err)
{
    (void)lane;
    return tc_spool_append_view(spool, number, rows, err);
}

static tc_status sort_large(slice_list *list, tc_spool **out, tc_error *err)
{
    const tc_gather *gather = list->gather;
    tc_context *context = gather->context;
    /* With a lane for every thread, each lane's part of the budget is right even when other
     * threads sort partitions of their own. */
    TC_TRY(tc_sorter_create(context, &gather->payload, gather->payload_order, context->threads,
                            TC_NO_LIMIT, &list->sorter, err));
    tc_status status = tc_parallel(context->memory, list->threads, sort_slices, list, err);
    if (status == TC_OK)
        status = tc_sorter_finish(list->sorter, &gather->payload, list->threads, out, err);
    tc_sorter_destroy(list->sorter);
    return status;
}

static tc_status load_large(held_cursor *cursor, slice_list *list, tc_error *err)
{
    tc_context *context = list->gather->context;
    list->is_unordered = cursor->partition.rows / list->count < SHORTEST_VIEW_ROWS;
    TC_TRY(tc_parallel(context->memory, list->threads, check_slices, list, err));
    if (list->is_unordered) {
        TC_TRY(sort_large(list, &cursor->spool, err));
    } else {
        TC_TRY(tc_spool_create(context, &list->gather->payload, &cursor->spool, err));
        TC_TRY(visit_slices(list, 0, 1, view_slice, cursor->spool, err));
        tc_spool_seal(cursor->spool);
    }
    cursor->partition.spool = cursor->spool;
    return TC_OK;
}

static tc_status next_partition(tc_partition_cursor *base, const tc_partition **out, tc_error *err)
{
    held_cursor *cursor = (held_cursor *)base;
    held_partitions *all = cursor->all;
    const tc_slice_index *index = &all->index;
    const tc_context *context = all->gather->context;
    tc_spool_destroy(cursor->spool);
    cursor->spool = NULL;
    *out = NULL;
    if (cursor->next == cursor->end) {
        const uint64_t task = all->next_task++;
        if (task >= all->base.position_limit)
            return TC_OK;
        base->position = task;
        cursor->next = all->task_starts[task];
        cursor->end = all->task_starts[task + 1];
    }

    const size_t number = cursor->next++, first_slice = index->slice_starts[number];
    const uint64_t rows = index->partition_rows[number];
    const unsigned threads = tc_partition_threads(context, rows, index->rows);
    cursor->partition = (tc_partition){
        .keys = index->keys, .key_row = index->key_rows[number], .rows = rows, .threads = threads};
    slice_list list = {.gather = all->gather,
                       .blocks = index->blocks,
                       .slices = index->slices + first_slice,
                       .count = index->slice_starts[number + 1] - first_slice,
                       .index_end = index->slices + index->slice_starts[index->partition_count],
                       .threads = threads};
    TC_TRY(rows <= all->small_rows ? load_small(cursor, &list, err)
                                   : load_large(cursor, &list, err));
    *out = &cursor->partition;
    return TC_OK;
}

static void destroy_cursor(tc_partition_cursor *base)
{
    held_cursor *cursor = (held_cursor *)base;
    tc_spool_destroy(cursor->spool);
    tc_order_scratch_release(&cursor->scratch);
    tc_builder_release(&cursor->sorted);
    tc_builder_release(&cursor->joined);
    tc_free(cursor);
}

static tc_status open_cursor(tc_partitions *base, tc_partition_cursor **out, tc_error *err)
{
    held_partitions *all = (held_partitions *)base;
    tc_memory *memory = all->gather->context->memory;
    held_cursor *cursor = tc_alloc(memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (held_cursor){{next_partition, destroy_cursor, 0}, all, .scratch.memory = memory};
    if (tc_builder_init(&cursor->joined, memory, &all->gather->payload, err) != TC_OK ||
        tc_builder_init(&cursor->sorted, memory, &all->gather->payload, err) != TC_OK) {
        destroy_cursor(&cursor->base);
        return TC_ERR_MEMORY;
    }
    *out = &cursor->base;
    return TC_OK;
}

static void destroy_partitions(tc_partitions *base)
{
    held_partitions *all = (held_partitions *)base;
    tc_free(all->task_starts);
    tc_slice_index_release(&all->index);
    tc_gather_destroy(all->gather);
    tc_free(all);
}

static tc_status plan_tasks(held_partitions *all, tc_error *err)
{
    const tc_slice_index *index = &all->index;
    const tc_context *context = all->gather->context;
    TC_TRY(tc_slice_index_build(&all->index, all->gather, err));
    all->small_rows = tc_context_work_bytes(context) /
                      (2 * tc_schema_row_bytes(&all->gather->payload) + TC_ORDER_BYTES_PER_ROW);
    all->task_starts = tc_alloc_zeroed(context->memory, index->rows / TC_PARTITION_TASK_ROWS + 2,
                                       sizeof *all->task_starts, err);
    if (!all->task_starts)
        return TC_ERR_MEMORY;
    uint64_t rows = 0;
    for (size_t i = 0; i < index->partition_count; i++) {
        rows += index->partition_rows[i];
        if (rows >= TC_PARTITION_TASK_ROWS || i + 1 == index->partition_count) {
            all->task_starts[++all->base.position_limit] = i + 1;
            rows = 0;
        }
    }
    return TC_OK;
}

tc_status tc_memory_partitions_open(tc_gather *gather, tc_partitions **out, tc_error *err)
{
    held_partitions *all = tc_alloc(gather->context->memory, 1, sizeof *all, err);
    if (!all) {
        tc_gather_destroy(gather);
        return TC_ERR_MEMORY;
    }
    *all = (held_partitions){.base = {open_cursor, destroy_partitions, 0}, .gather = gather};
    const tc_status status = plan_tasks(all, err);
    if (status == TC_OK)
        *out = &all->base;
    else
        destroy_partitions(&all->base);
    return status;
}
