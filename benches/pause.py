"""The longest loop pause with a million timers, in milliseconds.

timer_pause.c says what the pause and the gap are. Each figure is the median of RUNS runs.
"""

import json
from statistics import median

from measure import Section, output

LIMIT_MS = 2
RUNS = 3
SPREAD_MS = {"timer_pause_spread": 5000, "timer_pause_together": 0}


def fill(section: Section) -> None:
    heading = f"{'case':22}{'pause (limit)':>16}{'libuv':>8}{'heartbeat gap':>18}{'libuv':>8}"
    for name in section.begin(SPREAD_MS, heading):
        command = (section.build / "timer_pause", str(SPREAD_MS[name]))
        pause, gap = {}, {}
        for library in (section.libuv, section.gyre):
            runs = [json.loads(output(section.on(library, command), None)) for _ in range(RUNS)]
            pause[library] = median(run["pause_ms"] for run in runs)
            gap[library] = median(run["gap_ms"] for run in runs)
        section.row(
            f"{name:22}{pause[section.gyre]:12.2f} ({LIMIT_MS}){pause[section.libuv]:8.2f}"
            f"{gap[section.gyre]:18.2f}{gap[section.libuv]:8.2f}",
            met=pause[section.gyre] <= LIMIT_MS,
        )


if __name__ == "__main__":
    Section(__doc__).run(fill)
