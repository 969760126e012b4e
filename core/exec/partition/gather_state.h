/* What a gather has collected, for the two ways of reading it back. */
#pragma once
#include "data/batch/key_table.h"
#include "exec/aggregate/aggregator.h"
#include "exec/partition/gather.h"
#include "exec/partition/partitions.h"
#include "exec/spill/sorter.h"

/* The groups of one batch. */
typedef struct {
    uint64_t position;
    tc_packed_rows rows;
    uint32_t *ids;    /* of the groups' keys in the lane's table */
    uint16_t *starts; /* each group's first row, then the end; NULL if every group is one row */
    size_t group_count;
} tc_gather_block;

static inline size_t tc_gather_group_rows(const tc_gather_block *block, size_t group)
{
    return block->starts ? (size_t)(block->starts[group + 1] - block->starts[group]) : 1;
}

#define TC_GROUP_GRAIN 128

/* How many numbers the index sets aside for a block with so many groups. */
static inline size_t tc_gather_group_numbers(size_t groups)
{
    return (groups + TC_GROUP_GRAIN - 1) / TC_GROUP_GRAIN * TC_GROUP_GRAIN;
}

typedef struct {
    tc_key_table *keys;
    tc_row_packer packer;
    tc_arena arena, ids; /* the blocks' ids are apart, because they are freed sooner */
    tc_gather_block *blocks;
    size_t block_count, block_capacity;
    size_t group_count, group_numbers;

    /* For spreading each key over its rows, once they go to the sorter. */
    tc_builder unpacked, row_keys;
    uint32_t *picks;
    tc_vector *columns;
} tc_gather_lane;

struct tc_gather {
    tc_context *context;
    const tc_plan *node;
    tc_arena arena;
    tc_schema keys, payload;
    tc_schema keyed;           /* the payload, then the keys */
    tc_ordering key_order;     /* of `keys` */
    tc_ordering payload_order; /* of `payload` */
    tc_ordering keyed_order;   /* of `keyed`: by the keys, then the payload */

    /* Once the budget is short, every lane hands its rows to the sorter instead of holding them. */
    atomic_bool is_spilling;
    tc_sorter *sorter;
    tc_aggregator *aggregator; /* for an aggregate node, in place of blocks and sorter */

    unsigned lane_count;
    tc_gather_lane lanes[];
};

/* Both take the gather, also on failure. Caller owns *out. */

/* From the lanes' blocks. */
TC_MUST_CHECK tc_status tc_memory_partitions_open(tc_gather *gather, tc_partitions **out,
                                                  tc_error *err);
/* From the sorter. */
TC_MUST_CHECK tc_status tc_spilled_partitions_open(tc_gather *gather, tc_partitions **out,
                                                   tc_error *err);
