#include "data/time/calendar.h"

#include <stdlib.h>

#include "data/numeric/number.h"
#include "data/time/time_of_day.h"
#include "data/time/time_zone.h"

/* Years are counted from March here, which puts the leap day last. */
#define DAYS_PER_400_YEARS 146097
#define DAYS_FROM_MARCH_OF_YEAR_0 719468

const char *const tc_month_names[12] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
const char *const tc_weekday_names[7] = {"monday", "tuesday",  "wednesday", "thursday",
                                         "friday", "saturday", "sunday"};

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

static bool take_field(tc_scanner *in, size_t fewest_digits, size_t most_digits, int32_t *out)
{
    const tc_scanned_number number = tc_scanner_take_number(in, most_digits);
    *out = number.value;
    return number.digits >= fewest_digits;
}

static bool take_date(tc_scanner *in, int64_t *days)
{
    tc_date date;
    const bool is_negative = tc_scanner_take(in, '-');
    if (!take_field(in, 4, 7, &date.year) || !tc_scanner_take(in, '-') ||
        !take_field(in, 1, 2, &date.month) || !tc_scanner_take(in, '-') ||
        !take_field(in, 1, 2, &date.day))
        return false;
    date.year *= is_negative ? -1 : 1;
    if (!tc_date_exists(date))
        return false;
    *days = tc_date_to_days(date);
    return true;
}

/* Takes what follows a date. */
static bool take_time(tc_scanner *in, tc_moment *out)
{
    const bool has_t = tc_scanner_take_word(in, "t");
    if (!has_t && !tc_scanner_take(in, ' '))
        return false;
    /* JDBC writes an offset right after a date. */
    out->has_offset = !has_t && !tc_scanner_at_digit(in);
    if (out->has_offset)
        return tc_offset_parse(in->at, (size_t)(in->end - in->at), &out->offset);
    /* GMT+3 is east of Greenwich in files but west to PostgreSQL, so SQL refuses it. */
    tc_clock_form form;
    return tc_time_of_day_parse(in, has_t, out, &form) && !form.has_zone_prefix;
}

bool tc_moment_parse(const char *text, size_t length, tc_moment *out)
{
    tc_scanner in = tc_scanner_of(text, length);
    int64_t days;
    *out = (tc_moment){0};
    if (!take_date(&in, &days) || (in.at < in.end && !take_time(&in, out)))
        return false;
    out->seconds += days * TC_SECONDS_PER_DAY;
    return true;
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

/* Takes a last word that names a zone after a place. An abbreviation such as CET is refused: it is
 * a fixed offset to PostgreSQL, but has summer time in the database of zones. */
static bool take_zone_name(const char *text, size_t *length, const tc_zone **out)
{
    const char *space = memrchr(text, ' ', *length);
    char name[64] = {0};
    const size_t name_length = space ? (size_t)(text + *length - space - 1) : sizeof name;
    if (name_length >= sizeof name)
        return false;
    memcpy(name, space + 1, name_length);
    *length = (size_t)(space - text);
    return strlen(name) == name_length && strchr(name, '/') && tc_zone_find(name, out);
}

bool tc_time_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out)
{
    tc_moment moment;
    if (!tc_moment_parse(text, length, &moment) &&
        (!take_zone_name(text, &length, &zone) || !tc_moment_parse(text, length, &moment) ||
         moment.has_offset))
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
