"""What the monitor costs, beside the same library with it off.

http_hello is the CPU that a request to Node's HTTP server gains, when it only publishes and under `gyre run`.
memory is what each loop adds to the resident size, its shared page included.
command_cpu is the share of a core that the command's own processes take while a busy loop has no stall.
command_memory is their peak resident size once they have named a stall in official Node.
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

from measure import HERE, Command, Sample, Section, environment, output, sample, side_by_side

MAX_COST = 0.02
MAX_KIB_PER_LOOP = 256
PAIRS = 21
PERIOD_MS = "500"
MEMORY = "monitor:memory"
COMMAND_CPU = "monitor:command_cpu"
COMMAND_MEMORY = "monitor:command_memory"
MAX_COMMAND_MB = 100
MEASURED_SECONDS = 5

# It turns its loop without pause. For each line of input it stalls, and at the end of input it exits.
BUSY_NODE = """
function stall() { for (const end = Date.now() + 600; Date.now() < end; ); }
process.stdin.on('data', stall).on('end', () => process.exit());
setTimeout(() => console.log(process.pid), 500);
setTimeout(() => process.exit(), 60000);
(function turn() { setImmediate(turn); })();
"""


def under_gyre_run(gyre: Path, command: Command) -> Sample:
    with tempfile.NamedTemporaryFile() as report:
        # On a shared core start-up is a stall, and naming it would be counted as the cost of having none.
        wrapped: Command = (gyre, "run", "--ignore-startup", "--json", report.name, *command)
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


def measure_command(section: Section) -> tuple[float, float]:
    """The command's share of a core with no stall, and its megabytes after one."""
    build = section.gyre.parents[1]
    command = (build / "bin/gyre", "run", "--ignore-startup", section.official_node, "-e", BUSY_NODE)
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=environment(None), stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as gyre:
        assert gyre.stdin and gyre.stdout and gyre.stderr
        node = gyre.stdout.readline().strip()
        children = subprocess.check_output(("pgrep", "--parent", str(gyre.pid)), text=True).split()
        ours = [Path("/proc", pid) for pid in (str(gyre.pid), *children) if pid != node]

        def cpu_seconds() -> float:
            files = (file for process in ours for file in process.glob("task/*/schedstat"))
            return sum(int(file.read_text().split()[0]) for file in files) / 1e9

        before = cpu_seconds()
        time.sleep(MEASURED_SECONDS)
        share = (cpu_seconds() - before) / MEASURED_SECONDS
        print(file=gyre.stdin, flush=True)
        # The program ends by itself within a minute, so this does too.
        if not any(line.split()[:1] == ["stall"] for line in gyre.stderr):
            sys.exit("the stall was not named")
        lines = (line for process in ours for line in (process / "status").read_text().splitlines())
        megabytes = sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM:")) * 1024 / 1e6
        gyre.communicate()
    return share, megabytes


def fill(section: Section) -> None:
    hello = (section.node, HERE / "node/nodebench.mjs", "http_hello")
    off = partial(sample, hello, section.gyre, GYRE_MONITOR="0", BENCH_MS=PERIOD_MS)
    ways = {
        "monitor:http_hello": partial(sample, hello, section.gyre, GYRE_MONITOR="1", BENCH_MS=PERIOD_MS),
        "monitor:http_hello_gyre_run": partial(under_gyre_run, section.gyre.parents[1] / "bin/gyre", hello),
    }
    command_figures = cache(partial(measure_command, section))
    for name in section.begin(
        [*ways, MEMORY, COMMAND_CPU, COMMAND_MEMORY], f"{'case':32}{'cost':>11} (most)"
    ):
        if name == MEMORY:
            memory_row(section)
        elif name == COMMAND_CPU:
            share = command_figures()[0]
            section.row(f"{name:32}{share:11.1%} ({MAX_COST:.0%})", met=share <= MAX_COST)
        elif name == COMMAND_MEMORY:
            megabytes = command_figures()[1]
            section.row(f"{name:32}{megabytes:8.1f} MB ({MAX_COMMAND_MB} MB)", met=megabytes < MAX_COMMAND_MB)
        else:
            cost = side_by_side(off, ways[name], PAIRS).cpu - 1
            section.row(f"{name:32}{cost:11.1%} ({MAX_COST:.0%})", met=cost <= MAX_COST)


if __name__ == "__main__":
    Section(__doc__).run(fill)
