#include <math.h>

#include "data/batch/key_table.h"
#include "harness.h"
#include "random_rows.h"

static const size_t sizes[] = {0, 1, 5, 30, 300, 3000, 12000};
static const uint64_t varieties[] = {1, 4, 200, 1000000};

TEST(values_order_as_the_manual_says)
{
    double values[] = {-INFINITY, -1, -0.0, 0.0, 5e-324, INFINITY, NAN, 0};
    uint8_t nulls[] = {0, 0, 0, 0, 0, 0, 0, 1};
    const tc_vector column = {TC_TYPE(DOUBLE), values, nulls};
    for (size_t i = 1; i < TC_COUNT(values); i++)
        CU_ASSERT(tc_vector_compare(&column, i - 1, &column, i) < 0);

    tc_string strings[] = {tc_string_borrow("", 0), tc_string_borrow("B", 1),
                           tc_string_borrow("a", 1), tc_string_borrow("a\0", 2),
                           tc_string_borrow("é", 2)};
    const tc_vector texts = {TC_TYPE(STRING), strings, NULL};
    for (size_t i = 1; i < TC_COUNT(strings); i++)
        CU_ASSERT(tc_vector_compare(&texts, i - 1, &texts, i) < 0);
}

TEST(sorting_is_stable_and_agrees_with_qsort)
{
    tc_order_scratch scratch = {.memory = test_context->memory};
    for (uint64_t round = 0, seed = 1; round < 112; round++) {
        tc_builder rows, sorted;
        tc_sort_key keys[4];
        random_rows(&seed, sizes[round % 7], varieties[round % 4], &rows);
        const size_t count = rows.batch.rows;
        const tc_ordering ordering = random_ordering(&seed, keys);
        uint32_t *expected = reference_order(ordering, &rows.batch);
        const uint32_t *order;
        REQUIRE_OK(tc_rows_order(ordering, &rows.batch, &scratch, &order, &test_error));
        CU_ASSERT(memcmp(order, expected, count * sizeof *order) == 0);

        size_t unmoved = 0;
        while (unmoved < count && expected[unmoved] == unmoved)
            unmoved++;
        CU_ASSERT_EQUAL(tc_rows_are_ordered(ordering, &rows.batch), unmoved == count);
        REQUIRE_OK(tc_builder_init(&sorted, test_context->memory, &random_schema, &test_error));
        REQUIRE_OK(tc_builder_select(&sorted, &rows.batch, order, count, &test_error));
        CU_ASSERT(tc_rows_are_ordered(ordering, &sorted.batch));
        tc_builder_release(&sorted);
        tc_free(expected);
        tc_builder_release(&rows);
    }
    tc_order_scratch_release(&scratch);
}

/* Returns the number of distinct keys, after checking that each row got its own key's. */
static size_t check_numbering(tc_key_table *table, const tc_batch *keys)
{
    uint32_t *ids = tc_alloc(test_context->memory, keys->rows, sizeof *ids, &test_error);
    REQUIRE(ids);
    REQUIRE_OK(tc_key_table_add(table, keys, ids, &test_error));
    size_t wrong = 0;
    for (size_t i = 0; i < keys->rows; i++)
        wrong += !same_row(keys, i, tc_key_table_keys(table), ids[i]);
    CU_ASSERT_EQUAL(wrong, 0);
    tc_free(ids);
    return tc_key_table_keys(table)->rows;
}

TEST(a_key_table_finds_as_many_keys_as_sorting_does)
{
    static const struct {
        size_t first, count;
    } choices[] = {{0, 1}, {2, 1}, {3, 1}, {4, 1}, {2, 3}};
    static const tc_sort_key in_turn[] = {{.column = 0}, {.column = 1}, {.column = 2}};
    for (uint64_t round = 0, seed = 2; round < 70; round++) {
        const size_t first = choices[round % 5].first, width = choices[round % 5].count;
        tc_builder rows;
        random_rows(&seed, sizes[round % 7], varieties[round % 4], &rows);
        const tc_batch keys = {rows.batch.rows, width, rows.batch.columns + first};
        uint32_t *order = reference_order((tc_ordering){width, in_turn}, &keys);
        size_t distinct = 0;
        for (size_t i = 0; i < keys.rows; i++)
            distinct += i == 0 || !same_row(&keys, order[i - 1], &keys, order[i]);

        tc_key_table *table;
        const tc_schema schema = {width, random_schema.fields + first};
        REQUIRE_OK(tc_key_table_create(test_context->memory, &schema, &table, &test_error));
        CU_ASSERT_EQUAL(check_numbering(table, &keys), distinct);
        CU_ASSERT_EQUAL(check_numbering(table, &keys), distinct);
        tc_key_table_destroy(table);
        tc_free(order);
        tc_builder_release(&rows);
    }
}

TEST(both_zeros_are_one_key_and_so_are_all_nans)
{
    double values[] = {-0.0, NAN, 0, -NAN, 0, 1};
    uint8_t nulls[] = {0, 0, 0, 0, 1, 0};
    tc_vector column = {TC_TYPE(DOUBLE), values, nulls};
    tc_key_table *table;
    uint32_t ids[TC_COUNT(values)];
    const tc_schema schema = {1, random_schema.fields + 1};
    REQUIRE_OK(tc_key_table_create(test_context->memory, &schema, &table, &test_error));
    REQUIRE_OK(
        tc_key_table_add(table, &(tc_batch){TC_COUNT(values), 1, &column}, ids, &test_error));
    CU_ASSERT(memcmp(ids, (uint32_t[]){0, 1, 0, 1, 2, 3}, sizeof ids) == 0);
    CU_ASSERT(!signbit(*(double *)tc_key_table_keys(table)->columns[0].values));
    tc_key_table_destroy(table);
}

TEST(keys_that_repeat_are_told_from_those_that_break_the_pattern)
{
    enum {
        ROWS = 3000,
        ODD_VALUE = 1500,
        ODD_NULL = 2400
    };
    static const tc_field field = {"key", {.id = TC_TYPE_INT32}};
    static const int32_t periods[] = {1, 3, 100, 700};
    for (const int32_t *period = periods; period < periods + TC_COUNT(periods); period++) {
        int32_t values[ROWS];
        uint8_t nulls[ROWS] = {[ODD_NULL] = 1};
        uint32_t ids[ROWS], expected[ROWS];
        for (int32_t i = 0; i < ROWS; i++)
            expected[i] = (uint32_t)(values[i] = i % *period);
        values[ODD_VALUE] = -1;
        values[ODD_NULL] = 0;
        expected[ODD_VALUE] = (uint32_t)*period;
        expected[ODD_NULL] = (uint32_t)*period + 1;
        tc_vector column = {field.type, values, nulls};
        tc_key_table *table;
        REQUIRE_OK(tc_key_table_create(test_context->memory, &(tc_schema){1, &field}, &table,
                                       &test_error));
        REQUIRE_OK(tc_key_table_add(table, &(tc_batch){ROWS, 1, &column}, ids, &test_error));
        CU_ASSERT(memcmp(ids, expected, sizeof ids) == 0);
        tc_key_table_destroy(table);
    }
}
