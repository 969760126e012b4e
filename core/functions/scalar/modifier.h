/* Applying a type's modifier in an expression. */
#pragma once
#include "data/type_modifier.h"
#include "functions/expr/expr.h"

/* Both accept NULL, and give NULL on failure. */

/* For a value that is stored in `column`, which the error for too long a text names. */
const tc_expr *tc_expr_fit(tc_expr_maker maker, const tc_expr *value, tc_type_modifier modifier,
                           const char *column);
/* For a cast, which cuts a text that is too long. */
const tc_expr *tc_expr_cut(tc_expr_maker maker, const tc_expr *value, tc_type_modifier modifier);
