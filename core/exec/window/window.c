/* Window functions. A partition arrives whole and in order, as it does for a sampler: from the
 * gather, from a spilled sort, or straight from a stored table's pages. Its rows are passed on in
 * steps. For each step the peer groups and frames are found (exec/window/frames.h), and each
 * function then adds its column (exec/window/evaluator.h). Functions read through cursors that hold
 * one block each (exec/window/rows.h), so a partition may be far larger than memory. */
#include "exec/window/evaluator.h"

typedef struct {
    tc_window_evaluator *evaluator;
    tc_frame_finder *frames; /* NULL if it has no frame, or that of the last function with one */
} function;

typedef struct {
    tc_partition_runner runner;
    tc_window_rows rows;
    uint64_t row; /* the next to write */
    function *functions;
    bool needs_peers;
    tc_peer_walk peers;
    tc_window_step step;
} window_runner;

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    (void)err;
    window_runner *self = (window_runner *)runner;
    tc_window_rows_turn(&self->rows, partition);
    self->row = 0;
    return TC_OK;
}

static tc_status put_step(window_runner *self, tc_builder *out, tc_error *err)
{
    const tc_window_spec *spec = self->rows.spec;
    tc_window_step *step = &self->step;
    TC_TRY(tc_partition_reader_put(&self->rows.reader, self->rows.node, step->first, step->count,
                                   out, err));
    if (self->needs_peers)
        TC_TRY(tc_peers_find(&self->peers, step, err));
    for (size_t i = 0; i < spec->call_count; i++) {
        const function *at = &self->functions[i];
        const tc_window_output column = {out, out->batch.width - spec->call_count + i};
        if (at->frames)
            TC_TRY(tc_frames_find(at->frames, step, err));
        TC_TRY(at->evaluator->compute(at->evaluator, step, step->first == 0, column, err));
    }
    out->batch.rows += step->count;
    return TC_OK;
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    window_runner *self = (window_runner *)runner;
    tc_series *series = &self->rows.reader.series;
    for (; self->row < series->rows && out->batch.rows < max_rows; self->row += self->step.count) {
        TC_TRY(tc_series_seek(series, self->row, err));
        self->step.first = self->row;
        self->step.count =
            TC_MIN(TC_MIN(series->span.end - self->row, max_rows - out->batch.rows), TC_STEP_ROWS);
        TC_TRY(put_step(self, out, err));
    }
    *done = self->row == series->rows;
    if (*done)
        tc_partition_reader_close(&self->rows.reader);
    return TC_OK;
}

static void destroy(tc_partition_runner *runner)
{
    window_runner *self = (window_runner *)runner;
    for (size_t i = 0; self->functions && i < self->rows.spec->call_count; i++) {
        tc_window_evaluator *evaluator = self->functions[i].evaluator;
        if (evaluator && evaluator->release)
            evaluator->release(evaluator);
    }
    tc_window_rows_release(&self->rows);
    tc_free(self);
}

static tc_status prepare_functions(window_runner *self, tc_error *err)
{
    tc_window_rows *rows = &self->rows;
    const size_t count = rows->spec->call_count;
    if (!(self->functions = tc_arena_alloc(&rows->arena, count, sizeof *self->functions, err)))
        return TC_ERR_MEMORY;
    const tc_window_frame *found = NULL;
    for (size_t i = 0; i < count; i++) {
        const tc_window_call *call = &rows->spec->calls[i];
        tc_window_evaluator_maker *create = call->kind == TC_WINDOW_AGGREGATE
                                                ? tc_moving_aggregate_create
                                            : tc_window_picks(call->kind) ? tc_picker_create
                                                                          : tc_ranking_create;
        TC_TRY(create(rows, call, &self->functions[i].evaluator, err));
        self->needs_peers |= call->kind >= TC_WINDOW_RANK && call->kind <= TC_WINDOW_CUME_DIST;
        if (!tc_window_has_frame(call->kind) ||
            (found && tc_window_frames_equal(found, &call->frame)))
            continue;
        found = &call->frame;
        self->needs_peers |= tc_frame_needs_peers(found);
        if (!(self->functions[i].frames = tc_frame_finder_create(rows, found, err)))
            return TC_ERR_MEMORY;
    }
    return self->needs_peers ? tc_peer_walk_init(&self->peers, rows, err) : TC_OK;
}

static tc_status create_runner(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err)
{
    *out = NULL;
    window_runner *self = tc_alloc_zeroed(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->runner = (tc_partition_runner){start, fill, destroy};
    tc_status status = tc_window_rows_init(&self->rows, context, node, err);
    if (status == TC_OK)
        status = prepare_functions(self, err);
    if (status == TC_OK)
        *out = &self->runner;
    else
        destroy(&self->runner);
    return status;
}

const tc_table_function tc_window_functions = {.create_runner = create_runner};
