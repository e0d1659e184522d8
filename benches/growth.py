"""CPU per operation (ns) and memory per timer, handle, connection or thread (bytes), as sizes grow.

Memory includes the benchmark's own handles and buffers. A cost that is linear in the size would
grow tenfold or more; MAX_COST_GROWTH leaves room for a logarithm and for outgrowing a cache.
"""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import Section, sample

MAX_COST_GROWTH = 2
MAX_MEMORY_GROWTH = 1.15
RUNS = 3


@dataclass(frozen=True)
class Series:
    case: str
    setting: str
    values: tuple[int, ...]
    items_per_value: int


SERIES = {
    "growth:timers": Series("timer_churn", "BENCH_SCALE", (1, 10), 1_000_000),
    "growth:async_handles": Series("async_sparse", "BENCH_SCALE", (1, 10), 10_000),
    "growth:connections": Series("tcp_echo_100", "BENCH_SCALE", (1, 10), 100),
    "growth:pool_threads": Series("work_tiny", "UV_THREADPOOL_SIZE", (4, 64, 1024), 1),
}


def cost_and_memory(section: Section, series: Series, value: int, library: Path) -> tuple[float, float]:
    runs = [
        sample(section.on(library, (section.uvbench, series.case)), None, **{series.setting: str(value)})
        for _ in range(RUNS)
    ]
    items = value * series.items_per_value
    return median(run.cpu_ns for run in runs), median(run.memory_bytes for run in runs) / items


def fill(section: Section) -> None:
    heading = f"{'case':22}{'size':>12}{'CPU/op':>10}{'libuv':>10}{'memory':>10}{'libuv':>10}"
    for name in section.begin(SERIES, heading):
        series = SERIES[name]
        ours = [cost_and_memory(section, series, value, section.gyre) for value in series.values]
        usual_cost, usual_memory = ours[0]
        for value, (cost, memory) in zip(series.values, ours, strict=True):
            their_cost, their_memory = cost_and_memory(section, series, value, section.libuv)
            size = value * series.items_per_value
            text = f"{name:22}{size:12,}{cost:10,.0f}{their_cost:10,.0f}{memory:10,.0f}{their_memory:10,.0f}"
            if value == series.values[0]:
                print(text, flush=True)
            else:
                section.row(
                    text,
                    met=cost <= usual_cost * MAX_COST_GROWTH and memory <= usual_memory * MAX_MEMORY_GROWTH,
                )


if __name__ == "__main__":
    Section(__doc__).run(fill)
