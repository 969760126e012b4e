"""Files on which a wrong guess would change or lose cells without a word."""

import support


class Guesses(support.TercetTest):
    def read(self, content, select="*"):
        self.write("t.csv", content)
        return self.query(f"SELECT {select} FROM 't.csv'")

    def test_a_first_line_of_missing_values_is_a_row(self):
        self.assertEqual(self.read(b"NA,NA\n1,2\n"), [["column1", "column2"], ["", ""], ["1", "2"]])
        self.assertEqual(self.read(b"EU,NA\n1,2\n"), [["EU", "NA"], ["1", "2"]])

    def test_one_column_with_mixed_line_ends_is_refused(self):
        for content in b"x\n1\r2\r3\r", b"x\r1\n2\n3\n", b"x\n" + b"1\r" * 100000:
            self.write("t.csv", content)
            self.assertIn("others with CR", self.refuse("query", "SELECT * FROM 't.csv'"))
        self.assertEqual(self.read(b'x\n1\r\n"2\r3"\n', "count(*)")[1], ["2"])
