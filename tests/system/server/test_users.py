"""Created users, and what each level may do on both ports."""

import base64
import hashlib
import hmac
import os
import re
import stat
import struct
import subprocess

import client_support
import pg_support
import support
from http_support import wait_for
from system.server.test_access import as_nobody, needs_root
from system.storage.test_read_only_server import READ_ONLY
from two_port_support import BEARER, TOKEN, TwoPortTest, basic, code_of, psycopg

OBJECTS = """
CREATE TABLE p (time DATE, a INT) PARTITION BY RANGE (time) EVERY (INTERVAL '1 day');
CREATE STREAM s (a INT);
CREATE VIEW live AS SELECT minute(arrival_timestamp) AS m, count(*) FROM s GROUP BY 1;
INSERT INTO s VALUES (1);
CREATE VIEW plain AS SELECT a FROM t;
CREATE VIEW of_file AS SELECT * FROM 'root/secret.csv';
CREATE FUNCTION f(x INT) RETURNS INT AS $$ SELECT x $$ LANGUAGE sql;
CREATE FUNCTION peek() RETURNS TEXT AS $$ SELECT max(word) FROM 'root/secret.csv' $$ LANGUAGE sql
"""

READS = """
SELECT f(a) FROM plain
SELECT * FROM live
EXPLAIN ANALYZE SELECT * FROM t
DESCRIBE t
SHOW TABLES
SHOW CREATE TABLE t
CHECK TABLE t
SELECT * FROM zone_maps(t)
PREPARE r AS SELECT * FROM t; EXECUTE r
BEGIN; DECLARE c CURSOR FOR SELECT * FROM t; FETCH c; COMMIT
""".strip().splitlines()

WRITES = """
INSERT INTO t VALUES (2)
INSERT INTO t SELECT * FROM t RETURNING a
INSERT INTO s VALUES (2)
UPDATE t SET a = a + 1
DELETE FROM t WHERE a > 2
PREPARE w AS INSERT INTO t VALUES ($1); EXECUTE w (3)
SET default_transaction_read_only = off; INSERT INTO t VALUES (4)
BEGIN READ WRITE; SET transaction_read_only = off; DELETE FROM t WHERE a = 4; COMMIT
""".strip().splitlines()

OWNERS = """
CREATE TABLE u (a INT)
CREATE TABLE v AS SELECT 1 AS a
CREATE OR REPLACE TABLE v (a INT)
ALTER TABLE u ADD COLUMN b INT
ALTER TABLE p SET (ttl = '1 day')
ALTER TABLE p DROP PARTITIONS BEFORE '2026-01-01'
CREATE UNIQUE INDEX ON u (a)
OPTIMIZE TABLE t
TRUNCATE t
DROP TABLE p
CREATE VIEW w AS SELECT 1
CREATE STREAM r (a INT)
CREATE CONTINUOUS VIEW more AS SELECT count(*) FROM s
CREATE OR REPLACE FUNCTION f(x INT) RETURNS INT AS $$ SELECT 0 $$ LANGUAGE sql
DEACTIVATE live
ACTIVATE live
SELECT pipelinedb.deactivate('live')
SELECT pipelinedb.activate('live')
SELECT pipelinedb.set_ttl('live', '1 day', 'm')
SELECT pipelinedb.truncate_continuous_view('live')
PREPARE o AS SELECT pipelinedb.truncate_continuous_view('live'); EXECUTE o
DROP VIEW plain
DROP FUNCTION f
DROP STREAM s CASCADE
COPY t TO 'root/out.csv'
COPY (SELECT 1) TO 'root/secret2.csv'
COPY t FROM 'root/a.csv'
BACKUP TO 'root/backup'
CREATE EXTERNAL TABLE e LOCATION 'root/secret.csv'
SELECT * FROM 'root/secret.csv'
SELECT * FROM read_csv('root/sec*t.csv')
COPY t TO 'root/out.parquet'
SELECT * FROM read_parquet('root/out.parquet')
COPY t FROM 'root/out.parquet'
SELECT * FROM read_line_protocol('root/a.lp')
UPDATE t SET a = (SELECT a FROM 'root/a.csv')
SELECT * FROM of_file
SELECT peek()
DESCRIBE 'root/secret.csv'
EXPLAIN ANALYZE SELECT (SELECT word FROM 'root/secret.csv')
INSERT INTO t SELECT * FROM 'root/a.csv'
PREPARE g AS SELECT * FROM 'root/secret.csv'; EXECUTE g
DECLARE d CURSOR WITH HOLD FOR SELECT * FROM 'root/secret.csv'
CREATE USER other PASSWORD 'x'
ALTER USER reader PASSWORD 'x'
GRANT pg_write_all_data TO reader
REVOKE pg_write_all_data FROM reader
DROP USER guest
""".strip().splitlines()

# These would hide a write or a change of user in what looks like a read.
DISGUISES = """
EXPLAIN ANALYZE INSERT INTO t VALUES (2)
EXPLAIN ANALYZE SELECT pipelinedb.truncate_continuous_view('live')
SELECT (SELECT pipelinedb.deactivate('live'))
COPY (SELECT pipelinedb.deactivate('live')) TO STDOUT
DECLARE c CURSOR WITH HOLD FOR SELECT pipelinedb.truncate_continuous_view('live')
WITH w AS (DELETE FROM t RETURNING a) SELECT * FROM w
SELECT * INTO u FROM t
SET ROLE owner
SET role = owner
SET SESSION AUTHORIZATION owner
SET session_authorization = owner
SET is_superuser = on
SELECT * FROM 'db/tercet.users'
SELECT * FROM read_csv('token')
""".strip().splitlines()


def verifier(password, iterations=4096):
    """As RFC 5802 defines it, and PostgreSQL spells it."""
    salt = bytes(range(16))
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, iterations)
    stored = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    parts = salt, stored, hmac.digest(salted, b"Server Key", "sha256")
    return "SCRAM-SHA-256${}:{}${}:{}".format(
        iterations, *(base64.b64encode(part).decode() for part in parts))


class Rights(TwoPortTest):
    def setUp(self):
        super().setUp()
        self.write("root/secret.csv", "word\nhidden\n")
        self.write("root/a.csv", "a\n5\n")
        self.write("root/a.lp", "hidden a=5\n")
        self.serve("--root", "root")
        self.owner.execute(OBJECTS)

    def state(self):
        return [self.rows(sql) for sql in ("SHOW TABLES", "SELECT * FROM t", "SELECT * FROM live")
                ] + [sorted(os.listdir(self.folder / "root")),
                     (self.folder / "db/tercet.users").read_bytes()]

    def expect(self, name, statements, allowed):
        connection = self.connect(name)
        for sql in statements:
            with self.subTest(name=name, sql=sql):
                self.assertEqual(code_of(connection, sql), None if allowed else "42501")
                connection.rollback()
                response = self.server.post(sql, basic(name))
                self.assertEqual(response.status, 200 if allowed else 403, response.text)
                self.assertNotIn("hidden", response.text)

    def test_each_level_runs_just_its_own_statements(self):
        before = self.state()
        self.expect("guest", READS + WRITES + OWNERS, False)
        self.expect("reader", WRITES + OWNERS, False)
        self.expect("writer", OWNERS, False)
        self.expect("reader", READS, True)
        self.assertEqual(self.state(), before)
        self.expect("writer", READS + WRITES, True)
        for sql in OWNERS:
            with self.subTest(sql):
                self.assertIsNone(code_of(self.owner, sql))

    def test_no_disguise_gets_a_reader_further(self):
        before, reader = self.state(), self.connect("reader")
        for sql in DISGUISES:
            with self.subTest(sql):
                self.assertIn(code_of(reader, sql), ("0A000", "42883", "42501"))
        self.assertEqual(code_of(reader, "INSERT INTO t VALUES (%s)", 2), "42501")
        self.assertEqual(self.state(), before)

    def test_rows_come_in_only_from_a_writer(self):
        for name, status in ("guest", 403), ("reader", 403), ("writer", 200):
            headers = {**basic(name), "Content-Type": "text/csv"}
            self.assertEqual(self.server.request("POST", "/v1/tables/t", "a\n7\n", headers).status,
                             status)
        with self.assertRaises(psycopg.errors.InsufficientPrivilege):
            with self.connect("reader").cursor().copy("COPY t FROM STDIN") as copy:
                copy.write("8\n")
        with self.connect("writer").cursor().copy("COPY t FROM STDIN") as copy:
            copy.write("9\n")
        with self.connect("reader").cursor().copy("COPY t TO STDOUT") as copy:
            self.assertEqual(b"".join(copy), b"1\n7\n9\n")

    def test_an_agent_must_be_a_writer_and_may_then_make_tables(self):
        for path in "/write", "/api/v2/write", "/api/v3/write_lp", "/api/v1/write":
            for headers, status in (basic("reader"), 403), (basic("writer", "wrong"), 401):
                self.assertEqual(self.server.request("POST", path, "m v=1 1", headers).status,
                                 status, path)
        for line in "m v=1 1", "m w=2 2":
            self.assertEqual(self.server.request("POST", "/write", line, basic("writer")).status,
                             204)
        self.assertEqual(self.rows("SELECT sum(v), sum(w) FROM m"), [(1, 2)])


class Logins(TwoPortTest):
    def assert_refused(self, name, password=None):
        with self.assertRaisesRegex(psycopg.OperationalError, "password authentication failed"):
            self.connect(name, password)
        self.assertEqual(self.server.post("SELECT 1", basic(name, password)).status, 401)

    def assert_admitted(self, name, password=None):
        self.assertIsNone(code_of(self.connect(name, password), "SELECT * FROM t"))
        self.assertEqual(self.server.post("SELECT * FROM t", basic(name, password)).status, 200)

    def test_credentials_of_http(self):
        self.serve()
        for headers, expected in (
                (BEARER, "on"), ({"Authorization": f"Token {TOKEN}"}, "on"),
                (basic("anybody", TOKEN), "on"), (basic("READER", "reader-secret"), "off"),
                ({"Authorization": "Token reader:reader-secret"}, "off"),
                ({"Authorization": "Bearer reader:reader-secret"}, "off")):
            response = self.server.post("SHOW is_superuser", headers, format="csv")
            self.assertEqual(response.text.split()[-1], expected, headers)
        for headers in ({}, basic("reader", "writer-secret"), basic("reader", ""), basic("owner"),
                        basic(TOKEN, ""), {"Authorization": "Basic !"}, {"Authorization": "Token "},
                        {"Authorization": "Bearer reader-secret"}):
            self.assertEqual(self.server.post("SELECT 1", headers).status, 401, headers)
        self.assertEqual([self.server.request("GET", "/metrics", headers=basic(name)).status
                          for name in ("guest", "reader")], [403, 200])
        self.assertNotIn("secret", self.server.said())

    def test_a_user_has_only_their_own_password(self):
        self.serve()
        self.assert_admitted("reader")
        self.assert_refused("reader", "owner-secret")
        self.assert_refused("nobody", "reader-secret")
        for given, password in ("I\u00adX", "\u2168"), (verifier("a:b", 5000), "a:b"):
            self.owner.execute(f"ALTER USER reader PASSWORD '{given}'")
            self.assert_admitted("reader", password)
            self.assert_refused("reader")
        self.owner.execute("ALTER ROLE reader PASSWORD NULL")
        self.assert_refused("reader", "a:b")

    @pg_support.needs_psql
    def test_psql_sets_a_password_and_lists_the_users(self):
        self.serve()
        done = subprocess.run(
            [pg_support.PSQL, "-XAt", self.conninfo("owner"), "-c", r"\password reader", "-c",
             r"\du"], input="new\nnew\n", capture_output=True, text=True,
            env=pg_support.ENVIRONMENT, start_new_session=True, timeout=pg_support.PATIENCE)
        # From psql 16 on, the grants are in \drg.
        self.assertRegex(done.stdout, r"^(guest\|\|{}\nowner\|Superuser.*\n"
                         r"reader\|\|{pg_read_all_data}\nwriter\|\|{pg_write_all_data}\n"
                         r"|guest\|\nowner\|Superuser.*\nreader\|\nwriter\|\n)$", done.stderr)
        self.assert_admitted("reader", "new")

    @client_support.needs(client_support.PSQL[18])
    def test_a_newer_psql_lists_the_grants(self):
        self.serve()
        done = subprocess.run(
            [client_support.PSQL[18], "-XAt", self.conninfo("reader"), "-c", r"\du", "-c",
             r"\drg"], capture_output=True, text=True, env=pg_support.ENVIRONMENT,
            timeout=pg_support.PATIENCE)
        self.assertRegex(done.stdout, r"^guest\|\nreader\|\ntercet\|Superuser.*\nwriter\|\n"
                         r"reader\|pg_read_all_data\|.*\nwriter\|pg_write_all_data\|.*\n$",
                         done.stderr)

    def test_the_catalog_tells_who_may_do_what(self):
        self.serve()
        question = """SELECT current_user, has_table_privilege('t', 'SELECT'),
            has_table_privilege('t', 'insert, truncate'), has_schema_privilege('public', 'CREATE'),
            has_table_privilege('guest', 't', 'SELECT'),
            pg_has_role('pg_write_all_data', 'MEMBER')"""
        for name, *rights in (("reader", True, False, False, False, False),
                              ("writer", True, True, False, False, True),
                              ("owner", True, True, True, False, True)):
            self.assertEqual(self.connect(name).execute(question).fetchall(), [(name, *rights)])
        for table in "pg_roles", "pg_user":
            shown = self.connect("reader").execute(f"SELECT * FROM {table}").fetchall()
            self.assertIn("writer", str(shown))
            self.assertNotIn("SCRAM", str(shown))

    def test_a_change_of_rights_reaches_open_logins(self):
        self.serve()
        writer = self.connect("writer")
        writer.execute("PREPARE w AS INSERT INTO t VALUES (2); BEGIN; EXECUTE w;"
                       "DECLARE c CURSOR FOR SELECT * FROM t")
        self.owner.execute("REVOKE pg_write_all_data FROM writer")
        self.assertEqual([code_of(writer, sql) for sql in ("COMMIT", "EXECUTE w", "SELECT 1")],
                         ["42501"] * 3)
        self.owner.execute("GRANT pg_read_all_data, pg_write_all_data TO guest, writer;"
                           "ALTER USER writer PASSWORD 'other'")
        self.assertEqual(writer.execute("EXECUTE w").rowcount, 1)
        self.assertEqual(self.rows("SELECT * FROM t"), [(1,), (2,)])

    def test_dropping_a_user_ends_their_sessions(self):
        self.serve()
        writer, upload = self.connect("writer"), self.begin_upload(basic("writer"))
        writer.execute("BEGIN; INSERT INTO t VALUES (2)")
        count = "SELECT count(*) FROM pg_stat_activity"
        wait_for(lambda: self.rows(count) == [(3,)])
        self.owner.execute("DROP USER writer")
        upload.send(b"9\n")
        self.assertEqual(upload.getresponse().status, 503)
        wait_for(lambda: self.rows(count) == [(1,)])
        self.assertIsNotNone(code_of(writer, "COMMIT"))
        self.assertEqual(self.rows("SELECT * FROM t"), [(1,)])
        self.assert_refused("writer")

    def test_another_process_may_change_the_users(self):
        self.serve()
        reader = self.connect("reader")
        self.query("DROP USER reader; CREATE USER reader PASSWORD 'new' IN ROLE pg_write_all_data",
                   "--db", "db")
        with self.assertRaisesRegex(psycopg.OperationalError, "has been dropped"):
            reader.execute("SELECT 1")
        self.assert_admitted("reader", "new")

    @needs_root
    def test_a_server_without_secrets_asks_created_users_for_theirs(self):
        self.query("CREATE TABLE t (a INT); CREATE USER reader PASSWORD 'reader-secret';"
                   "GRANT pg_read_all_data TO reader", "--db", "db")
        self.start()
        self.assert_refused("reader", "wrong")
        self.assertEqual(self.server.post("DROP TABLE t", basic("reader")).status, 403)
        with as_nobody():
            self.assert_admitted("reader")
            self.assertEqual(self.server.post("SELECT 1", basic("other")).status, 403)
            with self.assertRaisesRegex(psycopg.OperationalError, "only the user who started it"):
                self.connect("other")

    def test_wrong_statements_change_nothing(self):
        self.serve()
        before = (self.folder / "db/tercet.users").read_bytes()
        for sql, code in (
                ("CREATE USER Reader", "42710"), ("CREATE USER owner", "42710"),
                ("CREATE USER pg_x", "42939"), ('CREATE USER "a:b"', "42602"),
                (f"CREATE USER {'x' * 64}", "42602"), ("CREATE USER x PASSWORD ''", "22023"),
                (f"CREATE USER x PASSWORD 'md5{'0' * 32}'", "22023"),
                (f"CREATE USER x PASSWORD '{verifier('x', 1)}'", "22023"),
                ("CREATE USER x VALID UNTIL '2030-01-01'", "0A000"),
                ("ALTER USER reader NOLOGIN", "0A000"), ("ALTER USER owner PASSWORD 'x'", "42704"),
                ("DROP USER reader, nobody", "42704"), ("GRANT writer TO reader", "42704"),
                ("GRANT INSERT ON t TO reader", "0A000"), ("DROP USER IF EXISTS nobody", None),
                ("CREATE USER IF NOT EXISTS reader PASSWORD 'x'", None),
                ("BEGIN; DROP USER reader", "25001")):
            with self.subTest(sql):
                self.assertEqual(code_of(self.owner, sql), code)
        self.assertEqual((self.folder / "db/tercet.users").read_bytes(), before)

    def test_no_error_log_or_view_shows_a_password(self):
        self.serve("--log-slow", "1ns")
        for sql in ("ALTER USER reader PASSWORD 'hunter2'", "ALTER USER nobody PASSWORD 'hunter2'",
                    "CREATE USER x PASSWORD hunter2", 'CREATE USER x PASSWORD "hunter2"',
                    "CREATE USER x PASWORD 'hunter2'", "CRATE USER x PASSWORD 'hunter2'",
                    "CREATE USER x PASSWORD 'a'b;hunter2'", "CREATE USER x PASSWORD 'hunter2",
                    "CREATE USER x PASSWORD = 'hunter2'", "CREATE USER x PASSWORD 2hunter2",
                    "CREATE USER x PASSWORD \u2018;hunter2\u2019", "CREATE USER 'hunter2'",
                    "ALTER USER reader PASSWORD $$hunter2$$; SELECT nothing",
                    "SELECT nothing; ALTER USER reader PASSWORD E'hunter2'",
                    f"ALTER USER reader PASSWORD '{'hunter2' * 200}'"):
            with self.subTest(sql):
                subject = self.connect("owner")
                result = subject.pgconn.exec_(sql.encode())
                # libpq's own message adds the line that it sent, which the server did not.
                told = [result.error_field(ord(field)) for field in "MDHW"]
                told += self.rows("SELECT query FROM pg_stat_activity")
                told += [self.server.post(sql, BEARER).text,
                         support.run("query", "--db", self.folder / "db", sql).stderr]
                subject.close()
                self.assertNotIn("hunter2", str(told))
        self.assertIn('sql="ALTER USER nobody ..."', self.server.said())
        self.assertNotRegex(self.server.said(), "hunter2|secret")


class UsersFile(TwoPortTest):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "db/tercet.users"
        self.query("CREATE TABLE t AS SELECT 1 AS a;"
                   "CREATE USER reader PASSWORD 'reader-secret' IN ROLE pg_read_all_data",
                   "--db", "db")

    def test_only_its_owner_can_read_it_and_it_has_no_password(self):
        self.path.chmod(0o644)
        self.query("CREATE USER other; BACKUP TO 'backup'", "--db", "db")
        self.succeed("restore", "backup", "again")
        for folder in "db", "backup", "again":
            path = self.folder / folder / "tercet.users"
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
            self.assertNotIn(b"reader-secret", path.read_bytes())
        self.start(database="again")
        self.assertEqual(code_of(self.connect("reader"), "DELETE FROM t"), "42501")

    def test_the_file_of_version_1_opens(self):
        self.path.write_bytes((support.ROOT / "tests/formats/users/1").read_bytes())
        self.start()
        self.assertEqual([code_of(self.connect(name), "DELETE FROM t")
                          for name in ("reader", "writer")], ["42501", None])

    def test_a_damaged_or_newer_file_stops_the_server_and_the_restore(self):
        self.query("BACKUP TO 'backup'", "--db", "db")
        sound = self.path.read_bytes()
        for content, cause in ((sound[:-1], "damaged"), (sound[:24], "damaged"), (b"", "damaged"),
                               (re.sub(b"reader", b"leader", sound), "damaged"),
                               (sound[:8] + struct.pack("<I", 2) + sound[12:], "version 2")):
            self.path.write_bytes(content)
            self.assertIn(cause, self.refuse("serve", "--db", "db", "--pg", 0))
        self.write("backup/tercet.users", sound[:-1])
        self.assertIn("damaged", self.refuse("restore", "backup", "again"))
        self.assertFalse((self.folder / "again").exists())

    def test_a_read_only_server_lets_users_in_but_cannot_change_them(self):
        if subprocess.run([*READ_ONLY, "true"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this user may not mount a folder read-only")
        self.start(wrapper=READ_ONLY)
        self.assertIn("Read-only file system", self.server.post("DROP USER reader").text)
        self.assertEqual(self.connect("reader").execute("SELECT * FROM t").fetchall(), [(1,)])
