"""array_agg keeps the order that a query gives its rows, however the query is run."""

import random

import support

COUNT = 30_000
GROUPS = 7
TIGHT = ("--memory-limit", "16MiB", "--threads", 2)
WORKERS = ("--workers", 2, "--verify")


def array(values):
    return "{" + ",".join(map(str, values)) + "}"


class ArrayOrder(support.TercetTest):
    def write_rows(self):
        rng = random.Random(7)
        rows = [(i % GROUPS, rng.randrange(COUNT // 3), rng.randrange(1000)) for i in range(COUNT)]
        self.write("t.csv", "k,time,v\n" + "".join(f"{k},{t},{v}\n" for k, t, v in rows))
        return rows

    def test_a_subquery_with_ties_in_every_mode(self):
        rows = sorted(self.write_rows(), key=lambda row: -row[1])
        expected = [[str(key), array(v for k, _, v in rows if k == key)] for key in range(GROUPS)]
        expected.append(["", array(v for _, _, v in rows)])
        sql = ("SELECT k, array_agg(v) FROM (SELECT k, v FROM 't.csv' ORDER BY time DESC) "
               "GROUP BY ROLLUP (k)")
        for flags in (("--threads", 1), ("--threads", 4), WORKERS):
            self.assertTrue(self.query(sql, *flags)[1:] == expected, flags)

    def test_groups_that_spill(self):
        count = 60_000
        sql = (f"SELECT i % {count}, array_agg(i), max('a long text to take room: ' || i) > ''"
               f" FROM (SELECT i FROM generate_series(0, {2 * count - 1}) i ORDER BY i DESC)"
               " GROUP BY 1")
        done = self.succeed("query", "--stats", *TIGHT, sql)
        self.assertGreater(support.stats_of(done)["bytes_spilled"], 0)
        self.assertTrue(support.parse_csv(done.stdout)[1:]
                        == [[str(i), array([i + count, i]), "true"] for i in range(count)])

    def test_a_view_of_a_stored_table(self):
        rows = sorted(self.write_rows(), key=lambda row: (row[1], -row[2]))
        self.succeed("query", "--db", "db",
                     "CREATE TABLE t (k INT, time INT, v INT) DISTRIBUTED BY (k);"
                     "COPY t FROM 't.csv';"
                     "CREATE VIEW series AS SELECT k, v FROM t ORDER BY time, v DESC")
        expected = [[str(key), array(v for k, _, v in rows if k == key and v > 9)]
                    for key in range(GROUPS)]
        sql = "SELECT k, array_agg(v) FROM series WHERE v > 9 GROUP BY k"
        for flags in ((), WORKERS):
            self.assertTrue(self.query(sql, "--db", "db", *flags)[1:] == expected, flags)

    def test_a_stream_has_no_order(self):
        self.succeed("query", "--db", "db",
                     "CREATE STREAM s (a INT[]);"
                     "CREATE VIEW v AS SELECT array_agg(x) FROM s, unnest(a) x;"
                     "INSERT INTO s VALUES ('{4,1}'); INSERT INTO s VALUES ('{3,2}')")
        self.assertEqual(self.query("SELECT * FROM v", "--db", "db")[1:], [["{1,2,3,4}"]])
