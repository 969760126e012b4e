/* Subqueries that name no outer column. The binder does not run one: it leaves a call in the
 * expression that holds the subquery's plan, and has the type of its result. Before the statement's
 * plan is optimized, each such plan runs once, the innermost first, and its call is replaced by
 * constants. Pushdown, pruning and the workers therefore see plain values. EXPLAIN shows the plans
 * instead of running them, and keeps the calls. An IN that proves to have too many values for a
 * list becomes a join instead. */
#pragma once
#include "plan/nodes.h"

typedef enum {
    TC_SUBQUERY_SINGLE, /* the value of its only row, or NULL */
    TC_SUBQUERY_FIRST,  /* the value of its first row, or NULL */
    TC_SUBQUERY_IN,     /* whether an operand is among its values */
} tc_subquery_kind;

/* `plan` has one column. `operand` is NULL unless the kind is IN. `number` is for EXPLAIN. */
const tc_expr *tc_expr_uncorrelated(tc_expr_maker maker, tc_subquery_kind kind, unsigned number,
                                    const tc_plan *plan, const tc_expr *operand);

typedef struct {
    /* Runs a plan, which is before pushdown. Its rows must last as long as the maker's arena. */
    tc_status (*run)(void *self, unsigned number, const tc_plan *plan, tc_batch *out,
                     tc_error *err);
    void *self;
    bool only_shows; /* `run` gives no rows, and the calls stay */
} tc_subquery_runner;

/* The plan or expression with the values of its subqueries. NULL on failure. */
const tc_plan *tc_plan_run_subqueries(tc_expr_maker maker, const tc_plan *plan,
                                      const tc_subquery_runner *runner);
const tc_expr *tc_expr_run_subqueries(tc_expr_maker maker, const tc_expr *expr,
                                      const tc_subquery_runner *runner);
