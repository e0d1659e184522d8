"""Beside libev, libevent and a bare epoll loop, in operations per second.

The aim is to lead both libraries, and to come within a tenth of the bare loop, which is the limit.
"""

from functools import partial
from statistics import median

from measure import Section, alternate, sample

MAX_PAIRS = 9
TARGETS = {"libev": 1.0, "libevent": 1.0, "epoll": 0.9}
CONTESTS = {
    f"{rival}:{case}": (rival, case)
    for case in ("timer_churn", "tcp_pingpong", "tcp_echo_100")
    for rival in TARGETS
    if (rival, case) != ("epoll", "timer_churn")
}


def fill(section: Section) -> None:
    for name in section.begin(CONTESTS, f"{'rival:case':24}{'theirs':>14}{'ours':>14}{'ratio (target)':>18}"):
        rival, case = CONTESTS[name]
        pairs = alternate(
            partial(sample, (section.build / f"rival-{rival}", case), None),
            partial(sample, (section.uvbench, case), section.gyre),
            TARGETS[rival],
            MAX_PAIRS,
        )
        theirs, ours = (median(each.speed for each in side) for side in (pairs.theirs, pairs.ours))
        section.row(
            f"{name:24}{theirs:14,.0f}{ours:14,.0f}{pairs.speed:12.2f} ({TARGETS[rival]:3g})",
            met=pairs.speed >= TARGETS[rival],
        )


if __name__ == "__main__":
    Section(__doc__).run(fill)
