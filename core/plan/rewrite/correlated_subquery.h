/* Correlated subqueries: a subquery that names outer columns, or a call of an SQL function that
 * reads a table. It is bound as an ordinary call, whose arguments are the outer values. The
 * node that contains the call then turns it into a join (plan/rewrite/dependent_join.h). */
#pragma once
#include "plan/rewrite/outer_reference.h"

/* The value of a plan of one column. If that has several rows, TC_JOIN_FIRST takes the first and
 * TC_JOIN_SINGLE fails. Borrows the name and the captures. */
const tc_expr *tc_expr_subquery(tc_expr_maker maker, const char *name, tc_join_kind kind,
                                const tc_plan *plan, const tc_captures *captures);

/* The constructors of nodes call these for expressions with `has_subquery`. */
const tc_plan *tc_plan_filter_by_subquery(tc_expr_maker maker, const tc_plan *input,
                                          const tc_expr *predicate);
const tc_plan *tc_plan_project_subqueries(tc_expr_maker maker, const tc_plan *input,
                                          const tc_field *fields, const tc_expr *const *expressions,
                                          size_t count);
/* `join` is the same join without its condition. */
const tc_plan *tc_plan_join_by_subquery(tc_expr_maker maker, const tc_plan *join,
                                        const tc_expr *condition);
