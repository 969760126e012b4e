"""A private PostgreSQL server to compare with. It listens only on a Unix socket in its own folder.

    @postgres_support.needs_postgres
    class Agreement(support.TercetTest):
        @classmethod
        def setUpClass(cls):
            cls.postgres = cls.enterClassContext(postgres_support.Postgres())
"""

import os
import pwd
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import support

PROGRAMS = max(
    (path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")),
    key=lambda folder: float(folder.parent.name),
    default=None,
)
SEPARATOR = "-- end of result --"

needs_postgres = unittest.skipUnless(PROGRAMS, "the package postgresql is not installed")


def has_extension(name):
    return bool(PROGRAMS) and Path(
        "/usr/share/postgresql", PROGRAMS.parent.name, "extension", f"{name}.control"
    ).exists()


class Postgres:
    """Sorts text by bytes and has the time zone UTC, as Tercet does. `settings` are the server's;
    by default nothing is synced to disk."""

    def __init__(self, **settings):
        self.settings = {"fsync": "off", "jit": "off", "timezone": "UTC", **settings}
        self.server = None

    def __enter__(self):
        self.temporary = tempfile.TemporaryDirectory(prefix="tercet-postgres-")
        self.folder = Path(self.temporary.name)
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.server:
            self.server.send_signal(signal.SIGQUIT)
            self.server.wait()
        self.temporary.cleanup()

    def start(self):
        # The caller's PG variables could point elsewhere.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        owner = {"cwd": self.folder, "env": self.env}
        if os.geteuid() == 0:  # which PostgreSQL refuses
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            owner.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        subprocess.run(
            [PROGRAMS / "initdb", "-D", "data", "-U", "tercet", "-A", "trust", "-E", "UTF8"]
            + ["--locale=C", "--lc-ctype=C.UTF-8", "--no-sync"],
            check=True, stdout=subprocess.DEVNULL, **owner,
        )
        settings = {**self.settings, "listen_addresses": "", "unix_socket_directories": self.folder}
        with open(self.folder / "log", "w") as log:
            self.server = subprocess.Popen(
                [PROGRAMS / "postgres", "-D", "data"]
                + [f"--{name}={value}" for name, value in settings.items()],
                stdout=log, stderr=log, **owner,
            )
        deadline = time.monotonic() + 120
        while self.psql("SELECT 1").returncode != 0:
            if self.server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((self.folder / "log").read_text())
            time.sleep(0.05)

    @property
    def command(self):
        """psql, to be run with `self.env`. It prints CSV, and stops at the first error."""
        return [PROGRAMS / "psql", "-X", "-q", "--csv", "-v", "ON_ERROR_STOP=1", "-h", self.folder,
                "-U", "tercet", "-d", "postgres"]

    def psql(self, script):
        return subprocess.run(
            self.command, input=script, capture_output=True, encoding="utf-8", env=self.env
        )

    def run(self, script):
        """What the statements print. Load a file with \\copy, which reads it as this user."""
        done = self.psql(script)
        if done.returncode != 0:
            raise AssertionError(done.stderr)
        return done.stdout

    def queries(self, queries):
        """For each query its header and rows, as lists of text."""
        output = self.run("".join(f"{query};\n\\echo '{SEPARATOR}'\n" for query in queries))
        return [support.parse_csv(text) for text in output.split(f"{SEPARATOR}\n")[:-1]]

    def query(self, query):
        return self.queries([query])[0]
