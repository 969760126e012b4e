"""Regular expressions, time templates, bit and JSONB operators and zone names give PostgreSQL's
answers for seeded random arguments."""

import json
import random
from datetime import datetime, timedelta

import postgres_support
import support

ROWS = 100 if support.SANITIZED else 600


def quote(text):
    return "'" + str(text).replace("'", "''") + "'"


def make_time(rng):
    time = datetime(rng.choice([999, 1971, 2020, 2026]), 1, 1)
    return time + timedelta(microseconds=rng.randrange(3 * 10**13) if rng.random() < 0.8 else 0)


def make_json(rng, depth=2):
    kind = rng.randrange(3 if depth else 1)
    if kind == 0:
        return rng.choice([1, 1.0, 2, "a", "b", 'q"', None, True])
    parts = [make_json(rng, depth - 1) for _ in range(rng.randrange(3))]
    return parts if kind == 1 else {rng.choice(["a", "b", "0", 'q"']): part for part in parts}


@postgres_support.needs_postgres
class EverydayFunctions(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(postgres_support.Postgres())

    def agree(self, columns, rows, expressions, zone="UTC"):
        """The arguments come from a file, so that workers compute the results."""
        lines = [",".join('"' + str(cell).replace('"', '""') + '"' for cell in (i, *row))
                 for i, row in enumerate(rows)]
        names = ", ".join(column.split()[0] for column in columns)
        path = self.write("t.csv", "\n".join(["id," + names.replace(" ", ""), *lines, ""]))
        declared = f"t (id INT, {', '.join(columns)})"
        shown = ", ".join(f"coalesce(({text})::text, 'none')" for text in expressions)
        query = f"SET TIME ZONE '{zone}'; SELECT id, {shown} FROM t ORDER BY id"
        theirs = self.postgres.query(f"CREATE TEMP TABLE {declared};\n"
                                     f"\\copy t FROM '{path}' CSV HEADER\n{query}")
        ours = self.query(f"CREATE EXTERNAL TABLE {declared} LOCATION 't.csv'; {query}",
                          "--workers", 2, "--verify")
        self.assertEqual(len(ours), len(rows) + 1)
        for row, own, their in zip(rows, ours[1:], theirs[1:]):
            self.assertEqual(*(dict(zip(expressions, cells[1:])) for cells in (own, their)), row)

    def test_regular_expressions(self):
        rng = random.Random(1)
        atoms = ["a", "b", "é", ".", "[ab]", "[^a]", r"\d", "(?:a|ab)", "B"]

        def pattern():
            return rng.choice(["", "", "^"]) + "".join(
                rng.choice(atoms) + rng.choice(["", "", "*", "+", "?", "{2}"])
                for _ in range(rng.randint(1, 3))) + rng.choice(["", "", "$"])

        rows = [("".join(rng.choices("aabBé1\n", k=rng.randint(1, 20))), pattern())
                for _ in range(ROWS)]
        self.agree(["s TEXT", "p TEXT"], rows, [
            "s ~ p", "s !~ p", "s ~* p", "s !~* p", "regexp_like(s, p, 'i')", "regexp_count(s, p)",
            "regexp_substr(s, p)", "regexp_match(s, p)", r"regexp_match(s, '(a+)(\d)?(.*)')",
            "regexp_replace(s, p, '-')", r"regexp_replace(s, p, '<\&\\\x\3>', 'g')",
            r"regexp_replace(s, '(a)(b+)', '\2\1', 'gi')", "regexp_substr(s, 'a.*?b')"])

    def test_to_char(self):
        rng = random.Random(2)
        patterns = """YYYY YYY YY Y yyyy IYYY IY MM Mon MON mon Month MONTH month DD DDD D Day DY
            dy Dy ID IDDD IW WW W Q CC J HH HH12 HH24 hh24 MI SS SSSS MS US FF1 FF5 AM pm A.M. p.m.
            OF TZH TZM""".split()
        rows = [(make_time(rng), "".join(
            rng.choice(["", "", "FM"]) + rng.choice(patterns) + rng.choice(["", "", "", "th", "TH"])
            + rng.choice([" ", "-", ":", '"T\\"Y"', "é"]) for _ in range(4))) for _ in range(ROWS)]
        for zone in ["UTC", "America/St_Johns"]:
            self.agree(["t TIMESTAMP", "f TEXT"], rows, [
                "to_char(t, f)", "to_char(t AT TIME ZONE 'UTC', f)", "to_char(t, '')"], zone)

    def test_to_timestamp(self):
        rng = random.Random(3)
        forms = [
            ("%Y-%m-%d %H:%M:%S", "YYYY-MM-DD HH24:MI:SS"), ("%Y%m%d%H%M", "YYYYMMDDHH24MI"),
            ("%-d/%-m/%y %-I:%M %p", "DD.MM.YY HH:MI AM"), ("%a, %d %b %Y", "Dy, DD Mon YYYY"),
            ("  %B  %d   %Y", "Month DD YYYY"), ("%Y %j", "YYYY DDD"), ("%Y-%m", "YYYY-MM-DD"),
            ("%Y-%m-%dT%H:%M:%S.%f-03:30", 'YYYY-MM-DD"T"HH24:MI:SS.USTZH:TZM'),
            ("%d %b %Y %H:%M:%S.5 +01", "DD MON YYYY HH24:MI:SS.MS TZH"),
            ("%Y-%m-%d %I", "yyyy-mm-dd hh12"), ("%dth %B %Y", "DDth FMMonth YYYY")]
        times = [time for time in (make_time(rng) for _ in range(ROWS)) if time.year > 1000]
        rows = [(time.strftime(ours), theirs) for time in times
                for ours, theirs in [rng.choice(forms)]]
        rows += [(f"2026-{day} 02:30", "YYYY-MM-DD HH24:MI") for day in ["03-29", "10-25"]]
        self.agree(["s TEXT", "f TEXT"], rows,
                   ["to_timestamp(s, f) AT TIME ZONE 'UTC'", "to_date(s, f)"], "Europe/Berlin")

    def test_zone_names(self):
        rng = random.Random(4)
        zones = ["Europe/Paris", "america/new_york", "Australia/Lord_Howe", "Etc/GMT+3"]
        times = [time for time in (make_time(rng) for _ in range(ROWS)) if time.year > 1000]
        times += ["2026-03-29 02:30", "2026-10-25 02:30", "2026-07-01"]
        self.agree(["s TEXT"], [(f"{time} {zone}",) for time in times for zone in zones],
                   ["s::timestamptz AT TIME ZONE 'UTC'", "s::timestamp", "s::date"], "Asia/Tokyo")

    def test_bit_operators(self):
        rng = random.Random(5)
        rows = [(rng.randrange(-2**63, 2**63), rng.randrange(-2**31, 2**31), rng.randrange(32))
                for _ in range(ROWS)]
        self.agree(["a BIGINT", "b INT", "n INT"], rows, [
            "a & b", "a | b", "a # b", "~a", "~b", "a << n", "b << n", "a >> n", "b >> n",
            "b & 255 | n << 2", "~n + 1", "b & 1 = 0", "n::smallint << 14"])

    def test_jsonb_operators(self):
        rng = random.Random(6)
        rows = [(json.dumps(make_json(rng, 3)), json.dumps(make_json(rng)),
                 rng.choice(["a", "0", 'q"'])) for _ in range(3 * ROWS)]
        self.agree(["a JSONB", "b JSONB", "k TEXT"], rows, [
            "a @> b", "a <@ b", "a @> a", """a @> '{"a": 1}'""", "a ? k", "a ?| ARRAY[k, 'b']",
            "a ?& '{a,b}'", "a #> '{a,0}'", "a #>> ARRAY[k, '-1']", "a #>> '{}'",
            "a #> '{0,NULL}'"])
