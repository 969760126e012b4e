#include "data/numeric/decimal.h"

#include <assert.h>
#include <math.h>

#include "data/numeric/number.h"

#define WORD_DIGITS 18
#define INT128_DIGITS 38
/* No text is so long that its digits could make up for a larger exponent. */
#define LARGEST_EXPONENT (INT64_C(1) << 40)

tc_type tc_decimal_type(unsigned precision, unsigned scale)
{
    assert(precision >= 1 && precision <= TC_MAX_PRECISION && scale <= precision);
    const tc_type_id id = precision <= 9               ? TC_TYPE_DECIMAL32
                          : precision <= WORD_DIGITS   ? TC_TYPE_DECIMAL64
                          : precision <= INT128_DIGITS ? TC_TYPE_DECIMAL128
                                                       : TC_TYPE_DECIMAL256;
    return (tc_type){.id = id, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
}

unsigned tc_whole_digits(tc_type type)
{
    static const uint8_t by_width[] = {[1] = 3, [2] = 5, [4] = 10, [8] = 19, [16] = 39};
    return tc_type_is_decimal(type) ? (unsigned)(type.precision - type.scale)
                                    : by_width[tc_type_of(type)->width];
}

bool tc_exact_type_holds(tc_type wide, tc_type narrow)
{
    if (!tc_type_is_decimal(wide) && !tc_type_is_decimal(narrow))
        return tc_type_of(wide)->width >= tc_type_of(narrow)->width;
    /* An integer type has only some of the numbers with its most digits. */
    return wide.scale >= narrow.scale &&
           tc_whole_digits(wide) >= tc_whole_digits(narrow) + !tc_type_is_decimal(wide);
}

static bool has_at_most(const tc_wide *value, unsigned digits)
{
    if (value->size <= 1 && digits > WORD_DIGITS + 1)
        return true;
    tc_wide bound;
    tc_wide_set(&bound, tc_wide_tens[TC_MIN(digits, INT128_DIGITS)]);
    if (digits > INT128_DIGITS)
        tc_wide_shift_decimal(&bound, (int)digits - INT128_DIGITS, TC_ROUND_NEAREST);
    return tc_wide_compare_sizes(value, &bound) < 0;
}

bool tc_decimal_store(tc_type type, const tc_wide *unscaled, void *out)
{
    return (!tc_type_is_decimal(type) || has_at_most(unscaled, type.precision)) &&
           tc_wide_store(unscaled, tc_type_of(type)->width, out);
}

double tc_decimal_to_double(tc_type type, const void *value)
{
    /* One division of two exact doubles rounds once. */
    const size_t width = tc_type_of(type)->width;
    if (width <= sizeof(__int128_t) && type.scale <= WORD_DIGITS) {
        const __int128_t unscaled = tc_int128_load(value, width);
        if (unscaled > -(INT64_C(1) << 53) && unscaled < INT64_C(1) << 53)
            return (double)(int64_t)unscaled / (double)(int64_t)tc_wide_tens[type.scale];
    }
    char text[TC_PRINT_MAX];
    double result = 0;
    tc_parse_double(text, tc_decimal_print(type, value, NULL, text), &result);
    return result;
}

bool tc_decimal_to_real(tc_type type, const void *value, float *out)
{
    char text[TC_PRINT_MAX];
    return tc_parse_float(text, tc_decimal_print(type, value, NULL, text), out);
}

double tc_unscaled_to_double(const void *value, size_t width)
{
    int64_t words[TC_WIDEST_VALUE / sizeof(int64_t)];
    memcpy(words, value, width);
    bool is_small = true;
    for (size_t i = 1; i < width / sizeof *words; i++)
        is_small &= words[i] == words[0] >> 63;
    if (is_small)
        return (double)words[0];
    /* Two limbs have at least 65 bits, so their lowest can stand for all that lies below. */
    tc_wide number;
    tc_wide_load(&number, value, width);
    const size_t base = TC_MAX(number.size, 2) - 2;
    __uint128_t top = (__uint128_t)number.limbs[base + 1] << 64 | number.limbs[base];
    for (size_t i = 0; i < base; i++)
        top |= number.limbs[i] != 0;
    return ldexp(number.is_negative ? -(double)top : (double)top, 64 * (int)base);
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static const char *skip_sign(const char *at, const char *end, bool *is_negative)
{
    *is_negative = at < end && *at == '-';
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

static bool read_exponent(const char *at, const char *end, int64_t *out)
{
    *out = 0;
    if (at == end)
        return true;
    bool is_negative;
    const char *digit = skip_sign(at + 1, end, &is_negative);
    if ((*at != 'e' && *at != 'E') || digit == end || skip_digits(digit, end) != end)
        return false;
    for (; digit < end; digit++)
        *out = TC_MIN(*out * 10 + (*digit - '0'), LARGEST_EXPONENT);
    *out = is_negative ? -*out : *out;
    return true;
}

bool tc_numeral_read(const char *text, size_t length, tc_numeral *out)
{
    const char *end = text + length, *first = skip_sign(text, end, &out->is_negative);
    const char *point = skip_digits(first, end);
    const char *fraction = point < end && *point == '.' ? point + 1 : point;
    out->end = skip_digits(fraction, end);
    int64_t exponent;
    if ((point == first && out->end == fraction) || !read_exponent(out->end, end, &exponent))
        return false;
    while (first < out->end && (*first == '0' || *first == '.'))
        first++;
    out->digits = first;
    out->whole_digits =
        first == out->end ? 0 : (first < point ? point : fraction) - first + exponent;
    out->scale = TC_MAX(out->end - fraction - exponent, 0);
    return true;
}

bool tc_numeral_type(const tc_numeral *numeral, tc_type *out)
{
    const int64_t precision = TC_MAX(numeral->whole_digits, 0) + numeral->scale;
    if (precision > TC_MAX_PRECISION)
        return false;
    *out = tc_decimal_type((unsigned)TC_MAX(precision, 1), (unsigned)numeral->scale);
    return true;
}

unsigned tc_numeral_take(tc_numeral *numeral)
{
    if (numeral->digits < numeral->end && *numeral->digits == '.')
        numeral->digits++;
    return numeral->digits < numeral->end ? (unsigned)(*numeral->digits++ - '0') : 0;
}

static uint64_t take_digits(tc_numeral *numeral, int64_t count)
{
    uint64_t value = 0;
    for (int64_t i = 0; i < count; i++)
        value = value * 10 + tc_numeral_take(numeral);
    return value;
}

/* The places up to the last digit that is not 0. */
static int64_t needed_places(tc_numeral numeral)
{
    int64_t places = 0;
    for (int64_t place = 1 - numeral.whole_digits; numeral.digits < numeral.end; place++)
        if (tc_numeral_take(&numeral) != 0)
            places = place;
    return places;
}

static bool refuses_places(tc_type type, const tc_numeral *numeral)
{
    return type.never_rounds && numeral->scale > type.scale && needed_places(*numeral) > type.scale;
}

bool tc_decimal_refuses_places(tc_type type, const char *text, size_t length)
{
    tc_numeral numeral;
    return tc_numeral_read(text, length, &numeral) && refuses_places(type, &numeral);
}

tc_status tc_fail_places(tc_type type, const char *text, size_t length, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA,
                 "%.*s%s has more than the %u decimal place%s that this NUMERIC keeps",
                 (int)TC_MIN(length, TC_PRINT_MAX), text, length > TC_PRINT_MAX ? "..." : "",
                 type.scale, type.scale == 1 ? "" : "s");
    tc_error_hint(err, "use DECIMAL(p,s), which rounds to s places, as in DECIMAL(38,18)");
    return TC_ERR_DATA;
}

bool tc_decimal_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out)
{
    (void)zone;
    tc_numeral numeral;
    if (!tc_numeral_read(text, length, &numeral) || numeral.whole_digits > tc_whole_digits(type) ||
        refuses_places(type, &numeral))
        return false;
    if (!tc_type_is_decimal(type) && (numeral.end != text + length || memchr(text, '.', length)))
        return false;
    const int64_t kept = numeral.whole_digits + type.scale;
    tc_wide value;
    tc_wide_set(&value, take_digits(&numeral, TC_MIN(kept, WORD_DIGITS)));
    for (int64_t left = kept - WORD_DIGITS; left > 0; left -= WORD_DIGITS) {
        const int64_t count = TC_MIN(left, WORD_DIGITS);
        tc_wide_extend(&value, (uint64_t)tc_wide_tens[count], take_digits(&numeral, count));
    }
    if (kept >= 0 && tc_numeral_take(&numeral) >= 5)
        tc_wide_extend(&value, 1, 1);
    if (numeral.is_negative)
        tc_wide_negate(&value);
    return tc_decimal_store(type, &value, out);
}

size_t tc_decimal_print(tc_type type, const void *value, const tc_zone *zone, char *out)
{
    (void)zone;
    tc_wide number;
    tc_wide_load(&number, value, tc_type_of(type)->width);
    char digits[TC_WIDE_DIGITS + 1];
    const size_t count = tc_wide_digits(&number, digits);
    char *at = out;
    if (number.is_negative)
        *at++ = '-';
    for (size_t left = TC_MAX(count, type.scale + 1U); left > 0; left--) {
        if (left == type.scale)
            *at++ = '.';
        *at++ = (char)(left <= count ? digits[count - left] : '0');
    }
    return (size_t)(at - out);
}

static inline int compare_limbs(const void *left, const void *right, size_t limbs)
{
    uint64_t a[4], b[4];
    memcpy(a, left, limbs * sizeof *a);
    memcpy(b, right, limbs * sizeof *b);
    if (a[limbs - 1] != b[limbs - 1])
        return (int64_t)a[limbs - 1] < (int64_t)b[limbs - 1] ? -1 : 1;
    for (size_t i = limbs - 1; i-- > 0;)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

int tc_compare_int128(const void *a, const void *b)
{
    return compare_limbs(a, b, 2);
}

int tc_compare_int256(const void *a, const void *b)
{
    return compare_limbs(a, b, 4);
}

/* Like a float: the sign, the number of bits, and the leading 55 of them. The high limb alone
 * would give all everyday values one rank. */
static inline uint64_t rank_limbs(const char *value, size_t limbs)
{
    uint64_t words[4];
    memcpy(words, value, limbs * sizeof *words);
    const uint64_t sign = words[limbs - 1] >> 63 ? UINT64_MAX : 0;
    size_t top = limbs - 1;
    while (top > 0 && words[top] == sign)
        top--;
    const uint64_t high = words[top] ^ sign, low = top > 0 ? words[top - 1] ^ sign : 0;
    uint64_t rank = 0;
    if (high != 0) {
        const int zeros = __builtin_clzll(high);
        const uint64_t leading = (uint64_t)((((__uint128_t)high << 64 | low) << zeros) >> 64);
        rank = (64 * top + 64 - (size_t)zeros) << 55 | leading >> 9;
    }
    return (rank | UINT64_C(1) << 63) ^ sign;
}

void tc_rank_int128(const void *values, size_t count, uint64_t *ranks)
{
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_limbs((const char *)values + 16 * i, 2);
}

void tc_rank_int256(const void *values, size_t count, uint64_t *ranks)
{
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_limbs((const char *)values + 32 * i, 4);
}
