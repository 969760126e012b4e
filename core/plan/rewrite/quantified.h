/* Comparisons of rows, with one another and with the rows of a subquery. They work as the
 * constructors of functions/expr/expr.h do. */
#pragma once
#include "plan/rewrite/outer_reference.h"

typedef struct {
    const tc_expr *const *values;
    size_t count;
} tc_row_value;

/* The rows have one length, at least 1. `comparison` is =, <>, <, <=, >, >= or IS DISTINCT FROM. */
const tc_expr *tc_expr_compare_rows(tc_expr_maker maker, const char *comparison, tc_row_value left,
                                    tc_row_value right);

/* One column that is TRUE in each of the plan's rows. */
const tc_plan *tc_plan_for_exists(tc_expr_maker maker, const tc_plan *plan);

/* `row comparison ANY (plan)`, of which IN is the case of =. It runs as joins, so the plan may have
 * any size. Adds the row's values to the plan's captures. */
const tc_expr *tc_expr_compare_any(tc_expr_maker maker, const char *comparison, tc_row_value row,
                                   const tc_plan *plan, tc_captures *captures);
