"""The outcome of something that a loop has started."""

from collections.abc import Callable
from concurrent.futures import CancelledError, InvalidStateError
from typing import Generic, TypeVar

from ._core import Core, logger, not_callable
from ._scheduling import Task
from .raw import lib

__all__ = ["CancelledError", "Future", "InvalidStateError"]

T = TypeVar("T")


class Future(Generic[T]):
    """A result to come. It never blocks: use `add_done_callback`, or pass it to `Loop.run`.

    An exception that nobody asks for is logged when the future is dropped.
    """

    _value: T

    def __init__(self, core: Core) -> None:
        self._core = core
        self._done = False
        self._cancelled = False
        self._error: BaseException | None = None
        self._unseen: _UnseenError | None = None
        self._callbacks: list[Callable[[Future[T]], object]] = []
        self._stop_operation: Callable[[], bool] | None = None

    def done(self) -> bool:
        return self._done

    def cancelled(self) -> bool:
        return self._cancelled

    def result(self) -> T:
        """Returns the value, or raises the exception."""
        error = self.exception()
        if error is not None:
            raise error
        return self._value

    def exception(self) -> BaseException | None:
        if not self._done:
            raise InvalidStateError("the future is not done; use add_done_callback() or loop.run(future)")
        if self._cancelled:
            raise CancelledError
        if self._unseen is not None:
            self._unseen.error = None
        return self._error

    def add_done_callback(self, callback: Callable[["Future[T]"], object]) -> None:
        """Has the loop call `callback(future)` once it is done; in a microtask, if it is already."""
        self._core.check_caller()
        if not callable(callback):
            raise not_callable(callback)
        if self._done:
            Task(self._core, lib.gyre_queue_microtask, callback, (self,))
        else:
            self._callbacks.append(callback)

    def cancel(self) -> bool:
        """Cancels a job that has not started, a read or a connect. Says whether it is now cancelled."""
        if not self._done:
            self._core.check_caller()
            if self._stop_operation is not None and self._stop_operation():
                callbacks, self._callbacks = self._callbacks, []
                self._set_cancelled()
                for callback in callbacks:
                    self.add_done_callback(callback)
        return self._cancelled

    def _set_result(self, value: T) -> None:
        self._value = value
        self._finish()

    def _set_exception(self, error: BaseException) -> None:
        self._error = error
        self._unseen = _UnseenError(error)
        self._finish()

    def _set_cancelled(self) -> None:
        self._cancelled = True
        self._finish()

    def _finish(self) -> None:
        self._done = True
        self._stop_operation = None
        callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            self._core.call(callback, self)


class _UnseenError:
    """Apart from Future, so that only the futures that fail pay for a finaliser."""

    def __init__(self, error: BaseException) -> None:
        self.error: BaseException | None = error

    def __del__(self) -> None:
        if self.error is not None:
            logger.error("Nobody asked for this future's exception", exc_info=self.error)
