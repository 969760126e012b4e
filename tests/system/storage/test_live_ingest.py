"""A table that takes small writes for long: its files, bytes and pages stay few."""

import fcntl
import http.client
import random
import threading

import support
from cluster_support import ClusterTest
from http_support import Server, wait_for

DB = ("--db", "db")
DAY = 86_400
FIRST_TABLE_LOCK = (1 << 62) + (1 << 61) + 2
TABLE = ("CREATE TABLE t (time BIGINT, device STRING, value DOUBLE) DISTRIBUTED BY (device) "
         f"PARTITION BY RANGE (time) EVERY ({DAY}) ORDER BY (device, time)")
HEADER = "time,device,value\n"
SAMPLE = "SELECT * FROM LTTB(DATA => t PARTITION BY device, TIMECOL => 'time', N => 20)"


def batch(number, rows=100, devices=100, late=0):
    """Rows that follow those of the batch before, but for a share of late ones."""
    chance = random.Random(number)
    lines = []
    for row in range(number * rows, (number + 1) * rows):
        time = row // devices
        time = chance.randrange(time + 1) if chance.random() < late else time
        lines.append(f"{time},d{row % devices},{chance.randrange(-999, 999) / 8}\n")
    return "".join(lines)


class LiveTest(ClusterTest):
    def files(self, db="db", under=""):
        return [path for path in (self.folder / db / under).rglob("*") if path.is_file()]

    def disk_bytes(self, db="db"):
        """Of the segment files, less their holes."""
        return sum(path.stat().st_blocks * 512 for path in self.files(db, "segments"))

    def segments(self):
        return {row[0] for row in self.query("SELECT DISTINCT segment FROM zone_maps(t)", *DB)[1:]}

    def pages_read(self, sql, *flags):
        return support.stats_of(self.succeed("query", "--stats", *flags, sql))["pages_read"]

    def serve(self, *flags):
        return Server("serve", *DB, "--http", "127.0.0.1:0", *flags, cwd=self.folder)

    def post(self, connection, rows):
        connection.request("POST", "/v1/tables/t", HEADER + rows, {"Content-Type": "text/csv"})
        response = connection.getresponse()
        text = response.read()
        self.assertEqual(response.status, 200, text)

    def load_at_once(self, batches):
        self.write("all.csv", HEADER + "".join(batches))
        self.query(f"{TABLE}; COPY t FROM 'all.csv'; OPTIMIZE TABLE t", "--db", "once")


class SmallWrites(LiveTest):
    BATCHES = 2000

    def check_like_one_load(self, batches):
        self.load_at_once(batches)
        self.assertLess(len(self.files()), 40)
        self.assertLess(self.disk_bytes(), 1.5 * self.disk_bytes("once"))
        everything = "SELECT * FROM t ORDER BY device, time, value"
        self.assertEqual(self.query(everything, *DB), self.query(everything, "--db", "once"))
        self.query("CHECK TABLE t", *DB)

    def test_posts_make_few_files(self):
        batches = [batch(n, late=0.01) for n in range(self.BATCHES)]
        self.query(TABLE, *DB)
        with self.serve() as server:
            connection = server.connect()
            self.addCleanup(connection.close)
            for rows in batches:
                self.post(connection, rows)
        self.check_like_one_load(batches)

    def test_copies_without_a_server_make_few_files(self):
        batches = [batch(n, late=0.01) for n in range(self.BATCHES)]
        for n, rows in enumerate(batches):
            self.write(f"{n}.csv", HEADER + rows)
        self.query(";".join([TABLE] + [f"COPY t FROM '{n}.csv'" for n in range(self.BATCHES)]), *DB)
        self.check_like_one_load(batches)
        runs = self.query("SELECT count(DISTINCT segment) FROM zone_maps(t) WHERE shard = 0 "
                          "AND segment NOT LIKE 'memtable%'", *DB)
        self.assertLessEqual(int(runs[1][0]), 6)

    def test_a_small_write_from_any_source_makes_no_file(self):
        self.write("a.csv", HEADER + batch(0))
        self.write("a.jsonl", '{"time": 1, "device": "d", "value": 2}\n')
        self.query(f"{TABLE}; COPY t FROM 'a.csv'; COPY t FROM 'a.jsonl';"
                   "INSERT INTO t SELECT * FROM t; COPY t FROM '-';"
                   "INSERT INTO t VALUES " + ", ".join(["(1, 'd', 1)"] * 2000), *DB,
                   stdin=HEADER + batch(1))
        self.assertEqual(self.query("SELECT count(*) FROM t", *DB)[1], ["2302"])
        self.assertEqual(self.files(under="segments"), [])

    def test_rows_over_many_partitions_flush_into_few_files_under_a_timeout(self):
        self.query(f"{TABLE}; CREATE TABLE other (n INT)", *DB)
        inserts = ["INSERT INTO t VALUES " + ",".join(f"({day * DAY},'d{n}',1)"
                                                      for day in range(1000)) for n in range(66)]
        for first in range(0, 66, 6):
            self.query(";".join(inserts[first:first + 6]), *DB, "--timeout", "60s")
        self.assertLess(len(self.files()), 100)
        before = set(self.files(under="segments"))
        self.query("INSERT INTO other VALUES (1)", *DB, "--timeout", "60s")
        self.assertEqual(set(self.files(under="segments")), before)
        self.assertEqual(self.query("SELECT count(*), sum(value) FROM t", *DB)[1], ["66000"] * 2)

    def test_a_table_without_clauses_keeps_the_order_of_loading(self):
        sizes = [3, 20_000, 5, 9000, 9000, 1, 9000, 9000, 70_000, 9000, 9000, 2, 9000, 9000, 40]
        script, first = ["CREATE TABLE t (n BIGINT)"], 0
        for i, size in enumerate(sizes):
            self.write(f"{i}.csv", "n\n" + "".join(f"{n}\n" for n in range(first, first + size)))
            copy = f"COPY t FROM '{i}.csv'"
            script.append(f"BEGIN; {copy}; COMMIT" if i % 4 == 0 else copy)
            first += size
        expected = [["n"]] + [[str(n)] for n in range(first)]
        self.assertTrue(self.query(";".join(script + ["SELECT * FROM t"]), *DB) == expected)
        self.assertTrue(self.query("OPTIMIZE TABLE t; SELECT * FROM t", *DB) == expected)


class Reading(LiveTest):
    def test_a_query_of_one_day_needs_no_memory_for_the_others(self):
        """The entries of all the segments together do not fit in the limit."""
        columns = [f"c{i}" for i in range(30)]
        self.write("a.csv", "time,device\n" + "".join(
            f"{day * DAY},d{n}\n" for day in range(365) for n in range(64)))
        self.query(TABLE.replace("value DOUBLE", ", ".join(f"{c} STRING" for c in columns)) +
                   "; INSERT INTO t SELECT time, device, " + ", ".join(["device"] * 30) +
                   " FROM 'a.csv'", *DB)
        small = (*DB, "--memory-limit", "8MiB")
        last_day = f"SELECT c7 FROM t WHERE device = 'd3' AND time >= {364 * DAY}"
        self.assertEqual(self.query(last_day, *small), [["c7"], ["d3"]])
        self.assertEqual(self.pages_read(last_day, *small), 3)
        self.assertIn("memory", self.refuse("query", *small, "SELECT min(c7) FROM t"))

    def test_rows_in_the_memtable_keep_the_fast_paths(self):
        self.load_at_once([batch(0, rows=300_000, devices=1)])
        once = ("--db", "once")
        before = self.pages_read(SAMPLE, *once)
        files = self.files("once")
        self.query("INSERT INTO t VALUES (300000, 'd0', 1e6), (1500, 'd0', -1e6)", *once)
        totals = "SELECT count(*), max(time), min(value) FROM t"
        self.assertEqual(self.query(totals, *once)[1], ["300002", "300000", "-1000000"])
        self.assertEqual(self.pages_read(totals, *once), 0)
        self.assertLess(self.pages_read(SAMPLE, *once), before + 20)
        self.assertEqual(self.query(SAMPLE, *once),
                         self.query(f"SET enable_page_statistics = off; {SAMPLE}", *once))
        self.assertEqual(self.files("once"), files)

    def test_workers_read_the_memtable_without_a_flush(self):
        self.write("a.csv", HEADER + batch(0, rows=40_000, devices=7))
        self.query(f"{TABLE}; COPY t FROM 'a.csv'", *DB)
        files = self.files(under="segments")
        cluster = self.new_cluster(2).start()
        pairs = [f"INSERT INTO t VALUES ({n * 997}, 'd{n % 9}', {n}); SELECT count(value) FROM t "
                 "WHERE value * 0 = 0" for n in range(20)]
        self.assertEqual(self.query(";".join(pairs), *DB, *cluster.flags)[1::2],
                         [[str(40_001 + n)] for n in range(20)])
        for sql in (SAMPLE, "SELECT * FROM t", "SELECT * FROM t WHERE device = 'd8'",
                    "SELECT time % 3, sum(value) FROM t GROUP BY 1 ORDER BY 1",
                    "SELECT device, sum(value) FROM t GROUP BY 1 ORDER BY 1"):
            self.assertTrue(self.query(sql, *DB, *cluster.flags) == self.query(sql, *DB), sql)
        self.assertEqual(self.files(under="segments"), files)

    def test_a_memtable_that_no_plan_can_carry_is_still_read(self):
        columns = ", ".join(f"c{i} SMALLINT" for i in range(250))
        self.query(TABLE.replace("value DOUBLE", columns) + "; INSERT INTO t (time) VALUES (0);"
                   "OPTIMIZE TABLE t", *DB)
        days = ",".join(f"({day * DAY}, {day})" for day in range(900))
        with open(self.folder / "db/claims", "r+b") as claims:
            # Every table's flush lock, as if another process were slow to flush.
            fcntl.lockf(claims, fcntl.LOCK_EX, 1 << 40, FIRST_TABLE_LOCK)
            self.query(f"INSERT INTO t (time, c7) VALUES {days}", *DB)
        self.assertEqual(len(self.files(under="segments")), 1)
        self.assertEqual(self.query("SELECT sum(c7) FROM t", *DB, "--workers", 2)[1], ["404550"])


class Compaction(LiveTest):
    def test_optimize_rewrites_only_what_is_not_merged(self):
        self.write("a.csv", HEADER + "".join(
            f"{row * 7 % (3 * DAY)},d{row % 50},{row}\n" for row in range(100_000)))
        self.query(f"{TABLE}; COPY t FROM 'a.csv'; COPY t FROM 'a.csv'; OPTIMIZE TABLE t", *DB)
        merged, files = self.segments(), self.files(under="segments")
        self.query("OPTIMIZE TABLE t", *DB)
        self.assertEqual((self.segments(), self.files(under="segments")), (merged, files))
        self.query("INSERT INTO t VALUES (5, 'd1', 0); OPTIMIZE TABLE t", *DB)
        self.assertEqual(len(self.segments() - merged), 1)
        self.assertEqual(len(self.segments()), len(merged))

    def test_a_server_restores_page_statistics_after_overlapping_loads(self):
        table = "CREATE TABLE t (time BIGINT, device STRING, value DOUBLE) ORDER BY (device, time)"
        loads = [HEADER + "".join(f"{4 * row + n},d,{int(row % 9973 == n)}\n"
                                  for row in range(70_000))
                 for n in range(4)]
        self.query(table, *DB)
        with self.serve() as server:
            connection = server.connect()
            self.addCleanup(connection.close)
            for n, rows in enumerate(loads):
                self.post(connection, rows.removeprefix(HEADER))
                if n == 2:
                    overlapping = self.pages_read(SAMPLE, *DB)
            wait_for(lambda: len(self.segments()) == 1 and len(self.files(under="segments")) == 1)
        self.assertLess(self.pages_read(SAMPLE, *DB), overlapping / 2)

    def test_every_acknowledged_row_survives_kills_once(self):
        """A small budget makes a flush of every few batches, and so compaction too."""
        self.query(TABLE, *DB)
        acknowledged, sent = set(), iter(range(1 << 30))
        chance = random.Random(5)

        def write(server):
            connection = server.connect()
            try:
                while True:
                    number = next(sent)
                    self.post(connection, "".join(
                        f"{row * 61 + number},d{row % 20},{number}\n" for row in range(3000)))
                    acknowledged.add(number)
            except (OSError, http.client.HTTPException):
                connection.close()

        for _ in range(6):
            server = self.serve("--memory-limit", "64MiB")
            self.addCleanup(server.output.close)
            self.addCleanup(server.process.kill)
            writers = [threading.Thread(target=write, args=[server]) for _ in range(3)]
            goal = len(acknowledged) + chance.randrange(40, 120)
            for writer in writers:
                writer.start()
            wait_for(lambda: len(acknowledged) >= goal, 600)
            server.process.kill()
            server.process.wait()
            for writer in writers:
                writer.join()
            counts = dict(self.query("SELECT value, count(*) FROM t GROUP BY 1", *DB)[1:])
            self.assertEqual(set(counts.values()), {"3000"})
            self.assertLessEqual(acknowledged, set(map(int, counts)))
        self.query("CHECK TABLE t", *DB)
