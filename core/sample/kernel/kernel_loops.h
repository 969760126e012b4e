/* The loops of a tc_kernel, written once in the compiler's vector types. The including file
 * defines KERNEL (the table's name), TARGET, LANES, the types `reals` and `words`, and:
 *
 *   load_some(address, n)    the first n < LANES 64-bit cells, then zeros
 *   lesser, greater          of two reals, neither NaN
 *   multiply_add(a, b, c)    a * b + c, fused or not
 *   equal_bits, at_least_bits (of two reals) and zero_bits (of words), with a bit for each lane
 *   swap_lanes(x, distance)  lane i gets lane i ^ distance */
#include <math.h>
#include <string.h>

#include "sample/kernel/kernel.h"

#define INLINE TARGET static inline __attribute__((always_inline))
#define INDEX_MASK (TC_POINTS_MAX - 1)
#define BITS_OF_2_TO_52 UINT64_C(0x4330000000000000)
#define LINE_CELLS 8
#define PREFETCH_CELLS 512

/* Signed lanes, which comparisons also give. `words` are unsigned and wrap. */
typedef int64_t integers __attribute__((vector_size(sizeof(words))));

INLINE words load(const void *address, size_t count)
{
    if (count < LANES)
        return load_some(address, count);
    words all;
    memcpy(&all, address, sizeof all);
    return all;
}

INLINE reals spread(double value)
{
    return value - (reals){0};
}

INLINE words lane_numbers(void)
{
    static const uint64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(numbers, LANES);
}

INLINE words lanes_below(size_t count)
{
    return (words)((integers)lane_numbers() < (int64_t)count);
}

INLINE words choose(words mask, words yes, words no)
{
    return (yes & mask) | (no & ~mask);
}

INLINE uint64_t add_lanes(words x)
{
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        x += (words)swap_lanes((reals)x, distance);
    return x[0];
}

/* The address may lie past the array, which a prefetch does not mind. */
INLINE void prefetch_beyond(const void *cell)
{
    __builtin_prefetch((const char *)cell + PREFETCH_CELLS * sizeof(double));
}

typedef struct {
    words times;
    reals sum, low, high;
} totals;

INLINE void add_to_totals(totals *all, words times, reals values, reals base)
{
    all->times += times;
    all->sum += values - base;
    all->low = lesser(all->low, values);
    all->high = greater(all->high, values);
}

TARGET static void summarize(const tc_points *points, tc_summary *out)
{
    const int64_t *times = points->times;
    const double *values = points->values;
    const size_t count = points->count;
    const reals base = spread(values[0]);
    totals all = {.low = base, .high = base};
    size_t i = 0;
    for (; i + LINE_CELLS <= count; i += LINE_CELLS) {
        prefetch_beyond(times + i);
        prefetch_beyond(values + i);
        for (size_t j = 0; j < LINE_CELLS; j += LANES)
            add_to_totals(&all, load(times + i + j, LANES), (reals)load(values + i + j, LANES),
                          base);
    }
    for (; i < count; i += LANES) {
        const words some = choose(lanes_below(count - i), load(values + i, count - i), (words)base);
        add_to_totals(&all, load(times + i, count - i), (reals)some, base);
    }
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        all.sum += swap_lanes(all.sum, distance);
        all.low = lesser(all.low, swap_lanes(all.low, distance));
        all.high = greater(all.high, swap_lanes(all.high, distance));
    }
    out->time_sum = add_lanes(all.times) - count * (uint64_t)times[0];
    out->count = count;
    out->first_time = times[0];
    out->last_time = times[count - 1];
    out->low = all.low[0];
    out->high = all.high[0];
    out->base = values[0];
    out->sum = all.sum[0];
    /* Each term is at most high - low, and is rounded at most `count` times. */
    out->slack = (double)(int64_t)(count * count) * (all.high[0] - all.low[0]);
}

typedef struct {
    reals run, fall, level, drop;
    uint64_t time_shift;
} area_lanes;

INLINE area_lanes spread_form(const tc_points *points, const tc_area_form *form)
{
    return (area_lanes){spread(form->run), spread(-form->rise), spread(form->level),
                        spread(-form->offset), BITS_OF_2_TO_52 - (uint64_t)points->times[0]};
}

/* With their signs. The bits of 2^52, plus a smaller integer, are the bits of their sum. */
INLINE reals areas_of(const area_lanes *form, words times, reals values)
{
    const reals elapsed = (reals)(times + form->time_shift) - 0x1p52;
    return multiply_add(form->run, values - form->level,
                        multiply_add(form->fall, elapsed, form->drop));
}

INLINE void admit(reals *best, reals *second, reals areas)
{
    *second = greater(*second, lesser(*best, areas));
    *best = greater(*best, areas);
}

/* An area that carries its index in its lowest bits needs no second vector to say whose it is. */
INLINE words tagged_areas(const area_lanes *form, const tc_points *points, size_t at, size_t count,
                          words indexes)
{
    const reals areas =
        areas_of(form, load(points->times + at, count), (reals)load(points->values + at, count));
    return ((words)areas & (uint64_t)(INT64_MAX - INDEX_MASK)) | indexes;
}

TARGET static tc_leaders find_leaders(const tc_points *points, const tc_area_form *form)
{
    const area_lanes lanes = spread_form(points, form);
    const size_t count = points->count;
    reals best = {0}, second = {0};
    words indexes = lane_numbers();
    size_t i = 0;
    for (; i + LANES <= count; i += LANES, indexes += LANES)
        admit(&best, &second, (reals)tagged_areas(&lanes, points, i, LANES, indexes));
    if (i < count) {
        const words some = tagged_areas(&lanes, points, i, count - i, indexes);
        admit(&best, &second, (reals)(some & lanes_below(count - i)));
    }
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        second = greater(second, swap_lanes(second, distance));
        admit(&best, &second, swap_lanes(best, distance));
    }
    return (tc_leaders){best[0], second[0]};
}

/* The points whose value is exactly halfway between their neighbours', and which are either halfway
 * in time too, or level with them and earlier than the next. A sum is exact if taking away either
 * term leaves the other. */
INLINE unsigned straight_lanes(const tc_points *points, size_t at, size_t count)
{
    const reals before = (reals)load(points->values + at - 1, count);
    const reals here = (reals)load(points->values + at, count);
    const reals after = (reals)load(points->values + at + 1, count);
    const reals both = before + after;
    const unsigned halfway = equal_bits(both, here + here);
    if (!halfway)
        return 0;
    const words now = load(points->times + at, count);
    const words since = now - load(points->times + at - 1, count);
    const words until = load(points->times + at + 1, count) - now;
    return halfway & equal_bits(both - before, after) & equal_bits(both - after, before) &
           (zero_bits(until - since) | (equal_bits(before, after) & ~zero_bits(until)));
}

INLINE unsigned contending_lanes(const area_lanes *form, const tc_points *points, size_t at,
                                 size_t count, reals threshold, bool thin)
{
    const reals areas =
        areas_of(form, load(points->times + at, count), (reals)load(points->values + at, count));
    const unsigned large = at_least_bits((reals)((words)areas & INT64_MAX), threshold);
    return thin ? large & ~straight_lanes(points, at, count) : large;
}

TARGET static size_t list_contenders(const tc_points *points, const tc_area_form *form,
                                     double threshold, bool thin, uint16_t *out)
{
    const area_lanes lanes = spread_form(points, form);
    const reals least = spread(threshold);
    const size_t last = points->count - 1;
    size_t listed = 0;
    out[listed++] = 0;
    for (size_t first = 1; first < last; first += 64) {
        const size_t count = last - first < 64 ? last - first : 64;
        uint64_t bits = 0;
        size_t i = 0;
        for (; i + LANES <= count; i += LANES)
            bits |= (uint64_t)contending_lanes(&lanes, points, first + i, LANES, least, thin) << i;
        if (i < count) {
            const uint64_t some =
                contending_lanes(&lanes, points, first + i, count - i, least, thin);
            bits |= (some & ((1U << (count - i)) - 1)) << i;
        }
        for (; bits; bits &= bits - 1)
            out[listed++] = (uint16_t)(first + (size_t)__builtin_ctzll(bits));
    }
    if (last > 0)
        out[listed++] = (uint16_t)last;
    return listed;
}

INLINE words steps_at(const void *cells, size_t at, size_t count)
{
    return load((const uint64_t *)cells + at + 1, count) -
           load((const uint64_t *)cells + at, count);
}

/* Between two powers of two, a double's bits grow in step with its value. */
TARGET static bool is_even_ramp(const tc_points *points)
{
    const size_t steps = points->count - 1;
    if (steps == 0)
        return true;
    const uint64_t time_step = steps_at(points->times, 0, 1)[0];
    const uint64_t value_step = steps_at(points->values, 0, 1)[0];
    const uint64_t first = load(points->values, 1)[0], last = load(points->values + steps, 1)[0];
    if ((first ^ last) >> 52 != 0 ||
        (__int128_t)(int64_t)value_step * steps != (int64_t)(last - first))
        return false;
    words uneven = {0};
    size_t i = 0;
    for (; i + LANES <= steps; i += LANES)
        uneven |= (steps_at(points->times, i, LANES) ^ time_step) |
                  (steps_at(points->values, i, LANES) ^ value_step);
    uneven |= lanes_below(steps - i) & ((steps_at(points->times, i, steps - i) ^ time_step) |
                                        (steps_at(points->values, i, steps - i) ^ value_step));
    return zero_bits(uneven) == (1U << LANES) - 1;
}

/* 1.5 * 2^52 units. Adding a value below 2^51 units rounds it to whole units, whose number then
 * stands in the low bits of the sum. */
INLINE reals rounder(int exponent)
{
    return (reals)((words){0} + ((uint64_t)(exponent + 52 + 1023) << 52 | UINT64_C(1) << 51));
}

typedef struct {
    reals coarse_rounder, fine_rounder;
    words coarse, fine, lost;
} unit_totals;

INLINE void add_units(unit_totals *all, reals values)
{
    const reals coarse = values + all->coarse_rounder;
    const reals rest = values - (coarse - all->coarse_rounder);
    const reals fine = rest + all->fine_rounder;
    all->coarse += (words)coarse - (words)all->coarse_rounder;
    all->fine += (words)fine - (words)all->fine_rounder;
    all->lost |= (words)(rest - (fine - all->fine_rounder));
}

TARGET static bool sum_units(const tc_points *points, int exponent, __uint128_t *sum)
{
    enum {
        FINE_BITS = 50
    };
    unit_totals all = {.coarse_rounder = rounder(exponent + FINE_BITS),
                       .fine_rounder = rounder(exponent)};
    size_t i = 0;
    for (; i + LANES <= points->count; i += LANES)
        add_units(&all, (reals)load(points->values + i, LANES));
    if (i < points->count)
        add_units(&all, (reals)load(points->values + i, points->count - i));
    *sum += ((__uint128_t)(int64_t)add_lanes(all.coarse) << FINE_BITS) +
            (__uint128_t)(int64_t)add_lanes(all.fine);
    return zero_bits(all.lost & INT64_MAX) == (1U << LANES) - 1;
}

/* Signed integers in the order of the cells, NaNs aside. */
INLINE integers keys_of(words cells, bool are_doubles)
{
    if (!are_doubles)
        return (integers)(cells ^ UINT64_C(1) << 63);
    return (integers)(cells & INT64_MAX) ^ ((integers)cells < 0);
}

typedef struct {
    integers key, at;
} extreme_lanes;

INLINE void replace_lanes(extreme_lanes *kept, integers mask, extreme_lanes offered)
{
    kept->key = (integers)choose((words)mask, (words)offered.key, (words)kept->key);
    kept->at = (integers)choose((words)mask, (words)offered.at, (words)kept->at);
}

/* Lane 0 gets the least key, at its earliest place. */
INLINE extreme_lanes least_lane(extreme_lanes x)
{
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        const extreme_lanes other = {(integers)swap_lanes((reals)x.key, distance),
                                     (integers)swap_lanes((reals)x.at, distance)};
        replace_lanes(&x, (other.key < x.key) | ((other.key == x.key) & (other.at < x.at)), other);
    }
    return x;
}

#if LANES >= 8
/* The sizes of the areas, negated. A value in units is its mantissa, shifted by its exponent. */
INLINE integers negated_word_areas(const tc_word_form *form, words times, words values)
{
    const uint64_t leading_bit = UINT64_C(1) << 52;
    const words shifts = (values >> 52) - (uint64_t)(form->exponent + 52 + 1023);
    const words units = ((values & (leading_bit - 1)) | leading_bit) << (shifts & 63);
    const words areas = units * form->run - times * form->rise - form->offset;
    return (integers)choose((words)((integers)areas < 0), areas, -areas);
}

TARGET static tc_word_leader find_word_leader(const tc_points *points, const tc_word_form *form)
{
    tc_word_form unsigned_form = *form;
    unsigned_form.run = points->values[0] < 0 ? -form->run : form->run;
    const size_t count = points->count;
    extreme_lanes best = {0}, next = {.at = (integers)lane_numbers()};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES, next.at += LANES) {
        next.key = negated_word_areas(&unsigned_form, load(points->times + i, LANES),
                                      load(points->values + i, LANES));
        replace_lanes(&best, next.key < best.key, next);
    }
    if (i < count) {
        next.key = negated_word_areas(&unsigned_form, load(points->times + i, count - i),
                                      load(points->values + i, count - i));
        replace_lanes(&best, (next.key < best.key) & (integers)lanes_below(count - i), next);
    }
    best = least_lane(best);
    return (tc_word_leader){-(uint64_t)best.key[0], (size_t)best.at[0]};
}
#else
/* Without AVX-512, a vector of 64-bit products is built from 32-bit ones, and is slower. */
TARGET static tc_word_leader find_word_leader(const tc_points *points, const tc_word_form *form)
{
    const double scale = ldexp(1, -form->exponent);
    tc_word_leader best = {0, 0};
#pragma GCC unroll 4
    for (size_t i = 0; i < points->count; i++) {
        const uint64_t value = (uint64_t)(int64_t)(points->values[i] * scale);
        const uint64_t area =
            form->run * value - form->rise * (uint64_t)points->times[i] - form->offset;
        if (__builtin_expect(area + best.area > 2 * best.area, 0))
            best = (tc_word_leader){(int64_t)area < 0 ? -area : area, i};
    }
    return best;
}
#endif

INLINE tc_extremes find_extremes(const uint64_t *cells, size_t count, bool are_doubles)
{
    uint64_t first;
    memcpy(&first, cells, sizeof first);
    const words filler = (words){0} + first;
    extreme_lanes low = {.key = (integers){0} + INT64_MAX}, high = {.key = ~low.key};
    extreme_lanes next = {.at = (integers)lane_numbers()};
    for (size_t i = 0; i < count; i += LANES, next.at += LANES) {
        words some = load(cells + i, count - i);
        if (count - i < LANES)
            some = choose(lanes_below(count - i), some, filler);
        prefetch_beyond(cells + i);
        next.key = keys_of(some, are_doubles);
        const integers is_finite = (integers)(some & INT64_MAX) < INT64_C(0x7ff0000000000000);
        const integers counts = are_doubles ? is_finite : ~(integers){0};
        replace_lanes(&low, (next.key < low.key) & counts, next);
        replace_lanes(&high, (next.key > high.key) & counts, next);
    }
    low = least_lane(low);
    high = least_lane((extreme_lanes){~high.key, high.at});
    return (tc_extremes){low.key[0], ~high.key[0], (size_t)low.at[0], (size_t)high.at[0]};
}

TARGET static tc_extremes find_extreme_doubles(const double *values, size_t count)
{
    return find_extremes((const void *)values, count, true);
}

TARGET static tc_extremes find_extreme_ranks(const uint64_t *ranks, size_t count)
{
    return find_extremes(ranks, count, false);
}

const tc_kernel KERNEL = {
    .summarize = summarize,
    .find_leaders = find_leaders,
    .find_word_leader = find_word_leader,
    .list_contenders = list_contenders,
    .is_even_ramp = is_even_ramp,
    .sum_units = sum_units,
    .find_extreme_doubles = find_extreme_doubles,
    .find_extreme_ranks = find_extreme_ranks,
};
