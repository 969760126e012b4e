"""Connections and their results."""

from __future__ import annotations

import concurrent.futures
import ctypes
import os
import threading
import warnings
import weakref
from collections.abc import Sequence

from . import _capsule, _parameters
from ._capsule import ArrowStreamExportable
from ._library import Error, c_string, call, library
from ._result import Result

Path = str | os.PathLike[str]


class Notice(UserWarning):
    """What a query had to say although it succeeded, such as that it skipped rows."""

    __module__ = "tercet"


class Connection:
    """Keeps tables and settings from one query to the next. Threads that share one take turns."""

    def __init__(self, database: Path | None = None, *, threads: int | None = None,
                 memory_limit: int | str | None = None, spill_dir: Path | None = None) -> None:
        """`database` is the folder of the stored tables; without one they last until `close`.
        `memory_limit` is in bytes, or such as "256MiB"."""
        given = {"threads": threads, "memory-limit": memory_limit, "intervals": "duration",
                 "spill-dir": None if spill_dir is None else os.path.abspath(spill_dir)}
        settings = [c_string(os.fsencode(f"{name}={value}"))
                    for name, value in given.items() if value is not None]
        folder = None if database is None else c_string(os.fsencode(os.path.abspath(database)))
        self._db = ctypes.c_void_p()
        call(library.tercet_open, folder, (ctypes.c_char_p * (len(settings) + 1))(*settings),
             ctypes.byref(self._db))
        # Held during a call. A stream that is being registered may itself run queries.
        self._call_lock = threading.RLock()
        # Held to interrupt, so that the connection cannot be closed just then.
        self._close_lock = threading.RLock()
        self._close = weakref.finalize(self, close, self._db, self._call_lock, self._close_lock,
                                       os.getpid())

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the registered data. Results stay valid."""
        self._close()

    def register(self, name: str, data: ArrowStreamExportable) -> None:
        """Makes `data` a table, in place of any registered under that name. It is not copied, so
        do not change its buffers meanwhile."""
        if not hasattr(data, "__arrow_c_stream__"):
            raise TypeError(f"{name} is a {type(data).__name__}, which has no __arrow_c_stream__; "
                            "give a pyarrow Table, a Polars DataFrame or a DuckDB relation")
        capsule = data.__arrow_c_stream__()
        with self._call_lock:
            call(library.tercet_register, self._open_db(), c_string(name),
                 _capsule.stream_address(capsule))

    def unregister(self, name: str) -> None:
        with self._call_lock:
            call(library.tercet_register, self._open_db(), c_string(name), None)

    def query(self, sql: str, parameters: Sequence[object] = ()) -> Result:
        """Runs the statements, and returns the rows of the last that has any. The parameters are
        the values of $1, $2 and so on."""
        return self._query(sql, parameters)

    def interrupt(self) -> None:
        """Makes the query that another thread is running fail soon."""
        with self._close_lock:
            library.tercet_interrupt(self._db)

    def _open_db(self) -> ctypes.c_void_p:
        if not self._db:
            raise Error("the connection is closed", "usage")
        return self._db

    def _query(self, sql: str, parameters: Sequence[object]) -> Result:
        result = Result()
        values = _parameters.convert(parameters)
        with self._call_lock:
            arguments = (library.tercet_query_parameters, self._open_db(), c_string(sql), values,
                         len(values), result._stream)
            if threading.current_thread() is threading.main_thread():
                self._call_interruptibly(*arguments)
            else:
                call(*arguments)
            notices = library.tercet_notices(self._db).decode(errors="replace")
        for notice in notices.splitlines():
            warnings.warn(notice, Notice, stacklevel=3)
        return result

    def _call_interruptibly(self, *arguments: object) -> None:
        """Python sees Ctrl-C only on the main thread and outside C, so another thread calls."""
        outcome: concurrent.futures.Future[None] = concurrent.futures.Future()

        def work() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    call(*arguments)
                    outcome.set_result(None)
                except BaseException as error:
                    outcome.set_exception(error)

        try:
            threading.Thread(target=work, name="tercet").start()
            outcome.result()
        finally:
            # The call must be over before anything else uses the connection, however often
            # Ctrl-C is pressed.
            while not outcome.done():
                try:
                    if not outcome.cancel():
                        self.interrupt()
                        concurrent.futures.wait([outcome], 0.05)
                except KeyboardInterrupt:
                    pass


def close(db: ctypes.c_void_p, call_lock: threading.RLock, close_lock: threading.RLock,
          owner: int) -> None:
    # A forked child must not remove the temporary tables of its parent.
    if os.getpid() != owner:
        db.value = None
        return
    with call_lock:
        with close_lock:
            address, db.value = db.value, None
        library.tercet_close(address)


connect = Connection


def query(sql: str, parameters: Sequence[object] = (), /,
          **tables: ArrowStreamExportable) -> Result:
    """Runs the statements on a connection of their own, where each keyword names a table."""
    with Connection() as connection:
        for name, data in tables.items():
            connection.register(name, data)
        return connection._query(sql, parameters)
