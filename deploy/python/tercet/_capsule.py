"""The Arrow PyCapsule interface."""

import collections
import contextlib
import ctypes
import sys
from ctypes import c_char_p, c_void_p, py_object
from typing import NamedTuple, Protocol

from ._library import Stream

NAME = b"arrow_array_stream"

# Prototypes of our own, since the functions of ctypes.pythonapi are shared with other packages.
new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


class ArrowStreamExportable(Protocol):
    """Such as a pyarrow Table or RecordBatchReader, a Polars DataFrame or a DuckDB relation."""

    def __arrow_c_stream__(self) -> object: ...


class Export(NamedTuple):
    capsule: object
    stream: Stream


# Our capsules have no destructor: one written in Python would swallow the exception of a reader
# that fails. So each stream is kept here until its capsule has no other user.
exports: collections.deque[Export] = collections.deque()


def collect() -> None:
    """Closes the streams of the capsules that were dropped unread."""
    with contextlib.suppress(IndexError):  # another thread has the rest
        for _ in range(len(exports)):
            export = exports.popleft()
            if sys.getrefcount(export.capsule) > 2:  # the export, and the argument
                exports.append(export)
            else:
                export.stream.close()


def wrap(stream: Stream) -> object:
    collect()
    capsule: object = new_capsule(ctypes.addressof(stream), NAME, None)
    exports.append(Export(capsule, stream))
    return capsule


def stream_address(capsule: object) -> int:
    """Valid as long as the capsule."""
    return int(capsule_pointer(py_object(capsule), NAME))
