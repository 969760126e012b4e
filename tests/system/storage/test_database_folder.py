"""A database whose log is damaged, whose lock is held, or whose disk fails; and synced exports."""

import fcntl
import os
import re
import shutil
import signal
import subprocess

from cluster_support import PATIENCE, ClusterTest, open_files, wait_until
from support import ROOT

STATEMENTS = ["SHOW TABLES", "SELECT * FROM information_schema.tables",
              "SELECT * FROM information_schema.columns", "CREATE TABLE s (x INT)",
              "CREATE VIEW s AS SELECT 1", "INSERT INTO s VALUES (1)"]


class DatabaseFolder(ClusterTest):
    def setUp(self):
        super().setUp()
        self.db = self.folder.resolve() / "db"
        self.query("CREATE STREAM s (x INT); CREATE VIEW v AS SELECT count(*) FROM s", "--db", "db")

    def hold_lock(self):
        folder = os.open(self.db, os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)

    def traced(self, options, *arguments, status=0):
        """Runs tercet under strace, which can fail a call; gives standard error and the trace."""
        if not shutil.which("strace") or subprocess.run(["strace", "-o", os.devnull, "true"],
                                                        capture_output=True).returncode:
            self.skipTest("strace is absent, or may not trace")
        # LeakSanitizer cannot work in a traced process.
        wrapper = ["strace", "-fy", "-o", "trace", "-E", "LSAN_OPTIONS=detect_leaks=0", *options]
        done = self.end(self.begin(*arguments, wrapper=wrapper), status)
        return done.stderr, (self.folder / "trace").read_text()

    def test_no_list_of_names_hides_a_damaged_log(self):
        log = self.db / "streams.log"
        log.write_bytes(b"?" + log.read_bytes()[1:])
        for sql in STATEMENTS:
            with self.subTest(sql):
                self.assertIn("streams.log' is damaged", self.refuse("query", "--db", "db", sql))

    def test_a_writer_waits_for_the_lock_until_its_timeout_and_readers_do_not(self):
        self.hold_lock()
        for sql in "CREATE TABLE t (x INT)", "INSERT INTO s VALUES (1)", "DROP VIEW v":
            error = self.refuse("query", "--db", "db", "--timeout", "100ms", sql, timeout=PATIENCE)
            self.assertIn("ran past its timeout", error)
        for sql in [*STATEMENTS[:3], "SELECT * FROM v"]:
            self.succeed("query", "--db", "db", sql, timeout=PATIENCE)

    def test_ctrl_c_ends_the_wait_for_the_lock(self):
        """In format version 1 readers wait too."""
        shutil.rmtree(self.db)
        shutil.copytree(ROOT / "tests/formats/1/db", self.db)
        self.hold_lock()
        for command in ("query", "SHOW TABLES"), ("serve", "--http", "0"), ("explore",):
            with self.subTest(command):
                process = self.begin(*command, "--db", "db")
                wait_until(lambda: str(self.db) in open_files(process.pid), "the folder to open")
                process.send_signal(signal.SIGINT)
                self.assertEqual(self.end(process, -signal.SIGINT).stdout, "")

    def log_many_rows(self):
        """Dropping their table calls for a checkpoint."""
        self.query("CREATE TABLE large AS SELECT 0 AS x, '' AS text; INSERT INTO large "
                   "SELECT x, repeat('a', 100) || x FROM generate_series(1, 5000) AS x",
                   "--db", "db")

    def test_a_failed_checkpoint_is_reported_once_and_loses_nothing(self):
        self.log_many_rows()
        error, _ = self.traced(["-e", "inject=/^rename:error=ENOSPC"], "query", "--db", "db",
                               "DROP TABLE large; INSERT INTO s VALUES (1); SELECT * FROM v")
        self.assertRegex(error, "checkpoint failed.*streams.log.*No space left")
        self.assertEqual(error.count("checkpoint failed"), 1)
        self.assertEqual(self.query("SELECT * FROM v", "--db", "db")[1], ["1"])

    def test_a_log_whose_name_is_not_synced_takes_no_rows(self):
        """Neither from the process that renamed it, nor from the next."""
        self.query("INSERT INTO s VALUES (1)", "--db", "db")
        self.log_many_rows()
        for sql, message in [("DROP TABLE large;", "the disk failed to sync"),
                             ("", "cannot sync its folder")]:
            error, _ = self.traced(["-P", self.db, "-e", "inject=fsync:error=EIO"], "query", "--db",
                                   "db", sql + "INSERT INTO s VALUES (1)", status=1)
            self.assertIn(message, error)
        self.assertEqual(self.query("SELECT * FROM v", "--db", "db")[1], ["1"])

    def test_a_folder_whose_name_is_not_synced_takes_no_segments(self):
        """Neither from the process that made it, nor from a later one."""
        self.query("CREATE TABLE t (x BIGINT)", "--db", "db")
        for _ in range(3):
            error, _ = self.traced(["-P", self.db, "-e", "inject=fsync,fdatasync:error=EIO"],
                                   "query", "--db", "db",
                                   "INSERT INTO t SELECT * FROM generate_series(1, 100000)",
                                   status=1)
            self.assertIn("Input/output error", error)
        self.assertEqual(self.query("SELECT count(*) FROM t", "--db", "db")[1], ["0"])

    def test_a_record_follows_the_syncs_of_its_files_and_is_synced_itself(self):
        self.query("CREATE TABLE t AS SELECT 1 AS x; OPTIMIZE TABLE t", "--db", "db")
        _, trace = self.traced(["-e", "trace=fsync,fdatasync,pwrite64"], "query", "--db", "db",
                               "INSERT INTO t SELECT * FROM generate_series(1, 100000)")
        steps = re.findall(r"(sync|pwrite64)\(\d+<[^>]*?(\.seg|segments|streams\.log)>", trace)
        self.assertEqual(steps[-4:], [("sync", ".seg"), ("sync", "segments"),
                                      ("pwrite64", "streams.log"), ("sync", "streams.log")])

    def test_a_lost_or_later_log_is_refused(self):
        self.query("CREATE TABLE t AS SELECT 1; OPTIMIZE TABLE t", "--db", "db")
        log = self.db / "streams.log"
        log.write_bytes(b"TercetLg\3" + log.read_bytes()[9:])
        self.assertIn("has format version 3", self.refuse("query", "--db", "db", "SHOW TABLES"))
        for lost in log, self.db / "catalog.sqlite":
            lost.unlink()
            self.assertIn("streams.log' is missing",
                          self.refuse("query", "--db", "db", "CREATE TABLE u AS SELECT 2"))
        self.assertEqual(len(os.listdir(self.db / "segments")), 1)
        self.assertIn("is not a folder",
                      self.refuse("query", "--db", self.write("f", ""), "SELECT 1"))

    def test_keygen_syncs_its_folder(self):
        _, trace = self.traced(["-e", "trace=fsync"], "keygen", "k")
        self.assertIn(f"<{self.folder.resolve()}>", trace)

    def test_an_export_syncs_its_folder(self):
        out = self.folder.resolve() / "out"
        out.mkdir()
        for arguments in ("-o", "out/a.csv", "SELECT 1"), ("COPY (SELECT 1) TO 'out/a.csv'",):
            with self.subTest(arguments):
                _, trace = self.traced(["-e", "trace=fsync,/^rename"], "query", *arguments)
                self.assertIn(f"<{out}>", trace.partition("rename")[2])
                error, _ = self.traced(["-P", out, "-e", "inject=fsync:error=EIO"], "query",
                                       *arguments, status=1)
                self.assertIn("cannot sync its folder", error)
                self.traced(["-P", out, "-e", "inject=fsync:error=EINVAL"], "query", *arguments)
