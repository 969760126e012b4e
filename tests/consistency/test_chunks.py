"""Workers that keep chunks, and send only their statistics, give the bytes of one process."""

import collections
import csv
import importlib.machinery
import importlib.util
import json
import os
import subprocess
import sys
from unittest import mock

import support
from cluster_support import ClusterTest
from consistency import test_modes
from consistency.cases import Case
from consistency.stored_cases import StoredCase

SEEDS = int(os.environ.get("TERCET_SEEDS", 2 if support.SANITIZED else 6))
FIRST_SEED = int(os.environ.get("TERCET_FIRST_SEED", 0))
COUNTS = "chunks_kept", "chunks_fetched", "fetch_round_trips", "bytes_shuffled", "bytes_spilled"
LONG_ROWS = 1_000_000


def chunks_of(rows):
    return f"SET shuffle_chunk_rows = {rows};"


def long_series(table):
    return f"DATA => (SELECT time, temperature FROM {table}), TIMECOL => 'time'"


class Chunks(ClusterTest):
    check_against_model = test_modes.Modes.check_against_model

    def setUp(self):
        super().setUp()
        self.totals = collections.Counter()

    def count(self, stats):
        self.last = {name: stats[name] for name in COUNTS}
        self.totals.update(self.last)

    def spread(self, sql, *flags, **options):
        done = self.succeed("query", "--stats", *flags, stdin=sql, **options)
        self.count(support.stats_of(done))
        return done.stdout

    def expect_some_chunks_unread(self):
        self.assertGreater(self.totals["chunks_fetched"], 100)
        self.assertGreater(self.totals["chunks_kept"], self.totals["chunks_fetched"] + 100)

    def declare(self, name, columns, texts):
        for number, text in enumerate(texts):
            self.write(f"{name}/{number}.csv", text)
        return f"CREATE EXTERNAL TABLE t ({columns}) LOCATION '{self.folder}/{name}/*.csv';"

    def sensors(self, shape, rows=LONG_ROWS):
        path = self.folder / f"{shape}.csv"
        with path.open("wb") as file:
            subprocess.run([support.BUILD / "tercet-sensors", str(rows), "1", shape], stdout=file,
                           check=True)
        return f"'{path}'"

    def test_small_tables_agree_with_the_model(self):
        for seed in range(FIRST_SEED, FIRST_SEED + 4 * max(SEEDS, 4)):
            with self.subTest(seed=seed):
                case = Case(seed, most_rows=1500)
                case.rows.sort(key=lambda row: row[len(case.keys)])
                sql = self.declare(seed, case.columns, case.shards(1 + seed % 4)) + case.query("t")
                output = self.spread(chunks_of([1, 2, 5, 16][seed // 4 % 4]) + sql,
                                     "--workers", 2 + seed % 3, "--verify")
                self.check_against_model(case, output)
        self.expect_some_chunks_unread()

    def test_every_kind_of_call_on_files_that_overlap(self):
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
            case = StoredCase(seed, 30_000)
            table = self.declare(seed, case.columns, case.loads())
            calls = [case.some_call() for _ in range(20)]
            script = table + "".join(f"{call}; SELECT 0 AS next_call;" for call in calls)
            expected = self.succeed("query", stdin=script).stdout.split("next_call")[:-1]
            isa = {"TERCET_ISA": ["scalar", "avx2", "avx512"][seed % 3]}
            for rows, flags in (8, ("--memory-limit", "16MiB")), (40, ()), (700, ("--threads", 3)):
                got = self.spread(chunks_of(rows) + script, "--workers", 2 + seed % 3, *flags,
                                  env=isa).split("next_call")[:-1]
                for call, output, wanted in zip(calls, got, expected, strict=True):
                    self.assertTrue(output == wanted, f"seed {seed}, chunks of {rows}: {call}")
        self.expect_some_chunks_unread()

    def test_a_long_series_stays_where_it_is_by_default(self):
        data = long_series(self.sensors("digits"))
        for call in [f"LTTB({data}, N => 40)", f"LTTB({data}, SIZE => 2h, SLIDE => 90m)",
                     f"LTTB({data}, SIZE => 30000, LAYOUT => 'rows', GAP => 1s)",
                     f"M4({data}, WIDTH => 30)", f"M4({data}, SIZE => 30000)",
                     f"M4({data}, SIZE => 2h, LAYOUT => 'long', GAP => 1s)",
                     f"MOST_RECENT({data}, ROWS => 3000)", f"MOST_RECENT({data}, PERIOD => 1m)"]:
            with self.subTest(call=call):
                self.spread(f"SELECT * FROM {call}", "--workers", 4, "--verify")
                self.assertGreater(self.last["chunks_kept"], 100)
                self.assertLess(self.last["chunks_fetched"], self.last["chunks_kept"] / 4)
                self.assertLess(self.last["fetch_round_trips"], 12)
                self.assertLess(self.last["bytes_shuffled"], LONG_ROWS)

    def test_rows_are_sent_where_keeping_them_cannot_pay(self):
        ordered, shuffled = (long_series(self.sensors(shape, 200_000))
                             for shape in ("plain", "shuffled"))
        for sql in [f"SELECT * FROM LTTB({shuffled}, N => 10)",
                    f"SELECT * FROM LTTB({ordered}, N => 20000)",
                    f"SELECT * FROM LTTB({ordered}, SIZE => 1m)",
                    chunks_of("off") + f"SELECT * FROM LTTB({ordered}, N => 10)"]:
            self.spread(sql, "--workers", 2, "--verify")
            self.assertEqual(self.last["chunks_kept"], 0, sql)

    def test_no_shape_takes_a_round_trip_for_each_bucket(self):
        self.write("times.csv", "t\n" + "".join(f"{t}\n" for t in range(600_000)))
        for value in "t / 10.0", "sin(t / 9000.0)", "t % 70000 / 10000", "7", "sin(t * t)":
            data = f"(SELECT t, ({value})::double AS v FROM 'times.csv')"
            self.spread(f"SELECT * FROM LTTB(DATA => {data}, TIMECOL => 't', N => 100)",
                        "--workers", 3, "--verify")
            self.assertGreater(self.last["chunks_fetched"], 0, value)
            self.assertLess(self.last["fetch_round_trips"], 20, value)

    def test_kept_chunks_spill(self):
        copies = " UNION ALL ".join(
            f"SELECT time + INTERVAL '{i} weeks' AS time, temperature FROM t" for i in range(5))
        table = f"CREATE EXTERNAL TABLE t LOCATION {self.sensors('digits')};"
        sql = f"{table} SELECT * FROM LTTB({long_series(f'({copies})')}, N => 100)"
        tight = ("--workers", 2, "--memory-limit", "16MiB", "--spill-dir", self.folder)
        alone = self.succeed("query", sql).stdout
        self.assertEqual(self.spread(sql, *tight), alone)
        self.assertGreater(self.last["chunks_kept"], 1000)
        self.assertGreater(self.last["bytes_spilled"], 0)
        # So many statistics do not fit in a reducer, and the other rows are sent.
        self.assertEqual(self.spread(chunks_of(16) + sql, *tight), alone)
        self.assertLess(self.last["chunks_kept"], 5 * LONG_ROWS / 16 / 10)

    def test_the_setting(self):
        self.assertEqual(self.query("SHOW shuffle_chunk_rows")[1], ["auto"])
        for value in "off", "auto", "64":
            self.assertEqual(self.query(chunks_of(value) + "SHOW shuffle_chunk_rows")[1], [value])
        for value in 0, 5000, "many":
            self.assertIn("from 1 to 2048", self.refuse("query", chunks_of(value)))

    def test_the_conformance_cases_in_time_order(self):
        """Their runner shuffles every table, which leaves no chunk to keep. Here each is sorted."""
        folder = support.SHARED / "conformance"
        if not folder.is_dir():
            self.skipTest(f"{folder} is absent")
        loader = importlib.machinery.SourceFileLoader("conformance", str(folder / "run"))
        spec = importlib.util.spec_from_loader(loader.name, loader)
        runner = importlib.util.module_from_spec(spec)
        with mock.patch.object(sys, "path", [str(folder), *sys.path]):
            loader.exec_module(runner)
        shuffled, run = runner.declare, subprocess.run

        def declare_in_order(name, table, place):
            statement = shuffled(name, table, place)
            kinds = [column["type"] for column in table["columns"]]
            clock = kinds.index("TIMESTAMP") if "TIMESTAMP" in kinds else 0
            rows = sorted(table["rows"], key=lambda row: (row[clock] is None, row[clock]))
            paths = sorted(place.glob(f"{name}-*.csv"))
            for i, path in enumerate(paths):
                share = rows[len(rows) * i // len(paths):len(rows) * (i + 1) // len(paths)]
                with path.open("w", newline="") as file:
                    csv.writer(file, lineterminator="\n").writerows(
                        [[column["name"] for column in table["columns"]],
                         *(map(runner.to_cell, row, kinds) for row in share)])
            return chunks_of(2 if len(rows) < 1000 else 16) + statement

        def run_and_count(*arguments, **options):
            done = run(*arguments, **options)
            if done.returncode == 0:
                self.count(json.loads(done.stderr.splitlines()[-1]))
            return done

        runner.declare = declare_in_order
        with mock.patch.object(subprocess, "run", run_and_count):
            self.assertEqual(runner.main([str(support.TERCET), "--workers", "3", "--verify",
                                          "--stats"]), 0)
        self.expect_some_chunks_unread()
