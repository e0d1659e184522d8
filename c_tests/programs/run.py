"""Runs the workloads with a given libuv.so.1 preloaded, and confirms that it was the only libuv.

A workload prints "ok NAME" for each check that it passes, and exits non-zero at the first failure.
"""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent / "workloads"
TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Workload:
    script: str
    interpreter: list[str]
    programs: set[str]  # The executables that must be seen running on the library.


@dataclass(frozen=True)
class Record:
    """What witness.c saw in one process."""

    program: str
    libuvs: set[Path]

    @staticmethod
    def parse(text: str) -> "Record":
        executable, provider, maps = text.split("\n", 2)
        mapped = re.findall(r" (/(?:.*/)?libuv\.so[^/\n]*)$", maps, re.MULTILINE)
        return Record(Path(executable).name, {Path(name).resolve() for name in [provider, *mapped]})


def workloads(reference: Path) -> list[Workload]:
    node, python = str(reference / "bin/node"), (reference / "bin/python").resolve()
    return [
        Workload("cmake_build.sh", ["sh"], {"cmake", "ctest"}),
        Workload("node_app.mjs", [node], {"node"}),
        Workload("node_order.cjs", [node], {"node"}),
        Workload("node_stdio.cjs", [node], {"node"}),
        Workload("uvloop_app.py", [str(python)], {python.name}),
        Workload("uvloop_tracemalloc.py", [str(python), "-X", "tracemalloc"], {python.name}),
        Workload("gevent_exit.py", [str(python)], {python.name}),
        Workload("neovim_job.lua", [str(reference / "bin/nvim"), "--clean", "--headless", "-l"], {"nvim"}),
        Workload("bind_server.py", [str(python)], {"named", "dig"}),
    ]


def execute(command: list[str], env: dict[str, str], directory: Path) -> tuple[str, list[str]]:
    """Returns the command's output and what went wrong. Nothing in its process group outlives it."""
    log = directory / "output"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            env=env,
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        status = process.wait(TIMEOUT_SECONDS)
        faults = [f"exit status {status}"] if status else []
    except subprocess.TimeoutExpired:
        faults = [f"still running after {TIMEOUT_SECONDS} s"]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return log.read_text(errors="replace"), faults


def library_faults(directory: Path, programs: set[str], library: Path) -> list[str]:
    # A process that was killed while exiting leaves an empty file.
    records = [
        Record.parse(text) for file in directory.iterdir() if (text := file.read_text(errors="replace"))
    ]
    unseen = programs - {record.program for record in records}
    strays = {(record.program, other) for record in records for other in record.libuvs - {library}}
    return [f"{program} left no record of its libuv" for program in sorted(unseen)] + [
        f"{program} used {other}" for program, other in sorted(strays)
    ]


def run(workload: Workload, options: argparse.Namespace) -> tuple[int, bool]:
    """Returns how many checks passed, and whether the workload did as a whole."""
    with tempfile.TemporaryDirectory(prefix="gyre-") as scratch:
        records = Path(scratch, "records")
        records.mkdir()
        env = {
            **os.environ,
            "LD_PRELOAD": f"{options.library}:{options.witness}",
            "WITNESS_DIR": str(records),
            "CMAKE": str(options.reference / "bin/cmake"),
            "NAMED": str(options.named),
            "GEVENT": str(options.gevent),
            "MAKEFLAGS": "",
            "TMPDIR": scratch,
            "XDG_STATE_HOME": scratch,
        }
        output, faults = execute(
            [*workload.interpreter, str(WORKLOADS / workload.script)], env, Path(scratch)
        )
        faults = faults or library_faults(records, workload.programs, options.library)

    passed = len(re.findall(r"^ok ", output, re.MULTILINE))
    if not passed:
        faults.append("no check passed")
    if faults:
        print(f"FAIL {workload.script}: {'; '.join(faults)}\n{output}", flush=True)
    else:
        print(f"ok   {workload.script}: {passed} checks, on {options.library} alone", flush=True)
    return passed, not faults


def existing_path(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", required=True, type=existing_path, help="the libuv.so.1 under test")
    parser.add_argument("--witness", required=True, type=existing_path, help="witness.c, compiled")
    parser.add_argument("--reference", required=True, type=existing_path, help="the conda-forge environment")
    parser.add_argument("--named", required=True, type=existing_path, help="BIND's server")
    parser.add_argument("--gevent", required=True, type=existing_path, help="where pip has put gevent")
    parser.add_argument("--select", default="", metavar="REGEX", help="run only the workloads it matches")
    options = parser.parse_args()
    try:
        selected = [each for each in workloads(options.reference) if re.search(options.select, each.script)]
    except re.error as error:
        parser.error(f"{options.select!r} is not a regular expression: {error}")
    if not selected:
        parser.error(f"no workload matches {options.select!r}")

    results = [run(workload, options) for workload in selected]
    failed = sum(not succeeded for _, succeeded in results)
    print(f"{sum(passed for passed, _ in results)} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
