"""Rolling located events up by hour and cell, and pivoting from the rollup."""

import math
import shutil
import subprocess

import support
from bench import ratio, report, tercet

ROWS = 10_000_000
COLUMNS = {"time": "TIMESTAMP", "lon": "DOUBLE", "lat": "DOUBLE", "user_id": "BIGINT",
           "value": "DOUBLE"}
# The cells of a geohash of five letters, which both engines can compute.
CELL_X = "floor((lon + 180) / 360 * 8192)::INTEGER"
CELL_Y = "floor((lat + 90) / 180 * 4096)::INTEGER"
# An area is 8 by 8 cells.
AREAS = ("SELECT hour, cell_x / 8 AS x, cell_y / 8 AS y, sum(n) AS n, sum(total) AS total, "
         "hll_union_agg(users) AS users FROM hourly GROUP BY 1, 2, 3")


def rollup(table, users="approx_count_distinct(user_id)"):
    return (f"SELECT date_trunc('hour', time) AS hour, {CELL_X} AS cell_x, {CELL_Y} AS cell_y, "
            f"count(*) AS n, sum(value) AS total, avg(value) AS mean, {users} AS users "
            f"FROM {table} GROUP BY ALL ORDER BY hour, cell_x, cell_y")


def duckdb_csv(path):
    columns = ", ".join(f"{name}: '{kind}'" for name, kind in COLUMNS.items())
    return f"read_csv('{path}', auto_detect = false, header = true, columns = {{{columns}}})"


def duckdb_rollup(table):
    return f"COPY ({rollup(table)}) TO '/dev/stdout' (FORMAT csv)"


def output_of(contender):
    done = subprocess.run(list(map(str, contender.command)), check=True, capture_output=True,
                          text=True)
    return support.parse_csv(done.stdout)[1:]


def load(bench):
    """The flags of a new database with `events`, and its hourly rollups by cell and by area."""
    folder = bench.folder / "pivots"
    shutil.rmtree(folder, ignore_errors=True)
    output_of(tercet("load", f"CREATE TABLE events AS SELECT * FROM "
                     f"'{bench.events(bench.rows(ROWS))}'; CREATE TABLE hourly AS "
                     f"{rollup('events', 'hll_add_agg(user_id)')}; CREATE TABLE areas "
                     f"PARTITION BY RANGE (hour) EVERY (1h) AS {AREAS}", "--db", folder))
    return "--db", folder


def rms_error(estimated, exact):
    errors = [int(a[-1]) / int(b[-1]) - 1 for a, b in zip(estimated, exact, strict=True)]
    return 100 * math.sqrt(sum(error**2 for error in errors) / len(errors))


def rollup_from_csv(bench):
    path = bench.events(bench.rows(ROWS))
    ours = tercet("Tercet", rollup(f"'{path}'"))
    peer = bench.duckdb(duckdb_rollup(duckdb_csv(path)))
    bench.race(ours, peer)
    yield ratio("Hour-by-cell rollup from CSV: DuckDB / Tercet", peer, ours, at_least=2)


def rollup_from_table(bench):
    database = bench.folder / "pivots.duckdb"
    database.unlink(missing_ok=True)
    source = duckdb_csv(bench.events(bench.rows(ROWS)))
    output_of(bench.duckdb(f"CREATE TABLE events AS SELECT * FROM {source}", database))
    ours = tercet("Tercet", rollup("events"), *load(bench))
    peer = bench.duckdb(duckdb_rollup("events"), database)
    bench.race(ours, peer)
    yield ratio("Hour-by-cell rollup from a table: DuckDB / Tercet", peer, ours, at_least=1.5)

    count = "count(DISTINCT user_id)"
    exact = bench.duckdb(f"COPY ({rollup('events', count)}) TO '/dev/stdout'", database)
    yield report("  RMS error of its distinct counts, percent",
                 rms_error(output_of(ours), output_of(exact)), "", at_most=2)


def sliding_windows(bench):
    database = load(bench)
    sums = ("count(*) AS n, max(date_trunc('hour', time)) AS latest, round(avg(value), 6) AS mean",
            "sum(n) AS n, max(hour) AS latest, round(sum(total) / sum(n), 6) AS mean")
    users = ("hll_add_agg(user_id)", "hll_union_agg(users)")
    details = ("events", "time", f"{CELL_X} / 8", f"{CELL_Y} / 8")
    cells = ("hourly", "hour", "cell_x / 8", "cell_y / 8")
    areas = ("areas", "hour", "x", "y")
    # Users hardly repeat within an hour and a cell, so those sketches are as large as the details.
    for name, has_users, rolled_up in [("sums, by cell", False, cells),
                                       ("and users, by cell", True, cells),
                                       ("and users, by area", True, areas)]:
        contenders = []
        for side, (table, time, x, y) in enumerate([details, rolled_up]):
            items = sums[side] + has_users * f", hll_cardinality({users[side]}) AS users"
            windows = [f"SELECT {x} AS x, {y} AS y, {items} FROM {table} "
                       f"WHERE {time} >= '2026-01-01 {start:02}:00' "
                       f"AND {time} < '2026-01-01 {start + 6:02}:00' GROUP BY 1, 2"
                       for start in range(0, 18, 2)]
            contenders.append(tercet(table, ";".join(windows), *database))
        idle = tercet("no query", "SELECT 1", *database)
        bench.race(*contenders, idle, same_output=contenders)
        yield ratio(f"Nine 6-hour pivots, {name}: details / rollup", *contenders, at_least=30)
        slow, quick = (each.median - idle.median for each in contenders)
        yield report("  less the start of the process", slow / quick, idle)


BENCHMARKS = [rollup_from_csv, rollup_from_table, sliding_windows]
