"""A table large enough that workers ask for its splits gives what one process gives."""

import gzip

import support
from cluster_support import ClusterTest, sampled

ROWS = 26_000
NOTE = "x" * 500  # so that few rows make 13 MB, which is six splits


def table(first=0, count=ROWS, zeros=(), halves=()):
    rows = (f'{i},d{i % 7},{0.5 if i in halves else 0 if i in zeros else 1 + i * i % 97},'
            f'"{NOTE}\n"\n' for i in range(first, first + count))
    return "time,device,value,note\n" + "".join(rows)


class Splits(ClusterTest):
    def setUp(self):
        super().setUp()
        self.flags = self.new_cluster(2).start("--threads", 3).flags

    def agree(self, sql):
        done = self.succeed("query", *self.flags, "--stats", sql)
        self.assertEqual(done.stdout, self.succeed("query", sql).stdout)
        return support.stats_of(done)

    def test_rows_keep_their_order(self):
        self.write("a.csv", table())
        self.write("names.csv", "device,name\nd1,one\nd2,two\n")
        narrow = "(SELECT time, device, value FROM 'a.csv')"
        for sql in [
            "SELECT time FROM 'a.csv'",
            "SELECT time FROM 'a.csv' WHERE time % 5000 = 0 UNION ALL SELECT -time FROM 'a.csv'",
            "SELECT time, name FROM 'a.csv' JOIN 'names.csv' USING (device)",
            "SELECT time FROM 'a.csv' WHERE time % 100 = 0 LIMIT 150",
            "SELECT time FROM 'a.csv' ORDER BY device LIMIT 3000",
            sampled(narrow),
            f"SELECT * FROM M4(DATA => {narrow} PARTITION BY device, TIMECOL => 'time',"
            " SIZE => 1000)",
        ]:
            with self.subTest(sql):
                self.agree(sql)

    def test_a_worker_aggregates_all_its_splits_together(self):
        self.write("a.csv", table())
        stats = self.agree("SELECT device, count(*), sum(value) FROM 'a.csv' GROUP BY 1 ORDER BY 1")
        self.assertEqual(stats["rows_scanned"], ROWS)
        for worker in stats["workers"]:
            self.assertLessEqual(worker["rows_sent"], 7 * 3)  # each thread's groups

    def test_many_compressed_files(self):
        for i in range(100):
            self.write(f"{i:03}.csv.gz", gzip.compress(table(260 * i, 260).encode(), 1))
        self.agree("SELECT time FROM '*.csv.gz'")

    def test_a_late_cell_widens_the_type(self):
        self.write("a.csv", table(halves={17_777}))
        self.agree("SELECT value FROM 'a.csv'")

    def test_the_first_error_is_reported(self):
        share = ROWS // 6
        failing = "CAST(CASE WHEN value = 0 THEN 'row ' || time ELSE '1' END AS BIGINT)"
        for split in range(1, 5):
            # The end of one split is read after the start of the next.
            first = share * (split + 1) - 50
            self.write("a.csv", table(zeros={first, first + 100, ROWS - 1}))
            for sql in f"SELECT {failing} FROM 'a.csv'", f"SELECT sum({failing}) FROM 'a.csv'":
                with self.subTest(sql, split=split):
                    self.assertIn(f"row {first}", self.refuse("query", *self.flags, sql))
