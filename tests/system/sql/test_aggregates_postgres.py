"""Seeded random aggregate queries give PostgreSQL's answers, in one process and on workers."""

import math
import random
from datetime import datetime, timedelta

import postgres_support
import support

QUERIES = 30 if support.SANITIZED else 250
COLUMNS = ("id INT, small INT, word TEXT, flag BOOLEAN, x DOUBLE PRECISION, price DECIMAL(9,2), "
           "big BIGINT, ts TIMESTAMP")
NUMBERS = ["small", "x", "price", "big", "small * 3 - 1", "abs(x)", "length(word)",
           "coalesce(small, 7)", "nullif(small, 2)", "trunc(x)", "sign(x)",
           "octet_length(word) - char_length(word)", "width_bucket(x, 300, -212, 16)"]
OTHERS = ["word", "ts", "date(ts)", "upper(word)", "concat(word, '-', small)", "reverse(word)",
          "lpad(word, small + 2, 'äb')", "rpad(word, 3) || repeat(word, small)"]
KEYS = ["small", "word", "flag", "small % 2", "id / 100", "date(ts)", "date_trunc('hour', ts)",
        "date_trunc('month', ts)", "date_bin('7 hours', ts, TIMESTAMP '2026-01-01 00:10')",
        "extract(dow FROM ts)", "x > 0", "left(word, 1)", "floor(x / 200) + 9", "price",
        "width_bucket(x, -256, 256, 4)"]
CONDITIONS = ["flag", "x > 100", "small IS NULL", "id < 0", "word LIKE 'a%'", "price < 0",
              "ts >= '2026-02-01'", "small IN (1, 2)"]
STATISTICS = ["sum", "avg", "stddev", "stddev_pop", "variance", "var_pop"]
END = "end_of_result"


def make_rows(rng):
    words = ["a", "ab", "b", "a word that is too long to lie in place", "Zed", "été"]
    for number in range(600):
        time = datetime(2026, 1, 30) + timedelta(minutes=10 * rng.randrange(600))
        cells = [rng.randrange(-2, 5), rng.choice(words), rng.choice(["true", "false"]),
                 rng.randrange(-4000, 4000) / 8, f"{rng.randrange(-9, 9) * 1.25:.2f}",
                 rng.randrange(-2**63, 2**63), time]
        yield ",".join([str(number)] + ["" if rng.random() < 0.1 else str(c) for c in cells])


def make_aggregate(rng):
    """Our spelling, and PostgreSQL's."""
    number, value = rng.choice(NUMBERS), rng.choice(NUMBERS + OTHERS)
    condition = rng.choice(CONDITIONS) if rng.random() < 0.3 else None
    only = f" FILTER (WHERE {condition})" if condition else ""
    distinct = "DISTINCT " if rng.random() < 0.3 else ""
    if rng.random() < 0.15:
        name, direction = rng.choice([("first", "ASC"), ("last", "DESC")])
        return (f"{name}({value}, ts){only}",
                f"(array_agg({value} ORDER BY ts {direction}, {value} {direction}) "
                f"FILTER (WHERE ts IS NOT NULL AND {condition or 'true'}))[1]")
    listed = rng.choice(["small", "word", "price", "ts"])
    text = rng.choice([
        "count(*)", f"count({distinct}{value})", f"{rng.choice(['min', 'max'])}({value})",
        f"{rng.choice(STATISTICS)}({distinct}{number})", f"sum({distinct}{number})",
        "sum(small * INTERVAL '1 month 2 days 7 minutes')",
        f"{rng.choice(['bool_and', 'bool_or'])}(flag)",
        rng.choice([f"array_agg({listed} ORDER BY ts DESC, id DESC)",
                    f"array_agg(DISTINCT {listed})"]),
    ]) + only
    return text, text


def make_grouping(rng, keys):
    """The items of GROUP BY, which between them name every key."""
    names = [rng.choice([key, f"k{i}", str(i + 1)]) for i, key in enumerate(keys)]
    split = rng.randrange(len(keys))
    listed = ", ".join(names[split:])
    sets = [f"({', '.join(rng.sample(names, rng.randint(0, len(names))))})" for _ in range(2)]
    return ", ".join(names[:split] + [rng.choice([
        listed, listed, f"ROLLUP({listed})", f"CUBE({listed})", f"ROLLUP(({listed}))",
        f"GROUPING SETS ({listed}, {', '.join(sets)})", f"GROUPING SETS (ROLLUP({listed}), ())",
    ])])


def make_query(rng):
    keys = rng.sample(KEYS, rng.choice([0, 1, 1, 2, 3]))
    items = [f"{key} AS k{i}" for i, key in enumerate(keys)]
    source = rng.choice(["t", "t", "(SELECT * FROM t UNION ALL SELECT * FROM t WHERE flag) u"])
    clauses = f"FROM {source}" + (f" WHERE {rng.choice(CONDITIONS)}" if rng.random() < 0.3 else "")
    order = [f"k{i}" for i in range(len(keys))]
    if keys and rng.random() < 0.1:
        return [f"SELECT DISTINCT {', '.join(items)} {clauses} ORDER BY {', '.join(order)}"] * 2
    if keys:
        items.append(f"grouping({', '.join(keys)}) AS g")
        order.append("g")
        clauses += f" GROUP BY {make_grouping(rng, keys)}"
    if rng.random() < 0.2:
        clauses += " HAVING " + rng.choice(["count(*) > 5", "min(x) < 0 OR max(id) > 300"]
                                           + [f"({key}) IS NOT NULL" for key in keys])
    clauses += f" ORDER BY {', '.join(order)}" if order else ""
    aggregates = [make_aggregate(rng) for _ in range(rng.randint(1, 4))]
    return [f"SELECT {', '.join(items + [f'{a[side]} AS a{i}' for i, a in enumerate(aggregates)])} "
            f"{clauses}" for side in (0, 1)]


def agree(ours, theirs):
    if ours == {"t": "true", "f": "false"}.get(theirs, theirs) or {ours, theirs} == {"0", "-0"}:
        return True
    try:
        if "." not in theirs and "e" not in ours + theirs:
            return False
        return math.isclose(float(ours), float(theirs), rel_tol=1e-11, abs_tol=1e-11)
    except ValueError:
        return False


@postgres_support.needs_postgres
class Agreement(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        rng = random.Random(6)
        cls.data = "id,small,word,flag,x,price,big,ts\n" + "\n".join(make_rows(rng)) + "\n"
        cls.queries, theirs = zip(*(make_query(rng) for _ in range(QUERIES)))
        with postgres_support.Postgres() as postgres:
            postgres.run(f"CREATE TABLE t ({COLUMNS});\n"
                         f"COPY t FROM STDIN (FORMAT csv, HEADER);\n{cls.data}\\.\n")
            cls.answers = postgres.queries(theirs)

    def check(self, *flags):
        self.write("t.csv", self.data)
        script = f"CREATE EXTERNAL TABLE t ({COLUMNS}) LOCATION 't.csv';\n" + "".join(
            f"{query};\nSELECT 0 AS {END};\n" for query in self.queries)
        results = self.succeed("query", *flags, stdin=script).stdout.split(f"{END}\n0\n")[:-1]
        self.assertEqual(len(results), QUERIES)
        for query, result, answer in zip(self.queries, results, self.answers):
            rows = support.parse_csv(result)
            with self.subTest(query):
                self.assertEqual([len(row) for row in rows], [len(row) for row in answer])
                for ours, theirs in zip(rows, answer):
                    self.assertTrue(all(map(agree, ours, theirs)), f"{ours} != {theirs}")

    def test_standalone(self):
        self.check()

    def test_workers(self):
        self.check("--workers", 3, "--verify")
