"""The page of `tercet explore` in a real browser.

TERCET_SCREENSHOTS may name a folder for pictures of it.
"""

import json
import math
import os
import random
import re
import struct
import tempfile
import unittest
import urllib.parse
from datetime import datetime, timedelta
from pathlib import Path

import support
from browser_support import (BACKSPACE, CONTROL, DOWN, ENTER, ESCAPE, LEFT, RIGHT, SHIFT, Browser,
                             needs_browser)
from cluster_support import Cluster
from http_support import Server, wait_for

TAG = '<img src=x onerror="document.title=1">'
DEVICES = ["<b>'boiler'</b>", "=pump"]
START, SECONDS, PAUSE = datetime(2026, 3, 1), 20_000, range(15_000, 16_000)


def reading(device, second):
    return round(20 + 5 * device + 3 * math.sin(second / 900) + math.sin(second * 1.7) / 2, 3)


def readings_text():
    lines = [f"{START + timedelta(seconds=second)},{name},{reading(device, second)},"
             f"{2 ** 53 + second}\n" for second in range(SECONDS) if second not in PAUSE
             for device, name in enumerate(DEVICES)]
    return 'time,device,"{}",counter\n'.format(TAG.replace('"', '""')) + "".join(lines)


@needs_browser
@unittest.skipIf(support.SANITIZED, "test_http.py covers the server's part")
class PageTest(support.TercetTest):
    """All tests share one browser and one server, and each makes the tables that it changes."""

    @classmethod
    def setUpClass(cls):
        if hasattr(cls, "browser"):
            return
        folder = tempfile.TemporaryDirectory(prefix="tercet-test-")
        unittest.addModuleCleanup(folder.cleanup)
        Path(folder.name, "data.csv").write_text(readings_text())
        Path(folder.name, "log.csv").write_text("elapsed time,temp\ns,°C\n1,1.5\n2,2.5\n3,2\n")
        PageTest.server = Server("explore", "data.csv", "log.csv", "--time-zone", "Europe/Berlin",
                                 cwd=folder.name)
        unittest.addModuleCleanup(cls.server.stop)
        PageTest.browser = Browser(1000, 700)
        unittest.addModuleCleanup(cls.browser.close)

    def tearDown(self):
        """The console would tell of an exception, or of a request that the policy blocked."""
        self.assertEqual([line for line in self.browser.complaints()
                          if not re.search(r"/v1/query.*(of 40[01]|of 503|ERR_CONN)", line)], [])

    def visit(self, server=None, **view):
        url = f"{(server or self.server).url}#{urllib.parse.urlencode(view, True)}"
        if self.browser.evaluate("location.href") != url:
            self.browser.open(url)
        if not server:
            self.drawn()

    def drawn(self):
        """The points shown, and those in view."""
        self.browser.wait("$('#chart').ariaBusy === 'false'")
        found = re.fullmatch(r"(\d+) of (\d+) points in [\d.]+ m?s",
                             self.browser.texts("#status")[0].replace(",", ""))
        return found and (int(found[1]), int(found[2]))

    def seconds(self):
        """The view in the address."""
        fields = dict(urllib.parse.parse_qsl(self.browser.evaluate("location.hash")[1:]))
        times = [fields[end].partition(".") for end in ("from", "to")]
        return [(datetime.fromisoformat(whole) - START).total_seconds() + float(f"0.{part}")
                for whole, _, part in times]

    def shoot(self, name):
        if folder := os.environ.get("TERCET_SCREENSHOTS"):
            Path(folder, f"{name}.png").write_bytes(self.browser.screenshot())

    def is_inked(self, *shares):
        """Whether the first panel has a line at these shares of its width."""
        return self.browser.evaluate(f"""{list(shares)}.map((share) => {{
            const [canvas, area] = [$('canvas'), $('.u-over')];
            const x = area.offsetLeft + Math.round(share * (area.clientWidth - 1));
            const pixels = canvas.getContext('2d').getImageData(x, 0, 1, canvas.height).data;
            return pixels.some((red, i) => i % 4 === 0 && Math.abs(red - pixels[i + 2]) > 100);
        }})""")

    def saved(self, button, name):
        path = self.browser.downloads / name
        self.browser.click(button)
        content = wait_for(lambda: path.exists() and path.read_bytes())
        path.unlink()
        return content

    def run_sql(self, sql):
        """The status once it has run."""
        self.browser.evaluate(f"$('#sql').value = {json.dumps(sql)}")
        self.browser.type("#sql", CONTROL + ENTER)
        return self.ran()

    def ran(self):
        return self.browser.wait("$('#run').ariaDisabled === 'false' && $('#sql-status').innerText")

    def choose(self, selector, value):
        self.browser.click(f"{selector} option[value={json.dumps(value)}]")

    def call(self, module, expression):
        """Evaluates it with one of the page's modules as `m`."""
        return self.browser.evaluate(f"import('/page/{module}.js').then((m) => {expression})")

    def cut_off(self, selector):
        """The texts of the elements that leave the window, or hide some of their content."""
        elements = f"[...document.querySelectorAll('{selector}')]"
        return self.browser.evaluate(f"""{elements}.filter((it) => {{
            const {{left, top, right, bottom}} = it.getBoundingClientRect();
            return left < 0 || top < 0 || right <= left || right > innerWidth ||
                bottom > innerHeight || it.scrollWidth > it.clientWidth + 1;
        }}).map((it) => it.textContent)""")


class Moving(PageTest):
    def test_zoom_to_raw_points_pan_and_go_back(self):
        browser = self.browser
        self.visit(table="data", columns=[TAG, "counter"])
        shown, total = self.drawn()
        self.assertEqual(total, 4 * (SECONDS - len(PAUSE)))
        self.assertLessEqual(shown, 4 * 4 * browser.evaluate("$('.u-over').clientWidth"))
        self.shoot("whole")

        browser.drag(".u-over", 0.3, 0.32)
        self.drawn()
        self.assertAlmostEqual(self.seconds()[0], 0.3 * SECONDS, delta=40)
        browser.drag(".u-over", 0.55, 0.5)
        counts, (start, end) = self.drawn(), self.seconds()
        self.assertEqual(counts, (4 * (math.floor(end) - math.ceil(start) + 1),) * 2)
        self.assertEqual(self.is_inked(0, 1), [True, True])

        browser.drag(".u-over", 0.5)
        rows = browser.texts("#readout td")
        second = int((datetime.fromisoformat(rows[2]) - START).total_seconds())
        self.assertAlmostEqual(second, (start + end) / 2, delta=0.6)
        self.assertEqual(rows, [cell for device, name in enumerate(DEVICES)
                                for cell in (name, f"{reading(device, second):g}", rows[2])])
        self.shoot("raw")

        browser.drag(".u-over", 0.7, 0.5, 0.2, key=SHIFT)
        self.drawn()
        for moved, edge in zip(self.seconds(), (start, end)):
            self.assertAlmostEqual(moved, edge + (end - start) / 2, delta=0.1)
        browser.click("#back")
        wait_for(lambda: self.seconds() == [start, end])
        browser.call("/refresh")
        self.assertEqual(self.drawn(), counts)
        browser.click("#reset")
        self.assertEqual(self.drawn(), (shown, total))
        self.assertEqual(browser.evaluate(
            "performance.getEntriesByType('resource').filter(({name}) => "
            f"!name.startsWith('{self.server.url}'))"), [])

    def test_the_keyboard_moves_and_reads_64_bit_values(self):
        browser = self.browser
        self.visit(table="data", columns="counter",
                   **{"from": "2026-03-01 00:01:00", "to": "2026-03-01 00:01:16"})
        for keys, view in ("+", [64, 72]), (RIGHT, [66, 74]), (LEFT + "-", [60, 76]):
            browser.type("#chart", keys)
            self.drawn()
            self.assertEqual(self.seconds(), view)
        browser.type("#chart", f"..{DOWN}")
        self.assertEqual(browser.texts("#readout .chosen td"),
                         [DEVICES[1], str(2 ** 53 + 69), "2026-03-01 00:01:09"])
        browser.type("#chart", BACKSPACE)
        wait_for(lambda: self.seconds() == [64, 72])

    def test_a_keyboard_zoom_keeps_the_chosen_point(self):
        browser = self.browser
        self.visit(table="data", columns=TAG)
        browser.type("#chart", "....")
        chosen = browser.texts("#readout .chosen td")
        for keys in "+", "++++", "--":
            browser.type("#chart", keys)
            self.drawn()
            self.assertEqual(browser.texts("#readout:not([hidden]) .chosen td"), chosen)

    def test_fingers_read_pan_and_pinch(self):
        browser = self.browser
        browser.resize(375, 700, is_touched=True)
        self.addCleanup(browser.resize, 1000, 700)
        self.visit(table="data", columns=TAG,
                   **{"from": "2026-03-01 00:10:00", "to": "2026-03-01 00:10:40"})
        browser.touch(".u-over", [0.75])
        browser.wait("!$('#readout').hidden")
        self.assertEqual(browser.texts("#readout .chosen td")[2], "2026-03-01 00:10:30")
        for steps, view in [([[0.375, 0.625], [0.3, 0.7], [0.25, 0.75]], [610, 630]),
                            ([[0.75], [0.5], [0.25]], [620, 640]),
                            ([[0.25, 0.75], [0.3, 0.7], [0.375, 0.625]], [610, 650])]:
            browser.touch(".u-over", *steps)
            self.drawn()
            for found, expected in zip(self.seconds(), view):
                self.assertAlmostEqual(found, expected, delta=0.5)
        browser.click("#back")  # a gesture is one step
        wait_for(lambda: round(self.seconds()[0]) == 620)

    def test_nothing_is_cut_off_at_any_width(self):
        browser = self.browser
        self.addCleanup(browser.resize, 1000, 700)
        prefix = "plant/north/hall 7/line 2/compressor/outlet/temperature sensor "
        self.server.rows(f"""CREATE TABLE wide ORDER BY (k, t) AS
            SELECT '{prefix}' || n % 2 AS k, to_timestamp(1774738800.123456 + n) AS t,
            {', '.join(f'n / 7.0 AS v{i}' for i in range(9))} FROM generate_series(0, 9) g (n)""")
        self.visit(table="wide", columns=[f"v{i}" for i in range(9)])
        for width in 375, 768, 1024:
            browser.resize(width, 700)
            browser.wait("$('canvas').width === $('#chart').clientWidth")
            self.drawn()
            browser.drag(".u-over", 0.45)
            self.assertEqual(self.cut_off(
                "#readout, #readout td, #range, #status, #legend span, .time-axis span"), [])
            self.assertEqual(browser.texts("#legend span"), [prefix + "0", prefix + "1"])
            self.shoot(f"width{width}")
        browser.resize(375, 700)
        browser.wait("$('canvas').width === $('#chart').clientWidth")
        browser.evaluate("""(window.written = [], CanvasRenderingContext2D.prototype.fillText =
            function (text, x) { written.push([text, x + this.measureText(text).width]); }, 0)""")
        self.addCleanup(browser.call, "/refresh")
        self.saved("#save-png", "wide.png")
        written = browser.evaluate("written")
        self.assertIn(f"●{prefix}0●{prefix}1", "".join(text for text, _ in written))
        self.assertLess(max(end for text, end in written if "/" in text and "(" not in text), 375)
        self.assertIn("t (Europe/Berlin)", [text for text, _ in written])


class Drawing(PageTest):
    def test_value_labels_have_the_digits_of_their_step(self):
        self.visit(table="data")
        for first, step, labels in [(1012.5, 2.5, ["1,012.5", "1,015", "1,017.5"]),
                                    (12.5, 2.5, ["12.5", "15", "17.5"]),
                                    (-0.25, 0.25, ["-0.25", "0", "0.25"]),
                                    (0.1, 0.1, ["0.1", "0.2", "0.3"]),
                                    (1025000, 25000, ["1.025M", "1.05M", "1.075M"]),
                                    (2.5e-6, 2.5e-6, ["2.5E-6", "5E-6", "7.5E-6"])]:
            values = [first + i * step for i in range(3)]
            self.assertEqual(self.call("marks", f"m.valueLabels({values}, {step})"), labels)

    def test_the_zone_is_named_and_chosen_and_its_clock_changes(self):
        browser = self.browser
        self.server.rows("CREATE TABLE year AS SELECT to_timestamp(1767225600 + n * 3600) AS t, "
                         "n / 2.0 AS v FROM generate_series(0, 8760) AS g (n)")
        for day, hours, marks in [("03-29", 3, "01:00 01:30 03:00 03:30 04:00 04:30 05:00"),
                                  ("10-25", 3, "02:00 02:30 02:00 02:30 03:00 03:30 04:00"),
                                  ("03-29", 14, "04:00 06:00 08:00 10:00 12:00 14:00 16:00")]:
            self.visit(table="year", **{"from": f"2026-{day}", "to": f"2026-{day} {hours:02}:00"})
            self.assertEqual(browser.texts(".time-axis .mark"), marks.split())
        for zone, title, time in [("UTC", "UTC", "07:00:00 UTC"),
                                  ("-07:00", "UTC-07:00", "00:00:00-07:00"),
                                  ("Asia/Tokyo", "Asia/Tokyo", "16:00:00+09:00")]:
            self.choose("#zone", zone)
            self.drawn()
            browser.drag(".u-over", 0.5)
            self.assertEqual(browser.texts(".time-axis .title, #readout td:last-child"),
                             [f"t ({title})", f"2026-03-29 {time}"])

    def test_units_are_on_the_axes(self):
        self.visit(table="log")
        self.assertEqual(self.browser.texts(".caption, .time-axis .title"),
                         ["temp (°C)", "elapsed time (s)"])

    def test_runs_of_nulls_break_a_line_and_the_csv_has_every_drawn_point(self):
        self.server.rows("""CREATE TABLE holes AS SELECT n AS t, sin(n * 1.7) AS whole,
            CASE WHEN n % 2000 < 1003 THEN sin(n * 2.3) END AS holed,
            CASE WHEN n % 2000 = 0 THEN 0.5 * n END AS rare FROM generate_series(0, 8000) g (n)""")
        for column, inked in ("holed", [True, False]), ("rare", [False, False]):
            self.visit(table="holes", columns=column)
            self.assertEqual(self.is_inked(0.3, 0.45), inked)
        self.visit(table="holes", columns=["whole", "holed"], gap=5, method="lttb")
        rows = support.parse_csv(self.saved("#save-csv", "holes.csv").decode())[1:]
        width = self.browser.evaluate("$('.u-over').clientWidth")
        for column in "whole", "holed":
            drawn = self.server.rows(f"""SELECT time FROM LTTB(DATA => (SELECT t, {column} FROM
                holes), TIMECOL => 't', N => {width}, LAYOUT => 'long', GAP => 5)
                WHERE value IS NOT NULL""")
            self.assertLessEqual({int(time) for [time] in drawn}, {int(row[0]) for row in rows})
        self.assertEqual([row for row in rows if not row[1]], [])
        self.assertEqual(rows, sorted(rows, key=lambda row: int(row[0])))

    def test_exports_wait_for_a_zoom_and_leave_the_typed_query(self):
        browser = self.browser
        self.visit(table="data", **{"from": "2026-03-01 00:01:00", "to": "2026-03-01 00:01:16"})
        browser.replace("#sql", "SELECT 'typed'")
        browser.evaluate("[$('#zoom-in').click(), $('#chart-sql').click()]")
        sql = browser.wait("$('#chart-query-dialog').open && $('#chart-query').value")
        self.assertEqual([row[0][-2:] for row in self.server.rows(sql)],
                         [f"{second:02}" for second in range(4, 13)] * 2)
        self.assertEqual(browser.evaluate("$('#sql').value"), "SELECT 'typed'")
        browser.click("#edit-chart-query")
        self.assertEqual(browser.evaluate("$('#sql').value"), sql)
        self.choose("#history", "SELECT 'typed'")
        self.assertEqual(browser.evaluate("$('#sql').value"), "SELECT 'typed'")

    def test_a_new_partition_is_drawn_and_lines_keep_their_colours(self):
        def colours():
            return dict(self.browser.evaluate("[...$('#legend').children].map((it) => "
                                              "[it.textContent, it.firstChild.style.background])"))
        self.server.rows("CREATE TABLE grown ORDER BY (k, t) AS SELECT k, n AS t, 0.5 AS v "
                         "FROM generate_series(0, 8) g (n), (VALUES ('b'), ('c')) ks (k)")
        self.visit(table="grown")
        before = colours()
        self.server.rows("INSERT INTO grown VALUES ('a', 4, 1)")
        self.browser.type("#chart", "+")
        self.assertEqual(self.drawn(), (11, 11))
        self.assertEqual(len(set(colours().values())), 3)
        self.browser.click("#partitions label:nth-child(2)")
        self.drawn()
        self.assertEqual((sorted(colours()), colours()["c"]), (["a", "c"], before["c"]))

    def test_a_live_view_follows_rows_and_keeps_its_old_points(self):
        browser = self.browser
        for table, time in [("clocked", "to_timestamp(1767225600 + n / 10.0)"),
                            ("counted", "1767225600000 + n * 100")]:
            rows = f"SELECT {time} AS t, sin(n * 1.7) AS v FROM generate_series"
            self.server.rows(f"CREATE TABLE {table} AS {rows}(0, 9999) g (n)")
            self.visit(table=table, method="lttb")
            browser.click("#live")
            self.assertAlmostEqual(self.drawn()[1], 9000, delta=20)
            before = self.saved("#save-csv", f"{table}.csv").split(b"\n")[1:-1]
            self.server.rows(f"INSERT INTO {table} {rows}(10000, 10136) g (n)")
            browser.wait("$('#range').textContent.includes('01:16:53.6+01:00')")
            after = self.saved("#save-csv", f"{table}.csv").split(b"\n")[1:-1]
            kept = before[before.index(after[0]):-4]  # the newest window was not yet full
            self.assertEqual(after[:len(kept)], kept)
            self.assertTrue(0.9 * len(before) < len(kept) < len(before) - 4)
        browser.type("#chart", "+")
        self.assertAlmostEqual(self.drawn()[1], 4500, delta=20)
        self.assertEqual(browser.evaluate("$('#live').ariaPressed"), "false")

    def test_choices_gaps_and_downloads(self):
        browser = self.browser
        self.visit(table="data")
        browser.click("#partitions label:first-child")
        browser.click("#method label:last-child")
        width = browser.evaluate("$('.u-over').clientWidth")
        self.assertEqual(self.drawn(), (width, SECONDS - len(PAUSE)))
        self.assertEqual(self.is_inked(0.7, 0.775, 0.85), [True, False, True])
        for gap, is_bridged in ("1 hour", True), ("soon", False), ("none", True), ("10min", False):
            browser.replace("#gap", gap + ENTER)
            self.drawn()
            self.assertEqual(self.is_inked(0.7, 0.775), [True, is_bridged])
            self.assertEqual("10m" in browser.texts("#gap-advice")[0], gap == "soon")
        lengths = {"1h 30m": 5400, "1.5 Hours": 5400, ".5m": 30, "2 days": 172800, "3 months": 0,
                   "-1s": 0, "5": 0}
        self.assertEqual(self.call("calendar", f"{list(lengths)}.map((text) => "
                                   "Number(m.parseDuration(text) / m.SECOND))"),
                         list(lengths.values()))
        browser.replace("#gap", f"1m{ENTER}")
        self.drawn()
        self.assertEqual(self.is_inked(0.7, 0.775, 0.85), [True, False, True])

        self.write("data.csv", readings_text().replace("=pump", "'=pump"))
        expected = self.succeed("lttb", "data.csv", "-n", width, "--by", "device", "--gap", "1m",
                                "--columns", TAG).stdout
        self.assertEqual(support.parse_csv(self.saved("#save-csv", "data.csv").decode()),
                         [row for row in support.parse_csv(expected) if row[1] != DEVICES[0]])
        picture = self.saved("#save-png", "data.png")
        self.assertEqual(picture[1:4] + picture[16:20],
                         b"PNG" + struct.pack(">I", browser.evaluate("$('canvas').width")))
        if folder := os.environ.get("TERCET_SCREENSHOTS"):
            Path(folder, "download.png").write_bytes(picture)

    def test_every_kind_of_time_is_exact(self):
        kinds = {
            "make_timestamp_ns(1767225600000000000 + n)": "2026-01-01 00:00:00.000000051",
            "to_timestamp(1774738800 + n * 3600)": "2026-03-31 04:00:00+02:00",
            "DATE '1969-11-01' + n::int": "1969-12-22",
            "1767225600000 + n": "2026-01-01 01:00:00.051+01:00",
            "-9007199254740993 - n": "-9007199254741042",
            "n / 8.0": "6.375",
        }
        self.server.rows(";".join(
            f"CREATE TABLE kind{i} AS SELECT {time} AS value, n AS time "
            "FROM generate_series(0, 100) AS g (n)" for i, time in enumerate(kinds)))
        for i, label in enumerate(kinds.values()):
            self.visit(table=f"kind{i}", time="value")
            self.assertEqual(self.drawn(), (101, 101))
            self.browser.type("#chart", "+")
            self.assertIn(self.drawn()[0], (50, 51))
            self.browser.type("#chart", "..")
            self.assertEqual(self.browser.texts("#readout td")[2], label)
            self.shoot(f"kind{i}")

    def test_a_zoom_reads_few_pages_and_finds_the_points_beyond_its_edges(self):
        rows = 300_000
        self.server.rows(f"""
            CREATE TABLE walks ORDER BY (k, t) AS SELECT k, n * 10 AS t, sin(n * 1.7) AS v
            FROM generate_series(0, {rows}) AS g (n), (VALUES ('a'), ('b'), ('c')) AS ks (k)
            WHERE k <> 'b' OR n NOT BETWEEN 20000 AND 80000""")
        self.visit(table="data")
        chance = random.Random(8)
        for method in "m4", "lttb":
            start, end = chance.randrange(40_000, 60_000), chance.randrange(250_000, 290_000)
            view = urllib.parse.urlencode({
                "table": "walks", "method": method, "from": start * 10 + 5, "to": end * 10 + 5,
                "gap": 10 ** 6, "partitions": ['["a"]', '["b"]']}, True)
            before = self.server.metric("http_pages_read_total")
            total, lines = self.browser.evaluate(f"""(async () => {{
                const [{{Api}}, {{Scenes}}, {{sample}}, {{parseView}}] = await Promise.all(
                    ["api", "scene", "sample", "view"].map((name) => import(`/page/${{name}}.js`)));
                const api = new Api(location.href);
                const scene = await new Scenes(api).resolve(parseView({json.dumps(view)}),
                                                            Scenes.emptyMenu());
                const {{total, series}} = await sample(api, scene, 4);
                return [total, series[0].lines.map((line) => line.map(({{time}}) => Number(time)))];
            }})()""")
            self.assertEqual(total, end - start + end - 80_000)
            self.assertEqual([[time // 10 for time in line[:2] + line[-2:]] for line in lines],
                             [[start, start + 1, end, end + 1], [19_999, 80_001, end, end + 1]])
            # Any one scan of the view would read two pages for each 1,024 rows.
            self.assertLess(self.server.metric("http_pages_read_total") - before, total / 1024)


class SqlBox(PageTest):
    def test_sql_errors_and_names_are_text(self):
        browser = self.browser
        self.visit(table="data")
        browser.replace("#sql", f"SELECT * FROM data{CONTROL}{ENTER}")
        self.assertRegex(browser.wait("$('#sql-result td') && $('#sql-status').textContent"),
                         "^The first 1,000 of 38,000 rows")
        self.assertEqual(browser.texts("#sql-result tr:first-child :is(th, td)"), [
            "timeTIMESTAMP", "deviceSTRING", f"{TAG}DOUBLE", "counterBIGINT",
            "2026-03-01 00:00:00", DEVICES[0], "20", str(2 ** 53)])
        self.assertEqual(browser.texts(".caption, #columns :checked + span"), [TAG, TAG])
        self.assertEqual(browser.texts("#partitions span"), DEVICES)
        self.shoot("result")

        browser.prefer("dark")
        self.addCleanup(browser.prefer, "light")
        self.assertEqual(browser.evaluate("getComputedStyle(document.body).backgroundColor"),
                         "rgb(14, 17, 23)")
        browser.replace("#sql", 'SELECT "<b>device" FROM data')
        browser.click("#run")
        browser.wait("!$('#sql-error').hidden")
        message, place, _ = browser.texts("#sql-error > *")
        self.assertIn("<b>device", message)
        self.assertIn("^", place)
        self.assertEqual(browser.texts("main img, aside fieldset img, b, #sql-result td"), [])
        self.drawn()
        self.shoot("error")

    def test_no_write_is_repeated(self):
        browser = self.browser
        self.server.rows("CREATE TABLE once (t INT, v DOUBLE)")
        self.visit(table="data")
        browser.replace("#sql", "INSERT INTO once VALUES (1, 2), (2, 3); SELECT * FROM once; -- .")
        browser.press("#run", 1)
        self.ran()
        self.assertEqual(browser.texts("#sql-outcomes span"), ["2 rows inserted", "2 rows"])
        browser.press("#run", 2)
        self.assertEqual(self.saved("#save-result", "result.csv"), b"t,v\n1,2\n2,3\n")
        browser.click("#chart-result")
        self.assertEqual(self.drawn(), (2, 2))
        browser.call("/refresh")
        self.assertEqual(self.drawn(), (2, 2))

        planted = "SELECT 1 AS t, 2 AS v) AS r; DELETE FROM once; SELECT * FROM (SELECT 1"
        self.visit(query=planted)
        self.assertEqual(browser.evaluate("$('#sql').value"), planted)
        self.assertEqual(self.server.rows("SELECT count(*) FROM once"), [["2"]])

    def test_a_failed_or_cancelled_script_tells_what_it_wrote(self):
        browser = self.browser
        self.server.rows("CREATE TABLE told (a INT)")
        self.visit(table="data")
        insert = "INSERT INTO told VALUES (1);"
        self.assertEqual(self.run_sql(f"{insert} BEGIN; {insert} COMMIT; BEGIN; {insert} SELECT b"),
                         "Failed after 6 statements")
        self.assertEqual(browser.texts("#sql-outcomes span"), [
            "1 row inserted", "done", "1 row inserted", "done", "done, then rolled back",
            "1 row inserted, then rolled back"])
        browser.replace("#sql", f"{insert} SELECT sum(n) FROM generate_series(1, {10**13}) g (n)")
        browser.click("#run")
        wait_for(lambda: self.server.rows("SELECT count(*) FROM told") == [["3"]])
        browser.type("#run", ESCAPE)
        self.assertEqual(self.ran(), "Cancelled after 1 statement")
        self.assertEqual(browser.texts("#sql-outcomes span"), ["1 row inserted"])

    def test_a_result_is_charted_whole_and_zoomed(self):
        browser = self.browser
        self.visit(table="data")
        self.run_sql("SELECT time, device, count(*) OVER (PARTITION BY device ORDER BY time) AS n, "
                     "time FROM data WHERE time < '2026-03-01 00:20' -- a repeated name")
        browser.click("#chart-result")
        self.assertEqual(self.drawn()[1], 2400)
        self.assertEqual(browser.texts("#legend span, #time option"),
                         ["time", "time_2", "n", *DEVICES])
        browser.drag(".u-over", 0.5, 0.52)
        shown, total = self.drawn()
        browser.type("#chart", ".")
        _, count, time = browser.texts("#readout .chosen td")
        # The window function still sees the rows before the view.
        self.assertEqual((shown, int(count) - 1),
                         (total, (datetime.fromisoformat(time) - START).total_seconds()))

    def test_the_box_and_its_result_grow(self):
        def heights():
            return self.browser.evaluate("[$('#sql').offsetHeight, $('#sql-result').offsetHeight]")
        self.visit(table="data")
        self.run_sql("SELECT * FROM data LIMIT 50")
        self.addCleanup(self.browser.call, "/refresh")
        small = heights()
        self.browser.type("#sql", ENTER * 6)
        self.assertGreater(heights()[0], small[0])
        self.browser.click("#enlarge")
        self.assertGreater(heights()[1], 2 * small[1])


class Connecting(PageTest):
    def test_stale_requests_are_cancelled(self):
        browser, server = self.browser, self.server
        self.addCleanup(server.rows, "DROP VIEW endless")
        server.rows("CREATE VIEW endless AS SELECT n, n / 2.0 AS v "
                    "FROM generate_series(1, 1000000000000) AS g (n)")
        self.visit(server, table="endless")
        wait_for(lambda: browser.evaluate("true") and server.metric("clients") == 1)
        self.visit(table="data")
        wait_for(lambda: server.metric("clients") == 0)

    def test_the_shards_of_workers_are_a_table(self):
        shards = [{"tables": {"s": str(self.write(f"{part}.csv", "time,v\n" + "".join(
            f"{time},{time % 7}\n" for time in range(part, 100, 2))))}} for part in range(2)]
        with Cluster(self.folder, shards).start() as cluster, \
                Server("explore", *cluster.flags) as server:
            self.visit(server, **{"from": 10, "to": 19})
            self.assertEqual(self.drawn(), (10, 10))

    def test_the_page_asks_until_the_token_or_a_password_is_right(self):
        browser = self.browser
        self.write("data.csv", "time,v\n1,2\n2,3\n")
        with Server("explore", "data.csv", "--token-file", self.write("token", "open sésame"),
                    cwd=self.folder) as server:
            self.visit(server)
            browser.wait("$('#login').open && $('#login-error').hidden")
            browser.type("#token", f"barley{ENTER}")
            browser.wait("$('#login').open && $('#login-error').innerText.includes('is wrong')")
            browser.replace("#token", f"open sésame{ENTER}")
            self.assertEqual(self.drawn(), (2, 2))
            self.run_sql("CREATE USER ali PASSWORD 'cave' IN ROLE pg_read_all_data")
            self.drawn()
            self.assertNotIn("cave", browser.evaluate("JSON.stringify(sessionStorage)"))
            browser.evaluate("sessionStorage.clear()")
            browser.call("/refresh")
            browser.wait("$('#login').open")
            browser.type("#user", "ali")
            browser.type("#token", f"cave{ENTER}")
            self.assertEqual(self.drawn(), (2, 2))

    def test_from_an_empty_database_to_a_restart(self):
        def note():
            self.drawn()
            self.assertTrue(browser.evaluate("$('#chart-error').hidden"))
            return "".join(browser.texts("#chart-note strong"))
        browser = self.browser
        with Server("explore", "--db", self.folder / "db") as server:
            self.visit(server)
            self.assertEqual(note(), "There is no table yet.")
            self.run_sql("CREATE STREAM arrivals (t INT, v DOUBLE)")
            self.assertIn("is a stream", note())
            self.run_sql("CREATE TABLE a (name TEXT)")
            self.assertEqual(note(), "a has no numbers to draw over time.")
            self.run_sql("CREATE TABLE b (t INT, v DOUBLE)")
            self.assertEqual(note(), "b has no row with a time yet.")
            self.run_sql("INSERT INTO b SELECT n, n FROM generate_series(0, 8) g (n)")
            self.assertEqual((note(), self.drawn()), ("", (9, 9)))
        browser.click("#zoom-in")
        browser.wait("$('#chart-error').innerText.includes('does not answer')")
        self.assertEqual(self.is_inked(0.5), [True])
        with Server("explore", "--db", self.folder / "db", "--http", server.port):
            browser.wait("$('#chart-error').hidden")
            self.assertEqual(self.drawn(), (5, 5))
