"""Nanoseconds per callback through the Python binding, beside plain C and asyncio.

Timers and jobs must be no slower than asyncio's. python_callbacks.py describes the cases.
"""

from collections.abc import Iterable
from functools import partial
from statistics import median

from measure import HERE, Sample, Section, alternate, sample

TARGET = 1.0
MOST_PAIRS = 15
C_RUNS = 5
CHAINS = ("tick", "immediate", "timer", "job")
BURSTS = ("timer_burst", "timer_cancel", "job_burst")


def cost(samples: Iterable[Sample]) -> float:
    return median(1e9 / one.speed for one in samples)


def fill(section: Section) -> None:
    program = (section.build.parent / "python/venv/bin/python", HERE / "python_callbacks.py")
    cases = {f"python_{case}": case for case in (*CHAINS, *BURSTS)}
    for name in section.begin(cases, f"{'case':22}{'Python':>8}{'C':>8}{'asyncio':>9}{'speed (target)':>16}"):
        case = cases[name]
        theirs, ours = (partial(sample, (*program, library, case), None) for library in ("asyncio", "gyre"))
        pairs = alternate(theirs, ours, TARGET, MOST_PAIRS)
        in_c = (sample((section.build / "callback_chain", case), section.gyre) for _ in range(C_RUNS))
        c = f"{cost(in_c):.0f}" if case in CHAINS else "-"
        text = f"{name:22}{cost(pairs.ours):8.0f}{c:>8}{cost(pairs.theirs):9.0f}{pairs.speed:10.2f}"
        if case.startswith(("timer", "job")):
            section.row(f"{text} ({TARGET})", met=pairs.speed >= TARGET)
        else:
            print(text, flush=True)


if __name__ == "__main__":
    Section(__doc__).run(fill)
