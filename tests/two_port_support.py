"""A server with both ports, and its clients under any user's name."""

import base64
import re
import sys
import unittest

import http_support
import support

sys.path.append("/usr/lib/python3/dist-packages")  # for a Python that is not Debian's own
try:
    import psycopg
except ImportError:
    raise unittest.SkipTest("the package python3-psycopg is not installed")

OWNER_PASSWORD, TOKEN = "owner-secret", "token-secret"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def basic(name, password=None):
    """A user's password is by default the name and "-secret"."""
    pair = f"{name}:{f'{name}-secret' if password is None else password}"
    return {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}


def code_of(connection, sql, *parameters):
    """The SQLSTATE, or None after a success."""
    try:
        connection.execute(sql, parameters or None)
    except psycopg.Error as error:
        return error.sqlstate or "lost"


class TwoPortTest(support.TercetTest):
    """After serve(), self.owner is connected, and there are a reader, a writer and a guest."""

    def start(self, *flags, database="db", **options):
        self.server = self.enterContext(http_support.Server(
            "serve", "--db", database, "--pg", 0, "--http", 0, *flags, cwd=self.folder, **options))
        self.port = re.search(r"postgresql://.*:(\d+)", self.server.said())[1]

    def serve(self, *flags):
        self.write("password", OWNER_PASSWORD)
        self.write("token", TOKEN)
        self.start("--password-file", "password", "--token-file", "token", *flags)
        self.owner = self.connect("owner")
        self.owner.execute("""
            CREATE TABLE t AS SELECT 1 AS a;
            CREATE USER guest PASSWORD 'guest-secret';
            CREATE USER reader WITH LOGIN ENCRYPTED PASSWORD 'reader-secret';
            CREATE ROLE writer LOGIN PASSWORD 'writer-secret' IN ROLE pg_write_all_data;
            GRANT pg_read_all_data TO reader""")

    def conninfo(self, name, password=None):
        return psycopg.conninfo.make_conninfo(
            host="127.0.0.1", port=self.port, dbname="plant", user=name,
            password=password or f"{name}-secret")

    def connect(self, name, password=None, **options):
        connection = psycopg.connect(self.conninfo(name, password), autocommit=True, **options)
        self.addCleanup(connection.close)
        return connection

    def rows(self, sql, *parameters):
        return self.owner.execute(sql, parameters or None).fetchall()

    def begin_upload(self, headers):
        """A request that runs until its body ends, which is never."""
        upload = self.server.connect()
        self.addCleanup(upload.close)
        upload.request("POST", "/v1/tables/t", headers={
            **headers, "Content-Type": "text/csv", "Content-Length": 6})
        upload.send(b"a\n9\n")
        return upload
