/* A numeric series as the kernels want it: a few hundred finite points at a time, as doubles. */
#pragma once
#include "sample/kernel.h"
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
} tc_piece;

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
TC_MUST_CHECK tc_status tc_piece_read(tc_piece *piece, tc_series *series, uint64_t first,
                                      uint64_t end, bool is_finite, tc_error *err);

static inline tc_point tc_piece_point(const tc_piece *piece, size_t index)
{
    const size_t offset = piece->is_dense ? index : piece->offsets[index];
    tc_point point = {.row = piece->first + offset,
                      .time = piece->points.times[index],
                      .value = piece->points.values[index]};
    if (piece->integers.values)
        TC_BY_WIDTH(tc_type_of(piece->integers.type)->width,
                    memcpy(point.cell, tc_vector_at(&piece->integers, offset), WIDTH));
    return point;
}

/* The finite points of the rows [first, end). */
typedef struct {
    uint64_t first, end;
    bool is_dense; /* every row is known to be one */
    tc_summary summary;
} tc_block;

/* Of a chunk with statistics. Its box may be wider in time than its finite points. */
static inline tc_summary tc_summary_of_tile(const tc_tile_view *view)
{
    const tc_digest *digest = view->digest;
    return (tc_summary){.time_sum = digest->time_sum,
                        .count = digest->finite,
                        .first_time = view->tile->first_time,
                        .last_time = view->tile->last_time,
                        .low = digest->low,
                        .high = digest->high,
                        .base = digest->low,
                        .sum = digest->sum,
                        .slack = digest->sum};
}

/* Sets the rest of a block from its `first` and `end`. */
TC_MUST_CHECK tc_status tc_block_summarize(tc_block *block, const tc_kernel *kernel,
                                           tc_series *series, tc_error *err);
/* Extends a block by the one that follows it. */
void tc_block_extend(tc_block *block, const tc_block *next);

/* The first or the last finite point of a block that has any. */
TC_MUST_CHECK tc_status tc_block_first_point(const tc_block *block, tc_series *series,
                                             tc_point *out, tc_error *err);
TC_MUST_CHECK tc_status tc_block_last_point(const tc_block *block, tc_series *series, tc_point *out,
                                            tc_error *err);
