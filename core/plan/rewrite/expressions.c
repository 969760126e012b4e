#include "plan/rewrite/expressions.h"

const tc_expr *tc_expr_null(tc_expr_maker maker, tc_type type)
{
    return tc_expr_constant(maker, &(tc_value){type, .is_null = true});
}

const tc_expr *tc_expr_integer(tc_expr_maker maker, int32_t value)
{
    return tc_expr_constant(maker, &(tc_value){TC_TYPE(INT32), .as.int32 = value});
}

const tc_expr *tc_expr_boolean(tc_expr_maker maker, bool value)
{
    return tc_expr_constant(maker, &(tc_value){TC_TYPE(BOOLEAN), .as.boolean = value});
}

const tc_expr *tc_expr_test(tc_expr_maker maker, const char *name, const tc_expr *value)
{
    return tc_expr_call(maker, name, &value, 1);
}

const tc_expr *tc_expr_logic(tc_expr_maker maker, tc_expr_kind kind, const tc_expr *left,
                             const tc_expr *right)
{
    return tc_expr_form(maker, kind, (const tc_expr *[]){left, right}, 2);
}

const tc_expr *tc_expr_only_if(tc_expr_maker maker, const tc_expr *condition, const tc_expr *value)
{
    const tc_expr *null = tc_expr_null(maker, TC_TYPE(NULL));
    return tc_expr_form(maker, TC_EXPR_CASE, (const tc_expr *[]){condition, value, null}, 3);
}
