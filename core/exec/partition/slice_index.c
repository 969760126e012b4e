#include "exec/partition/slice_index.h"

#include <stdlib.h>

#include "base/parallel.h"

static void renumber(tc_gather_lane *lane, const uint32_t *numbers)
{
    for (size_t b = 0; b < lane->block_count; b++)
        for (size_t i = 0; i < lane->blocks[b].group_count; i++)
            lane->blocks[b].ids[i] = numbers[lane->blocks[b].ids[i]];
}

/* Moves a lane's keys into the first lane's table. */
static tc_status adopt_keys(tc_gather *gather, tc_gather_lane *lane, tc_error *err)
{
    const tc_batch *keys = tc_key_table_keys(lane->keys);
    uint32_t *numbers = tc_alloc(gather->context->memory, keys->rows, sizeof *numbers, err);
    if (!numbers)
        return TC_ERR_MEMORY;
    const tc_status status = tc_key_table_add(gather->lanes[0].keys, keys, numbers, err);
    if (status == TC_OK)
        renumber(lane, numbers);
    tc_free(numbers);
    tc_key_table_destroy(lane->keys);
    lane->keys = NULL;
    return status;
}

typedef struct {
    tc_gather *gather;
    uint32_t *partitions; /* by key number */
} renumbering;

static tc_status renumber_lane(void *self, unsigned lane, tc_error *err)
{
    const renumbering *job = self;
    renumber(&job->gather->lanes[lane], job->partitions);
    return tc_context_check(job->gather->context, err);
}

/* Afterwards a block's ids are the numbers of partitions. */
static tc_status number_partitions(tc_slice_index *index, tc_gather *gather, tc_error *err)
{
    tc_memory *memory = gather->context->memory;
    for (unsigned i = 1; i < gather->lane_count; i++)
        TC_TRY(adopt_keys(gather, &gather->lanes[i], err));
    index->keys = tc_key_table_keys(gather->lanes[0].keys);
    index->partition_count = index->keys->rows;
    TC_TRY(tc_rows_order(gather->key_order, index->keys, &index->scratch, &index->key_rows, err));

    renumbering job = {gather, tc_alloc(memory, index->partition_count, sizeof(uint32_t), err)};
    if (!job.partitions)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < index->partition_count; i++)
        job.partitions[index->key_rows[i]] = i;
    const tc_status status = tc_parallel(memory, gather->lane_count, renumber_lane, &job, err);
    tc_free(job.partitions);
    return status;
}

/* Blocks of one position come from one lane, in whose array they are in order. */
static int compare_blocks(const void *left, const void *right)
{
    const tc_gather_block *a = *(const tc_gather_block *const *)left;
    const tc_gather_block *b = *(const tc_gather_block *const *)right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static tc_status order_blocks(tc_slice_index *index, const tc_gather *gather, tc_error *err)
{
    size_t count = 0;
    for (unsigned i = 0; i < gather->lane_count; i++)
        count += gather->lanes[i].block_count;
    index->blocks = tc_alloc(gather->context->memory, count, sizeof *index->blocks, err);
    if (!index->blocks)
        return TC_ERR_MEMORY;
    for (unsigned i = 0; i < gather->lane_count; i++) {
        for (size_t b = 0; b < gather->lanes[i].block_count; b++) {
            index->blocks[index->block_count++] = &gather->lanes[i].blocks[b];
            index->rows += gather->lanes[i].blocks[b].rows.rows;
        }
    }
    qsort(index->blocks, count, sizeof *index->blocks, compare_blocks);
    return TC_OK;
}

/* A counting sort. Each thread walks all groups, and handles those of its own partitions. */
typedef struct {
    tc_slice_index *index;
    const tc_context *context;
    unsigned lanes;
} listing;

static tc_status list_own_slices(void *self, unsigned lane, tc_error *err)
{
    const listing *job = self;
    const tc_slice_index *index = job->index;
    const size_t low = index->partition_count * lane / job->lanes;
    const size_t high = index->partition_count * (lane + 1) / job->lanes;
    size_t *next = index->slice_starts + 1;
    for (uint32_t b = 0; b < index->block_count; b++) {
        const tc_gather_block *block = index->blocks[b];
        TC_TRY(tc_context_check(job->context, err));
        uint16_t row = 0;
        for (size_t i = 0; i < block->group_count; row += block->sizes[i++]) {
            const uint32_t partition = block->ids[i];
            if (partition < low || partition >= high)
                continue;
            if (index->slices)
                index->slices[next[partition]] = (tc_block_slice){b, row, block->sizes[i]};
            else
                index->partition_rows[partition] += block->sizes[i];
            next[partition]++;
        }
    }
    return TC_OK;
}

static tc_status list_slices(tc_slice_index *index, const tc_context *context, tc_error *err)
{
    const size_t count = index->partition_count;
    index->partition_rows = tc_alloc_zeroed(context->memory, count, sizeof(uint64_t), err);
    index->slice_starts = tc_alloc_zeroed(context->memory, count + 1, sizeof(size_t), err);
    if (!index->partition_rows || !index->slice_starts)
        return TC_ERR_MEMORY;
    listing job = {index, context, count < TC_BATCH_ROWS ? 1 : context->threads};
    TC_TRY(tc_parallel(context->memory, job.lanes, list_own_slices, &job, err));

    /* Each partition's start stands one place late, and moves on to be the next one's. */
    size_t total = 0;
    for (size_t i = 1; i <= count; i++) {
        const size_t slices = index->slice_starts[i];
        index->slice_starts[i] = total;
        total += slices;
    }
    index->slices = tc_alloc(context->memory, total, sizeof *index->slices, err);
    if (!index->slices)
        return TC_ERR_MEMORY;
    return tc_parallel(context->memory, job.lanes, list_own_slices, &job, err);
}

tc_status tc_slice_index_build(tc_slice_index *index, tc_gather *gather, tc_error *err)
{
    *index = (tc_slice_index){.scratch.memory = gather->context->memory};
    TC_TRY(number_partitions(index, gather, err));
    TC_TRY(order_blocks(index, gather, err));
    return list_slices(index, gather->context, err);
}

void tc_slice_index_release(tc_slice_index *index)
{
    tc_free(index->partition_rows);
    tc_free(index->slice_starts);
    tc_free(index->slices);
    tc_free(index->blocks);
    tc_order_scratch_release(&index->scratch);
}
