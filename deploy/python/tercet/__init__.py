"""SQL and exact LTTB and M4 downsampling over pyarrow, Polars and DuckDB data, and over files."""

from ._arrays import lttb, m4
from ._capsule import ArrowStreamExportable
from ._connection import Connection, Notice, connect, query
from ._library import Error, library
from ._result import Result
from ._rows import Interval

__all__ = ["ArrowStreamExportable", "Connection", "Error", "Interval", "Notice", "Result",
           "connect", "lttb", "m4", "query"]
__version__: str = library.tercet_version().decode()
del library
