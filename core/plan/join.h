/* Joins and expansions: the nodes that pair each input row with any number of others, and keep the
 * input's order. The constructors work as those of plan/nodes.h do. */
#pragma once
#include "plan/nodes.h"

/* The input's columns, then the build side's. The condition is over all of them. */
const tc_plan *tc_plan_join(tc_expr_maker maker, tc_join_kind kind, const tc_plan *input,
                            const tc_plan *build_side, const tc_expr *condition);

/* The input's last `argument_count` columns are the arguments, and the results replace them. They
 * must need no cast. */
const tc_plan *tc_plan_expand(tc_expr_maker maker, const tc_plan *input, const tc_srf *function,
                              size_t argument_count, bool is_outer);

/* Batches as tc_batch_encode writes them. They are checked when they are read. */
const tc_plan *tc_plan_rows(tc_expr_maker maker, tc_schema schema, const void *bytes,
                            size_t length);

/* Conditions that must all hold, in the order of evaluation. */
typedef struct {
    const tc_expr **items;
    size_t count;
} tc_conjuncts;

/* The operands of the expression's ANDs, then those of `more`, in a new array. */
TC_MUST_CHECK tc_status tc_conjuncts_of(tc_expr_maker maker, const tc_expr *expr, tc_conjuncts more,
                                        tc_conjuncts *out);
/* TRUE if there are none. */
const tc_expr *tc_conjuncts_join(tc_expr_maker maker, tc_conjuncts all);

/* Flags for the sides of a join that an expression reads. */
enum {
    TC_READS_INPUT = 1,
    TC_READS_BUILD_SIDE = 2,
    TC_READS_BOTH = 3
};
unsigned tc_join_sides(const tc_expr *expr, size_t input_width);
/* Which argument of a binary call reads only the build side, if the other reads only the input. */
bool tc_join_spans_sides(const tc_expr *expr, size_t input_width, unsigned *indexed);
/* An expression that reads only the build side, in terms of the build side's own columns. */
const tc_expr *tc_join_over_build_side(tc_expr_maker maker, const tc_expr *expr,
                                       size_t input_width);

/* The call of IS DISTINCT FROM, if the expression is IS NOT DISTINCT FROM; else NULL. */
const tc_expr *tc_join_null_safe_equality(const tc_expr *expr);
/* Whether it matches rows by an equality of their values. */
bool tc_join_is_hashed(const tc_join *join);

/* For all three kinds of node. */
void tc_join_explain(const tc_context *context, const tc_plan *node, tc_buffer *out);
