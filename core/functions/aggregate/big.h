/* Binary fractions that are long enough for a sum of doubles, for its square, and for a sum of
 * squares. They allocate nothing. Only the first `size` limbs need be set. */
#pragma once
#include "data/numeric/wide.h"

/* A sum has its limbs within these scales, so the product of two fits. */
#define TC_BIG_REACH 35
#define TC_BIG_LIMBS (4 * TC_BIG_REACH + 8)

/* The limbs times 2^(64 * scale). */
typedef struct {
    int scale, size; /* neither the first limb nor the last is 0 */
    bool is_negative;
    uint64_t limbs[TC_BIG_LIMBS];
} tc_big;

/* value * 2^exponent */
void tc_big_set(tc_big *out, __int128_t value, int exponent);
/* A magnitude, low byte first, times 256^scale. */
void tc_big_set_bytes(tc_big *out, bool is_negative, const void *bytes, size_t length, int scale);
void tc_big_from_wide(tc_big *out, const tc_wide *value);
/* False unless it is whole and fits. */
bool tc_big_to_wide(const tc_big *value, tc_wide *out);

void tc_big_add(tc_big *sum, const tc_big *term);
/* `out` is neither operand. */
void tc_big_multiply(tc_big *out, const tc_big *a, const tc_big *b);

/* The doubles nearest to a / b and to its square root, ties to even. `b` is positive, and has at
 * most 4 * TC_BIG_REACH + 2 limbs. */
double tc_big_quotient(const tc_big *a, const tc_big *b);
double tc_big_root_of_quotient(const tc_big *a, const tc_big *b);
