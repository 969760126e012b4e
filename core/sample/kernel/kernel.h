/* The samplers' vector loops, once for each instruction set. All sets lead to the same picks. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/isa.h"

#define TC_POINTS_BITS 9
#define TC_POINTS_MAX (1 << TC_POINTS_BITS)
/* Differences of times below this convert to doubles exactly, and cheaply in every set. */
#define TC_POINTS_DURATION (UINT64_C(1) << 52)

/* 1 to TC_POINTS_MAX points in time order, less than TC_POINTS_DURATION from first to last. */
typedef struct {
    const int64_t *times;
    const double *values;
    size_t count;
} tc_points;

/* The box around some points, and their sums. */
typedef struct {
    __uint128_t time_sum; /* of t - first_time */
    uint64_t count;       /* nothing else is set while this is 0 */
    int64_t first_time, last_time;
    double low, high;
    double base;  /* one of the values */
    double sum;   /* of v - base, rounded; not finite if a value is not */
    double slack; /* `sum` is within slack * 2^-53 of the truth */
} tc_summary;

/* A point's rounded area is |run * (v - level) - (rise * (t - times[0]) + offset)|. */
typedef struct {
    double run, rise, level, offset;
} tc_area_form;

/* The two largest rounded areas, each changed in its lowest TC_POINTS_BITS bits. */
typedef struct {
    double best, second;
} tc_leaders;

static inline size_t tc_leader_index(double best)
{
    uint64_t bits;
    memcpy(&bits, &best, sizeof bits);
    return bits % TC_POINTS_MAX;
}

/* A point's exact area is |run * w - rise * t - offset| modulo 2^64, where w is its value in units
 * of 2^exponent. */
typedef struct {
    uint64_t run, rise, offset;
    int exponent;
} tc_word_form;

typedef struct {
    uint64_t area;
    size_t index;
} tc_word_leader;

/* The earliest of the lowest and of the highest keys. */
typedef struct {
    int64_t low, high;
    size_t low_at, high_at;
} tc_extremes;

typedef struct {
    void (*summarize)(const tc_points *points, tc_summary *out);
    /* No area may overflow. The lowest bits of `best` are its point's index. */
    tc_leaders (*find_leaders)(const tc_points *points, const tc_area_form *form);
    /* The earliest of the largest areas, all of which are below 2^63. The values have one sign, and
     * each is from 2^52 to below 2^63 units. The unit is a normal double. */
    tc_word_leader (*find_word_leader)(const tc_points *points, const tc_word_form *form);
    /* Lists both ends and, between them, the points whose rounded area reaches `threshold`. With
     * `thin`, leaves out those that lie exactly on the line between their neighbours, as far as a
     * quick test can tell. Returns how many. */
    size_t (*list_contenders)(const tc_points *points, const tc_area_form *form, double threshold,
                              bool thin, uint16_t *out);
    /* Whether the points advance by equal steps, exactly, as far as a quick test can tell. */
    bool (*is_even_ramp)(const tc_points *points);
    /* Adds the values to *sum in units of 2^exponent, where -1074 <= exponent <= 900 and each is
     * below 2^100 units. False if one is no whole number of units. */
    bool (*sum_units)(const tc_points *points, int exponent, __uint128_t *sum);
    /* Of the finite ones among one or more doubles, with -0 below 0. If there is none, `low` is
     * INT64_MAX and `high` is INT64_MIN. */
    tc_extremes (*find_extreme_doubles)(const double *values, size_t count);
    tc_extremes (*find_extreme_ranks)(const uint64_t *ranks, size_t count);
} tc_kernel;

extern const tc_kernel tc_kernel_portable;
#ifdef __x86_64__
extern const tc_kernel tc_kernel_avx2, tc_kernel_avx512;
#endif

static inline const tc_kernel *tc_kernel_for(tc_isa isa)
{
#ifdef __x86_64__
    if (isa != TC_ISA_SCALAR)
        return isa == TC_ISA_AVX512 ? &tc_kernel_avx512 : &tc_kernel_avx2;
#endif
    (void)isa;
    return &tc_kernel_portable;
}
