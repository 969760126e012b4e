"""Changes to a table's definition."""

import os
import shutil
import subprocess

from bench import ratio, tercet
from suite_store import SERIES_ROWS, our_series, remove


def add_column(bench):
    def contender(label, rows):
        """On a copy that shares the segments, which never change."""
        copy = bench.folder / f"altered-{rows}.tercet"
        remove(copy)
        shutil.copytree(our_series(bench, rows), copy, copy_function=lambda old, new: (
            os.link if old.endswith(".seg") else shutil.copy)(old, new))
        undo = tercet("", "ALTER TABLE t DROP IF EXISTS unit", "--db", copy).command
        return copy, tercet(
            label, "ALTER TABLE t ADD unit TEXT NOT NULL DEFAULT 'C'", "--db", copy,
            prepare=lambda: subprocess.run(undo, check=True, stderr=subprocess.DEVNULL))

    rows = bench.rows(SERIES_ROWS)
    copies, (large, small) = zip(contender("all", rows), contender("a hundredth", rows // 100))
    bench.race(large, small)
    yield ratio("ADD COLUMN: a hundred times the rows", large, small, at_most=1.5)
    for copy in copies:
        remove(copy)


BENCHMARKS = [add_column]
