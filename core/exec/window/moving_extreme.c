/* A moving min or max of values of up to 64 bits, with a monotonic queue. The queue holds the rows
 * of the frame that no later row beats, so its head is the result. Each row enters and leaves once.
 * Values that keep getting worse all stay in it; if they outgrow a work buffer, this gives up. */
#include <math.h>

#include "exec/window/evaluator.h"
#include "functions/aggregate/state.h"

typedef struct {
    uint64_t rank; /* higher is better */
    uint64_t row, value;
} candidate;

typedef struct {
    tc_window_evaluator base;
    tc_row_cursor entering;
    tc_type type;
    uint64_t turn;    /* makes a rank of the type's into a candidate's */
    bool keeps_start; /* no row ever leaves the frame, so only the head matters */

    candidate *queue;
    size_t head, tail, capacity;
    uint64_t end; /* of the rows that have entered */

    /* The rows [ranked_first, ranked_end), which the cursor holds. */
    uint64_t ranked_first, ranked_end;
    uint64_t ranks[TC_STEP_ROWS], values[TC_STEP_ROWS];
} moving_extreme;

/* NaNs tie, and the plain aggregate gives the usual one. */
static void mend_nans(moving_extreme *self, const void *cells, size_t count)
{
    static const double nan = NAN;
    static const float real_nan = NAN;
    for (size_t i = 0; self->type.id == TC_TYPE_DOUBLE && i < count; i++)
        if (isnan(((const double *)cells)[i]))
            memcpy(&self->values[i], &nan, sizeof nan);
    for (size_t i = 0; self->type.id == TC_TYPE_REAL && i < count; i++)
        if (isnan(((const float *)cells)[i]))
            memcpy(&self->values[i], &real_nan, sizeof real_nan);
}

/* Ranks some rows from `row` on, and makes room for them in the queue. */
static tc_status prepare_rows(moving_extreme *self, uint64_t row, tc_error *err)
{
    const tc_context *context = self->entering.rows->context;
    const tc_type_info *type = tc_type_of(self->type);
    TC_TRY(tc_row_cursor_seek(&self->entering, row, err));
    const size_t count = TC_MIN(self->entering.end - row, TC_STEP_ROWS);
    const char *cells = tc_vector_at(self->entering.columns, row - self->entering.first);
    type->rank(cells, count, self->ranks);
    TC_BY_WIDTH(type->width, for (size_t i = 0; i < count; i++)
                                 memcpy(&self->values[i], cells + i * WIDTH, TC_MIN(WIDTH, 8)));
    mend_nans(self, cells, count);
    self->ranked_first = row;
    self->ranked_end = row + count;

    const size_t held = self->tail - self->head;
    if (self->head > held) {
        memmove(self->queue, self->queue + self->head, held * sizeof *self->queue);
        self->head = 0;
        self->tail = held;
    }
    const size_t share = tc_context_work_bytes(context) / self->entering.rows->spec->call_count;
    self->base.gave_up = held > TC_MAX(share / 4 / sizeof *self->queue, TC_STEP_ROWS);
    return tc_grow(context->memory, &self->queue, &self->capacity, self->tail + count,
                   sizeof *self->queue, err);
}

/* Adds the prepared rows before `end`. */
static inline void enter(moving_extreme *self, uint64_t end)
{
    candidate *queue = self->queue;
    const size_t head = self->head;
    size_t tail = self->tail;
    for (uint64_t row = self->end; row < end; row++) {
        if (tc_row_cursor_is_null(&self->entering, row))
            continue;
        const size_t at = row - self->ranked_first;
        const uint64_t rank = self->ranks[at] ^ self->turn;
        while (tail > head && queue[tail - 1].rank <= rank)
            tail--;
        if (tail == head || !self->keeps_start)
            queue[tail++] = (candidate){rank, row, self->values[at]};
    }
    self->tail = tail;
    self->end = end;
}

static tc_status compute(tc_window_evaluator *base, const tc_window_step *step, bool is_fresh,
                         tc_window_output out, tc_error *err)
{
    moving_extreme *self = (moving_extreme *)base;
    const size_t width = tc_type_of(self->type)->width;
    char *cells = tc_window_output_cells(out, step);
    if (is_fresh)
        self->head = self->tail = self->end = self->ranked_end = 0;
    for (size_t i = 0; i < step->count; i++) {
        const uint64_t start = step->starts[0][i], end = step->ends[0][i];
        self->end = TC_MAX(self->end, start);
        while (self->end < end) {
            if (self->end >= self->ranked_end)
                TC_TRY(prepare_rows(self, self->end, err));
            if (base->gave_up)
                return TC_OK;
            enter(self, TC_MIN(end, self->ranked_end));
        }
        while (self->head < self->tail && self->queue[self->head].row < start)
            self->head++;
        if (self->head == self->tail)
            tc_window_output_null(out, i);
        else
            TC_BY_WIDTH(
                width, memcpy(cells + i * WIDTH, &self->queue[self->head].value, TC_MIN(WIDTH, 8)));
    }
    return TC_OK;
}

static void release(tc_window_evaluator *base)
{
    tc_free(((moving_extreme *)base)->queue);
}

tc_status tc_moving_extreme_create(tc_window_rows *rows, const tc_window_call *call,
                                   tc_window_evaluator **out, tc_error *err)
{
    static const char *const names[] = {"min", "max", "bool_and", "bool_or"};
    const tc_aggregate_call *aggregate = &call->aggregate;
    const tc_type_info *type = tc_type_of(aggregate->result);
    bool is_extreme = false;
    for (size_t i = 0; i < TC_COUNT(names); i++)
        is_extreme |= aggregate->function == tc_aggregate_find(names[i]);
    if (!is_extreme || !type->has_exact_ranks || type->width > sizeof(uint64_t))
        return TC_OK;
    moving_extreme *self = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->base = (tc_window_evaluator){.compute = compute, .release = release};
    self->type = aggregate->result;
    self->turn = aggregate->kind->tag == TC_STATE_LEAST ? UINT64_MAX : 0;
    self->keeps_start = call->frame.start.kind == TC_BOUND_UNBOUNDED_PRECEDING;
    *out = &self->base;
    return tc_row_cursor_init(&self->entering, rows, &aggregate->arguments->column, 1, err);
}
