"""COPY FROM STDIN in PostgreSQL's binary format, from bytes that the tests pack themselves."""

import math
import struct
import sys
import time
import unittest

import pg_support
import support

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
    from psycopg import errors
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")

HEADER, TRAILER = b"PGCOPY\n\377\r\n" + bytes(9), b"\xff\xff"


def row(*cells):
    return struct.pack(">h", len(cells)) + b"".join(
        b"\xff" * 4 if cell is None else struct.pack(">i", len(cell)) + cell for cell in cells)


def int2(number):
    return struct.pack(">h", number)


class BinaryCopy(support.TercetTest):
    def serve(self, *flags):
        server = self.enterContext(pg_support.Server(self.folder, *flags))
        self.db, self.other = (
            self.enterContext(psycopg.connect(server.conninfo, autocommit=True)) for _ in "ab")

    def copy(self, target, data, options=""):
        with self.db.cursor().copy(f"COPY {target} FROM STDIN (FORMAT binary{options})") as copy:
            copy.write(HEADER + data + TRAILER)

    def rows(self, query):
        return self.other.execute(query).fetchall()

    def test_values_that_a_file_would_call_missing_are_kept(self):
        self.serve()
        self.db.execute("CREATE TABLE t (unlisted INT, v DOUBLE, s TEXT)")
        self.copy("t (s, v)", row(b"NA", struct.pack(">d", math.nan)) + row(b"", None)
                  + row(None, struct.pack(">d", -0.0)))
        self.assertEqual(repr(self.rows("SELECT * FROM t")),
                         "[(None, nan, 'NA'), (None, None, ''), (None, -0.0, None)]")

    def test_a_bad_value_is_named_or_skipped(self):
        self.serve()
        self.db.execute("CREATE TABLE t (a TINYINT NOT NULL, s TEXT)")
        good = row(int2(1), b"x")
        for bad, complaint in [
            (row(int2(300), b""), 'row 2 .*column "a".*300'),
            (row(b"\1", b""), 'row 2 .*column "a".*malformed'),
            (row(int2(2), b"\xff"), 'row 2 .*column "s".*not UTF-8'),
        ]:
            with self.subTest(complaint):
                self.assertRaisesRegex(psycopg.DataError, complaint, self.copy, "t", good + bad)
                self.copy("t", bad + good, ", skip_bad_rows => true")
        self.assertRaises(errors.NotNullViolation, self.copy, "t", good + row(None, b""))
        self.assertRaisesRegex(psycopg.Error, "does not fit", self.copy, "t", good, ", na => '1'")
        self.assertEqual(self.rows("SELECT * FROM t"), [(1, "x")] * 3)

    def test_more_than_the_budget_loads_whole_and_in_order_or_not_at_all(self):
        self.serve("--memory-limit", "64MiB")
        self.db.execute("CREATE TABLE t (a SMALLINT, s TEXT)")
        data = b"".join(row(int2(i), b"x" * 4000) for i in range(20000))
        self.assertRaises(errors.BadCopyFileFormat, self.copy, "t", data + row(int2(0)))
        self.copy("t", data)
        self.assertEqual(self.rows("SELECT a, length(s) FROM t"), [(i, 4000) for i in range(20000)])

    def test_a_stream_shows_rows_before_the_copy_ends(self):
        self.serve()
        self.db.execute("CREATE STREAM s (a SMALLINT)")
        self.db.execute("CREATE VIEW v AS SELECT sum(a) FROM s")
        second = row(int2(2))
        with self.assertRaisesRegex(psycopg.DataError, "1 row committed"):
            with self.db.cursor().copy("COPY s FROM STDIN (FORMAT binary)") as copy:
                copy.write(HEADER + row(int2(5)) + second[:3])
                self.db.pgconn.flush()
                deadline = time.monotonic() + 60
                while self.rows("SELECT * FROM v") != [(5,)]:
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.05)
        self.assertEqual(self.rows("SELECT * FROM v"), [(5,)])
