"""gzip and zstd, written by a file's name and read as other programs write them."""

import gzip
import os
import shutil
import struct
import subprocess
import unittest
import zlib
from unittest import mock

import s3_support
import support

ROWS = "SELECT n, n * 7919 % 100003 AS v, 'é' || n AS s FROM generate_series(1, 40000) AS g (n)"
TEXT = b"a,b\n1,2\n3,4\n"
TABLE = [["a", "b"], ["1", "2"], ["3", "4"]]

needs_zstd = unittest.skipUnless(shutil.which("zstd"), "zstd is not installed")


def zstd(data, *flags):
    return subprocess.run(["zstd", "-c", *flags], input=data, stdout=subprocess.PIPE,
                          check=True).stdout


def gunzip_first_member(data):
    member = zlib.decompressobj(wbits=31)
    text = member.decompress(data)
    assert member.eof and not member.unused_data
    return text


def exports(sql, name):
    return [("query", sql, "-o", name), ("query", f"COPY ({sql}) TO '{name}'")]


class Writing(support.TercetTest):
    def check(self, extension, decompress):
        for name, form, sql in (("t.csv", "csv", ROWS), ("t.jsonl", "jsonl", ROWS),
                                ("t.JSON", "json", "SELECT 1 AS a"), ("t", "csv", "SELECT 1 AS a"),
                                ("t.jsonl", "jsonl", "SELECT 1 AS a WHERE false")):
            expected = self.succeed("query", "--format", form, sql).stdout.encode()
            path = self.folder / (name + extension)
            for command in exports(sql, path.name):
                with self.subTest(command):
                    self.succeed(*command, "--threads", 3)
                    self.assertTrue(decompress(path.read_bytes()) == expected)
                    path.unlink()

    def test_gzip(self):
        self.check(".gz", gunzip_first_member)

    @needs_zstd
    def test_zstd(self):
        self.check(".ZST", lambda data: zstd(data, "-d"))

    def test_a_named_format_is_compressed_too(self):
        self.succeed("query", "SELECT 1 AS a; SELECT 2 AS a", "--format", "jsonl", "-o", "a.gz")
        self.succeed("query", "COPY (SELECT 1 AS a UNION ALL SELECT 2) TO 'b.tsv.gz' "
                     "WITH (FORMAT jsonl)")
        for name in "a.gz", "b.tsv.gz":
            self.assertEqual(gunzip_first_member((self.folder / name).read_bytes()),
                             b'{"a":1}\n{"a":2}\n')

    def test_objects(self):
        store = self.enterContext(s3_support.Mock())
        self.enterContext(mock.patch.dict(os.environ, store.env))
        for command in exports("SELECT 1 AS a", "s3://lake/t.csv.gz"):
            self.succeed(*command)
            self.assertEqual(gzip.decompress(store.objects.pop("t.csv.gz")), b"a\n1\n")
        self.refuse("query", "COPY (SELECT 1) TO 's3://lake/t.xlsx'")
        self.assertEqual(store.objects, {})

    def test_what_cannot_be_written_is_refused_and_the_old_file_stays(self):
        for name in "t.xlsx", "t.TSV", "t.tsv.gz", "t.arrow", "t.csv.xz", "t.csv.bz2", "t.tar.gz":
            path = self.write(name, "old")
            for command, status in zip(exports("SELECT 1", name), (2, 1)):
                self.assertIn("not supported", self.refuse(*command, status=status))
            self.assertEqual(path.read_text(), "old")
        self.refuse("query", "SELECT 1", "--format", "csv", "-o", "t.csv.xz", status=2)


class Reading(support.TercetTest):
    def read(self, content, *flags):
        self.write("t", content)
        return self.query("SELECT * FROM 't'", *flags)

    def test_gzip_padded_with_zeros(self):
        for zeros in 1, 512, 300000:
            self.assertEqual(self.read(gzip.compress(TEXT) + bytes(zeros)), TABLE)
        self.assertEqual(self.read(gzip.compress(TEXT[:6]) + bytes(9) + gzip.compress(TEXT[6:])),
                         TABLE)
        whole = gzip.compress(TEXT)
        for content in whole + bytes(9) + b"5,6\n", whole[:-9] + bytes(99):
            self.write("t", content)
            self.assertIn("damaged", self.refuse("query", "SELECT * FROM 't'"))

    @needs_zstd
    def test_a_long_window_takes_only_the_memory_that_it_fills(self):
        for bits in 28, 31:
            self.assertEqual(self.read(zstd(TEXT, f"--long={bits}"), "--memory-limit", "32MB"),
                             TABLE)
        self.write("t", zstd(b"1,2\n" * 10_000_000, "--long=28"))
        self.assertIn("memory", self.refuse("query", "SELECT * FROM 't'", "--memory-limit", "32MB"))

    @needs_zstd
    def test_skippable_frames(self):
        for magic in range(0x184D2A50, 0x184D2A60):
            frame = struct.pack("<II", magic, 3) + b"abc"
            self.assertEqual(self.read(frame + zstd(TEXT[:6]) + frame + zstd(TEXT[6:]) + frame),
                             TABLE)
