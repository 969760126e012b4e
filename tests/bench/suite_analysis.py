"""Windows, as-of joins and percentiles over a stored table, beside DuckDB on its own file."""

from bench import ratio, report, tercet
from suite_store import ROWS, our_sensors, peer_sensors

IN_TIME = "PARTITION BY device ORDER BY time"


def compare_sql(bench, title, sql):
    rows = bench.rows(ROWS)
    ours = tercet("Tercet", sql, "--db", our_sensors(bench, rows))
    peer = bench.duckdb(sql, peer_sensors(bench, rows))
    bench.race(ours, peer)
    yield ratio(f"{title}: DuckDB / Tercet", peer, ours, at_least=5)
    yield report(f"{title}, memory: Tercet / DuckDB", ours.peak_mib / peer.peak_mib,
                 f"{ours.peak_mib:.0f} MiB; {peer.peak_mib:.0f} MiB", at_most=0.25)


def compare(bench, title, total, value):
    yield from compare_sql(bench, title,
                           f"SELECT device, {total} FROM (SELECT device, {value} AS v FROM t) "
                           "GROUP BY device ORDER BY device")


def window_lag(bench):
    yield from compare(bench, "Steps by lag", "max(abs(v))",
                       f"temperature - lag(temperature) OVER ({IN_TIME})")


def moving_mean(bench):
    yield from compare(bench, "Mean of ten minutes", "max(v)",
                       f"avg(temperature) OVER ({IN_TIME} "
                       "RANGE BETWEEN INTERVAL '10 minutes' PRECEDING AND CURRENT ROW)")


def moving_max(bench):
    yield from compare(bench, "Maximum of 1,000 rows", "avg(v)",
                       f"max(temperature) OVER ({IN_TIME} "
                       "ROWS BETWEEN 999 PRECEDING AND CURRENT ROW)")


def as_of(bench):
    yield from compare_sql(
        bench, "As-of join",
        "SELECT a.device, avg(a.temperature - b.temperature) FROM t a ASOF JOIN "
        "(SELECT time, device, temperature FROM t WHERE temperature > 18) b "
        "ON a.device = b.device AND a.time >= b.time GROUP BY a.device ORDER BY a.device")


def frame_width(bench):
    database = our_sensors(bench, bench.rows(ROWS))
    for function in "avg", "max", "stddev":
        narrow, wide = (
            tercet(f"{width} rows", f"SELECT max(v) FROM (SELECT {function}(temperature) OVER "
                   f"({IN_TIME} ROWS {width - 1} PRECEDING) AS v FROM t)", "--db", database)
            for width in (10, 10_000))
        bench.race(narrow, wide)
        yield ratio(f"Moving {function}: 10,000 rows / 10 rows", wide, narrow, at_most=1.5)


def percentile(bench):
    sql = ("SELECT device, percentile_cont(0.99) WITHIN GROUP (ORDER BY temperature) FROM t "
           "GROUP BY device ORDER BY device")
    rows = bench.rows(ROWS)
    ours = tercet("Tercet", sql, "--db", our_sensors(bench, rows))
    peer = bench.duckdb(sql, peer_sensors(bench, rows))
    bench.race(ours, peer)
    yield ratio("Exact percentile of each device: DuckDB / Tercet", peer, ours, at_least=1.5)


BENCHMARKS = [percentile, window_lag, moving_mean, moving_max, as_of, frame_width]
