"""What `tercet explore` makes of its files. test_explorer_page.py has the page."""

import subprocess

import support
from http_support import Server


class Loading(support.TercetTest):
    def explore(self, *arguments, **options):
        return Server("explore", "--spill-dir", self.folder, *arguments, cwd=self.folder, **options)

    def test_an_export_keeps_its_units_and_its_order_and_loses_its_footer(self):
        self.write("log.csv", "Logger 7\ntime,temp\n,°C\n23:59,1.5\n00:01,2.5\nMean,2\n")
        self.write("parts.csv", "year,month,day,v\n2026,3,14,1\n")
        with self.explore("log.csv", "parts.csv") as server:
            self.assertEqual(server.rows("DESCRIBE log")[1], ["temp", "DOUBLE", "unit: °C"])
            self.assertEqual(server.rows("SELECT temp FROM log ORDER BY time"), [[1.5], [2.5]])
            self.assertEqual(server.rows("SELECT time FROM parts"), [["2026-03-14"]])

    def test_files_with_the_same_columns_are_one_table_until_the_end(self):
        for name, text in {"day-01.csv": "time,v\n1,2\n", "day-02.csv": "time,v\n2,3.5\n",
                           "a/day.csv": "t,w\n5,6\n", "names.csv": "name\nx\n"}.items():
            self.write(name, text)
        with self.explore("day-01.csv", "names.csv", "day-02.csv", "a/*.csv") as server:
            self.assertEqual(sorted(server.rows("SHOW TABLES")), [["data"], ["day"], ["names"]])
            self.assertEqual(server.rows("SELECT * FROM day"), [["1", 2], ["2", 3.5]])
            self.assertIn("no column looks like a time", server.said())
            self.assertEqual(server.post("SELECT * FROM 'names.csv'").status, 403)
            self.assertEqual(len(list(self.folder.glob("tercet-*"))), 1)
        self.assertEqual(list(self.folder.glob("tercet-*")), [])

    def test_files_that_overlap_in_time_are_lines_of_their_own(self):
        def rows(seconds, *keys):
            return "".join(f"2026-01-01 00:00:{t:02},{key}1.5\n" for t in seconds for key in keys)
        files = {"a1": "time,a\n" + rows(range(0, 20, 2), ""),
                 "a2": "time,a\n" + rows(range(9, 30, 2), ""),
                 "b1": "time,b\n" + rows(range(9), ""), "b2": "time,b\n" + rows(range(9), ""),
                 "c1": "time,c\n" + rows(range(9), ""), "c2": "time,c\n" + rows(range(8, 19), ""),
                 "d1": "time,k,d\n" + rows(range(30), "x,", "y,"),
                 "d2": "time,k,d\n" + rows(range(30), "z,"),
                 "e1": "time,k,e\n" + rows(range(30), "x,", "y,"),
                 "e2": "time,k,e\n" + rows(range(20, 50), "y,"),
                 "f1": "time,filename,f\n1,own,2\n", "f2": "time,filename,f\n2,own,2\n"}
        for name, text in files.items():
            self.write(f"{name}.csv", text)
        with self.explore("b*.csv", *(f"{name}.csv" for name in files if name[0] != "b")) as server:
            self.assertEqual(
                {table: [name for name, _, _ in server.rows(f"DESCRIBE {table}")
                         if name not in ("time", table)] for table in "abcdef"},
                {"a": ["filename"], "b": ["filename"], "c": [], "d": ["k"],
                 "e": ["k", "filename"], "f": ["filename"]})
            self.assertEqual(server.rows("DESCRIBE a")[-1], ["filename", "STRING", "sort key 1"])
            self.assertEqual(server.rows("SELECT filename, count(*) FROM a GROUP BY 1 ORDER BY 1"),
                             [["a1.csv", "10"], ["a2.csv", "11"]])
            self.assertEqual(server.rows("SELECT DISTINCT filename FROM f"), [["own"]])

    def test_a_pipe_is_sorted_by_series_and_epoch_fractions_become_times(self):
        lines = [f"{1767225600.25 + second},{name},1\n" for second in range(50) for name in "ba"]
        self.write("in.csv", "ts,sensor,v\n" + "".join(lines))
        with subprocess.Popen(["cat", self.folder / "in.csv"], stdout=subprocess.PIPE) as pipe, \
                self.explore("-", stdin=pipe.stdout) as server:
            self.assertEqual(server.rows("SELECT * FROM data LIMIT 1"),
                             [["2026-01-01 00:00:00.25+00:00", "a", "1"]])

    def test_mistakes_are_refused_before_anything_is_served(self):
        self.write("a.csv", "time,v\n1,2\n3\n")
        for arguments in [], ["a.csv", "--db", "db"], ["--db", "db", "--by", "v"]:
            self.refuse("explore", *arguments, status=2)
        for arguments, cause in ([["none.csv"], "none.csv"], [["a.csv"], "line 3"],
                                 [["a.csv", "--time", "when"], "when"]):
            self.assertIn(cause, self.refuse("explore", "--spill-dir", ".", *arguments))
        self.assertEqual(list(self.folder.glob("tercet-*")), [])
