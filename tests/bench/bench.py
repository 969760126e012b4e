"""Generated inputs, peers, and interleaved timing."""

import filecmp
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import support

PEER_PACKAGES = ["duckdb-cli", "polars", "numpy", "python=3.11"]


@dataclass
class Contender:
    """A command, and after a race its timings."""

    label: str
    command: list
    prepare: Callable = lambda: None  # runs before each run, untimed
    seconds: list = field(default_factory=list)
    # Of the largest of its processes. A child inherits this one's peak, so none can read lower.
    peak_mib: float = 0
    inherited_mib: float = 0

    @property
    def median(self):
        return statistics.median(self.seconds)

    def __str__(self):
        bound = "at most " if self.peak_mib <= self.inherited_mib else ""
        return f"{self.label} {self.median:.3f} s, {bound}{self.peak_mib:.0f} MiB"

    def run(self, output, environment):
        self.prepare()
        with output.open("wb") as file:
            began = time.perf_counter()
            process = subprocess.Popen(list(map(str, self.command)), stdout=file, env=environment,
                                       stdin=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, self.label)
        self.peak_mib = max(self.peak_mib, usage.ru_maxrss / 1024)
        self.inherited_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        return seconds


def report(title, ratio, detail, at_least=None, at_most=None):
    verdict = ""
    if at_least is not None:
        verdict = f"at least {at_least}: {'met' if ratio >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"at most {at_most}: {'met' if ratio <= at_most else 'MISSED'}"
    return f"{title:<58} {ratio:7.2f}  {verdict:<21} {detail}"


def ratio(title, over, under, **target):
    """The median, over the rounds, of one contender's time divided by another's."""
    ratios = [a / b for a, b in zip(over.seconds, under.seconds)]
    return report(title, statistics.median(ratios), f"{over}; {under}", **target)


def capped(isa, command):
    """The command under that instruction set, or with None under the environment's."""
    return ["env", f"TERCET_ISA={isa}", *command] if isa else command


def tercet(label, sql, *flags, **options):
    return Contender(label, [support.TERCET, "query", *flags, sql], **options)


class Bench:
    def __init__(self, options):
        self.options = options
        self.folder = options.data.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.environment = {**os.environ, "POLARS_MAX_THREADS": str(options.cores)}

    def rows(self, full_size):
        return int(full_size * self.options.scale)

    def generated(self, name, program, *arguments):
        path = self.folder / name
        if not path.exists():
            partial = path.with_suffix(".partial")
            with partial.open("wb") as file:
                subprocess.run([support.BUILD / program, *map(str, arguments)], stdout=file,
                               check=True)
                os.fsync(file.fileno())
            partial.rename(path)
        return path

    def sensors(self, rows, devices, shape="plain"):
        return self.generated(f"sensors-{rows}-{devices}-{shape}.csv", "tercet-sensors", rows,
                              devices, shape)

    def events(self, rows):
        return self.generated(f"events-{rows}.csv", "bench-events", rows)

    def peer(self, program):
        peers = self.options.peers
        if not peers.exists():
            if not shutil.which("micromamba"):
                raise OSError("the peers need micromamba, or --peers with a conda environment "
                              f"that has {' '.join(PEER_PACKAGES)}")
            subprocess.run(["micromamba", "create", "-yq", "-p", peers.resolve(), "-c",
                            "conda-forge", *PEER_PACKAGES], check=True)
        return peers / "bin" / program

    def duckdb(self, sql, database=":memory:", **options):
        script = f"SET threads = {self.options.cores}; {sql}"
        return Contender("DuckDB", [self.peer("duckdb"), database, "-c", script], **options)

    def race(self, *contenders, same_output=()):
        """Runs them in turn, round after round. The first round only warms the cache."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            outputs = {id(each): Path(folder, str(i)) for i, each in enumerate(contenders)}
            for round_number in range(self.options.runs + 1):
                for contender in contenders:
                    seconds = contender.run(outputs[id(contender)], self.environment)
                    if round_number > 0:
                        contender.seconds.append(seconds)
            for a, b in zip(same_output, same_output[1:]):
                if not filecmp.cmp(outputs[id(a)], outputs[id(b)], shallow=False):
                    raise OSError(f"{a.label} and {b.label} gave different results")
