"""Timers, ticks, microtasks and immediates.

A C struct goes back to its loop when it has fired, so that scheduling usually costs one call into the
library. The Python object forgets the struct then, and cannot disturb its next user.
"""

from collections.abc import Callable
from threading import get_ident
from typing import Any

from ._core import ClosedError, Core, Resource, c_callback, call_out, live, not_callable
from ._handle import as_handle
from .raw import Pointer, ffi, lib

_TIMER = ffi.typeof("uv_timer_t *")
_TASK = ffi.typeof("gyre_task_t *")


class Timer(Resource):
    """A call that is due after a delay, or at every interval."""

    __slots__ = ("_args", "_callback", "_raw", "_referenced")

    def __init__(
        self, core: Core, delay: int, repeat: int, callback: Callable[..., object], args: tuple[Any, ...]
    ) -> None:
        if core.caller != get_ident():
            core.refuse()
        if not callable(callback):
            raise not_callable(callback)
        self._core = core
        self._callback = callback
        self._args = args
        self._referenced = True
        if core.spare_timers:
            self._raw = raw = core.spare_timers.pop()
            live[raw] = self
        else:
            self._raw = raw = ffi.new(_TIMER)
            live[raw] = self  # Before the loop knows of it, in case an interrupt comes in between.
            lib.uv_timer_init(core.raw, raw)
        lib.gyre_timer_start_ns(raw, _on_interval if repeat else _on_delay, delay, repeat)

    @property
    def active(self) -> bool:
        """Whether a call is still to come."""
        return self._raw is not None and not self._core.closed

    def cancel(self) -> None:
        """Prevents any further call."""
        if self._raw is None:
            return
        if self._core.caller == get_ident():
            lib.uv_timer_stop(self._raw)
            self._retire()
        elif not self._core.closed:
            self._core.refuse()

    def ref(self) -> None:
        """Lets it keep `Loop.run` from returning, as it does at first."""
        lib.uv_ref(self._handle())
        self._referenced = True

    def unref(self) -> None:
        """Has it fire only while something else keeps the loop running."""
        lib.uv_unref(self._handle())
        self._referenced = False

    def _handle(self) -> Pointer:
        self._core.check_caller()
        if self._raw is None:
            raise ClosedError("the timer has fired or been cancelled")
        return as_handle(self._raw)

    def _retire(self) -> None:
        if not self._referenced:
            lib.uv_ref(as_handle(self._raw))
        raw, self._raw = self._raw, None
        del live[raw]
        self._core.spare_timers.append(raw)

    def _abort(self) -> None:
        self._retire()  # The loop closes its spares.


@c_callback("uv_timer_cb")
def _on_delay(raw: Pointer) -> None:
    timer = live[raw]
    timer._retire()
    call_out(timer._callback, timer._args)


@c_callback("uv_timer_cb")
def _on_interval(raw: Pointer) -> None:
    timer = live[raw]
    call_out(timer._callback, timer._args)


class Task(Resource):
    """A tick, a microtask or an immediate."""

    __slots__ = ("_args", "_callback", "_raw")

    def __init__(
        self, core: Core, enqueue: Callable[..., int], callback: Callable[..., object], args: tuple[Any, ...]
    ) -> None:
        if core.caller != get_ident():
            core.refuse()
        if not callable(callback):
            raise not_callable(callback)
        self._core = core
        self._callback = callback
        self._args = args
        if core.spare_tasks:
            raw = core.spare_tasks.pop()
        else:
            raw = ffi.new(_TASK)
            lib.gyre_task_init(core.raw, raw)
        self._raw = raw
        live[raw] = self
        enqueue(raw, _on_task)

    @property
    def active(self) -> bool:
        """Whether the call is still to come."""
        return self._raw is not None and not self._core.closed

    def cancel(self) -> None:
        """Prevents the call, if it is still to come."""
        if self.active:
            self._core.check_caller()
            self._abort()

    def _retire(self) -> None:
        raw, self._raw = self._raw, None
        del live[raw]
        self._core.spare_tasks.append(raw)

    def _abort(self) -> None:
        lib.gyre_task_cancel(self._raw)
        self._retire()


@c_callback("gyre_task_cb")
def _on_task(raw: Pointer) -> None:
    task = live[raw]
    task._retire()
    call_out(task._callback, task._args)
