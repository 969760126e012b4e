/* Operators on numbers. As in PostgreSQL a result that its type cannot hold is an error; unlike
 * there, a float divided by zero is an infinity or NaN. */
#include <math.h>

#include "base/isa.h"
#include "functions/rowwise.h"

enum {
    ABSOLUTE = 'a'
}; /* the other variants are the operators' signs */

TC_ROWWISE(integer_binary)
{
    const int64_t a = tc_integer_argument(call, 0, row), b = tc_integer_argument(call, 1, row);
    int64_t result = 0;
    bool overflows = false;
    if (call->variant == '+')
        overflows = __builtin_add_overflow(a, b, &result);
    else if (call->variant == '-')
        overflows = __builtin_sub_overflow(a, b, &result);
    else if (call->variant == '*')
        overflows = __builtin_mul_overflow(a, b, &result);
    else if (b == 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DIVISION_BY_ZERO, "division by zero");
    else if (b != -1)
        result = call->variant == '/' ? a / b : a % b;
    else if (call->variant == '/') /* the processor traps on the lowest integer over -1 */
        overflows = __builtin_sub_overflow(0, a, &result);
    if (overflows)
        return tc_fail_range(call->expr->type, err);
    return tc_integer_result(call, row, result, err);
}

static bool divides_safely(const tc_expr *const *arguments)
{
    return arguments[1]->kind == TC_EXPR_CONSTANT && tc_value_integer(arguments[1]->constant) > 0;
}

TC_ROWWISE(integer_unary)
{
    int64_t value = tc_integer_argument(call, 0, row);
    const bool negates = call->variant == '-' || (call->variant == ABSOLUTE && value < 0);
    if (negates && __builtin_sub_overflow(0, value, &value))
        return tc_fail_range(call->expr->type, err);
    return tc_integer_result(call, row, value, err);
}

/* A double has digits enough that rounding its result again gives the right REAL. */
TC_ROWWISE(float_binary)
{
    const double a = tc_float_argument(call, 0, row), b = tc_float_argument(call, 1, row);
    const int sign = call->variant;
    const double result = tc_float_result(call, row,
                                          sign == '+'   ? a + b
                                          : sign == '-' ? a - b
                                          : sign == '*' ? a * b
                                          : sign == '/' ? a / b
                                                        : fmod(a, b));
    const bool is_lost = isinf(result) || (result == 0 && (sign == '*' || sign == '/'));
    if (is_lost && isfinite(a) && isfinite(b) && a != 0 && b != 0)
        return tc_fail_range(call->expr->type, err);
    return TC_OK;
}

static inline void operate(int sign, const double *a, size_t a_step, const double *b, size_t b_step,
                           size_t rows, double *restrict out)
{
    for (size_t row = 0; row < rows; row++) {
        const double x = a[row * a_step], y = b[row * b_step];
        out[row] = sign == '+' ? x + y : sign == '-' ? x - y : sign == '*' ? x * y : x / y;
    }
}

/* Spells out each case, so that the compiler vectorises each. */
#define OPERATE(sign)                                          \
    (!a_varies   ? operate(sign, a, 0, b, b_varies, rows, out) \
     : !b_varies ? operate(sign, a, 1, b, 0, rows, out)        \
                 : operate(sign, a, 1, b, 1, rows, out))

/* Adding 1 to an exponent of all zeros or all ones leaves its other ten bits 0. */
static inline bool are_normal(const double *values, size_t count)
{
    uint64_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        signs |= ((bits + (UINT64_C(1) << 52)) & UINT64_C(0x3ff) << 53) - 1;
    }
    return signs >> 63 == 0;
}

/* Returns whether all results are normal numbers. */
__attribute__((always_inline)) static inline bool operate_on_doubles(const tc_call *call)
{
    const double *a = call->operands[0].vector.values, *b = call->operands[1].vector.values;
    const bool a_varies = call->operands[0].row_mask, b_varies = call->operands[1].row_mask;
    const size_t rows = call->rows;
    double *out = call->out;
    if (call->variant == '+')
        OPERATE('+');
    else if (call->variant == '-')
        OPERATE('-');
    else if (call->variant == '*')
        OPERATE('*');
    else
        OPERATE('/');
    return are_normal(out, rows);
}

#ifdef __x86_64__
TC_TARGET_AVX2 static bool operate_on_doubles_avx2(const tc_call *call)
{
    return operate_on_doubles(call);
}
#endif

static bool operate_on_all(const tc_call *call)
{
#ifdef __x86_64__
    if (tc_isa_active() >= TC_ISA_AVX2)
        return operate_on_doubles_avx2(call);
#endif
    return operate_on_doubles(call);
}

/* Computes every row at once, and looks closer only at results that may have left the range. */
static tc_status double_binary(const tc_call *call, tc_error *err)
{
    const double *out = call->out;
    if (call->variant == '%')
        return float_binary(call, err);
    if (operate_on_all(call))
        return TC_OK;
    for (size_t row = 0; row < call->rows; row++)
        if (!isnormal(out[row]) && !call->skip[row])
            TC_TRY(float_binary_row(call, row, err));
    return TC_OK;
}

TC_ROWWISE(float_unary)
{
    const double value = tc_float_argument(call, 0, row);
    tc_float_result(call, row,
                    call->variant == '-'   ? -value
                    : call->variant == '+' ? value
                                           : fabs(value));
    return TC_OK;
}

#define BINARY(name, type, kernel, sign, safe)                                             \
    {                                                                                      \
        name, TC_TYPE_##type, {TC_TYPE_##type, TC_TYPE_##type}, TC_CAN_FAIL, kernel, sign, \
            .is_safe = (safe)                                                              \
    }
#define FOR_NUMBERS(name, sign, is_safe)                    \
    BINARY(name, INT64, integer_binary, sign, is_safe),     \
        BINARY(name, INT32, integer_binary, sign, is_safe), \
        BINARY(name, INT16, integer_binary, sign, is_safe), \
        BINARY(name, INT8, integer_binary, sign, is_safe),  \
        BINARY(name, DOUBLE, double_binary, sign, NULL),    \
        BINARY(name, REAL, float_binary, sign, NULL)

#define UNARY(name, type, flags, kernel, sign)                                   \
    {                                                                            \
        name, TC_TYPE_##type, {TC_TYPE_##type}, flags, kernel, .variant = (sign) \
    }
#define FOR_A_NUMBER(name, sign)                              \
    UNARY(name, INT64, TC_CAN_FAIL, integer_unary, sign),     \
        UNARY(name, INT32, TC_CAN_FAIL, integer_unary, sign), \
        UNARY(name, INT16, TC_CAN_FAIL, integer_unary, sign), \
        UNARY(name, INT8, TC_CAN_FAIL, integer_unary, sign),  \
        UNARY(name, DOUBLE, 0, float_unary, sign), UNARY(name, REAL, 0, float_unary, sign)

const tc_function tc_arithmetic_functions[] = {
    FOR_NUMBERS("+", '+', NULL),
    FOR_NUMBERS("-", '-', NULL),
    FOR_NUMBERS("*", '*', NULL),
    FOR_NUMBERS("/", '/', divides_safely),
    FOR_NUMBERS("%", '%', divides_safely),
    FOR_NUMBERS("mod", '%', divides_safely),
    FOR_A_NUMBER("+", '+'),
    FOR_A_NUMBER("-", '-'),
    FOR_A_NUMBER("abs", ABSOLUTE),
    {0},
};
