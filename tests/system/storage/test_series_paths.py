"""GROUP BY keys and buckets, and the last rows of each key, use a table's order and statistics."""

import math
import random

import postgres_support
from support import TercetTest, parse_csv, stats_of

PLAIN = "SET enable_page_statistics = off;"
WORKERS = ("--workers", 2, "--verify")
START = "TIMESTAMP '2026-01-01'"
COLUMNS = ("n INT, device TEXT, site INT, time TIMESTAMP, v DOUBLE PRECISION, r REAL, i BIGINT, "
           "s SMALLINT, d DECIMAL(12, 2), odd DOUBLE PRECISION")
LAYOUTS = [
    """DISTRIBUTED BY (device) SHARDS 3 PARTITION BY RANGE (time) EVERY (INTERVAL '1 day')
       ORDER BY (device, time)""",
    "ORDER BY (site, device, time)",
]
FILTERS = ["true", "true", "true", "device = 'a long name 1'", "device <> 'a long name 0'",
           "time >= '2026-01-01 03:07:01' AND time < '2026-01-02 01:00'",
           "time <= '2026-01-01 17:00' AND site = 1", "time = '2026-01-01 12:00'", "v > 100",
           "i IS NOT NULL", "n % 3 = 0", "device IS NULL", "time > '2027-01-01'", "n < 20000",
           "time < '2026-01-01 06:00' OR time > '2026-01-02 02:00'", "time IS NULL"]
BUCKETS = [f"date_bin(INTERVAL '{width}', time, TIMESTAMP '2026-01-01 00:20')"
           for width in ("7 minutes", "5 hours", "13 hours")] + [
    "date_trunc('hour', time)", "date_trunc('day', time)", "date_trunc('month', time)"]
CALLS = ["count(*)", "count(i)", "count(device)", "min(time)", "max(time)", "sum(v)", "avg(v)",
         "min(v)", "max(r)", "sum(i)", "avg(i)", "min(i)", "sum(s)", "min(s)", "sum(d)", "avg(d)",
         "max(d)", "sum(added)", "max(added)", "count(added)", "sum(n) FILTER (WHERE s > 0)"]
OWN_CALLS = ["sum(odd)", "avg(odd)", "min(odd)", "max(odd)", "count(odd)", "avg(r)", "stddev(v)",
             "median(s)", "first(n, time)"]


def rows(first, last, more=""):
    """Device 0 is evenly spaced, 1 unevenly, 2 repeats its times, and one has no name."""
    return f"""INSERT INTO t SELECT n, 'a long name ' || nullif(n % 4, 3)::text, n % 2,
        {START} + INTERVAL '1 second' * CASE n % 4 WHEN 1 THEN n * 3 + n % 7
                                        WHEN 2 THEN n / 28 * 84 ELSE n * 3 END,
        (n * 7919 % 10007 - 5000) / 8.0, n % 1013 / 10.0,
        CASE WHEN n < 26000 AND n % 9001 > 40 THEN (n % 977 - 400) * 1000003 END
            * CASE WHEN n % 14000 = 99 THEN 10000000000 ELSE 1 END,
        n % 201 - 100, n % 5003 / 100.0,
        CASE WHEN n = 9000 THEN 'NaN'::double WHEN n = 21001 THEN '-Infinity'::double
             WHEN n % 4 = 2 THEN (n % 8 - 4)::double * 0 WHEN n % 8191 = 0 THEN 1e200::double
             ELSE n / 7::double END {more}
        FROM generate_series({first}::bigint, {last}) AS n;"""


def live_table(layout):
    """Loads that overlap, an added column, changed and deleted rows, and rows in the memtable."""
    return f"""CREATE OR REPLACE TABLE t ({COLUMNS}) {layout}; {rows(0, 25999)} OPTIMIZE TABLE t;
        ALTER TABLE t ADD COLUMN added INT DEFAULT 7;
        {rows(20000, 39999, ", nullif(n % 11, 0)")}
        UPDATE t SET v = v + 1 WHERE n BETWEEN 3000 AND 3100;
        DELETE FROM t WHERE n > 38000 AND n % 4 = 0 OR n BETWEEN 7000 AND 7100;
        {rows(39990, 40050, ", 20")}
        INSERT INTO t (n, device, site, v) VALUES (-1, 'a long name 1', 1, 5);"""


def grouping(chance, calls, buckets):
    keys = chance.choice([[], ["device"], ["device"], ["site", "device"], ["length(device)"]])
    if not keys or chance.random() < 0.8:
        keys = [chance.choice(buckets), *keys]
    order = chance.choice(["", " DESC", " NULLS FIRST", " DESC NULLS LAST"])
    order += "".join(f", {number + 1}" for number in range(1, len(keys)))
    return (f"SELECT {', '.join(keys + chance.sample(calls, chance.randint(0, 3)))} FROM t "
            f"WHERE {chance.choice(FILTERS)} GROUP BY {', '.join(keys)} ORDER BY 1{order} "
            f"{chance.choice(['', '', 'LIMIT 1', 'LIMIT 3 OFFSET 1'])}")


def ranking(chance):
    order = "time" + chance.choice(["", " DESC", " DESC NULLS LAST"])
    source = f"FROM t WHERE {chance.choice(FILTERS)}"
    if chance.random() < 0.3:
        return f"SELECT DISTINCT ON (device) device, time, n {source} ORDER BY device, {order}, n"
    function, ties = chance.choice([("row_number", ", n"), ("rank", ""), ("dense_rank", "")])
    keys = chance.choice(["PARTITION BY device", "PARTITION BY device", ""])
    return (f"SELECT * FROM (SELECT device, time, n, {function}() OVER ({keys} ORDER BY {order}"
            f"{ties}) AS k {source}) AS ranked "
            f"WHERE {chance.choice(['k = 1', 'k <= 3', 'k = 1500', '9 > k AND n > 0'])} "
            "ORDER BY 1, 2, 3, 4")


def ends(chance):
    calls = chance.choice([["last(v, time)", "arg_max(i, time)", "max(time)", "last(i + 1, time)"],
                           ["first(odd, time)", "arg_min(i, time)", "arg_min(added, time)"]])
    keys = chance.choice(["device, ", "device, ", ""])
    return (f"SELECT {keys}{', '.join(chance.sample(calls, 2))} FROM t "
            f"WHERE {chance.choice(FILTERS)} {keys and 'GROUP BY 1 ORDER BY 1'}")


def cells_agree(ours, theirs):
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-14)
    except ValueError:
        return ours == theirs


class SeriesPaths(TercetTest):
    def sql(self, text, *flags):
        return self.succeed("query", "--db", "db", "--stats", *flags, text)

    def results(self, queries, *flags, before=""):
        script = "".join(f'{query}; SELECT 1 AS "next query";' for query in queries)
        text = self.sql(before + script, *flags).stdout
        return dict(zip(queries, text.split("next query\n1\n")[:-1], strict=True))

    def test_random_queries_give_the_bits_of_the_plain_path(self):
        chance = random.Random(1)
        buckets = BUCKETS + ["time_bucket(INTERVAL '6 hours', time)", "time::date"]
        for layout in LAYOUTS:
            self.sql(live_table(layout))
            queries = [query for _ in range(20) for query in (
                grouping(chance, CALLS + OWN_CALLS, buckets), grouping(chance, CALLS, buckets),
                ranking(chance), ends(chance))]
            own_writes = f"BEGIN; {rows(40040, 40100, ', -1')} DELETE FROM t WHERE n < 50;"
            for before, flags, after in [(own_writes, (), ["ROLLBACK"]), ("", WORKERS, [])]:
                plain = self.results(queries + after, before=PLAIN + before)
                for query, result in self.results(queries + after, *flags, before=before).items():
                    self.assertEqual(result.splitlines(), plain[query].splitlines(),
                                     (layout, flags, query))

    @postgres_support.needs_postgres
    def test_random_queries_agree_with_postgres(self):
        chance = random.Random(2)
        queries = [query for _ in range(20) for query in (
            grouping(chance, CALLS, BUCKETS), grouping(chance, CALLS, BUCKETS), ranking(chance))]
        self.sql(live_table(LAYOUTS[0]))
        path = self.write("t.csv", self.sql("SELECT * FROM t").stdout)
        ours = self.results(queries)
        with postgres_support.Postgres() as postgres:
            postgres.run(f"CREATE TABLE t ({COLUMNS}, added INT);\n"
                         f"\\copy t FROM '{path}' CSV HEADER")
            for query, theirs in zip(queries, postgres.queries(queries), strict=True):
                mine = parse_csv(ours[query])
                self.assertEqual(len(mine), len(theirs), query)
                for a, b in zip(mine[1:], theirs[1:]):
                    self.assertTrue(all(map(cells_agree, a, b)), (query, a, b))

    def fill(self, days):
        """Four devices with eight pages a day each."""
        self.sql(f"""CREATE OR REPLACE TABLE t (device INT, time TIMESTAMP, v DOUBLE) {LAYOUTS[0]};
            INSERT INTO t SELECT n % 4, {START} + n / 32768 * INTERVAL '1 day'
                + n % 32768 / 4 * INTERVAL '10 seconds', n / 4
            FROM generate_series(0, {32768 * days - 1}) AS n; OPTIMIZE TABLE t""")

    def check(self, sql, path, most_pages, *flags):
        with self.subTest(sql=sql, flags=flags):
            self.assertIn(path, self.sql(f"EXPLAIN {sql}", *flags).stdout)
            self.assertNotIn(path, self.sql(f"{PLAIN} EXPLAIN {sql}", *flags).stdout)
            done, plain = self.sql(sql, *flags), self.sql(PLAIN + sql)
            self.assertEqual(done.stdout, plain.stdout)
            self.assertLessEqual(stats_of(done)["pages_read"], most_pages)
            self.assertGreater(stats_of(plain)["pages_read"], most_pages)

    def test_chunks_within_a_bucket_are_not_read(self):
        self.fill(2)
        path = "[stored order, page statistics]"
        calls = "count(*), avg(v), min(v), max(time)"
        for flags in (), ("--workers", 2):
            self.check(f"SELECT device, date_trunc('day', time), {calls} FROM t GROUP BY 1, 2",
                       path, 0, *flags)
            # One page of each device and day holds noon.
            self.check(f"SELECT time_bucket(INTERVAL '12 hours', time), {calls} FROM t GROUP BY 1",
                       path, 4 * 2 * 2, *flags)
        self.check("SELECT device, sum(v) FROM t WHERE time > '2026-01-01 01:00' GROUP BY 1",
                   path, 4 * 3)
        self.assertIn("[stored order]",
                      self.sql("EXPLAIN SELECT device, median(v) FROM t GROUP BY 1").stdout)

    def test_the_pages_read_for_the_ends_do_not_grow_with_the_table(self):
        last, pages = "[last 1 of each series]", 4 * 3
        window = "OVER (PARTITION BY device ORDER BY time DESC)"
        self.fill(3)
        for flags in (), ("--workers", 2):
            self.check("SELECT DISTINCT ON (device) * FROM t ORDER BY device, time DESC",
                       last, pages, *flags)
            self.check("SELECT device, last(v, time), arg_max(v, time), max(time) FROM t "
                       "GROUP BY 1", last, pages, *flags)
        self.check(f"SELECT * FROM t QUALIFY row_number() {window} = 1", last, pages)
        self.check(f"SELECT * FROM t WHERE time < '2026-01-02 09:00' QUALIFY rank() {window} <= 5",
                   "[last 5 of each series]", pages)
        self.check("SELECT device, first(v, time) FROM t GROUP BY 1", "[first 1 of each series]",
                   pages)
        self.check("SELECT date_trunc('minute', time), max(v) FROM t "
                   "WHERE time < '2026-01-03 17:00' GROUP BY 1 ORDER BY 1 DESC LIMIT 2",
                   "[top 2 by page statistics]", 4 * 2 * 2)

    def test_series_too_short_for_statistics_give_their_ends(self):
        """200 devices with 50 rows a day, which repeat their times in pairs."""
        self.sql("""CREATE TABLE t (device INT, time BIGINT, v INT, w INT)
            PARTITION BY RANGE (time) EVERY (25) ORDER BY (device, time);
            INSERT INTO t SELECT n % 200, n / 400, n, -n FROM generate_series(0, 39999) AS n;
            OPTIMIZE TABLE t""")
        # The times of all four days, and the other columns of one.
        self.check("SELECT DISTINCT ON (device) * FROM t ORDER BY device, time DESC, v DESC",
                   "[last 1 of each series]", 4 * 10 + 4 * 10)
        self.check("SELECT * FROM t WHERE time > 30 AND device <> 7 "
                   "QUALIFY rank() OVER (PARTITION BY device ORDER BY time) = 1 ORDER BY v",
                   "[first 1 of each series]", 3 * 10 + 4 * 10)

    def test_a_zone_in_which_clocks_go_back_rules_out_statistics(self):
        """St. John's went back from 00:01 to 23:01, so a minute of one day lies within another."""
        self.sql("""CREATE TABLE t (time TIMESTAMPTZ) ORDER BY (time);
            INSERT INTO t SELECT TIMESTAMPTZ '2006-10-29 01:40Z' + n * INTERVAL '5 seconds'
            FROM generate_series(0, 1023) AS n; OPTIMIZE TABLE t""")
        sql = "SELECT time::date AS day, count(*) FROM t GROUP BY 1"
        zone = "SET TIME ZONE 'America/St_Johns';"
        self.assertEqual(self.sql(zone + sql).stdout, "day,count\n2006-10-28,1012\n2006-10-29,12\n")
        self.assertNotIn("[", self.sql(f"{zone} EXPLAIN {sql}").stdout)
        self.assertIn("page statistics]", self.sql(f"EXPLAIN {sql}").stdout)

    def test_buckets_whose_offset_is_a_column_rule_out_statistics(self):
        self.sql("""CREATE TABLE t (time TIMESTAMP, shift INTERVAL) ORDER BY (time);
            INSERT INTO t SELECT TIMESTAMP '2026-01-01 12:00' + n * INTERVAL '1 second',
                n % 2 * INTERVAL '3 hours' FROM generate_series(1, 4000) AS n; OPTIMIZE TABLE t""")
        bucket = f"time_bucket('1 day', time, {START}, shift)"
        self.assertEqual(self.sql(f"SELECT {bucket} AS b, count(*) FROM t GROUP BY 1").stdout,
                         "b,count\n2026-01-01 00:00:00,2000\n2026-01-01 03:00:00,2000\n")
        self.assertEqual(self.sql(f"SELECT count(*) FROM t WHERE {bucket} > {START}").stdout,
                         "count\n2000\n")
