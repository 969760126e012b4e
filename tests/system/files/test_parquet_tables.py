"""Parquet wherever a file is read. The values of real writers are in python/test_parquet.py."""

import os
from datetime import datetime, timedelta
from unittest import mock

import s3_support
import support
from cluster_support import ClusterTest
from http_support import Server
from parquet_support import (BYTE_ARRAY, DOUBLE, INT32, INT64, UTF8, build, counted, field, pack,
                             page, readings)

SAMPLE = "SELECT * FROM LTTB(DATA => {} PARTITION BY device, TIMECOL => 'time', N => 20)"


def as_csv(first, count):
    return "time,device,value\n" + "".join(
        f"{datetime(1970, 1, 1) + timedelta(seconds=i)}+00:00,d{i % 3},{i * 7 % 101}\n"
        for i in range(first, first + count))


def one_column(physical, body, count=1, converted=None):
    return build([field("x", physical, converted=converted)], [(count, [page(count, body)])])


class ParquetTables(ClusterTest):
    def setUp(self):
        super().setUp()
        self.content = self.write("r.parquet", readings(0, 3000)).read_bytes()
        self.rows = support.parse_csv(as_csv(0, 3000))

    def test_every_way_to_name_a_file(self):
        self.write("no_extension", self.content)
        for sql, flags in [
            ("SELECT * FROM 'r.parquet'", ()),
            ("SELECT * FROM 'no_extension'", ()),
            ("SELECT * FROM read_parquet('no_extension')", ()),
            ("SELECT * FROM '-'", ()),
            ("SELECT * FROM read_parquet('-')", ()),
            ("SELECT * FROM t", ("--table", "t=r.parquet", "--separator", ";")),
            ("CREATE EXTERNAL TABLE t LOCATION '*.parquet'; SELECT * FROM t", ()),
            ("CREATE TABLE t (time TIMESTAMPTZ, device STRING, value REAL); "
             "COPY t FROM 'r.parquet'; SELECT * FROM t ORDER BY time", ("--db", "db")),
        ]:
            with self.subTest(sql):
                self.assertEqual(self.query(sql, *flags, stdin=self.content), self.rows)

    def test_short_commands_agree_with_csv(self):
        self.write("r.csv", as_csv(0, 3000))
        for command in ["lttb", "-n", 20], ["m4", "-w", 10]:
            parquet, text = (self.succeed(*command, name, "--by", "device").stdout
                             for name in ("r.parquet", "r.csv"))
            self.assertEqual(parquet, text)
            self.assertGreater(parquet.count("\n"), 20)

    def test_explore_and_a_stream(self):
        with Server("explore", "--spill-dir", self.folder, "r.parquet", cwd=self.folder) as server:
            self.assertEqual(server.rows("SELECT max(value), count(*)::INT FROM r"), [[100, 3000]])
        self.assertEqual(self.query("""
            CREATE STREAM s (time TIMESTAMPTZ, device STRING, value DOUBLE);
            CREATE CONTINUOUS VIEW v AS SELECT count(*) FROM s;
            COPY s FROM '-'; SELECT * FROM v""", "--db", "db", stdin=self.content)[1], ["3000"])

    def test_a_body_of_http(self):
        with Server("serve", "--db", "db", "--http", 0, cwd=self.folder) as server:
            server.post("CREATE TABLE t (value DOUBLE, time TIMESTAMPTZ, device STRING)")
            headers = {"Content-Type": "application/vnd.apache.parquet"}
            for body, status in (self.content[:-1], 400), (self.content, 200):
                self.assertEqual(server.request("POST", "/v1/tables/t", body, headers).status,
                                 status)
            self.assertEqual(server.rows("SELECT max(value), count(*)::INT FROM t"), [[100, 3000]])

    def test_a_folder_of_spark_with_columns_in_any_order(self):
        self.write("out/part-0.snappy.parquet", readings(0, 1700))
        self.write("out/part-1.parquet", readings(1700, 1300, names=("value", "time", "device")))
        self.write("out/part-2.parquet", readings(0, 0))
        self.write("out/_SUCCESS", "")
        self.write("out/.part-1.parquet.crc", "crc")
        for table in "'out/*'", "'out/*.parquet'", "read_parquet('out/{.p,}*')":
            self.assertEqual(self.query(f"SELECT * FROM {table}"), self.rows)

    def test_a_folder_of_spark_that_the_shell_expanded(self):
        self.write("out/_SUCCESS", "")
        self.write("out/part-0.parquet", self.content)
        self.write("_alone", self.content)
        expected = self.succeed("lttb", "r.parquet", "--by", "device").stdout
        for files in (["out/_SUCCESS", "out/part-0.parquet"],
                      ["out/part-0.parquet", "out/_SUCCESS"], ["_alone"]):
            self.assertEqual(self.succeed("lttb", *files, "--by", "device").stdout, expected)

    def test_union_by_name_holds_for_a_pipe_as_for_a_file(self):
        sql = ("CREATE EXTERNAL TABLE t (value DOUBLE, absent BIGINT) LOCATION '{}'; "
               "SELECT count(value), count(absent) FROM t")
        for location in "r.parquet", "-":
            rows = self.query(sql.format(location), "--union-by-name", stdin=self.content)
            self.assertEqual(rows[1:], [["3000", "0"]])

    def test_files_share_the_widest_type_or_a_declared_one(self):
        self.write("a1.parquet", one_column(INT32, pack("i", [7])))
        self.write("a2.parquet", one_column(INT64, pack("q", [2**40])))
        self.write("b.parquet", one_column(BYTE_ARRAY, counted(b"12")))
        self.assertEqual(self.query("SELECT * FROM 'a?.parquet' WHERE x > 6"),
                         [["x"], ["7"], [str(2**40)]])
        self.assertIn('column "x" is BYTEA in b.parquet, but BIGINT',
                      self.refuse("query", "SELECT * FROM '[ab]*.parquet'"))
        declared = "CREATE EXTERNAL TABLE t (X {}) LOCATION '{}'; SELECT * FROM t"
        self.assertEqual(self.query(declared.format("STRING", "[ab]*.parquet"))[1:],
                         [["7"], [str(2**40)], ["12"]])
        self.assertIn("a2.parquet, row group 1, column x",
                      self.refuse("query", declared.format("INTEGER", "a?.parquet")))
        self.assertIn("cannot be cast", self.refuse("query", declared.format("DATE", "a1.parquet")))

    def test_no_column_is_dropped_in_silence(self):
        self.write("q.parquet", readings(0, 10, names=("time", "value")))
        self.write("s.csv", as_csv(0, 10))
        for sql, message in [
            ("SELECT * FROM '?.parquet'", 'r.parquet has a column "device", which q.parquet lacks'),
            ("SELECT * FROM read_parquet('r.parquet', 'q.parquet')", 'has no column "device"'),
            ("CREATE TABLE t (time TIMESTAMPTZ, value DOUBLE); COPY t FROM 'r.parquet'",
             'has a column "device", which "t" lacks'),
            ("SELECT * FROM '[rs].*'", "s.csv"),
            ("SELECT * FROM read_csv('r.parquet')", "read_parquet"),
            ("SELECT * FROM read_parquet('r.parquet', skip => 1)", "skip does not apply"),
        ]:
            self.assertIn(message, self.refuse("query", "--db", "db", sql))

    def scanned(self, sql, *flags):
        done = self.succeed("query", "--stats", *flags, sql)
        return support.parse_csv(done.stdout)[1], support.stats_of(done)["rows_scanned"]

    def test_row_groups_are_skipped_by_their_bounds(self):
        sql = "SELECT count(*) FROM 'r.parquet' WHERE time >= '1970-01-01 00:40:00+00'"
        self.assertEqual(self.scanned(sql), (["600"], 1000))
        self.assertEqual(self.scanned(sql, "--workers", 2), (["600"], 1000))

    def test_bounds_that_cannot_be_trusted_skip_nothing(self):
        nan = float("nan")
        for name, physical, converted, body, bounds, where in [
            ("NaN is left out", DOUBLE, None, pack("d", [1, nan]),
             {5: pack("d", [1]), 6: pack("d", [1])}, "x > 5"),
            ("NaN is a bound", DOUBLE, None, pack("d", [nan, 1]),
             {5: pack("d", [nan]), 6: pack("d", [nan])}, "x < 5"),
            ("signed text", BYTE_ARRAY, UTF8, counted("é".encode()) + counted(b"a"),
             {1: b"a", 2: "é".encode()}, "x = 'a'"),
            ("signed numbers", INT32, 13, pack("i", [-1, 1]),
             {1: pack("i", [1]), 2: pack("i", [-1])}, "x = 1"),
        ]:
            with self.subTest(name):
                self.write("x.parquet", build([field("x", physical, converted=converted)],
                                              [(2, [(page(2, body), {12: bounds})])],
                                              footer={7: [{1: {}}]}))
                self.assertEqual(self.scanned(f"SELECT count(*) FROM 'x.parquet' WHERE {where}"),
                                 (["1"], 2))

    def test_one_large_row_group_is_split_and_read_in_little_memory(self):
        rows, step = 4_000_000, 50_000
        pages = b"".join(page(step, pack("q", [at]) * step) for at in range(0, rows, step))
        self.write("big.parquet", build([field("x", INT64)], [(rows, [pages])]))
        sql = "SELECT count(*), sum(x) FROM 'big.parquet'"
        wanted = [str(rows), str(sum(range(0, rows, step)) * step)], rows
        self.assertEqual(self.scanned(sql, "--threads", 2, "--memory-limit", "16MiB"), wanted)
        self.assertEqual(self.scanned(sql, "--workers", 3), wanted)

    def test_a_copy_larger_than_memory_keeps_its_order_without_spilling(self):
        rows = range(600_000)
        self.write("n.csv", "n,note\n" + "".join(f"{n},reading number {n}\n" for n in rows))
        flags = "--threads", 4, "--memory-limit", "32MiB", "--spill-dir", "/proc"
        for condition, wanted in ("true", rows), ("n % 50000 = 7", rows[7::50_000]), ("n < 0", ()):
            self.query(f"COPY (SELECT * FROM 'n.csv' WHERE {condition}) TO 'n.parquet'", *flags)
            found = self.query("SELECT n FROM 'n.parquet'")[1:]
            self.assertTrue(found == [[str(n)] for n in wanted], condition)

    def test_a_copy_starts_again_for_a_late_type_and_fails_without_a_trace(self):
        numbers = "n\n" + "".join(f"{n}\n" for n in range(900_000))
        self.write("n.csv", numbers.replace("\n612345\n", "\n0.5\n"))
        self.query("COPY (SELECT * FROM 'n.csv') TO 'n.parquet'", "--threads", 4)
        self.assertEqual(self.query("SELECT count(*), min(n) FROM 'n.parquet' WHERE n > 0")[1],
                         ["899999", "0.5"])
        before = (self.folder / "n.parquet").read_bytes()
        failing = "COPY (SELECT 1 / (n::INT - 800000) FROM 'n.csv') TO 'n.parquet'"
        self.assertIn("division by zero", self.refuse("query", failing, "--threads", 4))
        self.assertEqual((self.folder / "n.parquet").read_bytes(), before)

    def test_workers_share_files_or_hold_shards(self):
        self.write("w0/a.parquet", readings(0, 1700))
        self.write("w1/a.parquet", readings(1700, 1300, names=("value", "time", "device")))
        self.write("w2/_SUCCESS", "")
        cluster = self.new_cluster([{"tables": {"t": f"w{i}/*"}} for i in range(3)]).start()
        wanted = self.query(SAMPLE.format("'r.parquet'"))
        for table in "t", "'w?/*.parquet'":
            self.assertEqual(self.query(SAMPLE.format(table), *cluster.flags), wanted)

    def test_objects_are_read_by_ranges(self):
        store = self.enterContext(s3_support.Mock())
        self.enterContext(mock.patch.dict(os.environ, store.env))
        for i in range(5):
            store.objects[f"parts/{i}.parquet"] = readings(600 * i, 600)
        store.objects.update({"parts/_SUCCESS": b"", "parts/.0.parquet.crc": b"crc\0\xff\0"})
        self.assertEqual(self.query("SELECT * FROM 's3://lake/parts/*'"), self.rows)

        rows, sent = 100_000, []
        groups = [(rows, [(page(rows, value * rows), {12: {5: value, 6: value}})] * 4)
                  for value in (pack("q", [i]) for i in range(3))]
        store.objects["wide.parquet"] = build([field(name, INT64) for name in "abcd"], groups)
        store.fault = lambda request: sent.append(request.last - request.first)
        self.assertEqual(self.query("SELECT sum(b) FROM 's3://lake/wide.parquet' WHERE a = 2")[1],
                         [str(2 * rows)])
        self.assertLess(sum(sent), 3 * 8 * rows)
