/* The functions that count rows: lag, lead, first_value, last_value, nth_value and count.
 *
 * Each numbers the rows that count: all, or with IGNORE NULLS those that have a value. A counter
 * turns a row into that number, or the number into a row, by walking from where it last was. Each
 * edge of a frame has its own, so a long stretch of NULLs is passed once and not once a row. */
#include "exec/window/evaluator.h"

typedef struct {
    tc_row_cursor cursor;
    uint64_t row, before; /* `before` rows count, of those before `row` */
} counter;

typedef struct {
    counter start, end, pick;
} piece_counters;

typedef struct {
    tc_window_evaluator base;
    const tc_window_rows *rows;
    const tc_window_call *call;
    bool skips_nulls;
    piece_counters pieces[TC_MOST_FRAME_PIECES];
    tc_row_cursor values, defaults;
} picker;

static inline tc_status count_before(const picker *self, counter *at, uint64_t row, uint64_t *out,
                                     tc_error *err)
{
    for (; self->skips_nulls && at->row < row; at->row++) {
        TC_TRY(tc_row_cursor_seek(&at->cursor, at->row, err));
        at->before += !tc_row_cursor_is_null(&at->cursor, at->row);
    }
    *out = self->skips_nulls ? at->before : row;
    return TC_OK;
}

/* The row that counts and has `number` such rows before it, or TC_NO_ROW. */
static tc_status find_row(const picker *self, counter *at, uint64_t number, uint64_t *out,
                          tc_error *err)
{
    *out = !self->skips_nulls && number < self->rows->count ? number : TC_NO_ROW;
    if (!self->skips_nulls)
        return TC_OK;
    while (at->before > number) {
        TC_TRY(tc_row_cursor_seek(&at->cursor, --at->row, err));
        at->before -= !tc_row_cursor_is_null(&at->cursor, at->row);
    }
    for (; at->row < self->rows->count; at->row++) {
        TC_TRY(tc_row_cursor_seek(&at->cursor, at->row, err));
        const bool counts = !tc_row_cursor_is_null(&at->cursor, at->row);
        if (counts && at->before == number) {
            *out = at->row;
            break;
        }
        at->before += counts;
    }
    return TC_OK;
}

static tc_status find_neighbours(picker *self, const tc_window_step *step, uint64_t *out,
                                 tc_error *err)
{
    const uint64_t distance = (uint64_t)self->call->number, rows = self->rows->count;
    const bool lags = self->call->kind == TC_WINDOW_LAG;
    if (!self->skips_nulls || distance == 0) {
        /* A row before the first wraps around, to far beyond the last. */
        const uint64_t first = lags ? step->first - distance : step->first + distance;
        for (size_t i = 0, count = step->count; i < count; i++)
            out[i] = first + i < rows ? first + i : TC_NO_ROW;
        return TC_OK;
    }
    for (size_t i = 0; i < step->count; i++) {
        uint64_t before;
        out[i] = TC_NO_ROW;
        TC_TRY(count_before(self, &self->pieces->start, step->first + i + !lags, &before, err));
        if (!lags || before >= distance)
            TC_TRY(find_row(self, &self->pieces->pick,
                            lags ? before - distance : before + distance - 1, &out[i], err));
    }
    return TC_OK;
}

/* The numbers [*first, *end) of the rows that count in a piece of the ith row's frame. */
static tc_status count_piece(picker *self, const tc_window_step *step, size_t piece, size_t i,
                             uint64_t *first, uint64_t *end, tc_error *err)
{
    TC_TRY(count_before(self, &self->pieces[piece].start, step->starts[piece][i], first, err));
    return count_before(self, &self->pieces[piece].end, step->ends[piece][i], end, err);
}

static tc_status find_in_frame(picker *self, const tc_window_step *step, size_t i, uint64_t *out,
                               tc_error *err)
{
    const bool from_end = self->call->kind == TC_WINDOW_LAST_VALUE;
    uint64_t passed =
        self->call->kind == TC_WINDOW_NTH_VALUE ? (uint64_t)self->call->number - 1 : 0;
    *out = TC_NO_ROW;
    for (size_t turn = 0; turn < step->piece_count; turn++) {
        const size_t piece = from_end ? step->piece_count - 1 - turn : turn;
        uint64_t first, end;
        TC_TRY(count_piece(self, step, piece, i, &first, &end, err));
        if (passed < end - first)
            return find_row(self, &self->pieces[piece].pick, from_end ? end - 1 : first + passed,
                            out, err);
        passed -= end - first;
    }
    return TC_OK;
}

static tc_status put_default(picker *self, uint64_t row, tc_window_output out, size_t at,
                             tc_error *err)
{
    const tc_window_call *call = self->call;
    tc_vector from = tc_value_vector(&call->default_value);
    if (call->default_column != TC_NO_COLUMN) {
        TC_TRY(tc_row_cursor_seek(&self->defaults, row, err));
        from = tc_vector_from(self->defaults.columns, row - self->defaults.first);
    } else if (call->default_value.is_null) {
        tc_builder_put_null(out.builder, out.column, at);
        return TC_OK;
    }
    return tc_builder_put(out.builder, out.column, at, &from, NULL, 1, err);
}

static tc_status put_values(picker *self, const tc_window_step *step, const uint64_t *sources,
                            tc_window_output out, tc_error *err)
{
    const size_t at = out.builder->batch.rows, count = step->count;
    for (size_t done = 0, run; done < count; done += run) {
        run = 1;
        if (sources[done] == TC_NO_ROW) {
            TC_TRY(put_default(self, step->first + done, out, at + done, err));
            continue;
        }
        TC_TRY(tc_row_cursor_seek(&self->values, sources[done], err));
        const uint64_t first = self->values.first, held = self->values.end - first;
        uint32_t picks[TC_STEP_ROWS];
        for (run = 0; done + run < count && sources[done + run] - first < held; run++)
            picks[run] = (uint32_t)(sources[done + run] - first);
        TC_TRY(tc_builder_put(out.builder, out.column, at + done, self->values.columns, picks, run,
                              err));
    }
    return TC_OK;
}

static void rewind_counters(picker *self)
{
    for (piece_counters *at = self->pieces; at < self->pieces + TC_MOST_FRAME_PIECES; at++)
        at->start.row = at->start.before = at->end.row = at->end.before = at->pick.row =
            at->pick.before = 0;
}

static tc_status compute_picks(tc_window_evaluator *base, const tc_window_step *step, bool is_fresh,
                               tc_window_output out, tc_error *err)
{
    picker *self = (picker *)base;
    const bool has_frame = tc_window_has_frame(self->call->kind);
    uint64_t sources[TC_STEP_ROWS];
    if (is_fresh)
        rewind_counters(self);
    if (!has_frame)
        TC_TRY(find_neighbours(self, step, sources, err));
    for (size_t i = 0; has_frame && i < step->count; i++)
        TC_TRY(find_in_frame(self, step, i, &sources[i], err));
    return put_values(self, step, sources, out, err);
}

static tc_status compute_counts(tc_window_evaluator *base, const tc_window_step *step,
                                bool is_fresh, tc_window_output out, tc_error *err)
{
    picker *self = (picker *)base;
    uint64_t *counts = tc_window_output_cells(out, step);
    if (is_fresh)
        rewind_counters(self);
    memset(counts, 0, step->count * sizeof *counts);
    for (size_t piece = 0; piece < step->piece_count; piece++) {
        for (size_t i = 0; i < step->count; i++) {
            uint64_t first, end;
            TC_TRY(count_piece(self, step, piece, i, &first, &end, err));
            counts[i] += end - first;
        }
    }
    return TC_OK;
}

/* `counted` is the column whose NULLs do not count, or NULL. */
static picker *create(tc_window_rows *rows, const tc_window_call *call, const uint32_t *counted,
                      tc_error *err)
{
    picker *self = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    self->rows = rows;
    self->call = call;
    self->skips_nulls = counted != NULL;
    const size_t pieces = call->frame.exclusion == TC_EXCLUDE_NO_OTHERS ? 1 : TC_MOST_FRAME_PIECES;
    for (piece_counters *at = self->pieces; counted && at < self->pieces + pieces; at++)
        if (tc_row_cursor_init(&at->start.cursor, rows, counted, 1, err) != TC_OK ||
            tc_row_cursor_init(&at->end.cursor, rows, counted, 1, err) != TC_OK ||
            tc_row_cursor_init(&at->pick.cursor, rows, counted, 1, err) != TC_OK)
            return NULL;
    return self;
}

tc_status tc_picker_create(tc_window_rows *rows, const tc_window_call *call,
                           tc_window_evaluator **out, tc_error *err)
{
    picker *self = create(rows, call, call->ignores_nulls ? &call->value : NULL, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->base.compute = compute_picks;
    *out = &self->base;
    if (call->default_column != TC_NO_COLUMN)
        TC_TRY(tc_row_cursor_init(&self->defaults, rows, &call->default_column, 1, err));
    return tc_row_cursor_init(&self->values, rows, &call->value, 1, err);
}

tc_status tc_moving_count_create(tc_window_rows *rows, const tc_window_call *call,
                                 tc_window_evaluator **out, tc_error *err)
{
    const tc_aggregate_call *aggregate = &call->aggregate;
    if (aggregate->function != tc_aggregate_find("count"))
        return TC_OK;
    picker *self =
        create(rows, call, aggregate->argument_count ? &aggregate->arguments->column : NULL, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->base.compute = compute_counts;
    *out = &self->base;
    return TC_OK;
}
