#include "functions/expr/evaluator.h"

#include "functions/scalar/compare.h"
#include "functions/time/moment.h"

#define WIDEST_VALUE sizeof(((tc_value *)0)->as)
#define STEPS_BETWEEN_CHECKS 1024

typedef struct {
    char *values;
    uint8_t *nulls;
    uint8_t *mask; /* see program.h */
} buffer;

struct tc_evaluator {
    const tc_context *context;
    const tc_program *program;
    size_t chunk_rows;
    tc_operand *operands; /* one for each slot */
    buffer *buffers;      /* one for each slot, then a spare, so that kernels never work in place */
    tc_arena storage;
    tc_arena strings; /* of the current result */

    const tc_batch *input;
    size_t first, rows; /* the current chunk */
    const tc_step *next_step;
    unsigned steps_run;
};

tc_status tc_evaluator_create(const tc_context *context, const tc_program *program, size_t max_rows,
                              tc_evaluator **out, tc_error *err)
{
    *out = NULL;
    tc_evaluator *self = tc_alloc_zeroed(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    const size_t count = program->slot_count + 1;
    const size_t affordable = tc_context_work_bytes(context) / (count * (WIDEST_VALUE + 2));
    const size_t rows = TC_MAX(TC_MIN(TC_MIN(max_rows, TC_KERNEL_ROWS), affordable), 1);
    self->context = context;
    self->program = program;
    self->chunk_rows = rows;
    self->storage.memory = self->strings.memory = context->memory;

    self->operands = tc_arena_alloc(&self->storage, count, sizeof *self->operands, err);
    self->buffers = tc_arena_alloc(&self->storage, count, sizeof *self->buffers, err);
    char *values = tc_arena_take(&self->storage, count * rows * WIDEST_VALUE, 16, err);
    uint8_t *flags = tc_arena_alloc(&self->storage, count * rows, 2, err);
    if (!self->operands || !self->buffers || !values || !flags) {
        tc_evaluator_destroy(self);
        return TC_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++)
        self->buffers[i] = (buffer){values + i * rows * WIDEST_VALUE, flags + 2 * i * rows,
                                    flags + (2 * i + 1) * rows};
    *out = self;
    return TC_OK;
}

void tc_evaluator_destroy(tc_evaluator *evaluator)
{
    if (!evaluator)
        return;
    tc_arena_release(&evaluator->storage);
    tc_arena_release(&evaluator->strings);
    tc_free(evaluator);
}

static void load(tc_evaluator *self, const tc_step *step)
{
    const tc_expr *expr = step->expr;
    self->operands[step->slot] =
        expr->kind == TC_EXPR_CONSTANT
            ? (tc_operand){tc_value_vector(expr->constant), 0}
            : (tc_operand){tc_vector_from(&self->input->columns[expr->column], self->first),
                           SIZE_MAX};
}

static void copy_guard(const tc_evaluator *self, const tc_step *step, uint8_t *flags)
{
    if (step->guard == TC_NO_GUARD)
        memset(flags, 0, self->rows);
    else
        memcpy(flags, self->buffers[step->guard].mask, self->rows);
}

static void add_nulls(const tc_operand *operand, size_t rows, uint8_t *restrict flags)
{
    const uint8_t *nulls = operand->vector.nulls;
    if (nulls && operand->row_mask)
        for (size_t row = 0; row < rows; row++)
            flags[row] |= nulls[row];
    else if (nulls && nulls[0])
        memset(flags, 1, rows);
}

/* Zeroes the values under NULLs, and drops the flags if there are none. */
static void tidy_nulls(tc_vector *vector, size_t rows)
{
    const size_t width = tc_type_of(vector->type)->width;
    const uint8_t *restrict nulls = vector->nulls;
    uint8_t *restrict bytes = vector->values;
    if (!memchr(nulls, 1, rows)) {
        vector->nulls = NULL;
    } else if (width == 1) {
        for (size_t row = 0; row < rows; row++)
            bytes[row] &= (uint8_t)(nulls[row] - 1);
    } else if (width == sizeof(uint64_t)) {
        for (size_t row = 0; row < rows; row++)
            ((uint64_t *)vector->values)[row] &= (uint64_t)nulls[row] - 1;
    } else {
        for (size_t row = 0; row < rows; row++)
            if (nulls[row])
                memset(bytes + row * width, 0, width);
    }
}

static tc_status apply(tc_evaluator *self, const tc_step *step, tc_error *err)
{
    const tc_expr *expr = step->expr;
    const tc_function *function = expr->kind == TC_EXPR_IN ? &tc_in_function : expr->function;
    buffer *own = &self->buffers[step->slot], *spare = &self->buffers[self->program->slot_count];
    tc_operand *operands = &self->operands[step->slot];

    copy_guard(self, step, spare->nulls);
    const size_t operand_count = expr->kind == TC_EXPR_IN ? 1 : expr->argument_count;
    for (size_t i = 0; i < operand_count && !(function->flags & TC_SEES_NULLS); i++)
        add_nulls(&operands[i], self->rows, spare->nulls);
    const tc_call call = {self->context, expr,         function->variant, operands,
                          self->rows,    spare->nulls, spare->values,     &self->strings};
    const tc_status status = function->kernel(&call, err);
    if (status != TC_OK) {
        err->sql_position = expr->sql_position;
        return status;
    }
    const buffer filled = *spare;
    *spare = *own;
    *own = filled;
    operands[0] = (tc_operand){{expr->type, filled.values, filled.nulls}, SIZE_MAX};
    tidy_nulls(&operands[0].vector, self->rows);
    return TC_OK;
}

/* AND starts as true, OR as false, and the others as NULL. */
static void begin(tc_evaluator *self, const tc_step *step)
{
    const tc_expr *expr = step->expr;
    const buffer *own = &self->buffers[step->slot];
    memset(own->values, expr->kind == TC_EXPR_AND, self->rows * tc_type_of(expr->type)->width);
    memset(own->nulls, expr->kind != TC_EXPR_AND && expr->kind != TC_EXPR_OR, self->rows);
    copy_guard(self, step, own->mask);
    self->operands[step->slot] = (tc_operand){{expr->type, own->values, own->nulls}, SIZE_MAX};
}

/* A slot's BOOLEAN with a value and a flag for every row, which makes the loops below plain. */
static tc_vector spell_out_condition(tc_evaluator *self, uint32_t slot)
{
    static const uint8_t no_nulls[TC_KERNEL_ROWS];
    const tc_operand *operand = &self->operands[slot];
    tc_vector vector = operand->vector;
    if (!operand->row_mask) {
        const buffer *own = &self->buffers[slot];
        vector.nulls = memset(own->nulls, tc_vector_is_null(&operand->vector, 0), self->rows);
        vector.values = memset(own->values, *(const uint8_t *)vector.values, self->rows);
    }
    if (!vector.nulls)
        vector.nulls = (uint8_t *)no_nulls;
    return vector;
}

static void merge(tc_evaluator *self, const tc_step *step)
{
    const tc_vector next = spell_out_condition(self, step->slot + 1);
    const buffer *own = &self->buffers[step->slot];
    const uint8_t *restrict values = next.values, *restrict nulls = next.nulls;
    uint8_t *restrict result = (uint8_t *)own->values, *restrict unknown = own->nulls;
    uint8_t *restrict decided = own->mask;
    const size_t rows = self->rows;
    if (step->kind == TC_STEP_NARROW) {
        for (size_t row = 0; row < rows; row++) {
            result[row] &= values[row];
            decided[row] = result[row] ^ 1;
        }
        return;
    }
    const uint8_t decisive = step->expr->kind == TC_EXPR_OR;
    for (size_t row = 0; row < rows; row++) {
        decided[row] |= (uint8_t)((values[row] == decisive) & (nulls[row] ^ 1));
        unknown[row] = (uint8_t)((unknown[row] | nulls[row]) & (decided[row] ^ 1));
        result[row] = (uint8_t)((decided[row] == decisive) & (unknown[row] ^ 1));
    }
}

static void when(tc_evaluator *self, const tc_step *step)
{
    const uint8_t *restrict values = spell_out_condition(self, step->slot).values;
    const uint8_t *restrict decided = self->buffers[step->guard].mask;
    uint8_t *restrict mask = self->buffers[step->slot].mask;
    for (size_t row = 0, rows = self->rows; row < rows; row++)
        mask[row] = (uint8_t)(decided[row] | (values[row] ^ 1));
}

/* THEN and FALLBACK. */
static void take(tc_evaluator *self, const tc_step *step)
{
    const bool is_then = step->kind == TC_STEP_THEN;
    const buffer own = self->buffers[step->slot];
    const tc_operand from = self->operands[step->slot + 1 + is_then];
    const uint8_t *mask = self->buffers[step->slot + is_then].mask;
    const size_t width = tc_type_of(from.vector.type)->width;
    for (size_t row = 0, rows = self->rows; row < rows; row++) {
        if (mask[row])
            continue;
        const char *value = (const char *)from.vector.values + (row & from.row_mask) * width;
        if (width == sizeof(uint64_t))
            memcpy(own.values + row * width, value, sizeof(uint64_t));
        else
            memcpy(own.values + row * width, value, width);
        own.nulls[row] = tc_vector_is_null(&from.vector, row & from.row_mask);
        own.mask[row] = is_then || !own.nulls[row];
    }
}

/* Runs up to the next result, which is left in slot 0. */
static tc_status compute_next(tc_evaluator *self, tc_error *err)
{
    tc_arena_clear(&self->strings);
    for (;;) {
        if (++self->steps_run % STEPS_BETWEEN_CHECKS == 0)
            TC_TRY(tc_context_check(self->context, err));
        const tc_step *step = self->next_step++;
        switch (step->kind) {
        case TC_STEP_LOAD:
            load(self, step);
            break;
        case TC_STEP_APPLY:
            TC_TRY(apply(self, step, err));
            break;
        case TC_STEP_BEGIN:
            begin(self, step);
            break;
        case TC_STEP_MERGE:
        case TC_STEP_NARROW:
            merge(self, step);
            break;
        case TC_STEP_WHEN:
            when(self, step);
            break;
        case TC_STEP_THEN:
        case TC_STEP_FALLBACK:
            take(self, step);
            break;
        case TC_STEP_OUTPUT:
            return TC_OK;
        }
    }
}

static void start_chunk(tc_evaluator *self, const tc_batch *input, size_t first)
{
    self->input = input;
    self->first = first;
    self->rows = TC_MIN(self->chunk_rows, input->rows - first);
    self->next_step = self->program->steps;
}

tc_status tc_evaluator_run(tc_evaluator *evaluator, const tc_batch *rows, tc_builder *out,
                           tc_error *err)
{
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows->rows, err));
    const tc_operand *result = &evaluator->operands[0];
    for (size_t first = 0; first < rows->rows; first += evaluator->rows) {
        start_chunk(evaluator, rows, first);
        const size_t count = evaluator->rows;
        for (size_t column = 0; column < out->batch.width; column++) {
            TC_TRY(compute_next(evaluator, err));
            TC_TRY(result->row_mask
                       ? tc_builder_put(out, column, first, &result->vector, NULL, count, err)
                       : tc_builder_fill(out, column, first, &result->vector, 0, count, err));
        }
    }
    out->batch.rows = rows->rows;
    return TC_OK;
}

tc_status tc_evaluator_select(tc_evaluator *evaluator, const tc_batch *rows, uint32_t *picks,
                              size_t *count, tc_error *err)
{
    size_t picked = 0;
    for (size_t first = 0; first < rows->rows; first += evaluator->rows) {
        start_chunk(evaluator, rows, first);
        TC_TRY(compute_next(evaluator, err));
        const uint8_t *is_true = spell_out_condition(evaluator, 0).values;
        const size_t end = evaluator->rows;
        if (!memchr(is_true, 1, end))
            continue;
        for (size_t row = 0; row < end; row++) {
            picks[picked] = (uint32_t)(first + row);
            picked += is_true[row];
        }
    }
    *count = picked;
    return TC_OK;
}

/* Every function that reads the clock is among those without arguments. */
static bool may_read_clock(const tc_expr *expr)
{
    bool may = expr->kind == TC_EXPR_CALL && expr->argument_count == 0;
    for (size_t i = 0; !may && i < expr->argument_count; i++)
        may = may_read_clock(expr->arguments[i]);
    return may;
}

tc_status tc_evaluate_constant(const tc_context *context, const tc_expr *expr, tc_arena *arena,
                               tc_value *out, tc_error *err)
{
    tc_program program;
    tc_evaluator *evaluator;
    if (context->transaction_start == TC_TIME_UNKNOWN && may_read_clock(expr))
        return tc_fail(err, TC_ERR_DATA, "the time is not known yet");
    TC_TRY(tc_program_compile(&expr, 1, arena, &program, err));
    TC_TRY(tc_evaluator_create(context, &program, 1, &evaluator, err));
    const tc_batch one_row = {.rows = 1};
    start_chunk(evaluator, &one_row, 0);
    tc_batch copy;
    tc_status status = compute_next(evaluator, err);
    if (status == TC_OK)
        status =
            tc_batch_copy(&(tc_batch){1, 1, &evaluator->operands[0].vector}, arena, &copy, err);
    if (status == TC_OK)
        *out = tc_value_at(&copy.columns[0], 0);
    tc_evaluator_destroy(evaluator);
    return status;
}
