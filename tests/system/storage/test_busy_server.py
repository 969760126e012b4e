"""A server's writers, readers, flushes, merges and checkpoints at once, beside another process."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import support
from http_support import Server

DB = ("--db", "db")
ROUNDS = 12 if support.SANITIZED else 40
SIZES = [3, 900, 40, 9000]  # small inserts commit in groups, and the largest makes its own files
SCHEMA = ("CREATE TABLE t (batch BIGINT, x BIGINT) DISTRIBUTED BY (x) SHARDS 2 ORDER BY (batch, x);"
          "CREATE STREAM s (batch BIGINT, x BIGINT);"
          "CREATE VIEW v AS SELECT batch, count(*) AS n FROM s GROUP BY batch")
COUNTS = {"t": "SELECT batch, count(DISTINCT x), count(*) FROM t GROUP BY batch",
          "s": "SELECT batch, n, n FROM v"}
# Its rows are logged and then dead, which calls for a checkpoint.
SCRATCH = ("CREATE TABLE scratch (text STRING); INSERT INTO scratch SELECT repeat('a', 1000) || x "
           "FROM generate_series(1, 400) AS x; DROP TABLE scratch")


def size_of(batch):
    return SIZES[batch % len(SIZES)]


class BusyServer(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.acknowledged = {"t": [], "s": []}
        self.batches = itertools.count()

    def command(self, sql):
        return self.query(sql, *DB)[1:]

    def write_batches(self, run, target, rounds):
        for batch in itertools.islice(self.batches, rounds):
            run(f"INSERT INTO {target} SELECT {batch}, x "
                f"FROM generate_series(1, {size_of(batch)}) AS x")
            self.acknowledged[target].append(batch)

    def check(self, run):
        """Each batch is whole or absent, and none that was acknowledged before is absent."""
        for target, sql in COUNTS.items():
            expected = set(self.acknowledged[target])
            found = {int(batch): (int(distinct), int(rows)) for batch, distinct, rows in run(sql)}
            self.assertEqual(found, {batch: (size_of(batch),) * 2
                                     for batch in expected | found.keys()})

    def test_every_reader_sees_each_acknowledged_row_once(self):
        self.command(SCHEMA)
        is_written = threading.Event()

        def repeat(work, argument):
            work(argument)
            while not is_written.wait(0.02):
                work(argument)

        with Server("serve", *DB, "--http", "127.0.0.1:0", "--threads", 2, "--memory-limit",
                    "128MiB", cwd=self.folder) as server, ThreadPoolExecutor(9) as pool:
            others = [pool.submit(repeat, *job) for job in [
                (self.check, server.rows), (self.check, self.command),
                (server.rows, "OPTIMIZE TABLE t"), (self.command, SCRATCH)]]
            try:
                writers = [pool.submit(self.write_batches, server.rows, target, ROUNDS)
                           for target in "ttss"]
                self.write_batches(self.command, "t", ROUNDS // 4)
                for writer in writers:
                    writer.result()
            finally:
                is_written.set()
            for other in others:
                other.result()
            self.check(server.rows)
        self.check(self.command)
        self.command("CHECK TABLE t")
