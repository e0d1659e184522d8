"""Lets Python's signal handlers, such as the one for Ctrl-C, run while the main thread is in a loop.

They run only between bytecodes, so a sleeping loop watches Python's wake-up descriptor: any callback
gives them their turn. One that raises inside this package would cut its bookkeeping short and lose an
event, so there the exception is handed to the loop instead.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from ._core import Core, c_callback, call_out, live
from ._handle import Handle, as_handle
from .raw import Pointer, check, lib

_SIGNALS = tuple(signal.valid_signals())
_NO_DESCRIPTOR = -1

Handler = Callable[[int, FrameType | None], object]


def _is_bookkeeping(frame: FrameType | None) -> bool:
    if frame is None or frame.f_code is call_out.__code__:
        return False
    return frame.f_globals.get("__package__") == __package__


class _Guard:
    def __init__(self, core: Core, handler: Handler) -> None:
        self.core = core
        # The innermost loop is the one that has to stop.
        self.handler: Handler = handler.handler if isinstance(handler, _Guard) else handler
        self.on_duty = True

    def __call__(self, number: int, frame: FrameType | None) -> None:
        try:
            self.handler(number, frame)
        except BaseException as error:
            # A second interrupt is never held back, in case the first did not get through.
            may_hold = self.core.failure is None or isinstance(self.core.failure, Exception)
            if not (self.on_duty and _is_bookkeeping(frame) and may_hold and not self.core.inherited):
                raise
            self.core.fail(error)


class SignalPipe(Handle):
    def __init__(self, core: Core) -> None:
        self._reader, self._writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._outer = _NO_DESCRIPTOR
        try:
            super().__init__(core, "uv_poll_t *", lib.uv_poll_init, self._reader)
        except OSError:
            self._close_pipe()
            raise
        lib.uv_unref(as_handle(self._raw))
        check(lib.uv_poll_start(self._raw, lib.UV_READABLE, _on_signal))

    @contextmanager
    def watching(self) -> Iterator[None]:
        handlers = {number: handler for number in _SIGNALS if callable(handler := signal.getsignal(number))}
        guards = {number: _Guard(self._core, handler) for number, handler in handlers.items()}
        self._outer = signal.set_wakeup_fd(self._writer, warn_on_full_buffer=False)
        try:
            for number, guard in guards.items():
                signal.signal(number, guard)
            yield
        finally:
            signal.set_wakeup_fd(self._outer)
            for number, guard in guards.items():
                guard.on_duty = False
                if signal.getsignal(number) is guard:
                    signal.signal(number, handlers[number])
            self._drain()

    def _drain(self) -> None:
        """Whoever had the wake-up descriptor before, such as asyncio, still learns of the signals."""
        with suppress(BlockingIOError):
            numbers = os.read(self._reader, 4096)
            if self._outer != _NO_DESCRIPTOR:
                os.write(self._outer, numbers)

    def _abort(self) -> None:
        """It stays open while the loop closes, so that waiting for a job can be interrupted."""

    def release(self) -> None:
        super()._abort()
        self._close_pipe()

    def _close_pipe(self) -> None:
        os.close(self._reader)
        os.close(self._writer)


@c_callback("uv_poll_cb")
def _on_signal(raw: Pointer, _status: int, _events: int) -> None:
    live[raw]._drain()
