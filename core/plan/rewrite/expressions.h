/* Short forms for the expressions that the binder and the planner make up themselves. They work as
 * the constructors of functions/expr/expr.h do. */
#pragma once
#include "functions/expr/expr.h"

/* Zeroed, in the maker's arena. NULL on failure. */
#define tc_new_array(maker, count, type) \
    ((type *)tc_arena_alloc((maker).arena, count, sizeof(type), (maker).err))

const tc_expr *tc_expr_null(tc_expr_maker maker, tc_type type);
const tc_expr *tc_expr_boolean(tc_expr_maker maker, bool value);
const tc_expr *tc_expr_integer(tc_expr_maker maker, int32_t value);

/* A call of NOT, IS NULL, IS TRUE or IS FALSE. */
const tc_expr *tc_expr_test(tc_expr_maker maker, const char *name, const tc_expr *value);
/* AND or OR. */
const tc_expr *tc_expr_logic(tc_expr_maker maker, tc_expr_kind kind, const tc_expr *left,
                             const tc_expr *right);
/* NULL where the condition does not hold; `value` is not computed there. */
const tc_expr *tc_expr_only_if(tc_expr_maker maker, const tc_expr *condition, const tc_expr *value);
