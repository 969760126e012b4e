"""Seeded random tables and calls, with the model's answer."""

import math
import random
import struct
from datetime import datetime, timedelta
from functools import partial

from consistency import model

EPOCH = datetime(1970, 1, 1)
MILLISECOND = timedelta(milliseconds=1)
SPECIALS = [math.nan, math.inf, -math.inf, -0.0, 0.0]
KEYS = {
    "STRING": [None, "a", "A", "b,c", 'say "hi"', "two\nlines", "é", "a long device name 1",
               "a long device name 2", *(f"d{i}" for i in range(30))],
    "INTEGER": [None, *range(-20, 20)],
    "DOUBLE": [None, 1.5, -1e300, *SPECIALS],
}


def to_real(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def value_maker(chance, sql_type):
    """A function from a time to a cell. Most shapes are full of ties and near-ties."""
    if sql_type == "STRING":
        return lambda _: chance.choice(KEYS["STRING"])
    shape = chance.choice([lambda t: chance.gauss(0, 9), lambda t: 7.3, lambda t: t / 10,
                           lambda t: t // 50 % 3 * 0.1, lambda t: math.sin(t / 40) * 100,
                           lambda t: float(chance.randrange(3))])
    null_share, special_share = chance.choice([0, 0, 0.1, 0.9]), chance.choice([0, 0, 0.05, 0.7])
    scale = chance.choice([1, 1, 1, 1e300, 1e-320]) if sql_type == "DOUBLE" else 1
    base = chance.choice([0, 2**62]) if sql_type == "BIGINT" else 0

    def make(time):
        if chance.random() < null_share:
            return None
        if sql_type in ("INTEGER", "BIGINT"):
            return base + round(shape(time))
        value = chance.choice(SPECIALS) if chance.random() < special_share else shape(time) * scale
        return to_real(value) if sql_type == "REAL" else value

    return make


class Case:
    """A table `t` of (keys..., time, values...), and a call on it."""

    def __init__(self, seed, most_rows=600):
        self.chance = chance = random.Random(seed)
        self.function = chance.choice(["LTTB", "LTTB", "M4"])
        self.key_types = chance.choices(list(KEYS), k=chance.choice([0, 1, 1, 1, 2]))
        kinds = ["DOUBLE", "DOUBLE", "REAL", "INTEGER", "BIGINT"]
        self.value_types = chance.choices(kinds + ["STRING"] * (self.function == "M4"),
                                          k=chance.randint(1, 3))
        self.keys = [f"k{i}" for i in range(len(self.key_types))]
        self.values = [f"v{i}" for i in range(len(self.value_types))]
        many = chance.randint(most_rows // 4, most_rows)
        self.make_rows(chance.choice([0, 1, 2, 30] + [many] * 9))
        self.choose_arguments()

    def make_rows(self, count):
        chance = self.chance
        keys = [tuple(chance.choice(KEYS[kind]) for kind in self.key_types)
                for _ in range(chance.choice([1, 3, 40]))]
        skew = chance.choice([1, 0.3])
        weights = [skew**i for i in range(len(keys))]
        makers = [value_maker(chance, kind) for kind in self.value_types]
        steps = chance.choice([[1], [0, 1], [0, 0, 0, 5], [1] * 30 + [400]])
        time, self.rows = chance.randint(-500, 500), []
        for key in chance.choices(keys, weights, k=count):
            time += chance.choice(steps)
            self.rows.append((*key, time, *(make(time) for make in makers)))
        if chance.random() < 0.5:
            chance.shuffle(self.rows)

    def choose_arguments(self):
        chance = self.chance
        self.origin = None
        if self.function == "LTTB" and chance.random() < 0.4:
            n = chance.choice([3, 4, 10, 50])
            self.arguments, self.sampler = f"N => {n}", partial(model.lttb_to, n=n)
            return
        self.size = chance.choice([1, 3, 20, 150]) * (1 + len(self.rows) // 2000)
        self.slide = chance.choice([self.size, chance.randint(self.size // 4 + 1, self.size * 2)])
        self.arguments = f"SIZE => {self.size}, SLIDE => {self.slide}"
        if chance.random() < 0.6:
            self.origin = chance.randint(-99, 99)
            self.arguments = (f"SIZE => {self.size}ms, SLIDE => {self.slide}ms, "
                              f"ORIGIN => {self.origin}")
        by_windows = model.lttb_by if self.function == "LTTB" else model.m4_by
        self.sampler = lambda rows: by_windows(rows, self.size, self.slide, self.origin)

    @property
    def columns(self):
        names = [*self.keys, "time", *self.values]
        types = [*self.key_types, "TIMESTAMP", *self.value_types]
        return ", ".join(f"{name} {kind}" for name, kind in zip(names, types))

    def query(self, table):
        partition = f" PARTITION BY ({', '.join(self.keys)})" if self.keys else ""
        return (f"SELECT * FROM {self.function}(DATA => {table}{partition}, TIMECOL => 'time', "
                f"{self.arguments})")

    def shards(self, count):
        """The table as that many CSV texts, of which some may have no rows."""
        cuts = sorted(self.chance.choice([0, self.chance.randint(0, len(self.rows))])
                      for _ in range(count - 1))
        header = ",".join([*self.keys, "time", *self.values]) + "\n"
        return [header + "".join(map(self.line, self.rows[a:b]))
                for a, b in zip([0, *cuts], [*cuts, len(self.rows)])]

    def line(self, row):
        def cell(value):
            if isinstance(value, str):
                return '"' + value.replace('"', '""') + '"'
            return "" if value is None else str(value)

        cells = list(row)
        cells[len(self.keys)] = EPOCH + row[len(self.keys)] * MILLISECOND
        return ",".join(map(cell, cells)) + "\n"

    def expected(self):
        """The model's rows, spelled by repr so that NaN and both zeros compare by their bits."""
        for k, key, points in model.sample(self.rows, len(self.keys), self.sampler):
            window = [k]
            if self.origin is not None:
                start = self.origin + k * self.slide
                window = [start, start + self.size]
            yield list(map(repr, [*window, *key, *(cell for point in points for cell in point)]))

    def read(self, cells):
        """A row of the output in the spelling of `expected`."""
        readers = {
            "TIMESTAMP": parse_time,
            "STRING": str, "INTEGER": int, "BIGINT": int, "DOUBLE": float,
            "REAL": lambda text: to_real(float(text)),
        }
        types = ["BIGINT"] if self.origin is None else ["TIMESTAMP"] * 2
        types += self.key_types
        types += [each for kind in self.value_types for each in ("TIMESTAMP", kind)]
        assert len(cells) == len(types), cells
        return [repr(readers[kind](cell) if cell else None) for kind, cell in zip(types, cells)]


def parse_time(text):
    whole, _, fraction = text.partition(".")
    assert len(fraction) <= 3, text
    return (datetime.fromisoformat(whole) - EPOCH) // MILLISECOND + int(fraction.ljust(3, "0"))
