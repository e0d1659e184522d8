"""Hashes files on the thread pool while a timer keeps ticking, then prints the loop's delay."""

import argparse
import hashlib
import sys
from functools import partial

import gyre

TICK_SECONDS = 0.01
LEAST_TICKS = 5  # Small files are done at once, which would leave no delay to show.


def sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def report(path: str, job: gyre.Future[str]) -> None:
    name = path if path.isprintable() else repr(path)
    try:
        print(f"{job.result()}  {name}")
    except OSError as error:
        print(f"{name}: {error.strerror}", file=sys.stderr)


def main(paths: list[str]) -> int:
    with gyre.Loop() as loop:
        monitor = loop.monitor_delay(resolution=0.001)
        jobs = [loop.queue_work(sha256, path) for path in paths]
        for path, job in zip(paths, jobs, strict=True):
            job.add_done_callback(partial(report, path))
        ticks = 0

        def tick() -> None:
            nonlocal ticks
            ticks += 1
            if ticks >= LEAST_TICKS and all(job.done() for job in jobs):
                timer.cancel()

        timer = loop.call_every(TICK_SECONDS, tick)
        loop.run()
        print(f"{ticks} ticks; loop delay: {monitor.snapshot()}")
    return int(any(job.exception() for job in jobs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", metavar="FILE", nargs="+")
    sys.exit(main(parser.parse_args().paths))
