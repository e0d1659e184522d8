"""Nanoseconds per callback through the Go binding, beside plain C.

Each callback schedules the next. Each figure is the median of RUNS runs, and has no target.
"""

from statistics import median

from measure import Section, sample

RUNS = 5
CASES = {f"go_{case}": case for case in ("tick", "immediate", "timer", "job")}


def fill(section: Section) -> None:
    def cost(program: str, case: str) -> float:
        return median(1e9 / sample((section.build / program, case), section.gyre).speed for _ in range(RUNS))

    for name in section.begin(CASES, f"{'case':22}{'Go':>8}{'C':>8}"):
        go, c = cost("go_callback_chain", CASES[name]), cost("callback_chain", CASES[name])
        print(f"{name:22}{go:8.0f}{c:8.0f}", flush=True)


if __name__ == "__main__":
    Section(__doc__).run(fill)
