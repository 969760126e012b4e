/* Literals with a point. Their type is DOUBLE, but they count as written wherever the double's
 * error would show: when they are rounded, become an exact type, or are compared with a REAL. That
 * also holds for an expression that only picks among literals, negates them or makes an array of
 * them. Arithmetic gives a plain DOUBLE.
 *
 * This is a part of the constructors in functions/expr/expr.h, and fails as they do. */
#pragma once
#include "functions/expr/expr.h"

static inline bool tc_expr_is_literal(const tc_expr *expr)
{
    return expr->numeral || expr->origin;
}

/* `result` has been made from these arguments, by `function` if it is a call. Returns it, with its
 * origin if it counts as a literal. */
const tc_expr *tc_literal_derive(tc_expr_maker maker, const tc_expr *result, tc_expr_kind kind,
                                 const tc_function *function, const tc_expr *const *arguments,
                                 size_t count);

/* The literal in the form from which it is best cast to the type. Any other value as it is. */
const tc_expr *tc_literal_toward(tc_expr_maker maker, const tc_expr *value, tc_type type);

/* What is compared with a value of type `other`: a REAL if that is one, and `value` is a literal in
 * its range; else `value`. */
const tc_expr *tc_literal_beside(tc_expr_maker maker, const tc_expr *value, tc_type other);

/* Whether it is round, trunc, floor or ceil. */
bool tc_function_rounds(const tc_function *function);
/* Calls such a function, whose first argument is a literal. Returns that literal itself if no
 * DECIMAL can hold it or the result. */
const tc_expr *tc_literal_round(tc_expr_maker maker, const tc_function *function,
                                const tc_expr *const *arguments, size_t count);
