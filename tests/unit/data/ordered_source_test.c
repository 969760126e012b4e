#include "data/ordered_source.h"
#include "harness.h"

#define POSITIONS 200
#define NEVER UINT64_MAX

/* Gives one row for each position, whose value is that position. */
typedef struct {
    tc_source base;
    _Atomic uint64_t next;
    uint64_t fails_from;
    bool leaves_errors; /* as a cursor does that recovers from a failure */
} counter;

typedef struct {
    tc_cursor base;
    counter *source;
    int64_t value;
    tc_vector column;
    tc_batch rows;
} counter_cursor;

static tc_status next_row(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    counter_cursor *self = (counter_cursor *)cursor;
    const uint64_t position = self->source->next++;
    *rows = NULL;
    if (position >= POSITIONS)
        return TC_OK;
    cursor->position = position;
    self->value = (int64_t)position;
    if (position >= self->source->fails_from)
        return tc_fail(err, TC_ERR_DATA, "failed at %d", (int)position);
    if (self->source->leaves_errors)
        tc_error_set(err, TC_ERR_DATA, "recovered");
    *rows = &self->rows;
    return TC_OK;
}

static void close_cursor(tc_cursor *cursor)
{
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    counter_cursor *self = tc_alloc(test_context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (counter_cursor){{next_row, close_cursor, 0},
                             (counter *)source,
                             .column = {TC_TYPE(INT64), &self->value, NULL},
                             .rows = {1, 1, &self->column}};
    *out = &self->base;
    return TC_OK;
}

static void keep_source(tc_source *source)
{
    (void)source;
}

/* Checks that exactly the rows before the failure arrive, in order. Returns how the rows ended. */
static tc_status read_all(unsigned threads, uint64_t fails_from, bool leaves_errors, tc_error *err)
{
    const tc_schema schema = {1, &(tc_field){"n", TC_TYPE(INT64)}};
    counter input = {
        {open_cursor, keep_source, &schema, POSITIONS, false}, 0, fails_from, leaves_errors};
    tc_context context = tc_context_apart(test_context);
    context.threads = threads;
    tc_source *source;
    tc_cursor *cursor;
    REQUIRE_OK(tc_ordered_source_open(&context, &input.base, &source, &test_error));
    REQUIRE_OK(source->open_cursor(source, &cursor, &test_error));
    const tc_batch *rows;
    tc_status status;
    uint64_t count = 0;
    for (; (status = cursor->next(cursor, &rows, err)) == TC_OK && rows; count++)
        CU_ASSERT_EQUAL(*(const uint64_t *)rows->columns[0].values, count);
    CU_ASSERT_EQUAL(count, TC_MIN(fails_from, POSITIONS));
    tc_cursor_destroy(cursor);
    tc_source_destroy(source);
    return status;
}

TEST(rows_arrive_in_order)
{
    tc_error error;
    for (unsigned threads = 1; threads <= 4; threads++)
        CU_ASSERT_EQUAL(read_all(threads, NEVER, false, &error), TC_OK);
}

TEST(the_failure_at_the_lowest_position_is_reported)
{
    tc_error error;
    for (unsigned threads = 1; threads <= 4; threads++) {
        CU_ASSERT_EQUAL(read_all(threads, 77, false, &error), TC_ERR_DATA);
        CU_ASSERT_STRING_EQUAL(error.message, "failed at 77");
    }
}

TEST(an_error_that_the_input_recovered_from_is_no_failure)
{
    tc_error error;
    for (unsigned threads = 1; threads <= 4; threads++)
        CU_ASSERT_EQUAL(read_all(threads, NEVER, true, &error), TC_OK);
}
