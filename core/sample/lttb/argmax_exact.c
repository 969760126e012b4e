/* The exact pass of a bucket's argmax, for near-ties. Sv is summed exactly, which tightens the
 * error bound. The points that it still cannot rule out are compared exactly: as 64-bit or 128-bit
 * multiples of one unit where the numbers allow, and otherwise as exact sums, which hold
 * anything. */
#include <assert.h>

#include "data/numeric/exact_sum.h"
#include "sample/lttb/estimate.h"

#define MAX_UNIT_BITS 100 /* the kernel's limits for sum_units */
#define MAX_UNIT_EXPONENT 900

typedef struct {
    const tc_argmax *argmax;
    tc_estimate *estimate;
    bool has_winner;
    tc_point winner;
    /* Whole numbers of units of 2^exponent. They wrap, but every area fits. */
    struct {
        bool suffice;
        int exponent;
        __uint128_t level, rise, best;
    } units;
    /* A larger unit, 2^shift of those, of which every value is a whole number below 2^63. */
    struct {
        double scale; /* 1 / unit; 0 if there is no such unit */
        int shift;
    } words;
    struct {
        tc_exact_sum rise, best;
    } sums;
} exact_pass;

static tc_dyadic exact_value(const exact_pass *self, const tc_point *point)
{
    return self->estimate->blur > 0 ? (tc_dyadic){point->integer, 0} : tc_dyadic_of(point->value);
}

/* False if the value is no whole number of units. */
static inline bool to_units(tc_dyadic value, int exponent, __uint128_t *out)
{
    const int shift = value.exponent - exponent;
    if (shift >= 0) {
        assert(shift < MAX_UNIT_BITS);
        *out = (__uint128_t)value.mantissa << shift;
        return true;
    }
    const int dropped = TC_MIN(-shift, 63);
    *out = (__uint128_t)(value.mantissa >> dropped);
    return (uint64_t)value.mantissa << (64 - dropped) == 0 && (-shift < 64 || value.mantissa == 0);
}

/* Both give a number of bits b such that |value| < 2^b. */
static int integer_bits(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1);
}

static int double_bits(double value)
{
    return isfinite(value) ? tc_dyadic_of(value).exponent + DBL_MANT_DIG : DBL_MAX_EXP + 1;
}

/* Of all the values that enter an area. */
static void find_range(const tc_argmax *argmax, double *low, double *high)
{
    const tc_summary *own = &argmax->bucket->summary, *ahead = &argmax->ahead->summary;
    *low = TC_MIN(TC_MIN(own->low, ahead->low), argmax->anchor->value);
    *high = TC_MAX(TC_MAX(own->high, ahead->high), argmax->anchor->value);
}

/* The finest unit in which no area reaches 2^127. */
static int finest_exponent(const exact_pass *self)
{
    const tc_summary *own = &self->argmax->bucket->summary, *ahead = &self->argmax->ahead->summary;
    const tc_point *anchor = self->argmax->anchor;
    double low, high;
    find_range(self->argmax, &low, &high);
    const int64_t first = TC_MIN(TC_MIN(own->first_time, ahead->first_time), anchor->time);
    const int64_t last = TC_MAX(TC_MAX(own->last_time, ahead->last_time), anchor->time);

    /* An area is at most 2 * count * (last - first) * (high - low). */
    const int area_bits = 1 + integer_bits(ahead->count) +
                          integer_bits(tc_time_distance(first, last)) +
                          double_bits(high - low + 4 * self->estimate->blur);
    const int value_bits = double_bits(TC_MAX(high, -low));
    return TC_MAX(TC_MAX(area_bits - 127, value_bits - MAX_UNIT_BITS), TC_LEAST_EXPONENT);
}

/* Doubles of one sign are all whole multiples of the smallest one's last bit. */
static void choose_word_unit(exact_pass *self)
{
    double low, high;
    find_range(self->argmax, &low, &high);
    const double least = low > 0 ? low : -high, most = low > 0 ? high : -low;
    const int exponent = tc_dyadic_of(least).exponent;
    self->words.shift = exponent - self->units.exponent;
    const bool exists = least > 0 && self->estimate->blur == 0 && self->words.shift >= 0 &&
                        exponent >= DBL_MIN_EXP && double_bits(most) - exponent <= 63;
    self->words.scale = exists ? ldexp(1, -exponent) : 0;
}

static bool add_units(const exact_pass *self, const tc_point_batch *batch, __uint128_t *sum)
{
    if (self->estimate->blur == 0)
        return batch->points.count == 0 ||
               self->argmax->kernel->sum_units(&batch->points, self->units.exponent, sum);
    for (size_t i = 0; i < batch->points.count; i++) {
        __uint128_t units;
        if (!to_units((tc_dyadic){tc_point_batch_point(batch, i).integer, 0}, self->units.exponent,
                      &units))
            return false;
        *sum += units;
    }
    return true;
}

static bool add_stats_units(const exact_pass *self, const tc_chunk_stats *stats, __uint128_t *sum)
{
    const double terms[] = {stats->low, stats->sum, stats->rest};
    for (size_t i = 0; i < TC_COUNT(terms); i++) {
        __uint128_t units;
        if (!to_units(tc_dyadic_of(terms[i]), self->units.exponent, &units))
            return false;
        *sum += i == 0 ? units * stats->finite : units;
    }
    return true;
}

/* Sums an even ramp from its ends. False if it is none, or its steps are no whole units. */
static bool sum_ramp_units(const exact_pass *self, const tc_point_block *block, __uint128_t *sum)
{
    const tc_summary *ramp = &block->summary;
    __uint128_t first, last;
    if (!block->is_even_ramp || ramp->count < 2 || self->estimate->blur > 0 ||
        !to_units(tc_dyadic_of(ramp->base), self->units.exponent, &first) ||
        !to_units(tc_dyadic_of(tc_even_ramp_last_value(ramp)), self->units.exponent, &last))
        return false;
    const __uint128_t steps = ramp->count - 1;
    const __uint128_t step = (__uint128_t)((__int128_t)(last - first) / (__int128_t)steps);
    if (step * steps != last - first)
        return false;
    *sum = first * ramp->count + step * (steps * ramp->count / 2);
    return true;
}

static tc_status sum_rise_in_units(exact_pass *self, tc_error *err)
{
    const tc_point_block *ahead = self->argmax->ahead;
    const int exponent = self->units.exponent = finest_exponent(self);
    self->units.suffice =
        exponent <= MAX_UNIT_EXPONENT &&
        to_units(exact_value(self, self->argmax->anchor), exponent, &self->units.level);
    tc_point_batch batch;
    __uint128_t sum = 0;
    const bool is_summed = self->units.suffice && sum_ramp_units(self, ahead, &sum);
    for (uint64_t row = is_summed ? ahead->end : ahead->first;
         row < ahead->end && self->units.suffice; row = batch.end) {
        tc_chunk_view view;
        TC_TRY(tc_series_peek(self->argmax->series, row, ahead->end, &view, err));
        if (view.stats) {
            self->units.suffice = add_stats_units(self, view.stats, &sum);
            batch.end = view.end;
            continue;
        }
        TC_TRY(tc_point_batch_read(&batch, self->argmax->series, row, ahead->end, ahead->is_dense,
                                   err));
        self->units.suffice = add_units(self, &batch, &sum);
    }
    if (self->units.suffice) {
        self->units.rise = sum - self->units.level * ahead->summary.count;
        const double rise = ldexp(tc_wide_to_double((__int128_t)self->units.rise), exponent);
        tc_estimate_set_rise(self->estimate, rise, 2 * fabs(rise), ahead->summary.count);
        choose_word_unit(self);
    }
    return TC_OK;
}

/* Adds `factor` times a point's value. */
static void add_value(const exact_pass *self, tc_exact_sum *sum, const tc_point *point,
                      __int128_t factor)
{
    tc_exact_sum value = {0};
    tc_exact_sum_add_dyadic(&value, exact_value(self, point));
    tc_exact_sum_add_multiple(sum, &value, factor);
}

static void add_stats(tc_exact_sum *sum, const tc_chunk_stats *stats)
{
    tc_exact_sum low = {0};
    tc_exact_sum_add(&low, stats->low);
    tc_exact_sum_add_multiple(sum, &low, stats->finite);
    tc_exact_sum_add(sum, stats->sum);
    tc_exact_sum_add(sum, stats->rest);
}

static tc_status sum_rise_in_full(exact_pass *self, tc_error *err)
{
    const tc_point_block *ahead = self->argmax->ahead;
    tc_point_batch batch;
    self->sums.rise = (tc_exact_sum){0};
    for (uint64_t row = ahead->first; row < ahead->end; row = batch.end) {
        tc_chunk_view view;
        TC_TRY(tc_series_peek(self->argmax->series, row, ahead->end, &view, err));
        if (view.stats) {
            add_stats(&self->sums.rise, view.stats);
            batch.end = view.end;
            continue;
        }
        TC_TRY(tc_point_batch_read(&batch, self->argmax->series, row, ahead->end, ahead->is_dense,
                                   err));
        for (size_t i = 0; i < batch.points.count; i++) {
            const tc_point point = tc_point_batch_point(&batch, i);
            tc_exact_sum_add_dyadic(&self->sums.rise, exact_value(self, &point));
        }
    }
    add_value(self, &self->sums.rise, self->argmax->anchor, -(__int128_t)ahead->summary.count);
    const double rise = tc_exact_sum_round(&self->sums.rise);
    tc_estimate_set_rise(self->estimate, rise, fabs(rise), ahead->summary.count);
    return TC_OK;
}

static void offer_in_units(exact_pass *self, const tc_point_batch *batch, size_t index,
                           __uint128_t area)
{
    if (self->has_winner && area <= self->units.best)
        return;
    self->units.best = area;
    self->winner = tc_point_batch_point(batch, index);
    self->has_winner = true;
}

/* On a ramp the terms of an area are huge but nearly cancel. Where the areas are known to be below
 * 2^63, the terms may wrap, and it is quicker to try every point than to list contenders. */
static void judge_in_words(exact_pass *self, const tc_point_batch *batch)
{
    tc_word_form form = {.run = (uint64_t)self->estimate->time_sum,
                         .rise = (uint64_t)((__int128_t)self->units.rise >> self->words.shift),
                         .exponent = self->units.exponent + self->words.shift};
    form.offset = form.run * (uint64_t)(int64_t)(self->estimate->level * self->words.scale) -
                  form.rise * (uint64_t)self->estimate->anchor_time;
    const tc_word_leader best = self->argmax->kernel->find_word_leader(&batch->points, &form);
    offer_in_units(self, batch, best.index, (__uint128_t)best.area << self->words.shift);
}

static void judge_in_units(exact_pass *self, const tc_point_batch *batch,
                           const uint16_t *contenders, size_t count)
{
    const __uint128_t run = (__uint128_t)self->estimate->time_sum, rise = self->units.rise;
    const int64_t start = batch->points.times[0];
    const __uint128_t offset =
        run * self->units.level +
        rise * (__uint128_t)((__int128_t)start - self->estimate->anchor_time);
    for (size_t i = 0; i < count; i++) {
        const tc_point point = tc_point_batch_point(batch, contenders[i]);
        __uint128_t value;
        if (!to_units(exact_value(self, &point), self->units.exponent, &value)) {
            self->units.suffice = false;
            return;
        }
        const __int128_t area =
            (__int128_t)(run * value - rise * (uint64_t)(point.time - start) - offset);
        offer_in_units(self, batch, contenders[i], (__uint128_t)(area < 0 ? -area : area));
    }
}

static void judge_in_full(exact_pass *self, const tc_point_batch *batch, const uint16_t *contenders,
                          size_t count)
{
    const tc_point *anchor = self->argmax->anchor;
    for (size_t i = 0; i < count; i++) {
        const tc_point point = tc_point_batch_point(batch, contenders[i]);
        tc_exact_sum area = {0};
        add_value(self, &area, &point, self->estimate->time_sum);
        add_value(self, &area, anchor, -self->estimate->time_sum);
        tc_exact_sum_add_multiple(&area, &self->sums.rise, (__int128_t)anchor->time - point.time);
        if (!self->has_winner || tc_exact_sum_compare_sizes(&area, &self->sums.best) > 0) {
            self->sums.best = area;
            self->winner = point;
            self->has_winner = true;
        }
    }
}

/* A point on the line between its neighbours never beats both, and ties only if the earlier one
 * does too. Thinning those out leaves only the corners of flat lines, steps and even ramps. */
static void judge_piece(exact_pass *self, const tc_point_batch *batch, bool in_units)
{
    const tc_kernel *kernel = self->argmax->kernel;
    tc_estimate *estimate = self->estimate;
    uint16_t contenders[TC_POINTS_MAX];
    if (estimate->blur == 0 && kernel->is_even_ramp(&batch->points)) {
        contenders[0] = 0;
        contenders[1] = (uint16_t)(batch->points.count - 1);
        (in_units ? judge_in_units : judge_in_full)(self, batch, contenders, 2);
        return;
    }
    tc_area_form form = {0};
    double threshold = 0;
    if (tc_estimate_is_usable(estimate)) {
        form = tc_estimate_form(estimate, &batch->points);
        const double best = kernel->find_leaders(&batch->points, &form).best;
        tc_estimate_raise_floor(estimate, best);
        threshold = tc_estimate_threshold(estimate);
        if (in_units && self->words.scale > 0 &&
            (best + estimate->error) * self->words.scale < 0x1p62) {
            judge_in_words(self, batch);
            return;
        }
    }
    const size_t count =
        kernel->list_contenders(&batch->points, &form, threshold, estimate->blur == 0, contenders);
    (in_units ? judge_in_units : judge_in_full)(self, batch, contenders, count);
}

static bool may_hold_winner(const tc_estimate *estimate, const tc_point_block *part)
{
    return part->summary.count > 0 &&
           (!tc_estimate_is_usable(estimate) ||
            tc_estimate_box(estimate, &part->summary) >= tc_estimate_threshold(estimate));
}

/* Along a line, the earliest of the largest areas is at one end. */
static tc_status judge_ends(exact_pass *self, const tc_point_block *ramp, bool in_units,
                            tc_error *err)
{
    const uint64_t rows[] = {ramp->first, ramp->end - 1};
    const uint16_t only = 0;
    tc_point_batch batch;
    for (size_t i = 0; i < TC_COUNT(rows); i++) {
        TC_TRY(tc_point_batch_read(&batch, self->argmax->series, rows[i], rows[i] + 1, true, err));
        (in_units ? judge_in_units : judge_in_full)(self, &batch, &only, 1);
    }
    return TC_OK;
}

/* Visits the contenders in row order. In units, gives up as soon as those do not suffice. */
static tc_status judge(exact_pass *self, bool in_units, tc_error *err)
{
    const tc_argmax *argmax = self->argmax;
    tc_point_batch batch;
    self->has_winner = false;
    if (argmax->bucket->is_even_ramp && self->estimate->blur == 0)
        return judge_ends(self, argmax->bucket, in_units, err);
    for (const tc_point_block *part = argmax->parts; part < argmax->parts + argmax->part_count;
         part++) {
        if (!may_hold_winner(self->estimate, part))
            continue;
        for (uint64_t row = part->first; row < part->end; row = batch.end) {
            tc_chunk_view view;
            TC_TRY(tc_series_peek(argmax->series, row, part->end, &view, err));
            batch.end = view.end;
            if (!tc_estimate_admits(self->estimate, &view))
                continue;
            TC_TRY(
                tc_point_batch_read(&batch, argmax->series, row, part->end, part->is_dense, err));
            if (batch.points.count > 0)
                judge_piece(self, &batch, in_units);
            if (in_units && !self->units.suffice)
                return TC_OK;
        }
    }
    return TC_OK;
}

tc_status tc_argmax_find_exact(const tc_argmax *argmax, tc_estimate *estimate, tc_point *out,
                               tc_error *err)
{
    exact_pass self; /* large, so each tier sets only its own part */
    self.argmax = argmax;
    self.estimate = estimate;
    TC_TRY(sum_rise_in_units(&self, err));
    if (self.units.suffice)
        TC_TRY(judge(&self, true, err));
    if (!self.units.suffice) {
        TC_TRY(sum_rise_in_full(&self, err));
        TC_TRY(judge(&self, false, err));
    }
    *out = self.winner;
    return TC_OK;
}
