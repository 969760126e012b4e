"""DELETE, UPDATE and TRUNCATE: what they read and write, and what they refuse."""

import shutil

import support

DAYS, DEVICES, DAY_ROWS = 5, 4, 5000
TABLE = f"""
    CREATE TABLE t (day INT, device INT, n INT, v DOUBLE) DISTRIBUTED BY (device) SHARDS 4
    PARTITION BY RANGE (day) EVERY (1) ORDER BY (device, n);
    INSERT INTO t SELECT i / {DEVICES * DAY_ROWS}, i % {DEVICES}, i, i
    FROM generate_series(0, {DAYS * DEVICES * DAY_ROWS - 1}) AS i"""


class Changes(support.TercetTest):
    def sql(self, text, *flags):
        return self.query(text, "--db", "db", *flags)[1:]

    def stats(self, text):
        return support.stats_of(self.succeed("query", "--db", "db", "--stats", text))

    def files(self):
        return {path.name for path in (self.folder / "db/segments").iterdir()}

    def test_whole_partitions_go_without_being_read_or_written(self):
        self.sql(TABLE)
        before = self.files()
        for sql in "DELETE FROM t WHERE day < 2", "BEGIN; DELETE FROM t WHERE day = 4; COMMIT":
            self.assertEqual(self.stats(sql)["pages_read"], 0)
        self.assertLessEqual(self.files(), before)
        self.assertEqual(self.sql("SELECT min(day), max(day), count(*) FROM t"),
                         [["2", "3", str(2 * DEVICES * DAY_ROWS)]])
        for sql in "DELETE FROM t", "TRUNCATE t":
            self.sql(f"DROP TABLE t; {TABLE}")
            self.assertEqual((self.stats(sql)["pages_read"], self.files()), (0, set()))

    def test_a_correction_reads_only_its_segment(self):
        self.sql(TABLE)
        whole = self.stats("SELECT sum(day + device + n + v) FROM t")["pages_read"]
        read = self.stats("UPDATE t SET v = -1 WHERE day = 3 AND device = 1 AND n % 8 = 1")
        self.assertLess(read["pages_read"], whole / 3)
        self.assertEqual(self.sql("SELECT count(*) FROM t WHERE v < 0"), [[str(DAY_ROWS // 2)]])

    def test_values_are_changed_in_place_with_their_statistics(self):
        """CHECK TABLE compares the zone maps and the page statistics with the rows."""
        self.sql("CREATE TABLE t (k INT, time INT, v DOUBLE, w INT NOT NULL) ORDER BY (k, time);"
                 "INSERT INTO t SELECT i % 3, i / 900, i, 0 FROM generate_series(0, 29999) AS i")
        order = "SELECT k, time FROM t"
        before = self.sql(order)
        for assignments, where, total in [
            ("v = NULL", "k = 1 AND time = 10", 449985000 - 2834850),
            ("v = 1, w = w + 1", "v IS NULL OR v = 29999", 449985000 - 2834850 + 300 - 29998),
            ("v = s.n", "s.n = t.w", 449985000 - 2834850 + 300 - 29998),
        ]:
            others = "FROM (VALUES (1), (1)) s(n)" if "s." in where else ""
            self.sql(f"UPDATE t SET {assignments} {others} WHERE {where}; CHECK TABLE t")
            self.assertEqual(self.sql("SELECT sum(v) FROM t"), [[str(total)]])
        self.assertIn("NOT NULL", self.refuse("query", "--db", "db", "UPDATE t SET w = NULL"))
        self.assertEqual(self.sql(order), before)

    def test_zone_maps_forget_dead_rows(self):
        self.sql(f"{TABLE}; DELETE FROM t WHERE v < 10; UPDATE t SET v = 20 WHERE v > 99000")
        done = self.succeed("query", "--db", "db", "--stats", "SELECT min(v), max(v) FROM t")
        self.assertEqual(done.stdout.split()[1], "10,99000")
        self.assertEqual(support.stats_of(done)["pages_read"], 0)
        self.sql("CHECK TABLE t")

    def test_a_failure_changes_nothing(self):
        self.sql("CREATE TABLE t (k INT NOT NULL, v INT); INSERT INTO t VALUES (1, 1), (2, 0);"
                 "CREATE VIEW w AS SELECT * FROM t; CREATE STREAM s (k INT)")
        self.write("f.csv", "k\n1\n")
        for sql, words in [
            ("UPDATE t SET v = 6 / v", "division by zero"),
            ("UPDATE t SET k = nullif(k, 2)", "NOT NULL"),
            ("DELETE FROM t RETURNING 6 / v", "division by zero"),
            ("INSERT INTO t VALUES (3, 0) RETURNING 6 / v", "division by zero"),
            ("UPDATE t SET v = 1, V = 2", "set twice"),
            ("UPDATE t SET vv = 1", 'did you mean "v"'),
            ("UPDATE t SET v = sum(v)", "aggregate"),
            ("UPDATE t x SET v = 1 WHERE t.k = 1", 'no table "t"'),
            ("DELETE FROM t USING t", "twice"),
            ("DELETE FROM w", "is a view"),
            ("DELETE FROM s", "is a stream"),
            ("TRUNCATE t, nothing", "unknown table"),
            ("CREATE EXTERNAL TABLE f LOCATION 'f.csv'; DELETE FROM f", "stands for files"),
            ("BEGIN READ ONLY; DELETE FROM t", "read-only"),
        ]:
            with self.subTest(sql):
                self.assertIn(words, self.refuse("query", "--db", "db", sql))
        self.assertEqual(self.sql("SELECT * FROM t"), [["1", "1"], ["2", "0"]])

    def test_corrections_come_from_a_file_whose_types_were_guessed_wrong(self):
        self.write("f.csv", "n,v\n" + "".join(f"{n},1\n" for n in range(60000)) + "60000,0.5\n")
        self.sql(TABLE)
        self.sql("UPDATE t SET v = -f.v FROM 'f.csv' f WHERE f.n = t.n")
        self.assertEqual(self.sql("SELECT sum(v) FROM t WHERE v < 0"), [["-60000.5"]])

    def test_they_run_beside_workers_and_in_little_memory(self):
        self.sql(TABLE)
        self.sql("BEGIN; UPDATE t SET v = -v WHERE n % 2 = 1;"
                 "DELETE FROM t WHERE n IN (SELECT n FROM t WHERE v >= 0); COMMIT", "--workers", 2)
        self.sql("UPDATE t SET v = v + n, day = 0", "--memory-limit", "16MB")
        self.assertEqual(self.sql("SELECT count(*), min(v), max(v) FROM t"), [["50000", "0", "0"]])

    def test_a_database_of_format_version_1_takes_each(self):
        for statement, query, expected in [
            ("DELETE FROM sensors WHERE level > 3", "SELECT max(level) FROM sensors", "3"),
            ("UPDATE types SET id = id + 10", "SELECT sum(id) FROM types", "59"),
            ("TRUNCATE reports", "SELECT count(*) FROM reports", "0"),
            ("BEGIN; DELETE FROM types WHERE id = 1; SAVEPOINT s; DROP TABLE types; ROLLBACK TO s;"
             "CREATE TABLE u AS SELECT * FROM types; COMMIT", "SELECT sum(id) FROM u", "7"),
        ]:
            with self.subTest(statement):
                shutil.rmtree(self.folder / "db", ignore_errors=True)
                shutil.copytree(support.ROOT / "tests/formats/1/db", self.folder / "db")
                self.sql(statement)
                self.assertEqual(self.sql(query), [[expected]])
                self.sql("CHECK TABLE sensors; CHECK TABLE types; CHECK TABLE reports")

    def test_rows_of_every_type_are_found_again_by_value(self):
        shutil.copytree(support.ROOT / "tests/formats/1/db", self.folder / "db")
        before = self.sql("SELECT * FROM types")
        self.sql("INSERT INTO types SELECT * FROM types; UPDATE types SET id = id")
        self.assertEqual(sorted(self.sql("SELECT * FROM types")), sorted(2 * before))
