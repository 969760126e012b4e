"""Partitions on two levels, and what bounding boxes let a query skip."""

import random

import support

ROWS = 100_000 if support.SANITIZED else 300_000
PLACES = f"""
    SELECT i AS id, TIMESTAMP '2026-01-01' + i % 2 * INTERVAL '1 day' AS time, pos,
        ST_GeoHash(pos, 6) AS cell
    FROM (SELECT i, CASE WHEN i % 1000 = 0 THEN NULL
                         WHEN i % 1000 = 1 THEN 'POINT EMPTY'::geometry
                         ELSE ST_Point(i * 7919.0 % 36001 / 100 - 180, i * 4243.0 % 1801 / 10 - 90)
                    END AS pos
          FROM generate_series(1, {ROWS}) AS s (i)) AS s"""
CENTRES = ["ST_Point(180, 10)", "ST_Point(-179.9, -45)", "ST_Point(30, 90)", "ST_Point(7, -89)",
           "ST_Point(0, 0)", "ST_Point(12.5, 41.9)"]


class Pruning(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.query(f"""CREATE TABLE t PARTITION BY RANGE (time) EVERY (1d)
                       SUBPARTITION BY RANGE (ST_GeoHash(pos, 1)) ORDER BY (pos) AS {PLACES};
                       CHECK TABLE t""", "--db", "db")

    def read(self, sql, *flags):
        done = self.succeed("query", "--db", "db", "--stats", *flags, sql)
        return done.stdout, support.stats_of(done)["pages_read"]

    def check_skips(self, sql, *flags):
        rows, pages = self.read(sql, *flags)
        all_rows, all_pages = self.read(f"SET enable_pruning = off; {sql}")
        self.assertEqual(rows, all_rows, sql)
        self.assertGreater(len(rows.splitlines()), 1, sql)
        self.assertLess(pages, all_pages / 3, sql)

    def test_searches_skip_pages(self):
        for test in [
            "pos && ST_MakeEnvelope(10, 40, 14, 43) AND time < '2026-01-02'",
            "ST_Contains('POLYGON((0 0, 9 0, 0 9, 0 0))', pos) "
            "OR ST_DWithin(pos, 'POINT(99 9)', 2)",
            "ST_X(pos) BETWEEN 3 AND 4 AND ST_Y(pos) > 80",
            "ST_GeoHash(pos, 2) IN ('u0', 'zz')",
            "ST_GeoHash(pos, 8) LIKE 'dr%'",
            "substring(cell, 1, 2) = 'sr' OR left(cell, 2) = '00'",
            *(f"ST_DistanceSphere(pos, {centre}) <= 300000" for centre in CENTRES[:3]),
        ]:
            self.check_skips(f"SELECT id FROM t WHERE {test}")

    def test_nearest_neighbours_skip_pages(self):
        for centre in CENTRES[1::2]:
            self.check_skips(f"SELECT id FROM t ORDER BY ST_DistanceSphere(pos, {centre}) LIMIT 9")
        self.check_skips("SELECT id, pos <-> 'POINT(20 20)' AS d FROM t WHERE id % 7 = 0 "
                         "ORDER BY d, id DESC LIMIT 5 OFFSET 3")
        self.check_skips(f"SELECT id FROM t ORDER BY pos <-> {CENTRES[-1]} LIMIT 5",
                         "--workers", 2)

    def test_random_searches_give_the_same_rows(self):
        rng = random.Random(1)

        def test(depth):
            centre = rng.choice(CENTRES)
            x, y, sign = rng.randint(-180, 180), rng.randint(-90, 90), rng.choice("<>")
            if depth and rng.random() < 0.6:
                return (f"{rng.choice(['', 'NOT'])} ({test(depth - 1)} "
                        f"{rng.choice(['AND', 'OR'])} {test(depth - 1)})")
            return rng.choice([
                f"pos && ST_MakeEnvelope({x}, {y}, {x + 45}, {y + 45})",
                f"ST_Within(pos, ST_MakeEnvelope({x}, {y}, {x + 90}, {y + 90}))",
                f"ST_DistanceSphere({centre}, pos) {sign} {10 ** rng.uniform(5, 7)}",
                f"pos <-> {centre} {sign} {rng.randint(1, 90)}",
                f"ST_GeoHash(pos, 2) {sign} '{rng.choice('37dmuz')}'",
                f"ST_Y(pos) {sign} {y}", "pos IS NULL", f"pos = {centre}",
            ])

        count = 4 if support.SANITIZED else 15
        sql = ";".join(
            [f"SELECT count(*), sum(id) FROM t WHERE {test(2)}" for _ in range(count)]
            + [f"SELECT id FROM t WHERE {test(0)} AND id % {rng.choice([1, 50, 20011])} = 0 "
               f"ORDER BY ST_DistanceSphere(pos, {rng.choice(CENTRES)}) "
               f"{rng.choice(['', '', 'DESC', 'NULLS FIRST'])} LIMIT {rng.choice([1, 30, 2000])}"
               for _ in range(count)])
        self.assertEqual(self.read(sql)[0], self.read(f"SET enable_pruning = off; {sql}")[0])


class Partitions(support.TercetTest):
    def groups(self, columns, clauses, values):
        """The least and the greatest id of each segment, after a round trip through the catalog."""
        rows = ", ".join(f"({i}, {value})" for i, value in enumerate(values))
        self.query(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id INT, {columns}) {clauses}",
                   "--db", "db")
        found = self.query(f"INSERT INTO t VALUES {rows}; SELECT min, max FROM zone_maps('t') "
                           "WHERE column_name = 'id' AND page IS NULL", "--db", "db")
        return sorted((int(low), int(high)) for low, high in found[1:])

    def test_ranges(self):
        self.assertEqual(
            self.groups("n INT", """PARTITION BY RANGE (n) (PARTITION low END (0),
                            START (0) END (25) INCLUSIVE EVERY (10), START (30) EXCLUSIVE,
                            PARTITION high START (50) INCLUSIVE, DEFAULT PARTITION rest)""",
                        [-9, -1, 0, 9, 10, 19, 20, 25, 26, 30, "NULL", 31, 49, 50, 2**31 - 1]),
            [(0, 1), (2, 3), (4, 5), (6, 7), (8, 10), (11, 12), (13, 14)])
        self.assertEqual(self.query("ALTER TABLE t DROP PARTITIONS BEFORE 25; "
                                    "SELECT min(id), count(*) FROM t", "--db", "db")[1], ["6", "9"])

    def test_months_and_a_list(self):
        self.assertEqual(
            self.groups("day DATE, kind TEXT", """
                PARTITION BY RANGE (day) SUBPARTITION BY LIST (kind)
                SUBPARTITION TEMPLATE (SUBPARTITION ends VALUES ('a', 'z'), VALUES ('m'),
                                       DEFAULT SUBPARTITION rest)
                (START (DATE '2026-01-31') END ('2026-05-01') EVERY (INTERVAL '1 month'))""",
                        ["'2026-01-31', 'a'", "'2026-02-27', 'z'", "'2026-02-27', 'm'",
                         "'2026-02-28', 'b'", "'2026-03-30', NULL", "'2026-03-31', 'b'"]),
            [(0, 1), (2, 2), (3, 4), (5, 5)])

    def test_geohashes(self):
        values = [f"1, ST_PointFromGeoHash('{cell}')"
                  for cell in ["000", "00z", "dr5", "u00", "zzz"]]
        first = "PARTITION BY LIST (n) (VALUES (1)) SUBPARTITION BY RANGE (ST_GeoHash(pos, 2))"
        self.assertEqual(self.groups("n INT, pos GEOMETRY", first, values + ["1, NULL"]),
                         [(0, 1), (2, 2), (3, 3), (4, 4), (5, 5)])
        self.assertEqual(self.groups("n INT, pos GEOMETRY", f"{first} (END ('u0'), START ('u0'))",
                                     values), [(0, 2), (3, 4)])
        for value, words in [("2, 'POINT(1 1)'", "no partition of \"t\" takes '2' as \"n\""),
                             ("1, NULL", "no subpartition of \"t\" takes NULL as the geohash"),
                             ("1, 'POINT(1 91)'", "(1, 91) are not on the Earth")]:
            self.assertIn(words, self.refuse("query", "--db", "db",
                                             f"INSERT INTO t VALUES (0, {value})"))

    def test_bad_definitions(self):
        for clause, words in [
            ("RANGE (n)", "needs either EVERY"),
            ("HASH (n)", "RANGE or LIST"),
            ("RANGE (n + 1) EVERY (1)", "by a column"),
            ("RANGE (ST_GeoHash(n, 2))", "needs a GEOMETRY"),
            ("RANGE (ST_GeoHash(pos, 13))", "1 to 12 letters"),
            ("LIST (pos) (VALUES ('POINT(1 1)'))", "cannot go by a GEOMETRY"),
            ("LIST (n) (VALUES (1), VALUES (2, 1))", "overlap"),
            ("LIST (n) (START (1))", "VALUES (value, ...)"),
            ("LIST (n) (VALUES (NULL))", "only the DEFAULT"),
            ("LIST (n) (DEFAULT PARTITION a, DEFAULT PARTITION b)", "only one DEFAULT"),
            ("RANGE (n) (START (1) END (5) INCLUSIVE, START (5))", "overlap"),
            ("RANGE (n) (START (5) END (5))", "must end after it starts"),
            ("RANGE (n) (START (1) EVERY (1))", "both START and END"),
            ("RANGE (n) (START (1) END (9) EVERY (0))", "must be positive"),
            ("RANGE (n) (START (1) END (2000000000) EVERY (1))", "at most 10000"),
            ("RANGE (ST_GeoHash(pos, 1)) (START ('0') END ('z') EVERY (1))", "numbers or times"),
        ]:
            self.assertIn(words, self.refuse(
                "query", f"CREATE TABLE t (n INT, pos GEOMETRY) PARTITION BY {clause}"))
