/* The one parser of a time of day, with its fraction and offset, for SQL text and for files. */
#pragma once
#include "base/text/scanner.h"
#include "data/time/calendar.h"

typedef enum {
    TC_HOURS_24,
    TC_HOURS_AM,
    TC_HOURS_PM,
} tc_hours;

/* How a time of day was written. Positions count from the scanner's start. */
typedef struct {
    size_t clock_at;  /* where hh:mm begins; 0 if it has no colons */
    size_t suffix_at; /* where AM, PM or the offset begins, with the space before it */
    bool has_short_hour, has_seconds;
    bool has_nanos;       /* digits finer than microseconds */
    bool has_zone_prefix; /* an offset other than zero follows UTC or GMT, as in GMT+3 */
    tc_hours hours;
} tc_clock_form;

/* Takes the rest of the text: h:mm[:ss[.fraction]], then perhaps AM or PM, then perhaps Z, UTC, GMT
 * or an offset. With `may_be_compact`, 123000 is half past twelve. out->seconds counts from
 * midnight. Digits finer than nanoseconds are dropped. */
bool tc_time_of_day_parse(tc_scanner *in, bool may_be_compact, tc_moment *out, tc_clock_form *form);

/* The parse and print entries of the type TIME. As in PostgreSQL, a date before the time and an
 * offset after it are ignored. */
bool tc_clock_time_parse(tc_type type, const char *text, size_t length, const tc_zone *zone,
                         void *out);
size_t tc_clock_time_print(tc_type type, const void *value, const tc_zone *zone, char *out);
