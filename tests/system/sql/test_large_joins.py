"""Joins at size: spilled, shuffled, reordered, and made of correlated subqueries."""

import collections
import random

import support

SMALL = ("--memory-limit", "16MiB")
MODES = ((), ("--threads", 1, *SMALL), ("--threads", 2, "--memory-limit", "32MiB"),
         ("--workers", 2, "--verify", "--memory-limit", "64MiB"))
HOT = 7


def to_csv(header, rows):
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    return "\n".join((header, *lines)) + "\n"


class Spilled(support.TercetTest):
    """The key HOT alone has more rows in r than may be in memory."""

    def setUp(self):
        super().setUp()
        rng = random.Random(4)

        def key():
            return None if rng.random() < 0.0002 else rng.randrange(10, 200_000)

        self.left = [(i, HOT if i % 9000 == 5 else key()) for i in range(30_000)]
        self.right = [(i, HOT if i % 5 == 0 else key(), f"the text of row {i}")
                      for i in range(160_000)]
        self.write("l.csv", to_csv("i,k", self.left))
        self.write("r.csv", to_csv("j,k,s", self.right))
        self.by_key = collections.defaultdict(list)
        for row in self.right:
            self.by_key[row[1]].append(row)

    def matches(self, key):
        return [] if key is None else self.by_key[key]

    def check(self, sql, header, rows):
        expected = to_csv(header, rows)
        for flags in MODES[1:2] if support.SANITIZED else MODES:
            done = self.succeed("query", "--stats", *flags, sql)
            self.assertTrue(done.stdout == expected, flags)
            if flags == MODES[1]:
                self.assertGreater(support.stats_of(done)["bytes_spilled"], 0)

    def test_left_join(self):
        """One hot row matches only in the last block of the build side, and one in none."""
        self.check(
            "SELECT i, s FROM 'l.csv' l LEFT JOIN 'r.csv' r ON l.k = r.k AND j > 8.5 * i", "i,s",
            [(i, s) for i, k in self.left
             for s in [s for j, _, s in self.matches(k) if j > 8.5 * i] or [None]])

    def test_inner_join_with_nulls_that_match(self):
        self.check(
            """SELECT i, s FROM (SELECT * FROM 'l.csv' UNION ALL SELECT j, k FROM 'r.csv'
               WHERE j < 0) l JOIN 'r.csv' r ON l.k IS NOT DISTINCT FROM r.k""", "i,s",
            [(i, s) for i, k in self.left for _, _, s in self.by_key[k]])

    def test_full_join(self):
        keys = {k for _, k in self.left} - {None}
        self.check(
            "SELECT i, s FROM 'l.csv' l FULL JOIN 'r.csv' r USING (k)", "i,s",
            [(i, row[2]) for i, k in self.left for row in self.matches(k) or [[None] * 3]]
            + [(None, s) for _, k, s in self.right if k not in keys])

    def test_the_first_match(self):
        self.check(
            """SELECT i, (SELECT s FROM 'r.csv' r WHERE r.k = l.k AND j > 5 * i LIMIT 1)
               FROM 'l.csv' l""", "i,s",
            [(i, next((s for j, _, s in self.matches(k) if j > 5 * i), None))
             for i, k in self.left])

    def test_a_second_match_in_another_block_is_an_error(self):
        sql = """SELECT (SELECT s FROM 'r.csv' r WHERE r.k = l.k AND j % 159000 = i - 5)
                 FROM 'l.csv' l WHERE i = 5"""
        self.assertIn("gives several rows", self.refuse("query", *SMALL, sql))

    def test_in_with_more_values_than_a_list_takes(self):
        def answer(k, otherwise):
            return "true" if k is not None and k < 160_000 else None if k is None else otherwise

        self.check(
            """SELECT k IN (SELECT j FROM 'r.csv') AS a,
                      k IN (SELECT nullif(j, 1) FROM 'r.csv') AS b FROM 'l.csv'""", "a,b",
            [(answer(k, "false"), answer(k, None)) for _, k in self.left])


class JoinOrder(support.TercetTest):
    def test_no_order_of_the_tables_makes_a_cross_product(self):
        self.write("t.csv", to_csv("x,y", [(i, (i * 7) % 50_000) for i in range(50_000)]))
        for order in ("acbd", "dbac", "adcb"):
            tables = ", ".join(f"'t.csv' {alias}" for alias in order)
            sql = f"SELECT count(*) FROM {tables} WHERE a.y = b.x AND b.y = c.x AND c.y = d.x"
            plan = self.succeed("query", "EXPLAIN " + sql).stdout
            self.assertEqual(plan.count("Join by hash"), 3, plan)
            self.assertEqual(self.query(sql), [["count"], ["50000"]])


class Shuffled(support.TercetTest):
    """The build side is too large to send. --verify compares with one process."""

    def setUp(self):
        super().setUp()
        rng = random.Random(5)
        self.left = [(i, rng.choice([None, rng.randrange(60_000)])) for i in range(20_000)]
        self.right = [(rng.randrange(50_000), f"{i:0200}") for i in range(70_000)]
        self.write("l.csv", to_csv("i,k", self.left))
        self.write("r.csv", to_csv("k,s", [(k, "x" + s) for k, s in self.right]))

    def run_shuffled(self, sql, *flags):
        done = self.succeed("query", "--workers", 3, "--verify", "--stats", *flags, sql)
        self.assertIn("so both sides are shuffled", done.stderr)
        return done

    def test_rows_keep_their_order(self):
        counts = collections.Counter(k for k, _ in self.right)
        done = self.run_shuffled(
            "SELECT i, right(s, 6) FROM 'l.csv' l LEFT JOIN 'r.csv' r USING (k)",
            "--memory-limit", "64MiB")
        self.assertEqual([row[0] for row in support.parse_csv(done.stdout)[1:]],
                         [str(i) for i, k in self.left for _ in range(counts[k] or 1)])

    def test_aggregates_of_the_joined_rows(self):
        counts = collections.Counter(k for k, _ in self.right)
        source = "FROM 'l.csv' l LEFT JOIN 'r.csv' r ON l.k = r.k AND i % 2 = 0"
        done = self.run_shuffled(f"SELECT count(s), max(s) {source} WHERE i + length(s) > 0")
        self.assertEqual(support.parse_csv(done.stdout)[1][0],
                         str(sum(counts[k] for _, k in self.left[::2])))
        self.run_shuffled(f"SELECT i % 7, count(DISTINCT s), avg(r.k) {source} GROUP BY 1")
        done = self.run_shuffled(f"SELECT count(*) {source} WHERE i + length(s) < 0")
        self.assertEqual(done.stdout, "count\n0\n")

    def test_stored_tables_and_lookups(self):
        self.query("CREATE TABLE l AS SELECT * FROM 'l.csv';"
                   "CREATE TABLE r AS SELECT * FROM 'r.csv'", "--db", "db")
        self.run_shuffled(
            "SELECT i, (SELECT s FROM r WHERE r.k = l.k AND r.k % 3 IS NOT DISTINCT FROM i % 3 "
            "LIMIT 1) FROM l ORDER BY i % 100 LIMIT 5000", "--db", "db")


class Correlated(support.TercetTest):
    def test_an_aggregate_is_computed_once_for_each_day_and_not_for_each_time(self):
        sql = """WITH t AS (SELECT to_timestamp(g * 10) AS time, g % 10 AS v
                            FROM generate_series(1, 86400) g)
                 SELECT count(*) FROM t WHERE v > (SELECT avg(v) FROM t u
                     WHERE date_trunc('day', u.time) = date_trunc('day', t.time))"""
        plan = self.succeed("query", "EXPLAIN " + sql).stdout
        self.assertRegex(plan, r"Project date_trunc\(.*\) AS outer value")
        self.assertEqual(self.query(sql), [["count"], ["43200"]])
