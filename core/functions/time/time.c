/* Making times from numbers and numbers from times, the current time, and time zones. */
#include <math.h>

#include "functions/time/moment.h"

/* The variant is the result's ticks in one unit of the argument. */
TC_ROWWISE(from_count)
{
    if (__builtin_mul_overflow(TC_ARGUMENT(call, 0, int64_t, row), call->variant,
                               &TC_RESULT(call, int64_t, row)))
        return tc_fail_range(call->expr->type, err);
    return TC_OK;
}

/* Whole units and their fraction are scaled apart, so that no digit is lost. */
TC_ROWWISE(from_fraction)
{
    const double value = TC_ARGUMENT(call, 0, double, row), whole = trunc(value);
    int64_t *result = &TC_RESULT(call, int64_t, row);
    if (!(fabs(whole) < 0x1p63) || __builtin_mul_overflow((int64_t)whole, call->variant, result) ||
        __builtin_add_overflow(*result, llrint((value - whole) * call->variant), result))
        return tc_fail_range(call->expr->type, err);
    return TC_OK;
}

/* The variant is the nanoseconds in one unit of the result. */
TC_ROWWISE(to_count)
{
    const tc_moment moment = tc_moment_argument(call, 0, row);
    const __int128_t count =
        (__int128_t)(moment.seconds - moment.offset) * (TC_NANOS_PER_SECOND / call->variant) +
        moment.nanos / call->variant;
    TC_RESULT(call, int64_t, row) = (int64_t)count;
    return count == (int64_t)count ? TC_OK : tc_fail_range(call->expr->type, err);
}

static bool is_within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

static tc_status store_fields(const tc_call *call, size_t row, const int64_t fields[5],
                              double seconds, tc_error *err)
{
    const int64_t year = fields[0], month = fields[1], day = fields[2], hour = fields[3],
                  minute = fields[4];
    if (!is_within(year, 1, INT32_MAX) || !is_within(month, 1, 12) ||
        !is_within(day, 1, tc_days_in_month((int32_t)year, (int32_t)month)))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                          "there is no date %lld-%02lld-%02lld", (long long)year, (long long)month,
                          (long long)day);
    if (!is_within(hour, 0, minute == 0 && seconds == 0 ? 24 : 23) || !is_within(minute, 0, 59) ||
        !(seconds >= 0 && seconds <= 60))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                          "there is no time %lld:%02lld:%02g", (long long)hour, (long long)minute,
                          seconds);
    const int64_t days = tc_date_to_days((tc_date){(int32_t)year, (int32_t)month, (int32_t)day});
    const int64_t micros = llrint(seconds * 1e6);
    const tc_moment moment = {.seconds = days * TC_SECONDS_PER_DAY + hour * 3600 + minute * 60 +
                                         micros / TC_MICROS_PER_SECOND,
                              .nanos = (int32_t)(micros % TC_MICROS_PER_SECOND) * 1000};
    return tc_moment_result(call, row, moment, err);
}

/* A year, a month and a day, and for a timestamp an hour, a minute and seconds. */
TC_ROWWISE(from_fields)
{
    const bool has_clock = call->expr->argument_count > 3;
    int64_t fields[5] = {0};
    for (size_t i = 0; i < (has_clock ? 5U : 3U); i++)
        fields[i] = TC_ARGUMENT(call, i, int64_t, row);
    return store_fields(call, row, fields, has_clock ? TC_ARGUMENT(call, 5, double, row) : 0, err);
}

/* The variant is the most digits that the number may have: 8 for a date, 14 for a timestamp. */
TC_ROWWISE(from_digits)
{
    const int64_t number = TC_ARGUMENT(call, 0, int64_t, row);
    int digits = 0;
    for (int64_t rest = number; rest > 0; rest /= 10)
        digits++;
    if (digits < 8 || digits > call->variant || digits % 2 != 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                          "there is no date %lld: write YYYYMMDD%s", (long long)number,
                          call->variant > 8 ? ", and then perhaps hh, hhmm or hhmmss" : "");
    int64_t fields[6] = {number};
    for (int i = digits / 2 - 2; i > 0; i--) {
        fields[i] = fields[0] % 100;
        fields[0] /= 100;
    }
    return store_fields(call, row, fields, (double)fields[5], err);
}

/* Days since 1899-12-30. Spreadsheets save 15 digits, which hold no more than milliseconds. */
TC_ROWWISE(from_spreadsheet)
{
    const double days_before_1970 = 25569;
    const double millis = (TC_ARGUMENT(call, 0, double, row) - days_before_1970) * 86400000;
    if (!(fabs(millis) < 0x1p63))
        return tc_fail_range(call->expr->type, err);
    const int64_t whole = llrint(millis);
    const tc_moment moment = {.seconds = tc_floor_div(whole, 1000),
                              .nanos = (int32_t)tc_floor_mod(whole, 1000) * 1000000};
    return tc_moment_result(call, row, moment, err);
}

TC_ROWWISE(now)
{
    TC_RESULT(call, int64_t, row) = call->context->transaction_start;
    return TC_OK;
}

/* All the rows of a statement see one reading, so that its result does not depend on how it runs.
 */
TC_ROWWISE(statement_time)
{
    TC_RESULT(call, int64_t, row) = call->context->now;
    return TC_OK;
}

TC_ROWWISE(today)
{
    const int64_t instant = tc_floor_div(call->context->transaction_start, TC_MICROS_PER_SECOND);
    const int64_t wall = instant + tc_zone_offset_at(call->context->zone, instant);
    return tc_moment_result(call, row, (tc_moment){.seconds = wall}, err);
}

tc_status tc_zone_argument(const tc_call *call, size_t index, size_t row, const tc_zone **out,
                           tc_error *err)
{
    const tc_string_view name = tc_text_argument(call, index, row);
    char text[64];
    if (!tc_string_view_copy(name, text, sizeof text) || !tc_zone_find(text, out))
        return tc_fail_zone(TC_ERR_DATA, name.bytes, (size_t)tc_string_view_shown(name), err);
    const tc_zone_observer *observer = &call->context->zone_observer;
    return observer->note ? observer->note(observer->self, *out, err) : TC_OK;
}

/* 'UTC+3' becomes '+3'. See plan/bind/time_zone.h. */
TC_ROWWISE(drop_zone_prefix)
{
    const tc_string_view name = tc_text_argument(call, 0, row);
    const size_t prefix = tc_zone_prefix_length(name.bytes, name.length);
    TC_RESULT(call, tc_string, row) = tc_string_borrow(name.bytes + prefix, name.length - prefix);
    return TC_OK;
}

/* An instant becomes the zone's wall clock, and a wall clock the instant that it shows there. */
static tc_status at_time_zone(const tc_call *call, tc_error *err)
{
    const tc_vector out = {call->expr->type, call->out, NULL};
    const tc_string *known = NULL;
    const tc_zone *zone = NULL;
    for (size_t row = 0; row < call->rows; row++) {
        if (call->skip[row])
            continue;
        const tc_string *name = &TC_ARGUMENT(call, 0, tc_string, row);
        if (!known || !tc_string_equal(known, name))
            TC_TRY(tc_zone_argument(call, 0, row, &zone, err));
        known = name;
        const tc_moment moment = tc_moment_argument(call, 1, row);
        if (!tc_moment_store(&moment, out.type, zone, tc_vector_at(&out, row)))
            return tc_fail_range(out.type, err);
    }
    return TC_OK;
}

#define WHOLE TC_TYPE_INT64
#define UNARY(name, result, type, function, scale)                                          \
    {                                                                                       \
        name, TC_TYPE_##result, {TC_TYPE_##type}, TC_CAN_FAIL, function, .variant = (scale) \
    }
#define FROM_NUMBER(name, result, scale) \
    UNARY(name, result, INT64, from_count, scale), UNARY(name, result, DOUBLE, from_fraction, scale)
#define TO_NUMBER(name, scale)                            \
    UNARY(name, INT64, TIMESTAMP, to_count, scale),       \
        UNARY(name, INT64, TIMESTAMPTZ, to_count, scale), \
        UNARY(name, INT64, TIMESTAMP_NS, to_count, scale)
#define TIMEZONE(result, type)                                                       \
    {                                                                                \
        "timezone", TC_TYPE_##result, {TC_TYPE_STRING, TC_TYPE_##type}, TC_CAN_FAIL, \
            .kernel = at_time_zone                                                   \
    }

const tc_function tc_time_functions[] = {
    FROM_NUMBER("to_timestamp", TIMESTAMPTZ, 1000000),
    FROM_NUMBER("epoch_ms", TIMESTAMP, 1000),
    FROM_NUMBER("make_timestamp", TIMESTAMP, 1),
    FROM_NUMBER("make_timestamp_ns", TIMESTAMP_NS, 1),
    TO_NUMBER("epoch_ms", 1000000),
    TO_NUMBER("epoch_us", 1000),
    TO_NUMBER("epoch_ns", 1),
    {"make_date", TC_TYPE_DATE, {WHOLE, WHOLE, WHOLE}, TC_CAN_FAIL, .kernel = from_fields},
    {"make_timestamp",
     TC_TYPE_TIMESTAMP,
     {WHOLE, WHOLE, WHOLE, WHOLE, WHOLE, TC_TYPE_DOUBLE},
     TC_CAN_FAIL,
     .kernel = from_fields},
    UNARY("date_from_digits", DATE, INT64, from_digits, 8),
    UNARY("timestamp_from_digits", TIMESTAMP, INT64, from_digits, 14),
    UNARY("date_from_spreadsheet", DATE, DOUBLE, from_spreadsheet, 0),
    UNARY("timestamp_from_spreadsheet", TIMESTAMP, DOUBLE, from_spreadsheet, 0),
    {"now", TC_TYPE_TIMESTAMPTZ, .kernel = now},
    {"current_timestamp", TC_TYPE_TIMESTAMPTZ, .kernel = now},
    {"statement_timestamp", TC_TYPE_TIMESTAMPTZ, .kernel = statement_time},
    {"current_date", TC_TYPE_DATE, .kernel = today},
    {"DROP ZONE PREFIX", TC_TYPE_STRING, {TC_TYPE_STRING}, .kernel = drop_zone_prefix},
    TIMEZONE(TIMESTAMP, TIMESTAMPTZ),
    TIMEZONE(TIMESTAMPTZ, TIMESTAMP),
    TIMEZONE(TIMESTAMPTZ, TIMESTAMP_NS),
    {0},
};
