/* Each pick of LTTB depends on the one before, so fetching chunks as they are needed would take a
 * round trip for every bucket. Instead the whole chain is rehearsed in rounded arithmetic. Where a
 * chunk is absent, its statistics stand in for its best point, and it is requested if it may win.
 * That guess can lead the rehearsal astray for some buckets, so it is repeated with the fetched
 * rows until it finds little that is new. */
#include "sample/lttb/estimate.h"
#include "sample/prefetch.h"

#define MOST_REHEARSALS 6
/* A rehearsal costs about as much as a round trip for every so many buckets. */
#define BUCKETS_PER_MISS 100
/* In its units, a band is about this much wider than its points at each edge. */
#define BAND_MARGIN 2

typedef struct {
    double area; /* that some point reaches */
    int64_t time;
    double value;
} guess;

typedef struct {
    const tc_sampler_scratch *scratch;
    const tc_prefetcher *prefetcher;
    tc_estimate estimate;
    guess best;
} rehearsal;

static double signed_area(const tc_estimate *estimate, int64_t time, double value)
{
    return estimate->run * (value - estimate->level) -
           estimate->rise * tc_estimate_elapsed(estimate, time);
}

static tc_status try_rows(rehearsal *self, uint64_t first, uint64_t end, tc_error *err)
{
    tc_point_batch batch;
    for (uint64_t row = first; row < end; row = batch.end) {
        TC_TRY(tc_point_batch_read(&batch, self->scratch->lanes[0], row, end, false, err));
        const tc_points *points = &batch.points;
        for (size_t i = 0; i < points->count; i++) {
            const double area =
                fabs(signed_area(&self->estimate, points->times[i], points->values[i]));
            if (area > self->best.area)
                self->best = (guess){area, points->times[i], points->values[i]};
        }
    }
    return TC_OK;
}

/* A place in a chunk's box, as in tc_chunk_stats: x from 0 to 1, and y in the band's units. */
typedef struct {
    double x, y;
} box_place;

static guess guess_at(const rehearsal *self, const tc_chunk_view *view, box_place place)
{
    const tc_chunk *chunk = view->chunk;
    const tc_chunk_stats *stats = view->stats;
    const double duration = (double)tc_time_distance(chunk->first_time, chunk->last_time);
    const uint64_t elapsed = (uint64_t)(place.x * TC_MIN(duration, (double)TC_POINTS_DURATION));
    const int64_t time = (int64_t)((uint64_t)chunk->first_time + elapsed);
    const double value = stats->low + place.y * TC_BAND_UNIT * (stats->high - stats->low);
    return (guess){signed_area(&self->estimate, time, value), time, value};
}

/* Some point lies on the line between these places, or within the band's margin of it. */
static void try_line(rehearsal *self, const tc_chunk_view *view, box_place from, box_place to)
{
    const double a = guess_at(self, view, from).area, b = guess_at(self, view, to).area;
    const double margin = BAND_MARGIN * TC_BAND_UNIT * (view->stats->high - view->stats->low);
    const double area = TC_MAX(TC_MIN(a, b), -TC_MAX(a, b)) - fabs(self->estimate.run) * margin;
    if (area <= self->best.area)
        return;
    self->best = guess_at(self, view, (box_place){(from.x + to.x) / 2, (from.y + to.y) / 2});
    self->best.area = area;
}

/* The lowest or the highest point lies where the band crosses that side of the box. */
static void try_side(rehearsal *self, const tc_chunk_view *view, double y)
{
    const tc_chunk_stats *stats = view->stats;
    const double from = stats->tilt ? (y - stats->below) / stats->tilt : 0;
    const double to = stats->tilt ? (y - stats->above) / stats->tilt : 1;
    try_line(self, view, (box_place){TC_MIN(TC_MAX(from, 0), 1), y},
             (box_place){TC_MIN(TC_MAX(to, 0), 1), y});
}

static void try_statistics(rehearsal *self, const tc_chunk_view *view)
{
    const tc_chunk_stats *stats = view->stats;
    const double edges[] = {(double)stats->below + BAND_MARGIN, (double)stats->above - BAND_MARGIN};
    try_side(self, view, 0);
    try_side(self, view, 1 / TC_BAND_UNIT);
    for (size_t i = 0; stats->below < stats->above && i < TC_COUNT(edges); i++)
        try_line(self, view, (box_place){0, edges[i]}, (box_place){1, edges[i] + stats->tilt});
}

static bool may_win(const rehearsal *self, const tc_chunk_view *view)
{
    const double least = self->best.area * (1 - TC_TAG_MARGIN);
    const double bound = tc_estimate_chunk(&self->estimate, view, least);
    return bound > 0 && bound >= least;
}

static tc_status try_bucket(rehearsal *self, const tc_window *bucket, tc_error *err)
{
    tc_series *series = self->scratch->lanes[0];
    const tc_prefetcher *prefetcher = self->prefetcher;
    tc_chunk_view view;
    for (uint64_t row = bucket->first; row < bucket->end; row = view.end) {
        TC_TRY(tc_series_peek(series, row, bucket->end, &view, err));
        if (!view.stats)
            TC_TRY(try_rows(self, row, view.end, err));
        else if (view.stats->finite > 0 && may_win(self, &view))
            try_statistics(self, &view);
    }
    for (uint64_t row = bucket->first; row < bucket->end; row = view.end) {
        TC_TRY(tc_series_peek(series, row, bucket->end, &view, err));
        if (view.stats && may_win(self, &view) && prefetcher->request(prefetcher->self, row))
            TC_TRY(try_rows(self, row, view.end, err));
    }
    return TC_OK;
}

/* Moves the anchor to the bucket's likely pick. */
static tc_status rehearse_bucket(rehearsal *self, const tc_window *bucket, const tc_window *next,
                                 tc_error *err)
{
    const tc_sampler_scratch *scratch = self->scratch;
    tc_point_block block = {.first = next->first, .end = next->end};
    TC_TRY(tc_sampler_scratch_check(scratch, bucket, err));
    TC_TRY(tc_point_block_summarize(&block, scratch->kernel, scratch->lanes[0], err));
    const tc_summary *ahead = &block.summary;
    if (ahead->count == 0)
        return TC_OK;
    const double count = (double)ahead->count;
    tc_estimate *estimate = &self->estimate;
    *estimate = (tc_estimate){.anchor_time = self->best.time, .level = self->best.value};
    estimate->run = tc_estimate_elapsed(estimate, ahead->first_time) +
                    tc_wide_to_double((__int128_t)ahead->time_sum) / count;
    estimate->rise = ahead->base - estimate->level + ahead->sum / count;
    self->best.area = -1;
    return try_bucket(self, bucket, err);
}

static tc_status rehearse(rehearsal *self, const tc_sampler *sampler, size_t *buckets,
                          tc_error *err)
{
    tc_series *series = self->scratch->lanes[0];
    tc_walk walk = sampler->walk;
    tc_window bucket, next;
    *buckets = 0;
    self->estimate = (tc_estimate){0};
    self->best = (guess){.area = -1};
    TC_TRY(try_rows(self, sampler->lttb.first.first, sampler->lttb.first.first + 1, err));
    TC_TRY(tc_walk_next(&walk, series, &bucket, err));
    for (; bucket.first < bucket.end; bucket = next, ++*buckets) {
        TC_TRY(tc_walk_next(&walk, series, &next, err));
        TC_TRY(rehearse_bucket(self, &bucket, next.first < next.end ? &next : &sampler->lttb.last,
                               err));
    }
    return TC_OK;
}

tc_status tc_prefetch_lttb_picks(const tc_sampler *sampler, const tc_sampler_scratch *scratch,
                                 const tc_prefetcher *prefetcher, tc_error *err)
{
    rehearsal self = {.scratch = scratch, .prefetcher = prefetcher};
    for (int i = 0; i < MOST_REHEARSALS && !sampler->is_done && prefetcher->absent > 0; i++) {
        size_t buckets, fetched;
        TC_TRY(rehearse(&self, sampler, &buckets, err));
        TC_TRY(prefetcher->fetch(prefetcher->self, &fetched, err));
        if (fetched <= buckets / BUCKETS_PER_MISS)
            break;
    }
    return TC_OK;
}
