/* The choices of compaction, on one place whose segments are only entries. */
#include "store/compaction/picker.h"

#include "harness.h"

#define SECOND INT64_C(1000000)
#define MOST_RUNS 256
#define UNLIMITED ((tc_compaction_limits){UINT64_C(1) << 24, UINT64_C(1) << 24})

typedef struct {
    tc_segment_entry entry;
    int64_t first_time, last_time;
} run;

static struct {
    run runs[MOST_RUNS];
    size_t count;
    uint64_t next_id, rewritten;
    tc_column_summary summaries[MOST_RUNS];
    const tc_segment_entry *list[MOST_RUNS];
} place;

static void add_run(uint64_t rows, int64_t first_time, int64_t last_time, int64_t now)
{
    REQUIRE(place.count < MOST_RUNS);
    place.runs[place.count++] = (run){
        {.rows = (uint32_t)rows, .run = ++place.next_id, .written = now}, first_time, last_time};
}

static tc_partition_summary describe(void *self, size_t index)
{
    (void)self, (void)index;
    return (tc_partition_summary){.most_runs = (uint32_t)place.count};
}

static tc_status list_segments(void *self, size_t index, tc_segment_list *out, tc_error *err)
{
    (void)self, (void)index, (void)err;
    for (size_t i = 0; i < place.count; i++) {
        run *at = &place.runs[i];
        place.summaries[i].zone_map = (tc_zone_map){TC_ZONE_HAS_NOT_NULL | TC_ZONE_IS_BINARY,
                                                    &at->first_time, &at->last_time};
        at->entry.columns = &place.summaries[i];
        place.list[i] = &at->entry;
    }
    *out = (tc_segment_list){place.list, place.count};
    return TC_OK;
}

static const tc_stored_table table = {
    .definition = {.schema = {1, &(const tc_field){"time", {.id = TC_TYPE_INT64}}},
                   .order = {1, &(const tc_sort_key){.column = 0}}},
    .partitions = {.count = 1, .describe = describe, .segments = list_segments}};

/* Picks a job, and does it. False if there is none. */
static bool compact(int64_t now, tc_compaction_limits limits)
{
    tc_arena arena = {.memory = test_context->memory};
    tc_compaction_job job;
    REQUIRE_OK(tc_compaction_pick(&table, now, limits, &arena, &job, &test_error));
    if (job.count > 0) {
        const tc_merge *merge = job.merges;
        REQUIRE(merge->runs >= 2 && merge->rows <= limits.merge_rows);
        REQUIRE(merge->segments.items + merge->segments.count == place.list + place.count);
        run made = place.runs[--place.count];
        for (size_t i = 1; i < merge->runs; i++) {
            const run *older = &place.runs[--place.count];
            made.entry.rows += older->entry.rows;
            made.first_time = TC_MIN(made.first_time, older->first_time);
            made.last_time = TC_MAX(made.last_time, older->last_time);
        }
        REQUIRE(made.entry.rows == merge->rows && job.encoding == TC_BOUNDS_BINARY);
        add_run(merge->rows, made.first_time, made.last_time, made.entry.written);
        place.rewritten += merge->rows;
    }
    tc_arena_release(&arena);
    return job.count > 0;
}

static size_t runs_at_rest(int64_t now)
{
    while (compact(now, UNLIMITED))
        continue;
    return place.count;
}

TEST(steady_flushes_leave_few_runs_and_rewrite_each_row_a_few_times)
{
    for (uint64_t history = 0; history < 20; history++) {
        uint64_t seed = history, rows = 0;
        place.count = place.rewritten = 0;
        for (int64_t flush = 0; flush < 2000; flush++) {
            const uint64_t added = 1 + test_random_below(&seed, history % 2 ? 2000 : 20);
            add_run(added, flush - (int64_t)test_random_below(&seed, 9), flush, flush * SECOND);
            rows += added;
            if (test_random_below(&seed, 4) > 0)
                REQUIRE(runs_at_rest(flush * SECOND) <= 16);
        }
        CU_ASSERT(place.rewritten <= 11 * rows);
        CU_ASSERT_EQUAL(runs_at_rest(3000 * SECOND), 1);
    }
}

TEST(a_few_late_rows_rewrite_a_large_run_only_once_the_place_is_idle)
{
    place.count = 0;
    add_run(5000000, 0, 1000, 0);
    add_run(10, 500, 600, SECOND);
    CU_ASSERT_EQUAL(runs_at_rest(100 * SECOND), 2);
    CU_ASSERT_EQUAL(runs_at_rest(1000 * SECOND), 1);
}

TEST(many_late_rows_are_merged_once_the_place_is_quiet)
{
    place.count = 0;
    add_run(5000000, 0, 1000, 0);
    add_run(500000, 500, 600, SECOND);
    CU_ASSERT_EQUAL(runs_at_rest(2 * SECOND), 2);
    CU_ASSERT_EQUAL(runs_at_rest(100 * SECOND), 1);
}

TEST(full_runs_that_follow_one_another_stay_and_are_no_backlog)
{
    size_t backlog;
    place.count = 0;
    for (int64_t i = 0; i < 40; i++)
        add_run(5000000, 10 * i, 10 * i + 10, i);
    CU_ASSERT_EQUAL(runs_at_rest(1000 * SECOND), 40);
    REQUIRE_OK(tc_compaction_backlog(&table, 24, &backlog, &test_error));
    CU_ASSERT_EQUAL(backlog, 0);
    for (int64_t i = 0; i < 30; i++)
        add_run(100, 400, 400, 40);
    REQUIRE_OK(tc_compaction_backlog(&table, 24, &backlog, &test_error));
    CU_ASSERT_EQUAL(backlog, 30);
}

TEST(a_writers_share_takes_the_newest_runs_that_fit)
{
    place.count = 0;
    for (int64_t i = 0; i < 10; i++)
        add_run(1000, i, i, 0);
    REQUIRE(compact(0, (tc_compaction_limits){5500, 5500}));
    CU_ASSERT_EQUAL(place.count, 6);
}
