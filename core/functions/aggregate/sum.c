/* sum, avg and the variances: exact sums, rounded once.
 *
 * The byte form is the number of values, a number whose bits tell of NaN (1), Infinity (2) and
 * -Infinity (4), the accumulator of the finite values, and for a variance that of their squares.
 * Decimals count without their point. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/vectorized.h"
#include "data/numeric/decimal.h"
#include "data/numeric/exact_sum.h"
#include "functions/aggregate/accumulator.h"
#include "functions/aggregate/intervals.h"

enum {
    OF_SAMPLE = 1,
    AS_ROOT = 2,
};

/* The kind without squares ends before them. */
typedef struct {
    int64_t count;
    uint64_t non_finite;
    tc_accumulator sum;
    tc_accumulator squares[2]; /* of their low and their high halves */
} moments;

static inline tc_status add_term(moments *state, bool has_squares, int64_t value, int exponent,
                                 int bits, tc_pool *heap, tc_error *err)
{
    TC_TRY(tc_accumulator_add(&state->sum, value, exponent, heap, err));
    if (!has_squares)
        return TC_OK;
    const __int128_t square = (__int128_t)value * value;
    const uint64_t low = (uint64_t)square << (64 - bits) >> (64 - bits);
    TC_TRY(tc_accumulator_add(&state->squares[0], low, 2 * exponent, heap, err));
    return tc_accumulator_add(&state->squares[1], (int64_t)(square >> bits), 2 * exponent + bits,
                              heap, err);
}

static inline tc_status add_doubles(tc_update update, bool has_squares, tc_error *err)
{
    const double *values = update.arguments[0].values;
    for (size_t row = 0; row < update.rows; row++) {
        moments *state = tc_update_state(&update, row);
        const double value = values[row];
        state->count++;
        if (!isfinite(value)) {
            state->non_finite |= tc_non_finite_flag(value);
            continue;
        }
        const tc_dyadic term = tc_dyadic_of(value);
        TC_TRY(add_term(state, has_squares, term.mantissa, term.exponent, 53, update.heap, err));
    }
    return TC_OK;
}

static tc_status add_long_integer(moments *state, bool has_squares, const void *value, size_t width,
                                  tc_pool *heap, tc_error *err)
{
    if (!has_squares && width == sizeof(__int128_t))
        return tc_accumulator_add_any(&state->sum, tc_int128_load(value, width), 0, heap, err);
    tc_wide wide;
    tc_big term, square;
    tc_wide_load(&wide, value, width);
    tc_big_from_wide(&term, &wide);
    TC_TRY(tc_accumulator_add_big(&state->sum, &term, heap, err));
    if (!has_squares)
        return TC_OK;
    tc_big_multiply(&square, &term, &term);
    return tc_accumulator_add_big(&state->squares[0], &square, heap, err);
}

/* Whether a value of any width lies in its first eight bytes. */
static inline bool is_short(const char *value, size_t width)
{
    for (size_t at = 8; at < width; at += 8)
        if (tc_integer_load(value + at, 8) != tc_integer_load(value, 8) >> 63)
            return false;
    return true;
}

static inline tc_status add_integers(tc_update update, bool has_squares, size_t width,
                                     tc_error *err)
{
    const char *value = update.arguments[0].values;
    for (size_t row = 0; row < update.rows; row++, value += width) {
        moments *state = tc_update_state(&update, row);
        state->count++;
        TC_TRY(is_short(value, width)
                   ? add_term(state, has_squares, tc_integer_load(value, width), 0, 64, update.heap,
                              err)
                   : add_long_integer(state, has_squares, value, width, update.heap, err));
    }
    return TC_OK;
}

/* Sums the halves of each value apart, after a bias that makes it unsigned, so nothing overflows.
 */
TC_VECTORIZED(sum_integers, (const char *values, size_t width, size_t count, __int128_t *out),
              (values, width, count, out))
{
    const uint64_t bias = UINT64_C(1) << 63;
    uint64_t low = 0, high = 0;
    TC_BY_WIDTH(
        width, for (size_t i = 0; i < count; i++) {
            const uint64_t biased = (uint64_t)tc_integer_load(values + i * WIDTH, WIDTH) ^ bias;
            low += (uint32_t)biased;
            high += biased >> 32;
        });
    *out = ((__int128_t)high << 32) + low - (__int128_t)bias * count;
}

/* For an update of one state. */
static tc_status add_run_of_integers(const tc_update *update, size_t width, tc_error *err)
{
    moments *state = (moments *)update->states;
    __int128_t sum;
    sum_integers(update->arguments[0].values, width, update->rows, &sum);
    state->count += (int64_t)update->rows;
    return sum == (int64_t)sum ? tc_accumulator_add(&state->sum, sum, 0, update->heap, err)
                               : tc_accumulator_add_any(&state->sum, sum, 0, update->heap, err);
}

static tc_status update_sum(const tc_update *update, tc_error *err)
{
    const tc_type type = update->arguments[0].type;
    const size_t width = tc_type_of(type)->width;
    if (update->stride == 0 && type.id != TC_TYPE_DOUBLE && width <= sizeof(int64_t))
        return add_run_of_integers(update, width, err);
    return type.id == TC_TYPE_DOUBLE  ? add_doubles(*update, false, err)
           : width == sizeof(int64_t) ? add_integers(*update, false, sizeof(int64_t), err)
                                      : add_integers(*update, false, width, err);
}

static tc_status update_squares(const tc_update *update, tc_error *err)
{
    const tc_type type = update->arguments[0].type;
    return type.id == TC_TYPE_DOUBLE ? add_doubles(*update, true, err)
                                     : add_integers(*update, true, tc_type_of(type)->width, err);
}

static void save_moments(const tc_aggregate_call *call, const void *self, tc_buffer *out)
{
    const moments *state = self;
    tc_state_put_number(out, (uint64_t)state->count);
    tc_state_put_number(out, state->non_finite);
    tc_accumulator_save(&state->sum, 1, out);
    if (call->kind->tag == TC_STATE_SQUARES)
        tc_accumulator_save(state->squares, TC_COUNT(state->squares), out);
}

static tc_status merge_moments(const tc_aggregate_call *call, void *self, tc_state_reader *in,
                               tc_pool *heap, tc_error *err)
{
    moments *state = self;
    tc_state_take_count(in, &state->count);
    state->non_finite |= tc_state_take_number(in);
    in->failed |= state->non_finite > TC_HAS_ALL;
    TC_TRY(tc_accumulator_merge(&state->sum, in, heap, err));
    return call->kind->tag == TC_STATE_SQUARES ? tc_accumulator_merge(state->squares, in, heap, err)
                                               : TC_OK;
}

static const tc_state_kind sum_kind = {
    TC_STATE_SUM, offsetof(moments, squares), false, update_sum, save_moments, merge_moments};
static const tc_state_kind squares_kind = {TC_STATE_SQUARES, sizeof(moments), false,
                                           update_squares,   save_moments,    merge_moments};

static bool resolve_average(tc_aggregate_call *call)
{
    if (call->argument_count != 1)
        return false;
    if (call->types[0].id == TC_TYPE_REAL || call->types[0].id == TC_TYPE_NULL)
        call->types[0] = TC_TYPE(DOUBLE);
    const bool is_interval = call->types[0].id == TC_TYPE_INTERVAL;
    call->kind = is_interval ? &tc_intervals_state : &sum_kind;
    call->result = is_interval ? TC_TYPE(INTERVAL) : TC_TYPE(DOUBLE);
    return is_interval || tc_type_is_number(call->types[0]);
}

static bool resolve_variance(tc_aggregate_call *call)
{
    const bool fits = resolve_average(call) && call->kind == &sum_kind;
    call->kind = &squares_kind;
    return fits;
}

/* As in PostgreSQL, the sum of BIGINTs is a decimal, so sum(total) / sum(n) keeps its fraction. */
static bool resolve_sum(tc_aggregate_call *call)
{
    if (!resolve_average(call))
        return false;
    const tc_type type = call->types[0];
    if (type.id == TC_TYPE_INT128)
        call->result = type;
    else if (type.id == TC_TYPE_INT64 || tc_type_is_decimal(type))
        call->result =
            tc_decimal_type(type.id == TC_TYPE_DECIMAL256 ? TC_MAX_PRECISION : 38, type.scale);
    else if (tc_type_is_exact(type))
        call->result = TC_TYPE(INT64);
    return true;
}

/* a * b * 10^places */
static void make_divisor(int64_t a, int64_t b, int places, tc_big *out)
{
    tc_wide wide;
    tc_wide_set(&wide, (__int128_t)a * b);
    if (places > 0)
        tc_wide_shift_decimal(&wide, places, TC_ROUND_NEAREST);
    tc_big_from_wide(out, &wide);
}

static double divide_sum(const moments *state, int64_t count, int places)
{
    if (state->non_finite)
        return tc_non_finite_sum(state->non_finite);
    /* Where doubles hold both numbers exactly, their quotient is rounded once too. */
    const __int128_t near = state->sum.near, most = INT64_C(1) << DBL_MANT_DIG;
    if (!state->sum.far && places == 0 && near > -most && near < most && count < most &&
        abs(state->sum.exponent) < DBL_MAX_EXP - DBL_MANT_DIG)
        return ldexp((double)(int64_t)near, state->sum.exponent) / (double)count;
    tc_big sum, divisor;
    tc_accumulator_total(&state->sum, 1, &sum);
    make_divisor(count, 1, places, &divisor);
    return tc_big_quotient(&sum, &divisor);
}

static tc_status finish_sum(const tc_aggregate_call *call, const void *self, tc_pool *scratch,
                            tc_value *out, tc_error *err)
{
    (void)scratch;
    if (call->kind == &tc_intervals_state)
        return tc_intervals_finish(self, false, out, err);
    const moments *state = self;
    out->is_null = state->count == 0;
    if (out->is_null)
        return TC_OK;
    if (call->result.id == TC_TYPE_DOUBLE) {
        out->as.float64 = divide_sum(state, 1, 0);
        return TC_OK;
    }
    tc_big sum;
    tc_wide whole;
    tc_accumulator_total(&state->sum, 1, &sum);
    if (tc_big_to_wide(&sum, &whole) && tc_decimal_store(call->result, &whole, &out->as))
        return TC_OK;
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "a sum is out of the range of %s", tc_type_name(call->result));
    tc_error_hint(err, "cast its argument to a wider DECIMAL, or to DOUBLE");
    return TC_ERR_DATA;
}

static tc_status finish_average(const tc_aggregate_call *call, const void *self, tc_pool *scratch,
                                tc_value *out, tc_error *err)
{
    (void)scratch;
    if (call->kind == &tc_intervals_state)
        return tc_intervals_finish(self, true, out, err);
    const moments *state = self;
    out->is_null = state->count == 0;
    if (!out->is_null)
        out->as.float64 = divide_sum(state, state->count, call->types[0].scale);
    return TC_OK;
}

/* (n * the sum of squares - the square of the sum) / (n * (n - 1)), or n * n for a population. */
static tc_status finish_variance(const tc_aggregate_call *call, const void *self, tc_pool *scratch,
                                 tc_value *out, tc_error *err)
{
    (void)scratch, (void)err;
    const moments *state = self;
    const int variant = call->function->variant;
    const int64_t freedom = state->count - (variant & OF_SAMPLE);
    out->is_null = freedom <= 0;
    if (out->is_null)
        return TC_OK;
    tc_big sum, factor, spread, square;
    tc_accumulator_total(state->squares, TC_COUNT(state->squares), &sum);
    tc_big_set(&factor, state->count, 0);
    tc_big_multiply(&spread, &sum, &factor);
    tc_accumulator_total(&state->sum, 1, &sum);
    tc_big_multiply(&square, &sum, &sum);
    square.is_negative = square.size > 0;
    tc_big_add(&spread, &square);
    make_divisor(state->count, freedom, 2 * call->types[0].scale, &factor);
    out->as.float64 = state->non_finite   ? (double)NAN
                      : variant & AS_ROOT ? tc_big_root_of_quotient(&spread, &factor)
                                          : tc_big_quotient(&spread, &factor);
    return TC_OK;
}

#define VARIANCE(name, flags)                                                   \
    {                                                                           \
        name, "a number", resolve_variance, finish_variance, .variant = (flags) \
    }

const tc_aggregate tc_sum_aggregates[] = {
    {"sum", "a number or an INTERVAL", resolve_sum, .finish = finish_sum},
    {"avg", "a number or an INTERVAL", resolve_average, .finish = finish_average},
    VARIANCE("variance", OF_SAMPLE),
    VARIANCE("var_samp", OF_SAMPLE),
    VARIANCE("var_pop", 0),
    VARIANCE("stddev", OF_SAMPLE | AS_ROOT),
    VARIANCE("stddev_samp", OF_SAMPLE | AS_ROOT),
    VARIANCE("stddev_pop", AS_ROOT),
    {0},
};
