/* Runs an aggregate node, in any of its steps. Each lane groups its rows in a table of its own;
 * when the budget is short, the tables' states go to a sorter. */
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
/* The node's output, in key order. Takes the aggregator, also on failure. */
TC_MUST_CHECK tc_status tc_aggregator_finish(tc_aggregator *aggregator, tc_source **out,
                                             tc_error *err);

/* All of that for one source. Takes `input`, also on failure. Caller owns *out. */
TC_MUST_CHECK tc_status tc_aggregate_open(tc_context *context, const tc_plan *node,
                                          tc_source *input, tc_source **out, tc_error *err);
