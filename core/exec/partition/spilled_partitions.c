/* Partitions of a gather that spilled: ranges of one spool, ordered by key and time. Nothing is
 * kept for each partition, so there may be any number of them. */
#include <pthread.h>

#include "exec/partition/gather_state.h"
#include "exec/partition/key_finder.h"

typedef struct {
    tc_partitions base;
    tc_gather *gather;
    tc_spool *spool;
    uint32_t *key_columns;
    pthread_mutex_t lock; /* guards the rest */
    tc_key_finder finder;
    uint64_t next_row;
} sorted_partitions;

typedef struct {
    tc_partition_cursor base;
    sorted_partitions *all;
    uint64_t next, end; /* the rows left at this position */
    tc_key_finder finder;
    tc_spool_reader *reader;
    tc_partition partition;
    tc_batch whole;
    tc_vector columns[];
} sorted_cursor;

static tc_status finder_init(tc_key_finder *finder, const sorted_partitions *all, tc_error *err)
{
    const tc_gather *gather = all->gather;
    return tc_key_finder_init(finder, gather->context->memory, all->spool, &gather->keys,
                              all->key_columns, err);
}

static tc_status claim_rows(sorted_cursor *cursor, tc_error *err)
{
    sorted_partitions *all = cursor->all;
    const uint64_t total = all->base.position_limit;
    tc_status status = TC_OK;
    pthread_mutex_lock(&all->lock);
    cursor->next = all->next_row;
    if (all->next_row < total) {
        cursor->base.position = all->next_row;
        const uint64_t last = TC_MIN(all->next_row + TC_PARTITION_TASK_ROWS, total) - 1;
        all->next_row = total;
        status = tc_key_finder_find_end(&all->finder, all->gather->key_order, last, total,
                                        &all->next_row, err);
    }
    cursor->end = all->next_row;
    pthread_mutex_unlock(&all->lock);
    return status;
}

static tc_status next_partition(tc_partition_cursor *base, const tc_partition **out, tc_error *err)
{
    sorted_cursor *cursor = (sorted_cursor *)base;
    const sorted_partitions *all = cursor->all;
    const tc_gather *gather = all->gather;
    *out = NULL;
    if (cursor->next == cursor->end)
        TC_TRY(claim_rows(cursor, err));
    if (cursor->next == cursor->end)
        return TC_OK;

    const uint64_t first = cursor->next;
    TC_TRY(tc_key_finder_find_end(&cursor->finder, gather->key_order, first, cursor->end,
                                  &cursor->next, err));
    const uint64_t rows = cursor->next - first;
    cursor->partition = (tc_partition){
        .keys = &cursor->finder.key.batch,
        .rows = rows,
        .threads = tc_partition_threads(gather->context, rows, all->base.position_limit)};

    const tc_batch *stored;
    uint64_t stored_first;
    TC_TRY(tc_spool_read(cursor->reader, first, &stored, &stored_first, err));
    if (cursor->next <= stored_first + stored->rows) {
        const tc_batch payload = {stored->rows, gather->payload.count, stored->columns};
        tc_batch_slice(&payload, first - stored_first, rows, &cursor->whole);
        cursor->partition.whole = &cursor->whole;
    } else {
        cursor->partition.spool = all->spool;
        cursor->partition.first = first;
    }
    *out = &cursor->partition;
    return TC_OK;
}

static tc_status find_partition(tc_partition_cursor *base, const tc_batch *keys, size_t row,
                                const tc_partition **out, tc_error *err)
{
    sorted_cursor *cursor = (sorted_cursor *)base;
    bool found;
    *out = NULL;
    cursor->end = cursor->all->base.position_limit;
    TC_TRY(tc_key_finder_seek(&cursor->finder, (tc_wanted_key){keys, row}, cursor->end,
                              &cursor->next, &found, err));
    return found ? next_partition(base, out, err) : TC_OK;
}

static void destroy_cursor(tc_partition_cursor *base)
{
    sorted_cursor *cursor = (sorted_cursor *)base;
    tc_spool_reader_destroy(cursor->reader);
    tc_key_finder_release(&cursor->finder);
    tc_free(cursor);
}

static tc_status open_cursor(tc_partitions *base, tc_partition_cursor **out, tc_error *err)
{
    sorted_partitions *all = (sorted_partitions *)base;
    sorted_cursor *cursor =
        tc_alloc(all->gather->context->memory, 1,
                 sizeof *cursor + all->gather->payload.count * sizeof(tc_vector), err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (sorted_cursor){
        {next_partition, destroy_cursor, 0, find_partition}, all, .whole.columns = cursor->columns};
    if (finder_init(&cursor->finder, all, err) != TC_OK ||
        tc_spool_reader_create(all->spool, NULL, 0, &cursor->reader, err) != TC_OK) {
        destroy_cursor(&cursor->base);
        return TC_ERR_MEMORY;
    }
    *out = &cursor->base;
    return TC_OK;
}

static void destroy_partitions(tc_partitions *base)
{
    sorted_partitions *all = (sorted_partitions *)base;
    tc_key_finder_release(&all->finder);
    tc_spool_destroy(all->spool);
    tc_gather_destroy(all->gather);
    tc_free(all);
}

static void rewind_partitions(tc_partitions *base)
{
    ((sorted_partitions *)base)->next_row = 0;
}

static tc_status prepare(sorted_partitions *all, tc_error *err)
{
    tc_gather *gather = all->gather;
    TC_TRY(tc_sorter_finish(gather->sorter, &gather->keyed, gather->context->threads, &all->spool,
                            err));
    tc_sorter_destroy(gather->sorter);
    gather->sorter = NULL;
    all->base.position_limit = tc_spool_rows(all->spool);
    all->key_columns = tc_arena_alloc(&gather->arena, gather->keys.count, sizeof(uint32_t), err);
    if (!all->key_columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < gather->keys.count; i++)
        all->key_columns[i] = gather->keyed_order.keys[i].column;
    return finder_init(&all->finder, all, err);
}

tc_status tc_spilled_partitions_open(tc_gather *gather, tc_partitions **out, tc_error *err)
{
    sorted_partitions *all = tc_alloc(gather->context->memory, 1, sizeof *all, err);
    if (!all) {
        tc_gather_destroy(gather);
        return TC_ERR_MEMORY;
    }
    *all = (sorted_partitions){.base = {open_cursor, destroy_partitions, 0, rewind_partitions},
                               .gather = gather,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    const tc_status status = prepare(all, err);
    if (status == TC_OK)
        *out = &all->base;
    else
        destroy_partitions(&all->base);
    return status;
}
