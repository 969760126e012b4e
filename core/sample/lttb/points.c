#include "sample/lttb/points.h"

#include <math.h>

/* How many rows lie within TC_POINTS_DURATION of the first. */
static size_t rows_within_reach(const int64_t *times, size_t rows)
{
    if ((uint64_t)times[rows - 1] - (uint64_t)times[0] < TC_POINTS_DURATION)
        return rows;
    size_t near = 1;
    while ((uint64_t)times[near] - (uint64_t)times[0] < TC_POINTS_DURATION)
        near++;
    return near;
}

/* Moves the finite points to the front of the rooms, which may be where they come from. */
static void keep_finite(tc_point_batch *batch, const uint8_t *nulls)
{
    const tc_points all = batch->points;
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        const double value = all.values[i];
        batch->time_room[kept] = all.times[i];
        batch->value_room[kept] = value;
        batch->offsets[kept] = (uint16_t)i;
        kept += (size_t)((isfinite(value) != 0) & !(nulls && nulls[i]));
    }
    batch->points = (tc_points){batch->time_room, batch->value_room, kept};
    batch->is_dense = false;
}

tc_status tc_point_batch_read(tc_point_batch *batch, tc_series *series, uint64_t first,
                              uint64_t end, bool is_finite, tc_error *err)
{
    TC_TRY(tc_series_seek(series, first, err));
    const tc_series_span *span = &series->span;
    const tc_vector times = tc_vector_from(&span->times, first - span->first);
    const tc_vector values = tc_vector_from(&span->values, first - span->first);
    size_t rows = TC_MIN(TC_MIN(end, span->end) - first, TC_POINTS_MAX);

    batch->points.times = tc_integers_of(&times, rows, batch->time_room);
    rows = rows_within_reach(batch->points.times, rows);
    batch->points.values = tc_doubles_of(&values, rows, batch->value_room);
    batch->points.count = rows;
    batch->first = first;
    batch->end = first + rows;
    batch->is_dense = true;
    batch->integers = tc_outgrows_doubles(values.type) ? values : (tc_vector){0};
    if (!is_finite || (values.nulls && memchr(values.nulls, 1, rows)))
        keep_finite(batch, values.nulls);
    return TC_OK;
}

static void merge_summaries(tc_summary *into, const tc_summary *later)
{
    if (later->count == 0)
        return;
    if (into->count == 0) {
        *into = *later;
        return;
    }
    const uint64_t delay = (uint64_t)later->first_time - (uint64_t)into->first_time;
    into->time_sum += later->time_sum + (__uint128_t)delay * later->count;
    into->count += later->count;
    into->last_time = later->last_time;
    into->low = TC_MIN(into->low, later->low);
    into->high = TC_MAX(into->high, later->high);
    into->sum += later->sum + (double)later->count * (later->base - into->base);
    /* Four roundings, none of a number above count * (high - low). */
    into->slack += later->slack + 4 * (double)into->count * (into->high - into->low);
}

/* Whether two runs of equal steps, with these ends and numbers of points, make one. */
static bool steps_continue(const int64_t ends[4], uint64_t earlier, uint64_t later)
{
    const __int128_t step = (__int128_t)ends[2] - ends[1];
    return (__int128_t)ends[1] - ends[0] == step * (earlier - 1) &&
           (__int128_t)ends[3] - ends[2] == step * (later - 1);
}

/* Between two powers of two, a double's bits grow in step with its value. */
static bool ramp_continues(const tc_summary *a, const tc_summary *b)
{
    const int64_t times[] = {a->first_time, a->last_time, b->first_time, b->last_time};
    const double values[] = {a->base, tc_even_ramp_last_value(a), b->base,
                             tc_even_ramp_last_value(b)};
    int64_t bits[TC_COUNT(values)];
    memcpy(bits, values, sizeof bits);
    return (bits[0] ^ bits[3]) >> 52 == 0 && steps_continue(bits, a->count, b->count) &&
           steps_continue(times, a->count, b->count);
}

void tc_point_block_extend(tc_point_block *block, const tc_point_block *next)
{
    block->is_even_ramp =
        next->is_even_ramp &&
        (block->first == block->end ||
         (block->is_even_ramp && ramp_continues(&block->summary, &next->summary)));
    block->end = next->end;
    block->is_dense &= next->is_dense;
    merge_summaries(&block->summary, &next->summary);
}

/* Tested while the points are in the nearest cache. Level points are left out, because LTTB
 * settles those from their box. */
static bool is_even_ramp(const tc_kernel *kernel, const tc_point_batch *batch,
                         const tc_summary *box)
{
    if (!batch->is_dense || box->count <= 1)
        return batch->is_dense && box->count == 1;
    const double *values = batch->points.values;
    const double step = values[1] - values[0];
    return step * (double)(int64_t)(box->count - 1) == values[box->count - 1] - values[0] &&
           step != 0 && kernel->is_even_ramp(&batch->points);
}

static void summarize_piece(const tc_kernel *kernel, const tc_point_batch *batch, tc_summary *out)
{
    out->count = 0;
    if (batch->points.count > 0)
        kernel->summarize(&batch->points, out);
}

static tc_status read_and_summarize(tc_point_block *block, const tc_kernel *kernel,
                                    tc_series *series, tc_error *err)
{
    tc_point_batch batch;
    tc_summary later;
    block->is_dense = true;
    block->is_even_ramp = block->first < block->end;
    block->summary.count = 0;
    for (uint64_t row = block->first; row < block->end; row = batch.end) {
        tc_summary *part = row == block->first ? &block->summary : &later;
        TC_TRY(tc_point_batch_read(&batch, series, row, block->end, true, err));
        summarize_piece(kernel, &batch, part);
        if (batch.is_dense && part->count > 0 && !isfinite(part->sum)) {
            keep_finite(&batch, NULL);
            summarize_piece(kernel, &batch, part);
        }
        block->is_dense &= batch.is_dense;
        block->is_even_ramp = block->is_even_ramp && is_even_ramp(kernel, &batch, part) &&
                              (part != &later || ramp_continues(&block->summary, &later));
        if (part == &later)
            merge_summaries(&block->summary, &later);
    }
    return TC_OK;
}

tc_status tc_point_block_summarize(tc_point_block *block, const tc_kernel *kernel,
                                   tc_series *series, tc_error *err)
{
    if (!series->peek)
        return read_and_summarize(block, kernel, series, err);
    const uint64_t end = block->end;
    *block = (tc_point_block){.first = block->first, .end = block->first, .is_dense = true};
    while (block->end < end) {
        tc_chunk_view view;
        TC_TRY(tc_series_peek(series, block->end, end, &view, err));
        tc_point_block next = {.first = view.first, .end = view.end};
        if (view.stats) {
            next.is_dense = view.stats->finite == view.chunk->rows;
            next.summary = tc_summary_of_chunk(&view);
        } else {
            TC_TRY(read_and_summarize(&next, kernel, series, err));
        }
        tc_point_block_extend(block, &next);
    }
    return TC_OK;
}

tc_status tc_point_block_first_point(const tc_point_block *block, tc_series *series, tc_point *out,
                                     tc_error *err)
{
    tc_point_batch batch;
    const uint64_t end = block->is_dense ? block->first + 1 : block->end;
    batch.end = block->first;
    do
        TC_TRY(tc_point_batch_read(&batch, series, batch.end, end, block->is_dense, err));
    while (batch.points.count == 0);
    *out = tc_point_batch_point(&batch, 0);
    return TC_OK;
}

tc_status tc_point_block_last_point(const tc_point_block *block, tc_series *series, tc_point *out,
                                    tc_error *err)
{
    tc_point_batch batch;
    batch.first = block->end;
    do
        TC_TRY(tc_point_batch_read(&batch, series, batch.first - 1, batch.first, false, err));
    while (batch.points.count == 0);
    *out = tc_point_batch_point(&batch, 0);
    return TC_OK;
}
