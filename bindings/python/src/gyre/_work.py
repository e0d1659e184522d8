"""Python functions on the thread pool."""

from collections.abc import Callable
from typing import Generic, TypeVar

from ._core import Core, Resource, c_callback, live
from ._future import Future
from .raw import Pointer, check, error, ffi, lib

MOST_THREADS = 1024

T = TypeVar("T")


def pool_size() -> int:
    """The number of threads in the pool, which all loops share."""
    return check(lib.gyre_pool_size())


def set_pool_size(threads: int) -> None:
    """Resizes the pool, at any time and from any thread."""
    if not 1 <= threads <= MOST_THREADS:
        raise ValueError(f"the pool takes 1 to {MOST_THREADS} threads, not {threads!r}")
    check(lib.gyre_pool_set_size(threads))


def _attempt(function: Callable[[], T]) -> tuple[T] | BaseException:
    """The traceback holds this frame, which must not lead back to the future and delay its report."""
    try:
        return (function(),)
    except BaseException as failure:
        return failure


class Job(Resource, Generic[T]):
    def __init__(self, core: Core, function: Callable[[], T]) -> None:
        core.check_caller()
        self._core = core
        self._function = function
        self._outcome: list[tuple[T] | BaseException] = []
        self._raw = ffi.new("uv_work_t *")
        self.future: Future[T] = Future(core)
        self.future._stop_operation = self._dequeue
        live[self._raw] = self
        status = lib.uv_queue_work(core.raw, self._raw, _work, _after_work)
        if status < 0:
            del live[self._raw]
            raise error(status)

    def _dequeue(self) -> bool:
        return bool(lib.uv_cancel(ffi.cast("uv_req_t *", self._raw)) == 0)

    def _abort(self) -> None:
        self._dequeue()


@c_callback("uv_work_cb")
def _work(raw: Pointer) -> None:
    if not live[raw]._core.closed:
        live[raw]._outcome.append(_attempt(live[raw]._function))


@c_callback("uv_after_work_cb")
def _after_work(raw: Pointer, _status: int) -> None:
    job = live.pop(raw)
    if not job._outcome:
        job.future._set_cancelled()
    elif isinstance(outcome := job._outcome[0], BaseException):
        job.future._set_exception(outcome)
    else:
        job.future._set_result(outcome[0])
