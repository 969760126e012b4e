/* An accumulator: an exact sum in 32 bytes. Start with {0}.
 *
 * The terms of one sum are usually of like size, and then they fit one 128-bit integer with a
 * binary exponent. Only when they do not is that integer moved to a long one on the heap.
 *
 * The byte form writes the sum as a magnitude times 256^scale. First comes the number 2 * the
 * magnitude's length, plus 1 if the sum is negative. Unless that is 0, there follow the number 2 *
 * scale (-2 * scale - 1 for a negative scale) and the magnitude, low byte first. */
#pragma once
#include <math.h>

#include "functions/aggregate/big.h"
#include "functions/aggregate/state.h"

typedef struct {
    __int128_t near; /* times 2^exponent */
    tc_big *far;     /* may be NULL */
    int exponent;
} tc_accumulator;

/* An accumulator takes finite terms. These flags, which are stored, tell of the others. */
enum {
    TC_HAS_NAN = 1,
    TC_HAS_INFINITY = 2,
    TC_HAS_MINUS_INFINITY = 4,
    TC_HAS_ALL = 7,
};

static inline uint64_t tc_non_finite_flag(double value)
{
    return isnan(value) ? TC_HAS_NAN : value > 0 ? TC_HAS_INFINITY : TC_HAS_MINUS_INFINITY;
}

static inline double tc_non_finite_sum(uint64_t flags)
{
    return flags == TC_HAS_INFINITY         ? (double)INFINITY
           : flags == TC_HAS_MINUS_INFINITY ? -(double)INFINITY
                                            : (double)NAN;
}

/* Each adds value * 2^exponent. Only memory can fail. */
TC_MUST_CHECK tc_status tc_accumulator_add_any(tc_accumulator *accumulator, __int128_t value,
                                               int exponent, tc_pool *heap, tc_error *err);
TC_MUST_CHECK tc_status tc_accumulator_add_big(tc_accumulator *accumulator, const tc_big *value,
                                               tc_pool *heap, tc_error *err);

/* For a value of at most 64 bits. */
TC_MUST_CHECK static inline tc_status tc_accumulator_add(tc_accumulator *accumulator,
                                                         __int128_t value, int exponent,
                                                         tc_pool *heap, tc_error *err)
{
    const unsigned shift = value ? (unsigned)(exponent - accumulator->exponent) : 0;
    __int128_t sum;
    if (shift >= 63 ||
        __builtin_add_overflow(accumulator->near, value * (INT64_C(1) << shift), &sum))
        return tc_accumulator_add_any(accumulator, value, exponent, heap, err);
    accumulator->near = sum;
    return TC_OK;
}

/* These two take the sum of `count` accumulators. */
void tc_accumulator_total(const tc_accumulator *accumulators, size_t count, tc_big *out);
void tc_accumulator_save(const tc_accumulator *accumulators, size_t count, tc_buffer *out);

TC_MUST_CHECK tc_status tc_accumulator_merge(tc_accumulator *accumulator, tc_state_reader *in,
                                             tc_pool *heap, tc_error *err);
