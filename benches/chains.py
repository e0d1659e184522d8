"""Chains of ticks and of immediates, beside the same chains in Node on libuv.

A loop that watches no descriptor makes no system call. The last row shows what one costs; there the
target is only to be no slower.
"""

from functools import partial
from statistics import median

from measure import HERE, Section, alternate, sample

TARGETS = {"tick_chain": 5, "immediate_chain": 2, "immediates_and_socket": 1}
MOST_PAIRS = 15


def fill(section: Section) -> None:
    heading = f"{'case':22}{'Node, per second':>18}{'Gyre, per second':>18}{'ratio (target)':>16}"
    for name in section.begin(TARGETS, heading):
        pairs = alternate(
            partial(sample, section.on(section.libuv, (section.node, HERE / "node/chains.mjs", name)), None),
            partial(sample, (section.build / "scheduling", name), section.gyre),
            TARGETS[name],
            MOST_PAIRS,
        )
        node, gyre = (median(run.speed for run in runs) for runs in (pairs.theirs, pairs.ours))
        section.row(
            f"{name:22}{node:18,.0f}{gyre:18,.0f}{pairs.speed:12.1f} ({TARGETS[name]})",
            met=pairs.speed >= TARGETS[name],
        )


if __name__ == "__main__":
    Section(__doc__).run(fill)
