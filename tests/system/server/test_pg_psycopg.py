"""`tercet serve --pg` through psycopg 3."""

import datetime as dt
import ipaddress
import sys
import threading
import unittest
import uuid
from decimal import Decimal

import pg_support
import support

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
    from psycopg import errors, sql
    from psycopg.types.json import Jsonb
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")

UTC = dt.timezone.utc
# A column's type, the name of PostgreSQL's type for it, and values.
SAMPLES = [
    ("boolean", "bool", [True, False]),
    ("tinyint", "int2", [-128, 127]),
    ("smallint", "int2", [-32768, 32767]),
    ("integer", "int4", [-2**31, 0]),
    ("bigint", "int8", [-2**63, 2**63 - 1]),
    ("largeint", "numeric", [-2**127, 10**20]),
    ("real", "float4", [0.5, -1024.25]),
    ("double", "float8", [0.1, 5e-324, -1.7976931348623157e308, float("inf")]),
    ("decimal(9,2)", "numeric", [Decimal("0.00"), Decimal("-0.05"), Decimal("1000000.00")]),
    ("decimal(60,21)", "numeric", [Decimal("1e-21"), Decimal("-" + "9" * 39 + "." + "9" * 21)]),
    ("text", "text", ["", " é\t😀\n\\N ", "'; DROP TABLE t; --", '"' * 300]),
    ("date", "date", [dt.date.min, dt.date(1999, 12, 31), dt.date.max]),
    ("timestamp", "timestamp", [dt.datetime(1969, 12, 31, 23, 59, 59, 999999), dt.datetime.max]),
    ("timestamptz", "timestamptz", [dt.datetime(2026, 3, 29, 1, 30, 0, 250000, UTC)]),
    ("interval", "interval", [dt.timedelta(0), dt.timedelta(days=-3, microseconds=5)]),
    ("uuid", "uuid", [uuid.UUID("12345678-9abc-def0-1234-56789abcdef0")]),
    ("ipv4", "inet", [ipaddress.ip_address("10.1.2.3")]),
    ("ipv6", "inet", [ipaddress.ip_address("2001:db8::1")]),
    ("jsonb", "jsonb", [{"a": [1, None, "é"]}, []]),
    ("integer[]", "int4[]", [[1, None, 3]]),
    ("boolean[]", "bool[]", [[True, None, False]]),
    ("text[]", "text[]", [["a,b", "", None, "NULL", 'q"\\']]),
    ("timestamptz[]", "timestamptz[]", [[dt.datetime(2026, 1, 1, tzinfo=UTC)]]),
]
ENDLESS = "SELECT count(*) FROM many a, many b, many c WHERE a.n + b.n + c.n < 0"


class Served(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.db = self.connect(autocommit=True)

    def connect(self, **options):
        connection = psycopg.connect(self.server.conninfo, **options)
        self.addCleanup(connection.close)
        return connection

    def rows(self, query, *values, **options):
        return self.db.execute(query, values or None, **options).fetchall()


class GapFilling(Served):
    def test_its_arguments_and_bounds_may_be_parameters(self):
        days = [dt.datetime(2026, 1, day, tzinfo=UTC) for day in (1, 2, 3, 4)]
        query = ("SELECT time_bucket_gapfill({}), locf(min(v), treat_null_as_missing => %s) "
                 "FROM (VALUES (TIMESTAMPTZ '2026-01-02 05:00Z', 7)) x (t, v) {} GROUP BY 1")
        for width, start, finish in [(dt.timedelta(1), days[0], days[3]),
                                     ("1 day", "2026-01-01", "2026-01-04")]:
            for call, where, values in [
                    ("%s, t, %s, %s", "", (width, start, finish, True)),
                    ("%s, t, %s", "WHERE t >= %s AND t < %s", (width, "UTC", True, start, finish))]:
                self.assertEqual(self.rows(query.format(call, where), *values, prepare=True),
                                 list(zip(days, [None, 7, 7])))


class Types(Served):
    def each_sample(self):
        for number, (own, name, values) in enumerate(SAMPLES):
            with self.subTest(own):
                self.db.execute(f"CREATE TABLE t{number} (i INT, v {own}) ORDER BY (i)")
                values = [*values, None]
                sent = [Jsonb(v) if name == "jsonb" and v is not None else v for v in values]
                yield f"t{number}", name, list(enumerate(sent)), list(enumerate(values))

    def test_values_go_in_and_out_as_text_and_as_binary(self):
        for table, name, sent, expected in self.each_sample():
            for mark in ("%t", "%b"):
                places = ", ".join([f"({mark}, {mark})"] * len(sent))
                self.db.execute(f"INSERT INTO {table} VALUES {places}", sum(sent, ()))
            for binary in (False, True):
                cursor = self.db.execute(f"SELECT * FROM {table} ORDER BY i", binary=binary)
                self.assertEqual(cursor.fetchall(), [row for row in expected for _ in "tb"])
                self.assertEqual(cursor.description[1].type_code,
                                 self.db.adapters.types.get_oid(name))

    def test_values_are_copied_in_and_out_as_text_and_as_binary(self):
        for table, name, sent, expected in self.each_sample():
            for form in ("text", "binary"):
                with self.db.cursor().copy(f"COPY {table} FROM STDIN (FORMAT {form})") as copy:
                    if form == "binary":
                        copy.set_types(["int4", name])
                    for i, value in sent:
                        is_whole = name == "numeric" and value is not None
                        copy.write_row((i, Decimal(value) if is_whole else value))
            for form in ("text", "binary"):
                query = f"COPY (SELECT * FROM {table} ORDER BY i) TO STDOUT (FORMAT {form})"
                with self.db.cursor().copy(query) as copy:
                    copy.set_types(["int4", name])
                    self.assertEqual(list(copy.rows()), [row for row in expected for _ in "tb"])

    def test_types_that_postgresql_lacks_come_whole_as_text(self):
        query = "SELECT '2026-01-01 00:00:00.123456789'::timestamp_ns, NULL"
        for binary in (False, True):
            self.assertEqual(
                self.rows(query, binary=binary), [("2026-01-01 00:00:00.123456789", None)]
            )

    def test_a_plain_numeric_refuses_what_it_would_round(self):
        self.db.execute("CREATE TABLE t (n NUMERIC, l NUMERIC[])")
        small = Decimal("4e-10")
        for mark in ("%t", "%b"):
            for column, value in ("n", small), ("n", "4e-10"), ("n", 4e-10), ("l", [small]):
                with self.assertRaisesRegex(psycopg.DataError, "decimal places"):
                    self.db.execute(f"INSERT INTO t ({column}) VALUES ({mark})", [value])
        for form in ("text", "binary"):
            with self.assertRaisesRegex(psycopg.DataError, "decimal places"):
                with self.db.cursor().copy(f"COPY t (n) FROM STDIN (FORMAT {form})") as copy:
                    copy.write_row([small])
        self.assertEqual(self.rows("SELECT count(*) FROM t"), [(0,)])

    def test_a_decimal_column_tells_its_digits(self):
        column = self.db.execute("SELECT 1::decimal(12,3)").description[0]
        self.assertEqual((column.precision, column.scale), (12, 3))

    def test_times_follow_the_sessions_zone(self):
        self.db.execute("SET TIME ZONE 'Asia/Kolkata'")
        self.assertEqual(self.db.info.parameter_status("TimeZone"), "Asia/Kolkata")
        [(moment,)] = self.rows("SELECT %s::timestamptz", "2026-01-01 05:30")
        self.assertEqual(moment, dt.datetime(2026, 1, 1, tzinfo=UTC))


class Parameters(Served):
    def test_parameters_of_window_functions(self):
        query = ("SELECT lag(n, %s, %s) OVER w, sum(n) OVER (w ROWS %s PRECEDING), "
                 "count(*) OVER (ORDER BY DATE '2026-01-01' + n RANGE %s PRECEDING) "
                 "FROM generate_series(1, 3) n WINDOW w AS (ORDER BY n)")
        for values in (2, 0, 1, dt.timedelta(days=1)), ("2", "0", "1", "1 day"):
            self.assertEqual(self.rows(query, *values), [(0, 1, 1), (0, 3, 2), (1, 5, 2)])

    def test_a_parameter_takes_the_type_of_its_place(self):
        self.db.execute("CREATE TABLE t (time TIMESTAMP, v DOUBLE, tag TEXT)")
        self.db.cursor().executemany(
            "INSERT INTO t VALUES (%s, %s, %s)",
            [(f"2026-01-0{day}", str(day * 7 % 5), day) for day in range(1, 7)],
        )
        self.assertEqual(
            self.rows("SELECT tag FROM t WHERE time >= %s AND v IN (%s, %s) ORDER BY 1 LIMIT %s",
                      "2026-01-02", 1, 4.0, "1"),
            [("2",)],
        )
        query = "SELECT count(*) FROM LTTB(DATA => (SELECT time, v FROM t), TIMECOL => %s, N => %s)"
        self.assertEqual(self.rows(query, "time", 4), [(4,)])

    def test_a_numeric_keeps_its_digits(self):
        exact = Decimal("0.1234567890123456789012345678901234567890")
        for mark in ("%t", "%b"):
            self.assertEqual(self.rows(f"SELECT {mark}", exact), [(exact,)])

    def test_literals_that_the_driver_writes_stay_text(self):
        text = "back\\slash 'quote' \n"
        self.assertEqual(self.rows(sql.SQL("SELECT {}").format(text)), [(text,)])

    def test_statements_are_prepared_and_let_go(self):
        self.db.prepared_max = 2
        for n in range(6):
            self.assertEqual(self.rows(f"SELECT %s + {n % 3}", n, prepare=True), [(n + n % 3,)])
        self.db.execute("DISCARD ALL")
        with self.assertRaises(errors.InvalidSqlStatementName):
            self.db.execute("DEALLOCATE _pg3_5")

    def test_a_statement_is_described_without_running(self):
        self.db.execute("CREATE TABLE t (time TIMESTAMPTZ, v DOUBLE)")
        link = self.db.pgconn
        for query, parameters, columns in [
            (b"INSERT INTO t (v, time) VALUES ($1, $2)", [701, 1184], []),
            (b"SELECT v, $3 FROM t WHERE time > $1 LIMIT $2", [1184, 20, 25], [701, 25]),
            (b"SELECT * FROM LTTB(DATA => t, TIMECOL => 'time', N => $1)", [20], [20, 1184, 701]),
            (b"SHOW TimeZone", [], [25]),
        ]:
            link.prepare(b"", query)
            found = link.describe_prepared(b"")
            self.assertEqual([found.param_type(i) for i in range(found.nparams)], parameters)
            self.assertEqual([found.ftype(i) for i in range(found.nfields)], columns)
        self.assertEqual(self.rows("SELECT * FROM t"), [])


class Errors(Served):
    def test_each_kind_has_postgresqls_code(self):
        self.db.execute("CREATE TABLE t (a INT NOT NULL)")
        for query, kind in [
            ("SELEC 1", errors.SyntaxError),
            ("SELECT * FROM u", errors.UndefinedTable),
            ("DROP VIEW u", errors.UndefinedTable),
            ("SELECT b FROM t", errors.UndefinedColumn),
            ("SELECT a FROM t, t u", errors.AmbiguousColumn),
            ("SELECT nothing(1)", errors.UndefinedFunction),
            ("SELECT 1 + now()", errors.UndefinedFunction),
            ("SELECT 1::nothing", errors.UndefinedObject),
            ("SHOW nothing", errors.UndefinedObject),
            ("SELECT $1", errors.UndefinedParameter),
            ("SELECT a, count(*) FROM t", errors.GroupingError),
            ("SELECT now()::uuid", errors.CannotCoerce),
            ("CREATE TABLE t (a INT)", errors.DuplicateTable),
            ("CREATE TABLE u (a INT, a INT)", errors.DuplicateColumn),
            ("INSERT INTO t VALUES (NULL)", errors.NotNullViolation),
            ("SELECT 1 / 0", errors.DivisionByZero),
            ("SELECT 2147483647 + 1", errors.NumericValueOutOfRange),
            ("SELECT 'x'::int", errors.InvalidTextRepresentation),
            ("SELECT 'x'::date", errors.InvalidDatetimeFormat),
            ("SET TIME ZONE 'Nowhere'", errors.InvalidParameterValue),
            ("SET client_encoding = 'LATIN1'", errors.FeatureNotSupported),
            ("SELECT * FROM 'any.csv'", errors.InsufficientPrivilege),
            ("SELECT " + "(" * 5000 + "1", errors.ProgramLimitExceeded),
        ]:
            with self.subTest(query[:40]), self.assertRaises(kind):
                self.db.execute(query)

    def test_an_error_tells_where_and_what_to_do(self):
        with self.assertRaises(errors.UndefinedColumn) as caught:
            self.db.execute("SELECT 'ééé', valeu + %s FROM (SELECT 1 AS value) t", [1])
        facts = caught.exception.diag
        self.assertEqual(facts.statement_position, "15")
        self.assertEqual(facts.message_hint, 'did you mean "value"?')

    def test_bad_parameters_are_refused(self):
        for query, value, kind in [
            ("SELECT %s + 1", "one", errors.InvalidTextRepresentation),
            ("SELECT %b", ipaddress.ip_interface("10.0.0.1/8"), errors.InvalidBinaryRepresentation),
            ("SELECT %b", [[1], [2]], errors.InvalidBinaryRepresentation),
            ("CREATE VIEW v AS SELECT %s", 1, errors.ProgrammingError),
        ]:
            with self.subTest(query), self.assertRaises(kind):
                self.db.execute(query, [value])

    def test_a_batch_commits_whole_or_not_at_all(self):
        self.db.execute("CREATE TABLE t (a INT NOT NULL)")
        insert = "INSERT INTO t VALUES (6 / %s::int)"
        for bad, kind in (0, errors.DivisionByZero), (None, errors.NotNullViolation):
            self.assertRaises(kind, self.db.cursor().executemany, insert, [[1], [bad], [2]])
        self.db.cursor().executemany(insert, [[3], [6]])
        self.assertEqual(self.connect().execute("SELECT * FROM t").fetchall(), [(2,), (1,)])

    def test_a_pipeline_reads_its_rows_and_is_one_transaction(self):
        self.db.execute("CREATE TABLE t (a INT)")
        with self.assertRaises(errors.DivisionByZero), self.db.pipeline():
            self.db.execute("INSERT INTO t VALUES (%s)", [1])
            self.db.execute("INSERT INTO t SELECT a + 1 FROM t")
            self.db.execute("SELECT 1 / (count(*) - %s) FROM t", [2])
        self.assertEqual(self.rows("SELECT * FROM t"), [])

    def test_a_failed_copy_loads_nothing(self):
        self.db.execute("CREATE TABLE t (a INT)")
        with self.assertRaises(errors.InvalidTextRepresentation) as caught:
            with self.db.cursor().copy("COPY t FROM STDIN (HEADER)") as copy:
                copy.write("a\n" + "1\n" * 200000 + "x\n")
        self.assertIn("line 200002", caught.exception.diag.context)
        # Newer psycopg raises the cause, and older the server's echo of it.
        with self.assertRaisesRegex((errors.QueryCanceled, ValueError), "second thoughts"):
            with self.db.cursor().copy("COPY t FROM STDIN") as copy:
                copy.write("1\n")
                raise ValueError("second thoughts")
        self.assertEqual(self.rows("SELECT * FROM t"), [])


class Cancelling(Served):
    def setUp(self):
        super().setUp()
        numbers = list(range(20000))
        self.db.execute("CREATE TABLE many AS SELECT n::int AS n FROM unnest(%s) n", [numbers])

    def test_cancel_ends_only_the_running_statement(self):
        ended = threading.Event()

        def insist():
            while not ended.wait(0.02):
                self.db.cancel()

        canceller = threading.Thread(target=insist)
        canceller.start()
        try:
            self.assertRaises(errors.QueryCanceled, self.db.execute, ENDLESS)
        finally:
            ended.set()
            canceller.join()
        self.db.cancel()
        self.assertEqual(self.rows("SELECT count(*) FROM many"), [(20000,)])

    def test_a_client_sets_its_own_timeout(self):
        hasty = self.connect(options="-c statement_timeout=20")
        self.assertRaises(errors.QueryCanceled, hasty.execute, ENDLESS)


class Transactions(Served):
    """psycopg opens one by itself unless autocommit is on."""

    def setUp(self):
        super().setUp()
        self.db.execute("CREATE TABLE t (a INT NOT NULL, b TEXT); CREATE TABLE u (a INT)")
        self.open = self.connect()

    def add_rows(self):
        self.assertEqual(self.open.execute("INSERT INTO t VALUES (%s, 'x')", [1]).rowcount, 1)
        self.open.execute("INSERT INTO T (a) SELECT 2")
        with self.open.cursor().copy("COPY t (b, a) FROM STDIN") as copy:
            copy.write_row(("z", 3))
        self.assertEqual(self.rows("SELECT * FROM t"), [])

    def test_rows_appear_together_at_commit(self):
        self.add_rows()
        self.open.commit()
        self.assertEqual(self.rows("SELECT * FROM t ORDER BY a"), [(1, "x"), (2, None), (3, "z")])

    def test_rollback_takes_back_rows_and_settings(self):
        self.add_rows()
        self.open.execute("SET TIME ZONE 'Asia/Tokyo'")
        self.open.rollback()
        self.assertEqual(self.open.info.parameter_status("TimeZone"), "UTC")
        self.open.execute("INSERT INTO t VALUES (4, NULL)")
        self.open.commit()
        self.assertEqual(self.rows("SELECT a FROM t"), [(4,)])

    def test_a_client_that_leaves_commits_nothing(self):
        self.add_rows()
        self.open.close()
        self.server.end(self.server.process.terminate)
        self.assertEqual(self.query("SELECT count(*) AS n FROM t", "--db", "db"), [["n"], ["0"]])

    def test_after_an_error_commit_says_that_it_rolled_back(self):
        self.add_rows()
        self.assertRaises(errors.DivisionByZero, self.open.execute, "SELECT 1 / 0")
        self.assertRaises(errors.InFailedSqlTransaction, self.open.execute, "SELECT 1")
        self.assertEqual(self.open.execute("COMMIT").statusmessage, "ROLLBACK")
        self.assertEqual(self.rows("SELECT * FROM t"), [])

    def test_a_commit_that_fails_adds_nothing(self):
        self.add_rows()
        self.open.execute("INSERT INTO u VALUES (1)")
        self.db.execute("DROP TABLE u; CREATE TABLE u (a TEXT)")
        self.assertRaises(errors.SerializationFailure, self.open.commit)
        self.open.execute("INSERT INTO u SELECT 'x' FROM generate_series(1, 5000)")
        self.db.execute("CREATE STREAM s (a INT); CREATE VIEW v AS SELECT sum(1 / a) FROM s")
        self.open.execute("INSERT INTO s VALUES (0)")
        self.assertRaises(errors.DivisionByZero, self.open.commit)
        self.assertEqual(self.rows("SELECT b FROM t UNION ALL SELECT a FROM u"), [])

    def test_a_transaction_reads_its_own_rows(self):
        self.db.execute("INSERT INTO u VALUES (1)")
        for count in 2, 4, 8:
            self.open.execute("INSERT INTO u SELECT a + (SELECT max(a) FROM u) FROM u")
            self.assertEqual(self.open.execute("SELECT a FROM public.u").fetchall(),
                             [(n + 1,) for n in range(count)])
        self.assertEqual(self.rows("SELECT a FROM u"), [(1,)])

    def test_tables_and_streams_commit_together(self):
        self.db.execute("CREATE STREAM s (a INT); CREATE VIEW v WITH (action=materialize) AS "
                        "SELECT count(*) AS n FROM s")
        totals = ("SELECT count(*) FROM t UNION ALL SELECT count(*) FROM u UNION ALL "
                  "SELECT coalesce(sum(n), 0)::bigint FROM v")
        self.add_rows()
        self.open.execute("INSERT INTO u SELECT * FROM generate_series(1, 50000)")
        self.open.execute("INSERT INTO s VALUES (1)")
        with self.open.cursor().copy("COPY s FROM STDIN") as copy:
            copy.write("2\n" * 2000)
        self.assertEqual(self.rows(totals), [(0,), (0,), (0,)])
        self.open.commit()
        self.server.kill()
        self.assertEqual(self.query(totals, "--db", "db")[1:], [["3"], ["50000"], ["2001"]])

    def test_what_could_not_be_kept_is_refused(self):
        for query, kind in [
            ("OPTIMIZE TABLE u", errors.ActiveSqlTransaction),
            ("CREATE STREAM s (a INT)", errors.ActiveSqlTransaction),
            ("RELEASE s", errors.InvalidSavepointSpecification),
            ("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", errors.FeatureNotSupported),
            ("SET TRANSACTION READ ONLY; INSERT INTO t VALUES (1, '')",
             errors.ReadOnlySqlTransaction),
        ]:
            with self.subTest(query):
                self.open.execute("INSERT INTO t VALUES (1, 'x'); SELECT * FROM u")
                self.assertRaises(kind, self.open.execute, query)
                self.open.rollback()
        self.assertEqual(self.rows("SELECT a FROM t UNION ALL SELECT a FROM u"), [])
