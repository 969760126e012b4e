"""The HTTP API, as clients see it."""

import http.client
import json
import re
import shutil
import socket
import ssl
import subprocess
import unittest

import support
from http_support import Server, wait_for

CSV, JSONL = {"Content-Type": "text/csv"}, {"Content-Type": "application/x-ndjson"}
ENDLESS = "SELECT sum(n % 7) FROM generate_series(1, 1000000000000) AS g (n)"
LARGE = "SELECT n, repeat('x', 100) AS pad FROM generate_series(1, 20000) AS g (n)"


class HttpTest(support.TercetTest):
    def serve(self, *flags):
        server = Server("serve", "--db", "db", "--http", 0, *flags, cwd=self.folder)
        self.addCleanup(server.stop)
        return server

    def error_of(self, response, status):
        self.assertEqual(response.status, status, response.text)
        self.assertEqual(response.headers["Content-Type"], "application/json")
        return json.loads(response.text)["error"]

    def start_chunks(self, server, path, headers):
        connection = server.connect()
        self.addCleanup(connection.close)
        connection.putrequest("POST", path)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            connection.putheader(name, value)
        connection.endheaders()
        return connection

    def send_chunk(self, connection, text):
        connection.send(f"{len(text):x}\r\n{text}\r\n".encode())


class Queries(HttpTest):
    def test_values_survive_a_reader_of_doubles(self):
        cases = {"9223372036854775807": "9223372036854775807", "1::bigint": "1", "7": 7,
                 "1.5::decimal(4,2)": "1.50", "true": True,
                 "10000000000000000001": "10000000000000000001", "0.1": 0.1, "NULL": None,
                 "'NaN'::double": "NaN",
                 "ARRAY[9007199254740993, NULL]": ["9007199254740993", None],
                 "JSONB '[9007199254740993]'": "[9007199254740993]", "'</b>\"\\'": '</b>"\\',
                 "2026-01-01T00:00:00.000000001": "2026-01-01 00:00:00.000000001"}
        text = self.serve().post(f"SELECT {', '.join(cases)}").text
        self.assertEqual(json.loads(text, parse_int=float)["results"][0]["rows"],
                         [list(cases.values())])

    def test_outcomes_tell_what_was_done_before_a_failure_or_a_cancel(self):
        server = self.serve()
        insert = "INSERT INTO t VALUES (1), (2);"
        answer = json.loads(server.post("CREATE TABLE t (a INT);; (SELECT ';'); -- c",
                                        outcomes="true").text)
        self.assertEqual(answer["outcomes"], [
            {"sql": "CREATE TABLE t (a INT)", "command": "CREATE TABLE", "is_query": False,
             "in_transaction": False},
            {"sql": "(SELECT ';')", "command": "SELECT", "row_count": 1, "is_query": True,
             "in_transaction": False}])
        failed = server.post(f"{insert} BEGIN; {insert} SELECT b", outcomes="true")
        self.error_of(failed, 400)
        self.assertEqual([(each["command"], each["in_transaction"])
                          for each in json.loads(failed.text)["outcomes"]],
                         [("INSERT", False), ("BEGIN", True), ("INSERT", True)])

        connection = server.connect()
        self.addCleanup(connection.close)
        connection.request("POST", "/v1/query?outcomes=true&application_name=me", insert + ENDLESS)
        wait_for(lambda: server.rows("SELECT count(*) FROM t") == [["4"]])
        server.rows("SELECT pg_cancel_backend(pid) FROM pg_stat_activity "
                    "WHERE application_name = 'me'")
        answer = json.load(connection.getresponse())
        self.assertIn("error", answer)
        self.assertEqual([each["row_count"] for each in answer["outcomes"]], [2])

    def test_a_read_only_request_cannot_write(self):
        server = self.serve()
        server.rows("CREATE TABLE t (a INT)")
        for sql in ["SELECT 1; INSERT INTO t VALUES (1)", "DROP TABLE t",
                    "SET default_transaction_read_only = off; INSERT INTO t VALUES (1)",
                    "PREPARE p AS INSERT INTO t VALUES (1); EXECUTE p"]:
            self.assertIn("read-only",
                          self.error_of(server.post(sql, read_only="true"), 400)["message"])
        self.assertEqual(server.post("SET TIME ZONE 'UTC'; SELECT count(*) FROM t",
                                     read_only="true", format="csv").text, "count\n0\n")

    def test_each_result_has_its_columns_and_its_whole_count(self):
        answer = json.loads(self.serve("--time-zone", "Asia/Tokyo").post(
            'SELECT 1 AS "<b>""", 2 AS "<b>""" WHERE false; CREATE TABLE t (a INT);'
            "SELECT * FROM generate_series(1, 5000) AS g (n)", max_rows=2).text)
        first, second = answer["results"]
        self.assertEqual(first, {"columns": [{"name": '<b>"', "type": "INTEGER"}] * 2,
                                 "row_count": 0, "rows": []})
        self.assertEqual((second["row_count"], len(second["rows"])), (5000, 2))
        self.assertEqual(answer["time_zone"], "Asia/Tokyo")

    def test_csv_is_that_of_the_command_line(self):
        server = self.serve()
        response = server.post(LARGE, format="csv")
        self.assertEqual(response.headers["Transfer-Encoding"], "chunked")
        self.assertTrue(response.text == self.succeed("query", LARGE).stdout)
        self.assertEqual(len(server.rows(LARGE)), 20000)
        self.assertEqual(server.post("SELECT '=1' AS a", format="csv", spreadsheet="true").text,
                         'a\n"\'=1"\n')

    def test_errors_say_what_and_where(self):
        server = self.serve()
        error = self.error_of(server.post("SELECT 1; SELECT tmp FROM (SELECT 1 AS temp)"), 400)
        self.assertIn("tmp", error["message"])
        self.assertIn("^", error["place"])
        self.assertIn("temp", error["hint"])
        for parameters in ({"format": "xml"}, {"limit": 1}, {"max_rows": -1},
                           {"max_rows": 1, "format": "csv"}, {"spreadsheet": "true"},
                           {"outcomes": "true", "format": "csv"}, {"read_only": "yes"}):
            self.error_of(server.post("SELECT 1", **parameters), 400)
        for sql in "", b"SELECT '\xff'", b"SELECT 1\0":
            self.error_of(server.post(sql), 400)
        self.error_of(server.request("GET", "/page/../CMakeLists.txt"), 404)
        self.assertEqual(server.request("GET", "/v1/query").headers["Allow"], "POST")

    def test_an_open_transaction_is_an_error(self):
        server = self.serve()
        self.assertEqual(server.rows("BEGIN; SELECT 1; COMMIT"), [[1]])
        self.assertIn("left open", self.error_of(server.post("BEGIN; SELECT 1"), 400)["message"])

    def test_a_failure_in_mid_stream_cannot_pass_for_a_result(self):
        server = self.serve()
        for form, headers in ("csv", {}), ("json", {"Connection": "close"}):
            with self.assertRaises(http.client.IncompleteRead) as caught:
                server.post(f"{LARGE}; SELECT 1 / 0", headers, format=form)
            self.assertTrue(caught.exception.partial.endswith(b"\nerror: division by zero\n"))
        with socket.create_connection(("127.0.0.1", server.port)) as old:
            old.sendall(f"POST /v1/query HTTP/1.0\r\nHost: localhost\r\n"
                        f"Content-Length: {len(LARGE)}\r\n\r\n{LARGE}".encode())
            with old.makefile() as lines:
                self.assertIn(" 505 ", lines.readline())

    def test_a_client_that_leaves_cancels_its_query(self):
        server = self.serve("--max-connections", 1)
        for sql in ENDLESS, f"{LARGE}; {ENDLESS}":
            connection = server.connect()
            connection.request("POST", "/v1/query", sql)
            wait_for(lambda: server.metric("clients") == 1)
            self.assertIn("too many", self.error_of(server.post("SELECT 1"), 503)["message"])
            if sql != ENDLESS:
                with connection.getresponse() as response:
                    response.read(10)
            connection.close()
            wait_for(lambda: server.metric("clients") == 0)
        wait_for(lambda: server.metric('http_requests_total{route="query",outcome="cut"}') == 2)

    def test_a_timeout_ends_a_query(self):
        self.error_of(self.serve("--timeout", "20ms").post(ENDLESS), 503)

    def test_a_shutdown_does_not_wait_for_a_query(self):
        server = self.serve()
        connection = server.connect()
        self.addCleanup(connection.close)
        connection.request("POST", "/v1/query", ENDLESS)
        wait_for(lambda: server.metric("clients") == 1)
        server.stop()
        try:
            self.assertEqual(connection.getresponse().status, 503)
        except ConnectionError:
            pass

    def test_bodies_have_a_limit(self):
        server = self.serve()
        for path, limit in ("/v1/query", 4 << 20), ("/v1/tables/t", 1 << 30):
            response = server.request("POST", path, "", {"Content-Length": limit + 1, **CSV})
            self.assertIn("limit", self.error_of(response, 413)["message"])
        self.error_of(server.post(iter([b" " * (1 << 20)] * 5)), 413)
        with self.assertRaises(ConnectionError):
            server.post(iter([b" " * (1 << 20)] * 100))


class Rows(HttpTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.rows('CREATE TABLE "a ""b""/c" (n BIGINT, s STRING)')
        self.path = "/v1/tables/a%20%22b%22%2Fc"

    def stored(self):
        return self.server.rows('SELECT * FROM "a ""b""/c"')

    def test_csv_and_json_lines_match_by_name(self):
        for body, headers in (('s,n\n"x,\ny",9007199254740993\n', CSV),
                              ('{"s": "z", "n": 2}', JSONL)):
            self.assertEqual(self.server.request("POST", self.path, body, headers).text,
                             '{"rows":1}\n')
        self.assertEqual(self.stored(), [["9007199254740993", "x,\ny"], ["2", "z"]])
        self.assertEqual(self.server.metric("http_rows_received_total"), 2)

    def test_a_large_body_goes_in_whole_or_not_at_all(self):
        rows = "".join(f"{n},row {n}\n" for n in range(100_000))
        for body in f"n,s\nten,x\n{rows}", f"n,s\n{rows}ten,x\n":
            response = self.server.request("POST", self.path, body, CSV)
            self.assertIn("ten", self.error_of(response, 400)["message"])
        self.server.request("POST", self.path, f"n,s\n{rows}", CSV)
        self.assertEqual(self.server.rows('SELECT count(*), sum(n) FROM "a ""b""/c"'),
                         [["100000", str(sum(range(100_000)))]])

    def test_a_body_that_is_cut_stores_nothing(self):
        connection = self.start_chunks(self.server, self.path, CSV)
        self.send_chunk(connection, "n,s\n1,a\n")
        wait_for(lambda: self.server.metric("clients") == 1)
        connection.close()
        wait_for(lambda: self.server.metric("clients") == 0)
        self.assertEqual(self.stored(), [])

    def test_a_stream_shows_rows_while_the_body_is_open(self):
        self.server.rows("CREATE STREAM s (n BIGINT);"
                         "CREATE CONTINUOUS VIEW total AS SELECT sum(n) FROM s")
        for headers, pieces, total in ((CSV, ["n\n1\n2\n", "3\n"], 3),
                                       (JSONL, ['{"n": 1}\n{"n": 2}\n', '{"n": 3}'], 9)):
            connection = self.start_chunks(self.server, "/v1/tables/s", headers)
            self.send_chunk(connection, pieces[0])
            wait_for(lambda: self.server.rows("SELECT * FROM total") == [[str(total)]], 20)
            self.send_chunk(connection, pieces[1])
            self.send_chunk(connection, "")
            self.assertEqual(connection.getresponse().read(), b'{"rows":3}\n')
        self.assertEqual(self.server.rows("SELECT * FROM total"), [["12"]])

    def test_the_table_and_the_type_must_be_known(self):
        response = self.server.request("POST", "/v1/tables/none", "n\n" + "1\n" * 500_000, CSV)
        self.assertIn("none", self.error_of(response, 400)["message"])
        for headers in {}, {"Content-Type": "text/plain"}, {**CSV, "Content-Encoding": "br"}:
            self.error_of(self.server.request("POST", self.path, "n,s\n1,a\n", headers), 415)


class Access(HttpTest):
    def test_another_site_cannot_use_the_server(self):
        server = self.serve()
        own = f"127.0.0.1:{server.port}"
        for headers in ({"Origin": "http://site.example"}, {"Origin": "null"},
                        {"Origin": "http://127.0.0.1:1"}, {"Host": "site.example"},
                        {"Host": "127.0.0.1.site.example"}, {"Host": "localhost.site.example"},
                        {"Host": "site.example", "Origin": "http://site.example"}):
            with self.subTest(headers):
                self.error_of(server.post("CREATE TABLE t (a INT)", headers), 403)
        self.assertEqual(server.rows("SHOW TABLES"), [])
        for headers in {"Origin": f"http://{own}"}, {"Host": "LOCALHOST:1"}, {"Host": "[::1]:80"}:
            self.assertEqual(server.post("SELECT 1", headers).status, 200)
        page = server.request("GET", "/")
        self.assertIn("default-src 'none'", page.headers["Content-Security-Policy"])
        self.assertIsNone(page.headers["Access-Control-Allow-Origin"])

    def test_a_token_is_required_beyond_loopback(self):
        for command in "serve", "explore":
            self.assertIn("--token-file", self.refuse(command, "--db", "db", "--http", "0.0.0.0:0",
                                                      status=2))
        token = self.write("token", "open-sesame\n")
        self.assertIn("--token-file", self.refuse("serve", "--db", "db", "--pg", 0, "--http", 0,
                                                  "--password-file", token, status=2))
        server = self.serve("--token-file", token)
        for given in "", "Bearer ", "Bearer open", "Bearer open-sesameopen-sesame", "open-sesame":
            response = server.post("SELECT 1", {"Authorization": given} if given else {})
            self.error_of(response, 401)
            self.assertEqual(response.headers["WWW-Authenticate"], "Bearer")
        self.error_of(server.request("GET", "/metrics"), 401)
        self.error_of(server.request("POST", "/v1/tables/t", "", CSV), 401)
        self.assertEqual(server.request("GET", "/health").text, '{"status":"ok"}\n')
        headers = {"Authorization": "Bearer open-sesame", "Host": "plant.example"}
        self.assertEqual(server.post("SELECT 1", headers).status, 200)
        self.error_of(server.post("SELECT 1", {**headers, "Origin": "http://site.example"}), 403)

    def test_files_are_reached_only_under_the_roots(self):
        inside, outside = self.write("in/a.csv", "a\n1\n"), self.write("b.csv", "a\n2\n")
        server = self.serve("--root", inside.parent)
        self.assertEqual(server.rows(f"SELECT * FROM '{inside}'"), [["1"]])
        for sql in (f"SELECT * FROM '{outside}'", f"COPY (SELECT 1) TO '{outside}'",
                    "SELECT * FROM '-'"):
            self.error_of(server.post(sql), 403)

    @unittest.skipUnless(shutil.which("openssl"), "openssl is not on PATH")
    def test_a_certificate_makes_it_https(self):
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
                       "-keyout key -out cert -subj /CN=localhost".split(), cwd=self.folder,
                       check=True, capture_output=True)
        self.assertIn("--tls-key", self.refuse("serve", "--db", "db", "--http", 0, "--tls-cert",
                                               "cert", "--tls-key", "cert", status=2))
        server = self.serve("--tls-cert", "cert", "--tls-key", "key")
        trust = ssl.create_default_context(cafile=self.folder / "cert")
        server.connect = lambda: http.client.HTTPSConnection("localhost", server.port,
                                                             context=trust)
        self.assertEqual(len(server.rows(LARGE)), 20000)


class Manual(HttpTest):
    def test_metrics_are_in_the_format_and_in_the_manual(self):
        server = self.serve()
        server.rows("SELECT 1 UNION ALL SELECT 2")
        server.post("SELECT")
        wait_for(lambda: server.metric("http_query_duration_seconds_count") == 2)
        text = server.request("GET", "/metrics").text
        for line in text.splitlines():
            self.assertRegex(line, r'^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="[^"]+",?)+\})? [\d.]+)$')
        for name in re.findall(r"# TYPE tercet_(\w+)", text):
            self.assertIn(f"`{name}`", (support.ROOT / "docs/guide/operation.md").read_text())
        self.assertEqual(server.metric('http_query_duration_seconds_bucket{le="+Inf"}'), 2)
        wait_for(lambda: server.metric('http_requests_total{route="query",outcome="refused"}'))
        self.assertEqual(server.metric("http_rows_sent_total"), 2)

    @unittest.skipUnless(shutil.which("curl"), "curl is not on PATH")
    def test_the_examples(self):
        server = self.serve()
        manual = (support.ROOT / "docs/reference/http.md").read_text()
        examples = re.findall(r"(?m)^\$ (.*)\n((?:[^$`].*\n)*)", manual)
        self.assertGreater(len(examples), 5)
        for command, output in examples:
            command = command.replace(":8080", f":{server.port}")
            done = subprocess.run(f"export no_proxy=localhost; {command}", shell=True, text=True,
                                  cwd=self.folder, check=True, capture_output=True)
            self.assertEqual(done.stdout, output)
