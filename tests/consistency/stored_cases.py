"""Seeded tables of many pages, loaded in parts, with calls that can use their statistics."""

import itertools
import math

from consistency.cases import EPOCH, KEYS, MILLISECOND, SPECIALS, Case, to_real, value_maker


def long_value_maker(chance, sql_type):
    """Adds shapes that span pages, and long runs of NULL, NaN or an infinity."""
    make = value_maker(chance, sql_type)
    is_float = sql_type in ("DOUBLE", "REAL")
    if sql_type != "STRING" and chance.random() < 0.6:
        walk = itertools.accumulate(iter(lambda: chance.gauss(0, 1), None))
        shape = chance.choice([
            lambda t: next(walk), lambda t: round(next(walk), 2), lambda t: t // 3000 % 3 * 0.1,
            lambda t: math.sin(t / 9000) * 1000, lambda t: 1e9 + t * t / 1e9,
            lambda t: chance.choice([0.0, -0.0]) if t % 5000 < 4000 else 0.0,
            lambda t: next(walk) * 10.0 ** -(t // 1500 % 3 * 15)])
        convert = {"DOUBLE": float, "REAL": to_real}.get(sql_type, round)

        def make(time):
            return convert(shape(time))
    hole = chance.choice([None, *SPECIALS[:3]] if is_float else [None])
    period = chance.choice([7000, 20_000, 10**9])
    return lambda time: hole if time % period > period - 3500 and period < 10**9 else make(time)


class StoredCase(Case):
    def make_rows(self, count):
        chance = self.chance
        keys = [tuple(chance.choice(KEYS[kind]) for kind in self.key_types)
                for _ in range(chance.choice([1, 2, 3]))]
        makers = [long_value_maker(chance, kind) for kind in self.value_types]
        steps = chance.choice([[1], [1], [1, 2], [0, 1], [0] * 9 + [9], [1] * 5000 + [4000]])
        time, self.rows = chance.randint(-500, 500), []
        for key in chance.choices(keys, k=self.row_count):
            time += chance.choice(steps)
            self.rows.append((*key, time, *(make(time) for make in makers)))
        self.span = (self.rows[0][len(self.keys)], time)

    def __init__(self, seed, row_count):
        self.row_count = row_count
        super().__init__(seed)

    def definition(self):
        order = f"ORDER BY ({', '.join([*self.keys, 'time'])})"
        clauses = [order, order, f"PARTITION BY RANGE (time) EVERY (INTERVAL '15 s') {order}"]
        clauses.append("PARTITION BY RANGE (time) EVERY (20s) SUBPARTITION BY RANGE (time) (START "
                       f"('{EPOCH}') EXCLUSIVE END ('1970-01-01 00:00:09') EVERY (5s), "
                       f"START ('1970-01-01 00:00:14'), DEFAULT SUBPARTITION rest) {order}")
        clauses.append(f"DISTRIBUTED BY (k0) {order}" if self.keys else "")
        return f"CREATE TABLE t ({self.columns}) {self.chance.choice(clauses)}"

    def loads(self):
        """The rows as CSV texts: one after another, or overlapping, and perhaps some late ones."""
        chance, count = self.chance, len(self.rows)
        cuts = sorted(chance.randrange(count) for _ in range(chance.randrange(3)))
        blur = chance.choice([0, 0, 40, count // 10])
        late_share = chance.choice([0, 0, 5 / count, 300 / count])
        loads = [[] for _ in range(len(cuts) + 2)]
        for number, row in enumerate(self.rows):
            place = number + chance.random() * blur
            is_late = chance.random() < late_share
            loads[-1 if is_late else sum(cut <= place for cut in cuts)].append(self.line(row))
        chance.shuffle(loads)
        header = ",".join([*self.keys, "time", *self.values]) + "\n"
        return [header + "".join(lines) for lines in loads]

    def some_filter(self):
        chance = self.chance
        low, high = (f"TIMESTAMP '{EPOCH + MILLISECOND * time}'"
                     for time in sorted(chance.randint(*self.span) for _ in range(2)))
        tests = [chance.choice(["true", "true", f"time >= {low} AND time < {high}", f"time > {low}",
                                f"time BETWEEN {low} AND {high}", f"NOT time > {high}"])]
        others = [f"time <> {low}", f"time = {low}", "v0 IS NOT NULL", "time IS NOT NULL"]
        for key, kind in zip(self.keys, self.key_types):
            middle = "'d'" if kind == "STRING" else 0
            others += [f"{key} IS NOT NULL", f"{key} >= {middle}", f"{key} = {middle}",
                       f"({key} < {middle} OR {key} IS NULL)"]
        return " AND ".join(tests + chance.sample(others, chance.random() < 0.3))

    def some_call(self):
        chance = self.chance
        values = chance.sample(self.values, chance.randint(1, len(self.values)))
        texts = [self.value_types[self.values.index(name)] == "STRING" for name in values]
        keys = self.keys if chance.random() < 0.9 else self.keys[1:]
        data = (f"DATA => (SELECT {', '.join([*keys, *values, 'time'])} FROM t "
                f"WHERE {self.some_filter()})"
                + (f" PARTITION BY ({', '.join(keys)})" if keys else "") + ", TIMECOL => 'time'")
        size = chance.choice([150, 2500, 6000, 6000, 20_000])
        if chance.random() < 0.15:
            tail = chance.choice([f"PERIOD => {size // 9}ms", "PERIOD => 0", f"ROWS => {size // 4}",
                                  "ROWS => 1"])
            return f"SELECT * FROM MOST_RECENT({data}, {tail})"
        function = "M4" if any(texts) else chance.choice(["LTTB", "LTTB", "M4"])
        count = "N" if function == "LTTB" else "WIDTH"
        slide = chance.choice([size, size, size // 3, size * 2])
        mode = chance.choice([f"{count} => {chance.choice([3, 4, 5, 7, 12, 100])}"] * 2 + [
            f"SIZE => {size}ms, SLIDE => {slide}ms", f"SIZE => {size}, SLIDE => {slide}"])
        layouts = ["rows"] * (not all(texts)) + ["long"] * (len(set(texts)) == 1)
        if chance.random() < 0.5:
            mode += f", LAYOUT => '{chance.choice(layouts)}'" + chance.choice(["", ", GAP => 90ms"])
        return f"SELECT * FROM {function}({data}, {mode})"
