"""One case on one library: python_callbacks.py gyre|asyncio CASE. Prints measure.py's Sample as JSON.

A case schedules a batch of callbacks, the last of which schedules the next batch. In a chain the batch
is one. asyncio has call_soon for both ticks and immediates, and gets as many threads as our pool has.
"""

import asyncio
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any

import gyre

Callback = Callable[..., None]

BATCHES = {"timer_burst": 100_000, "timer_cancel": 1000, "job_burst": 1000}
CLOCK_EVERY = 64


def scheduler(loop: Any, case: str) -> Callable[[Callback], object]:
    is_ours = isinstance(loop, gyre.Loop)
    submit = loop.queue_work if is_ours else partial(loop.run_in_executor, None)

    def job(callback: Callback) -> None:
        submit(int).add_done_callback(callback)

    def timer_after_cancelled_timeout(callback: Callback) -> None:
        loop.call_later(60, sys.exit, "a cancelled timer fired").cancel()
        loop.call_later(0, callback)

    schedulers: dict[str, Callable[[Callback], object]] = {
        "tick": loop.next_tick if is_ours else loop.call_soon,
        "immediate": loop.set_immediate if is_ours else loop.call_soon,
        "timer": partial(loop.call_later, 0),
        "timer_burst": partial(loop.call_later, 0),
        "timer_cancel": timer_after_cancelled_timeout,
        "job": job,
        "job_burst": job,
    }
    return schedulers[case]


def measure(loop: Any, run: Callable[[], None], case: str) -> dict[str, float]:
    schedule = scheduler(loop, case)
    batch = range(BATCHES.get(case, 1))
    size = len(batch)
    scheduled = calls = 0

    def callback(_job: object = None) -> None:
        nonlocal calls
        calls += 1
        if calls < scheduled:
            return
        if (size > 1 or calls % CLOCK_EVERY == 0) and time.perf_counter() >= deadline:
            loop.stop()
        else:
            schedule_batch()

    def schedule_batch() -> None:
        nonlocal scheduled
        scheduled += size
        for _ in batch:
            schedule(callback)

    start, cpu_start = time.perf_counter(), time.process_time()
    deadline = start + int(os.environ.get("BENCH_MS", "600")) / 1000
    schedule_batch()
    run()
    end = time.perf_counter()
    if calls != scheduled or end < deadline:
        sys.exit(f"{case}: the loop ended after {calls} of {scheduled} callbacks")
    return {"ops": calls, "seconds": end - start, "cpu_seconds": time.process_time() - cpu_start}


def on_gyre(case: str) -> dict[str, float]:
    with gyre.Loop() as loop:
        return measure(loop, loop.run, case)


def on_asyncio(case: str) -> dict[str, float]:
    with closing(asyncio.new_event_loop()) as loop:
        loop.set_default_executor(ThreadPoolExecutor(gyre.pool_size()))
        return measure(loop, loop.run_forever, case)


if __name__ == "__main__":
    library, case = sys.argv[1:]
    print(json.dumps({"gyre": on_gyre, "asyncio": on_asyncio}[library](case)))
