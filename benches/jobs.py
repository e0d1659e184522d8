"""Whole jobs on official Node 24, without Gyre and with it, per second on two cores.

hash_tree walks and hashes 20,000 cached files, timed from the start of the process to its end.
http_wrk is Node's HTTP server under wrk with 64 connections; its CPU is the server's alone.
broadcast writes 100 bytes to each of 2,000 sockets; it counts the time for which that holds the loop.
"""

import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from statistics import median

import servers
from measure import HERE, MAX_CPU, Sample, Section, alternate, output

FILES = 20_000
MAX_FILE_BYTES = 8192
MIN_SPEED = 0.95
PAIRS = 5

Job = Callable[[Path | None], Sample]


def plant_tree(root: Path) -> str:
    """Returns what hash_tree.mjs must print for the new tree."""
    chance = random.Random(1)
    lines = []
    for i in range(FILES):
        file = root / f"package{i // 500}/directory{i // 25}/file{i}"
        content = chance.randbytes(chance.randrange(MAX_FILE_BYTES))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        lines.append(f"{file} {len(content)} {sha256(content).hexdigest()}")
    return sha256("\n".join(sorted(lines)).encode()).hexdigest()


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def hash_tree(section: Section) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(dir=section.build) as root:
        expected = plant_tree(Path(root))

        def run(library: Path | None) -> Sample:
            started, cpu_before = time.perf_counter(), children_cpu_seconds()
            digest = output((section.official_node, HERE / "node/hash_tree.mjs", root), library)
            if digest.strip() != expected:
                sys.exit(f"hash_tree.mjs printed the wrong digest on {library}")
            return Sample(FILES, time.perf_counter() - started, children_cpu_seconds() - cpu_before)

        yield run


@contextmanager
def http_wrk(section: Section) -> Iterator[Job]:
    yield partial(servers.http, section.official_node)


@contextmanager
def broadcast(section: Section) -> Iterator[Job]:
    yield partial(servers.broadcast, section.official_node)


JOBS = {"job:hash_tree": hash_tree, "job:http_wrk": http_wrk, "job:broadcast": broadcast}


def fill(section: Section) -> None:
    for name in section.begin(
        JOBS, f"{'case':22}{'libuv':>10}{'Gyre':>10}{'ratio (least)':>16}{'CPU/op':>8}"
    ):
        with JOBS[name](section) as job:
            pairs = alternate(partial(job, None), partial(job, section.gyre), MIN_SPEED, PAIRS)
        sides = (pairs.theirs, pairs.ours)
        theirs, ours = (median(each.speed for each in side) for side in sides)
        their_p99, our_p99 = (median(each.p99_us for each in side) / 1000 for side in sides)
        latency = f"  p99 {our_p99:.1f} ms, libuv {their_p99:.1f} ms" if our_p99 else ""
        section.row(
            f"{name:22}{theirs:10,.0f}{ours:10,.0f}{pairs.speed:9.2f} ({MIN_SPEED}){pairs.cpu:8.2f}{latency}",
            met=pairs.speed >= MIN_SPEED and pairs.cpu <= MAX_CPU,
        )


if __name__ == "__main__":
    Section(__doc__).run(fill)
