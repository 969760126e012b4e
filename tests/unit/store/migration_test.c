/* Migration from format version 1 under kills, full disks, failed allocations and damage. */
#include <stdio.h>

#include "faults.h"
#include "store/migration/sqlite_catalog.h"
#include "store/wal/wal.h"

#define FROZEN "tests/formats/1/db"
#define STATE                                                                          \
    "SHOW TABLES; SELECT * FROM totals; SELECT name FROM regions ORDER BY 1;"          \
    "SELECT count(*), sum(level) FROM sensors; SELECT * FROM listed ORDER BY n, kind;" \
    "SELECT id, text FROM types ORDER BY id"
#define WRITE "INSERT INTO arrivals VALUES (3, NULL, 1, 1, 'c')"

static tc_catalog_stage catalog_stage(void)
{
    tc_catalog_file catalog;
    REQUIRE_OK(tc_catalog_open(&catalog, test_context, test_database_path("catalog.sqlite"), false,
                               &test_error));
    tc_catalog_close(&catalog);
    return catalog.stage;
}

static uint64_t log_format(void)
{
    tc_log_file log;
    REQUIRE_OK(
        tc_log_file_open(test_context->fs, test_database_path(TC_WAL_NAME), &log, &test_error));
    tc_file_close(&log.file);
    return log.format;
}

/* An old program never finds a catalog that it can use beside a new log. */
static void strike_at_each_step(fault_outcome (*strike)(long, fault_victim, const char *))
{
    test_start_from(FROZEN);
    const test_answer before = test_ask(STATE);
    test_ask(WRITE);
    const test_answer after = test_ask(STATE);
    const size_t segments = test_count_files("segments/*");
    const size_t manifests = test_count_files("manifests/*");
    long step = 0;
    for (fault_outcome result = FAILED; result != COMPLETED; step++) {
        test_start_from(FROZEN);
        result = strike(step, run_sql, WRITE);
        const test_answer now = test_ask(STATE);
        REQUIRE(is_allowed(result, now, before, after));
        REQUIRE(log_format() == 1 || catalog_stage() != TC_CATALOG_IN_USE);
        test_ask("CREATE TABLE z (n INT); DROP TABLE z");
        REQUIRE(test_answers_equal(test_ask(STATE), now));
        REQUIRE(log_format() == 2 && catalog_stage() == TC_CATALOG_RETIRED);
        REQUIRE(test_count_files("segments/*") == segments &&
                test_count_files("manifests/*") == manifests);
    }
    CU_ASSERT(step > 20);
}

TEST(a_migration_killed_at_any_step_loses_nothing_and_is_finished_later)
{
    strike_at_each_step(kill_at);
}

TEST(a_disk_that_fills_at_any_step_of_a_migration_loses_nothing)
{
    strike_at_each_step(fill_disk_at);
}

TEST(a_migration_that_fails_leaves_the_database_to_the_old_program)
{
    test_start_from("tests/formats/1-interrupted/flushed");
    const test_answer right = test_ask("SELECT * FROM t, v");
    long step = 0;
    for (tc_status status = TC_ERR_MEMORY; status != TC_OK; step++) {
        tc_memory_fail_after(test_context->memory, step);
        status = run_sql("CREATE TABLE IF NOT EXISTS z (n INT)");
        tc_memory_fail_after(test_context->memory, -1);
        REQUIRE(status == TC_OK || status == TC_ERR_MEMORY);
        REQUIRE(tc_memory_used(test_context->memory) == 0);
        REQUIRE(log_format() == 2 ||
                (catalog_stage() == TC_CATALOG_IN_USE && test_count_files("manifests/*") == 0));
        REQUIRE(test_answers_equal(test_ask("SELECT * FROM t, v"), right));
    }
    CU_ASSERT(step > 20 && log_format() == 2);
}

TEST(no_flipped_byte_of_an_old_catalog_gives_a_wrong_answer)
{
    static const char query[] = "SELECT count(*), max(x) FROM t; SELECT * FROM t WHERE x > 1";
    static unsigned char bytes[1 << 16];
    char path[PATH_MAX];
    test_start_from("tests/formats/1-interrupted/unflushed");
    const test_answer right = test_ask(query);
    snprintf(path, sizeof path, "%s", test_database_path("catalog.sqlite"));
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    const off_t size = (off_t)fread(bytes, 1, sizeof bytes, file);
    REQUIRE(fclose(file) == 0 && size == test_file_size(path));
    for (off_t offset = 1; offset < size; offset++) {
        test_answer got;
        if (!bytes[offset] && !bytes[offset - 1])
            continue;
        test_flip(path, offset);
        REQUIRE(test_try(query, &got) != TC_OK || test_answers_equal(got, right));
        test_flip(path, offset);
    }
}
