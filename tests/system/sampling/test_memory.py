"""--memory-limit and spill files, as an operator sees them."""

import resource
import signal
import subprocess

import support
from cluster_support import ClusterTest, open_files, wait_until

ROWS = 400_000 if support.SANITIZED else 1_500_000
LIMIT = ("--memory-limit", "16MiB")
SERIES = "DATA => (SELECT time, temperature FROM 's.csv'), TIMECOL => 'time'"
DEVICES = "DATA => 's.csv' PARTITION BY device, TIMECOL => 'time'"


class Spilling(ClusterTest):
    def setUp(self):
        super().setUp()
        self.spill = self.folder / "spill"
        self.spill.mkdir()
        self.tight = (*LIMIT, "--spill-dir", self.spill)

    def make(self, devices, shape):
        with (self.folder / "s.csv").open("wb") as file:
            subprocess.run([support.BUILD / "tercet-sensors", str(ROWS), str(devices), shape],
                           stdout=file, check=True)

    def spilled(self, sql, *flags):
        """Expects the same bytes under the limit as without; returns how much was spilled."""
        done = self.succeed("query", *self.tight, *flags, "--stats", sql)
        self.assertTrue(done.stdout == self.succeed("query", sql).stdout, sql)
        self.assertEqual(list(self.spill.iterdir()), [])
        return support.stats_of(done)["bytes_spilled"]

    def test_one_partition_larger_than_the_limit(self):
        self.make(1, "shuffled")
        for call in (f"LTTB({SERIES}, N => 500)", f"LTTB({SERIES}, SIZE => 1h, SLIDE => 40m)",
                     f"M4({SERIES}, WIDTH => 300)"):
            self.assertGreater(self.spilled(f"SELECT * FROM {call}"), ROWS * 16)
        self.assertGreater(self.spilled(f"SELECT * FROM LTTB({SERIES}, N => 9)", "--workers", 2), 0)

    def test_more_partitions_and_results_than_fit(self):
        self.make(ROWS // 5, "plain")
        sql = f"SELECT * FROM LTTB({DEVICES}, N => 3)"
        self.assertGreater(self.spilled(sql), 0)
        self.assertGreater(self.spilled(sql, "--workers", 2), 0)

    def test_keys_that_begin_to_repeat_after_many_rare_ones(self):
        rare = 120_000
        for name, common, equal in [("device number {:06}".format, ["", "d1", "d2"], {}),
                                    ("{}.5".format, ["-0.0", "0.0"], {"-0.0": "0", "0.0": "0"})]:
            keys = [name(i) for i in range(rare)] + common * 10_000
            self.write("s.csv", "time,device,value\n" + "".join(
                f"{time},{key},1\n" for time, key in enumerate(keys)))
            times = {}
            for time, key in enumerate(keys):
                times.setdefault(equal.get(key, key), []).append(time)
            # M4 picks the ends of a flat series.
            expected = sorted((key, end) for key, all in times.items() for end in {all[0], all[-1]})
            sql = f"SELECT device, time FROM M4({DEVICES}, SIZE => {len(keys)}, LAYOUT => 'rows')"
            for flags in [(), ("--workers", 2), self.tight]:
                picked = [(key, int(time)) for key, time in self.query(sql, *flags)[1:]]
                self.assertTrue(sorted(picked) == expected, (common, flags))

    def test_a_partition_of_many_columns(self):
        names = ",".join(f"c{column}" for column in range(300))
        self.write("wide.csv", f"time,{names}\n" + "".join(
            f"{row * 7919 % 6000},{','.join(str(row * c % 1009) for c in range(1, 301))}\n"
            for row in range(6000)))
        self.assertGreater(self.spilled("SELECT * FROM LTTB('wide.csv', 'time', 9)"), 0)

    def test_a_large_order_by_stays_stable(self):
        self.make(7, "shuffled")
        self.assertGreater(self.spilled("SELECT device, pressure FROM 's.csv' ORDER BY device"), 0)

    def test_m4_over_time_windows_keeps_only_window_state(self):
        self.make(3, "shuffled")
        self.assertEqual(self.spilled(f"SELECT * FROM M4({DEVICES}, SIZE => 2h)"), 0)

    def has_spill_file(self, process):
        self.assertIsNone(process.poll())
        return any(path.startswith(str(self.spill.resolve())) for path in open_files(process.pid))

    def test_spill_files_vanish_when_the_process_is_killed(self):
        self.make(1, "shuffled")
        for ending in (signal.SIGINT, signal.SIGKILL):
            # Nobody reads the output, so it cannot finish first.
            process = self.begin("query", *self.tight, "SELECT * FROM 's.csv' ORDER BY time")
            wait_until(lambda: self.has_spill_file(process), "a spill file")
            process.send_signal(ending)
            process.communicate()
            self.assertNotEqual(process.returncode, 0)
            self.assertEqual(list(self.spill.iterdir()), [])

    def test_a_disk_that_takes_no_more_is_a_clear_error(self):
        self.make(1, "shuffled")
        done = subprocess.run(
            [support.TERCET, "query", *self.tight, f"SELECT * FROM LTTB({SERIES}, N => 9)"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
            cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertRegex(done.stderr, r"^error: cannot write a temporary file")
        self.assertIn("--spill-dir", done.stderr)
