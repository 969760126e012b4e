/* Packed rows come back bit for bit, and damaged ones are refused or read within bounds. */
#include "exec/partition/packed_rows.h"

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

static tc_status decode(tc_row_packer *packer, const char *bytes, size_t length, tc_builder *out)
{
    size_t used;
    TC_TRY(tc_row_packer_decode(packer, bytes, length, &used, &test_error));
    return tc_packed_rows_unpack(&packer->packed, out, &test_error);
}

static void check_slices(const tc_packed_rows *packed, const tc_batch *rows, uint64_t *seed,
                         tc_builder *out)
{
    for (int i = 0; i < 20; i++) {
        const uint32_t first = (uint32_t)test_random_below(seed, rows->rows);
        const uint32_t count =
            1 + (i % 2 ? (uint32_t)test_random_below(seed, rows->rows - first) : 0);
        tc_builder_clear(out);
        for (size_t column = 0; column < rows->width; column++)
            tc_packed_slices_read(&(tc_packed_slice){packed->columns, first, count}, 1, column,
                                  out);
        CU_ASSERT(same_row(&out->batch, 0, rows, first) &&
                  same_row(&out->batch, count - 1, rows, first + count - 1));
    }
}

/* Returns the number of bytes. */
static size_t round_trip(const tc_schema *schema, const tc_batch *rows, bool is_for_network,
                         uint64_t *seed)
{
    tc_buffer text = {.memory = test_context->memory};
    tc_row_packer packer;
    tc_builder out;
    REQUIRE_OK(tc_row_packer_init(&packer, text.memory, schema, &test_error));
    packer.is_for_network = is_for_network;
    REQUIRE_OK(tc_row_packer_pack(&packer, rows, &test_error));
    tc_packed_rows_encode(&packer.packed, &text);
    REQUIRE_OK(tc_buffer_check(&text, &test_error));
    const size_t length = text.length;
    CU_ASSERT(length <= tc_packed_rows_bytes(&packer.packed));
    /* Without the budget's padding, as ZeroMQ hands it over. */
    char *bytes = malloc(length);
    REQUIRE(bytes);
    memcpy(bytes, text.data, length);
    REQUIRE_OK(tc_builder_init(&out, text.memory, schema, &test_error));
    REQUIRE(decode(&packer, bytes, length, &out) == TC_OK && same_bits(rows, &out.batch));
    check_slices(&packer.packed, rows, seed, &out);
    CU_ASSERT_EQUAL(decode(&packer, bytes, length - 1, &out), TC_ERR_DATA);
    for (int i = 0; i < 20; i++) {
        bytes[test_random_below(seed, i % 4 ? length : TC_MIN(length, 40))] =
            (char)test_random(seed);
        const tc_status status = decode(&packer, bytes, length, &out);
        CU_ASSERT(status == TC_OK || status == TC_ERR_DATA);
    }
    tc_builder_release(&out);
    tc_row_packer_release(&packer);
    free(bytes);
    tc_buffer_release(&text);
    return length;
}

TEST(integers_of_any_range_and_spacing_come_back)
{
    static uint64_t values[1200];
    const tc_field field = {"n", TC_TYPE(INT64)};
    const tc_batch rows = {TC_COUNT(values), 1, &(tc_vector){field.type, values, NULL}};
    uint64_t seed = 3;
    for (unsigned round = 0; round < 1000; round++) {
        const uint64_t base = test_random(&seed);
        const uint64_t factor = test_random(&seed) >> test_random_below(&seed, 64);
        const uint64_t shift = test_random_below(&seed, 64);
        for (size_t i = 0; i < rows.rows; i++)
            values[i] = base + factor * (round % 4 ? test_random(&seed) >> shift : i);
        values[test_random_below(&seed, rows.rows)] += round % 3;
        round_trip(&(tc_schema){1, &field}, &rows, round % 5 > 1, &seed);
    }
}

TEST(rows_of_any_type_come_back)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 100; round++) {
        tc_builder rows;
        random_rows(&seed, 1 + test_random_below(&seed, round % 2 ? 64 : 3000),
                    1 + test_random_below(&seed, 500), &rows);
        round_trip(&random_schema, &rows.batch, round % 3 > 0, &seed);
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
    CU_ASSERT(round_trip(&schema, &rows, false, &seed) < 4 * rows.rows);
    CU_ASSERT(round_trip(&schema, &rows, true, &seed) < 3 * rows.rows);

    for (size_t row = 0; row < rows.rows; row++) {
        const uint64_t bits[] = {test_random(&seed), test_random(&seed)};
        memcpy(&times[row], &bits[0], sizeof *bits);
        memcpy(&values[row], &bits[1], sizeof *bits);
    }
    CU_ASSERT(round_trip(&schema, &rows, true, &seed) < 16 * rows.rows + rows.rows / 8);
}
