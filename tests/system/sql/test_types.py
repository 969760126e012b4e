"""The wide and the variable-length types in files, orders, partitions, samples and outputs."""

import csv
import io
import ipaddress
import json
import random
import re
import uuid
from decimal import Decimal
from fractions import Fraction

import support
from consistency import model

MODES = [(), ("--workers", 2, "--verify"), ("--memory-limit", "16MiB", "--threads", 1)]
AWKWARD = ["", " ", "a b", "NULL", "null", '"', "\\", "{", "}", ",", "é", "\n", "\x01", "/", "😀",
           "a text too long to lie in its cell"]


def decimal_text(unscaled, scale):
    return f"{Decimal(f'{unscaled}e-{scale}'):f}"


def array_text(elements):
    def spell(text):
        is_bare = text and text.upper() != "NULL" and not re.search(r'[\s{},"\\]', text)
        return text if is_bare else '"%s"' % re.sub(r'["\\]', r"\\\g<0>", text)

    return "{%s}" % ",".join("NULL" if each is None else spell(str(each)) for each in elements)


def jsonb_text(value):
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: (len(key.encode()), key.encode()))
        return "{%s}" % ", ".join(f"{jsonb_text(key)}: {jsonb_text(value[key])}" for key in keys)
    if isinstance(value, list):
        return "[%s]" % ", ".join(map(jsonb_text, value))
    if isinstance(value, Decimal):
        return f"{value if value else value.copy_abs():f}"
    return json.dumps(value, ensure_ascii=False)


def random_json(rng, depth):
    kind = rng.randrange(7 if depth else 4)
    if kind == 0:
        return rng.choice((None, True, False))
    if kind == 1:
        return "".join(rng.sample(AWKWARD + ["-1", "2e5", ": ", "]"], 2))
    if kind in (2, 3):
        return rng.choice((0, -0.0, 1e-7, 1.5e300, -12, 10 ** 30 + 1, rng.random()))
    parts = [random_json(rng, depth - 1) for _ in range(rng.randrange(5))]
    return parts if kind == 4 else dict(zip(rng.sample(AWKWARD, 5), parts))


def read_json(text):
    return json.loads(text, parse_float=Decimal)


def jsonb_order(value):
    if isinstance(value, dict):
        return 5, len(value), [(key.encode(), jsonb_order(part)) for key, part in value.items()]
    if isinstance(value, list):
        return 4, len(value), list(map(jsonb_order, value))
    if isinstance(value, str):
        return 1, value.encode()
    return (0,) if value is None else (3 if isinstance(value, bool) else 2, value)


def unsigned(rng, bits):
    return rng.choice((0, 2 ** bits - 1, 2 ** (bits - 1), rng.getrandbits(bits),
                       rng.getrandbits(bits) & rng.getrandbits(bits) & rng.getrandbits(bits),
                       2 ** (bits - 2) + rng.getrandbits(8)))


def signed(rng, most):
    return rng.choice((-1, 1)) * rng.choice((most, most - rng.randrange(9), rng.randrange(9),
                                             rng.randrange(most) >> rng.randrange(200)))


def nulls_last(elements):
    return [(each is None, each.encode() if isinstance(each, str) else each) for each in elements]


# For each type: a random value, its text, and a key that orders as it must.
TYPES = {
    "LARGEINT": (lambda rng: signed(rng, 2 ** 127 - 1), str, int),
    "DECIMAL(9,2)": (lambda rng: signed(rng, 10 ** 9 - 1), lambda n: decimal_text(n, 2), int),
    "DECIMAL(18,5)": (lambda rng: signed(rng, 10 ** 18 - 1), lambda n: decimal_text(n, 5), int),
    "DECIMAL(38,9)": (lambda rng: signed(rng, 10 ** 38 - 1), lambda n: decimal_text(n, 9), int),
    "DECIMAL(76,40)": (lambda rng: signed(rng, 10 ** 76 - 1), lambda n: decimal_text(n, 40), int),
    "IPV4": (lambda rng: ipaddress.IPv4Address(unsigned(rng, 32)), str, int),
    "IPV6": (lambda rng: ipaddress.IPv6Address(unsigned(rng, 128)), str, int),
    "UUID": (lambda rng: uuid.UUID(int=unsigned(rng, 128)), str, int),
    "INT[]": (lambda rng: rng.choices((None, -2 ** 31, 0, 7), k=rng.randrange(11)), array_text,
              nulls_last),
    "TEXT[]": (lambda rng: rng.choices([None, *AWKWARD], k=rng.randrange(4)), array_text,
               nulls_last),
    "JSONB": (lambda rng: jsonb_text(read_json(json.dumps(random_json(rng, 2)))), str,
              lambda text: (jsonb_order(read_json(text)), text.encode())),
}


class Types(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.rng = random.Random(11)

    def declare(self, kind, cells):
        """A table t of the times from 0, shuffled, with these cells as v."""
        rows = list(enumerate(cells))
        self.rng.shuffle(rows)
        text = io.StringIO()
        csv.writer(text).writerows([("time", "v"), *rows])
        self.write("t.csv", text.getvalue())
        return f"CREATE EXTERNAL TABLE t (time BIGINT, v {kind}) LOCATION 't.csv';"

    def each_type(self, count):
        """The type, its table, and (key, text) for each time; both None for NULL."""
        for kind, (make, spell, key) in TYPES.items():
            values = [None if self.rng.random() < 0.05 else make(self.rng) for _ in range(count)]
            cells = [(None, None) if v is None else (key(v), spell(v)) for v in values]
            yield kind, self.declare(kind, [text for _, text in cells]), cells

    def check_modes(self, sql, expected):
        for flags in MODES[:2] if support.SANITIZED else MODES:
            self.assertEqual(self.query(sql, *flags)[1:], expected, flags)

    def test_values_keep_their_text_and_their_order(self):
        for kind, table, cells in self.each_type(600):
            known = sorted(cell for cell in cells if cell[1])
            with self.subTest(kind):
                self.check_modes(f"{table} SELECT v, v::text::{kind} AS w FROM t ORDER BY v",
                                 [[text, text] for _, text in known] +
                                 [["", ""]] * (len(cells) - len(known)))
                key, text = known[len(known) // 2]
                self.assertEqual(
                    self.query(f"{table} SELECT v FROM t WHERE v >= '{text}' ORDER BY v DESC")[1:],
                    [[cell[1]] for cell in reversed(known) if cell[0] >= key])

    def test_each_value_is_one_partition(self):
        for kind, table, cells in self.each_type(300):
            times = {}
            for time in sorted(range(len(cells)), key=lambda i: (not cells[i][1], cells[i][0])):
                times.setdefault(cells[time][1] or "", []).append(time)
            with self.subTest(kind):
                self.check_modes(
                    f"{table} SELECT v, x FROM M4(DATA => (SELECT time, v, time AS x FROM t) "
                    "PARTITION BY v, TIMECOL => 'time', SIZE => 1000)",
                    [[text, str(time)] for text, own in times.items()
                     for time in sorted({own[0], own[-1]})])

    def test_m4_takes_any_type(self):
        for kind, table, cells in self.each_type(400):
            texts = sorted(cell for cell in cells if cell[1])
            places = {text: place for place, (_, text) in enumerate(texts)}
            points = [(time, places.get(text)) for time, (_, text) in enumerate(cells)]
            windows = model.m4_by(points, 25, 25, None)
            expected = [[cells[time][1]] for picks in windows.values() for time, _ in picks]
            with self.subTest(kind):
                self.check_modes(f"{table} SELECT v FROM M4(DATA => t, TIMECOL => 'time', "
                                 "SIZE => 25)", expected)
                self.check_modes(f"{table} SELECT v FROM M4(DATA => (SELECT epoch_ms(time) AS at, "
                                 "v FROM t), TIMECOL => 'at', SIZE => 25ms)", expected)

    def test_lttb_sees_the_last_digit(self):
        """Doubles cannot tell most of these points apart."""
        count = 1500
        for kind, scale, most in [("DECIMAL(9,2)", 2, 10 ** 9), ("DECIMAL(18,5)", 5, 10 ** 18),
                                  ("LARGEINT", 0, 2 ** 127), ("DECIMAL(38,9)", 9, 10 ** 38),
                                  ("DECIMAL(76,40)", 40, 10 ** 76)]:
            shapes = {
                "ripples at the top": lambda i: most - 1 - self.rng.randrange(9),
                "a ramp": lambda i: (2 * most - 9) // count * i - most + 1 + self.rng.randrange(2),
                "small": lambda i: self.rng.randrange(-99, 99),
                "both ends": lambda i: signed(self.rng, most - 1),
            }
            for number, (shape, make) in enumerate(shapes.items()):
                values = [None if self.rng.random() < 0.03 else make(i) for i in range(count)]
                table = self.declare(kind, [v if v is None else decimal_text(v, scale)
                                            for v in values])
                points = [(time, v if v is None else Fraction(v, 10 ** scale))
                          for time, v in enumerate(values)]
                for n in (4, 100):
                    with self.subTest(kind=kind, shape=shape, n=n):
                        self.assertEqual(
                            self.query(f"{table} SELECT v_time, v FROM LTTB(DATA => t, "
                                       f"TIMECOL => 'time', N => {n})", *MODES[number == 1])[1:],
                            [[str(time), decimal_text(values[time], scale)]
                             for time, _ in model.lttb_to(points, n)[0]])

    def test_other_spellings_of_addresses_and_uuids(self):
        addresses = [ipaddress.IPv6Address(unsigned(self.rng, 128)) for _ in range(50)]
        table = self.declare("IPV6", [address.exploded.upper() for address in addresses])
        self.assertEqual(self.query(f"{table} SELECT v FROM t ORDER BY time")[1:],
                         [[str(address)] for address in addresses])
        one = uuid.UUID(int=self.rng.getrandbits(128))
        table = self.declare("UUID", [one.hex, f"{{{one}}}", str(one).upper(),
                                      "-".join(re.findall("....", one.hex))])
        self.assertEqual(self.query(f"{table} SELECT v FROM t")[1:], [[str(one)]] * 4)

    def test_a_bad_cell_names_its_place_or_is_skipped(self):
        for kind, bad in [("IPV4", "1.2.3"), ("IPV4", "1.2.3.256"), ("IPV4", "01.2.3.4"),
                          ("IPV6", "1::2::3"), ("IPV6", "1.2.3.4"), ("UUID", "a" * 31),
                          ("UUID", "a" * 33), ("UUID", "a" * 32 + "-"), ("UUID", "g" * 32),
                          ("LARGEINT", "1.5"), ("LARGEINT", 2 ** 127), ("DECIMAL(3,1)", "99.95"),
                          ("DECIMAL(3,1)", "NaN"), ("INT[]", "{1,x}"), ("INT[]", "[1,{}]"),
                          ("JSONB", '{"a":1,}')]:
            table = self.declare(kind, [bad])
            with self.subTest(kind=kind, bad=bad):
                self.assertIn("t.csv, line 2", self.refuse("query", f"{table} SELECT v FROM t"))
                self.assertEqual(self.query(f"{table[:-1]} WITH (skip_bad_rows => true); "
                                            "SELECT v FROM t"), [["v"]])

    def test_jsonb_is_normalized_and_its_parts_are_found(self):
        texts = [json.dumps({"k": random_json(self.rng, 3), "\n": [random_json(self.rng, 1), 1]},
                            indent=self.rng.choice((None, 1)), ensure_ascii=self.rng.random() < 0.5)
                 for _ in range(400)]
        expected = []
        for value in map(read_json, texts):
            part = value["\n"][0]
            as_text = "" if part is None else part if isinstance(part, str) else jsonb_text(part)
            expected.append([jsonb_text(value), jsonb_text(value["k"]), as_text])
        self.check_modes(self.declare("JSONB", texts) +
                         "SELECT v, v -> 'k', v -> '\n' ->> -2 FROM t ORDER BY time", expected)

    def test_json_output_has_exact_numbers_and_real_arrays(self):
        sql = ("SELECT 1234567890123456789.0123456789::numeric AS d, IPV4 '10.0.0.1' AS ip, "
               "ARRAY[0.5, NULL, 'NaN'] AS a, ARRAY['x\"y'] AS s, '{\"k\": [1.50]}'::jsonb AS j")
        printed = self.succeed("query", "--format", "jsonl", sql).stdout
        self.assertEqual(read_json(printed),
                         {"d": Decimal("1234567890123456789.0123456789"), "ip": "10.0.0.1",
                          "a": [Decimal("0.5"), None, "NaN"], "s": ['x"y'],
                          "j": {"k": [Decimal("1.50")]}})
        self.write("t.jsonl", printed)
        self.assertEqual(self.query("CREATE EXTERNAL TABLE t (ip IPV4, a FLOAT8[], s TEXT[], "
                                    "j JSONB) LOCATION 't.jsonl'; SELECT * FROM t")[1],
                         ["10.0.0.1", "{0.5,NULL,NaN}", '{"x\\"y"}', '{"k": [1.50]}'])

    def test_tables_align_decimals_and_show_long_values_whole(self):
        numbers = ",".join(map(str, range(100)))
        lines = self.succeed("query", "--format", "table",
                             f"SELECT 1.5::numeric AS price, ARRAY[{numbers}] AS a").stdout
        self.assertEqual(lines.splitlines()[2], f"   1.5 | {{{numbers}}}")

    def test_decimals_are_drawn_and_widened_by_their_values(self):
        table = self.declare("DECIMAL(30,12)", [f"{time * time % 17}.25" for time in range(50)])
        for name, value in (("exact", "v"), ("float", "v::double AS v")):
            self.succeed("query", "--plot", f"{name}.png",
                         f"{table} SELECT time, {value} FROM t ORDER BY time")
        self.assertEqual((self.folder / "exact.png").read_bytes(),
                         (self.folder / "float.png").read_bytes())
        self.assertEqual(
            self.query(f"{table} SELECT value FROM M4(DATA => (SELECT time, v, 7 AS w FROM t "
                       "WHERE time = 2), TIMECOL => 'time', SIZE => 1, LAYOUT => 'long')")[1:],
            [["4.25"], ["7"]])
