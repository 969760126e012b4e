"""Ingest through `tercet serve`, beside PostgreSQL with its default durability."""

import re
import tempfile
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


BENCHMARKS = [copy_into_view, flat_memory, small_inserts]
