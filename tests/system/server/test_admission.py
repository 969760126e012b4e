"""Statements that compete for a server's memory. The tests wait for states that the metrics show,
and never for a time."""

import re
import struct
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import http_support
import pg_support
import support
from cluster_support import Cluster
from http_support import wait_for

MIB = 1 << 20
# Too large for the small pool, too small to spill from a large grant, and without an end.
ENDLESS = "SELECT n % 150000, count(*) FROM generate_series(1, 1000000000000000) AS n GROUP BY 1"
WIDE = "SELECT n, repeat('x', 200) || n AS text FROM generate_series(1, 150000) AS n"


def grouping(groups):
    """Each group has two rows, so it gives the row of `grouped`."""
    return ("SELECT count(*), min(c), max(c), sum(k) FROM (SELECT n / 2 AS k, count(*) AS c "
            f"FROM generate_series(0, {2 * groups - 1}) AS n GROUP BY 1) AS g")


def grouped(groups):
    return [[str(groups), "2", "2", str(groups * (groups - 1) // 2)]]


def kinds(messages):
    return "".join(kind for kind, _ in messages)


class Competing(support.TercetTest):
    def serve(self, mib, *flags):
        self.server = self.enterContext(http_support.Server(
            "serve", "--db", "db", "--pg", "0", "--http", "0", "--threads", 1, "--memory-limit",
            f"{mib}MiB", *flags, cwd=self.folder))
        found = wait_for(lambda: re.search(r"postgresql://.*:(\d+)\n", self.server.said()))
        self.pg = SimpleNamespace(port=int(found[1]))

    def connect(self):
        return self.enterContext(pg_support.Client(self.pg))

    def begin(self, sql):
        """Closing the connection cancels it."""
        connection = self.server.connect()
        self.addCleanup(connection.close)
        connection.request("POST", "/v1/query?format=csv", sql)
        return connection

    def await_metric(self, name, value):
        wait_for(lambda: self.server.metric(name) == value)

    def take_both_grants(self, *flags):
        self.serve(256, *flags)
        holders = [self.begin(ENDLESS) for _ in range(2)]
        self.await_metric("memory_grants", 2)
        return holders

    def assert_little_is_held(self, mib):
        self.assertEqual(self.server.metric("memory_grants"), 0)
        self.assertLess(self.server.metric("memory_used_bytes"), mib * MIB)


class Queueing(Competing):
    def test_twelve_large_groupings_all_succeed(self):
        self.serve(64)
        sizes = range(200000, 200012)
        with ThreadPoolExecutor(len(sizes)) as pool:
            self.assertEqual(list(pool.map(self.server.rows, map(grouping, sizes))),
                             list(map(grouped, sizes)))
        self.assert_little_is_held(1)

    def test_small_statements_and_writes_pass_large_ones(self):
        holders = self.take_both_grants()
        waiters = [self.begin(grouping(200000 + i)) for i in range(3)]
        self.await_metric("statements_waiting", 3)

        self.assertEqual(self.server.rows(grouping(1000)), grouped(1000))
        self.server.rows("CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (1);"
                         "INSERT INTO t SELECT n / 2 FROM generate_series(0, 399999) n GROUP BY 1")
        posted = self.server.request("POST", "/v1/tables/t", "n\n2\n", {"Content-Type": "text/csv"})
        self.assertEqual(posted.status, 200, posted.text)
        self.assertEqual(self.server.rows("SELECT count(*) FROM t"), [["200002"]])
        self.assertEqual(self.server.metric("statements_waiting"), 3)

        holders[0].close()
        for i, waiter in enumerate(waiters):
            self.assertEqual(support.parse_csv(waiter.getresponse().read().decode())[1:],
                             grouped(200000 + i))

    def test_a_wait_ends_at_the_timeout_or_when_the_client_leaves(self):
        self.take_both_grants()
        waiter = self.begin(grouping(200000))
        self.await_metric("statements_waiting", 1)
        late = self.server.post(f"SET statement_timeout = 300; {grouping(200000)}")
        self.assertEqual(late.status, 503)
        self.assertIn("timeout", late.text)
        waiter.close()
        self.await_metric("statements_waiting", 0)

    def test_a_join_keeps_its_limit_while_memory_is_short(self):
        holders = self.take_both_grants()
        join = ("SELECT count(*) FROM generate_series(1, 10) AS a "
                "JOIN generate_series(1, 1000000) AS b ON a = b")
        self.assertEqual(self.server.rows(f"CREATE TABLE t AS {join}; SELECT * FROM t"), [["10"]])
        waiter = self.begin(join)
        self.await_metric("statements_waiting", 1)
        holders[1].close()
        self.assertEqual(waiter.getresponse().read(), b"count\n10\n")

    def test_a_query_on_workers_starts_again(self):
        self.succeed("query", "--db", "db", f"CREATE TABLE t AS {WIDE}")
        holders = self.take_both_grants(*self.enterContext(Cluster(self.folder, 2)).start().flags)
        waiter = self.begin("SELECT text, count(*) FROM t GROUP BY 1")
        self.await_metric("statements_waiting", 1)
        self.assertEqual(self.server.rows("SELECT count(*) FROM t WHERE n % 2 = 0"), [["75000"]])
        holders[0].close()
        self.assertCountEqual(waiter.getresponse().read().decode().splitlines()[1:],
                              [f"{'x' * 200}{n},1" for n in range(1, 150001)])

    def test_a_query_that_cannot_spill_gets_half_and_no_more(self):
        self.serve(64)

        def text_of(mib):
            return self.server.post(
                f"SELECT length(repeat('x', n)) FROM (VALUES ({mib * MIB})) AS v (n)")

        self.assertIn(str(26 * MIB), text_of(26).text)
        refused = text_of(33)
        self.assertEqual(refused.status, 503)
        self.assertIn("memory limit of 32 MiB", refused.text)
        self.assert_little_is_held(1)


class SlowClients(Competing):
    def test_stalled_http_readers_leave_their_results_on_disk(self):
        self.serve(256)
        responses = [self.begin(WIDE).getresponse() for _ in range(4)]
        self.assert_little_is_held(4 * 6)
        self.assertEqual(self.server.rows(grouping(200000)), grouped(200000))
        self.assertEqual(responses[0].read().decode().splitlines(),
                         ["n,text", *(f"{n},{'x' * 200}{n}" for n in range(1, 150001))])

    def test_so_do_postgresql_readers_and_suspended_portals(self):
        self.serve(256)
        reader, copier, fetcher = self.connect(), self.connect(), self.connect()
        reader.send("Q", WIDE)
        copier.send("Q", f"COPY ({WIDE}) TO STDOUT (NULL 'none')")
        fetcher.query("BEGIN")
        fetcher.send("P", "", WIDE, bytes(2))
        fetcher.send("B", "", "", bytes(6))
        for _ in range(2):
            fetcher.send("E", "", struct.pack(">i", 2))
        fetcher.send("S")
        fetched = fetcher.until_ready()
        self.assertEqual(kinds(fetched), "12DDsDDs")
        self.assertTrue(fetched[-2][1].endswith(b"x4"))
        self.assertEqual((reader.read()[0], copier.read()[0]), ("T", "H"))
        self.assert_little_is_held(3 * 4)

    def test_a_stalled_reader_keeps_no_dropped_table(self):
        self.serve(256)
        self.server.rows(f"CREATE TABLE t AS {WIDE}")
        segments = self.folder / "db" / "segments"
        self.assertTrue(any(segments.iterdir()))
        response = self.begin("SELECT * FROM t").getresponse()
        self.server.rows("DROP TABLE t")
        wait_for(lambda: not any(segments.iterdir()))
        self.assertEqual(response.read().count(b"\n"), 150001)

    def test_an_idle_transaction_and_a_stalled_upload_hold_little(self):
        self.serve(256)
        self.server.rows("CREATE TABLE t (n BIGINT, text TEXT)")
        idle, uploader = self.connect(), self.connect()
        self.assertEqual(kinds(idle.query(f"BEGIN; INSERT INTO t {WIDE}")), "CC")
        uploader.send("Q", "COPY t FROM STDIN")
        for _ in range(20):
            uploader.send("d", (b"0\t" + b"y" * 997 + b"\n") * 1000)
        self.assert_little_is_held(12)
        uploader.send("c")
        self.assertEqual(kinds(uploader.until_ready() + idle.query("COMMIT")), "GCC")
        self.assertEqual(self.server.rows("SELECT count(*), sum(n) FROM t"),
                         [["170000", str(150000 * 150001 // 2)]])
