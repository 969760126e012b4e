"""A Python that has pyarrow, Polars, DuckDB and Spark.

Running this file installs it from conda-forge, if micromamba is there to do it. With arguments, it
runs that Python on them instead, set up to import the tercet of this build. With --no-library
first, they only drive the programs, so a sanitized build will do.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import support

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tercet", "python")
PYTHON = HOME / "bin" / "python"
PACKAGES = ["python=3.12", "pyarrow", "pandas", "polars", "python-duckdb", "pyspark>=4",
            "openjdk=21"]
SKIPPED = 77


def install():
    if not PYTHON.exists() and shutil.which("micromamba"):
        print(f"Installing pyarrow, Polars, DuckDB and Spark in {HOME}", flush=True)
        subprocess.run(["micromamba", "create", "-yq", "-p", HOME, "--override-channels", "-c",
                        "conda-forge", *PACKAGES], check=True)


def run(arguments):
    loads_library = arguments[0] != "--no-library"
    if (support.SANITIZED and loads_library) or not PYTHON.exists():
        print("Skipped:", "Python cannot load a sanitized library" if PYTHON.exists()
              else f"{PYTHON} is absent; tests/run installs it with micromamba")
        sys.exit(SKIPPED)
    os.execve(PYTHON, [PYTHON, *(arguments if loads_library else arguments[1:])], {
        **os.environ, "LD_LIBRARY_PATH": str(support.BUILD),
        "PYTHONPATH": f"{support.ROOT}/tests:{support.ROOT}/deploy/python"})


if __name__ == "__main__":
    run(sys.argv[1:]) if sys.argv[1:] else install()
