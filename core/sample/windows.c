#include "sample/windows.h"

#include "data/time/calendar.h"

#define BEFORE_ALL_TIME (-((__int128_t)1 << 120))

static bool fits_int64(__int128_t value)
{
    return value == (int64_t)value;
}

/* `divisor` is positive. */
static __int128_t floor_divide(__int128_t value, int64_t divisor)
{
    if (fits_int64(value))
        return tc_floor_div((int64_t)value, divisor);
    return value / divisor - (value % divisor < 0);
}

/* The start of the latest window that starts at or before `position`. */
static __int128_t last_start(const tc_windows *windows, __int128_t position)
{
    return windows->origin +
           floor_divide(position - windows->origin, windows->slide) * windows->slide;
}

/* The start of the earliest window that ends after `position`. */
static __int128_t first_start(const tc_windows *windows, __int128_t position)
{
    return last_start(windows, position - windows->size) + windows->slide;
}

bool tc_windows_fit(const tc_windows *windows, int64_t time)
{
    const __int128_t position = (__int128_t)time * windows->scale;
    if (fits_int64(position - windows->size) && fits_int64(position + windows->size))
        return true;
    if (!fits_int64(position))
        return false;
    const __int128_t first = first_start(windows, position);
    const __int128_t last = last_start(windows, position);
    return first > last || (fits_int64(first) && fits_int64(last + windows->size));
}

/* The earliest value of the time column that is not before `position`. */
static __int128_t time_from(const tc_windows *windows, __int128_t position)
{
    return windows->scale == 1 ? position : -floor_divide(-position, windows->scale);
}

tc_pane tc_windows_pane(const tc_windows *windows, int64_t time)
{
    const __int128_t position = (__int128_t)time * windows->scale;
    __int128_t start = last_start(windows, position), end = start + windows->slide;
    if (windows->size != windows->slide) {
        const __int128_t edge = start + windows->size % windows->slide;
        *(position < edge ? &end : &start) = edge;
    }
    return (tc_pane){(int64_t)TC_MAX(time_from(windows, start), INT64_MIN),
                     (int64_t)TC_MIN(time_from(windows, end) - 1, INT64_MAX)};
}

static tc_status position_of(const tc_windows *windows, tc_series *series, uint64_t row,
                             __int128_t *out, tc_error *err)
{
    *out = row;
    if (windows->cut == TC_CUT_TIME) {
        int64_t time;
        TC_TRY(tc_series_time(series, row, &time, err));
        *out = (__int128_t)time * windows->scale;
    }
    return TC_OK;
}

static int64_t label_of(const tc_windows *windows, __int128_t start)
{
    return windows->cut == TC_CUT_TIME ? (int64_t)start : (int64_t)start / windows->slide;
}

/* The first row from `first` on that is not before `position`, which is above some row's. */
static tc_status find_position(const tc_walk *walk, tc_series *series, uint64_t first,
                               __int128_t position, uint64_t *out, tc_error *err)
{
    const tc_windows *windows = walk->windows;
    if (windows->cut == TC_CUT_ROWS) {
        *out = (uint64_t)TC_MIN(position, (__int128_t)walk->end);
        return TC_OK;
    }
    const __int128_t time = time_from(windows, position);
    if (time > INT64_MAX) {
        *out = walk->end;
        return TC_OK;
    }
    return tc_series_find_time(series, first, walk->end, (int64_t)time, walk->sliding.advance, out,
                               err);
}

/* Moves to the next window that holds a point, and to that point, leaping over empty windows. */
static tc_status enter_sliding(tc_walk *walk, tc_series *series, tc_error *err)
{
    const tc_windows *windows = walk->windows;
    while (walk->row < walk->end) {
        __int128_t position;
        TC_TRY(position_of(windows, series, walk->row, &position, err));
        if (position >= walk->sliding.start + windows->size)
            walk->sliding.start = first_start(windows, position);
        if (position >= walk->sliding.start)
            break;
        TC_TRY(find_position(walk, series, walk->row, walk->sliding.start, &walk->row, err));
        TC_TRY(tc_series_find_point(series, walk->row, walk->end, 0, &walk->row, err));
    }
    return TC_OK;
}

static tc_status next_sliding(tc_walk *walk, tc_series *series, tc_window *out, tc_error *err)
{
    const tc_windows *windows = walk->windows;
    TC_TRY(enter_sliding(walk, series, err));
    out->first = out->end = walk->row;
    if (walk->row == walk->end)
        return TC_OK;

    const uint64_t known = TC_MAX(walk->row, walk->sliding.reached);
    TC_TRY(find_position(walk, series, known, walk->sliding.start + windows->size, &out->end, err));
    out->label = label_of(windows, walk->sliding.start);
    walk->sliding.start += windows->slide;
    walk->sliding.reached = out->end;
    walk->sliding.advance = out->end - known;
    if (!tc_windows_overlap(windows))
        walk->row = out->end;
    return TC_OK;
}

/* Bucket i ends after (i + 1) * points / buckets points; `carry` is that division's remainder. */
static tc_status next_target(tc_walk *walk, tc_series *series, tc_window *out, tc_error *err)
{
    uint64_t points = walk->target.quotient;
    walk->target.carry += walk->target.remainder;
    if (walk->target.carry >= walk->target.buckets) {
        walk->target.carry -= walk->target.buckets;
        points++;
    }
    out->end = walk->row + points;
    if (walk->target.has_nulls)
        TC_TRY(tc_series_find_point(series, walk->row, walk->end, points, &out->end, err));
    walk->row = out->end;
    return TC_OK;
}

static tc_status next_width(tc_walk *walk, tc_series *series, tc_window *out, tc_error *err)
{
    const uint64_t count = (uint64_t)walk->windows->count, duration = walk->width.duration;
    const uint64_t origin = (uint64_t)walk->width.first_time;
    int64_t time;
    TC_TRY(tc_series_time(series, walk->row, &time, err));
    const __uint128_t scaled = (__uint128_t)((uint64_t)time - origin) * count;
    const uint64_t index = duration ? TC_MIN((uint64_t)(scaled / duration), count - 1) : 0;

    out->label = (int64_t)index;
    out->end = walk->end;
    if (duration && index + 1 < count) {
        const uint64_t edge = (uint64_t)(((__uint128_t)(index + 1) * duration + count - 1) / count);
        TC_TRY(tc_series_find_time(series, walk->row, walk->end, (int64_t)(origin + edge),
                                   walk->width.last_rows, &out->end, err));
    }
    walk->width.last_rows = out->end - out->first;
    walk->row = out->end;
    return TC_OK;
}

tc_status tc_walk_next(tc_walk *walk, tc_series *series, tc_window *out, tc_error *err)
{
    const tc_cut cut = walk->windows->cut;
    if (cut != TC_CUT_TARGET || walk->target.has_nulls)
        TC_TRY(tc_series_find_point(series, walk->row, walk->end, 0, &walk->row, err));
    *out = (tc_window){.first = walk->row, .end = walk->row};
    if (walk->row == walk->end)
        return TC_OK;
    if (cut == TC_CUT_TARGET)
        return next_target(walk, series, out, err);
    if (cut == TC_CUT_WIDTH)
        return next_width(walk, series, out, err);
    return next_sliding(walk, series, out, err);
}

tc_status tc_walk_start(tc_walk *walk, const tc_windows *windows, tc_series *series, uint64_t first,
                        uint64_t end, tc_error *err)
{
    *walk = (tc_walk){.windows = windows, .row = TC_MIN(first, end), .end = end};
    if (windows->cut == TC_CUT_TIME)
        walk->sliding.start = BEFORE_ALL_TIME;
    if (windows->cut == TC_CUT_WIDTH && first < end) {
        int64_t last_time;
        TC_TRY(tc_series_time(series, end - 1, &last_time, err));
        TC_TRY(tc_series_time(series, first, &walk->width.first_time, err));
        walk->width.duration = (uint64_t)last_time - (uint64_t)walk->width.first_time;
    }
    return TC_OK;
}

void tc_walk_start_target(tc_walk *walk, const tc_windows *windows, uint64_t first, uint64_t end,
                          uint64_t points)
{
    *walk = (tc_walk){.windows = windows, .row = points ? first : end, .end = end};
    if (points == 0)
        return;
    const uint64_t buckets = TC_MIN((uint64_t)windows->count - 2, points);
    walk->target.buckets = buckets;
    walk->target.quotient = points / buckets;
    walk->target.remainder = points % buckets;
    walk->target.has_nulls = points < end - first;
}

tc_status tc_windows_last_point(const tc_windows *windows, tc_series *series, tc_window *out,
                                tc_error *err)
{
    uint64_t row = series->rows;
    __int128_t position, start;
    do {
        TC_TRY(tc_series_find_last_point(series, 0, row, &row, err));
        TC_TRY(position_of(windows, series, row, &position, err));
        start = last_start(windows, position);
    } while (position >= start + windows->size);
    *out = (tc_window){label_of(windows, start), row, row + 1};
    return TC_OK;
}
