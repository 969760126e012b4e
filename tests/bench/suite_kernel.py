"""The LTTB kernel alone, on arrays in memory. kernel.c does the interleaving."""

import json
import subprocess

import support
from bench import capped, report


def measure(bench, isa=None):
    command = [support.BUILD / "bench-kernel", bench.rows(50_000_000), 1000, bench.options.runs]
    return json.loads(subprocess.check_output(list(map(str, capped(isa, command)))))["shapes"]


def over_rounded(title, shape, **target):
    return report(f"{title}: exact / a rounded vector loop",
                  1 / shape["speedup_over_rounded_vector"],
                  f"{shape['exact_ms']} ms; rounded {shape['rounded_vector_ms']} ms", **target)


def kernel(bench):
    shapes = measure(bench)
    noise = shapes.pop("noise")
    yield report("Kernel: a plain rounded loop / exact", noise["speedup_over_plain"],
                 f"{noise['plain_ms']} ms; exact {noise['exact_ms']} ms", at_least=2)
    yield over_rounded("Kernel", noise, at_most=1.25)
    yield over_rounded("Kernel, AVX2 alone", measure(bench, "avx2")["noise"], at_most=1.25)
    for name, shape in shapes.items():
        yield report(f"Kernel: {name} / noise", shape["cost_over_noise"],
                     f"{shape['exact_ms']} ms", at_most=4)
        yield over_rounded(f"  {name}", shape)


BENCHMARKS = [kernel]
