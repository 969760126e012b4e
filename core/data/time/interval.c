#include "data/time/interval.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "data/time/calendar.h"

#define NANOS_PER_MINUTE (60 * TC_NANOS_PER_SECOND)
#define NANOS_PER_HOUR (60 * NANOS_PER_MINUTE)
#define MOST_DIGITS 22 /* so that digits times any unit fit in 128 bits */

typedef struct {
    const char *names[5];
    tc_interval size;
} unit;

enum {
    YEAR,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND
};

static const unit units[] = {
    [YEAR] = {{"y", "yr", "yrs", "year", "years"}, {.months = 12}},
    [MONTH] = {{"mo", "mon", "mons", "month", "months"}, {.months = 1}},
    [WEEK] = {{"w", "week", "weeks"}, {.days = 7}},
    [DAY] = {{"d", "day", "days"}, {.days = 1}},
    [HOUR] = {{"h", "hr", "hrs", "hour", "hours"}, {.nanos = NANOS_PER_HOUR}},
    [MINUTE] = {{"m", "min", "mins", "minute", "minutes"}, {.nanos = NANOS_PER_MINUTE}},
    [SECOND] = {{"s", "sec", "secs", "second", "seconds"}, {.nanos = TC_NANOS_PER_SECOND}},
    {{"ms", "msec", "msecs", "millisecond", "milliseconds"}, {.nanos = 1000000}},
    {{"us", "usec", "usecs", "microsecond", "microseconds"}, {.nanos = 1000}},
    {{"ns", "nsec", "nsecs", "nanosecond", "nanoseconds"}, {.nanos = 1}},
};

typedef struct {
    const char *at, *end;
    __int128_t months, days, nanos;
} reading;

/* digits / scale, where the scale is a power of ten. */
typedef struct {
    __int128_t digits, scale;
    bool is_negative;
} amount;

static bool accept(reading *in, char lower)
{
    const bool found = in->at < in->end && strncasecmp(in->at, &lower, 1) == 0;
    in->at += found;
    return found;
}

static bool skip_spaces(reading *in)
{
    while (accept(in, ' ') || accept(in, ','))
        continue;
    return in->at < in->end;
}

static bool read_amount(reading *in, amount *out)
{
    *out = (amount){.scale = 1, .is_negative = accept(in, '-')};
    if (!out->is_negative)
        accept(in, '+');
    int count = 0;
    for (bool in_fraction = false;; count++) {
        in_fraction = in_fraction || accept(in, '.');
        if (in->at == in->end || *in->at < '0' || *in->at > '9')
            return count > 0;
        if (count == MOST_DIGITS)
            return false;
        out->digits = out->digits * 10 + (*in->at++ - '0');
        out->scale *= in_fraction ? 10 : 1;
    }
}

/* Halves go to the even neighbour. */
static __int128_t divide_rounded(__int128_t value, __int128_t divisor)
{
    const __int128_t whole = value / divisor, rest = value % divisor;
    const __int128_t twice = 2 * (rest < 0 ? -rest : rest);
    const bool goes_away = twice > divisor || (twice == divisor && whole % 2 != 0);
    return !goes_away ? whole : value < 0 ? whole - 1 : whole + 1;
}

/* As in PostgreSQL, a fraction of a year is rounded to months, one of a month or a week runs over
 * into days, and one of a day into the time, which is rounded to nanoseconds. */
static bool add(reading *in, amount number, const unit *of)
{
    const __int128_t digits = number.is_negative ? -number.digits : number.digits;
    __int128_t months = digits * of->size.months;
    if (of == &units[YEAR])
        months = divide_rounded(months, number.scale) * number.scale;
    const __int128_t days = digits * of->size.days + months % number.scale * TC_DAYS_PER_MONTH;
    const __int128_t day_nanos = divide_rounded(days * TC_NANOS_PER_DAY, number.scale);
    const __int128_t nanos = digits * of->size.nanos;
    in->months += months / number.scale;
    in->days += day_nanos / TC_NANOS_PER_DAY;
    in->nanos += day_nanos % TC_NANOS_PER_DAY + divide_rounded(nanos, number.scale);
    return (of->size.nanos != 1 || nanos % number.scale == 0) &&
           in->nanos >= -((__int128_t)1 << 100) && in->nanos <= (__int128_t)1 << 100;
}

static const unit *find_unit(const char *word, size_t length)
{
    for (size_t i = 0; i < TC_COUNT(units); i++)
        for (size_t j = 0; j < TC_COUNT(units[i].names) && units[i].names[j]; j++)
            if (strlen(units[i].names[j]) == length &&
                !strncasecmp(word, units[i].names[j], length))
                return &units[i];
    return NULL;
}

static const unit *read_unit(reading *in)
{
    const char *word = in->at;
    while (in->at < in->end && (*in->at | 32) >= 'a' && (*in->at | 32) <= 'z')
        in->at++;
    return find_unit(word, (size_t)(in->at - word));
}

/* The rest of hh:mm[:ss], whose sign covers all of it. As in PostgreSQL, two parts with a fraction,
 * such as 1:30.5, are minutes and seconds. */
static bool read_clock(reading *in, amount first)
{
    amount parts[3];
    parts[0] = first;
    size_t count = 1;
    do {
        if (!read_amount(in, &parts[count]) || parts[count].is_negative)
            return false;
    } while (++count < TC_COUNT(parts) && accept(in, ':'));
    const unit *of = &units[count == 2 && parts[1].scale > 1 ? MINUTE : HOUR];
    for (amount *part = parts; part < parts + count; part++, of++) {
        part->is_negative = first.is_negative;
        if ((part > parts && part->digits >= 60 * part->scale) || !add(in, *part, of))
            return false;
    }
    return true;
}

static bool read_terms(reading *in)
{
    /* In -1h30m the sign covers both parts. */
    bool is_joined_to_negative = false;
    do {
        amount number;
        if (!read_amount(in, &number))
            return false;
        number.is_negative |= is_joined_to_negative;
        if (accept(in, ':')) {
            if (!read_clock(in, number))
                return false;
            continue;
        }
        const unit *of = skip_spaces(in) ? read_unit(in) : &units[SECOND];
        if (!of || !add(in, number, of))
            return false;
        is_joined_to_negative =
            number.is_negative && in->at < in->end && *in->at >= '0' && *in->at <= '9';
    } while (skip_spaces(in));
    return true;
}

/* What follows the P. */
static bool read_iso(reading *in)
{
    bool in_time = false;
    do {
        amount number;
        in_time = in_time || accept(in, 't');
        if (!read_amount(in, &number) || in->at == in->end)
            return false;
        if (in_time && accept(in, ':'))
            return read_clock(in, number) && in->at == in->end;
        const unit *of = find_unit(in->at++, 1);
        if (of == &units[MINUTE] && !in_time)
            of = &units[MONTH];
        if (!of || (of->size.nanos != 0) != in_time || !add(in, number, of))
            return false;
    } while (in->at < in->end);
    return true;
}

bool tc_interval_parse(const char *text, size_t length, tc_interval *out)
{
    const bool is_ago = length > 4 && strncasecmp(text + length - 4, " ago", 4) == 0;
    reading in = {.at = text, .end = text + length - (is_ago ? 4 : 0)};
    if (!(accept(&in, 'p') ? read_iso(&in) : read_terms(&in)))
        return false;
    const int sign = is_ago ? -1 : 1;
    return !__builtin_add_overflow(sign * in.months, 0, &out->months) &&
           !__builtin_add_overflow(sign * in.days, 0, &out->days) &&
           !__builtin_add_overflow(sign * in.nanos, 0, &out->nanos);
}

size_t tc_interval_print(const tc_interval *interval, char *out)
{
    const int32_t counts[] = {interval->months / 12, interval->months % 12, interval->days};
    static const char *const names[] = {"year", "mon", "day"};
    char *at = out, *const end = out + TC_PRINT_MAX;
    bool after_negative = false;
    for (size_t i = 0; i < TC_COUNT(counts); i++) {
        if (counts[i] == 0)
            continue;
        at += snprintf(at, (size_t)(end - at), "%s%s%" PRId32 " %s%s", at > out ? " " : "",
                       after_negative && counts[i] > 0 ? "+" : "", counts[i], names[i],
                       counts[i] == 1 ? "" : "s");
        after_negative = counts[i] < 0;
    }
    if (interval->nanos == 0 && at > out)
        return (size_t)(at - out);

    const int64_t seconds = llabs(interval->nanos / TC_NANOS_PER_SECOND);
    const char *sign = interval->nanos < 0 ? "-" : after_negative ? "+" : "";
    at += snprintf(at, (size_t)(end - at), "%s%s%02" PRId64 ":%02" PRId64 ":%02" PRId64,
                   at > out ? " " : "", sign, seconds / 3600, seconds / 60 % 60, seconds % 60);
    at = tc_fraction_print((uint32_t)llabs(interval->nanos % TC_NANOS_PER_SECOND), at);
    return (size_t)(at - out);
}

__int128_t tc_interval_nanos(const tc_interval *interval)
{
    const int64_t days = (int64_t)interval->months * TC_DAYS_PER_MONTH + interval->days;
    return (__int128_t)days * TC_NANOS_PER_DAY + interval->nanos;
}
