"""Runs programs with libuv built in under `gyre run`: the official Node binaries, and uvloop's wheel.

The JSON report lists only loops that Gyre ran, so it is the proof of a takeover.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from run import WORKLOADS, execute, existing_path, library_faults

HERE = Path(__file__).resolve().parent / "built_in"
BCRYPT_JOBS = 60

Command = Sequence[str | Path]


class CheckError(Exception):
    pass


def require(holds: object, fault: str) -> None:
    if not holds:
        raise CheckError(fault)


@dataclass(frozen=True)
class Run:
    output: str
    report: dict[str, Any]

    def require_all_on_gyre(self) -> None:
        require(self.report["loop_count"], f"no loop ran on Gyre\n{self.output}")
        require(not self.report["refusals"], f"refused: {self.report['refusals']}")

    def require_refusal(self, code: str) -> None:
        refusals = self.report["refusals"]
        require([each["code"] for each in refusals] == [code], f"wanted {code}, got {refusals}")
        require(self.output.count(refusals[0]["reason"]) == 1, f"the reason is not said once\n{self.output}")
        require(not self.report["loop_count"], "a loop ran on Gyre all the same")

    @property
    def programs_output(self) -> str:
        return re.sub(r"(?m)^gyre: .*\n", "", self.output)


@dataclass(frozen=True)
class Tests:
    build: Path
    python: Path
    scratch: Path

    @property
    def library(self) -> Path:
        return (self.build / "lib/libuv.so.1").resolve()

    def plainly(self, command: Command, **settings: str) -> str:
        env = {**os.environ, "TMPDIR": str(self.scratch), **settings}
        output, faults = execute([str(word) for word in command], env, self.scratch)
        require(not faults, f"{'; '.join(faults)}\n{output}")
        return output

    def under_gyre(self, command: Command, **settings: str) -> Run:
        report = self.scratch / "report.json"
        gyre: Command = [self.build / "bin/gyre", "run", "--stall", "1h", "--json", report]
        output = self.plainly([*gyre, *command], **settings)
        return Run(output, json.loads(report.read_text()))

    def with_addons(self, node: Path) -> Command:
        built = self.build / "programs"
        return [node, HERE / "addons.cjs", built / "npm/node_modules/bcrypt", built / "addon.node"]

    def workload(self, node: Path, script: str) -> None:
        records = self.scratch / "records"
        records.mkdir()
        witness = self.build / "programs/witness.so"
        witnessed: Command = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"', witness]
        run = self.under_gyre([*witnessed, node, WORKLOADS / script], WITNESS_DIR=str(records))
        run.require_all_on_gyre()
        require(re.search(r"(?m)^ok ", run.output), "no check passed")
        faults = library_faults(records, {"node"}, self.library)
        require(not faults, "; ".join(faults))

    def family(self, node: Path) -> None:
        run = self.under_gyre([node, HERE / "family.mjs"])
        run.require_all_on_gyre()
        members = [
            (int(pid), int(thread)) for pid, thread in re.findall(r"(?m)^ran (\d+) (\d+)$", run.output)
        ]
        require(len(set(members)) == 4, f"not all four ran\n{run.output}")
        busy = [each for each in run.report["loops"] if any(it["finished"] for it in each["jobs"].values())]
        seen = {(each["pid"], each["thread"]) for each in busy}
        for pid, thread in members:
            require((pid, "main" if thread == pid else "other") in seen, f"{pid}/{thread} is not in {seen}")

    def addons(self, node: Path) -> None:
        run = self.under_gyre(self.with_addons(node))
        run.require_all_on_gyre()
        for line in ("bcrypt works", "with uv_write_nwritten", "the addon's job ran: 0"):
            require(line in run.output, f"no {line!r} in\n{run.output}")
        jobs = run.report["totals"]["jobs"]["work"]["finished"]
        require(jobs == BCRYPT_JOBS + 1, f"Gyre's pool ran {jobs} jobs")

    def turned_off(self, node: Path) -> None:
        command = self.with_addons(node)
        without = self.plainly(command)
        run = self.under_gyre(command, GYRE_TAKEOVER="0")
        run.require_refusal("turned_off")
        preloaded = self.plainly(command, GYRE_TAKEOVER="0", LD_PRELOAD=str(self.library))
        require(run.programs_output == preloaded == without, f"{run.output}\n{preloaded}\nnot\n{without}")

    def loaded_late(self, node: Path) -> None:
        script = f"""try {{ process.dlopen(module, {json.dumps(str(self.library))}); }}
            catch (error) {{ console.log(error.message); }}
            fs.stat('.', () => console.log(process.report.getReport().libuv.length > 0));"""
        run = self.under_gyre(["env", "-u", "LD_PRELOAD", node, "-e", script])
        run.require_refusal("loaded_late")
        require(re.fullmatch(r".*did not self-register.*\ntrue\n", run.programs_output), run.output)

    def renamed_function(self, node: Path) -> None:
        changed = self.scratch / "node"
        changed.write_bytes(with_unknown_function(node.read_bytes()))
        changed.chmod(0o755)
        run = self.under_gyre(self.with_addons(changed))
        run.require_refusal("unknown_function")
        require(run.programs_output == self.plainly(self.with_addons(node)), run.output)

    def uvloop(self, wheel: Path) -> Run:
        where = self.plainly(
            [self.python, "-c", "import uvloop; print(uvloop.__file__)"], PYTHONPATH=str(wheel)
        )
        require(where.startswith(str(wheel)), f"uvloop came from {where}")
        return self.under_gyre([self.python, WORKLOADS / "uvloop_app.py"], PYTHONPATH=str(wheel))

    def uvloop_wheel(self) -> None:
        self.uvloop(self.build / "programs/uvloop").require_all_on_gyre()

    def uvloop_with_unknown_function(self) -> None:
        wheel = shutil.copytree(self.build / "programs/uvloop", self.scratch / "wheel")
        (extension,) = wheel.glob("uvloop/loop.*.so")
        extension.write_bytes(with_unknown_function(extension.read_bytes()))
        self.uvloop(wheel).require_refusal("unknown_function")


def with_unknown_function(binary: bytes) -> bytes:
    """Renames an export that nothing uses."""
    return binary.replace(b"uv_loop_size\0", b"uv_loop_seas\0")


def cases(nodes: list[Path]) -> Iterator[tuple[str, Callable[[Tests], None]]]:
    for node in nodes:
        name = f"node {node.parts[-3]}"
        for script in sorted(WORKLOADS.glob("node_*")):
            yield f"{name} {script.name}", partial(Tests.workload, node=node, script=script.name)
        for test in (Tests.family, Tests.addons, Tests.turned_off, Tests.loaded_late):
            yield f"{name} {test.__name__}", partial(test, node=node)
    yield f"{name} renamed_function", partial(Tests.renamed_function, node=nodes[-1])
    for wheel_test in (Tests.uvloop_wheel, Tests.uvloop_with_unknown_function):
        yield wheel_test.__name__, wheel_test


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=existing_path, help="the build directory")
    parser.add_argument("--select", default="", type=re.compile, help="run only the tests it matches")
    parser.add_argument("nodes", nargs="+", type=Path, help="official binaries, at VERSION/bin/node")
    options = parser.parse_args()

    passed = failed = 0
    for name, test in cases([node.absolute() for node in options.nodes]):
        if not options.select.search(name):
            continue
        with tempfile.TemporaryDirectory(prefix="gyre-") as scratch:
            try:
                test(Tests(options.build, Path(sys.executable), Path(scratch)))
                passed += 1
                print(f"ok   {name}", flush=True)
            except CheckError as fault:
                failed += 1
                print(f"FAIL {name}: {fault}", flush=True)
    print(f"built in: {passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
