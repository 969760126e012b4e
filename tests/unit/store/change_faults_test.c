/* Changes of rows and whole transactions, under kills, full disks and failed allocations. */
#include <stdio.h>

#include "faults.h"

/* Rows in a pack, in a second run, and in the memtable. */
#define TABLE                                                                          \
    "CREATE TABLE t (n BIGINT UNIQUE, k STRING, v DOUBLE, UNIQUE (k, n))"              \
    " PARTITION BY RANGE (n) EVERY (10)"                                               \
    " ORDER BY (k, n); SET enable_binary_zone_map = off;"                              \
    "INSERT INTO t VALUES (1, 'a', 0.5), (2, 'b', 1), (12, 'a long name here', NULL);" \
    "INSERT INTO t VALUES (3, 'a', 1.5); SET enable_binary_zone_map = on;"             \
    "INSERT INTO t VALUES (5, 'a', 0), (15, 'b', 0)"

static const char *const statements[] = {
    "DELETE FROM t WHERE n = 2",
    "DELETE FROM t WHERE n >= 10",
    "UPDATE t SET v = v + 1 WHERE n = 1 RETURNING *",
    "UPDATE t SET n = n + 20 WHERE k = 'a'",
    "UPDATE t SET v = s.n FROM (SELECT 2 AS n UNION ALL SELECT 2) s WHERE s.n = t.n",
    "TRUNCATE t",
    "INSERT INTO t VALUES (1, 'a', 0), (6, 'c', 6) ON CONFLICT DO NOTHING",
    ("INSERT INTO t VALUES (2, 'b', 2), (5, 'a', 5), (6, 'c', 6)"
     " ON CONFLICT (n) DO UPDATE SET v = excluded.v"),
    "INSERT INTO t VALUES (2, 'b', 0), (6, 'a', 0) ON CONFLICT DO NOTHING",
    ("INSERT INTO t VALUES (2, 'b', 7), (5, 'a', 7), (6, 'a', 7) ON CONFLICT (n, k)"
     " DO UPDATE SET v = t.v + excluded.v RETURNING v"),
    ("BEGIN; ALTER TABLE t ADD UNIQUE (n); INSERT INTO t VALUES (1, 'c', 0), (6, 'a', 0)"
     " ON CONFLICT DO NOTHING; COMMIT"),
    "CREATE TABLE u (n INT PRIMARY KEY) AS SELECT n FROM t",
    "BEGIN; TRUNCATE t; INSERT INTO t VALUES (7, 'c', 7) RETURNING n; COMMIT",
    ("BEGIN; CREATE TABLE u AS SELECT n FROM t; INSERT INTO t VALUES (4, 'c', 2); SAVEPOINT s;"
     "DELETE FROM u WHERE n < 3; ROLLBACK TO s; UPDATE t SET v = 9 WHERE n IN (2, 4);"
     "INSERT INTO u VALUES (0); COMMIT"),
    ("BEGIN; INSERT INTO t VALUES (4, 'c', 2); ALTER TABLE t ADD COLUMN w INT DEFAULT 3;"
     "UPDATE t SET w = n WHERE n > 3; ALTER TABLE t DROP COLUMN v; COMMIT"),
    "BEGIN; DROP TABLE t; CREATE TABLE t (n INT); INSERT INTO t VALUES (1); COMMIT",
};

/* Every table with its rows, once it has passed its check. Each has a name of one letter. */
static test_answer describe_tables(void)
{
    const test_answer names = test_ask("SHOW TABLES");
    test_answer all = names;
    for (const char *name = names.text; *name; name += 2) {
        char sql[64];
        snprintf(sql, sizeof sql, "CHECK TABLE %c", *name);
        test_ask(sql);
        snprintf(sql, sizeof sql, "SELECT * FROM %c ORDER BY n", *name);
        strncat(all.text, test_ask(sql).text, sizeof all.text - strlen(all.text) - 1);
    }
    return all;
}

static void strike_each_statement(fault_outcome (*strike)(long, fault_victim, const char *))
{
    for (size_t i = 0; i < TC_COUNT(statements); i++) {
        test_start_afresh(TABLE);
        const test_answer before = describe_tables();
        test_ask(statements[i]);
        const test_answer after = describe_tables();
        REQUIRE(!test_answers_equal(before, after));
        long step = 0;
        for (fault_outcome result = FAILED; result != COMPLETED; step++) {
            test_start_afresh(TABLE);
            result = strike(step, run_sql, statements[i]);
            REQUIRE(is_allowed(result, describe_tables(), before, after));
            test_ask("DROP TABLE IF EXISTS u; DROP TABLE t");
            REQUIRE(test_count_files("segments/*") == 0 && test_count_files("loads/*") == 0);
        }
        CU_ASSERT(step > 2);
    }
}

TEST(a_change_killed_at_any_step_is_done_or_not_done)
{
    strike_each_statement(kill_at);
}

TEST(a_change_whose_disk_fills_at_any_step_is_done_or_not_done)
{
    strike_each_statement(fill_disk_at);
}

TEST(any_allocation_of_a_change_may_fail)
{
    for (size_t i = 0; i < TC_COUNT(statements); i++) {
        test_start_afresh(TABLE);
        test_ask(statements[i]);
        const test_answer after = describe_tables();
        test_start_afresh(TABLE);
        const test_answer before = describe_tables();
        tc_status status = TC_ERR_MEMORY;
        for (long step = 0; status != TC_OK && !test_answers_equal(describe_tables(), after);
             step++) {
            REQUIRE(test_answers_equal(describe_tables(), before));
            tc_memory_fail_after(test_context->memory, step);
            status = run_sql(statements[i]);
            tc_memory_fail_after(test_context->memory, -1);
            REQUIRE(status == TC_OK || status == TC_ERR_MEMORY);
            REQUIRE(tc_memory_used(test_context->memory) == 0);
        }
        REQUIRE(test_answers_equal(describe_tables(), after));
    }
}
