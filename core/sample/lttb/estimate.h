/* A bucket's triangle areas in doubles, with a proven bound on their error. */
#pragma once
#include <float.h>
#include <math.h>

#include "sample/lttb/argmax.h"

typedef struct {
    __int128_t time_sum; /* St */
    double run, rise;    /* St and Sv, rounded */
    double level;
    int64_t anchor_time;
    double height, reach; /* the bucket's largest |v| and |t| */
    double blur;          /* how far a value may be from its double: 0 but for huge integers */
    double error;         /* no rounded area is further from the truth; infinite if of no use */
    double floor;         /* the largest true area is known to be at least this */
} tc_estimate;

static inline uint64_t tc_time_distance(int64_t a, int64_t b)
{
    return a < b ? (uint64_t)b - (uint64_t)a : (uint64_t)a - (uint64_t)b;
}

/* Rounded at most twice, and much quicker than a cast. */
static inline double tc_wide_to_double(__int128_t value)
{
    if (value == (int64_t)value)
        return (double)(int64_t)value;
    const __uint128_t size = value < 0 ? -(__uint128_t)value : (__uint128_t)value;
    const double rounded = (double)(uint64_t)(size >> 64) * 0x1p64 + (double)(uint64_t)size;
    return value < 0 ? -rounded : rounded;
}

/* Rounded once. */
static inline double tc_estimate_elapsed(const tc_estimate *estimate, int64_t time)
{
    int64_t elapsed;
    if (!__builtin_sub_overflow(time, estimate->anchor_time, &elapsed))
        return (double)elapsed;
    const double distance = (double)tc_time_distance(time, estimate->anchor_time);
    return time < 0 ? -distance : distance;
}

/* Takes a `rise` that is within slack * 2^-53 of Sv, the sum of `count` terms. */
static inline void tc_estimate_set_rise(tc_estimate *estimate, double rise, double slack,
                                        uint64_t count)
{
    const double run = fabs(estimate->run), reach = estimate->reach;
    const double size = run * estimate->height + fabs(rise) * reach;
    /* The roundings in an area come to at most 6 * 2^-53 * size. Each factor here is larger than
     * needed, which covers errors of errors; DBL_MIN covers this line's underflow. */
    const double error = 0x1p-50 * size + 0x1p-52 * (slack * reach) + DBL_MIN +
                         4 * estimate->blur * (run + (double)(int64_t)count * reach);
    estimate->rise = rise;
    estimate->error = size < 0x1p1000 && error < 0x1p1000 ? error : INFINITY;
}

static inline bool tc_estimate_is_usable(const tc_estimate *estimate)
{
    return estimate->error < INFINITY;
}

static inline tc_area_form tc_estimate_form(const tc_estimate *estimate, const tc_points *points)
{
    const double offset = estimate->rise * tc_estimate_elapsed(estimate, points->times[0]);
    return (tc_area_form){estimate->run, estimate->rise, estimate->level, offset};
}

/* An index in an area's low bits moves the area by less than 2^-43 of itself. The margin is four
 * times that. */
#define TC_TAG_MARGIN 0x1p-41

/* Takes note of a leader's rounded area. */
static inline void tc_estimate_raise_floor(tc_estimate *estimate, double area)
{
    const double proven = area * (1 - TC_TAG_MARGIN) - estimate->error;
    estimate->floor = TC_MAX(estimate->floor, proven);
}

/* A point whose rounded area is below this can neither win nor tie. */
static inline double tc_estimate_threshold(const tc_estimate *estimate)
{
    return estimate->floor - estimate->error;
}

/* The largest rounded area at a corner of the box. An area is the absolute value of a linear
 * function, so no true area within the box exceeds those at the corners. */
static inline double tc_estimate_box(const tc_estimate *estimate, const tc_summary *box)
{
    const double low = estimate->run * (box->low - estimate->level);
    const double high = estimate->run * (box->high - estimate->level);
    const double first = estimate->rise * tc_estimate_elapsed(estimate, box->first_time);
    const double last = estimate->rise * tc_estimate_elapsed(estimate, box->last_time);
    const double above = TC_MAX(low, high) - TC_MIN(first, last);
    const double below = TC_MAX(first, last) - TC_MIN(low, high);
    return TC_MAX(above, below);
}

/* The same for a chunk with statistics, or -1 if it has no finite point. Unless its box is already
 * below `enough`, the corners of its band may give less. */
static inline double tc_estimate_chunk(const tc_estimate *estimate, const tc_chunk_view *view,
                                       double enough)
{
    const tc_chunk_stats *stats = view->stats;
    const tc_summary box = tc_summary_of_chunk(view);
    const double by_box = stats->finite > 0 ? tc_estimate_box(estimate, &box) : -1;
    if (by_box < enough || stats->below == stats->above)
        return by_box;
    const double unit = (stats->high - stats->low) * TC_BAND_UNIT;
    const double floor = stats->low - estimate->level;
    double by_band = 0;
    for (int is_last = 0; is_last < 2; is_last++) {
        const double tilt = is_last ? stats->tilt : 0;
        const double drift =
            estimate->rise *
            tc_estimate_elapsed(estimate, is_last ? box.last_time : box.first_time);
        const double low = fabs(estimate->run * (floor + (stats->below + tilt) * unit) - drift);
        const double high = fabs(estimate->run * (floor + (stats->above + tilt) * unit) - drift);
        by_band = TC_MAX(by_band, TC_MAX(low, high));
    }
    return TC_MIN(by_box, by_band);
}

/* Whether these rows may hold the pick, as far as their statistics tell. */
static inline bool tc_estimate_admits(const tc_estimate *estimate, const tc_chunk_view *view)
{
    if (!view->stats || !tc_estimate_is_usable(estimate))
        return true;
    const double threshold = tc_estimate_threshold(estimate);
    return tc_estimate_chunk(estimate, view, threshold) >= threshold;
}

/* Finds the argmax in exact arithmetic, where the estimate left more than one candidate. */
TC_MUST_CHECK tc_status tc_argmax_find_exact(const tc_argmax *argmax, tc_estimate *estimate,
                                             tc_point *out, tc_error *err);
/* The same for integers of more than 8 bytes. */
TC_MUST_CHECK tc_status tc_argmax_find_exact_wide(const tc_argmax *argmax,
                                                  const tc_estimate *estimate, tc_point *out,
                                                  tc_error *err);
