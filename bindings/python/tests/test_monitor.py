import time

import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader

import gyre
import gyre.otel

STALL = 0.05


def stall(loop):
    """Returns a moment shortly before the run ended."""
    quiet = 2 * gyre.otel.USAGE_INTERVAL
    moments = []
    loop.call_later(0.005, time.sleep, STALL)
    loop.call_later(0.006, loop.call_later, quiet, lambda: moments.append(time.monotonic()))
    loop.run()
    return moments[0] - 0.005


def collect(reader):
    data = reader.get_metrics_data()
    scopes = data.resource_metrics[0].scope_metrics if data else []
    return {metric.name.removeprefix("nodejs.eventloop."): metric for s in scopes for metric in s.metrics}


@pytest.fixture
def sdk():
    reader = InMemoryMetricReader()
    provider = MeterProvider([reader])
    yield provider, reader
    provider.shutdown()


def test_the_monitor_sees_a_stall(loop, elsewhere):
    with loop.monitor_delay(0.001) as monitor:
        moment = stall(loop)
        delay = elsewhere(monitor.snapshot, reset=True).result()
        assert monitor.snapshot().count <= (time.monotonic() - moment) / 0.001
        assert monitor.usage().active >= STALL
        assert 0 < monitor.usage().utilization <= 1
    assert delay.min <= delay.percentile(50) <= delay.max
    assert delay.max >= STALL * 0.9
    with pytest.raises(ValueError):
        delay.percentile(101)
    with pytest.raises(gyre.ClosedError):
        monitor.snapshot()


def test_the_sdk_collects_nodes_metrics_from_another_thread(loop, sdk, elsewhere):
    provider, reader = sdk
    gyre.otel.instrument(loop, provider, resolution=0.001)
    ended = stall(loop)
    metrics = elsewhere(collect, reader).result()
    delays = {f"delay.{name}": "s" for name in ("min", "max", "mean", "stddev", "p50", "p90", "p99")}
    assert {name: metric.unit for name, metric in metrics.items()} == {
        **delays,
        "utilization": "1",
        "time": "s",
    }
    value = {name: metric.data.data_points[0].value for name, metric in metrics.items()}
    assert value["delay.min"] <= value["delay.p50"] <= value["delay.p90"] <= value["delay.p99"]
    assert STALL * 0.9 <= value["delay.max"] < 60
    times = {p.attributes["nodejs.eventloop.state"]: p.value for p in metrics["time"].data.data_points}
    assert times["active"] >= STALL
    assert value["utilization"] == pytest.approx(times["active"] / (times["active"] + times["idle"]))
    later = collect(reader).get("delay.max")
    assert later is None or later.data.data_points[0].value <= time.monotonic() - ended


def test_loops_are_reported_apart_and_only_while_open(loop, sdk):
    provider, reader = sdk

    def reported():
        return {point.attributes["loop"] for point in collect(reader)["time"].data.data_points}

    first = gyre.otel.instrument(loop, provider, attributes={"loop": "first"})
    with gyre.Loop() as second:
        gyre.otel.instrument(second, provider, attributes={"loop": "second"})
        assert reported() == {"first", "second"}
    assert reported() == {"first"}
    first.close()
    assert not collect(reader)
