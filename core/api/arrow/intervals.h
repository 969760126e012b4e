/* The Arrow type in which a column of intervals leaves. Durations are the only kind that pandas and
 * Polars can compute with, but they hold no months. */
#pragma once
#include "data/batch.h"

/* Each holds more intervals than the one before, as far as 292 years go. */
typedef enum {
    TC_INTERVALS_MICROSECONDS,
    TC_INTERVALS_NANOSECONDS,
    TC_INTERVALS_MONTH_DAY_NANO,
} tc_interval_layout;

/* Whether it is INTERVAL or INTERVAL[]. */
bool tc_type_holds_intervals(tc_type type);

/* The first layout, from `least` on, that holds these values of a column of such a type. */
tc_interval_layout tc_interval_layout_for(const tc_vector *column, size_t count,
                                          tc_interval_layout least);

/* In the unit of a layout that holds it. A day is 24 hours. */
int64_t tc_interval_duration(tc_interval value, tc_interval_layout layout);
