"""The SQLSTATE of each error, beside PostgreSQL's."""

import sys
import unittest

import pg_support
import postgres_support
import support
from cluster_support import ClusterTest

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")

SETUP = [
    "CREATE TABLE t (a INT NOT NULL, b TEXT, j JSONB)",
    "INSERT INTO t VALUES (1, 'x', '{}'), (2, 'y', '{}')",
    "CREATE VIEW v AS SELECT a FROM t",
    "CREATE FUNCTION f(x INT) RETURNS INT AS $$ SELECT x $$ LANGUAGE sql",
]

# Both refuse these. The first ones put the words of other errors into their messages.
WRONG = """
SELECT 'NOT NULL'::int
SELECT 'division by zero'::int
SELECT 'division by zero'::date
SELECT "already exists" FROM t
SELECT 1::"GROUP BY"
SELEC 1
SELECT 1 +
SELECT 'open
SELECT coalesce(a, from) FROM t
SELECT a FROM t WHERE a = ?
SELECT * FROM nowhere
SELECT c FROM t
SELECT u.a FROM t
SELECT a FROM t, t u
SELECT 1 FROM t, t
SELECT nothing(1)
SELECT * FROM nothing(1)
SELECT sum(b) FROM t
SELECT 1 + now()
SELECT f(1, 2)
SELECT $1
SELECT now()::uuid
SELECT a FROM t WHERE a
SELECT CASE WHEN true THEN 1 ELSE now() END
SELECT a, count(*) FROM t
SELECT a FROM t WHERE count(*) > 1
SELECT a FROM t ORDER BY 3
SELECT DISTINCT a FROM t ORDER BY b
SELECT abs(DISTINCT a) FROM t
SELECT a FROM t LIMIT -1
SELECT a FROM t OFFSET -1
SELECT ARRAY[]
SELECT (SELECT 1, 2)
SELECT (SELECT a FROM t)
SELECT 1 UNION ALL SELECT 1, 2
WITH w AS (SELECT 1), w AS (SELECT 2) SELECT 3
SELECT 1 / 0
SELECT 1::numeric / 0
SELECT 2147483647 + 1
SELECT '99999999999'::int
SELECT '1.5'::int
SELECT '1e999'::float8
SELECT 1000::numeric(3, 1)
SELECT 'x'::uuid
SELECT '{'::jsonb
SELECT '[]'::jsonb::int
SELECT 'x'::interval
SELECT make_date(2026, 13, 1)
SELECT sqrt(-1)
SELECT ln(0)
SELECT substring('abc', 1, -1)
SELECT split_part('a', ',', 0)
SELECT width_bucket(1.0, 0.0, 2.0, 0)
SELECT date_trunc('nothing', now())
SELECT * FROM generate_series(1, 2, 0)
SELECT now() AT TIME ZONE 'Nowhere'
SHOW nothing
SET statement_timeout = 'soon'
CREATE TABLE t (a INT)
CREATE TABLE u (a INT, a INT)
CREATE VIEW v AS SELECT 1
CREATE FUNCTION f(x INT) RETURNS INT AS $$ SELECT x $$ LANGUAGE sql
DROP TABLE nowhere
DROP TABLE v
DROP VIEW nowhere
DROP FUNCTION nothing
INSERT INTO t VALUES (NULL, 'x', NULL)
INSERT INTO t VALUES (1, 'x', NULL, 4)
INSERT INTO t (c) VALUES (1)
INSERT INTO t (a, a) VALUES (1, 1)
""".strip().splitlines()

# PostgreSQL parses these. After the arrow is what our refusal must name.
LACKING = [line.split(" ==> ") for line in """
MERGE INTO t USING v ON true WHEN MATCHED THEN DELETE ==> MERGE
WITH w AS (DELETE FROM t RETURNING a) SELECT 1 ==> DELETE
WITH w AS (SELECT 1) INSERT INTO t SELECT * FROM w ==> INSERT with
CREATE TABLE u (a INT REFERENCES t) ==> FOREIGN KEY
CREATE TABLE u (a INT, FOREIGN KEY (a) REFERENCES t) ==> FOREIGN KEY
CREATE TABLE u (a INT CHECK (a > 0)) ==> CHECK
CREATE TABLE u (a INT, CONSTRAINT c CHECK (a > 0)) ==> CHECK
CREATE TABLE u (a INT GENERATED ALWAYS AS IDENTITY) ==> GENERATED
CREATE TABLE u (LIKE t) ==> LIKE
CREATE TABLE u (c INT) INHERITS (t) ==> INHERITS
CREATE TABLE u (a INT) WITH (fillfactor = 70) ==> storage parameters
CREATE TABLE u AS SELECT * FROM t WITH NO DATA ==> WITH NO DATA
CREATE TABLE u (a TIME WITH TIME ZONE) ==> TIME WITH TIME ZONE
CREATE TEMP TABLE u (a INT) ==> TEMP TABLE
ALTER TABLE t ALTER COLUMN b SET NOT NULL ==> ALTER COLUMN
ALTER TABLE t SET (fillfactor = 70) ==> fillfactor
DROP TABLE t, u ==> several
CREATE MATERIALIZED VIEW m AS SELECT 1 ==> MATERIALIZED VIEW
CREATE SCHEMA s ==> CREATE SCHEMA
COMMENT ON TABLE t IS 'x' ==> COMMENT ON
CREATE USER u SUPERUSER ==> SUPERUSER
CREATE ROLE u ==> without LOGIN
GRANT SELECT ON t TO PUBLIC ==> GRANT
SET ROLE tercet ==> SET ROLE
SET app.user_id = 1 ==> a dot
VACUUM t ==> VACUUM
ANALYZE t ==> ANALYZE
LOCK TABLE t ==> LOCK
DO $$ BEGIN END $$ ==> DO
EXPLAIN EXECUTE p ==> EXPLAIN EXECUTE
DECLARE c BINARY CURSOR FOR SELECT 1 ==> BINARY
EXPLAIN (FORMAT JSON) SELECT 1 ==> EXPLAIN (options)
TABLE t ==> TABLE
SELECT 1; SELECT 1 FOR SHARE ==> FOR SHARE
SELECT a INTO u FROM t ==> SELECT INTO
SELECT * FROM t TABLESAMPLE SYSTEM (1) ==> TABLESAMPLE
SELECT * FROM unnest(ARRAY[1]) WITH ORDINALITY ==> WITH ORDINALITY
SELECT * FROM t FOR UPDATE ==> FOR UPDATE
SELECT * FROM t FETCH FIRST 1 ROW ONLY ==> FETCH
WITH w AS MATERIALIZED (SELECT 1) SELECT 2 ==> MATERIALIZED
SELECT 1 FROM t WHERE (a, b) IS NULL ==> row value
SELECT 1 FROM t WHERE a > ALL (ARRAY[1]) ==> ALL
SELECT (ARRAY[1, 2])[1:2] ==> slice
SELECT b SIMILAR TO 'x' FROM t ==> SIMILAR TO
SELECT a BETWEEN SYMMETRIC 2 AND 1 FROM t ==> SYMMETRIC
SELECT b FROM t ORDER BY b COLLATE "en_US" ==> COLLATE
SELECT true IS UNKNOWN ==> IS UNKNOWN
""".strip().splitlines()]


def refusal(connection, statement):
    """The SQLSTATE and the message, or None twice."""
    try:
        connection.execute(statement)
    except psycopg.Error as error:
        return error.sqlstate, error.diag.message_primary
    return None, None


@postgres_support.needs_postgres
class BesidePostgres(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        postgres = cls.enterClassContext(postgres_support.Postgres())
        cls.theirs = cls.enterClassContext(psycopg.connect(
            host=str(postgres.folder), user="tercet", dbname="postgres", autocommit=True))
        for statement in SETUP:
            cls.theirs.execute(statement)

    def setUp(self):
        super().setUp()
        server = self.enterContext(pg_support.Server(self.folder))
        self.ours = self.enterContext(psycopg.connect(server.conninfo, autocommit=True))
        for statement in SETUP:
            self.ours.execute(statement)

    def test_wrong_statements_get_the_same_code(self):
        for statement in WRONG:
            with self.subTest(statement):
                expected, _ = refusal(self.theirs, statement)
                self.assertIsNotNone(expected)
                code, message = refusal(self.ours, statement)
                self.assertEqual(code, expected, message)

    def test_what_we_lack_is_refused_by_name(self):
        for statement, feature in LACKING:
            with self.subTest(statement):
                with self.theirs.transaction(force_rollback=True):
                    self.assertNotEqual(refusal(self.theirs, statement)[0], "42601")
                code, message = refusal(self.ours, statement)
                self.assertEqual(code, "0A000", message)
                self.assertIn(feature.upper(), message.upper())

    def test_a_syntax_error_names_only_a_few_tokens(self):
        self.assertEqual(refusal(self.ours, "SELEC 1")[1], 'syntax error at "SELEC": expected, '
                         "for example, SELECT, INSERT INTO, CREATE TABLE or the end")


class CodesFromWorkers(ClusterTest):
    def test_the_code_comes_with_the_error(self):
        (self.folder / "a.csv").write_text("n,word\n0,NOT NULL\n2147483647,x\n")
        cluster = self.new_cluster(2).start()
        server = self.enterContext(pg_support.Server(self.folder, *cluster.flags, "--root", "."))
        db = self.enterContext(psycopg.connect(server.conninfo, autocommit=True))
        for value, expected in ("1 / n", "22012"), ("word::int", "22P02"), ("n::int2", "22003"):
            with self.subTest(value):
                code, message = refusal(db, f"SELECT sum({value}) FROM 'a.csv'")
                self.assertEqual(code, expected, message)
