/* A numeric series as the kernels want it: a few hundred finite points at a time, as doubles. */
#pragma once
#include "sample/kernel/kernel.h"
#include "sample/series.h"

/* Valid until the series moves to another span. */
typedef struct {
    tc_points points;    /* may be none */
    uint64_t first, end; /* the rows that they come from */
    bool is_dense;       /* else `offsets` gives their rows, from `first` */
    tc_vector integers;  /* the column from row `first`, if doubles may round it; else no values */
    int64_t time_room[TC_POINTS_MAX];
    double value_room[TC_POINTS_MAX];
    uint16_t offsets[TC_POINTS_MAX];
} tc_point_batch;

typedef struct {
    uint64_t row;
    int64_t time;
    double value;
    union { /* the unrounded value, in such a column */
        int64_t integer;
        uint8_t cell[TC_WIDEST_VALUE];
    };
} tc_point;

/* Reads on from row `first`, but not to `end`. With `is_finite`, takes it on trust that no value
 * is NaN or infinite, which leaves doubles where they lie. */
TC_MUST_CHECK tc_status tc_point_batch_read(tc_point_batch *batch, tc_series *series,
                                            uint64_t first, uint64_t end, bool is_finite,
                                            tc_error *err);

static inline tc_point tc_point_batch_point(const tc_point_batch *batch, size_t index)
{
    const size_t offset = batch->is_dense ? index : batch->offsets[index];
    tc_point point = {.row = batch->first + offset,
                      .time = batch->points.times[index],
                      .value = batch->points.values[index]};
    if (batch->integers.values)
        TC_BY_WIDTH(tc_type_of(batch->integers.type)->width,
                    memcpy(point.cell, tc_vector_at(&batch->integers, offset), WIDTH));
    return point;
}

/* The finite points of the rows [first, end). */
typedef struct {
    uint64_t first, end;
    bool is_dense; /* every row is known to be one */
    /* They are known to advance by equal steps in time and value, between two powers of two. They
     * are then dense, and the summary's base is the first value. */
    bool is_even_ramp;
    tc_summary summary;
} tc_point_block;

static inline double tc_even_ramp_last_value(const tc_summary *ramp)
{
    return ramp->base == ramp->low ? ramp->high : ramp->low;
}

/* Of a chunk with statistics. Its box may be wider in time than its finite points. */
static inline tc_summary tc_summary_of_chunk(const tc_chunk_view *view)
{
    const tc_chunk_stats *stats = view->stats;
    return (tc_summary){.time_sum = stats->time_sum,
                        .count = stats->finite,
                        .first_time = view->chunk->first_time,
                        .last_time = view->chunk->last_time,
                        .low = stats->low,
                        .high = stats->high,
                        .base = stats->low,
                        .sum = stats->sum,
                        .slack = stats->sum};
}

/* Sets the rest of a block from its `first` and `end`. */
TC_MUST_CHECK tc_status tc_point_block_summarize(tc_point_block *block, const tc_kernel *kernel,
                                                 tc_series *series, tc_error *err);
/* Extends a block by the one that follows it. */
void tc_point_block_extend(tc_point_block *block, const tc_point_block *next);

/* The first or the last finite point of a block that has any. */
TC_MUST_CHECK tc_status tc_point_block_first_point(const tc_point_block *block, tc_series *series,
                                                   tc_point *out, tc_error *err);
TC_MUST_CHECK tc_status tc_point_block_last_point(const tc_point_block *block, tc_series *series,
                                                  tc_point *out, tc_error *err);
