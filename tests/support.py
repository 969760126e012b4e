"""What the Python tests share: where things are, and how to run tercet."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TERCET_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("TERCET_SHARED", ROOT.parent / "shared"))
TERCET = BUILD / "tercet"
WORKER = BUILD / "tercet-worker"
SANITIZED = bool(os.environ.get("TERCET_SANITIZE"))

needs_shared = unittest.skipUnless(SHARED.is_dir(), f"{SHARED} is absent")


def run(*arguments, stdin="", env=None, cwd=None, timeout=120):
    """Runs tercet; the result has returncode, and stdout and stderr as text."""
    done = subprocess.run(
        [TERCET, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    done.stdout = done.stdout.decode()
    done.stderr = done.stderr.decode(errors="replace")
    return done


def parse_csv(text):
    return [row or [""] for row in csv.reader(io.StringIO(text, newline=""))]


def stats_of(done):
    return json.loads(done.stderr.splitlines()[-1])


class TercetTest(unittest.TestCase):
    """Runs tercet in a fresh folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="tercet-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def succeed(self, *arguments, **options):
        done = run(*arguments, cwd=self.folder, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def query(self, sql, *flags, **options):
        """The header and the rows, as lists of text."""
        return parse_csv(self.succeed("query", *flags, sql, **options).stdout)

    def refuse(self, *arguments, status=1, **options):
        """Expects an error and no output; returns standard error."""
        done = run(*arguments, cwd=self.folder, **options)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertRegex(done.stderr, r"(?m)^error: ")
        return done.stderr
