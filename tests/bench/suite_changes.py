"""Changing stored rows."""

import os
import shutil

import support
import workload
from bench import ratio, tercet
from suite_store import SENSORS, our_sensors, remove

ROWS = 100_000_000
CORRECTION = (f"UPDATE t SET temperature = temperature + 0.5 WHERE device = 'dev007' AND "
              f"time >= '{workload.START}' AND time < TIMESTAMP '{workload.START}' + 1d")
REWRITE = (SENSORS.replace("TABLE t", "TABLE u")
           + " AS SELECT time, device, temperature + 0.5, pressure FROM t")


def copy_database(source, target):
    """Synced, so that no timed statement waits for the copy to reach the disk."""
    remove(target)
    shutil.copytree(source, target)
    os.sync()


def change_one_day(bench):
    """Each run has a fresh copy, since a second correction would find the day in segments of its
    own."""
    loaded = our_sensors(bench, bench.rows(ROWS))
    compacted, path = bench.folder / "compacted.tercet", bench.folder / "changed.tercet"
    copy_database(loaded, compacted)
    support.run("query", "--db", compacted, "OPTIMIZE TABLE t", timeout=None).check_returncode()
    for title, source in ("As loaded", loaded), ("Compacted", compacted):
        correct, rewrite = (
            tercet(label, sql, "--db", path, prepare=lambda: copy_database(source, path))
            for label, sql in [("UPDATE", CORRECTION), ("CREATE TABLE AS", REWRITE)])
        bench.race(correct, rewrite)
        yield ratio(f"{title}: rewriting / correcting one device's day", rewrite, correct,
                    at_least=100)
    remove(path)
    remove(compacted)


BENCHMARKS = [change_one_day]
