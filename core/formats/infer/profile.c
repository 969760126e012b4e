#include "formats/infer/profile.h"

#include <pthread.h>

#include "base/parallel.h"
#include "formats/convert/fast_number.h"
#include "formats/convert/fast_time.h"
#include "formats/source/records.h"

typedef struct {
    tc_context *context;
    const tc_csv_block_plan *plan;
    tc_csv_blocks *blocks;
    tc_word_filter filter;
    bool has_numeric_marker;
    size_t width;

    pthread_mutex_t lock;
    tc_column_profile *totals;
    atomic_bool has_failed;
    uint64_t failed_at;
    tc_error failure;
} taker;

void tc_column_profile_add(tc_column_profile *profile, const tc_column_profile *more)
{
    for (size_t i = 0; i < TC_PROFILE_COUNTS; i++)
        profile->counts[i] += more->counts[i];
}

uint64_t tc_column_profile_sum(const tc_column_profile *profile, unsigned kinds)
{
    uint64_t sum = 0;
    for (unsigned kind = 0; kind < TC_CELL_KINDS; kind++)
        sum += kinds >> kind & 1 ? profile->counts[kind] : 0;
    return sum;
}

static void count_times(tc_column_profile *profile, const tc_lenient_time *time, uint64_t cells)
{
    uint64_t *counts = profile->counts;
    if (!time->orders) {
        counts[TC_CELL_CLOCK] += cells;
        counts[TC_PROFILE_CLOCK_OFFSET] += time->clock.has_offset * cells;
        counts[TC_PROFILE_CLOCK_NANOS] += time->form.has_nanos * cells;
        return;
    }
    counts[TC_CELL_TIME] += cells;
    counts[TC_PROFILE_CLOCK] += time->clock.has_clock * cells;
    counts[TC_PROFILE_OFFSET] += time->clock.has_offset * cells;
    counts[TC_PROFILE_NANOS] += time->form.has_nanos * cells;
    counts[TC_PROFILE_NEEDS_ORDER] += time->needs_order * cells;
    counts[TC_PROFILE_YEAR_MAY_LEAD] += time->may_lead_with_year * cells;
    for (unsigned order = 0; time->needs_order && order < TC_ORDER_UNKNOWN; order++)
        counts[TC_PROFILE_FITS_ORDER + order] += (time->orders >> order & 1) * cells;
}

static void count_column(const taker *self, const tc_grid *grid, size_t column,
                         tc_column_profile *profile)
{
    /* Times of one shape count alike, and are counted together. */
    tc_time_shape shape = {0};
    tc_lenient_time model = {0}, time = {0};
    uint64_t alike = 0;
    for (size_t row = 0; row < grid->rows; row++) {
        tc_cell cell = tc_grid_cell(grid, row, column);
        if (cell.is_quoted)
            cell = tc_cell_trim(cell);
        int64_t ticks;
        tc_cell_kind kind = TC_CELL_WORD;
        if (!self->has_numeric_marker && tc_fast_time(&shape, cell.text, cell.length, &ticks)) {
            alike++;
            continue;
        }
        const uint64_t head = tc_load_word(cell.text) & tc_first_bytes(cell.length);
        if (!tc_word_filter_is_word(&self->filter, (uint32_t)head) &&
            (self->has_numeric_marker || !tc_fast_number_kind(cell.text, cell.length, &kind)))
            kind = tc_cell_classify(cell, &self->plan->options->na, &time);
        if (kind != TC_CELL_TIME && kind != TC_CELL_CLOCK) {
            profile->counts[kind]++;
            profile->counts[TC_PROFILE_EXPONENT] +=
                kind == TC_CELL_FLOAT && cell.text[cell.length - 1] <= '9';
            continue;
        }
        count_times(profile, &model, alike);
        model = time;
        alike = 1;
        tc_time_shape_learn(&shape, cell, &time, 0, time.form.has_nanos);
        shape.least_fraction = time.form.has_nanos ? 7 : 0;
    }
    count_times(profile, &model, alike);
}

static tc_status count_blocks(taker *self, tc_records *records, tc_error *err)
{
    while (!atomic_load(&self->has_failed) || records->block.begin < records->block.end) {
        tc_grid grid;
        TC_TRY(tc_records_next(records, &grid, err));
        if (grid.rows == 0)
            break;
        for (size_t column = 0; column < self->width; column++) {
            tc_column_profile profile = {0};
            if (grid.input->cells[column] != TC_NO_CELL)
                count_column(self, &grid, grid.input->cells[column], &profile);
            pthread_mutex_lock(&self->lock);
            tc_column_profile_add(&self->totals[column], &profile);
            pthread_mutex_unlock(&self->lock);
        }
        if (!self->plan->sample_blocks)
            self->context->counters.bytes_read += records->bytes_read;
        records->bytes_read = 0;
    }
    return TC_OK;
}

static tc_status run_lane(void *argument, unsigned lane, tc_error *err)
{
    (void)lane;
    taker *self = argument;
    tc_records records;
    tc_records_init(&records, self->context, self->blocks, self->plan->options, TC_BATCH_ROWS);
    records.bad_rows = TC_BAD_ROWS_IGNORE;
    if (count_blocks(self, &records, err) != TC_OK) {
        pthread_mutex_lock(&self->lock);
        if (!atomic_exchange(&self->has_failed, true) || records.block.position < self->failed_at) {
            self->failed_at = records.block.position;
            self->failure = *err;
        }
        pthread_mutex_unlock(&self->lock);
    }
    tc_records_release(&records);
    return TC_OK;
}

tc_status tc_column_profiles_count(tc_context *context, const tc_csv_block_plan *plan,
                                   tc_column_profile *out, size_t width, tc_error *err)
{
    taker self = {.context = context,
                  .plan = plan,
                  .has_numeric_marker = tc_markers_look_like_values(&plan->options->na),
                  .width = width,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .totals = out};
    memset(out, 0, width * sizeof *out);
    tc_word_filter_init(&self.filter, &plan->options->na);
    TC_TRY(tc_csv_blocks_open(context, plan, &self.blocks, err));
    if (!plan->sample_blocks)
        context->counters.bytes_to_read += tc_csv_blocks_bytes(self.blocks);
    const uint64_t lanes = TC_MIN(context->threads, TC_MAX(tc_csv_blocks_count(self.blocks), 1));
    tc_status status = tc_parallel(context->memory, (unsigned)lanes, run_lane, &self, err);
    if (status == TC_OK && self.has_failed) {
        *err = self.failure;
        status = err->status;
    }
    tc_csv_blocks_destroy(self.blocks);
    pthread_mutex_destroy(&self.lock);
    return status;
}
