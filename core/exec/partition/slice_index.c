/* Builds the index in three steps. The keys that the gather's lanes saw are merged and sorted,
 * which numbers the partitions. The blocks are put in the input's order, which numbers their
 * groups. A counting sort then lists the groups of each partition. No row is moved. */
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

/* Keeps the order without the sort's scratch, which is seven times as large. */
static tc_status order_keys(tc_slice_index *index, const tc_gather *gather, tc_error *err)
{
    tc_order_scratch scratch = {.memory = gather->context->memory};
    const uint32_t *order;
    index->key_rows = tc_alloc(scratch.memory, index->partition_count, sizeof *order, err);
    if (!index->key_rows)
        return TC_ERR_MEMORY;
    TC_TRY(tc_rows_order(gather->key_order, index->keys, &scratch, &order, err));
    memcpy(index->key_rows, order, index->partition_count * sizeof *order);
    tc_order_scratch_release(&scratch);
    return TC_OK;
}

/* Afterwards a block's ids are the numbers of partitions. */
static tc_status number_partitions(tc_slice_index *index, tc_gather *gather, tc_error *err)
{
    tc_memory *memory = gather->context->memory;
    for (unsigned i = 1; i < gather->lane_count; i++)
        TC_TRY(adopt_keys(gather, &gather->lanes[i], err));
    index->keys = tc_key_table_keys(gather->lanes[0].keys);
    index->partition_count = index->keys->rows;
    TC_TRY(order_keys(index, gather, err));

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
    return TC_THREE_WAY((uintptr_t)a, (uintptr_t)b);
}

/* A counting sort. Each thread walks all groups, and handles those of its own partitions. */
typedef struct {
    tc_slice_index *index;
    const tc_context *context;
    const tc_gather_block **blocks; /* in the input's order */
    size_t block_count;
    unsigned lanes;
} listing;

static tc_status order_blocks(listing *job, const tc_gather *gather, tc_error *err)
{
    tc_slice_index *index = job->index;
    tc_memory *memory = gather->context->memory;
    size_t count = 0;
    for (unsigned i = 0; i < gather->lane_count; i++)
        count += gather->lanes[i].block_count;
    job->blocks = tc_alloc(memory, count, sizeof *job->blocks, err);
    if (!job->blocks)
        return TC_ERR_MEMORY;
    size_t numbers = 0;
    for (unsigned i = 0; i < gather->lane_count; i++) {
        numbers += gather->lanes[i].group_numbers;
        for (size_t b = 0; b < gather->lanes[i].block_count; b++)
            job->blocks[job->block_count++] = &gather->lanes[i].blocks[b];
    }
    qsort(job->blocks, count, sizeof *job->blocks, compare_blocks);

    index->blocks = tc_alloc(memory, numbers / TC_GROUP_GRAIN, sizeof *index->blocks, err);
    if (!index->blocks)
        return TC_ERR_MEMORY;
    for (uint32_t b = 0, group = 0; b < count; b++) {
        const tc_gather_block *block = job->blocks[b];
        const tc_indexed_block indexed = {block->rows.columns, block->starts, group};
        for (; group < indexed.first_group + block->group_count; group += TC_GROUP_GRAIN)
            index->blocks[group / TC_GROUP_GRAIN] = indexed;
        index->rows += block->rows.rows;
    }
    return TC_OK;
}

static tc_status list_own_groups(void *self, unsigned lane, tc_error *err)
{
    const listing *job = self;
    const tc_slice_index *index = job->index;
    const size_t low = index->partition_count * lane / job->lanes;
    const size_t high = index->partition_count * (lane + 1) / job->lanes;
    uint32_t *next = index->group_starts + 1;
    for (size_t b = 0, first_group = 0; b < job->block_count; b++) {
        const tc_gather_block *block = job->blocks[b];
        TC_TRY(tc_context_check(job->context, err));
        for (size_t i = 0; i < block->group_count; i++) {
            const uint32_t partition = block->ids[i];
            if (partition < low || partition >= high)
                continue;
            if (index->groups)
                index->groups[next[partition]] = (uint32_t)(first_group + i);
            else
                index->partition_rows[partition] += tc_gather_group_rows(block, i);
            next[partition]++;
        }
        first_group += tc_gather_group_numbers(block->group_count);
    }
    return TC_OK;
}

static tc_status list_groups(listing *job, tc_error *err)
{
    tc_slice_index *index = job->index;
    tc_memory *memory = job->context->memory;
    const size_t count = index->partition_count;
    index->partition_rows = tc_alloc_zeroed(memory, count, sizeof(uint64_t), err);
    index->group_starts = tc_alloc_zeroed(memory, count + 1, sizeof(uint32_t), err);
    if (!index->partition_rows || !index->group_starts)
        return TC_ERR_MEMORY;
    job->lanes = count < TC_BATCH_ROWS ? 1 : job->context->threads;
    TC_TRY(tc_parallel(memory, job->lanes, list_own_groups, job, err));

    /* Each partition's start stands one place late, and moves on to be the next one's. */
    uint32_t total = 0;
    for (size_t i = 1; i <= count; i++) {
        const uint32_t groups = index->group_starts[i];
        index->group_starts[i] = total;
        total += groups;
    }
    index->groups = tc_alloc(memory, total, sizeof *index->groups, err);
    if (!index->groups)
        return TC_ERR_MEMORY;
    return tc_parallel(memory, job->lanes, list_own_groups, job, err);
}

tc_status tc_slice_index_build(tc_slice_index *index, tc_gather *gather, tc_error *err)
{
    *index = (tc_slice_index){0};
    TC_TRY(number_partitions(index, gather, err));
    listing job = {.index = index, .context = gather->context};
    tc_status status = order_blocks(&job, gather, err);
    if (status == TC_OK)
        status = list_groups(&job, err);
    tc_free(job.blocks);
    for (unsigned i = 0; i < gather->lane_count; i++)
        tc_arena_release(&gather->lanes[i].ids);
    return status;
}

void tc_slice_index_release(tc_slice_index *index)
{
    tc_free(index->key_rows);
    tc_free(index->partition_rows);
    tc_free(index->group_starts);
    tc_free(index->groups);
    tc_free(index->blocks);
}
