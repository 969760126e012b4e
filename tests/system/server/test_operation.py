"""What an operator sees and can stop: pg_stat_activity, the log and the metrics."""

import json
import re
import socket

import pg_support
import support
from cluster_support import Cluster
from http_support import wait_for
from two_port_support import BEARER, TwoPortTest, basic, code_of, psycopg


class Activity(TwoPortTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def await_state(self, name, state):
        """The pid."""
        question = "SELECT pid FROM pg_stat_activity WHERE usename = %s AND state = %s"
        return wait_for(lambda: self.rows(question, name, state))[0][0]

    def test_it_shows_the_sessions_of_both_ports(self):
        reader = self.connect("reader", application_name="panel")
        reader.execute("BEGIN; SELECT 'é' FROM t")
        self.begin_upload(basic("writer"))
        self.await_state("writer", "active")
        question = """SELECT usename, datname, application_name, port, state, left(query, 15),
                client_addr::text, backend_start <= xact_start AND xact_start <= query_start
                AND query_start <= state_change FROM pg_stat_activity ORDER BY pid"""
        self.assertEqual(self.rows(question), [
            ("owner", "plant", "", "postgresql", "active", "SELECT usename,", "127.0.0.1", True),
            ("reader", "plant", "panel", "postgresql", "idle in transaction", "SELECT 'é' FROM",
             "127.0.0.1", True),
            ("writer", "writer", "", "http", "active", 'COPY "t" FROM S', "127.0.0.1", True)])
        code_of(reader, "SELECT 1 / 0")
        self.assertEqual(self.await_state("reader", "idle in transaction (aborted)"),
                         reader.info.backend_pid)
        reader.rollback()
        self.assertEqual(
            reader.execute("SELECT usename, state, query, pid = pg_backend_pid() "
                           "FROM pg_stat_activity WHERE usename <> 'reader' ORDER BY 1").fetchall(),
            [(name, None, "<insufficient privilege>", False) for name in ("owner", "writer")])

    def test_cancelling_ends_the_statement_and_terminating_the_session(self):
        writer = self.connect("writer")
        with self.assertRaises(psycopg.errors.QueryCanceled):
            with writer.cursor().copy("COPY t FROM STDIN"):
                pid = self.await_state("writer", "active")
                self.assertEqual(self.rows("SELECT pg_cancel_backend(%s)", pid), [(True,)])
                self.await_state("writer", "idle")
        self.rows("SELECT pg_cancel_backend(%s)", pid)
        writer.execute("BEGIN; INSERT INTO t VALUES (2)")

        bystander = self.connect("reader")
        ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'writer'"
        self.rows(f"EXPLAIN {ending}")
        self.owner.execute(f"PREPARE ending AS {ending}")
        self.assertIsNone(code_of(writer, "SELECT 1"))
        self.assertEqual(self.rows(ending), [(True,)])
        wait_for(lambda: self.rows("SELECT pg_terminate_backend(%s)", pid) == [(False,)])
        self.assertIsNotNone(code_of(writer, "COMMIT"))
        self.assertEqual(bystander.execute("SELECT * FROM t").fetchall(), [(1,)])

    def test_one_port_stops_what_runs_on_the_other(self):
        for function in "pg_cancel_backend", "pg_terminate_backend":
            upload = self.begin_upload(basic("writer"))
            self.rows(f"SELECT {function}(%s)", self.await_state("writer", "active"))
            upload.send(b"9\n")
            self.assertEqual(upload.getresponse().status, 503)
        reader = self.connect("reader")
        self.server.post(f"SELECT pg_terminate_backend({reader.info.backend_pid})", BEARER)
        self.assertIsNotNone(code_of(reader, "SELECT 1"))
        self.assertEqual(self.rows("SELECT * FROM t"), [(1,)])

    def test_a_client_that_reads_nothing_can_be_terminated(self):
        reader = self.connect("reader")
        with socket.fromfd(reader.fileno(), socket.AF_INET, socket.SOCK_STREAM) as raw:
            raw.sendall(pg_support.message(
                "Q", "SELECT repeat('x', 1000) FROM generate_series(1, 30000)"))
            raw.settimeout(pg_support.PATIENCE)
            raw.recv(1)
            pid = reader.info.backend_pid
            wait_for(lambda: self.rows("SELECT pg_terminate_backend(%s)", pid) == [(False,)])

    def test_a_user_stops_only_their_own_sessions(self):
        first, second = self.connect("reader"), self.connect("reader")
        for other in self.owner, self.connect("writer"):
            for function in "pg_cancel_backend", "pg_terminate_backend":
                self.assertEqual(code_of(first, f"SELECT {function}(%s)", other.info.backend_pid),
                                 "42501")
            self.assertIsNone(code_of(other, "SELECT 1"))
        first.execute("SELECT pg_terminate_backend(%s)", [second.info.backend_pid])
        self.assertIsNotNone(code_of(second, "SELECT 1"))

    def test_pg_settings_and_pg_cursors(self):
        self.owner.execute("SET lock_timeout = '2s'; DECLARE c CURSOR WITH HOLD FOR SELECT 1")
        self.assertEqual(
            self.rows("SELECT name, current_setting(name), short_desc FROM pg_settings"),
            self.rows("SHOW ALL"))
        self.assertEqual(self.rows("SELECT setting, unit, reset_val FROM pg_settings "
                                   "WHERE name = 'lock_timeout'"), [("2000", "ms", "0")])
        self.assertEqual(self.rows("SELECT name, statement, is_holdable FROM pg_cursors"),
                         [("c", "DECLARE c CURSOR WITH HOLD FOR SELECT 1", True)])
        with self.owner.transaction():
            self.owner.execute("SELECT set_config('lock_timeout', '3s', true)")
            self.assertEqual(self.rows("SHOW lock_timeout"), [("3s",)])
        self.assertEqual(self.rows("SHOW lock_timeout"), [("2s",)])
        self.rows("SELECT set_config('TimeZone', 'Asia/Tokyo', false)")
        self.assertEqual(self.owner.info.parameter_status("TimeZone"), "Asia/Tokyo")


class Manual(TwoPortTest):
    def test_the_examples_run(self):
        self.serve()
        for name in "guide/users.md", "guide/operation.md":
            for sql in re.findall(r"(?ms)^```sql\n(.*?)^```",
                                  (support.ROOT / "docs" / name).read_text()):
                self.owner.execute(sql)
        self.assertEqual(
            [code_of(self.connect(*login), "DELETE FROM t")
             for login in (("grafana", "correct horse"), ("telegraf", "battery staple"))],
            ["42501", None])


class Log(TwoPortTest):
    def lines(self, event):
        """Each as a dictionary."""
        pair = r' (\w+)=("(?:[^"\\]|\\.)*"|[^ "]+)'
        lines = [line[len(event) + 1:] for line in self.server.said().splitlines()
                 if line.startswith(f"{event}:")]
        for line in lines:
            self.assertRegex(line, f"^({pair})+$")
        return [{name: json.loads(value.replace(r"\x", r"\u00")) if value[0] == '"' else value
                 for name, value in re.findall(pair, line)} for line in lines]

    def test_each_failure_has_one_line(self):
        self.serve("--log-slow", "1h")
        reader = self.connect("reader", application_name='a" b')
        forgery = 'SELECT "\\"" pid=0\nlogin refused: \x1b[2J"'
        code_of(reader, f"SELECT 1; {forgery}")
        code_of(reader, "SELEC 1")
        code_of(reader, "SELECT 1 / %s", 0)
        reader.pgconn.prepare(b"p", b"SELECT * FROM nowhere")
        self.server.post("SELECT 1; DELETE FROM t", basic("reader"))
        self.server.post("SELEC 2", BEARER)
        lines = self.lines("statement failed")
        told = [(line["port"], line["user"], line["code"], line["sql"]) for line in lines]
        self.assertEqual(told, [
            ("postgresql", "reader", "42703", forgery),
            ("postgresql", "reader", "42601", "SELEC 1"),
            ("postgresql", "reader", "22012", "SELECT 1 / $1"),
            ("postgresql", "reader", "42P01", "SELECT * FROM nowhere"),
            ("http", "reader", "42501", "DELETE FROM t"), ("http", "tercet", "42601", "SELEC 2")])
        self.assertEqual([lines[2][name] for name in ("application", "pid", "client", "error")],
                         ['a" b', str(reader.info.backend_pid), "127.0.0.1", "division by zero"])
        self.assertEqual(self.lines("statement slow") + self.lines("login refused"), [])
        self.assertNotIn("\x1b", self.server.said())

    def test_slow_statements_and_refused_logins(self):
        self.serve("--log-slow", "1ns")
        self.owner.execute("SELECT 1")
        self.server.post("SELECT 2", BEARER)
        self.assertEqual([line["sql"] for line in self.lines("statement slow")[-2:]],
                         ["SELECT 1", "SELECT 2"])
        for name, options in ("x\ny", ""), ("reader", "-c nothing=1"):
            with self.assertRaises(psycopg.OperationalError):
                self.connect(name, options=options)
        self.server.post("SELECT 1", basic("reader", "wrong"))
        self.assertEqual(
            [(line["port"], line["user"], line["code"]) for line in self.lines("login refused")],
            [("postgresql", "x\ny", "28P01"), ("postgresql", "reader", "42704"),
             ("http", "reader", "28P01")])


class Metrics(TwoPortTest):
    def metrics(self):
        text = self.server.request("GET", "/metrics", headers=BEARER).text
        samples = dict(line.removeprefix("tercet_").rsplit(" ", 1)
                       for line in text.splitlines() if line[0] != "#")
        return {name: float(value) for name, value in samples.items()}

    def test_statements_and_rows_of_both_ports(self):
        self.serve()
        before = self.metrics()
        script = "INSERT INTO t VALUES (2), (3); SELECT 1 UNION ALL SELECT 2; SELECT 1 / 0"
        code_of(self.owner, script)
        self.server.post(script, BEARER)
        self.server.post(script)
        with self.assertRaises(psycopg.OperationalError):
            self.connect("nobody")
        after = self.metrics()
        for port in "postgresql", "http":
            for name, gain in (("statements_total", 3), ("statements_failed_total", 1),
                               ("rows_ingested_total", 2), ("rows_returned_total", 2),
                               ("statement_duration_seconds_count", 3),
                               ("logins_refused_total", 1)):
                key = f'{name}{{port="{port}"}}'
                self.assertEqual(after[key] - before[key], gain, key)
        self.assertEqual(after['sessions{port="postgresql",state="idle"}'], 1)

    def test_flushes_and_compaction(self):
        self.serve()
        self.owner.execute("CREATE TABLE u (n BIGINT) ORDER BY (n)")
        self.owner.execute("INSERT INTO u VALUES (1)")
        wait_for(lambda: (now := self.metrics())["memtable_rows"] or now["flushes_total"])

        def load():
            self.owner.execute("INSERT INTO u SELECT * FROM generate_series(1, 15000)")
            now = self.metrics()
            return now["flushes_total"] and now["compactions_total"] and now

        now = wait_for(load)
        self.assertGreater(now["compaction_seconds_total"], 0)
        self.assertEqual(now["maintenance_failures_total"], 0)

    def test_workers(self):
        self.write("root/a.csv", "n\n1\n2\n")
        cluster = self.enterContext(Cluster(self.folder, 2).start())
        self.serve(*cluster.flags, "--root", "root")
        question = "SELECT n, count(*) FROM 'root/a.csv' GROUP BY n"
        self.rows(question)
        now = self.metrics()
        self.assertEqual([now[f'worker_up{{worker="w{n}"}}'] for n in (1, 2)], [1, 1])
        self.assertEqual(sum(now[f'worker_rows_sent_total{{worker="w{n}"}}'] for n in (1, 2)), 2)
        self.assertEqual(code_of(self.connect("reader"), question), "42501")
        cluster.workers[1].kill()
        self.rows(question)
        now = self.metrics()
        self.assertEqual([now[f'worker_up{{worker="w{n}"}}'] for n in (1, 2)], [1, 0])
        self.assertEqual(now['worker_absences_total{worker="w2"}'], 1)
