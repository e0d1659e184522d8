"""What the sections of `make bench` share: their options, running a case, and comparing two runs."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NoReturn

HERE = Path(__file__).resolve().parent
MAX_CPU = 1.15  # Our CPU per operation, as a multiple of libuv's.
LEAD = 6
MAX_STEAL = 0.05
CPUS = sorted(os.sched_getaffinity(0))

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Sample:
    ops: int
    seconds: float
    cpu_seconds: float
    memory_bytes: int = 0  # What the case added to the peak resident size.
    p99_us: float = 0
    loop_cpu_seconds: float = 0

    @property
    def speed(self) -> float:
        return self.ops / self.seconds

    @property
    def cpu_ns(self) -> float:
        return self.cpu_seconds * 1e9 / self.ops


@dataclass(frozen=True)
class Pairs:
    """Samples of a baseline and of ours, taken in alternation."""

    theirs: list[Sample]
    ours: list[Sample]

    def speed_ratios(self) -> list[float]:
        return [new.speed / base.speed for base, new in zip(self.theirs, self.ours, strict=True)]

    @property
    def speed(self) -> float:
        return median(self.speed_ratios())

    @property
    def cpu(self) -> float:
        return median(new.cpu_ns / base.cpu_ns for base, new in zip(self.theirs, self.ours, strict=True))


def undisturbed(take: Callable[[], Sample]) -> Sample:
    """Discards a sample during which the host stole more than MAX_STEAL of the time."""
    for _ in range(20):
        before = stolen_and_all_ticks()
        taken = take()
        stolen, everything = (now - then for then, now in zip(before, stolen_and_all_ticks(), strict=True))
        if stolen <= MAX_STEAL * everything:
            return taken
    sys.exit(f"the host keeps stealing more than {MAX_STEAL:.0%} of the time; try again later")


def alternate(theirs: Callable[[], Sample], ours: Callable[[], Sample], target: float, most: int) -> Pairs:
    """Timings are noisy, so adds pairs until those on one side of the target lead by LEAD."""
    pairs = Pairs([], [])
    turns = [(ours, pairs.ours), (theirs, pairs.theirs)]
    for _ in range(most):
        for take, samples in turns:
            samples.append(undisturbed(take))
        turns.reverse()
        if abs(sum(1 if ratio >= target else -1 for ratio in pairs.speed_ratios())) >= LEAD:
            break
    return pairs


def side_by_side(theirs: Callable[[], Sample], ours: Callable[[], Sample], count: int) -> Pairs:
    """Runs both at once on one core, where the machine's changes of pace reach them alike.

    That resolves a percent or two, but only their CPU times mean anything.
    """
    pin_to(1)
    with ThreadPoolExecutor(2) as threads:
        both = [list(threads.map(lambda take: take(), (theirs, ours))) for _ in range(count)]
    return Pairs([base for base, _ in both], [new for _, new in both])


def pin_to(cores: int) -> None:
    """Confines this process, and so all it starts, to the first of the CPUs that it was given."""
    os.sched_setaffinity(0, CPUS[:cores])


def environment(library: Path | None, **settings: str) -> dict[str, str]:
    return {"BENCH_MS": "250", **os.environ, "LD_PRELOAD": str(library or ""), **settings}


def output(command: Command, library: Path | None, **settings: str) -> str:
    return subprocess.check_output(command, env=environment(library, **settings), text=True)


def sample(command: Command, library: Path | None, **settings: str) -> Sample:
    return Sample(**json.loads(output(command, library, **settings)))


def stolen_and_all_ticks() -> tuple[int, int]:
    """Stolen time is that in which a hypervisor ran something else on our cores."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[-1], sum(ticks)


class Section:
    """One table of results. It remembers which rows missed their targets."""

    def __init__(self, description: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("reference", type=Path, help="holds a Node that links libuv dynamically")
        parser.add_argument("libuv", type=Path, help="holds the real libuv, its C library and their loader")
        parser.add_argument("library", type=Path, help="the libuv.so.1 under test")
        parser.add_argument("build", type=Path, help="holds the compiled benchmark programs")
        parser.add_argument("regex", nargs="?", default="", help="selects rows by name")
        options = parser.parse_args()
        self.title = description.splitlines()[0]
        self.libuv: Path = options.libuv.resolve() / "lib/libuv.so.1"
        self.loader: Path = options.libuv.resolve() / "ld.so"
        self.node: Path = options.reference.resolve() / "bin/node"
        self.gyre: Path = options.library.resolve()
        self.build: Path = options.build.resolve()
        self.official_node = self.build.parent / "node/24/bin/node"
        self.uvbench = self.build / "uvbench"
        self.verdicts: list[bool] = []
        for library in (self.libuv, self.gyre):
            if not library.is_file():
                parser.error(f"{library} does not exist")
            if re.search("[ :]", str(library)):
                parser.error(f"LD_PRELOAD cannot name {library}: it has a space or a colon")
        if len(CPUS) < 2:
            parser.error("the benchmarks need two CPUs")
        try:
            self.selection = re.compile(options.regex.strip(), re.IGNORECASE)
        except re.error as error:
            parser.error(f"{options.regex!r} is not a regular expression: {error}")
        pin_to(2)

    def begin(self, names: Iterable[str], heading: str) -> list[str]:
        """Prints the heading and returns the selected names. Exits if there is none."""
        selected = list(filter(self.selection.search, names))
        if not selected:
            print(f"{Path(sys.argv[0]).stem}: no row matches {self.selection.pattern!r}")
            sys.exit(0)
        print(f"\n{self.title}\n{heading}", flush=True)
        return selected

    def row(self, text: str, met: bool) -> None:
        self.verdicts.append(met)
        print(text if met else f"{text}  short", flush=True)

    def on(self, library: Path, command: Command) -> Command:
        """The real libuv needs its own C library, so both libraries are run with that one.

        A child that the command starts loads neither. `make bench-startup` shows what loading ours costs.
        """
        return (self.loader, "--library-path", self.libuv.parent, "--preload", library, *command)

    def beside_libuv(self, command: Command, target: float, most: int, **settings: str) -> Pairs:
        return alternate(
            lambda: sample(self.on(self.libuv, command), None, **settings),
            lambda: sample(self.on(self.gyre, command), None, **settings),
            target,
            most,
        )

    def run(self, fill: Callable[["Section"], None]) -> NoReturn:
        try:
            fill(self)
        except subprocess.CalledProcessError as error:
            sys.exit(f"{shlex.join(map(str, error.cmd))} failed with status {error.returncode}")
        if self.verdicts:
            print(f"{sum(self.verdicts)} of {len(self.verdicts)} targets met")
        sys.exit(0 if all(self.verdicts) else 1)
