"""Real workers for tests and benchmarks, started from a cluster file on free loopback ports.

    with Cluster(folder, 2, keys=True).start("--threads", 1) as cluster:
        support.run("query", *cluster.flags, sql)
"""

import contextlib
import json
import os
import random
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import support

PATIENCE = 60  # seconds; only a failing test waits that long


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.003)


def open_files(pid):
    """What the process's descriptors point to. It may close some while they are read."""
    targets = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(descriptor))
    return targets


def make_keys(path):
    """The two keys of a cluster file's entry."""
    done = support.run("keygen", path)
    assert done.returncode == 0, done.stderr
    return {"public_key": done.stdout.strip(), "secret_key_file": path}


def to_yaml(mapping, indent=""):
    return [f"{indent}{key}: {json.dumps(value, default=str)}" for key, value in mapping.items()]


class Worker:
    """One entry of a cluster file, and its process once started."""

    def __init__(self, cluster, name, settings):
        self.name = name
        self.process = None
        self.config = cluster.path
        self.wrapper = []  # a command to run the worker through
        self.log_path = cluster.folder / f"{cluster.path.stem}-{name}.log"
        self.control_port, self.shuffle_port = cluster.reserve_port(), cluster.reserve_port()
        self.settings = {
            "name": name,
            "control": f"tcp://127.0.0.1:{self.control_port}",
            "shuffle": f"tcp://127.0.0.1:{self.shuffle_port}",
            "roots": [cluster.folder],
            **settings,
        }

    def launch(self, *flags, program=support.WORKER):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, program, "--config", self.config, "--name", self.name,
                 *map(str, flags)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/")

    def start(self, *flags, **options):
        self.launch(*flags, **options)
        self.wait_for("listening on")

    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for(self, pattern, times=1):
        """Waits until the log has matched that often."""
        def has_logged():
            has_exited = self.process.poll() is not None
            if len(re.findall(pattern, self.log())) >= times:
                return True
            assert not has_exited, f"{self.name} has exited:\n{self.log()}"
            return False
        wait_until(has_logged, f"{self.name} to log {pattern!r}")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def stop(self):
        """Expects a clean exit on SIGTERM, which under a sanitizer also means no leak."""
        if not self.process:
            return
        try:
            self.process.terminate()
            status = self.process.wait(PATIENCE)
        finally:
            self.kill()
        assert status == 0, f"{self.name} exited with {status}:\n{self.log()}"


class Cluster(contextlib.ExitStack):
    """A cluster file in a folder. Closing it stops its workers.

    `workers` is their number, or each one's keys in the file; None leaves a key out. They are
    named w1, w2 and so on, and may read the folder. `settings` are the top-level keys.
    """

    def __init__(self, folder, workers, name="cluster.yaml", keys=False, **settings):
        super().__init__()
        self.folder = Path(folder)
        self.path = self.folder / name
        self.flags = ("--cluster", self.path)
        self.settings = settings
        entries = [{}] * workers if isinstance(workers, int) else workers
        self.workers = [Worker(self, f"w{i + 1}", entry) for i, entry in enumerate(entries)]
        for worker in self.workers:
            self.callback(worker.stop)
        if keys:
            self.settings["coordinator"] = self.new_keys("coordinator")
            for worker in self.workers:
                worker.settings.update(self.new_keys(worker.name))
        self.write()

    def new_keys(self, owner):
        path = self.folder / f"{self.path.stem}-{owner}.key"
        self.callback(path.unlink, missing_ok=True)
        return make_keys(path)

    def reserve_port(self):
        """Bound but not listening: a worker can share it, and nobody else is given it."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def write(self, path=None):
        """Writes the file again, or a copy, after `settings` have changed."""
        lines = to_yaml(self.settings) + ["workers:"]
        for worker in self.workers:
            given = {key: value for key, value in worker.settings.items() if value is not None}
            first, *rest = to_yaml(given, "    ")
            lines += ["  - " + first.lstrip(), *rest]
        (path or self.path).write_text("\n".join(lines) + "\n")

    def start(self, *flags):
        """Starts the workers that are not running, and returns the cluster."""
        idle = [worker for worker in self.workers if not worker.process]
        for worker in idle:
            worker.launch(*flags)
        for worker in idle:
            worker.wait_for("listening on")
        return self


HEADER = "time,device,value\n"


def readings(count, devices=7, seed=1, first=0):
    chance = random.Random(seed)
    return [f"{first + i},d{chance.randrange(devices)},{chance.randrange(-999, 999) / 8}\n"
            for i in range(count)]


def lttb(data, n=20):
    return f"LTTB(DATA => {data} PARTITION BY device, TIMECOL => 'time', N => {n})"


def sampled(data, n=20):
    return f"SELECT * FROM {lttb(data, n)}"


class ClusterTest(support.TercetTest):
    def new_cluster(self, workers, **settings):
        cluster = Cluster(self.folder, workers, **settings)
        self.addCleanup(cluster.close)
        return cluster

    def begin(self, *arguments, wrapper=()):
        """Starts tercet without waiting for it; follow with `end`."""
        process = subprocess.Popen(
            [*wrapper, support.TERCET, *map(str, arguments)], cwd=self.folder, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def end(self, process, status=0):
        stdout, stderr = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, status, stderr)
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def side_by_side(self, check, cases):
        """Calls `check` with each case at once, so that their waits overlap."""
        with ThreadPoolExecutor(len(cases)) as pool:
            futures = [pool.submit(check, *case) for case in cases]
        for case, future in zip(cases, futures):
            with self.subTest(case):
                future.result()
