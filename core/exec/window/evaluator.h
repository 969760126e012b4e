/* The state of one window function on one thread, and the kinds that there are. */
#pragma once
#include "exec/window/frames.h"

/* Where a step's results go: reserved rows after the builder's last. */
typedef struct {
    tc_builder *builder;
    size_t column;
} tc_window_output;

typedef struct tc_window_evaluator tc_window_evaluator;

/* First member of each kind. It lies in the arena of the rows that it was made for. */
struct tc_window_evaluator {
    /* `is_fresh` if it has not seen the step before this one, or if there was none. */
    tc_status (*compute)(tc_window_evaluator *evaluator, const tc_window_step *step, bool is_fresh,
                         tc_window_output out, tc_error *err);
    void (*release)(tc_window_evaluator *evaluator); /* may be NULL */
    /* A fast evaluator of an aggregate sets this if it meets values that it cannot take. */
    bool gave_up;
};

/* Each sets *out as soon as there is anything to release, so also on failure. */
typedef tc_status tc_window_evaluator_maker(tc_window_rows *rows, const tc_window_call *call,
                                            tc_window_evaluator **out, tc_error *err);

tc_window_evaluator_maker tc_ranking_create;
/* For lag, lead, first_value, last_value and nth_value. */
tc_window_evaluator_maker tc_picker_create;
/* For any aggregate. It chooses among the next four. */
tc_window_evaluator_maker tc_moving_aggregate_create;

tc_window_evaluator_maker tc_two_stacks_create;
/* These leave *out NULL for a call that is not theirs. The last two take frames of one piece. */
tc_window_evaluator_maker tc_moving_count_create, tc_moving_sum_create, tc_moving_extreme_create;

/* The cell of the step's first row. None of the step's cells is NULL until it is made so. */
static inline void *tc_window_output_cells(tc_window_output out, const tc_window_step *step)
{
    const tc_vector *vector = &out.builder->batch.columns[out.column];
    if (vector->nulls)
        memset(vector->nulls + out.builder->batch.rows, 0, step->count);
    return tc_vector_at(vector, out.builder->batch.rows);
}

static inline void tc_window_output_null(tc_window_output out, size_t row)
{
    tc_builder_put_null(out.builder, out.column, out.builder->batch.rows + row);
}
