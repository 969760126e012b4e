"""Every way of loading keeps all that it is sent, or says why not."""

import struct

import http_support
import pg_support
import postgres_support
import support
from pg_support import Client, fields, message

TARGETS = ("CREATE TABLE t (a INT, b TEXT); CREATE STREAM s (a INT, b TEXT);"
           "CREATE VIEW v AS SELECT count(*) AS rows, sum(a) AS total FROM s")
COUNTS = {"t": "SELECT count(*), sum(a) FROM t", "s": "SELECT rows, total FROM v"}
WIDER = {"csv": "a,Extra,b\n1,9,x\n2,9,y\n",
         "jsonl": '{"a": 1, "b": "x"}\n{"a": 2, "Extra": 9}\n'}
TYPES = {"csv": {"Content-Type": "text/csv"}, "jsonl": {"Content-Type": "application/jsonl"}}


def copy_in(client, sql, *pieces):
    """The error's message, or None."""
    client.socket.sendall(message("Q", sql) + b"".join(message("d", piece) for piece in pieces)
                          + message("c"))
    answer = dict(client.until_ready())
    return fields(answer["E"])["M"] if "E" in answer else None


def rows_of(client, sql):
    rows = []
    for body in (body for kind, body in client.query(sql) if kind == "D"):
        rows.append([])
        at = 2
        while at < len(body):
            length = max(struct.unpack_from(">i", body, at)[0], 0)
            rows[-1].append(body[at + 4:at + 4 + length].decode())
            at += 4 + length
    return rows


class CommandLine(support.TercetTest):
    def test_a_column_that_the_target_lacks(self):
        for form, text in WIDER.items():
            self.write(f"wide.{form}", text)
            for target in COUNTS:
                for source in f"'wide.{form}'", "'-'":
                    with self.subTest(form=form, target=target, source=source):
                        self.assertIn('"Extra"', self.refuse(
                            "query", f"{TARGETS}; COPY {target} FROM {source}", stdin=text))
                        self.assertEqual(self.query(
                            f"{TARGETS}; COPY {target} (a, b) FROM {source}; {COUNTS[target]}",
                            stdin=text)[1], ["2", "3"])

    def test_the_file_of_a_glob_is_named_and_nothing_is_loaded(self):
        self.write("1.csv", "B,A,,\nx,1,,\n")
        self.write("2.csv", WIDER["csv"])
        self.succeed("query", "--db", "db", TARGETS)
        self.assertIn("2.csv", self.refuse("query", "--db", "db", "COPY t FROM '*.csv'"))
        self.assertEqual(self.query(f"COPY t FROM '1.csv'; {COUNTS['t']}", "--db", "db")[1],
                         ["1", "1"])

    def test_a_long_pipe_with_cr_line_ends(self):
        text = "a,b\r" + f"1,{'x' * 99}\r" * 30000
        for target in COUNTS:
            self.assertEqual(self.query(f"{TARGETS}; COPY {target} FROM '-'; {COUNTS[target]}",
                                        stdin=text)[1], ["30000", "30000"])


class Http(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(
            http_support.Server("serve", "--db", "db", "--http", 0, cwd=self.folder))
        self.server.rows(TARGETS)

    def test_a_column_that_the_target_lacks(self):
        for target in COUNTS:
            for form, text in WIDER.items():
                refusal = self.server.request("POST", f"/v1/tables/{target}", text, TYPES[form])
                self.assertEqual(refusal.status, 400)
                self.assertRegex(refusal.text, r"Extra.*\?columns=")
                self.assertEqual(self.server.request(
                    "POST", f"/v1/tables/{target}?columns=b,a", text, TYPES[form]).status, 200)
            self.assertEqual([int(n) for n in self.server.rows(COUNTS[target])[0]], [4, 6])

    def test_a_column_name_stays_a_name(self):
        answer = self.server.request("POST", "/v1/tables/t?columns=a%22)--", "a\n1\n", TYPES["csv"])
        self.assertEqual(answer.status, 400)
        self.assertIn(r'a\")--', answer.text)

    def test_every_line_end(self):
        for target in COUNTS:
            for end in "\n", "\r\n", "\r":
                for rows in 2, 30000:
                    text = f"a,b{end}" + f'1,"{"x" * 90}{end}y"{end}' * rows
                    answer = self.server.request("POST", f"/v1/tables/{target}", text, TYPES["csv"])
                    self.assertEqual(answer.text, f'{{"rows":{rows}}}\n', (target, end))


class FromStdin(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.client = self.enterContext(Client(self.server))
        self.client.query(TARGETS)

    def test_a_key_that_the_target_lacks(self):
        for target in COUNTS:
            data = WIDER["jsonl"].encode()
            self.assertIn('"Extra"', copy_in(
                self.client, f"COPY {target} FROM STDIN (FORMAT jsonl)", data))
            self.assertIsNone(copy_in(
                self.client, f"COPY {target} (a) FROM STDIN (FORMAT jsonl)", data))
            self.assertEqual(rows_of(self.client, COUNTS[target]), [["2", "3"]])

    def test_line_ends_at_the_edge_of_any_buffer(self):
        """Rows of an odd length put a line's end at every offset from a power of two."""
        for end in "\r", "\r\n":
            for target in COUNTS:
                data = (f"1,{'x' * (3 - len(end))}{end}" * 450000).encode()
                pieces = [data[at:at + 65536] for at in range(0, len(data), 65536)]
                self.assertIsNone(copy_in(self.client, f"COPY {target} FROM STDIN CSV", *pieces))
        for target in COUNTS:
            self.assertEqual(rows_of(self.client, COUNTS[target]), [["900000", "900000"]])

    @postgres_support.needs_postgres
    @pg_support.needs_psql
    def test_line_ends_as_in_postgres(self):
        postgres = self.enterContext(postgres_support.Postgres())
        cases = [(options, text.replace("$", end)) for end in ("\r", "\n", "\r\n")
                 for options, text in [
                     ("CSV", "a$b$c$"), ("CSV", "a$b$c"), ("CSV", "a$$b$"), ("CSV", "a$"),
                     ("CSV HEADER", "b$x$y$"), ("CSV HEADER", "b$"), ("CSV HEADER", '"b\rc"$x$'),
                     ("CSV", '"a\rb"$"c\nd"$"e\r\n"$'), ("", "a$\\N$c\\rd$"),
                     ("(HEADER)", "b$x$y")]]
        cases += [(options, text) for options in ("CSV", "", "CSV HEADER")
                  for text in ("a\nb\rc\n", "a\rb\nc\r", "a\r\nb\rc\r\n")]
        scripts = []
        for n, (options, text) in enumerate(cases):
            scripts.append(f"CREATE TABLE t{n} (b TEXT);\n"
                           f"\\copy t{n} FROM '{self.write(f'{n}.txt', text)}' {options}\n"
                           "SELECT b IS NULL AS n, "
                           "replace(replace(b, E'\\r', 'CR'), E'\\n', 'LF') "
                           f"AS b FROM t{n};\n\\echo ====\n")
        script = "\\set ON_ERROR_STOP off\n" + "".join(scripts)
        theirs, ours = postgres.psql(script), self.server.psql(script, "-q", "--csv")
        self.assertEqual(dict(zip(cases, ours.stdout.split("====\n"))),
                         dict(zip(cases, theirs.stdout.split("====\n"))))
        self.assertEqual((ours.stderr.count("ERROR"), theirs.stderr.count("ERROR")), (9, 9))
