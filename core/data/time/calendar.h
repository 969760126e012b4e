/* Dates, timestamps and intervals in the proleptic Gregorian calendar: arithmetic and text. */
#pragma once
#include "data/type.h"

#define TC_MICROS_PER_SECOND INT64_C(1000000)
#define TC_NANOS_PER_SECOND INT64_C(1000000000)
#define TC_SECONDS_PER_DAY INT64_C(86400)
#define TC_MICROS_PER_DAY (TC_SECONDS_PER_DAY * TC_MICROS_PER_SECOND)
#define TC_NANOS_PER_DAY (TC_SECONDS_PER_DAY * TC_NANOS_PER_SECOND)

/* The length of the unit that a date, time or timestamp type counts in. */
static inline int64_t tc_nanos_per_unit(tc_type type)
{
    if (type.id == TC_TYPE_DATE)
        return TC_NANOS_PER_DAY;
    return type.id == TC_TYPE_TIMESTAMP_NS ? 1 : TC_NANOS_PER_SECOND / TC_MICROS_PER_SECOND;
}

static inline int64_t tc_units_per_day(tc_type type)
{
    if (type.id == TC_TYPE_DATE)
        return 1;
    return type.id == TC_TYPE_TIMESTAMP_NS ? TC_NANOS_PER_DAY : TC_MICROS_PER_DAY;
}

/* Rounds toward minus infinity; `divisor` is positive. */
static inline int64_t tc_floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t tc_floor_mod(int64_t value, int64_t divisor)
{
    const int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

typedef struct {
    int32_t year, month, day; /* month and day from 1 */
} tc_date;

/* In English and in lower case. The week starts on Monday. */
extern const char *const tc_month_names[12];
extern const char *const tc_weekday_names[7];

int64_t tc_date_to_days(tc_date date);
tc_date tc_date_from_days(int64_t days);
int32_t tc_days_in_month(int32_t year, int32_t month);

/* Whether its year has such a month and day. */
static inline bool tc_date_exists(tc_date date)
{
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           (date.day <= 28 || date.day <= tc_days_in_month(date.year, date.month));
}

/* A time as it was written, before a type is chosen for it. */
typedef struct {
    int64_t seconds; /* on the wall clock, since 1970 */
    int32_t nanos;
    int32_t offset; /* seconds east of UTC, if has_offset */
    bool has_clock, has_offset;
} tc_moment;

/* ISO 8601: a date, then optionally T or a space, hh:mm[:ss[.fraction]], and Z or an offset. */
bool tc_moment_parse(const char *text, size_t length, tc_moment *out);
/* Stores it as a value of a time type; false if out of range. `zone` places a TIMESTAMPTZ that
 * has no offset, and gives the wall clock of a timestamp of another type that has one. A date
 * without a clock stands for its day's first instant. Digits finer than the type are dropped. */
bool tc_moment_store(const tc_moment *moment, tc_type type, const tc_zone *zone, void *out);

/* As in PostgreSQL, text for a type without a zone is taken as written, whatever its offset. */
static inline void tc_moment_ignore_offset(tc_moment *moment, tc_type type)
{
    if (type.id != TC_TYPE_TIMESTAMPTZ) {
        moment->has_offset = false;
        moment->offset = 0;
    }
}

/* The parse and print entries of the type table. */
bool tc_time_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out);
size_t tc_time_print(tc_type type, const void *value, const tc_zone *zone, char *out);

/* Writes a fraction of a second, such as ".25", or nothing for 0. Returns the end. */
char *tc_fraction_print(uint32_t nanos, char *out);
