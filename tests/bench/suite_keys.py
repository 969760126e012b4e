"""What a primary key adds to a load, and what a batch costs when it is sent again."""

import os
import shutil

import support
from bench import ratio, tercet
from suite_store import DEVICES, SENSORS, remove

ROWS, BATCH_ROWS = 100_000_000, 1_000_000
KEYED = SENSORS.replace("pressure DOUBLE", "pressure DOUBLE, PRIMARY KEY (device, time)")


def keyed_loads(bench):
    """The batches are the newest rows of the keyed table, and the same rows a year later."""
    csv, batch_rows = bench.sensors(bench.rows(ROWS), DEVICES), bench.rows(BATCH_ROWS)
    path, loaded = bench.folder / "changed.tercet", bench.folder / "keyed.tercet"
    keyed, plain = (
        tercet(label, f"{table}; COPY t FROM '{csv}'", "--db", folder,
               prepare=lambda folder=folder: remove(folder))
        for label, table, folder in [("Keyed", KEYED, loaded), ("Unkeyed", SENSORS, path)])
    bench.race(keyed, plain)
    yield ratio("A load in time order: keyed / unkeyed", keyed, plain, at_most=1.3)

    def restore():
        remove(path)
        shutil.copytree(loaded, path)
        os.sync()

    old, new = bench.folder / "repeated.csv", bench.folder / "new.csv"
    newest = f"(SELECT * FROM t ORDER BY time DESC, device LIMIT {batch_rows})"
    for file, time in (old, "time"), (new, "time + INTERVAL '1 year'"):
        support.run("query", "--db", loaded, f"COPY (SELECT {time} AS time, device, temperature, "
                    f"pressure FROM {newest} ORDER BY 1, 2) TO '{file}'",
                    timeout=None).check_returncode()
    for choice in "nothing", "update":
        repeated, fresh = (
            tercet(label, f"COPY t FROM '{file}' (on_conflict '{choice}')", "--db", path,
                   prepare=restore) for label, file in [("Repeated", old), ("New", new)])
        bench.race(repeated, fresh)
        yield ratio(f"A batch with on_conflict '{choice}': repeated / new", repeated, fresh,
                    at_most=3)
    for each in path, loaded, old, new:
        remove(each)


BENCHMARKS = [keyed_loads]
