"""Random calls give the exact model's rows, and the same bytes in every mode of running."""

import os

import support
from cluster_support import ClusterTest
from consistency.cases import Case

# TERCET_SEEDS=1000 makes a longer hunt.
SEEDS = int(os.environ.get("TERCET_SEEDS", 10 if support.SANITIZED else 60))


class Modes(ClusterTest):
    def declare(self, case, name, shard_count):
        for number, text in enumerate(case.shards(shard_count)):
            self.write(f"{name}/{number}.csv", text)
        return f"CREATE EXTERNAL TABLE t ({case.columns}) LOCATION '{self.folder}/{name}/*.csv';"

    def output(self, sql, *flags, **options):
        return self.succeed("query", *flags, sql, **options).stdout

    def check_against_model(self, case, output):
        _, *rows = support.parse_csv(output)
        expected = list(case.expected())
        for number, (got, wanted) in enumerate(zip(map(case.read, rows), expected)):
            self.assertEqual(got, wanted, f"row {number} of {case.query('t')}")
        self.assertEqual(len(rows), len(expected), case.query("t"))

    def test_standalone_and_workers_agree_with_the_model(self):
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                case = Case(seed)
                sql = self.declare(case, seed, 1 + seed % 4) + case.query("t")
                alone = self.output(sql)
                self.check_against_model(case, alone)
                isa = {"TERCET_ISA": ["scalar", "avx2", "avx512"][seed % 3]}
                self.assertEqual(self.output(sql, "--threads", 1 + seed % 7, env=isa), alone)
                self.assertEqual(self.output(sql, "--workers", 1 + seed % 5, "--verify"), alone)

    def test_shards_held_by_workers_agree_with_the_model(self):
        cases = {f"t{seed}": Case(1000 + seed) for seed in range(SEEDS // 2)}
        for workers in (2, 5):
            for name, case in cases.items():
                self.declare(case, f"{workers}/{name}", workers)
            entries = [{"tables": {name: f"{self.folder}/{workers}/{name}/{i}.csv"
                                   for name in cases}} for i in range(workers)]
            with self.new_cluster(entries, name=f"{workers}.yaml").start() as cluster:
                for name, case in cases.items():
                    with self.subTest(workers=workers, table=name):
                        # Inferred types may differ from the model's, so both ways infer them.
                        files = f"{name}={self.folder}/{workers}/{name}/*.csv"
                        alone = support.run("query", "--table", files, case.query(name))
                        spread = support.run("query", *cluster.flags, "--verify", case.query(name))
                        self.assertEqual((spread.returncode, spread.stdout),
                                         (alone.returncode, alone.stdout), spread.stderr)
                        self.assertTrue(alone.returncode == 0 or len(case.rows) < 50, alone.stderr)

    def test_stored_tables_agree_with_the_model(self):
        for seed in range(3000, 3000 + SEEDS // 2):
            with self.subTest(seed=seed):
                case = Case(seed, most_rows=3000 if seed % 5 == 0 else 600)
                keys = ", ".join(case.keys)
                layout = ["", f"ORDER BY ({', '.join([*case.keys, 'time'])})",
                          f"DISTRIBUTED BY ({keys or 'time'}) SHARDS 3 ORDER BY (time)"][seed % 3]
                self.declare(case, seed, 1 + seed % 4)
                loads = "".join(f"COPY t FROM '{seed}/{i}.csv';" for i in range(1 + seed % 4))
                database = ("--db", f"{seed}.db")
                create = f"CREATE TABLE t ({case.columns}) {layout}; {loads}"
                stored = self.output(create + case.query("t"), *database)
                self.check_against_model(case, stored)
                for before in ("SET enable_pruning = off;", "OPTIMIZE TABLE t;"):
                    self.assertEqual(self.output(before + case.query("t"), *database), stored)

    def test_spilling_changes_no_bit(self):
        spills = 0
        for seed in range(2000, 2000 + SEEDS // 10):
            with self.subTest(seed=seed):
                case = Case(seed, most_rows=20_000)
                # Every row many times over: large, quick to make, and full of ties.
                sql = self.declare(case, seed, 3) + case.query(
                    f"({' UNION ALL '.join(['SELECT * FROM t'] * 25)})")
                alone = self.output(sql)
                tight = ("--memory-limit", "16MiB", "--spill-dir", self.folder)
                done = self.succeed("query", *tight, "--stats", sql)
                spills += support.stats_of(done)["bytes_spilled"] > 0
                self.assertTrue(done.stdout == alone)
                self.assertTrue(self.output(sql, *tight, "--workers", 1 + seed % 3) == alone)
        self.assertGreater(spills, 0)
