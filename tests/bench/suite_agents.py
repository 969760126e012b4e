"""Agents: the hosts workload as line protocol, beside Debian's VictoriaMetrics and InfluxDB.

Each server starts on an empty folder. The time runs from the first request to the last answer.
VictoriaMetrics answers before it has synced; the other two answer after.
"""

import contextlib
import itertools
import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import agent_support
import http_support
from bench import report
from suite_live import FIELDS, HOSTS, TAGS

ROWS, BATCH, CLIENTS = 3_000_000, 5000, 2
PREFIXES = {"datacenter": "dc_", "service_version": "v", "service_environment": "env_"}
START_SECONDS = 1767225600


def host_batches(bench):
    """Every host reports every ten seconds. Each field is a slow wave with a little noise."""
    rows = max(bench.rows(ROWS) // BATCH, CLIENTS) * BATCH
    tags = " || ".join(f"',{tag}={PREFIXES.get(tag, tag + '_')}' || h % {count}"
                       for tag, count in TAGS.items())
    fields = " || ',' || ".join(
        f"'{field}=' || ((50 + 45 * sin(s / (1500.0 + (h * 37 + {f * 101}) % 9000) + h + {f}))"
        f"::BIGINT + (n * {7919 + 2 * f} % 10007) * (n % 1009) % 10007 % 5) || 'i'"
        for f, field in enumerate(FIELDS))
    path = bench.generated(
        f"hosts-lines-{rows}.csv", "tercet", "query", "--format", "csv",
        f"SELECT 'cpu,hostname=host_' || h || {tags} || ' ' || {fields} || ' ' || "
        f"(s + {START_SECONDS}) * 1000000000 AS line FROM (SELECT n, n % {HOSTS} AS h, "
        f"n / {HOSTS} * 10 AS s FROM generate_series(0::BIGINT, {rows - 1}) AS n) AS ticks")
    with path.open("rb") as file:
        next(file)
        return [b"".join(itertools.islice(file, BATCH)).replace(b'"', b"")
                for _ in range(rows // BATCH)]


def tercet(folder):
    return http_support.Server("serve", "--db", folder, "--http", 0)


def cpu_seconds(server):
    user, system = Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def send_all(server, batches):
    """The seconds that it took, and those of the server's processor time."""
    waiting = iter(batches)

    def send(_):
        with contextlib.closing(server.connect()) as connection:
            for body in waiting:
                connection.request("POST", "/write?db=db", body)
                response = connection.getresponse()
                if (answer := response.read()) or response.status != 204:
                    raise OSError(f"status {response.status}: {answer.decode()}")

    began, spent = time.perf_counter(), cpu_seconds(server)
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(send, range(CLIENTS)))
    return time.perf_counter() - began, cpu_seconds(server) - spent


def line_protocol(bench):
    batches = host_batches(bench)
    rows = len(batches) * BATCH
    servers = {"Tercet": tercet, "VictoriaMetrics": agent_support.victoria_metrics,
               "InfluxDB": agent_support.influxdb}
    runs = {name: [] for name in servers}
    for _, (name, start) in itertools.product(range(bench.options.runs), servers.items()):
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder, start(Path(folder)) as server:
            runs[name].append(send_all(server, batches))
            if start is tercet and server.rows("SELECT count(*) FROM cpu") != [[str(rows)]]:
                raise OSError("Tercet does not have all the rows")

    def figures(name):
        seconds, spent = map(statistics.median, zip(*runs[name]))
        return f"{name} {rows / seconds:,.0f} rows/s, {spent / rows * 1e6:.2f} us of CPU each"

    for name, target in (("VictoriaMetrics", 5), ("InfluxDB", None)):
        ratios = [theirs[0] / ours[0] for theirs, ours in zip(runs[name], runs["Tercet"])]
        yield report(f"Line protocol, times as fast as {name}", statistics.median(ratios),
                     f"{figures('Tercet')}; {figures(name)}", at_least=target)


BENCHMARKS = [line_protocol]
