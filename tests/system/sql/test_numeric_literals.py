"""Literals with a point, plain NUMERIC, and decimals beside LARGEINT."""

import json
import shutil
import urllib.error
import urllib.request
from decimal import Decimal

import http_support
import postgres_support
import support

CLUSTER = ("--workers", 2, "--verify")
READINGS = """CREATE TABLE r (id INT, x REAL);
    INSERT INTO r VALUES (1, 20.1), (2, 20.2), (3, -20.1), (4, 20.3), (5, 0.1)"""


def numbers(rows):
    words = {"t": 1, "true": 1, "f": 0, "false": 0}
    return [[cell and Decimal(words.get(cell, cell)) for cell in row] for row in rows]


@postgres_support.needs_postgres
class AsInPostgres(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(postgres_support.Postgres())

    def compare(self, expressions, *flags):
        query = "SELECT %s FROM n ORDER BY i" % ", ".join(expressions)
        self.write("n.csv", "i\n0\n1\n2\n")
        ours = self.query(
            "CREATE EXTERNAL TABLE n (i INT) LOCATION 'n.csv';" + query, *flags)[1:]
        theirs = self.postgres.query(
            "WITH n (i) AS (VALUES (0), (1), (2)) " + query.replace("largeint", "numeric"))[1:]
        for own, other in zip(numbers(ours), numbers(theirs), strict=True):
            self.assertEqual(dict(zip(expressions, own)), dict(zip(expressions, other)))

    def test_a_literal_is_rounded_as_written(self):
        forms = ["round(%s)", "round(%s, 2)", "round(%s, i)", "trunc(%s, 1)", "floor(%s)",
                 "ceil(%s)", "trunc(%s)", "(%s)::int", "(%s)::smallint", "(-(%s))::bigint",
                 "round(- -(%s))", "abs(%s)::int", "round(round(%s, 2), 1)", "round(%s, 1)::int",
                 "(CASE WHEN i = 1 THEN %s WHEN i = 2 THEN 7 END)::int",
                 "round(CASE i WHEN 0 THEN %s ELSE 0.5 END)", "coalesce(nullif(i, 1), %s)::int",
                 "greatest(%s, -9)::int", "nullif(%s, 1)::int", "(ARRAY[%s, 1]::int[])[1]"]
        literals = ["2.5", "-2.5", "0.5", "1.005", "-1.005", "2.445", "25e-1", "-0.4",
                    "2.49999999999999999999", "2.99999999999999999999"]
        self.compare([form % literal for form in forms for literal in literals], *CLUSTER)
        self.compare(["9007199254740993.0::bigint", "round(1e300) = 1e300", "round(1.5, 400)",
                      "1e-300::int", "round(2.5::float8)", "2.5::float8::int",
                      "round(i + 0.5::real)", "1.00000005960464477539062500001::real = 1::real",
                      "20.1::real IN (20.1, 20.2)"])

    def test_a_decimal_beside_a_largeint_stays_a_decimal(self):
        self.compare(["3::numeric / 2::largeint", "3::largeint / 2::numeric",
                      "(i::numeric + 1::largeint) / 2", "(i::largeint * 3::decimal(5)) / 4",
                      "(7::numeric % 4::largeint) / 2", "coalesce(i::largeint, 1::numeric) / 2",
                      "greatest(i::numeric, 1::largeint) / 2", "coalesce(i::largeint, 1e1) / 2",
                      "(CASE WHEN i = 1 THEN 1::largeint ELSE 3::numeric END) / 2",
                      "(ARRAY[1::largeint, 2::numeric])[1] / 2", "i::numeric = 1::largeint"],
                     *CLUSTER)

    def test_rounding_a_plain_numeric_needs_no_more_places(self):
        self.compare(["round((i / 3::float8)::numeric, 2)", "trunc((i / 7::float8)::numeric, 12)",
                      "round((i * 4e-10::float8)::numeric, 10)", "(i / 3::float8)::numeric::int",
                      "round(0.4999999999::float8::numeric)"], *CLUSTER)

    def test_a_literal_is_assigned_as_written(self):
        script = """CREATE TABLE a (i INT, l BIGINT[]);
            INSERT INTO a VALUES (0.5, ARRAY[0.5]), (-2.5, ARRAY[-2.5, 1]);
            INSERT INTO a SELECT 2.5, ARRAY[2.5];
            INSERT INTO a (i) SELECT 4.5 UNION ALL SELECT 6.5;
            INSERT INTO a (i) SELECT * FROM (VALUES (8.5), (10.5), (20)) v;
            INSERT INTO a (i) SELECT CASE WHEN i = 1 THEN 12.5 ELSE 14.5 END FROM a WHERE i < 2;
            INSERT INTO a (i) SELECT 16.5::float8;
            SELECT * FROM a ORDER BY i"""
        self.assertEqual(self.query(script), self.postgres.query(script))


class BesideReal(support.TercetTest):
    def test_a_literal_equals_the_real_that_it_was_stored_as(self):
        cases = {"x = 20.1": "1", "20.1 = x": "1", "x = -20.1": "3", "-x = - -20.1": "3",
                 "x <> 20.1": "2345", "x > 20.1": "24", "x <= 20.1": "135", "x >= 20.3": "4",
                 "x < 20.3": "1235", "x BETWEEN 20.1 AND 20.2": "12", "x IN (20.1, 20.2, 7)": "12",
                 "x NOT IN (20.1, 0.1)": "234", "x IN (20.1, id)": "1", "20.2 IN (x, id)": "2",
                 "x = ANY (ARRAY[20.1, 0.1, 1e300])": "15", "x = ANY ('{20.2}')": "2",
                 "x IS NOT DISTINCT FROM 0.1": "5", "nullif(x, 20.3) IS NULL": "4",
                 "CASE x WHEN 20.2 THEN true END": "2", "ARRAY[x] = ARRAY[20.1]": "1",
                 "x = CASE WHEN id = 1 THEN 20.1 ELSE 20.2 END": "12", "x = round(20.14, 1)": "1",
                 "id = 1 AND 20.1 IN (SELECT x FROM r)": "1",
                 "x < 1e300 AND x > 1e-300": "1245", "x = 20.1::float8": ""}
        # With a segment for each row, the zone maps alone could lose any of them.
        self.query(READINGS + "; CREATE TABLE apart (id INT, x REAL)" + "".join(
            f"; INSERT INTO apart SELECT * FROM r WHERE id = {n}" for n in range(1, 6)),
            "--db", "d")
        for table, flags in ("r", ()), ("apart", ()), ("apart", CLUSTER):
            rows = self.query(" UNION ALL ".join(
                f"SELECT {n} AS n, id FROM {table} WHERE {case}" for n, case in enumerate(cases)),
                "--db", "d", *flags)
            found = {case: "".join(sorted(key for at, key in rows if at == str(n)))
                     for n, case in enumerate(cases)}
            self.assertEqual(found, cases)


class PlainNumeric(support.TercetTest):
    TABLE = "CREATE TABLE t (n NUMERIC, l NUMERIC[])"

    def test_no_way_in_rounds(self):
        self.write("t.csv", "n,l\n0.0000000004,\n")
        self.write("list.csv", "n,l\n1,{4e-10}\n")
        self.write("t.jsonl", '{"n": 1.00000000000000000001, "l": null}\n')
        self.query(self.TABLE + """; CREATE TABLE made AS SELECT 1.5::numeric AS n;
            CREATE STREAM s (n NUMERIC); CREATE STREAM floats (x DOUBLE);
            CREATE CONTINUOUS VIEW total AS SELECT sum(x::numeric) FROM floats""", "--db", "d")
        for statement in [
            "INSERT INTO t (n) VALUES (4e-10)", "INSERT INTO t (n) VALUES ('4e-10')",
            "INSERT INTO t (n) SELECT 4e-10::float8", "INSERT INTO t (l) VALUES (ARRAY[4e-10])",
            "INSERT INTO t (n) SELECT 4e-10::decimal(20,15)", "INSERT INTO made VALUES (1.25)",
            "COPY t FROM 't.csv'", "COPY t FROM 'list.csv'", "COPY t FROM 't.jsonl'",
            "INSERT INTO s VALUES (4e-10)", "INSERT INTO floats VALUES (4e-10)",
            "CREATE EXTERNAL TABLE e (n NUMERIC, l TEXT) LOCATION 't.csv'; SELECT n FROM e",
            "SELECT n::numeric FROM 't.csv'", "SELECT n::text::numeric FROM 't.csv'",
            "SELECT '4e-10'::jsonb::numeric", "SELECT '{4e-10}'::numeric[]",
            "SELECT sum(n::decimal(38,9)), sum(n::numeric) FROM 't.csv'",
        ]:
            for flags in (), ("--workers", 2):
                with self.subTest(statement, flags=flags):
                    said = self.refuse("query", "--db", "d", *flags, statement)
                    self.assertIn("DECIMAL(p,s)", said)
        self.assertEqual(self.query("SELECT count(*) FROM t", "--db", "d")[1], ["0"])

    def test_what_fits_is_kept_and_a_declared_scale_rounds(self):
        self.write("t.jsonl", '{"s": "\\\\\\":,}", "l": [0.1, 2], "n": 12345678901.123456789 }\n')
        rows = self.query(self.TABLE + """; COPY t (n, l) FROM 't.jsonl';
            INSERT INTO t (n) VALUES (1.5000000000000), (0.1 + 0.2), (4e-10::decimal(38,9));
            SELECT * FROM t ORDER BY n""")
        self.assertEqual(rows[1:], [["0.000000000", ""], ["0.300000000", ""], ["1.500000000", ""],
                                    ["12345678901.123456789", "{0.100000000,2.000000000}"]])

    def test_a_float_that_will_be_rounded_may_have_any_places(self):
        self.write("f.csv", "x,y\n0.123456789012345,2.5\n0.0000000004,2.5\n")
        for sql, wanted in {
            "round(x::numeric * 100, 1) FROM 'f.csv'": ["12.3", "0.0"],
            "round(x::numeric * y::numeric, 10) FROM 'f.csv'": ["0.3086419725", "0.0000000010"],
            "round(y::numeric / x::numeric, 2) FROM 'f.csv'": ["20.25", "6250000000.00"],
            "round(sum(x::numeric), 11) FROM 'f.csv'": ["0.12345678941"],
            "(x::numeric * 100)::int FROM 'f.csv'": ["12", "0"],
            "floor(coalesce(x::numeric, 0) * 10) FROM 'f.csv'": ["1", "0"],
            "round(y::numeric, 2) FROM 'f.csv' GROUP BY y::numeric": ["2.50"],
            "round(y::numeric * 3, 1) FROM 'f.csv' GROUP BY y::numeric * 3": ["7.5"],
            "round(x::numeric, 1) FROM 'f.csv' GROUP BY x ORDER BY x": ["0.0", "0.1"],
        }.items():
            with self.subTest(sql):
                self.assertEqual([row[0] for row in self.query(f"SELECT {sql}")[1:]], wanted)

    def test_a_view_of_the_first_release_keeps_its_types(self):
        shutil.copytree(support.ROOT / "tests/formats/1-decimals/db", self.folder / "d")
        rows = self.query("INSERT INTO s VALUES (3, 4, 6e-10); SELECT * FROM v", "--db", "d")
        self.assertEqual(rows[1:], [["10", "3", "0.500000001"]])

    def test_http_does_not_round(self):
        self.query(self.TABLE, "--db", "d")
        with http_support.Server("serve", "--db", "d", "--http", "127.0.0.1:0",
                                 cwd=self.folder) as server:
            for kind, body in ("text/csv", b"n,l\n4e-10,\n"), \
                              ("application/jsonl", b'{"n": 4e-10, "l": null}'):
                request = urllib.request.Request(server.url + "v1/tables/t", body,
                                                 {"Content-Type": kind})
                with self.assertRaises(urllib.error.HTTPError) as caught:
                    urllib.request.urlopen(request)
                with caught.exception as answer:
                    self.assertIn("DECIMAL(p,s)", json.load(answer)["error"]["hint"])
