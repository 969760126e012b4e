"""ALTER TABLE, CREATE OR REPLACE TABLE, and the views that depend on a table."""

import random
import shutil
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

DB = ("--db", "db")
# A type, a default, and an expression over i.
TYPES = [
    ("INT", "7", "i % 5"),
    ("DOUBLE PRECISION", "'NaN'", "i / 4.0"),
    ("TEXT", "'a default that is too long to lie in a cell'", "'v' || i % 3"),
    ("DATE", "'2026-01-31'", "DATE '2026-01-01' + (i % 9)::int"),
    ("NUMERIC(9,2)", "-1.5", "i"),
    ("BYTEA", r"'\x00ff'", r"'\x01'::bytea"),
]
SERIES = ("CREATE TABLE t (note TEXT, device INT, time BIGINT, value DOUBLE) "
          "DISTRIBUTED BY (device) SHARDS 2 PARTITION BY RANGE (time) EVERY (50000) "
          "ORDER BY (device, time); INSERT INTO t SELECT 'n', i % 2, i, i * 7919 % 1009 "
          "FROM generate_series(0, 99999) AS i")


class DatabaseTest(support.TercetTest):
    def sql(self, text, *flags):
        return self.query(text, *DB, *flags)

    def rows(self, text, *flags):
        return self.sql(text, *flags)[1:]

    def refuses(self, text, pattern):
        self.assertRegex(self.refuse("query", *DB, text), pattern)


class Histories(support.TercetTest):
    def both(self, statement):
        outcomes = []
        for connection in self.theirs, self.ours:
            try:
                cursor = connection.execute(statement)
                outcomes.append(cursor.description and
                                ([column.name for column in cursor.description],
                                 repr(cursor.fetchall())))
            except psycopg.Error as error:
                outcomes.append(error.sqlstate)
        self.assertEqual(outcomes[1], outcomes[0], statement)
        return not isinstance(outcomes[0], str)

    def step(self, rng, columns):
        name, other = (f"c{rng.randrange(6)}" for _ in range(2))
        choice = rng.randrange(10)
        if choice < 3:
            kind = rng.choice(TYPES)
            options = rng.choice(["", "NOT NULL", f"DEFAULT {kind[1]}", f"DEFAULT {kind[1]}"])
            if self.both(f"ALTER TABLE t ADD COLUMN {name} {kind[0]} {options}"):
                columns[name] = kind
        elif choice < 5:
            if self.both(f"ALTER TABLE t DROP COLUMN {name}"):
                del columns[name]
        elif choice < 6:
            if name != other and self.both(f"ALTER TABLE t RENAME {name} TO {other}"):
                columns[other] = columns.pop(name)
        elif choice < 9:
            listed = [column for column in columns if rng.random() < 0.7]
            first, self.next_key = self.next_key, self.next_key + rng.choice([1, 30, 1500])
            self.ours.execute(f"SET enable_binary_zone_map = {rng.choice(['on', 'off'])}")
            self.both(f"INSERT INTO t ({', '.join(['k', *listed])}) "
                      f"SELECT {', '.join(['i', *(columns[column][2] for column in listed)])} "
                      f"FROM generate_series({first}, {self.next_key - 1}) AS i")
        else:
            self.ours.execute("OPTIMIZE TABLE t")

    @postgres_support.needs_postgres
    def test_seeded_histories_agree_with_postgres(self):
        postgres = self.enterContext(postgres_support.Postgres())
        self.theirs = self.enterContext(psycopg.connect(
            host=str(postgres.folder), user="tercet", dbname="postgres", autocommit=True,
            prepare_threshold=None))
        for seed, clauses in enumerate(["", "DISTRIBUTED BY (k) SHARDS 2 PARTITION BY RANGE (k) "
                                            "EVERY (4000) ORDER BY (k DESC)"]):
            rng, columns, self.next_key = random.Random(seed), {"c0": TYPES[0]}, 0
            self.theirs.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (c0 INT, k INT)")
            self.query(f"CREATE OR REPLACE TABLE t (c0 INT, k INT) {clauses}", *DB)
            for _ in range(3):
                with pg_support.Server(self.folder) as server, psycopg.connect(
                        server.conninfo, autocommit=True, prepare_threshold=None) as self.ours:
                    for _ in range(25):
                        self.step(rng, columns)
                        for name, (kind, default, _) in columns.items():
                            self.both(f"SELECT count({name}) AS n FROM t")
                            self.both(f"SELECT count(*) AS n FROM t WHERE {name} = {default}")
                            if kind != "BYTEA":
                                self.both(f"SELECT min({name}) AS a, max({name}) AS b FROM t")
                    self.both("SELECT * FROM t ORDER BY k")
                    self.ours.execute("CHECK TABLE t")

    def test_rows_on_their_way_in_meet_a_changed_table(self):
        server = self.enterContext(pg_support.Server(self.folder))
        loader, owner = (self.enterContext(psycopg.connect(server.conninfo, autocommit=True))
                         for _ in range(2))

        def load(change):
            with loader.cursor().copy("COPY t FROM STDIN") as copy:
                copy.write_row([1, 2])
                owner.execute(change)

        for writes_segments in "on", "off":
            loader.execute(f"SET enable_binary_zone_map = {writes_segments}")
            owner.execute("CREATE OR REPLACE TABLE t (a INT, b INT)")
            load("ALTER TABLE t ADD c INT DEFAULT 3")
            self.assertEqual(owner.execute("SELECT * FROM t").fetchall(), [(1, 2, 3)])
            for change in "ADD c INT NOT NULL", "DROP b, ADD c INT":
                owner.execute("CREATE OR REPLACE TABLE t (a INT, b INT)")
                try:
                    load(f"ALTER TABLE t {change}")
                    expected = [(1, None)]
                    self.assertIn("DROP", change)
                except (psycopg.errors.SerializationFailure, psycopg.errors.NotNullViolation):
                    expected = []
                self.assertEqual(owner.execute("SELECT a, c FROM t").fetchall(), expected)

    def test_rows_that_come_before_the_commit_cannot_break_not_null(self):
        server = self.enterContext(pg_support.Server(self.folder))
        loader, owner = (self.enterContext(psycopg.connect(server.conninfo, autocommit=True))
                         for _ in range(2))
        for writes_segments in "on", "off":
            loader.execute(f"SET enable_binary_zone_map = {writes_segments}")
            owner.execute("CREATE OR REPLACE TABLE t (a INT)")
            with self.assertRaises(psycopg.errors.NotNullViolation), owner.transaction():
                owner.execute("ALTER TABLE t ADD b INT NOT NULL")
                loader.execute("INSERT INTO t VALUES (1)")
            self.assertEqual(owner.execute("SELECT * FROM t").fetchall(), [(1,)])


class Columns(DatabaseTest):
    def segments(self):
        return {path.name: path.read_bytes() for path in (self.folder / "db/segments").iterdir()}

    def test_no_segment_is_rewritten_and_statistics_still_serve(self):
        def sample(column, *flags):
            done = self.succeed("query", *DB, "--stats", *flags,
                                f"SELECT * FROM M4(DATA => (SELECT device, {column} FROM t) "
                                "PARTITION BY device, TIMECOL => 'time', SIZE => 25000)")
            return done.stdout.splitlines()[1:], support.stats_of(done)["pages_read"]

        self.sql(SERIES)
        files, before = self.segments(), sample("time, value")
        self.sql("ALTER TABLE t DROP note, ADD level DOUBLE DEFAULT 2.5; "
                 "ALTER TABLE t RENAME value TO reading")
        self.assertEqual(self.segments(), files)
        self.assertEqual(sample("time, reading"), before)
        self.assertEqual(sample("time, level")[0], sample("time, reading * 0 + 2.5 AS level")[0])
        done = self.succeed("query", *DB, "--stats", "SELECT reading FROM t WHERE level > 3")
        self.assertEqual(support.stats_of(done)["pages_read"], 0)
        self.sql("INSERT INTO t VALUES (0, 5, 1, 9); CHECK TABLE t")
        self.assertEqual(self.rows("SELECT device, sum(level) FROM t GROUP BY 1 ORDER BY 1",
                                   "--workers", 2, "--verify"),
                         [["0", "125009"], ["1", "125000"]])

    def test_a_dropped_column_never_comes_back(self):
        self.sql("CREATE TABLE t AS SELECT 1 AS a, 'secret' AS b; INSERT INTO t VALUES (2, 'too'); "
                 "ALTER TABLE t DROP b; ALTER TABLE t ADD b TEXT")
        self.assertEqual(self.rows("SELECT a, b IS NULL FROM t"), [["1", "true"], ["2", "true"]])

    def test_refusals_change_nothing(self):
        self.sql(f"{SERIES}; CREATE TABLE one (a INT); CREATE VIEW v AS SELECT 1")
        definition = self.sql("SHOW CREATE TABLE t")
        for statement, pattern in [
            ("t ADD x INT, DROP device", "in the table's ORDER BY"),
            ("t ADD x INT NOT NULL", "give it a DEFAULT"),
            ("t ADD x VARCHAR(1) DEFAULT 'ab'", "too long"),
            ("t ADD x INT REFERENCES one", "FOREIGN KEY is not supported"),
            ("t ADD CONSTRAINT c CHECK (value > 0)", "CHECK constraint is not supported"),
            ("t ALTER COLUMN value TYPE INT", "ALTER COLUMN is not supported"),
            ("t RENAME note TO VALUE", "already has a column"),
            ("t RENAME TO v", "already exists"),
            ("one DROP a", "only one"),
            ("v ADD x INT", "is a view"),
        ]:
            with self.subTest(statement):
                self.refuses(f"ALTER TABLE {statement}", pattern)
        self.sql("ALTER TABLE IF EXISTS none ADD a INT; "
                 "ALTER TABLE ONLY public.t ADD IF NOT EXISTS note INT, DROP IF EXISTS none")
        self.assertEqual(self.sql("SHOW CREATE TABLE t"), definition)

    def test_a_table_is_replaced_whole_or_not_at_all(self):
        self.sql("CREATE OR REPLACE TABLE t AS SELECT i FROM generate_series(0, 2) AS i")
        self.refuses("CREATE OR REPLACE TABLE t AS SELECT 1 / i AS i FROM t", "division by zero")
        self.assertEqual(self.sql("CREATE OR REPLACE TABLE t AS SELECT i + 1 AS j FROM t; "
                                  "SELECT * FROM t"), [["j"], ["1"], ["2"], ["3"]])

    def test_a_database_of_version_1_takes_each_statement(self):
        for statement, query, expected in [
            ("ALTER TABLE sensors ADD unit CHAR(1) DEFAULT 'C'",
             "SELECT count(*) FROM sensors WHERE unit = 'C'", "11101"),
            ("ALTER TABLE types DROP bool", "SELECT max(i8) FROM types", "127"),
            ("ALTER TABLE reports RENAME pos TO place", "SELECT sum(n) FROM by_region", "1212"),
            ("ALTER TABLE reports RENAME TO r", "SELECT sum(n) FROM by_region", "1212"),
            ("CREATE OR REPLACE TABLE reports AS SELECT pos FROM reports LIMIT 2",
             "SELECT sum(n) FROM by_region", "2"),
            ("DROP TABLE reports CASCADE", "SELECT count(*) FROM information_schema.tables "
             "WHERE table_name = 'by_region'", "0"),
            ("CREATE INDEX ON listed (n)", "SELECT count(*) FROM listed", "5"),
        ]:
            with self.subTest(statement):
                shutil.rmtree(self.folder / "db", ignore_errors=True)
                shutil.copytree(support.ROOT / "tests/formats/1/db", self.folder / "db")
                self.sql(statement)
                self.assertEqual(self.rows(query), [[expected]])
                self.sql("CHECK TABLE sensors; CHECK TABLE types")


class Views(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.sql("CREATE TABLE t AS SELECT 1 AS a, 2 AS b, 3 AS c; CREATE TABLE u AS SELECT 9 AS b")

    def test_a_view_keeps_its_meaning(self):
        self.sql("CREATE VIEW every AS SELECT * FROM t; "
                 "CREATE VIEW some AS SELECT t.a, c FROM t CROSS JOIN u AS x; "
                 "ALTER TABLE t RENAME a TO z; ALTER TABLE t RENAME b TO a; "
                 "ALTER TABLE t ADD d INT; "
                 "ALTER TABLE u ADD c INT; ALTER TABLE t RENAME TO w; CREATE TABLE t (a TEXT); "
                 "ALTER TABLE t ADD e INT; DROP TABLE t")
        self.assertEqual(self.sql("SELECT * FROM every"), [["a", "b", "c"], ["1", "2", "3"]])
        self.assertEqual(self.sql("SELECT * FROM some"), [["a", "c"], ["1", "3"]])
        self.refuses("CREATE OR REPLACE TABLE w AS SELECT z, c FROM w", 'column "a".*"every"')
        self.sql("CREATE OR REPLACE TABLE w AS SELECT c, 5 AS new, a, z * 10 AS z FROM w")
        self.assertEqual(self.sql("SELECT * FROM every"), [["a", "b", "c"], ["10", "2", "3"]])

    def test_a_column_that_a_view_uses_needs_cascade(self):
        for query in ["SELECT b FROM t", "SELECT count(*) FROM (SELECT DISTINCT * FROM t)",
                      "SELECT 1 FROM u WHERE EXISTS (SELECT 1 FROM t WHERE b = 2)",
                      "SELECT a FROM t NATURAL JOIN u", "SELECT z FROM t AS s(x, y, z)",
                      "SELECT c FROM LTTB(DATA => t, TIMECOL => 'a', N => 3)"]:
            with self.subTest(query):
                self.refuses(f"CREATE OR REPLACE VIEW v AS {query}; ALTER TABLE t DROP b",
                             'cannot drop column "b": the view "v" depends')
        self.sql("CREATE VIEW outer_view AS SELECT * FROM v; "
                 "CREATE VIEW other AS SELECT c, u.b FROM t, u; ALTER TABLE t DROP b CASCADE")
        self.assertEqual(self.rows("SHOW TABLES"), [["t"], ["u"], ["other"]])
        self.assertEqual(self.rows("SELECT * FROM other"), [["3", "9"]])

    def test_a_table_that_a_view_reads_needs_cascade(self):
        self.sql("CREATE VIEW v AS SELECT (SELECT max(a) FROM t); "
                 "CREATE VIEW w AS SELECT * FROM v; "
                 "CREATE VIEW apart AS WITH t AS (SELECT 1) SELECT * FROM t")
        self.refuses("DROP TABLE t", 'cannot drop "t": the view "v" depends')
        self.sql("DROP TABLE t CASCADE")
        self.assertEqual(self.rows("SHOW TABLES"), [["u"], ["apart"]])

    def test_a_continuous_view_is_never_broken(self):
        self.sql("CREATE STREAM s (a INT, x INT); CREATE VIEW totals AS "
                 "SELECT b, sum(x) AS x FROM s NATURAL JOIN t GROUP BY b")
        for statement in ["ALTER TABLE t DROP b", "ALTER TABLE t RENAME a TO z",
                          "ALTER TABLE t ADD x INT", "ALTER TABLE t RENAME TO w",
                          "CREATE OR REPLACE TABLE t (a INT, b TEXT)"]:
            with self.subTest(statement):
                self.refuses(statement, 'cannot change "t" under the .*view "totals"')
        self.sql("ALTER TABLE t DROP c, ADD d INT; INSERT INTO s VALUES (1, 5); "
                 "CREATE OR REPLACE TABLE t AS SELECT 4 AS b, 1 AS a; INSERT INTO s VALUES (1, 6)")
        self.assertEqual(self.rows("SELECT * FROM totals ORDER BY b"), [["2", "5"], ["4", "6"]])

    def test_a_rollup_goes_on_while_its_table_is_reshaped(self):
        self.sql("CREATE CONTINUOUS VIEW totals AS SELECT b, sum(c) AS c FROM t GROUP BY b; "
                 "ALTER TABLE t DROP a, ADD d INT DEFAULT 1; INSERT INTO t VALUES (2, 4, 0); "
                 "UPDATE t SET c = 30 WHERE d = 1")
        self.assertEqual(self.rows("SELECT * FROM totals"), [["2", "34"]])
        for statement in ["ALTER TABLE t DROP c", "ALTER TABLE t DROP c, ADD c INT",
                          "CREATE OR REPLACE TABLE t (b INT, c INT)"]:
            with self.subTest(statement):
                self.refuses(statement, 'cannot change "t" under the .*view "totals"')
