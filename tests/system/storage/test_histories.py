"""Seeded histories of changes, definitions and transactions, beside PostgreSQL.

Three clients take turns, and each statement goes to both servers, which must give the same tag,
rows or SQLSTATE. In the shared tables each client changes only its own devices and keys. So
PostgreSQL never makes one wait, while in Tercet their rows share segments, which the other clients
and OPTIMIZE keep replacing under the open transactions.
"""

import contextlib
import os
import random
import sys
import unittest

import pg_support
import postgres_support
import support

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")

SEEDS = int(os.environ.get("TERCET_HISTORIES", 4))
STEPS, CLIENTS, DEVICES, TIMES = 220, 3, 6, 2500
COLUMNS = "(device INT NOT NULL, time INT, value DOUBLE PRECISION, note TEXT)"
LAYOUTS = [
    "ORDER BY (device, time)",
    "PARTITION BY RANGE (time) EVERY (1000) ORDER BY (device, time)",
    "DISTRIBUTED BY (device) SHARDS 2 PARTITION BY RANGE (time) EVERY (2000) ORDER BY (time)",
    "",
]
INSERT = "INSERT INTO t (device, time, value, note)"
OPTIMIZE = "OPTIMIZE TABLE t; OPTIMIZE TABLE keyed"
VALUES = ["0.5", "-3", "NULL", "'-0'", "0", "'Infinity'", "1e300"]
NOTES = ["NULL", "''", "'checked'", "'a note that is too long to be kept inline'"]
TOTALS = ("SELECT device, count(*), count(time), sum(time), count(value), min(time), max(time), "
          "max(note) FROM t GROUP BY device")
ROLLUP = ("SELECT device, time / 500 AS period, count(*) AS n, sum(time) AS total, "
          "max(note) AS note FROM t GROUP BY 1, 2")


def outcome(connection, sql):
    """The tag and the sorted rows of each statement, or the SQLSTATE. Both zeros are the same."""
    try:
        cursor = connection.execute(sql)
    except psycopg.Error as error:
        return error.sqlstate
    results = []
    while True:
        rows = cursor.fetchall() if cursor.description else []
        rows.sort(key=lambda row: [(cell is None, cell or 0) if not isinstance(cell, str)
                                   else (False, cell) for cell in row])
        results.append((cursor.statusmessage, rows))
        if not cursor.nextset():
            return results


class Writer:
    """Makes up the statements of one client. Its table `own` is seen by no other."""

    def __init__(self, chance, number):
        self.chance, self.number, self.own = chance, number, f"own{number}"

    def pick(self, *choices):
        return self.chance.choice(choices)

    def device(self):
        return self.chance.randrange(self.number, DEVICES, CLIENTS)

    def time(self):
        return self.chance.randrange(TIMES)

    def condition(self):
        start = self.time()
        devices = self.pick(f"t.device = {self.device()}", f"t.device % {CLIENTS} = {self.number}")
        return devices + " AND " + self.pick(
            f"t.time = {start}", f"t.time BETWEEN {start} AND {start + self.pick(3, 40, 400)}",
            f"t.time % 97 = {start % 97}", f"t.time >= {TIMES}", "t.time IS NULL",
            f"t.note = {self.pick(*NOTES[1:])}", f"t.time IN (SELECT k FROM {self.own})",
            f"EXISTS (SELECT 1 FROM {self.own} o WHERE o.k = t.time + 1)")

    def returning(self):
        return self.pick("", "", " RETURNING *", " RETURNING t.time + 1 AS next, note")

    def insert(self):
        rows = [f"({self.device()}, {self.pick(self.time(), TIMES + 7, 'NULL')}, "
                f"{self.pick(*VALUES)}, {self.pick(*NOTES)})" for _ in range(self.pick(1, 2, 5))]
        return f"{INSERT} VALUES {', '.join(rows + rows[:self.pick(0, 1)])}{self.returning()}"

    def load(self):
        start = self.time()
        return (f"{INSERT} SELECT {self.device()}, i, i % 31, NULL "
                f"FROM generate_series({start}, {start + self.pick(10, 600)}) AS i")

    def update(self):
        assignments = self.pick(
            "value = value + 1", "value = value", f"note = {self.pick(*NOTES)}",
            f"(value, note) = ({self.pick(*VALUES)}, note || '!')", "time = time + 1100",
            "extra = time", "extra = DEFAULT, value = extra",
            f"device = {self.device()}, time = NULL", "device = NULL",
            f"value = (SELECT count(*) FROM {self.own} o WHERE o.k < t.time)")
        return f"UPDATE t SET {assignments} WHERE {self.condition()}{self.returning()}"

    def delete(self):
        return f"DELETE FROM t WHERE {self.condition()}{self.returning()}"

    def join(self):
        where = f"WHERE o.k = t.time AND t.device = {self.device()}"
        return self.pick(
            f"UPDATE t SET value = o.k FROM {self.own} o {where} RETURNING o.k, value",
            f"DELETE FROM t USING {self.own} o {where}{self.pick('', ' RETURNING t.*')}")

    def change_own(self):
        own, key = self.own, self.time()
        return self.pick(
            f"INSERT INTO {own} (k) VALUES ({key}), ({key}), ({self.time()})",
            f"INSERT INTO {own} (k) SELECT time FROM t WHERE {self.condition()} AND time % 7 = 0",
            f"UPDATE {own} SET k = k + 1 WHERE k > {key}", f"DELETE FROM {own} WHERE k < {key}",
            f"DELETE FROM {own}", f"TRUNCATE {own}")

    def define(self):
        own = self.own
        return self.pick(
            f"DROP TABLE {own}; CREATE TABLE {own} (k INT)",
            f"DROP TABLE {own}; CREATE TABLE {own} AS SELECT {self.time()} AS k",
            f"CREATE TABLE {own} (k INT)", f"CREATE TABLE spare{self.number} AS SELECT 1 AS k",
            f"DROP TABLE spare{self.number}", f"CREATE VIEW view{self.number} AS SELECT 1 AS k",
            f"DROP VIEW view{self.number}")

    def alter(self):
        own, column = self.own, self.pick("x", "y")
        return self.pick(
            f"ALTER TABLE {own} ADD COLUMN {column} INT DEFAULT {self.time()}",
            f"ALTER TABLE {own} ADD COLUMN IF NOT EXISTS x INT; UPDATE {own} SET x = k % 5",
            f"ALTER TABLE {own} DROP COLUMN IF EXISTS {column}",
            f"ALTER TABLE {own} RENAME COLUMN x TO y",
            f"ALTER TABLE {own} RENAME TO {own}b; INSERT INTO {own}b (k) VALUES ({self.time()});"
            f"ALTER TABLE {own}b RENAME TO {own}")

    def key(self):
        return self.chance.randrange(self.number, 45, CLIENTS)

    def change_keyed(self):
        rows = ", ".join(f"({self.key()}, {self.pick(1, 2)})" for _ in range(self.pick(1, 1, 3)))
        insert = f"INSERT INTO keyed VALUES {rows}"
        return self.pick(
            insert, f"{insert} ON CONFLICT DO NOTHING",
            f"{insert} ON CONFLICT (k) DO UPDATE SET n = keyed.n + excluded.n",
            f"{insert} ON CONFLICT (k) DO UPDATE SET n = excluded.n WHERE keyed.n < 3",
            f"UPDATE keyed SET k = {self.key()} WHERE k = {self.key()}",
            f"UPDATE keyed SET n = n + 1 WHERE k % {CLIENTS} = {self.number}",
            f"DELETE FROM keyed WHERE k IN ({self.key()}, {self.key()})",
        ) + self.pick("", " RETURNING *")

    def read(self):
        return self.pick(TOTALS, "SELECT count(*), min(time), max(time) FROM t",
                         f"SELECT * FROM t WHERE {self.condition()}", f"SELECT * FROM {self.own}",
                         "SELECT * FROM keyed")

    def work(self):
        return self.pick(self.insert, self.insert, self.load, self.update, self.update, self.delete,
                         self.join, self.change_own, self.change_own, self.define, self.alter,
                         self.change_keyed, self.change_keyed, self.change_keyed, self.read,
                         self.read)()

    def statement(self, status):
        savepoint = self.pick("a", "b")
        if status == psycopg.pq.TransactionStatus.INERROR:
            return self.pick("ROLLBACK", "COMMIT", "SELECT 1", "ROLLBACK TO a", "ROLLBACK TO a")
        if self.chance.random() < 0.7:
            return "; ".join(self.work() for _ in range(self.pick(1, 1, 1, 3))) + self.pick(
                *[""] * 20, "; SELECT 1 / 0")
        if status == psycopg.pq.TransactionStatus.IDLE:
            return self.pick("BEGIN", "BEGIN; SAVEPOINT a", f"{self.insert()}; BEGIN; SAVEPOINT a")
        return self.pick("COMMIT", "COMMIT", "COMMIT", "ROLLBACK", f"SAVEPOINT {savepoint}",
                         f"SAVEPOINT {savepoint}", f"ROLLBACK TO {savepoint}",
                         f"RELEASE {savepoint}")


@postgres_support.needs_postgres
class Histories(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(postgres_support.Postgres(lock_timeout="20s"))

    def both(self, client, sql):
        self.history.append(f"{client}: {sql}")
        ours, theirs = (outcome(connection, sql) for connection in self.clients[client])
        if ours != theirs:
            self.fail("\n".join([*self.history, f"Tercet: {ours}"[:999], f"not: {theirs}"[:999]]))
        self.succeeded += not isinstance(ours, str)

    def commit_all(self):
        for client in range(CLIENTS):
            self.both(client, "COMMIT")
        self.both(CLIENTS, "SELECT * FROM rollup")

    def play(self, seed, server, stack):
        chance = random.Random(seed)
        reference = f"host={self.postgres.folder} user=tercet dbname=postgres"
        self.clients = [[stack.enter_context(psycopg.connect(conninfo, autocommit=True,
                                                             prepare_threshold=None))
                         for conninfo in (server.conninfo, reference)] for _ in range(CLIENTS + 1)]
        self.history, self.succeeded = [], 0
        upkeep, postgres = self.clients[CLIENTS]
        postgres.execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; "
                         f"CREATE TABLE t {COLUMNS}")
        upkeep.execute(f"CREATE TABLE t {COLUMNS} {LAYOUTS[seed % len(LAYOUTS)]}")
        self.both(CLIENTS, f"INSERT INTO t SELECT i % {DEVICES}, i / {DEVICES}, i * i % 1009, NULL "
                           f"FROM generate_series(0, {DEVICES * TIMES - 1}) AS i")
        self.both(CLIENTS, "CREATE TABLE keyed (k INT PRIMARY KEY, n INT)")
        # An UPDATE of a table that a view follows is written in another way.
        postgres.execute(f"CREATE VIEW rollup AS {ROLLUP}")
        upkeep.execute(f"CREATE {'CONTINUOUS ' if seed % 3 == 1 else ''}VIEW rollup AS {ROLLUP}")
        writers = [Writer(chance, number) for number in range(CLIENTS)]
        for writer in writers:
            self.both(CLIENTS, f"CREATE TABLE {writer.own} (k INT)")
        for step in range(STEPS):
            if step % 50 == 10:
                self.commit_all()
                self.both(CLIENTS, "ALTER TABLE t DROP COLUMN IF EXISTS extra;"
                                   f"ALTER TABLE t ADD COLUMN extra INT DEFAULT {step}")
            client = chance.randrange(CLIENTS)
            status = self.clients[client][1].info.transaction_status
            self.both(client, writers[client].statement(status))
            self.assertEqual(*(each.info.transaction_status for each in self.clients[client]))
            if chance.random() < 0.08:
                self.history.append(OPTIMIZE)
                upkeep.execute(OPTIMIZE)
        self.commit_all()
        for table in ["t", "keyed", *(writer.own for writer in writers)]:
            self.both(CLIENTS, f"SELECT * FROM {table}")
            upkeep.execute(f"CHECK TABLE {table}")
        self.assertGreater(self.succeeded, STEPS // 2)

    def check_sampling(self, folder):
        """After the server has gone, so the rows also come back from the log."""
        def run(sql, *flags):
            return self.query(sql, "--db", folder / "db", *flags)

        export = folder / "t.csv"
        run(f"COPY t (device, time, value, note) TO '{export}'")
        series = "(SELECT device, time, value FROM {} WHERE time IS NOT NULL AND value < 1e9)"
        calls = [f"SELECT * FROM {function}(DATA => {series} PARTITION BY device, "
                 f"TIMECOL => 'time', {size});"
                 for function, size in [("LTTB", "N => 9"), ("M4", "WIDTH => 3")]]
        expected = run(f"CREATE EXTERNAL TABLE e (device INT, time INT, value DOUBLE, note TEXT) "
                       f"LOCATION '{export}'; " + "".join(call.format("e") for call in calls))
        self.assertGreater(len(expected), 9 * DEVICES)
        for setting, flags in ("on", []), ("off", []), ("on", ["--workers", 2]):
            self.assertEqual(run(f"SET enable_page_statistics = {setting};"
                                 + "".join(call.format("t") for call in calls), *flags), expected)

    def test_they_agree_with_postgresql_and_sample_as_their_exports(self):
        for seed in range(SEEDS):
            folder = self.folder / str(seed)
            folder.mkdir()
            with self.subTest(seed):
                with pg_support.Server(folder) as server, contextlib.ExitStack() as stack:
                    self.play(seed, server, stack)
                self.check_sampling(folder)
