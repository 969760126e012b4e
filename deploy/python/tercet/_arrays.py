"""LTTB and M4 over plain sequences."""

import array
import contextlib
import ctypes
import importlib
import operator
import sys
from collections.abc import Iterable, Iterator
from ctypes import POINTER, c_int, c_size_t, c_ssize_t, c_void_p, py_object
from typing import Any

from . import _columns
from ._library import call, library


class Buffer(ctypes.Structure):
    """A Py_buffer. Unlike ctypes' from_buffer, it can point at memory that is read-only."""

    _fields_ = [("buf", c_void_p), ("obj", c_void_p), ("len", c_ssize_t), ("itemsize", c_ssize_t),
                ("readonly", c_int), ("ndim", c_int), ("rest", c_void_p * 5)]


get_buffer = ctypes.PYFUNCTYPE(c_int, py_object, POINTER(Buffer), c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi))
release_buffer = ctypes.PYFUNCTYPE(None, POINTER(Buffer))(("PyBuffer_Release", ctypes.pythonapi))


def fits_in_place(numbers: Any, formats: str) -> bool:
    try:
        with memoryview(numbers) as view:
            return (view.format in formats.split() and view.itemsize == 8 and view.ndim == 1
                    and view.c_contiguous)
    except (TypeError, ValueError):
        return False


@contextlib.contextmanager
def pinned(numbers: Any, formats: str) -> Iterator[tuple[int, int]]:
    """The address and count of the numbers, in place if they have one of the struct formats."""
    buffer = Buffer()
    ready = numbers if fits_in_place(numbers, formats) else array.array(formats[0], iter(numbers))
    get_buffer(ready, buffer, 0)
    try:
        yield buffer.buf, buffer.len // 8
    finally:
        release_buffer(buffer)


def sample(function: Any, times: Any, values: Any, target: int, each: int) -> Any:
    target = min(max(operator.index(target), 0), sys.maxsize)
    gives_array = _columns.is_array(times) or _columns.is_array(values)
    if _columns.is_array(times):
        times = _columns.times_of_array(times)
    elif not fits_in_place(times, "q l"):
        times = _columns.times_of_items(times)
    if _columns.is_array(values):
        values = _columns.values_of_array(values)
    with pinned(times, "q l") as (times_at, count), pinned(values, "d") as (values_at, other):
        if count != other:
            raise ValueError(f"there are {count} times but {other} values")
        picks, pick_count = (c_size_t * min(target * each, count))(), c_size_t()
        call(function, times_at, values_at, count, target, picks, pick_count)
    indexes = list(picks[:pick_count.value])
    return importlib.import_module("numpy").array(indexes, "intp") if gives_array else indexes


def lttb(times: Iterable[Any], values: Iterable[Any], n: int) -> Any:
    """The indexes of the `n` points that LTTB keeps: a NumPy array if a column is one, or is of
    pandas, Polars or pyarrow, else a list. Times are integers, floats or datetimes that never fall.
    Contiguous int64, datetime64 and float64 arrays are not copied."""
    return sample(library.tercet_lttb, times, values, n, 1)


def m4(times: Iterable[Any], values: Iterable[Any], width: int) -> Any:
    """The indexes of the first, last, lowest and highest point in each of `width` equal spans of
    time. The arguments and the result are as for `lttb`."""
    return sample(library.tercet_m4, times, values, width, 4)
