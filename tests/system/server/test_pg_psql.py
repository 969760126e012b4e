"""`tercet serve --pg` through psql, and the examples of docs/guide/server.md."""

import random
import re
import shlex
import subprocess

import pg_support
import postgres_support
import support
from cluster_support import Cluster

SENSORS = "time,device,temperature\n" + "".join(
    f"2026-01-01 00:{second // 60:02}:{second % 60:02}Z,{device},{second * step % 61}\n"
    for second in range(600) for device, step in (("a", 7), ("b", 11))
)


def grafana(query):
    """As its PostgreSQL source expands macros, for five minutes on a panel of five pixels."""
    query = query.replace("$__interval", "1m")
    query = re.sub(r"\$__timeFilter\((\w+)\)",
                   r"\1 BETWEEN '2026-01-01T00:00:59.5Z' AND '2026-01-01T00:05:59.123Z'", query)
    return re.sub(r"\$__timeGroupAlias\((\w+), 1m\)",
                  r'floor(extract(epoch from \1)/60)*60 AS "time"', query)


@pg_support.needs_psql
class Manual(support.TercetTest):
    def setUp(self):
        super().setUp()
        page = (support.ROOT / "docs/guide/server.md").read_text()
        start, self.first, self.panel, self.averages = re.findall(r"(?ms)^```\w+\n(.*?)^```", page)
        self.write("sensors.csv", SENSORS)
        server = pg_support.Server(self.folder)
        server.command = [support.TERCET, *shlex.split(start.replace(":5432", ":0"))[1:]]
        self.server = self.enterContext(server)
        self.printed = server.run(self.first)

    def minutes(self):
        """The start and the temperatures of each minute on the panel, for each device."""
        for minute in range(1, 6):
            for device, step in ("a", 7), ("b", 11):
                yield minute, device, [(60 * minute + second) * step % 61 for second in range(60)]

    def test_first_steps(self):
        self.assertEqual(self.printed, "Schema,Name,Type,Owner\npublic,sensors,table,tester\n"
                         "Column,Type,Collation,Nullable,Default\n"
                         "time,timestamp with time zone,,,\ndevice,text,,,\n"
                         "temperature,double precision,,,\n")

    def test_a_panel_gets_the_corners_of_each_pixel(self):
        header, *rows = support.parse_csv(self.server.run(grafana(self.panel)))
        self.assertEqual(header, ["time", "metric", "temperature"])
        self.assertEqual([row[0] for row in rows], sorted(row[0] for row in rows))
        self.assertEqual(
            {(time[:16], device, int(value)) for time, device, value in rows},
            {(f"2026-01-01 00:0{minute}", device, value)
             for minute, device, values in self.minutes()
             for value in (values[0], values[-1], min(values), max(values))},
        )

    def test_a_panel_gets_averages(self):
        _, *rows = support.parse_csv(self.server.run(grafana(self.averages)))
        self.assertEqual(
            sorted((int(time), device, float(mean)) for time, device, mean in rows),
            [(1767225600 + 60 * minute, device, sum(values) / 60)
             for minute, device, values in self.minutes()],
        )


@pg_support.needs_psql
class Psql(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder, "--root", "."))

    def test_each_statement_says_what_it_did(self):
        statements = [
            ("CREATE TABLE t (a INT)", "CREATE TABLE"),
            ("INSERT INTO t VALUES (1), (2)", "INSERT 0 2"),
            ("insert into t select a + 2 from t where a > 1", "INSERT 0 1"),
            ("INSERT INTO public.t SELECT public.a FROM public.t public LIMIT 0", "INSERT 0 0"),
            ("CREATE TABLE IF NOT EXISTS public.u AS SELECT * FROM t", "SELECT 3"),
            ("COPY t TO 't.csv'", "COPY 3"),
            ("COPY t FROM 't.csv'", "COPY 3"),
            ("create or replace view v as select 1", "CREATE VIEW"),
            ("/* why */ DROP VIEW v", "DROP VIEW"),
            ("OPTIMIZE TABLE t", "OPTIMIZE TABLE"),
            ("SET search_path TO \"$user\", public", "SET"),
            ("RESET ALL", "RESET"),
            ("START TRANSACTION READ ONLY, ISOLATION LEVEL READ COMMITTED", "START TRANSACTION"),
            ("END", "COMMIT"),
            ("BEGIN WORK", "BEGIN"),
            ("ABORT", "ROLLBACK"),
        ]
        done = self.server.psql("".join(f"{statement};\n" for statement, _ in statements))
        self.assertEqual(done.stdout.splitlines(), [tag for _, tag in statements], done.stderr)

    def test_a_command_line_script_must_end_its_transaction(self):
        self.server.run("CREATE TABLE t (a INT)")
        script = "BEGIN; INSERT INTO t VALUES (1); COMMIT; BEGIN; INSERT INTO t VALUES (2)"
        self.assertIn("left open", self.refuse("query", "--db", "db", script))
        self.assertEqual(self.server.run("SELECT * FROM t"), "a\n1\n")

    def test_notices_reach_the_client(self):
        done = self.server.psql(
            "CREATE TABLE t (a INT); COPY t FROM STDIN (skip_bad_rows => true);\n1\nx\n\\.\n")
        self.assertIn("COPY 1", done.stdout)
        self.assertIn("NOTICE:  skipped 1 bad row", done.stderr)

    def test_bad_copies_are_refused(self):
        self.server.run("CREATE TABLE t (a INT, b TEXT)")
        for options, data, complaint in [
            ("", b"1\n", "the row has 1 cell"),
            ("", b"1\ta\n\n", "the row has 1 cell"),
            ("", b"1\ta\tb\n", "the row has 3 cells"),
            ("", b"1\t\\377\n", "not UTF-8"),
            ("CSV", b'1,"open\n', "never closed"),
            ("CSV", b'1,"' + b"x" * (3 << 20), "longer than the limit"),
            ("BINARY", b"1\tthis is not binary\n", "does not begin as the binary format does"),
            ("BINARY", b"PGCOPY\n\377\r\n" + bytes(10) + b"\2\0", "ends inside a row"),
            ("(FORMAT xml)", b"", "must be text, csv"),
            ("(DELIMITER 'ab')", b"", "must be one sign"),
            ("(QUOTE '|')", b"", "need FORMAT csv"),
            ("(skip => 1)", b"", "not supported as an option"),
        ]:
            with self.subTest(complaint):
                self.write("data", data)
                self.assertIn(complaint, self.server.psql(f"\\copy t FROM data {options}").stderr)
        self.assertEqual(self.server.run("SELECT count(*) FROM t", "-t"), "0\n")

    def test_json_lines_are_matched_by_name(self):
        self.assertEqual(self.server.run(
            'CREATE TABLE t (a INT, b TEXT); COPY t FROM STDIN (FORMAT jsonl);\n'
            '{"b": "x", "a": 1}\n{"a": 2}\n\\.\nCOPY t TO STDOUT;'), "1\tx\n2\t\\N\n")

    def test_queries_run_on_a_cluster(self):
        self.write("sensors.csv", SENSORS)
        (self.folder / "other").mkdir()
        script = ("CREATE TABLE t (time TIMESTAMPTZ, device TEXT, temperature DOUBLE);\n"
                  f"\\copy t FROM '{self.folder}/sensors.csv' CSV HEADER\n"
                  "SELECT * FROM LTTB(DATA => t PARTITION BY device, TIMECOL => 'time', N => 9);")
        with Cluster(self.folder, 2).start() as cluster:
            with pg_support.Server(self.folder / "other", *cluster.flags) as server:
                self.assertEqual(server.run(script), self.server.run(script))
                plan = server.run("EXPLAIN ANALYZE SELECT max(temperature + 1) FROM t")
                self.assertIn("w2", plan)


@postgres_support.needs_postgres
class CopyAgreesWithPostgres(support.TercetTest):
    FORMATS = ["", "(DELIMITER '|', NULL '')", "(NULL 'nil', HEADER)", "CSV", "BINARY",
               "WITH CSV HEADER DELIMITER AS ';' NULL 'nil'", "(FORMAT csv, DELIMITER ' ')",
               "(FORMAT csv, QUOTE '''', ESCAPE '\\', DELIMITER E'\\t')"]
    PIECES = ["a", "é", "nil", "NA", "N", ".", " ", "\t", "\n", "\r", ",", ";", "|", '"', "'", "\\"]

    def literal(self, chance, pieces):
        if chance.random() < 0.15:
            return "NULL"
        return "'" + "".join(chance.choices(pieces, k=chance.randrange(4))).replace("'", "''") + "'"

    def test_each_reads_what_the_other_writes(self):
        chance = random.Random(7)
        postgres = self.enterContext(postgres_support.Postgres())
        server = self.enterContext(pg_support.Server(self.folder))
        # The second table's rows are mostly ones that need no rewriting.
        tables = {"wild": (3, 300, self.PIECES), "tame": (2, 4, self.PIECES[:4]),
                  "thin": (1, 100, self.PIECES)}
        exports, imports, pairs = "", "", []
        for name, (width, count, pieces) in tables.items():
            columns = ", ".join(f"c{i} TEXT" for i in range(width))
            rows = ", ".join(f"({', '.join(self.literal(chance, pieces) for _ in range(width))})"
                             for _ in range(count))
            exports += f"CREATE TABLE {name} ({columns}); INSERT INTO {name} VALUES {rows};\n"
            for number, options in enumerate(self.FORMATS):
                copy, path = f"{name}{number}", self.folder / f"{name}{number}"
                exports += f"\\copy {name} TO '{path}.theirs' {options}\n"
                imports += (f"CREATE TABLE {copy} ({columns});\n"
                            f"\\copy {copy} FROM '{path}.theirs' {options}\n"
                            f"\\copy {copy} TO '{path}.ours' {options}\n")
                pairs.append((path, options))
        postgres.run(exports)
        server.run(imports)
        for path, options in pairs:
            with self.subTest(f"{path.name} {options}"):
                self.assertEqual(path.with_suffix(".ours").read_bytes(),
                                 path.with_suffix(".theirs").read_bytes())

        # What PostgreSQL reads, but never writes.
        for options, data in [("", "\\101\\x41\\q\t\\\n\r\n\\x\t \\N"),
                              ("CSV", ' a ,b"c,d"e\r\n"",\r\n"\\.", "x"')]:
            path = self.write("odd", data)
            script = (f"DROP TABLE IF EXISTS t; CREATE TABLE t (a TEXT, b TEXT);\n"
                      f"\\copy t FROM '{path}' {options}\nCOPY t TO STDOUT;")
            self.assertEqual(server.run(script), postgres.run(script))


@pg_support.needs_psql
class Access(support.TercetTest):
    def refuse_to_serve(self, *flags, address="127.0.0.1:0", status=2):
        return self.refuse("serve", "--db", "db", "--pg", address, *flags, status=status)

    def make_certificate(self):
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", "/CN=tercet", "-addext", "subjectAltName=IP:127.0.0.1",
             "-keyout", "key.pem", "-out", "cert.pem"],
            cwd=self.folder, check=True, capture_output=True)
        return "--tls-cert", "cert.pem", "--tls-key", "key.pem"

    def test_the_password_is_checked(self):
        self.write("password", "ﬁne\u00a0one\r\nnot this\n")
        with pg_support.Server(self.folder, "--password-file", "password") as server:
            for password in "ﬁne\u00a0one", "fine one":
                printed = server.run("SELECT 1", "-t", conninfo=f"password='{password}'")
                self.assertEqual(printed, "1\n")
            self.assertIn("password authentication failed",
                          server.psql("SELECT 1", conninfo="password=fine").stderr)
            self.assertIn("no password supplied", server.psql("SELECT 1").stderr)
        self.assertIn('login refused: port=postgresql client=127.0.0.1 user="tester" code=28P01 '
                      'error="password authentication failed"\n', server.log)

    def test_tls_is_required_once_it_is_offered(self):
        self.write("password", "secret")
        secure = "password=secret sslmode=verify-full sslrootcert=cert.pem channel_binding=require"
        rows = "".join(f"{n}\n" for n in range(60000))
        flags = "--password-file", "password", *self.make_certificate()
        with pg_support.Server(self.folder, *flags) as server:
            self.assertEqual(server.run(
                f"CREATE TABLE t (n INT); COPY t FROM STDIN;\n{rows}\\.\nCOPY t TO STDOUT;",
                conninfo=secure), rows)
            unbound = "password=secret channel_binding=disable"
            self.assertEqual(server.run("SELECT 1", "-t", conninfo=unbound), "1\n")
            self.assertIn("requires TLS",
                          server.psql("", conninfo="password=secret sslmode=disable").stderr)
            with pg_support.Client(server, logs_in=False) as client:
                client.socket.sendall(pg_support.message("", (80877103).to_bytes(4, "big")) + b"Q")
                self.assertIn("plain bytes follow", pg_support.fields(client.read()[1])["M"])

    def test_unsound_flags_are_refused(self):
        self.write("empty", "\n")
        self.write("data/password", "secret")
        tls = self.make_certificate()
        self.assertIn("without --password-file", self.refuse_to_serve(address="0.0.0.0:0"))
        self.assertIn("HOST:PORT", self.refuse_to_serve(address="localhost"))
        self.assertIn("first line", self.refuse_to_serve("--password-file", "empty"))
        self.assertIn("clients could read",
                      self.refuse_to_serve("--password-file", "data/password", "--root", "data"))
        self.assertIn("clients could read", self.refuse_to_serve(*tls, "--root", "."))
        self.assertIn("together", self.refuse_to_serve(*tls[:2]))
        self.assertIn("--tls-key: cannot use", self.refuse_to_serve(*tls[:3], "empty"))
        self.assertIn("is not a folder", self.refuse_to_serve("--root", "nowhere"))
        self.assertIn("needs --db", self.refuse("serve", "--pg", "0", status=2))
        with pg_support.Server(self.folder) as server:
            self.assertIn("cannot listen", self.refuse_to_serve(address=server.port, status=1))

    def test_clients_reach_only_the_roots(self):
        self.write("data/sub/in.csv", "n\n1\n")
        self.write("hidden.csv", "n\n2\n")
        (self.folder / "data/link.csv").symlink_to(self.folder / "hidden.csv")
        with pg_support.Server(self.folder, "--root", "data") as server:
            self.assertEqual(server.run("COPY (SELECT * FROM 'data/*/in.csv') TO 'data/out.csv';"
                                        "SELECT * FROM 'data/out.csv'"), "n\n1\n")
            for statement in ["SELECT * FROM 'hidden.csv'", "SELECT * FROM 'data/../hidden.csv'",
                              "SELECT * FROM 'data/l*.csv'", "SELECT * FROM 's3://lake/a.csv'",
                              "COPY (SELECT 3) TO 'hidden.csv'", "COPY (SELECT 3) TO '-'",
                              "COPY (SELECT 3) TO 'data/link.csv'",
                              "COPY (SELECT 3) TO 'data/../new.csv'"]:
                with self.subTest(statement):
                    self.assertIn("outside the roots", server.psql(statement).stderr)
            self.assertIn("standard input cannot be read", server.psql("SELECT * FROM '-'").stderr)
            refusal = server.psql("SELECT * FROM 'data/*/../../h*'").stderr
            self.assertIn("no file matches", refusal)
        self.assertEqual((self.folder / "hidden.csv").read_text(), "n\n2\n")
