"""The LTTB kernel alone, on arrays in memory. kernel.c does the interleaving."""

import json
import subprocess

import support
from bench import report


def kernel(bench):
    command = [support.BUILD / "bench-kernel", bench.rows(50_000_000), 1000, bench.options.runs]
    shapes = json.loads(subprocess.check_output(list(map(str, command))))["shapes"]
    noise = shapes.pop("noise")
    for title, peer, target in [("a plain rounded loop", "plain", {"at_least": 2}),
                                ("a rounded vector loop", "rounded_vector", {"at_least": 0.8})]:
        yield report(f"Kernel: {title} / exact", noise[f"speedup_over_{peer}"],
                     f"{noise[f'{peer}_ms']} ms; exact {noise['exact_ms']} ms", **target)
    for name, shape in shapes.items():
        yield report(f"Kernel: {name} / noise", shape["cost_over_noise"],
                     f"{shape['exact_ms']} ms", at_most=4)


BENCHMARKS = [kernel]
