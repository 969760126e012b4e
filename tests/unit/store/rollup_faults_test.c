/* Rollups and retention under kills, full disks and failed allocations. */
#include "faults.h"

#define TABLE                                                                                      \
    "CREATE TABLE t (day DATE, k STRING, v DOUBLE) PARTITION BY RANGE (day) EVERY (INTERVAL '1 "   \
    "day');"                                                                                       \
    "INSERT INTO t VALUES ('2000-01-01', 'a', 1), ('2999-01-01', 'b', 2), ('2999-01-01', 'c', 4);" \
    "OPTIMIZE TABLE t; INSERT INTO t VALUES ('2999-01-02', 'b', 8);"
#define VIEW "CREATE CONTINUOUS VIEW r AS SELECT k, sum(v) FROM t GROUP BY k;"
#define TTL "ALTER TABLE t SET (ttl = '30 days');"

static const struct {
    const char *before, *statement;
} writes[] = {
    {TABLE, VIEW},
    {TABLE VIEW, "UPDATE t SET v = 16 WHERE k = 'b'"},
    {TABLE VIEW, "TRUNCATE t"},
    {TABLE VIEW TTL, "DELETE FROM t WHERE v = 2"},
    {TABLE VIEW, TTL},
};

/* The write first completes any retention that a fault has put off. */
static test_answer describe(void)
{
    test_ask("CREATE TABLE z (n INT); DROP TABLE z; CHECK TABLE t");
    test_answer all = test_ask("SELECT * FROM t ORDER BY v"), view;
    if (test_try("SELECT * FROM r", &view) == TC_OK)
        strncat(all.text, view.text, sizeof all.text - strlen(all.text) - 1);
    return all;
}

static void strike_at_each_step(fault_outcome (*strike)(long, fault_victim, const char *))
{
    for (size_t i = 0; i < TC_COUNT(writes); i++) {
        test_start_afresh(writes[i].before);
        const test_answer before = describe();
        test_ask(writes[i].statement);
        const test_answer after = describe();
        REQUIRE(!test_answers_equal(before, after));
        long step = 0;
        for (fault_outcome result = FAILED; result != COMPLETED; step++) {
            test_start_afresh(writes[i].before);
            result = strike(step, run_sql, writes[i].statement);
            REQUIRE(is_allowed(result, describe(), before, after));
        }
        CU_ASSERT(step > 2);
    }
}

TEST(a_kill_at_any_step_changes_a_table_and_its_rollup_or_neither)
{
    strike_at_each_step(kill_at);
}

TEST(so_does_a_disk_that_fills_at_any_step)
{
    strike_at_each_step(fill_disk_at);
}

/* A statement that fails leaves the database as it was, so the next try can use that. */
TEST(any_allocation_for_a_rollup_may_fail)
{
    for (size_t i = 0; i < TC_COUNT(writes); i++) {
        test_start_afresh(writes[i].before);
        test_ask(writes[i].statement);
        const test_answer after = describe();
        test_start_afresh(writes[i].before);
        tc_status status = TC_ERR_MEMORY;
        for (long step = 0; status == TC_ERR_MEMORY; step++) {
            tc_memory_fail_after(test_context->memory, step);
            status = run_sql(writes[i].statement);
            (void)tc_memory_fail_after(test_context->memory, -1);
            REQUIRE(tc_memory_used(test_context->memory) == 0);
        }
        REQUIRE(status == TC_OK && test_answers_equal(describe(), after));
    }
}
