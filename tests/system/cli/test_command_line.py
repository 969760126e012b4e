"""tercet query: flags, formats, files, exit statuses, signals, help and the manual."""

import json
import os
import re
import resource
import signal
import subprocess

from support import BUILD, ROOT, TERCET, TercetTest, run, stats_of

ODD_TEXTS = ["plain", "a,b", 'say "hi"', "two\nlines", " padded ", "tab\there", "\\", "é漢😀",
             "\x1b[2J", "x" * 300]


def literal(text):
    return "'" + text.replace("'", "''") + "'"


def select_texts(texts):
    return " UNION ALL ".join(f"SELECT {literal(text)} AS v" for text in texts)


class CommandTest(TercetTest):
    def write_numbers(self, count):
        self.write("numbers.csv", "n,half\n" + "".join(f"{n},{n}.5\n" for n in range(count)))

    def start(self, *arguments, **options):
        child = subprocess.Popen([TERCET, *arguments], cwd=self.folder, stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE, **options)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child


class Usage(CommandTest):
    def test_sql_comes_from_an_argument_a_file_or_standard_input(self):
        sql = "-- a comment\nSELECT 1 AS a; SELECT 2 AS b"
        self.write("script.sql", "\ufeff" + sql)
        for arguments, stdin in ([sql], ""), (["-f", "script.sql"], ""), ([], sql), (["-"], sql):
            self.assertEqual(self.succeed("query", *arguments, stdin=stdin).stdout, "a\n1\nb\n2\n")

    def test_a_table_may_have_several_patterns(self):
        self.write("a.csv", "v\n1\n")
        self.write("b1.csv", "v\n2\n")
        rows = self.query("SELECT * FROM t", "--table", "t=a.csv", "--table=t=b*.csv")
        self.assertEqual(rows, [["v"], ["1"], ["2"]])

    def test_reading_flags_reach_the_files(self):
        self.write("a.csv", b"junk\n01/02/2026:1,5:-:\xe9\n")
        rows = self.query("SELECT * FROM 'a.csv'", "--skip", 1, "--separator", ":", "--no-header",
                          "--decimal", ",", "--na", "-", "--date-order", "dmy",
                          "--encoding", "latin1")
        self.assertEqual(rows[1:], [["2026-02-01", "1.5", "", "é"]])

    def test_time_zone(self):
        rows = self.query("SELECT TIMESTAMPTZ '2026-07-01 00:00Z' AS t", "--time-zone",
                          "Europe/Berlin")
        self.assertRegex(rows[1][0], r"^2026-07-01 02:00:00\+02")

    def test_wrong_usage_is_status_2_and_names_the_cause(self):
        for line, cause in [
            ([], "no command"),
            (["data.csv"], "tercet lttb data.csv"),
            (["SELECT 1"], "tercet query"),
            (["qery"], "query"),
            (["query", "--formt", "csv"], "--format"),
            (["query", "--format", "xml"], "xml"),
            (["query", "--format"], "needs a value"),
            (["query", "--stats=yes"], "no value"),
            (["query", "--threads", "0"], "--threads"),
            (["query", "--threads", "1", "--threads", "2"], "twice"),
            (["query", "--memory-limit", "lots"], "--memory-limit"),
            (["query", "--timeout", "-1"], "--timeout"),
            (["query", "--time-zone", "Mars/Base"], "Mars/Base"),
            (["query", "--table", "t"], "NAME=GLOB"),
            (["query", "--spill-dir", "absent"], "absent"),
            (["query", "--verify"], "--workers"),
            (["query", "--workers", "2", "--cluster", "c.yaml"], "together"),
            (["query", "--spreadsheet", "--format", "json"], "CSV"),
            (["query", "--separator", "ab"], "--separator"),
            (["query", "--date-order", "soon"], "--date-order"),
            (["query", "--header", "--no-header"], "--no-header"),
            (["query", "--plot", "a.gif"], ".png"),
            (["query", "-o", "a.png"], "--plot"),
            (["query", "-o", ""], "empty value"),
            (["query", "-o", "a.svg", "--plot", "a.svg"], "the same file"),
            (["query", "--follow"], "needs --db"),
            (["query", "--follow", "--db", "db", "--format", "json"], "csv or jsonl"),
            (["query", "--cluster", "/dev/null", "SELECT 1"], "not a plain file"),
            (["serve", "--db", "db"], "--pg HOST:PORT or --http HOST:PORT"),
            (["serve", "--db", "db", "--pg", "127.0.0.1:port"], "takes HOST:PORT"),
            (["serve", "--db", "db", "--http", "0", "--root", "absent"], "not a folder"),
            (["serve", "--db", "db", "--http", "0", "--token-file", "/dev/null"], "first line"),
            (["query", "SELECT 1", "SELECT 2"], "SELECT 2"),
            (["query", "SELECT 1", "-f", "a.sql"], "both"),
            (["lttb", "a.csv", "-n", "2"], "at least 3"),
            (["lttb", "a.csv", "-w", "5"], "--width"),
        ]:
            with self.subTest(line):
                self.assertIn(cause, self.refuse(*line, status=2))
        self.assertIn("TERCET_ISA", self.refuse("query", status=2, env={"TERCET_ISA": "mmx"}))

    def test_a_message_holds_whole_characters_and_no_controls(self):
        for name in "é" * 400, "x" + "é" * 400:
            self.assertNotIn("\ufffd", self.refuse("query", f'SELECT "{name}"'))
        self.assertNotIn("\x9b", self.refuse("query", 'SELECT "a\x9b2J"'))

    def test_a_query_past_a_limit_names_it(self):
        def listed(form, count):
            return ", ".join(form.format(i) for i in range(count))

        self.write("t.csv", "t,v\n1,2\n")
        for sql, limit in [
            (f"SELECT {listed('1', 4097)}", "4096 columns"),
            (f"SELECT grouping({listed('v', 32)}) FROM 't.csv' GROUP BY v", "at most 31"),
            (f"SELECT array_agg(v ORDER BY {listed('v + {}', 64)}) FROM 't.csv'", "more than 64"),
            (f"SELECT 1 FROM 't.csv' GROUP BY GROUPING SETS ((), ({listed('v + {}', 65)}))",
             "64 keys"),
            (f"SELECT * FROM LTTB((SELECT t, {listed('v AS c{}', 2048)} FROM 't.csv'), 't', 3)",
             "4097 columns"),
        ]:
            with self.subTest(limit):
                self.assertIn(limit, self.refuse("query", sql))

    def test_stats_are_the_last_line_even_after_an_error(self):
        self.write_numbers(100)
        stats = stats_of(self.succeed("query", "--stats", "SELECT * FROM 'numbers.csv'",
                                      env={"TERCET_ISA": "scalar"}))
        self.assertEqual(stats, {"rows_scanned": 100, "rows_skipped": 0, "bytes_shuffled": 0,
                                 "bytes_spilled": 0, "pages_read": 0, "pages_total": 0,
                                 "chunks_kept": 0, "chunks_fetched": 0, "fetch_round_trips": 0,
                                 "retries": 0, "isa": "scalar", "workers": []})
        failed = run("query", "--stats", "SELECT nothing")
        self.assertTrue(failed.stderr.startswith("error: "))
        self.assertEqual((failed.returncode, stats_of(failed)["rows_scanned"]), (1, 0))


class Formats(CommandTest):
    def output(self, sql, *flags):
        return self.succeed("query", *flags, sql).stdout

    def test_any_text_survives_csv_and_json(self):
        sql = select_texts(ODD_TEXTS)
        objects = [{"v": text} for text in ODD_TEXTS]
        self.assertEqual(self.query(sql)[1:], [[text] for text in ODD_TEXTS])
        self.assertEqual(json.loads(self.output(sql, "--format", "json")), objects)
        lines = self.output(sql, "--format", "jsonl").splitlines()
        self.assertEqual([json.loads(line) for line in lines], objects)

    def test_values(self):
        sql = ("SELECT NULL AS a, '' AS b, 0.1 AS c, 'NaN'::DOUBLE AS d, true AS e, "
               "TIMESTAMP '2026-01-01 00:00:00.250' AS f, 7 AS a")
        self.assertEqual(self.output(sql),
                         'a,b,c,d,e,f,a\n,"",0.1,NaN,true,2026-01-01 00:00:00.25,7\n')
        self.assertEqual(json.loads(self.output(sql, "--format", "json")),
                         [{"a": None, "b": "", "c": 0.1, "d": "NaN", "e": True,
                           "f": "2026-01-01 00:00:00.25", "a_7": 7}])

    def test_no_rows(self):
        for name, expected in ("csv", "a\n"), ("json", "[]\n"), ("jsonl", ""):
            self.assertEqual(self.output("SELECT 1 AS a WHERE false", "--format", name), expected)

    def test_a_table_is_aligned_and_cannot_drive_the_terminal(self):
        sql = "SELECT '漢字' AS name, 5 AS n UNION ALL SELECT 'a\n\x1b', 1234"
        self.assertEqual(self.output(sql, "--format", "table").splitlines(), [
            " name    |    n",
            "---------+------",
            " 漢字    |    5",
            r" a\n\x1b | 1234",
            "(2 rows)"])

    def test_spreadsheet_csv_guards_text_but_not_numbers(self):
        formulas = ["=1+1", "+1", "-1", "@a", " =1", "\t=1", '="a"']
        rows = self.query(select_texts(formulas + ["a=b"]), "--spreadsheet")
        self.assertEqual(rows[1:], [["'" + text] for text in formulas] + [["a=b"]])
        self.assertEqual(self.output("SELECT -1 AS \"=n\", 'a;=b' AS v", "--spreadsheet"),
                         '"\'=n",v\n-1,"a;=b"\n')

    def test_threads_write_in_order(self):
        self.write_numbers(150_000)
        flags = "--threads", 4, "--memory-limit", "32MiB"
        sql = "SELECT * FROM 'numbers.csv'"
        self.assertTrue(self.output(sql, *flags) == (self.folder / "numbers.csv").read_text())
        objects = json.loads(self.output(sql, "--format", "json", *flags))
        self.assertTrue(objects == [{"n": n, "half": n + 0.5} for n in range(150_000)])


class Destinations(CommandTest):
    def test_the_extension_chooses_the_format(self):
        for name, expected in ("a.txt", "a\n1\n"), ("a.JSONL", '{"a":1}\n'):
            self.assertEqual(self.succeed("query", "SELECT 1 AS a", "-o", name).stdout, "")
            self.assertEqual((self.folder / name).read_text(), expected)

    def test_a_failure_leaves_the_old_file_and_nothing_else(self):
        old = self.write("out.csv", "old")
        self.refuse("query", "SELECT 1; SELECT nothing", "-o", "out.csv")
        self.assertEqual((list(self.folder.iterdir()), old.read_text()), ([old], "old"))

    def test_a_write_that_fails_half_way_leaves_no_file(self):
        self.write_numbers(20_000)
        child = self.start(
            "query", "SELECT * FROM 'numbers.csv'", "-o", "out.csv",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
        self.assertRegex(child.stderr.read().decode(), "^error: .*out.csv")
        self.assertEqual((child.wait(), os.listdir(self.folder)), (1, ["numbers.csv"]))

    def test_a_full_standard_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([TERCET, "query", "SELECT 1"], stdout=full,
                                  stderr=subprocess.PIPE)
        self.assertEqual((done.returncode, done.stderr[:7]), (1, b"error: "))

    def test_a_closed_pipe_ends_it_quietly(self):
        self.write_numbers(100_000)
        child = self.start("query", "SELECT * FROM 'numbers.csv'", "--plot", "a.svg")
        self.assertEqual(child.stdout.readline(), b"n,half\n")
        child.stdout.close()
        self.assertEqual((child.stderr.read(), child.wait()), (b"", -signal.SIGPIPE))
        self.assertTrue((self.folder / "a.svg").exists())


class Stopping(CommandTest):
    def start_waiting(self, *flags):
        """Returns once the program reads a pipe that stays open."""
        child = self.start("query", "SELECT * FROM '-'", "-o", "out.csv", *flags,
                           stdin=subprocess.PIPE)
        os.write(child.stdin.fileno(), b"1\n" * 100_000)
        return child

    def test_a_signal_ends_it_without_a_file(self):
        for number in signal.SIGINT, signal.SIGTERM:
            child = self.start_waiting()
            child.send_signal(number)
            self.assertEqual((child.wait(60), os.listdir(self.folder)), (-number, []))

    def test_timeout(self):
        self.write_numbers(10)
        said = self.refuse("query", "--timeout", "1ns", "SELECT * FROM 'numbers.csv'")
        self.assertRegex(said, "time")


class Manuals(CommandTest):
    def commands(self):
        listing = self.succeed("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        return [line[2:].split("  ")[0] for line in listing.splitlines()]

    def help_of(self, command):
        return self.succeed(*command.split(), "--help").stdout

    def run_examples(self, examples):
        self.assertTrue(examples)
        rows = "".join(f"2026-03-01 00:{minute:02}:00,{sensor},{minute + 20}\n"
                       for minute in range(30) for sensor in "ab")
        for name in "data.csv", "data/a.csv":
            self.write(name, "time,sensor,temp\n" + rows)
        self.write("report.sql", "SELECT 1")
        done = subprocess.run(
            ["bash", "-exc", "\n".join(examples)], cwd=self.folder, input="", text=True,
            capture_output=True, env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_help_fits_a_terminal_and_its_examples_run(self):
        for command in "lttb", "m4", "query", "shell":
            text = self.help_of(command)
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            self.run_examples(re.findall(r"(?m)^  (tercet .*(?:\n    .*)*)", text))

    def test_the_examples_in_the_docs_run(self):
        for page in "reference/command-line.md", "guide/charts.md":
            blocks = re.findall(r"(?s)```sh\n(tercet .*?)```", (ROOT / "docs" / page).read_text())
            self.run_examples(blocks)

    def test_the_man_page_has_every_command_and_flag(self):
        page = (BUILD / "tercet.1").read_text().replace("\\-", "-")
        for command in self.commands():
            self.assertIn(f".SS tercet {command}\n", page)
            for flag in re.findall(r"(?m)^  (?:-., |    )(--[a-z-]+)", self.help_of(command)):
                self.assertIn(f"{flag}\\fR", page)

    def complete(self, line):
        script = ('source "$0"; compopt() { :; }; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_tercet tercet "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        return subprocess.check_output(
            ["bash", "-c", script, BUILD / "tercet.bash", "tercet", *line.split(" ")],
            text=True).split()

    def test_bash_completion(self):
        self.assertEqual(set(self.complete("")), {name.split()[0] for name in self.commands()})
        self.assertEqual(self.complete("lt"), ["lttb"])
        self.assertEqual(self.complete("lttb a.csv --p"), ["--points", "--plot", "--pad-rows"])
        self.assertEqual(self.complete("query --format js"), ["json", "jsonl"])
        self.assertEqual(self.complete("lttb "), [])

    def test_version(self):
        self.assertRegex(self.succeed("--version").stdout, r"^tercet \d+\.\d+\.\d+\n$")
