/* M4 (U. Jugel and others, "M4: A Visualization-Oriented Time Series Data Aggregation", 2014): the
 * first, last, lowest and highest point of each window. */
#include "data/value.h"
#include "sample/sampler.h"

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
    const bool is_double = values->type.id == TC_TYPE_DOUBLE;
    if (is_double && !(values->nulls && memchr(values->nulls, 1, count)))
        return kernel->find_extreme_doubles(values->values, count);
    uint64_t ranks[TC_POINTS_MAX];
    if (!is_double) {
        rank_rows(values, count, ranks);
        return kernel->find_extreme_ranks(ranks, count);
    }
    /* The keys must compare with those of the window's other stretches. */
    const double *doubles = values->values;
    double filled[TC_POINTS_MAX];
    for (size_t i = 0; i < count; i++)
        filled[i] = doubles[values->nulls[i] ? 0 : i];
    return kernel->find_extreme_doubles(filled, count);
}

/* For the types whose ranks say all about their order. */
static tc_status find_by_rank(const tc_kernel *kernel, tc_series *series, const tc_window *window,
                              extremes *out, tc_error *err)
{
    *out = (extremes){window->first, window->first, INT64_MAX, INT64_MIN};
    for (uint64_t row = window->first; row < window->end;) {
        TC_TRY(tc_series_seek(series, row, err));
        const tc_span *span = &series->span;
        const tc_vector values = tc_vector_from(&span->values, row - span->first);
        const size_t count = TC_MIN(TC_MIN(window->end, span->end) - row, TC_POINTS_MAX);
        const tc_extremes found = extremes_of(kernel, &values, count);
        if (found.low < out->low_key) {
            out->low_key = found.low;
            out->low_row = row + found.low_at;
        }
        if (found.high > out->high_key) {
            out->high_key = found.high;
            out->high_row = row + found.high_at;
        }
        row += count;
        if (row < window->end)
            TC_TRY(tc_series_find_point(series, row, window->end, 0, &row, err));
    }
    return TC_OK;
}

/* The lowest or highest value so far, which must outlast its span. */
typedef struct {
    int direction;
    uint64_t *row;
    bool is_set;
    tc_value value;
    tc_text bytes; /* of a long string */
} champion;

static tc_status challenge(champion *self, const tc_span *span, uint64_t first, uint64_t end,
                           tc_error *err)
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
    tc_text_clear(&self->bytes);
    tc_text_append(&self->bytes, tc_string_bytes(string), tc_string_length(string));
    TC_TRY(tc_text_check(&self->bytes, err));
    *string = tc_string_borrow(self->bytes.data, self->bytes.length);
    return TC_OK;
}

static tc_status find_by_comparing(tc_memory *memory, tc_series *series, const tc_window *window,
                                   extremes *out, tc_error *err)
{
    *out = (extremes){.low_row = window->first, .high_row = window->first};
    champion low = {.direction = -1, .row = &out->low_row, .bytes = {.memory = memory}};
    champion high = {.direction = 1, .row = &out->high_row, .bytes = {.memory = memory}};
    const tc_span *span = &series->span;
    tc_status status = TC_OK;
    for (uint64_t row = window->first; row < window->end && status == TC_OK; row = span->end) {
        status = tc_series_seek(series, row, err);
        if (status == TC_OK)
            status = challenge(&low, span, row, TC_MIN(window->end, span->end), err);
        if (status == TC_OK)
            status = challenge(&high, span, row, TC_MIN(window->end, span->end), err);
    }
    tc_text_release(&low.bytes);
    tc_text_release(&high.bytes);
    return status;
}

static tc_status sample_window(const tc_workbench *bench, const tc_window *window, tc_picks *out,
                               tc_error *err)
{
    tc_series *series = bench->lanes[0];
    extremes found;
    uint64_t last;
    TC_TRY(tc_workbench_check(bench, window, err));
    if (tc_type_of(series->span.values.type)->has_exact_ranks)
        TC_TRY(find_by_rank(bench->kernel, series, window, &found, err));
    else
        TC_TRY(find_by_comparing(bench->context->memory, series, window, &found, err));
    TC_TRY(tc_series_find_last_point(series, window->first, window->end, &last, err));

    const uint64_t rows[TC_PICKS_STEP] = {window->first, TC_MIN(found.low_row, found.high_row),
                                          TC_MAX(found.low_row, found.high_row), last};
    for (size_t i = 0; i < TC_COUNT(rows); i++) {
        out->items[out->count] = (tc_pick){window->label, rows[i]};
        out->count += i == 0 || rows[i] != rows[i - 1];
    }
    return TC_OK;
}

static tc_status resume(tc_sampler *sampler, tc_workbench *bench, tc_picks *out, tc_error *err)
{
    while (!sampler->is_done && out->capacity - out->count >= TC_PICKS_STEP) {
        tc_window window;
        TC_TRY(tc_walk_next(&sampler->walk, bench->lanes[0], &window, err));
        sampler->is_done = window.first == window.end;
        if (!sampler->is_done)
            TC_TRY(sample_window(bench, &window, out, err));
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
