"""ORDER BY a column with a LIMIT skips pages, and gives what the plain scan and sort give."""

import random

from support import TercetTest, stats_of

PLAIN = "SET enable_pruning = off;"
LAYOUTS = [
    """DISTRIBUTED BY (device) SHARDS 3 PARTITION BY RANGE (time) EVERY (3000)
       ORDER BY (device, time)""",
    "",
]
KEYS = ["time", "device", "v", "name", "span", "added", "n"]
FILTERS = ["true", "true", "device = 1", "device IN (0, 4) AND time < 9000", "n % 997 = 3",
           "v > 50", "time IS NOT NULL", "v < 'Infinity'", "n % 7 = 9", "name < 'a long name 2'"]


def rows(first, last, more=""):
    """Times tie and are out of order. Some stretches hold NULL, NaN and both zeros."""
    return f"""INSERT INTO t SELECT n, n % 5,
        CASE WHEN n % 9001 > 2 THEN n / 4 * 2 + n * 7919 % 40 END,
        CASE WHEN n % 15013 = 0 THEN 'NaN'::double WHEN n % 17011 < 2 THEN NULL
             WHEN n BETWEEN 5000 AND 9000 THEN (n % 2 - 0.5)::double * 0
             ELSE n * 7919 % 10007 / 100.0::double END,
        CASE WHEN n % 20011 > 0 THEN 'a long name ' || (n / 50)::text END,
        CASE WHEN n % 2 = 0 THEN INTERVAL '1 day' ELSE INTERVAL '24 hours' END * (n / 3000) {more}
        FROM generate_series({first}, {last}) AS n;"""


class TopN(TercetTest):
    def sql(self, text, *flags):
        return self.succeed("query", "--db", "db", "--stats", *flags, text)

    def test_random_queries_agree_with_the_plain_scan(self):
        chance = random.Random(1)
        for layout in LAYOUTS:
            self.sql(f"""CREATE OR REPLACE TABLE t (n INT, device INT, time BIGINT, v DOUBLE,
                                                    name TEXT, span INTERVAL) {layout};
                {rows(1, 30000)} ALTER TABLE t ADD COLUMN added INT DEFAULT 7;
                {rows(30001, 40000, ", nullif(n % 11, 0)")} {rows(39000, 39100, ", 20")}""")
            queries = []
            for _ in range(60):
                keys = ", ".join(key + chance.choice(["", " DESC"])
                                 + chance.choice(["", " NULLS FIRST", " NULLS LAST"])
                                 for key in chance.sample(KEYS, chance.choice([1, 1, 2])))
                queries.append(f"""SELECT n + 1, v, name FROM t WHERE {chance.choice(FILTERS)}
                    ORDER BY {keys} LIMIT {chance.choice([1, 1, 3, 40, 1100])}
                    OFFSET {chance.choice([0, 0, 5])};""")
            text = "".join(queries)
            own_rows = f"BEGIN; {rows(40001, 40050, ', -1')} {text} ROLLBACK"
            for script, flags in [(own_rows, ()), (text, ("--workers", 2, "--verify"))]:
                with self.subTest(layout=layout, flags=flags):
                    self.assertEqual(self.sql(script, *flags).stdout.splitlines(),
                                     self.sql(PLAIN + script).stdout.splitlines())

    def test_the_pages_read_do_not_grow_with_the_table(self):
        self.sql(f"CREATE TABLE t (device INT, time BIGINT) {LAYOUTS[0]}")
        for end in (30000, 120000):
            self.sql(f"""TRUNCATE t;
                         INSERT INTO t SELECT n % 5, n FROM generate_series(0, {end - 1}) AS n""")
            for clauses, time in [("ORDER BY time DESC LIMIT 1", end - 1),
                                  ("WHERE device = 1 ORDER BY time DESC LIMIT 1", end - 4),
                                  ("WHERE time > 700 ORDER BY time, device LIMIT 1 OFFSET 2", 703)]:
                with self.subTest(end=end, clauses=clauses):
                    done = self.sql(f"SELECT time FROM t {clauses}")
                    self.assertEqual(done.stdout.split(), ["time", str(time)])
                    self.assertLessEqual(stats_of(done)["pages_read"], 12)

    def test_a_limit_gives_the_start_of_the_whole_sort(self):
        self.sql(f"""CREATE TABLE t (n INT, device INT, time BIGINT, v DOUBLE, name TEXT,
                                     span INTERVAL) {LAYOUTS[0]}; {rows(14000, 21000)}""")
        for key in ("time", "time DESC", "v DESC NULLS LAST", "v NULLS FIRST", "name DESC", "span"):
            with self.subTest(key=key):
                sort = f"SELECT * FROM t ORDER BY {key}"
                lines = self.sql(f"{sort} LIMIT 1; {sort} LIMIT 300; {sort}").stdout.splitlines()
                whole = lines[-7002:]
                self.assertEqual([line for line in lines[:-7002] if line], whole[:2] + whole[:301])

    def test_other_columns_are_read_only_for_the_rows_that_are_kept(self):
        """Each of 20 pages ends with the latest time."""
        self.sql("""CREATE TABLE t ORDER BY (device, time) AS
            SELECT n / 1024 AS device, n % 1024 AS time, n AS a, -n AS b, n * 2 AS c
            FROM generate_series(0, 20479) AS n""")
        done = self.sql("SELECT * FROM t ORDER BY time DESC LIMIT 2")
        self.assertEqual(done.stdout.split()[1:],
                         ["0,1023,1023,-1023,2046", "1,1023,2047,-2047,4094"])
        self.assertLessEqual(stats_of(done)["pages_read"], 8 + 20 + 2 * 5)

    def test_explain_names_it_only_where_it_runs(self):
        self.sql("CREATE TABLE t (time BIGINT)")
        explain = "EXPLAIN SELECT * FROM t ORDER BY time DESC LIMIT 3 OFFSET 2"
        self.assertIn("[top 5 by zone maps]", self.sql(explain).stdout)
        for other in (PLAIN + explain, explain.replace("time DESC", "time % 7"),
                      explain.replace("LIMIT 3", "")):
            self.assertNotIn("[top", self.sql(other).stdout)
