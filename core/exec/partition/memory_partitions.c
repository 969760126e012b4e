/* Partitions of a gather that fitted in memory. A small one is unpacked whole, and sorted if need
 * be. A large one that is in order stays packed, and is read a span at a time. Any other goes
 * through a sorter. */
#include "base/parallel.h"
#include "exec/partition/key_finder.h"
#include "exec/partition/slice_index.h"

/* Of a large partition: few enough for the first-level cache. */
#define SPAN_ROWS 2048
#define SLICES_AT_ONCE 128

typedef struct {
    tc_partitions base;
    tc_gather *gather;
    tc_slice_index index;
    size_t *task_starts; /* the first partition of each position, and one more */
    size_t small_rows;   /* the most that are unpacked whole */
    _Atomic uint64_t next_task;
} memory_partitions;

/* A row of a partition, as a place in the index's list of groups and a row of that group. */
typedef struct {
    uint32_t group, row;
} row_place;

typedef struct {
    tc_span_source base;
    const memory_partitions *all;
    uint64_t rows;
    size_t span_rows, span_count;
    row_place *starts; /* of each span */
    unsigned threads;
    atomic_bool is_unordered, steps_back;
    tc_sorter *sorter;
} large_partition;

typedef struct {
    tc_partition_cursor base;
    memory_partitions *all;
    size_t next, end; /* the partitions left at this position */
    tc_partition partition;
    tc_builder joined, sorted;
    tc_order_scratch scratch;
    large_partition large;
    tc_spool *spool;
} memory_cursor;

/* Replaces the contents of *out with the time and the columns [column, end) of so many rows. Long
 * strings stay borrowed from the blocks. */
static tc_status unpack(const tc_slice_index *index, row_place from, size_t rows, uint32_t column,
                        uint32_t end, tc_builder *out, tc_error *err)
{
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows, err));
    for (size_t listed = 0; listed < rows; out->batch.rows = listed) {
        tc_packed_slice slices[SLICES_AT_ONCE];
        size_t count = 0;
        for (; count < SLICES_AT_ONCE && listed < rows; from.row = 0) {
            tc_packed_slice slice = tc_slice_index_find(index, index->groups[from.group++]);
            slice.first += from.row;
            slice.count = (uint32_t)TC_MIN(slice.count - from.row, rows - listed);
            listed += slice.count;
            slices[count++] = slice;
        }
        tc_packed_slices_read(slices, count, 0, out);
        for (uint32_t i = TC_MAX(column, 1); i < end; i++)
            tc_packed_slices_read(slices, count, i, out);
    }
    return TC_OK;
}

/* Rows that share a time may need sorting too, but that is no step back. */
static bool count_step_back(const tc_gather *gather, const tc_batch *rows)
{
    const bool steps_back =
        !tc_rows_are_ordered((tc_ordering){1, gather->payload_order.keys}, rows);
    gather->context->counters.steps_back += steps_back;
    return steps_back;
}

static tc_status load_small(memory_cursor *cursor, uint32_t first_group, tc_error *err)
{
    const tc_ordering ordering = cursor->all->gather->payload_order;
    const tc_batch *joined = cursor->partition.whole = &cursor->joined.batch;
    TC_TRY(unpack(&cursor->all->index, (row_place){first_group, 0}, cursor->partition.rows, 1,
                  (uint32_t)joined->width, &cursor->joined, err));
    if (tc_rows_are_ordered(ordering, joined))
        return TC_OK;
    count_step_back(cursor->all->gather, joined);
    const uint32_t *order;
    TC_TRY(tc_rows_order(ordering, joined, &cursor->scratch, &order, err));
    cursor->partition.whole = &cursor->sorted.batch;
    return tc_builder_select(&cursor->sorted, joined, order, joined->rows, err);
}

/* With `extra` rows of the following span, if there is one. */
static tc_status unpack_span(const large_partition *self, size_t span, size_t extra,
                             uint32_t column, uint32_t end, tc_builder *out, tc_error *err)
{
    const size_t rows = TC_MIN(self->span_rows + extra, self->rows - span * self->span_rows);
    return unpack(&self->all->index, self->starts[span], rows, column, end, out, err);
}

static tc_status load_span(tc_span_source *base, uint64_t row, uint32_t column, uint32_t end,
                           tc_builder *out, uint64_t *first, tc_error *err)
{
    const large_partition *self = (large_partition *)base;
    *first = row - row % self->span_rows;
    return unpack_span(self, row / self->span_rows, 0, column, end, out, err);
}

/* A window may be ordered by anything, in either direction. */
static bool times_rise_strictly(const tc_batch *rows, tc_sort_key order)
{
    const tc_type_info *type = tc_type_of(rows->columns[0].type);
    if (type->width != sizeof(int64_t) || type->family == TC_FAMILY_FLOAT || order.descending ||
        rows->columns[0].nulls)
        return false;
    const int64_t *times = rows->columns[0].values;
    bool rise = true;
    for (size_t i = 1; i < rows->rows; i++)
        rise &= times[i - 1] < times[i];
    return rise;
}

/* The other columns matter only where a time repeats. */
static tc_status check_span(large_partition *self, size_t span, tc_builder *rows, tc_error *err)
{
    if (self->steps_back)
        return TC_OK;
    TC_TRY(unpack_span(self, span, 1, 0, 0, rows, err));
    if (times_rise_strictly(&rows->batch, self->all->gather->payload_order.keys[0]))
        return TC_OK;
    if (count_step_back(self->all->gather, &rows->batch))
        self->is_unordered = self->steps_back = true;
    if (self->is_unordered)
        return TC_OK;
    TC_TRY(unpack_span(self, span, 1, 1, (uint32_t)rows->batch.width, rows, err));
    if (!tc_rows_are_ordered(self->all->gather->payload_order, &rows->batch))
        self->is_unordered = true;
    return TC_OK;
}

static tc_status sort_span(large_partition *self, unsigned lane, size_t span, tc_builder *rows,
                           tc_error *err)
{
    TC_TRY(unpack_span(self, span, 0, 1, (uint32_t)rows->batch.width, rows, err));
    return tc_sorter_add(self->sorter, lane, &rows->batch, err);
}

/* Checks the order of the lane's share of the spans or, once there is a sorter, sorts them. */
static tc_status visit_spans(void *partition, unsigned lane, tc_error *err)
{
    large_partition *self = partition;
    const tc_context *context = self->all->gather->context;
    tc_builder rows;
    tc_status status = tc_builder_init(&rows, context->memory, self->base.schema, err);
    const size_t end = self->span_count * (lane + 1) / self->threads;
    for (size_t i = self->span_count * lane / self->threads; i < end && status == TC_OK; i++) {
        status = tc_context_check(context, err);
        if (status == TC_OK)
            status = self->sorter ? sort_span(self, lane, i, &rows, err)
                                  : check_span(self, i, &rows, err);
    }
    tc_builder_release(&rows);
    return status;
}

static tc_status sort_large(large_partition *self, tc_spool **out, tc_error *err)
{
    const tc_gather *gather = self->all->gather;
    tc_context *context = gather->context;
    /* With a lane for every thread, each lane's part of the budget is right even when other
     * threads sort partitions of their own. */
    TC_TRY(tc_sorter_create(context, &gather->payload, gather->payload_order, context->threads,
                            TC_NO_LIMIT, &self->sorter, err));
    tc_status status = tc_parallel(context->memory, self->threads, visit_spans, self, err);
    if (status == TC_OK)
        status = tc_sorter_finish(self->sorter, &gather->payload, self->threads, out, err);
    tc_sorter_destroy(self->sorter);
    return status;
}

static tc_status find_spans(large_partition *self, uint32_t group, tc_error *err)
{
    const tc_slice_index *index = &self->all->index;
    const tc_context *context = self->all->gather->context;
    self->span_rows = TC_MIN(tc_schema_batch_rows(self->base.schema, context), SPAN_ROWS);
    self->span_count = (self->rows - 1) / self->span_rows + 1;
    self->starts = tc_alloc(context->memory, self->span_count, sizeof *self->starts, err);
    if (!self->starts)
        return TC_ERR_MEMORY;
    for (uint64_t first = 0, span = 0; span < self->span_count; group++) {
        const uint64_t end = first + tc_slice_index_find(index, index->groups[group]).count;
        for (; span * self->span_rows < end; span++)
            self->starts[span] = (row_place){group, (uint32_t)(span * self->span_rows - first)};
        first = end;
    }
    return TC_OK;
}

static tc_status load_large(memory_cursor *cursor, uint32_t first_group, tc_error *err)
{
    const tc_gather *gather = cursor->all->gather;
    large_partition *large = &cursor->large;
    *large = (large_partition){.base = {.schema = &gather->payload, .load = load_span},
                               .all = cursor->all,
                               .rows = cursor->partition.rows,
                               .threads = cursor->partition.threads};
    TC_TRY(find_spans(large, first_group, err));
    TC_TRY(tc_parallel(gather->context->memory, large->threads, visit_spans, large, err));
    if (large->is_unordered)
        TC_TRY(sort_large(large, &cursor->spool, err));
    cursor->partition.spool = cursor->spool;
    cursor->partition.spans = cursor->spool ? NULL : &large->base;
    return TC_OK;
}

static void release_large(memory_cursor *cursor)
{
    tc_spool_destroy(cursor->spool);
    tc_free(cursor->large.starts);
    cursor->spool = NULL;
    cursor->large.starts = NULL;
}

static tc_status next_partition(tc_partition_cursor *base, const tc_partition **out, tc_error *err)
{
    memory_cursor *cursor = (memory_cursor *)base;
    memory_partitions *all = cursor->all;
    const tc_slice_index *index = &all->index;
    const tc_context *context = all->gather->context;
    release_large(cursor);
    *out = NULL;
    if (cursor->next == cursor->end) {
        const uint64_t task = all->next_task++;
        if (task >= all->base.position_limit)
            return TC_OK;
        base->position = task;
        cursor->next = all->task_starts[task];
        cursor->end = all->task_starts[task + 1];
    }

    const size_t number = cursor->next++;
    const uint32_t first_group = index->group_starts[number];
    const uint64_t rows = index->partition_rows[number];
    const unsigned threads = tc_partition_threads(context, rows, index->rows);
    cursor->partition = (tc_partition){
        .keys = index->keys, .key_row = index->key_rows[number], .rows = rows, .threads = threads};
    TC_TRY(rows <= all->small_rows ? load_small(cursor, first_group, err)
                                   : load_large(cursor, first_group, err));
    *out = &cursor->partition;
    return TC_OK;
}

static tc_status find_partition(tc_partition_cursor *base, const tc_batch *keys, size_t row,
                                const tc_partition **out, tc_error *err)
{
    memory_cursor *cursor = (memory_cursor *)base;
    const tc_slice_index *index = &cursor->all->index;
    *out = NULL;
    if (!tc_keys_seek(index->keys, index->key_rows, (tc_wanted_key){keys, row},
                      index->partition_count, &cursor->next))
        return TC_OK;
    cursor->end = cursor->next + 1;
    return next_partition(base, out, err);
}

static void destroy_cursor(tc_partition_cursor *base)
{
    memory_cursor *cursor = (memory_cursor *)base;
    release_large(cursor);
    tc_order_scratch_release(&cursor->scratch);
    tc_builder_release(&cursor->sorted);
    tc_builder_release(&cursor->joined);
    tc_free(cursor);
}

static tc_status open_cursor(tc_partitions *base, tc_partition_cursor **out, tc_error *err)
{
    memory_partitions *all = (memory_partitions *)base;
    tc_memory *memory = all->gather->context->memory;
    memory_cursor *cursor = tc_alloc(memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (memory_cursor){
        {next_partition, destroy_cursor, 0, find_partition}, all, .scratch.memory = memory};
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
    memory_partitions *all = (memory_partitions *)base;
    tc_free(all->task_starts);
    tc_slice_index_release(&all->index);
    tc_gather_destroy(all->gather);
    tc_free(all);
}

static void rewind_partitions(tc_partitions *base)
{
    ((memory_partitions *)base)->next_task = 0;
}

static tc_status plan_tasks(memory_partitions *all, tc_error *err)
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
    memory_partitions *all = tc_alloc(gather->context->memory, 1, sizeof *all, err);
    if (!all) {
        tc_gather_destroy(gather);
        return TC_ERR_MEMORY;
    }
    *all = (memory_partitions){.base = {open_cursor, destroy_partitions, 0, rewind_partitions},
                               .gather = gather};
    const tc_status status = plan_tasks(all, err);
    if (status == TC_OK)
        *out = &all->base;
    else
        destroy_partitions(&all->base);
    return status;
}
