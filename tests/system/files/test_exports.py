"""The exports of loggers and instruments: where the table is, its times, and honest hints."""

import csv
import gzip
from datetime import datetime, timedelta

from support import SHARED, TercetTest, needs_shared, parse_csv, run

ROWS = "2026-03-14 10:00:00,1.5\n2026-03-14 10:01:00,2.5\n2026-03-14 10:02:00,3.5\n"
TIMES = ["2026-03-14 10:00:00", "2026-03-14 10:01:00", "2026-03-14 10:02:00"]
VALUES = ["1.5", "2.5", "3.5"]
CLEAN = {"time": TIMES, "v": VALUES}


def minutes(count, step=1, start=datetime(2026, 3, 14)):
    return [start + timedelta(minutes=i * step) for i in range(count)]


def by_column(text):
    header, *rows = parse_csv(text)
    return {name: [row[i] for row in rows] for i, name in enumerate(header)}


class ExportTest(TercetTest):
    def sample(self, content, *flags, name="t.csv"):
        """The output by column. Standard error is kept in self.said."""
        self.write(name, content)
        done = self.succeed("lttb", name, *flags)
        self.said = done.stderr
        return by_column(done.stdout)

    def refusal(self, content, *flags):
        self.write("t.csv", content)
        return self.refuse("lttb", "t.csv", *flags)

    def select(self, content, options="", columns="*"):
        self.write("t.csv", content)
        done = self.succeed("query", f"SELECT {columns} FROM read_csv('t.csv'{options})")
        self.said = done.stderr
        return by_column(done.stdout)

    def refused_select(self, content, options=""):
        self.write("t.csv", content)
        return self.refuse("query", f"SELECT * FROM read_csv('t.csv'{options})")


@needs_shared
class SharedExports(TercetTest):
    def test_every_case(self):
        with open(SHARED / "exports" / "cases.tsv", newline="") as file:
            cases = list(csv.DictReader(file, delimiter="\t"))
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(file=case["file"], flags=case["flags"]):
                done = run("lttb", case["file"], "-n", 100, *case["flags"].split(),
                           cwd=SHARED / "exports")
                self.assertEqual(done.returncode, 0 if case["values"] else 1, done.stderr)
                self.assertIn(case["says"], done.stderr)
                if case["values"]:
                    self.assertIn(case["values"].split(","), by_column(done.stdout).values())


class TimeAxis(ExportTest):
    def test_a_time_of_day_in_digits_is_joined(self):
        for names, day, clocks, expected in (
            ("date,time", "20260314", "95958 95959 100000", "09:59:58 09:59:59 10:00:00"),
            ("date,time", "2026-03-14", "000000 000059 000100", "00:00:00 00:00:59 00:01:00"),
            ("Year,Month,Day,Time", "2026,3,14", "958 959 1000", "09:58:00 09:59:00 10:00:00"),
            ("Year,Day,Hour_Minute", "2026,73", "0 30 100", "00:00:00 00:30:00 01:00:00"),
        ):
            with self.subTest(names=names, clocks=clocks):
                rows = "".join(f"{day},{clock},1.5\n" for clock in clocks.split())
                times, *_ = self.sample(f"{names},v\n{rows}").values()
                self.assertEqual(times, [f"2026-03-14 {clock}" for clock in expected.split()])

    def test_jumbled_dates_yield_to_a_steady_epoch(self):
        found = self.sample("born,epoch,v\n1990-01-01,1773482400,1.5\n1970-01-01,1773482409,2.5\n"
                            "1980-01-01,1773482418,3.5\n")
        self.assertEqual(found["v"], VALUES)

    def test_the_values_choose_the_column(self):
        for name, content in {
            "time": "start,time,v\n" + "".join(f"2026-03-14 00:00,{t},1\n" for t in TIMES),
            "sent": "born,sent,v\n" + "".join(
                f"{year}-01-01 00:00,{t},1\n" for year, t in zip((1990, 1970, 1980), TIMES)),
            "epoch": "day,epoch,v\n" + "".join(f"2026-03-14,{1773482400 + 9 * i},1\n"
                                               for i in range(4)),
            "uptime_counter": "time,uptime_counter,v\n,10,1\n,20,2\n,30,3\n",
            "log_time": "secs,log_time,v\n9,10,1\n2,20,2\n7,30,3\n",
            "column3": "".join(
                f"{3100000000 + i},7.5,{1773482400000 + 37 * i}\n" for i in range(4)),
            "at": "price,trade_id,at\n" + "".join(
                f"{i % 2}.5,{1500000000 + 7 * i},{1773482400 + 5 * i}\n" for i in range(4)),
        }.items():
            with self.subTest(name):
                self.sample(content)
                self.assertIn(f'time: "{name}"', self.said)

    def test_a_weak_guess_does_not_stand_in_for_a_time_that_cannot_be_read(self):
        self.assertIn("is empty", self.refusal("n,time,v\n1,,5\n2,,6\n3,,7\n"))
        self.assertIn("--time-format", self.refusal("n,log time,v\n1,2026/073,5\n2,2026/074,6\n"))

    def test_a_date_takes_its_time_of_day_by_any_name_and_from_any_place(self):
        for header, row in [
            ("day,Messzeit,v", "2026-03-14,10:0{0}:00,{1}"),
            ("day,v,at", "14.03.2026,{1},10.0{0}.00"),
            ("at,day,v", "10:0{0} AM,3/14/2026,{1}"),
            ("day,<TIME>,v", "20260314,10:{0}:0,{1}"),
            ("day,hour,min,v", "2026-03-14,10,0{0},{1}"),
            ("day,HHMM,v", "2026-03-14,100{0},{1}"),
        ]:
            with self.subTest(header):
                found = self.sample("\n".join([header, *map(row.format, range(3), VALUES)]))
                self.assertEqual((found["day"], found["v"]), (TIMES, VALUES))

    def test_a_sunrise_is_not_joined(self):
        found = self.sample("day,city,sunrise,v\n" + "".join(
            f"2026-03-1{d},{city},06:{d}{i},1\n" for d in range(3) for i, city in enumerate("ab")))
        self.assertEqual(found["day"][:3], ["2026-03-10", "2026-03-10", "2026-03-11"])
        self.assertIn("--by city", self.said)

    def test_parts_are_put_together(self):
        for content, times in [
            ("v,Day,Month,Year\n1,31,12,2025\n2,1,1,2026\n", ["2025-12-31", "2026-01-01"]),
            ("year,month,v\n2025,12,1\n2026,1,2\n", ["2025-12-01", "2026-01-01"]),
            ("YY,MM,DD,hh,v\n99,12,31,23,1\n99,12,31,24,2\n00,01,01,01,3\n",
             ["1999-12-31 23:00:00", "2000-01-01 00:00:00", "2000-01-01 01:00:00"]),
            ("Year,DOY,Hour,v\n2024,60,1030,1\n2024,61,5,2\n",
             ["2024-02-29 10:30:00", "2024-03-01 00:05:00"]),
            ("year,month,day,hour,minute,second,v\n2026,3,14,1,2,3.5,1\n",
             ["2026-03-14 01:02:03.5"]),
            ("year,month,day,at,v\n2026,3,14,10:00,1\n2026,3,14,10:01,2\n", TIMES[:2]),
        ]:
            with self.subTest(content):
                self.assertEqual(self.sample(content)["time"], times)
        content = "year,month,day,min,v\n2026,3,14,5,1\n2026,3,15,7,2\n2026,3,16,6,3\n"
        self.assertEqual(self.sample(content, "--from", "2026-03-15"),
                         {"time": ["2026-03-15", "2026-03-16"], "min": ["7", "6"], "v": ["2", "3"]})
        self.assertIn("several columns", self.refusal("year,month,day,v\n2026,2,30,1\n"))

    def test_months_by_name(self):
        for names in ("Sep", "Dec", "Jan"), ("SEPTEMBER", "december", "January"), (
                "Sept.", "Dec.", "Jan."):
            content = "year,month,day,v\n2025,{},30,1\n2025,{},31,2\n2026,{},1,3\n".format(*names)
            self.assertEqual(self.sample(content), {
                "time": ["2025-09-30", "2025-12-31", "2026-01-01"], "v": ["1", "2", "3"]})
            self.assertNotIn("back", self.said)
        self.assertIn("several columns", self.refusal("year,month,v\n2026,Sep,1\n2026,Okt,2\n"
                                                      "2026,Nov,3\n"))
        months = [datetime(2026, month, 1) for month in range(1, 13)]
        found = self.sample("Month,Year,v\n" + "".join(f"{t:%B,%Y},1\n" for t in months))
        self.assertEqual(found["time"], [str(t.date()) for t in months])

    def test_seconds_take_their_fraction(self):
        for names, digits in [("sec,nanosec", "999999999"), ("secs,nsecs", "123456789"),
                              ("tv_sec,tv_usec", "999999"), ("at.sec,at.nanosec", "000000001")]:
            for start, minute in (1773482400, "2026-03-14 10:00"), (0, "1970-01-01 00:00"):
                with self.subTest(names=names, start=start):
                    rows = "".join(f"{start + i // 2},{i % 2 * int(digits)},{i}\n"
                                   for i in range(6))
                    found = self.sample(f"{names},v\n{rows}")
                    self.assertEqual(found, {
                        "time": [f"{minute}:0{i // 2}" + i % 2 * f".{digits}" for i in range(6)],
                        "v": list("012345")})
                    self.assertNotRegex(self.said, "hint|back")
        self.assertEqual(list(self.sample("sec,ms\n1,20\n2,31\n3,25\n")), ["sec", "ms"])

    def test_minutes_and_seconds(self):
        found = self.sample("time,v\n9:59.5,1\n22:30.0,2\n59:30.25,3\n")
        self.assertEqual(found["time"],
                         [f"1970-01-01 00:{t}" for t in ("09:59.5", "22:30", "59:30.25")])
        said = self.refusal("time,v\n59:58.5,1\n59:59.5,2\n00:00.5,3\n00:01.5,4\n")
        self.assertRegex(said, "(?s)new hour.*line 4.*hh:mm:ss")
        self.assertNotIn("--time-format", said)
        self.refusal("date,time,v\n" + "".join(f"2026-03-14,22:3{i}.5,1.5\n" for i in range(5)))
        self.assertIn("if not, save them as", self.refusal("time,v\n10h30m15,1\n10h30m16,2\n"))

    def test_times_of_day_pass_many_midnights(self):
        times = minutes(30000, 7, datetime(1970, 1, 1, 22))
        rows = [f"{t:%H:%M:%S},{t.day}\n" for t in times]
        for flags in [], ["--workers", 2]:
            found = self.sample("time,v\n" + "".join(rows), "-n", 3, *flags)
            self.assertEqual(found["time"][::2], [str(times[0]), str(times[-1])])
            self.assertNotIn("back", self.said)
        found = self.sample("time,v\n00:01,1\n00:00,2\n23:59,3\n23:58,4\n")
        self.assertEqual(found["v"], ["4", "3", "2", "1"])

    def test_each_series_has_its_own_midnights(self):
        found = self.sample("time,k,v\n11:59 PM,a,1\n12:01 AM,a,2\n11:58 PM,b,3\n12:02 AM,b,4\n",
                            "--by", "k")
        self.assertEqual([t[8:16] for t in found["time"]],
                         ["01 23:59", "02 00:01", "01 23:58", "02 00:02"])

    def test_a_clock_that_may_or_may_not_begin_a_day_is_refused(self):
        said = self.refusal("time,v\n08:00,1\n12:00,2\n17:00,3\n08:00,4\n12:00,5\n")
        self.assertRegex(said, "(?s)new day.*line 5")

    def test_rows_that_mostly_share_a_time_stop_the_command(self):
        content = "date,v\n" + "".join(f"2026-03-1{i // 5},{i * 7 % 11}.5\n" for i in range(10))
        self.assertRegex(self.refusal(content), '(?s)most rows would share their time in "date"')
        self.assertEqual(len(self.sample(content, "--time", "date")["v"]), 10)
        self.assertIn("sorted by value", self.said)
        content = "date,slot,v\n" + "".join(f"2026-03-1{i // 5},{i % 5},1.5\n" for i in range(10))
        self.assertIn("most rows", self.refusal(content))
        content = "Day,Hour,v\n" + "".join(f"{i // 3},{i % 3},1.5\n" for i in range(15))
        self.assertIn("most rows", self.refusal(content))

    def test_files_with_the_same_times_are_to_be_told_apart(self):
        for name in "abc":
            self.write(f"{name}.csv", "time,v\n" + ROWS)
        self.assertIn("--by filename", self.refuse("lttb", "?.csv"))
        self.succeed("lttb", "?.csv", "--by", "filename")

    def test_series_explain_shared_times(self):
        content = "time,site,kind,v\n" + "".join(
            f"{t},{site},{kind},1.5\n" for t in TIMES for site in "ab" for kind in "xyz")
        self.sample(content)
        self.assertIn("--by site,kind", self.said)
        self.sample(content, "--by", "site,kind")
        self.assertNotIn("hint", self.said)

    def test_a_step_back_is_placed_wherever_it_is(self):
        rows = [f"{i},{'ab'[i % 2]},{i % 7}\n" for i in range(200000)]
        self.sample("t,k,v\n" + "".join(rows), "--by", "k")
        self.assertNotIn("back", self.said)
        rows[123457] = "123453,b,1\n"
        for flags in [], ["--by", "k"], ["--workers", 2]:
            self.sample("t,k,v\n" + "".join(rows), *flags)
            self.assertIn("t.csv, line 123459: time steps back", self.said)

    def test_a_step_is_placed_past_skipped_rows_and_in_json(self):
        self.sample("t,v\n1,1\n2,x\n3,1\n4,1\n2,1\n", "--skip-bad-rows")
        self.assertIn("line 6: time steps back", self.said)
        self.sample("".join(f'{{"t": {t}, "v": 1}}\n' for t in (1, 3, 4, 2)), name="t.jsonl")
        self.assertIn("line 4: time steps back", self.said)

    def test_newest_first_and_ties_are_no_step_back(self):
        for content in "t,v\n3,1\n2,1\n1,1\n", "t,v\n1,5\n2,9\n2,3\n3,1\n":
            self.sample(content)
            self.assertNotIn("steps", self.said)


class FindingTheTable(ExportTest):
    def test_a_header_of_two_levels_from_pandas(self):
        rows = ROWS.replace("\n", ",7\n")
        found = self.select("Price,Close,Volume\nTicker,ABC,ABC\nDate,,\n" + rows)
        self.assertEqual(found, {"Price": TIMES, "Close": VALUES, "Volume": ["7"] * 3})

    def test_preambles_comments_and_units(self):
        settings = "".join(f"Setting {i},{i}\n" for i in range(500))
        for name, (content, note) in {
            "settings of full width": ("Model,X1\nSerial,AB\ntime,v\n" + ROWS, "2 lines above"),
            "a long preamble": (settings + "time,v\n" + ROWS, "500 lines above"),
            "another separator": ("a;b;c\n" * 9 + "time,v\n" + ROWS, "9 lines above"),
            "a table of its own": ("lat,lon,m\n52.5,13.4,38\n\ntime,v\n" + ROWS, "3 lines above"),
            "comments": ("# one\n" * 7 + "time,v\n" + ROWS, "7 lines above"),
            "units": ("time,v\n,°C\n" + ROWS, "1 line of units"),
            "units in brackets": ("time,v\n[UTC],[furlong]\n" + ROWS, "1 line of units"),
            "unusual units": ("time,v\nzulu,furlong\n" + ROWS, "1 line without values"),
            "units in a comment": ("# log\n# time,v\n# s,kPa\n" + ROWS, "1 line of units"),
            "no units": ("time,v\n,-\n" + ROWS, "1 line without values"),
            "a rule": ("time,v\n-----,-----\n" + ROWS, "1 line without values"),
            "a comment below": ("time,v\n# started\n" + ROWS, "1 line without values"),
            "names without cells": ("Log\ntime,v,Comment\n" + ROWS, "last 1 name"),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.select(content), CLEAN)
                self.assertIn(note, self.said)

    def test_no_row_is_passed_over(self):
        for content, line in [
            ("time,v\n2026-03-14 09:00:00,1\ntime,v\n" + ROWS, 3),
            ("time,v\n2026-03-14 09:00:00,off\n" + ROWS, 2),
            ("name,v\nann,absent\nbob,3\ncy,4\n", 2),
            ("a,b\n1,2\nrestart,now\n3,4\n5,6\n7,8\n", 3),
        ]:
            with self.subTest(content):
                self.assertIn(f"line {line}", self.refused_select(content))
        content = "a,b\nm,s\n1,2\n3,4\n"
        self.assertEqual(self.select(content, ", all_text => true")["a"], ["m", "1", "3"])
        self.assertEqual(self.select(content, ", skip => 1, header => true")["m"], ["1", "3"])

    def test_a_row_without_any_value_is_a_bad_row(self):
        numbers = "1,2\n3,4\n5,6\n"
        for above, row, rows in [
            ("time,v", "ERR,ERR", ROWS), ("a,b", "busy,busy", numbers),
            ("time,v\ns,V", "ERR,ERR", ROWS),
            ("a,b", "true,false", numbers), ("when,v", "true,false", ROWS), (",v", "ERR,OVF", ROWS),
            ("time,v", "starting,wait", ROWS),
        ]:
            with self.subTest(above=above, row=row):
                content = f"{above}\n{row}\n{rows}"
                self.assertIn(f"line {len(above.split()) + 1}", self.refused_select(content))
                found = self.select(content, ", skip_bad_rows => true")
                self.assertEqual(list(found)[1], above.split()[0][-1])
        for above, name in ("Model,X1\nTime base,2ms", "when"), ("Date,today", "stamp"):
            found = self.select(f"{above}\n{name},v\n{ROWS}")
            self.assertEqual(list(found.values()), [TIMES, VALUES])
        for units in "mV,mV", "yyyy-mm-dd,furlong", "UTC,NTU", "TS,RN":
            self.assertEqual(self.select(f"time,v\n{units}\n{ROWS}"), CLEAN)

    def test_single_blanks_separate_only_on_strong_evidence(self):
        for name, content, width in [
            ("t.csv", "phone number\n555 1000\n555 1001\n555 1002\n", 1),
            ("t.txt", "phone number\n555 1000\n556 1001\n557 1002\n", 1),
            ("t.csv", "01 23 45 67 89\n02 23 45 67 80\n", 1),
            ("t.csv", "full name\nAnn Lee\nBo Chen\n", 1),
            ("t.csv", "street and flat\n1 Elm 4\n22 Oak 7\n", 1),
            ("t.csv", "opening hours\n09:00 17:00\n10:00 18:00\n", 1),
            ("t.csv", "final score\n3 1\n0 2\n1 1\n", 1),
            ("t.dat", "home away\n3 1\n0 2\n1 1\n", 2),
            ("t.csv", "home  away\n3     1\n0     2\n1     1\n", 2),
            ("t.csv", "t v\n1773482400 20\n1773482401 21\n", 2),
            ("t.csv", "t k v\n2026-03-14T10:00 a 1\n2026-03-14T10:00 b 2\n", 3),
            ("t.csv", "y m d h v\n2026 3 14 9 1.5\n2026 3 14 10 2.5\n", 5),
        ]:
            with self.subTest(name=name, content=content):
                self.write(name, content)
                self.assertEqual(len(self.query(f"SELECT * FROM '{name}'")[0]), width)

    def test_runs_of_blanks(self):
        expected = {"t": ["1", "2", "10"], "v": ["0.5", "-1.5", "2.5"]}
        for content in [
            "  t      v\n  1    0.5\n  2   -1.5  \n 10    2.5\n",
            "\ufeff t v\r\n1 0.5\r\n2 \t -1.5\r\n10 2.5",
            "# made by a model, v2\n#\n#  t  v\n1  0.5\n2  -1.5\n10  2.5\n",
            "% made by a model\n% t v\n1 0.5\n2 -1.5\n10 2.5\n",
            "Station: Hill, north\nt  v\ns  m/s\n1  0,5\n2  -1,5\n10  2,5\n",
        ]:
            with self.subTest(content):
                self.assertEqual(self.select(content), expected)
        self.assertEqual(self.select('t  note  v\n1  "a  b"  2\n2  c  3\n')["note"], ["a  b", "c"])
        self.assertEqual(self.select("a   b\nx   y\n", ", separator => 'blanks'"),
                         {"a": ["x"], "b": ["y"]})
        self.assertEqual(self.select("a b c\n1  3\n", ", separator => ' '")["b"], [""])

    def test_names_are_not_shifted_by_blanks(self):
        rows = "1 0.5\n2 1.5\n"
        self.assertEqual(list(self.select("# the output of a model\n" + rows)),
                         ["column1", "column2"])
        for content in "Run 7\n\nTime (s) Temp (C)\n" + rows, "t v\n" + ROWS.replace(",", " "):
            self.assertIn("names in the header",
                          self.refused_select(content, ", separator => 'blanks'"))

    def test_blanks_inside_cells_separate_nothing(self):
        for content in ["created at\n" + "\n".join(TIMES), "phone\n555 123 456\n555 123 457\n",
                        "\n".join(TIMES), "log\n1 of 2\n2 of 2\n"]:
            with self.subTest(content):
                self.assertEqual(len(self.select(content)), 1)
        self.assertEqual(self.select("2026-03-14 10:00:00,5\n2026-03-14 10:01:00,7\n")["column2"],
                         ["5", "7"])

    def test_workers_read_what_was_found(self):
        content = "t   v\ns   V\n" + "".join(f"{i:6}  {i % 9}\n" for i in range(999)) + "End\n"
        for name, data in ("t.txt", content), ("t.gz", gzip.compress(content.encode())):
            found = self.sample(data, "--workers", 2, "--verify", name=name)
            self.assertEqual(found["t"], [str(i) for i in range(999)])

    def test_settings_beside_the_rows(self):
        found = self.sample("Model,TDS,,0.1,5\nPoints,4,,0.2,6\nScale,2,,0.3,7\n,,,0.4,8\n")
        self.assertEqual((found["column4"][0], found["column5"]), ("0.1", ["5", "6", "7", "8"]))

    def test_units_are_kept(self):
        content = "t,v,w\n(ms),[kPa],-\n1,1,1\n2,3,2\n"
        self.sample(content)
        self.assertIn('time: "t" (milliseconds)', self.said)
        self.assertEqual([row[2] for row in self.query("DESCRIBE 't.csv'")[1:]],
                         ["unit: ms", "unit: kPa", ""])

    def test_units_label_the_chart(self):
        """A picture's text is outlines, so it is compared with one whose names have the units."""
        def draw(header, *command):
            self.write("t.csv", header + "1,1,500\n2,3,700\n3,2,600\n")
            self.succeed(*command, "--plot", "p.png")
            return (self.folder / "p.png").read_bytes()

        named, given = "t (s),v (V),w (mA)\n", "t,v,w\ns,V,mA\n"
        self.assertTrue(draw(given, "lttb", "t.csv") == draw(named, "lttb", "t.csv"))
        sql = "SELECT {} FROM LTTB(DATA => 't.csv', TIMECOL => '{}', N => 3)"
        self.assertTrue(
            draw(given, "query", sql.format("v_time, v, w_time, w * 2 AS w", "t")) ==
            draw("t (s),v (V),w\n", "query",
                 sql.format('"v (V)_time", "v (V)", w_time, w * 2 AS w', "t (s)")))


class OrdinaryTables(ExportTest):
    """First rows without numbers are rows, though they lie where a preamble or units would."""

    def test_first_rows_are_not_passed_over(self):
        numbered = [f"n{i},{40 + i}" for i in range(6)]
        dated = [f"n{i},2026-03-1{i},{i}" for i in range(4)]
        for lines in (
            ["name,size", "shirt,L", "hat,XL", *numbered],
            ["name,day,amount", "ann,pending,", *dated],
            ["name,day,amount", "ann,never,x", *(row + "x" for row in dated)],
            ["name,day,amount", "ann,TBD,TBD", "bob,TBD,TBD", *dated],
            ["name,day,amount", *(f"a{i},TBD," for i in range(9)), *dated],
            ["name,part", *(f"a{i},b{i}" for i in range(250)), "1,2", "3,4"],
            ["name,clock,state", "NA,none,off", "57,none,off", "1,10:01,off", "2,10:02,off"],
            ["note,opens", ",closed", ",10:01", ",10:02", ",10:03"],
            ["n,opens", ",closed", "1,10:01", "2,10:02", "3,10:03"],
            ["size", "m", "m", "m", "40", "41", "42", "43"],
            ["name,v,w", "open,,none", "open,,none", "5,1,2", "6,3,4", "7,5,6"],
        ):
            with self.subTest(lines=lines[:3]):
                self.assertEqual(self.select("\n".join(lines) + "\n", columns="count(*) AS n"),
                                 {"n": [str(len(lines) - 1)]})
                self.assertNotIn("passed over", self.said)

    def test_a_list_in_a_cell_does_not_choose_the_separator(self):
        for mark in ";|":
            lists = [mark.join([str(i), time, "7"]) for i, time in enumerate(TIMES)]
            content = "id,list\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(lists))
            self.assertEqual(self.select(content), {"id": ["0", "1", "2"], "list": lists})

    def test_blanks_do_not_take_over_from_tabs(self):
        content = "time\tv\tnote\n" + "".join(f"{time}\tNA\t\n" for time in TIMES)
        self.assertEqual(self.select(content, columns="time"), {"time": TIMES})


class Footers(ExportTest):
    def test_what_follows_the_rows_is_left_out_only_by_the_short_commands(self):
        for end, note in [
            ("Total,7.5\n", "line 5: left out a footer of 1 line"),
            ("\nMin,1.5\nMax,3.5\n3 records exported\n", "line 6: left out a footer of 3 lines"),
            ("# stopped, battery low, 2.9 V\r\n", "line 5: left out a footer"),
            ("\0" * 20, "line 5: left out"),
            ("2026-03-14 10:0", "line 5: left out the last line"),
            ("2026-03-14 10:03:00,-", "line 5: left out the last line"),
            ('2026-03-14 10:03:00,"4.', "line 5: left out the last line"),
        ]:
            with self.subTest(end):
                content = "time,v\n" + ROWS + end
                self.assertEqual(self.sample(content), CLEAN)
                self.assertIn(note, self.said)
                self.assertRegex(self.refused_select(content), "line [56]")
                self.assertEqual(self.select(content, ", skip_footer => true"), CLEAN)
                self.assertEqual(self.select(content, ", skip_bad_rows => true"), CLEAN)

    def test_a_time_that_is_cut_short_is_not_taken_for_another(self):
        rows = "".join(f"{v},{t}\n" for t, v in zip(TIMES, VALUES))
        for end in "2026-03-1", "2026-03-14", "2026-03-14 10:1", "2026-03-14 10:10:1", "2026-0":
            with self.subTest(end):
                self.assertEqual(self.sample(f"v,time\n{rows}4.5,{end}"), CLEAN)

    def test_bad_rows_at_the_end_are_no_footer(self):
        for end in ["2026-03-14 10:03:00,ERR\n", "2026-02-30 10:03:00,1\n", "2026-03-14 10:03:00\n",
                    "2026-03-14 10:03:00,é", "2026-03-14 10:03:00,5%",
                    '2026-03-14 10:03:00,"1\n2026-03-14 10:04:00,2\n']:
            with self.subTest(end):
                self.assertIn("line 5", self.refusal("time,v\n" + ROWS + end))

    def test_rows_that_lack_a_value_are_no_footer(self):
        self.assertIn("line 5", self.refusal("time,v\n" + ROWS + "Invalid,1\n" * 3))
        found = self.sample("month,v,w\n2026-01,1,1\n2026-02,2,2\n2026-03,,3\n")
        self.assertEqual(found["w"], ["1", "2", "3"])

    def test_a_long_file_whose_cells_span_lines(self):
        rows = "".join(f'{i},1,"one\nTotal, two"\n' for i in range(3000))
        self.assertEqual(self.sample("t,v,note\n" + rows, "-n", 3)["t"][-1], "2999")
        self.assertNotIn("left out", self.said)
        self.assertEqual(self.sample("t,v,note\n" + rows + "Sum,3000,\n", "-n", 3)["t"][-1], "2999")
        self.assertIn("line 6002", self.said)

    def test_json_lines(self):
        found = self.sample('{"t": 1, "v": 2}\n{"t": 2, "v": 3}\n{"t": 3, "v', name="t.jsonl")
        self.assertEqual(found["v"], ["2", "3"])
        self.assertIn("line 3: left out the last line", self.said)


class TimeSpellings(ExportTest):
    def test_without_an_option(self):
        for cell, expected in [
            ("2026-3-4 5:6:7", "2026-03-04 05:06:07"),
            ("14.03.2026 9:5", "2026-03-14 09:05:00"),
            ("14.3.2026 9.05.07", "2026-03-14 09:05:07"),
            ("2026-03-14T18.00.00.25", "2026-03-14 18:00:00.25"),
            ("2026-07-14 10:00:00 CEST", "2026-07-14 08:00:00+00:00"),
            ("2026-03-14 10:00:00 +0100 CET", "2026-03-14 09:00:00+00:00"),
            ("3/14/2026 1:00 PM EDT", "2026-03-14 17:00:00+00:00"),
            ("Sat Mar 14 10:00:00 JST 2026", "2026-03-14 01:00:00+00:00"),
            ("2026-03-14 10:00:00 CST", "2026-03-14 10:00:00 CST"),
        ]:
            with self.subTest(cell):
                self.assertEqual(self.select("t,v\n" + f"{cell},1\n" * 9)["t"], [expected] * 9)

    def test_an_abbreviation_tells_a_repeated_hour_apart(self):
        cells = ["02:30:00 CEST"] * 9 + ["02:30:00 CET"] * 9
        found = self.select("t\n" + "".join(f"2025-10-26 {cell}\n" for cell in cells))
        self.assertEqual([t[11:16] for t in found["t"]], ["00:30"] * 9 + ["01:30"] * 9)

    def test_dotted_times_of_day_that_could_be_dates(self):
        found = self.select("Date;Time\n14.03.2026;10.10.10\n14.03.2026;10.10.11\n")
        self.assertEqual(found["Date"], ["2026-03-14 10:10:10", "2026-03-14 10:10:11"])

    def test_two_digit_years_are_read_so_that_the_clock_runs_evenly(self):
        start = datetime(2012, 3, 4, 22)
        for form in "%y.%m.%d", "%d/%m/%y", "%m/%d/%y", "%y-%m-%d":
            with self.subTest(form):
                times = minutes(20, 30, start)
                content = "t,v\n" + "".join(f"{t.strftime(form)} {t:%H:%M},1\n" for t in times)
                self.assertEqual(self.select(content)["t"], list(map(str, times)))
        days = minutes(40, 1440, datetime(2026, 3, 14))
        found = self.select("t,v\n" + "".join(f"{t:%y/%m/%d},1\n" for t in days))
        self.assertEqual(found["t"], [str(t.date()) for t in days])
        months = [datetime(2001 + i // 12, 1 + i % 12, 15) for i in range(240)]
        found = self.select("t,v\n" + "".join(f"{t:%d.%m.%y},1\n" for t in months))
        self.assertEqual(found["t"], [str(t.date()) for t in months])

    def test_a_file_beyond_the_sample_gets_the_same_order(self):
        times = [datetime(2026, 3, 14) + timedelta(seconds=5 * i) for i in range(60000)]
        found = self.sample("t,v\n" + "".join(f"{t:%y.%m.%d %H:%M:%S},1\n" for t in times), "-n", 3)
        self.assertEqual(found["t"][::2], [str(times[0]), str(times[-1])])

    def test_an_order_that_the_clock_does_not_show_is_asked_for(self):
        for cells in (["26.03.14", "26.03.15", "26.03.16"],
                      ["01/02/26 10:00", "01/02/26 11:00", "01/03/26 10:00", "01/03/26 11:00"]):
            self.assertIn("date_order", self.refused_select("t\n" + "\n".join(cells)))

    def test_time_format(self):
        for form, cell, expected in [
            ("%Y-%j %H%M%S.%f", "2024-060 101500.25", "2024-02-29 10:15:00.25"),
            ("%d%b%Y:%I.%M.%S,%f%p", "14MAR2026:01.02.03,123456789PM",
             "2026-03-14 13:02:03.123456789"),
            ("%d%m%Y", "14032026", "2026-03-14"),
            ("%Y%m%d %H%M %z", "20260314 1000 +0530", "2026-03-14 04:30:00+00:00"),
            ("%d/%m/%Y", "01/02/2026", "2026-02-01"),
        ]:
            with self.subTest(form):
                found = self.select(f"t;v\n{cell};1122026\nNA;1122026\n",
                                    f", time_format => '{form}'")
                self.assertEqual(found, {"t": [expected, ""], "v": ["1122026"] * 2})

    def test_time_format_with_a_time_of_day_a_declared_column_and_workers(self):
        found = self.sample("date,time,v\n14|03|26,10:00,1\n14|03|26,10:01,2\n", "--separator", ",",
                            "--time-format", "%d|%m|%y", "--workers", 2, "--verify")
        self.assertEqual(found["date"], TIMES[:2])
        self.write("t.csv", "t\n20260314:1000\n")
        self.assertEqual(self.query("CREATE TABLE x (t TIMESTAMP); COPY x FROM 't.csv'; "
                                    "SELECT * FROM x", "--time-format", "%Y%m%d:%H%M")[1],
                         TIMES[:1])

    def test_what_does_not_fit_the_format_is_said(self):
        option = ", time_format => '%Y%m%d:%H'"
        said = self.refused_select("t\n20260314:10\n20260230:10\n20260315:10\n", option)
        self.assertRegex(said, "(?s)time_format.*line 3")
        self.select("t\nnoon\n", option)
        self.assertIn("no column fits", self.said)
        self.assertIn("with a date", self.refused_select("t\n10h\n", ", time_format => '%Hh'"))

    def test_unknown_is_null_only_among_numbers(self):
        found = self.select("a,b,c\nunavailable,unknown,true\nUnknown,unknown,unknown\n"
                            "unknown,unknown,false\n1.5,unknown,true\n")
        self.assertEqual(found, {"a": ["", "", "", "1.5"], "b": ["unknown"] * 4,
                                 "c": ["true", "unknown", "false", "true"]})


class Hints(ExportTest):
    def test_skipping_is_offered_only_for_a_few_rows(self):
        for bad, fix in [("{t:%Y-%m-%d %H:%M} PST,1", "--time-format"), ("{t},MM", "na => 'MM'"),
                         ("{t}", "--pad-rows"), ("{t},<0.5", "--text-columns")]:
            for count in 1, 40:
                with self.subTest(bad=bad, count=count):
                    rows = [(bad if 50 <= i < 50 + count else "{t},1").format(t=t)
                            for i, t in enumerate(minutes(100))]
                    said = self.refusal("time,v\n" + "\n".join(rows))
                    self.assertIn(fix, said)
                    self.assertEqual("--na" in said, "MM" in bad)
                    self.assertEqual("--skip-bad-rows" in said, count == 1, said)
                    self.assertEqual("40%" in said, count == 40, said)

    def test_null_is_not_offered_for_digits_of_any_script(self):
        for row in ("2026-03-14 09:00:00,１２．５", "2026-03-14 09:00:00,٣", "2026-03-14 09:00:00,५",
                    "2026-03-14 09:00:00,½", "2026-03-14 09:00:00,十二", "２０２６-０３-１４,1"):
            with self.subTest(row):
                said = self.refused_select(f"time,v\n{ROWS}{row}\n{ROWS}")
                self.assertIn("digits 0 to 9", said)
                self.assertNotIn("NULL", said)
        self.assertIn("na => '故障'", self.refused_select(f"time,v\n{ROWS}{TIMES[2]},故障\n{ROWS}"))

    def test_many_rows_without_a_time_are_not_to_be_skipped(self):
        said = self.refusal("t,v\n" + "".join(f"{i if i % 3 else ''},1\n" for i in range(30)))
        self.assertIn("too many of the 30", said)
        self.assertNotIn("--skip-bad-rows", said)

    def test_a_point_that_may_part_thousands_is_asked_about(self):
        for cells in ["950", "1.234"], ["1.250", "85"]:
            content = "v\n" + "\n".join(cells)
            self.assertIn("--decimal", self.refused_select(content))
        self.assertEqual(self.select("v\n950\n1.250", ", decimal => ','")["v"], ["950", "1250"])
        for cells in ["1.125", "2"], ["0", "1.255"], ["101.325", "101"], ["950", "1.255", "0.5"]:
            self.assertEqual(self.select("v\n" + "\n".join(cells))["v"], cells)

    def test_also_where_the_sample_does_not_show_it(self):
        rows = ["1.250\n"] * 250000
        rows[90000] = "950\n"
        self.assertIn("--decimal", self.refused_select("v\n" + "".join(rows)))

    def test_nul_bytes_are_named_and_not_to_be_skipped(self):
        for content, line in [("time,v\n" + ROWS + "\0\0\0\n" + ROWS, 5),
                              ("time,v\n" + ROWS.replace("2.5", "2\0\0.5"), 3),
                              ("time,value\0\n" + ROWS, 1), ("\0" * 9 + "time,v\n" + ROWS, 1)]:
            with self.subTest(content):
                said = self.refused_select(content)
                self.assertRegex(said, f"(?s)NUL byte.*line {line}")
                self.assertNotIn("skip", said)
