/* Floats as integers over a power of ten. Most were once decimal text, so that division gives them
 * back exactly. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Adding this to a double below 2^51 rounds it to an integer, held in the low bits. */
#define TC_ROUNDER 0x1.8p52
#define TC_ROUNDER_BITS UINT64_C(0x4338000000000000)

#define TC_MOST_DECIMALS 18
extern const double tc_decimal_powers[TC_MOST_DECIMALS + 1];

/* Scales floats of 4 or 8 bytes, of which at most `allowed` may be misfits. Returns the decimals
 * that it used, or -1 if it found none that serve. */
int tc_floats_scale(const void *values, size_t width, size_t count, size_t allowed, uint64_t *out,
                    size_t *misfits);

static inline double tc_float_unscale(uint64_t integer, double power)
{
    const uint64_t bits = integer + TC_ROUNDER_BITS;
    double shifted;
    memcpy(&shifted, &bits, sizeof shifted);
    return (shifted - TC_ROUNDER) / power;
}
