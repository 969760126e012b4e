"""The result of a query."""

import contextlib
import functools
import importlib
import sys
import weakref
from collections.abc import Iterator
from typing import Any

from . import _capsule, _rows
from ._library import Error, Stream, call, library

SHOWN_ROWS = 10
SHOWN_CHARACTERS = 40


def release(stream: Stream) -> None:
    stream.close()
    _capsule.collect()


def show(value: object) -> str:
    text = "NULL" if value is None else str(value)
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1]
                    for letter in text[:SHOWN_CHARACTERS])
    return shown + "…" if len(text) > SHOWN_CHARACTERS else shown


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Result:
    """All rows of a query, for any reader of Arrow streams. It may be read many times, and
    outlives its connection."""

    __module__ = "tercet"

    def __init__(self) -> None:
        self._stream = Stream()
        # Not at exit, when another thread may still be reading.
        weakref.finalize(self, release, self._stream).atexit = False

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _capsule.wrap(self._reread())

    def __len__(self) -> int:
        return self._row_count

    def __repr__(self) -> str:
        try:
            first = self._first_rows(SHOWN_ROWS)
            size = f"{plural(len(self), 'row')}, {plural(len(self.columns), 'column')}"
        except (Error, OverflowError) as error:
            return f"<tercet.Result that cannot be shown: {error}>"
        if not self.columns:
            return f"({size})"
        lines = [[show(cell) for cell in row] for row in [self.columns, *first]]
        widths = [max(map(len, column)) for column in zip(*lines)]
        lines.insert(1, ["-" * width for width in widths])
        align = [str.rjust if field.format in _rows.NUMBERS or field.format.startswith("d:")
                 else str.ljust for field in self._fields]
        table = ["  ".join(pad(cell, width) for pad, cell, width in zip(align, line, widths))
                 for line in lines]
        return "\n".join([*map(str.rstrip, table), *["…"] * (len(self) > len(first)), f"({size})"])

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self._fields]

    def fetchall(self) -> list[tuple[Any, ...]]:
        """The rows as tuples of Python's values."""
        return self._first_rows(sys.maxsize)

    def to_arrow(self) -> Any:
        """A pyarrow Table."""
        return importlib.import_module("pyarrow").table(self)

    def to_pandas(self) -> Any:
        """A pandas DataFrame, by way of pyarrow."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """A Polars DataFrame."""
        for field in self._fields:
            kind = field.item_format or field.format
            if kind == "tin" or kind.endswith(",256"):
                what = ("intervals with months, or of more than 292 years" if kind == "tin"
                        else "decimals of more than 38 digits")
                raise Error(f"column {field.name} has {what}, which Polars cannot hold\n"
                            "hint: cast it to TEXT in the query", "data")
        return importlib.import_module("polars").DataFrame(self)

    def _reread(self) -> Stream:
        stream = Stream()
        call(library.tercet_reread, self._stream, stream)
        return stream

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Stream]:
        with contextlib.closing(self._reread()) as stream:
            yield stream

    def _first_rows(self, limit: int) -> list[tuple[Any, ...]]:
        with self._reading() as stream:
            return _rows.rows(stream, limit)

    @functools.cached_property
    def _fields(self) -> list[_rows.Field]:
        with self._reading() as stream:
            return _rows.fields(stream)

    @functools.cached_property
    def _row_count(self) -> int:
        with self._reading() as stream:
            return sum(batch.length for batch in _rows.batches(stream))
