#include "functions/aggregate/big.h"

#include <assert.h>
#include <gmp.h>
#include <math.h>

#include "base/error.h"
#include "data/numeric/exact_sum.h"

#define LIMB_BYTES sizeof(uint64_t)
/* Limbs of a quotient that is then rounded: even its root has more than 64 bits. */
#define QUOTIENT_LIMBS 4

static void trim(tc_big *value)
{
    while (value->size > 0 && value->limbs[value->size - 1] == 0)
        value->size--;
    int zeros = 0;
    while (zeros < value->size && value->limbs[zeros] == 0)
        zeros++;
    value->size -= zeros;
    value->scale += zeros;
    value->is_negative &= value->size > 0;
    if (zeros > 0)
        memmove(value->limbs, value->limbs + zeros, (size_t)value->size * LIMB_BYTES);
}

/* Writes the magnitude as `size` limbs from `scale` up, which must cover it. */
static void spread(const tc_big *value, int scale, int size, uint64_t *out)
{
    const int below = value->scale - scale;
    assert(size <= TC_BIG_LIMBS && below >= 0 && below + value->size <= size);
    memmove(out + below, value->limbs, (size_t)value->size * LIMB_BYTES);
    memset(out, 0, (size_t)below * LIMB_BYTES);
    memset(out + below + value->size, 0, (size_t)(size - below - value->size) * LIMB_BYTES);
}

void tc_big_set(tc_big *out, __int128_t value, int exponent)
{
    const __uint128_t size = value < 0 ? -(__uint128_t)value : (__uint128_t)value;
    const int shift = exponent & 63;
    out->limbs[0] = (uint64_t)(size << shift);
    out->limbs[1] = (uint64_t)(size >> (64 - shift));
    out->limbs[2] = (uint64_t)(size >> 64 >> (64 - shift));
    out->scale = exponent >> 6;
    out->size = 3;
    out->is_negative = value < 0;
    trim(out);
}

void tc_big_set_bytes(tc_big *out, bool is_negative, const void *bytes, size_t length, int scale)
{
    const size_t below = (size_t)(scale & 7);
    out->scale = scale >> 3;
    out->size = (int)((below + length) / LIMB_BYTES + 1);
    out->is_negative = is_negative;
    assert(out->size <= TC_BIG_LIMBS);
    out->limbs[0] = out->limbs[out->size - 1] = 0;
    memcpy((char *)out->limbs + below, bytes, length);
    trim(out);
}

void tc_big_from_wide(tc_big *out, const tc_wide *value)
{
    tc_big_set_bytes(out, value->is_negative, value->limbs, value->size * LIMB_BYTES, 0);
}

bool tc_big_to_wide(const tc_big *value, tc_wide *out)
{
    *out = (tc_wide){.is_negative = value->is_negative};
    if (value->size == 0)
        return true;
    const int size = value->scale + value->size;
    if (value->scale < 0 || size > TC_WIDE_LIMBS)
        return false;
    out->size = (size_t)size;
    spread(value, 0, size, out->limbs);
    return true;
}

void tc_big_add(tc_big *sum, const tc_big *term)
{
    if (term->size == 0)
        return;
    if (sum->size == 0)
        sum->scale = term->scale;
    const int scale = TC_MIN(sum->scale, term->scale);
    const int size = TC_MAX(sum->scale + sum->size, term->scale + term->size) - scale + 1;
    spread(sum, scale, size, sum->limbs);
    sum->scale = scale;
    sum->size = size;

    const int below = term->scale - scale;
    uint64_t *part = sum->limbs + below;
    if (sum->is_negative == term->is_negative) {
        mpn_add(part, part, size - below, term->limbs, term->size);
    } else if (mpn_sub(part, part, size - below, term->limbs, term->size)) {
        mpn_neg(sum->limbs, sum->limbs, size);
        sum->is_negative = !sum->is_negative;
    }
    trim(sum);
}

void tc_big_multiply(tc_big *out, const tc_big *a, const tc_big *b)
{
    const tc_big *longer = a->size < b->size ? b : a, *shorter = longer == a ? b : a;
    out->scale = a->scale + b->scale;
    out->size = shorter->size > 0 ? a->size + b->size : 0;
    out->is_negative = a->is_negative != b->is_negative;
    assert(out->size <= TC_BIG_LIMBS);
    if (out->size > 0)
        mpn_mul(out->limbs, longer->limbs, longer->size, shorter->limbs, shorter->size);
    trim(out);
}

/* At least QUOTIENT_LIMBS limbs of |a / b|, of which the last is not 0, at an even scale. Returns
 * whether that is inexact. */
static bool divide(const tc_big *a, const tc_big *b, tc_big *out)
{
    uint64_t dividend[TC_BIG_LIMBS], rest[TC_BIG_LIMBS];
    int padding = TC_MAX(b->size + QUOTIENT_LIMBS - a->size, 0);
    padding += (a->scale - padding - b->scale) & 1;
    const int size = a->size + padding;
    spread(a, a->scale - padding, size, dividend);
    mpn_tdiv_qr(out->limbs, rest, 0, dividend, size, b->limbs, b->size);
    out->scale = a->scale - padding - b->scale;
    out->size = size - b->size + (out->limbs[size - b->size] != 0);
    return !mpn_zero_p(rest, b->size);
}

/* Of two limbs or more, to which `is_inexact` adds a little. */
static double round_limbs(const uint64_t *limbs, int size, int scale, bool is_inexact)
{
    is_inexact |= size > 2 && !mpn_zero_p(limbs, size - 2);
    const __uint128_t top = (__uint128_t)limbs[size - 1] << 64 | limbs[size - 2] | is_inexact;
    const int exponent = 64 * (scale + size - 2), bits = 128 - __builtin_clzll(limbs[size - 1]);
    const int dropped = TC_MAX(bits - 53, TC_LEAST_EXPONENT - exponent);
    if (dropped > bits)
        return 0;
    const uint64_t halves = (uint64_t)(top >> (dropped - 1)), kept = halves >> 1;
    const bool rounds_up = (halves & 1) && ((kept & 1) || top << (129 - dropped) != 0);
    return ldexp((double)(kept + rounds_up), exponent + dropped);
}

double tc_big_quotient(const tc_big *a, const tc_big *b)
{
    if (a->size == 0)
        return 0;
    tc_big quotient;
    const bool is_inexact = divide(a, b, &quotient);
    const double size = round_limbs(quotient.limbs, quotient.size, quotient.scale, is_inexact);
    return a->is_negative ? -size : size;
}

double tc_big_root_of_quotient(const tc_big *a, const tc_big *b)
{
    if (a->size == 0)
        return 0;
    tc_big quotient;
    uint64_t root[TC_BIG_LIMBS];
    bool is_inexact = divide(a, b, &quotient);
    is_inexact |= mpn_sqrtrem(root, NULL, quotient.limbs, quotient.size) != 0;
    return round_limbs(root, (quotient.size + 1) / 2, quotient.scale / 2, is_inexact);
}
