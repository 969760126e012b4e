"""Runs the .test files of this folder, in every mode.

A file is a series of blocks with empty lines between them. A block's first line says what it is:

    # ...        a comment
    file NAME    the rest is written to that file
    setup        the rest is SQL that runs before each later block
    query        SQL, a line "----", and the CSV that it must print
    error        SQL, a line "----", and lines that standard error must hold
    plan         a query, a line "----", and the steps of its EXPLAIN in one process

A row that is one NULL is written <null>.
"""

import re
from pathlib import Path

import support


def read_blocks(path):
    line = 1
    for text in path.read_text(encoding="utf-8").rstrip("\n").split("\n\n"):
        head, _, body = text.partition("\n")
        if not head.startswith("#"):
            yield line, head, body
        line += text.count("\n") + 2


class Cases:
    flags = ()

    def check_query(self, setup, sql, expected):
        lines = self.succeed("query", *self.flags, setup + sql).stdout.splitlines()
        self.assertEqual([line or "<null>" for line in lines], expected)

    def check_error(self, setup, sql, expected):
        message = self.refuse("query", *self.flags, setup + sql)
        self.assertTrue(expected)
        for line in expected:
            self.assertIn(line, message)

    def check_plan(self, setup, sql, expected):
        lines = self.succeed("query", "--threads", 1, f"{setup} EXPLAIN {sql}").stdout.splitlines()
        self.assertEqual([line[2:] for line in lines[1:]], expected)

    def runs(self, kind):
        """Plans do not depend on the mode, and sanitizers make each process slow to start."""
        return not self.flags or kind == "query" or (kind == "error" and not support.SANITIZED)

    def prepare(self, setup):
        return setup

    def run_file(self, path):
        setup = ""
        for line, head, body in read_blocks(path):
            if head.startswith("file "):
                self.write(head.split()[1], body + "\n")
            elif head == "setup":
                setup += self.prepare(body) + ";\n"
            elif self.runs(head):
                sql, _, expected = body.partition("\n----\n")
                with self.subTest(f"{path.name}:{line}"):
                    getattr(self, f"check_{head}")(setup, sql, expected.split("\n"))


for source in Path(__file__).parent.glob("*.test"):
    setattr(Cases, f"test_{source.stem}", lambda self, path=source: self.run_file(path))


class Standalone(Cases, support.TercetTest):
    pass


class OneThread(Cases, support.TercetTest):
    flags = ("--threads", 1)


class SmallMemory(Cases, support.TercetTest):
    flags = ("--memory-limit", "16MiB")


class Workers(Cases, support.TercetTest):
    flags = ("--workers", 2, "--verify")


class Stored(Cases, support.TercetTest):
    """The external table of each setup becomes a stored one, in several segments."""

    settings = ""
    engine = ()

    def runs(self, kind):
        return kind == "query"

    def store(self, found):
        name, files = found[1], f"{self.settings} CREATE EXTERNAL TABLE files {found[2]};"
        self.query(f"""{files} CREATE TABLE {name} AS SELECT * FROM files LIMIT 2;
                       INSERT INTO {name} SELECT * FROM files LIMIT 1 OFFSET 2;
                       INSERT INTO {name} SELECT * FROM files LIMIT 2 OFFSET 3;
                       INSERT INTO {name} SELECT * FROM files OFFSET 5""", "--db", "db")
        self.flags = ("--db", "db", *self.engine)
        return self.settings

    def prepare(self, setup):
        return re.sub(r"CREATE EXTERNAL TABLE (\w+) (.*?)(?=;\n|\Z)", self.store, setup, flags=re.S)


class StoredWithoutPruning(Stored):
    settings = ("SET enable_pruning = off; SET enable_page_statistics = off; "
                "SET enable_binary_zone_map = off;")


class StoredOnWorkers(Stored):
    engine = Workers.flags

    def runs(self, kind):
        """Without a stored table, a block would be that of Workers again."""
        return kind == "query" and bool(self.flags)
