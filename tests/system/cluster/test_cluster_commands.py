"""tercet cluster status, tercet cluster run, and the worker's own command line."""

import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import support
from cluster_support import HEADER, PATIENCE, ClusterTest, readings, sampled, wait_until


def run_worker(*arguments):
    return subprocess.run([support.WORKER, *map(str, arguments)], capture_output=True, text=True,
                          timeout=PATIENCE)


def status_of(cluster):
    done = support.run("cluster", "status", cluster.path, "--format", "json")
    return done, json.loads(done.stdout)


class Status(ClusterTest):
    def test_workers_that_are_up(self):
        cluster = self.new_cluster([{}, {"roles": "reducer"}], keys=True)
        done, rows = status_of(cluster.start("--threads", 3, "--memory-limit", "64MiB"))
        self.assertEqual(done.returncode, 0, done.stderr)
        keys = ["worker", "state", "roles", "threads", "memory_limit", "queries"]
        self.assertEqual([[row[key] for key in keys] for row in rows],
                         [["w1", "up", "fragment reducer", 3, 64 << 20, 0],
                          ["w2", "up", "reducer", 3, 64 << 20, 0]])
        self.assertIn(rows[0]["release"], self.succeed("--version").stdout)

    def test_each_way_of_being_down(self):
        def absent(cluster, worker):
            worker.stop()

        def frozen(cluster, worker):
            worker.process.send_signal(signal.SIGSTOP)
            cluster.callback(worker.kill)

        def half_reachable(cluster, worker):
            worker.settings["shuffle"] = f"tcp://127.0.0.1:{cluster.reserve_port()}"

        def renamed(cluster, worker):
            worker.settings["name"] = "other"

        def check(spoil, message):
            cluster = self.new_cluster(2, name=f"{spoil.__name__}.yaml", heartbeat_timeout="2s")
            spoil(cluster.start(), cluster.workers[1])
            cluster.write()
            done, rows = status_of(cluster)
            self.assertEqual((done.returncode, [row["state"] for row in rows]), (1, ["up", "down"]))
            self.assertRegex(done.stderr, f"error: 1 of 2 workers is down: worker {message}")

        self.side_by_side(check, [(absent, "w2 cannot be reached"),
                                  (frozen, "w2 does not answer\n"),
                                  (half_reachable, "w2 does not answer at its shuffle address"),
                                  (renamed, "other: its address is answered by w2")])

    def test_a_mistake_in_the_file_is_a_usage_error(self):
        self.write("c.yaml", "workers:\n  - name: w1\n    contrl: tcp://127.0.0.1:1\n")
        for command in [("cluster", "status"), ("cluster", "run"),
                        ("query", "SELECT 1", "--cluster")]:
            self.assertRegex(self.refuse(*command, "c.yaml", status=2),
                             "(?s)c.yaml, line 3, key contrl.*control")
        for command in ["status", "run"]:
            self.refuse("cluster", command, status=2)
            self.refuse("cluster", command, "absent.yaml", status=2)


class Run(ClusterTest):
    def test_it_serves_until_it_is_told_to_stop(self):
        self.write("a.csv", HEADER + "".join(readings(300)))
        for blow in [signal.SIGTERM, signal.SIGINT]:
            cluster = self.new_cluster(2)
            command = self.begin("cluster", "run", cluster.path, "--memory-limit", "32MiB")
            wait_until(lambda: status_of(cluster)[0].returncode == 0, "the workers")
            self.assertEqual([row["memory_limit"] for row in status_of(cluster)[1]], [32 << 20] * 2)
            self.succeed("query", *cluster.flags, "--verify", sampled("'a.csv'"))
            command.send_signal(blow)
            log = self.end(command).stderr
            ends = re.findall(r"(?m)^\d{4}-\S+Z (w\d) query ([0-9a-f]{16}) stage 1 .*: done", log)
            self.assertEqual(sorted(ends), [("w1", ends[0][1]), ("w2", ends[0][1])])
            self.assertEqual(log.count(" stopped\n"), 2)

    def test_a_frozen_worker_stops_cleanly_too(self):
        cluster = self.new_cluster(2)
        command = self.begin("cluster", "run", cluster.path)
        wait_until(lambda: status_of(cluster)[0].returncode == 0, "the workers")
        workers = Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split()
        os.kill(int(workers[0]), signal.SIGSTOP)
        command.terminate()
        self.assertEqual(self.end(command).stderr.count(" stopped\n"), 2)

    def test_its_workers_end_when_it_is_killed(self):
        cluster = self.new_cluster(2)
        command = self.begin("cluster", "run", cluster.path)
        wait_until(lambda: status_of(cluster)[0].returncode == 0, "the workers")
        command.kill()
        self.assertEqual(self.end(command, -signal.SIGKILL).stderr.count(" stopped\n"), 2)

    def test_a_port_that_is_taken_ends_them_all(self):
        cluster = self.new_cluster(2)
        with socket.create_server(("127.0.0.1", cluster.workers[1].shuffle_port)):
            self.assertRegex(self.refuse("cluster", "run", cluster.path),
                             "(?s)cannot listen on .*error: worker w2 failed")


class WorkerProgram(ClusterTest):
    def test_check_needs_only_its_own_key_and_notices_a_freeze(self):
        cluster = self.new_cluster(1, keys=True, heartbeat_timeout="2s").start()
        os.remove(cluster.settings["coordinator"]["secret_key_file"])
        check = ["--config", cluster.path, "--name", "w1", "--check"]
        self.assertEqual(run_worker(*check).returncode, 0)
        cluster.workers[0].process.send_signal(signal.SIGSTOP)
        done = run_worker(*check)
        cluster.workers[0].process.send_signal(signal.SIGCONT)
        self.assertEqual((done.returncode, done.stderr), (1, "error: worker w1 does not answer\n"))

    def test_wrong_flags_are_usage_errors(self):
        config = ["--config", self.new_cluster(1).path]
        for flags, message in [
            ([], "--config and --name"),
            (["--nam"], "needs a value"),
            (["--port", 1], "unknown flag --port"),
            ([*config, "--name", "w11"], "no worker named w11\nhint: .*w1"),
            ([*config, "--name", "w1", "--threads", 0], "--threads"),
            ([*config, "--name", "w1", "--memory-limit", "lots"], "--memory-limit"),
            ([*config, "--name", "w1", "--spill-dir", self.folder / "absent"], "not a folder"),
            (["--attached"], "only for"),
        ]:
            done = run_worker(*flags)
            self.assertEqual(done.returncode, 2, flags)
            self.assertRegex(done.stderr, f"^error: .*{message}")
        self.assertIn("--config FILE", run_worker("--help").stdout)
