"""`tercet explore`, and its page in a real browser.

TERCET_SCREENSHOTS may name a folder for pictures of it.
"""

import json
import math
import os
import random
import re
import struct
import subprocess
import tempfile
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


class Loading(support.TercetTest):
    def explore(self, *arguments, **options):
        return Server("explore", "--spill-dir", self.folder, *arguments, cwd=self.folder, **options)

    def test_an_export_keeps_its_units_and_its_order_and_loses_its_footer(self):
        self.write("log.csv", "Logger 7\ntime,temp\n,°C\n23:59,1.5\n00:01,2.5\nMean,2\n")
        self.write("parts.csv", "year,month,day,v\n2026,3,14,1\n")
        with self.explore("log.csv", "parts.csv") as server:
            self.assertEqual(server.rows("DESCRIBE log")[1], ["temp", "DOUBLE", "unit: °C"])
            self.assertEqual(server.rows("SELECT temp FROM log ORDER BY time"), [[1.5], [2.5]])
            self.assertEqual(server.rows("SELECT time FROM parts"), [["2026-03-14"]])

    def test_files_with_the_same_columns_are_one_table_until_the_end(self):
        for name, text in {"day-01.csv": "time,v\n1,2\n", "day-02.csv": "time,v\n2,3.5\n",
                           "a/day.csv": "t,w\n5,6\n", "names.csv": "name\nx\n"}.items():
            self.write(name, text)
        with self.explore("day-01.csv", "names.csv", "day-02.csv", "a/*.csv") as server:
            self.assertEqual(sorted(server.rows("SHOW TABLES")), [["data"], ["day"], ["names"]])
            self.assertEqual(server.rows("SELECT * FROM day"), [["1", 2], ["2", 3.5]])
            self.assertIn("no column looks like a time", server.said())
            self.assertEqual(server.post("SELECT * FROM 'names.csv'").status, 403)
            self.assertEqual(len(list(self.folder.glob("tercet-*"))), 1)
        self.assertEqual(list(self.folder.glob("tercet-*")), [])

    def test_a_pipe_is_sorted_by_series_and_epoch_fractions_become_times(self):
        lines = [f"{1767225600.25 + second},{name},1\n" for second in range(50) for name in "ba"]
        self.write("in.csv", "ts,sensor,v\n" + "".join(lines))
        with subprocess.Popen(["cat", self.folder / "in.csv"], stdout=subprocess.PIPE) as pipe, \
                self.explore("-", stdin=pipe.stdout) as server:
            self.assertEqual(server.rows("SELECT * FROM data LIMIT 1"),
                             [["2026-01-01 00:00:00.25+00:00", "a", "1"]])

    def test_mistakes_are_refused_before_anything_is_served(self):
        self.write("a.csv", "time,v\n1,2\n3\n")
        for arguments in [], ["a.csv", "--db", "db"], ["--db", "db", "--by", "v"]:
            self.refuse("explore", *arguments, status=2)
        for arguments, cause in ([["none.csv"], "none.csv"], [["a.csv"], "line 3"],
                                 [["a.csv", "--time", "when"], "when"]):
            self.assertIn(cause, self.refuse("explore", "--spill-dir", ".", *arguments))
        self.assertEqual(list(self.folder.glob("tercet-*")), [])


@needs_browser
class Page(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="tercet-test-")
        cls.addClassCleanup(folder.cleanup)
        Path(folder.name, "data.csv").write_text(readings_text())
        cls.server = Server("explore", "data.csv", "--time-zone", "Europe/Berlin", cwd=folder.name)
        cls.addClassCleanup(cls.server.stop)
        cls.browser = Browser(1000, 700)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        """The console would tell of an exception, or of a request that the policy blocked."""
        self.assertEqual([line for line in self.browser.complaints()
                          if not re.search(r"/v1/query.* status of 40[01]", line)], [])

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
        return wait_for(lambda: path.exists() and path.read_bytes())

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

    def test_choices_gaps_and_downloads(self):
        browser = self.browser
        self.visit(table="data")
        browser.click("#partitions label:first-child")
        browser.click("#method label:last-child")
        width = browser.evaluate("$('.u-over').clientWidth")
        self.assertEqual(self.drawn(), (width, SECONDS - len(PAUSE)))
        self.assertEqual(self.is_inked(0.775), [True])
        browser.type("#gap", f"soon{ENTER}")
        self.assertIn("10m", browser.wait("$('#chart-error').textContent"))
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

    def test_sql_errors_and_names_are_text(self):
        browser = self.browser
        self.visit(table="data")
        browser.replace("#sql", f"SELECT * FROM data{CONTROL}{ENTER}")
        self.assertRegex(browser.wait("$('#sql-result td') && $('#sql-status').textContent"),
                         "^The first 1,000 of 38,000 rows")
        self.assertEqual(browser.texts("#sql-result tr:first-child :is(th, td)"), [
            "timeTIMESTAMP", "deviceSTRING", f"{TAG}DOUBLE", "counterBIGINT",
            "2026-03-01 00:00:00", DEVICES[0], "20", str(2 ** 53)])
        self.assertEqual(browser.texts(".caption strong, #columns :checked + span"), [TAG, TAG])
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

    def test_stale_requests_are_cancelled(self):
        browser, server = self.browser, self.server
        server.rows("CREATE VIEW endless AS SELECT n, n / 2.0 AS v "
                    "FROM generate_series(1, 1000000000000) AS g (n)")
        self.visit(server, table="endless")
        wait_for(lambda: browser.evaluate("true") and server.metric("clients") == 1)
        browser.replace("#sql", f"SELECT sum(v) FROM endless{CONTROL}{ENTER}")
        wait_for(lambda: server.metric("clients") == 2)
        self.visit(table="data")
        wait_for(lambda: server.metric("clients") == 1)
        browser.type("#sql", ESCAPE)
        wait_for(lambda: server.metric("clients") == 0)
        self.assertEqual(browser.texts("#sql-status"), ["Cancelled"])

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

    def test_the_shards_of_workers_are_a_table(self):
        shards = [{"tables": {"s": str(self.write(f"{part}.csv", "time,v\n" + "".join(
            f"{time},{time % 7}\n" for time in range(part, 100, 2))))}} for part in range(2)]
        with Cluster(self.folder, shards).start() as cluster, \
                Server("explore", *cluster.flags) as server:
            self.visit(server, **{"from": 10, "to": 19})
            self.assertEqual(self.drawn(), (10, 10))

    def test_the_page_asks_for_the_token(self):
        self.write("data.csv", "time,v\n1,2\n2,3\n")
        with Server("explore", "data.csv", "--token-file", self.write("token", "sesame"),
                    cwd=self.folder) as server:
            self.visit(server)
            self.browser.wait("$('#login').open")
            self.browser.type("#token", f"sesame{ENTER}")
            self.assertEqual(self.drawn(), (2, 2))
