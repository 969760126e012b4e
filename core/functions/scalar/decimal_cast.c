/* Casts to and from DECIMAL and LARGEINT. */
#include <float.h>
#include <math.h>

#include "data/numeric/decimal.h"
#include "data/numeric/number.h"
#include "functions/rowwise.h"
#include "functions/scalar/casts.h"

static tc_status fail_places(const tc_call *call, size_t row, tc_error *err)
{
    const tc_type from = call->operands[0].vector.type;
    char text[TC_PRINT_MAX];
    const size_t length = tc_type_of(from)->print(from, tc_cell_argument(call, 0, row), NULL, text);
    return tc_fail_places(call->expr->type, text, length, err);
}

static bool loses_places(const tc_wide *value, int lost)
{
    tc_wide kept = *value;
    tc_wide_shift_decimal(&kept, -lost, TC_ROUND_TO_ZERO);
    tc_wide_shift_decimal(&kept, lost, TC_ROUND_TO_ZERO);
    return tc_wide_compare(&kept, value) != 0;
}

static tc_status fail_misfit(const tc_call *call, size_t row, tc_error *err)
{
    const tc_type from = call->operands[0].vector.type, to = call->expr->type;
    char text[TC_PRINT_MAX];
    const size_t length = tc_type_of(from)->print(from, tc_cell_argument(call, 0, row), NULL, text);
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                      "%.*s is out of range for %s", (int)length, text, tc_type_name(to));
}

TC_ROWWISE(exact_to_exact)
{
    const tc_type from = call->operands[0].vector.type, to = call->expr->type;
    tc_wide value;
    tc_wide_load(&value, tc_cell_argument(call, 0, row), tc_type_of(from)->width);
    if (to.never_rounds && from.scale > to.scale && loses_places(&value, from.scale - to.scale))
        return fail_places(call, row, err);
    tc_wide_shift_decimal(&value, to.scale - from.scale, TC_ROUND_NEAREST);
    return tc_decimal_store(to, &value, tc_cell_result(call, row)) ? TC_OK
                                                                   : fail_misfit(call, row, err);
}

/* Comparisons widen whole columns, so that much is done in machine words. */
tc_status tc_cast_exact_to_exact(const tc_call *call, tc_error *err)
{
    const tc_type from = call->operands[0].vector.type, to = call->expr->type;
    const size_t from_width = tc_type_of(from)->width, width = tc_type_of(to)->width;
    if (width > sizeof(__int128_t) || !tc_exact_type_holds(to, from))
        return exact_to_exact(call, err);
    const __uint128_t unit = (__uint128_t)tc_wide_tens[to.scale - from.scale];
    const char *values = call->operands[0].vector.values;
    const size_t step = from_width & call->operands[0].row_mask;
    char *out = call->out;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        const __uint128_t value =
            (__uint128_t)tc_int128_load(values + row * step, from_width) * unit;
        TC_BY_WIDTH(width, memcpy(out + row * WIDTH, &value, TC_MIN(WIDTH, sizeof value)));
    }
    return TC_OK;
}

static bool float_to_int128(double value, void *out)
{
    const double whole = rint(value);
    if (!(whole >= -0x1p127 && whole < 0x1p127))
        return false;
    const __int128_t integer = (__int128_t)whole;
    memcpy(out, &integer, sizeof integer);
    return true;
}

TC_ROWWISE(from_float)
{
    const double value = tc_float_argument(call, 0, row);
    const int digits = call->operands[0].vector.type.id == TC_TYPE_REAL ? FLT_DIG : DBL_DIG;
    const tc_type to = call->expr->type;
    void *out = tc_cell_result(call, row);
    if (!tc_type_is_decimal(to))
        return float_to_int128(value, out) ? TC_OK : fail_misfit(call, row, err);
    /* As in PostgreSQL, a DECIMAL takes only the digits that the float is sure to have kept. */
    char text[TC_PRINT_MAX];
    const size_t length = tc_print_digits(value, digits, text);
    if (tc_decimal_parse(to, text, length, NULL, out))
        return TC_OK;
    return tc_decimal_refuses_places(to, text, length) ? fail_places(call, row, err)
                                                       : fail_misfit(call, row, err);
}

tc_status tc_cast_float_to_decimal(const tc_call *call, tc_error *err)
{
    return from_float(call, err);
}

TC_ROWWISE(to_float)
{
    const tc_type from = call->operands[0].vector.type;
    const void *value = tc_cell_argument(call, 0, row);
    if (call->expr->type.id == TC_TYPE_DOUBLE) {
        TC_RESULT(call, double, row) = tc_decimal_to_double(from, value);
        return TC_OK;
    }
    return tc_decimal_to_real(from, value, &TC_RESULT(call, float, row))
               ? TC_OK
               : fail_misfit(call, row, err);
}

tc_status tc_cast_decimal_to_float(const tc_call *call, tc_error *err)
{
    return to_float(call, err);
}
