/* Spools and sorters, with the budget both roomy and short. */
#include "exec/spill/sorter.h"
#include "harness.h"
#include "random_rows.h"

#define PART_ROWS 700

/* Its budget is a child of the test's, which holds the inputs and the expectations. */
static tc_context context_with(size_t limit)
{
    tc_context context = {.fs = test_context->fs, .threads = 2};
    REQUIRE_OK(tc_memory_create(test_context->memory, limit, &context.memory, &test_error));
    return context;
}

static tc_batch part_of(const tc_batch *rows, size_t number, tc_vector *columns)
{
    tc_batch part = {.columns = columns};
    const size_t first = number * PART_ROWS;
    tc_batch_slice(rows, first, TC_MIN(PART_ROWS, rows->rows - first), &part);
    return part;
}

TEST(a_spool_gives_back_any_columns_of_any_row)
{
    static const uint32_t columns[] = {4, 1, 2};
    uint64_t seed = 3;
    tc_builder rows;
    const size_t parts = 30;
    random_rows(&seed, parts * PART_ROWS, 1000, &rows);
    tc_context context = context_with(1 << 20);
    tc_spool *spool;
    REQUIRE_OK(tc_spool_create(&context, &random_schema, &spool, &test_error));
    for (size_t i = 0; i < parts; i++) {
        tc_vector room[RANDOM_COLUMNS];
        const tc_batch part = part_of(&rows.batch, i * 7 % parts, room);
        REQUIRE_OK(tc_spool_append(spool, i * 7 % parts, &part, &test_error));
    }
    tc_spool_seal(spool);
    CU_ASSERT(context.counters.bytes_spilled > 0);
    REQUIRE(tc_spool_rows(spool) == rows.batch.rows);

    tc_spool_reader *reader;
    REQUIRE_OK(tc_spool_reader_create(spool, columns, TC_COUNT(columns), &reader, &test_error));
    for (int i = 0; i < 2000; i++) {
        const uint64_t row = test_random_below(&seed, rows.batch.rows);
        const tc_batch *stored;
        uint64_t first;
        REQUIRE_OK(tc_spool_read(reader, row, &stored, &first, &test_error));
        for (size_t c = 0; c < TC_COUNT(columns); c++)
            CU_ASSERT_EQUAL(tc_vector_compare(&stored->columns[c], row - first,
                                              &rows.batch.columns[columns[c]], row),
                            0);
    }
    tc_spool_reader_destroy(reader);
    tc_spool_destroy(spool);
    tc_memory_destroy(context.memory);
    tc_builder_release(&rows);
}

static void check_order(const tc_spool *spool, const tc_batch *rows, const uint32_t *expected,
                        size_t count)
{
    tc_spool_reader *reader;
    REQUIRE(tc_spool_rows(spool) >= count && tc_spool_rows(spool) <= rows->rows);
    REQUIRE_OK(tc_spool_reader_create(spool, NULL, 0, &reader, &test_error));
    size_t wrong = 0;
    for (uint64_t row = 0, first; row < count; row++) {
        const tc_batch *stored;
        REQUIRE_OK(tc_spool_read(reader, row, &stored, &first, &test_error));
        wrong += !same_row(stored, row - first, rows, expected[row]);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    tc_spool_reader_destroy(reader);
}

TEST(a_sorter_agrees_with_qsort_through_any_number_of_merges)
{
    for (uint64_t round = 0, seed = 4; round < 12; round++) {
        const size_t limit = round % 3 == 0 ? (size_t)1 << 30 : (size_t)2 << 20;
        const size_t count = round == 0 ? 0 : 30000, wanted = round % 4 == 3 ? 100 : count;
        tc_builder rows;
        tc_sort_key keys[5];
        random_rows(&seed, count, round % 2 ? 5 : 100000, &rows);
        tc_ordering ordering = random_ordering(&seed, keys);
        uint32_t *expected = reference_order(ordering, &rows.batch);
        keys[ordering.count++] = (tc_sort_key){.column = RANDOM_COLUMNS - 1};

        tc_context context = context_with(limit);
        tc_sorter *sorter;
        tc_spool *sorted;
        REQUIRE_OK(
            tc_sorter_create(&context, &random_schema, ordering, 2, wanted, &sorter, &test_error));
        for (unsigned i = 0; i * PART_ROWS < count; i++) {
            tc_vector room[RANDOM_COLUMNS];
            const tc_batch part = part_of(&rows.batch, i, room);
            REQUIRE_OK(tc_sorter_add(sorter, i % 2, &part, &test_error));
        }
        REQUIRE_OK(tc_sorter_finish(sorter, &random_schema, 2, &sorted, &test_error));
        tc_sorter_destroy(sorter);
        if (wanted == count)
            CU_ASSERT_EQUAL(context.counters.bytes_spilled > 0, round % 3 != 0);
        check_order(sorted, &rows.batch, expected, wanted);
        tc_spool_destroy(sorted);
        tc_memory_destroy(context.memory);
        tc_free(expected);
        tc_builder_release(&rows);
    }
}
