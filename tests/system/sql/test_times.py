"""Offsets in text, zones' names and rules, the start of a day, intervals, and the current time."""

import shutil
import struct
import zoneinfo
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pg_support
import postgres_support
import support
from cluster_support import Cluster

ZONES = Path("/usr/share/zoneinfo")
OFFSET_TIMES = ["2026-01-15 07:00:00-05:00", "2026-01-15 23:30:00-05:00",
                "2026-01-16 23:45:00-05:00", "2026-01-16T00:15:00.5Z", "2026-07-01 00:00+0530"]


@postgres_support.needs_postgres
class BesidePostgres(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(postgres_support.Postgres())

    def agree(self, script, **options):
        with pg_support.Server(self.folder) as server:
            self.assertEqual(server.run(script, **options).splitlines(),
                             self.postgres.run(script).splitlines())

    def test_text_loses_its_offset_in_a_type_without_a_zone(self):
        script = "CREATE TABLE t (n INT, w TIMESTAMP, d DATE, a TIMESTAMP[], z TIMESTAMPTZ);\n"
        for number, zone in enumerate(["UTC", "America/New_York", "Asia/Tokyo"]):
            script += f"SET TIME ZONE '{zone}';\n"
            for t in OFFSET_TIMES:
                script += (f"SELECT TIMESTAMP '{t}' AS a, '{t}'::text::timestamp AS b, "
                           f"'{t}'::date AS c, '{{\"{t}\"}}'::timestamp[] AS d, "
                           f"'{t}'::timestamptz::timestamp AS e;\n"
                           f"INSERT INTO t VALUES ({number}, '{t}', '{t}', '{{{t}}}', '{t}');\n")
            for form, between in ("text", "\t"), ("csv", ","):
                rows = "".join(between.join([str(number), t, t, f"{{{t}}}", t]) + "\n"
                               for t in OFFSET_TIMES * 20)
                script += f"COPY t FROM STDIN (FORMAT {form});\n{rows}\\.\n"
        self.agree(script + "SELECT n, w, d, a, z AT TIME ZONE 'UTC' AS z FROM t ORDER BY n, w;")

    def test_fractions_in_intervals(self):
        amounts = ["0.04", "0.05", "0.125", ".375", "0.5", "0.99", "1.3", "1.625", "2.75", "-1.3",
                   "-0.875", "10.01", "0.3333333333333333"]
        forms = ["{} years", "{} months", "{} weeks", "{} days", "{} hours", "{} minutes",
                 "{0} yr {0} mon {0} d", "{} years ago", "P{}Y", "P{}M", "P{}W", "P{0}DT{0}H"]
        texts = [form.format(amount) for form in forms for amount in amounts]
        texts += ["1:30.5", "-1:30.25", "1:30", "1:02:03.5", "1.5 days 0:30.5", "1.5", "1.5 ms"]
        sql = " UNION ALL ".join(f"SELECT '{text}' AS text, INTERVAL '{text}' AS value"
                                 for text in texts)
        self.assertEqual(dict(self.query(sql)), dict(self.postgres.query(sql)))

    def test_a_zone_in_the_start_up_packet_counts_west(self):
        sql = "SELECT to_timestamp(0)::timestamp AS wall"
        with pg_support.Server(self.folder) as server:
            for zone in "GMT+3", "UTC+3", "utc-05:30":
                self.assertEqual(server.run(sql, conninfo=f"options=--TimeZone={zone}"),
                                 self.postgres.run(f"SET TIME ZONE '{zone}'; {sql}"))


def cells(messages):
    """The first cell of each row."""
    return [body[6:6 + struct.unpack(">i", body[2:6])[0]].decode()
            for kind, body in messages if kind == "D"]


def send_statement(client, sql, *parameters):
    client.send("P", "", sql, b"\0\0")
    client.send("B", "", "", struct.pack(">hh", 0, len(parameters)),
                *(struct.pack(">i", len(text)) + text.encode() for text in parameters), b"\0\0")
    client.send("E", "", b"\0\0\0\0")


class Offsets(support.TercetTest):
    def test_a_parameter_loses_its_offset(self):
        with pg_support.Server(self.folder) as server, pg_support.Client(server) as client:
            client.query("CREATE TABLE t (w TIMESTAMP, n TIMESTAMP_NS)")
            send_statement(client, "INSERT INTO t VALUES ($1, $2)", *OFFSET_TIMES[:2])
            client.send("S")
            client.until_ready()
            self.assertEqual(cells(client.query("SELECT w || ' and ' || n FROM t")),
                             ["2026-01-15 07:00:00 and 2026-01-15 23:30:00"])

    def test_the_origin_of_windows_loses_its_offset(self):
        self.write("t.csv", "t,v\n2026-01-01 01:00,1\n2026-01-01 06:00,2\n")
        with_offset, without = (
            self.query("SELECT * FROM M4(DATA => 't.csv', TIMECOL => 't', SIZE => 1d, "
                       f"ORIGIN => '2026-01-01 00:00{offset}')") for offset in ("-05:00", ""))
        self.assertEqual(with_offset, without)

    def test_files_are_still_converted(self):
        t = OFFSET_TIMES[1]
        self.write("t.csv", "w,a,j,d\n" + f'{t},"{{{t},NULL}}","[""{t}""]",{t}\n' * 50)
        rows = self.query("CREATE EXTERNAL TABLE t (w TIMESTAMP, a TIMESTAMP[], j TIMESTAMP_NS[], "
                          "d DATE) LOCATION 't.csv'; SELECT DISTINCT * FROM t")
        utc = "2026-01-16 04:30:00"
        self.assertEqual(rows[1:], [[utc, f'{{"{utc}",NULL}}', f'{{"{utc}"}}', "2026-01-15"]])


class Names(support.TercetTest):
    def test_an_offset_after_utc_is_refused(self):
        for zone in "UTC+3", "gmt-03:00":
            self.write("t.csv", f"zone\n{zone}\n")
            for sql in [f"SET TIME ZONE '{zone}'", f"SELECT now() AT TIME ZONE '{zone}'",
                        f"SELECT time_bucket(1d, now(), '{zone}')",
                        "SELECT timezone(zone, now()) FROM 't.csv'"]:
                self.assertRegex(self.refuse("query", sql), r"(?s)ambiguous.*'\+03:00'.*region")
            self.assertIn("'+03:00'",
                          self.refuse("query", "--time-zone", zone, "SELECT 1", status=2))
        self.assertEqual(self.query("SELECT to_timestamp(0) AT TIME ZONE 'UTC+0', "
                                    "to_timestamp(0) AT TIME ZONE 'Etc/GMT-3'")[1],
                         ["1970-01-01 00:00:00", "1970-01-01 03:00:00"])

    def test_views_that_were_stored_with_one_keep_its_meaning(self):
        shutil.copytree(support.ROOT / "tests/formats/1-utc-offsets/db", self.folder / "db")
        self.query("INSERT INTO arrivals VALUES ('2026-01-01 23:00Z', 'GMT+5')", "--db", "db")
        self.assertEqual(self.query("SELECT * FROM days", "--db", "db")[1:],
                         [["2026-01-02", "2026-01-01 21:00:00+00:00", "2026-01-01 22:00:00", "2"]])
        self.assertEqual(self.query("SELECT * FROM clocks ORDER BY 1", "--db", "db")[1:],
                         [["2026-01-02 00:00:00"], ["2026-01-02 04:00:00"]])
        self.assertEqual(self.query("SELECT *, east(to_timestamp(0)) FROM epoch", "--db", "db")[1],
                         ["1970-01-01 03:00:00", "1970-01-01 04:00:00"])
        for sql in ["CREATE VIEW v AS SELECT t AT TIME ZONE 'UTC+3' AS wall FROM arrivals",
                    "CREATE VIEW v AS SELECT wall AT TIME ZONE 'UTC+3' AS t FROM epoch",
                    "CREATE VIEW v AS SELECT t AT TIME ZONE zone AS wall FROM arrivals; "
                    "INSERT INTO arrivals VALUES (now(), 'UTC+3')"]:
            self.assertIn("ambiguous", self.refuse("query", "--db", "db", sql))

    def test_a_database_without_old_names_gets_their_package_named(self):
        self.write("zones/Asia/Kolkata", (ZONES / "Asia/Kolkata").read_bytes())
        self.assertIn("tzdata-legacy", self.refuse("query", "SET TIME ZONE 'Asia/Calcutta'",
                                                   env={"TZDIR": str(self.folder / "zones")}))


class Days(support.TercetTest):
    CHANGES = [("Atlantic/Azores", "2025-10-26"), ("Atlantic/Azores", "2025-03-30"),
               ("America/Havana", "2020-11-01"), ("America/Sao_Paulo", "2018-02-18"),
               ("America/Sao_Paulo", "2017-10-15"), ("America/St_Johns", "2006-10-29"),
               ("America/Toronto", "1919-03-31"), ("Pacific/Apia", "2011-12-30"),
               ("Europe/Berlin", "2025-10-26"), ("Europe/Berlin", "2025-03-30")]

    def test_a_bucket_begins_at_the_first_instant_that_it_holds(self):
        for name, day in self.CHANGES:
            zone = zoneinfo.ZoneInfo(name)
            middle = datetime.fromisoformat(day).replace(tzinfo=timezone.utc)
            instants = [middle + timedelta(minutes=15 * i) for i in range(-400, 200)]
            self.write("t.csv", "t\n" + "".join(f"{t.isoformat()}\n" for t in instants))
            for start, hours in [(f"time_bucket('1 day', t, '{name}')", 24),
                                 (f"time_bucket('6 hours', t, '{name}')", 6),
                                 (f"time_bucket('2 hours', t, '{name}')", 2),
                                 ("date_trunc('day', t)", 24), ("t::date::timestamptz", 24),
                                 ("t::date::text::timestamptz", 24)]:
                firsts, expected = {}, []
                for t in instants:
                    wall = t.astimezone(zone)
                    first = firsts.setdefault((wall.date(), wall.hour // hours), t)
                    expected.append(int(first.timestamp()) * 1000)
                rows = self.query(f"SELECT epoch_ms({start}) FROM 't.csv'", "--time-zone", name)
                with self.subTest(name, day=day, start=start):
                    # The first day is not whole.
                    self.assertEqual([int(row[0]) for row in rows[101:]], expected[100:])

    def test_a_month_begins_once_and_a_repeated_hour_twice(self):
        self.write("t.csv", "t\n2020-11-01T04:30Z\n2020-11-01T05:30Z\n")
        rows = self.query("SELECT time_bucket('1 month', t, 'America/Havana'), "
                          "date_trunc('month', t), time_bucket(1h, t, 'America/Havana') "
                          "FROM 't.csv'", "--time-zone", "America/Havana")
        first, second = "2020-11-01 00:00:00-04:00", "2020-11-01 00:00:00-05:00"
        self.assertEqual(rows[1:], [[first, first, first], [first, first, second]])


class Now(support.TercetTest):
    def test_it_stands_still_in_a_transaction(self):
        ask = "SELECT now(); SELECT current_timestamp; SELECT 'now'::timestamptz;"
        with pg_support.Server(self.folder) as server, pg_support.Client(server) as client:
            client.query("BEGIN")
            inside = cells(client.query(ask) + client.query(ask))
            after = cells(client.query("COMMIT; SELECT now()"))
            self.assertEqual(inside, inside[:1] * 6)
            self.assertNotEqual(after, inside[:1])

    def test_it_stands_still_in_a_batch(self):
        with pg_support.Server(self.folder) as server, pg_support.Client(server) as client:
            client.query("CREATE TABLE t (z TIMESTAMPTZ)")
            for _ in range(2):
                for _ in range(3):
                    send_statement(client, "INSERT INTO t VALUES (now())")
                client.send("S")
                client.until_ready()
            self.assertEqual(cells(client.query("SELECT count(*) FROM t GROUP BY z")), ["3", "3"])


class Workers(support.TercetTest):
    def test_other_rules_for_a_zone_are_refused(self):
        self.write("zones/Europe/Berlin", (ZONES / "Europe/London").read_bytes())
        self.write("zones/Asia/Tokyo", (ZONES / "Asia/Tokyo").read_bytes())
        path = self.write("t.csv", "t,zone\n2026-01-01T23:30Z,Europe/Berlin\n")
        with Cluster(self.folder, 1) as cluster:
            cluster.workers[0].wrapper = ["env", f"TZDIR={self.folder / 'zones'}"]
            cluster.start("--threads", 1)
            count = f"SELECT count(*) FROM '{path}' WHERE date({{}}) = '2026-01-02'"
            for sql in ["SET TIME ZONE 'Europe/Berlin';" + count.format("t"),
                        count.format("t AT TIME ZONE 'Europe/Berlin'"),
                        count.format("t AT TIME ZONE zone")]:
                self.assertIn("worker w1 and the coordinator have different rules for the time "
                              "zone Europe/Berlin", self.refuse("query", *cluster.flags, sql))
            self.assertEqual(
                self.query(count.format("t AT TIME ZONE 'Asia/Tokyo'"), *cluster.flags)[1], ["1"])
