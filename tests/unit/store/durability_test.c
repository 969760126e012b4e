/* Stored tables under kills, full disks, damage, failed allocations and other sessions. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "scratch_file.h"
#include "session/session.h"
#include "store/stats/key_runs.h"
#include "store/write_transaction.h"

#define TABLE                                                                   \
    "CREATE TABLE t (n BIGINT, k STRING, v DOUBLE) DISTRIBUTED BY (k) SHARDS 2" \
    " PARTITION BY RANGE (n) EVERY (10) ORDER BY (k, n);"
#define ROWS                                                                          \
    "INSERT INTO t SELECT 1, 'a', 0.5 UNION ALL SELECT 12, 'a long name here', NULL;" \
    "INSERT INTO t SELECT 2, 'a', 1.5;"

/* These stand in for the C library's, for SQLite too. Steps count down to the fault. */
static struct {
    bool is_armed, kills;
    long steps;
} fault;

static bool is_faulty(void)
{
    if (!fault.is_armed || fault.steps-- > 0)
        return false;
    if (fault.kills)
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

#define EXPORTED(name) __asm__(name) __attribute__((visibility("default")))
ssize_t faulty_write(int fd, const void *bytes, size_t length, off_t offset) EXPORTED("pwrite64");
int faulty_sync(int fd) EXPORTED("fsync");
int faulty_data_sync(int fd) EXPORTED("fdatasync");
int faulty_unlink(const char *path) EXPORTED("unlink");

/* The write that the fault strikes is torn. */
ssize_t faulty_write(int fd, const void *bytes, size_t length, off_t offset)
{
    if (fault.is_armed && fault.steps == 0)
        syscall(SYS_pwrite64, fd, bytes, length / 2, offset);
    return is_faulty() ? -1 : syscall(SYS_pwrite64, fd, bytes, length, offset);
}

/* What a killed process wrote survives it, so nothing needs to reach the disk. */
int faulty_sync(int fd)
{
    (void)fd;
    return is_faulty() ? -1 : 0;
}

int faulty_data_sync(int fd)
{
    return faulty_sync(fd);
}

int faulty_unlink(const char *path)
{
    return fault.kills && is_faulty() ? -1 : unlinkat(AT_FDCWD, path, 0);
}

static char folder[PATH_MAX / 2];

typedef struct {
    char text[2048];
} answer;

static tc_status print_rows(void *self, const tc_result *result, tc_error *err)
{
    answer *out = self;
    tc_spool_reader *reader;
    tc_buffer text = {.memory = result->context->memory};
    TC_TRY(tc_spool_reader_create(result->rows, NULL, 0, &reader, err));
    tc_status status = TC_OK;
    for (uint64_t row = 0, first; status == TC_OK && row < tc_spool_rows(result->rows); row++) {
        const tc_batch *batch;
        status = tc_spool_read(reader, row, &batch, &first, err);
        for (size_t i = 0; status == TC_OK && i < batch->width; i++) {
            const tc_value value = tc_value_at(&batch->columns[i], row - first);
            tc_value_print(&value, NULL, &text);
            tc_buffer_add(&text, " ");
        }
    }
    status = status == TC_OK ? tc_buffer_check(&text, err) : status;
    if (status == TC_OK && text.data)
        strncat(out->text, text.data, sizeof out->text - strlen(out->text) - 1);
    tc_buffer_release(&text);
    tc_spool_reader_destroy(reader);
    return status;
}

static tc_status try_sql(const char *sql, answer *out)
{
    const tc_session_settings settings = {test_context->memory, test_context->fs, .threads = 1,
                                          .database = folder};
    tc_session *session;
    out->text[0] = '\0';
    TC_TRY(tc_session_create(&settings, &session, &test_error));
    const tc_status status =
        tc_session_run(session, sql, strlen(sql), print_rows, out, &test_error);
    tc_session_destroy(session);
    return status;
}

static answer ask(const char *sql)
{
    answer out;
    REQUIRE_OK(try_sql(sql, &out));
    return out;
}

static void start_afresh(const char *sql)
{
    static unsigned count;
    snprintf(folder, sizeof folder, "%s%u", scratch_path("db"), count++);
    if (sql)
        ask(sql);
}

/* The caller frees the list. */
static glob_t list_files(const char *pattern)
{
    char path[PATH_MAX];
    glob_t found = {0};
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    glob(path, 0, NULL, &found);
    return found;
}

static size_t count_files(const char *pattern)
{
    glob_t found = list_files(pattern);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Every table with its rows and its number of segments, which *segments adds up. */
static answer describe_all(size_t *segments)
{
    answer names = ask("SHOW TABLES"), all = names;
    *segments = 0;
    for (const char *name = names.text; *name; name += 2) {
        char sql[128];
        snprintf(sql, sizeof sql, "CHECK TABLE %c; SELECT * FROM %c", *name, *name);
        const answer one = ask(sql);
        *segments += strtoul(one.text + 2, NULL, 10);
        strncat(all.text, one.text, sizeof all.text - strlen(all.text) - 1);
    }
    return all;
}

static const struct {
    const char *before, *statement;
} writes[] = {
    {"SHOW TABLES", "CREATE TABLE t AS SELECT 1 AS n"},
    {TABLE ROWS, "INSERT INTO t SELECT * FROM (VALUES (3, 'b', 1), (4, 'c', 2), (25, NULL, 3)) v"},
    {TABLE ROWS, "OPTIMIZE TABLE t"},
    {TABLE ROWS, "ALTER TABLE t DROP PARTITIONS BEFORE 10"},
    {TABLE ROWS, "DROP TABLE t"},
};

typedef enum {
    COMPLETED,
    SUCCEEDED,
    FAILED,
    DIED
} outcome;

/* `strike` runs the statement with a fault at the given step; COMPLETED if it had fewer. */
static void strike_at_each_step(outcome (*strike)(const char *sql, long step), bool may_commit)
{
    for (size_t i = 0; i < TC_COUNT(writes); i++) {
        size_t segments;
        start_afresh(writes[i].before);
        const answer before = describe_all(&segments);
        ask(writes[i].statement);
        const answer after = describe_all(&segments);
        long step = 0;
        for (outcome result = FAILED; result != COMPLETED; step++) {
            start_afresh(writes[i].before);
            result = strike(writes[i].statement, step);
            const answer now = describe_all(&segments);
            const bool is_old = strcmp(now.text, before.text) == 0;
            const bool is_new = strcmp(now.text, after.text) == 0;
            REQUIRE(result == COMPLETED || result == SUCCEEDED ? is_new
                                                               : is_old || (is_new && may_commit));
            ask("CREATE TABLE z (n INT)");
            REQUIRE(count_files("segments/*") == segments && count_files("loads/*") == 0);
        }
        CU_ASSERT(step > 15);
    }
}

static outcome kill_writer(const char *sql, long step)
{
    int status;
    const pid_t child = fork();
    if (child == 0) {
        answer ignored;
        fault.is_armed = fault.kills = true;
        fault.steps = step;
        _exit((int)try_sql(sql, &ignored));
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == TC_OK);
    return WIFSIGNALED(status) ? DIED : COMPLETED;
}

TEST(a_writer_killed_at_any_step_commits_all_or_nothing)
{
    strike_at_each_step(kill_writer, true);
}

TEST(a_database_killed_in_the_making_can_be_made_again)
{
    outcome result = DIED;
    for (long step = 0; result == DIED; step++) {
        start_afresh(NULL);
        result = kill_writer("SHOW TABLES", step);
        CU_ASSERT_STRING_EQUAL(ask(TABLE ROWS "SELECT count(*) FROM t").text, "3 ");
    }
}

static outcome fill_disk(const char *sql, long step)
{
    answer ignored;
    fault.is_armed = true;
    fault.steps = step;
    const tc_status status = try_sql(sql, &ignored);
    fault.is_armed = false;
    REQUIRE(status == TC_OK || (status == TC_ERR_IO && strstr(test_error.message, "/db")));
    if (status != TC_OK && strstr(test_error.message, "the change was made"))
        return SUCCEEDED;
    return status != TC_OK ? FAILED : fault.steps < 0 ? SUCCEEDED : COMPLETED;
}

TEST(a_disk_that_fills_at_any_step_commits_all_or_nothing)
{
    strike_at_each_step(fill_disk, false);
}

static outcome refuse_allocation(const char *sql, long step)
{
    answer ignored;
    tc_memory_fail_after(test_context->memory, step);
    const tc_status status = try_sql(sql, &ignored);
    const bool was_pending = tc_memory_fail_after(test_context->memory, -1);
    REQUIRE((status == TC_OK || status == TC_ERR_MEMORY) &&
            tc_memory_used(test_context->memory) == 0);
    return status != TC_OK ? FAILED : was_pending ? COMPLETED : SUCCEEDED;
}

TEST(any_allocation_of_a_writer_may_fail)
{
    start_afresh(TABLE ROWS);
    for (size_t i = 1; i < TC_COUNT(writes); i++) {
        size_t segments;
        const answer before = describe_all(&segments);
        for (long step = 0; refuse_allocation(writes[i].statement, step) == FAILED; step++)
            REQUIRE(strcmp(describe_all(&segments).text, before.text) == 0);
    }
    CU_ASSERT_STRING_EQUAL(ask("SHOW TABLES").text, "");
}

TEST(any_allocation_of_a_reader_may_fail)
{
    start_afresh(TABLE ROWS);
    for (long step = 0; refuse_allocation("SELECT * FROM t WHERE n > 1.5 AND k LIKE 'a%';"
                                          "SELECT max(k) FROM t; CHECK TABLE t;"
                                          "SELECT min FROM zone_maps(t) WHERE page = 7",
                                          step) != COMPLETED;)
        step++;
}

static void flip(const char *path, off_t offset)
{
    unsigned char byte = 0;
    const int fd = open(path, O_RDWR);
    REQUIRE(fd >= 0 && pread(fd, &byte, 1, offset) == 1);
    byte ^= (unsigned char)(1 << offset % 8);
    REQUIRE(pwrite(fd, &byte, 1, offset) == 1 && close(fd) == 0);
}

static off_t size_of(const char *path)
{
    tc_file file;
    REQUIRE_OK(tc_file_open(test_context->fs, path, &file, &test_error));
    tc_file_close(&file);
    return (off_t)file.stamp.size;
}

/* Two pages of each column, and every kind of section. */
static void make_one_segment(void)
{
    tc_buffer sql = {.memory = test_context->memory};
    tc_buffer_add(
        &sql, "CREATE TABLE t (n INT, k STRING) ORDER BY (k, n); INSERT INTO t VALUES (0, NULL)");
    for (int row = 1; row < 1100; row++)
        tc_buffer_printf(&sql, ", (%d, 'key %d')", row, row % 3);
    start_afresh(sql.data);
    tc_buffer_release(&sql);
}

TEST(every_flipped_byte_of_a_segment_is_noticed)
{
    static const char query[] = "SELECT * FROM t WHERE n BETWEEN 5 AND 9 OR k IS NULL";
    make_one_segment();
    const answer right = ask(query);
    glob_t files = list_files("segments/*");
    REQUIRE(files.gl_pathc == 1);
    const char *path = files.gl_pathv[0], *name = strrchr(path, '/');
    for (off_t offset = 0; offset < size_of(path); offset++) {
        answer got;
        flip(path, offset);
        REQUIRE(try_sql("CHECK TABLE t", &got) == TC_ERR_DATA && strstr(test_error.message, name));
        const tc_status status = try_sql(query, &got);
        REQUIRE(status == TC_OK ? strcmp(got.text, right.text) == 0
                                : status == TC_ERR_DATA && strstr(test_error.message, name));
        flip(path, offset);
    }
    globfree(&files);
}

TEST(no_flipped_byte_of_the_catalog_gives_a_wrong_answer)
{
    static const char query[] = "SELECT count(*), max(n) FROM t; SELECT * FROM t WHERE k = 'a'";
    char path[PATH_MAX];
    start_afresh(TABLE ROWS);
    const answer right = ask(query);
    snprintf(path, sizeof path, "%s/catalog.sqlite", folder);
    FILE *file = fopen(path, "rb");
    static unsigned char bytes[1 << 16];
    REQUIRE(file);
    const off_t size = (off_t)fread(bytes, 1, sizeof bytes, file);
    REQUIRE(fclose(file) == 0 && size == size_of(path));
    for (off_t offset = 1; offset < size; offset++) {
        answer got;
        if (!bytes[offset] && !bytes[offset - 1])
            continue;
        flip(path, offset);
        REQUIRE(try_sql(query, &got) != TC_OK || strcmp(got.text, right.text) == 0);
        flip(path, offset);
    }
}

typedef struct {
    tc_database *database;
    tc_snapshot *snapshot;
    tc_stored_table *table;
} reader;

static reader open_reader(void)
{
    reader self;
    REQUIRE_OK(tc_database_open(test_context, folder, &self.database, &test_error));
    REQUIRE_OK(tc_snapshot_take(self.database, test_context, &self.snapshot, &test_error));
    self.table = NULL;
    return self;
}

static void find_table(reader *self)
{
    REQUIRE_OK(tc_snapshot_table(self->snapshot, "T", &self->table, &test_error));
    REQUIRE(self->table);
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

TEST(a_snapshot_keeps_its_segments_and_no_others)
{
    start_afresh(TABLE ROWS);
    reader old = open_reader();
    ask("INSERT INTO t VALUES (30, 'z', 0); OPTIMIZE TABLE t; DROP TABLE t;" TABLE);
    CU_ASSERT_EQUAL(count_files("segments/*"), 3);
    find_table(&old);
    CU_ASSERT_EQUAL(count_split(&old.table->table, (tc_split){0, 1}), 3);
    close_reader(&old);
    ask("OPTIMIZE TABLE t");
    CU_ASSERT_EQUAL(count_files("segments/*"), 0);
}

TEST(a_write_transaction_fails_if_another_took_its_segments)
{
    tc_write_txn *txn;
    start_afresh(TABLE ROWS);
    reader slow = open_reader();
    find_table(&slow);
    REQUIRE_OK(
        tc_write_txn_begin(slow.database, test_context, TC_BOUNDS_BINARY, &txn, &test_error));
    REQUIRE_OK(
        tc_write_txn_drop_segment(txn, slow.table, slow.table->listed.items[0], &test_error));
    ask("OPTIMIZE TABLE t");
    CU_ASSERT_EQUAL(tc_write_txn_commit(txn, &test_error), TC_ERR_QUERY);
    tc_write_txn_destroy(txn);
    close_reader(&slow);
    CU_ASSERT_STRING_EQUAL(ask("SELECT n FROM t").text, "1 2 12 ");
}

TEST(a_table_travels_without_the_catalog_and_divides_into_splits)
{
    tc_buffer bytes = {.memory = test_context->memory};
    tc_table *copy;
    make_one_segment();
    ask("INSERT INTO t SELECT * FROM t");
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
    REQUIRE_OK(tc_segment_open(&pages, self.table->listed.items[0], &segment, &test_error));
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
