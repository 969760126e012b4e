"""LTTB, M4 and MOST_RECENT read few pages of a stored table, and give what a scan gives."""

import math
import random
import re
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import support
from support import TercetTest, stats_of

ROWS, PAGE = 200_000, 1024
PAGES = math.ceil(ROWS / PAGE)
SHAPES = ["walk", "noise", "sine", "steps", "holes", "price"]


def series_text():
    """Times are uneven, and some repeat."""
    chance = random.Random(5)
    lines, time, walk = ["time,device," + ",".join(SHAPES)], 0, 0
    for row in range(ROWS):
        time += chance.choice([0, 1, 2, 3])
        walk += chance.gauss(0, 1)
        hole = {0: "", 1: "NaN"}.get(row % 97, f"{walk:.3f}")
        lines.append(f"{time},a,{walk},{chance.random()},{math.sin(time / 2e5)},"
                     f"{row // 30_000 * 0.1},{hole},{walk:.2f}")
    return "\n".join(lines) + "\n"


class PagesTest(TercetTest):
    database = "db"

    def run_sql(self, sql, *flags):
        return self.succeed("query", "--db", self.database, "--stats", *flags, sql)

    def pages_read(self, sql):
        """By a query, which must give what it gives without the statistics."""
        done = self.run_sql(sql)
        self.assertGreater(len(done.stdout.splitlines()), 1)
        scan = self.run_sql(f"SET enable_page_statistics = off; {sql}")
        self.assertTrue(done.stdout == scan.stdout)
        return stats_of(done)["pages_read"]


class Faults(PagesTest):
    def test_nan_and_infinities_hide_no_peak_on_any_path(self):
        odd = {0: "NaN", 3000: "Infinity", 6000: "9", 9000: "-Infinity", 12000: "-5", 15000: "NaN"}
        self.write("t.csv", "time,v\n" + "".join(
            f"{datetime(2026, 1, 1) + timedelta(seconds=row)},{odd.get(row, 1.5)}\n"
            for row in range(20_000)))
        self.run_sql("CREATE TABLE t (time TIMESTAMP, v DOUBLE) ORDER BY (time); "
                     "COPY t FROM 't.csv'")
        for data in "t", "'t.csv'", "(SELECT time, v::real AS v FROM 't.csv')":
            for windows in "WIDTH => 1", "SIZE => 1d", "SIZE => 20000":
                for flags in [], ["--workers", 2]:
                    with self.subTest(data=data, windows=windows, flags=flags):
                        done = self.run_sql(f"SELECT v FROM M4(DATA => {data}, TIMECOL => 'time', "
                                            f"{windows})", *flags)
                        self.assertEqual(done.stdout.split(), ["v", "NaN", "9", "-5", "1.5"])


class Reading(PagesTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="tercet-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.database, cls.file = Path(folder.name, "db"), Path(folder.name, "t.csv")
        cls.file.write_text(series_text())
        columns = ", ".join(f"{name} DOUBLE" for name in SHAPES[:-1])
        done = support.run("query", "--db", cls.database, f"""
            CREATE TABLE t (time BIGINT, device STRING, {columns}, price DECIMAL(9, 2))
                ORDER BY (device, time);
            COPY t FROM '{cls.file}'; CHECK TABLE t""")
        assert done.returncode == 0, done.stderr

    def test_a_bucket_costs_a_few_chunks_whatever_the_shape(self):
        # A chunk here lies in up to two pages of each of two columns.
        for shape in SHAPES:
            for function, mode in ("LTTB", "N => 8"), ("M4", "WIDTH => 6"):
                with self.subTest(shape=shape, function=function):
                    self.assertLess(self.pages_read(
                        f"SELECT * FROM {function}(DATA => (SELECT time, {shape} FROM t), "
                        f"TIMECOL => 'time', {mode})"), 6 * 4 * 4)

    def test_filters_layouts_and_gaps_keep_the_statistics_in_use(self):
        data = ("DATA => (SELECT device, walk AS v, time FROM t WHERE device = 'a' AND "
                "time BETWEEN 12345 AND 287654 ORDER BY time) "
                "PARTITION BY device, TIMECOL => 'time'")
        for call in ("LTTB({}, N => 6, LAYOUT => 'long')", "LTTB({}, SIZE => 50000)",
                     "M4({}, WIDTH => 4, LAYOUT => 'rows', GAP => 3)"):
            with self.subTest(call):
                self.assertLess(self.pages_read("SELECT * FROM " + call.format(data)), PAGES / 2)

    def test_another_filter_or_the_setting_makes_a_scan(self):
        sql = "SELECT * FROM LTTB((SELECT time, walk FROM t {}), 'time', 5)"
        self.assertEqual(self.pages_read(sql.format("WHERE walk * 2 < 1e9")), 2 * PAGES)
        done = self.run_sql("SET enable_page_statistics = off;" + sql.format(""))
        self.assertEqual(stats_of(done)["pages_read"], 2 * PAGES)

    def test_late_and_overlapping_loads_cost_only_their_own_ranges(self):
        self.database = "copy"
        self.run_sql(f"""
            CREATE TABLE t (time BIGINT, walk DOUBLE) ORDER BY (time);
            INSERT INTO t SELECT time, walk FROM '{self.file}' WHERE time < 151000;
            INSERT INTO t SELECT time, walk + 1 FROM '{self.file}' WHERE time > 149000;
            INSERT INTO t SELECT * FROM (VALUES (5000, 1e6), (290000, -1e6)) late""")
        sql = "SELECT * FROM LTTB(t, 'time', 6)"
        self.assertLess(self.pages_read(sql), PAGES / 2)
        self.assertIn("0,5000,1000000\n", self.run_sql(sql).stdout)
        self.run_sql("INSERT INTO t VALUES (NULL, 1)")
        self.assertIn("NULL", self.refuse("query", "--db", self.database, sql))

    def test_rows_that_wait_in_the_log_cost_only_their_own_ranges(self):
        self.database = "logged"
        self.run_sql(f"""
            CREATE TABLE t (time BIGINT, device STRING, walk DOUBLE) ORDER BY (device, time);
            INSERT INTO t SELECT time, device, walk FROM '{self.file}';
            INSERT INTO t VALUES (5000, 'a', 1e6), (400000, 'a', 7), (9, 'b', -1e6)""")
        self.assertIn("memtable", self.run_sql("SELECT segment FROM zone_maps(t)").stdout)
        for where, kept in [("", ["5000,1000000", "400000,7", "9,-1000000"]),
                            ("WHERE time BETWEEN 10 AND 200000", ["5000,1000000"]),
                            ("WHERE device = 'b'", ["9,-1000000"])]:
            data = f"DATA => (SELECT * FROM t {where}) PARTITION BY device, TIMECOL => 'time'"
            for call in "LTTB({}, N => 6)", "M4({}, WIDTH => 3, LAYOUT => 'rows')":
                with self.subTest(where=where, call=call):
                    sql = "SELECT * FROM " + call.format(data)
                    self.assertLess(self.pages_read(sql), PAGES / 2)
            printed = self.run_sql(f"SELECT * FROM LTTB({data}, N => 6)").stdout
            self.assertEqual(re.findall(r"5000,1000000|400000,7|9,-1000000", printed), kept)
        self.assertLessEqual(self.pages_read(
            "SELECT * FROM MOST_RECENT(DATA => t PARTITION BY device, TIMECOL => 'time', "
            "ROWS => 5)"), 6)

    def test_the_tail_needs_no_earlier_page(self):
        for tail in "PERIOD => 300", "ROWS => 200":
            sql = (f"SELECT * FROM MOST_RECENT(DATA => (SELECT time, device, walk FROM t) "
                   f"PARTITION BY device, TIMECOL => 'time', {tail})")
            self.assertLessEqual(self.pages_read(sql), 6)
            self.assertEqual(self.run_sql(sql, "--workers", 2).stdout, self.run_sql(sql).stdout)

    def test_explain_analyze_takes_the_same_way(self):
        sql = "SELECT * FROM LTTB((SELECT time, walk FROM t), 'time', 5)"
        self.assertEqual(stats_of(self.run_sql(f"EXPLAIN ANALYZE {sql}"))["pages_read"],
                         self.pages_read(sql))


class Tails(PagesTest):
    def test_two_partitions_of_two_rows_a_minute(self):
        """Deephaven's own case: ten minutes, both ends included, are 22 rows of each."""
        lines = [f"2026-01-01 {hour:02}:{row // 2:02}:00,{key},{row}\n"
                 for key, hour in (("a", 9), ("b", 7)) for row in range(100)]
        self.write("t.csv", "time,key,n\n" + "".join(reversed(lines)))
        self.run_sql("CREATE TABLE t AS SELECT * FROM 't.csv'")
        for data in "t", "'t.csv'":
            done = self.run_sql(f"SELECT * FROM MOST_RECENT(DATA => {data} PARTITION BY key, "
                                "TIMECOL => 'time', PERIOD => 'PT00:10:00')")
            self.assertEqual(done.stdout.splitlines(True)[1:], lines[78:100] + lines[178:])

    def test_a_tail_of_rows_that_spilled(self):
        count = 100_000 if support.SANITIZED else 400_000
        self.write("t.csv", "n\n" + "".join(f"{n * 7919 % count}\n" for n in range(count)))
        data = " UNION ALL ".join(["SELECT n FROM 't.csv'"] * (1_600_000 // count))
        done = self.run_sql(f"SELECT min(n), count(*) FROM MOST_RECENT(({data}), 'n', 9999)",
                            "--memory-limit", "16MiB", "--spill-dir", self.folder)
        self.assertEqual(done.stdout.split()[-1], f"{count - 10_000},{16_000_000_000 // count}")
        self.assertGreater(stats_of(done)["bytes_spilled"], 0)
