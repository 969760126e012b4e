"""Continuous views of stored tables, and the retention that they outlive."""

import concurrent.futures
import random
import shutil

import pg_support
import support
from cluster_support import wait_until

TABLE = """CREATE TABLE t (time TIMESTAMP, device TEXT, n INT, v DOUBLE)
           PARTITION BY RANGE (time) EVERY (INTERVAL '1 day') ORDER BY (device, time);"""
QUERIES = {
    "hourly": """SELECT time_bucket(INTERVAL '1 hour', time) AS hour, device, count(*), avg(v),
                 min(v), stddev(v) FROM t GROUP BY 1, 2""",
    "total": "SELECT count(v), sum(v), max(device), count(DISTINCT n) AS kinds FROM t",
    "filtered": """SELECT n % 3 AS k, v > 0 AS up, sum(v), percentile_agg(v),
                   array_agg(DISTINCT device)
                   FROM t WHERE n > 5 GROUP BY 1, 2""",
    "sets": "SELECT device, date(time), sum(n) FROM t GROUP BY ROLLUP (1, 2)",
    "kinds": "SELECT DISTINCT device, n FROM t",
    "copied": "SELECT v, time FROM t WHERE n < 4",
}


def rows(first, count):
    return f"""SELECT TIMESTAMP '2020-01-01' + (i * 7919 % 5760) * INTERVAL '1 minute',
               nullif('d' || i % 5, 'd0'), nullif(i % 23, 22), sin(i) * 10.0 ^ (i % 9)
               FROM generate_series({first}, {first + count - 1}) g (i)"""


def change(rng):
    where = rng.choice([
        f"device = 'd{rng.randrange(5)}' AND date(time) = '2020-01-0{rng.randint(1, 4)}'",
        f"n = {rng.randrange(22)}", "device IS NULL AND v < 0",
        f"time < '2020-01-01 {rng.randrange(24)}:30'", f"v > {rng.randrange(10**8)}"])
    insert = f"INSERT INTO t {rows(rng.randrange(10**5), rng.choice([1, 30, 700]))}"
    return rng.choice([
        insert, insert, f"DELETE FROM t WHERE {where}", f"UPDATE t SET v = v / 3 WHERE {where}",
        f"UPDATE t SET n = n + 1, device = 'd1' WHERE {where}",
        f"UPDATE t SET time = time + INTERVAL '17 hours' WHERE {where}",
        f"SET enable_binary_zone_map = off; {insert}; SET enable_binary_zone_map = on"])


def step(rng):
    a, b, c = (change(rng) for _ in range(3))
    return rng.choice([a] * 6 + [
        f"BEGIN; {a}; {b}; {c}; COMMIT", f"BEGIN; {a}; {b}; {c}; COMMIT", f"BEGIN; {a}; ROLLBACK",
        f"BEGIN; {a}; SAVEPOINT s; {b}; ROLLBACK TO s; {c}; COMMIT", f"{a}; OPTIMIZE TABLE t",
        rng.choice([f"TRUNCATE t; INSERT INTO t {rows(0, 900)}",
                    f"BEGIN; TRUNCATE t; INSERT INTO t {rows(5, 900)}; {a}; COMMIT"])])


class Database(support.TercetTest):
    def sql(self, sql, *flags):
        return self.succeed("query", "--db", "db", *flags, sql).stdout.splitlines()

    def error(self, sql):
        return self.refuse("query", "--db", "db", sql)

    def create(self, queries):
        self.sql("".join(f"CREATE CONTINUOUS VIEW {name} AS {query};"
                         for name, query in queries.items()))

    def check(self, queries, *context):
        """Doubles are printed with all their bits."""
        stored = "".join(f"SELECT * FROM {name};" for name in queries)
        self.assertEqual(sorted(self.sql(stored)), sorted(self.sql(";".join(queries.values()))),
                         context)


class Rollups(Database):
    def test_each_equals_its_query_after_every_change(self):
        # The small limit makes flushes and compaction of the views' states frequent.
        for seed, flags in (1, ()), (2, ("--memory-limit", "24MiB")):
            rng = random.Random(seed)
            shutil.rmtree(self.folder / "db", ignore_errors=True)
            self.sql(f"{TABLE} INSERT INTO t {rows(0, 20000 if flags else 2000)};"
                     f"INSERT INTO t {rows(-50, 50)}")
            self.create(QUERIES)
            self.check(QUERIES)
            for _ in range(12 if support.SANITIZED else 40):
                sql = step(rng)
                self.sql(sql, *flags)
                self.check(QUERIES, seed, sql)

    def test_upserts_count_each_key_once(self):
        queries = {name: QUERIES[name] for name in ("hourly", "total")}
        self.sql(TABLE.replace("v DOUBLE", "v DOUBLE, UNIQUE NULLS NOT DISTINCT (device, time)"))
        self.create(queries)
        rng = random.Random(4)
        for _ in range(16):
            choice = rng.choice(["NOTHING", "UPDATE SET v = excluded.v",
                                 "UPDATE SET v = t.v + 1, n = 0 WHERE t.n > 9"])
            sql = (f"INSERT INTO t {rows(rng.randrange(9000), rng.choice([1, 50, 3000]))} "
                   f"ON CONFLICT (device, time) DO {choice}")
            sql = rng.choice([sql, sql, f"BEGIN; {sql}; {sql}; COMMIT",
                              f"SET enable_binary_zone_map = off; {sql}"])
            self.sql(sql)
            self.check(queries, sql)
        self.sql("ALTER TABLE t DROP PARTITIONS BEFORE '2020-01-02'")
        again = "INSERT INTO t SELECT * FROM t ON CONFLICT (device, time) DO UPDATE SET v = "
        self.sql(again + "excluded.v")
        self.assertIn('continuous view "total"', self.error(again + "0"))

    def test_a_change_reads_only_its_groups(self):
        """The segments of the other days are gone from the disk."""
        self.sql(TABLE + "SET enable_binary_zone_map = off;"
                 "INSERT INTO t VALUES ('2020-01-01', 'a', 1, 1), ('2020-01-03', 'a', 1, 1)")
        others = list(self.folder.glob("db/segments/*"))
        self.sql("INSERT INTO t VALUES ('2020-01-02', 'a', 1, 2), ('2020-01-02', 'a', 2, 4)")
        self.create({"hourly": QUERIES["hourly"]})
        for path in others:
            path.unlink()
        self.assertEqual(self.sql("DELETE FROM t WHERE n = 2; SELECT avg FROM hourly")[-3:],
                         ["1", "2", "1"])

    def test_windows_ttls_zones_and_new_columns(self):
        self.sql("""
            CREATE TABLE t (time TIMESTAMPTZ, v INT);
            INSERT INTO t VALUES (now(), 1), (now(), 2), (now() - INTERVAL '9 days', 4),
                                 ('2020-01-01 22:00Z', 8), ('2020-01-02 01:00Z', 16);
            CREATE VIEW recent WITH (sw='1 day', sw_column='time') AS SELECT sum(v) FROM t;
            CREATE VIEW kept WITH (ttl='5 days', ttl_column='time') AS
                SELECT time, sum(v) FROM t GROUP BY 1;
            SET timezone = 'Asia/Tokyo';
            CREATE CONTINUOUS VIEW days AS SELECT date(time), sum(v) FROM t GROUP BY 1""")
        self.sql("""BEGIN; ALTER TABLE t ADD COLUMN w INT DEFAULT 3;
                    UPDATE t SET v = v * w WHERE v IN (2, 4, 8); COMMIT""")
        self.assertEqual(self.sql("""SELECT recent.sum, kept.sum, days.sum FROM recent, kept, days
                                     WHERE date = '2020-01-02'""")[1:], ["7,7,40"])

    def test_a_transaction_may_alter_the_table_between_its_rows(self):
        self.sql("""CREATE TABLE t (x INT, time INT, v INT); INSERT INTO t VALUES (0, 0, 1);
                    CREATE CONTINUOUS VIEW total AS SELECT sum(v) FROM t;
                    CREATE CONTINUOUS VIEW tail AS
                        SELECT sum(v) FROM MOST_RECENT(DATA => t, TIMECOL => 'time', ROWS => 1)""")
        self.sql("""BEGIN; INSERT INTO t VALUES (0, 1, 2); ALTER TABLE t DROP COLUMN x;
                    ALTER TABLE t ADD COLUMN y TEXT; INSERT INTO t VALUES (2, 4, 'y'); COMMIT""")
        self.assertEqual(self.sql("SELECT * FROM total, tail")[1:], ["7,7"])
        self.sql("""DROP VIEW tail; BEGIN; DELETE FROM t WHERE v = 2; ALTER TABLE t DROP time;
                    INSERT INTO t VALUES (8, 'y'); COMMIT""")
        self.assertEqual(self.sql("SELECT * FROM total")[1:], ["13"])

    def test_what_would_make_one_wrong_is_refused(self):
        self.sql(TABLE + """CREATE TABLE u (n INT); INSERT INTO t VALUES ('2020-01-01', 'a', 1, 1);
            CREATE FUNCTION twice(x INT) RETURNS INT AS 'SELECT 2 * x' LANGUAGE sql;
            CREATE CONTINUOUS VIEW total AS SELECT count(*), sum(v * pi()) FROM t;
            CREATE VIEW heard AS SELECT combine((delta).count) FROM output_of('total')""")
        create = "CREATE CONTINUOUS VIEW r AS SELECT "
        for sql, words in [(create + "count(*) FROM t JOIN u USING (n)", 'also use "u"'),
                           (create + "count(*) FROM t WHERE n IN (SELECT n FROM u)", '"u"'),
                           (create + "count(*) FROM t WHERE time < now()", 'also use "now"'),
                           (create + "sum(twice(n)) FROM t", 'also use "twice"'),
                           (create + "1", "a stream or a stored table"),
                           (create + "sum(1 / (n - 1)) FROM t", "division by zero"),
                           ("DEACTIVATE total", 'cannot pause "total"'),
                           ("SELECT pipelinedb.truncate_continuous_view('total')",
                            'cannot empty "total"'),
                           ("DELETE FROM t", '"heard" reads output_of'),
                           ("DROP TABLE t", '"total" depends on it')]:
            with self.subTest(sql):
                self.assertIn(words, self.error(sql))
        self.assertEqual(self.sql("""INSERT INTO t SELECT * FROM t;
                                     SELECT count, combine FROM total, heard""")[1:], ["2,1"])


class Retention(Database):
    def test_a_ttl_drops_whole_partitions_of_any_time_type(self):
        for kind in "DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS":
            with self.subTest(kind):
                add = """INSERT INTO t SELECT now() - d * INTERVAL '1 day', d
                         FROM unnest(ARRAY[NULL, -5, 0, 29, 30, 32, 400]) u (d);"""
                self.sql(f"""CREATE OR REPLACE TABLE t (time {kind}, d INT)
                             PARTITION BY RANGE (time) EVERY (INTERVAL '1 day');
                             {add} OPTIMIZE TABLE t; {add} ALTER TABLE t SET (ttl = '30.5 days')""")
                ages = "SELECT count(*), max(d) FROM t"
                self.assertEqual(self.sql(f"{ages}; {add} {ages}"),
                                 ["count,max", "10,30", "count,max", "15,30"])
                self.assertEqual(self.sql(f"ALTER TABLE t RESET (ttl); {add} {ages}")[1:],
                                 ["22,400"])

    def test_a_rollup_outlives_its_rows(self):
        self.sql(TABLE + f"INSERT INTO t {rows(0, 3000)}")
        self.create({"hourly": QUERIES["hourly"]})
        before = self.sql("SELECT * FROM hourly")
        self.assertEqual(self.sql("ALTER TABLE t SET (ttl = '30 days'); SELECT count(*) FROM t"),
                         ["count", "0"])
        self.assertEqual(list(self.folder.glob("db/segments/*")), [])
        self.sql("INSERT INTO t VALUES (now(), 'a', 1, 1); TRUNCATE t")
        self.assertEqual(self.sql("SELECT * FROM hourly"), before)

    def test_a_group_that_has_lost_rows_cannot_change(self):
        self.sql(TABLE + """
            INSERT INTO t VALUES ('2020-01-01', 'a', 1, 1), ('2020-01-02', 'a', 2, 2),
                                 ('2020-01-02', 'b', 3, 4), ('2020-01-03', 'b', 4, 8);
            CREATE CONTINUOUS VIEW by_device AS SELECT device, sum(v) FROM t GROUP BY 1;
            ALTER TABLE t DROP PARTITIONS BEFORE '2020-01-02';
            CREATE CONTINUOUS VIEW later AS SELECT sum(v) FROM t""")
        show = "SELECT * FROM t ORDER BY n; SELECT * FROM by_device, later"
        before = self.sql(show)
        for sql in ["DELETE FROM t WHERE n = 2", "UPDATE t SET v = 0", "TRUNCATE t",
                    "UPDATE t SET device = 'b' WHERE n = 2",
                    "BEGIN; INSERT INTO t SELECT * FROM t; DELETE FROM t WHERE n = 2; COMMIT",
                    """BEGIN; DELETE FROM t WHERE n = 4;
                       ALTER TABLE t DROP PARTITIONS BEFORE '2020-01-03'; COMMIT"""]:
            with self.subTest(sql):
                self.assertIn('continuous view "by_device"', self.error(sql))
                self.assertEqual(self.sql(show), before)
        self.assertEqual(self.sql("""UPDATE t SET v = 16 WHERE n = 3;
                                     INSERT INTO t VALUES ('2020-01-05', 'a', 5, 32);
                                     SELECT * FROM by_device, later""")[1:],
                         ["a,35,58", "b,24,58"])

    def test_followers_of_most_recent_lose_no_row(self):
        follow = """CREATE CONTINUOUS VIEW tail AS
                    SELECT count(*) FROM MOST_RECENT(DATA => t, TIMECOL => 'time', ROWS => 1);"""
        self.sql(f"{TABLE} INSERT INTO t {rows(0, 9)}; {follow}")
        self.create({"total": QUERIES["total"]})
        for sql in ["ALTER TABLE t SET (ttl = '1 day')", "DELETE FROM t", "UPDATE t SET v = 1",
                    "ALTER TABLE t DROP PARTITIONS BEFORE '2021-01-01'", "TRUNCATE t"]:
            with self.subTest(sql):
                self.assertRegex(self.error(sql), '"tail".* follows')
        self.sql("DROP VIEW tail; ALTER TABLE t SET (ttl = '100 years')")
        self.assertIn("its ttl removes rows", self.error(follow))
        self.assertEqual(self.sql("SELECT count(*) FROM t")[1:], ["9"])

    def test_a_database_of_format_1_takes_both(self):
        shutil.copytree(support.ROOT / "tests/formats/1/db", self.folder / "db")
        queries = {"daily": """SELECT date(time), device, avg(temperature), count(*)
                               FROM sensors GROUP BY 1, 2"""}
        self.create(queries)
        self.sql("UPDATE sensors SET temperature = temperature + 1 WHERE device = 'boiler'")
        self.check(queries)
        before = self.sql("SELECT * FROM daily WHERE date IS NOT NULL")
        self.assertEqual(self.sql("""ALTER TABLE sensors SET (ttl = '1 day');
                                     SELECT count(time) FROM sensors""")[1:], ["0"])
        self.assertEqual(self.sql("SELECT * FROM daily WHERE date IS NOT NULL"), before)
        self.assertGreater(len(before), 1)


@pg_support.needs_psql
class Served(Database):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.server.run(TABLE)

    def test_a_server_applies_a_ttl_by_itself(self):
        self.server.run(f"""ALTER TABLE t SET (ttl = '30 days');
                            CREATE CONTINUOUS VIEW total AS SELECT count(*) FROM t;
                            INSERT INTO t VALUES (now(), 'a', 1, 1); INSERT INTO t {rows(0, 99)}""")
        wait_until(lambda: self.sql("SELECT count(*) FROM t")[1:] == ["1"], "retention")
        self.assertEqual(self.sql("SELECT * FROM total")[1:], ["100"])

    def test_rollups_made_beside_writers_count_each_row_once(self):
        self.server.run(f"INSERT INTO t {rows(0, 70000)}")
        queries = {f"{name}{n}": QUERIES[name] for n in range(4) for name in ("hourly", "total")}
        rng = random.Random(3)
        scripts = [[f"INSERT INTO t {rows(n * i, 20)}" for i in range(150)] for n in (20, 30)]
        scripts.append([change(rng) for _ in range(16)])
        scripts.append([f"CREATE CONTINUOUS VIEW {name} AS {query}"
                        for name, query in queries.items()])
        with concurrent.futures.ThreadPoolExecutor(len(scripts)) as pool:
            list(pool.map(self.server.run, (";\n".join(script) for script in scripts)))
        self.check(queries)
