/* Memtables against a plain array of rows, through seeded histories. */
#include "store/table/memtable.h"

#include "data/batch/builder.h"
#include "exec/spill/spool.h"
#include "harness.h"
#include "sample/series.h"
#include "store/scan/scan.h"

#define MOST_ROWS 60000
#define STEP 1000

static const tc_field fields[] = {{"time", {.id = TC_TYPE_INT64}}, {"id", {.id = TC_TYPE_INT64}}};
static const tc_table_definition definition = {"t",
                                               {2, fields},
                                               .not_null = (const uint32_t[]){1},
                                               .not_null_count = 1,
                                               .shard_count = 1,
                                               .levels = {{.column = 0, .step = STEP}},
                                               .level_count = 1};

/* A row's id is its number in the history. */
static struct {
    int64_t times[MOST_ROWS], ids[MOST_ROWS], generations[MOST_ROWS];
    uint8_t nulls[MOST_ROWS];
    bool is_dropped[MOST_ROWS];
    size_t count;
} model;

static tc_status try_append(tc_memtable *memtable, int64_t generation, size_t first,
                            tc_memtable **next)
{
    tc_vector columns[] = {{fields[0].type, model.times + first, model.nulls + first},
                           {fields[1].type, model.ids + first, NULL}};
    const tc_batch rows = {model.count - first, 2, columns};
    return tc_memtable_append(memtable, test_context->memory, &definition,
                              (tc_memtable_rows){generation, 10 * generation, &rows}, next,
                              &test_error);
}

static size_t add_to_model(uint64_t *seed, int64_t generation, size_t rows)
{
    const size_t first = model.count;
    for (; model.count < first + rows; model.count++) {
        model.nulls[model.count] = test_random_below(seed, 50) == 0;
        model.times[model.count] =
            model.nulls[model.count] ? 0 : (int64_t)test_random_below(seed, (uint64_t)5 * STEP);
        model.ids[model.count] = (int64_t)model.count;
        model.generations[model.count] = generation;
        model.is_dropped[model.count] = false;
    }
    return first;
}

static tc_status expect_next(void *self, tc_memtable_rows piece, tc_error *err)
{
    (void)err;
    size_t *next = self;
    for (size_t row = 0; row < piece.rows->rows; row++, ++*next) {
        while (model.is_dropped[*next])
            ++*next;
        if (tc_integer_at(&piece.rows->columns[1], row) != (int64_t)*next ||
            piece.generation != model.generations[*next] || piece.time != 10 * piece.generation)
            return TC_ERR_DATA;
    }
    return TC_OK;
}

static tc_status add_ids(void *self, const tc_batch *rows, tc_error *err)
{
    (void)err;
    for (size_t row = 0; row < rows->rows; row++)
        *(int64_t *)self += 1 + tc_integer_at(&rows->columns[1], row);
    return TC_OK;
}

/* Destroys the source. */
static int64_t sum_of_ids(tc_source *source)
{
    tc_spool *spool;
    int64_t sum = 0;
    REQUIRE_OK(tc_spool_collect(test_context, source, &spool, &test_error));
    const tc_rows rows = tc_spool_as_rows(spool);
    REQUIRE_OK(tc_rows_visit(test_context, &rows, add_ids, &sum, &test_error));
    tc_spool_destroy(spool);
    tc_source_destroy(source);
    return sum;
}

static void compare(tc_memtable *memtable, int64_t generation)
{
    uint64_t rows = 0, through = 0;
    int64_t all = 0, later = 0;
    for (size_t i = 0; i < model.count; i++) {
        if (model.is_dropped[i])
            continue;
        rows++;
        through += model.generations[i] <= generation;
        all += 1 + model.ids[i];
        later += model.generations[i] > generation ? 1 + model.ids[i] : 0;
    }
    REQUIRE(tc_memtable_size_of(memtable).rows == rows && (memtable != NULL) == (rows > 0));
    REQUIRE(tc_memtable_rows_through(memtable, generation) == through);
    REQUIRE_OK(
        tc_memtable_visit(memtable, test_context->memory, expect_next, &(size_t){0}, &test_error));

    tc_source *source;
    REQUIRE_OK(tc_memtable_open(memtable, test_context->memory, &definition.schema, generation,
                                &source, &test_error));
    REQUIRE(sum_of_ids(source) == later);

    tc_stored_table table = {.table.schema = definition.schema, .definition = definition};
    const tc_scan_request request = {(uint32_t[]){0, 1}, 2, &definition.schema, .split = {0, 1}};
    tc_stored_table_attach(&table, (tc_partition_directory){0}, memtable);
    REQUIRE_OK(tc_stored_scan(&table, test_context, &request, &source, &test_error));
    REQUIRE(sum_of_ids(source) == all);
}

static tc_memtable *change(tc_memtable *memtable, uint64_t *seed, int64_t generation)
{
    const uint64_t kind = test_random_below(seed, 20);
    tc_memory *memory = test_context->memory;
    tc_memtable *next;
    if (kind == 0) {
        const int64_t through = generation - (int64_t)test_random_below(seed, 8);
        for (size_t i = 0; i < model.count; i++)
            model.is_dropped[i] |= model.generations[i] <= through;
        REQUIRE_OK(
            tc_memtable_drop_through(memtable, memory, &definition, through, &next, &test_error));
    } else if (kind == 1) {
        const int64_t kept = (int64_t)test_random_below(seed, 7);
        for (size_t i = 0; i < model.count; i++)
            model.is_dropped[i] |= !model.nulls[i] && model.times[i] < kept * STEP;
        REQUIRE_OK(tc_memtable_drop_range(memtable, memory, &definition, kept, &next, &test_error));
    } else {
        const size_t rows = test_random_below(seed, kind == 2 ? 3000 : kind < 9 ? 200 : 3);
        REQUIRE_OK(try_append(memtable, generation, add_to_model(seed, generation, rows), &next));
    }
    return next;
}

TEST(a_memtable_has_the_rows_of_its_history)
{
    for (uint64_t history = 0; history < 10; history++) {
        uint64_t seed = history;
        tc_memtable *memtable = NULL;
        model.count = 0;
        for (int64_t generation = 1; generation < 120; generation++) {
            const uint64_t before = tc_memtable_size_of(memtable).rows;
            tc_memtable *next = change(memtable, &seed, generation);
            REQUIRE(tc_memtable_rows_through(memtable, INT64_MAX) == before);
            tc_memtable_release(memtable);
            memtable = next;
            compare(memtable, (int64_t)test_random_below(&seed, (uint64_t)generation + 1));
        }
        tc_memtable_release(memtable);
    }
}

static tc_status count_parts(void *self, tc_segment_list segments, tc_error *err)
{
    (void)segments, (void)err;
    ++*(size_t *)self;
    return TC_OK;
}

TEST(single_rows_make_few_parts)
{
    uint64_t seed = 1;
    tc_memtable *memtable = NULL, *next;
    size_t parts = 0;
    model.count = 0;
    for (int64_t generation = 1; generation < 8192; generation++, memtable = next) {
        REQUIRE_OK(try_append(memtable, generation, add_to_model(&seed, generation, 1), &next));
        tc_memtable_release(memtable);
    }
    REQUIRE_OK(tc_memtable_segments(memtable, &definition, NULL, count_parts, &parts, &test_error));
    CU_ASSERT(parts <= 13);
    tc_memtable_release(memtable);
}

TEST(a_failed_allocation_leaves_the_memtable_usable)
{
    uint64_t seed = 2;
    tc_memtable *memtable, *next = NULL;
    model.count = 0;
    REQUIRE_OK(try_append(NULL, 1, add_to_model(&seed, 1, 40), &memtable));
    const size_t first = add_to_model(&seed, 2, 40);
    for (int64_t step = 0; !next; step++) {
        tc_memory_fail_after(test_context->memory, step);
        const tc_status appended = try_append(memtable, 2, first, &next);
        REQUIRE(appended == (next ? TC_OK : TC_ERR_MEMORY));
    }
    tc_status status = TC_ERR_MEMORY;
    for (int64_t step = 0; status == TC_ERR_MEMORY; step++) {
        tc_memory_fail_after(test_context->memory, step);
        status =
            tc_memtable_segments(next, &definition, NULL, count_parts, &(size_t){0}, &test_error);
    }
    tc_memory_fail_after(test_context->memory, -1);
    compare(next, 1);
    tc_memtable_release(memtable);
    tc_memtable_release(next);
}

TEST(rows_that_no_flush_could_write_are_refused)
{
    tc_vector columns[] = {{fields[0].type, &(int64_t){0}, NULL},
                           {fields[1].type, &(int64_t){0}, &(uint8_t){1}}};
    const tc_memtable_rows rows = {1, 1, &(tc_batch){1, 2, columns}};
    tc_memtable *next;
    CU_ASSERT_EQUAL(
        tc_memtable_append(NULL, test_context->memory, &definition, rows, &next, &test_error),
        TC_ERR_DATA);
}
