"""Reading JSON Lines."""

import subprocess

import support
from bench import ratio, tercet

ROWS, DEVICES = 5_000_000, 100


def json_lines(bench):
    source = bench.sensors(bench.rows(ROWS), DEVICES)
    path = source.with_suffix(".jsonl")
    if not path.exists():
        subprocess.run([support.TERCET, "query", "-o", path, f"SELECT * FROM '{source}'"],
                       check=True)
    sql = f"SELECT device, avg(temperature) FROM '{path}' GROUP BY device ORDER BY device"
    ours, peer = tercet("Tercet", sql), bench.duckdb(sql)
    bench.race(ours, peer)
    yield ratio("A mean by device over JSON Lines: DuckDB / Tercet", peer, ours, at_least=1.5)


BENCHMARKS = [json_lines]
