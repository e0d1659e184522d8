"""Whole jobs under unmodified Node, in files or requests per second, on two cores.

hash_tree walks and hashes 20,000 cached files, timed from the start of the process to its end.
http_wrk is Node's HTTP server under wrk with 64 connections; its CPU is the server's alone.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from hashlib import sha256
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from measure import HERE, MAX_CPU, Sample, Section, alternate, environment, output

FILES = 20_000
MAX_FILE_BYTES = 8192
MIN_SPEED = 0.95
PAIRS = 5
HOST = "127.0.0.1"

Job = Callable[[Path], Sample]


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

        def run(library: Path) -> Sample:
            started, cpu_before = time.perf_counter(), children_cpu_seconds()
            digest = output((section.node, HERE / "node/hash_tree.mjs", root), library)
            if digest.strip() != expected:
                sys.exit(f"hash_tree.mjs printed the wrong digest on {library}")
            return Sample(FILES, time.perf_counter() - started, children_cpu_seconds() - cpu_before)

        yield run


class NodeServer:
    """The other end of http_server.mjs, which leaves when its input is closed."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.questions, self.answers = process.stdin, process.stdout
        self.port = int(self.answers.readline())

    def served_and_cpu(self) -> tuple[int, float]:
        print(file=self.questions, flush=True)
        served, cpu_seconds = self.answers.readline().split()
        return int(served), float(cpu_seconds)

    def page(self) -> bytes:
        with closing(HTTPConnection(HOST, self.port, timeout=10)) as connection:
            connection.request("GET", "/")
            return connection.getresponse().read()

    def under_wrk(self) -> Sample:
        served_before, cpu_before = self.served_and_cpu()
        script, url = HERE / "node/wrk_summary.lua", f"http://{HOST}:{self.port}/"
        summary = output(("wrk", "-t1", "-c64", "-d1s", "--script", script, url), None).splitlines()[-1]
        requests, seconds, errors, p99_us = map(float, summary.split())
        served, cpu = self.served_and_cpu()
        if errors or not 0 < requests <= served - served_before or self.page() != b"hello, world\n":
            sys.exit(f"wrong answers from Node's server: {errors:.0f} errors in {requests:.0f} requests")
        return Sample(int(requests), seconds, cpu - cpu_before, p99_us=p99_us)


def serve_wrk(node: Path, library: Path) -> Sample:
    command, env, pipe = (node, HERE / "node/http_server.mjs"), environment(library), subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process:
        server = NodeServer(process)
        server.under_wrk()  # Warms up the compiler.
        return server.under_wrk()


@contextmanager
def http_wrk(section: Section) -> Iterator[Job]:
    yield partial(serve_wrk, section.node)


JOBS = {"job:hash_tree": hash_tree, "job:http_wrk": http_wrk}


def fill(section: Section) -> None:
    for name in section.begin(
        JOBS, f"{'case':22}{'libuv':>10}{'Gyre':>10}{'ratio (least)':>16}{'CPU/op':>8}"
    ):
        with JOBS[name](section) as job:
            pairs = alternate(partial(job, section.libuv), partial(job, section.gyre), MIN_SPEED, PAIRS)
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
