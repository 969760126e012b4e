"""Corners of SQL where Tercet must answer as PostgreSQL does, and those where it does not."""

import re

import postgres_support
import support


def value_of(done):
    if done.returncode != 0:
        return "error"
    _, (value,) = support.parse_csv(done.stdout)
    return value


@postgres_support.needs_postgres
class Agreement(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(postgres_support.Postgres())

    def check(self, queries):
        """The same rows, in any order."""
        for sql, expected in zip(queries, self.postgres.queries(queries), strict=True):
            with self.subTest(sql):
                self.assertCountEqual(self.query(sql)[1:], expected[1:])

    def test_the_table_of_differences(self):
        table = (support.ROOT / "docs/reference/differences.md").read_text(encoding="utf-8")
        rows = [line.split("|")[2:5] for line in re.findall(r"(?m)^\| .*", table)[1:]]
        examples = [[cell.strip(" `") for cell in row] for row in rows if row[0].strip()]
        self.assertTrue(examples)
        for example, ours, theirs in examples:
            sql = f"SELECT {example}"
            with self.subTest(sql):
                self.assertNotEqual(ours, theirs)
                self.assertEqual([value_of(support.run("query", sql)),
                                  value_of(self.postgres.psql(sql))], [ours, theirs])

    def test_a_key_that_is_selected_twice(self):
        self.check([
            f"SELECT {key} AS a, {key} AS b, {key} AS c, ({key}) * 2, grouping({key}), count(*) "
            f"FROM generate_series(1, 2) g GROUP BY {sets}"
            for key in ("g", "g + 1")
            for sets in ("a, ROLLUP (b)", "b, ROLLUP (a)", "ROLLUP (b), a", f"{key}, ROLLUP (b)",
                         "ROLLUP (1, 2)", "ROLLUP (b)", "CUBE (a, b)", "a, b")
        ])

    def test_a_constant_is_null_only_where_it_is_the_key(self):
        self.check([
            f"SELECT 1 AS a, 1 AS b FROM generate_series(1, 2) GROUP BY {sets}"
            for sets in ("ROLLUP (a)", "ROLLUP (a, b)")
        ])

    def test_the_order_of_jsonb(self):
        texts = ['null', 'true', 'false', '9', '10', '-9', '-10', '0', '-0.5', '0.25', '9.99',
                 '1e30', '123456789012.5', '123456789012.25', '""', '"a"', '"a b"', '"a\\n"', '"é"',
                 '"10"', '[9]', '[10]', '[1, 1]', '[[]]', '[null]', '{}', '{"b": 9}', '{"b": 10}',
                 '{"aa": 1}', '{"b": 1, "aa": 1}', '{"c": 1, "aa": 0}']
        rows = ", ".join(f"('{text}'::jsonb)" for text in texts)
        self.check([
            f"SELECT array_agg(j ORDER BY j) FROM (VALUES {rows}) t (j)",
            f"WITH t (j) AS (VALUES {rows}) "
            "SELECT a.j, count(*) FROM t a JOIN t b ON a.j > b.j GROUP BY a.j",
        ])


class NothingIsPassedOver(support.TercetTest):
    def test_isnull_is_no_alias(self):
        for word in ("ISNULL", "NOTNULL"):
            self.assertIn(word, self.refuse("query", f"SELECT 1 {word}"))
            self.assertEqual(self.query(f"SELECT {word} FROM (SELECT 1 AS {word})")[1], ["1"])
