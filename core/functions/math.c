/* Rounding, roots, powers and logarithms. */
#include <math.h>

#include "functions/rowwise.h"

enum {
    NEAREST,
    DOWN,
    UP,
    TO_ZERO
};

TC_ROWWISE(to_whole)
{
    const double value = TC_ARGUMENT(call, 0, double, row);
    TC_RESULT(call, double, row) = call->variant == NEAREST ? rint(value)
                                   : call->variant == DOWN  ? floor(value)
                                   : call->variant == UP    ? ceil(value)
                                                            : trunc(value);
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
    const double scale = pow(10, fabs(places));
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
        return tc_fail(err, TC_ERR_DATA, "cannot take the square root of a negative number");
    TC_RESULT(call, double, row) = sqrt(value);
    return TC_OK;
}

TC_ROWWISE(logarithm)
{
    const double value = TC_ARGUMENT(call, 0, double, row);
    if (value <= 0)
        return tc_fail(err, TC_ERR_DATA, "cannot take the logarithm of %s",
                       value < 0 ? "a negative number" : "zero");
    TC_RESULT(call, double, row) = log(value);
    return TC_OK;
}

TC_ROWWISE(power)
{
    const double base = TC_ARGUMENT(call, 0, double, row);
    const double exponent = TC_ARGUMENT(call, 1, double, row);
    if (base == 0 && exponent < 0)
        return tc_fail(err, TC_ERR_DATA, "zero has no negative power");
    if (base < 0 && floor(exponent) < exponent)
        return tc_fail(err, TC_ERR_DATA, "a negative number has no fractional power");
    const double result = TC_RESULT(call, double, row) = pow(base, exponent);
    if ((isinf(result) || result == 0) && base != 0 && isfinite(base) && isfinite(exponent))
        return tc_fail_range(TC_TYPE(DOUBLE), err);
    return TC_OK;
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
    {0},
};
