"""Streams through `tercet serve`, beside PostgreSQL with its default durability, and beside the
earlier release that --release names."""

import contextlib
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import pg_support
import postgres_support
from bench import Contender, ratio, report

ROWS, DEVICES, CLIENTS, INSERTS = 10_000_000, 100, 16, 5000
COLUMNS = "(time TIMESTAMP, device TEXT, temperature FLOAT, pressure FLOAT)"
PIPELINE = f"""
    CREATE STREAM s {COLUMNS};
    CREATE VIEW t WITH (action=transform) AS
        SELECT device, temperature * 1.8 + 32 AS fahrenheit, pressure FROM s WHERE pressure > 0;
    CREATE VIEW v AS SELECT device, count(*), avg(fahrenheit), hll_add_agg(pressure)
        FROM output_of('t') GROUP BY device;"""
GROUPS, WINDOW_KEYS, WINDOW_SECONDS = 3_000_000, 100_000, 120
ROW = "(now(), 'dev007', 21.5, 1013.25)"


def durable_postgres():
    if not postgres_support.PROGRAMS:
        raise OSError("these benchmarks need the package postgresql")
    return postgres_support.Postgres(fsync="on")


def peak_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def copy_command(client, table, csv):
    return [*client, "-c", f"\\copy {table} FROM '{csv}' (FORMAT csv, HEADER)"]


def copy_into_view(bench):
    rows = bench.rows(ROWS)
    csv = bench.sensors(rows, DEVICES)
    with (tempfile.TemporaryDirectory() as folder, pg_support.Server(folder) as server,
          durable_postgres() as postgres):
        server.run(PIPELINE)
        postgres.run(f"CREATE UNLOGGED TABLE s {COLUMNS}")
        client = [pg_support.PSQL, "-Xq", "-d", server.conninfo]
        ours = Contender("Tercet", copy_command(client, "s", csv))
        peer = Contender("PostgreSQL", copy_command(postgres.command, "s", csv),
                         prepare=lambda: postgres.run("TRUNCATE s"))
        bench.race(ours, peer)
        if int(server.run("SELECT sum(count) FROM v", "-t")) != rows * (len(ours.seconds) + 1):
            raise OSError("the view does not count every row")
    yield ratio("COPY through a transform into a view: PostgreSQL / Tercet", peer, ours, at_least=3)
    yield report("The same in millions of rows a second", rows / ours.median / 1e6,
                 "PipelineDB's figure is 1", at_least=1)


def flat_memory(bench):
    peaks = []
    for rows in bench.rows(ROWS), bench.rows(ROWS) // 10:
        with tempfile.TemporaryDirectory() as folder, pg_support.Server(folder) as server:
            server.run(f"{PIPELINE}\n\\copy s FROM '{bench.sensors(rows, DEVICES)}' CSV HEADER")
            peaks.append(peak_mib(server))
    yield report("The server's peak memory: ten times the rows", peaks[0] / peaks[1],
                 f"{peaks[0]:.0f} MiB; {peaks[1]:.0f} MiB", at_most=1.25)


def small_inserts(bench):
    count = max(bench.rows(INSERTS), 1)

    def inserter(label, table, conninfo):
        script = bench.folder / f"insert-{table}.sql"
        script.write_text(f"INSERT INTO {table} VALUES {ROW};\n")
        return Contender(label, [postgres_support.PROGRAMS / "pgbench", "-n", "-c", CLIENTS, "-t",
                                 count, "-f", script, conninfo])

    with (tempfile.TemporaryDirectory() as folder, pg_support.Server(folder) as server,
          durable_postgres() as postgres):
        server.run(f"{PIPELINE} CREATE TABLE r {COLUMNS}")
        postgres.run(f"CREATE TABLE r {COLUMNS}")
        peer = inserter("PostgreSQL", "r", f"host={postgres.folder} user=tercet dbname=postgres")
        table = inserter("Tercet", "r", server.conninfo)
        stream = inserter("Tercet", "s", server.conninfo)
        bench.race(table, stream, peer)
    for name, ours in ("a table", table), ("a view", stream):
        line = ratio(f"INSERTs by {CLIENTS} clients into {name}: PostgreSQL / Tercet", peer, ours,
                     at_least=1)
        yield f"{line}; {CLIENTS * count / ours.median:.0f} a second"


@contextlib.contextmanager
def both_releases(bench):
    """A server of the earlier release, and one of this build."""
    with contextlib.ExitStack() as stack:
        servers = [pg_support.Server(stack.enter_context(tempfile.TemporaryDirectory()))
                   for _ in range(2)]
        servers[0].command[0] = bench.options.release.resolve() / "tercet"
        yield [stack.enter_context(server) for server in servers]


def needs_release(benchmark):
    def run(bench):
        if bench.options.release:
            yield from benchmark(bench)
        else:
            yield f"{benchmark.__name__} is skipped: it needs --release"

    run.__name__ = benchmark.__name__
    return run


def succeed(client, sql):
    answer = dict(client.query(sql))
    if "E" in answer:
        raise OSError(pg_support.fields(answer["E"])["M"])
    return answer


@needs_release
def view_key(bench):
    groups = max(bench.rows(GROUPS), 10)
    seconds = [], []
    with both_releases(bench) as servers, contextlib.ExitStack() as stack:
        clients = [stack.enter_context(pg_support.Client(server)) for server in servers]
        for client in clients:
            succeed(client, "CREATE STREAM s (k BIGINT, x FLOAT)")
            succeed(client, "CREATE VIEW v AS SELECT k, count(*), avg(x) FROM s GROUP BY k")
            for part in range(10):
                succeed(client, "INSERT INTO s SELECT i, i / 7.0 "
                                f"FROM generate_series({part}, {groups - 1}, 10) g (i)")
        for key in range(7, groups, groups // (4 * bench.options.runs) + 1):
            rows = set()
            for client, times in zip(clients, seconds):
                succeed(client, f"INSERT INTO s VALUES ({key}, 1)")
                began = time.perf_counter()
                rows.add(succeed(client, f"SELECT * FROM v WHERE k = {key}")["D"])
                times.append(time.perf_counter() - began)
            if len(rows) > 1:
                raise OSError("the releases gave different rows")
    before, now = map(statistics.median, seconds)
    yield report(f"One key of {groups:,} groups: earlier release / this", before / now,
                 f"{before * 1e3:.1f} ms; {now * 1e3:.2f} ms", at_least=100)


def processor_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@needs_release
def view_writes(bench):
    """The servers' processor time, with the maintenance that they do meanwhile."""
    rows = bench.rows(ROWS) // 2
    few, many = bench.sensors(rows, DEVICES), bench.sensors(rows, max(rows // 50, 1))
    script = bench.folder / "insert-s.sql"
    script.write_text(f"INSERT INTO s VALUES {ROW};\n")
    reader = "CREATE VIEW o AS SELECT max((new).count - (old).count) FROM output_of('v')"

    def copy(csv):
        return lambda server: copy_command([pg_support.PSQL, "-Xq", server.conninfo], "s", csv)

    def insert(server):
        return [postgres_support.PROGRAMS / "pgbench", "-n", "-t", max(bench.rows(INSERTS), 1),
                "-f", script, server.conninfo]

    for title, more, command in [("COPY into a view", "", copy(few)),
                                 ("COPY into many groups", "", copy(many)),
                                 ("COPY into many groups and output_of", reader, copy(many)),
                                 ("INSERTs into a view", "", insert),
                                 ("INSERTs into a view and output_of", reader, insert)]:
        with both_releases(bench) as servers:
            for server in servers:
                server.run(PIPELINE + more)
            for _ in range(bench.options.runs):
                for server in servers:
                    subprocess.run(list(map(str, command(server))), check=True,
                                   stdout=subprocess.DEVNULL)
            before, now = map(processor_seconds, servers)
        yield report(f"{title}: earlier / this", before / max(now, 0.01),
                     f"{before:.2f} s; {now:.2f} s of processor time", at_least=1)


def sliding_window(bench):
    """Each second brings a row for every key, into a window of ten seconds."""
    duration = max(bench.rows(WINDOW_SECONDS), 30)
    sizes, peaks = [], []
    with (tempfile.TemporaryDirectory() as folder,
          pg_support.Server(folder, "--memory-limit", "1GiB") as server,
          pg_support.Client(server) as client):
        server.run("""CREATE STREAM s (k BIGINT, x FLOAT);
                      CREATE VIEW v WITH (sw='10 seconds') AS
                          SELECT k, count(*), avg(x) FROM s GROUP BY k""")
        began = time.monotonic()
        for second in range(duration):
            for part in range(10):
                time.sleep(max(began + second + part / 10 - time.monotonic(), 0))
                succeed(client, "INSERT INTO s SELECT i, i / 7.0 "
                                f"FROM generate_series({part}, {WINDOW_KEYS - 1}, 10) g (i)")
            used = subprocess.run(["du", "-sk", folder], capture_output=True, text=True).stdout
            sizes.append(int(used.split()[0]) / 1024)
            peaks.append(peak_mib(server))
        rate = duration * WINDOW_KEYS / (time.monotonic() - began)
    early, late = max(sizes[:20]), max(sizes[20:])
    yield report(f"A window's disk after {duration} s / in its first 20 s", late / early,
                 f"{late:.0f} MiB; {early:.0f} MiB; {rate:.0f} rows a second", at_most=1.5)
    yield report("The same for the server's peak memory", peaks[-1] / peaks[19],
                 f"{peaks[-1]:.0f} MiB; {peaks[19]:.0f} MiB", at_most=1.5)


BENCHMARKS = [copy_into_view, flat_memory, small_inserts, view_key, view_writes, sliding_window]
