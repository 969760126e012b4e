"""tercet lttb and tercet m4."""

import csv
import random
import runpy
from datetime import datetime, timedelta, timezone

from support import SHARED, TercetTest, needs_shared, parse_csv, stats_of

SPIKE = [0, 9, 0, 0, 0, 0, 0, 0]
SPIKE_PICKS = [0, 1, 4, 7]  # with N = 4


def clock(seconds):
    return str(datetime(2026, 1, 1) + timedelta(seconds=seconds))


def lines(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


class SamplingTest(TercetTest):
    def sample(self, content, *arguments):
        """The rows below the header. Standard error is kept in self.said."""
        self.write("in.csv", content)
        done = self.succeed(*arguments, "in.csv")
        self.said = done.stderr
        self.header, *rows = parse_csv(done.stdout)
        return rows


class UserCases(SamplingTest):
    def check(self, points, flags, expected):
        """Points are (seconds, value...), or bare values at times 0, 1, 2 and so on."""
        rows = [point if isinstance(point, tuple) else (i, point) for i, point in enumerate(points)]
        header = ",".join(["time", "a", "b"][:len(rows[0])])
        found = self.sample(lines(header, [(clock(t), *rest) for t, *rest in rows]), *flags.split())
        self.assertEqual(found, [[clock(t), *map(str, rest)] for t, *rest in expected])

    def test_an_outage_breaks_the_line(self):
        self.check([1, 2, 3, 4, "", 6, 7, 8, 9], "lttb -n 3 --gap 1s",
                   [(0, 1), (1, 2), (3, 4), (4, ""), (5, 6), (8, 9)])

    def test_the_reading_before_an_idle_spell_is_kept(self):
        self.check([0, 9, 0, 1, (1000, 0), (1001, 0)], "lttb -n 3 --gap 100s",
                   [(0, 0), (1, 9), (3, 1), (103, ""), (1000, 0), (1001, 0)])

    def test_uneven_sampling_invents_no_gap(self):
        points = [(t, 1) for t in (0, 1, 2, 3, 20, 21, 22)]
        self.check(points, "lttb", points)
        self.check(points, "lttb --gap 30s", points)
        self.check(points, "lttb --gap 10s", points[:4] + [(13, "")] + points[4:])

    def test_a_spike_survives_any_width(self):
        content = lines("time,v", [(clock(t), 50 * (t == 333)) for t in range(1000)])
        for width in 1, 7, 100:
            self.assertIn([clock(333), "50"], self.sample(content, "m4", "-w", width))

    def test_dips_are_kept(self):
        self.check([10, 10, 1, 10, 30, 10], "m4 -w 1", [(0, 10), (2, 1), (4, 30), (5, 10)])

    def test_points_beside_the_ends_are_picked(self):
        self.check(SPIKE, "lttb -n 4", [(t, SPIKE[t]) for t in SPIKE_PICKS])

    def test_zooming_samples_again(self):
        self.check(range(1000), "lttb -n 20 --from 2026-01-01T00:01:00 --to 2026-01-01T00:01:10",
                   [(t, t) for t in range(60, 70)])

    def test_unordered_and_repeated_times(self):
        self.check([(4, 1), (2, 1), (1, 1), (2, 8), (3, 1)], "lttb -n 3", [(1, 1), (2, 8), (4, 1)])

    def test_offsets_hold_at_a_clock_change(self):
        rows = self.sample("time,v\n2021-10-31T02:30+02:00,1\n2021-10-31T02:30+01:00,2\n",
                           "lttb", "--from", "2021-10-31T01:00Z")
        self.assertEqual([value for _, value in rows], ["2"])

    def test_other_columns_ride_along(self):
        self.check([(0, 0, "p"), (1, 9, "q"), (2, 1, "r"), (3, 1, "s")], "lttb -n 3",
                   [(0, 0, "p"), (1, 9, "q"), (3, 1, "s")])

    def test_series_share_an_axis(self):
        rows = [(0, 0, 0), (1, 9, 0), (2, 0, 0), (3, 0, 7), (4, 0, 0)]
        self.check(rows, "lttb -n 3", [rows[t] for t in (0, 1, 3, 4)])


class TimeColumn(SamplingTest):
    def test_numbers_are_found_and_come_out_as_they_went_in(self):
        for name, first, step, meaning in [
            ("timestamp", 1767225600, 60, "seconds since 1970"),
            ("when", 1767225600_000, 7, "milliseconds since 1970"),
            ("ts", 1767225600_000_000, 7, "microseconds since 1970"),
            ("eventTime", 1767225600_000_000_001, 1, "nanoseconds since 1970"),
            ("ts", 1767225600.125, 0.25, "seconds since 1970"),
            ("Time (s)", -0.375, 0.25, "seconds"),
            ("Time (ms)", 0, 5, "milliseconds"),
        ]:
            with self.subTest(name=name, first=first):
                rows = [[str(v), str(first + i * step)] for i, v in enumerate(SPIKE)]
                found = self.sample(lines("v," + name, rows), "lttb", "-n", 4)
                self.assertEqual(found, [rows[i] for i in SPIKE_PICKS])
                self.assertEqual(self.said, f'time: "{name}" ({meaning})\nsampling: "v"\n')

    def test_other_notations_become_times(self):
        days = [datetime(2025, 12, 28) + timedelta(days=i) for i in range(8)]
        times = [datetime(2026, 1, 31, 20) + timedelta(minutes=90 * i) for i in range(8)]
        hours = [day + timedelta(hours=23) for day in days]
        months = [datetime(2025 + (8 + i) // 12, (8 + i) % 12 + 1, 1) for i in range(8)]
        clocks = [datetime(1970, 1, 1, 9, 59, 57) + timedelta(seconds=i) for i in range(8)]

        def serial(time):
            return f"{(time - datetime(1899, 12, 30)) / timedelta(days=1):.15g}"

        for name, values, spell, meaning in [
            ("day", days, "{:%Y%m%d}".format, "YYYYMMDD"),
            ("time", hours, "{:%Y%m%d%H}".format, "YYYYMMDDhh"),
            ("time", times, "{:%Y%m%d%H%M}".format, "YYYYMMDDhhmm"),
            ("ts", times, "{:%Y%m%d%H%M%S}".format, "YYYYMMDDhhmmss"),
            ("Date", days, serial, "spreadsheet"),
            ("Timestamp", times, serial, "spreadsheet"),
            ("month", months, "{:%Y-%m}".format, "months"),
            ("when", clocks, lambda t: f"{t.hour}:{t:%M:%S}", "times of day"),
        ]:
            with self.subTest(meaning=meaning):
                content = lines("v," + name, zip(SPIKE, map(spell, values)))
                shown = [str(t.date() if values in (days, months) else t) for t in values]
                self.assertEqual(self.sample(content, "lttb", "-n", 4),
                                 [[str(SPIKE[i]), shown[i]] for i in SPIKE_PICKS])
                self.assertIn(meaning, self.said)
                found = self.sample(content, "m4", "--from", shown[2], "--to", shown[5])
                self.assertEqual([time for _, time in found], shown[2:5])

    def test_a_file_with_only_a_header_takes_any_bound(self):
        for bound in "2026-01-01 10:00", "5":
            self.sample("time,v\n", "lttb", "--from", bound, "--to", bound)
            self.assertIn("no row has a value", self.said)

    def test_what_is_not_taken_as_meant_is_pointed_out(self):
        for content, hint in [
            ("t,v,price\n1,1,$4.40\n2,2,$4.50\n", '"price" is text'),
            ("t,v,load\n1,1,12.5 %\n2,2,-3 %\n", '"load" is text'),
            ("time,v\n46023.25,1\n46023.5,2\n", "day numbers"),
            ("date,v,start\n2026-01-01,1,10:00\n2026-01-02,2,11:00\n", '"start" holds times'),
            ("date,time,v\n2026-01-01,10:00,1\n", 'time of day from "time"'),
            ("t,v\n1,\n2,\n", "no row has a value"),
        ]:
            with self.subTest(content=content):
                self.sample(content, "lttb")
                self.assertIn(hint, self.said)
        self.sample("t,v,room\n1,1,A12\n2,2,B7\n", "lttb")
        self.assertNotIn("hint", self.said)

    def test_an_error_in_a_header_names_its_file(self):
        self.write("a.csv", "t,v\n1,2\n")
        self.write("b.csv", b"t,v \xb0C\n2,2\n")
        self.assertIn("b.csv, line 1", self.refuse("lttb", "a.csv", "b.csv"))

    def test_a_pattern_does_not_hide_that_the_output_is_an_input(self):
        path = self.write("a.csv", lines("t,v", enumerate(SPIKE)))
        self.refuse("lttb", "*.csv", "-n", 3, "-o", "a.csv", status=2)
        self.assertEqual(path.read_text(), lines("t,v", enumerate(SPIKE)))

    def test_date_and_time_in_two_columns(self):
        rows = [("31.01.2026", f"10:00:0{i}", v) for i, v in enumerate(SPIKE)]
        found = self.sample(lines("Date,Time,v", rows), "lttb", "-n", 4)
        self.assertEqual([row[0] for row in found], [f"2026-01-31 10:00:0{i}" for i in SPIKE_PICKS])

    def test_bounds_and_gaps_are_in_the_columns_units(self):
        content = lines("ts,v", [((1767225600 + t) * 1000, t) for t in (0, 1, 2, 60, 61)])
        found = self.sample(content, "lttb", "--from", "2026-01-01 01:00:01", "--time-zone",
                            "Europe/Berlin", "--to", 1767225661000, "--gap", "5s")
        self.assertEqual(found, [["1767225601000", "1"], ["1767225602000", "2"],
                                 ["1767225607000", ""], ["1767225660000", "60"]])
        found = self.sample("t,v\n0.1,1\n0.2,2\n0.3,3\n2.5,4\n", "m4", "--from", 0.2, "--gap",
                            "500ms")
        self.assertEqual(found, [["0.2", "2"], ["0.3", "3"], ["0.8", ""], ["2.5", "4"]])

    def test_rows_without_a_time_can_be_skipped_and_are_counted(self):
        rows = self.sample("t,v\n1,1\n,2\n3,4,5\n4,6\n,7\n", "lttb", "--skip-bad-rows")
        self.assertEqual(rows, [["1", "1"], ["4", "6"]])
        self.assertEqual(self.said.splitlines()[2:],
                         ["skipped 1 bad row", "skipped 2 rows without a time"])

    def test_close_fractions_keep_their_order(self):
        rows = self.sample("t,v\n1e-10,1\n2e-10,0\n1.5,2\n", "lttb", "--gap", "400d")
        self.assertEqual(rows, [["1e-10", "1"], ["2e-10", "0"], ["1.5", "2"]])

    def test_an_empty_range_is_pointed_out(self):
        self.assertEqual(self.sample("t,v\n1,1\n", "lttb", "--from", 2), [])
        self.assertIn("--from", self.said)

    def test_a_late_cell_changes_what_is_taken(self):
        rows = [(t, 0, "") for t in range(150000)]
        rows[101234] = (101234.5, 9, "peak")
        for flags in [], ["--workers", 2, "--verify"]:
            found = self.sample(lines("t,v,note", rows), "lttb", "-n", 3, "--stats", *flags)
            self.assertEqual(found,
                             [["0", "0", ""], ["101234.5", "9", "peak"], ["149999", "0", ""]])
            self.assertIn('time: "t" (seconds)\nsampling: "v"\n', self.said)
            self.assertIn('"rows_scanned": 150000,', self.said)

    def test_time_chooses_another_column(self):
        content = lines("time,depth,v", [(clock(i), 7 - i, v) for i, v in enumerate(SPIKE)])
        found = self.sample(content, "lttb", "--time", "DEPTH")
        self.assertEqual([row[1] for row in found], list("01234567"))

    def test_refusals_name_the_cause(self):
        good = lines("time,v,note", [(clock(0), 1, "a")])
        for content, flags, status, cause in [
            ("a,b\n5,1\n2,7\n9,3\n1,4\n", "", 1, "--time"),
            ("time,v\nnoon,1\ndusk,2\n", "", 1, "noon"),
            ("time,note\n2026-01-01,a\n", "", 1, "no column of numbers"),
            ("time,v\n01/02/2026,1\n03/02/2026,2\n", "", 1, "--date-order"),
            ("time,v\n2026-01-01,1\n,2\n", "", 1, "--skip-bad-rows"),
            ("t,v\n0.5,1\nNaN,2\n", "", 1, "NaN"),
            ("time,v\n08:00,1\n17:00,2\n08:00,3\n", "", 1, "column of dates"),
            ("t,v\n1,$4.40\n", "", 1, "units"),
            ("t,v\n1,007\n", "", 1, "DESCRIBE"),
            ("t v\n1 2.5\n", "", 1, "--separator"),
            (good, "-o out.csv.xz", 2, ".xz"),
            (good, "-o out.XLSX", 2, ".XLSX"),
            (good, "--time tme", 1, '"time"'),
            (good, "--by nte", 1, '"note"'),
            (good, "--by time", 1, "time column"),
            (good, "--columns note", 1, "--columns"),
            (good, "--from yesterday", 2, "--from"),
            (good, "--gap 10", 2, "--gap"),
            ("time,v\n1,1\n2,2\n", "--from 2026-01-01", 2, "--from takes a number"),
            ("time,v\n1,1\n2,2\n", "--gap 1h", 2, "--gap takes a number"),
            ("time,v\n1,1\n2,2\n", "--gap 0.3", 2, "whole number"),
            (good, "-o in.csv", 2, "input"),
        ]:
            with self.subTest(content=content, flags=flags):
                self.write("in.csv", content)
                said = self.refuse("lttb", "in.csv", *flags.split(), status=status)
                self.assertTrue(said.startswith("error: "), said)
                self.assertIn(cause, said)
                self.assertNotIn("SELECT", said)


class Columns(SamplingTest):
    ROWS = [(clock(t), sensor, (t * t + ord(sensor)) % 17, t % 5)
            for t in range(200) for sensor in "ab"]

    def test_by_is_suggested_when_times_repeat_across_a_column(self):
        for rows in self.ROWS, sorted(self.ROWS, key=lambda row: row[1]):
            self.sample(lines("time,the sensor,x,y", rows), "lttb")
            self.assertIn("--by 'the sensor'", self.said)
        self.sample(lines("time,state,x", [(clock(t), "ab"[t % 2], t) for t in range(99)]), "lttb")
        self.assertNotIn("--by", self.said)

    def test_it_is_the_same_as_sql_in_every_mode(self):
        content = lines("time,sensor,x,y", self.ROWS)
        for command, flag, argument in ("lttb", "-n", "N"), ("m4", "-w", "WIDTH"):
            line = command, flag, 9, "--by", "sensor", "--columns", "x"
            rows = self.sample(content, *line)
            self.assertEqual([self.header, *rows], self.query(
                f"SELECT * FROM {command}(DATA => (SELECT time, sensor, x FROM 'in.csv') PARTITION"
                f" BY sensor, TIMECOL => 'time', {argument} => 9, LAYOUT => 'rows')"))
            self.assertEqual(self.sample(content, *line, "--workers", 2, "--verify"), rows)
            self.assertEqual(len(self.said.splitlines()), 4, self.said)

    def test_names_stay_names(self):
        header = 't,"a, b","x""); SELECT 1; --",ticks,\x1b[2J'
        rows = self.sample(header + "\n0.5,1,2,3,4\n", "lttb", "--columns",
                           'a, b,x"); SELECT 1; --', "--columns", "ticks,\x1b[2J")
        self.assertEqual(rows, [["0.5", "1", "2", "3", "4"]])
        self.assertNotIn("\x1b", self.said)

    def test_several_files_and_standard_input(self):
        header = "time,sensor,x,y"
        whole = self.succeed("lttb", "-n", 9, "--stats", stdin=lines(header, self.ROWS))
        self.assertEqual(stats_of(whole)["rows_scanned"], len(self.ROWS))
        self.write("it's [1].csv", lines(header, self.ROWS[:99]))
        self.write("b.csv", lines(header, self.ROWS[99:]))
        self.assertEqual(self.succeed("lttb", "-n", 9, "b*.csv", "it's [1].csv").stdout,
                         whole.stdout)


def rasterise(points, width, height):
    """The pixels of a polyline, in M4's own pixel columns."""
    first, span = points[0][0], points[-1][0] - points[0][0]
    low, high = min(v for _, v in points), max(v for _, v in points)
    corners = [(min(width - 1, (t - first) * width // span),
                (v - low) * (height - 1) // (high - low)) for t, v in points]
    pixels = set()
    for (x0, y0), (x1, y1) in zip(corners, corners[1:]):
        steps = max(abs(x1 - x0), abs(y1 - y0), 1)
        pixels.update((x0 + (x1 - x0) * i // steps, y0 + (y1 - y0) * i // steps)
                      for i in range(steps + 1))
    return pixels


class Pixels(SamplingTest):
    def test_m4_draws_the_same_pixels_as_the_whole_series(self):
        chance = random.Random(4)
        points = [(0, 0)]
        for _ in range(30_000):
            t, v = points[-1]
            points.append((t + (9000 if chance.random() < 0.0003 else chance.randint(1, 9)),
                           v + chance.randint(-50, 50)))
        rows = self.sample(lines("time,v", points), "m4", "-w", 300)
        self.assertLessEqual(len(rows), 4 * 300)
        picked = [(int(t), int(v)) for t, v in rows]
        self.assertEqual(rasterise(picked, 300, 200), rasterise(points, 300, 200))


def iso(text):
    """Also where Python's own reader wants no Z, whole offsets and six digits of fraction."""
    for form in "%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S%z", "%Y-%m-%d %H:%M:%S.%f%z":
        try:
            return datetime.strptime(text.replace("T", " ") + ":00" * (text[-3:] == "+00"), form)
        except ValueError:
            continue
    raise ValueError(text)


def spelled(form):
    return lambda text: datetime.strptime(text, form)


def ticks(time):
    if isinstance(time, int):
        return time
    epoch = datetime(1970, 1, 1, tzinfo=timezone.utc if time.tzinfo else None)
    return (time - epoch) // timedelta(microseconds=1)


def number(cell):
    return None if cell in ("", "NA") else float(cell)


def is_numeric(cells):
    try:
        return [number(cell) for cell in cells] is not None
    except ValueError:
        return False


# The lines above the data, the time column, and how to read it.
REAL_FILES = {
    "disk_await_noheader.csv": (0, 0, datetime.fromisoformat),
    "hobo_logger_title_bom.csv": (2, 1, spelled("%m/%d/%y %I:%M:%S %p")),
    "kpi_epoch_seconds.csv": (1, 0, int),
    "nab_ambient_temperature.csv": (1, 0, datetime.fromisoformat),
    "nab_machine_temperature.csv": (1, 0, datetime.fromisoformat),
    "nab_tweets_aapl.csv": (1, 0, datetime.fromisoformat),
    "nyc_weather_long.csv": (1, 14, spelled("%Y-%m-%dT%H:%M:%S%z")),
    "solar_tz_offset.csv": (1, 0, datetime.fromisoformat),
    "tesla_descending.csv": (2, 0, spelled("%Y/%m/%d")),
    "usgs_quakes_month.csv": (1, 0, spelled("%Y-%m-%dT%H:%M:%S.%f%z")),
}


@needs_shared
class RealFiles(TercetTest):
    def check(self, name, *flags):
        """Compares the times and the numbers with the oracle's picks."""
        above, time, read_time = REAL_FILES[name]
        with open(SHARED / "data" / name, encoding="utf-8-sig", newline="") as file:
            rows = [row for row in list(csv.reader(file))[above:] if row]
        numeric = [i for i, cells in enumerate(zip(*rows)) if i != time and is_numeric(cells)]
        table = [(ticks(read_time(row[time])), *(number(row[i]) for i in numeric)) for row in rows]
        table.sort(key=lambda row: [(cell is None, cell) for cell in row])

        lttb = runpy.run_path(SHARED / "conformance" / "oracle.py")["lttb_target"]
        picked = set()
        for i in range(1, len(numeric) + 1):
            pairs = [(row[0], row[i]) for row in table]
            places = {id(pair): place for place, pair in enumerate(pairs)}
            picked.update(places[id(pair)] for pair in lttb(pairs, 500))

        done = self.succeed("lttb", SHARED / "data" / name, "-n", 500, *flags)
        read_output = int if read_time is int else iso
        found = [(ticks(read_output(row[time])), *(number(row[i]) for i in numeric))
                 for row in parse_csv(done.stdout)[1:]]
        self.assertTrue(found == [table[place] for place in sorted(picked)])
        return done.stderr

    def test_every_file(self):
        for path in sorted((SHARED / "data").glob("*.csv")):
            with self.subTest(path.name):
                flags = ["--skip-bad-rows"] * (path.name == "tesla_descending.csv")
                said = self.check(path.name, *flags)
                self.assertEqual("--by" in said, path.name == "nyc_weather_long.csv", said)

    def test_a_bad_row_is_refused_by_its_line(self):
        said = self.refuse("lttb", SHARED / "data" / "tesla_descending.csv", "-n", 500)
        self.assertRegex(said, r"(?s)^error: .*line 2\b.*--skip-bad-rows")
