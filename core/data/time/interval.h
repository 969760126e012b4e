/* Intervals as text. */
#pragma once
#include "data/type.h"

/* Where a month must be a number of days, as in PostgreSQL. */
#define TC_DAYS_PER_MONTH 30

/* Reads '1 day 2 hours', '1.5 h', '1h30m', '01:30:00', '3 days ago' and ISO 8601's 'PT10M'.
 * Fails on overflow and on a count of nanoseconds that is not whole. */
bool tc_interval_parse(const char *text, size_t length, tc_interval *out);
/* As PostgreSQL does: "1 year 2 mons 3 days 04:05:06.5". At most TC_PRINT_MAX bytes. */
size_t tc_interval_print(const tc_interval *interval, char *out);
/* For ordering: a month counts as 30 days and a day as 24 hours. */
__int128_t tc_interval_nanos(const tc_interval *interval);
