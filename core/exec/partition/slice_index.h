/* Where each partition's rows lie among the blocks that a gather holds. */
#pragma once
#include "exec/partition/gather_state.h"

/* The groups of all blocks are numbered in the input's order, so that four bytes name one. Each
 * block's numbers start at a multiple of TC_GROUP_GRAIN. */
typedef struct {
    const tc_packed_column *columns;
    const uint16_t *starts; /* as in the block */
    uint32_t first_group;
} tc_indexed_block;

typedef struct {
    const tc_batch *keys;
    uint32_t *key_rows; /* by partition; partitions are in key order */
    size_t partition_count;
    uint64_t *partition_rows;
    uint32_t *group_starts;   /* by partition, and one more */
    uint32_t *groups;         /* of one partition after another, in the input's order */
    tc_indexed_block *blocks; /* by group number, divided by TC_GROUP_GRAIN */
    uint64_t rows;
} tc_slice_index;

/* Uses up the blocks' key numbers, so the gather can take no more rows. Release is safe after a
 * failure. */
TC_MUST_CHECK tc_status tc_slice_index_build(tc_slice_index *index, tc_gather *gather,
                                             tc_error *err);
void tc_slice_index_release(tc_slice_index *index);

static inline tc_packed_slice tc_slice_index_find(const tc_slice_index *index, uint32_t group)
{
    const tc_indexed_block *block = &index->blocks[group / TC_GROUP_GRAIN];
    const uint32_t own = group - block->first_group;
    if (!block->starts)
        return (tc_packed_slice){block->columns, own, 1};
    const uint32_t first = block->starts[own];
    return (tc_packed_slice){block->columns, first, block->starts[own + 1] - first};
}
