#include "data/numeric/exact_sum.h"

#include <assert.h>
#include <math.h>

#include "base/error.h"

#define DIGIT_BITS 32
#define DIGIT_MASK INT64_C(0xffffffff)
/* Twice this load still fits 63 bits. */
#define MAX_LOAD (UINT32_C(1) << 29)

/* A sum's sign and absolute value. Only the digits in [low, high) are set; the top one is not 0. */
typedef struct {
    uint32_t digits[TC_EXACT_SUM_DIGITS];
    uint32_t low, high;
    int64_t sign;
} magnitude;

/* Carries through `sign` times the sum. False if that is negative. */
static bool carry_with_sign(const tc_exact_sum *sum, int64_t sign, magnitude *out)
{
    int64_t carry = 0;
    uint32_t at = sum->low;
    for (; at < sum->high || carry > 0; at++) {
        assert(at < TC_EXACT_SUM_DIGITS);
        carry += sign * sum->digits[at];
        out->digits[at] = (uint32_t)(carry & DIGIT_MASK);
        carry >>= DIGIT_BITS;
    }
    while (at > sum->low && out->digits[at - 1] == 0)
        at--;
    out->low = sum->low;
    out->high = at;
    out->sign = sign;
    return carry == 0;
}

static void take_magnitude(const tc_exact_sum *sum, magnitude *out)
{
    if (!carry_with_sign(sum, 1, out))
        carry_with_sign(sum, -1, out);
}

static uint32_t digit_at(const magnitude *size, uint32_t at)
{
    return at >= size->low && at < size->high ? size->digits[at] : 0;
}

/* Records that the digits in [low, high) have grown by at most load * 2^32. */
static void note_growth(tc_exact_sum *sum, uint32_t low, uint32_t high, uint32_t load)
{
    sum->low = sum->low == sum->high ? low : TC_MIN(sum->low, low);
    sum->high = TC_MAX(sum->high, high);
    sum->load += load;
    if (sum->load <= MAX_LOAD)
        return;
    magnitude size;
    take_magnitude(sum, &size);
    sum->high = TC_MAX(sum->high, size.high);
    for (uint32_t at = sum->low; at < sum->high; at++)
        sum->digits[at] = size.sign * digit_at(&size, at);
    sum->load = 1;
}

void tc_exact_sum_add_dyadic(tc_exact_sum *sum, tc_dyadic value)
{
    if (value.mantissa == 0)
        return;
    const uint32_t bit = (uint32_t)(value.exponent - TC_LEAST_EXPONENT);
    const uint32_t at = bit / DIGIT_BITS;
    const __int128_t shifted = (__int128_t)value.mantissa * (INT64_C(1) << bit % DIGIT_BITS);
    sum->digits[at] += (int64_t)(shifted & DIGIT_MASK);
    sum->digits[at + 1] += (int64_t)(shifted >> DIGIT_BITS & DIGIT_MASK);
    sum->digits[at + 2] += (int64_t)(shifted >> 2 * DIGIT_BITS);
    note_growth(sum, at, at + 3, 1);
}

void tc_exact_sum_add(tc_exact_sum *sum, double value)
{
    if (isfinite(value))
        tc_exact_sum_add_dyadic(sum, tc_dyadic_of(value));
    else
        sum->non_finite += value;
}

void tc_exact_sum_add_multiple(tc_exact_sum *sum, const tc_exact_sum *other, __int128_t factor)
{
    magnitude size;
    take_magnitude(other, &size);
    if (size.low == size.high)
        return;
    const int64_t sign = factor < 0 ? -size.sign : size.sign;
    __uint128_t rest = factor < 0 ? -(__uint128_t)factor : (__uint128_t)factor;
    for (uint32_t shift = 0; rest != 0; shift++, rest >>= DIGIT_BITS) {
        assert(size.high + shift < TC_EXACT_SUM_DIGITS);
        for (uint32_t at = size.low; at < size.high; at++) {
            const uint64_t product = (uint64_t)size.digits[at] * (uint32_t)rest;
            sum->digits[at + shift] += sign * (int64_t)(uint32_t)product;
            sum->digits[at + shift + 1] += sign * (int64_t)(product >> DIGIT_BITS);
        }
        note_growth(sum, size.low + shift, size.high + shift + 1, 2);
    }
}

double tc_exact_sum_round(const tc_exact_sum *sum)
{
    if (!isfinite(sum->non_finite))
        return isnan(sum->non_finite) ? NAN : sum->non_finite;
    magnitude size;
    take_magnitude(sum, &size);

    /* Three digits hold at least 65 bits, so their lowest can stand for all that lies below. A
     * subnormal result has at most 52 bits, so only the conversion ever rounds. */
    const uint32_t base = size.high > 3 ? size.high - 3 : 0;
    __uint128_t top = 0;
    for (uint32_t at = size.high; at > base; at--)
        top = top << DIGIT_BITS | digit_at(&size, at - 1);
    for (uint32_t at = size.low; at < base; at++)
        top |= digit_at(&size, at) != 0;
    return (double)size.sign * ldexp((double)top, (int)base * DIGIT_BITS + TC_LEAST_EXPONENT);
}

int tc_exact_sum_compare_sizes(const tc_exact_sum *a, const tc_exact_sum *b)
{
    magnitude left, right;
    take_magnitude(a, &left);
    take_magnitude(b, &right);
    for (uint32_t at = TC_MAX(left.high, right.high); at > TC_MIN(left.low, right.low); at--) {
        const uint32_t x = digit_at(&left, at - 1), y = digit_at(&right, at - 1);
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}
