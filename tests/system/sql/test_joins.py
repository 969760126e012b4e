"""Joins and subqueries: against PostgreSQL, on large input, and at their limits."""

import random

import postgres_support
import support

WORKERS = ("--workers", 3, "--verify")
MODES = ((), ("--threads", 1, "--memory-limit", "16MiB"), WORKERS)
MARK = "end_of_result"


def to_csv(header, rows):
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    return "\n".join((header, *lines)) + "\n"


class RandomQueries:
    """Over tables that share the columns k and s, and each have a number of their own."""

    def __init__(self, rng):
        self.rng = rng

    def pick(self, *choices):
        return self.rng.choice(choices)

    def table(self):
        name = self.pick("a", "b", "c")
        own = f"{name}n"
        return own, self.pick(
            name, name, f"{name}_view",
            f"(SELECT * FROM {name} WHERE {own} % 3 = 0)",
            f"(SELECT k, min(s) AS s, max({own}) AS {own} FROM {name} GROUP BY k)",
            f"(SELECT * FROM {name} WHERE k < 2 UNION ALL SELECT * FROM {name} WHERE {own} > 5)",
        )

    def number(self, tables):
        alias, own = self.rng.choice(tables)
        column = f"{alias}.{self.pick('k', own)}"
        return self.pick(column, column, f"{column} % 4", f"coalesce({column}, 1)")

    def subquery(self, tables):
        outer = self.number(tables)
        return self.pick(
            f"(SELECT max(bn) FROM b WHERE k = {self.rng.randrange(9)})",
            f"(SELECT cn + {outer} FROM c x WHERE x.k = {outer} ORDER BY cn DESC LIMIT 1)",
            f"(SELECT coalesce(bn, 7) FROM b x WHERE x.k < {outer} ORDER BY x.k, bn LIMIT 1)",
            f"(SELECT n FROM (SELECT k, count(*) n FROM a GROUP BY k) x WHERE x.k = {outer})",
            f"top_of({outer})",
        )

    def condition(self, left, right):
        a, b = self.number(left), self.number(right)
        return self.pick(
            f"{a} = {b}", f"{b} = {a}", f"{a} < {b}", f"{a} > 2", f"{b} <> 3", f"{b} IS NULL",
            f"{left[-1][0]}.s = {right[0][0]}.s", f"({a} = {b} OR {b} = 1)",
            f"{a} <> 0 AND {a} + 1 = {b}", f"{a} IS NOT DISTINCT FROM {b}",
            f"{a} {self.pick('IN', 'NOT IN')} (SELECT k FROM c WHERE cn > {self.pick(3, 8, 99)})",
        )

    def conditions(self, left, right):
        return " AND ".join(self.condition(left, right) for _ in range(self.pick(1, 1, 2, 3)))

    def merging_query(self):
        (first, left), (second, right) = self.table(), self.table()
        join = self.pick("JOIN", "LEFT JOIN")
        source = self.pick(f"NATURAL {join} {right} t1", f"{join} {right} t1 USING (k)",
                           f"{join} {right} t1 USING (s, k)")
        where = self.condition([("t0", first)], [("t1", second)])
        return f"SELECT *, k + 1 AS next, t1.* FROM {left} t0 {source} WHERE {where}"

    def query(self):
        if self.rng.random() < 0.2:
            return self.merging_query()
        own, source = self.table()
        tables, source = [("t0", own)], source + " t0"
        filters, first = [], 0
        for alias in ("t1", "t2")[: self.pick(1, 2)]:
            own, table = self.table()
            join = self.pick("JOIN", "LEFT JOIN", "LEFT JOIN", "CROSS JOIN", ",")
            source += f" {join} {table} {alias}"
            if join in ("CROSS JOIN", ","):
                filters.append(self.conditions(tables, [(alias, own)]))
                first = len(tables) if join == "," else first
            else:
                source += " ON " + self.conditions(tables[first:], [(alias, own)])
            tables.append((alias, own))
        items = [self.number(tables), self.pick(self.number, self.subquery)(tables)]
        if self.rng.random() < 0.25:
            source += self.pick(
                f", generate_series(2, {self.number(tables)}) g",
                f" LEFT JOIN unnest(ARRAY[{self.number(tables[first:])}, 5]) g ON true")
            items[0] = "g"
        filters.append(self.pick("true", self.condition(tables, tables),
                                 f"{self.subquery(tables)} > {self.number(tables)}"))
        rest = f"FROM {source} WHERE {' AND '.join(filters)}"
        return self.pick(f"SELECT {items[0]} AS x, {items[1]} AS y, {tables[-1][0]}.s {rest}",
                         f"SELECT {items[1]} AS y, count(*), sum({items[0]}) {rest} GROUP BY 1")


@postgres_support.needs_postgres
class Agreement(support.TercetTest):
    def test_random_queries_agree_with_postgres(self):
        rng = random.Random(6)
        ours = theirs = shared = ""
        for name, count in (("a", 40), ("b", 14), ("c", 9)):
            rows = [(rng.choice([None, *range(7)]), rng.choice([None, "x", "a longer text here"]),
                     rng.choice([None, *range(11)]), row) for row in range(count)]
            path = self.write(f"{name}.csv", to_csv(f"k,s,{name}n,{name}_row", rows))
            key_type = "BIGINT" if name == "b" else "INT"
            columns = f"{name} (k {key_type}, s TEXT, {name}n INT, {name}_row INT)"
            ours += f"CREATE EXTERNAL TABLE {columns} LOCATION '{path}';\n"
            theirs += f"CREATE TABLE {columns};\n\\copy {name} FROM '{path}' CSV HEADER\n"
            shared += f"CREATE VIEW {name}_view AS SELECT * FROM {name} WHERE s IS NOT NULL;\n"
        shared += """CREATE FUNCTION top_of(key BIGINT) RETURNS INT STRICT LANGUAGE sql AS $$
            SELECT an FROM a WHERE k = key OR k IS NULL ORDER BY an DESC NULLS LAST $$;\n"""
        maker = RandomQueries(rng)
        queries = [maker.query() for _ in range(40 if support.SANITIZED else 400)]
        with postgres_support.Postgres() as postgres:
            postgres.run(theirs + shared)
            expected = postgres.queries(queries)
        self.assertGreater(sum(len(rows) > 1 for rows in expected), len(queries) // 2)

        for flags, count in (((), len(queries)), (WORKERS, len(queries) // 4)):
            script = "".join(f"{query}; SELECT 1 AS {MARK};\n" for query in queries[:count])
            printed = self.succeed("query", *flags, stdin=ours + shared + script).stdout
            results = [support.parse_csv(text) for text in printed.split(f"{MARK}\n1\n")[:-1]]
            self.assertEqual(len(results), count)
            for query, got, wanted in zip(queries, results, expected):
                self.assertEqual((got[0], sorted(got[1:])), (wanted[0], sorted(wanted[1:])), query)


class ManyRows(support.TercetTest):
    def setUp(self):
        super().setUp()
        rng = random.Random(7)
        self.events = [(i, rng.choice([None, rng.randrange(3000)])) for i in range(120_000)]
        # Key 5 has more matches than fit a batch.
        self.names = [(rng.randrange(2000), f"the name numbered {i}") for i in range(3000)]
        self.names += [(5, "five")] * (2000 if support.SANITIZED else 20_000)
        self.write("e.csv", to_csv("id,k", self.events))
        self.write("d.csv", to_csv("k,name", self.names))
        self.by_key = {}
        for key, name in self.names:
            self.by_key.setdefault(key, []).append(name)

    def test_rows_come_in_the_order_of_both_sides(self):
        sql = """SELECT id, name FROM 'e.csv' e LEFT JOIN 'd.csv' d
                 ON e.k = d.k AND (id + length(name)) % 3 > 0 WHERE id % 5 = 0"""
        expected = [(i, name) for i, key in self.events[::5] for name in
                    [n for n in self.by_key.get(key, ()) if (i + len(n)) % 3] or [None]]
        for flags in MODES:
            printed = self.succeed("query", *flags, sql).stdout
            self.assertTrue(printed == to_csv("id,name", expected), flags)

    def test_an_inner_join_holds_the_smaller_table(self):
        self.write("e.csv", to_csv("id,k,note", [(*row, "x" * 40) for row in self.events]))
        sql = """SELECT count(*), max(note), sum(id) FROM 'd.csv' d {} 'e.csv' e USING (k)
                 WHERE name <> 'five'"""
        ids = [i for i, key in self.events for n in self.by_key.get(key, ()) if n != "five"]
        self.assertEqual(self.query(sql.format("JOIN"), *MODES[1])[1],
                         [str(len(ids)), "x" * 40, str(sum(ids))])
        plan = self.succeed("query", "EXPLAIN " + sql.format("JOIN")).stdout
        self.assertRegex(plan, r"(?s)Scan \S*e\.csv.*Scan \S*d\.csv")

    def test_fragments_join_and_aggregate_their_own_rows(self):
        sql = """SELECT name = 'five' AS five, count(*) FROM 'e.csv' e
                 JOIN (SELECT k, min(name) AS name FROM 'd.csv' GROUP BY k) d USING (k)
                 GROUP BY 1"""
        plan = self.succeed("query", "--workers", 2, "EXPLAIN ANALYZE " + sql).stdout
        self.assertRegex(plan, r"(?s)Send to the fragments.*Stage 1: merge by k .*Stage 2: .*"
                               r"scanned \d+ rows, sent [12] .*Join by hash.*Rows from the coord")

    def test_a_late_cell_of_another_type_is_met_wherever_it_is_read(self):
        lines = [(row, 1) for row in range(300_000)]
        lines[123_457] = (123_457, 2.5)
        self.write("t.csv", to_csv("id,v", lines))
        for sql in ("SELECT (SELECT max(v) FROM 't.csv') AS x",
                    "SELECT v AS x FROM 'd.csv' d LEFT JOIN 't.csv' t ON id = k + 123452 "
                    "WHERE k = 5 LIMIT 1"):
            for flags in ((), WORKERS):
                self.assertEqual(self.query(sql, *flags), [["x"], ["2.5"]])


class Regions(support.TercetTest):
    def test_get_id_takes_the_first_box_and_a_join_the_exact_shapes(self):
        """The regions are overlapping right triangles. No point lies on an edge."""
        rng = random.Random(8)
        regions = [(rng.randrange(60), rng.randrange(60), rng.randrange(1, 20)) for _ in range(80)]
        points = [(rng.randrange(80) + 0.25, rng.randrange(80) + 0.5) for _ in range(3000)]
        self.write("p.csv", to_csv("n,x,y", [(n, *point) for n, point in enumerate(points)]))
        shapes = "".join(f"({i}, 'POLYGON(({x} {y}, {x + size} {y}, {x} {y + size}, {x} {y}))'), "
                         for i, (x, y, size) in enumerate(regions))
        setup = f"""CREATE TABLE "table" (ID int, bb geometry);
            INSERT INTO "table" VALUES {shapes} (-1, NULL);
            create or replace function get_id(pos geometry) returns int as
            $$
              select id from table where bb && pos limit 1;
            $$
             language sql strict immutable;"""
        sql = """SELECT n, get_id(ST_Point(x, y)), id
                 FROM 'p.csv' LEFT JOIN table ON ST_Contains(bb, ST_Point(x, y))"""
        expected = []
        for n, (px, py) in enumerate(points):
            boxes = [(i, px - x + py - y < size) for i, (x, y, size) in enumerate(regions)
                     if x < px < x + size and y < py < y + size]
            expected += [(n, boxes[0][0] if boxes else None, inside)
                         for inside in [i for i, is_inside in boxes if is_inside] or [None]]
        for flags in MODES:
            printed = self.succeed("query", *flags, setup + sql).stdout
            self.assertTrue(printed == to_csv("n,get_id,ID", expected), flags)
        self.assertRegex(self.succeed("query", f"{setup} EXPLAIN {sql}").stdout,
                         r"Look up the first row by index.*\n(.*\n)* *Left join by index")


class Limits(support.TercetTest):
    def test_what_cannot_be_sent_is_joined_by_the_coordinator(self):
        self.write("e.csv", "k\n7\n1999999\n0\n")
        sql = "SELECT sum(g) FROM 'e.csv' JOIN generate_series(1::BIGINT, 2000000) g ON g = k"
        done = self.succeed("query", "--workers", 2, sql)
        self.assertEqual(done.stdout, "sum\n2000006\n")
        self.assertIn("so the coordinator runs the join", done.stderr)

    def test_what_is_past_a_limit_is_refused(self):
        views = "".join(f"CREATE VIEW v{i + 1} AS SELECT a.x FROM v{i} a, v{i} b;"
                        for i in range(30))
        for sql, cause in (
            ("SELECT 1 FROM (SELECT 1) a, generate_series(1, 10000000000000) g WHERE g > 0",
             "holds in memory is larger than"),
            ("WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT * FROM r",
             "has not ended after 100000 steps"),
            ("SELECT 1 FROM (SELECT 1)" + ", (SELECT 1)" * 5000, "500 steps"),
            ("SELECT " + "(SELECT " * 300 + "1" + ")" * 300, "nested more than 200 deep"),
            ("CREATE VIEW v0 AS SELECT 1 AS x;" + views, "1000000 terms"),
        ):
            with self.subTest(cause):
                self.assertIn(cause, self.refuse("query", "--memory-limit", "64MiB", stdin=sql))


class Kept(support.TercetTest):
    def test_views_and_functions_outlast_the_command(self):
        self.query("""CREATE TABLE t (k INT); CREATE VIEW big AS SELECT k FROM t WHERE k > 1; -- x
            CREATE FUNCTION above(n INT) RETURNS INT AS 'SELECT k FROM big WHERE k > n' LANGUAGE sql
            """, "--db", "db")
        self.query("INSERT INTO t VALUES (1), (2), (3)", "--db", "db")
        self.assertEqual(self.query("SELECT k, above(k) FROM big", "--db", "db", *WORKERS)[1:],
                         [["2", "3"], ["3", ""]])
        self.query("DROP VIEW big", "--db", "db")
        self.assertIn("unknown table", self.refuse("query", "--db", "db", "SELECT * FROM big"))
