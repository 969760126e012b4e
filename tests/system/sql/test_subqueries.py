"""Seeded queries with subqueries, set operations, outer joins and recursion, beside PostgreSQL."""

import itertools
import random

import postgres_support
import support

MARK = "end_of_result"
TABLES = {"a": 30, "b": 14, "c": 9, "e": 0}


class NestedQueries:
    """Every relation has the integer columns k and v. A scope is a list of aliases."""

    def __init__(self, rng):
        self.rng = rng
        self.aliases = (f"t{number}" for number in itertools.count())

    def pick(self, *choices):
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def column(self, scope):
        return f"{self.rng.choice(scope)}.{self.pick('k', 'v')}"

    def value(self, scope, depth=0):
        column = self.column(scope)
        if depth > 0 and self.rng.random() < 0.5:
            return self.pick(
                lambda: self.scalar(scope, depth - 1),
                lambda: self.scalar(scope, depth - 1),
                lambda: f"({self.condition(scope, scope, depth)})::int",
                lambda: f"CASE WHEN {column} > 2 THEN {self.scalar(scope, depth - 1)} END")
        return self.pick(column, column, column, f"{column} % 3", f"coalesce({column}, 1)")

    def scalar(self, outer, depth):
        source, scope = self.source(outer, depth)
        own, value = self.column(scope), self.value(scope + outer, depth)
        total = self.pick("count(*)", f"count(DISTINCT {own})", f"sum({own} + {value})::int",
                          f"max({own}) FILTER (WHERE {value} > 1)",
                          f"count({own}) + {self.column(outer)}")
        return self.pick(
            f"(SELECT {total} {source})", f"(SELECT {total} {source} HAVING count(*) <> 2)",
            f"(SELECT {value} {source} ORDER BY 1 {self.pick('', 'DESC')} LIMIT 1)",
            f"(SELECT {value} {source} ORDER BY 1 LIMIT 1 OFFSET 2)")

    def condition(self, left, right, depth):
        a, b, both = self.value(left), self.value(right), left + right
        sign, negation = self.pick("=", "<>", "<", "<=", ">", ">="), self.pick("", "NOT")
        row = f"({a}, {self.value(both)})"
        if depth > 0 and self.rng.random() < 0.5:
            def rows():
                return self.rows(both, depth - 1)

            return self.pick(
                lambda: f"{negation} EXISTS ({rows()})",
                lambda: f"{a} {negation} IN (SELECT v FROM ({rows()}) r)",
                lambda: f"{row} {negation} IN ({rows()})",
                lambda: f"{a} {sign} {self.pick('ANY', 'ALL')} (SELECT k FROM ({rows()}) r)",
                lambda: f"{row} {sign} (SELECT * FROM ({rows()}) r ORDER BY 1, 2 LIMIT 1)",
                lambda: f"{a} {sign} {self.scalar(both, depth - 1)}",
                lambda: f"({a} = 1 OR {self.condition(left, right, depth)})")
        return self.pick(f"{a} = {b}", f"{a} = {b}", f"{a} = {b}", f"{a} {sign} {b}",
                         f"{a} IS NOT DISTINCT FROM {b}", f"{row} {sign} ({b}, 3)",
                         f"{a} > 1 AND {b} IS NOT DISTINCT FROM {a}",
                         f"{row} {negation} IN ((1, 2), ({b}, 3), (NULL, 4))")

    def relation(self, outer, depth):
        if depth > 0 and self.rng.random() < 0.3:
            return f"({self.rows(outer, depth - 1)})"
        return self.pick("a", "a", "b", "b", "b", "c", "c", "c", "e")

    def join(self, outer, scope, depth):
        alias = next(self.aliases)
        kind = self.pick("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LATERAL", "LATERAL")
        on = self.condition(scope, [alias] + outer[:self.pick(0, 0, 1)], 0)
        if kind == "FULL JOIN":  # PostgreSQL's needs an equality
            on = f"{self.column(scope)} = {alias}.k AND {self.pick(on, 'true')}"
        elif kind == "LATERAL":
            body = self.pick(lambda: self.rows(scope + outer, depth - 1),
                             lambda: self.rows(scope + outer, depth - 1),
                             f"VALUES ({self.value(scope)}, 1), (2, {self.value(scope)})")
            return alias, (f"{self.pick('', 'LEFT')} JOIN LATERAL ({body}) {alias} (k, v) "
                           f"ON {self.pick('true', on)}")
        elif depth > 0 and self.rng.random() < 0.3:
            side = self.pick(scope, [alias])
            on += f" AND {self.condition(side, side, 1)}"
        return alias, f"{kind} {self.relation(outer, depth)} {alias} ON {on}"

    def source(self, outer, depth):
        scope = [next(self.aliases)]
        text, first = f"FROM {self.relation(outer, depth)} {scope[0]}", 0
        filters = []
        for _ in range(self.pick(0, 0, 1, 2) if depth > 0 else self.pick(0, 0, 0, depth + 1)):
            if self.rng.random() < 0.25:
                alias, first = next(self.aliases), len(scope)
                text += f", {self.relation(outer, 0)} {alias}"
                filters.append(self.condition(scope, [alias], 0))
            else:
                alias, join = self.join(outer, scope[first:], depth)
                text += " " + join
            scope.append(alias)
        if outer or self.rng.random() < 0.7:
            filters.append(self.condition(scope, outer or scope, 0 if outer else depth))
        if outer and self.rng.random() < 0.3:
            filters.append(self.condition(scope, outer + scope, depth))
        return f"{text} WHERE {' AND '.join(filters) or 'true'}", scope

    def select(self, outer, depth):
        source, scope = self.source(outer, depth)
        key, value = self.column(scope), self.value(scope + outer, depth)
        plain = f"{key} AS k, {value} AS v {source}"
        return self.pick(
            f"SELECT {plain}", f"SELECT ALL {plain}", f"SELECT DISTINCT {plain}",
            f"(SELECT {plain} ORDER BY 2 DESC, 1 LIMIT {self.pick(0, 1, 1, 3, '2 OFFSET 1')})",
            f"SELECT {key} AS k, count(*)::int AS v {source} GROUP BY 1",
            f"SELECT min({key}) AS k, count(*)::int AS v {source}",
            f"SELECT {key} AS k, generate_series(4, {self.value(scope + outer)}) AS v {source}")

    def rows(self, outer, depth):
        text = self.select(outer, depth)
        while depth >= 0 and self.rng.random() < 0.2:
            operation = self.pick("UNION", "EXCEPT", "INTERSECT")
            text += f" {operation} {self.pick('', 'ALL')} {self.select(outer, min(depth, 0))}"
        return text

    def recursion(self):
        step = self.pick(
            "UNION SELECT x.v, r.v FROM r JOIN b x ON x.k = r.k",
            "UNION SELECT (r.k + x.v) % 7, x.k FROM c x, r WHERE x.k <> r.v",
            "UNION ALL SELECT x.k, r.v + 2 FROM r LEFT JOIN c x ON x.v = r.k WHERE r.v < 6",
            "UNION ALL SELECT k, v + 1 FROM r WHERE EXISTS (SELECT 1 FROM b WHERE b.v > r.v)")
        return (f"WITH RECURSIVE r (k, v) AS (({self.rows([], 0)}) {step}) SELECT * FROM r "
                f"WHERE {self.condition(['r'], ['r'], 1)} OR k > 3")

    def query(self):
        """Very long ones are passed over: their plans may be past the limit on terms."""
        text = self.recursion() if self.rng.random() < 0.08 else self.rows([], self.pick(1, 1, 2))
        return text if len(text) < 900 else self.query()


@postgres_support.needs_postgres
class NestedAgreement(support.TercetTest):
    SEED = 17
    COUNT = 40 if support.SANITIZED else 500

    def results(self, setup, queries, flags):
        script = "".join(f"{query};\nSELECT 1 AS {MARK};\n" for query in queries)
        done = support.run("query", *flags, stdin=setup + script, cwd=self.folder, timeout=600)
        results = done.stdout.split(f"{MARK}\n1\n")[:-1]
        if done.returncode != 0:
            self.fail(f"{done.stderr}\n{flags}: {queries[len(results)]}")
        self.assertEqual(len(results), len(queries))
        return results

    def test_random_queries_agree_with_postgres_in_every_mode(self):
        rng = random.Random(self.SEED)
        files = stored = theirs = ""
        for name, count in TABLES.items():
            cells = [[rng.choice(["", *range(7)]) for _ in "kv"] for _ in range(count)]
            cells = [[k, 0 if k == v == "" else v] for k, v in cells]  # "," is a blank line
            path = self.write(f"{name}.csv", "k,v\n" + "".join(f"{k},{v}\n" for k, v in cells))
            table = f"TABLE {name} (k INT, v INT)"
            files += f"CREATE EXTERNAL {table} LOCATION '{path}';\n"
            stored += f"CREATE {table}; COPY {name} FROM '{path}';\n"
            theirs += f"CREATE {table};\n\\copy {name} FROM '{path}' CSV HEADER\n"
        maker = NestedQueries(rng)
        queries = [maker.query() for _ in range(self.COUNT)]
        with postgres_support.Postgres() as postgres:
            postgres.run(theirs)
            expected = postgres.queries(queries)
        self.assertGreater(sum(len(rows) > 1 for rows in expected), len(queries) // 2)

        plain = self.results(files, queries, ())
        for query, text, wanted in zip(queries, plain, expected):
            got = support.parse_csv(text)
            self.assertEqual((got[0], sorted(got[1:])), (wanted[0], sorted(wanted[1:])), query)
        for setup, flags, part in (
            (files, ("--threads", 1, "--memory-limit", "64MiB"), slice(0, None, 2)),
            (files, ("--workers", 3, "--verify", "--memory-limit", "64MiB"), slice(1, None, 8)),
            (stored, ("--db", "db"), slice(1, None, 2)),
            ("", ("--db", "db", "--workers", 2, "--verify"), slice(2, None, 8)),
        ):
            results = self.results(setup, queries[part], flags)
            for query, text, wanted in zip(queries[part], results, plain[part]):
                self.assertEqual(text, wanted, (flags, query))
