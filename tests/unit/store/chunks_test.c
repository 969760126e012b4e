/* Page statistics when memory fails. */
#include "harness.h"
#include "session/session.h"

/* Two long series, a load that overlaps one of them, and a late row. Each time comes twice. */
static const char loads[] =
    "CREATE TABLE t (k STRING, time BIGINT, v DOUBLE) ORDER BY (k, time);"
    "INSERT INTO t SELECT 'a long name, number ' || (g % 2)::STRING, g - g % 4, (g * g) % 1009 "
    "  FROM generate_series(0, 11999) g;"
    "INSERT INTO t SELECT 'a long name, number 0', g, 1 FROM generate_series(11500, 12600) g;"
    "INSERT INTO t VALUES ('a long name, number 1', 700, 5000), ('new', 3, 3)";

static const char queries[] =
    "SELECT * FROM LTTB(DATA => (SELECT * FROM t WHERE time > 99) PARTITION BY k, "
    "  TIMECOL => 'time', N => 3);"
    "SELECT * FROM MOST_RECENT(DATA => t PARTITION BY k, TIMECOL => 'time', ROWS => 2)";

typedef struct {
    uint64_t rows, pages_read, pages_total;
} totals;

static tc_status count(void *self, const tc_result *result, tc_error *err)
{
    totals *sums = self;
    (void)err;
    sums->rows += tc_spool_rows(result->rows);
    sums->pages_read += result->context->counters.pages_read;
    sums->pages_total += result->context->counters.pages_total;
    return TC_OK;
}

static tc_status run(tc_session *session, const char *sql, totals *out)
{
    *out = (totals){0};
    return tc_session_run(session, sql, strlen(sql), count, out, &test_error);
}

TEST(each_failed_allocation_gives_an_error_and_no_leak)
{
    const tc_session_settings settings = {test_context->memory, test_context->fs, .threads = 1};
    tc_session *session;
    totals sums;
    REQUIRE_OK(tc_session_create(&settings, &session, &test_error));
    REQUIRE_OK(run(session, loads, &sums));
    REQUIRE_OK(run(session, queries, &sums));
    CU_ASSERT(sums.pages_read < sums.pages_total);
    int64_t failures = 0;
    for (bool was_reached = true; was_reached; failures++) {
        tc_memory_fail_after(test_context->memory, failures);
        const tc_status status = run(session, queries, &sums);
        was_reached = !tc_memory_fail_after(test_context->memory, -1);
        REQUIRE(status == TC_OK ? sums.rows == 2 * 3 + 5 : status == TC_ERR_MEMORY && was_reached);
    }
    CU_ASSERT(failures > 100);
    tc_session_destroy(session);
}
