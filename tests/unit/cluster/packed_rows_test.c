/* Shuffled rows come back bit for bit, and damaged ones are refused or read within bounds. */
#include "net/exchange/packed_rows.h"

#include <math.h>
#include <stdlib.h>

#include "harness.h"
#include "random_rows.h"

static bool same_bits(const tc_batch *a, const tc_batch *b)
{
    bool same = a->rows == b->rows;
    for (size_t row = 0; same && row < a->rows; row++)
        same = same_row(a, row, b, row);
    for (size_t i = 0; same && i < a->width; i++)
        same = tc_type_is_variable(a->columns[i].type) ||
               memcmp(a->columns[i].values, b->columns[i].values,
                      a->rows * tc_type_of(a->columns[i].type)->width) == 0;
    return same;
}

/* Returns the number of bytes. */
static size_t round_trip(const tc_schema *schema, const tc_batch *rows, uint64_t *seed)
{
    tc_buffer text = {.memory = test_context->memory};
    tc_builder out;
    size_t used;
    tc_packed_rows_encode(rows, &text);
    REQUIRE_OK(tc_buffer_check(&text, &test_error));
    const size_t length = text.length;
    CU_ASSERT(length <= tc_packed_rows_bound(rows));
    /* Without the budget's padding, as ZeroMQ hands it over. */
    char *bytes = malloc(length);
    REQUIRE(bytes);
    memcpy(bytes, text.data, length);
    REQUIRE_OK(tc_builder_init(&out, text.memory, schema, &test_error));
    CU_ASSERT(tc_packed_rows_decode(bytes, length, &out, &used, &test_error) == TC_OK &&
              used == length && same_bits(rows, &out.batch));
    CU_ASSERT_EQUAL(tc_packed_rows_decode(bytes, length - 1, &out, &used, &test_error),
                    TC_ERR_DATA);
    for (int i = 0; i < 20; i++) {
        bytes[test_random_below(seed, i % 4 ? length : 16)] = (char)test_random(seed);
        const tc_status status = tc_packed_rows_decode(bytes, length, &out, &used, &test_error);
        CU_ASSERT(status == TC_OK || status == TC_ERR_DATA);
    }
    tc_builder_release(&out);
    free(bytes);
    tc_buffer_release(&text);
    return length;
}

TEST(rows_of_any_type_come_back)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 100; round++) {
        tc_builder rows;
        random_rows(&seed, 1 + test_random_below(&seed, round % 2 ? 64 : 3000),
                    1 + test_random_below(&seed, 500), &rows);
        round_trip(&random_schema, &rows.batch, &seed);
        tc_builder_release(&rows);
    }
}

TEST(readings_take_a_few_bytes_and_noise_no_more_than_its_own)
{
    static int64_t times[TC_BATCH_ROWS];
    static double values[TC_BATCH_ROWS];
    const tc_field fields[] = {{"time", TC_TYPE(TIMESTAMP)}, {"value", TC_TYPE(DOUBLE)}};
    const tc_schema schema = {TC_COUNT(fields), fields};
    const tc_batch rows = {
        TC_BATCH_ROWS, schema.count,
        (tc_vector[]){{fields[0].type, times, NULL}, {fields[1].type, values, NULL}}};
    uint64_t seed = 2;
    for (size_t row = 0; row < rows.rows; row++) {
        times[row] = INT64_C(1767225600000000) + (int64_t)(row % 80) * 250000;
        values[row] = (double)test_random_below(&seed, 4000) / 100;
    }
    values[5] = -0.0;
    values[2000] = -NAN;
    CU_ASSERT(round_trip(&schema, &rows, &seed) < 3 * rows.rows);

    for (size_t row = 0; row < rows.rows; row++) {
        const uint64_t bits[] = {test_random(&seed), test_random(&seed)};
        memcpy(&times[row], &bits[0], sizeof *bits);
        memcpy(&values[row], &bits[1], sizeof *bits);
    }
    CU_ASSERT(round_trip(&schema, &rows, &seed) < 16 * rows.rows + 128);
}
