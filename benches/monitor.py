"""What the monitor costs, beside the same library with it off.

http_hello is the CPU that a request to Node's HTTP server gains, when it only publishes and under `gyre run`.
memory is what each loop adds to the resident size, its shared page included.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import HERE, Command, Sample, Section, environment, output, sample, side_by_side

MAX_COST = 0.02
MAX_KIB_PER_LOOP = 256
PAIRS = 21
PERIOD_MS = "500"
MEMORY = "monitor:memory"


def under_gyre_run(gyre: Path, command: Command) -> Sample:
    with tempfile.NamedTemporaryFile() as report:
        wrapped: Command = (gyre, "run", "--json", report.name, *command)
        env = environment(None, BENCH_MS=PERIOD_MS)
        printed = subprocess.check_output(wrapped, env=env, stderr=subprocess.DEVNULL)
        if json.load(report)["totals"]["callbacks"] == 0:
            sys.exit("Node was not monitored")
    return Sample(**json.loads(printed))


def memory_row(section: Section) -> None:
    command = (section.build / "monitor_memory",)
    off, on = (int(output(command, section.gyre, GYRE_MONITOR=setting)) for setting in "01")
    kib = (on - off) / 1024
    section.row(f"{MEMORY:32}{kib:7.1f} KiB ({MAX_KIB_PER_LOOP} KiB)", met=0 < kib < MAX_KIB_PER_LOOP)


def fill(section: Section) -> None:
    hello = (section.node, HERE / "node/nodebench.mjs", "http_hello")
    off = partial(sample, hello, section.gyre, GYRE_MONITOR="0", BENCH_MS=PERIOD_MS)
    ways = {
        "monitor:http_hello": partial(sample, hello, section.gyre, GYRE_MONITOR="1", BENCH_MS=PERIOD_MS),
        "monitor:http_hello_gyre_run": partial(under_gyre_run, section.gyre.parents[1] / "bin/gyre", hello),
    }
    for name in section.begin([*ways, MEMORY], f"{'case':32}{'cost':>11} (most)"):
        if name == MEMORY:
            memory_row(section)
        else:
            cost = side_by_side(off, ways[name], PAIRS).cpu - 1
            section.row(f"{name:32}{cost:11.1%} ({MAX_COST:.0%})", met=cost <= MAX_COST)


if __name__ == "__main__":
    Section(__doc__).run(fill)
