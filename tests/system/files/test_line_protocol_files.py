"""Files of line protocol as tables."""

import gzip

from cluster_support import ClusterTest

LINES = ('\ufeff# export\r\ncpu,core=1,zone=NA load=1,n=3i,ok=t,s="2026-01-01" '
         '1700000000000000000\r\n\ncpu,core=02 s="a \\"b\\"\n\\\\c",load=2 -1\nmem\\ x free=5u\n')


class Files(ClusterTest):
    def test_tags_and_fields_are_columns_of_the_types_that_they_spell(self):
        self.write("a.lp", LINES)
        self.assertEqual(self.query("SELECT * FROM 'a.lp'"), [
            ["time", "_measurement", "core", "zone", "load", "n", "ok", "s", "free"],
            ["2023-11-14 22:13:20", "cpu", "1", "NA", "1", "3", "true", "2026-01-01", ""],
            ["1969-12-31 23:59:59.999999999", "cpu", "02", "", "2", "", "", 'a "b"\n\\c', ""],
            ["", "mem x", "", "", "", "", "", "", "5"]])
        self.write("b.lp", LINES.split("\n\n")[0])
        self.assertEqual([row[1] for row in self.query("DESCRIBE SELECT * FROM 'b.lp'")[1:]],
                         "TIMESTAMP_NS STRING STRING STRING DOUBLE BIGINT BOOLEAN STRING".split())

    def test_a_precision_and_standard_input(self):
        sql = "SELECT time, v FROM read_line_protocol('-', precision => '{}')"
        self.assertEqual(self.query(sql.format("s"), stdin="t v=1.5 60")[1:],
                         [["1970-01-01 00:01:00", "1.5"]])
        self.assertIn("precision must be", self.refuse("query", sql.format("d")))

    def test_a_bad_line_is_placed_or_skipped(self):
        for line, cause in (("t v=", "has no value"), ("t,v=a v=1", 'two columns "v"'),
                            ("t time=1", 'two columns "time"'), ('t s="a', "never closed")):
            self.write("a.lp", 't s="two\nlines",v=1\n' * 20000 + f"{line}\nt v=1")
            self.assertRegex(self.refuse("query", "SELECT count(*) FROM 'a.lp'"),
                             f"(?s){cause}.*a.lp, line 40001")
        self.write("mac.lp", "t v=1 1\rt v=2 2\r")
        self.assertIn("carriage return", self.refuse("query", "SELECT * FROM 'mac.lp'"))
        done = self.succeed("query", "SELECT sum(v) FROM read_line_protocol('a.lp', "
                                     "skip_bad_rows => true)")
        self.assertRegex(done.stdout + done.stderr, r"(?s)20001\b.*skipped 1 bad row")

    def test_compressed_files_with_a_late_field_on_workers_and_into_a_table(self):
        lines = "".join(f"t,k={n % 3} v={n}i {n}\n" for n in range(30000))
        self.write("a.lp.gz", gzip.compress(f"{lines}t,k=9 late=0.5 1".encode()))
        self.write("b.lp.gz", gzip.compress(lines.encode()))
        sql = "SELECT k, sum(v), sum(late) FROM {} GROUP BY k ORDER BY k"
        expected = [[str(k), str(2 * sum(range(k, 30000, 3))), ""] for k in range(3)]
        expected.append(["9", "", "0.5"])
        files = f"'{self.folder}/*.lp.gz'"
        self.assertEqual(self.query(sql.format(files), "--workers", 2)[1:], expected)
        self.assertEqual(self.query(
            "CREATE TABLE t (time TIMESTAMP_NS, _measurement TEXT, k INT, v BIGINT, late REAL);"
            f"COPY t FROM {files}; {sql.format('t')}")[1:], expected)
