"""Stored tables give the files' bytes, with pruning and page statistics on and off."""

import itertools
import os

import support
from consistency import test_modes
from consistency.cases import Case
from consistency.stored_cases import StoredCase

SEEDS = int(os.environ.get("TERCET_SEEDS", 3 if support.SANITIZED else 12))
FIRST_SEED = int(os.environ.get("TERCET_FIRST_SEED", 0))
ROWS, CALLS = 30_000, 25


def settings(pruning, statistics):
    return f"SET enable_pruning = {pruning}; SET enable_page_statistics = {statistics};"


class Stored(support.TercetTest):
    check_against_model = test_modes.Modes.check_against_model

    def load(self, name, definition, texts):
        paths = [self.write(f"{name}/{number}.csv", text) for number, text in enumerate(texts)]
        copies = "".join(f"COPY t FROM '{path}';" for path in paths)
        self.succeed("query", "--db", f"{name}.db", f"{definition}; {copies} CHECK TABLE t")
        return "--db", f"{name}.db"

    def test_small_tables_agree_with_the_model(self):
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
            with self.subTest(seed=seed):
                case = Case(seed, most_rows=3000)
                order = ", ".join([*case.keys, "time"])
                database = self.load(seed, f"CREATE TABLE t ({case.columns}) ORDER BY ({order})",
                                     case.shards(1 + seed % 3))
                output = self.succeed("query", *database, case.query("t")).stdout
                self.check_against_model(case, output)
                plain = self.succeed("query", *database, settings("off", "off") + case.query("t"))
                self.assertEqual(plain.stdout, output)

    def outputs(self, calls, prefix, *flags, **options):
        """Each call's output, and the pages that they read."""
        script = prefix + "".join(f"{call}; SELECT 0 AS next_call;" for call in calls)
        done = self.succeed("query", "--stats", *flags, stdin=script, **options)
        return done.stdout.split("next_call")[:-1], support.stats_of(done)["pages_read"]

    def test_tables_of_many_pages_agree_with_their_files(self):
        pages = {}
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
            case = StoredCase(seed, ROWS)
            database = self.load(seed, case.definition(), case.loads())
            calls = [case.some_call() for _ in range(CALLS)]
            files = f"CREATE EXTERNAL TABLE t ({case.columns}) LOCATION '{seed}/*.csv';"
            expected, _ = self.outputs(calls, files)
            self.assertEqual(len(expected), CALLS)
            for switches in itertools.product(["on", "off"], repeat=2):
                flags = ("--memory-limit", "16MiB") if switches[0] == "off" else ()
                isa = {"TERCET_ISA": ["scalar", "avx2", "avx512"][seed % 3]}
                got, read = self.outputs(calls, settings(*switches), *database, *flags, env=isa)
                pages[switches] = pages.get(switches, 0) + read
                for call, output, wanted in zip(calls, got, expected, strict=True):
                    self.assertTrue(output == wanted, f"seed {seed}, {switches}: {call}")
        self.assertLess(pages["on", "on"], pages["on", "off"])
