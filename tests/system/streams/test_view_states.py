"""A view's states are a stored table: read by key, merged in the background, and expired."""

import contextlib
import random
import shutil
import signal
import subprocess

import pg_support
import support
from cluster_support import wait_until


class StoredStates(support.TercetTest):
    def sql(self, sql, *flags):
        return self.succeed("query", "--db", "db", *flags, sql).stdout.splitlines()

    def counted(self, sql, *flags):
        """The rows, and the statistics of reading them."""
        done = self.succeed("query", "--db", "db", "--stats", *flags, sql)
        return done.stdout.splitlines()[1:], support.stats_of(done)

    def segment_bytes(self):
        total = 0
        for path in self.folder.glob("db/segments/*"):
            with contextlib.suppress(FileNotFoundError):  # a server has just deleted it
                total += path.stat().st_size
        return total

    def stored_pages(self, view):
        """Of its states, expired or not, in segments and in the memtable."""
        return self.counted(f"SELECT * FROM {view} WHERE k = 0")[1]["pages_total"]


class LargeViews(StoredStates):
    GROUPS = 60_000 if support.SANITIZED else 400_000

    def fill(self, options=""):
        self.sql(f"""
            CREATE STREAM s (k BIGINT, x INT); CREATE TABLE other (x INT);
            CREATE VIEW v {options} AS SELECT k, count(*), avg(x), current_date + max(x) AS until
                FROM s GROUP BY k;
            INSERT INTO s SELECT i, 1 FROM generate_series(1, {self.GROUPS}) g (i);
            INSERT INTO s SELECT 7 * i, 2 FROM generate_series(1, 20000) g (i);
            INSERT INTO s VALUES (7, 6)""")

    def test_a_key_is_read_from_a_page_of_each_run(self):
        for options in "", "WITH (sw='1 day')", "WITH (ttl='1 day', ttl_column='until')":
            with self.subTest(options):
                self.fill(options)
                rows, stats = self.counted("SELECT k, count, avg FROM v WHERE k = 7")
                self.assertEqual(rows, ["7,3,3"])
                self.assertIn(stats["rows_scanned"], range(1, 3 * 1024 + 1))
                self.sql("DROP STREAM s CASCADE; DROP TABLE other")
                self.assertEqual(self.segment_bytes(), 0)

    def test_a_view_need_not_fit_in_memory(self):
        self.fill()
        small = "--memory-limit", "16MiB"
        self.sql("INSERT INTO s VALUES (7, 3)", *small)
        self.assertEqual(self.sql("SELECT count(*), sum(count) FROM v", *small)[1:],
                         [f"{self.GROUPS + self.beyond()},{self.GROUPS + 20002}"])

    def beyond(self):
        """The groups that only the second INSERT makes."""
        return sum(7 * i > self.GROUPS for i in range(1, 20001))

    def test_a_command_on_another_table_opens_no_view(self):
        self.fill("WITH (ttl='1 day', ttl_column='until')")
        files = list(self.folder.glob("db/segments/*"))
        self.assertTrue(files)
        for path in files:
            path.unlink()
        done = self.succeed("query", "--db", "db", "--memory-limit", "16MiB",
                            "INSERT INTO other VALUES (1); SELECT * FROM other")
        self.assertEqual((done.stdout, done.stderr), ("x\n1\n", ""))
        self.refuse("query", "--db", "db", "SELECT * FROM v WHERE k = 7")

    def test_flushes_and_compaction_merge_states(self):
        self.sql("""CREATE STREAM s (k BIGINT);
                    CREATE VIEW v AS SELECT k, count(*) FROM s GROUP BY k""")
        for _ in range(8):
            self.sql("INSERT INTO s SELECT * FROM generate_series(1, 5000);" * 4)
        rows, stats = self.counted("SELECT count(*), min(count), max(count) FROM v")
        self.assertEqual(rows, ["5000,32,32"])
        self.assertLessEqual(stats["rows_scanned"], 4 * 5000)

    def test_keys_and_states_of_any_type_survive_a_flush(self):
        keys = ["NULL", "i % 2 = 0", "(i % 3 - 1) * 0.0::double", "'NaN'::real * (i % 2)",
                "(i % 5)::numeric / 3", "repeat('é', i % 4 * 100)", "ARRAY[i % 2, NULL]",
                "('{\"a\": ' || i % 3 || '}')::jsonb", "ST_MakePoint(i % 2, 1)",
                "i % 3 * INTERVAL '1 day'", "nullif(i % 3, 0)::largeint"]
        queries = [f"SELECT {key} AS k, count(*), sum(i / 7.0), max(i::text), hll_add_agg(i), "
                   "array_agg(DISTINCT i % 9) FROM SOURCE GROUP BY 1"
                   for key in keys]
        self.sql("CREATE STREAM s (i INT);" + "".join(
            f"CREATE VIEW v{n} AS {query.replace('SOURCE', 's')};"
            f"CREATE VIEW n{n} AS SELECT sum((new).count - coalesce((old).count, 0)) "
            f"FROM output_of('v{n}');" for n, query in enumerate(queries)))
        # So small a limit makes memtables of a few states due.
        for first in range(0, 6000, 1500):
            self.sql("".join(f"INSERT INTO s SELECT * FROM generate_series({i}, {i + 49});"
                             for i in range(first, first + 1500, 50)), "--memory-limit", "8MiB")
        self.assertGreater(self.segment_bytes(), 0)
        source = "(SELECT i::int AS i FROM generate_series(0, 5999) g (i))"
        for n, query in enumerate(queries):
            with self.subTest(query):
                self.assertEqual(self.sql(f"SELECT * FROM v{n}; SELECT * FROM n{n}"),
                                 self.sql(query.replace("SOURCE", source)) + ["sum", "6000"])

    def test_a_stopped_follower_misses_nothing_across_checkpoints(self):
        self.sql("CREATE TABLE t (time INT, s TEXT) ORDER BY (time); INSERT INTO t VALUES (0, '')")
        command = [support.TERCET, "query", "--db", "db", "--follow",
                   "SELECT time FROM MOST_RECENT(DATA => t, TIMECOL => 'time', ROWS => 1)"]
        log, checkpoints = self.folder / "db/streams.log", set()
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE,
                              text=True) as follower:
            try:
                self.assertEqual([follower.stdout.readline() for _ in range(2)], ["time\n", "0\n"])
                follower.send_signal(signal.SIGSTOP)
                for first in range(1, 100_000, 10_000):
                    self.sql(f"INSERT INTO t SELECT i, repeat('x', 40) "
                             f"FROM generate_series({first}, {first + 9999}) g (i)")
                    checkpoints.add(log.read_bytes()[:40])
                self.sql("OPTIMIZE TABLE t; INSERT INTO t VALUES (100001, '')")
                follower.send_signal(signal.SIGCONT)
                self.assertEqual([int(follower.stdout.readline()) for _ in range(100_001)],
                                 list(range(1, 100_002)))
            finally:
                follower.kill()
        self.assertGreater(len(checkpoints), 2)


@pg_support.needs_psql
class ServedViews(StoredStates):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))

    def rows(self, script):
        return self.server.run(script, "-t").splitlines()

    def test_old_is_the_last_new_whoever_commits(self):
        """The server caches the states, which another process changes and a failure must not."""
        self.rows("""
            CREATE STREAM s (k INT, x INT);
            CREATE VIEW v AS SELECT k, sum(x) FROM s GROUP BY k;
            CREATE VIEW w WITH (sw='1 day') AS SELECT k, sum(x) FROM s GROUP BY k;
            CREATE VIEW of_v AS SELECT (new).k, (old).sum AS a, (new).sum AS b FROM output_of('v');
            CREATE VIEW of_w AS SELECT (new).k, (old).sum AS a, (new).sum AS b FROM output_of('w');
            CREATE VIEW last AS SELECT sum(1 / (delta).sum) FROM output_of('w')""")
        chance, sums, expected = random.Random(3), {}, []
        with pg_support.Client(self.server) as client:
            for _ in range(150):
                key, x = chance.choice(["NULL", 1, 2, 3]), chance.randrange(8)
                insert = f"INSERT INTO s VALUES ({key}, {x})"
                if x and chance.random() < 0.1:
                    self.sql(insert)
                else:
                    self.assertEqual("E" in dict(client.query(insert)), x == 0)
                if x:
                    old, sums[key] = sums.get(key, ""), sums.get(key, 0) + x
                    expected.append(f"{key},{old},{sums[key]}".replace("NULL", ""))
        self.assertCountEqual(self.rows("SELECT * FROM of_v"), expected)
        self.assertCountEqual(self.rows("SELECT * FROM of_w"), expected)

    def test_steps_that_leave_a_window_free_their_room(self):
        self.rows("""
            CREATE STREAM s (k INT);
            CREATE VIEW v WITH (sw='2 seconds') AS SELECT k, count(*) FROM s GROUP BY k;
            CREATE VIEW total AS SELECT count(*) FROM s""")
        self.rows("INSERT INTO s SELECT * FROM generate_series(1, 100000);" * 3)
        wait_until(lambda: self.stored_pages("v") == self.segment_bytes() == 0,
                   "the steps to be dropped")
        self.assertEqual(self.rows("SELECT count(*) FROM v; SELECT * FROM total"), ["0", "300000"])

    def test_each_row_that_leaves_a_long_window_is_reported_once(self):
        """The rows that leave nearly always share a partition with the one that stays."""
        self.rows("""
            CREATE STREAM s (at TIMESTAMPTZ, x INT);
            CREATE VIEW v WITH (sw='100 days', sw_column='at') AS SELECT x FROM s;
            CREATE VIEW balance AS SELECT count((new).x) AS came, count((old).x) AS went,
                sum((new).x) - coalesce(sum((old).x), 0) AS held FROM output_of('v');
            INSERT INTO s SELECT now() - INTERVAL '2400 hours' + i * INTERVAL '100 ms', i
                FROM generate_series(1, 15) g (i);
            INSERT INTO s VALUES (now() - INTERVAL '2399 hours', 1000)""")
        wait_until(lambda: self.rows("SELECT came - went FROM balance") == ["1"], "rows to leave")
        self.assertEqual(self.rows("SELECT held FROM balance; SELECT * FROM v"), ["1000"] * 2)

    def test_a_ttl_frees_its_groups_room_and_spares_the_others(self):
        self.rows("""
            CREATE STREAM s (day DATE, k INT);
            CREATE VIEW by_key WITH (ttl='2 days', ttl_column='day') AS
                SELECT k, day, count(*) FROM s GROUP BY k, day;
            CREATE VIEW by_state WITH (ttl='2 days', ttl_column='latest') AS
                SELECT k, max(day) AS latest, count(*) FROM s GROUP BY k;
            INSERT INTO s SELECT DATE '2001-01-01', i FROM generate_series(1, 100000) g (i)""")
        sent = 0

        def is_purged():
            nonlocal sent
            self.rows("INSERT INTO s VALUES ('9999-01-01', 0), ('2001-01-01', 1);" * 20)
            sent += 20
            pages = self.stored_pages("by_key") + self.stored_pages("by_state")
            return pages < 100 and self.segment_bytes() < 10_000

        wait_until(is_purged, "the groups to be dropped")
        self.assertEqual(self.rows("SELECT k, count FROM by_key; SELECT k, count FROM by_state"),
                         [f"0,{sent}"] * 2)

    def test_a_group_that_was_seen_alive_again_keeps_its_old_rows(self):
        """Each key comes back before, during or after the purge, and is read at once."""
        self.rows("""
            CREATE STREAM s (day DATE, k INT);
            CREATE VIEW v WITH (ttl='2 days', ttl_column='latest') AS
                SELECT k, max(day) AS latest, count(*) FROM s GROUP BY k""")
        seen = []
        with pg_support.Client(self.server) as client:
            client.query("INSERT INTO s SELECT DATE '2001-01-01', i "
                         "FROM generate_series(0, 199999) g (i)")
            while seen[-1:] != ["1"]:
                client.query(f"INSERT INTO s VALUES ('9999-01-01', {len(seen)})")
                row = dict(client.query(f"SELECT count FROM v WHERE k = {len(seen)}"))["D"]
                seen.append(row[-1:].decode())
        self.assertEqual(self.rows("SELECT count FROM v"), seen)

    def test_a_reused_plan_sees_all_that_changes(self):
        self.rows("""
            CREATE STREAM s (x INT); CREATE TABLE t (x INT, y INT, at TIMESTAMPTZ);
            CREATE TABLE log (x INT, y INT);
            CREATE FUNCTION scaled(x INT) RETURNS INT AS $$ SELECT 10 * x $$ LANGUAGE sql;
            CREATE VIEW total AS SELECT sum(x) FROM s;
            CREATE VIEW stamped AS SELECT x, now() = arrival_timestamp AS is_now FROM s;
            CREATE VIEW joined AS SELECT x, y FROM s JOIN t USING (x) WHERE at < now();
            CREATE VIEW running AS SELECT x, sum FROM s, total;
            CREATE VIEW looked_up AS SELECT x, (SELECT count(*) FROM t) AS n FROM s;
            CREATE VIEW called AS SELECT scaled(x) FROM s;
            CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN
                INSERT INTO log VALUES (NEW.x, (SELECT count(*) FROM t)); END $$ LANGUAGE plpgsql;
            CREATE VIEW logged WITH (outputfunc=f) AS SELECT x FROM s;
            INSERT INTO s VALUES (1);
            INSERT INTO t VALUES (2, 20, now()); INSERT INTO s VALUES (2);
            INSERT INTO t VALUES (3, 30, now()); INSERT INTO s VALUES (3);
            CREATE OR REPLACE FUNCTION scaled(x INT) RETURNS INT AS $$ SELECT -x $$ LANGUAGE sql;
            INSERT INTO s VALUES (4)""")
        for name, rows in {"stamped": "1,t 2,t 3,t 4,t", "joined": "2,20 3,30",
                           "running": "1, 2,1 3,3 4,6", "looked_up": "1,0 2,1 3,2 4,2",
                           "called": "-4 10 20 30", "log": "1,0 2,1 3,2 4,2"}.items():
            self.assertEqual(self.rows(f"SELECT * FROM {name}"), rows.split(), name)


class ViewsOfVersionOne(StoredStates):
    def test_groups_that_expired_stay_gone_before_and_after_migration(self):
        shutil.copytree(support.ROOT / "tests/formats/1-expiry/db", self.folder / "db")
        read = ("SELECT k, count FROM aged; SELECT count FROM single; SELECT * FROM recent;"
                "SELECT * FROM again; SELECT * FROM paused")
        self.assertEqual(self.sql(read), ["k,count", "1,1", "2,2", ",1", "count", "1",
                                          "k", "1", "2", "2", "", "sum", "4", "count", "3"])
        self.sql("INSERT INTO s VALUES ('9000-01-01', 1)")
        self.assertEqual(self.sql(read), ["k,count", "1,2", "2,2", ",1", "count", "2",
                                          "k", "1", "1", "2", "2", "", "sum", "5", "count", "3"])
