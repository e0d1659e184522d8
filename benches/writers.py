"""Official Node 24 on Gyre with one writer thread, as a multiple of the same Node alone, on two cores.

http is requests per second under wrk with 64 connections; http_p99 is how many times shorter their p99 is.
http_loop_cpu is requests per second of the loop thread's CPU. one_at_a_time is wrk with one connection.
broadcast is how many times shorter a write to each of 2,000 sockets holds the loop.
"""

from collections.abc import Callable
from functools import cache, partial
from statistics import median

import servers
from measure import Pairs, Sample, Section, alternate

PAIRS = 9
Load = Callable[..., Sample]
ONE_AT_A_TIME = partial(servers.http, connections=1)

# For each row: the load, a figure that is better when higher, and the least ratio.
ROWS: dict[str, tuple[Load, Callable[[Sample], float], float]] = {
    "writers:http": (servers.http, lambda it: it.speed, 1.15),
    "writers:http_p99": (servers.http, lambda it: 1e6 / it.p99_us, 1),
    "writers:http_loop_cpu": (servers.http, lambda it: it.ops / it.loop_cpu_seconds, 1.5),
    "writers:broadcast": (servers.broadcast, lambda it: 1 / it.seconds, 10),
    "writers:one_at_a_time": (ONE_AT_A_TIME, lambda it: it.speed, 0.95),
}


def fill(section: Section) -> None:
    @cache
    def measure(load: Load) -> Pairs:
        alone = partial(load, section.official_node, None)
        ours = partial(load, section.official_node, section.gyre, GYRE_WRITER_THREADS="1")
        return alternate(alone, ours, target=1, most=PAIRS)

    for name in section.begin(
        ROWS, f"{'case':24}{'alone, per s':>14}{'with writers':>14}{'ratio (least)':>16}"
    ):
        load, figure, target = ROWS[name]
        pairs = measure(load)
        theirs, ours = (list(map(figure, side)) for side in (pairs.theirs, pairs.ours))
        ratio = median(new / base for base, new in zip(theirs, ours, strict=True))
        section.row(
            f"{name:24}{median(theirs):14,.0f}{median(ours):14,.0f}{ratio:9.2f} ({target})",
            met=ratio >= target,
        )


if __name__ == "__main__":
    Section(__doc__).run(fill)
