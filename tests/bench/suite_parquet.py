"""The sensors workload as Parquet, written by DuckDB with its defaults."""

import subprocess

import workload
from bench import ratio, report, tercet
from suite_files import DEVICES, ROWS, lttb_of, polars


def sensors(bench):
    text = bench.sensors(bench.rows(ROWS), DEVICES)
    path = text.with_suffix(".parquet")
    if not path.exists():
        partial = text.with_suffix(".partial")
        copy = f"COPY (FROM {workload.duckdb_csv(text)}) TO '{partial}' (FORMAT parquet)"
        subprocess.run(bench.duckdb(copy).command, check=True)
        partial.rename(path)
    return path


def parquet_m4(bench):
    rows, table = bench.rows(ROWS), f"'{sensors(bench)}'"
    ours = tercet("Tercet", workload.m4(table, rows, DEVICES))
    peer = bench.duckdb(workload.duckdb_m4(table, rows, DEVICES))
    bench.race(ours, peer)
    yield ratio("Parquet to M4: DuckDB / Tercet", peer, ours, at_least=4)


def parquet_lttb(bench):
    path = sensors(bench)
    ours, peer = lttb_of(path), polars(bench, path)
    bench.race(ours, peer)
    yield ratio("Parquet to LTTB: Polars with NumPy / Tercet", peer, ours, at_least=10)


def parquet_writing(bench):
    """Each copies the file. DuckDB does so with its default, Snappy, and with zstd."""
    copy = f"COPY (SELECT * FROM '{sensors(bench)}') TO '{{}}'"
    paths = [bench.folder / f"written-{name}.parquet" for name in ("ours", "snappy", "zstd")]
    ours = tercet("Tercet", copy.format(paths[0]))
    peers = {"Snappy": bench.duckdb(copy.format(paths[1])),
             "zstd": bench.duckdb(copy.format(paths[2]) + " (COMPRESSION zstd)")}
    bench.race(ours, *peers.values())
    our_size, *sizes = (path.stat().st_size for path in paths)
    for path in paths:
        path.unlink()
    for (codec, peer), size in zip(peers.items(), sizes):
        yield ratio(f"Writing Parquet: DuckDB with {codec} / Tercet", peer, ours, at_least=1)
        yield report("  its size / Tercet's", size / our_size,
                     f"{size / 1e6:.1f} MB; {our_size / 1e6:.1f} MB", at_least=1)


BENCHMARKS = [parquet_m4, parquet_lttb, parquet_writing]
