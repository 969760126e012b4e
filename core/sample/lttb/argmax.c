/* Exact LTTB. Each pick is a corner of the next triangle, so if rounding decided one near-tie,
 * every later pick could differ between processors. We pick what exact arithmetic would, in two
 * passes.
 *
 * The first, in this file, computes the areas in doubles, with a proven bound on their error
 * (sample/lttb/estimate.h). An area is the absolute value of a linear function, so within a
 * bounding box it is largest at a corner: parts and chunks whose corners fall short are not read.
 * Nearly always one point leads by more than twice the error, and is the pick. Otherwise
 * sample/lttb/argmax_exact.c compares the remaining candidates exactly, and the earliest of the
 * best wins. docs/internals/exactness.md derives the bound. */
#include "sample/lttb/estimate.h"

typedef struct {
    tc_leaders areas;
    tc_point leader;
} best_so_far;

static double farthest_value(const tc_summary *box, double level)
{
    return TC_MAX(box->high - level, level - box->low);
}

static double blur_of(const tc_argmax *argmax)
{
    if (!tc_outgrows_doubles(argmax->series->span.values.type))
        return 0;
    const double own = farthest_value(&argmax->bucket->summary, 0);
    const double ahead = farthest_value(&argmax->ahead->summary, 0);
    const double largest = TC_MAX(TC_MAX(own, ahead), fabs(argmax->anchor->value));
    return largest < 0x1p53 ? 0 : largest * 0x1p-53;
}

static void start_estimate(const tc_argmax *argmax, tc_estimate *out)
{
    const tc_summary *own = &argmax->bucket->summary, *ahead = &argmax->ahead->summary;
    const tc_point *anchor = argmax->anchor;
    out->time_sum = (__int128_t)ahead->time_sum +
                    ((__int128_t)ahead->first_time - anchor->time) * (int64_t)ahead->count;
    out->run = tc_wide_to_double(out->time_sum);
    out->level = anchor->value;
    out->anchor_time = anchor->time;
    out->height = farthest_value(own, anchor->value);
    const double first = fabs(tc_estimate_elapsed(out, own->first_time));
    const double last = fabs(tc_estimate_elapsed(out, own->last_time));
    out->reach = TC_MAX(first, last);
    out->blur = blur_of(argmax);
    out->floor = 0;

    const double lift = (double)(int64_t)ahead->count * (ahead->base - anchor->value);
    const double rise = ahead->sum + lift;
    tc_estimate_set_rise(out, rise, ahead->slack + 2 * fabs(lift) + fabs(rise), ahead->count);
}

static tc_status search_part(const tc_argmax *argmax, const tc_point_block *part,
                             tc_estimate *estimate, best_so_far *so_far, tc_error *err)
{
    tc_point_batch batch;
    for (uint64_t row = part->first; row < part->end; row = batch.end) {
        TC_TRY(tc_point_batch_read(&batch, argmax->series, row, part->end, part->is_dense, err));
        if (batch.points.count == 0)
            continue;
        const tc_area_form form = tc_estimate_form(estimate, &batch.points);
        const tc_leaders found = argmax->kernel->find_leaders(&batch.points, &form);
        if (found.best > so_far->areas.best) {
            so_far->areas = (tc_leaders){found.best, TC_MAX(found.second, so_far->areas.best)};
            so_far->leader = tc_point_batch_point(&batch, tc_leader_index(found.best));
        } else {
            so_far->areas.second = TC_MAX(so_far->areas.second, found.best);
        }
    }
    tc_estimate_raise_floor(estimate, so_far->areas.best);
    return TC_OK;
}

static const tc_point_block *most_promising_part(const tc_argmax *argmax,
                                                 const tc_estimate *estimate)
{
    const tc_point_block *best = argmax->parts;
    double largest = -1;
    for (size_t i = 0; i < argmax->part_count; i++) {
        const tc_point_block *part = &argmax->parts[i];
        const double bound = part->summary.count ? tc_estimate_box(estimate, &part->summary) : -1;
        if (bound > largest) {
            largest = bound;
            best = part;
        }
    }
    return best;
}

static tc_status search_view(const tc_argmax *argmax, const tc_chunk_view *view,
                             tc_estimate *estimate, best_so_far *so_far, tc_error *err)
{
    const tc_point_block rows = {
        .first = view->first, .end = view->end, .is_dense = argmax->bucket->is_dense};
    return search_part(argmax, &rows, estimate, so_far, err);
}

/* Reads the rows that have no statistics, then the most promising chunk, then any that can still
 * win. */
static tc_status search_chunks(const tc_argmax *argmax, tc_estimate *estimate, best_so_far *out,
                               tc_error *err)
{
    const tc_point_block *bucket = argmax->bucket;
    tc_chunk_view view, likeliest = {0};
    tc_leaders bounds = {-1, -1};
    for (uint64_t row = bucket->first; row < bucket->end; row = view.end) {
        TC_TRY(tc_series_peek(argmax->series, row, bucket->end, &view, err));
        if (!view.stats) {
            TC_TRY(search_view(argmax, &view, estimate, out, err));
            continue;
        }
        const double bound = tc_estimate_chunk(estimate, &view, bounds.second);
        bounds.second = TC_MAX(bounds.second, TC_MIN(bound, bounds.best));
        if (bound > bounds.best) {
            bounds.best = bound;
            likeliest = view;
        }
    }
    if (bounds.best >= tc_estimate_threshold(estimate))
        TC_TRY(search_view(argmax, &likeliest, estimate, out, err));
    if (tc_estimate_threshold(estimate) <= 0 || bounds.second < tc_estimate_threshold(estimate))
        return TC_OK;
    for (uint64_t row = bucket->first; row < bucket->end; row = view.end) {
        TC_TRY(tc_series_peek(argmax->series, row, bucket->end, &view, err));
        if (view.stats && view.chunk != likeliest.chunk && tc_estimate_admits(estimate, &view))
            TC_TRY(search_view(argmax, &view, estimate, out, err));
    }
    return TC_OK;
}

static tc_status search(const tc_argmax *argmax, tc_estimate *estimate, best_so_far *out,
                        tc_error *err)
{
    if (argmax->series->peek)
        return search_chunks(argmax, estimate, out, err);
    if (argmax->part_count == 1)
        return search_part(argmax, argmax->parts, estimate, out, err);
    const tc_point_block *likeliest = most_promising_part(argmax, estimate);
    TC_TRY(search_part(argmax, likeliest, estimate, out, err));
    /* Even the likeliest part's areas are below the error, as on a ramp: leave it to the exact
     * pass. */
    if (tc_estimate_threshold(estimate) <= 0)
        return TC_OK;
    for (const tc_point_block *part = argmax->parts; part < argmax->parts + argmax->part_count;
         part++)
        if (part != likeliest && part->summary.count > 0 &&
            tc_estimate_box(estimate, &part->summary) >= tc_estimate_threshold(estimate))
            TC_TRY(search_part(argmax, part, estimate, out, err));
    return TC_OK;
}

tc_status tc_argmax_find(const tc_argmax *argmax, tc_point *out, tc_error *err)
{
    if (argmax->bucket->summary.count == 1)
        return tc_point_block_first_point(argmax->bucket, argmax->series, out, err);
    tc_estimate estimate;
    start_estimate(argmax, &estimate);
    const bool is_level = estimate.height == 0 && estimate.blur == 0 &&
                          farthest_value(&argmax->ahead->summary, estimate.level) == 0;
    if (is_level)
        return tc_point_block_first_point(argmax->bucket, argmax->series, out, err);

    if (tc_estimate_is_usable(&estimate)) {
        best_so_far result = {.areas = {0, 0}};
        TC_TRY(search(argmax, &estimate, &result, err));
        if (result.areas.second < tc_estimate_threshold(&estimate)) {
            *out = result.leader;
            return TC_OK;
        }
    }
    if (estimate.blur > 0 && tc_type_of(argmax->series->span.values.type)->width > sizeof(int64_t))
        return tc_argmax_find_exact_wide(argmax, &estimate, out, err);
    return tc_argmax_find_exact(argmax, &estimate, out, err);
}
