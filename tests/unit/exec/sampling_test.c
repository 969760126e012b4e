/* The LTTB and M4 table functions: a result is the same however its partition is stored, however it
 * is taken out, and whether or not it was reduced by partial M4. */
#include "exec/table_functions/sampling.h"

#include <math.h>

#include "data/batch/order.h"
#include "harness.h"

#define ROUNDS 150
#define MAX_ARGUMENTS 8

static const tc_field fields[] = {
    {"time", {.id = TC_TYPE_TIMESTAMP}},
    {"level", {.id = TC_TYPE_DOUBLE}},
    {"count", {.id = TC_TYPE_INT32}},
    {"note", {.id = TC_TYPE_STRING}},
};
static const char *const notes[] = {"", "ok", "a long note, the first", "a long note, the second"};

static uint64_t seed;
static tc_schema schema = {.fields = fields};
static tc_argument arguments[MAX_ARGUMENTS];
static tc_plan node;
static tc_arena arena;

static int64_t below(int64_t bound)
{
    return (int64_t)test_random_below(&seed, (uint64_t)bound);
}

static tc_value text(const char *bytes)
{
    return (tc_value){.type = TC_TYPE(STRING), .as.string = tc_string_borrow(bytes, strlen(bytes))};
}

static tc_value integer(int64_t value)
{
    return (tc_value){.type = TC_TYPE(INT64), .as.int64 = value};
}

static tc_value micros(int64_t value)
{
    return (tc_value){.type = TC_TYPE(INTERVAL), .as.interval.nanos = value * 1000};
}

static void give(const char *name, tc_value value)
{
    const tc_table_function_signature *function = node.table_function.call.function;
    for (size_t i = 0; i < function->parameter_count; i++)
        if (strcmp(function->parameters[i], name) == 0)
            arguments[i] = (tc_argument){.is_given = true, .value = value};
}

/* The payload is the input's columns in their own order. */
static void bind_random_call(const tc_table_function *function, bool allows_partial)
{
    memset(arguments, 0, sizeof arguments);
    node = (tc_plan){.kind = TC_PLAN_TABLE_CALL};
    node.table_function.call =
        (tc_table_call){.function = &function->signature, .input = &schema, .arguments = arguments};
    give("TIMECOL", text("time"));
    const int64_t mode = allows_partial ? 0 : below(3), layout = below(3), size = 1 + below(60);
    if (mode == 2) {
        give(function == &tc_m4_function ? "WIDTH" : "N", integer(3 + below(1500)));
    } else {
        give("SIZE", mode ? integer(size) : micros(size));
        const int64_t slide = below(2) ? size : size / 8 + 1 + below(size);
        give("SLIDE", mode ? integer(slide) : micros(slide));
    }
    if (layout > 0)
        give("LAYOUT", text(layout == 1 ? "long" : "rows"));
    if (layout > 0 && !allows_partial && below(2))
        give("GAP", micros(1 + below(4)));
    schema.count = layout == 2 || (layout == 0 && function == &tc_m4_function) ? 4 : 3;
    arena = (tc_arena){.memory = test_context->memory};
    REQUIRE_OK(function->signature.bind(test_context, &node.table_function.call, &arena,
                                        &node.table_function.binding, &test_error));
    node.schema = node.table_function.binding.output;
}

static void make_rows(size_t count, tc_builder *out)
{
    static const double levels[] = {0.0, -0.0, 0.1, 0.2, 7, NAN, INFINITY};
    const int64_t span = 1 + below(3 * (int64_t)count), null_percent = below(2) ? 0 : below(100);
    const bool is_shuffled = below(2);
    REQUIRE_OK(tc_builder_init(out, test_context->memory, &schema, &test_error));
    for (size_t i = 0; i < count; i++) {
        const int64_t time = is_shuffled ? below(span) : (int64_t)i * span / (int64_t)count;
        tc_value row[] = {
            {.type = TC_TYPE(TIMESTAMP), .as.int64 = time - 50},
            {.type = TC_TYPE(DOUBLE), .as.float64 = levels[below(TC_COUNT(levels))]},
            {.type = TC_TYPE(INT32), .as.int32 = (int32_t)below(4)},
            text(notes[below(TC_COUNT(notes))]),
        };
        for (size_t column = 1; column < TC_COUNT(row); column++)
            if (below(100) < null_percent)
                row[column] =
                    (tc_value){.type = row[column].type, .is_null = true, .as.interval = {0}};
        REQUIRE_OK(tc_builder_append_values(out, row, &test_error));
    }
}

static void sort(tc_builder *rows)
{
    static const tc_sort_key keys[] = {{.column = 0}, {.column = 1}, {.column = 2}, {.column = 3}};
    tc_order_scratch scratch = {.memory = test_context->memory};
    const uint32_t *order;
    tc_builder sorted;
    REQUIRE_OK(tc_rows_order((tc_ordering){schema.count, keys}, &rows->batch, &scratch, &order,
                             &test_error));
    REQUIRE_OK(tc_builder_init(&sorted, test_context->memory, &schema, &test_error));
    REQUIRE_OK(
        tc_builder_append_picked(&sorted, &rows->batch, order, rows->batch.rows, &test_error));
    tc_order_scratch_release(&scratch);
    tc_builder_release(rows);
    *rows = sorted;
}

/* The rows, `copies` times over, in batches of any size up to `step`. */
static tc_spool *spool_of(const tc_batch *rows, size_t copies, int64_t step)
{
    tc_spool *spool;
    tc_vector columns[TC_COUNT(fields)];
    tc_batch slice = {.width = rows->width, .columns = columns};
    uint64_t position = 0;
    REQUIRE_OK(tc_spool_create(test_context, &schema, &spool, &test_error));
    for (size_t copy = 0; copy < copies; copy++) {
        for (size_t row = 0; row < rows->rows; row += slice.rows) {
            const size_t wanted = 1 + (size_t)below(step);
            tc_batch_slice(rows, row, TC_MIN(wanted, rows->rows - row), &slice);
            REQUIRE_OK(tc_spool_append_view(spool, position++, &slice, &test_error));
        }
    }
    tc_spool_seal(spool);
    return spool;
}

static tc_status run(const tc_partition *partition, size_t step, tc_builder *out)
{
    tc_partition_runner *runner = NULL;
    tc_status status = tc_builder_init(out, test_context->memory, &node.schema, &test_error);
    if (status == TC_OK)
        status =
            tc_table_function_of(&node)->create_runner(test_context, &node, &runner, &test_error);
    if (status == TC_OK)
        status = runner->start(runner, partition, &test_error);
    for (bool done = false; status == TC_OK && !done;) {
        const size_t max_rows = out->batch.rows + step;
        status = runner->fill(runner, out, max_rows, &done, &test_error);
        REQUIRE(status != TC_OK ||
                (done ? out->batch.rows <= max_rows : out->batch.rows == max_rows));
    }
    if (runner)
        runner->destroy(runner);
    return status;
}

static void run_whole(const tc_builder *rows, tc_builder *out)
{
    const tc_partition whole = {.rows = rows->batch.rows, .whole = &rows->batch, .threads = 1};
    REQUIRE_OK(run(&whole, TC_BATCH_ROWS, out));
}

/* Releases both. */
static void require_same(tc_builder *a, tc_builder *b)
{
    bool is_same = a->batch.rows == b->batch.rows;
    for (size_t column = 0; column < a->batch.width; column++)
        for (size_t row = 0; row < a->batch.rows && is_same; row++)
            is_same =
                !tc_vector_compare(&a->batch.columns[column], row, &b->batch.columns[column], row);
    REQUIRE(is_same);
    tc_builder_release(a);
    tc_builder_release(b);
}

TEST(a_range_of_a_spool_gives_what_whole_rows_give)
{
    for (size_t round = 0; round < ROUNDS; round++) {
        seed = round;
        tc_builder rows, expected, actual;
        bind_random_call(round % 2 ? &tc_lttb_function : &tc_m4_function, false);
        make_rows(1 + (size_t)below(4000), &rows);
        sort(&rows);
        run_whole(&rows, &expected);

        const size_t count = rows.batch.rows;
        tc_spool *spool = spool_of(&rows.batch, 3, 1 + below(200));
        const tc_partition range = {.rows = count, .spool = spool, .first = count, .threads = 2};
        REQUIRE_OK(run(&range, 1 + (size_t)below(9), &actual));
        require_same(&expected, &actual);
        tc_spool_destroy(spool);
        tc_builder_release(&rows);
        tc_arena_release(&arena);
    }
}

static tc_status drain(tc_source *source, tc_builder *out)
{
    tc_cursor *cursor = NULL;
    const tc_batch *rows = NULL;
    tc_status status = source->open_cursor(source, &cursor, &test_error);
    while (status == TC_OK && (status = cursor->next(cursor, &rows, &test_error)) == TC_OK && rows)
        status = tc_builder_append(out, rows, 0, rows->rows, &test_error);
    tc_cursor_destroy(cursor);
    return status;
}

static tc_status run_partial(tc_spool *spool, tc_builder *out)
{
    tc_source *source = NULL;
    tc_status status = tc_builder_init(out, test_context->memory, &schema, &test_error);
    if (status == TC_OK)
        status = tc_spool_open(spool, 0, tc_spool_rows(spool), false, &source, &test_error);
    if (status == TC_OK)
        status = tc_m4_open_partial(test_context, &node, &source, &test_error);
    if (status == TC_OK)
        status = drain(source, out);
    tc_source_destroy(source);
    return status;
}

TEST(sifting_changes_nothing_at_any_budget)
{
    for (size_t round = 0; round < ROUNDS; round++) {
        seed = round;
        /* With many threads, each cursor's share of the budget is tiny. */
        test_context->threads = round % 3 ? 1U << below(12) : 1;
        tc_builder rows, survivors, expected, actual;
        bind_random_call(&tc_m4_function, true);
        make_rows(1 + (size_t)below(4000), &rows);
        tc_spool *spool = spool_of(&rows.batch, 1, 1 + below(1000));
        REQUIRE_OK(run_partial(spool, &survivors));
        tc_spool_destroy(spool);

        sort(&rows);
        sort(&survivors);
        run_whole(&rows, &expected);
        /* With room enough, survivors of windows that do not slide are exactly the picks. */
        const tc_sampling *sampling = tc_sampling_of(&node);
        if (round % 3 == 0 && sampling->layout == TC_LAYOUT_ROWS &&
            sampling->windows.size == sampling->windows.slide)
            REQUIRE(survivors.batch.rows == expected.batch.rows);
        run_whole(&survivors, &actual);
        require_same(&expected, &actual);
        tc_builder_release(&survivors);
        tc_builder_release(&rows);
        tc_arena_release(&arena);
    }
}

TEST(each_failed_allocation_is_an_error_and_no_leak)
{
    for (size_t round = 0; round < 24; round++) {
        seed = round;
        const bool is_partial = round % 3 == 0;
        tc_builder rows, out;
        bind_random_call(round % 3 == 1 ? &tc_lttb_function : &tc_m4_function, is_partial);
        make_rows(300, &rows);
        sort(&rows);
        tc_spool *spool = spool_of(&rows.batch, 1, 100);
        const tc_partition partition = {.rows = 300, .spool = spool, .threads = 1};
        bool was_spared = false;
        for (int64_t allowed = 0; !was_spared; allowed++) {
            tc_memory_fail_after(test_context->memory, allowed);
            const tc_status status =
                is_partial ? run_partial(spool, &out) : run(&partition, 100, &out);
            was_spared = tc_memory_fail_after(test_context->memory, -1);
            REQUIRE(status == (was_spared ? TC_OK : TC_ERR_MEMORY));
            tc_builder_release(&out);
        }
        tc_spool_destroy(spool);
        tc_builder_release(&rows);
        tc_arena_release(&arena);
    }
}
