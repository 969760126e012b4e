#include "api/arrow/intervals.h"

#include "data/time/calendar.h"
#include "data/types/array.h"

#define NANOS_PER_MICRO 1000

bool tc_type_holds_intervals(tc_type type)
{
    return (type.id == TC_TYPE_ARRAY ? tc_element_type(type) : type).id == TC_TYPE_INTERVAL;
}

static __int128_t nanos_of(tc_interval value)
{
    return (__int128_t)value.days * TC_NANOS_PER_DAY + value.nanos;
}

static tc_interval_layout widen(tc_interval_layout least, tc_interval value)
{
    const __int128_t nanos = nanos_of(value);
    /* NumPy takes the least 64-bit number for a missing value. */
    if (value.months != 0 || nanos > INT64_MAX || nanos <= INT64_MIN)
        return TC_INTERVALS_MONTH_DAY_NANO;
    return nanos % NANOS_PER_MICRO ? TC_MAX(least, TC_INTERVALS_NANOSECONDS) : least;
}

tc_interval_layout tc_interval_layout_for(const tc_vector *column, size_t count,
                                          tc_interval_layout least)
{
    for (size_t i = 0; i < count; i++) {
        if (tc_vector_is_null(column, i))
            continue;
        if (column->type.id == TC_TYPE_INTERVAL) {
            least = widen(least, ((const tc_interval *)column->values)[i]);
            continue;
        }
        const tc_array array = tc_array_open(column->type, tc_vector_at(column, i));
        tc_interval item;
        for (size_t j = 0; j < array.count; j++)
            if (tc_array_get(&array, j, &item))
                least = widen(least, item);
    }
    return least;
}

int64_t tc_interval_duration(tc_interval value, tc_interval_layout layout)
{
    const int64_t nanos = (int64_t)nanos_of(value);
    return layout == TC_INTERVALS_MICROSECONDS ? nanos / NANOS_PER_MICRO : nanos;
}
