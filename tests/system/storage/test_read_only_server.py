"""A server whose database is in a folder that cannot be written."""

import subprocess

import support
from http_support import Server

READ_ONLY = ["unshare", "-rm", "sh", "-c", 'mount -o bind,ro db db && exec "$@"', "sh"]


class ReadOnlyServer(support.TercetTest):
    def test_it_refuses_writes_and_goes_on_answering(self):
        self.query("CREATE TABLE t AS SELECT 1 AS x; CREATE STREAM s (x INT);"
                   "CREATE VIEW v AS SELECT count(*) FROM s; INSERT INTO s VALUES (1)",
                   "--db", "db")
        if subprocess.run([*READ_ONLY, "true"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this user may not mount a folder read-only")
        with Server("serve", "--db", "db", "--http", "127.0.0.1:0", cwd=self.folder,
                    wrapper=READ_ONLY) as server:
            for sql in ("INSERT INTO t VALUES (2)", "INSERT INTO s VALUES (2)",
                        "INSERT INTO t SELECT * FROM generate_series(1, 100000)",
                        "OPTIMIZE TABLE t", "DROP TABLE t"):
                with self.subTest(sql):
                    self.assertIn("Read-only file system", server.post(sql).text)
            self.assertEqual(server.rows("SELECT x, count::INT FROM t, v"), [[1, 1]])
