/* Chunks and their statistics: what is known of a stored series without reading its rows.
 * store/stats/chunks.h tells how they are made and used. Both records are stored as they are laid
 * out: see docs/internals/format.md. */
#pragma once
#include <stdint.h>

#define TC_CHUNK_MAX_ROWS 4096

/* About a page of one series' rows. No time lies in two chunks, so however rows of one time are
 * ordered, a chunk holds the same ones. */
typedef struct {
    int64_t first_time, last_time;
    uint64_t largest_step; /* between neighbouring times */
    uint32_t first_row;    /* in its segment */
    uint16_t rows;
    uint16_t has_repeats; /* of a time */
} tc_chunk;

enum {
    TC_CHUNK_HAS_STATS = 1, /* else the rest is zero, and the chunk must be read */
    TC_CHUNK_HAS_NAN = 2,
    TC_CHUNK_HAS_POSITIVE_INF = 4,
    TC_CHUNK_HAS_NEGATIVE_INF = 8,
};

#define TC_BAND_UNIT 0x1p-29

/* The statistics of one column in a chunk. The members after `finite` cover only the finite
 * values. */
typedef struct {
    uint32_t flags;
    uint32_t points, finite;
    /* With time and value both scaled so that their box is the unit square,
     * below < y - tilt * x < above, with half a TC_BAND_UNIT to spare. All 0 for no band. */
    int32_t tilt, below, above;
    uint64_t time_sum; /* of t - first_time */
    double low, high;  /* -0.0 is below 0.0 */
    double sum, rest;  /* the sum of v - low, rounded, and exactly what that lacks */
} tc_chunk_stats;

_Static_assert(sizeof(tc_chunk) == 32 && sizeof(tc_chunk_stats) == 64,
               "stored as they are laid out");

/* The rows [first, end) of a series. They are a whole chunk if `chunk` is set. */
typedef struct {
    uint64_t first, end;
    const tc_chunk *chunk;
    const tc_chunk_stats *stats; /* NULL unless it is known */
} tc_chunk_view;
