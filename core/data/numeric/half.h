/* IEEE 754's 16-bit floats, which Arrow and Parquet have. */
#pragma once
#include <math.h>
#include <stdint.h>

static inline float tc_half_to_float(uint16_t bits)
{
    const int exponent = bits >> 10 & 31;
    const float fraction = (float)(bits & 1023);
    const float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                       : exponent == 0 ? ldexpf(fraction, -24)
                                       : ldexpf(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}
