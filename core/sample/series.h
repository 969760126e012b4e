/* One column beside its times, in time order, seen a span of rows at a time. A row whose value is
 * not NULL is a point. Single-threaded. */
#pragma once
#include "data/batch.h"
#include "sample/chunk.h"

/* Rows [first, end). Both vectors start at row `first`. */
typedef struct {
    uint64_t first, end;
    tc_vector times; /* of an integer or time type, without NULLs */
    tc_vector values;
} tc_series_span;

typedef struct tc_series tc_series;
struct tc_series {
    /* Replaces `span` by one that holds `row`. May be NULL if `span` holds every row. */
    tc_status (*load)(tc_series *series, uint64_t row, tc_error *err);
    /* Describes the span that `load` would give, without reading it. NULL for a series that has no
     * chunks. */
    tc_status (*peek)(tc_series *series, uint64_t row, tc_chunk_view *out, tc_error *err);
    uint64_t rows;
    tc_series_span span; /* may start empty */
};

/* Makes series->span hold `row`. Ends the loan of the span before it. */
TC_MUST_CHECK static inline tc_status tc_series_seek(tc_series *series, uint64_t row, tc_error *err)
{
    if (__builtin_expect(row >= series->span.first && row < series->span.end, 1))
        return TC_OK;
    return series->load(series, row, err);
}

/* Some rows from `row` on, and before `end`: a whole chunk if one starts there and fits. */
TC_MUST_CHECK static inline tc_status tc_series_peek(tc_series *series, uint64_t row, uint64_t end,
                                                     tc_chunk_view *out, tc_error *err)
{
    *out = (tc_chunk_view){.first = row, .end = end};
    if (__builtin_expect(!series->peek, 1))
        return TC_OK;
    if (row > series->span.first && row < series->span.end) {
        out->end = TC_MIN(series->span.end, end);
        return TC_OK;
    }
    TC_TRY(series->peek(series, row, out, err));
    if (out->first != row || out->end > end)
        *out = (tc_chunk_view){.first = row, .end = TC_MIN(out->end, end)};
    return TC_OK;
}

/* A cell of an integer or time type. */
static inline int64_t tc_integer_at(const tc_vector *vector, size_t row)
{
    const size_t width = tc_type_of(vector->type)->width;
    if (__builtin_expect(width == sizeof(int64_t), 1))
        return ((const int64_t *)vector->values)[row];
    return tc_integer_load((const char *)vector->values + row * width, width);
}

/* Whether a number type has integers, or unscaled decimals, that doubles cannot hold. */
static inline bool tc_outgrows_doubles(tc_type type)
{
    return type.id != TC_TYPE_DOUBLE && tc_type_of(type)->width >= sizeof(int64_t);
}

/* The first `count` cells of an integer or time type: in place, or else widened into `room`. */
const int64_t *tc_integers_of(const tc_vector *vector, size_t count, int64_t *room);
/* The same for a number type. Decimals come unscaled. Integers beyond 2^53 are rounded. */
const double *tc_doubles_of(const tc_vector *vector, size_t count, double *room);

TC_MUST_CHECK static inline tc_status tc_series_time(tc_series *series, uint64_t row, int64_t *out,
                                                     tc_error *err)
{
    TC_TRY(tc_series_seek(series, row, err));
    *out = tc_integer_at(&series->span.times, row - series->span.first);
    return TC_OK;
}

/* These search the rows [first, end), and give `end` where there is no such row. */

/* The point that follows `skipped` others. If there is one, the span then holds it. */
TC_MUST_CHECK tc_status tc_series_find_point(tc_series *series, uint64_t first, uint64_t end,
                                             uint64_t skipped, uint64_t *out, tc_error *err);
TC_MUST_CHECK tc_status tc_series_find_last_point(tc_series *series, uint64_t first, uint64_t end,
                                                  uint64_t *out, tc_error *err);
/* The first row at or after `time`. Quickest when it is row first + guess. */
TC_MUST_CHECK tc_status tc_series_find_time(tc_series *series, uint64_t first, uint64_t end,
                                            int64_t time, uint64_t guess, uint64_t *out,
                                            tc_error *err);

TC_MUST_CHECK tc_status tc_series_count_points(tc_series *series, uint64_t *out, tc_error *err);
