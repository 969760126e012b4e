/* A pane is the rows between two neighbouring edges of windows. A position is what the windows are
 * cut by: a row's time, its number, or the number of its point. */
#include "sample/prefetch.h"

#define NO_ROW UINT64_MAX

typedef struct {
    const tc_prefetcher *prefetcher;
    tc_series *series;
    tc_windows windows;
    bool wants_extremes;
    uint64_t points;    /* of the series, for TC_CUT_TARGET */
    int64_t first_time; /* and for TC_CUT_WIDTH */
    uint64_t duration;

    uint64_t points_passed;
    int64_t pane_last; /* position */
    bool lacks_first_point;
    uint64_t last_row; /* of the last chunk with a point */
    int64_t last_time;
    uint64_t low_row, high_row; /* of the pane's lowest and highest chunk */
    double low, high;
} edge_search;

static void request(const edge_search *search, uint64_t row)
{
    if (row != NO_ROW)
        search->prefetcher->request(search->prefetcher->self, row);
}

/* The last position of the pane that holds `position`. */
static int64_t pane_last(const edge_search *search, int64_t position)
{
    const uint64_t count = (uint64_t)search->windows.count;
    if (search->windows.cut == TC_CUT_TARGET) {
        if (position == 0 || search->points <= count)
            return position;
        const __uint128_t bucket = ((__uint128_t)position * (count - 2) - 1) / (search->points - 2);
        return (int64_t)((bucket + 1) * (search->points - 2) / (count - 2));
    }
    if (search->windows.cut != TC_CUT_WIDTH)
        return tc_windows_pane(&search->windows, position).last;
    const uint64_t origin = (uint64_t)search->first_time, duration = TC_MAX(search->duration, 1);
    const __uint128_t index = (__uint128_t)((uint64_t)position - origin) * count / duration;
    if (index + 1 >= count)
        return INT64_MAX;
    return (int64_t)(origin + (uint64_t)(((index + 1) * duration + count - 1) / count) - 1);
}

/* Only rows outside chunks are read for this, and those are at hand. */
static tc_status find_times(tc_series *series, const tc_chunk_view *view, tc_pane *out,
                            tc_error *err)
{
    if (view->chunk) {
        *out = (tc_pane){view->chunk->first_time, view->chunk->last_time};
        return TC_OK;
    }
    TC_TRY(tc_series_time(series, view->first, &out->first, err));
    return tc_series_time(series, view->end - 1, &out->last, err);
}

static tc_status measure_duration(edge_search *search, tc_error *err)
{
    tc_series *series = search->series;
    tc_chunk_view view;
    tc_pane head, tail;
    TC_TRY(series->peek(series, 0, &view, err));
    TC_TRY(find_times(series, &view, &head, err));
    TC_TRY(series->peek(series, series->rows - 1, &view, err));
    TC_TRY(find_times(series, &view, &tail, err));
    search->first_time = head.first;
    search->duration = (uint64_t)tail.last - (uint64_t)head.first;
    return TC_OK;
}

/* Exactly for TC_CUT_TARGET, whose count has read the chunks without statistics already. */
static tc_status count_points(const edge_search *search, const tc_chunk_view *view, uint64_t *out,
                              tc_error *err)
{
    const tc_series_span *span = &search->series->span;
    *out = view->stats ? view->stats->points : view->end - view->first;
    if (view->stats || search->windows.cut != TC_CUT_TARGET)
        return TC_OK;
    TC_TRY(tc_series_seek(search->series, view->first, err));
    for (uint64_t row = view->first; span->values.nulls && row < view->end; row++)
        *out -= span->values.nulls[row - span->first];
    return TC_OK;
}

static void close_pane(edge_search *search)
{
    request(search, search->low_row);
    request(search, search->high_row);
    search->low_row = search->high_row = NO_ROW;
}

static void note_extremes(edge_search *search, const tc_chunk_view *view)
{
    if (search->low_row == NO_ROW || view->stats->low < search->low) {
        search->low = view->stats->low;
        search->low_row = view->first;
    }
    if (search->high_row == NO_ROW || view->stats->high > search->high) {
        search->high = view->stats->high;
        search->high_row = view->first;
    }
}

static void pass_view(edge_search *search, const tc_chunk_view *view, tc_pane positions,
                      uint64_t points)
{
    const bool has_nulls = points < view->end - view->first;
    if (view->first == 0 || positions.last > search->pane_last) {
        if (has_nulls || positions.first > search->pane_last)
            request(search, search->last_row);
        close_pane(search);
        request(search, view->first);
        search->pane_last = pane_last(search, positions.last);
        search->lacks_first_point = has_nulls;
    } else if (!view->stats || (search->lacks_first_point && points > 0)) {
        request(search, view->first);
        search->lacks_first_point = false;
    } else if (search->wants_extremes && view->stats->finite > 0) {
        note_extremes(search, view);
    }
}

static void look_for_gap(const edge_search *search, const tc_chunk_view *view, tc_pane times,
                         uint64_t points, uint64_t gap)
{
    if (search->last_row != NO_ROW && (uint64_t)times.first - (uint64_t)search->last_time > gap) {
        request(search, search->last_row);
        request(search, view->first);
    }
    if (view->chunk && (points < view->chunk->rows || view->chunk->largest_step > gap))
        request(search, view->first);
}

static tc_status visit(edge_search *search, const tc_chunk_view *view, uint64_t gap, tc_error *err)
{
    const tc_cut cut = search->windows.cut;
    tc_pane times;
    uint64_t points;
    TC_TRY(find_times(search->series, view, &times, err));
    TC_TRY(count_points(search, view, &points, err));
    const uint64_t first = cut == TC_CUT_ROWS ? view->first : search->points_passed;
    const uint64_t end = cut == TC_CUT_ROWS ? view->end : first + points;
    if (cut == TC_CUT_TIME || cut == TC_CUT_WIDTH)
        pass_view(search, view, times, points);
    else if (end > first)
        pass_view(search, view, (tc_pane){(int64_t)first, (int64_t)end - 1}, points);
    if (points == 0)
        return TC_OK;
    if (gap > 0)
        look_for_gap(search, view, times, points, gap);
    search->points_passed += points;
    search->last_row = view->first;
    search->last_time = times.last;
    return TC_OK;
}

tc_status tc_prefetch_edges(const tc_sampling_method *method, const tc_windows *windows,
                            uint64_t gap, tc_series *series, const tc_prefetcher *prefetcher,
                            tc_error *err)
{
    edge_search search = {.prefetcher = prefetcher,
                          .series = series,
                          .windows = *windows,
                          .wants_extremes = method == &tc_m4,
                          .pane_last = INT64_MIN,
                          .last_row = NO_ROW,
                          .low_row = NO_ROW,
                          .high_row = NO_ROW};
    if (windows->cut == TC_CUT_ROWS)
        search.windows.scale = 1;
    if (windows->cut == TC_CUT_TARGET)
        TC_TRY(tc_series_count_points(series, &search.points, err));
    if (windows->cut == TC_CUT_WIDTH)
        TC_TRY(measure_duration(&search, err));
    tc_chunk_view view;
    for (uint64_t row = 0; row < series->rows; row = view.end) {
        TC_TRY(series->peek(series, row, &view, err));
        TC_TRY(visit(&search, &view, gap, err));
    }
    close_pane(&search);
    request(&search, search.last_row);
    request(&search, series->rows - 1);
    return TC_OK;
}
