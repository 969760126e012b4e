/* The WAL under kills, full disks, failed allocations, damage and other processes. */
#include <stdio.h>
#include <sys/stat.h>

#include "faults.h"
#include "store/database_state.h"
#include "store/write_transaction.h"

#define SETUP                                                                                      \
    "CREATE STREAM s (x INT); CREATE TABLE t (x INT);"                                             \
    "CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN IF NEW.x > 0 THEN "                           \
    "INSERT INTO t VALUES (NEW.x); END IF; END $$ LANGUAGE plpgsql;"                               \
    "CREATE VIEW keep WITH (outputfunc=f) AS SELECT x FROM s;"                                     \
    "CREATE VIEW v WITH (sw='1 day') AS SELECT sum(x) FROM s;"                                     \
    "CREATE VIEW w AS SELECT combine((delta).sum), max(new) FROM output_of('v');"                  \
    "CREATE CONTINUOUS VIEW followed AS SELECT sum(x) FROM MOST_RECENT(DATA => t, TIMECOL => 'x'," \
    " ROWS => 1); INSERT INTO s VALUES (1)"
#define STATE \
    "SELECT * FROM v, w, followed; SELECT sum(x) FROM t; SELECT name FROM pipelinedb.views"

static const char *const writes[] = {
    "INSERT INTO s VALUES (2), (4)",
    /* Flushes the logged row, then commits a load together with a view's states. */
    "SET enable_binary_zone_map = off; INSERT INTO t SELECT 8",
};

static tc_database *open_database(void)
{
    tc_database *database;
    REQUIRE_OK(tc_database_open(test_context, test_database_path(""), &database, &test_error));
    return database;
}

/* Where its last record ends. */
static off_t log_end(void)
{
    tc_database *database = open_database();
    REQUIRE_OK(tc_database_migrate(database, test_context, &test_error));
    const off_t end = (off_t)database->state.wal.log.end;
    tc_database_close(database);
    return end;
}

static void checkpoint(void)
{
    tc_database *database = open_database();
    REQUIRE_OK(tc_database_checkpoint(database, test_context, &test_error));
    tc_database_close(database);
}

TEST(a_commit_that_is_killed_or_fails_at_any_step_counts_everywhere_or_nowhere)
{
    for (size_t i = 0; i < 2 * TC_COUNT(writes); i++) {
        test_start_afresh(SETUP);
        const test_answer before = test_ask(STATE);
        test_ask(writes[i / 2]);
        const test_answer after = test_ask(STATE);
        long step = 0;
        for (fault_outcome result = FAILED; result != COMPLETED; step++) {
            test_start_afresh(SETUP);
            result = (i % 2 ? kill_at : fill_disk_at)(step, run_sql, writes[i / 2]);
            const test_answer now = test_ask(STATE);
            REQUIRE(is_allowed(result, now, before, after));
            test_ask("OPTIMIZE TABLE t");
            REQUIRE(test_answers_equal(test_ask(STATE), now));
        }
        CU_ASSERT(step > 2);
    }
}

static long writes_left;

/* One write fails, and is torn. */
static ssize_t write_or_fail(const tc_fs *fs, int fd, const void *bytes, size_t length,
                             int64_t offset)
{
    (void)fs;
    if (offset < 0)
        offset = lseek(fd, 0, SEEK_END);
    const ssize_t written = pwrite(fd, bytes, writes_left == 0 ? length / 2 : length, offset);
    errno = ENOSPC;
    return writes_left-- == 0 ? -1 : written;
}

/* The session that met the fault must see what a new one sees. */
static void fail_each_step(const char *sql, bool fails_memory)
{
    static const tc_fs fs = {.write = write_or_fail};
    tc_session *session;
    test_answer now;
    writes_left = -1;
    test_context->fs = &fs;
    test_start_afresh(SETUP);
    test_ask(sql);
    const test_answer after = test_ask(STATE);
    test_start_afresh(SETUP);
    const test_answer before = test_ask(STATE);
    REQUIRE_OK(test_open_session(&session));
    tc_status status = TC_ERR_IO;
    for (long step = 0; status != TC_OK; step++) {
        if (fails_memory)
            tc_memory_fail_after(test_context->memory, step);
        else
            writes_left = step;
        status = test_run(session, sql, &now);
        writes_left = -1;
        tc_memory_fail_after(test_context->memory, -1);
        REQUIRE(status == TC_OK || status == (fails_memory ? TC_ERR_MEMORY : TC_ERR_IO));
        REQUIRE_OK(test_run(session, STATE, &now));
        REQUIRE(test_answers_equal(now, status == TC_OK ? after : before));
    }
    tc_session_destroy(session);
    REQUIRE(test_answers_equal(test_ask(STATE), after));
}

TEST(a_write_that_fails_changes_nothing)
{
    fail_each_step(writes[0], false);
    fail_each_step(writes[1], false);
}

TEST(any_allocation_of_a_statement_may_fail)
{
    fail_each_step(writes[0], true);
    fail_each_step(writes[1], true);
    fail_each_step("CREATE VIEW z WITH (sw='1 hour') AS SELECT x, avg(x) FROM s JOIN t USING (x) "
                   "GROUP BY ROLLUP (x)",
                   true);
    fail_each_step(STATE, true);
}

static void expect_damage_before(off_t end)
{
    for (off_t offset = 0; offset < end; offset += 7) {
        test_answer got;
        test_flip(test_database_path(TC_WAL_NAME), offset);
        REQUIRE(test_try(STATE, &got) == TC_ERR_DATA && strstr(test_error.message, TC_WAL_NAME));
        test_flip(test_database_path(TC_WAL_NAME), offset);
    }
}

/* Only the last record after a checkpoint can pass for one that was never finished. */
TEST(damage_before_the_last_record_or_in_a_checkpoint_is_an_error)
{
    test_start_afresh(SETUP);
    const off_t end = log_end();
    test_ask("INSERT INTO s VALUES (2)");
    expect_damage_before(end);
    checkpoint();
    expect_damage_before(log_end());
}

/* A power cut may leave any part of what was not synced, such as the end of a record alone. */
TEST(a_torn_tail_is_passed_over_and_then_erased)
{
    test_start_afresh(SETUP);
    const test_answer before = test_ask(STATE);
    const off_t start = log_end();
    test_ask("INSERT INTO s SELECT * FROM generate_series(1, 100)");
    const off_t end = log_end();
    char bytes[64] = {0};
    const int fd = open(test_database_path(TC_WAL_NAME), O_RDWR);
    REQUIRE(fd >= 0 && pwrite(fd, bytes, sizeof bytes, start) == sizeof bytes);
    CU_ASSERT(test_answers_equal(test_ask(STATE), before));
    test_ask("INSERT INTO t VALUES (0)");
    REQUIRE(pread(fd, bytes, sizeof bytes, end - 64) == sizeof bytes && close(fd) == 0);
    CU_ASSERT(memcmp(bytes, (char[sizeof bytes]){0}, sizeof bytes) == 0);
    CU_ASSERT(test_answers_equal(test_ask(STATE), before));
}

TEST(a_checkpoint_keeps_everything_and_others_notice_it)
{
    tc_session *other;
    test_answer seen;
    test_start_afresh(SETUP);
    REQUIRE_OK(test_open_session(&other));
    REQUIRE_OK(test_run(other, "INSERT INTO s VALUES (2); DEACTIVATE followed", &seen));
    checkpoint();
    test_ask("INSERT INTO s VALUES (4)");
    REQUIRE_OK(test_run(other, "INSERT INTO s VALUES (8);" STATE, &seen));
    tc_session_destroy(other);
    CU_ASSERT_STRING_EQUAL(seen.text, "15 15 (7) 3 15 v w followed ");
    CU_ASSERT(test_answers_equal(test_ask(STATE), seen));
}

/* It would never return if a reader needed the WAL lock. */
static tc_status read_under_lock(void *database, tc_snapshot *latest, tc_write_txn *txn,
                                 tc_error *err)
{
    tc_snapshot *own;
    (void)txn;
    CU_ASSERT_STRING_EQUAL(test_ask(STATE).text, "1 1 (1) 1 1 v w followed ");
    TC_TRY(tc_snapshot_take(database, test_context, &own, err));
    CU_ASSERT_EQUAL(tc_snapshot_generation(own), tc_snapshot_generation(latest));
    tc_snapshot_release(own);
    return TC_OK;
}

TEST(readers_pass_a_writer_that_stands_still)
{
    tc_write_txn *txn;
    test_start_afresh(SETUP);
    tc_database *database = open_database();
    const tc_commit_hook hook = {read_under_lock, .self = database};
    REQUIRE_OK(tc_write_txn_begin(database, test_context, TC_BOUNDS_BINARY, &txn, &test_error));
    REQUIRE_OK(tc_write_txn_commit(txn, &hook, &test_error));
    tc_write_txn_destroy(txn);
    tc_database_close(database);
}

/* No file can grow. */
static ssize_t overwrite(const tc_fs *fs, int fd, const void *bytes, size_t length, int64_t offset)
{
    struct stat facts;
    (void)fs;
    if (fstat(fd, &facts) == 0 && offset >= 0 && offset + (off_t)length <= facts.st_size)
        return pwrite(fd, bytes, length, offset);
    errno = ENOSPC;
    return -1;
}

TEST(drops_work_on_a_full_disk)
{
    static const tc_fs full = {.write = overwrite};
    test_answer got;
    test_start_afresh(SETUP "; CREATE VIEW plain AS SELECT 1;"
                            "CREATE TABLE p (n BIGINT) PARTITION BY RANGE (n) EVERY (1000);"
                            "INSERT INTO p SELECT 5; OPTIMIZE TABLE p;"
                            "INSERT INTO p SELECT 1005; OPTIMIZE TABLE p");
    test_context->fs = &full;
    for (int rows = 512; rows > 0;) {
        char sql[128];
        snprintf(sql, sizeof sql, "INSERT INTO p SELECT * FROM generate_series(1, %d)", rows);
        rows /= test_try(sql, &got) == TC_OK ? 1 : 2;
    }
    CU_ASSERT_EQUAL(test_error.sqlstate, TC_SQLSTATE_DISK_FULL);
    const size_t files = test_count_files("segments/*");
    CU_ASSERT_STRING_EQUAL(
        test_ask("ALTER TABLE p DROP PARTITIONS BEFORE 1000; SELECT * FROM p").text, "1005 ");
    CU_ASSERT_EQUAL(test_count_files("segments/*"), files - 1);
    test_ask("DROP TABLE p; DROP VIEW plain; DROP STREAM s CASCADE; DROP TABLE t CASCADE;"
             "DROP FUNCTION f");
    CU_ASSERT_STRING_EQUAL(test_ask("SHOW TABLES").text, "");
    CU_ASSERT_EQUAL(test_count_files("segments/*"), 0);
}
