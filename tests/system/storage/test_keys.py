"""PRIMARY KEY, UNIQUE and upserts on each of a row's ways in, and what they read and write."""

import concurrent.futures
import json
import random

import http_support
import support

DUPLICATE = "violates unique constraint"
ROWS = 200_000  # too many for the memtable
TABLE = """CREATE TABLE t (device INT, time BIGINT, v DOUBLE, PRIMARY KEY (device, time))
           DISTRIBUTED BY (device) SHARDS 2 PARTITION BY RANGE (time) EVERY (20000)"""
REPLACE = "ON CONFLICT (device, time) DO UPDATE SET v = excluded.v"


def readings(first, count, value="i"):
    return f"SELECT i % 7, i / 7, {value} FROM generate_series({first}, {first + count - 1}) AS i"


class Keys(support.TercetTest):
    def sql(self, text, *flags):
        return self.query(text, "--db", "db", *flags)[1:]

    def refused(self, text, *flags, words=DUPLICATE):
        error = self.refuse("query", "--db", "db", *flags, text)
        self.assertIn(words, error)
        return error

    def count(self, table="t"):
        return int(self.sql(f"SELECT count(*) FROM {table}")[0][0])

    def pages(self, text):
        return support.stats_of(self.succeed("query", "--db", "db", "--stats", text))["pages_read"]

    def contents(self):
        return {path: path.read_bytes() for path in (self.folder / "db").rglob("*")
                if path.is_file()}

    def test_a_duplicate_is_found_wherever_the_other_row_is(self):
        self.sql(f"{TABLE}; INSERT INTO t {readings(0, ROWS)}; INSERT INTO t VALUES (9, 9, 9)")
        fresh = readings(ROWS, ROWS)
        for rows in ["VALUES (8, 1, 0), (8, 1, 1)", "VALUES (9, 9, 0)", "VALUES (3, 25000, 0)",
                     f"{fresh} UNION ALL SELECT 9, 9, 0", f"{fresh} UNION ALL SELECT 3, 25000, 0",
                     f"{fresh} UNION ALL SELECT 3, 45000, 0"]:
            for script in "INSERT INTO t {}", "BEGIN; INSERT INTO t {}; SELECT 1; COMMIT":
                with self.subTest(script.format(rows)):
                    self.refused(script.format(rows))
        self.refused(f"BEGIN; INSERT INTO t {fresh}; INSERT INTO t VALUES (3, 45000, 0)")
        self.refused(f"BEGIN; INSERT INTO t VALUES (3, 45000, 0); INSERT INTO t {fresh}")
        error = self.refused("UPDATE t SET time = 7 WHERE device = 2 AND time = 25000")
        self.assertIn('"t_pkey": "t" would have two rows with (device, time) = (2, 7)', error)
        self.assertEqual(self.count(), ROWS + 1)
        self.sql("UPDATE t SET time = time + 1; BEGIN; DELETE FROM t WHERE time = 10;"
                 "INSERT INTO t VALUES (9, 10, 0), (3, 10, 0); COMMIT; CHECK TABLE t")
        self.assertEqual(self.count(), ROWS - 5)

    def test_seeded_loads_are_refused_exactly_if_a_key_comes_twice(self):
        """Each load is a few strides over the times of a few devices, so segments overlap in all
        ways. Without binary zone maps even a small one becomes segments."""
        layouts = ["", "ORDER BY (time)", "ORDER BY (time DESC, device)", "ORDER BY (v)",
                   "DISTRIBUTED BY (device) SHARDS 3 PARTITION BY RANGE (time) EVERY (3000)",
                   "DISTRIBUTED BY (v) SHARDS 2 PARTITION BY RANGE (v) EVERY (1)"]
        for seed, layout in enumerate(layouts):
            chance, stored, refusals = random.Random(seed), set(), 0
            self.sql("CREATE OR REPLACE TABLE t (device TEXT, time BIGINT, v INT, "
                     f"PRIMARY KEY (device, time)) {layout}")
            for _ in range(20):
                keys, parts = [], []
                for _ in range(chance.choice([1, 2, 3])):
                    device, first = chance.choice("abcd"), chance.randrange(20000)
                    last, step = first + chance.choice([0, 900, 9000]), chance.choice([2, 6, 101])
                    keys += [(device, time) for time in range(first, last + 1, step)]
                    parts.append(f"SELECT '{device}', i, {chance.randrange(3)} "
                                 f"FROM generate_series({first}, {last}, {step}) AS i")
                sql = (f"SET enable_binary_zone_map = {chance.choice(['on', 'off', 'off'])};"
                       f"INSERT INTO t {' UNION ALL '.join(parts)}")
                if len(stored.union(keys)) < len(stored) + len(keys):
                    self.refused(sql)
                    refusals += 1
                    sql += " ON CONFLICT DO NOTHING"
                stored.update(keys)
                self.assertEqual(self.sql(f"{sql}; SELECT count(*) FROM t"), [[str(len(stored))]])
            self.assertIn(refusals, range(2, 19))

    def test_neighbours_are_compared_across_pages(self):
        for twice in 1023, 16383, 17407:
            self.refused("CREATE TABLE t (k BIGINT PRIMARY KEY) AS SELECT * FROM "
                         f"generate_series(0, 20000) UNION ALL SELECT {twice}")

    def test_a_key_that_is_unrelated_to_the_order_and_larger_than_memory(self):
        small = "--memory-limit", "16M"
        rows = ("SELECT i, 'a long identifier ' || i::bigint * 7919 % 1000003 "
                "FROM generate_series(1, 400000) i")
        self.sql("CREATE TABLE t (time BIGINT, id TEXT UNIQUE) ORDER BY (time)")
        for time in 2, 200_000, 500_000:
            self.refused(f"INSERT INTO t {rows} UNION ALL SELECT {time}, 'a long identifier 7919'",
                         *small)
        self.sql(f"INSERT INTO t {rows}", *small)
        self.refused("INSERT INTO t VALUES (0, 'a long identifier 7919')")
        self.refused("UPDATE t SET id = 'a long identifier 7919' WHERE time = 9")
        self.assertEqual(self.count(), 400_000)

    def test_values_are_equal_as_in_sql(self):
        for zone_maps in "on", "off":  # the memtable, and segments
            start = f"SET enable_binary_zone_map = {zone_maps}; INSERT INTO t VALUES"
            self.sql("DROP TABLE IF EXISTS t; CREATE TABLE t (x DOUBLE, n INT, m INT,"
                     "UNIQUE (x, n), UNIQUE NULLS NOT DISTINCT (m));"
                     f"{start} ('-0', 1, 1), ('NaN', 1, 2), (NULL, 1, 3), (NULL, 1, NULL);"
                     f"{start} (NULL, 1, 4), (5, NULL, 5), (5, NULL, 6)")
            for rows in ["(0, 1, 7)", "('NaN', 1, 7)", "(7, 7, NULL)",
                         "('-0', 5, 7), ('-0', 6, 8), (0, 5, 9)"]:
                self.refused(f"{start} {rows}")
        self.refused("CREATE TABLE u (span INTERVAL UNIQUE)", words="INTERVAL")

    def test_a_key_is_added_only_if_the_rows_allow_it(self):
        self.sql(f"CREATE TABLE t (device INT, time BIGINT, v DOUBLE); INSERT INTO t "
                 f"{readings(0, ROWS)}; INSERT INTO t VALUES (3, 3, -1)")
        self.refused("ALTER TABLE t ADD PRIMARY KEY (device, time)")
        self.refused("BEGIN; CREATE UNIQUE INDEX ON t (time, device); SELECT 1")
        self.refused("ALTER TABLE t ADD COLUMN c INT DEFAULT 1 UNIQUE")
        self.sql("ALTER TABLE t ADD CONSTRAINT once UNIQUE (v)")
        self.refused("UPDATE t SET v = 5 WHERE v = 6")
        self.sql("ALTER TABLE t DROP CONSTRAINT once; UPDATE t SET v = 5 WHERE v = 6")

    def test_rows_from_transforms_are_checked(self):
        function = ("CREATE FUNCTION {}() RETURNS trigger AS $$ BEGIN "
                    "INSERT INTO t VALUES (NEW.k){}; RETURN NEW; END $$ LANGUAGE plpgsql")
        self.sql(f"CREATE TABLE t (k INT PRIMARY KEY); CREATE STREAM s (k INT); "
                 f"{function.format('keep', '')}; CREATE VIEW passing WITH (action=transform, "
                 "outputfunc=keep()) AS SELECT k FROM s; INSERT INTO s VALUES (0)")
        many = f"SELECT * FROM generate_series(1, {ROWS})"
        for rows in "VALUES (0)", "VALUES (1), (1)", f"{many} UNION ALL SELECT 0":
            self.refused(f"BEGIN; INSERT INTO s {rows}; COMMIT")
        self.refused(f"BEGIN; INSERT INTO t {many}; INSERT INTO s VALUES (7); COMMIT")
        self.refused(f"BEGIN; INSERT INTO t VALUES (7); INSERT INTO s {many}; COMMIT")
        self.refused(function.format("skip", " ON CONFLICT DO NOTHING"), words="ON CONFLICT")
        self.assertEqual(self.count(), 1)

    def test_a_rollup_follows_upserts(self):
        query = "SELECT device, count(*), sum(v), min(v) FROM t GROUP BY device"
        self.sql(f"{TABLE}; INSERT INTO t {readings(0, 70)}; CREATE CONTINUOUS VIEW r AS {query}")
        for rows in [f"{readings(60, 20)} ON CONFLICT DO NOTHING", f"{readings(0, 90)} {REPLACE}",
                     f"{readings(5, 99, -1)} {REPLACE}", f"{readings(50, ROWS, 3)} {REPLACE}"]:
            self.sql(f"INSERT INTO t {rows}")
            self.assertCountEqual(self.sql("SELECT * FROM r"), self.sql(query))

    def test_rows_in_time_order_read_no_stored_page_and_late_ones_few(self):
        self.sql(f"{TABLE}; INSERT INTO t {readings(0, 7 * 30000)}")
        self.assertIn("sort key 2", str(self.sql("DESCRIBE t")))
        self.assertEqual(self.pages(f"INSERT INTO t {readings(7 * 30000, 700)}"), 0)
        self.assertEqual(self.pages(f"INSERT INTO t {readings(7 * 31000, 700)} {REPLACE}"), 0)
        late = "INSERT INTO t VALUES (3, 777, 0) ON CONFLICT DO NOTHING"
        self.assertLessEqual(self.pages(late), 6)
        one_column = ROWS / 1024
        self.assertLess(self.pages(f"INSERT INTO t {readings(7 * 40000, ROWS)}"), 1.3 * one_column)

    def test_a_repeated_batch_writes_nothing(self):
        self.sql(f"{TABLE}; INSERT INTO t {readings(0, ROWS)}; INSERT INTO t {readings(ROWS, 9)};"
                 "COPY t TO 'all.csv'")
        before = self.contents()
        self.sql(f"INSERT INTO t {readings(5, ROWS)} ON CONFLICT DO NOTHING;"
                 f"INSERT INTO t {readings(5, ROWS)} {REPLACE};"
                 "COPY t FROM 'all.csv' (on_conflict 'nothing');"
                 "COPY t FROM 'all.csv' (ON_CONFLICT 'update')")
        self.assertTrue(self.contents() == before)

    def test_an_upsert_of_more_rows_than_fit_in_memory(self):
        small = "--memory-limit", "32M"
        self.sql(f"{TABLE}; INSERT INTO t {readings(0, ROWS, 1)}")
        twice = f"{readings(ROWS // 2, ROWS, 2)} UNION ALL {readings(ROWS // 2, ROWS, 3)}"
        totals = "SELECT v, count(*) FROM t GROUP BY v ORDER BY v"
        self.refused(f"INSERT INTO t {twice} {REPLACE}", *small, words="a second time")
        self.sql(f"INSERT INTO t {twice} ON CONFLICT DO NOTHING", *small)
        self.assertEqual(self.sql(totals), [["1", str(ROWS)], ["2", str(ROWS // 2)]])
        self.sql(f"COPY (SELECT * FROM ({twice}) AS s (device, time, v)) TO 'twice.csv'")
        self.sql("COPY t FROM 'twice.csv' (on_conflict 'update')", *small)
        self.assertEqual(self.sql(totals), [["1", str(ROWS // 2)], ["3", str(ROWS)]])
        self.assertEqual(self.sql(f"INSERT INTO t {readings(0, 2 * ROWS, 4)} {REPLACE}; {totals}",
                                  *small), [["4", str(2 * ROWS)]])

    def test_copy_replaces_only_the_columns_that_it_lists(self):
        self.write("b.csv", "k,b\n1,7\n2,8\n2,9\n")
        self.assertEqual(self.sql(
            "CREATE TABLE t (k INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 1, 1);"
            "COPY t (k, b) FROM 'b.csv' (on_conflict 'update'); SELECT * FROM t ORDER BY k"),
            [["1", "1", "7"], ["2", "", "9"]])
        self.refused("COPY t (k, b) FROM 'b.csv'")
        self.refused("COPY t (k, b) FROM 'b.csv' (on_conflict 'skip')", words="or 'update'")
        self.sql("CREATE TABLE u (k INT, b INT); CREATE STREAM s (k INT, b INT)")
        for name in "u", "s":
            self.refused(f"COPY {name} FROM 'b.csv' (on_conflict 'nothing')", words="PRIMARY KEY")

    def test_of_several_processes_one_gets_a_key(self):
        self.sql(TABLE)

        def load(number):
            rows = readings(number * ROWS, ROWS if number % 2 else 5)
            return support.run("query", "--db", self.folder / "db",
                               f"INSERT INTO t {rows} UNION ALL SELECT 9, 9, 9")

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for numbers in [1, 3, 5, 7], [0, 1, 2, 3]:
                errors = [done.stderr for done in pool.map(load, numbers) if done.returncode]
                self.assertEqual([DUPLICATE in error for error in errors], [True] * 3)
                self.sql("TRUNCATE t")

    def test_http_takes_the_same_choice(self):
        self.sql("CREATE TABLE t (k INT PRIMARY KEY, v INT)")
        with http_support.Server("serve", "--db", self.folder / "db", "--http", 0) as server:
            def post(body, query=""):
                response = server.request("POST", f"/v1/tables/t{query}", body,
                                          {"Content-Type": "text/csv"})
                return response.status, json.loads(response.text).get("rows")

            self.assertEqual(post("k,v\n1,1\n"), (200, 1))
            self.assertEqual(post("k,v\n1,2\n2,2\n"), (400, None))
            self.assertEqual(post("k,v\n1,2\n2,2\n", "?on_conflict=nothing"), (200, 1))
            self.assertEqual(post("k,v\n2,3\n3,3\n", "?on_conflict=update"), (200, 2))
            self.assertEqual(post("k,v\n4,4\n", "?on_conflict=it's"), (400, None))
            self.assertEqual(server.rows("SELECT * FROM t ORDER BY k"), [[1, 1], [2, 3], [3, 3]])
