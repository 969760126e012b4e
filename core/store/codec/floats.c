/* The codec for floats. Most were once decimal text, so an integer divided by a power of ten gives
 * them back exactly. The integers are packed, and the few exceptions are stored whole. */
#include <math.h>

#include "base/vectorized.h"
#include "store/codec/codecs.h"
#include "store/codec/scaled_floats.h"

#define SAMPLES 8
#define RETRIES 2
#define ROWS_PER_EXCEPTION 8
#define LARGEST_SCALED 0x1p50

const double tc_decimal_powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

/* An integer that no value is scaled to. */
#define MISFIT (UINT64_C(1) << 63)

static inline uint64_t scale(double value, double power, bool is_real)
{
    const double product = value * power, shifted = product + TC_ROUNDER;
    const double quotient = (shifted - TC_ROUNDER) / power;
    const double back = is_real ? (double)(float)quotient : quotient;
    const bool fits =
        (tc_bytes_word(&back) == tc_bytes_word(&value)) & (fabs(product) < LARGEST_SCALED);
    return fits ? tc_bytes_word(&shifted) - TC_ROUNDER_BITS : MISFIT;
}

TC_VECTORIZED(scale_all,
              (const void *values, size_t width, size_t count, double power, uint64_t *restrict out,
               size_t *misfits),
              (values, width, count, power, out, misfits))
{
    size_t missed = 0;
    if (width == sizeof(float))
        for (size_t i = 0; i < count; i++)
            out[i] = scale(((const float *)values)[i], power, true);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = scale(((const double *)values)[i], power, false);
    for (size_t i = 0; i < count; i++)
        missed += out[i] == MISFIT;
    *misfits = missed;
}

/* The fewest decimals from `least` up that hold the row's value, or -1. */
static int decimals_of(const void *values, size_t width, size_t row, int least)
{
    const bool is_real = width == sizeof(float);
    const double value = is_real ? ((const float *)values)[row] : ((const double *)values)[row];
    for (int decimals = least; decimals < (int)TC_COUNT(tc_decimal_powers); decimals++)
        if (scale(value, tc_decimal_powers[decimals], is_real) != MISFIT)
            return decimals;
    return -1;
}

static int guess_decimals(const void *values, size_t width, size_t count)
{
    int decimals = 0, failures = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const int needed = decimals_of(values, width, i * count / SAMPLES, decimals);
        failures += needed < 0;
        decimals = TC_MAX(decimals, needed);
    }
    return failures > SAMPLES / 2 ? -1 : decimals;
}

/* Writes the misfits, and gives each its neighbour's integer, which costs no bits. */
static uint8_t *put_exceptions(const char *values, size_t width, size_t count, uint64_t *integers,
                               uint8_t *out)
{
    size_t fitting = 0;
    while (integers[fitting] == MISFIT)
        fitting++;
    for (size_t row = 0; row < count; row++) {
        if (integers[row] != MISFIT)
            continue;
        integers[row] = integers[row > 0 ? row - 1 : fitting];
        out = mempcpy(tc_put_varint(out, row), values + row * width, width);
    }
    return out;
}

int tc_floats_scale(const void *values, size_t width, size_t count, size_t allowed, uint64_t *out,
                    size_t *misfits)
{
    int decimals = guess_decimals(values, width, count);
    for (int retries = RETRIES; decimals >= 0; retries--) {
        scale_all(values, width, count, tc_decimal_powers[decimals], out, misfits);
        if (*misfits <= allowed)
            break;
        size_t row = 0;
        while (row + 1 < count && out[row] != MISFIT)
            row++;
        decimals = retries > 0 ? decimals_of(values, width, row, decimals) : -1;
    }
    return decimals;
}

uint8_t *tc_floats_encode(const void *values, size_t width, size_t count, uint8_t *out)
{
    uint64_t integers[TC_PAGE_ROWS];
    size_t misfits;
    const int decimals =
        tc_floats_scale(values, width, count, count / ROWS_PER_EXCEPTION, integers, &misfits);
    if (decimals < 0)
        return NULL;
    *out++ = (uint8_t)decimals;
    out = tc_put_varint(out, misfits);
    if (misfits > 0)
        out = put_exceptions(values, width, count, integers, out);
    return tc_integers_encode(integers, count, out);
}

TC_VECTORIZED(unscale_all,
              (const uint64_t *integers, size_t width, size_t count, double power,
               void *restrict out),
              (integers, width, count, power, out))
{
    if (width == sizeof(float))
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] = (float)tc_float_unscale(integers[i], power);
    else
        for (size_t i = 0; i < count; i++)
            ((double *)out)[i] = tc_float_unscale(integers[i], power);
}

/* Without `out`, only checks and skips them. */
static void take_exceptions(tc_bytes *in, size_t width, size_t count, char *out)
{
    for (uint64_t left = tc_bytes_varint(in); left > 0 && !in->failed; left--) {
        const uint64_t row = tc_bytes_varint(in);
        const uint8_t *value = tc_bytes_take(in, width);
        in->failed |= row >= count;
        if (out && value && !in->failed)
            memcpy(out + row * width, value, width);
    }
}

void tc_floats_decode(tc_bytes *in, size_t width, size_t count, void *out)
{
    uint64_t integers[TC_PAGE_ROWS];
    const uint64_t decimals = tc_bytes_varint(in);
    tc_bytes exceptions = *in;
    take_exceptions(in, width, count, NULL);
    tc_integers_decode(in, count, integers);
    if (in->failed || decimals >= TC_COUNT(tc_decimal_powers)) {
        in->failed = true;
        return;
    }
    unscale_all(integers, width, count, tc_decimal_powers[decimals], out);
    take_exceptions(&exceptions, width, count, out);
}
