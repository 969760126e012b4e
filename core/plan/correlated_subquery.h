/* Correlated subqueries: a subquery that names outer columns, or a call of an SQL function that
 * reads a table. It is bound as an ordinary call, whose arguments are the outer values. The
 * filter or projection that contains the call then decorrelates it into a join. */
#pragma once
#include "plan/join.h"

/* The expressions are over the table's columns, then the arguments. */
typedef struct {
    const char *name;
    tc_join_kind kind; /* FIRST or SINGLE */
    const tc_plan *table;
    const tc_expr *condition, *result;
} tc_correlated_subquery;

/* Keeps the array. */
const tc_expr *tc_expr_subquery(tc_expr_maker maker, tc_correlated_subquery subquery,
                                const tc_expr *const *arguments, size_t count);

/* plan/nodes.c calls these for expressions with `has_subquery`. */
const tc_plan *tc_plan_filter_by_subquery(tc_expr_maker maker, const tc_plan *input,
                                          const tc_expr *predicate);
const tc_plan *tc_plan_project_subqueries(tc_expr_maker maker, const tc_plan *input,
                                          const tc_field *fields, const tc_expr *const *expressions,
                                          size_t count);
