/* The usual distance is the upper quartile of the distances around. So each line has its own
 * measure, which follows a change of rate, and which the uneven picks of a sampler do not mislead.
 * The explorer's gaps.js does the like. */
#include "output/plot/gaps.h"

#define NEIGHBOURS 8 /* on each side */
#define LEAST_VISIBLE (1.0 / 300)

double tc_gap_least(const tc_chart *chart, const tc_plot_spec *spec)
{
    const long double span = chart->last - chart->first;
    if (spec->window_count)
        return TC_MAX(LEAST_VISIBLE, 1 / (double)spec->window_count);
    return TC_MAX(LEAST_VISIBLE, span > 0 ? (double)(spec->window_length / span) : 0);
}

static double distance_after(const tc_chart_line *line, size_t index)
{
    return line->points[index + 1].x - line->points[index].x;
}

bool tc_gap_follows(const tc_chart_line *line, size_t index, double least)
{
    const double distance = distance_after(line, index);
    if (distance <= least)
        return false;
    const size_t last = TC_MIN(index + NEIGHBOURS, line->count - 2);
    size_t around = 0, alike = 0;
    for (size_t i = index - TC_MIN(index, NEIGHBOURS); i <= last; i++) {
        const double other = i == index ? 0 : distance_after(line, i);
        around += other > 0;
        /* Rounding must not decide about a distance of just four steps. */
        alike += other * TC_GAP_FACTOR >= distance * (1 - 1e-9);
    }
    return 4 * alike < around;
}
