/* The marks on an axis, at round numbers or at round times. */
#pragma once
#include <stddef.h>

#include "data/time/time_zone.h"

#define TC_MOST_TICKS 16

typedef struct {
    double at; /* from 0 at the low end to 1 at the high one */
    char label[40];
    char context[40]; /* the larger unit, such as an hour's day; empty unless it changed */
} tc_tick;

typedef struct {
    size_t count;
    tc_tick items[TC_MOST_TICKS];
} tc_ticks;

/* For both, low < high, and `most` is from 3 to TC_MOST_TICKS. */

/* No two ticks are closer than `least_step`. */
void tc_number_ticks(long double low, long double high, long double least_step, size_t most,
                     tc_ticks *out);

/* In nanoseconds since the epoch; the ticks are round on the zone's wall clock. */
void tc_time_ticks(__int128_t low, __int128_t high, int64_t least_step, const tc_zone *zone,
                   size_t most, tc_ticks *out);
