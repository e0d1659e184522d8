"""Throughput, p99 latency and system calls per operation, on two cores.

Latency runs from submitting a job, or sending a message, to its callback, with as many others in
flight as the case keeps. perf counts the calls, since a tracer would slow the threads enough to
change how often they sleep.
"""

import subprocess
from pathlib import Path
from statistics import median

from measure import Command, Section, sample

CASES = ("work_tiny", "work_latency", "work_cpu", "tcp_pingpong", "tcp_echo_100")
RUNS = 5
COUNT_CALLS = ("perf", "stat", "--field-separator", ",", "--event", "raw_syscalls:sys_enter")


def calls_per_op(command: Command, counts: Path) -> float:
    """The difference between a full run and a brief one leaves out setting up and closing down."""

    def calls_and_ops(**settings: str) -> tuple[int, int]:
        ops = sample([*COUNT_CALLS, "--output", counts, "--", *command], None, **settings).ops
        return int(counts.read_text().splitlines()[-1].split(",")[0]), ops

    (brief_calls, brief_ops), (calls, ops) = calls_and_ops(BENCH_MS="1"), calls_and_ops(BENCH_MS="250")
    return (calls - brief_calls) / (ops - brief_ops)


def fill(section: Section) -> None:
    heading = f"{'case':22}{'library':8}{'per second':>14}{'p99 (us)':>12}{'calls/op':>10}"
    names = section.begin((f"latency:{case}" for case in CASES), heading)
    can_count = subprocess.run([*COUNT_CALLS, "true"], capture_output=True, check=False).returncode == 0
    libraries = {"libuv": section.libuv, "Gyre": section.gyre}
    for name in names:
        command = (section.uvbench, name.removeprefix("latency:"))
        rounds = [
            [sample(section.on(each, command), None, BENCH_LATENCY="1") for each in libraries.values()]
            for _ in range(RUNS)
        ]
        for (label, library), runs in zip(libraries.items(), zip(*rounds, strict=True), strict=True):
            speed, p99 = median(run.speed for run in runs), median(run.p99_us for run in runs)
            calls = (
                f"{calls_per_op(section.on(library, command), section.build / 'calls.csv'):.3f}"
                if can_count
                else "-"
            )
            print(f"{name:22}{label:8}{speed:14,.0f}{p99:12.1f}{calls:>10}", flush=True)
    if not can_count:
        print("calls were not counted: perf cannot read the kernel's tracepoints, which usually takes root")


if __name__ == "__main__":
    Section(__doc__).run(fill)
