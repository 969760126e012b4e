/* Projections that are merged into their input where possible. */
#pragma once
#include "plan/nodes.h"

/* As tc_plan_project, but a projection that only picks columns is merged with the scan or
 * projection below it, or with the projection above it. */
const tc_plan *tc_plan_select(tc_expr_maker maker, const tc_plan *input, const tc_field *fields,
                              const tc_expr **expressions, size_t count);

/* Casts rows to a table's schema: given[i] fills columns[i], or column i if `columns` is NULL. The
 * other columns are NULL. */
const tc_plan *tc_plan_fit(tc_expr_maker maker, const tc_plan *input, const tc_expr *const *given,
                           const uint32_t *columns, size_t count, const tc_schema *schema);
/* Gives the DOUBLEs that a query selects the types of the columns that they go to, while those
 * among them that are literals still count as written. `columns` is as above. */
const tc_plan *tc_plan_assign_literals(tc_expr_maker maker, const tc_plan *plan,
                                       const uint32_t *columns, const tc_schema *schema);
