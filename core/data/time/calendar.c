#include "data/time/calendar.h"

#include <stdlib.h>

#include "data/numeric/number.h"
#include "data/time/time_zone.h"

/* Years are counted from March here, which puts the leap day last. */
#define DAYS_PER_400_YEARS 146097
#define DAYS_FROM_MARCH_OF_YEAR_0 719468

int64_t tc_date_to_days(tc_date date)
{
    const int64_t year = (int64_t)date.year - (date.month <= 2);
    const int64_t month = (date.month + 9) % 12;
    const int64_t leap_days =
        tc_floor_div(year, 4) - tc_floor_div(year, 100) + tc_floor_div(year, 400);
    return year * 365 + leap_days + (153 * month + 2) / 5 + date.day - 1 -
           DAYS_FROM_MARCH_OF_YEAR_0;
}

tc_date tc_date_from_days(int64_t days)
{
    /* In quarter days, a century and a year each have a whole length. */
    const int64_t quarters = (days + DAYS_FROM_MARCH_OF_YEAR_0) * 4 + 3;
    const int64_t century = tc_floor_div(quarters, DAYS_PER_400_YEARS);
    const uint32_t in_century = (uint32_t)(quarters - century * DAYS_PER_400_YEARS) | 3;
    const uint32_t day_of_year = in_century % 1461 / 4;
    const uint32_t month = (5 * day_of_year + 2) / 153;
    return (tc_date){
        .year = (int32_t)(century * 100 + in_century / 1461 + (month >= 10)),
        .month = (int32_t)((month + 2) % 12 + 1),
        .day = (int32_t)(day_of_year - (153 * month + 2) / 5 + 1),
    };
}

int32_t tc_days_in_month(int32_t year, int32_t month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + ((month + (month >= 8)) & 1);
}

typedef struct {
    const char *at, *end;
} scanner;

static bool accept(scanner *in, char wanted)
{
    const bool found = in->at < in->end && *in->at == wanted;
    in->at += found;
    return found;
}

static bool read_digits(scanner *in, int fewest, int most, int32_t *out)
{
    int count = 0;
    for (*out = 0; count < most && in->at < in->end && *in->at >= '0' && *in->at <= '9'; count++)
        *out = *out * 10 + (*in->at++ - '0');
    return count >= fewest;
}

bool tc_offset_parse(const char *text, size_t length, int32_t *out)
{
    scanner in = {text, text + length};
    int32_t hours, minutes = 0, seconds = 0;
    const bool is_west = accept(&in, '-');
    if ((!is_west && !accept(&in, '+')) || !read_digits(&in, 1, 2, &hours))
        return false;
    if ((accept(&in, ':') || in.at < in.end) && !read_digits(&in, 2, 2, &minutes))
        return false;
    if (accept(&in, ':') && !read_digits(&in, 2, 2, &seconds))
        return false;
    *out = (hours * 3600 + minutes * 60 + seconds) * (is_west ? -1 : 1);
    return in.at == in.end && hours < 24 && minutes < 60 && seconds < 60;
}

static bool read_date(scanner *in, int64_t *days)
{
    tc_date date;
    const bool is_negative = accept(in, '-');
    if (!read_digits(in, 4, 7, &date.year) || !accept(in, '-') ||
        !read_digits(in, 1, 2, &date.month) || !accept(in, '-') ||
        !read_digits(in, 1, 2, &date.day))
        return false;
    date.year *= is_negative ? -1 : 1;
    if (date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > tc_days_in_month(date.year, date.month))
        return false;
    *days = tc_date_to_days(date);
    return true;
}

static bool read_fraction(scanner *in, int32_t *nanos)
{
    const char *start = in->at;
    if (!read_digits(in, 1, 9, nanos))
        return false;
    for (ptrdiff_t digits = in->at - start; digits < 9; digits++)
        *nanos *= 10;
    while (accept(in, '0'))
        continue;
    return true;
}

static bool read_clock(scanner *in, tc_moment *out)
{
    int32_t hour, minute, second = 0;
    if (!read_digits(in, 1, 2, &hour) || !accept(in, ':') || !read_digits(in, 2, 2, &minute))
        return false;
    if (accept(in, ':') &&
        (!read_digits(in, 2, 2, &second) ||
         ((accept(in, '.') || accept(in, ',')) && !read_fraction(in, &out->nanos))))
        return false;
    out->has_clock = true;
    out->seconds += hour * 3600 + minute * 60 + second;
    /* As in PostgreSQL, 24:00 and a leap second run over into what follows. */
    return minute < 60 && second <= 60 &&
           (hour < 24 || (hour == 24 && minute == 0 && second == 0 && out->nanos == 0));
}

bool tc_moment_parse(const char *text, size_t length, tc_moment *out)
{
    scanner in = {text, text + length};
    int64_t days;
    if (!read_date(&in, &days))
        return false;
    *out = (tc_moment){.seconds = days * TC_SECONDS_PER_DAY};
    if (in.at == in.end)
        return true;
    if (!(accept(&in, ' ') || accept(&in, 'T') || accept(&in, 't')))
        return false;
    /* JDBC writes an offset right after a date. */
    const bool is_date = in.at < in.end && in.at[-1] == ' ' && (*in.at == '+' || *in.at == '-');
    if (!is_date && !read_clock(&in, out))
        return false;
    if (in.at == in.end)
        return true;
    out->has_offset = true;
    accept(&in, ' ');
    const size_t rest = (size_t)(in.end - in.at);
    if ((rest == 1 && (*in.at == 'Z' || *in.at == 'z')) || (rest == 3 && !memcmp(in.at, "UTC", 3)))
        return true;
    return tc_offset_parse(in.at, rest, &out->offset);
}

bool tc_moment_store(const tc_moment *moment, tc_type type, const tc_zone *zone, void *out)
{
    int64_t seconds = moment->seconds;
    if (type.id == TC_TYPE_DATE) {
        const int64_t days = tc_floor_div(seconds, TC_SECONDS_PER_DAY);
        *(int32_t *)out = (int32_t)days;
        return days >= INT32_MIN && days <= INT32_MAX;
    }
    if (moment->has_offset)
        seconds -= moment->offset;
    if (type.id == TC_TYPE_TIMESTAMPTZ && !moment->has_offset)
        seconds = moment->has_clock ? seconds - tc_zone_offset_of_wall(zone, seconds)
                                    : tc_zone_first_instant(zone, seconds);
    if (type.id != TC_TYPE_TIMESTAMPTZ && moment->has_offset)
        seconds += tc_zone_offset_at(zone, seconds);

    const __int128_t ticks =
        type.id == TC_TYPE_TIMESTAMP_NS
            ? (__int128_t)seconds * TC_NANOS_PER_SECOND + moment->nanos
            : (__int128_t)seconds * TC_MICROS_PER_SECOND + moment->nanos / 1000;
    *(int64_t *)out = (int64_t)ticks;
    return ticks >= INT64_MIN && ticks <= INT64_MAX;
}

bool tc_time_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out)
{
    tc_moment moment;
    if (!tc_moment_parse(text, length, &moment))
        return false;
    tc_moment_ignore_offset(&moment, type);
    return tc_moment_store(&moment, type, zone, out);
}

static char *put_pair(char *out, char before, uint32_t value)
{
    out[0] = before;
    out[1] = (char)('0' + value / 10);
    out[2] = (char)('0' + value % 10);
    return out + 3;
}

static char *put_date(char *out, int64_t days)
{
    const tc_date date = tc_date_from_days(days);
    const int32_t year = abs(date.year);
    if (date.year < 0)
        *out++ = '-';
    if (year > 9999)
        out += tc_print_int64(year / 10000, out);
    *out++ = (char)('0' + year / 1000 % 10);
    out = put_pair(out, (char)('0' + year / 100 % 10), (uint32_t)year % 100);
    return put_pair(put_pair(out, '-', (uint32_t)date.month), '-', (uint32_t)date.day);
}

char *tc_fraction_print(uint32_t nanos, char *out)
{
    if (nanos > 0)
        *out++ = '.';
    for (; nanos > 0; nanos = nanos % 100000000 * 10)
        *out++ = (char)('0' + nanos / 100000000);
    return out;
}

static char *put_offset(char *out, int32_t offset)
{
    const uint32_t size = (uint32_t)abs(offset);
    out = put_pair(put_pair(out, offset < 0 ? '-' : '+', size / 3600), ':', size / 60 % 60);
    return size % 60 ? put_pair(out, ':', size % 60) : out;
}

size_t tc_time_print(tc_type type, const void *value, const tc_zone *zone, char *out)
{
    if (type.id == TC_TYPE_DATE)
        return (size_t)(put_date(out, *(const int32_t *)value) - out);

    const int64_t ticks = *(const int64_t *)value;
    const bool in_nanos = type.id == TC_TYPE_TIMESTAMP_NS;
    int64_t seconds = in_nanos ? tc_floor_div(ticks, TC_NANOS_PER_SECOND)
                               : tc_floor_div(ticks, TC_MICROS_PER_SECOND);
    const int64_t nanos = in_nanos ? tc_floor_mod(ticks, TC_NANOS_PER_SECOND)
                                   : tc_floor_mod(ticks, TC_MICROS_PER_SECOND) * 1000;
    const int32_t offset = type.id == TC_TYPE_TIMESTAMPTZ ? tc_zone_offset_at(zone, seconds) : 0;
    seconds += offset;

    const uint32_t clock = (uint32_t)tc_floor_mod(seconds, TC_SECONDS_PER_DAY);
    char *at = put_date(out, tc_floor_div(seconds, TC_SECONDS_PER_DAY));
    at = put_pair(put_pair(put_pair(at, ' ', clock / 3600), ':', clock / 60 % 60), ':', clock % 60);
    at = tc_fraction_print((uint32_t)nanos, at);
    if (type.id == TC_TYPE_TIMESTAMPTZ)
        at = put_offset(at, offset);
    return (size_t)(at - out);
}
