"""A filtered count reads only the pages that zone maps leave in doubt."""

import random

import support

ROWS = 20_000


class Counts(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.rows = [("ab"[n % 2], n, None if n % 7000 < 3 else n) for n in range(ROWS)]
        self.write("t.csv", "k,t,v\n" + "".join(f"{k},{t},{'' if v is None else v}\n"
                                                for k, t, v in self.rows))
        self.query("CREATE TABLE t PARTITION BY RANGE (t) EVERY (7000) ORDER BY (k, t) "
                   "AS SELECT * FROM 't.csv'", "--db", "db")

    def test_counts_are_those_of_the_rows(self):
        chance = random.Random(3)
        queries, expected = [], []
        for _ in range(60):
            low, high = sorted(chance.randrange(-3000, ROWS + 3000) for _ in range(2))
            extra, keeps = chance.choice([
                ("true", lambda k, t, v: True), ("k = 'b'", lambda k, t, v: k == "b"),
                ("t % 3 = 0", lambda k, t, v: t % 3 == 0),
                ("NOT v < 9000", lambda k, t, v: v is not None and v >= 9000)])
            kept = [row for row in self.rows if low <= row[1] <= high and keeps(*row)]
            for counted, rows in ("*", kept), ("v", [row for row in kept if row[2] is not None]):
                queries.append(f"SELECT count({counted}) FROM t "
                               f"WHERE t BETWEEN {low} AND {high} AND {extra}")
                expected += [["count"], [str(len(rows))]]
        self.assertEqual(self.query(";".join(queries), "--db", "db"), expected)

    def test_whole_segments_and_pages_are_not_read(self):
        # A page at the end of each series, and the one where they meet, in two columns.
        for sql, pages in (("count(v) FROM t WHERE t < 14000", 0),
                           ("count(*) FROM t WHERE t < 17000 AND k >= 'a'", 3 * 2)):
            done = self.succeed("query", "--db", "db", "--stats", f"SELECT {sql}")
            self.assertLessEqual(support.stats_of(done)["pages_read"], pages)
