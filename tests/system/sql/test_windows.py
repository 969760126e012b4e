"""Window functions give PostgreSQL's answers, and the same bits in every mode."""

import itertools
import math
import random
import re
import shlex
from datetime import datetime, timedelta
from fractions import Fraction

import postgres_support
import support
from system.sql.test_aggregates_postgres import agree

QUERIES = 12 if support.SANITIZED else 70
ROWS = 2600  # more than a step, a span and a page
COLUMNS = ("id INT, device TEXT, ts TIMESTAMP, small INT, word TEXT, flag BOOLEAN, "
           "x DOUBLE PRECISION, price DECIMAL(9,2), big BIGINT, rare INT")
PARTITIONS = [[], [], ["device"], ["device"], ["device"], ["small"], ["word", "flag"], ["id / 3"],
              ["sign(x)"]]
# Each key of an ORDER BY, with offsets that RANGE may have beside it.
DURATIONS = [f"INTERVAL '{text}'" for text in ("0", "90 minutes", "1 day", "1 month", "3 days 1 s")]
KEYS = {"ts": DURATIONS, "date(ts)": DURATIONS, "ts::timestamptz": DURATIONS,
        "small * INTERVAL '7 hours'": DURATIONS, "id": ["0", "3", "1500"], "small": ["0", "1", "2"],
        "x": ["0", "0.125", "40", "'Infinity'"], "x::real": ["2.5"], "price": ["1.25", "3"],
        "big": ["100000000000000000", "9223372036854775807"], "word": [], "flag": []}
NUMBERS = ["small", "x", "x", "price", "big", "rare", "x * 3", "big::decimal(30,2)"]
VALUES = NUMBERS + ["word", "ts", "device", "small * INTERVAL '1 month 7 minutes'"]
CONDITIONS = ["flag", "x > 100", "small IS NULL", "word LIKE 'a%'"]
ZONE = "SET TIME ZONE 'Europe/Berlin';\n"
END = "end_of_result"


def make_rows(rng):
    words = ["a", "ab", "b", "a word that is too long to lie in place", "été"]
    for number in range(ROWS):
        time = datetime(2026, 1, 25) + timedelta(minutes=30 * rng.randrange(3400))
        x = rng.choice(["-0", "0"]) if rng.random() < 0.05 else rng.randrange(-4000, 4000) / 8
        cells = [rng.randrange(-2, 5), rng.choice(words), rng.choice(["true", "false"]), x,
                 f"{rng.randrange(-9, 9) * 1.25:.2f}", rng.randrange(-2**63, 2**63)]
        yield ",".join([str(number), rng.choice("aaaaaaab"), str(time)]
                       + ["" if rng.random() < 0.1 else str(cell) for cell in cells]
                       + [str(number) if rng.random() < 0.01 else ""])


def make_frame(rng, keys):
    unit = rng.choice(["ROWS", "ROWS", "RANGE", "RANGE", "GROUPS" if keys else "ROWS", ""])
    offsets = ["0", "1", "2", "7", "150", "1100"]
    if unit == "RANGE":
        offsets = KEYS[keys[0]] if len(keys) == 1 else []
    kinds = ["UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW", "{} FOLLOWING",
             "UNBOUNDED FOLLOWING"]
    choices = [0, 1, 1, 1, 2, 3, 3, 4] if offsets else [0, 2, 4]
    start = rng.choice([kind for kind in choices if kind < 4])
    end = rng.choice([kind for kind in choices if kind >= max(start, 1)])
    bounds = [kinds[kind].format(rng.choice(offsets or [0])) for kind in (start, end)]
    exclusion = rng.choice(["CURRENT ROW", "GROUP", "TIES"] + ["NO OTHERS"] * 7)
    return unit and f"{unit} BETWEEN {bounds[0]} AND {bounds[1]} EXCLUDE {exclusion}"


def make_ignoring(rng, value, frame):
    """PostgreSQL has no IGNORE NULLS, so it picks from an array of the values."""
    def values(extent):
        return f"array_agg({value}) FILTER (WHERE {value} IS NOT NULL) OVER (WINDOW {extent})"

    def from_end(extent, back):
        return f"({values(extent)})[count({value}) OVER (WINDOW {extent}) - {back}]"

    n = rng.randint(1, 3)
    before = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
    whole = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
    return rng.choice([
        (f"first_value({value} IGNORE NULLS) OVER (WINDOW {frame})", f"({values(frame)})[1]"),
        (f"nth_value({value}, {n}) IGNORE NULLS OVER (WINDOW {frame})", f"({values(frame)})[{n}]"),
        (f"last_value({value}) IGNORE NULLS OVER (WINDOW {frame})", from_end(frame, 0)),
        (f"lag({value}, {n} IGNORE NULLS) OVER WINDOW", from_end(before, n - 1)),
        (f"lead({value}, {n}) IGNORE NULLS OVER WINDOW",
         f"({values(whole)})[count({value}) OVER (WINDOW ROWS UNBOUNDED PRECEDING) + {n}]"),
    ])


def make_call(rng, keys):
    """Our spelling and PostgreSQL's, with WINDOW for the window's name."""
    number, value, frame = rng.choice(NUMBERS), rng.choice(VALUES), make_frame(rng, keys)
    only = f" FILTER (WHERE {rng.choice(CONDITIONS)})" if rng.random() < 0.25 else ""
    if rng.random() < 0.15:
        return make_ignoring(rng, rng.choice(["rare", "CASE WHEN id % 9 = 0 THEN word END"]), frame)
    shift = rng.choice(["lag", "lead"])
    default = "7.25" if number in ("price", "big::decimal(30,2)") else "7"
    text = rng.choice([
        rng.choice(["row_number()", "rank()", "dense_rank()", "percent_rank()", "cume_dist()",
                    f"ntile({rng.choice([1, 7, 5000])})"]),
        rng.choice([f"{shift}({value})", f"{shift}({value}, {rng.choice([0, -2, 3, 1300])})",
                    f"{shift}({number}, 2, {default})", f"{shift}(word, 1, device)"]),
        rng.choice([f"first_value({value})", f"last_value({value})", f"nth_value({value}, 3)"]),
        rng.choice(["count(*)", f"count({value})", "bool_and(flag)", "bool_or(flag)"]) + only,
        f"{rng.choice(['min', 'max'])}({value}){only}",
        f"{rng.choice(['sum', 'avg'])}({number}){only}",
        rng.choice([f"stddev({rng.choice(['small', 'price'])})", "var_pop(rare)",
                    "sum(small * INTERVAL '1 day 7 minutes')"]) + only,
        "array_agg(small) FILTER (WHERE id % 400 = 0)",
    ]) + f" OVER (WINDOW {frame})"
    # With EXCLUDE TIES, PostgreSQL's may give NULL for a frame in which its array_agg finds rows.
    if "_value(" in text:
        text = text.replace("EXCLUDE TIES", "EXCLUDE GROUP")
    return text, text


def make_window(rng, name):
    """Our items and WINDOW clause, and a query for PostgreSQL. That reads rows which are already
    in order, so that its ties come by id, which is the first of our remaining columns."""
    partition = rng.choice(PARTITIONS)
    keys = rng.sample(list(KEYS), rng.choice([0, 1, 1, 1, 2]))
    ways = [rng.choice(["", "", "DESC", "NULLS FIRST", "DESC NULLS LAST"]) for _ in keys]
    if rng.random() < 0.3:
        partition, keys, ways = ["device"], ["ts"], [""]

    def clause(partition, order):
        return (f"{name} AS ({'PARTITION BY ' * bool(partition)}{', '.join(partition)} "
                f"{'ORDER BY ' * bool(order)}{', '.join(order)})")

    calls = [[text.replace("WINDOW", name) for text in make_call(rng, keys)] for _ in range(3)]
    named = [f"k{i}" for i in range(len(partition + keys))]
    grouped, ordered = named[:len(partition)], named[len(partition):]
    ordered = [f"{key} {way}" for key, way in zip(ordered, ways)]
    columns = "".join(f", {key} AS {alias}" for key, alias in zip(partition + keys, named))
    rows = f"(SELECT *{columns} FROM t ORDER BY {', '.join(grouped + ordered + ['id'])}) t"
    return ([ours for ours, _ in calls],
            clause(partition, [f"{key} {way}" for key, way in zip(keys, ways)]),
            f"SELECT {', '.join(theirs for _, theirs in calls)}, id FROM {rows} "
            f"WINDOW {clause(grouped, ordered)} ORDER BY id")


def make_query(rng):
    items, clauses, theirs = zip(*(make_window(rng, f"w{i}") for i in range(rng.choice([1, 1, 2]))))
    return (f"SELECT {', '.join(sum(items, []))}, id FROM t WINDOW {', '.join(clauses)} "
            "ORDER BY id"), theirs


@postgres_support.needs_postgres
class Agreement(support.TercetTest):
    EXTERNAL = f"CREATE EXTERNAL TABLE t ({COLUMNS}) LOCATION 't.csv';\n"
    checked = None  # the output of one mode, once it is known to be right

    @classmethod
    def setUpClass(cls):
        rng = random.Random(17)
        header = ",".join(column.split()[0] for column in COLUMNS.split(", "))
        cls.data = "\n".join([header, *make_rows(rng), ""])
        cls.queries, theirs = zip(*(make_query(rng) for _ in range(QUERIES)))
        with postgres_support.Postgres(timezone="Europe/Berlin") as postgres:
            postgres.run(f"CREATE TABLE t ({COLUMNS});\n"
                         f"COPY t FROM STDIN (FORMAT csv, HEADER);\n{cls.data}\\.\n")
            answers = iter(postgres.queries(sum(theirs, ())))
        cls.answers = [[sum((row[:-1] for row in rows), []) + rows[0][-1:]
                        for rows in zip(*(next(answers)[1:] for _ in parts))] for parts in theirs]

    def setUp(self):
        super().setUp()
        self.write("t.csv", self.data)

    def check(self, setup, *flags):
        script = ZONE + setup + "".join(f"{query};\nSELECT 0 AS {END};\n" for query in self.queries)
        results = self.succeed("query", *flags, stdin=script).stdout.split(f"{END}\n0\n")[:-1]
        self.assertEqual(len(results), QUERIES)
        for i, (query, result) in enumerate(zip(self.queries, results)):
            with self.subTest(query):
                if Agreement.checked:
                    self.assertTrue(result == Agreement.checked[i], "the modes differ")
                    continue
                rows = support.parse_csv(result)[1:]
                self.assertEqual(len(rows), ROWS)
                for ours, theirs in zip(rows, self.answers[i]):
                    if ours != theirs and not all(map(agree, ours, theirs)):
                        self.fail(f"{ours} != {theirs}")
        Agreement.checked = Agreement.checked or results

    def store(self):
        self.query(f"CREATE TABLE t ({COLUMNS}) DISTRIBUTED BY (device) ORDER BY (device, ts); "
                   "INSERT INTO t SELECT * FROM 't.csv' WHERE id < 2500; OPTIMIZE TABLE t; "
                   "INSERT INTO t SELECT * FROM 't.csv' WHERE id >= 2500", "--db", "db")

    def test_standalone(self):
        self.check(self.EXTERNAL)

    def test_one_thread(self):
        self.check(self.EXTERNAL, "--threads", 1)

    def test_64_mib(self):
        self.check(self.EXTERNAL, "--memory-limit", "64MiB")

    def test_workers(self):
        self.check(self.EXTERNAL, "--workers", 3, "--verify")

    def test_stored(self):
        self.store()
        self.check("", "--db", "db")

    def test_stored_on_workers(self):
        self.store()
        self.check("", "--db", "db", "--workers", 2, "--verify")


class Spilling(support.TercetTest):
    """One partition that is larger than the memory limit, and frames that span much of it.
    PostgreSQL would go through each frame, so the answers come from running totals."""

    ROWS = 200_000
    CALLS = ["lag(v, 100000, 0) OVER w", "length(lead(pad, 7, '') OVER w)",
             "sum(v) OVER (w ROWS BETWEEN 90000 PRECEDING AND 50000 FOLLOWING)",
             "sum(v::largeint) OVER (w ROWS 60000 PRECEDING)",
             "count(*) OVER (w GROUPS BETWEEN 30000 PRECEDING AND 2 PRECEDING)",
             "max(t) OVER (w ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)"]

    def checksums(self):
        count = self.ROWS
        ids = sorted(range(count), key=lambda i: -(i * 7919 % count))
        values = [i * 31 % 1009 for i in ids]
        totals = [0, *itertools.accumulate(values)]
        rows = ((values[at - 100000] if at >= 100000 else 0,
                 400 + len(str(ids[at + 7] % 97)) if at + 7 < count else 0,
                 totals[min(at + 50001, count)] - totals[max(at - 90000, 0)],
                 totals[at + 1] - totals[max(at - 60000, 0)],
                 max(at - 1, 0) - max(at - 30000, 0),
                 max(count - at - 2, 0)) for at in range(count))
        return [str(sum(cell * (i % 1013) for cell, i in zip(column, ids)))
                for column in zip(*rows)]

    def test_one_huge_partition(self):
        self.query(f"CREATE TABLE t AS SELECT i, i * 7919 % {self.ROWS} AS t, i * 31 % 1009 AS v, "
                   "repeat('x', 400) || (i % 97)::text AS pad "
                   f"FROM generate_series(0::bigint, {self.ROWS - 1}) AS g (i)", "--db", "db")
        calls = ", ".join(f"{call} AS c{i}" for i, call in enumerate(self.CALLS))
        sums = ", ".join(f"sum(c{i} * (i % 1013))" for i in range(len(self.CALLS)))
        sql = f"SELECT {sums} FROM (SELECT i, {calls} FROM t WINDOW w AS (ORDER BY t DESC))"
        wanted = self.checksums()
        for flags in [], ["--workers", 2]:
            with self.subTest(flags):
                done = self.succeed("query", "--db", "db", "--stats", "--memory-limit", "64MiB",
                                    *flags, sql)
                self.assertEqual(support.parse_csv(done.stdout)[1], wanted)
                self.assertGreater(support.stats_of(done)["bytes_spilled"], 32 << 20)


def rounded(values, divisor):
    """The exact quotient, rounded once."""
    odd = [value for value in values if not math.isfinite(value)]
    if odd:
        return sum(odd)
    exact = sum(map(Fraction, values)) / divisor
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


class Exactness(support.TercetTest):
    def test_moving_sums_are_rounded_once(self):
        """Stretches of plain values lie between others that 128 bits cannot sum."""
        rng = random.Random(4)
        makers = [lambda: rng.uniform(-50, 50), lambda: round(rng.gauss(20, 5), 2),
                  lambda: rng.uniform(-1, 1) * 2.0 ** rng.randint(-40, 20),
                  lambda: rng.choice([1e300, -1e300, 1.0, 1e-300, 1.7e308]),
                  lambda: rng.choice([2.0 ** 53, 1.0, -1.0, 3.0, 0.0]),
                  lambda: rng.choice([math.inf, -math.inf, math.nan] + [0.1] * 60),
                  lambda: rng.randint(-9, 9) * 5e-324]
        values = [maker() for maker in makers + makers[:1] for _ in range(1300)]
        self.write("v.csv", "i,v\n" + "".join(f"{i},{v!r}\n" for i, v in enumerate(values)))
        rows = self.query("CREATE EXTERNAL TABLE t (i INT, v DOUBLE) LOCATION 'v.csv'; "
                          "SELECT sum(v) OVER w, avg(v) OVER w FROM t "
                          "WINDOW w AS (ORDER BY i ROWS 6 PRECEDING) ORDER BY i")[1:]
        self.assertEqual(len(rows), len(values))
        for i, row in enumerate(rows):
            frame = values[max(i - 6, 0):i + 1]
            self.assertEqual([repr(float(cell)) for cell in row],
                             [repr(rounded(frame, n)) for n in (1, len(frame))], frame)


class Stages(support.TercetTest):
    """Where the steps run."""

    SMOOTH = ("SELECT time, device, avg(v) OVER (PARTITION BY device ORDER BY time ROWS 9 "
              "PRECEDING) AS v FROM {}")
    BUCKETS = "SELECT time / 10 AS time, device, avg(v) AS v FROM {} GROUP BY 1, 2"

    def setUp(self):
        super().setUp()
        rng = random.Random(2)
        self.write("t.csv", "time,device,v\n" + "".join(
            f"{time},d{device},{rng.random()}\n" for time in range(3000) for device in range(7)))

    def run_on_workers(self, sql):
        """The plan, once the rows are verified."""
        self.assertGreater(len(self.query(sql, "--workers", 3, "--verify")), 1)
        return self.succeed("query", "--workers", 3, f"EXPLAIN {sql}").stdout

    def test_steps_with_one_key_share_a_stage(self):
        smooth, buckets = self.SMOOTH.format("'t.csv'"), self.BUCKETS.format("'t.csv'")
        sampled = "SELECT * FROM {}(DATA => ({}) PARTITION BY device, TIMECOL => 'time', {})"
        for sql in [sampled.format("LTTB", smooth, "N => 20"),
                    sampled.format("M4", smooth + " QUALIFY v > 0.2", "SIZE => 500"),
                    sampled.format("M4", buckets, "SIZE => 50"),
                    sampled.format("LTTB", self.SMOOTH.format(f"({buckets})"), "N => 20"),
                    f"SELECT device, max(v) FROM ({smooth}) GROUP BY device"]:
            with self.subTest(sql):
                plan = self.run_on_workers(sql)
                self.assertRegex(plan, r"\AStage 1: merge by device from")
                self.assertEqual(plan.count("Stage"), 1, plan)
                self.assertIn("Shuffle by device from", plan)

    def test_steps_with_other_keys_do_not(self):
        smooth = self.SMOOTH.format("'t.csv'")
        for sql, step in [(f"SELECT time, max(v) FROM ({smooth}) GROUP BY time", "Aggregate"),
                          (f"SELECT count(*), max(v) FROM ({smooth})", "Aggregate"),
                          (f"SELECT device, max(v) FROM ({smooth}) GROUP BY ROLLUP (1)", "sets"),
                          (f"SELECT rank() OVER (ORDER BY v) FROM ({smooth})", "rank")]:
            with self.subTest(sql):
                plan = self.run_on_workers(sql)
                self.assertLess(plan.index(step), plan.index("merge by"), plan)

    def test_a_table_in_order_is_not_sorted_again(self):
        """The memory limit is too small to gather the rows, yet nothing spills."""
        self.query("CREATE TABLE t (time BIGINT, device INT, v DOUBLE) DISTRIBUTED BY (device) "
                   "ORDER BY (device, time); INSERT INTO t SELECT i / 3, i % 3, sin(i) "
                   "FROM generate_series(1, 1500000) AS g (i)", "--db", "db")
        for argument in "v", "CASE WHEN device > 0 THEN v * 2 END":
            smooth = self.SMOOTH.format("t").replace("avg(v)", f"avg({argument})")
            self.check_unsorted(f"SELECT device, sum(v) FROM ({smooth}) GROUP BY device")

    def check_unsorted(self, sql):
        plan = self.succeed("query", "--db", "db", f"EXPLAIN {sql}").stdout
        self.assertIn("[stored order]", plan)
        ordered, scanned = (
            self.succeed("query", "--db", "db", "--stats", "--memory-limit", "16MiB",
                         f"SET enable_page_statistics = {setting}; {sql}")
            for setting in ("on", "off"))
        self.assertEqual(ordered.stdout, scanned.stdout)
        self.assertEqual(support.stats_of(ordered)["bytes_spilled"], 0)
        self.assertGreater(support.stats_of(scanned)["bytes_spilled"], 0)

    def test_rows_without_a_time_are_kept(self):
        self.query("CREATE TABLE t (time BIGINT, device TEXT, v DOUBLE) ORDER BY (device, time); "
                   "INSERT INTO t SELECT * FROM 't.csv'; OPTIMIZE TABLE t; "
                   "INSERT INTO t VALUES (NULL, 'd1', 5)", "--db", "db")
        for order, number in ("time", "3001"), ("time NULLS FIRST", "1"):
            rows = self.query(f"SELECT row_number() OVER (PARTITION BY device ORDER BY {order}) "
                              "FROM t QUALIFY time IS NULL", "--db", "db")
            self.assertEqual(rows[1:], [[number]])


class Manual(support.TercetTest):
    def test_the_recipes_run(self):
        page = (support.ROOT / "docs/guide/analysis.md").read_text(encoding="utf-8")
        blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page)
        self.assertEqual({kind for kind, _ in blocks}, {"csv", "sql", "sh"})
        for kind, text in blocks:
            if kind == "csv":
                self.write("pump.csv", text)
            elif kind == "sh":
                self.succeed(*shlex.split(text)[1:])
            else:
                self.assertEqual(self.succeed("query", stdin=text).stdout.splitlines(),
                                 re.findall(r"(?m)^-- (.*)", text))
        self.assertEqual((self.folder / "smooth.png").read_bytes()[:4], b"\x89PNG")
