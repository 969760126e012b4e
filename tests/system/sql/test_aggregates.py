"""Aggregates are exact, spill under a memory limit, and work with samplers and sketches."""

import math
import random
import struct
from fractions import Fraction

import support

SCALE = 4 if support.SANITIZED else 1
WORKERS = ("--workers", 3, "--verify")
TIGHT = ("--memory-limit", "16MiB", "--threads", 2)


def nearest(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


def nearest_root(fraction):
    """A last odd bit stands for all that lies below, so the one rounding is right."""
    scaled = fraction * 4**1300
    root = math.isqrt(math.floor(scaled))
    return nearest(Fraction(2 * root + (root * root != scaled), 2**1301))


def any_double(rng):
    value = struct.unpack("d", rng.randbytes(8))[0]
    return value if math.isfinite(value) else 0.0


class Tables(support.TercetTest):
    def table(self, columns, rows):
        """Writes the table t, and returns the statement that names it."""
        header = ",".join(column.split()[0] for column in columns)
        self.write("t.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))
        return f"CREATE EXTERNAL TABLE t ({', '.join(columns)}) LOCATION 't.csv';"


class Exactness(Tables):
    def check(self, type_name, makers, read_sum):
        rng = random.Random(1)
        groups = [[make(rng) for _ in range(rng.choice([2, 3, 10, 40]))]
                  for make in makers * (40 // SCALE)]
        rows = [(key, value) for key, values in enumerate(groups) for value in values]
        rng.shuffle(rows)
        sql = self.table(["k INT", f"x {type_name}"], rows) + (
            "SELECT sum(x), avg(x), variance(x), var_pop(x), stddev(x) FROM t GROUP BY k")
        result = self.query(sql, *WORKERS)[1:]
        self.assertEqual(len(result), len(groups))
        for values, row in zip(groups, result):
            exact, n = list(map(Fraction, values)), len(values)
            total = sum(exact)
            spread = sum(x * x for x in exact) - total * total / n
            self.assertEqual(read_sum(row[0]), nearest(total) if read_sum is float else total)
            self.assertEqual(list(map(float, row[1:])),
                             [nearest(total / n), nearest(spread / (n - 1)), nearest(spread / n),
                              nearest_root(spread / (n - 1))], values)

    def test_doubles_are_rounded_once(self):
        self.check("DOUBLE", [
            any_double,
            lambda rng: round(rng.uniform(0, 100), 2),
            lambda rng: 1e9 + rng.random(),
            lambda rng: rng.choice([1e300, -1e300, 1.0, 2**-53, 0.0]),
            lambda rng: rng.randrange(-9, 9) * 5e-324,
            lambda rng: rng.uniform(-1, 1) * 1e-160,
            lambda rng: rng.choice([1, 1, -1]) * 1.7976931348623157e308,
            lambda rng: math.ldexp(rng.uniform(-1, 1), rng.randrange(-50, 50)),
        ], float)

    def test_integers_and_decimals(self):
        self.check("BIGINT", [lambda rng: rng.choice([-2**63, 2**63 - 1, rng.randrange(99)])], int)
        self.check("LARGEINT", [lambda rng: rng.randrange(-2**120, 2**120) >> rng.randrange(99)],
                   int)
        self.check("DECIMAL(70,3)", [lambda rng: f"{rng.randrange(-10**60, 10**60)}.125",
                                     lambda rng: f"{rng.randrange(-99, 99)}.001"], Fraction)


class Spilling(Tables):
    def check(self, sql, expected):
        for flags in (TIGHT, TIGHT + ("--workers", 2)):
            done = self.succeed("query", "--stats", *flags, sql)
            self.assertTrue(support.parse_csv(done.stdout)[1:] == expected, flags)
            self.assertGreater(support.stats_of(done)["bytes_spilled"], 0)

    def test_many_groups(self):
        count = 60_000
        rows = [(i * 7919 % count, i) for i in range(2 * count)]
        sql = self.table(["k INT", "x INT"], rows) + (
            "SELECT k, count(*), avg(x), max('a long text to keep: ' || x % 10), last(x, x),"
            "array_agg(x), approx_count_distinct(x) FROM t GROUP BY k")
        self.check(sql, [list(map(str, [k, 2, x + count // 2, f"a long text to keep: {x % 10}",
                                        x + count, f"{{{x},{x + count}}}", 2]))
                         for k, x in sorted(rows[:count])])

    def test_one_group_with_many_distinct_values(self):
        count = 150_000
        sql = self.table(["x INT"], [(i * 7919 % count,) for i in range(count + 999)]) + (
            "SELECT count(DISTINCT 'a text that makes each value rather long: ' || x), count(*) "
            "FROM t")
        self.check(sql, [[str(count), str(count + 999)]])


class Sketches(Tables):
    def test_error_is_about_one_percent(self):
        sizes = [1, 30, 2048, 2049, 5000, 20_000, 45_000, 200_000 // SCALE]
        salts = range(12)
        counts = ", ".join(f"approx_count_distinct({value}) FILTER (WHERE x < {size})"
                           for size in sizes
                           for value in [f"x * {salt + 1} + {salt * 10**8}" for salt in salts])
        sql = self.table(["x BIGINT"], [(i,) for i in range(sizes[-1])])
        row = iter(self.query(f"{sql} SELECT {counts} FROM t")[1])
        for size in sizes:
            errors = [int(next(row)) / size - 1 for _ in salts]
            rms = math.sqrt(sum(error**2 for error in errors) / len(errors))
            self.assertLess(rms, 0.001 if size <= 2048 else 0.0125, size)

    def test_bytes_do_not_depend_on_the_order_of_merging(self):
        rng = random.Random(2)
        rows = [(size, rng.randrange(size), rng.randrange(50))
                for size in (3, 100, 2040, 2200, 9000) for _ in range(3 * size)]
        sql = self.table(["k INT", "x INT", "part INT"], rows)

        def united(parts, precision="14"):
            return (f"SELECT k, hll_union_agg(h) AS h FROM (SELECT k, hll_add_agg(x, {precision}) "
                    f"AS h FROM t GROUP BY k, {parts}) GROUP BY k")

        ways = {
            14: [united("part"), united("x % 2"), united("x"),
                 "SELECT k, hll_add_agg(hll_hash_bigint(x)) AS h FROM t GROUP BY k",
                 "SELECT k, hll_union(hll_add_agg(x) FILTER (WHERE part < 9), "
                 "hll_add_agg(x) FILTER (WHERE part >= 9)::text::hll) AS h FROM t GROUP BY k"],
            9: [united("part", "9 + part % 8"), united("part % 2", "16 - part % 2 * 7"),
                f"SELECT k, hll_union(h, hll_empty(9)) AS h FROM ({united('part')})"],
        }
        for precision, queries in ways.items():
            direct = self.query(f"{sql} SELECT k, hll_add_agg(x, {precision}) h FROM t GROUP BY k")
            self.assertEqual(len(direct[1][1]), len("\\x") + 2 * (3 + 3 * 4))
            self.assertTrue(self.query(sql + ";".join(queries), *WORKERS) == direct * len(queries))


class Rollups(Tables):
    def test_windows_of_a_rollup_loaded_day_by_day_equal_those_of_the_details(self):
        rng = random.Random(4)
        rows = [(f"2026-01-0{rng.randint(1, 3)} {rng.randrange(24):02}:{rng.randrange(60):02}:00",
                 rng.choice(["dr5r", "dr5x", "dr72"]), rng.randrange(9000), rng.randrange(-99, 99))
                for _ in range(20_000)]
        table = self.table(["time TIMESTAMP", "cell TEXT", "visitor BIGINT", "v INT"], rows)
        database = ("--db", "db")
        self.query(table + "CREATE TABLE details AS SELECT * FROM t;"
                   "CREATE TABLE rollup (hour TIMESTAMP, cell TEXT, n BIGINT, total BIGINT, "
                   "low INT, visitors HLL) PARTITION BY RANGE (hour) EVERY (1d)", *database)
        for day, flags in (1, ()), (2, WORKERS), (3, TIGHT):
            self.query("INSERT INTO rollup SELECT date_trunc('hour', time), cell, count(*), "
                       "sum(v), min(v), hll_add_agg(visitor) FROM details "
                       f"WHERE date(time) = '2026-01-0{day}' GROUP BY 1, 2", *database, *flags)

        def windows(items, source, time):
            return ";".join(
                f"SELECT left(cell, 3), {items} FROM {source} WHERE {time} >= '2026-01-{start}:00' "
                f"AND {time} < '2026-01-{end}:00' GROUP BY ROLLUP(1)"
                for start, end in [("01 23", "02 01"), ("01 05", "03 17"), ("03 00", "03 01")])

        details = self.query(windows("count(*) n, sum(v) total, min(v) low, avg(v) mean, "
                                     "hll_add_agg(visitor) h", "details", "time"), *database)
        again = windows("sum(n) n, sum(total) total, min(low) low, sum(total)::float / sum(n) mean,"
                        "hll_union_agg(visitors) h", "rollup", "hour")
        self.assertEqual(len(details), 12)
        for flags in (), WORKERS:
            self.assertTrue(self.query(again, *database, *flags) == details)


class WithSamplers(Tables):
    def test_an_aggregate_feeds_lttb_and_the_reverse(self):
        rng = random.Random(3)
        rows = [(f"2026-01-01 00:{i // 60:02}:{i % 60:02}", device, rng.randrange(100))
                for i in range(1200) for device in "ab"]
        sums = {}
        for time, device, value in rows:
            key = (f"{time[:-1]}0", device)
            sums[key] = sums.get(key, 0) + value
        sample = "LTTB(DATA => TABLE({}) PARTITION BY device, TIMECOL => DESCRIPTOR(time), N => 20)"
        columns = ["time TIMESTAMP", "device TEXT", "v BIGINT"]
        picks = self.query(self.table(columns, [(*key, total) for key, total in sums.items()])
                           + f"SELECT device, v FROM {sample.format('t')}")[1:]
        expected = [[device, "20", str(sum(int(v) for d, v in picks if d == device))]
                    for device in "ab"]
        buckets = "SELECT time_bucket(10s, time) AS time, device, sum(v) AS v FROM t GROUP BY 1, 2"
        sql = self.table(columns, rows) + (
            f"SELECT device, count(*), sum(v) FROM {sample.format(buckets)} GROUP BY device")
        self.assertEqual(self.query(sql, *WORKERS)[1:], expected)
