/* time_bucket as in TimescaleDB, and date_bin. */
#include "functions/time/time_bucket.h"

#include <assert.h>

#include "data/time/interval.h"
#include "functions/time/moment.h"

/* 2000-01-03, a Monday. Buckets of months count from that January. */
#define ORIGIN_SECONDS (10959 * TC_SECONDS_PER_DAY)

/* Neighbouring rows mostly share their bucket, which saves the division. */
tc_status tc_floor_timestamps(const tc_call *given, int64_t step, int64_t origin, tc_error *err)
{
    const tc_call call = *given;
    const int64_t phase = tc_floor_mod(origin, step);
    int64_t start = phase;
    for (size_t row = 0; row < call.rows; row++) {
        const int64_t time = TC_ARGUMENT(&call, 1, int64_t, row);
        if ((time < start || (uint64_t)time - (uint64_t)start >= (uint64_t)step) &&
            !call.skip[row]) {
            const int64_t into = tc_floor_mod(time, step) - phase;
            if (__builtin_sub_overflow(time, into < 0 ? into + step : into, &start))
                return tc_fail_range(call.expr->type, err);
        }
        TC_RESULT(&call, int64_t, row) = start;
    }
    return TC_OK;
}

static int64_t nanos_per_tick(tc_type type)
{
    return type.id == TC_TYPE_INT64 ? 1 : tc_nanos_per_unit(type);
}

static tc_status check_buckets(const tc_buckets *buckets, const char *name, tc_error *err)
{
    const tc_interval width = buckets->width;
    const int64_t tick = nanos_per_tick(buckets->type);
    const char *too_fine = "is finer than the type of its time";
    const char *fault = tc_interval_nanos(&width) <= 0 ? "must be positive"
                        : width.months && (width.days || width.nanos)
                            ? "cannot mix months with smaller units"
                        : width.nanos % tick ? too_fine
                                             : NULL;
    const char *offset_fault = buckets->offset.months && !width.months
                                   ? "can be in months only if its width is"
                               : buckets->offset.nanos % tick ? too_fine
                                                              : NULL;
    if (!fault && !offset_fault)
        return TC_OK;
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE, "the %s of %s %s",
                      fault ? "width" : "offset", name, fault ? fault : offset_fault);
}

static tc_moment moment_at(__int128_t nanos)
{
    const __int128_t seconds = nanos / TC_NANOS_PER_SECOND - (nanos % TC_NANOS_PER_SECOND < 0);
    return (tc_moment){(int64_t)seconds, .nanos = (int32_t)(nanos - seconds * TC_NANOS_PER_SECOND)};
}

static int64_t month_of(tc_moment moment)
{
    const tc_date date = tc_date_from_days(tc_floor_div(moment.seconds, TC_SECONDS_PER_DAY));
    return (int64_t)date.year * 12 + date.month - 1;
}

/* On one clock. Buckets of months start on the first, whatever the origin's day. */
static tc_moment bucket_of(tc_moment time, tc_interval width, tc_moment origin)
{
    if (width.months) {
        const int64_t month =
            month_of(time) - tc_floor_mod(month_of(time) - month_of(origin), width.months);
        const tc_date first = {(int32_t)tc_floor_div(month, 12),
                               (int32_t)tc_floor_mod(month, 12) + 1, 1};
        return (tc_moment){.seconds = tc_date_to_days(first) * TC_SECONDS_PER_DAY};
    }
    const __int128_t step = tc_interval_nanos(&width), nanos = tc_moment_nanos(time);
    const __int128_t into = (nanos - tc_moment_nanos(origin)) % step;
    return moment_at(nanos - (into < 0 ? into + step : into));
}

/* The start of the bucket that lies `later` buckets after the one that holds `time`, all on the
 * zone's clock. */
static bool start_on_clock(const tc_buckets *buckets, tc_moment time, int later, tc_moment *out)
{
    /* The offset is taken off in the opposite order to that in which it is added. */
    const tc_interval offset = buckets->offset;
    if (!tc_moment_advance(&time, (tc_interval){0, offset.days, offset.nanos}, -1, NULL) ||
        !tc_moment_advance(&time, (tc_interval){.months = offset.months}, -1, NULL))
        return false;
    *out = bucket_of(time, buckets->width, buckets->origin);
    return (!later || tc_moment_advance(out, buckets->width, later, NULL)) &&
           tc_moment_advance(out, offset, 1, NULL);
}

static tc_moment on_clock(const tc_buckets *buckets, int64_t time)
{
    tc_moment moment = moment_at((__int128_t)time * nanos_per_tick(buckets->type));
    if (buckets->zone)
        moment.seconds += tc_zone_offset_at(buckets->zone, moment.seconds);
    return moment;
}

static bool to_ticks(const tc_buckets *buckets, tc_moment moment, int64_t *out)
{
    tc_value value = {.type = buckets->type};
    const bool fits = tc_moment_store(&moment, value.type, NULL, &value.as);
    *out = tc_value_integer(&value);
    return fits;
}

/* A bucket begins when the zone's clock first reaches its start. Only a bucket that is shorter than
 * a day, and no longer than the time that the clocks repeat, begins again in the second pass. */
static tc_moment place_start(tc_moment start, tc_interval width, const tc_zone *zone,
                             int64_t instant)
{
    const int64_t first = tc_zone_first_instant(zone, start.seconds);
    const int64_t last = start.seconds - tc_zone_offset_of_wall(zone, start.seconds);
    const bool is_skipped =
        first != last && first + tc_zone_offset_at(zone, first) != start.seconds;
    const __int128_t nanos = tc_interval_nanos(&width);
    const bool begins_again = !is_skipped && last <= instant && nanos < TC_NANOS_PER_DAY &&
                              nanos <= (__int128_t)(last - first) * TC_NANOS_PER_SECOND;
    return (tc_moment){begins_again ? last : first, .nanos = is_skipped ? 0 : start.nanos,
                       .has_offset = true};
}

bool tc_buckets_floor(const tc_buckets *buckets, int64_t time, int64_t *out)
{
    if (buckets->type.id == TC_TYPE_INT64) {
        const int64_t width = buckets->width.nanos;
        const int64_t into = tc_floor_mod(time, width) - tc_floor_mod(buckets->offset.nanos, width);
        return !__builtin_sub_overflow(time, into < 0 ? into + width : into, out);
    }
    tc_moment start;
    if (!start_on_clock(buckets, on_clock(buckets, time), 0, &start))
        return false;
    if (buckets->zone)
        start = place_start(start, buckets->width, buckets->zone,
                            tc_floor_div(time, TC_MICROS_PER_SECOND));
    return to_ticks(buckets, start, out);
}

__int128_t tc_buckets_width(const tc_buckets *buckets)
{
    const tc_interval width = buckets->width;
    const int64_t tick = nanos_per_tick(buckets->type);
    const int64_t days = (int64_t)width.months * TC_DAYS_PER_MONTH + width.days;
    return (__int128_t)days * (TC_NANOS_PER_DAY / tick) + width.nanos / tick;
}

/* Lowers *next to the start of the bucket that holds the instant, if that is after `start`. */
static void offer_next(const tc_buckets *buckets, int64_t start, tc_moment instant, int64_t *next)
{
    int64_t time;
    if (to_ticks(buckets, instant, &time) && tc_buckets_floor(buckets, time, &time) &&
        time > start && (*next == start || time < *next))
        *next = time;
}

/* Where the zone's clock is set back, buckets may begin again before it first shows `wall`, the
 * next start. So the starts on the clocks from before and after that change are tried too. */
static bool next_in_zone(const tc_buckets *buckets, int64_t start, tc_moment wall, int64_t *out)
{
    const tc_moment from = moment_at((__int128_t)start * nanos_per_tick(buckets->type));
    const tc_moment first = {tc_zone_first_instant(buckets->zone, wall.seconds),
                             .nanos = wall.nanos};
    const int32_t offsets[] = {tc_zone_offset_at(buckets->zone, from.seconds),
                               tc_zone_offset_at(buckets->zone, first.seconds)};
    *out = start;
    offer_next(buckets, start, first, out);
    for (size_t i = 0; offsets[0] != offsets[1] && i < TC_COUNT(offsets); i++) {
        const tc_moment shown = {from.seconds + offsets[i], .nanos = from.nanos};
        for (int later = 1; later <= 2 && start_on_clock(buckets, shown, later, &wall); later++) {
            wall.seconds -= offsets[i];
            offer_next(buckets, start, wall, out);
        }
    }
    return *out > start;
}

bool tc_buckets_next(const tc_buckets *buckets, int64_t start, int64_t *out)
{
    if (!buckets->zone && !buckets->width.months)
        return !__builtin_add_overflow(start, tc_buckets_width(buckets), out) &&
               (buckets->type.id != TC_TYPE_DATE || *out <= INT32_MAX);
    tc_moment wall;
    if (!start_on_clock(buckets, on_clock(buckets, start), 1, &wall))
        return false;
    return buckets->zone ? next_in_zone(buckets, start, wall, out)
                         : to_ticks(buckets, wall, out) && *out > start;
}

static tc_interval length_argument(const tc_call *call, size_t index, size_t row)
{
    return call->operands[index].vector.type.id == TC_TYPE_INT64
               ? (tc_interval){.nanos = TC_ARGUMENT(call, index, int64_t, row)}
               : TC_ARGUMENT(call, index, tc_interval, row);
}

static int64_t time_argument(const tc_call *call, size_t index, size_t row)
{
    return call->operands[index].vector.type.id == TC_TYPE_DATE
               ? TC_ARGUMENT(call, index, int32_t, row)
               : TC_ARGUMENT(call, index, int64_t, row);
}

/* After the time, the arguments' types tell a zone, an origin and an offset apart. Unless
 * `is_first`, *out has an earlier row's buckets. */
static tc_status read_buckets(const tc_call *call, size_t count, size_t row, bool is_first,
                              tc_buckets *out, tc_error *err)
{
    if (is_first)
        *out = (tc_buckets){call->operands[1].vector.type, .origin.seconds = ORIGIN_SECONDS};
    out->width = length_argument(call, 0, row);
    for (size_t i = 2; i < count; i++) {
        const tc_family family = tc_type_of(call->operands[i].vector.type)->family;
        if (family == TC_FAMILY_TIME)
            out->origin = on_clock(out, time_argument(call, i, row));
        else if (family != TC_FAMILY_STRING)
            out->offset = length_argument(call, i, row);
        else if (is_first || call->operands[i].row_mask)
            TC_TRY(tc_zone_argument(call, i, row, &out->zone, err));
    }
    return TC_OK;
}

tc_status tc_buckets_describe(const tc_context *context, const tc_value *arguments, size_t count,
                              tc_buckets *out, tc_error *err)
{
    assert(count >= 2 && count <= TC_MAX_PARAMETERS);
    tc_operand operands[TC_MAX_PARAMETERS] = {0};
    for (size_t i = 0; i < count; i++)
        operands[i].vector = tc_value_vector(&arguments[i]);
    TC_TRY(read_buckets(&(tc_call){context, .operands = operands}, count, 0, true, out, err));
    return check_buckets(out, "time_bucket_gapfill", err);
}

/* Whether all have one width in 64-bit ticks. */
static bool is_even(const tc_buckets *buckets)
{
    return !buckets->zone && !buckets->width.months && buckets->type.id != TC_TYPE_DATE &&
           tc_buckets_width(buckets) <= INT64_MAX;
}

static tc_status time_bucket(const tc_call *call, tc_error *err)
{
    const size_t count = call->expr->argument_count;
    bool is_constant = true, is_first = true;
    for (size_t i = 0; i < count; i++)
        is_constant &= i == 1 || !call->operands[i].row_mask;
    tc_buckets buckets;
    for (size_t row = 0; row < call->rows; row++) {
        if (call->skip[row])
            continue;
        if (is_first || !is_constant) {
            TC_TRY(read_buckets(call, count, row, is_first, &buckets, err));
            TC_TRY(check_buckets(&buckets, call->expr->function->name, err));
        }
        int64_t start;
        if (!tc_buckets_floor(&buckets, time_argument(call, 1, row), &start))
            return tc_fail_range(buckets.type, err);
        if (is_first && is_constant && is_even(&buckets))
            return tc_floor_timestamps(call, (int64_t)tc_buckets_width(&buckets), start, err);
        is_first = false;
        if (buckets.type.id == TC_TYPE_DATE)
            TC_RESULT(call, int32_t, row) = (int32_t)start;
        else
            TC_RESULT(call, int64_t, row) = start;
    }
    return TC_OK;
}

#define BUCKET(name, type, width, ...)                                                     \
    {                                                                                      \
        name, TC_TYPE_##type, {TC_TYPE_##width, TC_TYPE_##type, __VA_ARGS__}, TC_CAN_FAIL, \
            .kernel = time_bucket                                                          \
    }
#define OF_TIMES(type, ...) BUCKET("time_bucket", type, INTERVAL, __VA_ARGS__)
#define BUCKETS(type)                                                                    \
    OF_TIMES(type, 0), OF_TIMES(type, TC_TYPE_##type), OF_TIMES(type, TC_TYPE_INTERVAL), \
        OF_TIMES(type, TC_TYPE_##type, TC_TYPE_INTERVAL)
#define BINS(type) BUCKETS(type), BUCKET("date_bin", type, INTERVAL, TC_TYPE_##type)

const tc_function tc_time_bucket_functions[] = {
    BINS(TIMESTAMP),
    BINS(TIMESTAMPTZ),
    BINS(TIMESTAMP_NS),
    BUCKETS(DATE),
    OF_TIMES(TIMESTAMPTZ, TC_TYPE_STRING),
    OF_TIMES(TIMESTAMPTZ, TC_TYPE_STRING, TC_TYPE_TIMESTAMPTZ),
    OF_TIMES(TIMESTAMPTZ, TC_TYPE_STRING, TC_TYPE_INTERVAL),
    OF_TIMES(TIMESTAMPTZ, TC_TYPE_STRING, TC_TYPE_TIMESTAMPTZ, TC_TYPE_INTERVAL),
    BUCKET("time_bucket", INT64, INT64, 0),
    BUCKET("time_bucket", INT64, INT64, TC_TYPE_INT64),
    {0},
};
