"""As-of joins give DuckDB's answers, and the same rows in the same order in every mode."""

import json
import random
import subprocess
import unittest
from datetime import datetime, timedelta

import arrow_support
import support

needs_duckdb = unittest.skipUnless(arrow_support.PYTHON.exists(), "DuckDB is not installed")

QUERIES = 12 if support.SANITIZED else 40
ROWS = 5000  # the commonest device has several blocks and pages
COLUMNS = ("device TEXT, ts TIMESTAMP, grade INT, id INT, site INT, n BIGINT, x DOUBLE, "
           "price DECIMAL(20,2), word TEXT")
NAMES = [column.split()[0] for column in COLUMNS.split(", ")]
KEYS = [[], ["device"], ["device"], ["device", "site"], ["site"], ["word"], ["x"], ["id % 700"]]
DURATIONS = ["INTERVAL '0 s'", "INTERVAL '2 minutes'", "INTERVAL '1 day'"]
# Each time, with tolerances that suit it.
TIMES = {"ts": DURATIONS, "ts::date": DURATIONS, "n": ["0", "3"], "site": ["1"], "x": ["0.25"],
         "price": ["2.5"], "word": []}
FILTERS = ["grade > 0", "id > 4000", "device <> 'b'", "ts >= '2026-01-03'", "n % 5 = 0", "id < 0",
           "device = 'a' AND x > 0", "(device = 'c' OR word = 'a')", "ts < '2026-01-02' AND n > 9"]
MIRRORED = {">=": "<=", ">": "<", "<=": ">=", "<": ">"}
END = "end_of_result"


def duckdb(folder, setup, queries):
    """The rows of each query, as text."""
    program = ("import duckdb, json, sys; setup, queries = json.load(sys.stdin); "
               "duckdb.sql('SET threads = 1;' + setup); "
               "print(json.dumps([duckdb.sql(query).fetchall() for query in queries]))")
    done = subprocess.run([arrow_support.PYTHON, "-c", program], cwd=folder, check=True, text=True,
                          input=json.dumps([setup, queries]), stdout=subprocess.PIPE)
    return [[["" if cell is None else str(cell) for cell in row] for row in rows]
            for rows in json.loads(done.stdout)]


def make_table(rng, rare_device):
    lines = [",".join(NAMES)]
    words = ["a", "ab", "b", "a word that is too long to lie in place", "été"]
    for number in rng.sample(range(ROWS), ROWS):
        device = rng.choice(["a"] * 30 + ["b", "b", "c", rare_device, ""])
        time = datetime(2026, 1, 1) + timedelta(minutes=rng.randrange(6000))
        x = rng.choice([-1, 1]) * (rng.randrange(99) / 8)
        cells = [rng.randrange(5), rng.randrange(3000), x,
                 f"{rng.randrange(-300, 300) * 1.25:.2f}", rng.choice(words)]
        lines.append(",".join(map(str, [device, time, rng.choice([0, 1, 2, ""]), number]
                                  + ["" if rng.random() < 0.1 else cell for cell in cells])))
    return "\n".join(lines) + "\n"


def make_query(rng):
    """Ours and DuckDB's. That has no TOLERANCE and takes any of the rows that tie, so it is given
    only the last of those. Version 1.5 also pairs NULL keys and times, so those are taken out."""
    keys = rng.choice(KEYS)
    time = rng.choice([time for time in TIMES if time not in keys])
    if rng.random() < 0.5:
        keys, time = ["device"], "ts"
    sign, kind = rng.choice(list(MIRRORED)), rng.choice(["ASOF JOIN", "ASOF LEFT JOIN"])
    terms = [f"a.{key} = b.{key}" for key in keys]
    terms.append(rng.choice([f"a.{time} {sign} b.{time}", f"b.{time} {MIRRORED[sign]} a.{time}"]))
    condition = "ON " + " AND ".join(rng.sample(terms, len(terms)))
    if sign == ">=" and set(keys + [time]) <= set(NAMES):
        condition = f"USING ({', '.join(keys + [time])})"
    left, right = (f"(SELECT * FROM {table} WHERE {rng.choice(FILTERS)})" if rng.random() < 0.4
                   else table for table in "lr")
    tolerance, near = "", f"a.{time} IS NOT NULL"
    if TIMES[time] and rng.random() < 0.4:
        distance = rng.choice(TIMES[time])
        tolerance = f"TOLERANCE {distance}"
        near = f"b.{time} BETWEEN a.{time} - {distance} AND a.{time} + {distance}"
    shown = ["id"] + rng.sample(["device", "grade", "n", "word"], rng.randrange(3))
    where = rng.choice(["true"] * 4 + ["a.device = 'b'", "b_id % 2 = 0", "b_id IS NULL",
                                       "a.ts > '2026-01-04 12:00'", "a.grade = 1"])
    ours = (f"SELECT a.id, {', '.join(f'b.{name}' for name in shown)} FROM {left} a {kind} "
            f"{right} b {condition} {tolerance} WHERE {where.replace('b_id', 'b.id')}")
    known = " AND ".join(f"{value} IS NOT NULL" for value in keys + [time])
    last = (f"(SELECT * FROM {right} WHERE {known} QUALIFY row_number() OVER "
            f"(PARTITION BY {', '.join(keys + [time])} ORDER BY {time}::text = '-0.0', "
            f"{', '.join(f'{name} DESC NULLS FIRST' for name in NAMES)}) = 1)")
    cells = ", ".join(f"CASE WHEN {near} THEN b.{name} END AS b_{name}" for name in shown)
    theirs = (f"SELECT a.id, {cells} FROM {left} a {kind} {last} b {condition} "
              f"WHERE {where} AND {'true' if 'LEFT' in kind else near} ORDER BY 1")
    return ours, theirs


@needs_duckdb
class Agreement(support.TercetTest):
    EXTERNAL = "".join(f"CREATE EXTERNAL TABLE {table} ({COLUMNS}) LOCATION '{table}.csv';\n"
                       for table in "lr")
    checked = None  # the output of one mode, once it is known to be right

    @classmethod
    def setUpClass(cls):
        rng = random.Random(17)
        cls.tables = {"l": make_table(rng, "ab"), "r": make_table(rng, "bc")}
        cls.queries, cls.theirs = zip(*(make_query(rng) for _ in range(QUERIES)))

    def setUp(self):
        super().setUp()
        for table, text in self.tables.items():
            self.write(f"{table}.csv", text)

    def check(self, setup, *flags):
        script = setup + "".join(f"{query};\nSELECT 0 AS {END};\n" for query in self.queries)
        results = self.succeed("query", *flags, stdin=script).stdout.split(f"{END}\n0\n")[:-1]
        self.assertEqual(len(results), QUERIES)
        answers = Agreement.checked or duckdb(
            self.folder, "".join(f"CREATE TABLE {table} ({COLUMNS}); COPY {table} FROM "
                                 f"'{table}.csv';" for table in "lr"), self.theirs)
        for query, result, answer in zip(self.queries, results, answers):
            with self.subTest(query):
                if Agreement.checked:
                    self.assertTrue(result == answer, "the modes differ")
                    continue
                rows = sorted(support.parse_csv(result)[1:], key=lambda row: int(row[0]))
                self.assertEqual(next((pair for pair in zip(rows, answer) if pair[0] != pair[1]),
                                      len(rows)), len(answer))
        Agreement.checked = Agreement.checked or results

    def store(self, tables):
        """Most rows lie in order, and a few have come since."""
        self.query("".join(
            f"CREATE TABLE {table} ({COLUMNS}) DISTRIBUTED BY (device) ORDER BY (device, ts); "
            f"INSERT INTO {table} SELECT * FROM '{table}.csv' WHERE id >= 50; "
            f"OPTIMIZE TABLE {table}; "
            f"INSERT INTO {table} SELECT * FROM '{table}.csv' WHERE id < 50;" for table in tables),
            "--db", "db")

    def test_files(self):
        self.check(self.EXTERNAL, "--memory-limit", "64MiB")

    def test_workers(self):
        self.check(self.EXTERNAL, "--workers", 3, "--verify")

    def test_stored(self):
        self.store("lr")
        self.check("", "--db", "db")

    def test_stored_on_workers(self):
        self.store("lr")
        self.check("", "--db", "db", "--workers", 2)

    def test_a_file_beside_a_stored_table(self):
        self.store("r")
        self.check(self.EXTERNAL.splitlines()[0], "--db", "db", "--threads", 1)


@needs_duckdb
class Spilling(support.TercetTest):
    def test_sides_larger_than_the_memory_limit(self):
        """Half of the rows have one key, and the others have thousands."""
        self.write("t.csv", "i\n" + "".join(f"{i}\n" for i in range(50_000)))

        def side(keys, factor):
            return (f"(SELECT i % 2 * (i % {keys}) AS k, i::bigint * {factor} % 120011 AS t, i, "
                    "i || repeat('x', 900) AS pad FROM 't.csv')")

        queries = ["SELECT count(*), sum(a.t % 97 * b.i), sum(length(a.pad) - length(b.pad))"
                   f" FROM {side(9001, 7919)} a {kind} {side(6007, 104729)} b ON {condition}"
                   for kind, condition in [("ASOF LEFT JOIN", "a.k = b.k AND a.t >= b.t"),
                                           ("ASOF JOIN", "a.t < b.t")]]
        answers = duckdb(self.folder, "", [query.replace("900)", "9)") for query in queries])
        for query, answer in zip(queries, answers):
            for flags in ("--threads", 2), ("--workers", 2):
                done = self.succeed("query", "--stats", "--memory-limit", "64MiB", *flags, query)
                self.assertEqual(support.parse_csv(done.stdout)[1:], answer)
                self.assertGreater(support.stats_of(done)["bytes_spilled"], 0)

    def test_long_strings_of_a_stored_table_on_workers(self):
        self.query("CREATE TABLE t (k INT, time INT, pad TEXT); INSERT INTO t SELECT i % 50, i, "
                   "repeat('x', 900) || i % 10 FROM generate_series(1, 50000) i", "--db", "db")
        self.assertEqual(
            self.query("SELECT sum(length(a.pad) + length(b.pad)) FROM t a ASOF JOIN t b "
                       "USING (k, time)", "--db", "db", "--workers", 2, "--memory-limit", "64MiB"),
            [["sum"], [str(50_000 * 2 * 901)]])


class Rules(support.TercetTest):
    TABLES = """
        CREATE TABLE prices (ticker TEXT, t TIMESTAMP, price INT);
        INSERT INTO prices VALUES ('A', '2026-01-01 00:00', 1), ('A', '2026-01-01 00:01', 2),
            ('A', '2026-01-01 00:02', 3);
        CREATE TABLE holdings (ticker TEXT, t TIMESTAMP, shares DOUBLE);
        INSERT INTO holdings VALUES ('A', '2025-12-31 23:59:30', 5.16),
            ('A', '2026-01-01 00:00:30', 2.94), ('A', '2026-01-01 00:01:30', 24.13);"""

    def rows(self, sql, *flags):
        return [",".join(row) for row in self.query(self.TABLES + sql, *flags)[1:]]

    def test_the_value_of_holdings(self):
        value = "SELECT price * shares FROM holdings h"
        on = "prices p ON h.ticker = p.ticker AND h.t >= p.t"
        self.assertEqual(self.rows(f"{value} ASOF JOIN {on}"), ["2.94", "48.26"])
        self.assertEqual(self.rows(f"{value} ASOF LEFT JOIN {on}"), ["", "2.94", "48.26"])
        self.assertEqual(self.rows(f"{value} ASOF JOIN {on} TOLERANCE 30s"), ["2.94", "48.26"])
        self.assertEqual(self.rows(f"{value} ASOF JOIN {on} TOLERANCE '29.999 s'"), [])

    def test_using_shows_the_left_time(self):
        self.assertEqual(
            self.rows("SELECT *, p.t FROM holdings ASOF JOIN prices p USING (ticker, t) LIMIT 1"),
            ["A,2026-01-01 00:00:30,2.94,1,2026-01-01 00:00:00"])

    def test_a_filter_on_the_right_side_does_not_change_the_partner(self):
        self.assertEqual(self.rows("SELECT shares FROM holdings ASOF JOIN prices USING (ticker, t) "
                                   "WHERE price = 1"), ["2.94"])

    def test_the_partner_does_not_depend_on_what_is_selected(self):
        for sign in ">=", "<=":
            self.assertEqual(
                self.rows("SELECT y FROM (VALUES (1)) a (t) ASOF JOIN (VALUES (1, 1, 9), "
                          f"(1, 2, 3), (1, 0, 7)) b (t, x, y) ON a.t {sign} b.t"), ["3"])

    def test_each_side_keeps_its_zero_and_its_type(self):
        self.assertEqual(
            self.rows("SELECT * FROM (VALUES ('-0'::double, '2026-01-02'::date)) a (k, t) "
                      "ASOF JOIN (VALUES (0::double, '2026-01-01 12:00'::timestamp_ns)) b (k, t) "
                      "ON a.k = b.k AND a.t > b.t"),
            self.rows("SELECT '-0'::double, '2026-01-02', 0::double, '2026-01-01 12:00:00'"))

    def test_intervals_of_one_length_are_one_key(self):
        self.assertEqual(
            self.rows("SELECT a.k, b.k FROM (VALUES (INTERVAL '1 day', 2)) a (k, t) "
                      "ASOF JOIN (VALUES (INTERVAL '24 hours', 1)) b (k, t) USING (k, t)"),
            ["1 day,24:00:00"])

    def test_joins_follow_one_another(self):
        self.assertEqual(
            self.rows("SELECT p.price, q.price FROM holdings h ASOF LEFT JOIN prices p "
                      "ON h.t > p.t ASOF JOIN prices q ON h.t < q.t "
                      "JOIN prices r ON r.price = q.price"),
            [",1", "1,2", "2,3"])

    def test_asof_and_tolerance_are_still_names(self):
        self.assertEqual(
            self.rows("WITH asof (asof, tolerance) AS (VALUES (1, 2)) SELECT tolerance asof "
                      "FROM asof JOIN prices p ON price = asof JOIN prices AS tolerance USING (t)"),
            ["2"])
        self.assertEqual(
            self.rows("SELECT count(asof.t) FROM prices AS asof JOIN prices USING (t)"), ["3"])

    def test_refusals(self):
        for rest, message in [
                ("ON h.ticker = p.ticker", "needs one of >=, >, <= and <"),
                ("ON h.t >= p.t AND shares < price", "takes only one of"),
                ("ON h.t >= p.t AND price = 1", "between its two tables"),
                ("ON h.t >= p.t OR shares = price", "between its two tables"),
                ("ON h.t >= p.t AND shares <> price", "between its two tables"),
                ("USING (t) TOLERANCE INTERVAL '-1 s'", "must not be NULL or negative"),
                ("USING (t) TOLERANCE NULL", "must not be NULL or negative"),
                ("USING (t) TOLERANCE 5", "TOLERANCE must be an INTERVAL"),
                ("USING (t) TOLERANCE shares", "TOLERANCE"),
                ("USING (ticker) TOLERANCE 1", "not supported for a time of the type"),
                ("USING (t) TOLERANSE 5s", "expected TOLERANCE")]:
            with self.subTest(rest):
                self.assertIn(message, self.refuse(
                    "query", f"{self.TABLES} SELECT 1 FROM holdings h ASOF JOIN prices p {rest}"))
        for kind in "RIGHT", "FULL OUTER":
            self.assertIn("ASOF RIGHT or FULL JOIN is not supported", self.refuse(
                "query", f"{self.TABLES} SELECT 1 FROM holdings ASOF {kind} JOIN prices USING (t)"))
        self.assertIn("cannot have ASOF JOIN", self.refuse(
            "query", "--db", "db", f"{self.TABLES} CREATE STREAM s (t TIMESTAMP); "
            "CREATE CONTINUOUS VIEW v AS SELECT sum(price) FROM s ASOF JOIN prices USING (t)"))


class Plans(support.TercetTest):
    JOIN = "t a ASOF JOIN (SELECT * FROM t WHERE v > 2) b USING (device, time)"

    def setUp(self):
        super().setUp()
        self.query("CREATE TABLE t (device INT, time BIGINT, v INT, unread INT) "
                   "DISTRIBUTED RANDOMLY ORDER BY (device, time); INSERT INTO t "
                   "SELECT i % 4, i, i % 7, i FROM generate_series(1, 200000) i; OPTIMIZE TABLE t",
                   "--db", "db")

    def explain(self, sql, *flags):
        return self.succeed("query", "--db", "db", *flags, f"EXPLAIN {sql}").stdout

    def test_stored_order_needs_no_gather(self):
        plan = self.explain(f"ANALYZE SELECT sum(a.v - b.v) FROM {self.JOIN}")
        self.assertEqual(plan.count("[stored order]"), 2, plan)
        self.assertNotRegex(plan, r"Scan.*(rows|unread)")

    def test_a_few_left_rows_read_a_few_pages(self):
        done = self.succeed(
            "query", "--db", "db", "--stats", "SELECT t.time FROM (VALUES (1, 70000), (1, 190000)) "
            "a (device, time) ASOF JOIN t USING (device, time)")
        self.assertEqual(done.stdout.split(), ["time", "69997", "189997"])
        self.assertLess(support.stats_of(done)["rows_scanned"], 10_000)

    def test_a_filter_on_the_key_reaches_both_sides(self):
        plan = self.explain(f"SELECT a.v FROM {self.JOIN} WHERE b.device = 3")
        self.assertEqual(plan.count("device = 3"), 2, plan)

    def test_later_steps_stay_on_the_reducers(self):
        rows = f"(SELECT device, time, a.v - b.v AS v FROM {self.JOIN} WHERE time < 9000)"
        data = f"DATA => {rows} PARTITION BY device, TIMECOL => 'time'"
        for sql in [f"SELECT * FROM LTTB({data}, N => 9)",
                    f"SELECT * FROM M4({data}, SIZE => 1000)",
                    f"SELECT device, lag(v) OVER (PARTITION BY device ORDER BY time) FROM {rows}",
                    f"SELECT device, avg(v) FROM {rows} GROUP BY device"]:
            with self.subTest(sql):
                plan = self.explain(sql, "--workers", 2)
                self.assertEqual(plan.count("Shuffle by device"), 1, plan)
                self.assertRegex(plan, r"(?s)merge by device.*(LTTB|M4|Window|avg).*As-of join")
                self.query(sql, "--db", "db", "--workers", 2, "--verify")

    def test_tables_that_are_distributed_alike_need_no_shuffle(self):
        layouts = {"u": "(device)", "same": "(device)", "fewer": "(device) SHARDS 5",
                   "other": "(v)"}
        self.query("".join(
            f"CREATE TABLE {name} (device INT, time BIGINT, v INT) DISTRIBUTED BY {layout}; "
            f"INSERT INTO {name} SELECT i % 40, i * {len(name)}, i % 7 "
            "FROM generate_series(1, 900) i;" for name, layout in layouts.items()), "--db", "db")
        for joins, is_shuffled in [
                ("same b USING (device, time)", False),
                ("same b USING (v, device, time) ASOF LEFT JOIN u c USING (device, time)", False),
                ("other b USING (time)", False),
                ("same b ON u.device = b.v AND u.v = b.device AND u.time < b.time", True),
                ("fewer b USING (device, time)", True),
                ("other b USING (device, v, time)", True)]:
            with self.subTest(joins):
                sql = f"SELECT u.device, sum(b.time) FROM u ASOF JOIN {joins} GROUP BY 1"
                plan = self.explain(sql, "--workers", 2)
                self.assertEqual("Shuffle by" in plan, is_shuffled, plan)
                self.assertRegex(plan, r"(?s)Stage 1.*As-of join")
                self.assertEqual(plan.count("Stage"), 1, plan)
                rows = self.query(sql, "--db", "db", "--workers", 2, "--verify")
                self.assertGreater(len(rows), 3)
