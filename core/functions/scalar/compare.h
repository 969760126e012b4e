/* SQL's comparison, which differs from the types' total order only in that -0 equals 0, and
 * intervals of one length are equal. */
#pragma once
#include "functions/expr/expr.h"

int tc_compare_values(tc_type type, const void *a, const void *b);

/* The kernel of TC_EXPR_IN, whose only operand is the value. */
extern const tc_function tc_in_function;
