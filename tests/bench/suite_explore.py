"""One step of a zoom in the page: its sample, its count and the points beyond its edges."""

import json
import statistics
import subprocess
import urllib.parse
from pathlib import Path

import workload
from bench import report
from http_support import Server
from suite_store import SERIES_ROWS, our_series

STEPS_IN_A_RUN = 5
VIEWS = {"the middle half": (25, 75), "the middle tenth": (45, 55)}


def view_url(server, rows, method, percents):
    start, end = (workload.START + workload.TICK * (rows * part // 100) for part in percents)
    return f"{server.url}#{urllib.parse.urlencode({'method': method, 'from': start, 'to': end})}"


def describe(view):
    return f"{view['total']:,} points in {1000 * statistics.median(view['seconds']):.1f} ms"


def zoom_step(bench):
    rows = bench.rows(SERIES_ROWS)
    with Server("explore", "--db", our_series(bench, rows)) as large, \
            Server("explore", "--db", our_series(bench, rows // 10)) as small:
        for name, percents in VIEWS.items():
            for method in "m4", "lttb":
                many, few = json.loads(subprocess.check_output([
                    "node", Path(__file__).with_name("zoom_steps.mjs"),
                    str(STEPS_IN_A_RUN * bench.options.runs),
                    view_url(large, rows, method, percents),
                    view_url(small, rows // 10, method, percents)]))
                ratios = [a / b for a, b in zip(many["seconds"], few["seconds"])]
                yield report(f"Page's zoom to {name}, {method.upper()}: ten times the rows",
                             statistics.median(ratios), f"{describe(many)}; {describe(few)}",
                             at_most=2)


BENCHMARKS = [zoom_step]
