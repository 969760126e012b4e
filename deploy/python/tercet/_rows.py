"""The Arrow streams that libtercet makes, as Python's values. They have no offsets and no
dictionaries."""

import ctypes
import datetime
import decimal
import errno
import zoneinfo
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ._library import Array, Error, Schema, Stream

EPOCH = datetime.datetime(1970, 1, 1)
NUMBERS = {"c": "b", "s": "h", "i": "i", "l": "q", "f": "f", "g": "d"}
WIDTHS = {"b": 1, "h": 2, "i": 4, "q": 8, "f": 4, "d": 8}


class Interval(NamedTuple):
    """An INTERVAL that is no fixed length of time."""

    months: int
    days: int
    nanoseconds: int


class Field(NamedTuple):
    name: str
    format: str
    item_format: str  # of a list, else empty


def read(stream: Stream, callback: int, out: Schema | Array) -> None:
    code = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(callback)(
        ctypes.addressof(stream), ctypes.addressof(out))
    if code != 0:
        last_error = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)(stream.get_last_error)
        raise Error(last_error(ctypes.addressof(stream)).decode(errors="replace"),
                    "memory" if code == errno.ENOMEM else "io" if code == errno.EIO else "data")


def fields(stream: Stream) -> list[Field]:
    schema = Schema()
    read(stream, stream.get_schema, schema)
    try:
        columns = (schema.children[i][0] for i in range(schema.n_children))
        return [Field(column.name.decode(), column.format.decode(),
                      column.children[0][0].format.decode() if column.n_children else "")
                for column in columns]
    finally:
        schema.close()


def batches(stream: Stream) -> Iterator[Array]:
    """Each is valid until the next."""
    while True:
        batch = Array()
        read(stream, stream.get_next, batch)
        if not batch.release:
            return
        try:
            yield batch
        finally:
            batch.close()


def numbers(address: int, code: Any, count: int) -> list[Any]:
    return list(memoryview(ctypes.string_at(address, count * WIDTHS[code])).cast(code))


def bits(address: int, count: int) -> list[bool]:
    packed = ctypes.string_at(address, (count + 7) // 8)
    return [bool(packed[i >> 3] >> (i & 7) & 1) for i in range(count)]


def records(address: int, width: int, count: int) -> list[bytes]:
    data = ctypes.string_at(address, count * width)
    return [data[at:at + width] for at in range(0, len(data), width)]


def integer(data: bytes) -> int:
    return int.from_bytes(data, "little", signed=True)


def time_maker(kind: str) -> Callable[[int], object]:
    """Python's types end at microseconds, so nanoseconds are rounded down."""
    def span(count: int) -> datetime.timedelta:
        return datetime.timedelta(microseconds=count // 1000 if kind[2] == "n" else count)

    if kind.startswith("tD"):
        return span
    if kind == "ttu":
        return lambda count: (EPOCH + span(count)).time()
    if kind.endswith(":"):
        return lambda count: EPOCH + span(count)
    zone = zoneinfo.ZoneInfo(kind[4:])
    start = EPOCH.replace(tzinfo=datetime.timezone.utc)
    return lambda count: (start + span(count)).astimezone(zone)


def stored(array: Array, count: int, kind: str,
           item_kind: str) -> tuple[Sequence[Any], Callable[[Any], object] | None]:
    """What the first `count` cells hold, and how a value is made of one that is not NULL."""
    data = array.buffers[1]
    if kind in NUMBERS:
        return numbers(data, NUMBERS[kind], count), None
    if kind == "b":
        return bits(data, count), None
    if kind in ("u", "z", "+l"):
        ends = numbers(data, "i", count + 1)
        whole = (values(array.children[0][0], ends[-1], item_kind) if kind == "+l"
                 else ctypes.string_at(array.buffers[2], ends[-1]))
        return [whole[a:b] for a, b in zip(ends, ends[1:])], bytes.decode if kind == "u" else None
    if kind.startswith("d:"):
        _, scale, *wide = kind.split(",")
        return (records(data, 32 if wide else 16, count),
                lambda cell: decimal.Decimal(f"{integer(cell)}e-{scale}"))
    if kind == "tin":
        return (records(data, 16, count),
                lambda cell: Interval(integer(cell[:4]), integer(cell[4:8]), integer(cell[8:])))
    if kind == "tdD":
        return numbers(data, "i", count), lambda days: EPOCH.date() + datetime.timedelta(days)
    return numbers(data, "q", count), time_maker(kind)


def values(array: Array, count: int, kind: str, item_kind: str = "") -> list[Any]:
    if kind == "n":
        return [None] * count
    cells, make = stored(array, count, kind, item_kind)
    if not array.null_count:
        return list(map(make, cells) if make else cells)
    return [(make(cell) if make else cell) if is_valid else None
            for cell, is_valid in zip(cells, bits(array.buffers[0], count))]


def rows(stream: Stream, limit: int) -> list[tuple[Any, ...]]:
    columns = fields(stream)
    found: list[tuple[Any, ...]] = []
    for batch in batches(stream):
        count = min(batch.length, limit - len(found))
        found += zip(*(values(batch.children[i][0], count, column.format, column.item_format)
                       for i, column in enumerate(columns)))
        if len(found) == limit:
            break
    return found
