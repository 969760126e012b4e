/* The bit operators, and the tests for NaN and infinity. */
#include <math.h>

#include "functions/rowwise.h"

TC_ROWWISE(combine_bits)
{
    const int64_t a = tc_integer_argument(call, 0, row), b = tc_integer_argument(call, 1, row);
    return tc_integer_result(call, row,
                             call->variant == '&'   ? a & b
                             : call->variant == '|' ? a | b
                                                    : a ^ b,
                             err);
}

TC_ROWWISE(invert_bits)
{
    return tc_integer_result(call, row, ~tc_integer_argument(call, 0, row), err);
}

/* Bits that leave the type are lost, and a right shift keeps the sign. */
TC_ROWWISE(shift_bits)
{
    const int64_t value = tc_integer_argument(call, 0, row),
                  places = TC_ARGUMENT(call, 1, int64_t, row);
    const int bits = 8 * (int)tc_type_of(call->expr->type)->width;
    if (places < 0 || places >= bits)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                          "%s can be shifted by 0 to %d bits, not %lld",
                          tc_type_name(call->expr->type), bits - 1, (long long)places);
    const int64_t raised = (int64_t)((uint64_t)value << places << (64 - bits)) >> (64 - bits);
    return tc_integer_result(call, row, call->variant == '<' ? raised : value >> places, err);
}

TC_ROWWISE(is_nan)
{
    TC_RESULT(call, uint8_t, row) = (bool)isnan(TC_ARGUMENT(call, 0, double, row));
    return TC_OK;
}

TC_ROWWISE(is_infinite)
{
    TC_RESULT(call, uint8_t, row) = isinf(TC_ARGUMENT(call, 0, double, row)) != 0;
    return TC_OK;
}

TC_ROWWISE(is_finite)
{
    TC_RESULT(call, uint8_t, row) = isfinite(TC_ARGUMENT(call, 0, double, row)) != 0;
    return TC_OK;
}

#define OPERATORS(type)                                                               \
    {"&", type, {type, type}, 0, combine_bits, .variant = '&'},                       \
        {"|", type, {type, type}, 0, combine_bits, .variant = '|'},                   \
        {"#", type, {type, type}, 0, combine_bits, .variant = '#'},                   \
        {"<<", type, {type, TC_TYPE_INT64}, TC_CAN_FAIL, shift_bits, .variant = '<'}, \
        {">>", type, {type, TC_TYPE_INT64}, TC_CAN_FAIL, shift_bits, .variant = '>'}, \
    {                                                                                 \
        "~", type, {type}, .kernel = invert_bits                                      \
    }

const tc_function tc_bit_functions[] = {
    OPERATORS(TC_TYPE_INT64),
    OPERATORS(TC_TYPE_INT32),
    OPERATORS(TC_TYPE_INT16),
    OPERATORS(TC_TYPE_INT8),
    {"isnan", TC_TYPE_BOOLEAN, {TC_TYPE_DOUBLE}, .kernel = is_nan},
    {"isinf", TC_TYPE_BOOLEAN, {TC_TYPE_DOUBLE}, .kernel = is_infinite},
    {"isfinite", TC_TYPE_BOOLEAN, {TC_TYPE_DOUBLE}, .kernel = is_finite},
    {0},
};
