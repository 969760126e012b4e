/* Gives each row a number that rises in the rows' order, so that a later step can restore it. The
 * number is the batch's position, then a count of the cursor's rows: no thread waits for another.
 */
#include "exec/operators/operators.h"
#include "exec/operators/streamed.h"

typedef struct {
    tc_streamed_source base;
    uint64_t first_position;
} number_source;

typedef struct {
    tc_streamed_cursor base;
    uint64_t first_position, seen;
    __int128_t *numbers;
} number_cursor;

static tc_status next_batch(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    number_cursor *self = (number_cursor *)cursor;
    TC_TRY(tc_streamed_pull(&self->base, rows, err));
    if (!*rows)
        return TC_OK;
    const size_t last = self->base.output.width - 1;
    self->base.output.rows = (*rows)->rows;
    for (size_t i = 0; i < self->base.output.rows; i++)
        self->numbers[i] =
            (__int128_t)(self->first_position + cursor->position) << 63 | self->seen++;
    for (size_t i = 0; i < last; i++)
        self->base.output.columns[i] = (*rows)->columns[i];
    self->base.output.columns[last] = (tc_vector){TC_TYPE(INT128), self->numbers, NULL};
    *rows = &self->base.output;
    return TC_OK;
}

static void release_cursor(tc_streamed_cursor *cursor)
{
    tc_free(((number_cursor *)cursor)->numbers);
}

static tc_status start_cursor(tc_streamed_cursor *cursor, tc_error *err)
{
    number_cursor *self = (number_cursor *)cursor;
    self->first_position = ((const number_source *)cursor->source)->first_position;
    self->numbers =
        tc_alloc(cursor->source->context->memory, TC_BATCH_ROWS, sizeof *self->numbers, err);
    return self->numbers ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_number_rows_open(tc_context *context, const tc_plan *node, uint64_t first_position,
                              tc_source *input, tc_source **out, tc_error *err)
{
    static const tc_streamed_operator methods = {sizeof(number_source), sizeof(number_cursor),
                                                 start_cursor,          next_batch,
                                                 release_cursor,        NULL};
    TC_TRY(tc_streamed_open(&methods, context, node, input, out, err));
    ((number_source *)*out)->first_position = first_position;
    return TC_OK;
}
