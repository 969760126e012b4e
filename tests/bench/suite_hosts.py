"""Dashboard queries over the hosts workload, on a running server, beside a running DuckDB.

Tercet's time includes sending the result as CSV over HTTP. DuckDB computes its result and drops it.
"""

import contextlib
import math
import os
import re
import subprocess
import time

import http_support
import support
from bench import tercet
from suite_live import HOST_COLUMNS, HOSTS, Client, compare, creation
from suite_store import kept

WORKLOAD = support.SHARED / "bench"
TARGETS = {"cpu-max-all-8": 3, "double-groupby-1": 3, "double-groupby-all": 3,
           "groupby-orderby-limit": 10, "newest-row": 1, "lastpoint": 50}


class RunningPeer:
    """DuckDB's shell, which keeps what it has read between queries."""

    def __init__(self, bench, database):
        self.process = subprocess.Popen([bench.peer("duckdb"), "-bail", "-readonly", database],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.run(f"SET threads = {bench.options.cores};", "trash")

    def close(self):
        self.process.communicate()

    def run(self, sql, mode):
        self.process.stdin.write(f".mode {mode}\n{sql}\n.print done\n")
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline()) != "done\n":
            if not line:
                raise OSError(f"DuckDB failed at {sql}")
            lines.append(line)
        return "".join(lines)

    def query(self, sql):
        began = time.perf_counter()
        self.run(sql, "trash")
        return time.perf_counter() - began


def cells_agree(ours, theirs):
    with contextlib.suppress(ValueError):
        return math.isclose(float(ours), float(theirs))
    return ours == theirs


def results_agree(name, ours, theirs):
    """All hosts tie for the newest row, so only its time is compared."""
    a, b = ([cell for row in support.parse_csv(text)[1:]
             for cell in row[:1 if name == "newest-row" else None]] for text in (ours, theirs))
    return len(a) == len(b) and all(map(cells_agree, a, b))


def databases(bench):
    hosts = max(bench.rows(HOSTS), 100)
    csv = bench.folder / f"hosts-of-{hosts}.csv"
    if not csv.exists():
        partial = csv.with_suffix(".partial")
        subprocess.run([bench.peer("duckdb"), "-bail", "-f", WORKLOAD / "hosts_make.sql"],
                       env={**os.environ, "HOSTS": str(hosts), "OUTPUT": str(partial)}, check=True)
        partial.rename(csv)
    load = (f"{creation(HOST_COLUMNS, 'hostname')}; COPY t FROM '{csv}'; "
            "ALTER TABLE t RENAME TO cpu")
    return (kept(bench, f"{csv.stem}.tercet", lambda path: tercet("Tercet", load, "--db", path)),
            kept(bench, f"{csv.stem}.duckdb", lambda path: bench.duckdb(
                f"CREATE TABLE cpu AS FROM '{csv}' ORDER BY hostname, time", path)))


def hosts_queries(bench):
    if not WORKLOAD.exists():
        yield f"Hosts: skipped without {WORKLOAD}"
        return
    ours, theirs = databases(bench)
    queries = re.findall(r"^(SELECT .*;) -- (\S+)$", (WORKLOAD / "hosts_queries.sql").read_text(),
                         re.MULTILINE)
    with (http_support.Server("serve", "--db", ours, "--http", "0") as server,
          contextlib.closing(Client(server)) as client,
          contextlib.closing(RunningPeer(bench, theirs)) as peer):
        for sql, name in queries:
            client.query(sql)
            if not results_agree(name, client.answer.decode(), peer.run(sql, "csv")):
                raise OSError(f"{name}: the results differ")
            pairs = [(peer.query(sql), client.query(sql)) for _ in range(bench.options.runs)]
            yield compare(f"Hosts: {name}: DuckDB / Tercet", pairs, at_least=TARGETS.get(name))


BENCHMARKS = [hosts_queries]
