/* Sums of doubles and integers without rounding, so that no order of adding can change a bit
 * of the result. Start with {0}.
 *
 * Every finite double is a whole multiple of 2^-1074, so the sum is one long integer in that unit.
 * Its digits have 32 bits but lie in 64-bit words, which lets carries wait (R. Neal's "small
 * superaccumulator"). */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TC_LEAST_EXPONENT (-1074)
/* Room for 2^64 terms of any size, each times 2^128. */
#define TC_EXACT_SUM_DIGITS 76

/* mantissa * 2^exponent, where the exponent is from TC_LEAST_EXPONENT to 1023. */
typedef struct {
    int64_t mantissa;
    int exponent;
} tc_dyadic;

/* Of a finite value. */
static inline tc_dyadic tc_dyadic_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int biased = (int)(bits >> 52 & 0x7ff);
    const int is_normal = biased != 0;
    const int64_t size = (int64_t)((bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)is_normal << 52);
    return (tc_dyadic){bits >> 63 ? -size : size, biased - is_normal + TC_LEAST_EXPONENT};
}

typedef struct {
    int64_t digits[TC_EXACT_SUM_DIGITS];
    uint32_t low, high; /* the digits outside [low, high) are 0 */
    uint32_t load;      /* no digit's magnitude exceeds load * 2^32 */
    double non_finite;  /* the sum of the terms that are not finite, or 0 */
} tc_exact_sum;

void tc_exact_sum_add(tc_exact_sum *sum, double value);
void tc_exact_sum_add_dyadic(tc_exact_sum *sum, tc_dyadic value);
/* Adds `factor` times another, finite sum, which must not itself hold such a product. */
void tc_exact_sum_add_multiple(tc_exact_sum *sum, const tc_exact_sum *other, __int128_t factor);

/* The nearest double, ties to even; a sum of zero is 0.0. Infinities and NaN add as in IEEE 754. */
double tc_exact_sum_round(const tc_exact_sum *sum);
/* Compares the absolute values of two finite sums. */
int tc_exact_sum_compare_sizes(const tc_exact_sum *a, const tc_exact_sum *b);
