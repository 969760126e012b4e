"""LTTB and M4 over plain sequences."""

import array
import contextlib
import ctypes
import operator
import sys
from collections.abc import Iterable, Iterator
from ctypes import POINTER, c_int, c_size_t, c_ssize_t, c_void_p, py_object
from typing import Any, SupportsFloat, SupportsIndex

from ._library import call, library


class Buffer(ctypes.Structure):
    """A Py_buffer. Unlike ctypes' from_buffer, it can point at memory that is read-only."""

    _fields_ = [("buf", c_void_p), ("obj", c_void_p), ("len", c_ssize_t), ("itemsize", c_ssize_t),
                ("readonly", c_int), ("ndim", c_int), ("rest", c_void_p * 5)]


get_buffer = ctypes.PYFUNCTYPE(c_int, py_object, POINTER(Buffer), c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi))
release_buffer = ctypes.PYFUNCTYPE(None, POINTER(Buffer))(("PyBuffer_Release", ctypes.pythonapi))


def lies_ready(numbers: Any, formats: str) -> bool:
    try:
        with memoryview(numbers) as view:
            return (view.format in formats.split() and view.itemsize == 8 and view.ndim == 1
                    and view.c_contiguous)
    except (TypeError, ValueError):
        return False


@contextlib.contextmanager
def pinned(numbers: Any, formats: str) -> Iterator[tuple[int, int]]:
    """The address and count of the numbers, in place if they have one of the struct formats."""
    masks = sys.modules.get("numpy.ma")
    if masks and isinstance(numbers, masks.MaskedArray) and masks.is_masked(numbers):
        raise ValueError("an array has masked points; leave them out of the times and the values")
    buffer = Buffer()
    ready = numbers if lies_ready(numbers, formats) else array.array(formats[0], iter(numbers))
    get_buffer(ready, buffer, 0)
    try:
        yield buffer.buf, buffer.len // 8
    finally:
        release_buffer(buffer)


def sample(function: Any, times: object, values: object, target: int, each: int) -> list[int]:
    target = min(max(operator.index(target), 0), sys.maxsize)
    with pinned(times, "q l") as (times_at, count), pinned(values, "d") as (values_at, other):
        if count != other:
            raise ValueError(f"there are {count} times but {other} values")
        picks, pick_count = (c_size_t * min(target * each, count))(), c_size_t()
        call(function, times_at, values_at, count, target, picks, pick_count)
    return list(picks[:pick_count.value])


def lttb(times: Iterable[SupportsIndex], values: Iterable[SupportsFloat], n: int) -> list[int]:
    """The indexes of the `n` points that LTTB keeps. Times are integers that never fall.
    Contiguous int64 and float64 arrays are not copied."""
    return sample(library.tercet_lttb, times, values, n, 1)


def m4(times: Iterable[SupportsIndex], values: Iterable[SupportsFloat], width: int) -> list[int]:
    """The indexes of the first, last, lowest and highest point in each of `width` equal spans of
    time. The arguments are as for `lttb`."""
    return sample(library.tercet_m4, times, values, width, 4)
