"""Reaching a loop from other threads."""

from collections.abc import Callable
from threading import RLock

from ._core import ClosedError, Core, c_callback, call_out, live, not_callable
from ._handle import Handle
from .raw import Pointer, lib


class Wakeup(Handle):
    """Lets any thread have a callback run on the loop. It keeps the loop running until it is closed."""

    def __init__(self, core: Core, callback: Callable[[], object]) -> None:
        if not callable(callback):
            raise not_callable(callback)
        self._callback = callback
        # Keeps a send from overlapping the close. Re-entrant, because signal handlers may send.
        self._lock = RLock()
        super().__init__(core, "uv_async_t *", lib.uv_async_init, _on_wakeup)

    def send(self) -> None:
        """Safe from any thread. Sends that come before the callback has run share one call."""
        if self._core.closed:
            self._core.refuse()
        with self._lock:
            if self._closed:
                raise ClosedError("the wakeup is closed")
            lib.uv_async_send(self._raw)

    def _abort(self) -> None:
        with self._lock:
            super()._abort()


@c_callback("uv_async_cb")
def _on_wakeup(raw: Pointer) -> None:
    call_out(live[raw]._callback, ())
