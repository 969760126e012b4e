/* What an aggregator has collected, for reading it back. */
#pragma once
#include "exec/aggregate/aggregator.h"
#include "exec/spill/sorter.h"
#include "functions/aggregate/groups/group_table.h"

typedef struct {
    tc_group_table *table; /* NULL while it has no groups */
    tc_batch slice;

    /* Once the input has ended: the groups in key order, of which `taken` are given out. */
    tc_order_scratch scratch;
    const uint32_t *order;
    size_t count, taken;
} tc_aggregator_lane;

struct tc_aggregator {
    tc_context *context;
    const tc_plan *node;
    tc_arena arena;
    tc_schema states; /* the keys, then the calls' states */
    tc_ordering key_order;
    bool keeps_rows;

    atomic_bool has_spilled;
    tc_sorter *sorter;
    tc_spool *spilled; /* once the input has ended: all the states in key order, if any spilled */

    unsigned lane_count;
    tc_aggregator_lane lanes[];
};

/* How many of a table's groups to handle at once, so that they are small beside the budget. */
size_t tc_aggregator_step(const tc_aggregator *aggregator, const tc_group_table *table);

/* Takes the aggregator, also on failure. Caller owns *out. */
TC_MUST_CHECK tc_status tc_aggregator_open_output(tc_aggregator *aggregator, tc_source **out,
                                                  tc_error *err);
