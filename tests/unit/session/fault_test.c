/* Fails each allocation and each write of a small script in turn. Every run must end in an error
 * and leak nothing. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "harness.h"
#include "output/writer.h"
#include "scratch_file.h"
#include "session/session.h"

#define READINGS 40

typedef struct {
    tc_fs base;
    _Atomic int64_t writes_left; /* until one fails; negative for never */
} failing_fs;

static ssize_t write_or_fail(const tc_fs *fs, int fd, const void *bytes, size_t length,
                             int64_t offset)
{
    if (((failing_fs *)fs)->writes_left-- == 0) {
        errno = ENOSPC;
        return -1;
    }
    return offset < 0 ? write(fd, bytes, length) : pwrite(fd, bytes, length, offset);
}

static tc_status write_result(void *path, const tc_result *result, tc_error *err)
{
    tc_file file;
    TC_TRY(tc_file_open_atomic(result->context->fs, path, &file, err));
    const tc_rows rows = tc_spool_as_rows(result->rows);
    tc_status status =
        tc_write_rows(result->context, &rows, &tc_format_csv, (tc_write_options){0}, &file, err);
    if (status == TC_OK)
        status = tc_file_publish(&file, err);
    tc_file_close(&file);
    return status;
}

/* The script reads the table `t`, and its result goes to result.csv. */
static tc_status run(tc_memory *memory, const tc_fs *fs, unsigned threads, const char *sql)
{
    const tc_session_settings settings = {.memory = memory, .fs = fs, .threads = threads};
    tc_session *session;
    unlink(scratch_path("result.csv"));
    TC_TRY(tc_session_create(&settings, &session, &test_error));
    tc_status status = tc_session_add_files(session, "t", scratch_path("t.csv"), &test_error);
    if (status == TC_OK)
        status = tc_session_run(session, sql, strlen(sql), write_result,
                                (void *)scratch_path("result.csv"), &test_error);
    tc_session_destroy(session);
    return status;
}

static size_t count_open_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void check_clean_failure(tc_status status, tc_status expected, const tc_memory *memory,
                                size_t open_files)
{
    REQUIRE(status == expected && test_error.status == expected && test_error.message[0]);
    REQUIRE(tc_memory_used(memory) == 0);
    REQUIRE(count_open_files() == open_files);
    REQUIRE(access(scratch_path("result.csv"), F_OK) != 0);
}

static void write_readings(size_t count)
{
    tc_buffer text = {.memory = test_context->memory};
    uint64_t seed = 6;
    tc_buffer_add(&text, "time,device,value\n");
    for (size_t i = 0; i < count; i++)
        tc_buffer_printf(&text, "2026-01-01 00:00:%02u.%03u,the device with number %u,%u.5\n",
                         (unsigned)test_random_below(&seed, 60),
                         (unsigned)test_random_below(&seed, 1000), (unsigned)(i % 3),
                         (unsigned)test_random_below(&seed, 99));
    REQUIRE_OK(tc_buffer_check(&text, &test_error));
    scratch_write("t.csv", "w", text.data, text.length);
    tc_buffer_release(&text);
}

static void fail_each_allocation(tc_memory *memory, unsigned threads, const char *sql)
{
    const size_t open_files = count_open_files();
    for (int64_t allowed = 0;; allowed++) {
        tc_memory_fail_after(memory, allowed);
        const tc_status status = run(memory, test_context->fs, threads, sql);
        if (tc_memory_fail_after(memory, -1)) {
            REQUIRE(status == TC_OK && allowed > 0);
            return;
        }
        check_clean_failure(status, TC_ERR_MEMORY, memory, open_files);
    }
}

static const char sample_sql[] =
    "SELECT * FROM LTTB(DATA => t PARTITION BY device, TIMECOL => 'time', N => 5) "
    "ORDER BY value DESC LIMIT 7";

TEST(each_allocation_may_fail)
{
    static const char *const scripts[] = {
        sample_sql,
        "SELECT * FROM M4(DATA => (SELECT time, device, value * 2 AS v FROM t WHERE value > 3) "
        "PARTITION BY device, TIMECOL => 'time', SIZE => 10s)",
        "WITH u AS (SELECT * FROM t UNION ALL SELECT * FROM t WHERE device LIKE '%1') "
        "SELECT * FROM LTTB(DATA => u, TIMECOL => 'time', SIZE => 7, LAYOUT => 'rows', GAP => 2s)",
        "SELECT ARRAY[device, NULL]::text::text[], ARRAY[value]::decimal(40,1)[], "
        "('{\"k\": [\"a\\n long text here\", ' || value || ']}')::jsonb -> 'k' AS j, "
        "('[' || value || ', null]')::jsonb::int[] FROM t WHERE value < 9",
        "SELECT device, grouping(device), count(DISTINCT value), stddev(value ^ 30), max(device), "
        "array_agg(value), hll_add_agg(time) FILTER (WHERE value > 9) FROM t GROUP BY CUBE(1)",
        "WITH u AS (SELECT g AS k, g / 2.0 AS v FROM generate_series(1, 4) g) "
        "SELECT (SELECT count(*) FROM u x WHERE x.v < a.v), (a.k, 1) IN (SELECT k, 1 FROM u) "
        "FROM u a, u c, u b, LATERAL (SELECT k FROM u WHERE k > a.k LIMIT 2) l "
        "WHERE a.k = b.k AND b.k = c.k",
        "WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n % 3 + 1 FROM r), v (n) AS (VALUES (2)) "
        "SELECT r.n FROM r FULL JOIN v ON r.n = v.n AND EXISTS (SELECT 1 FROM v x WHERE x.n > r.n) "
        "EXCEPT ALL SELECT l.n FROM v a, v b RIGHT JOIN v c USING (n) "
        "CROSS JOIN v l",
        "SELECT DISTINCT ON (device) device, lag(device, 2, 'none' IGNORE NULLS) OVER w, "
        "max(device) OVER (w GROUPS 2 PRECEDING EXCLUDE TIES), min(value) OVER w, "
        "avg(value) OVER (w RANGE 5s PRECEDING), array_agg(value) FILTER (WHERE value > 9) OVER w "
        "FROM t WINDOW w AS (PARTITION BY device ORDER BY time) QUALIFY row_number() OVER () > 1",
        "SELECT b.device, b.value FROM t a ASOF LEFT JOIN t b USING (device, time) TOLERANCE 5s "
        "WHERE device LIKE '%1'",
        "BEGIN; SET LOCAL lock_timeout = 1; DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t; "
        "COMMIT; MOVE LAST c; FETCH BACKWARD 5 c",
        "PREPARE p (text) AS SELECT $1, $2; EXECUTE p (repeat('x', 20), ARRAY[1.5])",
        "EXPLAIN SELECT CASE WHEN value IN (1.5, 2.5) THEN device || '!' END FROM t",
    };
    write_readings(READINGS);
    for (unsigned i = 0; i < TC_COUNT(scripts); i++)
        fail_each_allocation(test_context->memory, 1 + i % 2, scripts[i]);
}

/* A budget whose parent is half used, so that everything which can spill does. */
static tc_memory *short_budget(tc_memory **parent)
{
    const size_t limit = (size_t)32 << 20;
    tc_memory *memory;
    REQUIRE_OK(tc_memory_create(NULL, limit, parent, &test_error));
    REQUIRE_OK(tc_memory_charge(*parent, limit / 2, &test_error));
    REQUIRE_OK(tc_memory_create(*parent, limit / 2, &memory, &test_error));
    return memory;
}

static void release_budget(tc_memory *memory, tc_memory *parent)
{
    tc_memory_destroy(memory);
    tc_memory_refund(parent, tc_memory_limit(parent) / 2);
    tc_memory_destroy(parent);
}

TEST(each_allocation_may_fail_while_spilling)
{
    tc_memory *parent, *memory = short_budget(&parent);
    write_readings(50 * READINGS);
    fail_each_allocation(memory, 2, sample_sql);
    fail_each_allocation(memory, 2,
                         "SELECT time, device, min(device), max(device), first(device, value), "
                         "last(device, value), variance(value) FROM t GROUP BY ALL");
    fail_each_allocation(
        memory, 1,
        "SELECT median(value), mode() WITHIN GROUP (ORDER BY device), corr(value, value), "
        "approx_percentile(0.5, percentile_agg(value)), rate(counter_agg(time, value)), "
        "max(regexp_replace(to_char(time, 'FMDay, Month'), 'a', device, 'g')) "
        "FROM (SELECT * FROM t LIMIT 50) GROUP BY device");
    fail_each_allocation(
        memory, 1,
        "SELECT time_bucket_gapfill(1s, time), locf(min(device)), interpolate(avg(value)) "
        "FROM VARIATION((SELECT * FROM t LIMIT 50) ORDER BY time, 'device') GROUP BY 1, time - "
        "time");
    fail_each_allocation(
        memory, 2,
        "SELECT lead(device, 900) OVER w, stddev(value) OVER (w ROWS 300 PRECEDING) "
        "FROM t WINDOW w AS (ORDER BY time DESC)");
    fail_each_allocation(memory, 2,
                         "SELECT count(b) FROM generate_series(1, 9) a "
                         "LEFT JOIN generate_series(1, 8000) b ON a = b");
    release_budget(memory, parent);
}

TEST(each_write_may_fail)
{
    tc_memory *parent, *memory = short_budget(&parent);
    write_readings(50 * READINGS);
    const size_t open_files = count_open_files();
    failing_fs fs = {.base.write = write_or_fail};
    size_t failed_spills = 0;
    for (int64_t allowed = 0;; allowed++) {
        fs.writes_left = allowed;
        const tc_status status = run(memory, &fs.base, 2, sample_sql);
        if (fs.writes_left >= 0) {
            REQUIRE_OK(status);
            break;
        }
        check_clean_failure(status, TC_ERR_IO, memory, open_files);
        CU_ASSERT(strstr(test_error.message, strerror(ENOSPC)) != NULL);
        failed_spills += strstr(test_error.hint, "--spill-dir") != NULL;
    }
    CU_ASSERT(failed_spills > 2);
    release_budget(memory, parent);
}
