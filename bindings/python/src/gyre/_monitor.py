"""How late the loop is, and how busy. All times are in seconds."""

from dataclasses import dataclass
from threading import RLock
from typing import Self

from ._core import NANOS_PER_SECOND, ClosedError, Core, Resource, live, nanoseconds
from .raw import Pointer, check, ffi, lib

FINEST_RESOLUTION = 1e-6
COARSEST_RESOLUTION = 3600
WHOLE = 100


class Delay:
    """A frozen histogram of how late the loop was. Its figures are zero if it has no sample."""

    def __init__(self, snapshot: Pointer) -> None:
        self._raw = ffi.gc(snapshot, lib.gyre_delay_free)
        self.count: int = lib.gyre_delay_count(snapshot)
        self.min: float = lib.gyre_delay_min(snapshot) / NANOS_PER_SECOND
        self.max: float = lib.gyre_delay_max(snapshot) / NANOS_PER_SECOND
        self.mean: float = lib.gyre_delay_mean(snapshot) / NANOS_PER_SECOND
        self.stddev: float = lib.gyre_delay_stddev(snapshot) / NANOS_PER_SECOND

    def percentile(self, percent: float) -> float:
        """The delay that `percent` of the samples do not exceed, to within 1%."""
        if not 0 <= percent <= WHOLE:
            raise ValueError(f"a percentile is from 0 to 100, not {percent!r}")
        nanos = ffi.new("uint64_t *")
        check(lib.gyre_delay_percentile(self._raw, percent, nanos))
        return int(nanos[0]) / NANOS_PER_SECOND

    def __str__(self) -> str:
        figures = {"p50": self.percentile(50), "p99": self.percentile(99), "max": self.max}
        text = ", ".join(f"{name} {seconds * 1000:.2f} ms" for name, seconds in figures.items())
        return f"{text} ({self.count} samples)"


@dataclass(frozen=True)
class Usage:
    """The time that a loop has spent working and waiting, while it ran under a monitor."""

    active: float
    idle: float

    @property
    def utilization(self) -> float:
        return self.active / (self.active + self.idle) if self.active else 0.0


class DelayMonitor(Resource):
    """Samples the loop's delay until it or the loop is closed. It never keeps the loop running."""

    def __init__(self, core: Core, resolution: float) -> None:
        core.check_caller()
        if not FINEST_RESOLUTION <= resolution <= COARSEST_RESOLUTION:
            raise ValueError(f"the resolution is from a microsecond to an hour, not {resolution!r} seconds")
        created = ffi.new("gyre_delay_t **")
        check(lib.gyre_delay_create(core.raw, nanoseconds(resolution), created))
        self._core = core
        self._raw = created[0]
        self._lock = RLock()  # Keeps other threads from reading it while it is freed.
        live[self._raw] = self
        check(lib.gyre_delay_enable(self._raw))

    @property
    def closed(self) -> bool:
        return self._raw is None or self._core.closed

    def snapshot(self, *, reset: bool = False) -> Delay:
        """The samples so far, which `reset` then discards. Safe from any thread, even during a stall."""
        if self._core.closed:
            self._core.refuse()
        snapshot = ffi.new("gyre_delay_t **")
        with self._lock:
            check(lib.gyre_delay_snapshot(self._histogram(), snapshot))
            if reset:
                check(lib.gyre_delay_reset(self._raw))
        return Delay(snapshot[0])

    def usage(self) -> Usage:
        self._core.check_caller()
        self._histogram()
        stats = ffi.new("gyre_loop_stats_t *")
        check(lib.gyre_loop_stats(self._core.raw, stats))
        return Usage(stats.active_time / NANOS_PER_SECOND, stats.idle_time / NANOS_PER_SECOND)

    def close(self) -> None:
        if not self.closed:
            self._core.check_caller()
            self._abort()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _histogram(self) -> Pointer:
        if self._raw is None:
            raise ClosedError("the monitor is closed")
        return self._raw

    def _abort(self) -> None:
        with self._lock:
            raw, self._raw = self._raw, None
            del live[raw]
            lib.gyre_delay_free(raw)
