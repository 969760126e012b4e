#include "sample/series.h"

#include "data/numeric/decimal.h"

#define STRIDE 64 /* NULL flags that are counted at once */

const int64_t *tc_integers_of(const tc_vector *vector, size_t count, int64_t *room)
{
    const size_t width = tc_type_of(vector->type)->width;
    if (width == sizeof(int64_t))
        return vector->values;
    if (width == sizeof(int32_t)) {
        const int32_t *narrow = vector->values;
        for (size_t i = 0; i < count; i++)
            room[i] = narrow[i];
    } else {
        for (size_t i = 0; i < count; i++)
            room[i] = tc_integer_at(vector, i);
    }
    return room;
}

const double *tc_doubles_of(const tc_vector *vector, size_t count, double *room)
{
    switch (vector->type.id) {
    case TC_TYPE_DOUBLE:
        return vector->values;
    case TC_TYPE_REAL:
        for (size_t i = 0; i < count; i++)
            room[i] = ((const float *)vector->values)[i];
        break;
    case TC_TYPE_INT64:
    case TC_TYPE_DECIMAL64:
        for (size_t i = 0; i < count; i++)
            room[i] = (double)((const int64_t *)vector->values)[i];
        break;
    case TC_TYPE_INT32:
    case TC_TYPE_DECIMAL32:
        for (size_t i = 0; i < count; i++)
            room[i] = ((const int32_t *)vector->values)[i];
        break;
    case TC_TYPE_INT128:
    case TC_TYPE_DECIMAL128:
    case TC_TYPE_DECIMAL256:
        for (size_t i = 0; i < count; i++)
            room[i] =
                tc_unscaled_to_double(tc_vector_at(vector, i), tc_type_of(vector->type)->width);
        break;
    default:
        for (size_t i = 0; i < count; i++)
            room[i] = (double)tc_integer_at(vector, i);
    }
    return room;
}

static size_t points_in_stride(const uint8_t *nulls)
{
    uint8_t count = 0;
    for (size_t i = 0; i < STRIDE; i++)
        count += nulls[i];
    return STRIDE - (size_t)count;
}

/* The offset of the point that follows *skipped others, or `rows`. Those passed leave *skipped. */
static size_t skip_points(const uint8_t *nulls, size_t rows, uint64_t *skipped)
{
    size_t at = 0;
    uint64_t left = *skipped;
    if (left == 0 && !nulls[0])
        return 0;
    for (; at + STRIDE <= rows; at += STRIDE) {
        const size_t points = points_in_stride(nulls + at);
        if (points > left)
            break;
        left -= points;
    }
    for (; at < rows && (nulls[at] | left); at++)
        left -= !nulls[at];
    *skipped = left;
    return at;
}

/* As tc_series_find_point. Where there is no such point, *skipped keeps what was lacking. */
static tc_status pass_points(tc_series *series, uint64_t row, uint64_t end, uint64_t *skipped,
                             uint64_t *out, tc_error *err)
{
    while (row < end) {
        tc_chunk_view view;
        TC_TRY(tc_series_peek(series, row, end, &view, err));
        if (view.stats && view.stats->points <= *skipped) {
            *skipped -= view.stats->points;
            row = view.end;
            continue;
        }
        TC_TRY(tc_series_seek(series, row, err));
        const tc_series_span *span = &series->span;
        const size_t rows = TC_MIN(end, span->end) - row;
        size_t passed = TC_MIN(rows, *skipped);
        if (span->values.nulls)
            passed = skip_points(span->values.nulls + (row - span->first), rows, skipped);
        else
            *skipped -= passed;
        row += passed;
        if (passed < rows)
            break;
    }
    *out = TC_MIN(row, end);
    return TC_OK;
}

tc_status tc_series_find_point(tc_series *series, uint64_t first, uint64_t end, uint64_t skipped,
                               uint64_t *out, tc_error *err)
{
    return pass_points(series, first, end, &skipped, out, err);
}

tc_status tc_series_count_points(tc_series *series, uint64_t *out, tc_error *err)
{
    uint64_t lacking = series->rows, end;
    TC_TRY(pass_points(series, 0, series->rows, &lacking, &end, err));
    *out = series->rows - lacking;
    return TC_OK;
}

tc_status tc_series_find_last_point(tc_series *series, uint64_t first, uint64_t end, uint64_t *out,
                                    tc_error *err)
{
    *out = end;
    for (uint64_t row = end; row-- > first;) {
        tc_chunk_view view = {0};
        if (series->peek && (row < series->span.first || row >= series->span.end))
            TC_TRY(series->peek(series, row, &view, err));
        if (view.stats && view.stats->points == 0) {
            row = view.first;
            continue;
        }
        TC_TRY(tc_series_seek(series, row, err));
        if (!tc_vector_is_null(&series->span.values, row - series->span.first)) {
            *out = row;
            break;
        }
    }
    return TC_OK;
}

/* The first of the rows [low, high] at or after `time`, as row `high` is known to be. */
static size_t search(const tc_vector *times, size_t low, size_t high, int64_t time, uint64_t guess)
{
    size_t probe = low + TC_MIN(guess, high - low);
    if (tc_integer_at(times, probe) >= time) {
        if (probe == low || tc_integer_at(times, probe - 1) < time)
            return probe;
    } else {
        for (size_t step = 1; tc_integer_at(times, probe) < time; step *= 2) {
            low = probe + 1;
            probe = TC_MIN(probe + step, high);
        }
    }
    while (low < probe) {
        const size_t middle = low + (probe - low) / 2;
        if (tc_integer_at(times, middle) < time)
            low = middle + 1;
        else
            probe = middle;
    }
    return low;
}

tc_status tc_series_find_time(tc_series *series, uint64_t first, uint64_t end, int64_t time,
                              uint64_t guess, uint64_t *out, tc_error *err)
{
    *out = end;
    for (uint64_t row = first, next; row < end; row = next) {
        tc_chunk_view view;
        TC_TRY(tc_series_peek(series, row, end, &view, err));
        next = view.end;
        if (view.chunk && view.chunk->last_time < time)
            continue;
        TC_TRY(tc_series_seek(series, row, err));
        const tc_series_span *span = &series->span;
        next = span->end;
        const size_t last = TC_MIN(end, span->end) - 1 - span->first;
        if (tc_integer_at(&span->times, last) >= time) {
            const uint64_t ahead = guess - TC_MIN(guess, row - first);
            *out = span->first + search(&span->times, row - span->first, last, time, ahead);
            break;
        }
    }
    return TC_OK;
}
