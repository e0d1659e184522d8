"""A loop's life: running, stopping, closing, and what a fork or the interpreter's exit does to it."""

import atexit
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from ._core import ClosedError, Core, Resource, c_callback, live, not_callable
from ._scheduling import Task
from ._signals import SignalPipe
from ._wakeup import Wakeup
from .raw import Pointer, check, ffi, lib

EXIT_PATIENCE_SECONDS = 1

_unclosed: set["Driver"] = set()


class Driver:
    def __init__(self) -> None:
        self.core = Core()
        self._posted: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._busy = threading.Lock()  # Held while the loop runs or closes.
        self._stopping = False
        self._signals: SignalPipe | None = None
        _unclosed.add(self)
        try:
            self._doorbell = Wakeup(self.core, self._schedule_posted)
            self._doorbell.unref()
            if threading.current_thread() is threading.main_thread():
                self._signals = SignalPipe(self.core)
        except OSError:
            self.close()
            raise

    def post(self, callback: Callable[..., object], args: tuple[Any, ...]) -> None:
        if self.core.closed:
            self.core.refuse()
        if not callable(callback):
            raise not_callable(callback)
        self._posted.append((callback, args))
        self._doorbell.send()

    def _schedule_posted(self) -> None:
        for _ in range(len(self._posted)):
            Task(self.core, lib.gyre_set_immediate, *self._posted.popleft())

    def stop(self) -> None:
        if self.core.caller != threading.get_ident():
            with suppress(ClosedError):
                self.post(self.stop, ())
        elif self._busy.locked():
            self._stopping = True
            lib.uv_stop(self.core.raw)

    def check_idle(self) -> None:
        self.core.check_caller()
        if self._busy.locked():
            raise RuntimeError("the loop is running already")

    def run(self) -> None:
        self.check_idle()
        self._stopping = False
        self.core.raw.stop_flag = 0  # An interrupt that came as the last run ended may have left it set.
        with self._busy, self._watching_signals():
            while True:
                self._schedule_posted()
                self.core.run()
                if self._stopping or not self._posted:
                    break
        self.core.raise_failure()

    def close(self) -> None:
        """If an interrupt ends the wait for a job, calling this again carries on."""
        if self not in _unclosed:
            return
        core = self.core
        if core.thread != threading.get_ident():
            raise RuntimeError("only the thread that made a loop may close it")
        if self._busy.locked():
            raise RuntimeError("a running loop cannot be closed; call stop() first")
        core.caller = None
        self._posted.clear()
        with self._busy:
            with self._watching_signals():
                for resource in self._resources().values():
                    resource._abort()
                lib.uv_walk(core.raw, _close_leftover, self._signals._raw if self._signals else ffi.NULL)
                self._run_to_end()
            signals, self._signals = self._signals, None
            if signals is not None:
                signals.release()
            self._run_to_end()
            check(lib.uv_loop_close(core.raw))
            _unclosed.discard(self)
        for pointer in self._resources():
            del live[pointer]
        core.spare_timers.clear()
        core.spare_tasks.clear()
        core.raise_failure()

    def _resources(self) -> dict[Pointer, Resource]:
        # A copy, because other threads' loops change it too.
        return {pointer: owner for pointer, owner in live.copy().items() if owner._core is self.core}

    def _run_to_end(self) -> None:
        while lib.uv_loop_alive(self.core.raw):
            self.core.run()

    def _watching_signals(self) -> AbstractContextManager[None]:
        return nullcontext() if self._signals is None else self._signals.watching()

    def evict(self) -> None:
        """Gets another thread out of the library, where its next callback would find no interpreter."""
        _unclosed.discard(self)  # Closing would take it back in.
        with suppress(ClosedError):
            self.post(sys.exit, ())
        # A thread that is stuck in a callback is in Python, which deals with it as with any daemon.
        has_left = self._busy.acquire(timeout=EXIT_PATIENCE_SECONDS)
        self.core.evicted, self.core.caller = True, None
        if has_left:
            self._busy.release()

    def disown(self) -> None:
        """The child shares the parent's descriptors and has none of its jobs, so it must keep off."""
        self.core.caller = None
        self.core.inherited = True
        if self._busy.locked() and self.core.thread == threading.get_ident():
            self.core.fail(ClosedError("a forked child returned to its parent's loop"))


@c_callback("uv_walk_cb")
def _close_leftover(handle: Pointer, signal_pipe: Pointer) -> None:
    """Spare timers, handles that an interrupt left half made, and what the program made through the C API."""
    if handle != signal_pipe and not lib.uv_is_closing(handle):
        lib.uv_close(handle, ffi.NULL)


@atexit.register
def _close_all() -> None:
    drivers = list(_unclosed)
    others = [driver for driver in drivers if driver.core.thread != threading.get_ident()]
    for driver in others:
        driver.evict()
    for driver in set(drivers).difference(others):
        driver.close()
    if others:
        lib.uv_library_shutdown()  # Their running jobs still need the interpreter.


def _disown_all() -> None:
    # Their memory stays in `live`, through each one's doorbell.
    while _unclosed:
        _unclosed.pop().disown()


os.register_at_fork(after_in_child=_disown_all)
