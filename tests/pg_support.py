"""`tercet serve --pg` on a free loopback port, and ways to talk to it."""

import os
import re
import shutil
import socket
import struct
import subprocess
import threading
import unittest

import postgres_support
import support

PSQL = postgres_support.PROGRAMS / "psql" if postgres_support.PROGRAMS else shutil.which("psql")
# The caller's PG variables could point elsewhere.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
PATIENCE = 120

needs_psql = unittest.skipUnless(PSQL, "psql is not installed")


class Server:
    """Serves `folder`/db. Leaving it stops the server, which must then end cleanly."""

    def __init__(self, folder, *flags, address="127.0.0.1:0"):
        self.folder = folder
        self.command = [support.TERCET, "serve", "--db", "db", "--pg", address, *map(str, flags)]

    def __enter__(self):
        self.process = subprocess.Popen(
            self.command, cwd=self.folder, stderr=subprocess.PIPE, text=True
        )
        self.log = []
        for line in self.process.stderr:
            self.log.append(line)
            if found := re.match(r"listening on postgresql://.*:(\d+)$", line):
                self.port = int(found[1])
                self.reader = threading.Thread(target=self.log.extend, args=[self.process.stderr])
                self.reader.start()
                return self
        self.process.wait()
        self.process.stderr.close()
        raise AssertionError("".join(self.log))

    def __exit__(self, *_):
        if self.process.returncode is None and self.end(self.process.terminate) != 0:
            raise AssertionError("".join(self.log))

    def end(self, send_signal):
        send_signal()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.reader.join()
            self.process.stderr.close()

    def kill(self):
        self.end(self.process.kill)

    @property
    def conninfo(self):
        return f"host=127.0.0.1 port={self.port} user=tester dbname=tercet"

    def psql_command(self, *flags, conninfo=""):
        """To be run with ENVIRONMENT."""
        return [PSQL, "-X", "-w", *flags, f"{self.conninfo} {conninfo}"]

    def psql(self, script, *flags, conninfo=""):
        return subprocess.run(
            self.psql_command(*flags, conninfo=conninfo), input=script, capture_output=True,
            encoding="utf-8", env=ENVIRONMENT, cwd=self.folder, timeout=PATIENCE,
        )

    def run(self, script, *flags, **options):
        """What the statements print, as CSV. All must succeed."""
        done = self.psql(script, "-q", "--csv", "-v", "ON_ERROR_STOP=1", *flags, **options)
        if done.returncode != 0:
            raise AssertionError(done.stderr)
        return done.stdout


def message(kind, *parts):
    """Text gets its NUL, and bytes stay as they are. A greeting has no kind."""
    body = b"".join(part.encode() + b"\0" if isinstance(part, str) else part for part in parts)
    return kind.encode() + struct.pack(">i", len(body) + 4) + body


def fields(body):
    """Of an error or a notice."""
    return {chr(field[0]): field[1:].decode() for field in body.split(b"\0") if field}


class Client:
    """The protocol by hand, for what drivers never do."""

    def __init__(self, server, logs_in=True):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        if logs_in:
            self.greet()
            self.key = dict(self.until_ready())["K"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def greet(self, *options, version=3 << 16):
        self.send("", struct.pack(">i", version), "user", "tester", *options, "")

    def send(self, kind, *parts):
        self.socket.sendall(message(kind, *parts))

    def read(self):
        """The next message's kind and body; None once the server has closed."""
        head = self.input.read(5)
        if len(head) < 5:
            return None
        return chr(head[0]), self.input.read(struct.unpack(">i", head[1:])[0] - 4)

    def until_ready(self):
        messages = []
        while (found := self.read()) and found[0] != "Z":
            messages.append(found)
        return messages

    def query(self, sql):
        self.send("Q", sql)
        return self.until_ready()
