"""node-postgres and asyncpg, with their default settings. Each has its checks in a program."""

import subprocess
import unittest
from pathlib import Path

import client_support
import pg_support
import support

NODE = support.ROOT / "tests" / "node"


class Drivers(support.TercetTest):
    def drive(self, *command):
        self.write("password", "secret\n")
        with pg_support.Server(self.folder, "--password-file", "password") as server:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=pg_support.PATIENCE,
                env={**pg_support.ENVIRONMENT, "PGHOST": "127.0.0.1", "PGPORT": str(server.port),
                     "PGUSER": "tester", "PGPASSWORD": "secret"})
        self.assertEqual(done.stdout, "passed\n", done.stderr)

    @unittest.skipUnless((NODE / "node_modules").is_dir(), "run `npm ci` in tests/node")
    def test_node_postgres(self):
        self.drive("node", NODE / "checks.js")

    @client_support.needs(client_support.PYTHON)
    def test_a_pool_of_asyncpg(self):
        self.drive(client_support.PYTHON, Path(__file__).with_name("asyncpg_checks.py"))
