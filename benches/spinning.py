"""Where spinning could do harm, as multiples of libuv's speed and CPU per operation.

The conditions: beside two busy processes, under a one-CPU mask, and at one job per millisecond.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from measure import MAX_CPU, Section, pin_to

MIN_SPEED = 0.95
MAX_PAIRS = 11


@dataclass(frozen=True)
class Trial:
    case: str
    cores: int
    busy_processes: int = 0


SPINNERS = ("work_latency", "work_tiny", "async_pingpong")
TRIALS = {
    **{f"busy:{case}": Trial(case, cores=2, busy_processes=2) for case in SPINNERS},
    **{f"one_cpu:{case}": Trial(case, cores=1) for case in SPINNERS},
    "paced:two_cores": Trial("work_paced", cores=2),
    "paced:one_core": Trial("work_paced", cores=1),
}


@contextmanager
def beside_busy_processes(count: int) -> Iterator[None]:
    burn_until_orphaned = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", burn_until_orphaned]))
            stack.callback(process.kill)
        yield


def fill(section: Section) -> None:
    for name in section.begin(TRIALS, f"{'case':24}{'speed (least)':>16}{'CPU/op (most)':>16}"):
        trial = TRIALS[name]
        pin_to(trial.cores)
        with beside_busy_processes(trial.busy_processes):
            pairs = section.beside_libuv((section.uvbench, trial.case), MIN_SPEED, MAX_PAIRS)
        section.row(
            f"{name:24}{pairs.speed:9.2f} ({MIN_SPEED}){pairs.cpu:9.2f} ({MAX_CPU})",
            met=pairs.speed >= MIN_SPEED and pairs.cpu <= MAX_CPU,
        )


if __name__ == "__main__":
    Section(__doc__).run(fill)
