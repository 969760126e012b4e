/* The exact pass of a bucket's argmax, for values of 16 or 32 bytes that doubles cannot hold. A
 * decimal's scale multiplies all areas alike, so the unscaled integers decide. */
#include "data/numeric/wide.h"
#include "sample/lttb/estimate.h"

typedef struct {
    const tc_argmax *argmax;
    const tc_estimate *estimate;
    size_t width;
    tc_wide level, run, rise, best;
    bool has_winner;
    tc_point winner;
} exact_pass;

static void load_height(const exact_pass *self, const tc_point *point, tc_wide *out)
{
    tc_wide_load(out, point->cell, self->width);
    tc_wide_subtract(out, out, &self->level);
}

static tc_status sum_rise(exact_pass *self, tc_error *err)
{
    const tc_point_block *ahead = self->argmax->ahead;
    tc_point_batch batch;
    for (uint64_t row = ahead->first; row < ahead->end; row = batch.end) {
        TC_TRY(tc_point_batch_read(&batch, self->argmax->series, row, ahead->end, true, err));
        for (size_t i = 0; i < batch.points.count; i++) {
            const tc_point point = tc_point_batch_point(&batch, i);
            tc_wide height;
            load_height(self, &point, &height);
            tc_wide_add(&self->rise, &self->rise, &height);
        }
    }
    return TC_OK;
}

static void offer(exact_pass *self, const tc_point *point)
{
    tc_wide area, drift;
    load_height(self, point, &area);
    tc_wide_multiply(&area, &area, &self->run);
    tc_wide_set(&drift, (__int128_t)point->time - self->estimate->anchor_time);
    tc_wide_multiply(&drift, &drift, &self->rise);
    tc_wide_subtract(&area, &area, &drift);
    if (self->has_winner && tc_wide_compare_sizes(&area, &self->best) <= 0)
        return;
    self->best = area;
    self->winner = *point;
    self->has_winner = true;
}

static void judge_piece(exact_pass *self, const tc_point_batch *batch)
{
    const bool is_usable = tc_estimate_is_usable(self->estimate);
    const tc_area_form form =
        is_usable ? tc_estimate_form(self->estimate, &batch->points) : (tc_area_form){0};
    uint16_t contenders[TC_POINTS_MAX];
    const size_t count = self->argmax->kernel->list_contenders(
        &batch->points, &form, is_usable ? tc_estimate_threshold(self->estimate) : 0, false,
        contenders);
    for (size_t i = 0; i < count; i++) {
        const tc_point point = tc_point_batch_point(batch, contenders[i]);
        offer(self, &point);
    }
}

tc_status tc_argmax_find_exact_wide(const tc_argmax *argmax, const tc_estimate *estimate,
                                    tc_point *out, tc_error *err)
{
    const tc_point_block *bucket = argmax->bucket;
    exact_pass self = {.argmax = argmax,
                       .estimate = estimate,
                       .width = tc_type_of(argmax->series->span.values.type)->width};
    tc_wide_load(&self.level, argmax->anchor->cell, self.width);
    tc_wide_set(&self.run, estimate->time_sum);
    TC_TRY(sum_rise(&self, err));
    tc_point_batch batch;
    for (uint64_t row = bucket->first; row < bucket->end; row = batch.end) {
        TC_TRY(tc_point_batch_read(&batch, argmax->series, row, bucket->end, true, err));
        if (batch.points.count > 0)
            judge_piece(&self, &batch);
    }
    *out = self.winner;
    return TC_OK;
}
