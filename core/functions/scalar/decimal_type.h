/* The types that numbers take beside a decimal, and those of decimal results. */
#pragma once
#include "data/numeric/decimal.h"
#include "functions/expr/expr.h"

/* The DECIMAL that holds any value of the expression: for a literal or an integer constant, the
 * least. False for floats that are not literals, and for what is not a number. */
bool tc_expr_decimal_type(const tc_expr *expr, tc_type *out);

/* With this many digits before and after the point, or as many before it as there is room for.
 * Since nobody declared them, it never rounds. */
tc_type tc_decimal_with(unsigned whole_digits, unsigned scale);
