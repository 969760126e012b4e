"""Which files a pattern names, and the encoding that a hint names."""

import os
import re
from unittest import mock

import s3_support
import support

NAMES = ["a.csv", "é.csv", "温.csv", "🌡.csv", "ab.csv"]


class Globs(support.TercetTest):
    def numbers(self, pattern):
        return [int(n) for n, in self.query(f"SELECT n FROM '{pattern}' ORDER BY n",
                                            env={"LC_ALL": "C"})[1:]]

    def test_wildcards_match_characters(self):
        store = self.enterContext(s3_support.Mock())
        self.enterContext(mock.patch.dict(os.environ, store.env))
        for n, name in enumerate(NAMES):
            store.objects[name] = self.write(name, f"n\n{n}\n").read_bytes()
        for place in "", "s3://lake/":
            with self.subTest(place):
                self.assertEqual(self.numbers(place + "?.csv"), [0, 1, 2, 3])
                self.assertEqual(self.numbers(place + "[aé温].csv"), [0, 1, 2])
                self.assertEqual(self.numbers(place + "[!a].csv"), [1, 2, 3])

    def test_a_name_that_is_not_utf8_still_matches(self):
        self.write("a.csv", "n\n1\n")
        self.write(os.fsdecode(b"\xe9.csv"), "n\n2\n")
        self.assertEqual(self.numbers("*.csv"), [1, 2])

    def test_a_file_that_two_alternatives_match_is_read_once(self):
        self.write("a1.csv", "n\n1\n")
        self.assertEqual(self.numbers("{a*,*1}.csv"), [1])

    def test_two_stars_do_not_pass_for_one(self):
        for n, name in enumerate(["logs/a.csv", "logs/x/b.csv"]):
            self.write(name, f"n\n{n}\n")
        hint = self.refuse("query", "SELECT * FROM 'logs/**/*.csv'")
        self.assertEqual(self.numbers(re.search(r"as in '(.*)'", hint)[1]), [0, 1])

    def test_a_sample_never_replaces_its_input(self):
        store = self.enterContext(s3_support.Mock())
        self.enterContext(mock.patch.dict(os.environ, store.env))
        text = b"t,v\n1,1\n2,5\n3,2\n4,9\n5,0\n"
        path = self.write("a.csv", text)
        store.objects["a.csv"] = text
        for operand, output in (("{a,b}.csv", "a.csv"), ("~/a.csv", "a.csv"),
                                ("s3://lake/a.csv", "s3://lake/a.csv"),
                                ("s3://lake/*.csv", "s3://lake/a.csv")):
            with self.subTest(operand):
                self.assertIn("would replace", self.refuse(
                    "lttb", operand, "-n", 3, "-o", output, status=2,
                    env={"HOME": str(self.folder)}))
        self.assertEqual((path.read_bytes(), store.objects["a.csv"]), (text, text))


class Encodings(support.TercetTest):
    def test_the_hint_names_the_encoding_of_japanese_windows(self):
        text = "C:\\温度①~"
        self.write("t.csv", f"n,path\n1,{text}\n".encode("cp932"))
        self.assertIn("cp932", self.refuse("query", "SELECT * FROM 't.csv'"))
        self.assertEqual(self.query("SELECT path FROM 't.csv'", "--encoding", "cp932")[1], [text])
