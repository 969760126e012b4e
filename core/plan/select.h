/* Projections that cost no more than they must. */
#pragma once
#include "plan/nodes.h"

/* As tc_plan_project, but one that only picks columns disappears into a scan or a projection below
 * it, and so does such a one below any other. */
const tc_plan *tc_plan_select(tc_expr_maker maker, const tc_plan *input, const tc_field *fields,
                              const tc_expr **expressions, size_t count);

/* The rows as a table with this schema takes them: given[i] is cast for columns[i], or without that
 * list for column i. The other columns are NULL. */
const tc_plan *tc_plan_fit(tc_expr_maker maker, const tc_plan *input, const tc_expr *const *given,
                           const uint32_t *columns, size_t count, const tc_schema *schema);
/* Gives the DOUBLEs that a query selects the types of the columns that they go to, while those
 * among them that are literals still count as written. `columns` is as above. */
const tc_plan *tc_plan_assign_literals(tc_expr_maker maker, const tc_plan *plan,
                                       const uint32_t *columns, const tc_schema *schema);
