"""sin, exp, power and the like: the nearest double, whatever the processor."""

import decimal
import math
import random
import re
import subprocess
import unittest
from decimal import Decimal

import support

WITHOUT_FMA = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"}
PRECISE = decimal.Context(prec=60)


def sine(x, quarters=0):
    """Of x and so many quarter turns, by the Taylor series around 0. x may reach 40."""
    with decimal.localcontext(PRECISE):
        total, term = 0, Decimal(1)
        for n in range(200):
            total += term * (0, 1, 0, -1)[(n + quarters) % 4]
            term = term * x / (n + 1)
        return total


def direction(y, x):
    """A step of Newton's method doubles the digits of the C library's answer."""
    with decimal.localcontext(PRECISE):
        guess = Decimal(math.atan2(y, x))
        s, c = sine(guess), sine(guess, 1)
        return guess + (y * c - x * s) / (x * c + y * s)


# x is from -1 to 1, p is positive, and a is from -40 to 40.
MODELS = {
    "exp(a)": lambda x, p, a: a.exp(),
    "ln(p)": lambda x, p, a: p.ln(),
    "log10(p)": lambda x, p, a: p.log10(),
    "power(p, a)": lambda x, p, a: p ** a,
    "power(x, 7)": lambda x, p, a: x ** 7,
    "cbrt(p)": lambda x, p, a: p ** (Decimal(1) / 3),
    "sin(a)": lambda x, p, a: sine(a),
    "cos(a)": lambda x, p, a: sine(a, 1),
    "tan(a)": lambda x, p, a: sine(a) / sine(a, 1),
    "asin(x)": lambda x, p, a: direction(x, (1 - x * x).sqrt()),
    "acos(x)": lambda x, p, a: direction((1 - x * x).sqrt(), x),
    "atan(a)": lambda x, p, a: direction(a, Decimal(1)),
    "atan2(x, a)": lambda x, p, a: direction(x, a),
    "ST_Point(0, 0) <-> ST_Point(x, a)": lambda x, p, a: (x * x + a * a).sqrt(),
}


class Elementary(support.TercetTest):
    def write_rows(self, count):
        rng = random.Random(1)
        rows = [(rng.uniform(-1, 1), 10 ** rng.randint(0, 5) * rng.random(), rng.uniform(-40, 40))
                for _ in range(count)]
        self.write("t.csv", "x,p,a\n" + "".join("%r,%r,%r\n" % row for row in rows))
        return rows

    def values(self, expressions):
        return [float(cell) for cell in self.query("SELECT " + ", ".join(expressions))[1]]

    def test_results_are_the_nearest_doubles(self):
        rows = self.write_rows(200)
        results = self.query(f"SELECT {', '.join(MODELS)} FROM 't.csv'")[1:]
        with decimal.localcontext(PRECISE):
            for row, cells in zip(rows, results, strict=True):
                for (name, model), cell in zip(MODELS.items(), cells, strict=True):
                    error = abs(Decimal(float(cell)) - model(*map(Decimal, row)))
                    self.assertLess(error / Decimal(math.ulp(float(cell))), 0.501, (name, row))

    def test_exact_results_are_exact(self):
        cases = {f"power(10, {n})": float(f"1e{n}") for n in range(-300, 301, 5)}
        cases.update({f"log10(1e{n})": n for n in range(-300, 301, 7)})
        cases.update({f"power(2, {n})": math.ldexp(1, n) for n in (-1074, -1022, -1, 65, 1023)})
        cases.update({f"cbrt({n ** 3})": n for n in range(-50, 50)})
        cases.update({"power(10, 2)": 100, "power(-3, 33)": -3 ** 33, "power(16, 0.75)": 8,
                      "exp(0)": 1, "exp(1)": math.e, "ln(1)": 0, "cos(0)": 1, "acos(-1)": math.pi,
                      "4 * atan(1)": math.pi, "ST_Point(0, 0) <-> ST_Point(3, 4)": 5})
        self.assertEqual(dict(zip(cases, self.values(cases))), cases)

    def test_the_ends_of_the_range_are_as_in_c(self):
        finite = [0.0, -0.0, 5e-324, -1e-300, 1.0, -1.0, 1e22, -1e150, 1.7976931348623157e308]
        ends = finite + [math.inf, -math.inf, math.nan]
        calls = [(name, (x,)) for name in ("sin", "cos", "tan") for x in finite]
        calls += [("atan2", (y, x)) for y in ends for x in ends]
        calls += [("pow", (x, y)) for x in (-1.0, 0.5, -0.0, -math.inf, math.inf, math.nan)
                  for y in (0.0, 1.0, 2.0, 3.0, math.inf, math.nan)]
        results = self.values(
            "%s(%s)" % (name, ", ".join(f"'{x}'::float8" for x in given)) for name, given in calls)
        for (name, given), result in zip(calls, results, strict=True):
            self.assertEqual(f"{result:.13e}", f"{getattr(math, name)(*given):.13e}", (name, given))

    def test_the_processor_changes_no_bit(self):
        self.write_rows(20000)
        distance = "ST_DistanceSphere(ST_Point(a, x), ST_Point(x, a))"
        query = f"SELECT {', '.join(MODELS)}, {distance} FROM 't.csv'"
        pairs = zip(self.query(query, env=WITHOUT_FMA), self.query(query), strict=True)
        self.assertEqual(sum(one != other for one, other in pairs), 0)

    @unittest.skipIf(support.SANITIZED, "the sanitizers define and import functions of their own")
    def test_a_worker_calls_no_such_function_of_the_c_library(self):
        listing = subprocess.check_output(
            ["nm", "-D", "--undefined-only", support.TERCET.with_name("tercet-worker")], text=True)
        self.assertRegex(listing, r" pthread_create@")
        names = r"a?(sin|cos|tan)h?|sincos|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|hypot"
        self.assertEqual([name[0] for name in re.finditer(f" ({names})f?@", listing)], [])
