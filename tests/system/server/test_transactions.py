"""Transactions of several clients: conflicts, and what a message or a batch commits."""

import contextlib
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

import pg_support
import support

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
    from psycopg import errors
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")


class Clients(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.a, self.b = self.connect(), self.connect()
        self.a.execute("CREATE TABLE t (k INT, v DOUBLE) ORDER BY (k);"
                       "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")

    def connect(self):
        connection = psycopg.connect(self.server.conninfo, autocommit=True)
        return self.enterContext(contextlib.closing(connection))

    def rows(self, sql="SELECT * FROM t ORDER BY k, v"):
        return self.b.execute(sql).fetchall()


class Conflicts(Clients):
    def test_of_two_writers_of_a_row_the_second_to_commit_fails(self):
        for other in ["UPDATE t SET v = v + 1 WHERE k = 1", "UPDATE t SET v = -v WHERE k = 1",
                      "DELETE FROM t WHERE k = 1", "TRUNCATE t",
                      "ALTER TABLE t DROP COLUMN v; ALTER TABLE t ADD COLUMN v DOUBLE DEFAULT 0",
                      "DROP TABLE t; CREATE TABLE t AS SELECT 1 AS k, 0e0 AS v"]:
            for own in ["UPDATE t SET v = v + 10 WHERE k = 1", "DELETE FROM t", "TRUNCATE t"]:
                for last in "COMMIT", "SELECT * FROM t":
                    with self.subTest(other=other, own=own, last=last):
                        self.b.execute("TRUNCATE t; INSERT INTO t VALUES (1, 0), (2, 0)")
                        self.a.execute(f"BEGIN; {own}")
                        self.b.execute(other)
                        expected = self.rows()
                        self.assertRaises(errors.SerializationFailure, self.a.execute, last)
                        self.a.execute("ROLLBACK")
                        self.assertEqual(self.rows(), expected)

    def test_a_driver_can_end_a_transaction_that_is_in_conflict(self):
        for ending in "ROLLBACK", "COMMIT":
            self.a.execute("BEGIN; UPDATE t SET v = -1")
            self.b.execute("UPDATE t SET v = v + 1")
            with contextlib.suppress(errors.SerializationFailure):
                self.a.execute(ending, prepare=True)
            self.assertEqual(self.a.execute("SELECT min(v) > 0 FROM t").fetchone(), (True,))

    def test_an_upsert_goes_on_while_a_column_is_added(self):
        for choice, expected in ("update", 5), ("nothing", 0):
            self.b.execute("CREATE OR REPLACE TABLE u (k INT PRIMARY KEY, v INT);"
                           "INSERT INTO u VALUES (1, 0)")
            with self.a.cursor().copy(f"COPY u FROM STDIN (on_conflict '{choice}')") as copy:
                self.b.execute("ALTER TABLE u ADD w TEXT DEFAULT 'longer than inline', ADD n INT;"
                               "UPDATE u SET w = 'kept'")
                copy.write("1\t5\n2\t\\N\n")
            self.assertEqual(self.rows("SELECT * FROM u ORDER BY k"),
                             [(1, expected, "kept", None), (2, None, "longer than inline", None)])

    def test_compaction_and_writers_of_other_rows_are_no_conflict(self):
        self.a.execute("BEGIN; UPDATE t SET v = 1 WHERE k = 1; DELETE FROM t WHERE k = 2")
        for other in ["INSERT INTO t VALUES (2, 0)", "OPTIMIZE TABLE t",
                      "UPDATE t SET v = 3 WHERE k = 3", "OPTIMIZE TABLE t"]:
            self.b.execute(other)
        self.a.execute("COMMIT")
        self.assertEqual(self.rows(), [(1, 1), (2, 0), (3, 3)])

    def test_a_truncation_keeps_the_rows_that_others_add_before_its_commit(self):
        self.a.execute("BEGIN; TRUNCATE t")
        self.b.execute("INSERT INTO t VALUES (4, 0)")
        self.b.execute("OPTIMIZE TABLE t")
        self.a.execute("COMMIT")
        self.assertEqual(self.rows(), [(4, 0)])

    def test_a_savepoint_takes_back_a_change_that_is_in_conflict(self):
        self.a.execute("BEGIN; DELETE FROM t WHERE k = 3; SAVEPOINT s; DELETE FROM t WHERE k = 1")
        self.b.execute("UPDATE t SET v = 5 WHERE k = 1")
        self.assertRaises(errors.SerializationFailure, self.a.execute, "SELECT * FROM t")
        self.a.execute("ROLLBACK TO s; COMMIT")
        self.assertEqual(self.rows(), [(1, 5), (2, 0)])

    def test_a_name_that_was_taken_meanwhile_fails_the_commit(self):
        self.a.execute("BEGIN; DELETE FROM t; CREATE TABLE u (a INT)")
        self.b.execute("CREATE TABLE u (b INT)")
        self.assertRaises(errors.DuplicateTable, self.a.execute, "COMMIT")
        self.assertEqual(len(self.rows()), 3)

    def test_a_drop_does_not_miss_a_view_that_was_made_meanwhile(self):
        self.a.execute("CREATE STREAM s (k INT)")
        self.a.execute("BEGIN; DROP TABLE t")
        self.b.execute("CREATE CONTINUOUS VIEW c AS SELECT count(*) FROM s JOIN t USING (k)")
        self.assertRaises(errors.SerializationFailure, self.a.execute, "COMMIT")
        self.assertEqual(len(self.rows()), 3)

    def test_no_increment_is_lost(self):
        increment, rounds = "UPDATE t SET v = v + 1 WHERE k = 1", 15

        def alone(connection):
            for _ in range(rounds):
                connection.execute(increment)

        def retrying(connection):
            done = 0
            while done < rounds:
                with contextlib.suppress(errors.SerializationFailure):
                    with connection.transaction():
                        connection.execute(increment)
                        connection.execute("UPDATE t SET v = v - 1 WHERE k = 2")
                    done += 1

        def compacting(connection):
            for _ in range(rounds):
                connection.execute("INSERT INTO t VALUES (4, 1)")
                connection.execute("OPTIMIZE TABLE t")

        def another_process(_):
            for _ in range(rounds):
                self.query(increment, "--db", "db")

        jobs = [alone, alone, retrying, retrying, compacting, another_process]
        with ThreadPoolExecutor(len(jobs)) as pool:
            for future in [pool.submit(job, self.connect()) for job in jobs]:
                future.result()
        self.assertEqual(self.rows("SELECT k, sum(v) FROM t GROUP BY k ORDER BY k"),
                         [(1, 5 * rounds), (2, -2 * rounds), (3, 0), (4, rounds)])


class Messages(Clients):
    def test_an_error_undoes_the_whole_message(self):
        self.a.execute("CREATE STREAM s (k INT)")
        self.a.execute("CREATE CONTINUOUS VIEW c AS SELECT count(*) FROM s")
        self.assertRaises(errors.DivisionByZero, self.a.execute,
                          "SET TIME ZONE 'Asia/Tokyo'; DELETE FROM t; CREATE TABLE u (a INT);"
                          "INSERT INTO s VALUES (1); SELECT 1 / count(*) FROM t")
        self.assertEqual(len(self.rows()), 3)
        self.assertEqual(self.rows("SHOW TABLES"), [("t",), ("c",), ("s",)])
        self.assertEqual(self.rows("SELECT * FROM c"), [(0,)])
        self.assertEqual(self.a.execute("SHOW TIME ZONE").fetchone(), ("UTC",))

    def test_a_commit_inside_it_keeps_what_came_before(self):
        self.assertRaises(errors.DivisionByZero, self.a.execute,
                          "DELETE FROM t WHERE k = 1; COMMIT; DELETE FROM t; SELECT 1 / 0")
        self.assertEqual(self.rows(), [(2, 0), (3, 0)])
        self.assertRaises(errors.NoActiveSqlTransaction, self.a.execute, "SELECT 1; SAVEPOINT s")

    def test_what_cannot_be_in_a_transaction_commits_what_came_before(self):
        cursor = self.a.execute(
            "CREATE STREAM s (k INT); CREATE VIEW c AS SELECT count(*) FROM s;"
            "INSERT INTO s VALUES (1), (2); DELETE FROM t WHERE k = 3; SELECT * FROM c;"
            "INSERT INTO t VALUES (4, 0); OPTIMIZE TABLE t")
        for _ in range(4):
            cursor.nextset()
        self.assertEqual(cursor.fetchall(), [(2,)])
        self.assertEqual(self.rows(), [(1, 0), (2, 0), (4, 0)])

    def test_a_stream_meets_what_the_message_did_to_joined_tables_and_functions(self):
        function = "CREATE OR REPLACE FUNCTION f(x INT) RETURNS INT AS 'SELECT {}' LANGUAGE sql"
        self.a.execute(f"CREATE STREAM s (k INT); {function.format('x')};"
                       "CREATE VIEW c AS SELECT k, sum(f(k)) FROM s JOIN t USING (k) GROUP BY k")
        self.a.execute("INSERT INTO t VALUES (4, 0); INSERT INTO s VALUES (4)")
        self.a.execute(f"{function.format('10 * x')}; INSERT INTO s VALUES (1)")
        self.assertEqual(self.rows("SELECT * FROM c"), [(1, 10), (4, 4)])
        self.a.execute("INSERT INTO s VALUES (1); DROP TABLE t CASCADE")
        self.assertEqual(self.rows("SHOW TABLES"), [("s",)])

    def test_changes_of_a_table_that_an_output_function_fills_keep_their_order(self):
        self.a.execute(
            "CREATE STREAM s (k INT); CREATE TABLE o (k INT); CREATE FUNCTION f() RETURNS trigger "
            "AS $$ BEGIN INSERT INTO o (k) VALUES (NEW.k); RETURN NEW; END $$ LANGUAGE plpgsql;"
            "CREATE VIEW tr WITH (action=transform, outputfunc=f) AS SELECT k FROM s")
        for change in "DELETE FROM o", "TRUNCATE o", "CREATE OR REPLACE TABLE o (k INT)":
            self.a.execute(f"INSERT INTO s VALUES (1); {change}")
            self.assertEqual(self.rows("SELECT * FROM o"), [])
        self.a.execute("INSERT INTO s VALUES (1); UPDATE o SET k = 2; INSERT INTO s VALUES (3);"
                       "ALTER TABLE o ADD v INT DEFAULT 7; INSERT INTO s VALUES (4)")
        self.assertEqual(self.rows("SELECT * FROM o ORDER BY k"), [(2, 7), (3, 7), (4, 7)])
        with self.assertRaisesRegex(errors.FeatureNotSupported, 'definition of "o"'):
            self.a.execute("BEGIN; ALTER TABLE o DROP v; INSERT INTO s VALUES (5); COMMIT")
        self.assertRaises(errors.DivisionByZero, self.a.execute,
                          "INSERT INTO s VALUES (6); DELETE FROM t; SELECT 1 / count(*) FROM t")
        self.assertEqual(self.rows("SELECT max(k), (SELECT count(*) FROM t) FROM o"), [(4, 3)])

    def test_changes_take_parameters_and_return_rows(self):
        for prepare in False, True:
            cursor = self.a.execute("UPDATE t SET v = v + %s WHERE k >= %s RETURNING k, v * 2 AS w",
                                    ["1.5", 3], prepare=prepare)
            self.assertEqual([column.name for column in cursor.description], ["k", "w"])
            self.assertEqual((cursor.rowcount, cursor.fetchall()), (1, [(3, 6 if prepare else 3)]))
        cursor = self.a.execute("INSERT INTO t AS x (k) VALUES (%s) RETURNING x.*", ["7"])
        self.assertEqual((cursor.statusmessage, cursor.fetchall()), ("INSERT 0 1", [(7, None)]))
        cursor = self.a.execute("DELETE FROM t WHERE k = %s RETURNING v", [9])
        self.assertEqual((cursor.statusmessage, cursor.fetchall()), ("DELETE 0", []))

    def test_a_long_transaction_keeps_its_rows_in_order(self):
        self.a.execute("CREATE TABLE u (n INT)")
        with self.a.transaction():
            for first in range(0, 40000, 2000):
                self.a.execute("INSERT INTO u SELECT * FROM generate_series(%s::int, %s::int)",
                               [first, first + 1999])
        self.assertEqual(self.rows("SELECT * FROM u"), [(n,) for n in range(40000)])
