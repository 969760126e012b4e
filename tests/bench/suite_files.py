"""From CSV files to samples, in one process and on workers."""

import contextlib
import signal
import threading
from pathlib import Path

import workload
from bench import Contender, capped, ratio, report, tercet
from cluster_support import Cluster

ROWS, DEVICES = 20_000_000, 100


def polars(bench, path, *flags, points=workload.POINTS):
    script = Path(__file__).with_name("polars_lttb.py")
    return Contender("Polars", [bench.peer("python"), script, path, points, *flags])


def lttb_of(path, *flags, label="Tercet", points=workload.POINTS, isa=None):
    ours = tercet(label, workload.lttb(f"'{path}'", points), *flags)
    ours.command = capped(isa, ours.command)
    return ours


def race_shape(bench, name, peer, path, isa=None, points=workload.POINTS):
    """The headline ratios, on another input or instruction set."""
    alone = lttb_of(path, label="standalone", points=points, isa=isa)
    started = lttb_of(path, "--workers", 2, label="workers", points=points, isa=isa)
    bench.race(peer, alone, started, same_output=(alone, started))
    yield ratio(f"CSV to LTTB, {name}: Polars / Tercet", peer, alone, at_least=5)
    yield ratio("  two workers / standalone", started, alone, at_most=1.25)


def lttb(bench):
    path = bench.sensors(bench.rows(ROWS), DEVICES)
    ours, peer = lttb_of(path), polars(bench, path)
    bench.race(ours, peer)
    yield ratio("CSV to LTTB: Polars with NumPy / Tercet", peer, ours, at_least=12)
    yield report("CSV to LTTB: peak MiB", ours.peak_mib, "", at_most=128)


def m4(bench):
    rows = bench.rows(ROWS)
    path = bench.sensors(rows, DEVICES)
    ours = tercet("Tercet", workload.m4(f"'{path}'", rows, DEVICES))
    peer = bench.duckdb(workload.duckdb_m4(workload.duckdb_csv(path), rows, DEVICES))
    bench.race(ours, peer)
    yield ratio("CSV to M4: DuckDB / Tercet", peer, ours, at_least=3)


def workers(bench):
    path = bench.sensors(bench.rows(ROWS), DEVICES)
    alone = lttb_of(path, label="standalone")
    started = lttb_of(path, "--workers", 2, label="workers")
    bench.race(alone, started, same_output=(alone, started))
    yield ratio("Two workers, their start included / standalone", started, alone, at_most=1.2)


@contextlib.contextmanager
def throttled(process, run_seconds=0.005, stop_seconds=0.045):
    """Stops and continues the process in turn."""
    is_over = threading.Event()

    def throttle():
        while not is_over.wait(run_seconds):
            process.send_signal(signal.SIGSTOP)
            is_over.wait(stop_seconds)
            process.send_signal(signal.SIGCONT)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def slow_worker(bench):
    path = bench.sensors(bench.rows(ROWS), DEVICES)
    threads = ("--threads", max(bench.options.cores // 2, 1))
    with (Cluster(bench.folder, 1, "healthy.yaml").start(*threads) as one,
          Cluster(bench.folder, [{}, {"roles": ["fragment"]}], "slow.yaml").start(*threads) as two,
          throttled(two.workers[1].process)):
        alone = lttb_of(path, *one.flags, label="alone")
        joined = lttb_of(path, *two.flags, label="with it")
        bench.race(alone, joined, same_output=(alone, joined))
    yield ratio("With a fragment worker that runs a tenth of the time / without", joined, alone,
                at_most=1.5)


def encryption(bench):
    path = bench.sensors(bench.rows(ROWS), DEVICES)
    threads = ("--threads", max(bench.options.cores // 2, 1))
    with (Cluster(bench.folder, 2, "plain.yaml", insecure=True).start(*threads) as plain_cluster,
          Cluster(bench.folder, 2, "keys.yaml", keys=True).start(*threads) as keyed_cluster):
        plain = lttb_of(path, *plain_cluster.flags, label="plain")
        curve = lttb_of(path, *keyed_cluster.flags, label="CURVE")
        bench.race(plain, curve, same_output=(plain, curve))
    yield ratio("Two workers with keys / without", curve, plain)


def growth(bench):
    rows = bench.rows(ROWS)
    for name, devices, shape in [("sensors", DEVICES, "plain"), ("one series", 1, "plain"),
                                 ("shuffled", DEVICES, "shuffled")]:
        small = lttb_of(bench.sensors(rows // 10, devices, shape), label="a tenth")
        large = lttb_of(bench.sensors(rows, devices, shape), label="all")
        bench.race(small, large)
        yield ratio(f"Ten times the rows, {name}", large, small, at_most=12)


def partitions(bench):
    rows = bench.rows(ROWS)
    usual = lttb_of(bench.sensors(rows, DEVICES), label="100 devices")
    tenth = lttb_of(bench.sensors(rows // 10, rows // 200), label="a tenth", points=3)
    path = bench.sensors(rows, rows // 20)
    many = lttb_of(path, label="20 rows each", points=3)
    peer = polars(bench, path, "--across", points=3)
    yield from race_shape(bench, "a million partitions", peer, path, points=3)
    bench.race(usual, tenth, many)
    yield ratio("A million partitions to 3 points each / 100 to 1,000", many, usual)
    yield report("A million partitions: peak MiB", many.peak_mib, "", at_most=400)
    yield ratio("Ten times the rows and partitions", many, tenth, at_most=12)


def shapes(bench):
    rows = bench.rows(ROWS)
    for name, path in [
        ("one series", bench.sensors(rows, 1)),
        ("shuffled rows", bench.sensors(rows, DEVICES, "shuffled")),
        ("quoted cells", bench.sensors(rows // 2, DEVICES, "quoted")),
        ("50 columns", bench.sensors(rows // 10, DEVICES, "wide")),
        ("17-digit floats", bench.sensors(rows // 2, DEVICES, "digits")),
        ("epoch times", bench.sensors(rows // 2, DEVICES, "epoch")),
    ]:
        yield from race_shape(bench, name, polars(bench, path), path)


def instruction_sets(bench):
    path = bench.sensors(bench.rows(ROWS), DEVICES)
    yield from race_shape(bench, "AVX2 alone", polars(bench, path), path, isa="avx2")
    peer = polars(bench, path)
    avx2, portable = (lttb_of(path, label=isa, isa=isa) for isa in ("avx2", "scalar"))
    bench.race(peer, avx2, portable, same_output=(avx2, portable))
    yield ratio("CSV to LTTB, portable loops alone: Polars / Tercet", peer, portable)


def spilling(bench):
    path = bench.sensors(bench.rows(50_000_000), 1, "shuffled")
    limit = ("--memory-limit", "128MiB", "--spill-dir", bench.folder)
    for name, flags in [("standalone", ()), ("two workers", ("--workers", 2))]:
        free = lttb_of(path, *flags, label="no limit")
        tight = lttb_of(path, *flags, *limit, label="128 MiB")
        bench.race(free, tight, same_output=(free, tight))
        yield ratio(f"50 million shuffled rows, {name}: 128 MiB / no limit", tight, free, at_most=3)
        yield report("  peak MiB of the largest process", tight.peak_mib, "", at_most=192)


BENCHMARKS = [lttb, m4, workers, slow_worker, encryption, growth, partitions, shapes,
              instruction_sets, spilling]
