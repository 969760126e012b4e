"""Numbers that are named as markers of a missing value match by value."""

import random
from decimal import Decimal

import support

SPELLINGS = ["-9999", "-9999.0", "-9999.000", "-9999.000000000000", "-9.999e3", "-9.999E+03",
             " -9999.0", '"-9999.0"', '"-9,999.0"', "\u22129999"]


class Markers(support.TercetTest):
    def values(self, cells, na, *flags, separator=",", declared=None, **options):
        self.write("t.csv", f"n{separator}v\n" + "".join(
            f"{n}{separator}{cell}\n" for n, cell in enumerate(cells)))
        sql = (f"CREATE EXTERNAL TABLE t (v {declared}) LOCATION 't.csv'; SELECT v FROM t"
               if declared else "SELECT v FROM 't.csv'")
        return [row[0] for row in self.query(sql, f"--na={na}", *flags, **options)[1:]]

    def test_every_spelling_in_every_type_of_number(self):
        chance = random.Random(1)
        others = ["1", "-9998", "9999", "0", "-999"]
        cells = [chance.choice(chance.choice([others, others, SPELLINGS])) for _ in range(3000)]
        expected = [Decimal(cell) if cell in others else None for cell in cells]
        for declared in (None, "SMALLINT", "INT", "BIGINT", "LARGEINT", "REAL", "DOUBLE",
                         "DECIMAL(9,3)", "DECIMAL(38,12)"):
            for na, isa in ("-9999", "avx2"), ("x,-9999.0", "scalar"), ("-9.999e3", "avx2"):
                with self.subTest(declared=declared, na=na):
                    found = self.values(cells, na, declared=declared, env={"TERCET_ISA": isa})
                    self.assertTrue([Decimal(v) if v else None for v in found] == expected)

    def test_a_marker_does_not_decide_the_type(self):
        for cells, kind in ((["1", "-9999.0", "2"], "1"), (["true", "-9999.0"], "true"),
                            (["2026-01-31", "-9999.0", "-9999.00"], "2026-01-31")):
            self.assertEqual(self.values(cells, "-9999")[:2], [kind, ""])
        self.values(["9007199254740993", "-9999.0"], "-9999")
        self.assertEqual(self.query("SELECT max(v) FROM read_csv('t.csv', na => '-9999')")[1],
                         ["9007199254740993"])

    def test_beyond_the_sample_and_on_workers(self):
        cells = ["7"] * 200000
        cells[77777] = "-9999.0"
        for flags in (), ("--workers", 2):
            found = self.values(cells, "-9999", *flags)
            self.assertEqual((found.count("7"), found[77777]), (199999, ""))

    def test_zeros_infinities_and_long_fractions(self):
        self.assertEqual(self.values(["1.5", "0.0", "-0.0", "0", "1e-300"], "0"),
                         ["1.5", "", "", "", "1e-300"])
        self.assertEqual(self.values(["1.5", "Infinity", "-inf"], "inf"), ["1.5", "", "-Infinity"])
        self.assertEqual(self.values(["1.5", "-9999.8999999999996"], "-9999.9"), ["1.5", ""])
        self.assertEqual(self.values(["1.5", "-9999.900390625"], "-9999.9", declared="REAL"),
                         ["1.5", ""])

    def test_neighbours_and_text_are_kept(self):
        self.assertEqual(self.values(["9007199254740993", "+9007199254740992"], "9007199254740992"),
                         ["9007199254740993", ""])
        self.assertEqual(self.values(["0.04", "0.00"], "0", declared="DECIMAL(5,1)"), ["0.0", ""])
        near = "1.00000000000000000001"
        self.assertEqual(self.values([near, "1.0"], "1", declared="DECIMAL(30,20)"), [near, ""])
        for cells in ["a", "b", "7.0"], ["007", "8"]:
            self.assertEqual(self.values(cells, "7"), cells)

    def test_decimal_commas(self):
        cells = ["1,5", "-9999,0", "-9.999", "-9,999", "-9999,000", "-99,90"]
        self.assertEqual(self.values(cells, "-9999, -99.9", separator=";"),
                         ["1.5", "", "", "-9.999", "", ""])
        self.assertIn("'-99.9'", self.refuse("query", "--na=-99,9", "SELECT * FROM 't.csv'"))

    def test_json_and_copy(self):
        self.write("t.jsonl", '{"v": 1}\n{"v": -9999.0}\n')
        self.assertEqual(self.query("CREATE TABLE t (v INT); COPY t FROM 't.jsonl' WITH "
                                    "(na => '-9999'); SELECT count(*), count(v) FROM t")[1],
                         ["2", "1"])
