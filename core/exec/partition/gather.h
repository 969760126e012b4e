/* The second half of partitioning: collects groups until the input ends, then hands each whole
 * partition, in order, to the table function. The states of an aggregation go to an aggregator
 * instead. */
#pragma once
#include "exec/partition/grouper.h"
#include "exec/partition/partitions.h"

typedef struct tc_gather tc_gather;

/* For the nodes that a grouper takes. `lanes` threads may add at once. Caller owns *out. */
TC_MUST_CHECK tc_status tc_gather_create(tc_context *context, const tc_plan *node, unsigned lanes,
                                         tc_gather **out, tc_error *err);
/* Accepts NULL. */
void tc_gather_destroy(tc_gather *gather);

/* Copies the groups, packed, and ignores their hashes. Never waits for another lane's progress.
 * `position` never affects the result. If it follows the order of the input, rows that arrive in
 * time order need no sort. */
TC_MUST_CHECK tc_status tc_gather_add(tc_gather *gather, unsigned lane, uint64_t position,
                                      const tc_groups *groups, tc_error *err);

/* For a table function call: its partitions. Takes the gather, also on failure. Caller owns *out.
 */
TC_MUST_CHECK tc_status tc_gather_open_partitions(tc_gather *gather, tc_partitions **out,
                                                  tc_error *err);
/* The function's output, in key order. Takes the gather, also on failure. */
TC_MUST_CHECK tc_status tc_gather_finish(tc_gather *gather, tc_source **out, tc_error *err);
