"""What a row costs in each stage of a shuffle, and a model of larger clusters from those costs."""

import re
import statistics
import subprocess
from typing import NamedTuple

import support
import workload
from bench import ratio, report, tercet

ROWS, DEVICES = 20_000_000, 100
SERIES_ROWS = 100_000_000
# What the model assumes.
MODEL_ROWS, CORES, LINK_BYTES_PER_SECOND = 10**11, 8, 1.25e9
LARGEST_SHARES = 0.0001, 0.01, 0.1, 1
MODEL_WORKERS = 4, 16, 64, 128
# A key is kept as chunks only where a batch has 128 of its rows, and a block of the sensors' CSV
# has about 5,600.
LEAST_KEPT_SHARE = 128 / 5600
SEND_ALL = "SET shuffle_chunk_rows = off;"


class RowCosts(NamedTuple):
    fragment_ns: float
    reducer_ns: float
    wire_bytes: float


def scaled_points(bench):
    """So that a bucket has as many rows at any scale."""
    return max(bench.rows(workload.POINTS), 3)


def one_series(bench):
    """Bytes on the wire."""
    rows, points = bench.rows(SERIES_ROWS), scaled_points(bench)
    for shape in "plain", "digits":
        table = f"'{bench.sensors(rows, 1, shape)}'"
        calls = {"LTTB": workload.lttb(table, points),
                 "M4": f"SELECT * FROM M4({workload.temperatures(table)}, WIDTH => {points})"}
        for name, sql in calls.items():
            kept, sent = (shuffle_stats(before + sql) for before in ("", SEND_ALL))
            yield report(
                f"One {shape} series, four workers, {name}: bytes a row",
                kept["bytes_shuffled"] / rows,
                f"{sent['bytes_shuffled'] / rows:.2f} with every row sent; fetched "
                f"{kept['chunks_fetched']} of {kept['chunks_kept']} chunks in "
                f"{kept['fetch_round_trips']} round trips", at_most=0.2)
        keeping, sending = (tercet(label, before + calls["LTTB"], "--workers", 4)
                            for label, before in (("chunks kept", ""), ("rows sent", SEND_ALL)))
        bench.race(keeping, sending, same_output=(keeping, sending))
        yield ratio("  time of LTTB: chunks kept / every row sent", keeping, sending)


def shuffle_stats(sql):
    return support.stats_of(subprocess.run(
        [support.TERCET, "query", "--workers", "4", "--stats", sql],
        check=True, capture_output=True, text=True))


def stage_costs(path, rows, points):
    """Nanoseconds a row in the fragments and in the reducers, and bytes a row sent away."""
    done = subprocess.run(
        [support.TERCET, "query", "--workers", "2", "--threads", "1", "--stats",
         "EXPLAIN ANALYZE " + workload.lttb(f"'{path}'", points)],
        check=True, capture_output=True, text=True)
    fragments, reducers = (
        sum(map(float, re.findall(rf": {verb} .*, ([\d.]+) ms", done.stdout))) * 1e6 / rows
        for verb in ("scanned", "received"))
    return fragments, reducers, support.stats_of(done)["bytes_shuffled"] / (rows / 2)


def modelled_seconds(workers, share, sent, kept):
    """Scanning overlaps the shuffle; reducing follows. Also names what takes longest.

    `sent` has the costs of a row that goes to its reducer, and `kept` those of one that stays in a
    chunk, as the largest partition's do if they are dense enough. The reducer of kept chunks works
    on one thread."""
    even = (1 - share) / workers
    if share >= LEAST_KEPT_SHARE:
        kept_share, sent_share = share, even
    else:
        kept_share, sent_share = 0, max(share, 1 / workers)
    scan = (MODEL_ROWS / workers / 1e9 / CORES
            * (kept_share * kept.fragment_ns + (1 - kept_share) * sent.fragment_ns))
    network = (MODEL_ROWS * (1 - 1 / workers) / LINK_BYTES_PER_SECOND
               * (kept_share * kept.wire_bytes + sent_share * sent.wire_bytes))
    reduce = (MODEL_ROWS / 1e9
              * (kept_share * kept.reducer_ns + sent_share * sent.reducer_ns / CORES))
    limit = ("scan" if scan >= max(network, reduce) else
             "network" if share <= 1 / workers else "partition")
    return f"{max(scan, network) + reduce:.1f} s ({limit})"


def scale_out(bench):
    costs = {}
    for name, rows, devices, shape in [("plain", ROWS, DEVICES, "plain"),
                                       ("17-digit", ROWS // 2, DEVICES, "digits"),
                                       ("kept", SERIES_ROWS, 1, "plain"),
                                       ("kept 17-digit", SERIES_ROWS, 1, "digits")]:
        rows = bench.rows(rows)
        path = bench.sensors(rows, devices, shape)
        runs = [stage_costs(path, rows, scaled_points(bench))
                for _ in range(bench.options.runs + 1)][1:]
        costs[name] = RowCosts(*(statistics.median(each) for each in zip(*runs)))
        for what, cost in zip(("fragment ns", "reducer ns", "bytes on the wire"), costs[name]):
            yield report(f"A {name} row: {what}", cost, "")
    yield f"A model, not a measurement; the largest partition's share is each of {LARGEST_SHARES}"
    for workers in MODEL_WORKERS:
        times = [modelled_seconds(workers, share, costs["plain"], costs["kept"])
                 for share in LARGEST_SHARES]
        yield f"{workers:5} workers: {', '.join(times)}"


BENCHMARKS = [one_series, scale_out]
