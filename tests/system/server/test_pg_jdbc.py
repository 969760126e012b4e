"""`tercet serve --pg` through PostgreSQL's JDBC driver. The checks are in JdbcChecks.java."""

import shutil
import subprocess
import unittest
from pathlib import Path

import pg_support
import support

DRIVER = Path("/usr/share/java/postgresql.jar")
JAVA = ["java", "-ea", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", DRIVER]

needs_jdbc = unittest.skipUnless(shutil.which("javac") and DRIVER.exists(),
                                 "a JDK or its driver is absent")


@needs_jdbc
class Jdbc(support.TercetTest):
    def test_parameters_types_errors_copy_and_cancel(self):
        self.write("password", "secret\n")
        with pg_support.Server(self.folder, "--password-file", "password") as server:
            done = subprocess.run(
                JAVA + ["-Dfile.encoding=UTF-8", "-Duser.timezone=GMT+05:30"]
                + [Path(__file__).with_name("JdbcChecks.java")]
                + [f"jdbc:postgresql://127.0.0.1:{server.port}/tercet", "secret"],
                capture_output=True, text=True, timeout=2 * pg_support.PATIENCE,
            )
        self.assertEqual(done.stdout, "passed\n", done.stderr)
