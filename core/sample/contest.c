/* Exact LTTB. Each pick is a corner of the next triangle, so if rounding decided one near-tie,
 * every later pick could differ between processors. We pick what exact arithmetic would, in two
 * passes.
 *
 * The first, in this file, computes the areas in doubles, with a proven bound on their error
 * (sample/estimate.h). An area is the absolute value of a linear function, so within a bounding box
 * it is largest at a corner: parts and chunks whose corners fall short are not read. Nearly always
 * one point leads by more than twice the error, and is the pick. Otherwise sample/settle.c compares
 * the remaining candidates exactly, and the earliest of the best wins. docs/exactness.md derives
 * the bound. */
#include "sample/estimate.h"

typedef struct {
    tc_leaders areas;
    tc_point leader;
} standings;

static double farthest_value(const tc_summary *box, double level)
{
    return TC_MAX(box->high - level, level - box->low);
}

static double blur_of(const tc_contest *contest)
{
    if (!tc_outgrows_doubles(contest->series->span.values.type))
        return 0;
    const double own = farthest_value(&contest->bucket->summary, 0);
    const double ahead = farthest_value(&contest->ahead->summary, 0);
    const double largest = TC_MAX(TC_MAX(own, ahead), fabs(contest->anchor->value));
    return largest < 0x1p53 ? 0 : largest * 0x1p-53;
}

static void start_estimate(const tc_contest *contest, tc_estimate *out)
{
    const tc_summary *own = &contest->bucket->summary, *ahead = &contest->ahead->summary;
    const tc_point *anchor = contest->anchor;
    out->time_sum = (__int128_t)ahead->time_sum +
                    ((__int128_t)ahead->first_time - anchor->time) * (int64_t)ahead->count;
    out->run = tc_wide_to_double(out->time_sum);
    out->level = anchor->value;
    out->anchor_time = anchor->time;
    out->height = farthest_value(own, anchor->value);
    const double first = fabs(tc_estimate_elapsed(out, own->first_time));
    const double last = fabs(tc_estimate_elapsed(out, own->last_time));
    out->reach = TC_MAX(first, last);
    out->blur = blur_of(contest);
    out->floor = 0;

    const double lift = (double)(int64_t)ahead->count * (ahead->base - anchor->value);
    const double rise = ahead->sum + lift;
    tc_estimate_set_rise(out, rise, ahead->slack + 2 * fabs(lift) + fabs(rise), ahead->count);
}

static tc_status race_part(const tc_contest *contest, const tc_block *part, tc_estimate *estimate,
                           standings *so_far, tc_error *err)
{
    tc_piece piece;
    for (uint64_t row = part->first; row < part->end; row = piece.end) {
        TC_TRY(tc_piece_read(&piece, contest->series, row, part->end, part->is_dense, err));
        if (piece.points.count == 0)
            continue;
        const tc_area_form form = tc_estimate_form(estimate, &piece.points);
        const tc_leaders found = contest->kernel->find_leaders(&piece.points, &form);
        if (found.best > so_far->areas.best) {
            so_far->areas = (tc_leaders){found.best, TC_MAX(found.second, so_far->areas.best)};
            so_far->leader = tc_piece_point(&piece, tc_leader_index(found.best));
        } else {
            so_far->areas.second = TC_MAX(so_far->areas.second, found.best);
        }
    }
    tc_estimate_raise_floor(estimate, so_far->areas.best);
    return TC_OK;
}

static const tc_block *most_promising_part(const tc_contest *contest, const tc_estimate *estimate)
{
    const tc_block *best = contest->parts;
    double largest = -1;
    for (size_t i = 0; i < contest->part_count; i++) {
        const tc_block *part = &contest->parts[i];
        const double bound = part->summary.count ? tc_estimate_box(estimate, &part->summary) : -1;
        if (bound > largest) {
            largest = bound;
            best = part;
        }
    }
    return best;
}

static tc_status race_view(const tc_contest *contest, const tc_tile_view *view,
                           tc_estimate *estimate, standings *so_far, tc_error *err)
{
    const tc_block rows = {
        .first = view->first, .end = view->end, .is_dense = contest->bucket->is_dense};
    return race_part(contest, &rows, estimate, so_far, err);
}

/* Reads the rows that have no statistics, then the most promising chunk, then any that can still
 * win. */
static tc_status race_tiles(const tc_contest *contest, tc_estimate *estimate, standings *out,
                            tc_error *err)
{
    const tc_block *bucket = contest->bucket;
    tc_tile_view view, favourite = {0};
    tc_leaders bounds = {-1, -1};
    for (uint64_t row = bucket->first; row < bucket->end; row = view.end) {
        TC_TRY(tc_series_survey(contest->series, row, bucket->end, &view, err));
        if (!view.digest) {
            TC_TRY(race_view(contest, &view, estimate, out, err));
            continue;
        }
        const double bound = tc_estimate_tile(estimate, &view, bounds.second);
        bounds.second = TC_MAX(bounds.second, TC_MIN(bound, bounds.best));
        if (bound > bounds.best) {
            bounds.best = bound;
            favourite = view;
        }
    }
    if (bounds.best >= tc_estimate_threshold(estimate))
        TC_TRY(race_view(contest, &favourite, estimate, out, err));
    if (tc_estimate_threshold(estimate) <= 0 || bounds.second < tc_estimate_threshold(estimate))
        return TC_OK;
    for (uint64_t row = bucket->first; row < bucket->end; row = view.end) {
        TC_TRY(tc_series_survey(contest->series, row, bucket->end, &view, err));
        if (view.digest && view.tile != favourite.tile && tc_estimate_admits(estimate, &view))
            TC_TRY(race_view(contest, &view, estimate, out, err));
    }
    return TC_OK;
}

static tc_status race(const tc_contest *contest, tc_estimate *estimate, standings *out,
                      tc_error *err)
{
    if (contest->series->survey)
        return race_tiles(contest, estimate, out, err);
    if (contest->part_count == 1)
        return race_part(contest, contest->parts, estimate, out, err);
    const tc_block *favourite = most_promising_part(contest, estimate);
    TC_TRY(race_part(contest, favourite, estimate, out, err));
    /* Even the likeliest part's areas are below the error, as on a ramp: leave it to the exact
     * pass. */
    if (tc_estimate_threshold(estimate) <= 0)
        return TC_OK;
    for (const tc_block *part = contest->parts; part < contest->parts + contest->part_count; part++)
        if (part != favourite && part->summary.count > 0 &&
            tc_estimate_box(estimate, &part->summary) >= tc_estimate_threshold(estimate))
            TC_TRY(race_part(contest, part, estimate, out, err));
    return TC_OK;
}

tc_status tc_contest_decide(const tc_contest *contest, tc_point *out, tc_error *err)
{
    if (contest->bucket->summary.count == 1)
        return tc_block_first_point(contest->bucket, contest->series, out, err);
    tc_estimate estimate;
    start_estimate(contest, &estimate);
    const bool is_level = estimate.height == 0 && estimate.blur == 0 &&
                          farthest_value(&contest->ahead->summary, estimate.level) == 0;
    if (is_level)
        return tc_block_first_point(contest->bucket, contest->series, out, err);

    if (tc_estimate_is_usable(&estimate)) {
        standings result = {.areas = {0, 0}};
        TC_TRY(race(contest, &estimate, &result, err));
        if (result.areas.second < tc_estimate_threshold(&estimate)) {
            *out = result.leader;
            return TC_OK;
        }
    }
    if (estimate.blur > 0 && tc_type_of(contest->series->span.values.type)->width > sizeof(int64_t))
        return tc_contest_settle_wide(contest, &estimate, out, err);
    return tc_contest_settle(contest, &estimate, out, err);
}
