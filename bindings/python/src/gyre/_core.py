"""What every part shares: who owns C memory, which thread may call, and where exceptions go."""

import logging
from collections.abc import Callable
from threading import get_ident
from types import TracebackType
from typing import Any, NoReturn

from .raw import Pointer, check, ffi, lib

NANOS_PER_SECOND = 1e9
LONGEST_SECONDS = 1e10  # Over three centuries, and within 64 bits as nanoseconds.
TICK_BUDGET_AFTER_FAILURE = 10_000_000
READ_BUFFER_SIZE = 1 << 16

logger = logging.getLogger("gyre")

# Every struct that the library may still use, and the object that its callbacks belong to. The key
# owns the memory, so dropping any other reference frees nothing. Pointers compare by address.
live: dict[Pointer, Any] = {}

# The innermost running loop of each thread.
running: dict[int, "Core"] = {}


class ClosedError(RuntimeError):
    """A loop or handle was used after it had been closed."""


def nanoseconds(seconds: float) -> int:
    if 0 <= seconds <= LONGEST_SECONDS:
        return int(seconds * NANOS_PER_SECOND)
    if seconds > LONGEST_SECONDS:
        return nanoseconds(LONGEST_SECONDS)
    raise ValueError(f"expected zero or more seconds, not {seconds!r}")


def not_callable(value: object) -> TypeError:
    return TypeError(f"expected a callable, not {value!r}")


def call_out(callback: Callable[..., object], args: tuple[object, ...]) -> None:
    """Calls the program. A built-in callback has no frame of its own, so signals look for this one."""
    callback(*args)


def _fail_running_loop(_kind: object, error: BaseException, traceback: TracebackType | None) -> None:
    running[get_ident()].fail(error.with_traceback(traceback))


def c_callback(c_type: str) -> Callable[[Callable[..., None]], Pointer]:
    """Makes a function callable from C. What it raises comes out of `Loop.run`."""
    return lambda function: ffi.callback(c_type, function, onerror=_fail_running_loop)


class Core:
    """The C loop, and the state that its handles and requests share."""

    def __init__(self) -> None:
        self.raw = ffi.new("uv_loop_t *")
        check(lib.uv_loop_init(self.raw))
        self.thread = get_ident()
        # The thread that may call, which is none once the loop is closed or inherited through a fork.
        self.caller: int | None = self.thread
        self.inherited = False
        self.evicted = False
        self.failure: BaseException | None = None
        self.tick_budget = 0
        self.spare_timers: list[Pointer] = []
        self.spare_tasks: list[Pointer] = []
        self.read_buffer = ffi.new("char[]", READ_BUFFER_SIZE)

    @property
    def closed(self) -> bool:
        return self.caller is None

    def check_caller(self) -> None:
        if self.caller != get_ident():
            self.refuse()

    def refuse(self) -> NoReturn:
        if self.evicted and self.thread == get_ident():
            raise SystemExit  # Ends a daemon thread quietly, as the interpreter exits.
        if self.inherited:
            raise ClosedError("the loop belongs to the parent process; make a new one after a fork")
        if self.closed:
            raise ClosedError("the loop is closed")
        raise RuntimeError("only the thread that made a loop may use it; see call_soon_threadsafe()")

    def call(self, callback: Callable[..., object], *args: object) -> None:
        """Calls the program, and carries on whatever it raises. A closed loop calls nothing."""
        if self.closed:
            return
        try:
            call_out(callback, args)
        except BaseException as error:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        """Ends the run with `error`. Only one can be raised, so others in the same iteration are logged."""
        lib.uv_stop(self.raw)
        # Without a budget, an endless chain of ticks would keep the run from ending.
        lib.gyre_set_tick_budget(self.raw, self.tick_budget or TICK_BUDGET_AFTER_FAILURE)
        if self.failure is None:
            self.failure = error
            return
        if isinstance(self.failure, Exception) and not isinstance(error, Exception):
            self.failure, error = error, self.failure  # An interrupt or an exit matters more.
        logger.error("Another callback failed while the loop was stopping", exc_info=error)

    def run(self) -> None:
        """Runs the C loop, and raises what a callback raised."""
        outer = running.get(self.thread)
        try:
            running[self.thread] = self
            lib.uv_run(self.raw, lib.UV_RUN_DEFAULT)
        finally:
            if outer is None:
                del running[self.thread]
            else:
                running[self.thread] = outer
        self.raise_failure()

    def raise_failure(self) -> None:
        failure, self.failure = self.failure, None
        if failure is not None:
            lib.gyre_set_tick_budget(self.raw, self.tick_budget)
            raise failure


class Resource:
    """Something in `live`."""

    __slots__ = ("_core",)
    _core: Core

    def _abort(self) -> None:
        """Ends it as soon as possible, because its loop is closing. This may be called again."""
        raise NotImplementedError
