"""BACKUP TO saves one moment while writers run, and restore refuses a backup that is not whole."""

import os
import shutil
import subprocess
import threading
import unittest
from unittest import mock

import s3_support
import support
from http_support import Server
from support import TercetTest

SETUP = """
    CREATE TABLE big (time BIGINT, v DOUBLE) PARTITION BY RANGE (time) EVERY (50000);
    INSERT INTO big SELECT i, sqrt(i) FROM generate_series(0, 199999) AS s(i);
    CREATE TABLE small (n INT); INSERT INTO small VALUES (1), (2);
    CREATE VIEW doubled AS SELECT 2 * n AS n FROM small;
    CREATE STREAM s (k INT); CREATE VIEW counts AS SELECT k, count(*) FROM s GROUP BY k;
    INSERT INTO s VALUES (7), (7), (8)"""
LOG_AND_MANIFEST = 2
CONTENT = """SELECT (SELECT count(*) FROM big), (SELECT sum(v) FROM big),
    (SELECT sum(n) FROM doubled), (SELECT sum(k * count) FROM counts)"""


class BackupTest(TercetTest):
    def sql(self, sql, database="db"):
        return self.query(sql, "--db", database)

    def back_up(self, place="saved"):
        names, values = self.sql(f"BACKUP TO '{place}'")
        return dict(zip(names, map(int, values)))

    def restored(self, place="saved"):
        shutil.rmtree(self.folder / "again", ignore_errors=True)
        self.succeed("restore", place, "again")
        return self.sql(CONTENT, "again")

    def segments(self, database):
        return sorted(path.name for path in (self.folder / database / "segments").iterdir())


class Folder(BackupTest):
    def setUp(self):
        super().setUp()
        self.sql(SETUP)

    def test_a_backup_opens_and_restores_and_the_copy_takes_writes(self):
        self.back_up()
        expected = self.sql(CONTENT)
        self.assertEqual(expected[1][::2], ["200000", "6"])
        self.assertEqual(self.sql(CONTENT, "saved"), expected)
        self.assertEqual(self.restored(), expected)
        self.assertEqual((self.folder / "saved").stat().st_mode & 0o777, 0o700)
        self.assertEqual(self.sql("INSERT INTO s VALUES (7); SELECT max(count) FROM counts",
                                  "again")[1], ["3"])

    def test_a_repeat_copies_only_what_is_new_and_deletes_what_is_gone(self):
        first = self.back_up()
        self.assertEqual(first["copied_bytes"], first["bytes"])
        self.sql("INSERT INTO small VALUES (3)")
        self.assertEqual(self.back_up()["copied_files"], LOG_AND_MANIFEST)
        self.assertEqual(self.restored(), self.sql(CONTENT))

        before = self.segments("saved")
        self.sql("DROP TABLE big; CREATE TABLE big AS SELECT i AS time, 1.5 AS v "
                 "FROM generate_series(1, 100000) AS s(i)")
        self.back_up()
        self.assertEqual(set(before) & set(self.segments("saved")), set())
        self.assertEqual(self.restored(), self.sql(CONTENT))

    def test_a_repeat_replaces_a_file_that_was_lost(self):
        self.back_up()
        (self.folder / "saved/segments" / self.segments("saved")[0]).unlink()
        self.back_up()
        self.assertEqual(self.restored(), self.sql(CONTENT))

    def test_nothing_is_replaced_but_an_untouched_backup_of_this_database(self):
        self.sql("CREATE TABLE t (n INT); BACKUP TO 'foreign'", "other")
        self.back_up("used")
        self.sql("INSERT INTO small VALUES (9)", "used")
        for place, cause in [("db", "the database itself"), ("other", "it holds a database"),
                             ("foreign", "another database"), ("used", "has been written to")]:
            with self.subTest(place):
                self.assertIn(cause, self.refuse("query", "--db", "db", f"BACKUP TO '{place}'"))
        self.assertIn("not empty", self.refuse("restore", "foreign", "db"))
        self.assertIn("holds no backup", self.refuse("restore", "other", "new"))

    def test_a_missing_short_or_altered_file_is_refused(self):
        self.back_up()
        files = [path for path in (self.folder / "saved").rglob("*") if path.is_file()]
        self.assertGreaterEqual(len(files), 4)
        for path in files:
            whole = path.read_bytes()
            flipped = whole[:20] + bytes([whole[20] ^ 1]) + whole[21:]
            for harm in None, whole[:len(whole) // 2], flipped:
                with self.subTest(path=path.name, length=harm and len(harm)):
                    path.unlink() if harm is None else path.write_bytes(harm)
                    self.assertIn(path.name, self.refuse("restore", "saved", "new"))
                    self.assertFalse((self.folder / "new").exists())
                    if path.parent.name != "saved":
                        self.refuse("query", "--db", "saved", "CHECK TABLE big")
                    path.write_bytes(whole)

    @unittest.skipIf(support.SANITIZED, "LeakSanitizer cannot run under strace")
    def test_a_kill_at_each_write_sync_and_rename_leaves_the_old_backup_or_the_new(self):
        self.back_up("old")
        old = self.sql(CONTENT)
        self.sql("DROP TABLE big; CREATE TABLE big AS SELECT i AS time, 2.5 AS v "
                 "FROM generate_series(1, 100000) AS s(i); INSERT INTO s VALUES (9)")
        new, seen = self.sql(CONTENT), []
        for call in "pwrite64", "fsync", "rename,renameat,renameat2", "unlink,unlinkat":
            for when in range(1, 100):
                shutil.rmtree(self.folder / "saved", ignore_errors=True)
                shutil.copytree(self.folder / "old", self.folder / "saved")
                done = subprocess.run(
                    ["strace", "-fqo", os.devnull, "-e", f"trace={call}", "-e",
                     f"inject={call}:signal=KILL:when={when}", support.TERCET, "query", "--db",
                     "db", "--spill-dir", ".", "BACKUP TO 'saved'"],
                    cwd=self.folder, capture_output=True)
                seen.append(self.restored())
                self.assertIn(seen[-1], [old, new])
                if done.returncode == 0:
                    break
                self.back_up()
                self.assertEqual(self.sql(CONTENT, "saved"), new)
            self.assertEqual((done.returncode, seen[-1]), (0, new))
        self.assertGreater(seen.count(old), 5)

    def test_a_server_writes_only_under_its_roots(self):
        (self.folder / "open").mkdir()
        with Server("serve", "--db", "db", "--http", 0, "--root", "open",
                    cwd=self.folder) as server:
            self.assertIn("outside the roots", server.post("BACKUP TO 'closed'").text)
            server.rows("BACKUP TO 'open/saved'")
        self.assertFalse((self.folder / "closed").exists())
        self.assertEqual(self.restored("open/saved"), self.sql(CONTENT))


class Moments(BackupTest):
    def test_backups_during_ingest_each_hold_one_moment(self):
        """Each commit adds the next 500 numbers to a table and to a view."""
        acknowledged, stop, failures = [0], threading.Event(), []

        def feed(server):
            try:
                while not stop.is_set():
                    start = acknowledged[0]
                    server.rows("INSERT INTO s SELECT i FROM "
                                f"generate_series({start + 1}, {start + 500}) AS s(i)")
                    acknowledged[0] += 500
            except Exception as failure:
                failures.append(failure)

        with Server("serve", "--db", "db", "--http", 0, "--root", ".", cwd=self.folder) as server:
            server.rows("""
                CREATE TABLE t (n BIGINT) DISTRIBUTED BY (n) SHARDS 4; CREATE STREAM s (n BIGINT);
                CREATE FUNCTION keep() RETURNS trigger AS $$
                    BEGIN INSERT INTO t VALUES (NEW.n); RETURN NEW; END $$ LANGUAGE plpgsql;
                CREATE VIEW kept WITH (action=transform, outputfunc=keep) AS SELECT n FROM s;
                CREATE VIEW totals AS SELECT n % 10 AS k, count(*), sum(n) FROM s GROUP BY 1""")
            writer = threading.Thread(target=feed, args=[server])
            writer.start()
            try:
                for _ in range(15 if support.SANITIZED else 100):
                    least = acknowledged[0]
                    server.rows("BACKUP TO 'saved'")
                    most = acknowledged[0] + 500
                    rows, total, counted, summed = (int(cell or 0) for cell in self.sql("""
                        SELECT count(*), sum(n), (SELECT sum(count) FROM totals),
                            (SELECT sum(sum) FROM totals) FROM t""", "saved")[1])
                    self.assertTrue(least <= rows <= most and rows % 500 == 0, (least, rows, most))
                    self.assertEqual((total, counted, summed),
                                     (rows * (rows + 1) // 2, rows, total))
            finally:
                stop.set()
                writer.join()
        self.assertEqual(failures, [])
        self.succeed("restore", "saved", "again")

    def test_a_database_of_the_first_release(self):
        shutil.copytree(support.ROOT / "tests/formats/1/db", self.folder / "db")
        names = [row[0] for row in self.sql(
            "SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE'")[1:]]
        self.assertGreater(len(names), 1)
        script = ";".join(f'SELECT * FROM "{name}"' for name in names)
        before = self.sql(script)
        self.back_up()
        self.succeed("restore", "saved", "again")
        self.assertEqual(self.sql(script, "again"), before)


@unittest.skipUnless(s3_support.WEED.exists(),
                     "SeaweedFS is absent; with micromamba, tests/s3_support.py installs it")
class Objects(BackupTest):
    def test_a_prefix_is_backed_up_to_twice_and_restored(self):
        with s3_support.Seaweed() as store, mock.patch.dict(os.environ, store.env):
            self.sql(SETUP)
            first = self.back_up("s3://lake/plant")
            self.sql("INSERT INTO small VALUES (3); CREATE USER someone")
            self.assertGreater(first["copied_files"], LOG_AND_MANIFEST)
            self.assertEqual(self.back_up("s3://lake/plant/")["copied_files"], LOG_AND_MANIFEST)
            self.assertEqual(self.restored("s3://lake/plant"), self.sql(CONTENT))
            self.sql("DROP USER someone", "again")
            self.assertIn("holds no backup", self.refuse("restore", "s3://lake/none", "new"))
