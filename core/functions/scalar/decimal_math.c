/* Exact arithmetic on DECIMAL and LARGEINT. A DECIMAL result has digits enough for any operands of
 * their types, up to TC_MAX_PRECISION; only there can it be out of range. */
#include "functions/rowwise.h"
#include "functions/scalar/decimal_type.h"

#define QUOTIENT_SCALE 16

enum {
    ABSOLUTE = 'a'
}; /* the other variants are the operators' signs */

static tc_type operand_type(const tc_call *call, size_t index)
{
    return call->operands[index].vector.type;
}

/* The operand times 10^scale. */
static void load(const tc_call *call, size_t index, size_t row, int scale, tc_wide *out)
{
    const tc_type type = operand_type(call, index);
    tc_wide_load(out, tc_cell_argument(call, index, row), tc_type_of(type)->width);
    tc_wide_shift_decimal(out, scale - type.scale, TC_ROUND_NEAREST);
}

static tc_status store(const tc_call *call, size_t row, const tc_wide *value, tc_error *err)
{
    return tc_decimal_store(call->expr->type, value, tc_cell_result(call, row))
               ? TC_OK
               : tc_fail_range(call->expr->type, err);
}

TC_ROWWISE(wide_binary)
{
    const int sign = call->variant, scale = call->expr->type.scale;
    const int right_scale = sign == '*' || sign == '/' ? operand_type(call, 1).scale : scale;
    tc_wide a, b;
    load(call, 0, row,
         sign == '*'   ? scale - right_scale
         : sign == '/' ? scale + right_scale
                       : scale,
         &a);
    load(call, 1, row, right_scale, &b);
    if (sign == '+')
        tc_wide_add(&a, &a, &b);
    else if (sign == '-')
        tc_wide_subtract(&a, &a, &b);
    else if (sign == '*')
        tc_wide_multiply(&a, &a, &b);
    else if (b.size == 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DIVISION_BY_ZERO, "division by zero");
    else if (sign == '%')
        tc_wide_remainder(&a, &a, &b);
    else
        tc_wide_divide(&a, &a, &b,
                       tc_type_is_decimal(call->expr->type) ? TC_ROUND_NEAREST : TC_ROUND_TO_ZERO);
    return store(call, row, &a, err);
}

/* A sum or product of up to 38 digits cannot overflow, so it needs no checks. */
static tc_status sum_or_product(const tc_call *call, tc_error *err)
{
    const tc_type type = call->expr->type;
    const size_t width = tc_type_of(type)->width;
    if (width > sizeof(__int128_t))
        return wide_binary(call, err);
    const tc_operand left = call->operands[0], right = call->operands[1];
    const size_t left_width = tc_type_of(left.vector.type)->width;
    const size_t right_width = tc_type_of(right.vector.type)->width;
    const __uint128_t left_unit = (__uint128_t)tc_wide_tens[type.scale - left.vector.type.scale];
    const __uint128_t right_unit =
        (__uint128_t)(tc_wide_tens[type.scale - right.vector.type.scale] *
                      (call->variant == '-' ? -1 : 1));
    const bool multiplies = call->variant == '*';
    char *out = call->out;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        const __uint128_t a = (__uint128_t)tc_int128_load(
            (const char *)left.vector.values + (row & left.row_mask) * left_width, left_width);
        const __uint128_t b = (__uint128_t)tc_int128_load(
            (const char *)right.vector.values + (row & right.row_mask) * right_width, right_width);
        const __uint128_t result = multiplies ? a * b : a * left_unit + b * right_unit;
        TC_BY_WIDTH(width, memcpy(out + row * WIDTH, &result, TC_MIN(WIDTH, sizeof result)));
    }
    return TC_OK;
}

static unsigned larger_scale(const tc_expr *const *arguments)
{
    return TC_MAX(arguments[0]->type.scale, arguments[1]->type.scale);
}

static unsigned whole_digits(const tc_expr *const *arguments, size_t index)
{
    return tc_whole_digits(arguments[index]->type);
}

static unsigned sum_whole_digits(const tc_expr *const *arguments)
{
    return TC_MAX(whole_digits(arguments, 0), whole_digits(arguments, 1)) + 1;
}

static tc_status sum_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)err;
    *out = tc_decimal_with(sum_whole_digits(arguments), larger_scale(arguments));
    return TC_OK;
}

static bool sum_is_safe(const tc_expr *const *arguments)
{
    return sum_whole_digits(arguments) + larger_scale(arguments) <= TC_MAX_PRECISION;
}

static tc_status product_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    const unsigned scale = (unsigned)arguments[0]->type.scale + arguments[1]->type.scale;
    if (scale > TC_MAX_PRECISION) {
        tc_error_set(err, TC_ERR_QUERY, "the product of %s and %s has more than %d decimal places",
                     tc_type_name(arguments[0]->type), tc_type_name(arguments[1]->type),
                     TC_MAX_PRECISION);
        tc_error_hint(err, "shorten one of them first, as in round(x, 20)");
        return TC_ERR_QUERY;
    }
    *out = tc_decimal_with(whole_digits(arguments, 0) + whole_digits(arguments, 1), scale);
    return TC_OK;
}

static bool product_is_safe(const tc_expr *const *arguments)
{
    return arguments[0]->type.precision + arguments[1]->type.precision <= TC_MAX_PRECISION;
}

static tc_status quotient_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)err;
    *out = tc_decimal_with(whole_digits(arguments, 0) + arguments[1]->type.scale,
                           TC_MAX(larger_scale(arguments), QUOTIENT_SCALE));
    return TC_OK;
}

static tc_status remainder_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)err;
    *out = tc_decimal_with(TC_MIN(whole_digits(arguments, 0), whole_digits(arguments, 1)),
                           larger_scale(arguments));
    return TC_OK;
}

TC_ROWWISE(wide_unary)
{
    tc_wide value;
    load(call, 0, row, call->expr->type.scale, &value);
    if (call->variant == '-' || (call->variant == ABSOLUTE && value.is_negative))
        tc_wide_negate(&value);
    return store(call, row, &value, err);
}

/* Any place beyond these rounds as they do. */
static int clamp_places(int64_t places)
{
    return (int)TC_MAX(TC_MIN(places, TC_MAX_PRECISION), -TC_MAX_PRECISION - 1);
}

TC_ROWWISE(round_decimal)
{
    const int scale = operand_type(call, 0).scale;
    const int places =
        call->expr->argument_count > 1 ? clamp_places(TC_ARGUMENT(call, 1, int64_t, row)) : 0;
    tc_wide value;
    load(call, 0, row, scale, &value);
    tc_wide_shift_decimal(&value, places - scale, (tc_rounding)call->variant);
    tc_wide_shift_decimal(&value, call->expr->type.scale - places, TC_ROUND_NEAREST);
    return store(call, row, &value, err);
}

static tc_status whole_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)err;
    *out = tc_decimal_with(whole_digits(arguments, 0) + (arguments[0]->type.scale > 0), 0);
    return TC_OK;
}

static tc_status rounded_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    if (arguments[1]->kind != TC_EXPR_CONSTANT && arguments[0]->kind == TC_EXPR_CONSTANT) {
        *out = tc_decimal_with(whole_digits(arguments, 0) + 1, arguments[0]->type.scale);
        return TC_OK;
    }
    if (arguments[1]->kind != TC_EXPR_CONSTANT) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "a DECIMAL is rounded only to a constant number of places");
        tc_error_hint(err, "cast it to DOUBLE first");
        return TC_ERR_QUERY;
    }
    const int places = clamp_places(arguments[1]->constant->as.int64);
    *out = tc_decimal_with(whole_digits(arguments, 0) + (places < arguments[0]->type.scale),
                           (unsigned)TC_MAX(places, 0));
    return TC_OK;
}

#define LARGE TC_TYPE_INT128
#define DECIMAL TC_ANY_DECIMAL
#define BINARY(name, sign, decimal_kernel, type, safe)                          \
    {name, LARGE, {LARGE, LARGE}, TC_CAN_FAIL, wide_binary, .variant = (sign)}, \
    {                                                                           \
        name, 0, {DECIMAL, DECIMAL}, TC_CAN_FAIL, decimal_kernel, sign, safe,   \
            .result_type = (type)                                               \
    }
#define UNARY(name, sign)                                               \
    {name, LARGE, {LARGE}, TC_CAN_FAIL, wide_unary, .variant = (sign)}, \
    {                                                                   \
        name, TC_ANY_SAME, {DECIMAL}, 0, wide_unary, .variant = (sign)  \
    }
#define TO_WHOLE(name, rounding)                                                  \
    {name, LARGE, {LARGE}, 0, wide_unary, .variant = '+'},                        \
    {                                                                             \
        name, 0, {DECIMAL}, 0, round_decimal, rounding, .result_type = whole_type \
    }
#define TO_PLACES(name, rounding)                                                \
    {                                                                            \
        name, 0, {DECIMAL, TC_TYPE_INT64}, TC_CAN_FAIL, round_decimal, rounding, \
            .result_type = rounded_type                                          \
    }

const tc_function tc_decimal_functions[] = {
    BINARY("+", '+', sum_or_product, sum_type, sum_is_safe),
    BINARY("-", '-', sum_or_product, sum_type, sum_is_safe),
    BINARY("*", '*', sum_or_product, product_type, product_is_safe),
    BINARY("/", '/', wide_binary, quotient_type, NULL),
    BINARY("%", '%', wide_binary, remainder_type, NULL),
    BINARY("mod", '%', wide_binary, remainder_type, NULL),
    UNARY("+", '+'),
    UNARY("-", '-'),
    UNARY("abs", ABSOLUTE),
    TO_WHOLE("round", TC_ROUND_NEAREST),
    TO_WHOLE("floor", TC_ROUND_DOWN),
    TO_WHOLE("ceil", TC_ROUND_UP),
    TO_WHOLE("ceiling", TC_ROUND_UP),
    TO_WHOLE("trunc", TC_ROUND_TO_ZERO),
    TO_PLACES("round", TC_ROUND_NEAREST),
    TO_PLACES("trunc", TC_ROUND_TO_ZERO),
    {0},
};
