"""Sixteen writers and kill -9: every view must equal its query over the rows that are known."""

import os
import random
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import pg_support
import support

SEED = int(os.environ.get("TERCET_SEED", 7))
WRITERS = 16
ROUNDS = int(os.environ.get("TERCET_ROUNDS", 2 if support.SANITIZED else 5))
COLUMNS = "(id BIGINT, part INT, k TEXT, x FLOAT)"
# Each reads the stream, or in the batch query the table that keeps all of its rows.
VIEWS = {
    "totals": "SELECT count(*), sum(x), avg(x), stddev(x), min(k), last(x, id) FROM {}",
    "sets": "SELECT k, id % 3 AS r, count(DISTINCT part), hll_add_agg(id), "
            "sum(id) FILTER (WHERE x > 0) FROM {} GROUP BY CUBE (k, r)",
    "cells": "SELECT ST_GeoHash(ST_MakePoint(x, 1), 2), array_agg(part ORDER BY id) FROM {} "
             "WHERE id % 50 = 0 GROUP BY 1",
    "joined": "SELECT name, max(x) FROM {} JOIN names USING (k) GROUP BY name",
    "many": "SELECT id, part, count(*), sum(x) FROM {} GROUP BY id, part",
    "checked": "SELECT sum(100 / (part + 1)) FROM {}",
}
# Its even groups have always expired, so it is purged again and again.
AGED = ("SELECT part % 4 AS r, max(DATE '2001-01-01' + part % 2 * 999999) AS day, count(*) "
        "FROM {} GROUP BY r")
SETUP = f"""
    CREATE STREAM s {COLUMNS}; CREATE TABLE plain {COLUMNS} ORDER BY (x);
    CREATE TABLE kept {COLUMNS} DISTRIBUTED BY (k) SHARDS 2;
    CREATE TABLE names AS SELECT 'a' AS k, 'first' AS name;
    CREATE FUNCTION keep() RETURNS trigger AS
        $$ BEGIN INSERT INTO kept VALUES (NEW.*); END $$ LANGUAGE plpgsql;
    CREATE VIEW t WITH (outputfunc=keep) AS SELECT id, part, k, x FROM s;
    {"".join(f"CREATE VIEW {name} AS {query.format('s')};" for name, query in VIEWS.items())}
    CREATE VIEW windowed WITH (sw='1 day') AS SELECT k, sum(x) FROM s GROUP BY k;
    CREATE VIEW aged WITH (ttl='1 day', ttl_column='day') AS {AGED.format("s")};
    CREATE VIEW deltas AS SELECT combine((delta).avg) FROM output_of('totals');
    CREATE CONTINUOUS VIEW followed AS
        SELECT count(*), sum(x) FROM MOST_RECENT(DATA => plain, TIMECOL => 'id', ROWS => 1);"""
PAIRS = [(f"SELECT * FROM {name}", query.format("kept")) for name, query in VIEWS.items()] + [
    ("SELECT * FROM windowed", "SELECT k, sum(x) FROM kept GROUP BY k"),
    ("SELECT * FROM aged", f"SELECT * FROM ({AGED.format('kept')}) WHERE r % 2 = 1"),
    ("SELECT * FROM deltas", "SELECT avg(x) FROM kept"),
    ("SELECT * FROM followed", "SELECT count(*), sum(x) FROM plain"),
]
ONE_MOMENT = """
    SELECT (SELECT count FROM totals) = (SELECT count(*) FROM kept)
       AND (SELECT count(*) FROM plain) = (SELECT count FROM followed)"""


@pg_support.needs_psql
class Crashes(support.TercetTest):
    def statement(self, chance, number):
        """The SQL, its number of rows, and whether it must fail."""
        target = chance.choice(["s", "s", "plain"])
        if chance.random() < 0.04:
            count = chance.choice([30, 30, 17000])
            return (f"INSERT INTO {target} SELECT {number}, i, 'b', i % 90 / 7.0 "
                    f"FROM generate_series(0, {count - 1}) g (i)"), count, False
        parts = list(range(chance.randint(1, 4)))
        fails = target == "s" and chance.random() < 0.05
        return f"INSERT INTO {target} VALUES " + ", ".join(
            f"({number}, {part}, {chance.choice(['NULL', *map(repr, 'abc')])}, "
            f"{chance.uniform(-90, 90)!r})" for part in parts + [-1] * fails), len(parts), fails

    def write_until_killed(self, server, seed, first_number, progress):
        chance = random.Random(seed)
        try:
            with pg_support.Client(server) as client:
                for number in range(first_number, first_number + 10**6):
                    sql, count, fails = self.statement(chance, number)
                    if not fails:
                        self.sent[number] = count
                    answer = dict(client.query(sql))
                    if "C" not in answer and "E" not in answer:
                        return
                    self.assertEqual("E" in answer, fails, answer)
                    if not fails:
                        self.acknowledged.add(number)
                    if chance.random() < 0.03:
                        seen = dict(client.query(ONE_MOMENT))
                        self.assertNotIn("E", seen)
                        self.assertEqual(seen.get("D", b"t")[-1:], b"t")
                    progress.release()
        except (OSError, KeyError, struct.error):
            pass
        finally:
            progress.release(10**4)

    def check(self, server):
        counts = support.parse_csv(server.run("""
            SELECT id, count(*) FROM (SELECT id FROM kept UNION ALL SELECT id FROM plain)
            GROUP BY id""", "-t"))
        found = {int(number): int(count) for number, count in counts}
        self.assertEqual({number: self.sent.get(number) for number in found}, found)
        self.assertEqual(self.acknowledged - found.keys(), set())
        self.acknowledged |= found.keys()
        views, batches = (server.run(";".join(side), "-t") for side in zip(*PAIRS))
        self.assertEqual(views, batches)

    def test_views_equal_their_queries(self):
        chance = random.Random(SEED)
        self.sent, self.acknowledged = {}, set()
        self.query(SETUP, "--db", "db")
        for turn in range(ROUNDS):
            with pg_support.Server(self.folder) as server, ThreadPoolExecutor(WRITERS) as pool:
                self.check(server)
                progress = threading.Semaphore(0)
                writers = [pool.submit(self.write_until_killed, server, chance.random(),
                                       (turn * WRITERS + i) * 10**6, progress)
                           for i in range(WRITERS)]
                for _ in range(chance.randint(50, 250)):
                    progress.acquire()
                server.kill()
                for writer in writers:
                    writer.result()
            if turn % 2:  # and between statements
                with pg_support.Server(self.folder) as server:
                    server.run(f"INSERT INTO s VALUES (-{turn}, 0, 'a', 1)")
                    self.sent[-turn] = 1
                    self.acknowledged.add(-turn)
                    server.kill()
        with pg_support.Server(self.folder) as server:
            self.check(server)
        self.assertGreater(len(self.acknowledged), 40 * ROUNDS)
