/* Makes a copy of a plan in which some leaves and some terms of expressions are replaced. What does
 * not change is shared with the original. Both functions return NULL on failure. */
#pragma once
#include "plan/nodes.h"

/* Each function returns its argument, a replacement with the same types, or NULL on failure. */
typedef struct {
    /* Called for each term, after its arguments. An operation on constants is folded first. */
    const tc_expr *(*term)(const void *self, tc_expr_maker maker, const tc_expr *term);
    /* Called for each node without inputs. May be NULL. */
    const tc_plan *(*leaf)(const void *self, const tc_plan *leaf);
    const void *self;
} tc_rewriter;

/* The plan is before pushdown. */
const tc_plan *tc_plan_rewrite(tc_expr_maker maker, const tc_plan *plan,
                               const tc_rewriter *rewriter);
/* Accepts NULL. */
const tc_expr *tc_expr_rewrite(tc_expr_maker maker, const tc_expr *expr,
                               const tc_rewriter *rewriter);
