"""Python's values as the parameters of a query."""

import ctypes
import datetime
import decimal
import numbers
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from ._library import Parameter, c_string
from ._rows import Interval


def encode_array(items: Sequence[object]) -> tuple[str | None, str]:
    encoded = [encode(item) for item in items]
    kinds = {kind or "TEXT" for kind, text in encoded if text is not None}
    cells = ("NULL" if text is None else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
             for _, text in encoded)
    kind = "DOUBLE" if "DOUBLE" in kinds else kinds.pop() if len(kinds) == 1 else None
    # The digits of an array's decimals come from its use.
    return f"{kind}[]" if kind and kind != "DECIMAL" else None, "{" + ",".join(cells) + "}"


def encode(value: Any) -> tuple[str | None, str | None]:
    """A type and a text. Without a type, the parameter's use decides."""
    if value is None or isinstance(value, str):
        return None, value
    if isinstance(value, bool):
        return "BOOLEAN", str(value)
    if isinstance(value, datetime.datetime):
        if value != value:  # pandas' NaT
            return None, None
        naive = "TIMESTAMP_NS" if getattr(value, "nanosecond", 0) else "TIMESTAMP"
        return naive if value.utcoffset() is None else "TIMESTAMPTZ", value.isoformat()
    if isinstance(value, datetime.timedelta):
        micros = (value.days * 86400 + value.seconds) * 10 ** 6 + value.microseconds
        value = Interval(0, 0, micros * 1000 + getattr(value, "nanoseconds", 0))
    if isinstance(value, Interval):
        seconds = decimal.Decimal(f"{value.nanoseconds}e-9")
        return "INTERVAL", f"{value.months} months {value.days:+} days {seconds:+f} seconds"
    if type(value).__module__ == "numpy":
        kind = value.dtype.kind
        if kind in "Mm" and value.ndim == 0:
            return encode_numpy_time(value)
        return encode(list(value) if value.ndim else value.item())
    if isinstance(value, numbers.Integral):
        return "BIGINT" if -2 ** 63 <= int(value) < 2 ** 63 else "DECIMAL", str(int(value))
    if isinstance(value, (bytes, bytearray, memoryview)):
        return "BYTEA", "\\x" + value.hex()
    if isinstance(value, (list, tuple)):
        return encode_array(value)
    for python_type, name in ((float, "DOUBLE"), (decimal.Decimal, "DECIMAL"), (uuid.UUID, "UUID"),
                              (datetime.date, "DATE"), (datetime.time, "TIME")):
        if isinstance(value, python_type):
            return name, str(value)
    raise TypeError(f"a {type(value).__name__} cannot be a parameter; pass its text, and cast that")


def encode_numpy_time(value: Any) -> tuple[str | None, str | None]:
    """NumPy's `item` gives None for NaT, and a plain number for nanoseconds."""
    if not value.dtype.name.endswith("[ns]") or value.item() is None:
        return encode(value.item())
    return ("TIMESTAMP_NS", str(value)) if value.dtype.kind == "M" else encode(
        Interval(0, 0, value.item()))


def convert(values: Sequence[object]) -> ctypes.Array[Parameter]:
    if isinstance(values, (str, bytes, Mapping)):
        raise TypeError("parameters are a list or a tuple, for $1, $2 and so on")
    return (Parameter * len(values))(*(
        Parameter(*(None if text is None else c_string(text) for text in encode(value)))
        for value in values))
