#include "formats/infer/profile.h"

#include <pthread.h>

#include "base/parallel.h"
#include "formats/convert/fast_number.h"
#include "formats/convert/fast_time.h"
#include "formats/convert/formatted_time.h"
#include "formats/source/records.h"

/* A range is kept as how far it reaches above and below zero, plus this, so that all zero is an
 * empty range and both ends merge as maxima. */
#define RANGE_BIAS (INT64_C(1) << 40)

typedef struct {
    tc_context *context;
    const tc_text_block_plan *plan;
    tc_text_blocks *blocks;
    tc_word_filter filter;
    bool has_numeric_marker;
    size_t width;

    pthread_mutex_t lock;
    tc_column_profile *totals;
    atomic_bool has_failed;
    uint64_t failed_at;
    tc_error failure;
} profiler;

void tc_column_profile_add(tc_column_profile *profile, const tc_column_profile *more)
{
    for (size_t i = 0; i < TC_PROFILE_RANGES; i++)
        profile->counts[i] += more->counts[i];
    for (size_t i = TC_PROFILE_RANGES; i < TC_PROFILE_COUNTS; i++)
        profile->counts[i] = TC_MAX(profile->counts[i], more->counts[i]);
}

uint64_t tc_column_profile_sum(const tc_column_profile *profile, unsigned kinds)
{
    uint64_t sum = 0;
    for (unsigned kind = 0; kind < TC_CELL_KINDS; kind++)
        sum += kinds >> kind & 1 ? profile->counts[kind] : 0;
    return sum;
}

uint64_t tc_column_profile_values(const tc_column_profile *profile)
{
    return tc_column_profile_sum(profile, ~(TC_KIND(EMPTY) | TC_KIND(MARKER)));
}

uint64_t tc_column_profile_span(const tc_column_profile *profile, unsigned range)
{
    const uint64_t *ends = &profile->counts[TC_PROFILE_RANGES + 2 * range];
    return ends[0] ? ends[0] + ends[1] - 2 * RANGE_BIAS : 0;
}

static void widen_range(tc_column_profile *profile, unsigned range, int64_t low, int64_t high)
{
    uint64_t *ends = &profile->counts[TC_PROFILE_RANGES + 2 * range];
    ends[0] = TC_MAX(ends[0], (uint64_t)(RANGE_BIAS + high));
    ends[1] = TC_MAX(ends[1], (uint64_t)(RANGE_BIAS - low));
}

/* Times of one shape count alike, and are counted together. */
typedef struct {
    tc_lenient_time model; /* the first */
    uint64_t cells;
    int64_t least_ticks, most_ticks; /* from the model's whole second */
} time_run;

static void count_short_years(tc_column_profile *profile, const time_run *run,
                              const tc_lenient_time *next)
{
    const tc_lenient_time *time = &run->model;
    const int64_t per_second = time->form.has_nanos ? TC_NANOS_PER_SECOND : TC_MICROS_PER_SECOND;
    const int64_t first = time->clock.seconds + tc_floor_div(run->least_ticks, per_second);
    const int64_t last = time->clock.seconds + tc_floor_div(run->most_ticks, per_second);
    widen_range(profile, TC_PROFILE_TIMES_OF_DAY, first, last);
    for (unsigned order = 0; order < TC_ORDER_UNKNOWN; order++) {
        if (!(time->orders >> order & 1))
            continue;
        const int64_t day = tc_date_to_days(time->dates[order]);
        widen_range(profile, order, day * TC_SECONDS_PER_DAY + first,
                    day * TC_SECONDS_PER_DAY + last);
        profile->counts[TC_PROFILE_SHORT_YEARS + order] += run->cells;
        const int64_t next_day =
            next && next->orders >> order & 1 ? tc_date_to_days(next->dates[order]) : day;
        profile->counts[TC_PROFILE_RISES + order] += next_day > day;
        profile->counts[TC_PROFILE_FALLS + order] += next_day < day;
    }
}

/* `next` is the time that follows the run, or NULL. */
static void count_times(tc_column_profile *profile, const time_run *run,
                        const tc_lenient_time *next)
{
    const tc_lenient_time *time = &run->model;
    const uint64_t cells = run->cells;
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
    counts[TC_PROFILE_MAY_BE_CLOCK] += (time->may_be_clock && !time->clock.has_clock) * cells;
    if (time->has_short_year)
        count_short_years(profile, run, next);
}

static void count_other(tc_column_profile *profile, tc_cell cell, tc_cell_kind kind)
{
    uint64_t *counts = profile->counts;
    if (kind == TC_CELL_INTEGER || kind == TC_CELL_EITHER_POINT) {
        const size_t sign = cell.text[0] < '0', length = cell.length - sign;
        const bool is_whole = kind == TC_CELL_INTEGER;
        counts[TC_PROFILE_NONZERO] += is_whole && cell.text[sign] != '0';
        counts[TC_PROFILE_HUNDREDS] += is_whole && length == strlen("950");
        counts[TC_PROFILE_SMALL_EITHER] += !is_whole && length < strlen("100.000");
        counts[TC_PROFILE_ROUND_EITHER] += !is_whole && cell.text[cell.length - 1] == '0';
    } else if (kind == TC_CELL_FLOAT) {
        counts[TC_PROFILE_EXPONENT] += cell.text[cell.length - 1] <= '9';
    } else if (kind == TC_CELL_WORD && tc_cell_is_unknown(cell)) {
        counts[TC_PROFILE_UNKNOWN]++;
        kind = TC_CELL_MARKER;
    }
    counts[kind]++;
}

static void count_formatted(const char *format, const tc_grid *grid, size_t column,
                            tc_column_profile *profile)
{
    for (size_t row = 0; row < grid->rows; row++) {
        tc_lenient_time time;
        if (!tc_formatted_time_parse(format, tc_cell_trim(tc_grid_cell(grid, row, column)), &time))
            continue;
        profile->counts[TC_PROFILE_FORMATTED]++;
        profile->counts[TC_PROFILE_FORMATTED_CLOCK] += time.clock.has_clock;
        profile->counts[TC_PROFILE_FORMATTED_OFFSET] += time.clock.has_offset;
        profile->counts[TC_PROFILE_FORMATTED_NANOS] += time.form.has_nanos;
    }
}

static void count_column(const profiler *self, const tc_grid *grid, size_t column,
                         tc_column_profile *profile)
{
    tc_time_shape shape = {0};
    tc_lenient_time time = {0};
    time_run run = {0};
    /* Line protocol says what is text. Its first cell is the time. */
    const bool quotes_text = grid->input->format == TC_FILES_LINE_PROTOCOL && column > 0;
    for (size_t row = 0; row < grid->rows; row++) {
        tc_cell cell = tc_grid_cell(grid, row, column);
        if (cell.is_quoted && quotes_text) {
            profile->counts[TC_CELL_WORD]++;
            continue;
        }
        if (cell.is_quoted)
            cell = tc_cell_trim(cell);
        int64_t ticks;
        tc_cell_kind kind = TC_CELL_WORD;
        if (!self->has_numeric_marker && tc_fast_time(&shape, cell.text, cell.length, &ticks)) {
            run.cells++;
            run.least_ticks = TC_MIN(run.least_ticks, ticks);
            run.most_ticks = TC_MAX(run.most_ticks, ticks);
            continue;
        }
        const uint64_t head = tc_load_word(cell.text) & tc_first_bytes(cell.length);
        if (!tc_word_filter_is_word(&self->filter, (uint32_t)head) &&
            (self->has_numeric_marker || !tc_fast_number_kind(cell.text, cell.length, &kind)))
            kind = tc_cell_classify(cell, &self->plan->options->na, &time);
        if (kind != TC_CELL_TIME && kind != TC_CELL_CLOCK) {
            count_other(profile, cell, kind);
            continue;
        }
        count_times(profile, &run, &time);
        run = (time_run){.model = time, .cells = 1};
        tc_time_shape_learn(&shape, cell, &time, 0, time.form.has_nanos);
        shape.least_fraction = time.form.has_nanos ? 7 : 0;
    }
    count_times(profile, &run, NULL);
    if (self->plan->options->time_format)
        count_formatted(self->plan->options->time_format, grid, column, profile);
}

static tc_status count_blocks(profiler *self, tc_records *records, tc_error *err)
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
    profiler *self = argument;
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
    pthread_mutex_lock(&self->lock);
    if (self->width > 0)
        self->totals[0].counts[TC_PROFILE_MALFORMED_ROWS] += records.rows_skipped;
    pthread_mutex_unlock(&self->lock);
    tc_records_release(&records);
    return TC_OK;
}

tc_status tc_column_profiles_count(tc_context *context, const tc_text_block_plan *plan,
                                   tc_column_profile *out, size_t width, tc_error *err)
{
    profiler self = {.context = context,
                     .plan = plan,
                     .has_numeric_marker = tc_markers_look_like_values(&plan->options->na),
                     .width = width,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .totals = out};
    memset(out, 0, width * sizeof *out);
    tc_word_filter_init(&self.filter, &plan->options->na);
    TC_TRY(tc_text_blocks_open(context, plan, &self.blocks, err));
    if (!plan->sample_blocks)
        context->counters.bytes_to_read += tc_text_blocks_bytes(self.blocks);
    const uint64_t lanes = TC_MIN(context->threads, TC_MAX(tc_text_blocks_count(self.blocks), 1));
    tc_status status = tc_parallel(context->memory, (unsigned)lanes, run_lane, &self, err);
    if (status == TC_OK && self.has_failed) {
        *err = self.failure;
        status = err->status;
    }
    tc_text_blocks_destroy(self.blocks);
    pthread_mutex_destroy(&self.lock);
    return status;
}
