/* M4 (U. Jugel and others, "M4: A Visualization-Oriented Time Series Data Aggregation", 2014): the
 * first, last, lowest and highest point of each window. NaN and the infinities can be first or
 * last, but are never the lowest or highest, so that a sensor's fault cannot hide a real peak. */
#include <math.h>

#include "data/value.h"
#include "sample/sampler.h"

#define MAX_GROUP 256 /* overlapping windows that share one reading of their rows */

typedef struct {
    uint64_t low_row, high_row;
    int64_t low_key, high_key;
} extremes;

/* Sets the ranks of the `count` rows at `values`, which start with a point. A NULL takes that
 * point's rank, and so never comes first among equals. */
static void rank_rows(const tc_vector *values, size_t count, uint64_t *ranks)
{
    tc_type_of(values->type)->rank(values->values, count, ranks);
    if (!values->nulls)
        return;
    const uint64_t first = ranks[0];
    for (size_t i = 1; i < count; i++)
        ranks[i] = values->nulls[i] ? first : ranks[i];
}

static tc_extremes extremes_of(const tc_kernel *kernel, const tc_vector *values, size_t count)
{
    if (tc_type_of(values->type)->family != TC_FAMILY_FLOAT) {
        uint64_t ranks[TC_POINTS_MAX];
        rank_rows(values, count, ranks);
        return kernel->find_extreme_ranks(ranks, count);
    }
    double room[TC_POINTS_MAX];
    const double *doubles = tc_doubles_of(values, count, room);
    if (!values->nulls || !memchr(values->nulls, 1, count))
        return kernel->find_extreme_doubles(doubles, count);
    for (size_t i = 0; i < count; i++)
        room[i] = values->nulls[i] ? NAN : doubles[i];
    return kernel->find_extreme_doubles(room, count);
}

/* Any key replaces these, except the very highest and lowest, which then are at `first` too. */
static extremes no_extremes(uint64_t first)
{
    return (extremes){first, first, INT64_MAX, INT64_MIN};
}

static void merge(extremes *into, extremes later)
{
    if (later.low_key < into->low_key) {
        into->low_key = later.low_key;
        into->low_row = later.low_row;
    }
    if (later.high_key > into->high_key) {
        into->high_key = later.high_key;
        into->high_row = later.high_row;
    }
}

/* Merges in the rows [row, end), for a type whose ranks say all about its order. */
static tc_status read_extremes(const tc_sampler_scratch *scratch, uint64_t row, uint64_t end,
                               extremes *into, tc_error *err)
{
    tc_series *series = scratch->lanes[0];
    const tc_series_span *span = &series->span;
    while (row < end) {
        TC_TRY(tc_series_find_point(series, row, end, 0, &row, err));
        if (row == end)
            break;
        const tc_vector values = tc_vector_from(&span->values, row - span->first);
        const size_t count = TC_MIN(TC_MIN(end, span->end) - row, TC_POINTS_MAX);
        const tc_extremes found = extremes_of(scratch->kernel, &values, count);
        merge(into, (extremes){row + found.low_at, row + found.high_at, found.low, found.high});
        row += count;
    }
    return TC_OK;
}

/* Rises with the order of finite doubles. */
static int64_t key_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

/* Of a chunk with finite points. Both rows are its first. */
static extremes extremes_of_chunk(const tc_chunk_view *view)
{
    const tc_chunk_stats *stats = view->stats;
    return (extremes){view->first, view->first, key_of(stats->low), key_of(stats->high)};
}

/* The same, but of the chunks with statistics it reads only the lowest and the highest. */
static tc_status extend_by_rank(const tc_sampler_scratch *scratch, uint64_t first, uint64_t end,
                                extremes *into, tc_error *err)
{
    tc_series *series = scratch->lanes[0];
    if (!series->peek || end <= first + TC_POINTS_MAX)
        return read_extremes(scratch, first, end, into, err);
    extremes chosen = no_extremes(end);
    tc_chunk_view view;
    for (uint64_t row = first; row < end; row = view.end) {
        TC_TRY(tc_series_peek(series, row, end, &view, err));
        if (view.stats && view.stats->finite > 0)
            merge(&chosen, extremes_of_chunk(&view));
    }
    for (uint64_t row = first; row < end; row = view.end) {
        TC_TRY(tc_series_peek(series, row, end, &view, err));
        if (!view.stats || row == chosen.low_row || row == chosen.high_row)
            TC_TRY(read_extremes(scratch, row, view.end, into, err));
    }
    return TC_OK;
}

/* The lowest or highest value so far, which must outlast its span. */
typedef struct {
    int direction;
    uint64_t *row;
    bool is_set;
    tc_value value;
    tc_buffer bytes; /* of a long string */
} extreme;

static tc_status update_extreme(extreme *self, const tc_series_span *span, uint64_t first,
                                uint64_t end, tc_error *err)
{
    const tc_type_info *type = tc_type_of(span->values.type);
    const void *best = self->is_set ? &self->value.as : NULL;
    for (uint64_t row = first; row < end; row++) {
        const void *value = tc_vector_at(&span->values, row - span->first);
        if (!tc_vector_is_null(&span->values, row - span->first) &&
            (!best || self->direction * type->compare(value, best) > 0)) {
            best = value;
            *self->row = row;
        }
    }
    if (!best || best == &self->value.as)
        return TC_OK;
    self->is_set = true;
    self->value = tc_value_at(&span->values, *self->row - span->first);
    tc_string *string = &self->value.as.string;
    if (!type->is_variable || tc_string_is_inline(string))
        return TC_OK;
    tc_buffer_clear(&self->bytes);
    tc_buffer_append(&self->bytes, tc_string_bytes(string), tc_string_length(string));
    TC_TRY(tc_buffer_check(&self->bytes, err));
    *string = tc_string_borrow(self->bytes.data, self->bytes.length);
    return TC_OK;
}

static tc_status find_by_comparing(tc_memory *memory, tc_series *series, const tc_window *window,
                                   extremes *out, tc_error *err)
{
    *out = (extremes){.low_row = window->first, .high_row = window->first};
    extreme low = {.direction = -1, .row = &out->low_row, .bytes = {.memory = memory}};
    extreme high = {.direction = 1, .row = &out->high_row, .bytes = {.memory = memory}};
    const tc_series_span *span = &series->span;
    tc_status status = TC_OK;
    for (uint64_t row = window->first; row < window->end && status == TC_OK; row = span->end) {
        status = tc_series_seek(series, row, err);
        if (status == TC_OK)
            status = update_extreme(&low, span, row, TC_MIN(window->end, span->end), err);
        if (status == TC_OK)
            status = update_extreme(&high, span, row, TC_MIN(window->end, span->end), err);
    }
    tc_buffer_release(&low.bytes);
    tc_buffer_release(&high.bytes);
    return status;
}

static void emit(const tc_window *window, const extremes *found, uint64_t last, tc_picks *out)
{
    const uint64_t rows[TC_PICKS_STEP] = {window->first, TC_MIN(found->low_row, found->high_row),
                                          TC_MAX(found->low_row, found->high_row), last};
    for (size_t i = 0; i < TC_COUNT(rows); i++) {
        out->items[out->count] = (tc_pick){window->label, rows[i]};
        out->count += i == 0 || rows[i] != rows[i - 1];
    }
}

static tc_status sample_by_comparing(const tc_sampler_scratch *scratch, const tc_window *window,
                                     tc_picks *out, tc_error *err)
{
    extremes found;
    uint64_t last;
    TC_TRY(find_by_comparing(scratch->context->memory, scratch->lanes[0], window, &found, err));
    TC_TRY(tc_series_find_last_point(scratch->lanes[0], window->first, window->end, &last, err));
    emit(window, &found, last, out);
    return TC_OK;
}

/* The windows all start before the first one ends. Cut there, their heads grow backward and their
 * tails forward, so each row is read once for them all (M. van Herk's running extremes). */
static tc_status sample_by_rank(const tc_sampler_scratch *scratch, const tc_window *windows,
                                size_t count, tc_picks *out, tc_error *err)
{
    const uint64_t cut = windows[0].end;
    extremes heads[MAX_GROUP], tail = no_extremes(cut);
    for (size_t i = count; i-- > 0;) {
        const bool is_shortest = i + 1 == count;
        heads[i] = no_extremes(windows[i].first);
        TC_TRY(extend_by_rank(scratch, windows[i].first, is_shortest ? cut : windows[i + 1].first,
                              &heads[i], err));
        if (!is_shortest)
            merge(&heads[i], heads[i + 1]);
    }
    uint64_t last = windows[0].first;
    for (size_t i = 0; i < count; i++) {
        const uint64_t from = i > 0 ? windows[i - 1].end : last, end = windows[i].end;
        uint64_t newest;
        TC_TRY(extend_by_rank(scratch, TC_MAX(from, cut), end, &tail, err));
        TC_TRY(tc_series_find_last_point(scratch->lanes[0], from, end, &newest, err));
        last = newest < end ? newest : last;
        merge(&heads[i], tail);
        emit(&windows[i], &heads[i], last, out);
    }
    return TC_OK;
}

/* Adds the following windows that overlap the first, up to `most` in all. */
static tc_status take_group(tc_walk *walk, tc_series *series, tc_window *group, size_t most,
                            size_t *count, tc_error *err)
{
    for (*count = 1; *count < most && tc_windows_overlap(walk->windows); ++*count) {
        tc_walk ahead = *walk;
        tc_window *next = &group[*count];
        TC_TRY(tc_walk_next(&ahead, series, next, err));
        if (next->first >= group[0].end || next->first == next->end)
            break;
        *walk = ahead;
    }
    return TC_OK;
}

static tc_status resume(tc_sampler *sampler, tc_sampler_scratch *scratch, tc_picks *out,
                        tc_error *err)
{
    tc_series *series = scratch->lanes[0];
    tc_window group[MAX_GROUP];
    while (!sampler->is_done && out->capacity - out->count >= TC_PICKS_STEP) {
        TC_TRY(tc_walk_next(&sampler->walk, series, group, err));
        sampler->is_done = group[0].first == group[0].end;
        if (sampler->is_done)
            break;
        TC_TRY(tc_sampler_scratch_check(scratch, group, err));
        if (!tc_type_of(series->span.values.type)->has_exact_ranks) {
            TC_TRY(sample_by_comparing(scratch, group, out, err));
            continue;
        }
        const size_t room = (out->capacity - out->count) / TC_PICKS_STEP;
        size_t count;
        TC_TRY(take_group(&sampler->walk, series, group, TC_MIN(room, MAX_GROUP), &count, err));
        TC_TRY(sample_by_rank(scratch, group, count, out, err));
        /* What room is left would go to ever smaller groups. */
        if (count > 1 && count == room)
            break;
    }
    sampler->lowest_row = sampler->walk.row;
    return TC_OK;
}

static tc_status start(tc_sampler *sampler, const tc_windows *windows, tc_series *series,
                       tc_error *err)
{
    sampler->is_done = false;
    sampler->lowest_row = 0;
    return tc_walk_start(&sampler->walk, windows, series, 0, series->rows, err);
}

const tc_sampling_method tc_m4 = {start, resume};
