"""Speed as a multiple of libuv's.

Runs alternate between the two libraries, on two cores and pinned to one, and each figure is the
median ratio of those pairs. A case passes if it meets both of its targets in targets.tsv without
costing more CPU per operation than MAX_CPU times libuv's. Results are saved in compare.tsv, where
rows that were not selected keep their earlier figures.
"""

from statistics import geometric_mean, median

import tables
from measure import HERE, MAX_CPU, Section, pin_to

MAX_PAIRS = 41


def fill(section: Section) -> None:
    targets = tables.read(HERE / "targets.tsv")
    saved = section.build / "compare.tsv"
    results = tables.read(saved) if saved.exists() else {}
    heading = f"{'case':22}{'two cores (target)':>20}{'one core (target)':>20}{'CPU/op':>8}"
    names = section.begin(targets, heading)
    for name in names:
        runtime, _, case = name.rpartition(":")
        command = (section.node, HERE / "node/nodebench.mjs", case) if runtime else (section.uvbench, case)
        want_two, want_one = targets[name]["two_cores"], targets[name]["one_core"]
        pin_to(2)
        two = section.beside_libuv(command, want_two, MAX_PAIRS)
        pin_to(1)
        one = section.beside_libuv(command, want_one, MAX_PAIRS)
        cpu = max(two.cpu, one.cpu)
        section.row(
            f"{name:22}{two.speed:13.2f} ({want_two:4g}){one.speed:13.2f} ({want_one:4g}){cpu:8.2f}",
            met=two.speed >= want_two and one.speed >= want_one and cpu <= MAX_CPU,
        )
        results[name] = {
            "two_cores": two.speed,
            "one_core": one.speed,
            "cpu": cpu,
            "libuv_per_second": median(each.speed for each in two.theirs),
            "gyre_per_second": median(each.speed for each in two.ours),
        }
        tables.write(saved, {name: results[name] for name in targets if name in results})
    print(f"geometric mean {geometric_mean(results[name]['two_cores'] for name in names):.2f}x on two cores")


if __name__ == "__main__":
    Section(__doc__).run(fill)
