/* The casts. */
#include <math.h>

#include "data/types/array.h"
#include "functions/expr/coerce.h"
#include "functions/scalar/casts.h"
#include "functions/time/moment.h"

/* Every row is NULL already. */
static tc_status from_null(const tc_call *call, tc_error *err)
{
    (void)err;
    memset(call->skip, 1, call->rows);
    return TC_OK;
}

TC_ROWWISE(integer_to_integer)
{
    return tc_integer_result(call, row, tc_integer_argument(call, 0, row), err);
}

TC_ROWWISE(integer_to_boolean)
{
    TC_RESULT(call, uint8_t, row) = tc_integer_argument(call, 0, row) != 0;
    return TC_OK;
}

TC_ROWWISE(integer_to_float)
{
    const int64_t value = tc_integer_argument(call, 0, row);
    /* Going to a REAL through a double would round twice. */
    tc_float_result(call, row,
                    call->expr->type.id == TC_TYPE_REAL ? (double)(float)value : (double)value);
    return TC_OK;
}

TC_ROWWISE(any_float_to_integer)
{
    const double value = rint(tc_float_argument(call, 0, row));
    if (!(value >= -0x1p63 && value < 0x1p63))
        return tc_fail_range(call->expr->type, err);
    return tc_integer_result(call, row, (int64_t)value, err);
}

/* Adding 1.5 * 2^52 rounds a small double, and leaves the integer in its low bits. False unless all
 * fit in 32 bits. */
static inline bool round_small(const double *values, size_t count, size_t width, void *restrict out)
{
    uint64_t excess = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t whole;
        memcpy(&whole, &(double){values[i] + 0x1.8p52}, sizeof whole);
        whole -= UINT64_C(0x4338) << 48;
        excess |= whole + (UINT64_C(1) << 31);
        if (width == sizeof(uint32_t))
            ((uint32_t *)out)[i] = (uint32_t)whole;
        else
            ((uint64_t *)out)[i] = whole;
    }
    return excess >> 32 == 0;
}

static tc_status float_to_integer(const tc_call *call, tc_error *err)
{
    const tc_vector *from = &call->operands[0].vector;
    const size_t width = tc_type_of(call->expr->type)->width;
    const bool is_plain =
        from->type.id == TC_TYPE_DOUBLE && call->operands[0].row_mask && width >= sizeof(int32_t);
    return is_plain && round_small(from->values, call->rows, width, call->out)
               ? TC_OK
               : any_float_to_integer(call, err);
}

TC_ROWWISE(float_to_float)
{
    const double value = tc_float_argument(call, 0, row);
    const double result = tc_float_result(call, row, value);
    if ((isinf(result) && !isinf(value)) || (result == 0 && value != 0))
        return tc_fail_range(call->expr->type, err);
    return TC_OK;
}

TC_ROWWISE(time_to_time)
{
    return tc_moment_result(call, row, tc_moment_argument(call, 0, row), err);
}

TC_ROWWISE(from_text)
{
    const tc_string_view given = tc_text_argument(call, 0, row);
    return tc_type_parse(call->expr->type, given.bytes, given.length, call->context->zone,
                         call->strings, tc_cell_result(call, row), err);
}

TC_ROWWISE(to_text)
{
    tc_spelling text;
    tc_spell(&text, call->operands[0].vector.type, tc_cell_argument(call, 0, row),
             call->context->zone, call->strings->memory);
    tc_string *result = &TC_RESULT(call, tc_string, row);
    *result = tc_string_borrow(text.bytes, text.length);
    tc_status status = tc_buffer_check(&text.grown, err);
    if (status == TC_OK)
        status = text.length <= TC_MAX_VALUE_BYTES ? tc_strings_keep(result, 1, call->strings, err)
                                                   : tc_fail_value_size(TC_TYPE(STRING), err);
    tc_spelling_release(&text);
    return status;
}

#define ANY_FAMILY (-1)
#define CAST(from, to, function, narrowing_flags)                    \
    {                                                                \
        from, to, {"CAST", .kernel = (function)},                    \
        {                                                            \
            "CAST", .flags = (narrowing_flags), .kernel = (function) \
        }                                                            \
    }

/* The first that fits is taken. */
static const struct {
    int from, to;
    tc_function widening, narrowing;
} casts[] = {
    CAST(TC_FAMILY_NULL, ANY_FAMILY, from_null, 0),
    CAST(TC_FAMILY_STRING, ANY_FAMILY, from_text, TC_CAN_FAIL),
    CAST(ANY_FAMILY, TC_FAMILY_STRING, to_text, 0),
    CAST(TC_FAMILY_BOOLEAN, TC_FAMILY_INTEGER, integer_to_integer, 0),
    CAST(TC_FAMILY_INTEGER, TC_FAMILY_BOOLEAN, integer_to_boolean, 0),
    CAST(TC_FAMILY_INTEGER, TC_FAMILY_INTEGER, integer_to_integer, TC_CAN_FAIL),
    CAST(TC_FAMILY_INTEGER, TC_FAMILY_FLOAT, integer_to_float, 0),
    CAST(TC_FAMILY_FLOAT, TC_FAMILY_INTEGER, float_to_integer, TC_CAN_FAIL),
    CAST(TC_FAMILY_FLOAT, TC_FAMILY_FLOAT, float_to_float, TC_CAN_FAIL),
    CAST(TC_FAMILY_TIME, TC_FAMILY_TIME, time_to_time, TC_CAN_FAIL),
    CAST(TC_FAMILY_TIME, TC_FAMILY_TIME_OF_DAY, tc_cast_clock_time, 0),
    CAST(TC_FAMILY_INTERVAL, TC_FAMILY_TIME_OF_DAY, tc_cast_clock_time, 0),
    CAST(TC_FAMILY_TIME_OF_DAY, TC_FAMILY_INTERVAL, tc_cast_clock_time, 0),
    CAST(TC_FAMILY_INTEGER, TC_FAMILY_DECIMAL, tc_cast_exact_to_exact, TC_CAN_FAIL),
    CAST(TC_FAMILY_DECIMAL, TC_FAMILY_INTEGER, tc_cast_exact_to_exact, TC_CAN_FAIL),
    CAST(TC_FAMILY_DECIMAL, TC_FAMILY_DECIMAL, tc_cast_exact_to_exact, TC_CAN_FAIL),
    CAST(TC_FAMILY_FLOAT, TC_FAMILY_DECIMAL, tc_cast_float_to_decimal, TC_CAN_FAIL),
    CAST(TC_FAMILY_DECIMAL, TC_FAMILY_FLOAT, tc_cast_decimal_to_float, TC_CAN_FAIL),
    CAST(TC_FAMILY_ARRAY, TC_FAMILY_ARRAY, tc_cast_array_to_array, TC_CAN_FAIL),
    CAST(TC_FAMILY_JSON, TC_FAMILY_BOOLEAN, tc_cast_from_jsonb, TC_CAN_FAIL),
    CAST(TC_FAMILY_JSON, TC_FAMILY_INTEGER, tc_cast_from_jsonb, TC_CAN_FAIL),
    CAST(TC_FAMILY_JSON, TC_FAMILY_DECIMAL, tc_cast_from_jsonb, TC_CAN_FAIL),
    CAST(TC_FAMILY_JSON, TC_FAMILY_FLOAT, tc_cast_from_jsonb, TC_CAN_FAIL),
    CAST(TC_FAMILY_JSON, TC_FAMILY_ARRAY, tc_cast_from_jsonb, TC_CAN_FAIL),
    CAST(TC_FAMILY_JSON, TC_FAMILY_GEOMETRY, tc_cast_from_jsonb, TC_CAN_FAIL),
};

static bool is_of(tc_type type, int family)
{
    return family == ANY_FAMILY || (int)tc_type_of(type)->family == family;
}

const tc_function *tc_cast_find(tc_type from, tc_type to)
{
    if (from.id == TC_TYPE_ARRAY && to.id == TC_TYPE_ARRAY &&
        !tc_cast_find(tc_element_type(from), tc_element_type(to)))
        return NULL;
    /* A finer time type has a shorter range, so only numbers widen safely. */
    const bool widens = tc_type_is_number(from) && tc_widening_cost(from, to) >= 0;
    for (size_t i = 0; i < TC_COUNT(casts) && to.id != TC_TYPE_NULL; i++)
        if (is_of(from, casts[i].from) && is_of(to, casts[i].to))
            return widens ? &casts[i].widening : &casts[i].narrowing;
    return NULL;
}
