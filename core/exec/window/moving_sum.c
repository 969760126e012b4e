/* A moving sum or avg of doubles or of exact numbers of up to 64 bits.
 *
 * The sum is kept without rounding, as a 128-bit integer times a power of two. So a value that
 * leaves the frame is simply subtracted, and nothing drifts. Each result is rounded once, to the
 * double that the plain aggregate gives. Where the values of one frame differ so much in size that
 * their sum needs more bits, this gives up. */
#include <math.h>

#include "data/numeric/decimal.h"
#include "data/numeric/exact_sum.h"
#include "exec/window/evaluator.h"

/* A quotient is found to this many bits, or one more, before it is rounded to 53. */
#define QUOTIENT_BITS 62
/* Between these, such a quotient times 2^exponent is a normal double. */
#define LEAST_EXPONENT (-1022)
#define GREATEST_EXPONENT 960

/* The rows [start, end). */
typedef struct {
    __int128_t sum; /* of the finite values, times 2^exponent */
    int exponent;
    int64_t count, nans, infinities[2]; /* the second are negative */
    uint64_t start, end;
} total;

typedef struct {
    tc_window_evaluator base;
    tc_row_cursor entering, leaving;
    total total;
    bool averages, takes_doubles, gives_doubles;
    size_t width, result_width;
    uint64_t unit; /* 10 to the power of a decimal's scale */
} moving_sum;

static int bit_length(__uint128_t value)
{
    const uint64_t high = (uint64_t)(value >> 64);
    return high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)value);
}

static __uint128_t magnitude(__int128_t value)
{
    return value < 0 ? -(__uint128_t)value : (__uint128_t)value;
}

static int drop_low_zeros(__int128_t *value)
{
    const uint64_t low = (uint64_t)*value;
    const int zeros = low ? __builtin_ctzll(low) : 64 + __builtin_ctzll((uint64_t)(*value >> 64));
    *value >>= zeros;
    return zeros;
}

static bool shift_left(__int128_t *value, int bits)
{
    if (bit_length(magnitude(*value)) + bits > 126)
        return false;
    *value = (__int128_t)((__uint128_t)*value << bits);
    return true;
}

/* Adds a term that is not 0, at the highest exponent that loses no bit. False if that is too low.
 */
static bool add_rescaled(total *to, __int128_t term, int exponent)
{
    if (to->sum == 0) {
        to->sum = term;
        to->exponent = exponent;
        return true;
    }
    to->exponent += drop_low_zeros(&to->sum);
    const int common = TC_MIN(to->exponent, exponent);
    if (!shift_left(&to->sum, to->exponent - common) || !shift_left(&term, exponent - common))
        return false;
    to->sum += term;
    to->exponent = common;
    return true;
}

/* `sign` is 1 for a row that enters, and -1 for one that leaves. */
static inline bool add_row(const moving_sum *self, total *to, const tc_row_cursor *cursor,
                           uint64_t row, int64_t sign)
{
    const size_t at = row - cursor->first;
    if (tc_vector_is_null(cursor->columns, at))
        return true;
    to->count += sign;
    if (!self->takes_doubles) {
        const char *cell = (const char *)cursor->columns->values + at * self->width;
        to->sum += (__int128_t)sign * tc_integer_load(cell, self->width);
        return true;
    }
    const double value = ((const double *)cursor->columns->values)[at];
    if (__builtin_expect(!isfinite(value), 0)) {
        *(isnan(value) ? &to->nans : &to->infinities[value < 0]) += sign;
        return true;
    }
    const tc_dyadic term = tc_dyadic_of(value);
    const int64_t mantissa = sign * term.mantissa;
    const unsigned shift = mantissa ? (unsigned)(term.exponent - to->exponent) : 0;
    __int128_t sum;
    if (shift >= 63 ||
        __builtin_add_overflow(to->sum, (__int128_t)mantissa * (INT64_C(1) << shift), &sum))
        return add_rescaled(to, mantissa, term.exponent);
    to->sum = sum;
    return true;
}

/* The double nearest to the sum over a divisor below 2^63. False if that is not a normal one. */
static inline bool divide(const total *from, uint64_t divisor, double *out)
{
    if (from->nans | from->infinities[0] | from->infinities[1]) {
        const bool is_nan = from->nans || (from->infinities[0] && from->infinities[1]);
        *out = is_nan ? (double)NAN : from->infinities[0] ? (double)INFINITY : -(double)INFINITY;
        return true;
    }
    *out = 0;
    if (from->sum == 0)
        return true;
    const __uint128_t size = magnitude(from->sum);
    const int shift = QUOTIENT_BITS + bit_length(divisor) - bit_length(size);
    const __uint128_t dividend = shift >= 0 ? size << shift : size >> -shift;
    const uint64_t quotient = divisor == 1 ? (uint64_t)dividend : (uint64_t)(dividend / divisor);
    /* The lowest bit stands for all that was cut off, so the conversion rounds as if it were not.
     */
    const bool is_inexact =
        quotient * divisor != (uint64_t)dividend || (shift < 0 && dividend << -shift != size);
    const int exponent = from->exponent - shift;
    const uint64_t scale_bits = (uint64_t)(from->sum < 0) << 63 | (uint64_t)(exponent + 1023) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    *out = (double)(int64_t)(quotient | is_inexact) * scale;
    return exponent >= LEAST_EXPONENT && exponent <= GREATEST_EXPONENT;
}

static inline bool finish(const moving_sum *self, const total *from, void *cell)
{
    if (self->gives_doubles) {
        int64_t divisor = 1;
        return !(self->averages && __builtin_mul_overflow(from->count, self->unit, &divisor)) &&
               divide(from, (uint64_t)divisor, cell);
    }
    /* No 2^63 values of 64 bits add up to more than 38 digits. */
    memcpy(cell, &from->sum, self->result_width);
    return self->result_width == sizeof from->sum || from->sum == (int64_t)from->sum;
}

static tc_status compute(tc_window_evaluator *base, const tc_window_step *step, bool is_fresh,
                         tc_window_output out, tc_error *err)
{
    moving_sum *self = (moving_sum *)base;
    char *cell = tc_window_output_cells(out, step);
    total held = is_fresh ? (total){0} : self->total;
    bool fits = true;
    for (size_t i = 0; fits && i < step->count; i++, cell += self->result_width) {
        const uint64_t start = step->starts[0][i], end = step->ends[0][i];
        if (start >= held.end)
            held = (total){.exponent = held.exponent, .start = start, .end = start};
        for (; fits && held.start < start; held.start++) {
            TC_TRY(tc_row_cursor_seek(&self->leaving, held.start, err));
            fits = add_row(self, &held, &self->leaving, held.start, -1);
        }
        for (; fits && held.end < end; held.end++) {
            TC_TRY(tc_row_cursor_seek(&self->entering, held.end, err));
            fits = add_row(self, &held, &self->entering, held.end, 1);
        }
        if (held.count == 0)
            tc_window_output_null(out, i);
        else
            fits = fits && finish(self, &held, cell);
    }
    self->total = held;
    base->gave_up = !fits;
    return TC_OK;
}

tc_status tc_moving_sum_create(tc_window_rows *rows, const tc_window_call *call,
                               tc_window_evaluator **out, tc_error *err)
{
    const tc_aggregate_call *aggregate = &call->aggregate;
    const bool averages = aggregate->function == tc_aggregate_find("avg");
    if (!averages && aggregate->function != tc_aggregate_find("sum"))
        return TC_OK;
    const tc_type type = aggregate->types[0];
    if (tc_type_of(type)->width > sizeof(int64_t))
        return TC_OK;
    moving_sum *self = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (moving_sum){.base.compute = compute,
                         .averages = averages,
                         .takes_doubles = type.id == TC_TYPE_DOUBLE,
                         .gives_doubles = aggregate->result.id == TC_TYPE_DOUBLE,
                         .width = tc_type_of(type)->width,
                         .result_width = tc_type_of(aggregate->result)->width,
                         .unit = (uint64_t)tc_wide_tens[type.scale]};
    *out = &self->base;
    TC_TRY(tc_row_cursor_init(&self->entering, rows, &aggregate->arguments->column, 1, err));
    return tc_row_cursor_init(&self->leaving, rows, &aggregate->arguments->column, 1, err);
}
