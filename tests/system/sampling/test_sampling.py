"""LTTB and M4 as table functions: the IoTDB proposal's tests and examples, and every refusal."""

import math
import re
from datetime import datetime, timedelta

from support import ROOT, TercetTest, stats_of

WORKERS = ("--workers", "3", "--verify")


def at(seconds):
    return str(datetime(2026, 1, 1) + timedelta(seconds=seconds))


def seconds_of(text):
    return (datetime.fromisoformat(text) - datetime(2026, 1, 1)).total_seconds()


class SamplingTest(TercetTest):
    def table(self, header, rows, name="t.csv"):
        """Each row starts with its time, in seconds."""
        lines = [[at(time), *("" if c is None else str(c) for c in cells)] for time, *cells in rows]
        self.write(name, "\n".join([header, *map(",".join, lines), ""]))

    def series(self, values):
        self.table("time,v", enumerate(values))

    def sample(self, arguments, *flags, function="LTTB", data="'t.csv'"):
        return self.query(
            f"SELECT * FROM {function}(DATA => {data}, TIMECOL => DESCRIPTOR(time), {arguments})",
            *flags,
        )

    def picks(self, arguments, **options):
        """The times in the last column pair, in seconds."""
        return [seconds_of(row[-2]) for row in self.sample(arguments, **options)[1:]]


class ProposedTests(SamplingTest):
    WAVE = [round(10 * math.sin(i / 7)) + i % 3 for i in range(200)]

    def test_known_example(self):
        self.series([8, 4, 2, 4, 4, 9, 8, 8, 3, 9, 7, 2, 5, 3, 7, 3])
        self.assertEqual(self.picks("N => 5"), [0, 2, 5, 11, 15])

    def test_keeps_the_first_and_last_points(self):
        self.series([None, 5, 90, -90, 90, -90, 5, None])
        self.assertEqual(self.picks("N => 3")[::2], [1, 6])

    def test_gives_exactly_n_points_in_order(self):
        self.series(self.WAVE)
        for n in (3, 4, 57, 199):
            picks = self.picks(f"N => {n}")
            self.assertEqual((len(picks), picks), (n, sorted(set(picks))))

    def test_gives_all_points_when_there_are_no_more_than_n(self):
        self.series([3, 1, None, 4, 1])
        for n in (4, 5, 2**63 - 1):
            self.assertEqual(self.picks(f"N => {n}"), [0, 1, 3, 4])

    def test_window_index_is_zero_with_n(self):
        self.series(self.WAVE)
        header, *rows = self.sample("N => 9")
        self.assertEqual(header, ["window_index", "v_time", "v"])
        self.assertEqual([row[0] for row in rows], ["0"] * 9)

    def test_columns_pick_their_own_times(self):
        self.table("time,a,b", zip(range(5), [0, 9, 0, 0, 0], [0, 0, 0, 7, 0]))
        self.assertEqual(self.sample("N => 3")[2], ["0", at(1), "9", at(3), "7"])

    def test_columns_with_other_nulls_are_padded(self):
        self.table("time,a,b", zip(range(4), [1, 2, None, 4], [None, None, 5, None]))
        self.assertEqual(
            self.sample("N => 3")[1:],
            [["0", at(0), "1", at(2), "5"], ["0", at(1), "2", "", ""], ["0", at(3), "4", "", ""]],
        )

    def test_partitions_are_sampled_apart_and_come_in_key_order(self):
        values = {"y": [0, 0, 5, 0], None: [1], "x": [0, 5, 0, 0], "empty": [None]}
        self.table("time,k,v", [(t, k, v) for k in values for t, v in enumerate(values[k])])
        header, *rows = self.sample("N => 3", data="'t.csv' PARTITION BY k")
        self.assertEqual(header, ["window_index", "k", "v_time", "v"])
        self.assertEqual(
            [(row[1], seconds_of(row[2])) for row in rows],
            [("x", 0), ("x", 1), ("x", 3), ("y", 0), ("y", 2), ("y", 3), ("", 0)],
        )

    def test_count_and_time_windows(self):
        self.series([0, 1, 9, 0, -9, 0, 0, 7, 0])
        header, *rows = self.sample("SIZE => 3")
        self.assertEqual(header, ["window_index", "v_time", "v"])
        picks = [(0, 0), (0, 2), (1, 4), (2, 7), (2, 8)]
        self.assertEqual([row[:2] for row in rows], [[str(k), at(t)] for k, t in picks])
        header, *rows = self.sample("SIZE => 3s")
        self.assertEqual(header, ["window_start", "window_end", "v_time", "v"])
        self.assertEqual(
            [row[:3] for row in rows], [[at(3 * k), at(3 * k + 3), at(t)] for k, t in picks]
        )

    def test_default_and_explicit_slide(self):
        self.series([0, 1, 9, 0, -9, 0, 0, 7, 0])
        self.assertEqual(self.sample("SIZE => 3"), self.sample("SIZE => 3, SLIDE => 3"))
        self.assertEqual(self.sample("SIZE => 3s"), self.sample("SIZE => 3s, SLIDE => 3s"))
        self.assertEqual(self.picks("SIZE => 1, SLIDE => 3"), [0, 3, 6])
        self.assertEqual(self.picks("SIZE => 6, SLIDE => 3"), [0, 2, 4, 7, 8])

    def test_origin_in_every_spelling(self):
        self.series([0, 1, 9, 0, -9])
        for origin in (
            "TIMESTAMP '2026-01-01 00:00:01'",
            "TIMESTAMP '2030-01-01 00:00:01'",
            "2026-01-01T08:00:01.000+08:00",
            "'2026-01-01 00:00:01'",
            "1000",
        ):
            rows = self.sample(f"SIZE => 3s, ORIGIN => {origin}")[1:]
            self.assertEqual([row[0] for row in rows], [at(-2), at(1), at(4)], origin)

    def test_workers_give_the_standalone_result(self):
        rows = [(t, f"d{t % 5}", v, v * 0.1 if t % 4 else None) for t, v in enumerate(self.WAVE)]
        for part in range(3):
            self.table("time,k,a,b", rows[part::3], f"part{part}.csv")
        for function, arguments in [
            ("LTTB", "N => 7"),
            ("LTTB", "SIZE => 9, SLIDE => 4"),
            ("LTTB", "SIZE => 40s"),
            ("M4", "SIZE => 40s, SLIDE => 25s"),
        ]:
            call = {"function": function, "data": "'part*.csv' PARTITION BY k"}
            alone = self.sample(arguments, **call)
            self.assertGreater(len(alone), 20)
            self.assertEqual(self.sample(arguments, *WORKERS, **call), alone)

    def test_merging_the_samples_of_fragments_would_be_wrong(self):
        """The point at 2 is unremarkable within its own file."""
        points = [(0, 0), (1, 8), (2, 10), (3, 1), (4, 8), (5, 0), (6, 0), (7, 0)]
        self.table("time,v", points[1:5], "part0.csv")
        self.table("time,v", points[:1] + points[5:], "part1.csv")
        kept = [t for part in (0, 1) for t in self.picks("N => 3", data=f"'part{part}.csv'")]
        self.table("time,v", [point for point in points if point[0] in kept])
        self.assertEqual(self.picks("N => 3"), [0, 1, 7])
        rows = self.sample("N => 3", *WORKERS, data="'part*.csv'")[1:]
        self.assertEqual([row[1] for row in rows], [at(0), at(2), at(7)])


class ProposedExamples(SamplingTest):
    DATA = "DATA => TABLE( SELECT time, temperature, pressure FROM sensor_data )"
    COLUMNS = ["temperature_time", "temperature", "pressure_time", "pressure"]
    FLAGS = ("--table", "sensor_data=t.csv")

    def setUp(self):
        super().setUp()
        self.table("time,temperature,pressure", [(t, t * t % 17, t % 29 / 2) for t in range(1200)])

    def check(self, arguments, window_columns, count):
        sql = f"SELECT * FROM LTTB( {self.DATA}, TIMECOL => DESCRIPTOR(time), {arguments} );"
        header, *rows = self.query(sql, *self.FLAGS)
        self.assertEqual((header, len(rows)), (window_columns + self.COLUMNS, count))

    def test_target_count(self):
        self.check("N => 500", ["window_index"], 500)

    def test_count_buckets(self):
        self.check("SIZE => 100, SLIDE => 100", ["window_index"], 12 + 2)

    def test_time_buckets(self):
        self.check(
            "SIZE => 1m, SLIDE => 1m, ORIGIN => TIMESTAMP '2026-01-01 00:00:00'",
            ["window_start", "window_end"],
            20 + 2,
        )

    def test_invalid_invocation(self):
        sql = (
            "SELECT * FROM LTTB( DATA => TABLE(sensor_data), TIMECOL => DESCRIPTOR(time), "
            "N => 500, SIZE => 1m );"
        )
        self.assertIn("N and SIZE cannot be used together", self.refuse("query", *self.FLAGS, sql))


class Forms(SamplingTest):
    def test_positional_arguments(self):
        self.series([0, 1, 9, 0, -9, 0, 0, 7, 0])
        for call, function, named in [
            ("LTTB('t.csv', 'time', 4)", "LTTB", "N => 4"),
            ("TABLE(LTTB('t.csv', 'TIME', NULL, 4, 2))", "LTTB", "slide => 2, size => 4"),
            ("m4('t.csv', DESCRIPTOR(time), 4s, 4s, 1000)", "M4", "SIZE => 4s, ORIGIN => 1000"),
        ]:
            self.assertEqual(
                self.query(f"SELECT * FROM {call}"), self.sample(named, function=function)
            )

    def test_areas_are_exact(self):
        self.series([0.1, 0.2, 0.3, 0.4, 0.5])
        self.assertEqual(self.picks("N => 3"), [0, 3, 4])

    def test_a_date_counts_as_its_midnight(self):
        self.write("t.csv", "time,v\n2026-01-01,1\n2026-01-02,2\n2026-01-03,3\n")
        hours = 3600
        self.assertEqual(
            self.sample("SIZE => 36h, ORIGIN => DATE '2026-01-01'", function="M4")[1:],
            [
                [at(0), at(36 * hours), "2026-01-01", "1"],
                [at(0), at(36 * hours), "2026-01-02", "2"],
                [at(36 * hours), at(72 * hours), "2026-01-03", "3"],
            ],
        )

    def test_integer_and_nanosecond_times(self):
        self.write("t.csv", "time,v\n-5,0\n1,1\n2,9\n70,0\n")
        self.assertEqual([row[1] for row in self.sample("N => 3")[1:]], ["-5", "2", "70"])
        self.write("t.csv", f"time,v\n{at(0)}.000000003,1\n")
        self.assertEqual(
            self.sample("SIZE => 2ns")[1][:2], [f"{at(0)}.000000002", f"{at(0)}.000000004"]
        )

    def test_empty_windows_cost_nothing(self):
        self.table("time,v", [(0, 1), (1e9, 2), (2e9, 3)])
        for function in ("LTTB", "M4"):
            self.assertEqual(self.picks("SIZE => 1us", function=function), [0, 1e9, 2e9])

    def test_m4_orders_text_by_bytes(self):
        long = "a long shared prefix "
        self.series([long + "m", long + "n", long + "Z", long + "é", long + "Z", "b", long + "m"])
        self.assertEqual(self.picks("SIZE => 5s", function="M4"), [0, 2, 3, 4, 5, 6])

    def test_explain_shows_the_mode(self):
        self.series([1])
        sql = "EXPLAIN SELECT * FROM M4('t.csv', 'time', 90m, 1d)"
        self.assertIn("SIZE 01:30:00, SLIDE 1 day", self.succeed("query", sql).stdout)


class Sifting(SamplingTest):
    def test_m4_over_time_windows_shuffles_only_what_it_may_pick(self):
        self.table("time,k,v", [(t // 10, t % 10, t * t % 1009) for t in range(40_000)])
        sql = "SELECT * FROM M4('t.csv' PARTITION BY k, 'time', {})"
        by_time, by_count = (
            self.succeed("query", "--workers", "2", "--stats", sql.format(size))
            for size in ("400s", "400")
        )
        self.assertEqual(
            [line.split(",")[-3:] for line in by_time.stdout.splitlines()],
            [line.split(",")[-3:] for line in by_count.stdout.splitlines()],
        )
        self.assertLess(
            20 * stats_of(by_time)["bytes_shuffled"], stats_of(by_count)["bytes_shuffled"]
        )


class Refusals(SamplingTest):
    def setUp(self):
        super().setUp()
        self.write(
            "t.csv", f"time,day,n,v,note,flag\n{at(0)},2026-01-01,1,0.5,a,true\n,,2,1.5,b,false\n"
        )

    def check(self, function, cases, columns="time, v", timecol="TIMECOL => 'time', "):
        for arguments, words in cases.items():
            with self.subTest(arguments):
                data = f"(SELECT {columns} FROM 't.csv' WHERE n = 1)"
                sql = f"SELECT * FROM {function}(DATA => {data}, {timecol}{arguments})"
                self.assertRegex(self.refuse("query", sql).splitlines()[0], words)

    def test_modes(self):
        cases = {
            "LAYOUT => 'long'": "LTTB needs either N or SIZE",
            "N => 5, SIZE => 5": "N and SIZE cannot",
            "N => 5, SLIDE => 5": "SLIDE cannot be used with N",
            "N => 5, ORIGIN => 0": "ORIGIN cannot be used with N",
            "N => 2": "N must be at least 3",
            "N => 3.5": "N must be an integer",
            "N => 1h": "N must be an integer",
            "SLIDE => 5": "SLIDE needs SIZE",
            "ORIGIN => 0": "ORIGIN needs SIZE",
            "WIDTH => 5": "(?i)WIDTH",
            "N => 5, n => 6": r"(?i)\bN\b",
            "5": "name|position",
        }
        self.check("LTTB", cases)
        cases = {
            "LAYOUT => 'long'": "M4 needs either WIDTH or SIZE",
            "N => 5": r"(?i)\bN\b",
            "WIDTH => 0": "WIDTH must be at least 1",
            "WIDTH => 5, SIZE => 5": "WIDTH and SIZE cannot",
            "WIDTH => 5, SLIDE => 5": "SLIDE cannot be used with WIDTH",
        }
        self.check("M4", cases)

    def test_windows(self):
        cases = {
            "SIZE => 0": "SIZE must be at least 1",
            "SIZE => 0s": "SIZE must be a positive",
            "SIZE => 1s, SLIDE => INTERVAL '-1 second'": "SLIDE must be a positive",
            "SIZE => 1.5": "SIZE must be an integer or a duration",
            "SIZE => INTERVAL '1 month'": "SIZE cannot be in months",
            "SIZE => 1d, SLIDE => INTERVAL '1 year'": "SLIDE cannot be in months or years",
            "SIZE => 1500ns": "SIZE is finer than TIMESTAMP",
            "SIZE => INTERVAL '2000000000 days'": "SIZE is outside the range",
            "SIZE => 1m, SLIDE => 5": "SIZE and SLIDE are of different kinds",
            "SIZE => 5, ORIGIN => 0": "ORIGIN applies to time windows",
            "SIZE => 1m, ORIGIN => 0.5": "ORIGIN must be a timestamp",
            "SIZE => 1m, ORIGIN => 9223372036854775807": "ORIGIN is outside the range",
            "SIZE => 1m, ORIGIN => 2026-01-01T00:00:00.000000001": "ORIGIN is finer",
            "SIZE => 1000001, SLIDE => 1": "in 1000001 windows; the limit is 1000000",
            "SIZE => 1w, SLIDE => 1us": "the limit is 1000000",
        }
        for function in ("LTTB", "M4"):
            self.check(function, cases)

    def test_layouts_and_gaps(self):
        cases = {
            "N => 3, LAYOUT => 'tall'": "LAYOUT must be 'long' or 'rows'",
            "N => 3, LAYOUT => 4": "LAYOUT must be",
            "N => 3, GAP => 1s": "GAP needs LAYOUT",
            "N => 3, LAYOUT => 'long', GAP => 5": "GAP must be a duration",
            "N => 3, LAYOUT => 'long', GAP => 0s": "GAP must be a positive",
        }
        self.check("LTTB", cases)
        self.check("M4", {"SIZE => 5, LAYOUT => 'long'": '"v".*"note"'}, "time, v, note")
        self.check("M4", {"SIZE => 5, LAYOUT => 'rows'": "no numeric column"}, "time, note")
        cases = {"SIZE => 5, LAYOUT => 'rows', GAP => 1h": "GAP is finer than DATE"}
        self.check("M4", cases, "day AS time, v")

    def test_columns(self):
        cases = {
            "N => 3": "LTTB needs TIMECOL",
            "TIMECOL => 'tim', N => 3": "TIMECOL.*tim",
            "TIMECOL => 1, N => 3": "TIMECOL must be the name",
            "TIMECOL => 'v', N => 3": 'TIMECOL "v" is DOUBLE',
            "TIMECOL => 'n', SIZE => 1m": "SIZE is a duration, but TIMECOL is an integer",
            "TIMECOL => 'n', N => 3, LAYOUT => 'rows', GAP => 1m": "GAP is a duration",
        }
        self.check("LTTB", cases, "n, v", timecol="")
        self.check("LTTB", {"N => 3": 'column "note" is STRING'}, "time, v, note")
        self.check("LTTB", {"N => 3": 'column "flag" is BOOLEAN'}, "time, flag")
        self.check("M4", {"SIZE => 3": "no column"}, "time")
        for call, words in {
            "LTTB('t.csv', 'v', 3)": "to_timestamp",
            "LTTB('t.csv', 'time', 3)": "PARTITION BY",
            "M4('t.csv' PARTITION BY time, 'time', 3)": "also a partition column",
            "M4('t.csv' ORDER BY v, 'time', 3)": "ORDER BY",
            "M4('t.csv' ORDER BY time DESC, 'time', 3)": "ORDER BY",
        }.items():
            self.assertIn(words, self.refuse("query", f"SELECT * FROM {call}"))

    def test_while_running(self):
        self.write("late.csv", "time,v\n2026-01-01 00:00:00.000000001,1\n2262-04-11 00:00:00,\n")
        for flags in ((), ("--workers", "2")):
            for function in ("LTTB", "M4"):
                sql = f"SELECT * FROM {function}(DATA => {{}}, TIMECOL => 'time', SIZE => 4w)"
                error = self.refuse("query", *flags, sql.format("(SELECT time, v FROM 't.csv')"))
                self.assertRegex(error.splitlines()[0], "NULL.*time|time.*NULL")
                error = self.refuse("query", *flags, sql.format("'late.csv'"))
                self.assertIn('window over "time" has an edge outside', error)


class Manual(TercetTest):
    def test_the_examples_give_what_the_page_shows(self):
        for name in "reference/sampling.md", "reference/most-recent.md":
            page = (ROOT / "docs" / name).read_text()
            table, *blocks = re.findall(r"```(?:csv|sql)\n(.*?)```", page, re.DOTALL)
            self.write("readings.csv", table)
            self.assertTrue(blocks)
            for sql in blocks:
                self.assertEqual(self.succeed("query", sql).stdout.splitlines(),
                                 re.findall(r"(?m)^-- (.*)", sql))
