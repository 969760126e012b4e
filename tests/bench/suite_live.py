"""Live use: small batches arrive through `tercet serve` while dashboards query.

To see whether a store wears out, two servers get a tenth of the batches and all of them. They are
then asked in turn, so that the machine's drift meets both alike.
"""

import contextlib
import itertools
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import http_support
import support
from bench import report

HOSTS, HOST_ROWS, READERS, PHASE_SECONDS = 1000, 2_160_000, 4, 15
SMALL_BATCHES, PROBES = 2000, 20
DAY = "2026-01-01"
TAGS = {"region": 9, "datacenter": 27, "rack": 100, "os": 3, "arch": 2, "team": 4, "service": 20,
        "service_version": 2, "service_environment": 3}
FIELDS = [f"usage_{name}" for name in
          "user system idle nice iowait irq softirq steal guest guest_nice".split()]
HOST_COLUMNS = ", ".join(["time TIMESTAMP", *(f"{tag} TEXT" for tag in ["hostname", *TAGS]),
                          *(f"{field} BIGINT" for field in FIELDS)])
SENSOR_COLUMNS = "time TIMESTAMP, device TEXT, temperature DOUBLE, pressure DOUBLE"


def creation(columns, key):
    return (f"CREATE TABLE t ({columns}) DISTRIBUTED BY ({key}) SHARDS 16 "
            f"PARTITION BY RANGE (time) EVERY (INTERVAL '1 day') ORDER BY ({key}, time)")


def latest_row(key, value):
    return f"SELECT * FROM t WHERE {key} = '{value}' ORDER BY time DESC LIMIT 1"


def dashboard():
    """The queries of TSBS's devops set that read the hosts' processors, by their names there."""
    def summary(function, fields, unit, where, keys="1"):
        values = ", ".join(f"{function}({field})" for field in fields)
        host = "" if keys == "1" else "hostname, "
        return (f"SELECT time_bucket(INTERVAL '1 {unit}', time), {host}{values} FROM t "
                f"WHERE {where} GROUP BY {keys} ORDER BY {keys}")

    def hours(count):
        return f"time >= '{DAY} 05:00' AND time < '{DAY} {5 + count:02}:00'"

    one = "hostname = 'host_77'"
    eight = ", ".join(f"'host_{number}'" for number in range(77, HOSTS, HOSTS // 8))
    return {
        "single-groupby-1-1-1": summary("max", FIELDS[:1], "minute", f"{one} AND {hours(1)}"),
        "cpu-max-all-8": summary("max", FIELDS, "hour", f"hostname IN ({eight}) AND {hours(8)}"),
        "double-groupby-1": summary("avg", FIELDS[:1], "hour", hours(12), "1, 2"),
        "double-groupby-all": summary("avg", FIELDS, "hour", hours(12), "1, 2"),
        "high-cpu-1": f"SELECT * FROM t WHERE usage_user > 90 AND {one} AND {hours(12)} "
                      "ORDER BY time",
        "groupby-orderby-limit":
            summary("max", FIELDS[:1], "minute", f"time < '{DAY} 17:00'") + " DESC LIMIT 5",
        "newest-row": "SELECT * FROM t ORDER BY time DESC, hostname LIMIT 1",
        "lastpoint": "SELECT hostname, max(time), last(usage_user, time) FROM t "
                     "GROUP BY 1 ORDER BY 1",
        "latest-row": latest_row("hostname", "host_77"),
    }


def hosts_file(bench):
    """A day of all hosts, in order of time. Each field is a slow wave with a little noise."""
    ticks = max(bench.rows(HOST_ROWS) // HOSTS, 100)
    tags = ", ".join(f"'{tag}_' || h % {count} AS {tag}" for tag, count in TAGS.items())
    fields = ", ".join(
        f"(50 + 45 * sin(s / (1500.0 + (h * 37 + {f * 101}) % 9000) + h + {f}))::BIGINT"
        f" + (n * {7919 + 2 * f} % 10007) * (n % 1009) % 10007 % 5 AS {field}"
        for f, field in enumerate(FIELDS))
    return bench.generated(
        f"hosts-{ticks * HOSTS}.csv", "tercet", "query", "--format", "csv",
        f"SELECT TIMESTAMP '{DAY}' + s * INTERVAL '1 second' AS time, 'host_' || h AS hostname, "
        f"{tags}, {fields} FROM (SELECT n, n % {HOSTS} AS h, n / {HOSTS} * 86400 / {ticks} AS s "
        f"FROM generate_series(0::BIGINT, {ticks * HOSTS - 1}) AS n) AS ticks")


def batches_of(path, least, most, late_share=0.0):
    """CSV bodies of that many rows. A late row comes with one of the next 50."""
    chance, late, bodies = random.Random(1), defaultdict(list), []
    with path.open("rb") as file:
        header = next(file)
        while lines := list(itertools.islice(file, chance.randint(least, most))):
            for _ in range(round(len(lines) * late_share)):
                late[len(bodies) + chance.randint(1, 50)].append(
                    lines.pop(chance.randrange(len(lines))))
            bodies.append(b"".join([header, *lines, *late.pop(len(bodies), [])]))
    bodies[-1] += b"".join(itertools.chain(*late.values()))
    return bodies


class Client:
    """One connection. Its calls give the seconds that they took."""

    def __init__(self, server):
        self.connection = server.connect()
        self.connection.timeout = None
        self.answer = b""

    def close(self):
        self.connection.close()

    def post(self, path, body):
        began = time.perf_counter()
        self.connection.request("POST", path, body, {"Content-Type": "text/csv"})
        response = self.connection.getresponse()
        self.answer = response.read()
        if response.status != 200:
            raise OSError(self.answer.decode())
        return time.perf_counter() - began

    def write(self, body):
        return self.post("/v1/tables/t", body)

    def query(self, sql):
        return self.post("/v1/query?format=csv", sql)


class Store:
    """A server with the table t."""

    def __init__(self, stack, bench, definition, *flags):
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=bench.folder)))
        subprocess.run([support.TERCET, "query", "--db", self.folder, definition], check=True)
        self.server = stack.enter_context(
            http_support.Server("serve", "--db", self.folder, "--http", "0", *flags))

    def connect(self):
        return self.stack.enter_context(contextlib.closing(Client(self.server)))

    def fill(self, bodies):
        client = self.connect()
        for body in bodies:
            client.write(body)

    def file_sizes(self):
        """The room that each takes on the disk."""
        sizes = []
        for path in self.folder.rglob("*"):
            with contextlib.suppress(FileNotFoundError):
                sizes += [path.stat().st_blocks * 512] if path.is_file() else []
        return sizes

    def settle(self):
        """Waits until maintenance has changed nothing for longer than any of its usual delays."""
        seen, since = None, 0
        while (sizes := sorted(self.file_sizes())) != seen or time.monotonic() - since < 20:
            if sizes != seen:
                seen, since = sizes, time.monotonic()
            time.sleep(0.5)

    @contextlib.contextmanager
    def dashboards(self):
        """Clients run the queries without a pause. Gives each query's times, once it is left."""
        seconds, stop = defaultdict(list), threading.Event()

        def read(number, client):
            queries = itertools.islice(itertools.cycle(dashboard().items()), 2 * number, None)
            for name, sql in itertools.takewhile(lambda _: not stop.is_set(), queries):
                seconds[name].append(client.query(sql))

        with ThreadPoolExecutor(READERS) as pool:
            readers = [pool.submit(read, number, self.connect()) for number in range(READERS)]
            try:
                yield seconds
            finally:
                stop.set()
            for reader in readers:
                reader.result()


def compare(title, pairs, **target):
    """From the seconds of two things that were timed in turn."""
    over, under = map(statistics.median, zip(*pairs))
    return report(title, over / under, f"{over * 1000:.2f} ms; {under * 1000:.2f} ms", **target)


def wear(name, young, old, bodies, latest_sql, load=contextlib.nullcontext):
    """Gives `young` a tenth of the batches and `old` all, and times the last ones of each."""
    tenth = max(len(bodies) // 10, 2)
    probes = min(PROBES, tenth // 2)
    for store, count in (old, len(bodies)), (young, tenth):
        with load(store):
            store.fill(bodies[:count - probes])
    clients, writes, reads = (old.connect(), young.connect()), [], []
    for pair in zip(bodies[-probes:], bodies[tenth - probes:]):
        writes.append([client.write(body) for client, body in zip(clients, pair)])
        reads.append([client.query(latest_sql) for client in clients])
    yield compare(f"{name}: a write after ten times the batches", writes, at_most=1.5)
    yield compare(f"{name}: the latest row, likewise", reads, at_most=1.5)


def disk(name, live, loaded):
    ours, least = sum(live.file_sizes()), sum(loaded.file_sizes())
    return report(f"{name}: disk, against loading at once", ours / least,
                  f"{ours / 1e6:.1f} MB; {least / 1e6:.1f} MB", at_most=1.5)


def race(bench, title, stores, sql, **target):
    clients = [store.connect() for store in stores]
    pairs = [[client.query(sql) for client in clients] for _ in range(2 * bench.options.runs + 1)]
    if clients[0].answer != clients[1].answer:
        raise OSError(f"{title}: the results differ")
    return compare(title, pairs[1:], **target)


def small_batches(bench):
    path = bench.sensors(100 * max(bench.rows(SMALL_BATCHES), 20), 100)
    bodies, definition = batches_of(path, 100, 100), creation(SENSOR_COLUMNS, "device")
    name = f"{len(bodies)} POSTs of 100 rows"
    with contextlib.ExitStack() as stack:
        young, old = Store(stack, bench, definition), Store(stack, bench, definition)
        yield from wear(name, young, old, bodies, latest_row("device", "dev007"))
        yield report(f"{name}: files", len(old.file_sizes()), "at once after the last", at_most=199)
        loaded = Store(stack, bench, f"{definition}; COPY t FROM '{path}'")
        old.settle()
        yield disk(name, old, loaded)


def percentile_99(seconds):
    return sorted(seconds)[len(seconds) * 99 // 100]


def reading_under_ingest(bench, store, bodies):
    """One client sends the following days' batches as fast as the server takes them."""
    duration, rows = max(PHASE_SECONDS * min(bench.options.scale, 1), 1), 0
    with store.dashboards() as idle:
        time.sleep(duration)
    writer, end = store.connect(), time.monotonic() + duration
    with store.dashboards() as busy:
        for day, body in itertools.product(range(2, 32), bodies):
            if time.monotonic() > end:
                break
            writer.write(body.replace(DAY.encode(), f"{DAY[:-2]}{day:02}".encode()))
            rows += body.count(b"\n") - 1
    for title, names in ("all queries", dashboard()), ("the latest row", ["latest-row"]):
        over, under = ([each for name in names for each in phase[name]] for phase in (busy, idle))
        yield report(f"Hosts: 99th percentile of {title}, ingest / idle",
                     percentile_99(over) / percentile_99(under),
                     f"{percentile_99(over) * 1000:.1f} ms of {len(over)}; "
                     f"{percentile_99(under) * 1000:.1f} ms of {len(under)}; "
                     f"{rows / duration:.0f} rows a second", at_most=5)


def live_hosts(bench):
    path = hosts_file(bench)
    bodies, definition = batches_of(path, 100, 5000, 0.01), creation(HOST_COLUMNS, "hostname")
    with contextlib.ExitStack() as stack:
        young, old = Store(stack, bench, definition), Store(stack, bench, definition)
        yield from wear("Hosts", young, old, bodies, dashboard()["latest-row"], Store.dashboards)
        loaded = Store(stack, bench, f"{definition}; COPY t FROM '{path}'")
        old.settle()
        yield disk("Hosts", old, loaded)
        for name, sql in dashboard().items():
            yield race(bench, f"Hosts: {name}, against loading at once", (old, loaded), sql,
                       at_most=2)
        yield from reading_under_ingest(bench, old, bodies)


def long_history(bench):
    def history(days):
        return (f"{creation(SENSOR_COLUMNS, 'device')}; INSERT INTO t SELECT TIMESTAMP '{DAY}' - "
                "n / 100 * INTERVAL '1 hour', 'dev' || n % 100, n % 37, n % 101 "
                f"FROM generate_series(100, {days * 2400 + 99}) AS n")

    days = max(bench.rows(365), 10)
    with contextlib.ExitStack() as stack:
        stores = [Store(stack, bench, history(count)) for count in (days, days // 10)]
        yield race(bench, f"One device's last day: {days} days / {days // 10}", stores,
                   f"SELECT * FROM t WHERE device = 'dev7' AND time >= TIMESTAMP '{DAY}' - "
                   "INTERVAL '1 day' ORDER BY time", at_most=1.5)


def competing_queries(bench):
    rows = bench.rows(5_000_000)
    large = "SELECT count(*), max(c) FROM (SELECT n, count(*) AS c FROM t GROUP BY n) AS g"
    small = f"SELECT n % 100, count(*) FROM t WHERE n <= {rows // 10} GROUP BY 1"
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(12) as pool:
        store = Store(stack, bench, f"CREATE TABLE t AS SELECT * FROM generate_series(1, {rows}) n",
                      "--memory-limit", "1GiB")
        client = store.connect()
        alone = [client.query(small) for _ in range(PROBES)]
        one = client.query(large)
        running, beside = [pool.submit(store.connect().query, large) for _ in range(12)], []
        while not beside or not all(each.done() for each in running):
            beside.append(client.query(small))
            time.sleep(0.05)
        seconds = [each.result() for each in running if not each.exception()]
    yield report("Twelve large GROUP BYs at 1 GiB: how many succeed", len(seconds),
                 f"in {max(seconds, default=0):.1f} s; one alone {one:.1f} s", at_least=12)
    usual = statistics.median(alone)
    for name, value in ("median", statistics.median(beside)), ("slowest", max(beside)):
        yield report(f"A small query beside them: its {name} / alone", value / usual,
                     f"{value * 1000:.1f} ms of {len(beside)}; {usual * 1000:.1f} ms")


BENCHMARKS = [small_batches, live_hosts, long_history, competing_queries]
