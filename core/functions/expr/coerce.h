/* Conversions between types: implicit coercions, and the casts. */
#pragma once
#include "functions/expr/expr.h"

/* An untyped string or NULL, which fits any type. */
static inline bool tc_expr_is_open(const tc_expr *expr)
{
    return expr->is_untyped || expr->type.id == TC_TYPE_NULL;
}

/* The cost of an implicit conversion: 0 for the same type, negative where it takes a cast. */
int tc_widening_cost(tc_type from, tc_type to);

/* Finds the type that several values share. Start with {0}. */
typedef struct {
    tc_type type; /* NULL while only open values were seen */
    bool has_untyped;
    /* With a decimal among them and no float but literals, they share a decimal. */
    bool has_decimal, has_large_integer, has_float;
    bool has_point; /* a DECIMAL or a literal with a point, so they share no integer type */
    unsigned whole_digits, scale;
} tc_unifier;

/* False, changing nothing, if the value does not fit the earlier ones. */
bool tc_unifier_add(tc_unifier *unifier, const tc_expr *value);
/* The same as an error that names `place`, such as "CASE". */
TC_MUST_CHECK tc_status tc_unifier_require(tc_unifier *unifier, const tc_expr *value,
                                           const char *place, tc_error *err);
tc_type tc_unifier_result(const tc_unifier *unifier);
/* Whether that is a DECIMAL with too few digits for some values of their own types. */
bool tc_unifier_narrows(const tc_unifier *unifier);

/* NULL if there is no such cast. */
const tc_function *tc_cast_find(tc_type from, tc_type to);
