"""DECIMAL and LARGEINT against Python's decimal and fractions."""

import decimal
import math
import operator
import random
from decimal import Decimal
from fractions import Fraction

import support

# Both sides of each change of width, and the ends.
SHAPES = [(1, 0), (1, 1), (9, 2), (10, 4), (18, 0), (18, 9), (19, 3), (38, 0), (38, 19), (39, 5),
          (60, 30), (76, 0), (76, 38), (76, 76)]
LARGE = 2 ** 127
CLUSTER = ("--workers", 2, "--verify")
EXACT = decimal.Context(prec=400, rounding=decimal.ROUND_HALF_UP)


def name_of(shape):
    return "DECIMAL(%d,%d)" % shape


def spell(value, scale, rounding=decimal.ROUND_HALF_UP):
    value = Fraction(value)
    near = EXACT.divide(Decimal(value.numerator), Decimal(value.denominator))
    rounded = near.quantize(Decimal(1).scaleb(-scale), rounding, EXACT)
    return f"{rounded if rounded else rounded.copy_abs():f}"


def fits(value, precision, scale):
    return abs(Fraction(spell(value, scale))) < 10 ** (precision - scale)


def values_of(rng, shape, count):
    precision, scale = shape
    most = 10 ** precision - 1
    edges = [0, 1, 5, most, most // 2 + 1]
    edges += [2 ** bits + step for bits in (31, 53, 63, 64, 127, 128) for step in (-1, 0)
              if 2 ** bits < most]
    return [Fraction(rng.choice((-1, 1)) * (rng.choice(edges) if rng.random() < 0.4 else
                                            rng.randrange(10 ** rng.randint(1, precision))),
                     10 ** scale) for _ in range(count)]


def remainder(a, b):
    return a - b * math.trunc(Fraction(a) / b)


class Decimals(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.rng = random.Random(5)

    def select(self, items, types, rows, *flags, clauses=""):
        """Rows are text for the columns a, b."""
        names = "ab"[:len(types)]
        self.write("t.csv", "".join(",".join(row) + "\n" for row in [names, *rows]))
        columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, types))
        return self.query(f"CREATE EXTERNAL TABLE t ({columns}) LOCATION 't.csv' "
                          f"WITH (decimal => '.'); SELECT {items} FROM t {clauses}", *flags)[1:]

    def pairs_of_shapes(self):
        pairs = [(shape, shape) for shape in SHAPES]
        pairs += [tuple(self.rng.sample(SHAPES, 2)) for _ in range(40)]
        return pairs[::6 if support.SANITIZED else 1]

    def test_arithmetic_and_comparison_are_exact(self):
        comparisons = {"<": operator.lt, "=": operator.eq, ">=": operator.ge}
        for number, (left, right) in enumerate(self.pairs_of_shapes()):
            scale = max(left[1], right[1])
            signs = {"+": (operator.add, scale), "-": (operator.sub, scale),
                     "*": (operator.mul, left[1] + right[1]), "%": (remainder, scale),
                     "/": (operator.truediv, max(scale, 16))}
            pairs = list(zip(values_of(self.rng, left, 150), values_of(self.rng, right, 150)))
            flags = CLUSTER if number % 9 == 0 else ()

            def select(items, chosen):
                return self.select(items, [name_of(left), name_of(right)],
                                   [(spell(a, left[1]), spell(b, right[1])) for a, b in chosen],
                                   *flags)

            with self.subTest(left=left, right=right):
                self.assertEqual(
                    select(", ".join(f"a {sign} b" for sign in comparisons), pairs),
                    [[str(test(*pair)).lower() for test in comparisons.values()] for pair in pairs])
                for sign, (compute, places) in signs.items():
                    if places > 76:
                        continue
                    chosen = [(a, b) for a, b in pairs
                              if (b or sign in "+-*") and fits(compute(a, b), 76, places)]
                    self.assertEqual(select(f"a {sign} b", chosen),
                                     [[spell(compute(*pair), places)] for pair in chosen], sign)

    def test_casts_between_decimals_round_halves_away_from_zero(self):
        for source, target in self.pairs_of_shapes():
            values = values_of(self.rng, source, 100)
            good = [value for value in values if fits(value, *target)]
            with self.subTest(source=source, target=target):
                self.assertEqual(
                    self.select(f"a::{name_of(target)}, a::text::{name_of(target)}",
                                [name_of(source)], [[spell(value, source[1])] for value in good]),
                    [[spell(value, target[1])] * 2 for value in good])
                for value in sorted(set(values) - set(good), key=abs)[:1]:
                    sql = f"SELECT {spell(value, source[1])}::{name_of(source)}::{name_of(target)}"
                    self.assertIn("out of range", self.refuse("query", sql))

    def test_rounding_order_and_doubles(self):
        for number, shape in enumerate(SHAPES):
            precision, scale = shape
            values = [value for value in values_of(self.rng, shape, 300)
                      if fits(abs(value) + 10, 76, 1)]
            rows = self.select(
                "a, -a, abs(a), round(a), floor(a), ceil(a), trunc(a), round(a, 1), trunc(a, 1), "
                "round(a, -1), a::double", [name_of(shape)], [[spell(a, scale)] for a in values],
                *(CLUSTER if number % 4 == 0 else ()), clauses="ORDER BY 1")
            with self.subTest(shape):
                self.assertEqual(
                    [[*row[:-1], float(row[-1])] for row in rows],
                    [[spell(a, scale), spell(-a, scale), spell(abs(a), scale), spell(a, 0),
                      str(math.floor(a)), str(math.ceil(a)), str(math.trunc(a)), spell(a, 1),
                      spell(a, 1, decimal.ROUND_DOWN), spell(a, -1), float(a)]
                     for a in sorted(values)])

    def test_a_double_gives_its_first_15_digits(self):
        values = [self.rng.uniform(-1, 1) * 10.0 ** self.rng.randint(-45, 36) for _ in range(500)]
        self.assertEqual(
            self.select("a::decimal(76,38), a::largeint", ["DOUBLE"], [[repr(a)] for a in values]),
            [[spell(Decimal(f"{a:.14e}"), 38), str(round(a))] for a in values])

    def test_text_may_have_an_exponent_and_idle_zeros(self):
        def digits(most):
            return "".join(self.rng.choices("00459", k=self.rng.randint(0, most)))

        texts = [f"{self.rng.choice(('', '+', '-'))}{digits(30)}.{digits(50)}5"
                 f"{self.rng.choice(('', 'e0', 'E-3', 'e+7', 'e-60', 'e-999'))}"
                 for _ in range(500)]
        self.assertEqual(self.select("a::decimal(76,30)", ["STRING"], [[text] for text in texts]),
                         [[spell(Decimal(text), 30)] for text in texts])

    def test_cells_are_rounded_with_either_decimal_mark(self):
        for shape in [(4, 2), (9, 0), (18, 6), (38, 10), (38, 25)]:
            texts = [spell(value, scale) for scale in range(12)
                     for value in values_of(self.rng, (min(shape[0], 20) + scale, scale), 40)]
            for mark in ".,":
                self.write("t.csv", "a;b\n" + "".join(f"{a.replace('.', mark)};\n" for a in texts))
                table = (f"CREATE EXTERNAL TABLE t (a {name_of(shape)}) LOCATION 't.csv' "
                         f"WITH (decimal => '{mark}', skip_bad_rows => true)")
                self.assertEqual(
                    self.query(f"{table}; SELECT a FROM t")[1:],
                    [[spell(Decimal(a), shape[1])] for a in texts if fits(Decimal(a), *shape)])

    def test_large_integers_use_all_their_bits(self):
        values = [-LARGE, LARGE - 1, -1, 1] * 10
        values += [int(value) for value in values_of(self.rng, (38, 0), 200)]
        pairs = [(a, self.rng.choice(values)) for a in values]
        signs = {"+": operator.add, "-": operator.sub, "*": operator.mul, "%": remainder,
                 "/": lambda a, b: math.trunc(Fraction(a, b))}
        for sign, compute in signs.items():
            known = [(a, b) for a, b in pairs if b]
            good = sorted(pair for pair in known if -LARGE <= compute(*pair) < LARGE)
            with self.subTest(sign):
                self.assertEqual(
                    self.select(f"a {sign} b", ["LARGEINT", "INT128"],
                                [map(str, pair) for pair in reversed(good)], *CLUSTER,
                                clauses="ORDER BY a, b"),
                    [[str(compute(*pair))] for pair in good])
        for sql in (f"{LARGE - 1} + 1", f"{-LARGE} - 1", f"{-LARGE} / -1", f"abs({-LARGE})",
                    f"{2 ** 64} * {2 ** 63}", f"{LARGE}::largeint", f"{2 ** 63}::bigint"):
            self.assertIn("out of range", self.refuse("query", f"SELECT {sql}"), sql)

    def test_the_76th_digit_is_the_last(self):
        most = "9" * 76
        self.assertEqual(self.query(f"SELECT {most}::numeric - 1, -{most}::numeric + 1")[1],
                         [most[:-1] + "8", f"-{most[:-1]}8"])
        for sql in (f"{most}::numeric + 1", f"-{most}::numeric - 1", f"{most}::numeric * 2",
                    f"round({most}::numeric, -1)", f"{most}.5::decimal(76)"):
            self.assertIn("out of range", self.refuse("query", f"SELECT {sql}"), sql)
