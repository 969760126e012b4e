#include "coordinator/cli/autodetect/time_flags.h"

#include <inttypes.h>
#include <math.h>

#include "data/numeric/number.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"

static void add_double(double value, tc_buffer *out)
{
    char text[TC_PRINT_MAX];
    tc_buffer_append(out, text, tc_print_double(value, text));
}

static bool add_number(const char *text, tc_buffer *out)
{
    int64_t whole;
    double fraction;
    if (tc_parse_int64(text, strlen(text), &whole))
        tc_buffer_printf(out, "%" PRId64, whole);
    else if (tc_parse_double(text, strlen(text), &fraction) && isfinite(fraction))
        add_double(fraction, out);
    else
        return false;
    return true;
}

static bool add_epoch(const tc_time_column *time, const tc_moment *moment, const tc_zone *zone,
                      tc_buffer *out)
{
    int64_t micros;
    if (!tc_moment_store(moment, TC_TYPE(TIMESTAMPTZ), zone, &micros))
        return false;
    const long double count = ((long double)micros * 1000 + moment->nanos % 1000) / time->unit;
    if (time->scale == 1 && fabsl(count) < 9e18L)
        tc_buffer_printf(out, "%.0Lf", ceill(count));
    else
        add_double((double)count, out);
    return true;
}

static bool add_timestamp(tc_type type, const tc_moment *moment, const tc_zone *zone,
                          tc_buffer *out)
{
    tc_value value = {.type = type.id == TC_TYPE_DATE ? TC_TYPE(TIMESTAMP) : type};
    if (!tc_moment_store(moment, value.type, zone, &value.as))
        return false;
    tc_buffer_printf(out, "%s '", tc_type_name(value.type));
    tc_value_print(&value, zone, out);
    tc_buffer_add(out, "'");
    return true;
}

tc_status tc_time_column_bound(const tc_time_column *time, const char *flag, const char *text,
                               const tc_zone *zone, tc_buffer *out, tc_error *err)
{
    const bool is_number = tc_type_is_number(time->type);
    if (is_number && add_number(text, out))
        return TC_OK;
    if (is_number && !time->is_epoch && !time->has_no_rows)
        return tc_fail(err, TC_ERR_USAGE, "%s takes a number, as \"%s\" holds, not '%s'", flag,
                       time->name, text);
    tc_moment moment;
    const bool is_time = tc_moment_parse(text, strlen(text), &moment);
    if (is_time && time->has_no_rows) {
        tc_buffer_add(out, "NULL");
        return TC_OK;
    }
    if (is_time && (is_number ? add_epoch(time, &moment, zone, out)
                              : add_timestamp(time->type, &moment, zone, out)))
        return TC_OK;
    return tc_fail(err, TC_ERR_USAGE,
                   "%s takes a time such as 2026-03-01 or '2026-03-01 14:30', not '%s'", flag,
                   text);
}

static tc_status add_gap_count(long double count, const char *text, tc_buffer *out, tc_error *err)
{
    count = count > 9e18L ? 9e18L : count;
    if (!(count >= 0.5L) || fabsl(count - roundl(count)) > count * 1e-12L)
        return tc_fail(
            err, TC_ERR_USAGE,
            "--gap must be a positive, whole number of the time column's units, not '%s'", text);
    tc_buffer_printf(out, "%.0Lf", count);
    return TC_OK;
}

tc_status tc_time_column_gap(const tc_time_column *time, const char *text, tc_buffer *out,
                             tc_error *err)
{
    const bool is_number = tc_type_is_number(time->type);
    double count;
    tc_interval interval;
    const bool is_bare = tc_parse_double(text, strlen(text), &count);
    if (is_bare && is_number)
        return add_gap_count((long double)count * time->scale, text, out, err);
    if (is_bare || !tc_interval_parse(text, strlen(text), &interval) || interval.months ||
        tc_interval_nanos(&interval) <= 0)
        return tc_fail(err, TC_ERR_USAGE,
                       "--gap takes a positive duration such as 30s, 10m or 2d, not '%s'", text);
    if (is_number && !time->unit)
        return tc_fail(err, TC_ERR_USAGE, "--gap takes a number, as \"%s\" holds, not '%s'",
                       time->name, text);
    if (is_number)
        return add_gap_count((long double)tc_interval_nanos(&interval) * time->scale / time->unit,
                             text, out, err);
    tc_buffer_add(out, "INTERVAL ");
    tc_buffer_add_quoted(out, text, strlen(text), '\'');
    return TC_OK;
}
