/* Joins a correlated plan to the rows that its outer references come from.
 *
 * The filters, projections and sorts at the top of the plan are pulled up into the join: its
 * condition and its results are then expressions, and what lies below becomes the build side. Most
 * subqueries need no more. If the build side still has outer references, it is decorrelated
 * (plan/rewrite/decorrelate.h), which reads the outer rows a second time. */
#pragma once
#include "plan/rewrite/outer_reference.h"

/* The expressions are over the table's columns, and may hold outer references. */
typedef struct {
    const tc_captures *captures;
    const tc_plan *table;
    const tc_expr *condition;
    const tc_expr **results; /* one for each column of the plan */
    size_t result_count;
    bool takes_first; /* the plan has LIMIT 1 */
} tc_dependent_plan;

TC_MUST_CHECK tc_status tc_dependent_plan_of(tc_expr_maker maker, const tc_plan *plan,
                                             const tc_captures *captures, tc_dependent_plan *out);

typedef struct {
    const tc_plan *rows;
    /* The same rows, but maybe only their first columns: those that the next two read. */
    const tc_plan *narrow_rows;
    const tc_expr *const *arguments; /* the values of the outer references */
    const tc_expr *guard;            /* a row for which it is not TRUE gets no match */
} tc_outer_rows;

/* The outer rows' columns, then others. `results` receives the plan's columns in terms of those. */
const tc_plan *tc_plan_dependent_join(tc_expr_maker maker, tc_join_kind kind, tc_outer_rows outer,
                                      const tc_dependent_plan *plan, const tc_expr **results);

/* LATERAL, as an INNER or a LEFT join: the columns of `left`, then those of `right`. */
const tc_plan *tc_plan_lateral_join(tc_expr_maker maker, tc_join_kind kind, const tc_plan *left,
                                    const tc_plan *right, const tc_captures *captures);
