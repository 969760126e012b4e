/* time_weight and counter_agg, and the functions that read their summaries. Sums are exact, and
 * each function rounds once.
 *
 * A summary (data/sketch/summary.h) has, in the terms of functions/aggregate/state.h: the number of
 * resets; a number for the terms that are not finite (TC_HAS_NAN and its like); the accumulator of
 * the nanoseconds from the first point to the last; and that of the sum. The sum is the area in
 * nanoseconds, or the counter's rise. */
#include <math.h>
#include <strings.h>

#include "data/numeric/exact_sum.h"
#include "data/sketch/summary.h"
#include "functions/aggregate/accumulator.h"
#include "functions/aggregate/ordered/rows.h"
#include "functions/time/moment.h"

enum {
    LOCF,
    LINEAR,
    COUNTER
};

typedef struct {
    int64_t resets;
    uint64_t non_finite;
    tc_accumulator span, sum;
} summary;

typedef struct {
    int64_t time;
    double value;
} point;

/* Adds value * factor * 2^exponent. The factor is positive. */
static tc_status add_term(summary *total, double value, uint64_t factor, int exponent,
                          tc_pool *heap, tc_error *err)
{
    if (!isfinite(value)) {
        total->non_finite |= tc_non_finite_flag(value);
        return TC_OK;
    }
    const tc_dyadic term = tc_dyadic_of(value);
    return tc_accumulator_add_any(&total->sum, (__int128_t)term.mantissa * factor,
                                  term.exponent + exponent, heap, err);
}

static tc_status add_step(summary *total, int method, point from, point to, tc_pool *heap,
                          tc_error *err)
{
    const uint64_t length = (uint64_t)to.time - (uint64_t)from.time;
    if (method == LOCF)
        return add_term(total, from.value, length, 0, heap, err);
    if (method == LINEAR) {
        TC_TRY(add_term(total, from.value, length, -1, heap, err));
        return add_term(total, to.value, length, -1, heap, err);
    }
    total->non_finite |= isnan(to.value) ? TC_HAS_NAN : 0;
    total->resets += to.value < from.value;
    return to.value < from.value ? add_term(total, from.value, 1, 0, heap, err) : TC_OK;
}

static tc_status multiply_sum(summary *total, int64_t factor, tc_pool *heap, tc_error *err)
{
    tc_big sum, multiplier, product;
    tc_accumulator_total(&total->sum, 1, &sum);
    tc_big_set(&multiplier, factor, 0);
    tc_big_multiply(&product, &sum, &multiplier);
    total->sum = (tc_accumulator){0};
    return tc_accumulator_add_big(&total->sum, &product, heap, err);
}

static tc_status add_points(const tc_aggregate_call *call, const tc_sorted_rows *rows,
                            tc_pool *heap, summary *total, tc_error *err)
{
    const int method = call->function->variant;
    point start = {0}, last = {0};
    for (uint64_t row = 0, first; row < rows->count;) {
        const tc_batch *batch;
        TC_TRY(rows->read(rows->self, row, &batch, &first, err));
        const int64_t *times = batch->columns[0].values;
        const double *values = batch->columns[1].values;
        for (; row < first + batch->rows; row++) {
            const point next = {times[row - first], values[row - first]};
            if (row == 0)
                start = next;
            else if (next.time == last.time)
                continue;
            else
                TC_TRY(add_step(total, method, last, next, heap, err));
            last = next;
        }
    }
    const int64_t tick = call->types[0].id == TC_TYPE_TIMESTAMP_NS ? 1 : 1000;
    total->span.near = ((__int128_t)last.time - start.time) * tick;
    if (method != COUNTER)
        return multiply_sum(total, tick, heap, err);
    TC_TRY(add_term(total, last.value, 1, 0, heap, err));
    return add_term(total, -start.value, 1, 0, heap, err);
}

static tc_status summarize(const tc_aggregate_call *call, const tc_sorted_rows *rows,
                           tc_pool *scratch, tc_value *out, tc_error *err)
{
    summary total = {0};
    TC_TRY(add_points(call, rows, scratch, &total, err));
    tc_buffer form = {.memory = scratch->arena.memory};
    tc_summary_begin(call->result, &form);
    tc_state_put_number(&form, (uint64_t)total.resets);
    tc_state_put_number(&form, total.non_finite);
    tc_accumulator_save(&total.span, 1, &form);
    tc_accumulator_save(&total.sum, 1, &form);
    out->is_null = false;
    const tc_status status = tc_type_keep(out->type, &form, &scratch->arena, &out->as.string, err);
    tc_buffer_release(&form);
    return status;
}

static tc_status finish_summary(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                                tc_value *out, tc_error *err)
{
    return tc_row_state_finish(call, state, summarize, scratch, out, err);
}

static bool resolve_points(tc_aggregate_call *call)
{
    if (call->argument_count != 2 ||
        !(tc_type_is_number(call->types[1]) || call->types[1].id == TC_TYPE_NULL))
        return false;
    if (call->types[0].id == TC_TYPE_DATE || call->types[0].id == TC_TYPE_NULL)
        call->types[0] = TC_TYPE(TIMESTAMP);
    call->types[1] = TC_TYPE(DOUBLE);
    call->kind = &tc_sorted_rows_state;
    call->result = call->function->variant == COUNTER ? TC_TYPE(COUNTER_SUMMARY)
                                                      : TC_TYPE(TIME_WEIGHT_SUMMARY);
    return tc_type_of(call->types[0])->family == TC_FAMILY_TIME;
}

#define POINT "a time and a number"

/* The binder turns time_weight('locf', ...) into the first. */
const tc_aggregate tc_over_time_aggregates[] = {
    {"time_weight_locf", POINT, resolve_points, finish_summary, .variant = LOCF},
    {"time_weight_linear", POINT, resolve_points, finish_summary, .variant = LINEAR},
    {"counter_agg", POINT, resolve_points, finish_summary, .variant = COUNTER},
    {0},
};

enum {
    AVERAGE,
    INTEGRAL,
    DELTA,
    RATE,
    RESETS
};

static tc_status read_summary(const tc_call *call, size_t row, tc_pool *heap, summary *out,
                              tc_error *err)
{
    const tc_type type = call->operands[0].vector.type;
    tc_state_reader in = {0};
    TC_TRY(tc_summary_open(type, tc_cell_argument(call, 0, row), &in.at, &in.end, err));
    tc_state_take_count(&in, &out->resets);
    out->non_finite = tc_state_take_number(&in);
    TC_TRY(tc_accumulator_merge(&out->span, &in, heap, err));
    TC_TRY(tc_accumulator_merge(&out->sum, &in, heap, err));
    return in.failed || in.at != in.end || out->non_finite > TC_HAS_ALL ? tc_fail_summary(type, err)
                                                                        : TC_OK;
}

static tc_status read_unit(const tc_call *call, size_t row, int64_t *nanos, tc_error *err)
{
    static const struct {
        const char *name;
        int64_t nanos;
    } units[] = {{"microseconds", 1000},
                 {"milliseconds", 1000000},
                 {"seconds", TC_NANOS_PER_SECOND},
                 {"minutes", 60 * TC_NANOS_PER_SECOND},
                 {"hours", 3600 * TC_NANOS_PER_SECOND}};
    const tc_string_view name = tc_text_argument(call, 1, row);
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        const size_t length = strlen(units[i].name);
        *nanos = units[i].nanos;
        if ((name.length == length || name.length == length - 1) &&
            strncasecmp(name.bytes, units[i].name, name.length) == 0)
            return TC_OK;
    }
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                      "the unit of integral is microsecond, millisecond, second, minute or hour, "
                      "not '%.*s'",
                      tc_string_view_shown(name), name.bytes);
}

static tc_status compute(const tc_call *call, size_t row, tc_pool *heap, tc_error *err)
{
    summary total = {0};
    TC_TRY(read_summary(call, row, heap, &total, err));
    if (call->variant == RESETS) {
        TC_RESULT(call, int64_t, row) = total.resets;
        return TC_OK;
    }
    int64_t unit = call->variant == INTEGRAL ? TC_NANOS_PER_SECOND : 1;
    if (call->expr->argument_count > 1)
        TC_TRY(read_unit(call, row, &unit, err));
    if (call->variant == RATE)
        TC_TRY(multiply_sum(&total, TC_NANOS_PER_SECOND, heap, err));
    tc_big sum, divisor;
    tc_accumulator_total(&total.sum, 1, &sum);
    if (call->variant == AVERAGE || call->variant == RATE)
        tc_accumulator_total(&total.span, 1, &divisor);
    else
        tc_big_set(&divisor, unit, 0);
    call->skip[row] = divisor.size == 0;
    if (divisor.size > 0)
        TC_RESULT(call, double, row) = total.non_finite ? tc_non_finite_sum(total.non_finite)
                                                        : tc_big_quotient(&sum, &divisor);
    return TC_OK;
}

static tc_status read_summaries(const tc_call *call, tc_error *err)
{
    tc_pool heap = {.arena.memory = call->strings->memory};
    tc_status status = TC_OK;
    for (size_t row = 0; row < call->rows && status == TC_OK; row++) {
        tc_pool_clear(&heap);
        status = call->skip[row] ? TC_OK : compute(call, row, &heap, err);
    }
    tc_arena_release(&heap.arena);
    return status;
}

#define READER(name, result, which, ...)                                                       \
    {                                                                                          \
        name, TC_TYPE_##result, {__VA_ARGS__}, TC_CAN_FAIL, read_summaries, .variant = (which) \
    }

const tc_function tc_over_time_functions[] = {
    READER("average", DOUBLE, AVERAGE, TC_TYPE_TIME_WEIGHT_SUMMARY),
    READER("integral", DOUBLE, INTEGRAL, TC_TYPE_TIME_WEIGHT_SUMMARY),
    READER("integral", DOUBLE, INTEGRAL, TC_TYPE_TIME_WEIGHT_SUMMARY, TC_TYPE_STRING),
    READER("delta", DOUBLE, DELTA, TC_TYPE_COUNTER_SUMMARY),
    READER("rate", DOUBLE, RATE, TC_TYPE_COUNTER_SUMMARY),
    READER("num_resets", INT64, RESETS, TC_TYPE_COUNTER_SUMMARY),
    {0},
};
