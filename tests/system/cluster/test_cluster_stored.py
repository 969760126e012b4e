"""Stored tables on workers: who reads which shard, and that no bit or count changes."""

import re

import support
from cluster_support import HEADER, ClusterTest, lttb, readings, sampled
from relay import Relay

COLUMNS = "(time BIGINT, device STRING, value DOUBLE)"
ROWS = 30000
DB = ("--db", "db")
TABLES = {
    "keyed": "DISTRIBUTED BY (device) PARTITION BY RANGE (time) EVERY (10000) ORDER BY (time)",
    "pairs": "DISTRIBUTED BY (value, device) SHARDS 5",
    "single": "DISTRIBUTED BY (device) SHARDS 1",
    "anywhere": "DISTRIBUTED RANDOMLY",
}
UNSHUFFLED = [
    sampled("keyed"),
    sampled("(SELECT value * 2 AS v, device, time FROM keyed WHERE time > 15000)"),
    "SELECT * FROM MOST_RECENT(DATA => keyed PARTITION BY device, TIMECOL => 'time', ROWS => 3)",
    "SELECT time % 3, device, sum(value), count(*) FROM keyed GROUP BY 1, 2 HAVING max(value) > 0",
    "SELECT device, count(DISTINCT value) FROM keyed GROUP BY 1",
    "SELECT device, time % 2, count(*) FROM keyed GROUP BY device, ROLLUP (time % 2)",
    "SELECT count(*) FROM keyed GROUP BY device",
    f"SELECT device, max(value) FROM {lttb('keyed')} GROUP BY device",
    "SELECT device, value, min(time) FROM pairs GROUP BY 1, 2",
]
SHUFFLED = [
    "SELECT time % 3, sum(value) FROM keyed GROUP BY 1",
    "SELECT device, count(*) FROM keyed GROUP BY ROLLUP (device)",
    "SELECT device, count(*) FROM (SELECT length(device) AS device FROM keyed) GROUP BY 1",
    sampled("(SELECT * FROM keyed UNION ALL SELECT * FROM keyed)"),
    sampled("pairs"),
    sampled("single"),
    sampled("anywhere"),
]
COLLECTED = [
    "SELECT * FROM keyed",
    "SELECT * FROM anywhere WHERE time BETWEEN 100 AND 25000",
    "SELECT * FROM keyed WHERE time > 20000 ORDER BY -value LIMIT 300",
    "SELECT * FROM single UNION ALL SELECT * FROM 'a.csv'",
]
ON_ONE_WORKER = [
    "SELECT * FROM keyed WHERE device = 'd3'",
    "SELECT * FROM single WHERE device = 'd3'",
    "SELECT * FROM pairs WHERE device = 'd3' AND value = 1",
    "SELECT time % 5, avg(value) FROM keyed WHERE device = 'd3' GROUP BY 1",
    "SELECT count(*) FROM keyed WHERE device = 'absent'",
    "SELECT count(*) FROM keyed WHERE time < 0",
    """SELECT time % 5, sum(x) FROM (SELECT * FROM keyed WHERE device = 'd3')
       CROSS JOIN (SELECT 2 AS x) GROUP BY 1""",
    sampled("(SELECT * FROM keyed WHERE device = 'd4')"),
    "SELECT * FROM LTTB((SELECT time, value FROM anywhere), 'time', 9)",
]


class Stored(ClusterTest):
    def setUp(self):
        super().setUp()
        self.write("a.csv", HEADER + "".join(readings(ROWS, devices=60)))

    def loading(self, *names):
        return "".join(f"CREATE TABLE {name} {COLUMNS} {TABLES[name]}; COPY {name} FROM 'a.csv';"
                       for name in names)

    def plans(self, queries, *flags):
        script = "".join(f"SELECT 1 AS next; EXPLAIN {sql};" for sql in queries)
        text = self.succeed("query", *DB, *flags, script).stdout
        plans = re.split(r"(?m)^next\n1\n", text)[1:]
        self.assertEqual(len(plans), len(queries), text)
        return plans

    def assert_as_alone(self, sql, *flags):
        alone, spread = (self.succeed("query", *DB, "--stats", *f, sql) for f in ((), flags))
        self.assertTrue(alone.stdout == spread.stdout)
        alone, spread = support.stats_of(alone), support.stats_of(spread)
        self.assertEqual(spread["pages_total"], alone["pages_total"])
        return alone, spread

    def test_each_kind_of_stage_gives_the_rows_of_one_process(self):
        self.query(self.loading(*TABLES), *DB)
        flags = ("--workers", 3, "--verify")
        for queries, stage in (
            (UNSHUFFLED, r"merge by .* from fragments w1, w2, w3 without a shuffle"),
            (SHUFFLED, r"Shuffle by .* from fragments w1, w2, w3\b"),
            (COLLECTED, r"collect from fragments w1, w2, w3\n"),
            (ON_ONE_WORKER, r"from fragments w\d(?!,)"),
        ):
            for sql, plan in zip(queries, self.plans(queries, *flags)):
                self.assertRegex(plan, stage, sql)
            alone, spread = self.assert_as_alone(";".join(queries), *flags)
            if queries is not SHUFFLED:
                self.assertEqual(spread["bytes_shuffled"], 0)
                self.assertEqual(spread["pages_read"], alone["pages_read"])
                self.assertLess(spread["pages_read"], spread["pages_total"])
        self.assert_as_alone(";".join(["SET enable_pruning = off", *ON_ONE_WORKER]), *flags)
        # Each worker finds its own cutoff, so the pages read differ.
        self.assert_as_alone("SELECT * FROM keyed WHERE time > 20000 ORDER BY value LIMIT 300",
                             *flags)

    def test_temporary_tables_are_filled_and_read_by_workers(self):
        sql = f"""{self.loading("keyed")} CREATE TABLE kept AS {sampled("keyed")};
                  INSERT INTO kept SELECT * FROM kept WHERE value > 0;
                  COPY kept TO 'kept.csv'; SELECT * FROM 'kept.csv'"""
        alone = self.succeed("query", sql).stdout
        (self.folder / "kept.csv").unlink()
        self.assertEqual(self.succeed("query", "--workers", 2, "--verify", sql).stdout, alone)
        sql = f"{self.loading('keyed')} EXPLAIN {sampled('keyed')}"
        self.assertIn("w1, w2 without a shuffle", self.succeed("query", "--workers", 2, sql).stdout)

    def test_workers_use_page_statistics(self):
        self.query(f"""CREATE TABLE t {COLUMNS} DISTRIBUTED BY (device) ORDER BY (device, time);
                       INSERT INTO t SELECT i, (i % 4)::text, sin(i / 9e4)
                       FROM generate_series(1, 400000) AS g(i)""", *DB)
        latest = "SELECT * FROM MOST_RECENT(DATA => t PARTITION BY device, TIMECOL => 'time', "
        for sql in (sampled("t", 4), latest + "ROWS => 3)"):
            alone, spread = self.assert_as_alone(sql, "--workers", 2)
            self.assertEqual(spread["pages_read"], alone["pages_read"])
            self.assertLess(spread["pages_read"], spread["pages_total"] / 4)

    def test_workers_read_only_the_segments_and_only_under_their_roots(self):
        self.query(self.loading("keyed"), *DB, "--segment-dir", "shared")
        self.query(self.loading("keyed"), "--db", "closed")
        cluster = self.new_cluster([{"roots": [self.folder / "shared"]}] * 2).start()
        self.assert_as_alone(sampled("keyed"), *cluster.flags)
        message = self.refuse("query", "--db", "closed", *cluster.flags, sampled("keyed"))
        self.assertRegex(message, "closed/segments/.* is outside the roots")
        temporary = "CREATE TABLE t AS SELECT 7 AS x; SELECT x FROM t"
        self.assertEqual(self.query(temporary, *cluster.flags)[-1], ["7"])

    def test_the_segments_move_only_with_their_files(self):
        self.query(self.loading("single"), *DB)
        elsewhere = (*DB, "--segment-dir", "shared")
        self.assertIn("keeps its segments in", self.refuse("query", *elsewhere, "SELECT 1"))
        (self.folder / "db/segments").rename(self.folder / "shared")
        for flags in (elsewhere, elsewhere, DB):
            self.assertEqual(self.query("SELECT sum(time) FROM single", *flags)[1],
                             [str(sum(range(ROWS)))])
        self.query("DROP TABLE single", *DB)
        self.assertEqual(list((self.folder / "shared").iterdir()), [])
        message = self.refuse("query", "--segment-dir", "shared", "SELECT 1", status=2)
        self.assertIn("needs --db", message)

    def test_a_damaged_segment_is_named(self):
        self.query(self.loading("keyed"), *DB)
        victim = min((self.folder / "db/segments").iterdir())
        victim.write_bytes(victim.read_bytes()[:-1])
        self.assertIn(victim.name, self.refuse("query", *DB, "--workers", 2, sampled("keyed")))

    def test_the_shards_of_a_lost_worker_are_read_by_others(self):
        self.query(self.loading("keyed"), *DB)
        sql = sampled("keyed", ROWS)
        cluster = self.new_cluster(3).start("--threads", 1)
        victim = cluster.workers[2]
        relay = cluster.enter_context(Relay(victim.shuffle_port, 2000))
        victim.settings["shuffle"] = relay.address
        cluster.write()
        query = self.begin("query", *DB, *cluster.flags, "--stats", sql)
        relay.wait_until_holding()
        victim.kill()
        done = self.end(query)
        alone = self.succeed("query", *DB, "--stats", sql)
        self.assertTrue(done.stdout == alone.stdout)
        stats = support.stats_of(done)
        self.assertEqual((stats["retries"], stats["pages_total"]),
                         (1, support.stats_of(alone)["pages_total"]))

    def test_a_plan_lists_only_the_segments_that_may_match(self):
        self.write("b.csv", "time\n" + "".join(f"{time}\n" for time in range(180)))
        wide = ", ".join(f"'{'x' * 500}' AS c{i}" for i in range(100))
        sql = f"""CREATE TABLE t PARTITION BY RANGE (time) EVERY (1)
                  AS SELECT time, {wide} FROM 'b.csv';
                  SELECT time FROM t WHERE time = 77; SELECT time FROM t"""
        done = support.run("query", "--workers", 1, sql, cwd=self.folder)
        self.assertEqual((done.returncode, done.stdout.split()[-1:]), (1, ["77"]), done.stderr)
        self.assertRegex(done.stderr, r"a message may take only 16.*\n.*OPTIMIZE TABLE")
