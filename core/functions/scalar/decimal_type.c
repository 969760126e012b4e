#include "functions/scalar/decimal_type.h"

static bool type_of_numeral(const char *text, size_t length, tc_type *out)
{
    tc_numeral numeral;
    return tc_numeral_read(text, length, &numeral) && tc_numeral_type(&numeral, out);
}

bool tc_expr_decimal_type(const tc_expr *expr, tc_type *out)
{
    if (expr->numeral)
        return type_of_numeral(expr->numeral, strlen(expr->numeral), out);
    if (expr->is_untyped) {
        const tc_string *text = &expr->constant->as.string;
        return type_of_numeral(tc_string_bytes(text), tc_string_length(text), out);
    }
    if (!tc_type_is_exact(expr->type))
        return false;
    if (expr->kind == TC_EXPR_CONSTANT && !tc_type_is_decimal(expr->type)) {
        char text[TC_PRINT_MAX];
        return type_of_numeral(text, tc_decimal_print(expr->type, &expr->constant->as, NULL, text),
                               out);
    }
    *out = tc_decimal_with(tc_whole_digits(expr->type), expr->type.scale);
    return true;
}

tc_type tc_decimal_with(unsigned whole_digits, unsigned scale)
{
    tc_type type =
        tc_decimal_type(TC_MAX(TC_MIN(whole_digits + scale, TC_MAX_PRECISION), 1), scale);
    type.never_rounds = true;
    return type;
}
