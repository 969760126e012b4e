/* time_bucket as in TimescaleDB, and date_bin. */
#include "functions/time/time_bucket.h"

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

static tc_status check_width(const tc_call *call, tc_interval width, tc_error *err)
{
    const tc_type_id type = call->expr->type.id;
    const int64_t tick = type == TC_TYPE_DATE           ? TC_NANOS_PER_DAY
                         : type == TC_TYPE_TIMESTAMP_NS ? 1
                                                        : 1000;
    const char *fault = tc_interval_nanos(&width) <= 0 ? "must be positive"
                        : width.months && (width.days || width.nanos)
                            ? "cannot mix months with smaller units"
                        : width.nanos % tick ? "is finer than the type of its time"
                                             : NULL;
    return fault ? tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                              "the width of %s %s", call->expr->function->name, fault)
                 : TC_OK;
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
    const __int128_t start = nanos - (into < 0 ? into + step : into);
    const __int128_t seconds = start / TC_NANOS_PER_SECOND - (start % TC_NANOS_PER_SECOND < 0);
    return (tc_moment){(int64_t)seconds, .nanos = (int32_t)(start - seconds * TC_NANOS_PER_SECOND)};
}

/* An argument on a zone's wall clock, unless it has none. */
static tc_moment on_clock(const tc_call *call, size_t index, size_t row, const tc_zone *zone)
{
    const tc_moment moment = tc_moment_argument(call, index, row);
    const int64_t instant = moment.seconds - moment.offset;
    return (tc_moment){instant + (moment.has_offset ? tc_zone_offset_at(zone, instant) : 0),
                       .nanos = moment.nanos};
}

static bool has_origin(const tc_call *call)
{
    return call->expr->argument_count > 2 && call->operands[2].vector.type.id != TC_TYPE_STRING;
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

static tc_status bucket_row(const tc_call *call, size_t row, const tc_zone *zone, tc_error *err)
{
    const tc_interval width = TC_ARGUMENT(call, 0, tc_interval, row);
    TC_TRY(check_width(call, width, err));
    const tc_moment origin =
        has_origin(call) ? on_clock(call, 2, row, zone) : (tc_moment){.seconds = ORIGIN_SECONDS};
    tc_moment start = bucket_of(on_clock(call, 1, row, zone), width, origin);
    if (zone) {
        const tc_moment time = tc_moment_argument(call, 1, row);
        start = place_start(start, width, zone, time.seconds - time.offset);
    }
    const tc_vector out = {call->expr->type, call->out, NULL};
    return tc_moment_store(&start, out.type, zone, tc_vector_at(&out, row))
               ? TC_OK
               : tc_fail_range(out.type, err);
}

static tc_status bucket_rows(const tc_call *call, tc_error *err)
{
    const bool has_zone = call->expr->argument_count > 2 && !has_origin(call);
    const tc_zone *zone = NULL;
    for (size_t row = 0, done = 0; row < call->rows; row++) {
        if (call->skip[row])
            continue;
        if (has_zone && (done++ == 0 || call->operands[2].row_mask))
            TC_TRY(tc_zone_argument(call, 2, row, &zone, err));
        TC_TRY(bucket_row(call, row, zone, err));
    }
    return TC_OK;
}

static tc_status time_bucket(const tc_call *call, tc_error *err)
{
    const tc_type_id type = call->expr->type.id;
    const tc_interval width = TC_ARGUMENT(call, 0, tc_interval, 0);
    const int64_t tick = type == TC_TYPE_TIMESTAMP_NS ? 1 : 1000;
    const __int128_t step = tc_interval_nanos(&width) / tick;
    const bool is_even =
        call->expr->argument_count == 2 || (has_origin(call) && !call->operands[2].row_mask);
    if (!is_even || call->operands[0].row_mask || type == TC_TYPE_DATE || width.months ||
        width.nanos % tick || step <= 0 || step > INT64_MAX)
        return bucket_rows(call, err);
    const int64_t origin = has_origin(call) ? TC_ARGUMENT(call, 2, int64_t, 0)
                                            : ORIGIN_SECONDS * (TC_NANOS_PER_SECOND / tick);
    return tc_floor_timestamps(call, (int64_t)step, origin, err);
}

TC_ROWWISE(integer_bucket)
{
    const int64_t width = TC_ARGUMENT(call, 0, int64_t, row),
                  time = TC_ARGUMENT(call, 1, int64_t, row);
    if (width <= 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "the width of time_bucket must be positive");
    return __builtin_sub_overflow(time, tc_floor_mod(time, width), &TC_RESULT(call, int64_t, row))
               ? tc_fail_range(call->expr->type, err)
               : TC_OK;
}

#define BUCKET(name, type, ...)                                                             \
    {                                                                                       \
        name, TC_TYPE_##type, {TC_TYPE_INTERVAL, TC_TYPE_##type, __VA_ARGS__}, TC_CAN_FAIL, \
            .kernel = time_bucket                                                           \
    }
#define BUCKETS(type) BUCKET("time_bucket", type, 0), BUCKET("time_bucket", type, TC_TYPE_##type)
#define BINS(type) BUCKETS(type), BUCKET("date_bin", type, TC_TYPE_##type)

const tc_function tc_time_bucket_functions[] = {
    BINS(TIMESTAMP),
    BINS(TIMESTAMPTZ),
    BINS(TIMESTAMP_NS),
    BUCKETS(DATE),
    BUCKET("time_bucket", TIMESTAMPTZ, TC_TYPE_STRING),
    {"time_bucket",
     TC_TYPE_INT64,
     {TC_TYPE_INT64, TC_TYPE_INT64},
     TC_CAN_FAIL,
     .kernel = integer_bucket},
    {0},
};
