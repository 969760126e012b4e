"""Databases as several processes use them: large loads, snapshots, kills and damage."""

import os
import re
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import support

SENSORS = """CREATE TABLE t (time BIGINT, device STRING, v DOUBLE)
             DISTRIBUTED BY (device) SHARDS 2 ORDER BY (device, time);"""


class Storage(support.TercetTest):
    def sql(self, text, *flags):
        return self.query(text, "--db", "db", *flags)

    def refuse_sql(self, text, *flags):
        return self.refuse("query", "--db", "db", *flags, text)

    def segments(self):
        return sorted((self.folder / "db/segments").iterdir())

    def assert_only_bytes_of(self, table):
        """No file or part of one is left over."""
        self.assertEqual(int(self.sql(f"CHECK TABLE {table}")[1][3]),
                         sum(path.stat().st_size for path in self.segments()))

    def write_sensors(self, rows):
        lines = [f"{i // 7},a device called {i % 7},{i * 7919 % 10007}.5" for i in range(rows)]
        self.write("a.csv", "\n".join(["time,device,v", *lines, ""]))
        return lines

    def start(self, *arguments, **options):
        process = subprocess.Popen([support.TERCET, *arguments], cwd=self.folder, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def test_a_load_beyond_the_memory_limit_keeps_every_row_in_order(self):
        lines = self.write_sensors(100_000 if support.SANITIZED else 400_000)
        tight = ("--db", "db", "--memory-limit", "16MiB", "--threads", 2)
        done = self.succeed("query", *tight,
                            "CREATE TABLE u AS SELECT * FROM 'a.csv'; SELECT * FROM u")
        self.assertTrue(done.stdout.splitlines()[1:] == lines)
        self.assertGreater(int(self.sql("CHECK TABLE u")[1][1]), 3)

        done = self.succeed("query", *tight, f"""DROP TABLE u; {SENSORS} COPY t FROM 'a.csv';
                                                 OPTIMIZE TABLE t; SELECT * FROM t""")
        merged = done.stdout.splitlines()[1:]
        devices = list(dict.fromkeys(line.split(",")[1] for line in merged))
        self.assertTrue(merged == sorted(lines, key=lambda line: devices.index(line.split(",")[1])))
        self.assert_only_bytes_of("t")

    def test_large_values_make_pages_that_a_small_budget_can_read(self):
        self.sql("CREATE TABLE t ORDER BY (text) AS "
                 "SELECT repeat(i || ' ', 4000 * (i % 2)) AS text "
                 "FROM generate_series(1, 2400) AS i")
        self.assertEqual(
            self.sql("SELECT count(*), sum(length(text)) FROM t", "--memory-limit", "16MiB")[1],
            ["2400", str(sum(4000 * len(f"{i} ") for i in range(1, 2400, 2)))])
        sketches = ("SELECT i % 300 AS k, hll_add_agg(i) AS h FROM generate_series(1, 300000) AS i "
                    "GROUP BY k")
        self.assertTrue(self.sql(f"CREATE TABLE u AS {sketches}; SELECT * FROM u")
                        == self.sql(sketches))

    def test_an_export_comes_back_whole_with_its_rows_of_nulls(self):
        self.sql("CREATE TABLE t (a INT, b TEXT); "
                 "INSERT INTO t VALUES (NULL, NULL), (1, ''), (NULL, 'x'), (NULL, NULL)")
        for columns in "a", "b", "a, b":
            for file in "t.csv", "t.json":
                with self.subTest(columns=columns, file=file):
                    self.assertEqual(
                        self.sql(f"COPY t ({columns}) TO '{file}'; DROP TABLE IF EXISTS u; "
                                 "CREATE TABLE u (a INT, b TEXT); "
                                 f"COPY u ({columns}) FROM '{file}'; SELECT {columns} FROM u"),
                        self.sql(f"SELECT {columns} FROM t"))
        self.write("more.csv", "a,b\r\n,\r\n\r\n2,y\r\n")
        self.assertEqual(
            self.sql("COPY t FROM 'more.csv' WITH (keep_empty_rows => false); "
                     "COPY t FROM 'more.csv'; SELECT count(*) FROM t", "--workers", 2)[1], ["7"])

    def test_a_late_row_of_another_type_or_a_bad_one_leaves_nothing_behind(self):
        lines = self.write_sensors(200_000)
        lines[150_001] = "0.5,x,1"
        self.write("a.csv", "\n".join(["time,device,v", *lines, ""]))
        tight = ("--memory-limit", "16MiB")
        self.assertIn("line 150003", self.refuse_sql(SENSORS + "COPY t FROM 'a.csv'", *tight))
        self.assertEqual((self.segments(), self.sql("SELECT count(*) FROM t")[1]), ([], ["0"]))
        self.sql("CREATE TABLE u AS SELECT * FROM 'a.csv'", *tight)
        self.assertEqual(self.sql("SELECT count(*) FROM u")[1], ["200000"])
        self.assert_only_bytes_of("u")

    def test_writers_and_readers_at_once_see_whole_statements(self):
        rounds = 4 if support.SANITIZED else 12
        self.sql("CREATE TABLE t (w INT, x INT) DISTRIBUTED BY (x) SHARDS 3")

        def work(role):
            for _ in range(rounds):
                if role == "optimize":
                    self.sql("OPTIMIZE TABLE t")
                elif role == "read":
                    self.assertIn(self.sql("SELECT sum(x) FROM t")[1], ([""], ["0"]))
                else:
                    self.sql(f"INSERT INTO t VALUES ({role}, 1), ({role}, 2), ({role}, -3)")

        with ThreadPoolExecutor(5) as pool:
            list(pool.map(work, [1, 2, 3, "optimize", "read"]))
        self.assertEqual(self.sql("OPTIMIZE TABLE t; SELECT w, count(*) FROM t GROUP BY w")[1:],
                         [[w, str(3 * rounds)] for w in "123"])
        self.sql("CHECK TABLE t; DROP TABLE t")
        self.assertEqual(self.segments(), [])

    def stall(self, sql, *flags):
        """Starts a statement that reads the pipe 'slow.csv', and returns once it waits there."""
        os.mkfifo(self.folder / "slow.csv")
        process = self.start("query", *flags, sql, stdout=subprocess.PIPE)
        self.addCleanup(process.stdout.close)
        return process, open(self.folder / "slow.csv", "w")

    def test_a_running_query_keeps_its_snapshot(self):
        self.sql("CREATE TABLE t AS SELECT 1 AS x")
        reader, pipe = self.stall("SELECT * FROM 'slow.csv' UNION ALL SELECT * FROM t",
                                  "--db", "db")
        with pipe:
            self.sql("DROP TABLE t; CREATE TABLE t AS SELECT 2 AS x")
            self.assertEqual(len(self.segments()), 2)
            pipe.write("x\n0\n")
        self.assertEqual(reader.stdout.read().split(), [b"x", b"0", b"1"])
        reader.wait()
        self.sql("DROP TABLE t")
        self.assertEqual(self.segments(), [])

    def test_temporary_tables_end_with_the_command_even_a_killed_one(self):
        def folders():
            return list(self.folder.glob("tercet-tables-*"))

        create = "CREATE TABLE t AS SELECT 1;"
        victim, pipe = self.stall(create + "SELECT * FROM 'slow.csv'", "--spill-dir", ".")
        with pipe:
            os.utime(folders()[0], (0, time.time() - 3600))
            self.succeed("query", "--spill-dir", ".", create)
            self.assertEqual(len(folders()), 1)
            victim.kill()
            victim.wait()
        self.succeed("query", "--spill-dir", ".", create)
        self.assertEqual(folders(), [])

    def test_a_write_that_the_system_refuses_changes_nothing(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

        self.write_sensors(200_000)
        self.sql(SENSORS + "INSERT INTO t SELECT 1, 'a', 1; OPTIMIZE TABLE t")
        before = self.segments()
        writer = self.start("query", "--db", "db", "COPY t FROM 'a.csv'", stderr=subprocess.PIPE,
                            preexec_fn=limit_files)
        self.assertRegex(writer.communicate()[1], rb"^error: cannot write '.*\.seg'")
        self.assertEqual((self.segments(), self.sql("SELECT v FROM t")[1:]), (before, [["1"]]))

    def test_damage_is_named(self):
        self.sql("CREATE TABLE t (x INT) PARTITION BY RANGE (x) EVERY (1)")
        files = []
        for x in range(4):
            self.sql(f"INSERT INTO t VALUES ({x}); OPTIMIZE TABLE t")
            files += set(self.segments()) - set(files)
        missing, short, swapped, whole = files
        missing.unlink()
        short.write_bytes(short.read_bytes()[:-1])
        swapped.write_bytes(whole.read_bytes())
        for x, path in enumerate([missing, short, swapped]):
            self.assertIn(path.name, self.refuse_sql(f"SELECT * FROM t WHERE x = {x}"))
        self.assertEqual(sorted(re.findall(r"[\w-]+\.seg", self.refuse_sql("CHECK TABLE t"))),
                         sorted([missing.name, short.name, swapped.name]))
        self.refuse_sql("INSERT INTO t VALUES (0); OPTIMIZE TABLE t")
        self.assertEqual(self.sql("ALTER TABLE t DROP PARTITIONS BEFORE 3; SELECT * FROM t")[1:],
                         [["3"]])

    def test_too_many_partitions_are_refused_before_any_is_written(self):
        self.write("a.csv", "x\n" + "".join(f"{i}\n" for i in range(10_001)))
        self.assertIn("more than 10000 partitions", self.refuse_sql(
            "CREATE TABLE t PARTITION BY RANGE (x) EVERY (1) AS SELECT * FROM 'a.csv'"))
        self.assertEqual(self.sql("SHOW TABLES")[1:], [])
