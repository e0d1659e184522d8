"""An event loop, a thread pool and a delay monitor. Start with `Loop`; `gyre.raw` is the C API."""

from ._core import ClosedError
from ._future import CancelledError, Future, InvalidStateError
from ._loop import Loop
from ._monitor import Delay, DelayMonitor, Usage
from ._scheduling import Task, Timer
from ._tcp import Connection, Server
from ._wakeup import Wakeup
from ._work import pool_size, set_pool_size
from .raw import ffi, lib

__version__: str = ffi.string(lib.gyre_version()).decode()

__all__ = [
    "CancelledError",
    "ClosedError",
    "Connection",
    "Delay",
    "DelayMonitor",
    "Future",
    "InvalidStateError",
    "Loop",
    "Server",
    "Task",
    "Timer",
    "Usage",
    "Wakeup",
    "pool_size",
    "set_pool_size",
]
