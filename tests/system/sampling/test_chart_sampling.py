"""WIDTH, LAYOUT and GAP, and the faults that users have met in other downsamplers."""

import random
import sys
from datetime import datetime, timedelta

from support import SANITIZED, SHARED, TercetTest, needs_shared

EPOCH = datetime(1970, 1, 1)
WORKERS = ("--workers", "2", "--verify")


def at(seconds):
    return str(EPOCH + timedelta(seconds=seconds))


def seconds_of(text):
    return (datetime.fromisoformat(text) - EPOCH).total_seconds()


def number(cell):
    return float(cell) if cell else None


class ChartTest(TercetTest):
    flags = ()

    def table(self, header, rows):
        """Each row starts with its time, in seconds."""
        lines = [[at(time), *("" if c is None else str(c) for c in cells)] for time, *cells in rows]
        self.write("t.csv", "\n".join([header, *map(",".join, lines), ""]))

    def sample(self, function, arguments, data="'t.csv'", flags=()):
        sql = f"SELECT * FROM {function}(DATA => {data}, TIMECOL => 'time', {arguments})"
        return self.query(sql, *self.flags, *flags)

    def points(self, function, arguments, points, **options):
        self.table("time,v", points)
        rows = self.sample(function, arguments, **options)[1:]
        return [(seconds_of(row[-2]), number(row[-1])) for row in rows]


class UserCases(ChartTest):
    def test_an_outage_is_not_drawn_over(self):
        series = enumerate([1, 2, 3, 4, None, 6, 7, 8, 9])
        self.assertEqual(
            self.points("LTTB", "N => 3, GAP => 1s, LAYOUT => 'long'", series),
            [(0, 1), (1, 2), (3, 4), (4, None), (5, 6), (8, 9)],
        )

    def test_the_reading_before_an_idle_spell_is_kept(self):
        series = [(0, 0), (1, 9), (2, 0), (3, 1), (1000, 0), (1001, 0)]
        self.assertEqual(
            self.points("LTTB", "N => 3, GAP => 100s, LAYOUT => 'long'", series),
            [(0, 0), (1, 9), (3, 1), (103, None), (1000, 0), (1001, 0)],
        )

    def test_uneven_sampling_invents_no_gap(self):
        series = [(t, 1) for t in (0, 1, 2, 3, 20, 21, 22)]
        for gap, breaks in {"NULL": [], "30s": [], "17s": [], "10s": [13]}.items():
            points = self.points("LTTB", f"N => 3, LAYOUT => 'long', GAP => {gap}", series)
            self.assertEqual([t for t, v in points if v is None], breaks)

    def test_a_spike_survives_any_width(self):
        series = [(t, 50 * (t == 333)) for t in range(1000)]
        for width in (1, 7, 100):
            self.assertIn((333, 50), self.points("M4", f"WIDTH => {width}", series))

    def test_dips_are_kept(self):
        self.assertEqual(
            self.points("M4", "WIDTH => 1", enumerate([10, 10, 1, 10, 30, 10])),
            [(0, 10), (2, 1), (4, 30), (5, 10)],
        )

    def test_an_empty_window_gives_no_row(self):
        series = [(0, 1), (1, 2), (25, 3)]
        self.assertEqual(self.points("M4", "SIZE => 10s", series), series)

    def test_points_beside_the_ends_can_be_picked(self):
        self.assertEqual(
            self.points("LTTB", "N => 4", enumerate([0, 9, 0, 0, 0, 0, 0, 0])),
            [(0, 0), (1, 9), (4, 0), (7, 0)],
        )

    def test_zooming_samples_again(self):
        series = [(t, t * t % 13) for t in range(1000)]
        zoom = f"(SELECT * FROM 't.csv' WHERE time >= '{at(500)}' AND time < '{at(510)}')"
        self.assertEqual(self.points("LTTB", "N => 20", series, data=zoom), series[500:510])

    def test_n_can_be_computed(self):
        self.assertEqual(len(self.points("LTTB", "N => 600000/60000", enumerate(range(99)))), 10)

    def test_old_points_stay_put_on_a_live_chart(self):
        before, after = (
            self.points("M4", "SIZE => 10s", [(t, 7 * t % 11) for t in range(start, start + 40)])
            for start in (0, 3)
        )
        self.assertEqual([p for p in before if p[0] >= 10], [p for p in after if 10 <= p[0] < 40])

    def test_unordered_and_repeated_times_are_taken(self):
        series = [(4, 1), (2, 1), (1, 1), (2, 8), (3, 1)]
        self.assertEqual(self.points("LTTB", "N => 3", series), [(1, 1), (2, 8), (4, 1)])

    def test_offsets_count_at_a_clock_change(self):
        self.write("t.csv", "time,v\n2021-10-31T02:30+02:00,1\n2021-10-31T02:30+01:00,2\n")
        later = "(SELECT * FROM 't.csv' WHERE time >= '2021-10-31T01:00Z')"
        self.assertEqual([row[-1] for row in self.sample("LTTB", "N => 3", later)[1:]], ["2"])

    def test_picked_rows_keep_their_other_columns(self):
        self.table("time,v,note", zip(range(4), [0, 9, 1, 1], "pqrs"))
        rows = self.sample("LTTB", "N => 3, LAYOUT => 'rows'")
        self.assertEqual([row[2] for row in rows], ["note", "p", "q", "s"])

    def test_series_share_an_axis(self):
        self.table("time,a,b", zip(range(5), [0, 9, 0, 0, 0], [0, 0, 0, 7, 0]))
        self.assertEqual(
            self.sample("LTTB", "N => 3, LAYOUT => 'rows'")[1:],
            [[at(0), "0", "0"], [at(1), "9", "0"], [at(3), "0", "7"], [at(4), "0", "0"]],
        )


class UserCasesOnWorkers(UserCases):
    flags = WORKERS


class Layouts(ChartTest):
    def test_long_widens_only_mixed_numbers(self):
        self.table("time,k,big,v", [(0, "x", 2**53 + 1, 0.5)])
        header, *rows = self.sample("LTTB", "N => 3, LAYOUT => 'LONG'", "'t.csv' PARTITION BY k")
        self.assertEqual(header, ["k", "series", "time", "value"])
        self.assertEqual([(r[1], float(r[3])) for r in rows], [("big", 2**53), ("v", 0.5)])
        rows = self.sample("LTTB", "N => 3, LAYOUT => 'long'", "(SELECT time, big FROM 't.csv')")
        self.assertEqual(rows[1], ["big", at(0), str(2**53 + 1)])

    def test_gaps_on_dates_and_integers(self):
        for first, last, gap, middle in [
            ("2026-01-01", "2026-02-01", "1w", "2026-01-08"),
            (str(-(2**63)), str(2**63 - 1), str(2**63 - 1), "-1"),
        ]:
            self.write("t.csv", f"v,time\n1,{first}\n2,{last}\n")
            self.assertEqual(
                self.sample("M4", f"WIDTH => 9, LAYOUT => 'rows', GAP => {gap}"),
                [["v", "time"], ["1", first], ["", middle], ["2", last]],
            )

    def test_width_divides_each_partitions_own_span(self):
        rows = [(t, "a", 1) for t in (0, 2, 3, 9, 10)] + [(70, "b", 1), (70, "b", 2)]
        self.table("time,k,v", rows + [(0, "c", None), (9, "c", 1)])
        header, *rows = self.sample("M4", "WIDTH => 4", "'t.csv' PARTITION BY k")
        self.assertEqual(header, ["window_index", "k", "v_time", "v"])
        self.assertEqual([r[1] + r[0] for r in rows], "a0 a0 a1 a3 a3 b0 b0 c3".split())


def pixels(points, width, height):
    """A line chart that fills the picture, drawn with one-pixel lines between pixel centres."""
    first, last = points[0][0], points[-1][0]
    low, high = min(v for _, v in points), max(v for _, v in points)
    corners = [
        (
            min(width - 1, int(t - first) * width // int(last - first)),
            int((v - low) / (high - low) * (height - 1)),
        )
        for t, v in points
    ]
    lit = set(corners)
    for (x0, y0), (x1, y1) in zip(corners, corners[1:]):
        steps = max(abs(x1 - x0), abs(y1 - y0))
        lit.update(
            (x0 + round((x1 - x0) * i / steps), y0 + round((y1 - y0) * i / steps))
            for i in range(steps)
        )
    return lit


class Pixels(ChartTest):
    def test_m4_draws_the_same_pixels_as_the_whole_series(self):
        chance, time, value, series = random.Random(4), 0, 0.0, []
        for _ in range(60_000):
            time += chance.choice([1, 1, 2, 5]) + 4000 * (chance.random() < 0.0002)
            value += chance.gauss(0, 1)
            series.append((time, value + 150 * (chance.random() < 0.001)))
        for width in (97, 640):
            picture = pixels(series, width, 300)
            sample = self.points("M4", f"WIDTH => {width}", series)
            self.assertLessEqual(len(sample), 4 * width)
            self.assertEqual(pixels(sample, width, 300), picture)
        others = self.points("LTTB", f"N => {len(sample)}", series)
        self.assertNotEqual(pixels(others, width, 300), picture)


def nulls_last(cells):
    return [(cell is None, cell or 0) for cell in cells]


@needs_shared
class AgainstTheModel(ChartTest):
    """Rows are (time, key, a, b, note)."""

    MODES = [
        ("LTTB", "N => 9", lambda o, p: {0: o.lttb_target(p, 9)}),
        ("LTTB", "SIZE => 7, SLIDE => 2", lambda o, p: o.lttb_windows(p, 7, 2)),
        ("LTTB", "SIZE => 5s, SLIDE => 8s", lambda o, p: o.lttb_windows(p, 5, 8, 0, True)),
        ("M4", "SIZE => 25s, SLIDE => 10s", lambda o, p: o.m4_windows(p, 25, 10, 0, True)),
        ("M4", "SIZE => 20s", lambda o, p: o.m4_windows(p, 20, 20, 0, True)),
    ]

    def setUp(self):
        super().setUp()
        sys.path.append(str(SHARED / "conformance"))
        self.addCleanup(sys.path.pop)
        self.oracle = __import__("oracle")

    def line(self, model, rows, columns, gap):
        """The picked rows of one partition; a break is its time alone."""
        picked = set()
        for column in columns:
            points = [(row[0], row[column]) for row in rows]
            numbers = {id(point): i for i, point in enumerate(points)}
            picks = model(self.oracle, points).values()
            picked.update(numbers[id(point)] for window in picks for point in window)
        valued = [i for i, row in enumerate(rows) if any(row[c] is not None for c in columns)]
        gaps = [(i, j) for i, j in zip(valued, valued[1:]) if gap and rows[j][0] - rows[i][0] > gap]
        for i in sorted(picked.union(*gaps)):
            yield rows[i]
            if i in dict(gaps):
                yield (rows[i][0] + gap, rows[i][1], None, None, None)

    def check(self, rows, mode, gap, flags):
        function, arguments, model = mode
        arguments += f", GAP => {gap}s" if gap else ""
        rows = sorted(rows, key=lambda r: (r[0], nulls_last(r[2:4]), r[4]))
        partitions = [[row for row in rows if row[1] == key] for key in "xyz"]

        expected = [row for part in partitions for row in self.line(model, part, (2, 3), gap)]
        actual = self.sample(
            function, arguments + ", LAYOUT => 'rows'", "'t.csv' PARTITION BY k", flags
        )
        self.assertEqual(
            [(seconds_of(t), k, number(a), number(b), n or None) for t, k, a, b, n in actual[1:]],
            expected,
        )

        expected = [
            (row[1], name, row[0], row[column])
            for part in partitions
            for name, column in (("a", 2), ("b", 3))
            for row in self.line(model, part, (column,), gap)
        ]
        data = "(SELECT time, k, a, b FROM 't.csv') PARTITION BY k"
        actual = self.sample(function, arguments + ", LAYOUT => 'long'", data, flags)
        self.assertEqual([(k, s, seconds_of(t), number(v)) for k, s, t, v in actual[1:]], expected)

    def test_random_tables(self):
        for seed in range(10 if SANITIZED else 30):
            chance = random.Random(seed)
            span = chance.choice([100, 1000, 9000])
            rows = [
                (
                    chance.randrange(span) - 50,
                    chance.choice("xxxxyz"),
                    chance.choice([None, 0.1, 0.2, 0.3, 7.5]),
                    chance.choice([None, None, 1, 2, 3]),
                    chance.choice(["p", "q", "a note of some length"]),
                )
                for _ in range(chance.choice([60, 2500]))
            ]
            self.table("time,k,a,b,note", rows)
            with self.subTest(seed=seed):
                flags = WORKERS if seed % 3 == 0 else ()
                self.check(rows, self.MODES[seed % 5], chance.choice([0, 0, 2, 15]), flags)
