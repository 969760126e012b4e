"""Compaction reads sorted segments side by side."""

import random

import support


class SegmentMerge(support.TercetTest):
    def test_the_result_is_a_stable_sort_of_the_loads(self):
        chance, rows, loads = random.Random(5), [], []
        names = [None, "a", "a name that is long", "a name that is longer", "b"]
        for number, count in enumerate([3000, 1, 1024, 2500, 1025]):
            times = 5000 if number % 2 else 40
            own = [(chance.choice(names[number % 2:]), chance.randrange(times), len(rows) + n,
                    None if number == 2 or n % 700 == 1 else f"the long text of row {n}")
                   for n in range(count)]
            self.write(f"{number}.csv", "k,t,n,s\n" + "".join(
                f"{k or ''},{t},{n},{s or ''}\n" for k, t, n, s in own))
            loads.append(f"COPY t FROM '{number}.csv';")
            rows += own
        # Without binary zone maps, each load makes a segment of its own.
        self.query("CREATE TABLE t (k TEXT, t INT, n INT, s TEXT) ORDER BY (k NULLS FIRST, t DESC);"
                   f"SET enable_binary_zone_map = off; {''.join(loads)}"
                   "ALTER TABLE t ADD late TEXT DEFAULT 'the same in every row';"
                   "OPTIMIZE TABLE t; CHECK TABLE t", "--db", "db")
        rows.sort(key=lambda row: (row[0] or "", -row[1]))
        self.assertEqual(self.query("SELECT * FROM t", "--db", "db")[1:], [
            [k or "", str(t), str(n), s or "", "the same in every row"] for k, t, n, s in rows])
