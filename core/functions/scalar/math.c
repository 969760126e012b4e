/* Rounding, roots, powers, logarithms and angles. */
#include <math.h>

#include "base/isa.h"
#include "base/math/elementary.h"
#include "functions/rowwise.h"

enum {
    NEAREST,
    DOWN,
    UP,
    TO_ZERO
};

__attribute__((always_inline)) static inline void round_rows(tc_call call)
{
    for (size_t row = 0; row < call.rows; row++) {
        const double value = TC_ARGUMENT(&call, 0, double, row);
        TC_RESULT(&call, double, row) = call.variant == NEAREST ? rint(value)
                                        : call.variant == DOWN  ? floor(value)
                                        : call.variant == UP    ? ceil(value)
                                                                : trunc(value);
    }
}

#ifdef __x86_64__
/* Older processors have no instruction for it. */
TC_TARGET_AVX2 static void round_rows_avx2(const tc_call *call)
{
    round_rows(*call);
}
#endif

static tc_status to_whole(const tc_call *call, tc_error *err)
{
    (void)err;
#ifdef __x86_64__
    if (tc_isa_active() >= TC_ISA_AVX2) {
        round_rows_avx2(call);
        return TC_OK;
    }
#endif
    round_rows(*call);
    return TC_OK;
}

/* An integer is whole already, and a DOUBLE might not hold it. */
TC_ROWWISE(keep_whole)
{
    TC_RESULT(call, int64_t, row) = TC_ARGUMENT(call, 0, int64_t, row);
    return TC_OK;
}

/* Halves go away from zero, as they do for PostgreSQL's numeric, which alone has this form. */
TC_ROWWISE(round_to_places)
{
    const double value = TC_ARGUMENT(call, 0, double, row);
    const double places = (double)TC_ARGUMENT(call, 1, int64_t, row);
    const double scale = tc_pow(10, fabs(places));
    const double scaled = places < 0 ? value / scale : value * scale;
    double result = value;
    if (fabs(scaled) < 0.5)
        result = 0;
    else if (fabs(scaled) < 0x1p52) /* anything larger has no digits to lose */
        result = places < 0 ? round(scaled) * scale : round(scaled) / scale;
    TC_RESULT(call, double, row) = result;
    return isinf(result) && !isinf(value) ? tc_fail_range(TC_TYPE(DOUBLE), err) : TC_OK;
}

TC_ROWWISE(square_root)
{
    const double value = TC_ARGUMENT(call, 0, double, row);
    if (value < 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                          "cannot take the square root of a negative number");
    TC_RESULT(call, double, row) = sqrt(value);
    return TC_OK;
}

TC_ROWWISE(logarithm)
{
    const double value = TC_ARGUMENT(call, 0, double, row);
    if (value <= 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ARGUMENT_FOR_LOGARITHM,
                          "cannot take the logarithm of %s",
                          value < 0 ? "a negative number" : "zero");
    TC_RESULT(call, double, row) = call->variant == 10 ? tc_log10(value) : tc_log(value);
    return TC_OK;
}

TC_ROWWISE(power)
{
    const double base = TC_ARGUMENT(call, 0, double, row);
    const double exponent = TC_ARGUMENT(call, 1, double, row);
    if (base == 0 && exponent < 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                          "zero has no negative power");
    if (base < 0 && floor(exponent) < exponent)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                          "a negative number has no fractional power");
    const double result = TC_RESULT(call, double, row) = tc_pow(base, exponent);
    if ((isinf(result) || result == 0) && base != 0 && isfinite(base) && isfinite(exponent))
        return tc_fail_range(TC_TYPE(DOUBLE), err);
    return TC_OK;
}

/* Counts from 1. What lies before the first end is in 0, and from the second on in count + 1. */
TC_ROWWISE(width_bucket)
{
    const double value = TC_ARGUMENT(call, 0, double, row);
    const double first = TC_ARGUMENT(call, 1, double, row);
    const double last = TC_ARGUMENT(call, 2, double, row);
    const int64_t count = TC_ARGUMENT(call, 3, int64_t, row);
    if (count < 1 || count >= INT32_MAX)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ARGUMENT_FOR_WIDTH_BUCKET,
                          "width_bucket takes from 1 to %d buckets", INT32_MAX - 1);
    if (isnan(value) || !isfinite(last - first) || first == last)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ARGUMENT_FOR_WIDTH_BUCKET,
                          "width_bucket needs a number, and two finite ends that differ");
    const bool rises = first < last;
    double passed = fmin((double)count * ((value - first) / (last - first)), (double)count - 1);
    if (rises ? value < first : value > first)
        passed = -1;
    else if (rises ? value >= last : value <= last)
        passed = (double)count;
    TC_RESULT(call, int32_t, row) = (int32_t)passed + 1;
    return TC_OK;
}

static double sign_of(double value)
{
    return (value > 0) - (value < 0);
}

static double to_radians(double degrees)
{
    return degrees * (M_PI / 180);
}

static double to_degrees(double radians)
{
    return radians / (M_PI / 180);
}

/* Refuses a result that is not finite when the argument is, and NaN for an infinite one. */
static inline tc_status apply(const tc_call *call, size_t row, double (*function)(double),
                              tc_error *err)
{
    const double value = TC_ARGUMENT(call, 0, double, row);
    const double result = TC_RESULT(call, double, row) = function(value);
    if (isnan(result) ? !isnan(value) : isinf(result) && !isinf(value))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                          "%s(%g) is out of range", call->expr->function->name, value);
    return TC_OK;
}

#define APPLYING(function)                      \
    TC_ROWWISE(apply_##function)                \
    {                                           \
        return apply(call, row, function, err); \
    }
APPLYING(tc_exp)
APPLYING(tc_cbrt)
APPLYING(sign_of)
APPLYING(tc_sin)
APPLYING(tc_cos)
APPLYING(tc_tan)
APPLYING(tc_asin)
APPLYING(tc_acos)
APPLYING(tc_atan)
APPLYING(to_radians)
APPLYING(to_degrees)

TC_ROWWISE(angle_of)
{
    TC_RESULT(call, double, row) =
        tc_atan2(TC_ARGUMENT(call, 0, double, row), TC_ARGUMENT(call, 1, double, row));
    return TC_OK;
}

TC_ROWWISE(pi)
{
    TC_RESULT(call, double, row) = M_PI;
    return TC_OK;
}

#define UNARY(name, function, flags)                              \
    {                                                             \
        name, DOUBLE, {DOUBLE}, flags, .kernel = apply_##function \
    }
#define DOUBLE TC_TYPE_DOUBLE
#define ROUNDING(name, direction)                                  \
    {name, DOUBLE, {DOUBLE}, 0, to_whole, .variant = (direction)}, \
    {                                                              \
        name, TC_TYPE_INT64, {TC_TYPE_INT64}, .kernel = keep_whole \
    }

const tc_function tc_math_functions[] = {
    ROUNDING("round", NEAREST),
    ROUNDING("floor", DOWN),
    ROUNDING("ceil", UP),
    ROUNDING("ceiling", UP),
    ROUNDING("trunc", TO_ZERO),
    {"round", DOUBLE, {DOUBLE, TC_TYPE_INT64}, TC_CAN_FAIL, .kernel = round_to_places},
    {"sqrt", DOUBLE, {DOUBLE}, TC_CAN_FAIL, .kernel = square_root},
    {"ln", DOUBLE, {DOUBLE}, TC_CAN_FAIL, .kernel = logarithm},
    {"power", DOUBLE, {DOUBLE, DOUBLE}, TC_CAN_FAIL, .kernel = power},
    {"pow", DOUBLE, {DOUBLE, DOUBLE}, TC_CAN_FAIL, .kernel = power},
    {"width_bucket",
     TC_TYPE_INT32,
     {DOUBLE, DOUBLE, DOUBLE, TC_TYPE_INT64},
     TC_CAN_FAIL,
     .kernel = width_bucket},
    UNARY("cbrt", tc_cbrt, 0),
    {"log", DOUBLE, {DOUBLE}, TC_CAN_FAIL, logarithm, .variant = 10},
    {"log10", DOUBLE, {DOUBLE}, TC_CAN_FAIL, logarithm, .variant = 10},
    UNARY("exp", tc_exp, TC_CAN_FAIL),
    UNARY("sign", sign_of, 0),
    UNARY("sin", tc_sin, TC_CAN_FAIL),
    UNARY("cos", tc_cos, TC_CAN_FAIL),
    UNARY("tan", tc_tan, TC_CAN_FAIL),
    UNARY("asin", tc_asin, TC_CAN_FAIL),
    UNARY("acos", tc_acos, TC_CAN_FAIL),
    UNARY("atan", tc_atan, 0),
    UNARY("radians", to_radians, 0),
    UNARY("degrees", to_degrees, TC_CAN_FAIL),
    {"atan2", DOUBLE, {DOUBLE, DOUBLE}, .kernel = angle_of},
    {"pi", DOUBLE, .kernel = pi},
    {0},
};
