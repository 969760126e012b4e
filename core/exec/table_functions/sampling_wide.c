/* The default layout: within a window, row i holds each participant's i-th pick. */
#include "exec/table_functions/sampling_run.h"

typedef struct {
    tc_sampling_run run;
    int64_t labels[TC_SAMPLING_CHUNK]; /* of the rows being written */
    uint64_t rows[TC_SAMPLING_CHUNK];
    size_t places[]; /* for each participant, its first pick that has no row yet */
} wide_runner;

/* A row belongs to the earliest window that has picks left, and takes one from each participant
 * that has any there. Stops where a participant's next pick is not known yet. */
static size_t choose_labels(wide_runner *self, size_t room, bool *done)
{
    const tc_participant *all = self->run.participants;
    const size_t width = self->run.sampling->participant_count;
    for (size_t i = 0; i < width; i++)
        self->places[i] = all[i].taken;
    for (size_t count = 0;; count++) {
        int64_t label = INT64_MAX;
        bool has_pick = false;
        for (size_t i = 0; i < width; i++) {
            if (self->places[i] < all[i].picks.count) {
                label = TC_MIN(label, all[i].picks.items[self->places[i]].window);
                has_pick = true;
            } else if (!all[i].sampler.is_done) {
                return count;
            }
        }
        *done = !has_pick;
        if (*done || count == room)
            return count;
        self->labels[count] = label;
        for (size_t i = 0; i < width; i++)
            self->places[i] += self->places[i] < all[i].picks.count &&
                               all[i].picks.items[self->places[i]].window == label;
    }
}

static tc_status put_participant(wide_runner *self, size_t index, size_t count, tc_builder *out,
                                 tc_error *err)
{
    tc_participant *participant = &self->run.participants[index];
    const tc_pick *next = participant->picks.items + participant->taken;
    const tc_pick *end = participant->picks.items + self->places[index];
    for (size_t i = 0; i < count; i++)
        self->rows[i] = next < end && next->window == self->labels[i] ? (next++)->row : TC_NO_ROW;
    participant->taken = self->places[index];

    const uint32_t target =
        (uint32_t)(out->batch.width - 2 * (self->run.sampling->participant_count - index));
    return tc_partition_reader_copy(tc_sampling_run_reader(&self->run, index), self->rows, count,
                                    (uint32_t[]){target, target + 1}, out, err);
}

static tc_status put_labels(wide_runner *self, size_t count, tc_builder *out, tc_error *err)
{
    const tc_windows *windows = &self->run.sampling->windows;
    const tc_vector labels = {.type = out->batch.columns[0].type, .values = self->labels};
    TC_TRY(tc_builder_put(out, 0, out->batch.rows, &labels, NULL, count, err));
    if (windows->cut != TC_CUT_TIME)
        return TC_OK;
    for (size_t i = 0; i < count; i++)
        self->labels[i] += windows->size;
    return tc_builder_put(out, 1, out->batch.rows, &labels, NULL, count, err);
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    wide_runner *self = (wide_runner *)runner;
    const size_t width = self->run.sampling->participant_count;
    *done = false;
    while (!*done && out->batch.rows < max_rows) {
        for (size_t i = 0; i < width; i++)
            TC_TRY(tc_sampling_run_refill(&self->run, i, err));
        const size_t count =
            choose_labels(self, TC_MIN(max_rows - out->batch.rows, TC_SAMPLING_CHUNK), done);
        TC_TRY(tc_builder_reserve(out, out->batch.rows + count, err));
        for (size_t i = 0; i < width; i++)
            TC_TRY(put_participant(self, i, count, out, err));
        TC_TRY(put_labels(self, count, out, err));
        TC_TRY(tc_sampling_run_commit(&self->run, count, out, err));
    }
    if (*done)
        tc_sampling_run_finish(&self->run);
    return TC_OK;
}

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    return tc_sampling_run_start((tc_sampling_run *)runner, partition, err);
}

static void destroy(tc_partition_runner *runner)
{
    tc_sampling_run_release((tc_sampling_run *)runner);
    tc_free(runner);
}

tc_status tc_wide_runner_create(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                                tc_error *err)
{
    *out = NULL;
    const size_t places = tc_sampling_of(node)->participant_count * sizeof(size_t);
    wide_runner *self = tc_alloc_zeroed(context->memory, 1, sizeof *self + places, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->run.runner = (tc_partition_runner){start, fill, destroy};
    const tc_status status = tc_sampling_run_init(&self->run, context, node, err);
    if (status == TC_OK)
        *out = &self->run.runner;
    else
        destroy(&self->run.runner);
    return status;
}
