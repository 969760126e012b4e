#include "output/plot/ticks.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "data/time/calendar.h"

/* A mantissa of 1, 2 or 5, and a power of ten. */
typedef struct {
    int mantissa, exponent;
} round_step;

static long double step_size(round_step step)
{
    return step.mantissa * powl(10, step.exponent);
}

static round_step round_step_from(long double least)
{
    round_step step = {1, (int)floorl(log10l(least))};
    while (step_size(step) < least * (1 - 1e-9L))
        step = step.mantissa == 5 ? (round_step){1, step.exponent + 1}
                                  : (round_step){step.mantissa == 1 ? 2 : 5, step.exponent};
    return step;
}

static void print_grouped(long double value, int decimals, char *out, size_t size)
{
    char plain[32];
    snprintf(plain, sizeof plain, "%.*Lf", decimals, value);
    const size_t point = strcspn(plain, ".");
    size_t length = 0;
    for (size_t i = 0; plain[i] && length + 2 < size; i++) {
        out[length++] = plain[i];
        if (plain[i] != '-' && i + 1 < point && (point - i - 1) % 3 == 0)
            out[length++] = ',';
    }
    out[length] = '\0';
}

static void label_number(long double value, long double largest, round_step step, tc_tick *tick)
{
    const int decimals = TC_MAX(-step.exponent, 0);
    const int digits = (int)floorl(log10l(largest)) - step.exponent + 1;
    if (step.exponent >= 9 || largest >= 1e15L || largest < 1e-4L)
        snprintf(tick->label, sizeof tick->label, "%.*Lg", TC_MIN(digits + 1, 19), value);
    else if (largest >= 10000)
        print_grouped(value, decimals, tick->label, sizeof tick->label);
    else
        snprintf(tick->label, sizeof tick->label, "%.*Lf", decimals, value);
}

void tc_number_ticks(long double low, long double high, long double least_step, size_t most,
                     tc_ticks *out)
{
    const long double largest = TC_MAX(fabsl(low), fabsl(high)), span = high - low;
    /* Any finer, and neighbouring multiples could not be told apart. */
    const long double finest = TC_MAX(least_step, largest * 1e-17L);
    const round_step step = round_step_from(TC_MAX(span / (long double)(most - 1), finest));
    const long double size = step_size(step), slack = 1e-9L;
    out->count = 0;
    for (int64_t k = llroundl(ceill(low / size - slack));
         (long double)k <= high / size + slack && out->count < most; k++) {
        const long double value = (long double)k * size;
        tc_tick *tick = &out->items[out->count++];
        *tick = (tc_tick){.at = (double)((value - low) / span)};
        label_number(value, largest, step, tick);
    }
}

#define SECOND TC_NANOS_PER_SECOND
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY TC_NANOS_PER_DAY
#define MEAN_MONTH (DAY * 30.44L)

/* One of the two is 0. */
typedef struct {
    int64_t nanos, months;
} time_step;

static time_step time_step_from(long double least)
{
    static const int64_t fixed[] = {SECOND,      2 * SECOND,  5 * SECOND, 10 * SECOND, 15 * SECOND,
                                    30 * SECOND, MINUTE,      2 * MINUTE, 5 * MINUTE,  10 * MINUTE,
                                    15 * MINUTE, 30 * MINUTE, HOUR,       2 * HOUR,    3 * HOUR,
                                    6 * HOUR,    12 * HOUR,   DAY,        2 * DAY,     4 * DAY,
                                    7 * DAY,     14 * DAY};
    static const int64_t months[] = {1, 2, 3, 6, 12};
    if (least <= SECOND)
        return (time_step){.nanos = llroundl(step_size(round_step_from(least)))};
    for (size_t i = 0; i < TC_COUNT(fixed); i++)
        if ((long double)fixed[i] >= least)
            return (time_step){.nanos = fixed[i]};
    for (size_t i = 0; i < TC_COUNT(months); i++)
        if ((long double)months[i] * MEAN_MONTH >= least)
            return (time_step){.months = months[i]};
    return (time_step){.months =
                           12 * llroundl(step_size(round_step_from(least / (12 * MEAN_MONTH))))};
}

static __int128_t floor_div(__int128_t value, int64_t divisor)
{
    assert(divisor > 0);
    return value / divisor - (value % divisor < 0);
}

static __int128_t to_wall(__int128_t instant, const tc_zone *zone)
{
    return instant + tc_zone_offset_at(zone, (int64_t)floor_div(instant, SECOND)) * SECOND;
}

/* Weeks begin on Mondays, and the fifth day of 1970 was one. */
#define FIRST_MONDAY (4 * DAY)

/* The number of the last round time at or before `wall`. */
static __int128_t round_index(time_step step, __int128_t wall)
{
    if (step.nanos)
        return floor_div(wall - FIRST_MONDAY, step.nanos);
    const tc_date date = tc_date_from_days((int64_t)floor_div(wall, DAY));
    return floor_div((int64_t)date.year * 12 + date.month - 1, step.months);
}

static __int128_t round_time(time_step step, __int128_t index)
{
    if (step.nanos)
        return index * step.nanos + FIRST_MONDAY;
    const int64_t month = (int64_t)index * step.months;
    const tc_date date = {(int32_t)tc_floor_div(month, 12), (int32_t)tc_floor_mod(month, 12) + 1,
                          1};
    return (__int128_t)tc_date_to_days(date) * DAY;
}

static void label_clock(int64_t nanos, time_step step, char *out, size_t size)
{
    int length = 5; /* hh:mm */
    if (step.nanos < MINUTE)
        length = step.nanos < SECOND ? 9 : 8;
    for (int64_t unit = SECOND; unit > step.nanos; unit /= 10)
        length++;
    char clock[64];
    snprintf(clock, sizeof clock, "%02d:%02d:%02d.%09d", (int)(nanos / HOUR),
             (int)(nanos / MINUTE % 60), (int)(nanos / SECOND % 60), (int)(nanos % SECOND));
    snprintf(out, size, "%.*s", length, clock);
}

static void label_time(__int128_t wall, time_step step, tc_tick *tick)
{
    static const char names[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                    "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    const __int128_t day = floor_div(wall, DAY);
    const tc_date date = tc_date_from_days((int64_t)day);
    const char *month = names[date.month - 1];
    if (step.months >= 12) {
        snprintf(tick->label, sizeof tick->label, "%d", date.year);
    } else if (step.months) {
        snprintf(tick->label, sizeof tick->label, "%.3s", month);
        snprintf(tick->context, sizeof tick->context, "%d", date.year);
    } else if (step.nanos >= DAY) {
        snprintf(tick->label, sizeof tick->label, "%d %.3s", date.day, month);
        snprintf(tick->context, sizeof tick->context, "%d", date.year);
    } else {
        label_clock((int64_t)(wall - day * DAY), step, tick->label, sizeof tick->label);
        snprintf(tick->context, sizeof tick->context, "%d %.3s %d", date.day, month, date.year);
    }
}

void tc_time_ticks(__int128_t low, __int128_t high, int64_t least_step, const tc_zone *zone,
                   size_t most, tc_ticks *out)
{
    const long double span = (long double)(high - low);
    const time_step step = time_step_from(TC_MAX(span / (long double)(most - 1), least_step));
    /* Short steps run evenly through a clock change; longer ones keep to the wall clock. */
    const bool is_even = step.nanos && step.nanos <= HOUR;
    const __int128_t start = to_wall(low, zone);
    out->count = 0;
    for (__int128_t index = round_index(step, start); out->count < most; index++) {
        const __int128_t wall = round_time(step, index);
        const __int128_t instant =
            wall - (is_even ? start - low
                            : tc_zone_offset_of_wall(zone, (int64_t)(wall / SECOND)) * SECOND);
        if (instant > high)
            break;
        const __int128_t shown = to_wall(instant, zone);
        const bool never_was = !is_even && step.nanos && step.nanos < DAY && shown != wall;
        if (instant < low || never_was)
            continue;
        tc_tick *tick = &out->items[out->count++];
        *tick = (tc_tick){.at = (double)((long double)(instant - low) / span)};
        label_time(shown, step, tick);
    }
    for (size_t i = out->count; i-- > 1;)
        if (strcmp(out->items[i].context, out->items[i - 1].context) == 0)
            out->items[i].context[0] = '\0';
}
