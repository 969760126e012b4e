"""Builds Parquet files byte by byte, for the forms and the damage that no writer would make.

A Thrift struct is a dict by field id, as in parquet.thrift.
"""

import struct

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED = range(8)
REQUIRED, OPTIONAL, REPEATED = range(3)
PLAIN, RLE, BIT_PACKED, DELTA, DICTIONARY = 0, 3, 4, 5, 8
SNAPPY, GZIP, LZO, BROTLI, LZ4, ZSTD, LZ4_RAW = range(1, 8)
UTF8, LIST, TIMESTAMP_MICROS, UINT_32, INT_8 = 0, 3, 10, 13, 15


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def kind(value):
    return {bool: 2 - (value is True), int: 5, bytes: 8, list: 9, dict: 12}[type(value)]


def thrift(value):
    if isinstance(value, bool):
        return bytes([kind(value)])
    if isinstance(value, int):
        return varint((value << 1 ^ value >> 63) % 2**64)
    if isinstance(value, bytes):
        return varint(len(value)) + value
    if isinstance(value, list):
        return (bytes([0xf0 | kind(value[0] if value else {})]) + varint(len(value))
                + b"".join(map(thrift, value)))
    fields = sorted((number, item) for number, item in value.items() if item is not None)
    return b"".join(bytes([number - before << 4 | kind(item)])
                    + (b"" if isinstance(item, bool) else thrift(item))
                    for (before, _), (number, item) in zip([(0, None), *fields], fields)) + b"\0"


def pack(code, values):
    return struct.pack(f"<{len(values)}{code}", *values)


def counted(content):
    return pack("I", [len(content)]) + content


def runs(levels):
    """Each in a run of its own."""
    return counted(b"".join(bytes([2, level]) for level in levels))


def field(name, physical=None, repetition=REQUIRED, converted=None, children=None):
    return {1: physical, 3: repetition, 4: name.encode(), 5: children, 6: converted}


def page(count, body, encoding=PLAIN, levels=RLE, claimed=None, header=None):
    return thrift({1: 0, 2: len(body) if claimed is None else claimed, 3: len(body),
                   5: {1: count, 2: encoding, 3: levels, 4: levels}, **(header or {})}) + body


def dictionary_page(count, body):
    return thrift({1: 2, 2: len(body), 3: len(body), 7: {1: count, 2: PLAIN}}) + body


def wrap(content, footer):
    return b"PAR1" + content + footer + pack("I", [len(footer)]) + b"PAR1"


def build(fields, groups, width=None, footer=None):
    """A group is its rows and its chunks. A chunk is its pages, or with changes to its metadata a
    pair."""
    content, listed = bytearray(), []
    for rows, chunks in groups:
        columns = []
        for chunk in chunks:
            pages, changes = chunk if isinstance(chunk, tuple) else (chunk, {})
            columns.append({3: {4: 0, 5: rows, 6: len(pages), 7: len(pages), 9: 4 + len(content),
                                **changes}})
            content += pages
        listed.append({1: columns, 3: rows})
    root = field("root", children=width or len(fields))
    return wrap(bytes(content), thrift({1: 1, 2: [root, *fields],
                                        3: sum(rows for rows, _ in groups), 4: listed,
                                        **(footer or {})}))


def readings(first, count, group_rows=1000, page_rows=250, names=("time", "device", "value")):
    """Row i is at second i, on device i % 3, and has the value i * 7 % 101."""
    def chunk(name, rows):
        parts = [rows[at:at + page_rows] for at in range(0, len(rows), page_rows)]
        encode = {"time": lambda i: pack("q", [i * 10**6]),
                  "device": lambda i: counted(b"d%d" % (i % 3)),
                  "value": lambda i: pack("d", [i * 7 % 101])}[name]
        bounds = {12: {5: encode(rows[-1]), 6: encode(rows[0])}} if name == "time" else {}
        return b"".join(page(len(part), b"".join(map(encode, part))) for part in parts), bounds

    fields = {"time": field("time", INT64, converted=TIMESTAMP_MICROS),
              "device": field("device", BYTE_ARRAY, converted=UTF8),
              "value": field("value", DOUBLE)}
    rows = range(first, first + count)
    groups = [rows[at:at + group_rows] for at in range(0, count, group_rows)]
    return build([fields[name] for name in names],
                 [(len(group), [chunk(name, group) for name in names]) for group in groups])
