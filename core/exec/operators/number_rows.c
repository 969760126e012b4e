/* Gives each row a number that rises in the rows' order, so that a later step can restore it. The
 * number is the batch's position, then a count of the cursor's rows: no thread waits for another.
 */
#include "exec/operators/operators.h"

typedef struct {
    tc_source base;
    tc_context *context;
    tc_source *input;
    uint64_t first_position;
} number_source;

typedef struct {
    tc_cursor base;
    tc_cursor *input;
    uint64_t first_position, seen;
    __int128_t *numbers;
    tc_batch output;
} number_cursor;

static tc_status next_batch(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    number_cursor *self = (number_cursor *)cursor;
    const tc_status status = self->input->next(self->input, rows, err);
    cursor->position = self->input->position;
    if (status != TC_OK || !*rows)
        return status;
    const size_t last = self->output.width - 1;
    self->output.rows = (*rows)->rows;
    for (size_t i = 0; i < self->output.rows; i++)
        self->numbers[i] =
            (__int128_t)(self->first_position + cursor->position) << 63 | self->seen++;
    for (size_t i = 0; i < last; i++)
        self->output.columns[i] = (*rows)->columns[i];
    self->output.columns[last] = (tc_vector){TC_TYPE(INT128), self->numbers, NULL};
    *rows = &self->output;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    number_cursor *self = (number_cursor *)cursor;
    tc_cursor_destroy(self->input);
    tc_free(self->numbers);
    tc_free(self);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    const number_source *source = (number_source *)base;
    tc_memory *memory = source->context->memory;
    const size_t width = base->schema->count;
    number_cursor *self = tc_alloc_zeroed(memory, 1, sizeof *self + width * sizeof(tc_vector), err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    self->base = (tc_cursor){next_batch, destroy_cursor, 0};
    self->first_position = source->first_position;
    self->output = (tc_batch){0, width, (tc_vector *)(self + 1)};
    self->numbers = tc_alloc(memory, TC_BATCH_ROWS, sizeof *self->numbers, err);
    tc_cursor *input;
    const tc_status status =
        self->numbers ? source->input->open_cursor(source->input, &input, err) : TC_ERR_MEMORY;
    if (status != TC_OK) {
        destroy_cursor(&self->base);
        return status;
    }
    self->input = input;
    *out = &self->base;
    return TC_OK;
}

static void destroy_source(tc_source *base)
{
    tc_source_destroy(((number_source *)base)->input);
    tc_free(base);
}

tc_status tc_number_rows_open(tc_context *context, const tc_plan *node, uint64_t first_position,
                              tc_source *input, tc_source **out, tc_error *err)
{
    *out = NULL;
    number_source *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self) {
        tc_source_destroy(input);
        return TC_ERR_MEMORY;
    }
    *self = (number_source){
        {open_cursor, destroy_source, &node->schema, input->position_limit, input->is_provisional},
        context,
        input,
        first_position};
    *out = &self->base;
    return TC_OK;
}
