/* Stored tables under kills, full disks, damage, failed allocations and other sessions. */
#include <stdio.h>
#include <stdlib.h>

#include "faults.h"
#include "store/stats/key_runs.h"
#include "store/write_transaction.h"

#define TABLE                                                                   \
    "CREATE TABLE t (n BIGINT, k STRING, v DOUBLE) DISTRIBUTED BY (k) SHARDS 2" \
    " PARTITION BY RANGE (n) EVERY (10) ORDER BY (k, n);"
/* Without binary zone maps, rows go straight into segments. */
#define LOADING "SET enable_binary_zone_map = off;"
#define ROWS                                                                                  \
    LOADING "INSERT INTO t SELECT 1, 'a', 0.5 UNION ALL SELECT 12, 'a long name here', NULL;" \
            "INSERT INTO t SELECT 2, 'a', 1.5; SET enable_binary_zone_map = on;"
#define LOGGED_ROWS "INSERT INTO t VALUES (5, 'a', 0), (15, 'b', 0);"
#define NEW_ROWS "INSERT INTO t VALUES (3, 'b', 1), (4, 'c', 2), (25, NULL, 3)"

/* Every table with its rows, once it has passed its check. */
static test_answer describe_all(void)
{
    test_answer names = test_ask("SHOW TABLES"), all = names;
    for (const char *name = names.text; *name; name += 2) {
        char sql[128];
        snprintf(sql, sizeof sql, "CHECK TABLE %c", *name);
        test_ask(sql);
        snprintf(sql, sizeof sql, "SELECT * FROM %c ORDER BY n", *name);
        strncat(all.text, test_ask(sql).text, sizeof all.text - strlen(all.text) - 1);
    }
    return all;
}

static const struct {
    const char *before, *statement;
} writes[] = {
    {"SHOW TABLES", "CREATE TABLE t AS SELECT 1 AS n"},
    {TABLE ROWS, NEW_ROWS},
    {TABLE ROWS LOGGED_ROWS, LOADING NEW_ROWS},
    {TABLE ROWS LOGGED_ROWS, "OPTIMIZE TABLE t"},
    {TABLE ROWS LOGGED_ROWS, "ALTER TABLE t DROP PARTITIONS BEFORE 10"},
    {TABLE ROWS LOGGED_ROWS, "ALTER TABLE t ADD added TEXT DEFAULT 'for older rows too'"},
    {TABLE ROWS LOGGED_ROWS, "CREATE OR REPLACE TABLE t AS SELECT *, 1 AS more FROM t"},
    {TABLE ROWS LOGGED_ROWS, "DROP TABLE t"},
};

/* Whatever the fault left behind goes with the tables. */
static void strike_at_each_step(fault_outcome (*strike)(long, fault_victim, const char *))
{
    for (size_t i = 0; i < TC_COUNT(writes); i++) {
        test_start_afresh(writes[i].before);
        const test_answer before = describe_all();
        test_ask(writes[i].statement);
        const test_answer after = describe_all();
        long step = 0;
        for (fault_outcome result = FAILED; result != COMPLETED; step++) {
            test_start_afresh(writes[i].before);
            result = strike(step, run_sql, writes[i].statement);
            const test_answer now = describe_all();
            REQUIRE(is_allowed(result, now, before, after));
            test_ask("CREATE TABLE z (n INT); DROP TABLE z");
            REQUIRE(test_answers_equal(describe_all(), now));
            test_ask("DROP TABLE IF EXISTS t");
            REQUIRE(test_count_files("segments/*") == 0 && test_count_files("loads/*") == 0);
        }
        CU_ASSERT(step > 2);
    }
}

TEST(a_writer_killed_at_any_step_commits_all_or_nothing)
{
    strike_at_each_step(kill_at);
}

TEST(a_database_killed_in_the_making_can_be_made_again)
{
    fault_outcome result = IN_DOUBT;
    for (long step = 0; result == IN_DOUBT; step++) {
        test_start_afresh(NULL);
        result = kill_at(step, run_sql, "SHOW TABLES");
        CU_ASSERT_STRING_EQUAL(test_ask(TABLE ROWS "SELECT count(*) FROM t").text, "3 ");
        CU_ASSERT(test_file_size(test_database_path("catalog.sqlite")) > 0);
    }
}

TEST(a_disk_that_fills_at_any_step_commits_all_or_nothing)
{
    strike_at_each_step(fill_disk_at);
}

static tc_status checkpoint(const char *unused)
{
    tc_database *database;
    (void)unused;
    TC_TRY(tc_database_open(test_context, test_database_path(""), &database, &test_error));
    tc_status status = tc_database_checkpoint(database, test_context, &test_error);
    if (status == TC_OK)
        status = tc_database_collect_garbage(database, test_context, &test_error);
    tc_database_close(database);
    return status;
}

/* One table keeps its manifest, and the other needs a new one. */
static void outdate_a_manifest(void)
{
    test_start_afresh(TABLE ROWS "CREATE TABLE u AS SELECT 7 AS n; OPTIMIZE TABLE u");
    REQUIRE_OK(checkpoint(NULL));
    test_ask("OPTIMIZE TABLE t;" LOGGED_ROWS);
}

TEST(a_checkpoint_that_is_killed_or_fails_at_any_step_changes_no_row)
{
    outdate_a_manifest();
    const test_answer right = describe_all();
    for (int kills = 0; kills < 2; kills++) {
        long step = 0;
        for (fault_outcome result = FAILED; result != COMPLETED; step++) {
            outdate_a_manifest();
            result = (kills ? kill_at : fill_disk_at)(step, checkpoint, NULL);
            REQUIRE(test_answers_equal(describe_all(), right));
            REQUIRE_OK(checkpoint(NULL));
            REQUIRE(test_answers_equal(describe_all(), right) &&
                    test_count_files("manifests/*") == 2);
        }
        CU_ASSERT(step > 8);
    }
}

static fault_outcome refuse_allocation(long step, fault_victim victim, const char *sql)
{
    tc_memory_fail_after(test_context->memory, step);
    const tc_status status = victim(sql);
    const bool was_pending = tc_memory_fail_after(test_context->memory, -1);
    REQUIRE((status == TC_OK || status == TC_ERR_MEMORY) &&
            tc_memory_used(test_context->memory) == 0);
    return status != TC_OK ? FAILED : was_pending ? COMPLETED : SUCCEEDED;
}

TEST(any_allocation_of_a_writer_may_fail)
{
    test_start_afresh(TABLE ROWS);
    for (size_t i = 1; i < TC_COUNT(writes); i++) {
        const test_answer before = describe_all();
        for (long step = 0; refuse_allocation(step, run_sql, writes[i].statement) == FAILED; step++)
            REQUIRE(test_answers_equal(describe_all(), before));
    }
    CU_ASSERT_STRING_EQUAL(test_ask("SHOW TABLES").text, "");
}

TEST(any_allocation_of_a_checkpoint_may_fail)
{
    outdate_a_manifest();
    const test_answer right = describe_all();
    for (long step = 0; refuse_allocation(step, checkpoint, NULL) != COMPLETED; step++)
        REQUIRE(test_answers_equal(describe_all(), right));
}

TEST(any_allocation_of_a_reader_may_fail)
{
    outdate_a_manifest();
    for (long step = 0;
         refuse_allocation(step, run_sql,
                           "SELECT * FROM t WHERE n > 1.5 AND k LIKE 'a%';"
                           "SELECT max(k) FROM t; CHECK TABLE t;"
                           "SELECT min FROM zone_maps(t) WHERE page = 7") != COMPLETED;)
        step++;
}

/* Two pages of each column, and every kind of section. */
static void make_one_segment(void)
{
    tc_buffer sql = {.memory = test_context->memory};
    tc_buffer_add(
        &sql, "CREATE TABLE t (n INT, k STRING) ORDER BY (k, n); INSERT INTO t VALUES (0, NULL)");
    for (int row = 1; row < 1100; row++)
        tc_buffer_printf(&sql, ", (%d, 'key %d')", row, row % 3);
    tc_buffer_add(&sql, "; OPTIMIZE TABLE t");
    test_start_afresh(sql.data);
    tc_buffer_release(&sql);
}

TEST(every_flipped_byte_of_a_segment_is_noticed)
{
    static const char query[] = "SELECT * FROM t WHERE n BETWEEN 5 AND 9 OR k IS NULL";
    make_one_segment();
    const test_answer right = test_ask(query);
    glob_t files = test_list_files("segments/*");
    REQUIRE(files.gl_pathc == 1);
    const char *path = files.gl_pathv[0], *name = strrchr(path, '/');
    for (off_t offset = 0; offset < test_file_size(path); offset++) {
        test_answer got;
        test_flip(path, offset);
        REQUIRE(test_try("CHECK TABLE t", &got) == TC_ERR_DATA && strstr(test_error.message, name));
        const tc_status status = test_try(query, &got);
        REQUIRE(status == TC_OK ? strcmp(got.text, right.text) == 0
                                : status == TC_ERR_DATA && strstr(test_error.message, name));
        test_flip(path, offset);
    }
    globfree(&files);
}

TEST(every_flipped_byte_of_a_manifest_is_noticed)
{
    test_answer got;
    test_start_afresh(TABLE ROWS);
    REQUIRE_OK(checkpoint(NULL));
    glob_t files = test_list_files("manifests/*");
    REQUIRE(files.gl_pathc == 1);
    const char *path = files.gl_pathv[0];
    for (off_t offset = 0; offset < test_file_size(path); offset++) {
        test_flip(path, offset);
        REQUIRE(test_try("SELECT * FROM t", &got) == TC_ERR_DATA &&
                strstr(test_error.message, strrchr(path, '/')));
        test_flip(path, offset);
    }
    tc_session *session;
    REQUIRE_OK(test_open_session(&session));
    REQUIRE_OK(test_run(session, "CHECK TABLE t", &got));
    REQUIRE(unlink(path) == 0);
    CU_ASSERT(test_run(session, "CHECK TABLE t", &got) == TC_ERR_DATA &&
              strstr(test_error.message, "is missing"));
    tc_session_destroy(session);
    globfree(&files);
}

/* Only the block of the partition that a query touches is read. */
TEST(a_damaged_block_of_a_manifest_spares_other_partitions_and_tables)
{
    test_answer got;
    test_start_afresh(TABLE ROWS);
    REQUIRE_OK(checkpoint(NULL));
    glob_t files = test_list_files("manifests/*");
    test_flip(files.gl_pathv[0], 0);
    globfree(&files);
    CU_ASSERT_STRING_EQUAL(test_ask("SELECT k FROM t WHERE n >= 10").text, "a long name here ");
    CU_ASSERT_EQUAL(test_try("SELECT k FROM t WHERE n < 10", &got), TC_ERR_DATA);
    test_ask("CREATE TABLE u AS SELECT 1; DROP TABLE t");
    REQUIRE_OK(checkpoint(NULL));
    CU_ASSERT_STRING_EQUAL(test_ask("SHOW TABLES").text, "u ");
}

typedef struct {
    tc_database *database;
    tc_snapshot *snapshot;
    tc_stored_table *table;
} reader;

static reader open_reader(void)
{
    reader self;
    REQUIRE_OK(tc_database_open(test_context, test_database_path(""), &self.database, &test_error));
    REQUIRE_OK(tc_snapshot_take(self.database, test_context, &self.snapshot, &test_error));
    self.table = NULL;
    return self;
}

static void find_table(reader *self)
{
    REQUIRE_OK(tc_snapshot_table(self->snapshot, "T", &self->table, &test_error));
    REQUIRE(self->table);
}

static const tc_segment_entry *first_segment(const reader *self)
{
    const tc_partition_directory *partitions = &self->table->partitions;
    tc_segment_list segments;
    REQUIRE_OK(partitions->segments(partitions->self, 0, &segments, &test_error));
    return segments.items[0];
}

static void close_reader(const reader *self)
{
    tc_snapshot_release(self->snapshot);
    tc_database_close(self->database);
}

static uint64_t count_split(const tc_table *table, tc_split split)
{
    const tc_scan_request request = {(uint32_t[]){0}, 1, &(tc_schema){1, table->schema.fields},
                                     .split = split};
    tc_source *source;
    tc_spool *spool;
    REQUIRE_OK(table->methods->scan(table, test_context, &request, &source, &test_error));
    REQUIRE_OK(tc_spool_collect(test_context, source, &spool, &test_error));
    const uint64_t rows = tc_spool_rows(spool);
    tc_spool_destroy(spool);
    tc_source_destroy(source);
    return rows;
}

TEST(a_snapshot_keeps_its_segments_and_manifests)
{
    test_start_afresh(TABLE ROWS);
    REQUIRE_OK(checkpoint(NULL));
    reader old = open_reader();
    test_ask("INSERT INTO t VALUES (30, 'z', 0); OPTIMIZE TABLE t; DROP TABLE t;" TABLE);
    REQUIRE_OK(checkpoint(NULL));
    find_table(&old);
    CU_ASSERT_EQUAL(count_split(&old.table->table, (tc_split){0, 1}), 3);
    close_reader(&old);
    test_ask("OPTIMIZE TABLE t");
    CU_ASSERT_EQUAL(test_count_files("segments/*") + test_count_files("manifests/*"), 0);
}

TEST(a_write_transaction_fails_if_another_took_its_segments)
{
    tc_write_txn *txn;
    test_start_afresh(TABLE ROWS);
    reader slow = open_reader();
    find_table(&slow);
    REQUIRE_OK(
        tc_write_txn_begin(slow.database, test_context, TC_BOUNDS_BINARY, &txn, &test_error));
    REQUIRE_OK(tc_write_txn_drop_segment(txn, slow.table->id, first_segment(&slow), &test_error));
    test_ask("OPTIMIZE TABLE t");
    CU_ASSERT_EQUAL(tc_write_txn_commit(txn, NULL, &test_error), TC_ERR_QUERY);
    CU_ASSERT_EQUAL(tc_write_txn_conflict(txn), TC_CONFLICT_ROWS_GONE);
    tc_write_txn_destroy(txn);
    close_reader(&slow);
    CU_ASSERT_STRING_EQUAL(test_ask("SELECT n FROM t").text, "1 2 12 ");
}

TEST(a_table_travels_without_the_catalog_and_divides_into_splits)
{
    tc_buffer bytes = {.memory = test_context->memory};
    tc_table *copy;
    make_one_segment();
    test_ask("INSERT INTO t SELECT * FROM t");
    reader self = open_reader();
    find_table(&self);
    REQUIRE_OK(self.table->table.methods->encode(&self.table->table, &bytes, &test_error));
    REQUIRE_OK(tc_stored_table_decode(test_context, bytes.data, bytes.length, &copy, &test_error));
    for (uint32_t count = 1; count < 7; count++) {
        uint64_t rows = 0;
        test_context->counters.pages_total = 0;
        for (uint32_t index = 0; index < count; index++)
            rows += count_split(copy, (tc_split){index, count});
        CU_ASSERT(rows == 2200 && test_context->counters.pages_total == 4);
    }
    copy->methods->destroy(copy);
    tc_buffer_release(&bytes);
    close_reader(&self);
}

TEST(key_runs_are_found_without_reading_a_page)
{
    static const uint32_t starts[] = {0, 366, 733, 1099, 1100};
    tc_segment *segment;
    tc_key_runs by_key, by_both;
    make_one_segment();
    reader self = open_reader();
    find_table(&self);
    tc_segment_reader pages = tc_segment_reader_of(test_context, self.table);
    REQUIRE_OK(tc_segment_open(&pages, first_segment(&self), &segment, &test_error));
    REQUIRE_OK(tc_key_runs_read(&pages, segment, 1, &by_key, &test_error));
    REQUIRE_OK(tc_key_runs_read(&pages, segment, 2, &by_both, &test_error));
    REQUIRE(by_key.keys.batch.rows == 4 && by_both.keys.batch.rows == 0);
    const tc_vector *keys = by_key.keys.batch.columns;
    const tc_string second = tc_string_borrow("key 1", 5);
    CU_ASSERT(memcmp(by_key.starts, starts, sizeof starts) == 0);
    CU_ASSERT(tc_string_equal(tc_vector_at(keys, 1), &second) && tc_vector_is_null(keys, 3));
    CU_ASSERT_EQUAL(test_context->counters.pages_read, 0);
    tc_key_runs_release(&by_key);
    tc_key_runs_release(&by_both);
    tc_segment_close(segment);
    tc_segment_reader_release(&pages);
    close_reader(&self);
}
