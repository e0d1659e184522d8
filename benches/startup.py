"""What a preload adds to the start of a program, in milliseconds.

Runs with and without it alternate, and the figure is the median difference. `node --version` goes
through all that the takeover does and little else, which keeps the noise below the cost.
"""

import os
import shutil
import time
from pathlib import Path
from statistics import median

from measure import Section, environment, output, pin_to

PAIRS = 300
NODE_LIMIT_MS = 2
OTHER_LIMIT_MS = 1


def milliseconds(command: list[str], env: dict[str, str]) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, env, file_actions=silence), 0)
    elapsed = time.perf_counter() - start
    if status:
        raise SystemExit(f"{command[0]} failed with wait status {status}")
    return elapsed * 1000


def is_taken_over(node: str, gyre: Path) -> bool:
    """A refusal would be quicker. Only Gyre makes this file, and only for a loop that it runs."""
    script = "setTimeout(() => console.log(fs.readFileSync('/proc/self/maps', 'utf8')), 1)"
    return "/memfd:gyre" in output([node, "-e", script], gyre, GYRE_MONITOR="1")


def fill(section: Section) -> None:
    cases = {"start_no_libuv": ([shutil.which("true") or "true"], OTHER_LIMIT_MS)}
    for node in sorted(section.build.parent.glob("node/*/bin/node")):
        cases[f"start_node_{node.parts[-3]}"] = ([str(node), "--version"], NODE_LIMIT_MS)
    pin_to(1)
    for name in section.begin(cases, f"{'case':22}{'added (limit)':>16}{'without':>10}"):
        command, limit = cases[name]
        if limit == NODE_LIMIT_MS and not is_taken_over(command[0], section.gyre):
            raise SystemExit(f"{command[0]} does not run on Gyre")
        plain, preloaded = environment(None), environment(section.gyre)
        pairs = [(milliseconds(command, plain), milliseconds(command, preloaded)) for _ in range(PAIRS)]
        added = median(ours - theirs for theirs, ours in pairs)
        without = median(theirs for theirs, _ in pairs)
        section.row(f"{name:22}{added:12.2f} ({limit}){without:10.2f}", met=added <= limit)


if __name__ == "__main__":
    Section(__doc__).run(fill)
