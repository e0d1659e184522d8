"""Beside libev, libevent and a bare epoll loop, in operations per second of CPU time.

The aim is to lead both libraries, and to come within a tenth of the bare loop, which is the limit.
Gyre runs uvbench, where each write is a request with a callback. In the try_write rows it runs the
rivals' own program, which has neither.
"""

from functools import partial
from statistics import median

from measure import Section, sample, side_by_side

PAIRS = 15
TARGETS = {"libev": 1.0, "libevent": 1.0, "epoll": 0.9}
ROUND_TRIPS = ("tcp_pingpong", "tcp_echo_100")
CONTESTS = {
    f"{rival}:{case}{suffix}": (rival, case, program)
    for suffix, program, cases in (
        ("", "uvbench", ("timer_churn", *ROUND_TRIPS)),
        (":try_write", "rival-gyre", ROUND_TRIPS),
    )
    for case in cases
    for rival in TARGETS
    if (rival, case) != ("epoll", "timer_churn")
}


def fill(section: Section) -> None:
    for name in section.begin(CONTESTS, f"{'rival:case':32}{'theirs':>14}{'ours':>14}{'ratio (target)':>18}"):
        rival, case, program = CONTESTS[name]
        pairs = side_by_side(
            partial(sample, (section.build / f"rival-{rival}", case), None),
            partial(sample, (section.build / program, case), section.gyre),
            PAIRS,
        )
        theirs, ours = (median(1e9 / each.cpu_ns for each in side) for side in (pairs.theirs, pairs.ours))
        section.row(
            f"{name:32}{theirs:14,.0f}{ours:14,.0f}{1 / pairs.cpu:12.2f} ({TARGETS[rival]:3g})",
            met=1 / pairs.cpu >= TARGETS[rival],
        )


if __name__ == "__main__":
    Section(__doc__).run(fill)
