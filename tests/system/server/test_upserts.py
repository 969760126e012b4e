"""Keys and ON CONFLICT through a driver: beside PostgreSQL, and with clients that race."""

import concurrent.futures
import sys
import unittest

import pg_support
import postgres_support
import support
from system.storage.test_histories import outcome

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")

CLIENTS, TURNS = 6, 25
TABLE = "CREATE TABLE t (k INT PRIMARY KEY, u TEXT UNIQUE, v INT NOT NULL DEFAULT 5, w VARCHAR(3))"
STATEMENTS = """
    (1, 'a', 1), (2, 'b', 2), (3, NULL, 3), (4, NULL, 4)
    (1, 'z', 0)
    (9, 'a', 0)
    (NULL, 'z', 0)
    (1, 'c', 0), (5, 'c', 0), (6, 'c', 0), (6, 'd', 0), (7, 'a', 0) ON CONFLICT DO NOTHING
    (1, 'y', 0), (8, 'a', 0) ON CONFLICT (k) DO NOTHING
    (1, 'a', 0), (8, 'e', 0) ON CONFLICT ON CONSTRAINT t_u_key DO NOTHING
    (1, 'a', NULL) ON CONFLICT DO NOTHING
    (1, 'x', 7), (10, 'f', 7) ON CONFLICT (k) DO UPDATE SET v = t.v + excluded.v
    (1, 'x', 7) ON CONFLICT (k) DO UPDATE SET v = t.v
    (1, 'x', 7), (2, 'y', 0) ON CONFLICT (k) DO UPDATE SET v = 0 WHERE excluded.v < t.v AND t.k > 1
    (1, 'x', 7), (1, 'y', 8) ON CONFLICT (k) DO UPDATE SET v = excluded.v
    (20, 'x', 7), (20, 'y', 8) ON CONFLICT (k) DO UPDATE SET v = 0 WHERE false
    (1, 'x', 7), (1, 'y', 8) ON CONFLICT (k) DO UPDATE SET u = excluded.u WHERE excluded.v = 8
    (1, 'x', 7) ON CONFLICT (k) DO UPDATE SET u = 'b'
    (1, 'x', 7) ON CONFLICT (k) DO UPDATE SET v = NULL
    (1, 'x', 7) ON CONFLICT (k) DO UPDATE SET v = DEFAULT, w = 'abc'
    (1, 'x', 7) ON CONFLICT (k) DO UPDATE SET w = 'abcd'
    (30, 'b', 7) ON CONFLICT (u) DO UPDATE SET (k, v) = (excluded.k, (SELECT max(k) FROM t))
    (31, NULL, 7), (32, NULL, 7) ON CONFLICT (u) DO UPDATE SET v = 0
    (4, 'x', 7) ON CONFLICT (k) DO UPDATE SET v = (SELECT count(*) FROM t o WHERE o.k < t.k)
    (40, 'x', 7) ON CONFLICT (k) DO UPDATE SET v = v + 1
    (40, 'x', 7) ON CONFLICT (k) DO UPDATE SET nothing = 1
    (40, 'x', 7) ON CONFLICT DO UPDATE SET v = 1
    (40, 'x', 7) ON CONFLICT (v) DO NOTHING
    (40, 'x', 7) ON CONFLICT (k, u) DO NOTHING
    (40, 'x', 7) ON CONFLICT (z) DO NOTHING
    (40, 'x', 7) ON CONFLICT ON CONSTRAINT z DO NOTHING
""".strip().splitlines()


class Upserts(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.client = self.connect()
        self.client.execute(TABLE)

    def connect(self, conninfo=None):
        return self.enterContext(psycopg.connect(conninfo or self.server.conninfo, autocommit=True))

    def race(self, work):
        with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
            return sum(pool.map(work, [self.connect() for _ in range(CLIENTS)]), [])

    @postgres_support.needs_postgres
    def test_they_mean_what_they_do_in_postgresql(self):
        postgres = self.enterContext(postgres_support.Postgres())
        reference = self.connect(f"host={postgres.folder} user=tercet dbname=postgres")
        reference.execute(TABLE)
        for sql in [*(f"INSERT INTO t (k, u, v) VALUES {rest} RETURNING *" for rest in STATEMENTS),
                    "INSERT INTO t AS o (k) SELECT k + 1 FROM t "
                    "ON CONFLICT (k) DO UPDATE SET v = -o.v",
                    "INSERT INTO t (k) SELECT 1 WHERE false ON CONFLICT DO NOTHING RETURNING k"]:
            with self.subTest(sql):
                for each in sql, "SELECT * FROM t":
                    self.assertEqual(outcome(self.client, each), outcome(reference, each))

    def test_parameters_batches_and_copy(self):
        cursor = self.client.cursor()
        cursor.executemany("INSERT INTO t (k, v) VALUES (%s, %s) ON CONFLICT (k) DO UPDATE "
                           "SET v = t.v + %s, u = %s", [(n % 2, 1, n, f"u{n}") for n in range(6)])
        with self.assertRaises(psycopg.errors.UniqueViolation):
            cursor.executemany("INSERT INTO t (k) VALUES (%s)", [(7,), (8,), (7,)])
        with cursor.copy("COPY t (k, v) FROM STDIN (on_conflict 'nothing')") as copy:
            copy.write("1\t0\n2\t0\n")
        self.assertEqual(cursor.rowcount, 1)
        self.assertEqual(cursor.execute("SELECT k, u, v FROM t ORDER BY k").fetchall(),
                         [(0, "u4", 7), (1, "u5", 9), (2, None, 0)])

    def test_one_of_the_clients_gets_each_key(self):
        for clause, loss in ("", "23505"), ("ON CONFLICT DO NOTHING", [("INSERT 0 0", [])]):
            results = self.race(lambda client: [
                outcome(client, f"INSERT INTO t (k) VALUES ({k}) {clause}") for k in range(TURNS)])
            self.assertEqual((results.count([("INSERT 0 1", [])]), results.count(loss)),
                             (TURNS, TURNS * (CLIENTS - 1)))
            self.assertEqual(self.client.execute("DELETE FROM t").rowcount, TURNS)

    def test_no_increment_is_lost(self):
        sql = ("INSERT INTO t (k, v) VALUES (1, 1) "
               "ON CONFLICT (k) DO UPDATE SET v = t.v + 1 RETURNING v")
        seen = self.race(lambda client: [client.execute(sql).fetchone()[0] for _ in range(TURNS)])
        self.assertEqual(sorted(seen), list(range(1, CLIENTS * TURNS + 1)))

    def test_a_transaction_meets_what_others_committed_meanwhile(self):
        other = self.connect()
        for own, foreign, sqlstate in [
            ("INSERT INTO t (k) VALUES (1)", "INSERT INTO t (k) VALUES (1)", "23505"),
            ("INSERT INTO t (k) VALUES (2) ON CONFLICT DO NOTHING",
             "INSERT INTO t (k) VALUES (2)", "40001"),
            ("INSERT INTO t (k) SELECT * FROM generate_series(10, 99999)",
             "INSERT INTO t (k) VALUES (77)", "23505"),
            ("INSERT INTO t (k) VALUES (1) ON CONFLICT (k) DO UPDATE SET v = 6",
             "UPDATE t SET v = 7 WHERE k = 1", "40001"),
            ("ALTER TABLE t ADD UNIQUE (w)", "UPDATE t SET w = 'w'", "23505"),
        ]:
            with self.subTest(own):
                self.client.execute(f"BEGIN; {own}")
                other.execute(foreign)
                other.execute("OPTIMIZE TABLE t")
                self.assertEqual(outcome(self.client, "COMMIT"), sqlstate)
        self.client.execute("BEGIN; INSERT INTO t (k) VALUES (3)")
        other.execute("DELETE FROM t WHERE k = 2")
        self.client.execute("INSERT INTO t (k) VALUES (2); COMMIT")
        self.assertEqual(other.execute("SELECT k FROM t ORDER BY k").fetchall(),
                         [(1,), (2,), (3,), (77,)])
