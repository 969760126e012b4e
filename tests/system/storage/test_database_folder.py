"""A database whose log is damaged, whose lock is held, or whose disk fails; and synced exports."""

import fcntl
import os
import shutil
import signal
import subprocess

from cluster_support import PATIENCE, ClusterTest, open_files, wait_until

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

    def test_a_timeout_ends_the_wait_for_the_lock(self):
        self.hold_lock()
        for sql in STATEMENTS:
            error = self.refuse("query", "--db", "db", "--timeout", "100ms", sql, timeout=PATIENCE)
            self.assertIn("ran past its timeout", error)

    def test_ctrl_c_ends_the_wait_for_the_lock(self):
        self.hold_lock()
        for command in ("query", "SHOW TABLES"), ("serve", "--http", "0"), ("explore",):
            with self.subTest(command):
                process = self.begin(*command, "--db", "db")
                wait_until(lambda: str(self.db) in open_files(process.pid), "the folder to open")
                process.send_signal(signal.SIGINT)
                self.assertEqual(self.end(process, -signal.SIGINT).stdout, "")

    def make_large_view(self):
        """Dropping it calls for a checkpoint."""
        self.query("CREATE VIEW large AS SELECT x, count(*) FROM s GROUP BY x; COPY s FROM '-'",
                   "--db", "db", stdin="x\n" + "".join(f"{i}\n" for i in range(100000)))

    def test_a_failed_checkpoint_is_reported_once_and_loses_nothing(self):
        self.make_large_view()
        error, _ = self.traced(["-e", "inject=/^rename:error=ENOSPC"], "query", "--db", "db",
                               "DROP VIEW large; INSERT INTO s VALUES (1); SELECT * FROM v")
        self.assertRegex(error, "checkpoint failed.*streams.log.*No space left")
        self.assertEqual(error.count("checkpoint failed"), 1)
        self.assertEqual(self.query("SELECT * FROM v", "--db", "db")[1], ["100001"])

    def test_a_log_whose_name_is_not_synced_takes_no_rows(self):
        self.make_large_view()
        error, _ = self.traced(["-P", self.db, "-e", "inject=fsync:error=EIO"], "query", "--db",
                               "db", "DROP VIEW large; INSERT INTO s VALUES (1)", status=1)
        self.assertIn("the disk failed to sync", error)
        self.assertEqual(self.query("SELECT * FROM v", "--db", "db")[1], ["100000"])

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
