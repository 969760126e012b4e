"""Columns of any kind as the integer times and the float values that the samplers take."""

import datetime
import importlib
import importlib.util
import math
import operator
from collections.abc import Iterable
from typing import Any

MISSING = "an array has masked or missing points; leave them out of the times and the values"
NOT_FINITE = "a time is NaN or infinite; leave that point out of the times and the values"


def is_array(column: object) -> bool:
    """Whether NumPy can take it whole, as it can a column of pandas, Polars or pyarrow."""
    return hasattr(column, "__array__") and importlib.util.find_spec("numpy") is not None


def has_missing(column: Any, numpy: Any) -> bool:
    """NumPy would make them NaN, which is a value."""
    if isinstance(column, numpy.ndarray):
        return bool(numpy.any(getattr(column, "mask", False)))
    if hasattr(column, "null_count"):
        return bool(column.null_count() if callable(column.null_count) else column.null_count)
    return (hasattr(column, "isna") and not isinstance(column.dtype, numpy.dtype)
            and bool(column.isna().any()))


def as_ndarray(column: Any) -> Any:
    numpy = importlib.import_module("numpy")
    if has_missing(column, numpy):
        raise ValueError(MISSING)
    kind = getattr(column, "dtype", None)
    # Unless it is asked for instants, pandas makes an object of each time that has a zone.
    found = numpy.asarray(column, f"M8[{column.dtype.unit}]" if getattr(kind, "tz", None) else None)
    if found.ndim != 1:
        raise ValueError(f"an array has {found.ndim} dimensions; give one column")
    return found


def float_shift(first: float, last: float, are_whole: bool) -> int:
    """The power of two that makes integers of rising float times. Whole ones stay, so that they
    give what integers do. Others fill 62 bits, which is exact down to 1/512 of the largest."""
    exponent = math.frexp(max(abs(first), abs(last)))[1]
    return 0 if are_whole and exponent <= 62 else 62 - exponent


def fail_order(index: int, before: object, after: object) -> ValueError:
    return ValueError(f"the times fall from {before} to {after} at index {index}; sort the points "
                      "by time, or use SQL, which takes any order")


def times_of_array(column: Any) -> Any:
    numpy = importlib.import_module("numpy")
    times = as_ndarray(column)
    kind = times.dtype.kind
    if kind in "iu" and numpy.can_cast(times.dtype, "i8") or len(times) == 0:
        return numpy.ascontiguousarray(times, "i8")
    if kind not in "fMm":
        return times_of_items(times.tolist())
    if not numpy.isfinite(times).all():
        raise ValueError(NOT_FINITE if kind == "f" else MISSING)
    for index in numpy.flatnonzero(times[1:] < times[:-1])[:1]:
        raise fail_order(index + 1, times[index], times[index + 1])
    if kind != "f":
        return numpy.ascontiguousarray(times, times.dtype.newbyteorder("=")).view("i8")
    times = numpy.asarray(times, "f8")
    shift = float_shift(times[0], times[-1], (times == numpy.rint(times)).all())
    return numpy.rint(numpy.ldexp(times, shift)).astype("i8")


def times_of_items(column: Iterable[Any]) -> list[int]:
    times = list(column)
    if None in times:
        raise TypeError(MISSING)
    if times and isinstance(times[0], (datetime.date, datetime.timedelta)):
        # Python subtracts two times of one zone by their clocks, which may have been set back.
        instants = [time.astimezone(datetime.timezone.utc) if getattr(time, "tzinfo", None)
                    else time for time in times]
        return [(time - instants[0]) // datetime.timedelta(microseconds=1) for time in instants]
    if all(hasattr(time, "__index__") for time in times):
        return list(map(operator.index, times))
    if not all(map(math.isfinite, times)):
        raise ValueError(NOT_FINITE)
    for index in range(1, len(times)):
        if times[index] < times[index - 1]:
            raise fail_order(index, times[index - 1], times[index])
    shift = float_shift(times[0], times[-1], all(time % 1 == 0 for time in times))
    return [round(math.ldexp(time, shift)) for time in times]


def values_of_array(column: Any) -> Any:
    values = as_ndarray(column)
    if values.dtype.kind not in "biuf":
        return values.tolist()
    return importlib.import_module("numpy").ascontiguousarray(values, "f8")
