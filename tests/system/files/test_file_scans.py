"""Files too large to be sampled whole, in every mode; the reader's limits; and real files."""

import csv
import datetime as dt
import json
import random

from support import SANITIZED, SHARED, TercetTest, needs_shared, parse_csv

MODES = [["--threads", 1], ["--threads", 3, "--memory-limit", "16MiB"], ["--workers", 3]]
ROW_LIMIT = 2 << 20


class LateCells(TercetTest):
    ROWS = 60000
    LATE = ROWS // 8  # between the blocks of the sample

    def content(self, usual, late):
        cells = [usual] * self.ROWS
        cells[self.LATE] = late
        return "i,padding,v\n" + "".join(f"{i},{'x' * 20},{v}\n" for i, v in enumerate(cells))

    def sources(self, content):
        self.write("t.csv", content)
        piped = [("-", [], content), ("-", MODES[2], content)]
        return [("t.csv", mode, "") for mode in MODES] + piped

    def test_a_late_cell_widens_the_whole_column(self):
        for usual, late, expected in [
            ("9007199254740993", "0.5", ["9.007199254740992e+15", "0.5"]),
            ("01/02/2026", "01/13/2026", ["2026-01-02", "2026-01-13"]),
            ("2026-01-01", "2026-01-01 12:00", ["2026-01-01 00:00:00", "2026-01-01 12:00:00"]),
            ("", "word", ["", "word"]),
        ]:
            for name, mode, stdin in self.sources(self.content(usual, late)):
                with self.subTest(late=late, name=name, mode=mode):
                    sql = f"SELECT v FROM '{name}' WHERE i IN (0, {self.LATE})"
                    found = self.query(sql, *mode, stdin=stdin)[1:]
                    self.assertEqual(found, [[v] for v in expected])

    def test_a_limit_does_not_hide_a_late_cell(self):
        self.write("t.csv", self.content("7", "0.5"))
        for mode in MODES:
            self.assertEqual(self.query("SELECT v / 2 FROM 't.csv' LIMIT 1", *mode)[1], ["3.5"])

    def test_a_query_that_only_the_true_type_fits(self):
        self.write("t.csv", self.content("", "word"))
        for mode in MODES:
            found = self.query("SELECT i FROM 't.csv' WHERE v = 'word'", *mode)
            self.assertEqual(found[1:], [[str(self.LATE)]])

    def test_describe_shows_the_true_type(self):
        self.write("t.csv", self.content("7", '"0,5"'))
        self.assertIn("DOUBLE", self.query("DESCRIBE 't.csv'")[3])
        self.assertIn("decimal comma", self.query("DESCRIBE 't.csv'")[3])

    def test_a_late_word_is_an_error_with_its_place(self):
        for name, mode, stdin in self.sources(self.content("7", "oops")):
            with self.subTest(name=name, mode=mode):
                message = self.refuse("query", *mode, f"SELECT v FROM '{name}'", stdin=stdin)
                self.assertIn(f", line {self.LATE + 2}, column v", message)

    def test_a_late_word_is_skipped_and_counted_once(self):
        for name, mode, stdin in self.sources(self.content("7", "oops")):
            with self.subTest(name=name, mode=mode):
                sql = f"SELECT i FROM '{name}' WHERE i BETWEEN {self.LATE} AND {self.LATE + 1}"
                done = self.succeed("query", "--skip-bad-rows", *mode, sql, stdin=stdin)
                self.assertEqual(done.stdout, f"i\n{self.LATE + 1}\n")
                self.assertRegex(done.stderr, r"(?i)skipped 1 ")


class RandomTable(TercetTest):
    """Python writes the values in many spellings, and reads the result back."""

    def make_row(self, rng, i):
        time = dt.datetime(2026, 2, 28, 23) + dt.timedelta(
            seconds=rng.choice([i, i, i, rng.randrange(-10**9, 10**9)]),
            microseconds=rng.choice([0, 250000, rng.randrange(10**6)]))
        real = rng.choice([round(rng.gauss(0, 99), 2), rng.gauss(0, 9), 10 ** rng.uniform(-9, 20)])
        whole = rng.randrange(-10 ** rng.randrange(19), 10 ** rng.randrange(19))
        letters = 'ab ,"\né' if i // 5000 % 2 else "abc"
        note = "w" + "".join(rng.choices(letters, k=rng.randrange(20)))
        return [None if rng.random() < 0.05 else v for v in (time, real, whole)] + [note + "z"]

    def spell(self, rng, value):
        text = rng.choice(["", "NA", "null"]) if value is None else str(value)
        if set(text) & set(',"\n') or rng.random() < 0.1:
            text = '"' + text.replace('"', '""') + '"'
        return rng.choice(["", "", "", " ", "  "]) + text + rng.choice([""] * 9 + [" "])

    def test_every_mode_and_instruction_set_reads_the_values(self):
        rng = random.Random(1)
        rows = [self.make_row(rng, i) for i in range(6000 if SANITIZED else 20000)]
        lines = [",".join(self.spell(rng, value) for value in row) for row in rows]
        self.write("t.csv", "t,x,n,note\r\n" + "\r\n".join(lines))
        parsers = [dt.datetime.fromisoformat, float, int, str]
        for mode, isa in [(mode, "avx512") for mode in MODES] + [([], "scalar"), ([], "avx2")]:
            with self.subTest(mode=mode, isa=isa):
                found = self.query("SELECT * FROM 't.csv'", *mode, env={"TERCET_ISA": isa})[1:]
                self.assertEqual(len(found), len(rows))
                for texts, row in zip(found, rows):
                    if "." in texts[0]:
                        texts[0] = texts[0].ljust(26, "0")
                    self.assertEqual([f(v) if v else None for f, v in zip(parsers, texts)], row)


class Limits(TercetTest):
    def test_the_longest_rows_fit_a_small_budget(self):
        text = "x" * (ROW_LIMIT - 2)
        self.write("t.csv", "i,text\n" + "".join(f"{i},{text}\n" for i in range(4)))
        for mode in MODES:
            self.assertEqual(self.query("SELECT i FROM 't.csv' WHERE text LIKE 'x%'", *mode)[1:],
                             [[str(i)] for i in range(4)])

    def test_a_longer_row_is_refused(self):
        self.write("t.csv", f"i,text\n1,a\n2,{'x' * ROW_LIMIT}\n3,b\n")
        for mode in MODES:
            message = self.refuse("query", *mode, "SELECT i FROM 't.csv'")
            self.assertRegex(message, r"(?s)limit of 2 ?MiB.*line 3")

    def write_columns(self, count):
        rows = [[f"c{i}" for i in range(count)]] + [[str(i) for i in range(count)]] * 40
        self.write("t.csv", "".join(",".join(row) + "\n" for row in rows))
        return rows

    def test_columns(self):
        rows = self.write_columns(4096)
        self.assertEqual(self.query("SELECT * FROM 't.csv'", *MODES[1]), rows)
        self.write_columns(4097)
        self.assertIn("4096 columns", self.refuse("query", "SELECT * FROM 't.csv'"))


@needs_shared
class RealFiles(TercetTest):
    DATA = SHARED / "data"

    def test_csv_spectrum(self):
        paths = sorted((self.DATA / "csv-spectrum" / "csvs").glob("*.csv"))
        self.assertEqual(len(paths), 12)
        for path in paths:
            with self.subTest(path.name):
                answer = path.parent.parent / "json" / f"{path.stem}.json"
                expected = json.loads(answer.read_bytes())
                sql = f"SELECT * FROM read_csv('{path}', all_text => true)"
                found = json.loads(self.succeed("query", "--format", "json", sql).stdout)
                self.assertEqual(found, expected if isinstance(expected, list) else [expected])

    def test_a_clock_among_dates_is_refused_or_skipped(self):
        path = self.DATA / "tesla_descending.csv"
        self.assertIn("line 2, column date", self.refuse("query", f"SELECT * FROM '{path}'"))
        found = self.query(f"SELECT * FROM read_csv('{path}', skip_bad_rows => true)")[1:]
        expected = parse_csv(path.read_text())[2:]
        self.assertEqual([[row[0], *map(float, row[1:])] for row in found],
                         [[row[0].replace("/", "-"), *map(float, row[1:])] for row in expected])

    def assert_same_cell(self, found, written):
        if found == written or (found == "" and written == "NA"):
            return
        if ":" not in written:
            self.assertEqual(float(found), float(written))
        elif written.endswith("M"):
            self.assertEqual(found, str(dt.datetime.strptime(written, "%m/%d/%y %I:%M:%S %p")))
        else:
            form = "%Y-%m-%d %H:%M:%S" + ".%f" * ("." in found) + "%z"
            self.assertEqual(dt.datetime.strptime(found, form),
                             dt.datetime.fromisoformat(written.replace("Z", "+00:00")))

    def test_every_cell_equals_python_s_reading(self):
        lines_above = {"disk_await_noheader.csv": 0, "hobo_logger_title_bom.csv": 2}
        for path in sorted(set(self.DATA.glob("*.csv")) - {self.DATA / "tesla_descending.csv"}):
            with self.subTest(path.name), path.open(newline="", encoding="utf-8") as file:
                expected = [row for row in csv.reader(file) if row][lines_above.get(path.name, 1):]
                found = self.query(f"SELECT * FROM '{path}'")[1:]
                self.assertEqual(len(found), len(expected))
                for ours, theirs in zip(found, expected):
                    for cells in zip(ours, theirs, strict=True):
                        self.assert_same_cell(*cells)
