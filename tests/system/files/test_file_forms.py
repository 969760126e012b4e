"""One table, saved as people save tables, gives the clean file's rows or names what is unclear."""

import datetime as dt
import gzip
import json
import struct

from support import TercetTest, parse_csv

HEADER = ["time", "site", "load", "count"]
ROWS = [
    (dt.datetime(2026, 1, 5, 0, 7, 9) + dt.timedelta(hours=29 * i, minutes=i),
     ["north", "south hall", "Øst"][i % 3], 431.25 * i - 1500.625, 977 * i)
    for i in range(24)
]
CLEAN = [HEADER] + [[str(cell) for cell in row] for row in ROWS]


def table(separator=",", newline="\n", time=str, number=str, cell=str, header=HEADER, end=""):
    rows = [[time(t), site, number(load), number(count)] for t, site, load, count in ROWS]
    rows = [header] + rows if header else rows
    return "".join(separator.join(map(cell, row)) + end + newline for row in rows)


def quoted(text):
    return f'"{text}"'


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def records():
    return [dict(zip(HEADER, (row[0].isoformat(), *row[1:]))) for row in ROWS]


def zstd(data):
    """A frame of one stored block."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + struct.pack("<I", len(data) << 3 | 1)[:3] + data


class FormTest(TercetTest):
    def read(self, content, options="", columns="*", name="t.csv"):
        self.write(name, content)
        return self.query(f"SELECT {columns} FROM read_csv('{name}'{options and ', '}{options})")

    def assert_refused(self, content, *fragments, options=""):
        self.write("t.csv", content)
        sql = f"SELECT * FROM read_csv('t.csv'{options and ', '}{options})"
        message = self.refuse("query", sql)
        for fragment in fragments:
            self.assertIn(fragment, message)

    def assert_all_clean(self, forms):
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.read(content), CLEAN)


class Dialects(FormTest):
    def test_separators_line_ends_and_blanks(self):
        self.assert_all_clean({
            "clean": table(),
            "semicolons": table(";"),
            "tabs": table("\t"),
            "bars": table("|"),
            "Excel's sep line": "sep=;\n" + table(";"),
            "CRLF": table(newline="\r\n"),
            "CR": table(newline="\r"),
            "CR CR LF": table(newline="\r\r\n"),
            "byte order mark": "\ufeff" + table(cell=quoted),
            "no final newline": table(cell=quoted)[:-1],
            "a space after each comma": table(", ", cell=quoted),
            "aligned": table(cell=lambda text: text.center(24)),
            "trailing separator": table(end=","),
            "empty trailing columns": table(";", "\r\n", end=";;;"),
            "empty rows": "\n" + table(newline="\n\n") + ",,,\n \n",
        })

    def test_a_named_separator(self):
        self.assertEqual(self.read(table("^"), "separator => '^'"), CLEAN)

    def test_numbers(self):
        self.assert_all_clean({
            "decimal commas": table(";", number=lambda x: str(x).replace(".", ",")),
            "quoted decimal commas": table(number=lambda x: quoted(str(x).replace(".", ","))),
            "quoted thousands": table(number=lambda x: quoted(f"{x:,}")),
            "points between thousands": table(";", number=european),
            "apostrophes": table(number=lambda x: f"{x:,}".replace(",", "'")),
            "signs": table(number=lambda x: f"{x:+}".replace("-", "\u2212")),
            "exponents": table(number=lambda x: f"{x:.18E}"),
        })

    def test_a_mark_that_may_be_either_needs_the_option(self):
        content = "t;v\n1;1,234\n2;12,500\n"
        self.assert_refused(content, "1,234", "line 2", "decimal =>")
        self.assertEqual(self.read(content, "decimal => ','", "v"), [["v"], ["1.234"], ["12.5"]])
        self.assertEqual(self.read(content, "decimal => '.'", "v"), [["v"], ["1234"], ["12500"]])

    def test_one_column_of_decimal_commas_needs_the_separator(self):
        for content in ["v\n1,5\n2,25\n", "v\n1,5\n2,25\n3\n"]:
            self.assert_refused(content, "separator => ';'")
            self.assertEqual(self.read(content, "separator => ';'")[1:3], [["1.5"], ["2.25"]])

    def test_missing_and_non_finite_values(self):
        cells = ["1.5", "NA", "N/A", "null", "", '""', "NaN", "inf", "-Infinity"]
        content = "t,v,note\n" + "".join(f"{i},{cell},NA\n" for i, cell in enumerate(cells))
        rows = self.read(content + "9,2,fine\n")[1:]
        self.assertEqual([row[1] for row in rows],
                         ["1.5", "", "", "", "", "", "NaN", "Infinity", "-Infinity", "2"])
        self.assertEqual([row[2] for row in rows], ["NA"] * 9 + ["fine"])

    def test_named_markers(self):
        cells = ["-9999", "-", "-99990", '"-9999"', "7"] * 30
        content = "t,v\n" + "".join(f"1,{cell}\n" for cell in cells)
        self.assertEqual(self.read(content, "na => '-9999,-'", "v")[1:],
                         [[""], [""], ["-99990"], [""], ["7"]] * 30)

    def test_numbers_with_leading_zeros_stay_text_and_it_is_said(self):
        self.write("t.csv", "zip\n02134\n90210\n")
        done = self.succeed("query", "SELECT * FROM 't.csv'")
        self.assertEqual(done.stdout, "zip\n02134\n90210\n")
        self.assertIn("leading zeros", done.stderr)


class Headers(FormTest):
    def test_lines_above_the_header(self):
        self.assert_all_clean({
            "title": "Load by site\n" + table(),
            "padded title": "Load by site,,,\n,,,\n" + table(),
            "properties": "Serial,1017\nStart,2026-01-05\n\n" + table(),
            "comments": "# made by a logger, v2\n#\n# units: kW\n" + table(),
            "header in a comment": "# a log\n# " + table(),
            "a title with commas": "Load, by site\n" + table(";"),
        })

    def test_a_title_is_not_passed_over_silently(self):
        self.write("t.csv", "Load by site\n" + table())
        self.assertIn("passed over 1 line", self.succeed("query", "SELECT * FROM 't.csv'").stderr)

    def test_skip_and_header_override_the_guess(self):
        self.assertEqual(self.read("a,b,c,d\n" + table(), "skip => 1"), CLEAN)
        self.assertEqual(self.read("1,2\n3,4\n", "header => true"), [["1", "2"], ["3", "4"]])
        self.assertEqual(self.read("a,b\n", "header => false")[1:], [["a", "b"]])

    def test_no_header(self):
        names = [f"column{i}" for i in range(1, 5)]
        self.assertEqual(self.read(table(header=None)), [names] + CLEAN[1:])

    def test_odd_names(self):
        rows = self.read(table(header=["", "température", "負荷 (kW)", "Température"]))
        self.assertEqual(rows[0], ["column1", "température", "負荷 (kW)", "Température_2"])
        self.assertEqual(rows[1:], CLEAN[1:])

    def test_names_match_in_any_case(self):
        content = table(header=[name.upper() for name in HEADER])
        self.assertEqual(self.read(content, columns=", ".join(HEADER))[1:], CLEAN[1:])

    def test_files_of_a_glob_may_differ_in_order_and_dialect(self):
        self.write("a.csv", table())
        self.write("b.csv", "".join(";".join(row[::-1]) + "\r\n" for row in CLEAN))
        self.write("c.csv", "")
        self.assertEqual(self.query("SELECT * FROM '*.csv'"), CLEAN + CLEAN[1:])
        self.write("d.csv", table(header=["time", "site", "lode", "count"]))
        self.assertIn('d.csv has no column "load"', self.refuse("query", "SELECT * FROM '*.csv'"))


class Times(FormTest):
    def test_spellings(self):
        self.assert_all_clean({
            form: table(time=lambda t, form=form: t.strftime(form), separator=";")
            for form in [
                "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f", "%Y/%m/%d %H:%M:%S",
                "%Y.%m.%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %H:%M:%S",
                "%-m/%-d/%Y %-I:%M:%S %p", "%m/%d/%y %I:%M:%S %p", "%d.%m.%y %H:%M:%S",
                "%d-%b-%Y %H:%M:%S", "%B %-d, %Y %H:%M:%S", "%a, %d %b %Y %H:%M:%S",
                "%Y%m%dT%H%M%S", "%Y%m%d %H:%M:%S", "%Y年%-m月%-d日 %H:%M:%S",
                "%Y-%m-%d %H:%M:%S:000", "%b %-d, %Y at %-I:%M:%S %p", "%b %-d, %Y @ %H:%M:%S.000",
                "%B %-dth, %Y %H:%M:%S", "%a %b %e %H:%M:%S %Y",
            ]
        })

    def test_more_spellings_keep_their_fractions_and_zones(self):
        for cell, options, expected in [
            ("2026-01-31 10:00:00:125", "", "2026-01-31 10:00:00.125"),
            ("2026-01-31 10:00:00:12", "", "2026-01-31 10:00:00:12"),
            ("2026-01-31 10:00:00 +0000 UTC", "", "2026-01-31 10:00:00+00:00"),
            ("Sat Jan 31 10:00:00 UTC 2026", "", "2026-01-31 10:00:00+00:00"),
            ("26-Jan-01", "", "2001-01-26"),
            ("26-Jan-01", "date_order => 'ymd'", "2026-01-01"),
        ]:
            with self.subTest(cell=cell):
                self.assertEqual(self.read("t\n" + f"{cell}\n" * 9, options)[1:], [[expected]] * 9)

    def test_offsets_may_change_within_a_file(self):
        def local(t):
            zone = dt.timezone(dt.timedelta(minutes=[0, 120, -330][t.day % 3]))
            return t.replace(tzinfo=dt.timezone.utc).astimezone(zone).isoformat()

        content = table(time=local).replace("+00:00", "Z")
        self.assertEqual(self.read(content, columns="CAST(time AS TIMESTAMP)")[1:],
                         [row[:1] for row in CLEAN[1:]])

    def test_the_offset_counts_at_a_clock_change(self):
        self.write("t.csv", "t,v\n2021-10-31T02:30+02:00,1\n2021-10-31T02:30+01:00,2\n")
        sql = "SELECT v FROM 't.csv' WHERE t >= TIMESTAMPTZ '2021-10-31 01:00:00Z'"
        self.assertEqual(self.query(sql), [["v"], ["2"]])

    def test_date_and_time_in_two_columns(self):
        content = table(time=lambda t: t.strftime("%d/%m/%Y,%H:%M:%S"), header=["date"] + HEADER)
        self.assertEqual(self.read(content, columns="date, site, load, count")[1:], CLEAN[1:])

    def test_a_date_or_its_time_may_be_missing_or_wrong(self):
        start = "date,time\n2026-01-01,10:00:00\n"
        self.assertEqual(self.read(start + ",11:00:00\n2026-01-03,\n", columns="date")[1:],
                         [["2026-01-01 10:00:00"], [""], [""]])
        self.assertIn("time of day", self.query("DESCRIBE 't.csv'")[1][2])
        self.assert_refused(start + "2026-02-30,11:00:00\n", "line 3", "the time beside it")

    def test_digits_finer_than_microseconds_are_kept(self):
        times = ["2026-01-01 00:00:00.5", "2026-01-01 00:00:00.123456789"]
        self.assertEqual(self.read("t\n" + "\n".join(times))[1:], [[t] for t in times])

    def test_nanoseconds_with_offsets_are_not_reordered_by_a_clock_change(self):
        self.write("t.csv", "t\n2021-10-31T02:30:00.123456789+02:00\n2021-10-31T02:10+01:00\n")
        sql = "SELECT * FROM 't.csv' ORDER BY t"
        self.assertEqual(self.query(sql)[1:],
                         [["2021-10-31 00:30:00.123456789"], ["2021-10-31 01:10:00"]])
        said = self.refuse("query", "--time-zone", "Europe/Berlin", "--skip-bad-rows", sql)
        self.assertRegex(said, "(?s)repeat.*line 2.*UTC")

    def test_epoch_times_stay_numbers(self):
        rows = [["1767225600", "1767225600123456789", "1767225600.25"]]
        self.assertEqual(self.read("s,ns,fraction\n" + ",".join(rows[0]))[1:], rows)

    def test_an_order_that_the_file_does_not_show_needs_the_option(self):
        content = "day,v\n01/02/2026,1\n03/02/2026,2\n"
        self.assert_refused(content, "01/02/2026", "line 2", "date_order")
        self.assertEqual(self.read(content, "date_order => 'dmy'")[2], ["2026-02-03", "2"])
        self.assertEqual(self.read(content, "date_order => 'mdy'")[2], ["2026-03-02", "2"])

    def test_both_orders_in_one_column_are_refused(self):
        self.assert_refused("d\n13/01/2026\n14/01/2026\n01/15/2026\n", "line 4", "day first")


class Containers(FormTest):
    def files(self):
        lines = "".join(json.dumps(record) + "\n" for record in records()).encode()
        text = table().encode()
        return {
            "t.csv.gz": gzip.compress(text[:99]) + gzip.compress(text[99:]),
            "t.csv.zst": zstd(text),
            "t.jsonl": lines,
            "t.jsonl.gz": gzip.compress(lines),
            "t.json": json.dumps(records(), indent=2).encode(),
        }

    def test_compressed_and_json_files(self):
        for name, content in self.files().items():
            with self.subTest(name):
                self.write(name, content)
                self.assertEqual(self.query(f"SELECT * FROM '{name}'"), CLEAN)
                self.assertEqual(self.query(f"SELECT * FROM '{name}'", "--workers", 2), CLEAN)
                self.assertEqual(self.query("SELECT * FROM '-'", stdin=content), CLEAN)

    def test_a_file_that_is_cut_short_is_refused(self):
        for name, content in self.files().items():
            with self.subTest(name):
                self.write(name, content[:-9])
                self.assertIn(name, self.refuse("query", f"SELECT * FROM '{name}'"))

    def test_json_keys_may_come_and_go(self):
        self.write("t.jsonl", '{"a": 1}\n{"b": {"c": [1]}, "a": null}\n')
        self.assertEqual(self.query("SELECT * FROM 't.jsonl'"),
                         [["a", "b"], ["1", ""], ["", '{"c":[1]}']])

    def test_an_object_of_nulls_is_a_row_and_a_blank_line_is_not(self):
        self.write("t.jsonl", '{}\n\n{"a": null}\n{"a": 1, "b": 2}\n \r\n{"b": null}\n')
        self.assertEqual(self.query("SELECT count(*), count(a) FROM 't.jsonl'")[1], ["4", "1"])

    def test_other_encodings_are_named(self):
        for encoding in ["windows-1252", "utf-16"]:
            with self.subTest(encoding):
                content = table().encode(encoding)
                self.assert_refused(content, "UTF-8", "encoding =>")
                self.assertEqual(self.read(content, f"encoding => '{encoding}'"), CLEAN)

    def test_characters_that_straddle_the_converter_s_buffer(self):
        content = ("ab\n" + "温\n" * 100_000).encode("shift_jis")
        options = "encoding => 'shift_jis'"
        self.assertEqual(self.read(content, options, "count(*), min(ab), max(ab)")[1],
                         ["100000", "温", "温"])
        self.assert_refused(content[:-2], "not in the encoding", "line 100001", options=options)

    def test_the_keys_of_every_json_file_count(self):
        self.write("1.json", '{"a": 1}' + " " * 300_000)
        self.write("2.json", '{"b": 2}')
        self.assertEqual(self.query("SELECT * FROM '*.json'"), [["a", "b"], ["1", ""], ["", "2"]])
        self.write("3.json", json.dumps({f"k{i}": i for i in range(4095)}))
        self.assertIn("limit of 4096 columns", self.refuse("query", "SELECT * FROM '*.json'"))

    def test_what_cannot_be_read_is_named(self):
        too_long = "x" * (3 << 20)
        for name, content, cause in [
            ("t.csv", "\n\n", "t.csv is empty"),
            ("t.csv", f"a,{too_long}\n1,2\n", "limit of 2 MiB\n  t.csv, line 1"),
            ("t.csv", b"a,\xe9\n1,2\n", "not UTF-8\n  t.csv, line 1"),
            ("t.csv", 'a,"b"c\n1,2\n', "closing quote\n  t.csv, line 1"),
            ("t.csv", ("1," * 17000 + "1\n") * 2, "limit of 4096 columns"),
            ("t.zst", zstd(b"")[:4] + b"\xff" * 40, "damaged zstd file"),
            ("t.json", '[{"a": 1}\n{"a": 2}]', "end of the array\n  t.json, line 2"),
            ("t.json", b'{"a": "\xe9"}', "not UTF-8\n  t.json, line 1"),
            ("t.json", json.dumps({"a": too_long}), "longer than the limit"),
            ("t.json", json.dumps(dict.fromkeys(range(4097))), "limit of 4096 columns"),
        ]:
            with self.subTest(cause):
                self.write(name, content)
                self.assertIn(cause, self.refuse("query", f"SELECT * FROM '{name}'"))

    def test_folders_are_not_files(self):
        self.write("d/a.csv", "a\n1\n")
        self.write("d/b.csv/c.csv", "a\n2\n")
        (self.folder / "loop").symlink_to("loop")
        self.assertEqual(self.query("SELECT * FROM 'd/*.csv'"), [["a"], ["1"]])
        for path, cause in [("d", "'d/*.csv'"), ("absent.csv", "cannot open 'absent.csv'"),
                            ("d/a.csv/*", "no file matches"), ("loop/*", "cannot list")]:
            self.assertIn(cause, self.refuse("query", f"SELECT * FROM '{path}'"))

    def test_a_workbook_is_called_one(self):
        self.assert_refused(b"PK\x03\x04" + bytes(40), "workbook")


class BadRows(FormTest):
    def test_each_is_placed_and_can_be_skipped_and_counted(self):
        for row, cause in [
            ("2026-01-06 00:00:00,east,#DIV/0!,1", "column load"),
            ("Total,,17.5,3", "column time"),
            ("2026-02-30 00:00:00,east,1.5,1", "column time"),
            ("2026-01-06 00:00:00,east", "has 2 cells"),
            ("2026-01-06 00:00:00,east,1.5,1,more", "has 5 cells"),
            ('2026-01-06 00:00:00,"east"ern,1.5,1', "closing quote"),
        ]:
            for at in [1, 12, 25]:
                with self.subTest(row=row, at=at):
                    lines = table().splitlines()
                    lines.insert(at, row)
                    self.assert_refused("\n".join(lines), f"t.csv, line {at + 1}", cause)
                    done = self.succeed("query", "--skip-bad-rows", "SELECT site FROM 't.csv'")
                    self.assertEqual(parse_csv(done.stdout), [row[1:2] for row in CLEAN])
                    self.assertRegex(done.stderr, r"(?i)skipped 1 ")

    def test_workers_say_once_what_one_process_says(self):
        self.write("t.csv", "a\n007\n008\n")
        sql = "SELECT * FROM 't.csv'"
        said = self.succeed("query", sql).stderr
        self.assertIn("read as text", said)
        self.assertEqual(self.succeed("query", "--workers", 2, sql).stderr, said)

    def test_a_skipped_cell_does_not_shape_the_type(self):
        content = "day\n11:34Z\n2026-01-01\n2026-01-02\n"
        self.assertEqual(self.read(content, "skip_bad_rows => true")[1], ["2026-01-01"])

    def test_lines_are_counted_inside_quotes(self):
        self.assert_refused('note,v\n"a\nb\nc",1\nd,2\ne,oops\n', "line 6, column v")

    def test_an_open_quote_is_not_one_bad_row(self):
        self.assert_refused('a,b\n1,x\n2,"y\n3,z\n', "line 3", "never closed",
                            options="skip_bad_rows => true")

    def test_short_rows_can_be_padded(self):
        self.assertEqual(self.read("a,b\n1,2\n3\n4,5\n", "pad_rows => true")[2], ["3", ""])

    def test_a_column_can_be_kept_as_text(self):
        content = "a,b\n1.50,2.50\n2,3\nx,4\n"
        self.assertEqual(self.read(content, "text_columns => 'a'")[1], ["1.50", "2.5"])
        self.assertEqual(self.read(content, "all_text => true")[1], ["1.50", "2.50"])

    def test_a_column_that_nobody_asks_for_is_not_converted(self):
        self.assertEqual(self.read("a,b\n1,2\n2,3\n3,x\n", columns="a")[1:], [["1"], ["2"], ["3"]])

    def test_a_wrong_option_is_refused(self):
        self.assert_refused("a\n1\n", "header => true", options="header = true")
        self.assert_refused(table(), "separator", options="seperator => ';'")
        self.assert_refused(table(), "'dmy'", options="date_order => 'day'")
