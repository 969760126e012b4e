#include "coordinator/verify.h"

#include <inttypes.h>

#include "data/value.h"
#include "exec/execute.h"

enum {
    CLUSTER,
    ALONE,
    SIDES
};

/* A place in one of the two results. */
typedef struct {
    tc_spool_reader *reader;
    const tc_batch *rows;
    size_t at; /* in `rows` */
} side;

static bool cells_match(const tc_vector *a, size_t a_row, const tc_vector *b, size_t b_row)
{
    if (tc_vector_is_null(a, a_row) || tc_vector_is_null(b, b_row))
        return tc_vector_is_null(a, a_row) == tc_vector_is_null(b, b_row);
    if (tc_type_is_variable(a->type))
        return tc_string_equal(tc_vector_at(a, a_row), tc_vector_at(b, b_row));
    return memcmp(tc_vector_at(a, a_row), tc_vector_at(b, b_row), tc_type_of(a->type)->width) == 0;
}

/* How many of the next `count` rows are the same. *column is where the row after them differs. */
static size_t count_matches(const side *sides, size_t count, size_t *column)
{
    const side *a = &sides[CLUSTER], *b = &sides[ALONE];
    for (size_t c = 0; c < a->rows->width; c++)
        for (size_t i = 0; i < count; i++)
            if (!cells_match(&a->rows->columns[c], a->at + i, &b->rows->columns[c], b->at + i)) {
                count = i;
                *column = c;
            }
    return count;
}

static tc_status mismatch(const tc_context *context, const tc_schema *schema, const side *sides,
                          uint64_t row, size_t column, tc_error *err)
{
    tc_buffer cells[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        const tc_value value = tc_value_at(&sides[i].rows->columns[column], sides[i].at);
        cells[i] = (tc_buffer){.memory = context->memory};
        tc_value_print(&value, context->zone, &cells[i]);
    }
    tc_error_set(err, TC_ERR_MISMATCH,
                 "verification failed at row %" PRIu64
                 ": %s is %.100s from the cluster, but %.100s from one process",
                 row + 1, schema->fields[column].name,
                 cells[CLUSTER].data ? cells[CLUSTER].data : "",
                 cells[ALONE].data ? cells[ALONE].data : "");
    for (size_t i = 0; i < SIDES; i++)
        tc_buffer_release(&cells[i]);
    return TC_ERR_MISMATCH;
}

static tc_status compare_rows(const tc_context *context, const tc_schema *schema, side *sides,
                              uint64_t rows, tc_error *err)
{
    for (uint64_t row = 0; row < rows;) {
        TC_TRY(tc_context_check(context, err));
        size_t count = SIZE_MAX, column = 0;
        for (size_t i = 0; i < SIDES; i++) {
            uint64_t first;
            TC_TRY(tc_spool_read(sides[i].reader, row, &sides[i].rows, &first, err));
            sides[i].at = row - first;
            count = TC_MIN(count, sides[i].rows->rows - sides[i].at);
        }
        const size_t same = count_matches(sides, count, &column);
        row += same;
        for (size_t i = 0; i < SIDES; i++)
            sides[i].at += same;
        if (same < count)
            return mismatch(context, schema, sides, row, column, err);
    }
    return TC_OK;
}

static tc_status compare(const tc_context *context, const tc_spool *const *spools, tc_error *err)
{
    const uint64_t got = tc_spool_rows(spools[CLUSTER]), expected = tc_spool_rows(spools[ALONE]);
    side sides[SIDES] = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < SIDES && status == TC_OK; i++)
        status = tc_spool_reader_create(spools[i], NULL, 0, &sides[i].reader, err);
    if (status == TC_OK)
        status = compare_rows(context, tc_spool_schema(spools[ALONE]), sides, TC_MIN(got, expected),
                              err);
    for (size_t i = 0; i < SIDES; i++)
        tc_spool_reader_destroy(sides[i].reader);
    if (status != TC_OK || got == expected)
        return status;
    return tc_fail(err, TC_ERR_MISMATCH,
                   "verification failed at row %" PRIu64 ": the cluster gave %" PRIu64
                   " rows, but one process %" PRIu64,
                   TC_MIN(got, expected) + 1, got, expected);
}

tc_status tc_verify(tc_context *context, const tc_plan *plan, const tc_spool *result, tc_error *err)
{
    tc_context apart = tc_context_apart(context);
    tc_spool *expected = NULL;
    tc_status status = tc_execute(&apart, plan, NULL, &expected, err);
    if (status == TC_OK)
        status = compare(context, (const tc_spool *[SIDES]){result, expected}, err);
    else if (status != TC_RETRY_TYPES && status != TC_ERR_CANCELLED)
        tc_error_wrap(err, "could not verify");
    if (status == TC_OK)
        tc_context_notice(context,
                          "verified: the cluster and one process agree on every bit of %" PRIu64
                          " row%s",
                          tc_spool_rows(result), tc_spool_rows(result) == 1 ? "" : "s");
    tc_spool_destroy(expected);
    return status;
}
