"""Reports a loop to OpenTelemetry under Node's metric names. Needs the extra: gyre-uv[otel]."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from threading import Lock

from opentelemetry.metrics import CallbackOptions, MeterProvider, Observation, get_meter
from opentelemetry.util.types import Attributes

from . import ClosedError, Delay, Loop, Usage, __version__

__all__ = ["Instrumentation", "instrument"]

USAGE_INTERVAL = 0.1

_DELAYS: dict[str, Callable[[Delay], float]] = {
    "min": lambda delay: delay.min,
    "max": lambda delay: delay.max,
    "mean": lambda delay: delay.mean,
    "stddev": lambda delay: delay.stddev,
    "p50": lambda delay: delay.percentile(50),
    "p90": lambda delay: delay.percentile(90),
    "p99": lambda delay: delay.percentile(99),
}


class Instrumentation:
    """One loop's figures. The SDK may collect them from any thread."""

    def __init__(self, loop: Loop, attributes: Attributes, resolution: float) -> None:
        self._attributes = dict(attributes or {})
        self._monitor = loop.monitor_delay(resolution)
        self._delay = self._monitor.snapshot()
        self._unreported: set[str] = set()
        self._usage = self._reported_usage = self._monitor.usage()
        # Only the loop's thread may read its usage.
        self._sampler = loop.call_every(USAGE_INTERVAL, self._sample_usage)
        self._sampler.unref()

    @property
    def closed(self) -> bool:
        return self._monitor.closed

    def close(self) -> None:
        """Stops reporting, as closing the loop does."""
        self._sampler.cancel()
        self._monitor.close()

    def _sample_usage(self) -> None:
        self._usage = self._monitor.usage()

    def _observe_delay(self, figure: str) -> Iterable[Observation]:
        # The gauges share a snapshot: a figure that is asked for again begins the next collection.
        if figure not in self._unreported:
            self._delay = self._monitor.snapshot(reset=True)
            self._unreported = set(_DELAYS)
        self._unreported.discard(figure)
        if self._delay.count:
            yield Observation(_DELAYS[figure](self._delay), self._attributes)

    def _observe_utilization(self) -> Iterable[Observation]:
        before, now = self._reported_usage, self._usage
        self._reported_usage = now
        if now != before:
            recent = Usage(now.active - before.active, now.idle - before.idle)
            yield Observation(recent.utilization, self._attributes)

    def _observe_time(self) -> Iterable[Observation]:
        usage = self._usage
        for state, seconds in (("active", usage.active), ("idle", usage.idle)):
            yield Observation(seconds, {**self._attributes, "nodejs.eventloop.state": state})


class _Instruments:
    """A meter takes each name only once, so all the loops of a provider share these."""

    def __init__(self, provider: MeterProvider | None) -> None:
        self.loops: list[Instrumentation] = []
        meter = get_meter("gyre", __version__, provider)
        for figure in _DELAYS:
            meter.create_observable_gauge(
                f"nodejs.eventloop.delay.{figure}",
                [self._for_each_loop(partial(Instrumentation._observe_delay, figure=figure))],
                unit="s",
                description=f"Event loop delay since the last collection: {figure}",
            )
        meter.create_observable_gauge(
            "nodejs.eventloop.utilization",
            [self._for_each_loop(Instrumentation._observe_utilization)],
            unit="1",
            description="The share of time that the event loop was busy since the last collection",
        )
        meter.create_observable_counter(
            "nodejs.eventloop.time",
            [self._for_each_loop(Instrumentation._observe_time)],
            unit="s",
            description="The time that the event loop has spent in each state",
        )

    def _for_each_loop(
        self, observe: Callable[[Instrumentation], Iterable[Observation]]
    ) -> Callable[[CallbackOptions], Iterable[Observation]]:
        def callback(_options: CallbackOptions) -> Iterable[Observation]:
            for loop in self.loops:
                with suppress(ClosedError):  # Its thread may close it at any moment.
                    yield from () if loop.closed else observe(loop)

        return callback


_instruments: dict[MeterProvider | None, _Instruments] = {}
_instruments_lock = Lock()


def instrument(
    loop: Loop,
    meter_provider: MeterProvider | None = None,
    *,
    attributes: Attributes = None,
    resolution: float = 0.01,
) -> Instrumentation:
    """Reports `loop` to a provider, by default the global one. `attributes` tell several loops apart."""
    added = Instrumentation(loop, attributes, resolution)
    with _instruments_lock:
        if meter_provider not in _instruments:
            _instruments[meter_provider] = _Instruments(meter_provider)
        instruments = _instruments[meter_provider]
        instruments.loops = [added, *(other for other in instruments.loops if not other.closed)]
    return added
