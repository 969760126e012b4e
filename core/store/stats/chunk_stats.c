#include "store/stats/chunk_stats.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/vectorized.h"
#include "data/numeric/exact_sum.h"
#include "sample/kernel/kernel.h"
#include "store/codec/bytes.h"
#include "store/codec/scaled_floats.h"

/* With values below 2^93 units, a chunk's sum of differences is below 2^106: two doubles. */
#define UNIT_BITS 93
#define LARGEST_VALUE 0x1p900
#define SMALLEST_BAND 0x1p-900
#define TWO_TO_52_BITS UINT64_C(0x4330000000000000)

TC_VECTORIZED(measure_steps, (const int64_t *times, tc_chunk *chunk, bool *rises),
              (times, chunk, rises))
{
    uint64_t largest = 0, falls = 0, repeats = 0;
    for (size_t i = 1, rows = chunk->rows; i < rows; i++) {
        largest = TC_MAX(largest, (uint64_t)times[i] - (uint64_t)times[i - 1]);
        falls += times[i] < times[i - 1];
        repeats += times[i] == times[i - 1];
    }
    chunk->largest_step = largest;
    chunk->has_repeats = repeats > 0;
    *rises = falls == 0;
}

bool tc_chunk_measure(tc_chunk *chunk, const tc_vector *times)
{
    int64_t room[TC_CHUNK_MAX_ROWS];
    const int64_t *cells = tc_integers_of(times, chunk->rows, room);
    bool rises;
    chunk->first_time = cells[0];
    chunk->last_time = cells[chunk->rows - 1];
    measure_steps(cells, chunk, &rises);
    return rises;
}

typedef struct {
    const tc_kernel *kernel;
    const int64_t *times;
    const double *values;
    size_t count;
    int64_t time_room[TC_CHUNK_MAX_ROWS];
    double value_room[TC_CHUNK_MAX_ROWS];
} chunk_points;

static void keep_finite(chunk_points *points, const uint8_t *nulls, tc_chunk_stats *out)
{
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++) {
        const double value = points->values[i];
        if (nulls && nulls[i]) {
            out->points--;
        } else if (isfinite(value)) {
            points->time_room[kept] = points->times[i];
            points->value_room[kept++] = value;
        } else {
            out->flags |= isnan(value) ? TC_CHUNK_HAS_NAN
                          : value > 0  ? TC_CHUNK_HAS_POSITIVE_INF
                                       : TC_CHUNK_HAS_NEGATIVE_INF;
        }
    }
    points->times = points->time_room;
    points->values = points->value_room;
    points->count = kept;
}

/* By keys in the order of doubles, which put any NaN beyond the infinities. */
TC_VECTORIZED(find_box, (const double *values, size_t count, tc_chunk_stats *out),
              (values, count, out))
{
    int64_t ends[] = {INT64_MAX, INT64_MIN}, low = ends[0], high = ends[1];
    for (size_t i = 0; i < count; i++) {
        const int64_t bits = (int64_t)tc_bytes_word(values + i);
        const int64_t key = bits < 0 ? bits ^ INT64_MAX : bits;
        low = TC_MIN(low, key);
        high = TC_MAX(high, key);
    }
    ends[0] = low < 0 ? low ^ INT64_MAX : low;
    ends[1] = high < 0 ? high ^ INT64_MAX : high;
    memcpy(&out->low, &ends[0], sizeof out->low);
    memcpy(&out->high, &ends[1], sizeof out->high);
}

/* False where the values differ too much in size for two doubles to hold their sum. */
static bool sum_exactly(const chunk_points *points, double largest, tc_chunk_stats *out)
{
    const int exponent =
        TC_MAX(tc_dyadic_of(largest).exponent + DBL_MANT_DIG - UNIT_BITS, TC_LEAST_EXPONENT);
    __uint128_t sum = 0;
    for (size_t first = 0; first < points->count; first += TC_POINTS_MAX) {
        const tc_points some = {points->times + first, points->values + first,
                                TC_MIN(points->count - first, TC_POINTS_MAX)};
        if (!points->kernel->sum_units(&some, exponent, &sum))
            return false;
    }
    sum -= (__uint128_t)(__int128_t)ldexp(out->low, -exponent) * points->count;
    const double rounded = (double)sum;
    out->sum = ldexp(rounded, exponent);
    out->rest = ldexp((double)(__int128_t)(sum - (__uint128_t)rounded), exponent);
    return true;
}

typedef struct {
    uint64_t first_time;
    double low, scale, slope; /* the last two give band units */
} chord;

/* Also sums the times. A residual is off by half a unit and a few roundings, hence the margin. */
TC_VECTORIZED(find_band, (const chunk_points *points, chord line, tc_chunk_stats *out),
              (points, line, out))
{
    const int64_t *times = points->times;
    const double *values = points->values;
    int64_t least = INT64_MAX, most = INT64_MIN;
    uint64_t time_sum = 0;
    for (size_t i = 0, count = points->count; i < count; i++) {
        const uint64_t elapsed = (uint64_t)times[i] - line.first_time;
        const uint64_t bits = elapsed | TWO_TO_52_BITS;
        double shifted;
        memcpy(&shifted, &bits, sizeof shifted);
        const double height = (values[i] - line.low) * line.scale;
        const double drift = (shifted - 0x1p52) * line.slope;
        const double residual = height - drift + TC_ROUNDER;
        least = TC_MIN(least, (int64_t)tc_bytes_word(&residual));
        most = TC_MAX(most, (int64_t)tc_bytes_word(&residual));
        time_sum += elapsed;
    }
    out->time_sum = time_sum;
    out->below = line.scale > 0 ? (int32_t)(least - (int64_t)TC_ROUNDER_BITS - 2) : 0;
    out->above = line.scale > 0 ? (int32_t)(most - (int64_t)TC_ROUNDER_BITS + 2) : 0;
}

static void fit_band(const tc_chunk *chunk, const chunk_points *points, tc_chunk_stats *out)
{
    const double range = out->high - out->low;
    chord line = {.first_time = (uint64_t)chunk->first_time, .low = out->low};
    if (range >= SMALLEST_BAND && chunk->last_time > chunk->first_time) {
        line.scale = 1 / TC_BAND_UNIT / range;
        out->tilt = (int32_t)((points->values[points->count - 1] - points->values[0]) * line.scale);
        line.slope = out->tilt / (double)(chunk->last_time - chunk->first_time);
    }
    find_band(points, line, out);
}

tc_chunk_stats tc_chunk_stats_of(const tc_chunk *chunk, const tc_vector *times,
                                 const tc_vector *values)
{
    const tc_chunk_stats unknown = {0};
    if ((uint64_t)chunk->last_time - (uint64_t)chunk->first_time >= TC_POINTS_DURATION)
        return unknown;
    chunk_points points; /* large, so the rooms stay unset */
    points.kernel = tc_kernel_for(tc_isa_active());
    points.count = chunk->rows;
    points.times = tc_integers_of(times, chunk->rows, points.time_room);
    points.values = tc_doubles_of(values, chunk->rows, points.value_room);

    tc_chunk_stats stats = {.flags = TC_CHUNK_HAS_STATS, .points = chunk->rows};
    find_box(points.values, points.count, &stats);
    if (!isfinite(stats.low) || !isfinite(stats.high) ||
        (values->nulls && memchr(values->nulls, 1, chunk->rows))) {
        keep_finite(&points, values->nulls, &stats);
        find_box(points.values, points.count, &stats);
    }
    if (points.count == 0)
        return (tc_chunk_stats){.flags = stats.flags, .points = stats.points};
    stats.finite = (uint32_t)points.count;
    const double largest = TC_MAX(stats.high, -stats.low);
    if (largest >= (tc_outgrows_doubles(values->type) ? 0x1p53 : LARGEST_VALUE) ||
        !sum_exactly(&points, largest, &stats))
        return unknown;
    fit_band(chunk, &points, &stats);
    return stats;
}

bool tc_chunk_stats_are_plausible(const tc_chunk_stats *stats, const tc_chunk *chunk)
{
    const double span = (stats->high - stats->low) * TC_CHUNK_MAX_ROWS;
    return stats->finite <= stats->points && stats->points <= chunk->rows && isfinite(span) &&
           stats->sum >= 0 && stats->sum <= span && fabs(stats->rest) <= stats->sum &&
           stats->below <= stats->above;
}

/* Where multiplications and additions fuse, a band's edges may round the other way. */
bool tc_chunk_stats_agree(const tc_chunk_stats *stored, tc_chunk_stats found)
{
    if (llabs((long long)stored->below - found.below) > 1 ||
        llabs((long long)stored->above - found.above) > 1)
        return false;
    found.below = stored->below;
    found.above = stored->above;
    return memcmp((const char *)stored, (const char *)&found, sizeof found) == 0;
}
