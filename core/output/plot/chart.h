/* The lines of a plot, gathered from a result and thinned to what a picture can show. */
#pragma once
#include "data/batch/key_table.h"
#include "output/plot/plot.h"

/* Slots across the time axis, each of which keeps at most four of a line's points. */
#define TC_CHART_SLOTS 2048

typedef struct {
    double x; /* from 0 at the chart's first time to 1 at its last */
    double y; /* NaN breaks the line */
} tc_chart_point;

/* Empty while low > high. */
typedef struct {
    double low, high;
} tc_range;

typedef struct {
    uint32_t partition, quantity;
    tc_chart_point *points; /* in time order */
    size_t count, capacity;
    size_t slot_start; /* where the points of the newest slot begin */
    size_t nulls;      /* rows without a value since the last point */
    long double latest;
    bool is_unordered;
} tc_chart_line;

/* What is measured: a column, or a series of the long layout. */
typedef struct {
    const char *name;
    tc_range range;
} tc_quantity;

typedef struct {
    tc_chart_line *lines;
    size_t line_count, line_capacity;
    tc_quantity *quantities;
    size_t quantity_count, quantity_capacity;
    const char **partitions; /* their names */
    size_t partition_count, partition_capacity;
    /* The times at the ends of the axis; first > last while there is none. */
    long double first, last;
    double least_gap;    /* as a share of the axis */
    uint64_t undrawable; /* NaNs and infinities */
    tc_arena names;
} tc_chart;

/* Release the chart whether or not this succeeds. */
TC_MUST_CHECK tc_status tc_chart_gather(tc_chart *chart, tc_context *context, const tc_rows *rows,
                                        const tc_plot_spec *spec, tc_error *err);
void tc_chart_release(tc_chart *chart);
