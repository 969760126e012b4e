"""Databases of format version 1: reading changes nothing, and the first write migrates them."""

import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import support

FORMATS = support.ROOT / "tests/formats"
FROZEN = sorted(path.parent for path in FORMATS.glob("1*/*/catalog.sqlite"))
WRITE = "CREATE TABLE scratch (x INT); DROP TABLE scratch"


class Migration(support.TercetTest):
    def copy(self, source, name="db"):
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return shutil.copytree(FORMATS / source, self.folder / name)

    def sql(self, text, name="db"):
        return self.query(text, "--db", name)[1:]

    def dump(self, wrapper=()):
        """All rows of every table and view."""
        def lines(sql):
            return subprocess.run([*wrapper, support.TERCET, "query", "--db", "db", sql], text=True,
                                  cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout

        listed = [line.split(",") for line in lines(
            "SELECT table_name, table_type FROM information_schema.tables").splitlines()[1:]]
        transforms = lines("SELECT name FROM pipelinedb.transforms").split()
        return {name: sorted(lines(f'SELECT * FROM "{name}"').splitlines())
                for name, kind in listed if kind != "FOREIGN" and name not in transforms}

    @staticmethod
    def files(db):
        return {path: path.read_bytes() for path in db.rglob("*") if path.is_file()}

    @staticmethod
    def catalog(db):
        """Its version and tables, by which release 0.1.0 decides whether it may use the folder."""
        with closing(sqlite3.connect(db / "catalog.sqlite")) as catalog:
            return (catalog.execute("PRAGMA user_version").fetchone()[0],
                    [name for name, in catalog.execute(
                        "SELECT name FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'")])

    def test_every_frozen_database_is_the_same_before_and_after(self):
        self.assertGreaterEqual(len(FROZEN), 6)
        for source in FROZEN:
            with self.subTest(source):
                db = self.copy(source)
                files, rows = self.files(db), self.dump()
                self.assertTrue(rows and self.files(db) == files)
                self.sql(WRITE)
                self.assertEqual(self.dump(), rows)
                self.assertEqual((db / "streams.log").read_bytes()[:9], b"TercetLg\2")
                self.assertEqual(self.catalog(db), (2, ["moved_to_the_log"]))
                for path in db.glob("segments/*"):
                    self.assertTrue(path.read_bytes() == files[path])

    def test_both_versions_open_in_a_folder_that_cannot_be_written(self):
        wrapper = ["unshare", "-rm", "sh", "-c", 'mount -o bind,ro db db && exec "$@"', "sh"]
        db = self.copy("1/db")
        if subprocess.run([*wrapper, "true"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this user may not mount a folder read-only")
        rows = self.dump()
        for _ in range(2):
            self.assertEqual(self.dump(wrapper), rows)
            done = subprocess.run([*wrapper, support.TERCET, "query", "--db", db, WRITE],
                                  cwd=self.folder, capture_output=True, text=True)
            self.assertRegex(done.stderr, r"^error: cannot write '.*': Read-only file system\n$")
            self.sql(WRITE)

    def test_an_interrupted_flush_leaves_each_row_once(self):
        """The files of the dropped table, and of the flush that did not commit, go as well."""
        for name, segments in ("flushed", 2), ("unflushed", 1):
            db = self.copy(f"1-interrupted/{name}")
            for _ in range(2):
                self.assertEqual(self.dump(), {
                    "t": ["1", "2", "3", "x"],
                    "v": ["1,9999-01-01,1", "2,9999-01-02,2", "k,latest,n"]})
                self.sql(WRITE)
            self.assertEqual(len(os.listdir(db / "segments")), segments)
            self.assertEqual(os.listdir(db / "loads"), [])

    def test_a_new_database_is_closed_to_the_old_program(self):
        self.sql("SHOW TABLES")
        self.assertEqual(self.catalog(self.folder / "db"), (2, ["moved_to_the_log"]))

    def test_writers_that_start_together_migrate_once(self):
        self.copy("1-interrupted/unflushed")
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(self.sql, [f"INSERT INTO t VALUES ({x})" for x in range(4, 8)]
                          + ["SELECT * FROM t, v", "OPTIMIZE TABLE t"]))
        self.assertEqual(self.sql("SELECT * FROM t ORDER BY x"), [[str(x)] for x in range(1, 8)])

    def test_a_follower_goes_on_through_the_migration(self):
        self.copy("1-interrupted/unflushed")
        with subprocess.Popen([support.TERCET, "query", "--db", "db", "--follow",
                               "SELECT x FROM MOST_RECENT(DATA => t, TIMECOL => 'x', ROWS => 1)"],
                              cwd=self.folder, stdout=subprocess.PIPE, text=True) as follower:
            try:
                lines = [follower.stdout.readline() for _ in range(2)]
                self.sql("INSERT INTO t VALUES (4)")
                lines.append(follower.stdout.readline())
            finally:
                follower.terminate()
        self.assertEqual(lines, ["x\n", "3\n", "4\n"])

    def test_a_lost_or_later_catalog_is_refused(self):
        catalog = self.copy("1/db") / "catalog.sqlite"
        for pragma, message in [("user_version = 3", "has format version 3"),
                                ("application_id = 7", "is not a Tercet catalog")]:
            with closing(sqlite3.connect(catalog)) as connection:
                connection.execute(f"PRAGMA {pragma}")
            self.assertIn(message, self.refuse("query", "--db", "db", "SHOW TABLES"))
        catalog.unlink()
        self.assertIn("is missing or empty", self.refuse("query", "--db", "db", WRITE))

    def test_the_way_back_keeps_later_rows(self):
        """Release 0.1.0 is used where TERCET_FIRST_RELEASE names it. This build stands in else."""
        old = os.environ.get("TERCET_FIRST_RELEASE", support.TERCET)
        self.copy("1/db")
        self.copy("1/db", "backup")
        self.sql("INSERT INTO listed VALUES (3, ''), (NULL, NULL); COPY listed TO 'listed.csv'")
        done = subprocess.run(
            [old, "query", "--db", "backup", "DROP TABLE listed; CREATE TABLE listed (n INT, kind "
             "TEXT); COPY listed FROM 'listed.csv'; SELECT * FROM listed"],
            cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True)
        self.assertEqual(sorted(done.stdout.splitlines()), self.dump()["listed"])
