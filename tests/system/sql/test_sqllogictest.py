"""SQLite's sqllogictest: each query runs as written, and must give the recorded values."""

import hashlib
import re

import support

MARK = "end_of_result"


def read_records(path):
    """The statements, and for each query its text, types, way of sorting and expected lines."""
    statements, queries = [], []
    for record in path.read_text(encoding="utf-8").strip().split("\n\n"):
        head, _, body = record.strip().partition("\n")
        words = head.split()
        if words[:2] == ["statement", "ok"]:
            assert not queries or body.startswith("CREATE INDEX"), "a change follows a query"
            statements.append(body)
        elif words[0] == "query":
            sql, _, expected = body.partition("\n----")
            queries.append((sql, words[1], words[2], expected.strip().splitlines()))
    return statements, queries


def join_inserts(statements):
    """One INSERT for each run of rows that go into the same columns, since each one syncs."""
    joined, last = [], None
    for statement in statements:
        match = re.fullmatch(r"(?s)(INSERT INTO .* VALUES)(\(.*\))", statement)
        if match and match[1] == last:
            joined[-1] += ", " + match[2]
        else:
            joined.append(statement)
        last = match and match[1]
    return joined


def as_recorded(rows, sorting, expected):
    rows = [[cell or "NULL" for cell in row] for row in rows]
    values = [cell for row in (sorted(rows) if sorting == "rowsort" else rows) for cell in row]
    if sorting == "valuesort":
        values.sort()
    if len(expected) != 1 or " values hashing to " not in expected[0]:
        return values
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode()).hexdigest()
    return [f"{len(values)} values hashing to {digest}"]


@support.needs_shared
class SqlLogicTest(support.TercetTest):
    def check(self, name, count):
        statements, queries = read_records(support.SHARED / "sqllogictest" / name)
        self.assertEqual(len(queries), count)
        queries = queries[::40] if support.SANITIZED else queries
        script = "".join(f"{statement};\n" for statement in join_inserts(statements))
        script += "".join(f"{query[0]};\nSELECT 1 AS {MARK};\n" for query in queries)
        printed = self.succeed("query", "--threads", 1, stdin=script, timeout=600).stdout
        results = printed.split(f"{MARK}\n1\n")[:-1]
        self.assertEqual(len(results), len(queries))
        for (sql, types, sorting, expected), result in zip(queries, results):
            header, *rows = support.parse_csv(result)
            self.assertEqual(len(header), len(types), sql)
            self.assertEqual(as_recorded(rows, sorting, expected), expected, sql)

    def test_expressions_and_correlated_subqueries(self):
        self.check("select1.test", 1000)

    def test_the_same_with_nulls(self):
        self.check("select2.test", 1000)

    def test_set_operations_and_joins(self):
        self.check("select4.test", 2832)

    def test_joins_of_up_to_64_tables(self):
        self.check("select5.test", 732)
