/* extract and date_trunc. */
#include <strings.h>

#include "base/text/names.h"
#include "functions/time/moment.h"
#include "functions/time/time_bucket.h"

typedef enum {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    MICROSECOND,
    DOW,
    ISODOW,
    DOY,
    EPOCH, /* these cannot truncate */
    FIELD_COUNT,
} field;

static const char *const field_names[FIELD_COUNT] = {
    "year",   "quarter",     "month",       "week", "day",    "hour", "minute",
    "second", "millisecond", "microsecond", "dow",  "isodow", "doy",  "epoch"};

/* Of the fields below `count`. A plural is taken too. */
static tc_status find_field(tc_string_view name, field count, field *out, tc_error *err)
{
    char word[16] = "";
    if (tc_string_view_copy(name, word, sizeof word) && name.length > 1 &&
        (word[name.length - 1] | ' ') == 's')
        word[name.length - 1] = '\0';
    for (*out = 0; *out < count; ++*out)
        if (strcasecmp(word, field_names[*out]) == 0)
            return TC_OK;
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE, "unknown field '%.*s'",
                    tc_string_view_shown(name), name.bytes);
    tc_suggestion suggestion = {.wanted = word};
    for (field i = 0; i < count; i++)
        tc_suggestion_offer(&suggestion, field_names[i]);
    tc_suggestion_hint(&suggestion, err);
    return TC_ERR_DATA;
}

typedef tc_status (*field_kernel)(const tc_call *call, size_t row, field which, tc_error *err);

static inline tc_status for_each_row(const tc_call *call, field count, field_kernel kernel,
                                     tc_error *err)
{
    field which = FIELD_COUNT;
    for (size_t row = 0; row < call->rows; row++) {
        if (call->skip[row])
            continue;
        if (which == FIELD_COUNT || call->operands[0].row_mask)
            TC_TRY(find_field(tc_text_argument(call, 0, row), count, &which, err));
        TC_TRY(kernel(call, row, which, err));
    }
    return TC_OK;
}

static int64_t days_since_monday(int64_t days)
{
    return tc_floor_mod(days + 3, 7);
}

static int64_t days_into_year(int64_t days)
{
    return days - tc_date_to_days((tc_date){tc_date_from_days(days).year, 1, 1});
}

static int64_t calendar_field(int64_t days, field which)
{
    switch (which) {
    case YEAR:
        return tc_date_from_days(days).year;
    case QUARTER:
        return (tc_date_from_days(days).month + 2) / 3;
    case MONTH:
        return tc_date_from_days(days).month;
    case WEEK: /* ISO 8601: a week belongs to its Thursday's year */
        return days_into_year(days - days_since_monday(days) + 3) / 7 + 1;
    case DOW:
        return (days_since_monday(days) + 1) % 7;
    case ISODOW:
        return days_since_monday(days) + 1;
    case DOY:
        return days_into_year(days) + 1;
    default:
        return tc_date_from_days(days).day;
    }
}

static bool is_on_clock(field which)
{
    return which >= HOUR && which <= MICROSECOND;
}

static const int64_t nanos_in[FIELD_COUNT] = {[HOUR] = 3600 * TC_NANOS_PER_SECOND,
                                              [MINUTE] = 60 * TC_NANOS_PER_SECOND,
                                              [SECOND] = TC_NANOS_PER_SECOND,
                                              [MILLISECOND] = 1000000,
                                              [MICROSECOND] = 1000};

static double clock_field(int64_t nanos, field which)
{
    if (which >= SECOND)
        return (double)(nanos % nanos_in[MINUTE]) / (double)nanos_in[which];
    const int64_t whole = nanos / nanos_in[which];
    return (double)(which == MINUTE ? whole % 60 : whole);
}

static int64_t nanos_into_day(tc_moment moment)
{
    return tc_floor_mod(moment.seconds, TC_SECONDS_PER_DAY) * TC_NANOS_PER_SECOND + moment.nanos;
}

/* Whole microseconds, which a double holds exactly for centuries, are rounded only once. */
static double seconds_of(__int128_t nanos)
{
    const __int128_t micros = nanos / 1000;
    return micros * 1000 == nanos ? (double)micros / 1e6 : (double)nanos / 1e9;
}

static tc_status field_of_time(const tc_call *call, size_t row, field which, tc_error *err)
{
    (void)err;
    const tc_moment moment = tc_moment_argument(call, 1, row);
    const int64_t days = tc_floor_div(moment.seconds, TC_SECONDS_PER_DAY);
    TC_RESULT(call, double, row) = which == EPOCH       ? seconds_of(tc_moment_nanos(moment))
                                   : is_on_clock(which) ? clock_field(nanos_into_day(moment), which)
                                                        : (double)calendar_field(days, which);
    return TC_OK;
}

static tc_status field_of_interval(const tc_call *call, size_t row, field which, tc_error *err)
{
    const tc_interval value = TC_ARGUMENT(call, 1, tc_interval, row);
    const int32_t years = value.months / 12, months = value.months % 12;
    double *result = &TC_RESULT(call, double, row);
    if (which == EPOCH) { /* a year is 365.25 days, and a month 30 */
        const int64_t quarter_days =
            INT64_C(1461) * years + 4 * ((int64_t)months * 30 + value.days);
        *result = seconds_of((__int128_t)quarter_days * (TC_NANOS_PER_DAY / 4) + value.nanos);
    } else if (is_on_clock(which)) {
        *result = clock_field(value.nanos, which);
    } else if (which == YEAR || which == MONTH || which == DAY) {
        *result = which == YEAR ? years : which == MONTH ? months : value.days;
    } else {
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "an INTERVAL has no field '%s'", field_names[which]);
    }
    return TC_OK;
}

static tc_status field_of_clock(const tc_call *call, size_t row, field which, tc_error *err)
{
    const int64_t nanos = TC_ARGUMENT(call, 1, int64_t, row) * 1000;
    if (which != EPOCH && !is_on_clock(which))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "a TIME has no field '%s'", field_names[which]);
    TC_RESULT(call, double, row) = which == EPOCH ? seconds_of(nanos) : clock_field(nanos, which);
    return TC_OK;
}

static int64_t first_day(int64_t days, field which)
{
    if (which == DAY || which == WEEK)
        return which == DAY ? days : days - days_since_monday(days);
    const tc_date date = tc_date_from_days(days);
    const int32_t months = which == YEAR ? 12 : which == QUARTER ? 3 : 1;
    return tc_date_to_days((tc_date){date.year, date.month - (date.month - 1) % months, 1});
}

/* Within a day the offset stays, which keeps the two passes of a repeated hour apart. */
static tc_status truncate_time(const tc_call *call, size_t row, field which, tc_error *err)
{
    tc_moment moment = tc_moment_argument(call, 1, row);
    const int64_t days = tc_floor_div(moment.seconds, TC_SECONDS_PER_DAY);
    if (is_on_clock(which)) {
        const int64_t nanos = nanos_into_day(moment) / nanos_in[which] * nanos_in[which];
        moment.seconds = days * TC_SECONDS_PER_DAY + nanos / TC_NANOS_PER_SECOND;
        moment.nanos = (int32_t)(nanos % TC_NANOS_PER_SECOND);
    } else {
        moment = (tc_moment){.seconds = first_day(days, which) * TC_SECONDS_PER_DAY};
    }
    return tc_moment_result(call, row, moment, err);
}

static tc_status extract(const tc_call *call, tc_error *err)
{
    if (call->operands[1].vector.type.id == TC_TYPE_TIME)
        return for_each_row(call, FIELD_COUNT, field_of_clock, err);
    return call->operands[1].vector.type.id == TC_TYPE_INTERVAL
               ? for_each_row(call, FIELD_COUNT, field_of_interval, err)
               : for_each_row(call, FIELD_COUNT, field_of_time, err);
}

static tc_status date_trunc(const tc_call *call, tc_error *err)
{
    const tc_type_id type = call->expr->type.id;
    field which;
    /* Without a zone's changes, days and their parts are even steps. */
    if (!call->operands[0].row_mask && (type != TC_TYPE_TIMESTAMPTZ || !call->context->zone) &&
        find_field(tc_text_argument(call, 0, 0), DOW, &which, err) == TC_OK && which >= DAY) {
        const int64_t nanos = which == DAY ? TC_NANOS_PER_DAY : nanos_in[which];
        return tc_floor_timestamps(call, type == TC_TYPE_TIMESTAMP_NS ? nanos : nanos / 1000, 0,
                                   err);
    }
    return for_each_row(call, DOW, truncate_time, err);
}

/* As if the session were in the zone. */
static tc_status date_trunc_in_zone(const tc_call *given, tc_error *err)
{
    tc_context context = tc_context_apart(given->context);
    tc_call call = *given;
    call.context = &context;
    field which = FIELD_COUNT;
    for (size_t row = 0; row < call.rows; row++) {
        if (call.skip[row])
            continue;
        if (which == FIELD_COUNT || call.operands[2].row_mask)
            TC_TRY(tc_zone_argument(given, 2, row, &context.zone, err));
        if (which == FIELD_COUNT || call.operands[0].row_mask)
            TC_TRY(find_field(tc_text_argument(given, 0, row), DOW, &which, err));
        TC_TRY(truncate_time(&call, row, which, err));
    }
    return TC_OK;
}

#define FIELD(name, result, type, function)                                    \
    {                                                                          \
        name, TC_TYPE_##result, {TC_TYPE_STRING, TC_TYPE_##type}, TC_CAN_FAIL, \
            .kernel = (function)                                               \
    }
#define EXTRACT(type) \
    FIELD("extract", DOUBLE, type, extract), FIELD("date_part", DOUBLE, type, extract)

const tc_function tc_time_field_functions[] = {
    EXTRACT(TIMESTAMP),
    EXTRACT(TIMESTAMPTZ),
    EXTRACT(TIMESTAMP_NS),
    EXTRACT(INTERVAL),
    EXTRACT(TIME),
    FIELD("date_trunc", TIMESTAMP, TIMESTAMP, date_trunc),
    FIELD("date_trunc", TIMESTAMPTZ, TIMESTAMPTZ, date_trunc),
    FIELD("date_trunc", TIMESTAMP_NS, TIMESTAMP_NS, date_trunc),
    {"date_trunc",
     TC_TYPE_TIMESTAMPTZ,
     {TC_TYPE_STRING, TC_TYPE_TIMESTAMPTZ, TC_TYPE_STRING},
     TC_CAN_FAIL,
     .kernel = date_trunc_in_zone},
    {0},
};
