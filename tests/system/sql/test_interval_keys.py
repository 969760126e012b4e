"""Intervals of one length are one key, and the functions that make them agree with PostgreSQL."""

import random
from datetime import datetime, timedelta

import postgres_support
import support

SPELLINGS = ["1 day", "24 hours", "2 days -24 hours", "1 mon", "30 days", "720 hours", "-1 day",
             "-24 hours", "36 hours", "1 day 12 hours", "0", "1 mon -30 days", "5 minutes", ""]
COLUMNS = "id INT, k INT, x INTERVAL, y INTERVAL, a TIMESTAMPTZ, b TIMESTAMPTZ"
# Which of several equal intervals a group shows is not defined, so keys are shown justified.
QUERIES = [
    "SELECT justify_interval(x), k, count(*), sum(x) FROM t GROUP BY x, k",
    "SELECT justify_interval(x), justify_interval(y), grouping(x, y), count(*) FROM t "
    "GROUP BY CUBE (x, y)",
    "SELECT k, count(DISTINCT x), count(DISTINCT y) FILTER (WHERE id > 50) FROM t GROUP BY k",
    "SELECT justify_interval(sum(DISTINCT x)) FROM t",
    "SELECT justify_interval(y), justify_interval(sum(DISTINCT x) FILTER (WHERE id > 50)), "
    "count(DISTINCT k), sum(id) FROM t GROUP BY ROLLUP (y)",
    "SELECT id FROM t ORDER BY x, y DESC, id LIMIT 30",
    "SELECT count(*) FROM (SELECT DISTINCT x, y FROM t) d",
    "SELECT count(*) FROM (SELECT DISTINCT ON (x) id FROM t) d",
    "SELECT count(*) FROM (SELECT x FROM t UNION SELECT y FROM t) d",
    "SELECT count(*) FROM (SELECT x FROM t INTERSECT ALL SELECT y FROM t WHERE id < 20) d",
    "SELECT count(*) FROM (SELECT x FROM t EXCEPT SELECT INTERVAL '1 day') d",
    "SELECT id, count(*) OVER (PARTITION BY x), rank() OVER (ORDER BY y, k), "
    "count(*) OVER (ORDER BY x RANGE '12 hours' PRECEDING) FROM t",
    "SELECT l.id, count(r.id) FROM t l LEFT JOIN t r ON l.x = r.y GROUP BY l.id",
    "SELECT count(*) FROM t l FULL JOIN t r USING (x, k)",
    "SELECT id FROM t l WHERE x IN (SELECT y FROM t r WHERE r.k = l.k AND r.id < 20)",
    "SELECT id, age(a, b), age(a::date, b::timestamp), justify_interval(a - b + x) FROM t",
    "SELECT id, age(a) = age(current_date, a) FROM t",
    "SELECT id, extract(epoch FROM date_trunc('day', a, 'Asia/Kolkata'))::bigint, "
    "extract(epoch FROM date_trunc('month', b, 'America/Denver'))::bigint FROM t",
]


def make_row(rng, number):
    times = [datetime(2023, 12, 1) + timedelta(days=rng.randrange(500), hours=rng.randrange(24),
                                               seconds=rng.choice([0, 0, 61.5])) for _ in "ab"]
    return (f"{number},{rng.randrange(3)},{rng.choice(SPELLINGS)},{rng.choice(SPELLINGS)},"
            f"{times[0]}+00,{times[1]}+00\n")


def in_order(rows):
    return sorted([{"t": "true"}.get(cell, cell) for cell in row] for row in rows[1:])


class IntervalKeys(support.TercetTest):
    @postgres_support.needs_postgres
    def test_as_in_postgres(self):
        rng = random.Random(3)
        data = "id,k,x,y,a,b\n" + "".join(make_row(rng, number) for number in range(200))
        self.write("t.csv", data)
        with postgres_support.Postgres(timezone="Europe/Berlin") as postgres:
            postgres.run(f"CREATE TABLE t ({COLUMNS});\n"
                         f"COPY t FROM STDIN (FORMAT csv, HEADER);\n{data}\\.\n")
            answers = postgres.queries(QUERIES)
        script = (f"SET TIME ZONE 'Europe/Berlin'; CREATE EXTERNAL TABLE t ({COLUMNS}) LOCATION "
                  "'t.csv';" + "".join(f"{query}; SELECT 0 AS finished;" for query in QUERIES))
        results = self.succeed("query", "--workers", 2, "--verify", stdin=script).stdout
        for query, ours, theirs in zip(QUERIES, results.split("finished\n0\n")[:-1], answers,
                                       strict=True):
            self.assertEqual(in_order(support.parse_csv(ours)), in_order(theirs), query)

    def test_a_group_shows_one_of_its_own_values(self):
        for values in "1 day,24 hours,36 hours", "36 hours,24 hours,1 day":
            sql = f"SELECT DISTINCT x FROM unnest('{{{values}}}'::interval[]) x"
            self.assertEqual(self.query(sql), [["x"], ["24:00:00"], ["36:00:00"]])

    def test_equal_intervals_are_one_series(self):
        self.write("t.csv", "x,time\n1 day,0\n36 hours,1\n24 hours,2\n")
        rows = "(SELECT x::interval AS x, time FROM 't.csv')"
        for flags in (), ("--workers", 2, "--verify"):
            self.assertEqual(
                self.query(f"SELECT x, time_bucket_gapfill(1, time), count(*) FROM {rows} "
                           "GROUP BY 1, 2", *flags)[1:],
                [["24:00:00", "0", "1"], ["24:00:00", "1", ""], ["24:00:00", "2", "1"],
                 ["36:00:00", "1", "1"]])
            self.assertEqual(
                self.query(f"SELECT * FROM SESSION(DATA => {rows} PARTITION BY x, GAP => 2)",
                           *flags)[1:],
                [["0", "2", "24:00:00", "0"], ["0", "2", "24:00:00", "2"],
                 ["1", "1", "36:00:00", "1"]])
