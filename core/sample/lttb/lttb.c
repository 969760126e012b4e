/* Largest-Triangle-Three-Buckets (S. Steinarsson, "Downsampling Time Series for Visual
 * Representation", 2013). The first and last point are kept, and the rest are cut into buckets.
 * From each bucket it picks the point that makes the largest triangle with the previous pick (the
 * anchor) and the mean of the next bucket. sample/lttb/argmax.c makes that choice exactly.
 *
 * Each pick depends on the one before, but a bucket's summary (its sums and bounding box) depends
 * on no pick. So the work goes in rounds: summarize some buckets, on several threads if they are
 * large, then make their picks in order. On one thread a round is a single bucket, which is then
 * still in the cache when it is searched. */
#include "base/parallel.h"
#include "sample/lttb/argmax.h"
#include "sample/sampler.h"

#define MAX_PARTS 256 /* of a bucket */
/* Threads pay only where the chain can skip most of a bucket's parts. */
#define MIN_SHARED_BUCKET_ROWS (8 * TC_POINTS_MAX)
#define MIN_SHARED_ROUND_ROWS (UINT64_C(1) << 18)
#define SHARED_ROUND_PARTS 4096

typedef struct tc_lttb_round lttb_round;

typedef struct tc_lttb_bucket {
    tc_window window;
    const tc_point_block *whole; /* its only part, or `merged` */
    tc_point_block *parts;
    size_t part_count;
    tc_point_block merged;
} bucket;

void tc_sampler_scratch_release(tc_sampler_scratch *scratch)
{
    for (size_t i = 0; i < TC_COUNT(scratch->rounds); i++) {
        tc_free(scratch->rounds[i].buckets);
        tc_free(scratch->rounds[i].parts);
        scratch->rounds[i] = (lttb_round){0};
    }
}

static bool is_empty(const tc_window *window)
{
    return window->first == window->end;
}

static void emit(tc_picks *out, int64_t label, uint64_t row)
{
    out->items[out->count++] = (tc_pick){label, row};
}

static tc_status reserve_round(lttb_round *self, tc_memory *memory, size_t buckets, size_t parts,
                               tc_error *err)
{
    if (self->bucket_capacity < buckets)
        TC_TRY(tc_grow(memory, &self->buckets, &self->bucket_capacity, buckets,
                       sizeof *self->buckets, err));
    if (self->part_capacity < parts)
        TC_TRY(
            tc_grow(memory, &self->parts, &self->part_capacity, parts, sizeof *self->parts, err));
    self->bucket_count = self->part_count = 0;
    return TC_OK;
}

static void add_bucket(lttb_round *self, const tc_window *window, uint64_t most_parts)
{
    const uint64_t pieces = (window->end - window->first - 1) / TC_POINTS_MAX + 1;
    const uint64_t part_rows = ((pieces - 1) / most_parts + 1) * TC_POINTS_MAX;
    bucket *added = &self->buckets[self->bucket_count++];
    added->window = *window;
    added->parts = self->parts + self->part_count;
    added->part_count = 0;
    for (uint64_t row = window->first; row < window->end; row += part_rows) {
        tc_point_block *part = &added->parts[added->part_count++];
        part->first = row;
        part->end = TC_MIN(row + part_rows, window->end);
    }
    self->part_count += added->part_count;
}

typedef struct {
    const tc_sampler_scratch *scratch;
    const lttb_round *work;
    unsigned lanes;
} summary_job;

static tc_status summarize_share(void *self, unsigned lane, tc_error *err)
{
    const summary_job *job = self;
    const size_t count = job->work->part_count;
    for (size_t i = count * lane / job->lanes; i < count * (lane + 1) / job->lanes; i++)
        TC_TRY(tc_point_block_summarize(&job->work->parts[i], job->scratch->kernel,
                                        job->scratch->lanes[lane], err));
    return TC_OK;
}

static void merge_parts(bucket *self)
{
    self->whole = self->parts;
    if (self->part_count == 1)
        return;
    self->merged = self->parts[0];
    for (size_t i = 1; i < self->part_count; i++)
        tc_point_block_extend(&self->merged, &self->parts[i]);
    self->whole = &self->merged;
}

static tc_status run_lone_round(lttb_round *self, const tc_sampler_scratch *scratch,
                                const tc_window *window, tc_error *err)
{
    TC_TRY(reserve_round(self, scratch->context->memory, 1, MAX_PARTS, err));
    /* Chunks serve as parts. */
    add_bucket(self, window, scratch->lanes[0]->peek ? 1 : MAX_PARTS);
    for (size_t i = 0; i < self->part_count; i++)
        TC_TRY(tc_point_block_summarize(&self->parts[i], scratch->kernel, scratch->lanes[0], err));
    merge_parts(self->buckets);
    return TC_OK;
}

/* Starts with *window, and takes at most `most` buckets in all. */
static tc_status run_shared_round(lttb_round *self, const tc_sampler_scratch *scratch,
                                  tc_walk *walk, tc_window window, size_t most, tc_error *err)
{
    most = TC_MIN(most, SHARED_ROUND_PARTS * TC_POINTS_MAX / MIN_SHARED_BUCKET_ROWS);
    TC_TRY(reserve_round(self, scratch->context->memory, most, SHARED_ROUND_PARTS, err));
    uint64_t rows = 0;
    while (!is_empty(&window)) {
        add_bucket(self, &window, MAX_PARTS);
        rows += window.end - window.first;
        if (self->bucket_count == most || self->part_count + MAX_PARTS > SHARED_ROUND_PARTS)
            break;
        TC_TRY(tc_walk_next(walk, scratch->lanes[0], &window, err));
    }
    summary_job job = {scratch, self,
                       (unsigned)TC_MIN(scratch->lane_count, rows / MIN_SHARED_ROUND_ROWS + 1)};
    TC_TRY(tc_parallel(scratch->context->memory, job.lanes, summarize_share, &job, err));
    for (size_t i = 0; i < self->bucket_count; i++)
        merge_parts(&self->buckets[i]);
    return TC_OK;
}

/* Takes up to `most` more buckets from the walk; none at its end. */
static tc_status run_round(lttb_round *self, const tc_sampler_scratch *scratch, tc_walk *walk,
                           size_t most, tc_error *err)
{
    tc_window window;
    TC_TRY(tc_walk_next(walk, scratch->lanes[0], &window, err));
    self->bucket_count = 0;
    if (is_empty(&window))
        return TC_OK;
    TC_TRY(tc_sampler_scratch_check(scratch, &window, err));
    if (scratch->lane_count > 1 && window.end - window.first >= MIN_SHARED_BUCKET_ROWS)
        return run_shared_round(self, scratch, walk, window, most, err);
    return run_lone_round(self, scratch, &window, err);
}

static tc_status summarize_rows(const tc_sampler_scratch *scratch, uint64_t first, uint64_t end,
                                tc_point_block *out, tc_error *err)
{
    out->first = first;
    out->end = end;
    return tc_point_block_summarize(out, scratch->kernel, scratch->lanes[0], err);
}

/* What stands in for the next bucket when none of those summarized has a finite point: the nearest
 * later one that has, or else the last finite point. Only buckets with finite points look ahead,
 * so no bucket is passed over twice. */
static tc_status look_far_ahead(const tc_sampler *sampler, const tc_sampler_scratch *scratch,
                                const bucket *own, tc_point_block *out, tc_error *err)
{
    tc_walk walk = sampler->walk;
    tc_window window;
    do {
        TC_TRY(tc_walk_next(&walk, scratch->lanes[0], &window, err));
        const tc_window *rows = is_empty(&window) ? &sampler->lttb.last : &window;
        TC_TRY(summarize_rows(scratch, rows->first, rows->end, out, err));
    } while (out->summary.count == 0 && !is_empty(&window));
    if (out->summary.count > 0)
        return TC_OK;
    tc_point last;
    TC_TRY(tc_point_block_last_point(own->whole, scratch->lanes[0], &last, err));
    return summarize_rows(scratch, last.row, last.row + 1, out, err);
}

/* The buckets of `later`, from number `next` on, are those that follow `own`. */
static tc_status pick_from(tc_sampler *sampler, const tc_sampler_scratch *scratch,
                           const bucket *own, const lttb_round *later, size_t next, tc_picks *out,
                           tc_error *err)
{
    if (own->whole->summary.count == 0) {
        emit(out, own->window.label, own->window.first);
        return TC_OK;
    }
    tc_point *anchor = &sampler->lttb.anchor;
    if (!sampler->lttb.has_anchor)
        TC_TRY(tc_point_block_first_point(own->whole, scratch->lanes[0], anchor, err));
    sampler->lttb.has_anchor = true;

    tc_point_block far;
    while (next < later->bucket_count && later->buckets[next].whole->summary.count == 0)
        next++;
    if (next == later->bucket_count)
        TC_TRY(look_far_ahead(sampler, scratch, own, &far, err));
    const tc_argmax argmax = {
        .kernel = scratch->kernel,
        .series = scratch->lanes[0],
        .anchor = anchor,
        .bucket = own->whole,
        .ahead = next < later->bucket_count ? later->buckets[next].whole : &far,
        .parts = own->parts,
        .part_count = own->part_count,
    };
    TC_TRY(tc_argmax_find(&argmax, anchor, err));
    emit(out, own->window.label, anchor->row);
    return TC_OK;
}

/* A round's last bucket waits for the next round, so two rounds take turns. */
static tc_status run_chain(tc_sampler *sampler, tc_sampler_scratch *scratch, tc_picks *out,
                           tc_error *err)
{
    TC_TRY(run_lone_round(&scratch->rounds[0], scratch, &sampler->lttb.upcoming, err));
    const bucket *waiting = scratch->rounds[0].buckets;
    for (size_t turn = 1; out->count < out->capacity; turn ^= 1) {
        lttb_round *next = &scratch->rounds[turn];
        TC_TRY(run_round(next, scratch, &sampler->walk, out->capacity - out->count, err));
        TC_TRY(pick_from(sampler, scratch, waiting, next, 0, out, err));
        if (next->bucket_count == 0) {
            sampler->lttb.upcoming = (tc_window){0};
            return TC_OK;
        }
        for (size_t i = 1; i < next->bucket_count; i++)
            TC_TRY(pick_from(sampler, scratch, &next->buckets[i - 1], next, i, out, err));
        waiting = &next->buckets[next->bucket_count - 1];
    }
    sampler->lttb.upcoming = waiting->window;
    return TC_OK;
}

static tc_status pass_all(tc_sampler *sampler, tc_series *series, tc_picks *out, tc_error *err)
{
    tc_window *upcoming = &sampler->lttb.upcoming;
    while (!is_empty(upcoming) && out->count < out->capacity) {
        emit(out, upcoming->label, upcoming->first);
        TC_TRY(tc_walk_next(&sampler->walk, series, upcoming, err));
    }
    return TC_OK;
}

static tc_status begin(tc_sampler *sampler, tc_series *series, tc_picks *out, tc_error *err)
{
    const tc_window *first = &sampler->lttb.first;
    tc_point_batch batch;
    TC_TRY(tc_point_batch_read(&batch, series, first->first, first->first + 1, false, err));
    sampler->lttb.has_anchor = batch.points.count > 0;
    if (sampler->lttb.has_anchor)
        sampler->lttb.anchor = tc_point_batch_point(&batch, 0);
    sampler->lttb.has_begun = true;
    emit(out, first->label, first->first);
    return tc_walk_next(&sampler->walk, series, &sampler->lttb.upcoming, err);
}

static tc_status resume(tc_sampler *sampler, tc_sampler_scratch *scratch, tc_picks *out,
                        tc_error *err)
{
    if (sampler->is_done || out->capacity - out->count < TC_PICKS_STEP)
        return TC_OK;
    const tc_window *upcoming = &sampler->lttb.upcoming, *last = &sampler->lttb.last;
    if (!sampler->lttb.has_begun)
        TC_TRY(begin(sampler, scratch->lanes[0], out, err));
    if (sampler->lttb.keeps_all)
        TC_TRY(pass_all(sampler, scratch->lanes[0], out, err));
    else if (!is_empty(upcoming))
        TC_TRY(run_chain(sampler, scratch, out, err));

    sampler->lowest_row = is_empty(upcoming) ? last->first : upcoming->first;
    sampler->is_done = is_empty(upcoming) && out->count < out->capacity;
    if (sampler->is_done && !is_empty(last))
        emit(out, last->label, last->first);
    return TC_OK;
}

static tc_status start_target(tc_sampler *sampler, const tc_windows *windows, tc_series *series,
                              tc_error *err)
{
    uint64_t points, first, last;
    TC_TRY(tc_series_count_points(series, &points, err));
    sampler->is_done = points == 0;
    if (sampler->is_done)
        return TC_OK;
    TC_TRY(tc_series_find_last_point(series, 0, series->rows, &last, err));
    TC_TRY(tc_series_find_point(series, 0, series->rows, 0, &first, err));
    sampler->lttb.first = (tc_window){0, first, first + 1};
    sampler->lttb.last = (tc_window){0, last, last + (points > 1)};
    sampler->lttb.keeps_all = points <= (uint64_t)windows->count;
    tc_walk_start_target(&sampler->walk, windows, first + 1, last, points - TC_MIN(points, 2));
    return TC_OK;
}

static tc_status start_windows(tc_sampler *sampler, const tc_windows *windows, tc_series *series,
                               tc_error *err)
{
    tc_window *first = &sampler->lttb.first, *last = &sampler->lttb.last;
    TC_TRY(tc_walk_start(&sampler->walk, windows, series, 0, series->rows, err));
    TC_TRY(tc_walk_next(&sampler->walk, series, first, err));
    sampler->is_done = is_empty(first);
    if (sampler->is_done)
        return TC_OK;
    TC_TRY(tc_windows_last_point(windows, series, last, err));
    if (last->first == first->first)
        last->end = last->first;
    return tc_walk_start(&sampler->walk, windows, series, first->first + 1, last->first, err);
}

static tc_status start(tc_sampler *sampler, const tc_windows *windows, tc_series *series,
                       tc_error *err)
{
    sampler->lowest_row = 0;
    sampler->lttb.has_begun = sampler->lttb.keeps_all = false;
    return windows->cut == TC_CUT_TARGET ? start_target(sampler, windows, series, err)
                                         : start_windows(sampler, windows, series, err);
}

const tc_sampling_method tc_lttb = {start, resume};
