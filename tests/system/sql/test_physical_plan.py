"""EXPLAIN names the access path that will run, and runs nothing itself."""

from support import TercetTest, stats_of

ROWS = 200_000
TABLE = f"""
    CREATE TABLE t (time BIGINT, v DOUBLE, place GEOMETRY) ORDER BY (time);
    INSERT INTO t SELECT n, n % 1000, ST_Point(n, n) FROM generate_series(1, {ROWS}) AS n"""
LTTB = "SELECT * FROM LTTB((SELECT time, v FROM t), 'time', 3)"
NEAREST = "SELECT time FROM t ORDER BY ST_Distance(place, ST_Point(7, 7)) LIMIT 2"
LATEST = "SELECT time, v FROM t WHERE time > (SELECT max(time) - 2 FROM t)"
MODES = [(), ("--workers", 2)]


class PhysicalPlan(TercetTest):
    def setUp(self):
        super().setUp()
        self.query(TABLE)

    def query(self, sql, *flags):
        return self.succeed("query", "--db", "db", "--stats", *flags, sql)

    def explain(self, sql, *flags):
        done = self.query(f"EXPLAIN {sql}", *flags)
        self.assertEqual(stats_of(done)["pages_read"], 0)
        self.assertEqual(stats_of(done)["rows_scanned"], 0)
        return done.stdout

    def test_each_named_path_reads_few_pages(self):
        for sql, path, modes in [
                (LTTB, "[page statistics]", MODES),
                (NEAREST, "[nearest 2 by zone maps]", MODES),
                ("SELECT count(*), count(v), max(v) FROM t", "[zone maps only]", MODES),
                ("SELECT count(*) FROM t WHERE time > 5000", "[zone maps, and the pages", [()])]:
            for flags in modes:
                with self.subTest(sql=sql, flags=flags):
                    self.assertIn(path, self.explain(sql, *flags))
                    pages = stats_of(self.query(sql, *flags))["pages_read"]
                    self.assertLess(pages, ROWS / 1024)
                    analyzed = self.query(f"EXPLAIN ANALYZE {sql}", *flags)
                    self.assertEqual(stats_of(analyzed)["pages_read"], pages)

    def test_a_path_that_will_not_run_is_not_named(self):
        without = self.query(f"SET enable_page_statistics = off; EXPLAIN {LTTB}")
        self.assertNotIn("[", without.stdout)
        self.assertNotIn("[", self.explain(NEAREST.replace(" LIMIT 2", "")))
        self.assertNotIn("[", self.explain("SELECT count(*) FROM t WHERE v > 5", "--workers", 2))

    def test_partial_m4_is_named_only_for_windows_of_time(self):
        self.write("m.csv", "time,v\n2026-01-01 00:00:00,2\n2026-01-01 00:00:03,4\n")
        for flags in MODES:
            sql = "SELECT * FROM M4(DATA => 'm.csv', TIMECOL => 'time', {})"
            self.assertIn("[partial M4]", self.explain(sql.format("SIZE => 2s"), *flags))
            self.assertNotIn("[", self.explain(sql.format("WIDTH => 2"), *flags))

    def test_subqueries_are_shown_and_not_run(self):
        sql = ("SELECT (SELECT v FROM t) FROM t "
               "WHERE v IN (SELECT 1 / (time - (SELECT min(time) FROM t)) FROM t)")
        for flags in MODES:
            plan = self.explain(sql, *flags)
            self.assertEqual([line for line in plan.splitlines() if line.endswith(":")],
                             ["Subquery 1:", "Subquery 2:", "Subquery 3:", "Query:"])
            self.assertIn("Filter in_subquery_2(v)", plan)
            self.assertIn("zero", self.refuse("query", "--db", "db", *flags, sql))

    def test_the_value_of_a_subquery_prunes_the_scan(self):
        for flags in MODES:
            done = self.query(LATEST, *flags)
            self.assertEqual(done.stdout, "time,v\n199999,999\n200000,0\n")
            self.assertEqual(stats_of(done)["pages_read"], 2)
            self.assertIn("time > 199998", self.query(f"EXPLAIN ANALYZE {LATEST}", *flags).stdout)

    def test_a_subquery_may_stand_where_a_constant_is_needed(self):
        done = self.query("""
            CREATE FUNCTION one() RETURNS INT AS $$ SELECT 1 $$ LANGUAGE sql;
            SELECT round((time / 4.0)::DECIMAL(12, 2), (SELECT 1)) AS r FROM t LIMIT (SELECT 1);
            SELECT time + one() AS n FROM t LIMIT one()""")
        self.assertEqual(done.stdout.split(), ["r", "0.3", "n", "2"])
