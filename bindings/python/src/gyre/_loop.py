"""The event loop, as programs see it."""

import socket
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, Self, TypeVar, TypeVarTuple, overload

from . import _files
from ._connect import Connector
from ._core import nanoseconds
from ._driver import Driver
from ._files import FilePath
from ._future import Future, InvalidStateError
from ._monitor import DelayMonitor
from ._scheduling import Task, Timer
from ._tcp import Connection, Data, Server, frozen
from ._wakeup import Wakeup
from ._work import Job
from .raw import Pointer, check, lib

T = TypeVar("T")
P = ParamSpec("P")
Args = TypeVarTuple("Args")


class Loop:
    """An event loop. It belongs to the thread that makes it. All times are in seconds."""

    def __init__(self) -> None:
        self._driver = Driver()
        self._core = self._driver.core

    def __enter__(self) -> Self:
        self._core.check_caller()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def closed(self) -> bool:
        return self._core.closed

    @property
    def raw(self) -> Pointer:
        """The `uv_loop_t *`, for use with `gyre.raw`."""
        self._core.check_caller()
        return self._core.raw

    @overload
    def run(self) -> None: ...
    @overload
    def run(self, until: Future[T]) -> T: ...
    def run(self, until: Future[T] | None = None) -> T | None:
        """Runs until nothing is left to do, or until a future is done, and then returns its result.

        An exception from a callback or a signal handler comes out here. The loop can be run again.
        """
        self._driver.check_idle()
        if until is None:
            self._driver.run()
            return None
        if not isinstance(until, Future) or until._core is not self._core:
            raise ValueError(f"expected a future of this loop, not {until!r}")

        def stop(_: Future[T]) -> None:
            self.stop()

        if not until.done():
            until.add_done_callback(stop)
            try:
                self._driver.run()
            finally:
                if not until.done():
                    until._callbacks.remove(stop)
        if not until.done():
            raise InvalidStateError("the loop was stopped, or ran out of work, before the future was done")
        return until.result()

    def stop(self) -> None:
        """Has `run` return at the end of this iteration. Safe from any thread."""
        self._driver.stop()

    def close(self) -> None:
        """Closes every handle and cancels what it can, calling no callback.

        It waits for running jobs and for file writes. Closing again does nothing.
        """
        self._driver.close()

    def call_later(self, delay: float, callback: Callable[[*Args], object], *args: *Args) -> Timer:
        """Calls back once, no sooner than `delay` from now."""
        return Timer(self._core, 0 if delay <= 0 else nanoseconds(delay), 0, callback, args)

    def call_every(self, interval: float, callback: Callable[[*Args], object], *args: *Args) -> Timer:
        """Calls back after each `interval`, until cancelled."""
        if not interval > 0:
            raise ValueError(f"the interval must be more than zero, not {interval!r}")
        nanos = max(nanoseconds(interval), 1)
        return Timer(self._core, nanos, nanos, callback, args)

    def next_tick(self, callback: Callable[[*Args], object], *args: *Args) -> Task:
        """Calls back as soon as the current callback returns."""
        return Task(self._core, lib.gyre_next_tick, callback, args)

    def queue_microtask(self, callback: Callable[[*Args], object], *args: *Args) -> Task:
        """As `next_tick`, but once no tick is left."""
        return Task(self._core, lib.gyre_queue_microtask, callback, args)

    def set_immediate(self, callback: Callable[[*Args], object], *args: *Args) -> Task:
        """Calls back after the loop has next polled for I/O."""
        return Task(self._core, lib.gyre_set_immediate, callback, args)

    def set_tick_budget(self, budget: float) -> None:
        """Has ticks and microtasks give way to timers and I/O after that long. Zero means never."""
        nanos = nanoseconds(budget)
        check(lib.gyre_set_tick_budget(self.raw, nanos))
        self._core.tick_budget = nanos

    def call_soon_threadsafe(self, callback: Callable[[*Args], object], *args: *Args) -> None:
        """Calls back on the loop, in order. Safe from any thread and from signal handlers."""
        self._driver.post(callback, args)

    def wakeup(self, callback: Callable[[], object]) -> Wakeup:
        """Keeps the loop running, and calls back when some thread calls `send` on the result."""
        return Wakeup(self._core, callback)

    def queue_work(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Calls `function` on the thread pool. What it returns or raises lands in the future."""
        return Job(self._core, partial(function, *args, **kwargs)).future

    def read_file(self, path: FilePath, *, offset: int = 0, size: int | None = None) -> Future[bytes]:
        """Reads from `offset` to the end of the file, or at most `size` bytes."""
        return _files.read_file(self._core, path, offset, size)

    def write_file(self, path: FilePath, data: Data, *, append: bool = False) -> Future[int]:
        """Creates the file if need be, and replaces its content or adds to it."""
        return _files.write_file(self._core, path, frozen(data), append)

    def listen(
        self,
        host: str,
        port: int,
        on_connection: Callable[[Connection], object],
        *,
        backlog: int = socket.SOMAXCONN,
    ) -> Server:
        """Accepts TCP connections on the host's first address. Port 0 picks a free one."""
        return Server(self._core, host, port, on_connection, backlog)

    def connect(self, host: str, port: int) -> Future[Connection]:
        """Makes a TCP connection. A name is looked up on the pool, and its addresses are tried in turn."""
        return Connector(self._core, host, port).future

    def monitor_delay(self, resolution: float = 0.01) -> DelayMonitor:
        """Starts recording how late the loop would be for a timer due every `resolution`."""
        return DelayMonitor(self._core, resolution)
