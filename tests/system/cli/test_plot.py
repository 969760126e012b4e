"""--plot. The lines are read back from the SVG."""

import os
import random
import re
import struct
from xml.etree import ElementTree

from support import TercetTest

FIRST_COLOURS = [(0x23, 0x69, 0xBD), (0xE8, 0x77, 0x0E), (0x23, 0x96, 0x5A)]


def style_of(element):
    """Cairo writes a style attribute or separate ones, according to its version."""
    return {**element.attrib, **dict(re.findall(r"([\w-]+):([^;]*)", element.get("style", "")))}


def read_lines(path):
    """For each colour its lines; a line is its unbroken runs, and a run its points."""
    found = [[] for _ in FIRST_COLOURS]
    for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}path"):
        style = style_of(element)
        colour = tuple(round(float(part) * 2.55)
                       for part in re.findall(r"([\d.]+)%", style.get("stroke", "")))
        is_legend = style.get("stroke-width") == "2.5"
        if colour in FIRST_COLOURS and not is_legend:
            runs = [[tuple(map(float, point.split())) for point in run.split("L")]
                    for run in element.get("d").split("M")[1:]]
            found[FIRST_COLOURS.index(colour)].append(runs)
    return found


def shares(values):
    return [(value - min(values)) / (max(values) - min(values)) for value in values]


def rows_at(seconds, *columns):
    return "".join(f"2026-01-01 00:{t // 60:02}:{t % 60:02},{','.join(map(str, cells))}\n"
                   for t, *cells in zip(seconds, *columns))


class Plot(TercetTest):
    def draw(self, *arguments):
        self.succeed(*arguments, "--plot", "out.svg")
        return read_lines(self.folder / "out.svg")

    def assert_shape(self, run, times, values):
        self.assertEqual(len(run), len(times))
        drawn = shares([x for x, _ in run]) + shares([-y for _, y in run])
        for found, expected in zip(drawn, shares(times) + shares(values)):
            self.assertAlmostEqual(found, expected, delta=0.001)

    def test_every_layout_draws_the_points_where_they_belong(self):
        times, values = [0, 1, 20, 45, 50], [3, -2, 8, 1, 7]
        self.write("a.csv", "time,v\n" + rows_at(times, values))
        call = "LTTB(DATA => 'a.csv', TIMECOL => 'time', N => 9"
        for sql in [f"SELECT * FROM {call})",
                    f"SELECT * FROM {call}, LAYOUT => 'long')",
                    f"SELECT * FROM {call}, LAYOUT => 'rows') ORDER BY v",
                    f"SELECT v * 2 AS twice, v_time AS moment FROM {call})",
                    "SELECT * FROM M4(DATA => 'a.csv', TIMECOL => 'time', SIZE => 20s)",
                    "SELECT v, time FROM 'a.csv'"]:
            with self.subTest(sql):
                [[run]], [], [] = self.draw("query", sql)
                self.assert_shape(run, times, values)

    def test_a_line_for_each_partition_and_column(self):
        self.write("a.csv", "time,site,small,large\n" + rows_at(
            [0, 0, 1, 1, 2, 2], "ababab", [1, 2, 5, 1, 2, 6], [900, 100, 0, 700, 800, 0]))
        first, second, third = self.draw("lttb", "a.csv", "--by", "site")
        self.assertEqual((len(first), len(second), third), (2, 2, []))
        self.assert_shape(first[0][0], [0, 1, 2], [1, 5, 2])
        self.assert_shape(second[1][0], [0, 1, 2], [100, 700, 0])

    def test_gaps_break_a_line_but_another_columns_rows_do_not(self):
        self.write("a.csv", "time,v,w\n" + rows_at(
            [0, 1, 2, 90, 91], [1, "", 3, 2, 5], [10, 90, 20, 70, 0]))
        self.assertEqual(len(self.draw("lttb", "a.csv", "--gap", "1h")[0][0]), 1)
        self.assertEqual(list(map(len, self.draw("lttb", "a.csv", "--gap", "10s")[0][0])), [2, 2])
        [runs], _, _ = self.draw("query", "SELECT time, v FROM LTTB(DATA => 'a.csv', TIMECOL => "
                                 "'time', N => 9, LAYOUT => 'rows', GAP => 10s)")
        self.assertEqual(list(map(len, runs)), [2, 2])

    def test_long_gaps_and_runs_of_nulls_break_a_line_unasked(self):
        # The rate falls at 100, which is no gap; nor are three missing rows.
        times = [*range(40), *range(43, 60), *range(80, 100), *range(100, 400, 10)]
        self.write("a.csv", "time,v\n" + rows_at(times, [i % 2 for i in range(len(times))]))
        for command in ["lttb", "a.csv"], ["m4", "a.csv"], ["query", "SELECT * FROM 'a.csv'"]:
            self.assertEqual(list(map(len, self.draw(*command)[0][0])), [57, 50])
        self.write("a.csv", "time,v,w\n" + rows_at(
            range(24), ["" if t % 8 > 1 else t for t in range(24)], [1000, 1001] * 12))
        self.assertEqual([list(map(len, runs)) for runs in self.draw("lttb", "a.csv")[0]],
                         [[2, 2, 2], [24]])

    def test_the_uneven_picks_of_a_sampler_are_no_gaps(self):
        chance = random.Random(3)
        self.write("a.csv", "time,v\n" + rows_at(
            range(3600), [chance.gauss(t / 9, 1) for t in range(3600)]))
        for flags in (["lttb", "a.csv", "-n", 40], ["m4", "a.csv", "-w", 25], *(
                ["query", f"SELECT * FROM M4(DATA => 'a.csv', TIMECOL => 'time', SIZE => {size})"]
                for size in ("2m", 150))):
            self.assertEqual(len(self.draw(*flags)[0][0]), 1)

    def test_a_long_result_is_thinned_and_keeps_its_peak(self):
        self.write("a.csv", "t,v\n" + "".join(
            f"{t},{999 if t == 33_333 else t * t % 97}\n" for t in range(50_001)))
        [[run]], _, _ = self.draw("query", "SELECT * FROM 'a.csv'")
        self.assertLess(len(run), 10_000)
        peak = min(run, key=lambda point: point[1])
        self.assertAlmostEqual((peak[0] - run[0][0]) / (run[-1][0] - run[0][0]), 2 / 3, delta=0.001)

    def test_png_and_the_rows_beside_it(self):
        self.write("a.csv", "t,v\n1,2\n")
        self.assertEqual(self.succeed("m4", "a.csv", "--plot", "a.PNG").stdout, "t,v\n1,2\n")
        picture = (self.folder / "a.PNG").read_bytes()
        self.assertEqual(struct.unpack(">8s8xI", picture[:20]), (b"\x89PNG\r\n\x1a\n", 1800))

    def test_a_title_takes_the_place_of_the_files_name(self):
        def picture(*arguments):
            self.succeed(*arguments, "--plot", "out.png")
            return (self.folder / "out.png").read_bytes()
        for name in "a.csv", "b.csv":
            self.write(name, "t,v\n1,2\n")
        self.assertNotEqual(picture("lttb", "a.csv"), picture("lttb", "b.csv"))
        self.assertEqual(picture("lttb", "a.csv", "--title", "b.csv"), picture("lttb", "b.csv"))
        self.assertEqual(picture("query", "SELECT * FROM 'a.csv'", "--title", "b.csv"),
                         picture("query", "SELECT * FROM 'b.csv'"))
        self.assertIn("--plot", self.refuse("lttb", "a.csv", "--title", "x", status=2))

    def test_names_never_become_markup(self):
        self.write("a.csv", "t,k,<script>&\n1,</svg><script>,2\n")
        self.draw("lttb", "a.csv", "--by", "k")
        self.assertNotIn("script", (self.folder / "out.svg").read_text())

    def test_extreme_values_and_times_are_drawn(self):
        for rows in ["1,NaN\n2,inf", "1,1e308\n2,-1e308", "1,5e-324\n2,0", "1,7\n1,7",
                     "-9000000000000000000,1\n9000000000000000000,2", "0001-01-01,1\n9999-12-31,2",
                     "2026-01-01 00:00:00.000000001,1\n2026-01-01 00:00:00.000000002,2"]:
            with self.subTest(rows):
                self.write("a.csv", f"time,v\n{rows}\n")
                self.draw("lttb", "a.csv")
                self.assertNotRegex((self.folder / "out.svg").read_text(), "nan|inf")

    def test_refusals_leave_no_picture(self):
        self.write("a.csv", "t,k,v\n" + "".join(f"1,k{i},1\n" for i in range(5001)))
        for sql, cause in [
            ("SELECT 'a'", "numbers"),
            ("SET TIME ZONE 'UTC'", "nothing to draw"),
            ("SELECT v FROM LTTB(DATA => 'a.csv' PARTITION BY k, TIMECOL => 't', N => 3)", "times"),
            ("SELECT * FROM 'a.csv'", "5000 lines"),
        ]:
            self.assertIn(cause, self.refuse("query", sql, "--plot", "out.png"))
        self.assertEqual(os.listdir(self.folder), ["a.csv"])
