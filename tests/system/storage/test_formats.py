"""The databases that each format version wrote, which every later build must open whole."""

import re
import shutil

import support

FROZEN = support.ROOT / "tests/formats/1"
TABLES = ["listed", "regions", "reports", "sensors", "sketches", "types"]
READ = (FROZEN / "read.sql").read_text(encoding="utf-8")
SERIES = ("DATA => (SELECT time, temperature FROM sensors WHERE device = 'boiler'), "
          "TIMECOL => 'time'")


class VersionOne(support.TercetTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(FROZEN / "db", self.folder / "db")

    def sql(self, text):
        return self.query(text, "--db", "db")[1:]

    def check_rows(self, *flags):
        printed = self.succeed("query", "--db", "db", *flags, stdin=READ).stdout
        self.assertEqual(printed.splitlines(), re.findall(r"(?m)^-- (.*)", READ)[1:])

    def test_it_gives_the_rows_that_it_gave(self):
        self.check_rows()
        self.check_rows("--workers", 3, "--verify")
        self.sql("".join(f"CHECK TABLE {table};" for table in TABLES))

    def test_it_holds_what_its_sql_makes_today(self):
        """So old sketches and states still unite with new ones."""
        self.succeed("query", "--db", "new", "-f", FROZEN / "make.sql")
        sql = "INSERT INTO arrivals VALUES (1, '2026-01-02', -1e100, 7, 'a'), (3, NULL, 1, 1, '');"
        sql += "".join(f"SELECT * FROM {table};" for table in [*TABLES, "totals"])
        self.assertEqual(*(sorted(self.query(sql, "--db", name)) for name in ("db", "new")))

    def test_its_zone_maps_and_statistics_still_skip(self):
        for sql in ["SELECT id FROM types WHERE d76 > 0 AND v6 = '2001:db8::1'",
                    "SELECT level FROM sensors WHERE time = '2026-01-01 00:00:05'",
                    "SELECT id FROM reports WHERE pos && ST_MakeEnvelope(13.85, 52.85, 14, 53)",
                    f"SELECT * FROM M4({SERIES}, SIZE => 7d)",
                    f"SELECT * FROM LTTB({SERIES}, N => 3)"]:
            with self.subTest(sql):
                quick, plain = (self.succeed("query", "--db", "db", "--stats", prefix + sql)
                                for prefix in ["SET enable_pruning = on;",
                                               "SET enable_pruning = off; "
                                               "SET enable_page_statistics = off;"])
                self.assertEqual(quick.stdout, plain.stdout)
                self.assertLess(*(support.stats_of(done)["pages_read"] for done in (quick, plain)))

    def test_it_takes_new_rows_where_its_old_ones_are(self):
        """After a second copy of each row, merging leaves one segment for each old place."""
        for table, places in ("sensors", 3), ("reports", 4), ("listed", 4):
            rows = self.sql(f"SELECT count(*) * 2 FROM {table}")[0][0]
            checked = self.sql(f"INSERT INTO {table} SELECT * FROM {table}; "
                               f"OPTIMIZE TABLE {table}; CHECK TABLE {table}")
            self.assertEqual(checked[0][:3], [table, str(places), rows])

    def test_it_takes_a_key(self):
        self.assertIn("unique constraint",
                      self.refuse("query", "--db", "db", "ALTER TABLE types ADD PRIMARY KEY (id)"))
        before = self.sql("SELECT count(*), count(*) FROM sensors")
        self.sql("ALTER TABLE sensors ADD UNIQUE NULLS NOT DISTINCT (device, time)")
        again = "INSERT INTO sensors SELECT * FROM sensors"
        self.assertIn("unique constraint", self.refuse("query", "--db", "db", again))
        after = self.sql(f"{again} ON CONFLICT (time, device) DO UPDATE SET level = 99;"
                         "SELECT count(*), count(*) FILTER (WHERE level = 99) FROM sensors")
        self.assertEqual(after, before)

    def test_it_can_be_rewritten_and_dropped(self):
        self.sql("".join(f"OPTIMIZE TABLE {table}; CHECK TABLE {table};" for table in TABLES))
        self.sql("DROP VIEW by_region; DROP FUNCTION region_of; DROP STREAM arrivals CASCADE;"
                 + "".join(f"DROP TABLE {table};" for table in TABLES))
        self.assertEqual(list((self.folder / "db/segments").iterdir()), [])


class VersionTwo(support.TercetTest):
    frozen = support.ROOT / "tests/formats/2"

    def check_rows(self, *flags):
        script = (self.frozen / "read.sql").read_text(encoding="utf-8")
        printed = self.succeed("query", "--db", "db", *flags, stdin=script).stdout
        self.assertEqual(printed.splitlines(), re.findall(r"(?m)^-- (.*)", script)[1:])

    def test_it_gives_the_rows_that_it_gave(self):
        shutil.copytree(self.frozen / "db", self.folder / "db")
        self.check_rows()
        self.check_rows("--workers", 2, "--verify")
        self.query("CHECK TABLE meters; OPTIMIZE TABLE meters; CHECK TABLE types", "--db", "db")
        self.check_rows()

    def test_its_backup_restores_and_takes_the_same_changes(self):
        self.succeed("restore", self.frozen / "backup", "db")
        self.succeed("query", "--db", "db", "-f", self.frozen / "change.sql")
        self.check_rows()

    def test_its_key_and_its_rollup_still_hold(self):
        shutil.copytree(self.frozen / "db", self.folder / "db")
        insert = "INSERT INTO meters (device, time, kwh) VALUES ('pump', '2026-01-02', 1000)"
        self.assertIn("meters_pkey", self.refuse("query", "--db", "db", insert))
        rollup, query = (self.query(sql, "--db", "db")[1:] for sql in [
            f"{insert} ON CONFLICT (device, time) DO UPDATE SET kwh = excluded.kwh;"
            "SELECT day, device, kwh FROM daily WHERE day > '2026-01-01'",
            "SELECT date(time), device, sum(kwh) FROM meters GROUP BY 1, 2"])
        self.assertEqual(rollup, query)
