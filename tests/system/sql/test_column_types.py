"""TIME, BYTEA, lengths, precisions and defaults, beside PostgreSQL."""

import datetime
import sys
import unittest

import pg_support
import postgres_support
import support

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")

SCRIPT = r"""
SELECT '1:02'::time, '23:59:59.5'::time, '24:00'::time, '11:30 pm'::time, '04:05:06+02'::time
SELECT '2026-01-31 14:30:01'::time, TIMESTAMP '1969-12-31 23:00:00.25'::time
SELECT '24:00:01'::time IS NULL
SELECT TIME '23:00' + INTERVAL '1 day 2 hours', TIME '01:00' - INTERVAL '90 min'
SELECT TIME '01:00' - TIME '03:30', DATE '2026-01-31' + TIME '24:00', TIME '01:02'::interval
SELECT INTERVAL '-1 hour'::time, TIME '01:00' < '02:00', date_part('minute', TIME '01:02:03')
SELECT date_part('epoch', '01:02:03.5'::time without time zone), ARRAY[TIME '01:00', NULL]
SELECT '\x00ff 10'::bytea, ' a\\b\001 '::bytea, ''::bytea, 'é'::bytea, '\x0a'::bytea::text
SELECT '\x0'::bytea
SELECT 'a\b'::bytea
SELECT '\x01'::bytea || '\x02', length('\x0001'::bytea), '\xff'::bytea > '\x01ff'
SELECT ARRAY['\x5c22'::bytea, NULL]
SELECT 'étés'::varchar(3), 12345::character varying(2), 'ab  '::char(3)::text, 'xyz'::char::text
SELECT '2026-01-01 00:00:00.5'::timestamp(0), '1999-01-01 00:00:00.5'::timestamp(0)
SELECT '2026-01-01 23:59:59.9996+00'::timestamp(3) with time zone, '00:00:01.25'::time(1)
SELECT 'a'::varchar(0)
SELECT 0.1::float(24), 0.1::float(25)
SELECT 1::float(54)
CREATE TABLE t (k INT, v VARCHAR(3) DEFAULT 'abc', c CHAR(2), s TIMESTAMP(1), n INT DEFAULT 6 * 7)
INSERT INTO t VALUES (1, 'été', 'a', '2026-01-01 00:00:00.26', NULL), (2, 'ab    ', 'b  ', NULL, 2)
INSERT INTO t (k, v) VALUES (3, 'four')
INSERT INTO t (k, c) SELECT 3, 'abc'
INSERT INTO t (k, v) SELECT 3, 1234
INSERT INTO t (s, k) SELECT TIMESTAMP '2026-01-01 00:00:00.949', 4
INSERT INTO t (n, k, v) VALUES (DEFAULT, 5, DEFAULT), (1, 6, NULL)
INSERT INTO t DEFAULT VALUES
SELECT k, v, c::text, s, n FROM t ORDER BY k
SELECT k FROM t WHERE c = 'a'
VALUES (DEFAULT)
CREATE TABLE u (a INT DEFAULT 'x')
CREATE TABLE u (a INT DEFAULT (SELECT 1))
CREATE TABLE u (a INT DEFAULT 1 DEFAULT 2)
CREATE TABLE u (a INT NULL NOT NULL)
SET TIME ZONE 'Asia/Tokyo'
CREATE TABLE z (k INT, at TIMESTAMPTZ DEFAULT '2026-01-01 09:00', made TIMESTAMPTZ DEFAULT now())
SET TIME ZONE 'UTC'
INSERT INTO z (k) VALUES (1)
SELECT at, made BETWEEN now() - INTERVAL '1 hour' AND now() FROM z
""".strip().splitlines()
ROWS = [(datetime.time(0, 0), b""), (datetime.time(23, 59, 59, 999999), bytes(range(256))),
        (datetime.time(12, 0), b" NA "), (None, None)]


def outcome(connection, statement, binary=False):
    """The rows, or the class of the error."""
    try:
        cursor = connection.execute(statement, binary=binary)
    except psycopg.Error as error:
        return error.sqlstate[:2]
    # Python has no time 24:00, so the values stay as they were sent.
    result = cursor.pgresult
    return [[(result.ftype(column), result.get_value(row, column))
             for column in range(result.nfields)] for row in range(result.ntuples)]


class ColumnTypes(support.TercetTest):
    def setUp(self):
        super().setUp()
        server = self.enterContext(pg_support.Server(self.folder))
        self.ours = self.enterContext(psycopg.connect(server.conninfo, autocommit=True))

    @postgres_support.needs_postgres
    def test_values_and_errors_are_those_of_postgres(self):
        postgres = self.enterContext(postgres_support.Postgres())
        theirs = self.enterContext(psycopg.connect(
            host=str(postgres.folder), user="tercet", dbname="postgres", autocommit=True))
        varchar, text = 1043, 25
        for statement in SCRIPT:
            with self.subTest(statement):
                expected = outcome(theirs, statement, binary=True)
                if isinstance(expected, list):
                    expected = [[(text if oid == varchar else oid, value) for oid, value in row]
                                for row in expected]
                self.assertEqual(outcome(self.ours, statement, binary=True), expected)

    def test_time_and_bytea_take_every_route(self):
        self.ours.execute("CREATE TABLE t (at TIME, raw BYTEA) ORDER BY (at)")
        with self.ours.cursor() as cursor:
            for marks in "%t, %t", "%b, %b":
                cursor.executemany(f"INSERT INTO t VALUES ({marks})", ROWS)
            for options in "", "(FORMAT binary)":
                with cursor.copy(f"COPY t FROM STDIN {options}") as copy:
                    copy.set_types(["time", "bytea"])
                    for row in ROWS:
                        copy.write_row(row)
        for binary in False, True:
            self.assertCountEqual(self.ours.execute("SELECT * FROM t", binary=binary), ROWS * 4)
        for name in "t.csv", "t.json":
            self.query(f"CREATE TABLE u (at TIME, raw BYTEA); COPY t TO '{name}'; "
                       f"COPY u FROM '{name}'; OPTIMIZE TABLE u; CHECK TABLE u", "--db", "db")
            self.assertCountEqual(self.ours.execute("SELECT * FROM u"), ROWS * 4)
            self.ours.execute("DROP TABLE u")
        found = self.ours.execute("SELECT count(*), max(at) FROM t WHERE at < '13:00'").fetchone()
        self.assertEqual(found, (8, datetime.time(12, 0)))

    def test_copy_fills_defaults_and_checks_lengths(self):
        self.ours.execute("CREATE TABLE t (v VARCHAR(2), n INT DEFAULT 7)")
        for options in "", "(FORMAT binary)":
            def load(text):
                with self.ours.cursor().copy(f"COPY t (v) FROM STDIN {options}") as copy:
                    copy.write_row([text])
            load("ab ")
            with self.assertRaisesRegex(psycopg.errors.StringDataRightTruncation, 'column "v"'):
                load("abc")
        self.assertEqual(self.ours.execute("SELECT * FROM t").fetchall(), [("ab", 7)] * 2)

    def test_an_output_function_fills_defaults(self):
        for statement in [
            "CREATE TABLE t (v CHAR(2), n INT DEFAULT 7)", "CREATE STREAM s (v TEXT)",
            "CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN INSERT INTO t (v) VALUES (NEW.v); "
            "RETURN NEW; END $$ LANGUAGE plpgsql",
            "CREATE VIEW x WITH (action = transform, outputfunc = f) AS SELECT v FROM s",
            "INSERT INTO s VALUES ('a   ')", "ALTER TABLE t ADD m INT DEFAULT 8",
            "INSERT INTO s VALUES ('b')",
        ]:
            self.ours.execute(statement)
        self.assertEqual(self.ours.execute("SELECT * FROM t").fetchall(),
                         [("a", 7, 8), ("b", 7, 8)])
