/* Aggregate nodes. These work as the constructors of plan/nodes.h do. */
#pragma once
#include "plan/nodes.h"

/* Resolves a copy of the calls. Their types are read only if the step takes states; otherwise they
 * are those of the input's columns, which must need no cast. */
const tc_plan *tc_plan_aggregate(tc_expr_maker maker, const tc_plan *input,
                                 tc_aggregation aggregation);

/* The same results from two aggregations, of which the first has the arguments of the DISTINCT
 * calls among its keys. No state then grows with its group, so any group can spill. Gives the node
 * itself if that does not apply. */
const tc_plan *tc_plan_unfold_distinct(tc_expr_maker maker, const tc_plan *node);

/* For pushdown. The first adds the keys to the `used` outputs, and sets the inputs that those read.
 * The second gives the node with only those outputs, over an input where `columns` stand. */
void tc_aggregate_mark_columns(const tc_plan *node, bool *used, bool *read);
const tc_plan *tc_aggregate_narrow(tc_expr_maker maker, const tc_plan *node, const bool *used,
                                   const tc_plan *input, const tc_expr *const *columns);

void tc_aggregate_explain(const tc_plan *node, tc_text *out);

/* Makes the call read columns[i], a bare column, where it read column i. */
TC_MUST_CHECK tc_status tc_aggregate_call_move(tc_expr_maker maker, tc_aggregate_call *call,
                                               const tc_expr *const *columns);
/* The start of the text, as the name of a column that only EXPLAIN shows. Releases the text. */
const char *tc_plan_keep_name(tc_expr_maker maker, tc_text *text);
/* NULL where the condition does not hold; `value` is not computed there. */
const tc_expr *tc_plan_only_if(tc_expr_maker maker, const tc_expr *condition, const tc_expr *value);
