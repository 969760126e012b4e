"""Stored tables, beside DuckDB on its own file."""

import json
import shutil
import subprocess

import support
import workload
from bench import ratio, report, tercet

ROWS, DEVICES, SERIES_ROWS = 20_000_000, 100, 100_000_000
PIXELS = 1200
SENSORS = ("CREATE TABLE t (time TIMESTAMP, device STRING, temperature DOUBLE, pressure DOUBLE) "
           "DISTRIBUTED BY (device) PARTITION BY RANGE (time) EVERY (INTERVAL '1 day') "
           "ORDER BY (device, time)")
SERIES = "CREATE TABLE t (time TIMESTAMP, temperature DOUBLE) ORDER BY (time)"


def size_of(path):
    return sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file())


def remove(path):
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def kept(bench, name, loader):
    """A database that is made once. `loader` gives the contender that fills one."""
    path = bench.folder / name
    if not path.exists():
        partial = bench.folder / f"partial-{name}"
        remove(partial)
        subprocess.run(list(map(str, loader(partial).command)), check=True,
                       stdout=subprocess.DEVNULL)
        partial.rename(path)
    return path


def our_import(csv, path):
    return tercet("Tercet", f"{SENSORS}; COPY t FROM '{csv}'", "--db", path,
                  prepare=lambda: remove(path))


def peer_import(bench, csv, path, columns="*", order=""):
    sql = f"CREATE TABLE t AS SELECT {columns} FROM {workload.duckdb_csv(csv)} {order}"
    return bench.duckdb(sql, path, prepare=lambda: remove(path))


def our_sensors(bench, rows):
    return kept(bench, f"sensors-{rows}.tercet",
                lambda path: our_import(bench.sensors(rows, DEVICES), path))


def peer_sensors(bench, rows):
    return kept(bench, f"sensors-{rows}.duckdb", lambda path: peer_import(
        bench, bench.sensors(rows, DEVICES), path, order="ORDER BY device, time"))


def our_series(bench, rows):
    return kept(bench, f"series-{rows}.tercet", lambda path: tercet(
        "Tercet", f"{SERIES}; INSERT INTO t SELECT time, temperature "
        f"FROM '{bench.sensors(rows, 1)}'", "--db", path))


def peer_series(bench, rows):
    return kept(bench, f"series-{rows}.duckdb", lambda path: peer_import(
        bench, bench.sensors(rows, 1), path, "time, temperature"))


def pages_read(title, sql, database, at_most):
    done = subprocess.run([support.TERCET, "query", "--stats", "--db", database, sql], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    stats = json.loads(done.stderr.splitlines()[-1])
    read, total = stats["pages_read"], stats["pages_total"]
    return report(f"{title}: percent of the pages", 100 * read / total, f"{read} of {total}",
                  at_most=at_most)


def store_import(bench):
    rows = bench.rows(ROWS)
    csv = bench.sensors(rows, DEVICES)
    folder, file = bench.folder / "import.tercet", bench.folder / "import.duckdb"
    ours, peer = our_import(csv, folder), peer_import(bench, csv, file)
    bench.race(ours, peer)
    yield ratio("Import: DuckDB / Tercet", peer, ours, at_least=2)
    own, other = size_of(folder), size_of(peer_sensors(bench, rows))
    yield report("On disk: Tercet / DuckDB in device order", own / other,
                 f"{own / 1e6:.1f} MB; {other / 1e6:.1f} MB", at_most=1)
    remove(folder)
    remove(file)


def stored_m4(bench):
    rows = bench.rows(ROWS)
    ours = tercet("Tercet", workload.m4("t", rows, DEVICES), "--db", our_sensors(bench, rows))
    peer = bench.duckdb(workload.duckdb_m4("t", rows, DEVICES), peer_sensors(bench, rows))
    bench.race(ours, peer)
    yield ratio("Stored table to M4 per device: DuckDB / Tercet", peer, ours, at_least=5)


def stored_lttb(bench):
    rows = bench.rows(SERIES_ROWS)
    sql = f"SELECT * FROM LTTB(DATA => t, TIMECOL => 'time', N => {workload.POINTS})"
    large = tercet("Tercet", sql, "--db", our_series(bench, rows))
    small = tercet("a tenth", sql, "--db", our_series(bench, rows // 10))
    scan = tercet("scan", f"SET enable_page_statistics = off; {sql}", "--db",
                  our_series(bench, rows))
    peer = bench.duckdb(workload.duckdb_m4("t", rows, 1, keys=()), peer_series(bench, rows))
    bench.race(large, small, scan, peer, same_output=(large, scan))
    yield ratio("One stored series: DuckDB's M4 / Tercet's LTTB", peer, large, at_least=30)
    yield pages_read("One stored series", sql, our_series(bench, rows), at_most=5)
    yield ratio("One stored series: ten times the rows", large, small, at_most=3)
    yield ratio("One stored series: without page statistics / with", scan, large)


def zoom(bench):
    def step(call, rows, label):
        start, end = (workload.START + workload.TICK * (rows * part // 100) for part in (45, 55))
        data = (f"DATA => (SELECT * FROM t WHERE time >= TIMESTAMP '{start}' "
                f"AND time < TIMESTAMP '{end}'), TIMECOL => 'time', LAYOUT => 'long'")
        return tercet(label, f"SELECT * FROM {call.format(data)}", "--db", our_series(bench, rows))

    rows = bench.rows(SERIES_ROWS)
    for name, count in ("LTTB", "N"), ("M4", "WIDTH"):
        call = f"{name}({{}}, {count} => {PIXELS})"
        large, small = step(call, rows, "all"), step(call, rows // 10, "a tenth")
        bench.race(large, small)
        yield ratio(f"Zoom to the middle tenth by {name}: ten times the rows", large, small,
                    at_most=2)


def most_recent(bench):
    for name, rows, devices, database, keys in [
            ("one series", bench.rows(SERIES_ROWS), 1, our_series, ""),
            ("per device", bench.rows(ROWS), DEVICES, our_sensors, " PARTITION BY device")]:
        period = workload.TICK * (rows // devices // 1000) // workload.MICROSECOND
        sql = f"SELECT * FROM MOST_RECENT(DATA => t{keys}, TIMECOL => 'time', PERIOD => {period}us)"
        yield pages_read(f"The last 0.1%, {name}", sql, database(bench, rows), at_most=1)


BENCHMARKS = [store_import, stored_m4, stored_lttb, zoom, most_recent]
