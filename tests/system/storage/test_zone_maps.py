"""Every type in stored tables: its extremes come back, and its zone maps prune."""

import ctypes
import ipaddress
import random
import struct
import uuid
from datetime import date, datetime, timedelta

import support

PAGE = 1024
START = datetime(1969, 12, 31, 23, 30)


def integer(bits):
    return [str(-2**(bits - 1)), str(2**(bits - 1) - 1)], lambda i: str(i // 20 - 90)


def decimal(digits):
    most = "9" * (digits - 2) + ".99"
    return [f"-{most}", most], lambda i: f"{i - 2000}.25"


def moment(suffix=""):
    return lambda i: f"{START + timedelta(seconds=i)}{suffix}"


# For each: its least and greatest value as they print, and a rising series of values between.
TYPES = {
    "BOOLEAN": (["false", "true"], lambda i: "true" if i >= 2 * PAGE else "false"),
    "TINYINT": integer(8),
    "SMALLINT": integer(16),
    "INTEGER": integer(32),
    "BIGINT": integer(64),
    "LARGEINT": integer(128),
    "REAL": (["-3.4028235e+38", "3.4028235e+38"], lambda i: f"{i - 2000}.5"),
    "DOUBLE": (["-1.7976931348623157e+308", "1.7976931348623157e+308"], lambda i: f"{i - 2000}.1"),
    "DECIMAL(9,2)": decimal(9),
    "DECIMAL(18,2)": decimal(18),
    "DECIMAL(38,2)": decimal(38),
    "DECIMAL(76,2)": decimal(76),
    "DATE": (["-5877641-06-23", "5881580-07-11"], lambda i: str(date(1965, 1, 1) + timedelta(i))),
    "TIMESTAMP": (["-290308-12-21 19:59:05.224192", "294247-01-10 04:00:54.775807"], moment()),
    "TIMESTAMPTZ": (["-290308-12-21 19:59:05.224192+00:00", "294247-01-10 04:00:54.775807+00:00"],
                    moment("+00:00")),
    "TIMESTAMP_NS": (["1677-09-21 00:12:43.145224192", "2262-04-11 23:47:16.854775807"],
                     moment(".000000001")),
    "IPV4": (["0.0.0.0", "255.255.255.255"], lambda i: str(ipaddress.IPv4Address(1 + i * 2**20))),
    "IPV6": (["::", ":".join(["ffff"] * 8)], lambda i: str(ipaddress.IPv6Address(i + 1 << 116))),
    "UUID": ([str(uuid.UUID(int=0)), str(uuid.UUID(int=2**128 - 1))],
             lambda i: str(uuid.UUID(int=i + 1 << 116))),
}
ENCODINGS = {"binary": "on", "text": "off"}


class Stored(support.TercetTest):
    def sql(self, text, *flags):
        return self.query(text, "--db", "db", *flags)

    def pages(self, text):
        """The rows, the pages read and the pages in all."""
        done = self.succeed("query", "--db", "db", "--stats", text)
        stats = support.stats_of(done)
        return support.parse_csv(done.stdout)[1:], stats["pages_read"], stats["pages_total"]


class Types(Stored):
    def check_type(self, name, extremes, series, encoding, nullable):
        values = [extremes[0], *map(series, range(1, 4 * PAGE - 1)), extremes[1]]
        if nullable:
            values[5], values[PAGE:2 * PAGE] = "", [""] * PAGE
        self.write("c.csv", "i,c\n" + "".join(f"{i},{v}\n" for i, v in enumerate(values)))
        _, *rows = self.sql(f"""
            SET enable_binary_zone_map = {ENCODINGS[encoding]}; DROP TABLE IF EXISTS t;
            CREATE TABLE t (i INT, c {name} {"" if nullable else "NOT NULL"}); COPY t FROM 'c.csv';
            SELECT c FROM t; CHECK TABLE t;
            SELECT encoding, min, max FROM zone_maps(t) WHERE column_name = 'c' AND page IS NULL""")
        self.assertEqual(len(rows), len(values) + 4)
        for row, value in zip(rows, values):
            self.assertEqual(row, [value])
        self.assertEqual(rows[-1], [encoding, *extremes])

        totals = [*extremes, str(len(values) - values.count(""))]
        self.assertEqual(self.pages("SELECT min(c), max(c), count(c) FROM t")[:2], ([totals], 0))
        for wanted in (values[0], values[-1], values[2500]):
            holding = {i // PAGE for i, value in enumerate(values) if value == wanted}
            self.assertEqual(self.pages(f"SELECT sum(1) FROM t WHERE c = '{wanted}'"),
                             ([[str(values.count(wanted))]], len(holding), 4))

    def test_nineteen_types_round_trip_their_extremes_and_prune(self):
        self.assertEqual(len(TYPES), 19)
        for number, (name, (extremes, series)) in enumerate(TYPES.items()):
            variants = [(e, n) for e in ENCODINGS for n in (False, True)]
            for encoding, nullable in [variants[number % 4]] if support.SANITIZED else variants:
                with self.subTest(type=name, encoding=encoding, nullable=nullable):
                    self.check_type(name, extremes, series, encoding, nullable)

    def test_other_types_are_stored_too(self):
        row = ["1 mon -2 days +00:00:03.5", "{1,NULL}", '{"a": [1]}', "é" * 400]
        cells = ", ".join(f"'{cell}'" for cell in row)
        self.sql(f"""CREATE TABLE t (a INTERVAL, b INT[], c JSONB, d STRING) ORDER BY (b, d);
                     INSERT INTO t VALUES ({cells}); CHECK TABLE t""")
        printed = self.sql(f"SELECT a::INTERVAL, b, c, d FROM (VALUES ({cells})) v (a, b, c, d)")[1]
        self.assertEqual(self.sql(f"SELECT * FROM t WHERE (b = '{row[1]}' AND d = '{row[3]}')")[1:],
                         [printed])
        self.assertEqual(self.pages("SELECT min(d), max(d) FROM t")[:2], ([[row[3]] * 2], 1))

    def test_encodings_mix_and_optimize_converts_them(self):
        encodings = "SELECT encoding FROM zone_maps(t) WHERE page = 0"
        self.sql("""CREATE TABLE t (x INT); INSERT INTO t VALUES (1);
                    SET enable_binary_zone_map = off; INSERT INTO t VALUES (2)""")
        self.assertEqual(self.sql(encodings)[1:], [["binary"], ["text"]])
        self.assertEqual(self.pages("SELECT x FROM t WHERE x = 2"), ([["2"]], 1, 2))
        for encoding, setting in ENCODINGS.items():
            self.sql(f"SET enable_binary_zone_map = {setting}; OPTIMIZE TABLE t")
            self.assertEqual(self.sql(encodings)[1:], [[encoding]])


# For each column: its type, its values, and other constants to compare it with.
COLUMNS = {
    "i": ("SMALLINT", ["-32768", "-1", "0", "7", "8", "32767"], ["7.5", "100000", "-1e300", "7"]),
    "b": ("BIGINT", ["-5", "9007199254740992", "9007199254740993"], ["9007199254740992e0", "0.5"]),
    "r": ("REAL", ["-Infinity", "-0", "0", "0.1", "Infinity", "NaN"],
          ["0.1", "0", "'NaN'::DOUBLE"]),
    "f": ("DOUBLE", ["-Infinity", "-0", "0", "0.1", "2", "Infinity", "NaN"], ["0", "2"]),
    "m": ("DECIMAL(5,2)", ["-999.99", "0.1", "0.11", "999.99"],
          ["0.105", "1000", "0", "0.1::DOUBLE"]),
    "d": ("DATE", ["1969-12-31", "2026-01-01", "2026-01-02"],
          ["TIMESTAMP '2026-01-01 12:00'", "TIMESTAMPTZ '2026-01-02'"]),
    "t": ("TIMESTAMP", ["1969-12-31 23:59:59", "2026-01-01", "2026-01-01 12:30", "2026-01-02"],
          ["DATE '2026-01-01'", "TIMESTAMPTZ '2026-01-01 12:30+00'", "TIMESTAMP_NS '2026-01-01'"]),
    "p": ("INTERVAL", ["1 day", "24 hours", "1 mon", "-1 hour"], ["INTERVAL '30 days'"]),
    "s": ("STRING", ["a", "ab", "b", "é", "x" * 511 + "é", "x" * 600], ["''", "'x'"]),
    "o": ("BOOLEAN", ["false", "true"], ["true"]),
}
FUNCTIONS = {"t": ["t::DATE", "date_trunc('hour', t)", "time_bucket(INTERVAL '1 day', t)"],
             "i": ["i::BOOLEAN::INT", "i::DOUBLE", "-i::INT"], "b": ["b::REAL"]}


class Pruning(Stored):
    def condition(self, chance, depth=2):
        if depth and chance.random() < 0.5:
            parts = [self.condition(chance, depth - 1) for _ in range(2)]
            return f"{chance.choice(['', 'NOT '])}({chance.choice([' AND ', ' OR ']).join(parts)})"
        name = chance.choice(list(COLUMNS))
        kind, values, others = COLUMNS[name]
        first, second = chance.choices([f"'{value}'::{kind}" for value in values] + others, k=2)
        subject = chance.choice([name] * 3 + FUNCTIONS.get(name, []))
        sign = chance.choice(["=", "=", "<>", "<", "<=", ">", ">="])
        return chance.choice([
            f"{subject} {sign} {first}", f"{subject} {sign} {first}", f"{first} {sign} {subject}",
            f"{subject} IN ({first}, {chance.choice([first, 'NULL'])})",
            f"{subject} BETWEEN {first} AND {second}", f"{subject} IS NULL",
            chance.choice(["o", "s LIKE 'a%'", "s NOT LIKE 'x_%'", "s LIKE 'é'", "false"])])

    def test_random_filters_give_what_they_give_on_a_file(self):
        chance = random.Random(5)
        lines, cells = [], {}
        for row in range(12 * PAGE):
            if row % PAGE == 0:
                cells = {name: chance.choices(["", *values], k=chance.choice([1, 1, 2]))
                         for name, (_, values, _) in COLUMNS.items()}
            lines.append(",".join([str(row), *map(chance.choice, cells.values())]))
        self.write("a.csv", "\n".join(["n," + ",".join(COLUMNS), *lines, ""]))
        columns = "(n INT, " + ", ".join(f"{name} {c[0]}" for name, c in COLUMNS.items()) + ")"
        filters = [self.condition(chance) for _ in range(40 if support.SANITIZED else 250)]
        totals = ", ".join(f"count({name}), min({name}), max({name})" for name in COLUMNS)
        self.write("q.sql", "".join(f"SELECT count(*), sum(n) FROM t WHERE {f};" for f in filters)
                   + "".join(f"SELECT {total} FROM t;" for total in totals.split(", ")))

        def answers(setup):
            script = setup + (self.folder / "q.sql").read_text()
            done = self.succeed("query", "--stats", stdin=script)
            return done.stdout.splitlines()[1::2], support.stats_of(done)

        expected, _ = answers(f"CREATE EXTERNAL TABLE t {columns} LOCATION 'a.csv';")
        for setting, layout in [("on", ""), ("off", "ORDER BY (f, s)"),
                                ("on", "DISTRIBUTED BY (p) PARTITION BY RANGE (t) EVERY (12h)"),
                                ("off", "DISTRIBUTED BY (r, i) SHARDS 7")]:
            got, stats = answers(f"""SET enable_binary_zone_map = {setting};
                                     CREATE TABLE t {columns} {layout}; COPY t FROM 'a.csv';""")
            for text, mine, theirs in zip(filters + totals.split(", "), got, expected, strict=True):
                self.assertEqual(mine, theirs, f"{layout}: {text}")
            self.assertLess(stats["pages_read"], stats["pages_total"] * 0.95)

    def test_ranges_read_only_their_pages(self):
        self.write("a.csv", "time,k\n" + "".join(
            f"{datetime(2026, 1, 1) + timedelta(minutes=i)},{i}\n" for i in range(10 * 1440)))
        self.sql("""CREATE TABLE t (time TIMESTAMP, k INT) PARTITION BY RANGE (time) EVERY (1d);
                    COPY t FROM 'a.csv'""")
        for where, rows, pages in [
                ("time >= '2026-01-10 23:00'", 60, 1), ("time::DATE = '2026-01-03'", 1440, 2),
                ("date_trunc('hour', time) = TIMESTAMP '2026-01-02 01:00'", 60, 1),
                ("time < TIMESTAMPTZ '2026-01-01 02:00+01'", 60, 1), ("time IS NULL", 0, 0),
                ("k = 5000", 1, 1), ("k < 2.5 OR k IN (14000, 14001)", 5, 2)]:
            with self.subTest(where):
                query = f"SELECT coalesce(sum(1), 0) FROM t WHERE {where}"  # count reads fewer
                self.assertEqual(self.pages(query), ([[str(rows)]], pages, 20))
                self.assertEqual(self.pages("SET enable_pruning = off;" + query),
                                 ([[str(rows)]], 20, 20))

    def test_shards_follow_the_format_and_a_key_opens_only_its_own(self):
        xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
        xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
        xxh3.restype = ctypes.c_uint64
        keys = [(f"device {i}", i % 5 * 0.5) for i in range(12)]
        self.sql("CREATE TABLE t (k STRING, f REAL) DISTRIBUTED BY (k, f) SHARDS 1000;"
                 f"INSERT INTO t VALUES {', '.join(map(str, keys))}")
        shards = {k: (xxh3(struct.pack("<d", f), 8, xxh3(k.encode(), len(k), 0)) >> 32) * 1000 >> 32
                  for k, f in keys}
        listed = self.sql("SELECT min, shard FROM zone_maps(t) WHERE column_name = 'k'")
        self.assertEqual({k: int(shard) for k, shard in listed[1:]}, shards)

        self.write("a.csv", "k\n" + "".join(f"{i}\n" for i in range(4000)))
        self.sql("CREATE TABLE u (k INT) DISTRIBUTED BY (k); COPY u FROM 'a.csv'")
        self.assertEqual(self.pages("SELECT k FROM u WHERE k = 2000"), ([["2000"]], 1, 16))
