#include "data/time/time_of_day.h"

#include <inttypes.h>
#include <stdio.h>

#include "data/time/time_zone.h"

static bool take_pair(tc_scanner *in, int32_t *out)
{
    const tc_scanned_number number = tc_scanner_take_number(in, 2);
    *out = number.value;
    return number.digits == 2;
}

/* Minutes or seconds, which after a colon may have one digit. */
static bool take_field(tc_scanner *in, bool follows_colon, int32_t *out, bool *is_padded)
{
    const tc_scanned_number number = tc_scanner_take_number(in, 2);
    *out = number.value;
    *is_padded &= number.digits == 2;
    return number.digits == 2 || (follows_colon && number.digits == 1);
}

static bool take_fraction(tc_scanner *in, int32_t *nanos, tc_clock_form *form)
{
    static const int32_t scales[] = {0,     100000000, 10000000, 1000000, 100000,
                                     10000, 1000,      100,      10,      1};
    const bool has_colon = tc_scanner_take(in, ':');
    if (!has_colon && !tc_scanner_take(in, '.') && !tc_scanner_take(in, ','))
        return true;
    const tc_scanned_number fraction = tc_scanner_take_number(in, 9);
    while (tc_scanner_at_digit(in))
        in->at++;
    *nanos = fraction.value * scales[fraction.digits];
    form->has_nanos = fraction.digits > 6;
    /* After a colon, three digits are milliseconds. Two would be a video's frames. */
    return has_colon ? fraction.digits == 3 : fraction.digits > 0;
}

static tc_hours take_half_of_day(tc_scanner *in)
{
    tc_scanner_take_spaces(in);
    if (tc_scanner_take_word(in, "am") || tc_scanner_take_word(in, "a.m."))
        return TC_HOURS_AM;
    return tc_scanner_take_word(in, "pm") || tc_scanner_take_word(in, "p.m.") ? TC_HOURS_PM
                                                                              : TC_HOURS_24;
}

static bool take_offset(tc_scanner *in, int32_t *out)
{
    const bool is_west = tc_scanner_take(in, '-');
    if (!is_west && !tc_scanner_take(in, '+'))
        return false;
    const tc_scanned_number hours = tc_scanner_take_number(in, 2);
    int32_t minutes = 0, seconds = 0;
    if ((tc_scanner_take(in, ':') || tc_scanner_at_digit(in)) && !take_pair(in, &minutes))
        return false;
    if (tc_scanner_take(in, ':') && !take_pair(in, &seconds))
        return false;
    *out = (hours.value * 3600 + minutes * 60 + seconds) * (is_west ? -1 : 1);
    return hours.digits > 0 && hours.value < 24 && minutes < 60 && seconds < 60;
}

bool tc_offset_parse(const char *text, size_t length, int32_t *out)
{
    tc_scanner in = tc_scanner_of(text, length);
    return take_offset(&in, out) && in.at == in.end;
}

/* Takes the rest of the text, which may be empty. */
static bool take_zone(tc_scanner *in, tc_moment *out, tc_clock_form *form)
{
    tc_scanner_take_spaces(in);
    const bool is_named = tc_scanner_take_word(in, "z") || tc_scanner_take_word(in, "utc") ||
                          tc_scanner_take_word(in, "gmt");
    out->has_offset = is_named || in->at < in->end;
    if (in->at == in->end)
        return true;
    if (!take_offset(in, &out->offset))
        return false;
    form->has_zone_prefix = is_named && out->offset != 0;
    (void)tc_scanner_take_word(in, " utc"); /* as Go adds */
    return in->at == in->end;
}

bool tc_time_of_day_parse(tc_scanner *in, bool may_be_compact, tc_moment *out, tc_clock_form *form)
{
    const size_t start = (size_t)(in->at - in->start);
    tc_scanned_number hour = tc_scanner_take_number(in, 2);
    int32_t minute, second = 0;
    bool is_padded = true;
    const bool has_colons = tc_scanner_take(in, ':');
    if (hour.digits == 0 || !(has_colons || may_be_compact) ||
        !take_field(in, has_colons, &minute, &is_padded))
        return false;
    *out = (tc_moment){.has_clock = true};
    *form = (tc_clock_form){.has_short_hour = hour.digits == 1};
    form->has_seconds = has_colons ? tc_scanner_take(in, ':') : tc_scanner_at_digit(in);
    if (form->has_seconds &&
        !(take_field(in, has_colons, &second, &is_padded) && take_fraction(in, &out->nanos, form)))
        return false;
    form->clock_at = has_colons && is_padded ? start : 0;
    form->suffix_at = (size_t)(in->at - in->start);
    form->hours = take_half_of_day(in);
    if (form->hours != TC_HOURS_24) {
        if (hour.value > 12)
            return false;
        hour.value = hour.value % 12 + (form->hours == TC_HOURS_PM ? 12 : 0);
    }
    out->seconds = hour.value * 3600 + minute * 60 + second;
    /* 24:00:00 and a leap second run over into what follows, as in PostgreSQL. */
    const bool is_in_day =
        hour.value < 24 || (out->seconds == TC_SECONDS_PER_DAY && out->nanos == 0);
    return is_in_day && minute < 60 && second <= 60 && take_zone(in, out, form);
}

bool tc_clock_time_parse(tc_type type, const char *text, size_t length, const tc_zone *zone,
                         void *out)
{
    (void)type, (void)zone;
    tc_scanner in = tc_scanner_of(text, length);
    tc_moment moment;
    tc_clock_form form;
    if (!tc_time_of_day_parse(&in, true, &moment, &form)) {
        if (!tc_moment_parse(text, length, &moment) || !moment.has_clock)
            return false;
        moment.seconds = tc_floor_mod(moment.seconds, TC_SECONDS_PER_DAY);
    }
    *(int64_t *)out = moment.seconds * TC_MICROS_PER_SECOND + moment.nanos / 1000;
    return *(int64_t *)out <= TC_MICROS_PER_DAY;
}

size_t tc_clock_time_print(tc_type type, const void *value, const tc_zone *zone, char *out)
{
    (void)type, (void)zone;
    const uint64_t micros = *(const uint64_t *)value, seconds = micros / TC_MICROS_PER_SECOND;
    const int length = snprintf(out, TC_PRINT_MAX, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
                                seconds / 3600, seconds / 60 % 60, seconds % 60);
    return (
        size_t)(tc_fraction_print((uint32_t)(micros % TC_MICROS_PER_SECOND) * 1000, out + length) -
                out);
}
