/* Dividing a chart into panels, and choosing the axes. */
#pragma once
#include "output/plot/chart.h"
#include "output/plot/ticks.h"

#define TC_PANEL_MOST_QUANTITIES 6

typedef struct {
    uint32_t quantities[TC_PANEL_MOST_QUANTITIES];
    size_t count;
    tc_range values;
} tc_panel;

/* Quantities of one scale share a panel, unless colours are needed for partitions. Returns how
 * many panels there are, at least 1; *left_out counts the quantities that found no room. Those
 * without values get none. */
size_t tc_panels_arrange(const tc_chart *chart, tc_panel panels[TC_PLOT_MOST_PANELS],
                         size_t *left_out);

/* Its ends lie a little beyond the values. */
typedef struct {
    long double low, high;
    tc_ticks ticks;
} tc_value_axis;

void tc_value_axis_choose(tc_range values, size_t most_ticks, tc_value_axis *out);

/* Ticks between the chart's first and last time, which are of type `type`. Returns whether they
 * are on the clock of `zone`. */
bool tc_time_axis_choose(const tc_chart *chart, tc_type type, int64_t epoch_unit,
                         const tc_zone *zone, size_t most_ticks, tc_ticks *out);
