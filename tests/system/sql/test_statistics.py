"""Percentiles, sketches, regressions and aggregates over time: beside PostgreSQL, DuckDB and exact
fractions, in one process, on workers and with little memory."""

import json
import math
import random
import subprocess
import unittest
from collections import Counter
from datetime import datetime, timedelta
from fractions import Fraction

import arrow_support
import postgres_support
import support
from system.sql.test_aggregates import (SCALE, TIGHT, WORKERS, Tables, any_double, nearest,
                                        nearest_root)

START = datetime(2026, 1, 1)


def discrete(values, fraction):
    return sorted(values)[max(math.ceil(fraction * len(values)), 1) - 1]


def continuous(values, fraction):
    values, place = sorted(values), fraction * (len(values) - 1)
    low, high = values[math.floor(place)], values[math.ceil(place)]
    return low + (place - math.floor(place)) * (high - low)


def mode(values):
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value))


def over_time(points):
    """The averages by locf and linear, the linear integral, and the counter's three."""
    first = {}
    for time, value in sorted(points):
        first.setdefault(time, Fraction(value))
    times, values = list(first), list(first.values())
    steps = [(Fraction(t1 - t0, 10**6), a, b)
             for t0, t1, a, b in zip(times, times[1:], values, values[1:])]
    span = sum(length for length, _, _ in steps)
    held = sum(length * a for length, a, _ in steps)
    area = sum(length * (a + b) / 2 for length, a, b in steps)
    falls = [a for _, a, b in steps if b < a]
    delta = values[-1] - values[0] + sum(falls)
    return [nearest(held / span) if span else None, nearest(area / span) if span else None,
            nearest(area), nearest(delta), nearest(delta / span) if span else None, len(falls)]


OVER_TIME = ("average(time_weight('locf', t, v)), average(time_weight('linear', t, v)), "
             "integral(time_weight('linear', t, v)), delta(counter_agg(t, v)), "
             "rate(counter_agg(t, v)), num_resets(counter_agg(t, v))")


def numbers(row):
    return [float(cell) if cell else None for cell in row]


def timestamp(micros):
    return START + timedelta(microseconds=micros)


@postgres_support.needs_postgres
class BesidePostgres(Tables):
    COLUMNS = ["id INT", "k INT", "x FLOAT8", "y FLOAT8", "n BIGINT", "price DECIMAL(20,2)",
               "word TEXT", "ts TIMESTAMP", "flag BOOLEAN"]

    def aggregate(self, rng):
        fraction = rng.choice([0, 1, 0.5, 0.99, 0.1, 0.25, round(rng.random(), 3)])
        value = rng.choice(["x", "n", "price", "word", "ts", "flag", "k::smallint", "x::real"])
        number, direction = rng.choice(["x", "n", "y", "price"]), rng.choice(["", " DESC"])
        return rng.choice([
            f"percentile_cont({fraction}) WITHIN GROUP (ORDER BY {number}{direction})",
            f"percentile_disc({fraction}) WITHIN GROUP (ORDER BY {value}{direction})",
            f"percentile_disc(ARRAY[{fraction}, 0.5]) WITHIN GROUP (ORDER BY n{direction})",
            f"mode() WITHIN GROUP (ORDER BY {value}{direction})",
            "string_agg(word, ', ' ORDER BY ts DESC, id)",
            "string_agg(DISTINCT word, '' ORDER BY word)",
            rng.choice(["corr", "covar_pop", "covar_samp", "regr_avgx", "regr_avgy", "regr_count",
                        "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy",
                        "regr_syy"]) + f"({number}, {rng.choice(['x', 'k'])})",
        ]) + rng.choice(["", "", " FILTER (WHERE flag)", " FILTER (WHERE id < 3)"])

    def test_random_queries(self):
        rng = random.Random(1)
        words = ["a", "ab", "b", "a word that is too long to lie in place", "Zed", "été"]
        rows = [[i] + ["" if rng.random() < 0.1 else cell for cell in [
            rng.randrange(5), rng.randrange(-4000, 4000) / 8, rng.gauss(0, 1), rng.randrange(-9, 9),
            rng.randrange(-99, 99) / 4, rng.choice(words), timestamp(rng.randrange(50) * 10**8),
            rng.choice(["true", "false"])]] for i in range(400)]
        table = self.table(self.COLUMNS, rows)
        queries = []
        for _ in range(120 // SCALE):
            calls = [self.aggregate(rng) for _ in range(3)] + [
                rng.choice(["count(*)", "count(DISTINCT n)", "max(word)"])]
            queries.append(f"SELECT {', '.join(calls)} FROM t " + rng.choice([
                "", "WHERE id < 0", "GROUP BY k ORDER BY k", "GROUP BY id / 3 ORDER BY id / 3",
                "GROUP BY ROLLUP (k) ORDER BY k, grouping(k)"]))
        with postgres_support.Postgres() as postgres:
            postgres.run(f"CREATE TABLE t ({', '.join(self.COLUMNS)});\n"
                         f"\\copy t FROM '{self.folder}/t.csv' CSV HEADER\n")
            expected = postgres.queries(queries)
        output = self.succeed("query", *WORKERS, table + "".join(
            f"{query}; SELECT 1 AS end_of_result;" for query in queries)).stdout
        results = output.split("end_of_result\n1\n")[:-1]
        self.assertEqual(len(results), len(queries))
        for query, text, theirs in zip(queries, results, expected):
            ours = support.parse_csv(text)
            self.assertEqual((ours[0], len(ours)), (theirs[0], len(theirs)), query)
            for own_row, their_row in zip(ours[1:], theirs[1:]):
                for name, a, b in zip(ours[0], own_row, their_row):
                    if a == b or (a, b) in [("true", "t"), ("false", "f")]:
                        continue
                    # PostgreSQL rounds its sums as it goes.
                    slack = 0 if name.startswith("percentile") else 1e-8
                    self.assertTrue(a and b and math.isclose(
                        float(a), float(b), rel_tol=slack, abs_tol=slack), (query, name, a, b))


@unittest.skipUnless(arrow_support.PYTHON.exists(), "DuckDB is not installed")
class BesideDuckDB(Tables):
    def test_what_postgres_lacks(self):
        rng = random.Random(7)
        table = self.table(["k INT", "id INT", "x DOUBLE", "s TEXT"], [
            (rng.randrange(40), i, "" if rng.random() < 0.2 else rng.randrange(-999, 999) / 8,
             rng.choice(["12", "-7", "x", "1e999x", "99999999999"])) for i in range(500)])
        sql = ("SELECT median(x), arg_min(x, id), arg_max(x, id), sum(try_cast(s AS int)), "
               "max(m) FROM (SELECT * EXCLUDE (id), id, median(x) OVER (ORDER BY id "
               "ROWS 8 PRECEDING) AS m FROM 't.csv') GROUP BY k ORDER BY k")
        theirs = subprocess.run(
            [arrow_support.PYTHON, "-c", "import duckdb, json, sys; "
             "print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))", sql],
            cwd=self.folder, check=True, capture_output=True).stdout
        ours = self.query(table + sql.replace("'t.csv'", "t"), *WORKERS)[1:]
        self.assertEqual(list(map(numbers, ours)), json.loads(theirs))


class Exactness(Tables):
    def test_regressions_are_rounded_once(self):
        rng = random.Random(2)
        makers = [any_double, lambda rng: 1e9 + rng.random(), lambda rng: rng.gauss(0, 1)]
        groups = [[(y(rng), x(rng)) for _ in range(rng.choice([2, 3, 30]))]
                  for y in makers for x in makers * 4]
        table = self.table(["k INT", "y DOUBLE", "x DOUBLE"],
                           [(k, *pair) for k, pairs in enumerate(groups) for pair in pairs])
        result = self.query(table + "SELECT covar_samp(y, x), regr_slope(y, x), "
                            "regr_intercept(y, x), regr_r2(y, x), corr(y, x) FROM t GROUP BY k",
                            *WORKERS)[1:]
        self.assertEqual(len(result), len(groups))
        for pairs, row in zip(groups, result):
            ys, xs = ([Fraction(value) for value in column] for column in zip(*pairs))
            mean_y, mean_x = sum(ys) / len(ys), sum(xs) / len(xs)
            sxy = sum((y - mean_y) * (x - mean_x) for y, x in zip(ys, xs))
            sxx, syy = sum((x - mean_x)**2 for x in xs), sum((y - mean_y)**2 for y in ys)
            r2 = sxy**2 / (sxx * syy)
            self.assertEqual(numbers(row), [
                nearest(sxy / (len(xs) - 1)), nearest(sxy / sxx),
                nearest(mean_y - sxy / sxx * mean_x), nearest(r2),
                nearest_root(r2) * (-1 if sxy < 0 else 1)])

    def test_aggregates_over_time_are_rounded_once(self):
        rng = random.Random(3)
        groups = [[(rng.randrange(reach), make(rng)) for _ in range(rng.choice([1, 2, 40]))]
                  for reach in [5, 10**12] * 10
                  for make in [any_double, lambda rng: rng.randrange(100) / 10]]
        rows = [(k, timestamp(t), v) for k, points in enumerate(groups) for t, v in points]
        rows += [(0, "", 1), (1, START, "")]
        rng.shuffle(rows)
        table = self.table(["k INT", "t TIMESTAMP", "v DOUBLE"], rows)
        for source in ["t", "(SELECT k, t::timestamp_ns AS t, v FROM t)"]:
            result = self.query(table + f"SELECT {OVER_TIME} FROM {source} GROUP BY k", *WORKERS)
            self.assertEqual(list(map(numbers, result[1:])), list(map(over_time, groups)))

    def test_percentiles_of_any_doubles(self):
        rng = random.Random(4)
        groups = [[make(rng) for _ in range(size)] for size in [1, 2, 3, 100, 5000] for make in [
            any_double, lambda rng: rng.choice([1.0, 1 + 2**-52, 1e300]), lambda rng: rng.random()]]
        # A period that misleads an even sample.
        groups.append([float(i if i % 10 else -i) for i in range(5120)])
        table = self.table(["k INT", "x DOUBLE"],
                           [(k, x) for k, values in enumerate(groups) for x in values])
        fractions = [0, 0.001, 0.3, 0.5, 0.99, 1]
        calls = [f"percentile_disc({q}) WITHIN GROUP (ORDER BY x)" for q in fractions] + [
            f"percentile_cont({q}) WITHIN GROUP (ORDER BY x / 4)" for q in fractions]
        result = self.query(table + f"SELECT {', '.join(calls)} FROM t GROUP BY k", *WORKERS)
        self.assertEqual(list(map(numbers, result[1:])), [
            [discrete(values, q) for q in fractions]
            + [continuous([x / 4 for x in values], q) for q in fractions] for values in groups])


class Spilling(Tables):
    def test_groups_larger_than_memory(self):
        count = 1_200_000 // SCALE
        ids = range(count)
        source = ("(SELECT CASE WHEN i % 10 = 0 THEN i % 1000 ELSE 500 END AS k, "
                  "(i * 7919 % 100003)::double AS v, 'a rather long word ' || i * i % 977 AS word, "
                  "make_timestamp(i * 31 % 1000003) AS t FROM t)")
        table = self.table(["i BIGINT"], ([i] for i in ids))
        sql = table + (
            "SELECT k, count(*), median(v), percentile_disc(0.9) WITHIN GROUP (ORDER BY v), "
            "mode() WITHIN GROUP (ORDER BY word), "
            f"percentile_disc(0.3) WITHIN GROUP (ORDER BY word), {OVER_TIME} "
            f"FROM {source} GROUP BY k")
        tight = self.succeed("query", *TIGHT, "--stats", sql)
        self.assertGreater(support.stats_of(tight)["bytes_spilled"], 16 << 20)
        self.assertEqual(tight.stdout, self.succeed("query", sql).stdout)
        self.assertEqual(tight.stdout, self.succeed(
            "query", "--workers", 2, "--memory-limit", "64MiB", sql).stdout)
        large = [i for i in ids if i % 10 or i % 1000 == 500]
        values = [i * 7919 % 100003 for i in large]
        words = [f"a rather long word {i * i % 977}" for i in large]
        row = next(row for row in support.parse_csv(tight.stdout) if row[0] == "500")
        self.assertEqual(numbers(row[1:4]) + row[4:6], [
            len(large), continuous(values, 0.5), discrete(values, 0.9), mode(words),
            discrete(words, 0.3)])


class Sketches(Tables):
    def test_within_one_percent(self):
        rng = random.Random(5)
        groups = [[make(rng) for _ in range(size)] for size in [1, 7, 2000] for make in [
            any_double, lambda rng: rng.lognormvariate(0, 3), lambda rng: rng.randrange(-3, 4),
            lambda rng: rng.randrange(-300, 300) * 5e-324]]
        table = self.table(["k INT", "x DOUBLE"],
                           [(k, x) for k, values in enumerate(groups) for x in values])
        fractions = [i / 40 for i in range(41)]
        calls = ", ".join(f"approx_percentile({q}, percentile_agg(x))" for q in fractions)
        result = self.query(table + f"SELECT {calls} FROM t GROUP BY k", *WORKERS)[1:]
        self.assertEqual(len(result), len(groups))
        for values, row in zip(groups, map(numbers, result)):
            self.assertEqual((row[0], row[-1]), (min(values), max(values)))
            for q, estimate in zip(fractions, row):
                exact = Fraction(discrete(values, q))
                self.assertLessEqual(abs(Fraction(estimate) - exact), abs(exact) / 100, q)

    def test_the_same_bytes_however_it_was_put_together(self):
        rng = random.Random(6)
        rows = [(rng.randrange(30), rng.choice([rng.gauss(0, 100), 0.0, -0.0, math.nan, math.inf]))
                for _ in range(3000)]
        table = self.table(["k INT", "x DOUBLE"], rows)
        whole = self.query(table + "SELECT percentile_agg(x) AS s FROM t", *WORKERS)
        database = ("--db", self.folder / "db")
        self.succeed("query", *database, table + """
            CREATE TABLE parts AS SELECT k, percentile_agg(x) AS s FROM t GROUP BY k;
            COPY parts TO 'parts.csv';
            CREATE STREAM readings (k INT, x DOUBLE);
            CREATE VIEW live AS SELECT k, percentile_agg(x) AS s FROM readings GROUP BY k;
            INSERT INTO readings SELECT * FROM t WHERE x > 0 ORDER BY x;
            INSERT INTO readings SELECT * FROM t WHERE x <= 0""")
        for sql in ["SELECT rollup(s) AS s FROM parts", "SELECT rollup(s) AS s FROM 'parts.csv'",
                    "SELECT rollup(s) AS s FROM live", "SELECT combine(s) AS s FROM live"]:
            self.assertEqual(self.query(sql, *database), whole, sql)

    def test_regressions_in_continuous_views(self):
        database = ("--db", self.folder / "db")
        self.succeed("query", *database, """
            CREATE STREAM s (y DOUBLE, x DOUBLE);
            CREATE VIEW v AS SELECT regr_slope(y, x), arg_max(y, x), string_agg(y, '/') FROM s;
            INSERT INTO s VALUES (1, 0), (3, 1); INSERT INTO s VALUES (5, 2), (NULL, 9)""")
        self.assertEqual(self.query("SELECT * FROM v", *database)[1], ["2", "5", "1/3/5"])
        for sql, message in [
                ("SELECT median(x) FROM s", "median in a continuous view is not supported"),
                ("SELECT count(*) FROM s WHERE arrival_timestamp >= clock_timestamp() - 1h",
                 "only in a sliding window")]:
            self.assertIn(message, self.refuse("query", *database, f"CREATE VIEW w AS {sql}"))
