#include "output/plot/axes.h"

#include <math.h>

#include "data/time/calendar.h"

/* A line keeps at least this share of the height that a panel of its own would give it. */
#define LEAST_SHARE 0.7L

static long double extent(tc_range range)
{
    return (long double)range.high - range.low;
}

static tc_range joined(tc_range a, tc_range b)
{
    return (tc_range){TC_MIN(a.low, b.low), TC_MAX(a.high, b.high)};
}

static bool fits(const tc_chart *chart, const tc_panel *panel, tc_range range)
{
    const long double least = LEAST_SHARE * extent(joined(panel->values, range));
    bool all_fit = panel->count < TC_PANEL_MOST_QUANTITIES && extent(range) >= least;
    for (size_t i = 0; i < panel->count; i++)
        all_fit &= extent(chart->quantities[panel->quantities[i]].range) >= least;
    return all_fit;
}

size_t tc_panels_arrange(const tc_chart *chart, tc_panel panels[TC_PLOT_MOST_PANELS],
                         size_t *left_out)
{
    const tc_panel empty = {.values = {INFINITY, -INFINITY}};
    size_t count = 0;
    *left_out = 0;
    panels[0] = empty;
    for (uint32_t quantity = 0; quantity < chart->quantity_count; quantity++) {
        const tc_range range = chart->quantities[quantity].range;
        if (range.low > range.high)
            continue;
        size_t i = chart->partition_count > 1 ? count : 0;
        while (i < count && !fits(chart, &panels[i], range))
            i++;
        if (i == TC_PLOT_MOST_PANELS) {
            ++*left_out;
            continue;
        }
        if (i == count)
            panels[count++] = empty;
        panels[i].quantities[panels[i].count++] = quantity;
        panels[i].values = joined(panels[i].values, range);
    }
    return TC_MAX(count, 1);
}

void tc_value_axis_choose(tc_range values, size_t most_ticks, tc_value_axis *out)
{
    if (values.low > values.high) {
        *out = (tc_value_axis){.low = 0, .high = 1};
        return;
    }
    const long double size = TC_MAX(fabs(values.low), fabs(values.high));
    long double margin = extent(values) * 0.05L;
    /* Values that differ only by rounding are a flat line. */
    if (extent(values) <= size * 1e-14L)
        margin = size > 0 ? size * 0.1L : 1;
    out->low = values.low - margin;
    out->high = values.high + margin;
    /* A step can be 2.5 times the ideal, which may leave a lone tick and so no scale. */
    do
        tc_number_ticks(out->low, out->high, 0, most_ticks, &out->ticks);
    while (out->ticks.count < 3 && ++most_ticks <= TC_MOST_TICKS);
}

bool tc_time_axis_choose(const tc_chart *chart, tc_type type, int64_t epoch_unit,
                         const tc_zone *zone, size_t most_ticks, tc_ticks *out)
{
    const tc_family family = tc_type_of(type)->family;
    const int64_t unit = family == TC_FAMILY_TIME ? tc_nanos_per_unit(type) : epoch_unit;
    const bool is_instant = type.id == TC_TYPE_TIMESTAMPTZ || (family != TC_FAMILY_TIME && unit);
    const bool is_whole = family != TC_FAMILY_FLOAT && type.scale == 0;
    const bool is_lone = chart->first == chart->last;
    out->count = 0;
    if (chart->first > chart->last)
        return false;

    /* A lone time stands in the middle of a short axis. */
    const long double farthest = TC_MAX(fabsl(chart->first), fabsl(chart->last)) * unit;
    if (unit == 0 || farthest > 1e6L * 366 * TC_NANOS_PER_DAY) {
        const long double reach = is_lone ? TC_MAX(1, fabsl(chart->first) * 1e-9L) : 0;
        tc_number_ticks(chart->first - reach, chart->last + reach, is_whole, most_ticks, out);
        return false;
    }
    const __int128_t low = (__int128_t)(chart->first * unit),
                     high = (__int128_t)(chart->last * unit);
    const int64_t reach = low == high ? TC_MAX(unit, 60 * TC_NANOS_PER_SECOND) : 0;
    tc_time_ticks(low - reach, high + reach, is_whole ? unit : 1, is_instant ? zone : NULL,
                  most_ticks, out);
    return is_instant;
}
