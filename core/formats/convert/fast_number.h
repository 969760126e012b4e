/* Plain numbers, eight digits at a time. Each function gives what the general parser would, or
 * false, which says nothing about the cell. `length` may have wrapped below zero. */
#pragma once
#include <float.h>

#include "formats/convert/swar.h"
#include "formats/csv/cell.h"

#define TC_FAST_DIGITS 19

/* digits / 10^scale, correctly rounded; false in the rare cases that 64 bits do not decide. */
bool tc_scale_decimal(uint64_t digits, size_t scale, double *out);

TC_INLINE bool tc_fast_integer(const char *text, size_t length, int64_t *out)
{
    const bool is_negative = text[0] == '-';
    text += is_negative;
    length -= is_negative;
    uint64_t value;
    if (length - 1 >= TC_FAST_DIGITS || !tc_read_digits(text, length, &value) ||
        value > INT64_MAX || ((text[0] == '0') & (length > 1)))
        return false;
    *out = is_negative ? -(int64_t)value : (int64_t)value;
    return true;
}

/* 1 to 8 characters. The mark is cut out by moving the digits before it up one byte. */
TC_INLINE bool tc_read_short_decimal(const char *text, size_t length, char mark, uint64_t *value,
                                     size_t *scale)
{
    uint64_t digits = tc_load_digits(text, length);
    const uint64_t others = tc_non_digits(digits);
    *scale = 0;
    if (others) {
        const uint64_t unit = others >> 7, before = unit - 1;
        digits ^= unit * (uint8_t)(mark ^ '0');
        if ((others & (others - 1)) | (digits & unit * 0xff) | (length == 1))
            return false;
        digits += (digits & before) * 0xff;
        *scale = (size_t)__builtin_clzll(others) / 8;
    }
    *value = tc_digits_value(digits);
    return true;
}

/* 9 to 20 characters, and up to three zeros more after "0.". */
TC_INLINE bool tc_read_long_decimal(const char *text, size_t length, char mark, uint64_t *value,
                                    size_t *scale)
{
    size_t whole = 0;
    uint64_t others, fraction;
    while (!(others = tc_non_digits(tc_load_digits(text + whole, 8))) && whole < 16)
        whole += 8;
    whole = others ? TC_MIN(whole + (size_t)__builtin_ctzll(others) / 8, length) : length;
    *scale = 0;
    if (whole - 1 >= TC_FAST_DIGITS || !tc_read_digits(text, whole, value))
        return false;
    if (whole == length)
        return true;
    size_t count = *scale = length - whole - 1;
    const char *digits = text + whole + 1;
    for (; *value == 0 && count > TC_FAST_DIGITS && *digits == '0'; count--)
        digits++;
    if (text[whole] != mark || count == 0 || count + (*value ? whole : 0) > TC_FAST_DIGITS ||
        !tc_read_digits(digits, count, &fraction))
        return false;
    *value = *value * tc_powers_of_ten[count] + fraction;
    return true;
}

TC_INLINE bool tc_fast_double(const char *text, size_t length, char mark, double *out)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    const bool is_negative = text[0] == '-';
    text += is_negative;
    length -= is_negative;
    uint64_t digits, bits;
    size_t scale;
    double value;
    if (length - 1 < 8) {
        /* "5," is no number, so "5." is left to the general parser too. */
        if (!tc_read_short_decimal(text, length, mark, &digits, &scale) || text[length - 1] == mark)
            return false;
        value = (double)(int64_t)digits / powers[scale]; /* both are exact: one rounding */
    } else if (length - 1 >= 24 || !tc_read_long_decimal(text, length, mark, &digits, &scale) ||
               !tc_scale_decimal(digits, scale, &value)) {
        return false;
    }
    memcpy(&bits, &value, sizeof bits);
    bits |= (uint64_t)is_negative << 63;
    memcpy(out, &bits, sizeof bits);
    return true;
}

/* Rounding twice errs only where the double lies halfway between two floats. No plain number is
 * too small or too large for a normal float. */
TC_INLINE bool tc_fast_real(const char *text, size_t length, char mark, float *out)
{
    const uint64_t half = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    double value;
    uint64_t bits;
    if (!tc_fast_double(text, length, mark, &value))
        return false;
    memcpy(&bits, &value, sizeof bits);
    *out = (float)value;
    return bits % (2 * half) != half;
}

/* Sets values[index] of an integer type of `width` bytes, fewer than 8. */
TC_INLINE bool tc_fast_narrow_integer(const char *text, size_t length, size_t width, void *values,
                                      size_t index)
{
    const int64_t bound = INT64_C(1) << (8 * width - 1);
    int64_t value;
    if (!tc_fast_integer(text, length, &value) || value < -bound || value >= bound)
        return false;
    TC_BY_WIDTH(width, memcpy((char *)values + index * WIDTH, &value, TC_MIN(WIDTH, sizeof value)));
    return true;
}

/* Sets values[index] of a DECIMAL of up to 16 bytes, if that takes no rounding. */
TC_INLINE bool tc_fast_decimal(const char *text, size_t length, char mark, tc_type type,
                               void *values, size_t index)
{
    const bool is_negative = text[0] == '-';
    text += is_negative;
    length -= is_negative;
    uint64_t digits;
    size_t scale;
    if (length - 1 >= 24 || text[length - 1] == mark ||
        !(length <= 8 ? tc_read_short_decimal(text, length, mark, &digits, &scale)
                      : tc_read_long_decimal(text, length, mark, &digits, &scale)))
        return false;
    const size_t zeros = type.scale - scale; /* wraps where there are too many places */
    if (zeros >= TC_FAST_DIGITS ||
        digits >= tc_powers_of_ten[TC_MIN(type.precision - zeros, TC_FAST_DIGITS - 1)])
        return false;
    const __int128_t size = (__int128_t)digits * tc_powers_of_ten[zeros];
    const __int128_t value = is_negative ? -size : size;
    TC_BY_WIDTH(tc_type_of(type)->width,
                memcpy((char *)values + index * WIDTH, &value, TC_MIN(WIDTH, sizeof value)));
    return true;
}

TC_INLINE bool tc_fast_number_kind(const char *text, size_t length, tc_cell_kind *out)
{
    const bool is_negative = text[0] == '-';
    text += is_negative;
    length -= is_negative;
    uint64_t digits;
    size_t scale;
    if (length - 1 >= 24 || text[0] == '.' || text[length - 1] == '.' ||
        !(length <= 8 ? tc_read_short_decimal(text, length, '.', &digits, &scale)
                      : tc_read_long_decimal(text, length, '.', &digits, &scale)))
        return false;
    if (scale > 0)
        *out = scale == 3 && length <= 7 && text[0] != '0' ? TC_CELL_EITHER_POINT : TC_CELL_POINT;
    else
        *out = text[0] == '0' && length > 1 ? TC_CELL_DIGITS : TC_CELL_INTEGER;
    return scale > 0 || digits <= INT64_MAX;
}
