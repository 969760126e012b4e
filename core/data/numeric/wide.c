#include "data/numeric/wide.h"

#include <assert.h>
#include <gmp.h>
#include <stdlib.h>

#include "data/type.h"

_Static_assert(GMP_NUMB_BITS == 64, "limbs are 64-bit words");

#define LIMB_DIGITS 19

#define TEN_FROM(first)                                                            \
    (first), (first)*10, (first)*100, (first)*1000, (first)*10000, (first)*100000, \
        (first)*1000000, (first)*10000000, (first)*100000000
#define TEN_POWERS(first) TEN_FROM(first), (first)*1000000000
#define E10 ((__int128_t)10000000000)

const __int128_t tc_wide_tens[39] = {TEN_POWERS((__int128_t)1), TEN_POWERS(E10),
                                     TEN_POWERS(E10 *E10), TEN_FROM(E10 *E10 *E10)};

static void finish(tc_wide *value, size_t size, bool is_negative)
{
    while (size > 0 && value->limbs[size - 1] == 0)
        size--;
    value->size = size;
    value->is_negative = is_negative && size > 0;
}

void tc_wide_set(tc_wide *out, __int128_t value)
{
    const __uint128_t size = value < 0 ? -(__uint128_t)value : (__uint128_t)value;
    out->limbs[0] = (uint64_t)size;
    out->limbs[1] = (uint64_t)(size >> 64);
    finish(out, 2, value < 0);
}

void tc_wide_load(tc_wide *out, const void *value, size_t width)
{
    if (width <= sizeof(int64_t)) {
        tc_wide_set(out, tc_integer_load(value, width));
        return;
    }
    const size_t size = width / sizeof(uint64_t);
    memcpy(out->limbs, value, width);
    const bool is_negative = out->limbs[size - 1] >> 63;
    if (is_negative)
        mpn_neg(out->limbs, out->limbs, (mp_size_t)size);
    finish(out, size, is_negative);
}

bool tc_wide_store(const tc_wide *value, size_t width, void *out)
{
    uint64_t limbs[TC_WIDEST_VALUE / sizeof(uint64_t) + 1] = {0};
    if (value->size >= TC_COUNT(limbs))
        return false;
    memcpy(limbs, value->limbs, value->size * sizeof *limbs);
    if (value->is_negative)
        mpn_neg(limbs, limbs, TC_COUNT(limbs));
    /* It fits if everything from the sign bit up repeats the sign. */
    const uint64_t sign = value->is_negative ? UINT64_MAX : 0;
    const size_t sign_bit = 8 * width - 1;
    uint64_t differences = (limbs[sign_bit / 64] ^ sign) >> sign_bit % 64;
    for (size_t i = sign_bit / 64 + 1; i < TC_COUNT(limbs); i++)
        differences |= limbs[i] ^ sign;
    memcpy(out, limbs, width);
    return differences == 0;
}

int tc_wide_compare_sizes(const tc_wide *a, const tc_wide *b)
{
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return mpn_cmp(a->limbs, b->limbs, (mp_size_t)a->size);
}

int tc_wide_compare(const tc_wide *a, const tc_wide *b)
{
    if (a->is_negative != b->is_negative)
        return a->is_negative ? -1 : 1;
    return a->is_negative ? tc_wide_compare_sizes(b, a) : tc_wide_compare_sizes(a, b);
}

static void add_signed(tc_wide *out, const tc_wide *a, const tc_wide *b, bool b_is_negative)
{
    const bool a_leads = tc_wide_compare_sizes(a, b) >= 0;
    const tc_wide *large = a_leads ? a : b, *small = a_leads ? b : a;
    const bool is_negative = a_leads ? a->is_negative : b_is_negative;
    const size_t size = large->size;
    assert(size < TC_WIDE_LIMBS);
    out->limbs[size] = (a->is_negative == b_is_negative ? mpn_add : mpn_sub)(
        out->limbs, large->limbs, (mp_size_t)size, small->limbs, (mp_size_t)small->size);
    finish(out, size + 1, is_negative);
}

void tc_wide_add(tc_wide *out, const tc_wide *a, const tc_wide *b)
{
    add_signed(out, a, b, b->is_negative);
}

void tc_wide_subtract(tc_wide *out, const tc_wide *a, const tc_wide *b)
{
    add_signed(out, a, b, !b->is_negative);
}

void tc_wide_multiply(tc_wide *out, const tc_wide *a, const tc_wide *b)
{
    const tc_wide *large = a->size >= b->size ? a : b, *small = a->size >= b->size ? b : a;
    const size_t size = small->size > 0 ? a->size + b->size : 0;
    uint64_t product[TC_WIDE_LIMBS];
    assert(size <= TC_WIDE_LIMBS);
    if (size > 0) {
        mpn_mul(product, large->limbs, (mp_size_t)large->size, small->limbs,
                (mp_size_t)small->size);
        memcpy(out->limbs, product, size * sizeof *product);
    }
    finish(out, size, a->is_negative != b->is_negative);
}

void tc_wide_extend(tc_wide *value, uint64_t factor, uint64_t term)
{
    const size_t size = value->size;
    assert(size < TC_WIDE_LIMBS);
    value->limbs[size] = size ? mpn_mul_1(value->limbs, value->limbs, (mp_size_t)size, factor) : 0;
    mpn_add_1(value->limbs, value->limbs, (mp_size_t)size + 1, term);
    finish(value, size + 1, value->is_negative);
}

static void divide_to_zero(const tc_wide *a, const tc_wide *b, tc_wide *quotient, tc_wide *rest)
{
    assert(b->size > 0);
    if (a->size < b->size) {
        finish(quotient, 0, false);
        *rest = *a;
        return;
    }
    mpn_tdiv_qr(quotient->limbs, rest->limbs, 0, a->limbs, (mp_size_t)a->size, b->limbs,
                (mp_size_t)b->size);
    finish(quotient, a->size - b->size + 1, a->is_negative != b->is_negative);
    finish(rest, b->size, a->is_negative);
}

void tc_wide_divide(tc_wide *out, const tc_wide *a, const tc_wide *b, tc_rounding rounding)
{
    const bool is_negative = a->is_negative != b->is_negative;
    tc_wide quotient, rest;
    divide_to_zero(a, b, &quotient, &rest);
    bool grows = rest.size > 0 && rounding == (is_negative ? TC_ROUND_DOWN : TC_ROUND_UP);
    if (rounding == TC_ROUND_NEAREST) {
        tc_wide_extend(&rest, 2, 0);
        grows = tc_wide_compare_sizes(&rest, b) >= 0;
    }
    if (grows) {
        tc_wide_extend(&quotient, 1, 1);
        quotient.is_negative = is_negative;
    }
    *out = quotient;
}

void tc_wide_remainder(tc_wide *out, const tc_wide *a, const tc_wide *b)
{
    tc_wide quotient, rest;
    divide_to_zero(a, b, &quotient, &rest);
    *out = rest;
}

void tc_wide_shift_decimal(tc_wide *value, int places, tc_rounding rounding)
{
    if (places == 0)
        return;
    tc_wide divisor;
    tc_wide_set(&divisor, 1);
    for (int left = abs(places); left > 0; left -= LIMB_DIGITS)
        tc_wide_extend(places < 0 ? &divisor : value,
                       (uint64_t)tc_wide_tens[TC_MIN(left, LIMB_DIGITS)], 0);
    if (places < 0)
        tc_wide_divide(value, value, &divisor, rounding);
}

size_t tc_wide_digits(const tc_wide *value, char out[TC_WIDE_DIGITS + 1])
{
    if (value->size == 0)
        return 0;
    tc_wide spent = *value;
    const size_t count = mpn_get_str((unsigned char *)out, 10, spent.limbs, (mp_size_t)spent.size);
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        if (length > 0 || out[i] != 0)
            out[length++] = (char)('0' + out[i]);
    return length;
}
