/* corr, the covariances and regr_*: quotients of exact sums, rounded once. The arguments are y and
 * then x, and a row counts only if it has both.
 *
 * The byte form is the number of rows; for y and for x a number for the values that are not finite
 * (TC_HAS_NAN and its like); and the accumulators of y, x, y * y, x * x and x * y. */
#include "data/numeric/exact_sum.h"
#include "functions/aggregate/accumulator.h"

#define MANTISSA_BITS 53
/* No honest spread is longer, and the product of two such still fits a tc_big. */
#define LONGEST_SPREAD (2 * TC_BIG_REACH + 1)

enum {
    Y,
    X,
    XY
};

enum {
    COUNT,
    AVERAGE_Y,
    AVERAGE_X,
    SYY,
    SXX,
    SXY,
    COVARIANCE,
    SAMPLE_COVARIANCE,
    SLOPE,
    INTERCEPT,
    CORRELATION,
    DETERMINATION,
};

typedef struct {
    int64_t count;
    uint64_t non_finite[2];
    tc_accumulator sums[2];
    tc_accumulator products[3][2]; /* their low and their high halves */
} pair_sums;

static inline tc_status add_product(tc_accumulator halves[2], tc_dyadic a, tc_dyadic b,
                                    tc_pool *heap, tc_error *err)
{
    const __int128_t product = (__int128_t)a.mantissa * b.mantissa;
    const int exponent = a.exponent + b.exponent;
    TC_TRY(tc_accumulator_add(&halves[0], product & ((INT64_C(1) << MANTISSA_BITS) - 1), exponent,
                              heap, err));
    return tc_accumulator_add(&halves[1], product >> MANTISSA_BITS, exponent + MANTISSA_BITS, heap,
                              err);
}

static tc_status update_pairs(const tc_update *given, tc_error *err)
{
    const tc_update update = *given;
    for (size_t row = 0; row < update.rows; row++) {
        if (tc_vector_is_null(&update.arguments[Y], row))
            continue;
        pair_sums *state = tc_update_state(&update, row);
        tc_dyadic terms[2];
        state->count++;
        for (int i = Y; i <= X; i++) {
            const double value = ((const double *)update.arguments[i].values)[row];
            state->non_finite[i] |= isfinite(value) ? 0 : tc_non_finite_flag(value);
            terms[i] = tc_dyadic_of(isfinite(value) ? value : 0);
            TC_TRY(tc_accumulator_add(&state->sums[i], terms[i].mantissa, terms[i].exponent,
                                      update.heap, err));
            TC_TRY(add_product(state->products[i], terms[i], terms[i], update.heap, err));
        }
        TC_TRY(add_product(state->products[XY], terms[Y], terms[X], update.heap, err));
    }
    return TC_OK;
}

static void save_pairs(const tc_aggregate_call *call, const void *self, tc_buffer *out)
{
    (void)call;
    const pair_sums *state = self;
    tc_state_put_number(out, (uint64_t)state->count);
    for (int i = Y; i <= X; i++)
        tc_state_put_number(out, state->non_finite[i]);
    for (int i = Y; i <= X; i++)
        tc_accumulator_save(&state->sums[i], 1, out);
    for (int i = Y; i <= XY; i++)
        tc_accumulator_save(state->products[i], 2, out);
}

static tc_status merge_pairs(const tc_aggregate_call *call, void *self, tc_state_reader *in,
                             tc_pool *heap, tc_error *err)
{
    (void)call;
    pair_sums *state = self;
    tc_state_take_count(in, &state->count);
    for (int i = Y; i <= X; i++) {
        state->non_finite[i] |= tc_state_take_number(in);
        in->failed |= state->non_finite[i] > TC_HAS_ALL;
    }
    for (int i = Y; i <= X; i++)
        TC_TRY(tc_accumulator_merge(&state->sums[i], in, heap, err));
    for (int i = Y; i <= XY; i++)
        TC_TRY(tc_accumulator_merge(state->products[i], in, heap, err));
    return TC_OK;
}

static bool resolve_pairs(tc_aggregate_call *call)
{
    static const tc_state_kind kind = {TC_STATE_PAIRS, sizeof(pair_sums), false,
                                       update_pairs,   save_pairs,        merge_pairs};
    if (call->argument_count != 2)
        return false;
    for (int i = Y; i <= X; i++) {
        if (!tc_type_is_number(call->types[i]) && call->types[i].id != TC_TYPE_NULL)
            return false;
        call->types[i] = TC_TYPE(DOUBLE);
    }
    call->kind = &kind;
    call->result = call->function->variant == COUNT ? TC_TYPE(INT64) : TC_TYPE(DOUBLE);
    return true;
}

/* a * b - c * d */
static void cross(const tc_big *a, const tc_big *b, const tc_big *c, const tc_big *d, tc_big *out)
{
    tc_big second;
    tc_big_multiply(out, a, b);
    tc_big_multiply(&second, c, d);
    second.is_negative = second.size > 0 && !second.is_negative;
    tc_big_add(out, &second);
}

typedef struct {
    tc_big count, sums[2], products[3];
    tc_big spreads[3]; /* the count times the sum of the products of deviations from the means */
} totals;

static double compute(const totals *all, int64_t count, int which)
{
    const tc_big *spreads = all->spreads;
    tc_big above, below;
    switch (which) {
    case AVERAGE_Y:
    case AVERAGE_X:
        return tc_big_quotient(&all->sums[which - AVERAGE_Y], &all->count);
    case SYY:
    case SXX:
    case SXY:
        return tc_big_quotient(&spreads[which - SYY], &all->count);
    case COVARIANCE:
    case SAMPLE_COVARIANCE:
        tc_big_set(&below, (__int128_t)count * (count - (which == SAMPLE_COVARIANCE)), 0);
        return tc_big_quotient(&spreads[XY], &below);
    case SLOPE:
        return tc_big_quotient(&spreads[XY], &spreads[X]);
    case INTERCEPT:
        cross(&all->sums[Y], &all->products[X], &all->sums[X], &all->products[XY], &above);
        return tc_big_quotient(&above, &spreads[X]);
    default:
        if (spreads[Y].size == 0)
            return 1; /* a level line fits perfectly */
        tc_big_multiply(&above, &spreads[XY], &spreads[XY]);
        tc_big_multiply(&below, &spreads[X], &spreads[Y]);
        return which == DETERMINATION ? tc_big_quotient(&above, &below)
                                      : copysign(tc_big_root_of_quotient(&above, &below),
                                                 spreads[XY].is_negative ? -1 : 1);
    }
}

static tc_status finish_pairs(const tc_aggregate_call *call, const void *self, tc_pool *scratch,
                              tc_value *out, tc_error *err)
{
    (void)scratch;
    const pair_sums *state = self;
    const int which = call->function->variant;
    if (which == COUNT) {
        *out = (tc_value){out->type, .as.int64 = state->count};
        return TC_OK;
    }
    totals all;
    tc_big_set(&all.count, state->count, 0);
    for (int i = Y; i <= X; i++)
        tc_accumulator_total(&state->sums[i], 1, &all.sums[i]);
    for (int i = Y; i <= XY; i++) {
        tc_accumulator_total(state->products[i], 2, &all.products[i]);
        cross(&all.count, &all.products[i], &all.sums[i == XY ? Y : i], &all.sums[i == XY ? X : i],
              &all.spreads[i]);
        if (all.spreads[i].size > LONGEST_SPREAD)
            return tc_fail(err, TC_ERR_DATA, "malformed state of %s", call->function->name);
    }
    const bool is_level[2] = {!state->non_finite[Y] && all.spreads[Y].size == 0,
                              !state->non_finite[X] && all.spreads[X].size == 0};
    out->is_null = state->count <= (which == SAMPLE_COVARIANCE) ||
                   (which >= SLOPE && is_level[X]) || (which == CORRELATION && is_level[Y]);
    if (out->is_null)
        return TC_OK;
    const uint64_t non_finite = (which == AVERAGE_X || which == SXX ? 0 : state->non_finite[Y]) |
                                (which == AVERAGE_Y || which == SYY ? 0 : state->non_finite[X]);
    out->as.float64 = !non_finite          ? compute(&all, state->count, which)
                      : which <= AVERAGE_X ? tc_non_finite_sum(non_finite)
                                           : (double)NAN;
    return TC_OK;
}

#define OF_PAIRS(name, which)                                                         \
    {                                                                                 \
        name, "two numbers, y and x", resolve_pairs, finish_pairs, .variant = (which) \
    }

const tc_aggregate tc_regression_aggregates[] = {
    OF_PAIRS("corr", CORRELATION),
    OF_PAIRS("covar_pop", COVARIANCE),
    OF_PAIRS("covar_samp", SAMPLE_COVARIANCE),
    OF_PAIRS("regr_avgx", AVERAGE_X),
    OF_PAIRS("regr_avgy", AVERAGE_Y),
    OF_PAIRS("regr_count", COUNT),
    OF_PAIRS("regr_intercept", INTERCEPT),
    OF_PAIRS("regr_r2", DETERMINATION),
    OF_PAIRS("regr_slope", SLOPE),
    OF_PAIRS("regr_sxx", SXX),
    OF_PAIRS("regr_sxy", SXY),
    OF_PAIRS("regr_syy", SYY),
    {0},
};
