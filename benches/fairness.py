"""Latency beside greedy work, in milliseconds.

The server shares its loop with an endless chain of ticks under a 1 ms budget. The stat is made
while four 500 ms jobs fill the pool. Each figure is the median of RUNS runs.
"""

from statistics import median
from typing import NamedTuple

from measure import Section, sample

RUNS = 3


class Row(NamedTuple):
    case: str
    settings: dict[str, str]
    limit_ms: int | None


ROWS = {
    "starved_server_p99": Row("starved_server", {"BENCH_MS": "2000"}, 5),
    "stat_with_lane": Row("stat_behind_jobs", {"GYRE_FS_THREADS": "1"}, 5),
    "stat_without_lane": Row("stat_behind_jobs", {"GYRE_FS_THREADS": "0"}, None),
}


def fill(section: Section) -> None:
    for name in section.begin(ROWS, f"{'case':22}{'latency (limit)':>16}"):
        case, settings, limit_ms = ROWS[name]
        command = (section.build / "scheduling", case)
        latency_ms = median(sample(command, section.gyre, **settings).p99_us for _ in range(RUNS)) / 1000
        text = f"{name:22}{latency_ms:12.2f}"
        if limit_ms is None:
            print(text, flush=True)
        else:
            section.row(f"{text} ({limit_ms})", met=latency_ms < limit_ms)


if __name__ == "__main__":
    Section(__doc__).run(fill)
