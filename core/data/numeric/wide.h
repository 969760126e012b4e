/* Integers of up to 1,024 bits, for what decimals compute on the way. They allocate nothing.
 * Start with {0}; a result may be one of the operands. Callers keep results in range. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TC_WIDE_LIMBS 16
#define TC_WIDE_DIGITS 309

typedef struct {
    size_t size; /* limbs in use, of which the last is not 0 */
    bool is_negative;
    uint64_t limbs[TC_WIDE_LIMBS]; /* the magnitude, low limb first */
} tc_wide;

typedef enum {
    TC_ROUND_NEAREST, /* halves away from zero */
    TC_ROUND_TO_ZERO,
    TC_ROUND_DOWN,
    TC_ROUND_UP,
} tc_rounding;

void tc_wide_set(tc_wide *out, __int128_t value);
/* From two's complement of 1, 2, 4, 8, 16 or 32 bytes. */
void tc_wide_load(tc_wide *out, const void *value, size_t width);
/* The reverse; false if it does not fit. */
bool tc_wide_store(const tc_wide *value, size_t width, void *out);

static inline void tc_wide_negate(tc_wide *value)
{
    value->is_negative = value->size > 0 && !value->is_negative;
}

int tc_wide_compare(const tc_wide *a, const tc_wide *b);
int tc_wide_compare_sizes(const tc_wide *a, const tc_wide *b);

void tc_wide_add(tc_wide *out, const tc_wide *a, const tc_wide *b);
void tc_wide_subtract(tc_wide *out, const tc_wide *a, const tc_wide *b);
void tc_wide_multiply(tc_wide *out, const tc_wide *a, const tc_wide *b);
/* For these two `b` is not 0. The remainder has the sign of `a`. */
void tc_wide_divide(tc_wide *out, const tc_wide *a, const tc_wide *b, tc_rounding rounding);
void tc_wide_remainder(tc_wide *out, const tc_wide *a, const tc_wide *b);

/* Multiplies by 10^places, or for negative places divides and rounds. */
void tc_wide_shift_decimal(tc_wide *value, int places, tc_rounding rounding);
/* Makes the magnitude `factor` times as large, then adds `term` to it. */
void tc_wide_extend(tc_wide *value, uint64_t factor, uint64_t term);

/* Writes the magnitude's decimal digits, none for 0, and returns their number. */
size_t tc_wide_digits(const tc_wide *value, char out[TC_WIDE_DIGITS + 1]);

/* 10^exponent, for an exponent up to 38. */
extern const __int128_t tc_wide_tens[39];
