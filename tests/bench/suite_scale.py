"""What a row costs in each stage of a shuffle, and a model of larger clusters from those costs."""

import re
import statistics
import subprocess

import support
import workload
from bench import report

ROWS, DEVICES = 20_000_000, 100
# What the model assumes.
MODEL_ROWS, CORES, LINK_BYTES_PER_SECOND = 10**11, 8, 1.25e9
LARGEST_SHARES = 0.0001, 0.01, 0.1


def stage_costs(path, rows):
    """Nanoseconds a row in the fragments and in the reducers, and bytes a row sent away."""
    done = subprocess.run(
        [support.TERCET, "query", "--workers", "2", "--threads", "1", "--stats",
         "EXPLAIN ANALYZE " + workload.lttb(f"'{path}'")],
        check=True, capture_output=True, text=True)
    fragments, reducers = (
        sum(map(float, re.findall(rf": {verb} .*, ([\d.]+) ms", done.stdout))) * 1e6 / rows
        for verb in ("scanned", "received"))
    return fragments, reducers, support.stats_of(done)["bytes_shuffled"] / (rows / 2)


def modelled_seconds(workers, share, fragment_ns, reducer_ns, row_bytes):
    """Scanning overlaps the shuffle; reducing follows. Also names what takes longest."""
    busiest = max(share, 1 / workers) * MODEL_ROWS
    scan = MODEL_ROWS / workers * fragment_ns / 1e9 / CORES
    network = busiest * (1 - 1 / workers) * row_bytes / LINK_BYTES_PER_SECOND
    reduce = busiest * reducer_ns / 1e9 / CORES
    limit = ("scan" if scan >= max(network, reduce) else
             "network" if share <= 1 / workers else "partition")
    return f"{max(scan, network) + reduce:.1f} s ({limit})"


def scale_out(bench):
    rows = bench.rows(ROWS)
    costs = {}
    for shape in "plain", "digits":
        count = rows if shape == "plain" else rows // 2
        path = bench.sensors(count, DEVICES, shape)
        runs = [stage_costs(path, count) for _ in range(bench.options.runs + 1)][1:]
        costs[shape] = [statistics.median(each) for each in zip(*runs)]
        for name, cost in zip(("fragment ns", "reducer ns", "bytes on the wire"), costs[shape]):
            yield report(f"A {shape} row: {name}", cost, "")
    yield f"A model, not a measurement; the largest partition's share is each of {LARGEST_SHARES}"
    for workers in 4, 16, 64, 256:
        times = [modelled_seconds(workers, share, *costs["plain"]) for share in LARGEST_SHARES]
        yield f"{workers:5} workers: {', '.join(times)}"


BENCHMARKS = [scale_out]
