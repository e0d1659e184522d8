"""Runs programs with planted stalls under `gyre run`, and checks that the report names each one.

Usage: check.py GYRE [PROGRAM...]   (default: everything in programs/)

A line with `expect: FUNCTION [CAUSE]` must be a frame in the `stack` of one of the report's `stall_events`.
`expect: nothing` allows no stall after the first half second.

NODE, PYTHON, ESBUILD, CC, CXX and GO choose the tools; PYTHON needs uvloop. Compiled programs are built
against the library in GYRE/../../lib and this checkout's headers.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from time import time
from typing import Any

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[3]

Command = list[str | Path]


def tool(name: str, default: str) -> str:
    return os.environ.get(name, default)


def commands_for(program: Path, gyre: Path, scratch: Path) -> Iterator[tuple[str, Command]]:
    """Builds the program in each way that it is tried, and gives that way's name and the command."""
    library, built = gyre.parent.parent / "lib", scratch / "program"
    link = [f"-L{library}", f"-Wl,-rpath,{library}", "-luv"]

    def build(*command: str | Path, cwd: Path | None = None) -> None:
        subprocess.run(command, check=True, cwd=cwd)

    match program.suffix:
        case ".c" | ".cc":
            compiler = tool("CC", "cc") if program.suffix == ".c" else tool("CXX", "c++")
            for way in "-fomit-frame-pointer", "-fno-omit-frame-pointer":
                flags = ["-O2", "-g", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", way]
                build(compiler, *flags, f"-I{CHECKOUT}/include", program, "-o", built, *link)
                yield way, [built]
        case ".rs":
            link = [f"-Clink-arg={argument}" for argument in link]
            build("rustc", "--edition=2024", "-Dwarnings", "-O", "-g", program, "-o", built, *link)
            yield "", [built]
        case ".go":
            build(tool("GO", "go"), "build", "-o", built, program, cwd=CHECKOUT / "bindings/go")
            yield "", [built]
        case ".ts":
            for way in "--sourcemap --format=cjs", "--sourcemap=inline --format=esm --bundle --minify":
                built = scratch / ("program.mjs" if "esm" in way else "program.cjs")
                flags = [*way.split(), "--platform=node", "--log-level=warning", f"--outfile={built}"]
                build(tool("ESBUILD", "esbuild"), program, *flags)
                yield way, [tool("NODE", "node"), built]
        case ".py":
            yield "", [tool("PYTHON", "python3"), program]
        case _:
            yield "", [tool("NODE", "node"), program]


def names(event: dict[str, Any], function: str, program: Path, line: int) -> bool:
    return any(
        re.search(rf"(^|\W){function}$", frame.get("function") or "")
        and Path(frame.get("file") or "").name == program.name
        and frame.get("line") == line
        for frame in event.get("stack") or []
    )


def describe(event: dict[str, Any]) -> str:
    frames = [f"{it.get('function')}:{it.get('line')}" for it in event.get("stack") or [] if it.get("file")]
    return f"  saw {event['duration_ns'] / 1e6:.0f} ms of {event.get('cause')} in {' < '.join(frames[:6])}"


def verdicts(program: Path, command: Command, gyre: Path, saved: Path) -> dict[str, bool]:
    began = time()
    command = ["timeout", "60", gyre, "run", "--json", saved, "--", *command]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    events = json.loads(saved.read_text()).get("stall_events") if run.returncode == 0 else None
    found = {}
    for line, text in enumerate(program.read_text(encoding="utf-8").splitlines(), 1):
        if wanted := re.search(r"expect: (\w+) ?(\w*)", text):
            function, cause = wanted.groups()
            if events is None:
                right = False
            elif function == "nothing":
                starts = [datetime.fromisoformat(event["started_at"]).timestamp() for event in events]
                right = all(start < began + 0.5 for start in starts)
            else:
                right = any(
                    names(event, function, program, line) and cause in ("", event.get("cause"))
                    for event in events
                )
            found[f"{program.name}:{line} {function} {cause}"] = right
    if not all(found.values()):
        print(f"{program.name}:", *([run.stderr] if events is None else map(describe, events)), sep="\n")
    return found


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    gyre = Path(sys.argv[1]).resolve()
    results: dict[str, bool] = {}
    for program in [Path(name).resolve() for name in sys.argv[2:]] or sorted(HERE.glob("programs/*.*")):
        with tempfile.TemporaryDirectory() as scratch:
            for way, command in commands_for(program, gyre, Path(scratch)):
                found = verdicts(program, command, gyre, Path(scratch) / "report.json")
                results |= {f"{name} {way}": right for name, right in found.items()}
    failed = [name for name, right in results.items() if not right]
    for name in failed:
        print("FAIL", name)
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed or not results else 0


if __name__ == "__main__":
    sys.exit(main())
