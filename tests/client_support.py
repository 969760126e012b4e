"""PostgreSQL's clients that Debian lacks: psql 16 to 18, and a Python with drivers and tools.

Running this file installs them from conda-forge, if micromamba is there to do it.
"""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tercet", "clients")
PYTHON = HOME / "python" / "bin" / "python"
PSQL = {version: HOME / f"psql{version}" / "bin" / "psql" for version in (16, 17, 18)}
PACKAGES = {
    PYTHON: ["python=3.11", "asyncpg", "psycopg", "psycopg2", "sqlalchemy>=2", "pandas", "pgcli"],
    **{program: [f"postgresql={version}"] for version, program in PSQL.items()},
}


def needs(program):
    """Skips a test unless `program`, which is PYTHON or one of PSQL, is installed."""
    return unittest.skipUnless(
        program.exists(),
        f"{program} is absent; with micromamba, tests/client_support.py installs it")


def install():
    for program, packages in PACKAGES.items():
        if not program.exists() and shutil.which("micromamba"):
            print(f"Installing {', '.join(packages)} in {program.parents[1]}", flush=True)
            subprocess.run(["micromamba", "create", "-yq", "-p", program.parents[1],
                            "--override-channels", "-c", "conda-forge", *packages], check=True)


if __name__ == "__main__":
    install()
