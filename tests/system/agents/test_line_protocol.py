"""InfluxDB's line protocol over HTTP."""

import gzip
import random
import re
import shutil
import subprocess
import unittest
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import agent_support
import support
from agent_support import AgentTest

V1, V2, V3 = "/write?db=db", "/api/v2/write?org=o&bucket=b", "/api/v3/write_lp?db=db"
SECONDS = V1 + "&precision=s"
GZIP = {"Content-Encoding": "gzip"}
DEBIAN_PYTHON = "/usr/bin/python3"
PYTHON_CLIENT = """
import influxdb, sys
client = influxdb.InfluxDBClient("127.0.0.1", sys.argv[1], database="db")
print(client.ping())
client.create_database("db")
point = {"measurement": "a b", "tags": {"c,d": "e=f"}, "time": "2026-01-01T00:00:00Z"}
client.write_points([{**point, "fields": {"n": 1, "s": 'say "x"'}}])
client.write_points([{**point, "fields": {"n": 0.5}}])
"""


class LineTest(AgentTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def refusal(self, body, path=V1):
        return self.post(path, body, 400)["error"]


class Points(LineTest):
    def test_a_line_makes_a_table_that_is_keyed_and_ordered_by_tags_and_time(self):
        self.post(V1, '\ufeff# note\n\n cpu,host=a\\ b load=0.5,n=3i,ok=t,'
                      'big=18446744073709551615u,s="x\\"\\\\,\n y" 1700000000000000001\r\n')
        self.assertEqual(self.server.rows("SELECT * FROM cpu"), [[
            "2023-11-14 22:13:20.000000001", "a b", 0.5, "3", True, "18446744073709551615",
            'x"\\,\n y']])
        self.assertEqual(
            self.definition("cpu"),
            "CREATE TABLE cpu ( time TIMESTAMP_NS NOT NULL, host STRING, load DOUBLE, n BIGINT, "
            "ok BOOLEAN, big LARGEINT, s STRING, "
            "CONSTRAINT cpu_key UNIQUE NULLS NOT DISTINCT (host, time) ) "
            "PARTITION BY RANGE (time) EVERY (INTERVAL '7 days') ORDER BY (host, time)")

    def test_the_manual_shows_what_happens(self):
        manual = (support.ROOT / "docs/guide/agents.md").read_text()
        session = manual.split("```console\n")[1].split("```")[0]
        for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", session):
            command = command.replace("localhost:8080", f"127.0.0.1:{self.server.port}")
            self.assertEqual(subprocess.check_output(command, shell=True, text=True), expected)
        self.assertIn(f"```sql {self.definition('cpu')} ```", " ".join(manual.split()))

    def test_each_path_has_its_precisions(self):
        hour = 472222
        cases = [(V1, "", 3600 * 10**9), (V1, "n", 3600 * 10**9), (V1, "u", 3600 * 10**6),
                 (V1, "ms", 3600_000), (V1, "m", 60), (V1, "h", 1), (V2, "", 3600 * 10**9),
                 (V2, "us", 3600 * 10**6), (V2, "s", 3600), (V3, "millisecond", 3600_000),
                 (V3, "second", 3600), *((V3, "", 3600 * 1000**n) for n in range(4))]
        for number, (path, precision, per_hour) in enumerate(cases):
            self.post(f"{path}&precision={precision}", f"t,n={number} v=1 {hour * per_hour}")
        self.assertEqual(self.lines("SELECT time, count(*) FROM t GROUP BY 1"),
                         [f"2023-11-14 22:00:00,{len(cases)}"])
        self.assertIn("precision must be", self.refusal("t v=1", V1 + "&precision=d"))
        self.assertIn("check the precision", self.refusal("t v=1 1700000000000", SECONDS))

    def test_lines_without_a_time_share_one_reading_of_the_clock(self):
        self.post(V1, "".join(f"t,n={n} v=1\n" for n in range(2000)))
        self.assertEqual(self.lines("SELECT count(DISTINCT time), max(time) > now() - INTERVAL "
                                    "'1 hour' AND max(time) <= now() FROM t"), ["1,true"])

    def test_a_bad_line_is_named_and_leaves_no_trace(self):
        self.post(V1, 't,tag=a v=1,i=1i,s="x" 0')
        self.server.rows("CREATE VIEW w AS SELECT 1; CREATE STREAM z (v DOUBLE);"
                         "CREATE TABLE keyless (time TIMESTAMP, v DOUBLE)")
        cases = {
            "t": "no fields", ",a=b v=1": "no table's name", "t,a v=1": "expected a tag as name=",
            "t,a= v=1": "has no value", "t,a=b=c v=1": "equals sign", "t v=": "has no value",
            "t v=1,": "expected the name of a field", "t new=1,v=yes": "yes of the field",
            "t v=NaN": "malformed", "t v=-inf": "malformed", "t v=1e999": "too large",
            "t i=9223372036854775808i": "too large", "t u=-1u": "malformed",
            "t v=1 1.5": "not a 64-bit", "t v=1 1 2": "text follows", 't s="a"b': "closing quote",
            't s="a': "never closed", "t v=1\0": "NUL", "t,tag=\udcff v=1": "not UTF-8",
            't v=x,s="a\nsmuggled v=1 1\n" 1': "malformed",
            't new=1,v="1.50"': "DOUBLE cannot hold the STRING 1.50", "t i=1.5": "BIGINT cannot",
            "t v=9007199254740993i": "DOUBLE cannot", "t i=9223372036854775808u": "BIGINT cannot",
            "t s=1": "STRING cannot", "t v=true": "DOUBLE cannot",
            "t,v=a i=1i": "is a field", "t tag=1": "is a tag", "t time=1": "is the time",
            "t v=1,v=2": "given twice", "fresh,a=1,a=2 v=1": "given twice",
            "T v=1": 'only in case from the table "t"', "t V=1": 'in case from the column "v"',
            "fresh a=1,A=2": "only in case", "w v=1": "no stored table", "z v=1": "no stored table",
            "keyless v=1": "UNIQUE NULLS NOT DISTINCT", f"t {'n' * 256}=1": "limit of 255",
            "t " + ",".join(f"f{n}=1" for n in range(1000)): "limits of 1000 columns",
            "t," + ",".join(f"f{n}=1" for n in range(100)) + " v=1": "100 tags"}
        for number, (line, cause) in enumerate(cases.items(), 1):
            with self.subTest(line[:40]):
                body = f"t,tag=a v=2 {number}\n\n{line}\nt,tag=b v=3 {number}\n"
                message = self.refusal(body.encode(errors="surrogateescape"))
                self.assertIn("partial write: 2 stored, 1 refused; line 3: ", message)
                self.assertIn(cause, message)
        self.assertEqual(self.lines("SELECT * EXCLUDE (time), count(*) FROM t WHERE v > 1 "
                                    "GROUP BY 1, 2, 3, 4 ORDER BY 1"),
                         [f"a,2,,,{len(cases)}", f"b,3,,,{len(cases)}"])
        self.assertEqual(sorted(self.lines("SHOW TABLES")), ["keyless", "t", "w", "z"])
        self.assertEqual(self.server.metric("points_refused_total"), len(cases))
        self.assertEqual(self.server.metric("points_stored_total"), 2 * len(cases) + 1)

    def test_each_version_has_its_form_of_errors(self):
        body = "t v=1 1\nt v=\nt\n"
        self.assertEqual(self.post(V2, body, 400), {"code": "invalid", "message": (
            'partial write: 1 stored, 2 refused; line 2: the field "v" has no value')})
        first = {"line_number": 2, "error_message": 'the field "v" has no value'}
        self.assertEqual(self.post(V3, body, 400)["data"], [first])
        strict = self.post(V3 + "&accept_partial=false", body.replace("t", "u"), 400)
        self.assertEqual((strict["data"], self.lines("SHOW TABLES")), (first, ["t"]))

    def test_a_number_of_another_type_is_cast_if_that_loses_nothing(self):
        self.post(V1, "t d=0.5,i=1i,u=1u 1\nt d=-9007199254740992i,i=-1e18,u=-3i 2\n"
                      "t d=9223372036854775808u,i=7u,u=1e19 3")
        self.assertEqual(self.server.rows("SELECT d, i, u FROM t ORDER BY time")[1:], [
            [-2.0**53, str(-10**18), "-3"], [2.0**63, "7", str(10**19)]])

    def test_a_table_of_ones_own_takes_what_it_can_hold_exactly(self):
        self.server.rows("""CREATE TABLE t (
            id INT, site VARCHAR(3) DEFAULT 'hq', "Time" TIMESTAMPTZ,
            small SMALLINT NOT NULL, price DECIMAL(5,2), ratio REAL, note TEXT DEFAULT 'none',
            PRIMARY KEY (id, site, "Time"))""")
        self.post(SECONDS, 't,id=7 small=3,price=2i,ratio=0.1,note="kept" 1\n'
                           "t,id=8,site=a small=4u,price=1.25 1")
        self.post(SECONDS, "t,id=7 small=5i 1")
        for line in ("t,id=07 small=1", "t,id=7,site=long small=1", "t,id=7 small=40000i",
                     "t,id=7 small=1,price=0.125", "t,id=7 small=1,ratio=0.123456789",
                     "t,id=7 small=1 1"):
            self.assertIn("cannot hold", self.refusal(line), line)
        self.assertIn("NOT NULL", self.refusal("t,id=7 price=1"))
        self.post(SECONDS, "t,id=8,rack=r small=6i 1\nt,id=8 small=7i 1")
        self.assertEqual(self.lines('SELECT * EXCLUDE ("Time") FROM t ORDER BY small'),
                         ["8,a,4,1.25,,none,", "7,hq,5,2.00,0.1,kept,", "8,hq,6,,,none,r",
                          "8,hq,7,,,none,"])

    def test_a_compressed_body_is_limited_by_its_expanded_size(self):
        self.post(V1, gzip.compress(b"t v=1 1\n") + gzip.compress(b"t v=2 2\n"), headers=GZIP)
        self.post(V1, "")
        bomb = gzip.compress(b"t v=3 3\n") + gzip.compress(b"\n" * 2**20) * 32
        self.assertIn("32 MiB", self.post(V1, bomb, 413, GZIP)["error"])
        self.assertIn("too soon", self.post(V1, gzip.compress(b"t v=4 4")[:-4], 400, GZIP)["error"])
        self.post(V1, "t v=5 5", 415, {"Content-Encoding": "br"})
        self.assertEqual(self.lines("SELECT v FROM t"), ["1", "2"])

    def test_many_short_lines_of_a_wide_table_are_refused_as_too_large(self):
        wide = "t " + ",".join(f"f{n}=t" for n in range(999))
        self.assertIn("smaller batches", self.post(V1, wide + "\nt f0=t" * 17000, 413)["error"])

    def test_points_make_no_more_than_so_many_tables(self):
        lines = "".join(f"t{n} v=1 1\n" for n in range(4098))
        message = self.refusal(lines, V3 + "&accept_partial=false")
        self.assertRegex(message, "2 refused; line 4097: .* limit of 4096")


class Repeats(LineTest):
    def test_a_repeat_merges_fields_and_the_views_count_each_point_once(self):
        self.post(SECONDS, "t,k=a x=0,y=0 0")
        self.server.rows("CREATE CONTINUOUS VIEW v AS SELECT k, count(*), sum(x) AS x, sum(y) AS y "
                         "FROM t GROUP BY k")
        batch = "t,k=a x=1 1\nu z=1 1\nt,k=b x=2 1\nt,k=a y=10 1\nt,k=a x=3 1\nt x=4 1"
        self.post(SECONDS, batch)
        self.post(SECONDS, batch)
        self.assertEqual(self.lines("SELECT * FROM v ORDER BY k"), ["a,2,3,10", "b,1,2,", ",1,4,"])
        self.post(SECONDS, "t,k=b y=20 1\nt,k=a x=5 1\nt,k=c x=6 1\nu z=2 1")
        self.assertEqual(self.lines("SELECT * FROM v ORDER BY k"),
                         ["a,2,5,10", "b,1,2,20", "c,1,6,", ",1,4,"])
        self.assertEqual(self.lines("SELECT z FROM u"), ["2"])

    def test_a_new_tag_joins_the_key_and_the_order_without_rewriting_rows(self):
        old = "".join(f"t,a={n % 2} v={n % 97} {n}\n" for n in range(6000))
        self.post(SECONDS, old)
        self.server.rows("OPTIMIZE TABLE t; CREATE VIEW w AS SELECT * FROM t")
        files = set((self.folder / "db" / "segments").iterdir())
        self.post(SECONDS, "t,a=1 v=0 -1")
        self.post(SECONDS, "t,b=x,a=1 v=-1 1\nt,a=1,b=y v=-2 1\nt,b=x v=-3 1")
        self.assertLessEqual(files, set((self.folder / "db" / "segments").iterdir()))
        self.assertRegex(self.definition("t"),
                         r"DISTINCT \(a, b, time\) .* ORDER BY \(a, b, time\)")
        self.post(SECONDS, old + "t,a=0 v=500 2")
        sample = ("SELECT * FROM LTTB(DATA => TABLE(SELECT time, a, b, v FROM {}) "
                  "PARTITION BY (a, b), TIMECOL => DESCRIPTOR(time), N => 20)")
        ends = ("SELECT a, b, first(v, time), last(v, time), sum(v) FROM {} "
                "GROUP BY 1, 2 ORDER BY 1, 2")
        for _ in range(2):
            self.assertEqual(self.lines("SELECT count(*), count(b), max(v) FROM t"), ["6004,3,500"])
            for sql in (sample, ends):
                self.assertEqual(self.lines(sql.format("t")),
                                 self.lines(sql.format("(SELECT * FROM t LIMIT 9999) AS plain")))
            self.kill()
            self.serve().rows("CHECK TABLE t; OPTIMIZE TABLE t; CHECK TABLE t")
        self.assertEqual(self.lines("SELECT * FROM w WHERE v = 500"), ["1970-01-01 00:00:02,0,500"])

    def test_a_view_that_a_new_column_would_change_costs_only_those_lines(self):
        self.post(V1, "t,k=a x=1 1")
        self.server.rows("CREATE CONTINUOUS VIEW v AS SELECT DISTINCT * FROM t")
        self.assertRegex(self.refusal("t,k=a x=1 2\nt,k=a y=1 3\nu y=1 3"),
                         "2 stored, 1 refused; line 2: .*continuous view")
        self.assertEqual(self.lines("SELECT count(*) FROM v"), ["2"])

    def test_writers_that_race_for_tables_columns_and_points_all_succeed(self):
        def write(writer):
            for step in range(12):
                self.post(V1, "".join(f"t{table},tag{step // 4}=x all={step},own{writer}=1 {step}\n"
                                      for table in range(3)))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(4)))
        for table in range(3):
            self.assertEqual(self.lines('SELECT count(*), sum("all"), sum(own0 + own1 + own2 + '
                                        f"own3) FROM t{table}"), ["12,66,48"])

    @unittest.skipUnless(shutil.which("influxd"), "InfluxDB is absent")
    def test_seeded_points_end_up_as_in_influxdb(self):
        chance = random.Random(19)

        def word(escaped):
            text = "".join(chance.choices('ab ,="é\\#', k=chance.randint(0, 14))) + "z"
            return "".join("\\" + c if c in escaped else c for c in text)

        def some(items, least):
            return chance.sample([*items], chance.randint(least, len(items)))

        tables, tags = ["m", "a\\ b\\,é#"], ["k" + word(", =") for _ in range(3)]
        values = [word(", =") for _ in range(2)]
        fields = {"f": lambda: repr(chance.uniform(-1, 1) * 10 ** chance.randint(-9, 20)),
                  "i\\ j": lambda: f"{chance.getrandbits(chance.randint(1, 63)) - 99}i",
                  "b": lambda: chance.choice("t T true True TRUE f F false False FALSE".split()),
                  "s\\=": lambda: '"' + word('"\\').replace("#", "\n") + '"'}

        def line():
            own = "".join(f",{tag}={chance.choice(values)}" for tag in some(tags, 0))
            cells = ",".join(f"{name}={fields[name]()}" for name in some(fields, 1))
            return f"{chance.choice(tables)}{own} {cells} {chance.randrange(4)}\n"

        peer = self.enterContext(agent_support.influxdb(self.folder))
        for _ in range(10):
            body = "".join(line() for _ in range(chance.randint(1, 60)))
            self.assertEqual(peer.request("POST", V1, body).status, 204)
            self.post(V1, body)
        found = peer.ask("GET", "/query", db="db", epoch="ns", q="SELECT * FROM /./")
        self.assertEqual(len(found["results"][0]["series"]), 2)
        for table in found["results"][0]["series"]:
            names = table["columns"]
            columns = ", ".join('"' + name.replace('"', '""') + '"' for name in names[1:])
            rows = self.server.rows(f'SELECT epoch_ns(time), {columns} FROM "{table["name"]}"')
            kinds = [{"time": int, "i j": int, "f": float}.get(name, str) for name in names]
            ours, theirs = (
                [[None if cell is None else kind(cell) for kind, cell in zip(kinds, row)]
                 for row in side] for side in (rows, table["values"]))
            self.assertCountEqual(ours, theirs)


class Clients(AgentTest):
    def test_what_is_answered_survives_a_kill(self):
        self.serve()
        self.post(V1, "a v=1 1\nb,k=x v=2 1")
        self.post(V1, "b,k=x,j=y w=3 1")
        self.kill()
        self.assertEqual(self.query("SELECT (SELECT sum(v) FROM a), sum(v), sum(w) FROM b", "--db",
                                    "db")[1:], [["1", "2", "3"]])

    def test_a_writer_may_make_what_its_points_need_and_a_reader_nothing(self):
        self.serve("--token-file", self.write("token", "the-token-of-the-owner"))
        self.post("/v1/query", "CREATE USER w PASSWORD 'pw'; GRANT pg_write_all_data TO w;"
                               "CREATE USER r PASSWORD 'pr'; GRANT pg_read_all_data TO r", 200,
                  {"Authorization": "Bearer the-token-of-the-owner"})
        self.post(V1, "t a=1 1", headers={"Authorization": "Basic " + b64encode(b"w:pw").decode()})
        self.post(V2, "t,k=x b=1 1", headers={"Authorization": "Token w:pw"})
        self.post(V3, "t a=2 1", headers={"Authorization": "Bearer the-token-of-the-owner"})
        self.assertEqual(self.post(V2, "t a=9 9", 401)["code"], "unauthorized")
        for path in (V1, V2, V3, "/api/v1/write"):
            self.post(path, "t a=9 9", 403, {"Authorization": "Token r:pr"})
        self.assertEqual(self.post("/v1/query", "SELECT sum(a), sum(b) FROM t", 200, {
            "Authorization": "Token r:pr"})["results"][0]["rows"], [[3, 1]])
        self.assertEqual(self.server.request("HEAD", "/ping").status, 204)

    def test_a_busy_server_asks_for_the_batch_again(self):
        self.serve("--max-connections", 1)
        upload = self.server.connect()
        self.addCleanup(upload.close)
        self.server.rows("CREATE TABLE c (n INT)")
        upload.request("POST", "/v1/tables/c", headers={"Content-Type": "text/csv",
                                                        "Content-Length": "9"})
        agent_support.wait_for(lambda: self.server.metric("clients") == 1)
        self.assertEqual(self.post(V2, "t v=1", 503)["code"], "unavailable")

    @unittest.skipUnless(shutil.which("influx"), "InfluxDB's client is absent")
    def test_influxdbs_own_client_inserts_and_imports(self):
        self.serve()
        self.write("export", "# DDL\nCREATE DATABASE sea\n# DML\n# CONTEXT-DATABASE: sea\n"
                             "tide,port=a level=1.5 60\ntide,port=b level=2.5 60\n")
        for arguments in (["-database", "sea", "-execute", "INSERT tide,port=c level=3 1000000000"],
                          ["-import", "-path", "export", "-precision", "s"]):
            done = subprocess.run(["influx", "-host", "127.0.0.1", "-port", str(self.server.port),
                                   *arguments], cwd=self.folder, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            self.assertNotIn("err", (done.stdout + done.stderr).lower())
        self.assertEqual(self.lines("SELECT * FROM tide ORDER BY port"), [
            "1970-01-01 00:01:00,a,1.5", "1970-01-01 00:01:00,b,2.5", "1970-01-01 00:00:01,c,3"])

    def test_influxdbs_python_client_writes_and_hears_of_a_conflict(self):
        if subprocess.run([DEBIAN_PYTHON, "-c", "import influxdb"], capture_output=True).returncode:
            self.skipTest("python3-influxdb is absent")
        done = subprocess.run([DEBIAN_PYTHON, "-c", PYTHON_CLIENT, str(self.serve().port)],
                              capture_output=True, text=True)
        self.assertIn("tercet", done.stdout, done.stderr)
        self.assertRegex(done.stderr[-400:], "InfluxDBClientError: 400: .*partial write")
        self.assertEqual(self.server.rows('SELECT time, "c,d", n, s FROM "a b"'),
                         [["2026-01-01 00:00:00", "e=f", "1", 'say "x"']])

    def test_telegrafs_requests(self):
        """As plugins/outputs/influxdb and influxdb_v2 make them: in chunks, with gzip. Its input
        `system` gives several lines with the same tags and time."""
        self.serve()
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        self.assertEqual(self.post("/query", "q=CREATE+DATABASE+%22tele%5C%22+graf%22", 200, form),
                         {"results": [{"statement_id": 0}]})
        for query in ("CREATE+DATABASE+a+WITH+DURATION+1d", "CREATE+DATABASE+a%3BDROP+SERIES",
                      "CREATE+DATABASE+%22a%5C", "CREATE+DATABASE+", "SHOW+DATABASES", ""):
            self.assertIn("InfluxQL", self.post("/query", f"q={query}", 400, form)["error"])
        headers = {"User-Agent": "Telegraf/1.30.0 Go/1.22.0", "Accept-Encoding": "gzip", **GZIP,
                   "Content-Type": "text/plain; charset=utf-8"}
        for second, path in enumerate(["/write?db=telegraf", "/api/v2/write?bucket=b&org="]):
            time = f"170000000{second}000000000"
            body = gzip.compress(
                f"system,host=h load1=0.25,n_cpus=2i {time}\nsystem,host=h uptime=61i {time}\n"
                f'system,host=h uptime_format="0:01" {time}\n'
                f"cpu,cpu=cpu-total,host=h usage_idle=100,usage_user=0 {time}\n".encode())
            self.post(path, iter([body[:10], body[10:]]), headers=headers)
        self.assertEqual(self.lines("SELECT * EXCLUDE (time) FROM system"),
                         2 * ["h,0.25,2,61,0:01"])
        self.assertEqual(self.lines("SELECT cpu, sum(usage_idle) FROM cpu GROUP BY 1"),
                         ["cpu-total,200"])
