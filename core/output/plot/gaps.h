/* Where a line breaks when the user has not said how long a gap is. */
#pragma once
#include "output/plot/chart.h"

/* A gap is more than this many times a usual distance, or at least this many rows of NULLs. */
#define TC_GAP_FACTOR 4

/* The share of the time axis that a gap must exceed, once the chart has its first and last time. */
double tc_gap_least(const tc_chart *chart, const tc_plot_spec *spec);
/* Whether one lies between the point at `index` and the next, which must exist. */
bool tc_gap_follows(const tc_chart_line *line, size_t index, double least);
