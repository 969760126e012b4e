"""JSON files of every form, against Python's parser, on threads and workers."""

import json
import random

import support

FORMS = {
    "lines.jsonl": lambda rows: "".join(json.dumps(row) + "\n" for row in rows),
    "crlf.jsonl": lambda rows: "\ufeff" + "\r\n".join(json.dumps(row) for row in rows),
    "array.json": lambda rows: json.dumps(rows, separators=(",", ":"), ensure_ascii=False),
    "indented.json": lambda rows: json.dumps(rows, indent=1),
    "sequence.json": lambda rows: "\n".join(json.dumps(row, indent=1) for row in rows),
}
PIECES = ['"', "\\", "},{", "]", "[", ",", "\n", "é", "\U0001f600", " ", "\\\\", "\x1f", "/"]
MANY = 60_000  # rows, which are more than a file's types and keys are settled from at once


def random_rows(count):
    rng = random.Random(7)
    for number in range(count):
        text = "x" + "".join(rng.choices(PIECES, k=rng.randrange(9)))
        members = [("n", number), ('k"é', text), ("inner", {"a": [text, None, {}], "b": 0.1})]
        yield dict(members[:1] + rng.sample(members[1:], rng.randrange(3)))


def numbered(count):
    return [{"n": number, "word": "filling"} for number in range(count)]


class JsonReader(support.TercetTest):
    def test_every_form_on_threads_and_workers(self):
        rows = list(random_rows(20_000))
        expected = [[str(row["n"]), row.get('k"é', ""),
                     json.dumps(row["inner"], separators=(",", ":"), ensure_ascii=False)
                     if "inner" in row else ""] for row in rows]
        for name, form in FORMS.items():
            self.write(name, form(rows).encode())
            for flags in ("--threads", 2, "--memory-limit", "16MiB"), ("--workers", 3):
                with self.subTest(name, flags=flags):
                    found = self.query(f'SELECT n, "k""é", "inner" FROM \'{name}\'', *flags)[1:]
                    self.assertEqual(len(found), len(expected))
                    for pair in zip(found, expected):
                        self.assertEqual(*pair)

    def test_a_key_that_comes_late_is_a_column(self):
        rows = numbered(MANY)
        rows[MANY // 3]["late"] = 5
        rows[-1]["last"] = True
        for name in "lines.jsonl", "array.json":
            self.write(name, FORMS[name](rows))
            for flags in (), ("--workers", 2):
                with self.subTest(name, flags=flags):
                    self.assertEqual(self.query(f"SELECT sum(late) FROM '{name}'", *flags)[1],
                                     ["5"])
                    self.assertEqual(
                        self.query(f"SELECT * FROM '{name}' WHERE n = 0", *flags),
                        [["n", "word", "late", "last"], ["0", "filling", "", ""]])
            for column, total in ("late", 5), ("n", sum(range(MANY))):
                self.assertEqual(self.query(f"CREATE EXTERNAL TABLE t ({column} INT) LOCATION "
                                            f"'{name}'; SELECT sum({column}) FROM t")[1],
                                 [str(total)])
            self.assertIn('has a column "late"', self.refuse(
                "query", f"CREATE TABLE t (n INT, word TEXT); COPY t FROM '{name}'"))

    def test_a_short_command_finds_a_late_key(self):
        rows = [{"time": 1_700_000_000 + row["n"], **row} for row in numbered(MANY)]
        rows[-1]["late"] = 123.25
        self.write("t.jsonl", FORMS["lines.jsonl"](rows))
        self.assertIn("123.25", self.succeed("lttb", "t.jsonl", "--columns", "late").stdout)

    def test_a_limit_on_declared_columns_does_not_read_on(self):
        for name, form in FORMS.items():
            with self.subTest(name):
                self.write(name, form(numbered(MANY)).replace("41234", "oops!").encode())
                sql = f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{name}'; SELECT n FROM t"
                self.assertEqual(self.query(sql + " LIMIT 1"), [["n"], ["0"]])
                self.assertIn("expected a value at 'oops!'", self.refuse("query", sql))

    def test_python_s_nan_and_infinity(self):
        values = [1.5, float("nan"), float("inf"), -float("inf")]
        self.write("t.jsonl", FORMS["lines.jsonl"]({"v": v, "l": [v]} for v in values))
        self.assertEqual(self.query("SELECT v + 1, l FROM 't.jsonl'")[1:],
                         [["2.5", "[1.5]"], ["NaN", "[NaN]"], ["Infinity", "[Infinity]"],
                          ["-Infinity", "[-Infinity]"]])

    def test_integers_beyond_64_bits(self):
        self.write("t.jsonl", json.dumps({"n": 2 ** 100}))
        self.assertEqual(self.query("SELECT n::largeint FROM 't.jsonl'")[1], [str(2 ** 100)])

    def test_bad_lines_are_named_or_skipped(self):
        for line in ['{"a": 01}', '{"a": 1,}', '{"a": [1}', '{"a": "x}', '{"a": "\\q"}', '{"a":',
                     '{"a": 1, "a": 2}', "[1]", '{"a": nul}', '{"a": "\\ud800"}', '{"a" 1}']:
            with self.subTest(line):
                self.write("t.jsonl", f'{{"a": 1}}\n{line}\n{{"a": 2}}\n')
                self.assertIn("t.jsonl, line 2", self.refuse("query", "SELECT * FROM 't.jsonl'"))
                self.assertEqual(
                    self.query("SELECT * FROM read_json('t.jsonl', skip_bad_rows => true)"),
                    [["a"], ["1"], ["2"]])

    def test_broken_arrays(self):
        for text in ["[", '[{"a": 1}', '[{"a": 1},', '[{"a": 1},]', '[{"a": 1},,{"a": 2}]',
                     '[{"a": 1}] 1', '[{"a": 1}],{"a": 2}', '[{"a": 1}, 2]', '[,{"a": 1}]']:
            with self.subTest(text):
                self.write("t.json", text)
                self.assertIn("could not read the JSON",
                              self.refuse("query", "SELECT * FROM 't.json'"))

    def test_a_crs_must_be_longitude_and_latitude(self):
        point = {"type": "Point", "coordinates": [1, 2]}
        feature = {"type": "Feature", "properties": {}, "geometry": point}
        collection = {"type": "FeatureCollection", "features": [feature]}
        for name in "urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326", "urn:ogc:def:crs:EPSG::3857":
            crs = {"crs": {"type": "name", "properties": {"name": name}}}
            for content in [{**crs, **collection}, {**collection, **crs}, {**feature, **crs},
                            {**feature, "geometry": {**point, **crs}}]:
                with self.subTest(content):
                    self.write("t.geojson", json.dumps(content))
                    sql = "SELECT geometry FROM 't.geojson'"
                    if name.endswith("3857"):
                        self.assertIn(f"crs is {name}", self.refuse("query", sql))
                    else:
                        self.assertEqual(self.query(sql)[1], ["POINT(1 2)"])
