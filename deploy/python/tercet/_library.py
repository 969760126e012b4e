"""tercet.h in ctypes."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Literal

SONAME = "libtercet.so.0"

Kind = Literal["usage", "query", "data", "memory", "io", "interrupted", "other"]
KINDS: dict[int, Kind] = {1: "usage", 2: "query", 3: "data", 4: "memory", 5: "io", 6: "interrupted"}


class Error(Exception):
    """A failure in the library. The text has the cause, and then any place and hint."""

    __module__ = "tercet"

    def __init__(self, message: str, kind: Kind = "other") -> None:
        super().__init__(message)
        self.kind = kind


class Releasable(ctypes.Structure):
    def close(self) -> None:
        if self.release:
            ctypes.CFUNCTYPE(None, c_void_p)(self.release)(ctypes.addressof(self))


class Stream(Releasable):
    """An ArrowArrayStream."""

    _fields_ = [(name, c_void_p) for name in
                ("get_schema", "get_next", "get_last_error", "release", "private_data")]


class Schema(Releasable):
    """An ArrowSchema."""


class Array(Releasable):
    """An ArrowArray."""


Schema._fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p),
                   ("flags", c_int64), ("n_children", c_int64),
                   ("children", POINTER(POINTER(Schema))), ("dictionary", c_void_p),
                   ("release", c_void_p), ("private_data", c_void_p)]
Array._fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64),
                  ("n_buffers", c_int64), ("n_children", c_int64), ("buffers", POINTER(c_void_p)),
                  ("children", POINTER(POINTER(Array))), ("dictionary", c_void_p),
                  ("release", c_void_p), ("private_data", c_void_p)]


class Parameter(ctypes.Structure):
    _fields_ = [("type", c_char_p), ("text", c_char_p)]


def load() -> ctypes.CDLL:
    # `cmake --install` leaves a link here, so that any prefix works. The library finds its own
    # files relative to the path that it was loaded by, so the link is resolved first.
    beside = Path(__file__).with_name(SONAME)
    try:
        return ctypes.CDLL(str(beside.resolve()) if beside.exists() else SONAME)
    except OSError as error:
        raise ImportError(f"{error}\nhint: install Tercet, or put the folder of {SONAME} on "
                          "LD_LIBRARY_PATH") from None


def declare(function: Any, result: Any, *arguments: Any) -> None:
    function.restype = result
    function.argtypes = arguments


library = load()
declare(library.tercet_version, c_char_p)
declare(library.tercet_open, c_int, c_char_p, POINTER(c_char_p), POINTER(c_void_p), c_char_p)
declare(library.tercet_close, None, c_void_p)
declare(library.tercet_query_parameters, c_int, c_void_p, c_char_p, POINTER(Parameter), c_size_t,
        POINTER(Stream), c_char_p)
declare(library.tercet_reread, c_int, POINTER(Stream), POINTER(Stream), c_char_p)
declare(library.tercet_notices, c_char_p, c_void_p)
declare(library.tercet_interrupt, None, c_void_p)
declare(library.tercet_register, c_int, c_void_p, c_char_p, c_void_p, c_char_p)
for sampler in library.tercet_lttb, library.tercet_m4:
    declare(sampler, c_int, c_void_p, c_void_p, c_size_t, c_size_t, POINTER(c_size_t),
            POINTER(c_size_t), c_char_p)


def call(function: Any, *arguments: object) -> None:
    """For the functions that end in a tercet_error. Other Python threads run meanwhile."""
    error = ctypes.create_string_buffer(2048)
    status = function(*arguments, error)
    if status != 0:
        raise Error(error.value.decode(errors="replace"), KINDS.get(status, "other"))


def c_string(text: str | bytes) -> bytes:
    encoded = text.encode() if isinstance(text, str) else text
    if b"\0" in encoded:
        raise ValueError("embedded null character")
    return encoded
