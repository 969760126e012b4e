"""What drivers and pools send: prepared statements, cursors and settings, beside PostgreSQL."""

import fcntl
import random
import struct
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

PREPARED = """
PREPARE one AS SELECT 1 AS n
EXECUTE one
EXECUTE ONE
PREPARE one AS SELECT 2
EXECUTE nothing
PREPARE absent AS SELECT * FROM nowhere
PREPARE absent AS INSERT INTO nowhere VALUES (1)
PREPARE absent AS SELECT nothing FROM t
PREPARE absent (nothing) AS SELECT $1
EXECUTE absent
PREPARE add (int, text) AS INSERT INTO t VALUES ($1, $2) RETURNING a + 1, b
EXECUTE add (2 * 50, 'it''s')
EXECUTE add ('101', NULL)
EXECUTE add (101.6, '')
EXECUTE add ('x', 'y')
EXECUTE add (1)
PREPARE find AS SELECT a, b FROM t WHERE a >= $1 AND b IS DISTINCT FROM $2 ORDER BY a LIMIT $3
EXECUTE find (100, 'x', 5)
EXECUTE find ('101', NULL, 1)
PREPARE kinds (timestamptz, float8, int[], bytea, interval, numeric) AS SELECT $1,$2,$3,$4,$5,$6
EXECUTE kinds ('2026-01-01 10:00:00.25+02', 0.1, ARRAY[1, NULL], '\\x00ff', '1 day', 0.123456789)
PREPARE change AS UPDATE t SET b = $2 WHERE a = $1
EXECUTE change (100, 'new')
PREPARE remove AS DELETE FROM t WHERE a >= $1
BEGIN READ ONLY
EXECUTE remove (100)
ROLLBACK
BEGIN
PREPARE kept AS SELECT 1 / $1::int
EXECUTE remove (101)
EXECUTE kept (0)
EXECUTE one
ROLLBACK
EXECUTE kept (1)
EXECUTE remove (100)
DEALLOCATE one
DEALLOCATE PREPARE one
DEALLOCATE ALL
EXECUTE kept (1)
PREPARE one AS SELECT 1
DISCARD ALL
EXECUTE one
"""

CURSORS = """
DECLARE c CURSOR FOR SELECT 1
DECLARE held CURSOR WITH HOLD FOR SELECT a FROM t ORDER BY a
FETCH held
BEGIN
DECLARE c NO SCROLL CURSOR WITHOUT HOLD FOR SELECT a, b FROM t ORDER BY a
DECLARE late INSENSITIVE CURSOR WITH HOLD FOR SELECT count(*) FROM t
INSERT INTO t VALUES (0, 'unseen')
FETCH 2 FROM c
FETCH late
SAVEPOINT s
DECLARE inner_one CURSOR FOR SELECT 1
FETCH PRIOR IN c
ROLLBACK TO s
FETCH inner_one
ROLLBACK TO s
DECLARE late CURSOR FOR SELECT 1
ROLLBACK
FETCH late
FETCH NEXT FROM held
BEGIN
DECLARE c CURSOR FOR SELECT 1
DECLARE kept CURSOR WITH HOLD FOR VALUES (1), (2)
COMMIT
FETCH c
FETCH ALL kept
CLOSE kept
CLOSE kept
FETCH SIDEWAYS FROM held
DECLARE c CURSOR WITH FOR SELECT 1
DECLARE c CURSOR WITH HOLD FOR SELECT * FROM nowhere
CLOSE ALL
FETCH held
"""

SETTINGS = """
SET LOCAL lock_timeout = '5s'
SHOW lock_timeout
BEGIN
SET lock_timeout = 1500
SET LOCAL lock_timeout = '2min'
SET LOCAL TIME ZONE 'Asia/Tokyo'
SHOW lock_timeout
SAVEPOINT s
SET LOCAL lock_timeout TO DEFAULT
SET statement_timeout = '1h'
SHOW lock_timeout
ROLLBACK TO s
SHOW lock_timeout
SELECT '2026-01-01 00:00+00'::timestamptz::timestamp
SHOW transaction_read_only
SET transaction_read_only = on
INSERT INTO t VALUES (0, '')
ROLLBACK TO s
COMMIT
SHOW lock_timeout
SHOW statement_timeout
SELECT '2026-01-01 00:00+00'::timestamptz::timestamp
BEGIN
SET LOCAL application_name = 'first'
SET application_name = 'second'
DISCARD PLANS
COMMIT
SHOW application_name
BEGIN
SET lock_timeout = 7
DISCARD ALL
ROLLBACK
SHOW lock_timeout
SET client_min_messages TO WARNING
SHOW client_min_messages
SET client_min_messages = loud
SET lock_timeout = -1
SET standard_conforming_strings = true
SET SESSION AUTHORIZATION DEFAULT
RESET ROLE
UNLISTEN *
RESET ALL
SHOW lock_timeout
SHOW application_name
SHOW is_superuser
"""

COPIES = [
    ("FORMAT csv, HEADER match", "a,b\n1,x\n"),
    ("FORMAT csv, HEADER match", '"a","b"\r\n1,x\r\n'),
    ("FORMAT csv, HEADER match", "b,a\n1,2\n"),
    ("FORMAT csv, HEADER match", "a\n1\n"),
    ("FORMAT csv, HEADER match", "a,b,c\n1,x\n"),
    ("FORMAT csv, HEADER match", "a,b"),
    ("FORMAT csv, HEADER match", ""),
    ("HEADER match", "a\tb\n1\tx\n"),
    ("HEADER match", "a\t\\N\n1\tx\n"),
    ("FORMAT csv, FORCE_NULL (b)", '1,""\n2,\n3,"x"\n4," "\n'),
    ("FORMAT csv, FORCE_NULL (a, b), NULL 'none'", '"none","none"\n2,none\n3,""\n'),
    ("FORMAT csv, FORCE_NULL (a)", '"",""\n'),
    ("FORMAT csv, FORCE_NOT_NULL (b)", "1,\n,\n"),
    ("FORMAT csv, FORCE_NOT_NULL (b), NULL 'none'", "none,none\n"),
    ("FORMAT csv, FORCE_NOT_NULL (b), FORCE_NULL (b)", '1,\n2,""\n'),
    ("FORMAT csv, FORCE_NULL (c)", ""),
    ("FORCE_NULL (b)", ""),
]


def outcome(connection, statement, **options):
    try:
        cursor = connection.execute(statement, **options)
    except psycopg.Error as error:
        return error.sqlstate
    return cursor.statusmessage, cursor.description and cursor.fetchall()


class Served(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.ours = self.connect()

    def connect(self, **options):
        return self.enterContext(psycopg.connect(self.server.conninfo, autocommit=True,
                                                 prepare_threshold=None, **options))


@postgres_support.needs_postgres
class BesidePostgres(Served):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(postgres_support.Postgres())

    def setUp(self):
        super().setUp()
        self.theirs = self.enterContext(psycopg.connect(
            host=str(self.postgres.folder), user="tercet", dbname="postgres", autocommit=True,
            prepare_threshold=None, options="-c TimeZone=UTC"))
        for connection in self.ours, self.theirs:
            connection.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (a INT, b TEXT);"
                               "INSERT INTO t SELECT n, 'row ' || n FROM generate_series(1, 7) n")

    def compare(self, statements, **options):
        for statement in statements:
            with self.subTest(statement):
                self.assertEqual(outcome(self.ours, statement, **options),
                                 outcome(self.theirs, statement, **options))

    def test_prepared_statements(self):
        self.compare(PREPARED.strip().splitlines())

    def test_prepared_statements_in_the_extended_protocol(self):
        self.compare(PREPARED.strip().splitlines(), binary=True)

    def test_the_life_of_a_cursor(self):
        self.compare(CURSORS.strip().splitlines())

    def test_cursors_move_in_every_direction(self):
        chance = random.Random(19)
        for rows in 0, 1, 7, 40000:
            self.compare([f"DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT n, repeat('x', n % 30) "
                          f"FROM generate_series(1, {rows}) n ORDER BY n"])
            for _ in range(12 if rows > 7 else 80):
                count = chance.randint(-rows - 3, rows + 3)
                direction = chance.choice([
                    "", "NEXT", "PRIOR", "FIRST", "LAST", "ALL", "FORWARD", "BACKWARD", count,
                    "BACKWARD ALL", f"ABSOLUTE {count}", f"RELATIVE {count}", f"FORWARD {count}",
                    f"BACKWARD {count}"])
                self.compare([f"{chance.choice(['FETCH', 'MOVE'])} {direction} FROM c"])
            self.compare(["CLOSE c"])

    def test_settings(self):
        self.compare(SETTINGS.strip().splitlines())

    def test_copy_with_forced_nulls_and_a_header_that_must_match(self):
        def load(connection, options, data):
            connection.execute("TRUNCATE t")
            try:
                with connection.cursor().copy(f"COPY t FROM STDIN ({options})") as copy:
                    copy.write(data)
            except psycopg.Error as error:
                return error.sqlstate
            return connection.execute("SELECT * FROM t ORDER BY a, b").fetchall()

        for case in COPIES:
            with self.subTest(case):
                self.assertEqual(load(self.ours, *case), load(self.theirs, *case))

    def test_an_unknown_table_fails_at_parse(self):
        for sql in ("SELECT * FROM nowhere WHERE a = $1", "INSERT INTO nowhere VALUES (1)",
                    "UPDATE nowhere SET a = 1", "DELETE FROM nowhere", "SELECT nothing FROM t",
                    "INSERT INTO t SELECT * FROM nowhere", "EXPLAIN SELECT * FROM nowhere",
                    "DECLARE c CURSOR FOR SELECT * FROM nowhere", "DROP TABLE nowhere",
                    "SELECT date_trunc($1, now()) FROM t"):
            with self.subTest(sql):
                codes = [connection.pgconn.prepare(b"", sql.encode()).error_field(ord("C"))
                         for connection in (self.ours, self.theirs)]
                self.assertEqual(*codes)


class Settings(Served):
    def test_show_all_lists_what_show_gives_and_set_takes(self):
        cursor = self.ours.execute("SHOW ALL")
        self.assertEqual([column.name for column in cursor.description],
                         ["name", "setting", "description"])
        rows = cursor.fetchall()
        self.assertEqual(rows, sorted(rows, key=lambda row: row[0].lower()))
        self.assertIn(("lock_timeout", "0"), [row[:2] for row in rows])
        with self.ours.transaction():
            for name, value, _ in rows:
                self.assertEqual(self.ours.execute(f"SHOW {name}").fetchall(), [(value,)])
                self.ours.execute(f"SET LOCAL {name} = '{value}'")

    def test_a_guarantee_that_does_not_hold_is_refused(self):
        for setting in ("default_transaction_isolation=serializable", "transaction_timeout=5s",
                        "synchronous_commit=remote_apply", "bytea_output=escape", "role=other",
                        "transaction_read_only=on", "work_mem=1MB", "extra_float_digits=0"):
            with self.subTest(setting), self.assertRaisesRegex(psycopg.OperationalError,
                                                               setting.split("=")[0]):
                self.connect(options=f"-c {setting}")

    def test_client_min_messages_keeps_notices_back(self):
        for level, expected in ("notice", 1), ("debug1", 1), ("warning", 0):
            notices = []
            connection = self.connect(options=f"-c client_min_messages={level}")
            connection.add_notice_handler(notices.append)
            connection.execute("COMMIT")
            self.assertEqual(len(notices), expected)

    def test_lock_timeout_ends_the_wait_for_a_table(self):
        self.ours.execute("CREATE TABLE t AS SELECT 1 AS a")
        impatient = self.connect(options="-c lock_timeout=1")
        with open(self.folder / "db/claims", "r+b") as claims:
            table_locks = struct.pack("hhqqi", fcntl.F_WRLCK, 0, (3 << 61) + 2, 0, 0)
            fcntl.fcntl(claims, fcntl.F_OFD_SETLKW, table_locks)
            for sql in "UPDATE t SET a = 2", "OPTIMIZE TABLE t":
                self.assertEqual(outcome(impatient, sql), "55P03")
        self.assertEqual(outcome(self.ours, "UPDATE t SET a = 3 WHERE a = 1"), ("UPDATE 1", None))

    def test_an_idle_connection_ends_and_its_transaction_is_rolled_back(self):
        self.ours.execute("CREATE TABLE t (a INT)")
        for sql, code in (("SET idle_session_timeout = 1", "57P05"),
                          ("SET idle_in_transaction_session_timeout = 1; BEGIN;"
                           "INSERT INTO t VALUES (1)", "25P03")):
            with pg_support.Client(self.server) as client:
                client.query(sql)
                self.assertEqual(pg_support.fields(client.read()[1])["C"], code)
                self.assertIsNone(client.read())
        self.assertEqual(self.ours.execute("SELECT * FROM t").fetchall(), [])


class Cursors(Served):
    def test_a_named_cursor_of_psycopg(self):
        with self.ours.transaction(), self.ours.cursor("Big one", scrollable=True) as cursor:
            cursor.execute("SELECT n FROM generate_series(1, %s) n ORDER BY n", [250])
            self.assertEqual(cursor.description[0].name, "n")
            self.assertEqual(list(cursor), [(n,) for n in range(1, 251)])
            cursor.scroll(9, "absolute")
            self.assertEqual(cursor.fetchmany(2), [(10,), (11,)])

    def test_a_cursor_larger_than_the_memory_outlives_its_table(self):
        with pg_support.Server(self.folder, "--memory-limit", "32MiB") as small:
            printed = small.run("""
                CREATE TABLE t AS SELECT n, repeat('x', 400) || n AS s
                    FROM generate_series(1, 100000) n;
                DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t; DROP TABLE t;
                MOVE ALL c; FETCH BACKWARD ALL c""", "-t")
        self.assertEqual(printed.splitlines(),
                         [f"{n},{'x' * 400}{n}" for n in range(100000, 0, -1)])

    def test_the_command_line_has_them_too(self):
        self.assertEqual(
            self.query("PREPARE p AS SELECT $1 + 1 AS n; EXECUTE p (1); BEGIN;"
                       "DECLARE c CURSOR FOR SELECT 3 AS m; FETCH c; COMMIT"),
            [["n"], ["2"], ["m"], ["3"]])


class CopyOfAFile(support.TercetTest):
    def test_it_refuses_the_options_of_standard_input_by_name(self):
        self.write("a.csv", "a\n1\n")
        for option, name in ("FORCE_NULL (a)", "FORCE_NULL"), ("HEADER match", "HEADER match"):
            self.assertIn(f"{name} is not supported", self.refuse(
                "query", f"CREATE TABLE t (a INT); COPY t FROM 'a.csv' ({option})"))
