/* Where each partition's rows lie among the blocks that a gather holds. */
#pragma once
#include "exec/partition/gather_state.h"

/* One group: neighbouring rows of a block. */
typedef struct {
    uint32_t block;
    uint16_t first, count;
} tc_block_slice;

typedef struct {
    const tc_batch *keys;
    const uint32_t *key_rows; /* by partition; partitions are in key order */
    size_t partition_count;
    uint64_t *partition_rows;
    size_t *slice_starts;           /* by partition, and one more */
    tc_block_slice *slices;         /* of one partition after another, in the input's order */
    const tc_gather_block **blocks; /* in the input's order */
    size_t block_count;
    uint64_t rows;
    tc_order_scratch scratch;
} tc_slice_index;

/* Renumbers the blocks' keys, so the gather can take no more rows. Release is safe after a
 * failure. */
TC_MUST_CHECK tc_status tc_slice_index_build(tc_slice_index *index, tc_gather *gather,
                                             tc_error *err);
void tc_slice_index_release(tc_slice_index *index);
