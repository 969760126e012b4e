"""s3:// against a real store: the same rows as from files, and keys that are checked."""

import gzip
import os
import random
import re
import subprocess
import unittest
from unittest import mock

import s3_support
import support
from cluster_support import HEADER, ClusterTest, readings, sampled


@unittest.skipUnless(s3_support.WEED.exists(),
                     "SeaweedFS is absent; with micromamba, tests/s3_support.py installs it")
class ObjectStorage(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.store = cls.enterClassContext(s3_support.Seaweed())
        cls.enterClassContext(mock.patch.dict(os.environ, cls.store.env))

    def put_both(self, key, content):
        self.store.put(key, content)
        self.write(key, content)

    def assert_same(self, sql, *flags):
        """`sql` has @ where the bucket goes."""
        expected = self.query(sql.replace("@", ""))
        self.assertGreater(len(expected), 1)
        self.assertTrue(self.query(sql.replace("@", "s3://lake/"), *flags) == expected, sql)

    def test_a_large_object_with_long_quoted_rows(self):
        chance = random.Random(1)
        notes = ["", '"a\n""b"",c"', "x" * 300] * 300 + ['"' + "long\n" * 9000 + '"']
        self.put_both("large.csv", "id,note\n" + "".join(
            f"{i},{chance.choice(notes)}\n" for i in range(20000 if support.SANITIZED else 70000)))
        for flags in ("--threads", 4), ("--memory-limit", "32MB"), ("--workers", 3, "--verify"):
            self.assert_same("SELECT id, length(note) FROM '@large.csv'", *flags)
        self.assert_same("SELECT id FROM '@large.csv' LIMIT 2")

    def test_globs_and_formats(self):
        for i, key in enumerate(["a1.csv", "a2.csv", "b1.csv", ".hidden.csv", "deep/a3.csv"]):
            self.put_both(f"globs/{key}", HEADER + "".join(readings(50, first=100 * i)))
        self.put_both("globs/empty.csv", "")
        self.put_both("globs/c.csv.gz",
                      gzip.compress((HEADER + "".join(readings(60000, first=900))).encode(), 1))
        self.put_both("globs/d.jsonl", '{"a": 1}\n{"a": 2}\n')
        for pattern in "*.csv", "a?.csv", "[b-c]*", "*/*.csv", "{a2,b1}.csv", "d.jsonl":
            self.assert_same(f"SELECT * FROM '@globs/{pattern}'")
        self.assert_same(sampled("'@globs/*.csv*'"), "--workers", 2, "--verify")
        self.assert_same("CREATE TABLE t (time BIGINT); COPY t (time) FROM '@globs/*.csv'; "
                         "CREATE EXTERNAL TABLE e (time BIGINT) LOCATION '@globs/a1.csv'; "
                         "SELECT * FROM t UNION ALL SELECT * FROM e ORDER BY 1")

    def test_unusual_keys(self):
        names = ["a b", "a+b", "a%20b", "x=1&y=<2>", "温度", "données (1)", "#~!$,;:", "a[1]", "a1"]
        script = []
        for i, name in enumerate(names):
            self.store.put(f"in +é/{name}.csv", f"n\n{i}\n")
            script.append(f"COPY (SELECT * FROM 's3://lake/in +é/{name}.csv') "
                          f"TO 's3://lake/out/{name}.csv'")
        script.append("SELECT * FROM 's3://lake/in +é/*.csv'")
        self.assertEqual(self.query(";".join(script))[1:],
                         [[str(names.index(name))] for name in sorted(names)])
        for i, name in enumerate(names):
            self.assertEqual(self.store.get(f"out/{name}.csv"), f"n\n{i}\n".encode())

    def test_a_large_result_goes_up_in_parts(self):
        text = ("id,note\n" + "".join(f"{i},{'x' * 999}\n" for i in range(18000))).encode()
        self.write("wide.csv", text)
        self.query("COPY (SELECT * FROM 'wide.csv') TO 's3://lake/wide +1.csv'")
        self.assertTrue(self.store.get("wide +1.csv") == text)

    def test_a_failed_query_leaves_the_object(self):
        self.succeed("query", "-o", "s3://lake/kept.csv", "SELECT 1 AS a")
        self.refuse("query", "COPY (SELECT 1 / 0) TO 's3://lake/kept.csv'")
        self.refuse("query", "-o", "s3://lake/kept.csv", "SELECT 2; SELECT 1 / 0")
        self.assertEqual(self.store.get("kept.csv"), b"a\n1\n")

    def test_refusals_are_clear_and_show_no_secret(self):
        read, write = "SELECT * FROM 's3://lake/ready'", "COPY (SELECT 1) TO 's3://lake/no.csv'"
        for sql, env, message in [
            (read, {"AWS_SECRET_ACCESS_KEY": "wrong"}, "refused the access key .*Signature"),
            (read, {"AWS_ACCESS_KEY_ID": "UNKNOWN"}, "refused the access key .*InvalidAccessKeyId"),
            (read, {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "without an access key"),
            (read, {"AWS_SECRET_ACCESS_KEY": ""}, "must be set together"),
            (read, {"AWS_SESSION_TOKEN": "two\nlines"}, "a blank or a line break"),
            (read, {"AWS_REGION": "eu/west"}, "AWS_REGION must be"),
            (read, {"AWS_ENDPOINT_URL": "127.0.0.1:1"}, "AWS_ENDPOINT_URL must be"),
            (f"SELECT * FROM 's3://lake/{'k' * 1025}'", {}, "longer than the limit"),
            (write, {"AWS_ACCESS_KEY_ID": s3_support.READER_ID}, "cannot write .* refused"),
            ("SELECT * FROM 's3://lake/absent.csv'", {}, "absent.csv.*no such object"),
            ("SELECT * FROM 's3://absent/*.csv'", {}, "cannot list .*no such bucket"),
            ("SELECT * FROM 's3://lake/absent*'", {}, "no file matches"),
            ("SELECT * FROM 's3://lake/globs/'", {}, "is a folder"),
            ("SELECT * FROM 's3:///a.csv'", {}, "does not name a bucket"),
        ]:
            with self.subTest(message):
                error = self.refuse("query", sql, env=env)
                self.assertRegex(error, message)
                for secret in s3_support.KEY_ID, s3_support.SECRET, "127.0.0.1":
                    self.assertNotIn(secret, error)
        self.assertIsNone(self.store.get("no.csv"))

    def test_keys_from_a_profile(self):
        self.store.put("profile.csv", "a\n7\n")
        keys = self.write("keys", f"[default]\naws_access_key_id = UNKNOWN\n\n[work]\r\n"
                                  f"aws_access_key_id = {s3_support.KEY_ID}\r\n"
                                  f"aws_secret_access_key={s3_support.SECRET}\n")
        env = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "",
               "AWS_SHARED_CREDENTIALS_FILE": str(keys)}
        sql = "SELECT * FROM 's3://lake/profile.csv'"
        self.assertEqual(self.query(sql, env={**env, "AWS_PROFILE": "work"}), [["a"], ["7"]])
        self.assertIn("no profile", self.refuse("query", sql, env={**env, "AWS_PROFILE": "play"}))

    def test_workers_keep_to_their_roots_and_their_own_keys(self):
        for key in "open/a.csv", "open/b.csv", "opened/a.csv":
            self.put_both(key, HEADER + "".join(readings(500)))
        cluster = self.new_cluster([{"roots": ["s3://lake/open"]},
                                    {"roots": None, "tables": {"t": "s3://lake/open/b*"}}]).start()
        self.assert_same(sampled("'@open/*.csv'"), *cluster.flags, "--verify")
        no_key = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
        self.assertEqual(self.query("SELECT count(*) FROM t", *cluster.flags, env=no_key)[1],
                         ["500"])
        for key, message in ("opened/a.csv", "outside the roots"), ("open/../opened/a.csv", "'..'"):
            sql = sampled(f"'s3://lake/{key}'")
            self.assertIn(message, self.refuse("query", *cluster.flags, sql))
        with mock.patch.dict(os.environ, AWS_SECRET_ACCESS_KEY="wrong"):
            other = self.new_cluster([{"roots": ["s3://lake"]}], name="other.yaml").start()
        self.assertIn("refused the access key",
                      self.refuse("query", *other.flags, sampled("'s3://lake/open/a.csv'")))

    def test_the_manual_s_example(self):
        manual = (support.ROOT / "docs" / "guide/object-storage.md").read_text()
        example = re.search(r"```sh\n(tercet .*?)```", manual, re.S)[1]
        self.store.put("logs/1.csv", HEADER + "1,a,2\n2,a,4\n")
        subprocess.run(["bash", "-ec", example], check=True, stdout=subprocess.DEVNULL,
                       env={**os.environ, "PATH": f"{support.BUILD}:{os.environ['PATH']}"})
        self.assertEqual(self.store.get("reports/peaks.csv"), b"device,peak\na,4\n")
