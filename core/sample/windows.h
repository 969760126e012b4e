/* How a series is cut into windows, and a walk over those that hold points. */
#pragma once
#include "sample/series.h"

typedef enum {
    TC_CUT_TARGET, /* LTTB's N: buckets with equal numbers of points, all labelled 0 */
    TC_CUT_ROWS,   /* by row number; labelled by index */
    TC_CUT_TIME,   /* labelled by start */
    TC_CUT_WIDTH,  /* equal parts of the series' own span of time; labelled by index */
} tc_cut;

/* A row's position is its number for TC_CUT_ROWS, and its time in ticks for TC_CUT_TIME. */
typedef struct {
    tc_cut cut;
    int64_t count;       /* N, at least 3, or WIDTH, at least 1 */
    int64_t size, slide; /* positive */
    int64_t origin;      /* 0 for rows */
    int64_t scale;       /* ticks in one unit of the time column */
} tc_windows;

static inline bool tc_windows_overlap(const tc_windows *windows)
{
    return windows->slide < windows->size;
}

/* The times from `first` to `last`, between two neighbouring edges of time windows. They all lie
 * in the same windows. */
typedef struct {
    int64_t first, last;
} tc_pane;

tc_pane tc_windows_pane(const tc_windows *windows, int64_t time);

/* Whether every time window that holds `time` has both edges within 64 bits. A walk needs this of
 * its first and last row; it then holds for all between. */
bool tc_windows_fit(const tc_windows *windows, int64_t time);

/* The rows [first, end), of which the first is a point. Empty after the last window. */
typedef struct {
    int64_t label;
    uint64_t first, end;
} tc_window;

/* A plain value: a copy walks on by itself. */
typedef struct {
    const tc_windows *windows;
    uint64_t row, end; /* the rows that later windows may hold */
    union {
        struct {
            __int128_t start; /* no later window starts before it */
            uint64_t reached; /* where the last window ended */
            uint64_t advance; /* and how far that was past the one before */
        } sliding;
        struct {
            uint64_t buckets, quotient, remainder, carry;
            bool has_nulls;
        } target;
        struct {
            int64_t first_time;
            uint64_t duration, last_rows;
        } width;
    };
} tc_walk;

/* A walk over the rows [first, end), for any cut but TC_CUT_TARGET. */
TC_MUST_CHECK tc_status tc_walk_start(tc_walk *walk, const tc_windows *windows, tc_series *series,
                                      uint64_t first, uint64_t end, tc_error *err);
/* Deals the `points` in the rows [first, end) into N - 2 buckets, or one each if they are fewer. */
void tc_walk_start_target(tc_walk *walk, const tc_windows *windows, uint64_t first, uint64_t end,
                          uint64_t points);
TC_MUST_CHECK tc_status tc_walk_next(tc_walk *walk, tc_series *series, tc_window *out,
                                     tc_error *err);

/* For row and time windows: the last point that lies in any, as the only row of the latest window
 * that holds it. There must be one. */
TC_MUST_CHECK tc_status tc_windows_last_point(const tc_windows *windows, tc_series *series,
                                              tc_window *out, tc_error *err);
