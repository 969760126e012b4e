"""Gap filling and the table functions that label rows agree with short models, in every mode."""

import random
import re
from collections import defaultdict
from fractions import Fraction

import support

COLUMNS = "time BIGINT, device TEXT, v INT, word TEXT"
END = "end_of_result"
WORDS = ["a", "b", "a word that is too long to lie in place", None]


def make_rows(rng):
    """One device has more rows than a step, a span and a page."""
    for device, count in ("a", 2600), ("b", 40), ("c", 1), (None, 9):
        time, v = rng.randrange(-300, 300), 0
        for _ in range(count):
            time += rng.choice([0, 1, 1, 1, 2, 3, 5, rng.choice([7] * 30 + [90])])
            v += rng.randint(-3, 3)
            yield time, device, None if rng.random() < 0.15 else v, rng.choice(WORDS)


def series_of(rows):
    """In the order of the keys, each in the order of its rows' values."""
    series = defaultdict(list)
    for row in sorted(rows, key=lambda row: [(cell is None, cell) for cell in (row[1], *row)]):
        series[row[1]].append(row)
    return series.items()


def rounded(value):
    return int(abs(value) + Fraction(1, 2)) * (1 if value >= 0 else -1)


def fill_series(rows, width, start, finish):
    groups = defaultdict(list)
    for row in rows:
        groups[row[0] // width * width].append(row)
    real = {bucket: [len(own)] + [min((row[i] for row in own if row[i] is not None), default=None)
                                  for i in (2, 3)] for bucket, own in groups.items()}
    grid = range(min(real) if start is None else start // width * width,
                 max(real) + 1 if finish is None else finish, width)
    later = sorted(real, reverse=True)
    before, last, word = None, None, None
    for bucket in sorted({*grid, *real}):
        count, v, own_word = real.get(bucket, [None] * 3)
        if count:
            before, last, word = later.pop(), v, own_word or word
        elif later and last is not None and real[later[-1]][1] is not None:
            share = Fraction(bucket - before, later[-1] - before)
            v = rounded(last + (real[later[-1]][1] - last) * share)
        yield bucket, count, last, word, v


def make_gapfill(rng, rows):
    width = rng.choice([1, 2, 3, 10])
    start, finish = (rng.choice([None, rng.randrange(*span)]) for span in ((-900, 900), (0, 9000)))
    bounds = [bound if bound is not None else "NULL" for bound in (start, finish)]
    call, where = f"{width}, time, {bounds[0]}, {bounds[1]}", "true"
    if rng.random() < 0.5 and None not in (start, finish):
        call, where = f"{width}, time", f"time >= {start} AND time < {finish}"
        rows = [row for row in rows if start <= row[0] < finish]
    sql = (f"SELECT device, time_bucket_gapfill({call}) AS b, count(*), locf(min(v)), "
           "locf(min(word), treat_null_as_missing => true), interpolate(min(v)) "
           f"FROM t WHERE {where} GROUP BY device, b")
    return sql, [(device, *row) for device, own in series_of(rows)
                 for row in fill_series(own, width, start, finish)]


def make_hop(rng, rows):
    size, slide, origin = rng.randint(1, 12), rng.randint(3, 9), rng.randrange(-999, 9999)
    return f"SELECT * FROM HOP(t PARTITION BY device, 'time', {size}, {slide}, {origin})", [
        (start, start + size, *row) for _, own in series_of(rows) for row in own
        for start in range(row[0] - size + 1, row[0] + 1) if (start - origin) % slide == 0]


def make_session(rng, rows):
    gap, sessions = rng.choice([1, 5, 7, 90]), []
    for _, own in series_of(rows):
        for i, row in enumerate(own):
            if i == 0 or row[0] - own[i - 1][0] > gap:
                sessions.append([])
            sessions[-1].append(row)
    return f"SELECT * FROM SESSION(t PARTITION BY device, 'time', {gap})", [
        (own[0][0], own[-1][0], *row) for own in sessions for row in own]


def make_variation(rng, rows):
    (column, delta), ignores = rng.choice([(2, 0), (2, 2), (2, 9), (3, 0)]), rng.random() < 0.5
    labelled = []
    for _, own in series_of(rows):
        index, first = 0, None
        for i, row in enumerate(own):
            value = row[column]
            if not ignores and i > 0 and (value is None) != (own[i - 1][column] is None):
                index, first = index + 1, value
            elif first is None:
                first = value
            elif value is not None and (abs(value - first) > delta if delta else value != first):
                index, first = index + 1, value
            labelled.append((index, *row))
    return (f"SELECT * FROM VARIATION(t PARTITION BY device ORDER BY time, "
            f"'{'v' if column == 2 else 'word'}', {delta}, {ignores})"), labelled


def spell(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


class Models(support.TercetTest):
    EXTERNAL = f"CREATE EXTERNAL TABLE t ({COLUMNS}) LOCATION 't.csv';\n"

    @classmethod
    def setUpClass(cls):
        rng = random.Random(5)
        rows = list(make_rows(rng))
        rng.shuffle(rows)
        cls.data = "time,device,v,word\n" + "".join(",".join(row) + "\n" for row in spell(rows))
        makers = [make_gapfill] * 2 + [make_hop, make_session, make_variation]
        cases = [make(rng, rows) for make in makers * (1 if support.SANITIZED else 4)]
        cls.cases = [(sql, spell(answer)) for sql, answer in cases]

    def setUp(self):
        super().setUp()
        self.write("t.csv", self.data)

    def check(self, setup, *flags):
        script = setup + "".join(f"{sql};\nSELECT 0 AS {END};\n" for sql, _ in self.cases)
        results = self.succeed("query", *flags, stdin=script).stdout.split(f"{END}\n0\n")[:-1]
        self.assertEqual(len(results), len(self.cases))
        for (sql, answer), result in zip(self.cases, results):
            rows = support.parse_csv(result)[1:]
            self.assertEqual(len(rows), len(answer), sql)
            self.assertIsNone(next((pair for pair in zip(rows, answer) if pair[0] != pair[1]),
                                   None), sql)

    def test_files(self):
        self.check(self.EXTERNAL)
        self.check(self.EXTERNAL, "--workers", 3, "--verify")

    def test_stored(self):
        self.query(f"CREATE TABLE t ({COLUMNS}) DISTRIBUTED BY (device) ORDER BY (device, time); "
                   "INSERT INTO t SELECT * FROM 't.csv' WHERE time % 50 <> 0; OPTIMIZE TABLE t; "
                   "INSERT INTO t SELECT * FROM 't.csv' WHERE time % 50 = 0", "--db", "db")
        self.check("", "--db", "db")
        self.check("", "--db", "db", "--workers", 2, "--verify")

    def test_bucket_fill_and_sample_share_a_stage(self):
        for data in ["SELECT device, time_bucket_gapfill(2, time) AS time, interpolate(avg(v)) "
                     "FROM 't.csv' GROUP BY 1, 2",
                     "SELECT device, window_start AS time, max(v) FROM "
                     "SESSION('t.csv' PARTITION BY device, 'time', 3) GROUP BY 1, 2"]:
            sql = f"SELECT * FROM M4(({data}) PARTITION BY device, 'time', 50)"
            self.assertGreater(len(self.query(sql, "--workers", 3, "--verify")), 9)
            plan = self.succeed("query", "--workers", 3, f"EXPLAIN {sql}").stdout
            self.assertRegex(plan, r"\AStage 1: merge by device from")
            self.assertEqual(plan.count("Stage"), 1, plan)
            self.assertIn("Shuffle by device from", plan)


class Grids(support.TercetTest):
    def test_the_buckets_in_a_zone_are_those_that_times_fall_in(self):
        """Around changes of the clocks, among them half an hour, at midnight and a whole day."""
        changes = [("Europe/Berlin", "2026-03-29"), ("Europe/Berlin", "2026-10-25"),
                   ("Australia/Lord_Howe", "2026-04-05"), ("America/Havana", "2026-11-01"),
                   ("America/Havana", "2026-03-08"), ("Pacific/Apia", "2011-12-30")]
        widths = ["20 minutes", "45 minutes", "1 hour", "90 minutes", "7 hours", "1 day", "1 month"]
        script = []
        for zone, day in changes:
            start, finish = (f"TIMESTAMPTZ '{day}' {sign} 2d" for sign in "-+")
            for width in widths:
                call = f"'{width}', t, '{zone}'"
                script.append(
                    f"SELECT '{zone} {width}', (SELECT array_agg(b ORDER BY b) FROM (SELECT "
                    f"time_bucket_gapfill({call}, {start}, {finish}) AS b FROM (SELECT {start} AS "
                    f"t) GROUP BY b)) = (SELECT array_agg(DISTINCT time_bucket({call})) "
                    f"FROM generate_series({start}, {finish} - 1m, 5m) AS g (t))")
        rows = self.query(" UNION ALL ".join(script))[1:]
        self.assertEqual(len(rows), len(script))
        self.assertEqual([name for name, is_same in rows if is_same != "true"], [])

    def test_one_series_larger_than_memory(self):
        count = 90_000
        rows = ("(SELECT i * 3 AS time, i * 3 AS v, repeat('x', 800) || i::text AS pad "
                f"FROM generate_series(0::bigint, {count - 1}) AS g (i))")
        digits = sum(800 + len(str(i)) for i in range(count))
        last = 3 * (count - 1)
        for sql, wanted in [
                ("SELECT sum(v), sum(length(pad)) FROM (SELECT interpolate(min(v)) AS v, "
                 f"locf(min(pad)) AS pad FROM {rows} GROUP BY time_bucket_gapfill(1, time))",
                 [last * (last + 1) // 2, 3 * digits - 2 * 805]),
                (f"SELECT min(window_end), sum(length(pad)) FROM SESSION({rows}, 'time', 3)",
                 [last, digits])]:
            done = self.succeed("query", "--stats", "--memory-limit", "64MiB", sql)
            self.assertEqual(support.parse_csv(done.stdout)[1:], spell([wanted]))
            self.assertGreater(support.stats_of(done)["bytes_spilled"], 16 << 20)

    def test_the_rows_added_to_all_series_are_limited(self):
        """The LIMIT would be met by the first series, if its rows were made."""
        sql = ("SELECT k FROM generate_series(1, 11) AS g (k) "
               "GROUP BY k, time_bucket_gapfill(1, k, 0, 10000000) LIMIT 1")
        self.assertIn("more than 100000000 rows in all", self.refuse("query", sql))
        self.assertEqual(self.query(sql.replace("11", "10")), [["k"], ["1"]])

    def test_a_bound_need_not_fit_the_type_of_the_time(self):
        sql = ("SELECT time_bucket_gapfill(20000, t), count(*) FROM (VALUES (1::smallint)) v (t) "
               "WHERE t < 40001 GROUP BY 1")
        self.assertEqual(self.query(sql)[1:], [["0", "1"], ["20000", ""], ["40000", ""]])

    def test_continuous_views_refuse_them_by_name(self):
        self.query("CREATE STREAM s (time TIMESTAMP); CREATE TABLE t (time TIMESTAMP)",
                   "--db", "db")
        for name, query in [
                ("time_bucket_gapfill", "SELECT time_bucket_gapfill(1h, time), count(*) FROM {} "
                                        "GROUP BY 1"),
                ("TUMBLE", "SELECT window_end, count(*) FROM TUMBLE({}, 'time', 1h) GROUP BY 1"),
                ("SESSION", "SELECT window_end, count(*) FROM SESSION({}, 'time', 1h) GROUP BY 1")]:
            for source in "st":
                sql = f"CREATE CONTINUOUS VIEW c AS {query.format(source)}"
                self.assertIn(f"cannot have {name}", self.refuse("query", "--db", "db", sql))

    def test_the_gaps_of_a_continuous_view_are_filled_when_it_is_read(self):
        rows = self.query("""CREATE STREAM s (t BIGINT, v INT);
            CREATE CONTINUOUS VIEW c AS SELECT time_bucket(5, t, 1) AS b, avg(v) FROM s GROUP BY b;
            INSERT INTO s VALUES (1, 1), (2, 2), (7, 6), (22, 9);
            SELECT time_bucket_gapfill(10, b), interpolate(combine(avg)) FROM c GROUP BY 1""",
                          "--db", "db")
        self.assertEqual(rows[-3:], [["0", "3"], ["10", "6"], ["20", "9"]])

    def test_the_manual_s_examples(self):
        page = (support.ROOT / "docs/reference/grids.md").read_text(encoding="utf-8")
        blocks = re.findall(r"(?ms)^```sql\n(.*?)^```", page)
        self.assertEqual(len(blocks), 2)
        for text in blocks:
            self.assertEqual(self.succeed("query", stdin=text).stdout.splitlines(),
                             re.findall(r"(?m)^-- (.*)", text))
