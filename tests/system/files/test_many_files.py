"""Tables of many files: `filename`, `union_by_name`, and key=value folders."""

import gzip
import json

import cluster_support
import support

SITES = {"oslo": "oslo", "S%C3%A3o%20Paulo": "São Paulo", "__HIVE_DEFAULT_PARTITION__": ""}


class ManyFiles(cluster_support.ClusterTest):
    def write_as(self, path, names, rows):
        """In the format of the path's extension."""
        text = "".join(",".join(map(str, row)) + "\n" for row in [names, *rows])
        if path.endswith(".jsonl"):
            self.write(path, "".join(json.dumps(dict(zip(names, row))) + "\n" for row in rows))
        elif path.endswith(".parquet"):
            self.write(path, "")
            self.succeed("query", "SELECT * FROM '-'", "-o", path, stdin=text)
        else:
            self.write(path, gzip.compress(text.encode()) if path.endswith(".gz") else text)

    def write_lake(self, extension):
        """Gives its rows, in the order of their paths."""
        rows = []
        for site in sorted(SITES):
            for month in 1, 12:
                own = [[str(time), str(len(rows) + time)] for time in range(5)]
                path = f"lake/site={site}/month={month:02}/part.{extension}"
                self.write_as(path, ["time", "v"], own)
                rows += [[*row, SITES[site], str(month), path] for row in own]
        return rows

    def scanned(self, sql, *flags):
        done = self.succeed("query", "--stats", *flags, sql)
        return support.parse_csv(done.stdout)[1:], support.stats_of(done)["rows_scanned"]

    def test_folders_and_names_are_columns_that_prune_in_every_format(self):
        for extension in "csv", "csv.gz", "jsonl", "parquet":
            with self.subTest(extension):
                rows = self.write_lake(extension)
                select = f"SELECT * FROM 'lake/*/*/*.{extension}'"
                self.assertEqual(self.query(select, "--filename"),
                                 [["time", "v", "site", "month", "filename"], *rows])
                for condition, keeps, scanned in (
                        ("month > 2 AND site = 'São Paulo'",
                         lambda r: r[2:4] == ["São Paulo", "12"], 5),
                        ("site IS NULL OR month = 7", lambda r: not r[2], 10),
                        ("NOT site = 'oslo' AND time = 1",
                         lambda r: r[2] == "São Paulo" and r[0] == "1", 10),
                        ("site = 'oslo' OR time = 1", lambda r: r[2] == "oslo" or r[0] == "1", 30),
                        (f"filename = '{rows[7][4]}'", lambda r: r[4] == rows[7][4], 5),
                        ("month = 2", lambda r: False, 0)):
                    self.assertEqual(self.scanned(f"{select} WHERE {condition}", "--filename"),
                                     (list(filter(keeps, rows)), scanned), condition)
                self.assertEqual(
                    self.query(f"{select} WHERE month = 12", "--filename", "--workers", 2,
                               "--verify")[1:],
                    [row for row in rows if row[3] == "12"])

    def test_only_folders_that_tell_files_apart_are_columns_unless_asked(self):
        self.write_lake("csv")
        for source, names in (("'lake/site=oslo/*/*'", ["month"]),
                              ("'lake/site=oslo/month=01/part.csv'", []),
                              ("read_csv('lake/site=oslo/*/*', hive_partitioning => true)",
                               ["site", "month"]),
                              ("read_csv('lake/*/*/*', hive_partitioning => false)", [])):
            self.assertEqual(self.query(f"SELECT * FROM {source}")[0], ["time", "v", *names])
        self.assertEqual(self.query("SELECT month, count(*) FROM t GROUP BY 1 ORDER BY 1",
                                    "--table", "t=lake/site=oslo/month=01/part.csv",
                                    "--table", "t=lake/site=oslo/month=12/part.csv")[1:],
                         [["1", "5"], ["12", "5"]])

    def test_a_key_has_the_type_of_all_its_values_and_gives_way_to_the_files(self):
        self.write("d/day=2026-01-31/id=007/v=9/n=-5/p=5%/a.csv", "v\n1\n")
        self.write("d/day=2026-02-01/ID=7/v=9/x/p=%ff/a.csv", "v\n2\n")
        self.assertEqual([row[:2] for row in self.query("DESCRIBE 'd/*/*/*/*/*/a.csv'")[1:]],
                         [["v", "BIGINT"], ["day", "DATE"], ["id", "STRING"], ["n", "BIGINT"],
                          ["p", "STRING"]])
        self.assertEqual(self.query("SELECT * FROM 'd/*/*/*/*/*/a.csv'")[1:],
                         [["1", "2026-01-31", "007", "-5", "5%"],
                          ["2", "2026-02-01", "7", "", "%ff"]])

    def test_declared_columns_may_come_from_paths(self):
        for extension in "csv", "jsonl", "parquet":
            rows = self.write_lake(extension)
            self.assertEqual(self.query(f"""
                CREATE TABLE t (month SMALLINT, v DOUBLE, time INT, site TEXT);
                COPY t FROM 'lake/*/*/*.{extension}';
                SELECT time, v, site, month FROM t ORDER BY v""")[1:], [row[:4] for row in rows])
        self.write("own/site=a/t.csv", "site,v\nb,1\n")
        self.assertEqual(self.query("""
            CREATE EXTERNAL TABLE t (site TEXT, filename TEXT, v INT) LOCATION 'own/*/t.csv';
            SELECT * FROM t""", "--filename")[1:], [["b", "own/site=a/t.csv", "1"]])
        self.assertIn("Paulo/month=01/part.csv, column site", self.refuse("query", """
            CREATE EXTERNAL TABLE t (site INT, v INT) LOCATION 'lake/*/*/*.csv';
            SELECT * FROM t"""))

    def test_a_late_cell_still_decides_its_type(self):
        self.write("big/k=1/a.jsonl",
                   '{"v":1}\n' * 70000 + '{"v":0.5,"late":1}\n' + '{"v":1}\n' * 90000)
        self.assertEqual(self.query("SELECT * FROM 'big/*/a.jsonl' WHERE v < 1"),
                         [["v", "late", "k"], ["0.5", "1", "1"]])

    def test_files_are_united_by_name_only_if_asked(self):
        for extension, reader in ("csv", "read_csv"), ("parquet", "read_parquet"):
            self.write_as(f"u/1.{extension}", ["time", "a"], [[1, 10]])
            self.write_as(f"u/2.{extension}", ["B", "TIME"], [["x", 2]])
            self.write_as(f"u/3.{extension}", ["time", "a", "b"], [[3, 0.5, "y"]])
            for pattern in "*", "[13]":
                self.assertIn("union_by_name",
                              self.refuse("query", f"SELECT * FROM 'u/{pattern}.{extension}'"))
            sql = f"SELECT * FROM {reader}('u/*.{extension}', union_by_name => true)"
            wanted = [["time", "a", "B"], ["1", "10", ""], ["2", "", "x"], ["3", "0.5", "y"]]
            self.assertEqual(self.query(sql, "--workers", 2, "--verify"), wanted)
            self.assertEqual(self.query(sql + " WHERE a IS NULL")[1:], wanted[2:3])

    def test_shards_have_these_columns_too(self):
        for extension in "csv", "parquet":
            self.write_as(f"w0/day=1/a.{extension}", ["a"], [[1]])
            self.write_as(f"w1/day=2/a.{extension}", ["b"], [[2]])
        cluster = self.new_cluster([
            {"tables": {name: f"w{i}/*/*.{name}" for name in ("csv", "parquet")}}
            for i in range(2)]).start()
        for table in "csv", "parquet":
            self.assertEqual(self.query(f"SELECT * FROM {table} WHERE day = 2", "--union-by-name",
                                        *cluster.flags),
                             [["a", "b", "day"], ["", "2", "2"]])

    def test_by_filename_tells_apart_files_with_one_header(self):
        for name, value in ("a", 1), ("b", 2):
            self.write(f"{name}.csv", "time,v\n" + "".join(f"{i},{value}\n" for i in range(9)))
        done = self.succeed("lttb", "a.csv", "b.csv", "--by", "filename", "-n", 3)
        names, *rows = support.parse_csv(done.stdout)
        self.assertEqual([(row[names.index("filename")], row[names.index("v")]) for row in rows],
                         [("a.csv", "1")] * 3 + [("b.csv", "2")] * 3)
