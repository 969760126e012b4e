/* Chooses how an aggregate is computed. The common ones have a fast evaluator, which may give up
 * on a step. The general one then takes over, and the fast one tries again later. Either must read
 * a whole frame to begin, so the pause is as long as the frame. Both give the same bits. */
#include "exec/window/evaluator.h"

typedef struct {
    tc_window_evaluator base;
    tc_window_evaluator *fast, *general; /* the first may be NULL */
    const tc_window_evaluator *last;     /* which computed the step before */
    uint64_t retry_at;
} chooser;

static tc_status compute(tc_window_evaluator *base, const tc_window_step *step, bool is_fresh,
                         tc_window_output out, tc_error *err)
{
    chooser *self = (chooser *)base;
    const tc_window_evaluator *last = is_fresh ? NULL : self->last;
    if (is_fresh)
        self->retry_at = 0;
    if (self->fast && step->first >= self->retry_at) {
        self->last = self->fast;
        self->fast->gave_up = false;
        TC_TRY(self->fast->compute(self->fast, step, last != self->fast, out, err));
        if (!self->fast->gave_up)
            return TC_OK;
        const size_t i = step->count - 1;
        self->retry_at =
            step->first + step->count +
            TC_MAX(step->ends[0][0] - step->starts[0][0], step->ends[0][i] - step->starts[0][i]);
    }
    self->last = self->general;
    return self->general->compute(self->general, step, last != self->general, out, err);
}

static void release(tc_window_evaluator *base)
{
    const chooser *self = (chooser *)base;
    if (self->fast && self->fast->release)
        self->fast->release(self->fast);
    if (self->general)
        self->general->release(self->general);
}

tc_status tc_moving_aggregate_create(tc_window_rows *rows, const tc_window_call *call,
                                     tc_window_evaluator **out, tc_error *err)
{
    const bool is_plain = !call->aggregate.is_distinct && call->aggregate.filter == TC_NO_FILTER;
    if (is_plain)
        TC_TRY(tc_moving_count_create(rows, call, out, err));
    if (*out)
        return TC_OK;
    chooser *self = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->base = (tc_window_evaluator){.compute = compute, .release = release};
    *out = &self->base;
    if (is_plain && call->frame.exclusion == TC_EXCLUDE_NO_OTHERS) {
        TC_TRY(tc_moving_sum_create(rows, call, &self->fast, err));
        TC_TRY(tc_moving_extreme_create(rows, call, &self->fast, err));
    }
    return tc_two_stacks_create(rows, call, &self->general, err);
}
