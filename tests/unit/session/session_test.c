/* Statements when memory fails, and plans on their way to a worker. */
#include "session/session.h"

#include "exec/execute.h"
#include "exec/table_functions/table_function.h"
#include "harness.h"
#include "plan/codec/plan_codec.h"
#include "scratch_file.h"

#define EVERY_STEP                                                                           \
    "WITH a AS (SELECT time, upper(k) || ' and some long text' AS k, "                       \
    "  CASE WHEN v IN (1, 2) THEN coalesce(v, 0) * 1.5 ELSE -v END AS v FROM t "             \
    "  LEFT JOIN (VALUES ('a', 1), ('c', 2)) d (k, w) USING (k), unnest(ARRAY[v]) x "        \
    "  WHERE k LIKE '_' AND x > (SELECT 0) AND "                                             \
    "  (SELECT key FROM jsonb_each('{\"a\": 9}') WHERE value::int > x) = 'a') "              \
    "SELECT k, v FROM LTTB(DATA => (SELECT * FROM a UNION ALL SELECT * FROM a WHERE v > 1) " \
    "  PARTITION BY k, TIMECOL => DESCRIPTOR(time), N => 3) WHERE k > 'A' AND v <> 3 "       \
    "UNION ALL VALUES ('z', 7) ORDER BY v DESC LIMIT 4 OFFSET 1"

static const char expected_rows[] =
    "A and some long text,1.5;A and some long text,-4;B and some long text,-5;";

static tc_status run_script(const char *sql, tc_result_handler handler, void *self)
{
    const tc_session_settings settings = {test_context->memory, test_context->fs, .threads = 1};
    const char *path = scratch_text("t.csv", "time,k,v\n2026-01-01,a,1\n2026-01-02,a,2\n"
                                             "2026-01-03,a,4\n2026-01-01,b,5\n");
    tc_session *session;
    tc_status status = tc_session_create(&settings, &session, &test_error);
    if (status == TC_OK)
        status = tc_session_add_files(session, "t", path, &test_error);
    if (status == TC_OK)
        status = tc_session_run(session, sql, strlen(sql), handler, self, &test_error);
    tc_session_destroy(session);
    return status;
}

static tc_status count_rows(void *total, const tc_result *result, tc_error *err)
{
    (void)err;
    *(uint64_t *)total += tc_spool_rows(result->rows);
    return TC_OK;
}

static tc_status lend_table(void *plan, tc_table_kind kind, const void *bytes, size_t length,
                            const tc_table **out, tc_error *err)
{
    (void)kind, (void)bytes, (void)length, (void)err;
    const tc_plan *node = plan;
    while (node->kind != TC_PLAN_SCAN)
        node = node->inputs[0];
    *out = node->scan.table;
    return TC_OK;
}

static tc_status print_rows(const tc_spool *rows, tc_buffer *out, tc_error *err)
{
    tc_spool_reader *reader;
    TC_TRY(tc_spool_reader_create(rows, NULL, 0, &reader, err));
    tc_status status = TC_OK;
    for (uint64_t row = 0, first; status == TC_OK && row < tc_spool_rows(rows); row++) {
        const tc_batch *batch;
        status = tc_spool_read(reader, row, &batch, &first, err);
        for (size_t i = 0; status == TC_OK && i < batch->width; i++) {
            const tc_value value = tc_value_at(&batch->columns[i], row - first);
            tc_value_print(&value, NULL, out);
            tc_buffer_add(out, i + 1 < batch->width ? "," : ";");
        }
    }
    tc_spool_reader_destroy(reader);
    return status == TC_OK ? tc_buffer_check(out, err) : status;
}

/* As a worker would. */
static tc_status run_bytes(const tc_result *result, const tc_buffer *bytes, tc_buffer *out,
                           tc_error *err)
{
    const tc_plan_resolver resolver = {lend_table, (void *)result->plan, tc_table_functions};
    tc_arena arena = {.memory = test_context->memory};
    const tc_plan *plan;
    tc_spool *rows = NULL;
    tc_status status =
        tc_plan_decode(result->context, bytes->data, bytes->length, &resolver, &arena, &plan, err);
    if (status == TC_OK)
        status = tc_execute(result->context, plan, NULL, &rows, err);
    if (status == TC_OK)
        status = print_rows(rows, out, err);
    tc_spool_destroy(rows);
    tc_arena_release(&arena);
    return status;
}

static tc_status send_plan(void *total, const tc_result *result, tc_error *err)
{
    TC_TRY(count_rows(total, result, err));
    if (!result->plan)
        return TC_OK;
    tc_buffer bytes = {.memory = test_context->memory}, rows = bytes;
    tc_status status = tc_plan_encode(test_context->memory, result->plan, &bytes, err);
    if (status == TC_OK)
        status = run_bytes(result, &bytes, &rows, err);
    if (status == TC_OK)
        CU_ASSERT_STRING_EQUAL(rows.data, expected_rows);
    tc_buffer_release(&bytes);
    tc_buffer_release(&rows);
    return status;
}

TEST(each_failed_allocation_gives_an_error_and_no_leak)
{
    static const char script[] = EVERY_STEP
        "; EXPLAIN ANALYZE " EVERY_STEP "; DESCRIBE t; SET TIME ZONE 'UTC';"
        "CREATE EXTERNAL TABLE u (x INT) LOCATION 'u.csv' WITH (na => 'not available');"
        "CREATE VIEW w AS SELECT * FROM generate_series(1, 3) g WHERE g IN (SELECT 2);"
        "CREATE FUNCTION f(x INT) RETURNS INT AS 'SELECT g FROM w WHERE g = x' LANGUAGE sql STRICT;"
        "EXPLAIN ANALYZE SELECT oid::regproc, proargtypes::regtype[], "
        "pg_get_function_arguments(oid), "
        "parse_ident(proname) || string_to_array(prosrc, ' '), jsonb_build_object(proname, 1), "
        "'w'::regclass FROM pg_proc;"
        "DESCRIBE SELECT f(2); DROP VIEW w; SHOW TABLES; DROP TABLE u";
    uint64_t expected = 0;
    REQUIRE_OK(run_script(script, send_plan, &expected));
    int64_t failures = 0;
    for (bool was_reached = true; was_reached; failures++) {
        uint64_t rows = 0;
        tc_memory_fail_after(test_context->memory, failures);
        const tc_status status = run_script(script, send_plan, &rows);
        was_reached = !tc_memory_fail_after(test_context->memory, -1);
        REQUIRE(status == TC_OK ? rows == expected : status == TC_ERR_MEMORY && was_reached);
        REQUIRE(tc_memory_used(test_context->memory) == 0);
    }
    CU_ASSERT(failures > 100);
}

static tc_status send_damaged_plans(void *refusals, const tc_result *result, tc_error *err)
{
    tc_buffer bytes = {.memory = test_context->memory}, rows = bytes;
    REQUIRE_OK(tc_plan_encode(test_context->memory, result->plan, &bytes, err));
    for (size_t i = 0; i < bytes.length; i++) {
        const char original = bytes.data[i];
        for (int change = 1; change <= 4; change += 3) {
            bytes.data[i] = (char)(original ^ change);
            *(uint64_t *)refusals += run_bytes(result, &bytes, &rows, err) != TC_OK;
        }
        bytes.data[i] = original;
    }
    bytes.length--;
    CU_ASSERT(run_bytes(result, &bytes, &rows, err) == TC_ERR_DATA);
    tc_buffer_release(&bytes);
    tc_buffer_release(&rows);
    return TC_OK;
}

TEST(a_damaged_plan_is_refused_or_runs_safely)
{
    uint64_t refusals = 0;
    REQUIRE_OK(run_script(EVERY_STEP, send_damaged_plans, &refusals));
    CU_ASSERT(refusals > 500);
}
