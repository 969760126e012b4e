/* Hash aggregation, whether partial, final or complete. Each lane (one adding thread) groups its
 * rows in a hash table of its own. When the memory budget runs short, a lane moves its keys and
 * states to a sorter and starts again. The output merges the states of equal keys.
 *
 * Calls such as median keep all the rows of a group. Their states go to the sorter in pieces, also
 * when one group is too large to finish in memory (large_group.h), and when they are to be sent. */
#pragma once
#include "plan/plan.h"

typedef struct tc_aggregator tc_aggregator;

/* `lanes` threads may add at once. Caller owns *out. */
TC_MUST_CHECK tc_status tc_aggregator_create(tc_context *context, const tc_plan *node,
                                             unsigned lanes, tc_aggregator **out, tc_error *err);
/* Accepts NULL. */
void tc_aggregator_destroy(tc_aggregator *aggregator);

/* Takes rows of the node's input. Never waits for another lane's progress. */
TC_MUST_CHECK tc_status tc_aggregator_add(tc_aggregator *aggregator, unsigned lane,
                                          const tc_batch *rows, tc_error *err);
/* Takes a few rows of keys and states, whatever the node's input is. */
TC_MUST_CHECK tc_status tc_aggregator_merge(tc_aggregator *aggregator, unsigned lane,
                                            const tc_batch *states, tc_error *err);
/* Adds all of `input`, on a lane for each of the context's threads. Takes it, also on failure. */
TC_MUST_CHECK tc_status tc_aggregator_drain(tc_aggregator *aggregator, tc_source *input,
                                            tc_error *err);
/* The node's output, in key order. Takes the aggregator, also on failure. */
TC_MUST_CHECK tc_status tc_aggregator_finish(tc_aggregator *aggregator, tc_source **out,
                                             tc_error *err);

/* Creates an aggregator, adds all of `input` and finishes. Takes `input`, also on failure. Caller
 * owns *out. */
TC_MUST_CHECK tc_status tc_aggregate_open(tc_context *context, const tc_plan *node,
                                          tc_source *input, tc_source **out, tc_error *err);
