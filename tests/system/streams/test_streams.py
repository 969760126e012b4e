"""Streams through psql and the command line: the briefs, the users' cases and the manual."""

import json
import re
import select
import socket
import subprocess
import tempfile
from pathlib import Path

import pg_support
import support
import wire_support
from cluster_support import PATIENCE, wait_until

PAGE = (support.ROOT / "docs/guide/streams.md").read_text()


def shared(name):
    return (support.SHARED / "briefs" / name).read_text()


@pg_support.needs_psql
class Served(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder, *self.flags()))

    def flags(self):
        return ()

    def rows(self, script):
        return self.server.run(script, "-t").splitlines()

    def error(self, script):
        done = self.server.psql(script, "-q", "-v", "ON_ERROR_STOP=1")
        self.assertNotEqual(done.returncode, 0, done.stdout)
        return done.stderr


@support.needs_shared
class Briefs(Served):
    def test_continuous_transforms(self):
        brief = shared("continuous-transforms.txt")
        joining, summing, filtering, calling = re.findall(r"(?s)CREATE VIEW (?!name).*?;", brief)
        table_and_function = re.search(r"(?s)CREATE TABLE t .*plpgsql;", brief)[0]
        listing = re.search(r"SELECT \* FROM pipelinedb.*;", brief)[0]
        self.assertEqual(self.rows(f"""
            CREATE STREAM some_stream (x int); CREATE TABLE some_table (x int, y int);
            INSERT INTO some_table VALUES (1, 10), (2, 20);
            {joining} {summing}
            INSERT INTO some_stream VALUES (1), (2), (2), (3); SELECT * FROM v;"""), ["50"])
        self.assertRegex(self.rows(listing)[0], r",public,t,t,,\{\},SELECT t.y FROM some_stream s")
        self.assertIn("depends on it", self.error("DROP VIEW t"))

        self.rows("DROP VIEW t CASCADE; CREATE STREAM stream (x int, y int, user text, value int)")
        self.assertIn("even_stream", self.error(filtering))
        self.assertEqual(self.rows(f"""
            CREATE STREAM even_stream (x int, y int); {filtering}
            CREATE VIEW evens AS SELECT x, y FROM even_stream;
            INSERT INTO stream (x, y) VALUES (1, 5), (2, 6); SELECT * FROM evens;
            DROP VIEW t; {table_and_function} {calling}
            INSERT INTO stream (user, value) VALUES ('ann', 100), ('bo', 101); SELECT * FROM t;
            CREATE VIEW continuous_transform WITH (action=transform) AS SELECT x FROM stream;
            {re.search("DROP VIEW continuous.*;", brief)[0]}
            SELECT name FROM pipelinedb.transforms;"""), ["2,6", "bo,101", "ct"])

    def test_the_original_statements(self):
        *creating, listing, dropping, _ = re.search(
            r"(?s)```sql\n(.*?)```", shared("ORIGINALS.md"))[1].split(";")
        self.rows(";".join(["CREATE STREAM s2 (x int)", *creating]))
        self.assertEqual(self.rows("INSERT INTO s VALUES (7), (8); SELECT * FROM v; "
                                   "SELECT x FROM r WHERE ts <= now()"), ["2", "7", "8"])
        self.assertEqual(self.rows(listing), [
            "3,public,t,t,pipelinedb.insert_into_stream,{s2},SELECT x FROM s"])
        self.assertEqual(self.rows(f"{dropping}; SELECT name FROM pipelinedb.views"), ["r"])

    def test_stream_compute(self):
        section = shared("spatio-temporal-pivoting.txt").split("VIII.")[1]
        stream, view, activate, transfer, _ = re.findall(
            r"(?msi)^(?:create (?:stream|continuous)|activate v1|insert into|select \* from result)"
            r".*?;", section)
        stream = stream.replace(
            "......", ", crt_time timestamp, col1 int, col2 text, col3 text")
        view = view.replace("col3,...,", "col3,").replace("col3,...", "col3").replace(
            "agg_func1(),agg_func2(),...", "count(*), sum(val1), hll_add_agg(sid)").replace(
            "from table", "from s1")
        row = "ST_MakePoint(120, 30), now(), {}, 0.5, 'v', current_date - {}, 1, 'a', '{}'"
        # In this zone it is about noon, so no day ends during the test.
        hour = int(float(self.rows("SELECT extract(hour FROM now())")[0]))
        self.assertEqual(self.rows(f"""
            SET TIME ZONE 'Etc/GMT{hour - 12:+}'; {stream} {view} {activate}
            CREATE TABLE result (day date, col1 int, col2 text, col3 text, n int, total int, h hll);
            INSERT INTO s1 VALUES (1, {row.format(1, 1, "x")}), (2, {row.format(2, 1, "y")}),
                (3, {row.format(4, 0, "x")}), (4, {row.format(8, 9, "x")});
            {transfer}
            SELECT current_date - day, col1, col2, col3, n, total, hll_cardinality(h) FROM result;
            SELECT count(DISTINCT crt_time) FROM v1;"""), [
                "1,1,,,2,3,2", "1,,a,,2,3,2", "1,,,x,1,1,1", "1,,,y,1,2,1", "2"])


class Originals(Served):
    @classmethod
    def setUpClass(cls):
        """The window's ten seconds pass while the other tests run."""
        folder = cls.enterClassContext(tempfile.TemporaryDirectory(prefix="tercet-test-"))
        cls.idle = cls.enterClassContext(pg_support.Server(Path(folder)))
        cls.idle.run("""
            CREATE STREAM s (x int); CREATE TABLE told (before text, after text);
            CREATE VIEW v WITH (sw='10 seconds') AS SELECT x, count(*) FROM s GROUP BY x;
            CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS
                $$ BEGIN INSERT INTO told VALUES (NEW.old, NEW.new); END $$;
            CREATE VIEW t WITH (outputfunc=tell) AS SELECT old, new FROM output_of('v');
            INSERT INTO s VALUES (0)""")

    def test_a_transform_into_a_stream(self):
        self.assertEqual(self.rows("""
            CREATE STREAM s (x int); CREATE STREAM s2 (x int);
            CREATE VIEW v AS SELECT x, count(*) FROM s2 GROUP BY x;
            CREATE VIEW t WITH (action=transform, outputfunc=pipelinedb.insert_into_stream('s2'))
                AS SELECT x % 4 FROM s WHERE x > 10 AND x < 50;
            INSERT INTO s (x) SELECT generate_series(0, 100); SELECT * FROM v"""), [
                "0,10", "1,10", "2,9", "3,10"])

    def test_old_and_new(self):
        self.assertEqual(self.rows("""
            CREATE STREAM s (x int);
            CREATE VIEW v AS SELECT count(*), sum(x) FROM s GROUP BY abs(x);
            CREATE VIEW w AS SELECT old, new FROM output_of('v');
            INSERT INTO s VALUES (40); INSERT INTO s VALUES (-40);
            SELECT * FROM w ORDER BY new"""), [',"(1,40)"', '"(1,40)","(2,0)"'])

    def test_combine(self):
        self.assertEqual(self.rows("""
            CREATE STREAM s (x int); CREATE VIEW v AS SELECT x % 10, avg(x) FROM s GROUP BY x % 10;
            INSERT INTO s SELECT generate_series(1, 1000);
            INSERT INTO s SELECT 0 FROM generate_series(1, 1000);
            SELECT combine(avg), round(avg(avg), 4) FROM v"""), ["250.25,454.5909"])

    def test_one_group_is_one_row(self):
        self.assertEqual(self.rows("""
            CREATE STREAM s (k text, x int); CREATE VIEW v AS SELECT k, max(x) FROM s GROUP BY k;
            INSERT INTO s VALUES ('a', 1); INSERT INTO s VALUES ('a', 5);
            INSERT INTO s VALUES ('a', 3); SELECT * FROM v"""), ["a,5"])

    def test_windows_follow_the_event(self):
        for name, ages in ("a", (9, 2)), ("b", (2, 9)):
            inserts = "".join(f"INSERT INTO {name} VALUES (now() - interval '{age} minutes');"
                              for age in ages)
            self.assertEqual(self.rows(f"""
                CREATE STREAM {name} (at timestamptz);
                CREATE VIEW v{name} WITH (sw='5 minutes', sw_column='at') AS
                    SELECT count(*) FROM {name}; {inserts} SELECT * FROM v{name}"""), ["1"])

    def test_a_view_over_the_output_of_a_view(self):
        self.assertEqual(self.rows("""
            CREATE STREAM s (x int); CREATE STREAM s2 (before bigint, after bigint);
            CREATE VIEW v AS SELECT sum(x) FROM s;
            CREATE VIEW t WITH (action=transform, outputfunc=pipelinedb.insert_into_stream('s2'))
                AS SELECT (old).sum, (new).sum FROM output_of('v');
            CREATE VIEW w AS SELECT count(*) FROM s2;
            CREATE VIEW got AS SELECT before, after FROM s2;
            INSERT INTO s VALUES (2); INSERT INTO s VALUES (3);
            SELECT * FROM got ORDER BY after; SELECT * FROM w"""), [",2", "2,5", "2"])

    def test_rows_of_an_open_copy_show(self):
        self.rows("CREATE STREAM s (x int); CREATE VIEW v AS SELECT count(*) FROM s")
        with pg_support.Client(self.server) as client:
            client.send("Q", "COPY s FROM STDIN")
            client.send("d", b"1\n2")
            wait_until(lambda: self.rows("SELECT * FROM v") == ["1"], "the first row")
            client.send("d", b"\nbad\n")
            client.send("c")
            message = pg_support.fields(dict(client.until_ready())["E"])["M"]
        committed = re.match(r"COPY stopped with (\d) rows? committed", message)[1]
        self.assertEqual(self.rows("SELECT * FROM v"), [committed])

    def test_rows_of_an_open_pipe_show(self):
        self.rows("CREATE STREAM s (x int, k text); CREATE VIEW v AS SELECT x, k FROM s")
        with subprocess.Popen([support.TERCET, "query", "--db", "db", "COPY s FROM '-'"],
                              bufsize=0, cwd=self.folder, stdin=subprocess.PIPE,
                              stderr=subprocess.PIPE) as copy:
            for count, text in enumerate([b'k;x\na;1\n"b\n', b'c";2\n'], 1):
                copy.stdin.write(text)
                wait_until(lambda: self.rows("SELECT count(*) FROM v") == [str(count)], "a row")
            error = copy.communicate(b"d;bad\n", PATIENCE)[1].decode()
        self.assertRegex(error, r"with 2 rows committed.*\n  standard input, line 5, column x")
        self.assertEqual(self.rows("SELECT * FROM v"), ["1,a", '2,"b', 'c"'])

    def test_a_view_feeds_lttb_and_tables(self):
        sample = "SELECT * FROM LTTB(DATA => {}, TIMECOL => 'second', N => 5);"
        ours = self.rows(f"""
            CREATE STREAM s (x int);
            CREATE VIEW v AS SELECT x / 3 AS second, avg(x * x % 17) FROM s GROUP BY 1;
            INSERT INTO s SELECT generate_series(1, 90); {sample.format("v")}""")
        self.assertEqual(len(ours), 5)
        self.rows("CREATE TABLE result (second int, avg float); INSERT INTO result SELECT * FROM v")
        self.assertEqual(self.rows(sample.format("result")), ours)

    def test_the_manual(self):
        for block in re.findall(r"(?ms)^```sql\n(.*?)^```", PAGE):
            self.assertEqual(self.server.run(block).splitlines(),
                             re.findall(r"(?m)^-- (.*)", block))
        command, = re.findall(r"(?ms)^```sh\ntercet(.*?)^```", PAGE)
        with subprocess.Popen(["sh", "-c", f"exec '{support.TERCET}' {command}"], cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True) as follower:
            try:
                lines = [follower.stdout.readline() for _ in range(2)]
                self.rows("INSERT INTO ticks VALUES (3, 0), (2, 1)")
                lines.append(follower.stdout.readline())
            finally:
                follower.terminate()
        self.assertEqual(lines, ["time,price\n", "100,5\n", "2,1\n"])

    def test_when_idle_a_window_empties(self):
        """No query drops anything, so it is the server's own doing."""
        wait_until(lambda: self.idle.run("SELECT count(*) FROM told", "-t") == "2\n",
                   "the window to pass")
        self.assertEqual(self.idle.run("SELECT * FROM told; SELECT * FROM v", "-t").splitlines(),
                         [',"(0,1)"', '"(0,1)",'])


class Publishing(Served):
    def flags(self):
        return "--publish", "ipc://rows"

    def test_only_committed_rows_are_published(self):
        create = ("CREATE VIEW t WITH (action=transform, outputfunc=tercet.publish('ipc://{}')) AS "
                  "SELECT x, k FROM s")
        self.rows("CREATE STREAM s (x int, k text); CREATE VIEW v AS SELECT sum(10 / x) FROM s")
        self.assertIn("--publish", self.error(create.format("other")))
        self.rows(create.format("rows"))
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.folder / "rows"))
            peer = wire_support.Peer(connection, b"SUB")
            peer.send(b"\x01t")

            def receive():
                return peer.receive(), json.loads(peer.receive())

            def has_subscribed():
                self.rows("INSERT INTO s VALUES (1, 'probe')")
                return select.select([connection], [], [], 0.01)[0]

            wait_until(has_subscribed, "the subscription")
            self.assertIn("division by zero", self.error("INSERT INTO s VALUES (2, 'a'), (0, 'b')"))
            self.rows("""INSERT INTO s VALUES (3, '"'), (4, NULL)""")
            while (first := receive())[1]["k"] == "probe":
                pass
            self.assertEqual([first, receive()],
                             [(b"t", {"x": 3, "k": '"'}), (b"t", {"x": 4, "k": None})])
        done = self.succeed("query", "--db", "db", "INSERT INTO s VALUES (5, 'c')")
        self.assertIn("not published", done.stderr)
        self.assertIn("anybody could subscribe", self.refuse(
            "query", "--publish", "tcp://192.0.2.1:5556", "SELECT 1", status=2))


class CommandLine(support.TercetTest):
    def sql(self, sql, *flags):
        return self.succeed("query", "--db", "db", *flags, sql).stdout.splitlines()

    def segments(self):
        return len(list(self.folder.glob("db/segments/*")))

    def test_small_inserts_make_no_segments_and_keep_their_order(self):
        self.sql("CREATE TABLE t (x INT NOT NULL)")
        for x in 3, 1, 2:
            self.sql(f"INSERT INTO t VALUES ({x}); SELECT count(*) FROM t")
        self.assertIn("NOT NULL", self.refuse("query", "--db", "db", "INSERT INTO t VALUES (NULL)"))
        self.assertEqual((self.sql("SELECT * FROM t"), self.segments()), (["x", "3", "1", "2"], 0))
        self.sql("INSERT INTO t SELECT 0; INSERT INTO t VALUES (9)")
        self.assertEqual(self.sql("SELECT * FROM t", "--workers", 2, "--verify"),
                         ["x", "3", "1", "2", "0", "9"])
        self.assertEqual(self.sql("""
            INSERT INTO t VALUES (1); DROP TABLE t; CREATE TABLE t (y INT, x TEXT);
            INSERT INTO t (x) VALUES (5); DROP TABLE t; CREATE TABLE t (x INT, y TEXT);
            INSERT INTO t (x) VALUES (6); SELECT * FROM t"""), ["x,y", "6,"])

    def test_a_view_keeps_its_time_zone(self):
        self.sql("""SET TIME ZONE 'Asia/Tokyo'; CREATE STREAM s (at TIMESTAMPTZ);
                    CREATE VIEW v AS SELECT date(at), count(*) FROM s GROUP BY 1""")
        self.sql("INSERT INTO s VALUES ('2026-01-01 20:00Z')")
        self.assertEqual(self.sql("SELECT * FROM v")[1:], ["2026-01-02,1"])

    def test_a_failed_copy_keeps_exactly_its_first_rows(self):
        count = 300_000
        self.write("a.csv", "x\n" + "".join(f"{x}\n" for x in range(1, count + 1)) + "bad\n")
        self.sql("""CREATE STREAM s (x BIGINT); CREATE TABLE t (x BIGINT);
                    CREATE VIEW v AS SELECT count(*), max(x) FROM s;
                    CREATE FUNCTION f() RETURNS trigger AS
                        $$ BEGIN INSERT INTO t VALUES (NEW.*); END $$ LANGUAGE plpgsql;
                    CREATE VIEW keep WITH (outputfunc=f) AS SELECT x FROM s""")
        error = self.refuse("query", "--db", "db", "--memory-limit", "16MiB", "COPY s FROM 'a.csv'")
        kept = re.search(r"with (\d+) rows committed", error)[1]
        self.assertIn(f"line {count + 2}", error)
        self.assertEqual(self.sql("SELECT * FROM v UNION ALL SELECT count(*), max(x) FROM t")[1:],
                         [f"{kept},{kept}"] * 2)

    def test_a_view_may_outgrow_the_memory(self):
        self.sql("""CREATE STREAM s (x INT); CREATE VIEW v AS SELECT x, avg(x) FROM s GROUP BY x;
                    INSERT INTO s VALUES (1)""")
        self.sql("INSERT INTO s SELECT * FROM generate_series(1, 200000)", "--memory-limit", "8MiB")
        self.assertEqual(self.sql("SELECT count(*), sum(avg) FROM v", "--memory-limit", "8MiB"),
                         ["count,sum", "200000,20000100000"])

    def test_the_log_stays_small(self):
        def size():
            return sum(path.stat().st_size for path in self.folder.glob("db/segments/*"))

        log = self.folder / "db/streams.log"
        fill = "INSERT INTO s SELECT * FROM generate_series(1, 60000);"
        self.sql("CREATE STREAM s (x BIGINT); CREATE VIEW n AS SELECT count(*) FROM s;"
                 f"CREATE VIEW v AS SELECT x, count(*), max(x) FROM s GROUP BY x; {fill}")
        once = size()
        self.assertEqual(self.sql(fill * 7 + "SELECT DISTINCT count FROM v"), ["count", "8"])
        self.assertLess(size(), 6 * once)
        self.assertLess(log.stat().st_size, 1 << 20)
        self.assertEqual(self.sql("DROP VIEW v") + self.sql("SELECT * FROM n"), ["count", "480000"])
        self.assertEqual(size(), 0)

    def test_expired_groups_are_gone_for_good(self):
        self.sql("""CREATE STREAM s (day DATE, x INT);
                    CREATE VIEW v WITH (ttl='2 days', ttl_column='latest') AS
                        SELECT x, max(day) AS latest, count(*) FROM s GROUP BY x;
                    INSERT INTO s VALUES ('2001-01-01', 1), ('today', 2), (NULL, 3)""")
        self.assertEqual(
            self.sql("INSERT INTO s VALUES ('today', 1), ('today', 2); SELECT x, count FROM v")[1:],
            ["1,1", "2,2", "3,1"])

    def test_following_misses_and_repeats_nothing(self):
        """Deephaven's case: two partitions of 100 rows, two a minute, and ten minutes give 44."""
        self.sql("""
            CREATE TABLE t (time TIMESTAMP, part INT, n INT) ORDER BY (n DESC)
                PARTITION BY RANGE (part) EVERY (1);
            INSERT INTO t SELECT TIMESTAMP '2026-01-01' + i / 2 * INTERVAL '1 minute', p, 0
                FROM generate_series(0, 99) a (i), generate_series(0, 1) b (p) WHERE i > 0;
            INSERT INTO t VALUES ('2026-01-01', 0, 0), ('2026-01-01', 1, 0)""")
        tail = "MOST_RECENT(DATA => t PARTITION BY part, TIMECOL => 'time', PERIOD => 'PT10M')"
        self.sql(f"CREATE CONTINUOUS VIEW v AS SELECT count(*), sum(n) FROM {tail}")
        command = [support.TERCET, "query", "--db", "db", "--follow", f"SELECT n FROM {tail}"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as follower:
            def expect(*numbers):
                self.assertEqual(sorted(int(follower.stdout.readline()) for _ in numbers),
                                 list(numbers))

            try:
                self.assertEqual(follower.stdout.readline(), "n\n")
                expect(*[0] * 44)
                self.sql("INSERT INTO t VALUES ('2020-01-01', 0, 1), ('2020-01-01', 0, 2)")
                expect(1, 2)
                self.sql("""INSERT INTO t VALUES ('2020-01-01', 0, 1), ('2020-01-01', 0, 3);
                            INSERT INTO t SELECT now(), 1, 4; OPTIMIZE TABLE t;
                            INSERT INTO t VALUES (now(), 5, 5)""")
                expect(1, 3, 4, 5)
                self.assertEqual(self.sql("SELECT * FROM v")[1:], ["50,16"])
                self.sql("DROP VIEW v; ALTER TABLE t DROP PARTITIONS BEFORE 1")
                rest, error = follower.communicate(timeout=PATIENCE)
            finally:
                follower.kill()
        self.assertEqual((follower.returncode, rest), (1, ""))
        self.assertIn('rows were removed from "t"', error)
        self.assertIn("MOST_RECENT",
                      self.refuse("query", "--db", "db", "--follow", "SELECT * FROM t"))
