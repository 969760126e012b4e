/* Versions, write transactions, garbage collection and change feeds, against a model. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "exec/memory_table.h"
#include "harness.h"
#include "sql_database.h"
#include "store/scan/scan.h"
#include "store/wal/change_feed.h"
#include "store/write_transaction.h"

#define TABLE \
    "CREATE TABLE t (n BIGINT) DISTRIBUTED BY (n) SHARDS 2 PARTITION BY RANGE (n) EVERY (10);"
#define VALUES 100

/* Nothing here dies, so nothing needs to reach the disk. */
static int skip_sync(const tc_fs *fs, int fd)
{
    (void)fs, (void)fd;
    return 0;
}

static tc_database *start(const char *sql)
{
    static const tc_fs fs = {.sync = skip_sync};
    tc_database *database;
    test_context->fs = &fs;
    test_start_afresh(sql);
    REQUIRE_OK(tc_database_open(test_context, test_database_path(""), &database, &test_error));
    return database;
}

static tc_snapshot *take_snapshot(tc_database *database)
{
    tc_snapshot *snapshot;
    REQUIRE_OK(tc_snapshot_take(database, test_context, &snapshot, &test_error));
    return snapshot;
}

static tc_write_txn *begin(tc_database *database)
{
    tc_write_txn *txn;
    REQUIRE_OK(tc_write_txn_begin(database, test_context, TC_BOUNDS_BINARY, &txn, &test_error));
    return txn;
}

/* How often a table has each value. */
typedef struct {
    unsigned counts[VALUES];
} contents;

static tc_status count_values(void *self, const tc_batch *rows, tc_error *err)
{
    (void)err;
    for (size_t i = 0; i < rows->rows; i++)
        ((contents *)self)->counts[((const int64_t *)rows->columns->values)[i]]++;
    return TC_OK;
}

static void expect(tc_snapshot *snapshot, const char *name, contents model)
{
    tc_arena arena = {.memory = test_context->memory};
    tc_stored_table *table;
    tc_segment_list segments;
    tc_source *rows;
    contents found = {{0}};
    REQUIRE_OK(tc_snapshot_table(snapshot, name, &table, &test_error));
    REQUIRE(table);
    REQUIRE_OK(tc_stored_table_select(table, NULL, &arena, &segments, &test_error));
    REQUIRE_OK(tc_stored_scan_segments(table, test_context, segments, &rows, &test_error));
    REQUIRE_OK(tc_source_visit(test_context, rows, count_values, &found, &test_error));
    tc_source_destroy(rows);
    tc_arena_release(&arena);
    REQUIRE(memcmp(&found, &model, sizeof model) == 0);
}

/* One statement, by one of two processes. Only one that `removes` may take rows away. */
static void write_at_random(tc_session *const sessions[2], uint64_t *seed, bool removes,
                            contents *model)
{
    const uint64_t kind = test_random_below(seed, removes ? 16 : 14);
    const uint64_t first = test_random_below(seed, VALUES);
    const uint64_t last = first + test_random_below(seed, VALUES - first);
    char sql[256] = "OPTIMIZE TABLE t";
    test_answer ignored;
    if (kind < 12) {
        snprintf(sql, sizeof sql,
                 "SET enable_binary_zone_map = %s;"
                 "INSERT INTO t SELECT * FROM generate_series(%" PRIu64 ", %" PRIu64 ")",
                 kind % 2 ? "on" : "off", first, last);
        for (uint64_t value = first; value <= last; value++)
            model->counts[value]++;
    } else if (kind == 14) {
        snprintf(sql, sizeof sql, "ALTER TABLE t DROP PARTITIONS BEFORE %" PRIu64, first);
        memset(model->counts, 0, first / 10 * 10 * sizeof *model->counts);
    } else if (kind == 15) {
        snprintf(sql, sizeof sql, "DROP TABLE t;" TABLE);
        *model = (contents){{0}};
    }
    REQUIRE_OK(test_run(sessions[test_random_below(seed, 2)], sql, &ignored));
}

static void tend_at_random(tc_database *database, uint64_t *seed)
{
    if (test_random_below(seed, 4) == 0)
        REQUIRE_OK(tc_database_checkpoint(database, test_context, &test_error));
    if (test_random_below(seed, 2) == 0)
        REQUIRE_OK(tc_database_collect_garbage(database, test_context, &test_error));
}

/* A snapshot is first read long after it was taken, so its manifests must have been kept too. */
TEST(snapshots_keep_their_rows_through_any_history_and_no_file_is_left)
{
    for (uint64_t seed = 1, history = 0; history < 4; history++) {
        tc_database *database = start(TABLE);
        tc_session *sessions[2];
        tc_snapshot *held[3] = {0};
        contents model = {{0}}, expected[3];
        REQUIRE_OK(test_open_session(&sessions[0]));
        REQUIRE_OK(test_open_session(&sessions[1]));
        for (int step = 0; step < 150; step++) {
            write_at_random(sessions, &seed, true, &model);
            tend_at_random(database, &seed);
            const uint64_t slot = test_random_below(&seed, 2 * TC_COUNT(held));
            if (slot >= TC_COUNT(held))
                continue;
            if (held[slot])
                expect(held[slot], "t", expected[slot]);
            tc_snapshot_release(held[slot]);
            held[slot] = take_snapshot(database);
            expected[slot] = model;
        }
        for (size_t i = 0; i < TC_COUNT(held); i++)
            tc_snapshot_release(held[i]);
        tc_session_destroy(sessions[0]);
        tc_session_destroy(sessions[1]);
        tc_database_close(database);
        test_ask("DROP TABLE t");
        CU_ASSERT_EQUAL(test_count_files("*/*"), 0);
    }
}

static bool read_feed(tc_database *database, tc_change_feed *feed, uint64_t table, contents *seen)
{
    bool has_lost_rows;
    tc_snapshot *now = take_snapshot(database);
    REQUIRE_OK(
        tc_change_feed_read(feed, table, now, count_values, seen, &has_lost_rows, &test_error));
    tc_snapshot_release(now);
    return !has_lost_rows;
}

TEST(a_change_feed_shows_each_row_once_however_far_it_lags)
{
    tc_database *database = start(TABLE "INSERT INTO t VALUES (1)");
    tc_session *sessions[2];
    tc_change_feed *feed;
    tc_snapshot *first;
    contents model = {{0}}, seen = {{0}};
    uint64_t seed = 2;
    size_t most_logs = 0;
    REQUIRE_OK(test_open_session(&sessions[0]));
    REQUIRE_OK(test_open_session(&sessions[1]));
    REQUIRE_OK(tc_change_feed_open(database, test_context, &feed, &first, &test_error));
    const uint64_t table = tc_version_find_table(tc_snapshot_version(first), "t")->id;
    tc_snapshot_release(first);
    for (int step = 1; step <= 200; step++) {
        write_at_random(sessions, &seed, false, &model);
        tend_at_random(database, &seed);
        most_logs = TC_MAX(most_logs, test_count_files("logs/*"));
        if (step % 50 > 5)
            continue;
        REQUIRE(read_feed(database, feed, table, &seen));
        REQUIRE(memcmp(&seen, &model, sizeof model) == 0);
    }
    test_ask("ALTER TABLE t DROP PARTITIONS BEFORE 0");
    CU_ASSERT(read_feed(database, feed, table, &seen));
    test_ask("ALTER TABLE t DROP PARTITIONS BEFORE 10");
    CU_ASSERT(most_logs > 2 && test_count_files("logs/*") == 0);
    CU_ASSERT_FALSE(read_feed(database, feed, table, &seen));
    tc_change_feed_close(feed);
    tc_session_destroy(sessions[0]);
    tc_session_destroy(sessions[1]);
    tc_database_close(database);
}

static void append(tc_write_txn *txn, uint64_t table, int64_t value)
{
    const tc_batch row = {1, 1, &(tc_vector){TC_TYPE(INT64), &value, NULL}};
    REQUIRE_OK(tc_write_txn_append(txn, table, &row, &test_error));
}

static void expect_overlay(tc_write_txn *txn, const tc_snapshot *snapshot, const char *name,
                           contents model)
{
    tc_snapshot *own;
    REQUIRE_OK(tc_write_txn_overlay(txn, snapshot, &own, &test_error));
    expect(own, name, model);
    tc_snapshot_release(own);
}

TEST(a_transaction_sees_its_own_operations_and_those_of_the_parts_it_includes)
{
    tc_database *database = start(TABLE "INSERT INTO t VALUES (1); OPTIMIZE TABLE t");
    tc_snapshot *snapshot = take_snapshot(database);
    const tc_table_version *table = tc_version_find_table(tc_snapshot_version(snapshot), "t");
    tc_table_definition renamed = table->shared->definition;
    tc_write_txn *txn = begin(database);
    renamed.name = "u";
    append(txn, table->id, 2);
    tc_write_txn *dropped, *included;
    REQUIRE_OK(tc_write_txn_begin_part(txn, TC_BOUNDS_BINARY, &dropped, &test_error));
    REQUIRE_OK(tc_write_txn_drop_range(dropped, table->id, NULL, false, &test_error));
    append(dropped, table->id, 3);
    expect_overlay(dropped, snapshot, "t", (contents){{[3] = 1}});
    tc_write_txn_destroy(dropped);
    REQUIRE_OK(tc_write_txn_begin_part(txn, TC_BOUNDS_BINARY, &included, &test_error));
    REQUIRE_OK(tc_write_txn_alter_table(included, table, &renamed, &test_error));
    REQUIRE_OK(tc_write_txn_include(txn, included, &test_error));
    tc_write_txn_destroy(included);
    expect_overlay(txn, snapshot, "u", (contents){{[1] = 1, [2] = 1}});
    expect(snapshot, "t", (contents){{[1] = 1}});
    test_ask("INSERT INTO t VALUES (4)");
    REQUIRE_OK(tc_write_txn_commit(txn, NULL, &test_error));
    tc_write_txn_destroy(txn);
    CU_ASSERT_STRING_EQUAL(test_ask("SHOW TABLES; SELECT * FROM u ORDER BY n").text, "u 1 2 4 ");

    txn = begin(database);
    REQUIRE_OK(tc_write_txn_alter_table(txn, table, &renamed, &test_error));
    CU_ASSERT_EQUAL(tc_write_txn_commit(txn, NULL, &test_error), TC_ERR_QUERY);
    CU_ASSERT_EQUAL(tc_write_txn_conflict(txn), TC_CONFLICT_REDEFINED);
    tc_write_txn_destroy(txn);
    tc_snapshot_release(snapshot);
    tc_database_close(database);
}

TEST(a_commit_fails_if_its_rows_its_table_or_its_name_have_gone)
{
    static const struct {
        const char *meanwhile;
        tc_sqlstate sqlstate;
        tc_conflict conflict;
    } cases[] = {
        {"OPTIMIZE TABLE t", TC_SQLSTATE_SERIALIZATION_FAILURE, TC_CONFLICT_ROWS_GONE},
        {"ALTER TABLE t DROP PARTITIONS BEFORE 10", TC_SQLSTATE_SERIALIZATION_FAILURE,
         TC_CONFLICT_ROWS_GONE},
        {"DROP TABLE t;" TABLE, TC_SQLSTATE_SERIALIZATION_FAILURE, TC_CONFLICT_REDEFINED},
        {"CREATE STREAM V (x INT)", TC_SQLSTATE_DUPLICATE_TABLE, TC_CONFLICT_NONE},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_database *database = start(TABLE "INSERT INTO t VALUES (1), (11)");
        tc_snapshot *snapshot = take_snapshot(database);
        const tc_version *version = tc_snapshot_version(snapshot);
        const tc_declaration view = {TC_DECLARED_VIEW, "v", .sql = "CREATE VIEW v AS SELECT 1"};
        tc_write_txn *txn = begin(database);
        REQUIRE_OK(tc_write_txn_mark_flushed(txn, version->tables[0]->id, version->generation, 2,
                                             &test_error));
        REQUIRE_OK(tc_write_txn_declare(txn, &view, &test_error));
        test_ask(cases[i].meanwhile);
        const test_answer before = test_ask("SHOW TABLES; SELECT * FROM t");
        CU_ASSERT_EQUAL(tc_write_txn_commit(txn, NULL, &test_error), TC_ERR_QUERY);
        CU_ASSERT_EQUAL(test_error.sqlstate, cases[i].sqlstate);
        CU_ASSERT_EQUAL(tc_write_txn_conflict(txn), cases[i].conflict);
        CU_ASSERT(test_answers_equal(test_ask("SHOW TABLES; SELECT * FROM t"), before));
        tc_write_txn_destroy(txn);
        tc_snapshot_release(snapshot);
        tc_database_close(database);
    }
}

static blkcnt_t blocks_of_pack(void)
{
    struct stat facts;
    glob_t files = test_list_files("segments/*");
    REQUIRE(files.gl_pathc == 1 && stat(files.gl_pathv[0], &facts) == 0);
    globfree(&files);
    return facts.st_blocks;
}

TEST(dropping_partitions_frees_their_part_of_a_pack)
{
    tc_database_close(start("CREATE TABLE t PARTITION BY RANGE (n) EVERY (10000) AS "
                            "SELECT n, sin(n) AS v FROM generate_series(0, 99999) AS n"));
    const test_answer kept = test_ask("SELECT count(*), sum(v) FROM t WHERE n >= 80000");
    const blkcnt_t before = blocks_of_pack();
    test_ask("ALTER TABLE t DROP PARTITIONS BEFORE 80000; CHECK TABLE t");
    CU_ASSERT(blocks_of_pack() < before / 3);
    CU_ASSERT(test_answers_equal(test_ask("SELECT count(*), sum(v) FROM t"), kept));
}
