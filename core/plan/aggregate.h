/* Aggregate nodes. These work as the constructors of plan/nodes.h do. */
#pragma once
#include "plan/nodes.h"

/* Copies the calls and resolves their types. If the aggregation's input is states, the calls give
 * the argument types. Otherwise the input's columns do, and must need no cast. */
const tc_plan *tc_plan_aggregate(tc_expr_maker maker, const tc_plan *input,
                                 tc_aggregation aggregation);

/* Rewrites DISTINCT aggregates as two aggregations, of which the first groups by their arguments
 * too. No state then grows with its group, so any group can spill. Returns the node itself if that
 * does not apply. */
const tc_plan *tc_plan_unfold_distinct(tc_expr_maker maker, const tc_plan *node);

/* For pushdown. The first function marks the keys as `used`, and marks in `read` the input columns
 * that the used outputs need. The second rebuilds the node with only those outputs, over a new
 * input in which columns[i] is the old column i. */
void tc_aggregate_mark_columns(const tc_plan *node, bool *used, bool *read);
const tc_plan *tc_aggregate_narrow(tc_expr_maker maker, const tc_plan *node, const bool *used,
                                   const tc_plan *input, const tc_expr *const *columns);

void tc_aggregate_explain(const tc_plan *node, tc_buffer *out);

/* Gives a call the types of the input's columns that it reads, and names its result. */
TC_MUST_CHECK tc_status tc_aggregate_call_resolve(tc_expr_maker maker, const tc_schema *input,
                                                  tc_aggregate_call *call, tc_field *result);
/* Makes the call read columns[i], a bare column, where it read column i. */
TC_MUST_CHECK tc_status tc_aggregate_call_move(tc_expr_maker maker, tc_aggregate_call *call,
                                               const tc_expr *const *columns);
/* Copies the start of the buffer as a column name that only EXPLAIN shows. Releases the buffer. */
const char *tc_plan_keep_name(tc_expr_maker maker, tc_buffer *text);
