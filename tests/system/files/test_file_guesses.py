"""Files on which a wrong guess would change or lose cells without a word."""

import support


class Guesses(support.TercetTest):
    def read(self, content, select="*"):
        self.write("t.csv", content)
        return self.query(f"SELECT {select} FROM 't.csv'")

    def test_a_code_may_look_like_an_exponent(self):
        self.assertEqual(self.read("c\n007\n1E5\n010\n")[1:], [["007"], ["1E5"], ["010"]])
        many = "1E5\n12\n" * 600000
        self.assertEqual(self.read(f"c\n{many}007\n{many}{many[:70000]}", "min(c)")[1], ["007"])

    def test_padded_numbers_stay_numbers(self):
        for cells, least in ("007\n1E5\n7.5", 7), ("007\nNaN", 7), ("1E5\n12", 12):
            self.assertEqual(float(self.read(f"c\n{cells}\n", "min(c) + 0")[1][0]), least)

    def test_a_first_line_of_missing_values_is_a_row(self):
        self.assertEqual(self.read(b"NA,NA\n1,2\n"), [["column1", "column2"], ["", ""], ["1", "2"]])
        self.assertEqual(self.read(b"EU,NA\n1,2\n"), [["EU", "NA"], ["1", "2"]])

    def test_one_column_with_mixed_line_ends_is_refused(self):
        for content in b"x\n1\r2\r3\r", b"x\r1\n2\n3\n", b"x\n" + b"1\r" * 100000:
            self.write("t.csv", content)
            self.assertIn("others with CR", self.refuse("query", "SELECT * FROM 't.csv'"))
        self.assertEqual(self.read(b'x\n1\r\n"2\r3"\n', "count(*)")[1], ["2"])


class Output(support.TercetTest):
    def test_a_script_without_a_query_leaves_the_file(self):
        kept = self.write("out.csv", "x\n1\n")
        done = self.succeed("query", "-o", "out.csv", "CREATE TABLE t (x int)")
        self.assertIn("no statement is a query", done.stderr)
        self.assertEqual(kept.read_text(), "x\n1\n")
