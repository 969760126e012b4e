/* Outer references: the values that a subquery takes from the query around it. Within the subquery
 * each is an expression without columns, since it is the same for all rows there. It cannot be
 * evaluated, and must be replaced before the plan runs. */
#pragma once
#include "plan/nodes.h"

#define TC_MAX_CAPTURES 64

/* The outer references of one subquery. Start with {0}, and do not move it. */
typedef struct {
    const tc_expr *values[TC_MAX_CAPTURES]; /* over the outer query's columns */
    const tc_expr *references[TC_MAX_CAPTURES];
    size_t count;
} tc_captures;

/* The reference that stands for `value`, or a constant itself. Borrows the name, which is for
 * errors. */
const tc_expr *tc_capture(tc_expr_maker maker, tc_captures *captures, const tc_expr *value,
                          const char *name);

/* Bit i is set if it holds references[i]. */
uint64_t tc_expr_outer_references(const tc_expr *expr, const tc_captures *captures);
uint64_t tc_plan_outer_references(const tc_plan *plan, const tc_captures *captures);

/* Replaces references[i] by values[i]. Accepts NULL, as the constructors do. */
const tc_expr *tc_expr_resolve_outer(tc_expr_maker maker, const tc_expr *expr,
                                     const tc_captures *captures, const tc_expr *const *values);
