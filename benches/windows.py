"""Speed under Wine, as a multiple of libuv's.

Runs alternate between the two DLLs, and each figure is the median ratio of those pairs.
Run it under tools/with-wine.
"""

import argparse
import re
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from measure import alternate, pin_to, sample

TARGET = 0.95
MAX_PAIRS = 21
CASES = [
    *("timer_churn", "timer_few", "timer_fire"),
    *("work_tiny", "work_latency", "work_cpu"),
    *("async_sparse", "async_pingpong"),
    *("tcp_pingpong", "tcp_echo_100"),
]


def place_beside(program: Path, library: Path, directory: Path) -> str:
    """A copy of `program` that loads `library`: Windows looks in the program's own directory first."""
    directory.mkdir()
    shutil.copy(library, directory / "uv.dll")
    return str(shutil.copy(program, directory))


def compare(case: str, on_libuv: str, on_gyre: str) -> bool:
    base, new = (partial(sample, ("wine", program, case), None) for program in (on_libuv, on_gyre))
    pairs = alternate(base, new, TARGET, MAX_PAIRS)
    theirs, ours = (median(each.speed for each in samples) for samples in (pairs.theirs, pairs.ours))
    met = pairs.speed >= TARGET
    print(f"{case:16}{theirs:14,.0f}{ours:14,.0f}{pairs.speed:8.2f}{'' if met else '  short'}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="uvbench.exe")
    parser.add_argument("libuv", type=Path, help="libuv's uv.dll")
    parser.add_argument("gyre", type=Path, help="the uv.dll under test")
    parser.add_argument("regex", nargs="?", default="", type=re.compile, help="selects rows by name")
    options = parser.parse_args()
    for library in (options.libuv, options.gyre):
        if not library.is_file():
            parser.error(f"{library} does not exist")
    pin_to(2)
    print(f"{'case':16}{'libuv/s':>14}{'Gyre/s':>14}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        on_libuv = place_beside(options.program, options.libuv, Path(scratch, "libuv"))
        on_gyre = place_beside(options.program, options.gyre, Path(scratch, "gyre"))
        verdicts = [compare(case, on_libuv, on_gyre) for case in filter(options.regex.search, CASES)]
    print(f"{sum(verdicts)} of {len(verdicts)} at {TARGET}x or more")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
