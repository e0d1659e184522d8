"""Refuses each system call that the library makes, in each way, and compares the outcome with libuv's.

Whatever libuv survives, we must survive, if only with an error code. The calls are found by tracing, and
the table in the manual must agree with what was found.
"""

import argparse
import contextlib
import errno
import os
import platform
import re
import select
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

REFUSALS = ("ENOSYS", "EPERM", "EACCES")
WORKED, GAVE_AN_ERROR = "worked", "gave an error"
SURVIVED = (WORKED, GAVE_AN_ERROR)
EXITS = {0: WORKED, 1: GAVE_AN_ERROR, 2: "gave a wrong result", 3: "could not set up its sandbox"}

# Rows of the manual's table that name no family.
EVERY_LOOP, BY_CHANCE = "every loop", "now and then"

Calls = dict[str, int]  # Their numbers, by name.


@dataclass(frozen=True)
class Patience:
    idle_millis: int  # A run that uses half as much CPU time has spun.
    timeout_seconds: float


# A busy machine can fail a quick run, so only a patient one counts against us.
QUICK, PATIENT = Patience(60, 1.5), Patience(1000, 20)


def run(program: Path, family: str, sandbox: list[str], patience: Patience) -> str:
    with tempfile.TemporaryDirectory(prefix="gyre-") as directory:
        process = subprocess.Popen(
            [str(program), family, str(patience.idle_millis), *sandbox],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        with open(os.pidfd_open(process.pid)) as exit_event:
            has_ended = bool(select.select([exit_event], [], [], patience.timeout_seconds)[0])
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        code = process.returncode = os.waitstatus_to_exitcode(status)
    if not has_ended:
        return "hung"
    if code < 0:
        return f"died of {signal.Signals(-code).name}"
    if usage.ru_utime + usage.ru_stime > patience.idle_millis / 2000:
        return "spun"
    return EXITS.get(code, f"exited with {code}")


def trace(program: Path, family: str, *options: str) -> Calls:
    """The calls from where the sandbox would close, without those of programs that it starts."""
    with tempfile.TemporaryDirectory(prefix="gyre-") as directory, tempfile.NamedTemporaryFile("r") as log:
        command = ["strace", "-f", "-n", *options, "-o", log.name, str(program), family, "10"]
        subprocess.run(command, cwd=directory, check=True, timeout=60)
        text = log.read().split("PR_SET_NO_NEW_PRIVS", 1)[1]
    calls, replaced = {}, set()
    for pid, number, name in re.findall(r"^(\d+) +\[ *(\d+)\] (\w+)\(", text, re.MULTILINE):
        if pid not in replaced:
            calls[name] = int(number)
        if name == "execve":
            replaced.add(pid)
    return calls


@dataclass(frozen=True)
class Trial:
    family: str
    call: str
    number: int
    refusal: str

    def on(self, program: Path, patience: Patience = QUICK) -> str:
        return run(program, self.family, [str(getattr(errno, self.refusal)), str(self.number)], patience)


def judge(trial: Trial, ours: Path, libuv: Path) -> tuple[str, str]:
    """Our outcome, and libuv's."""
    outcome, reference = trial.on(ours), trial.on(libuv)
    if outcome not in SURVIVED and reference in SURVIVED:
        return trial.on(ours, PATIENT), trial.on(libuv, PATIENT)
    return outcome, reference


def timer_faults(ours: Path, libuv: Path) -> list[str]:
    # Where it can, libuv makes its `epoll_ctl` calls through io_uring. Sandboxes usually refuse that.
    calls = trace(libuv, "timers", "--inject=io_uring_setup:error=ENOSYS")
    allowed = [str(number) for number in calls.values()]
    outcomes = {way: run(ours, "timers", [way, *allowed], PATIENT) for way in ("trap", "kill")}
    return [
        f"timers {outcome} under a {way} for each call that libuv does not make"
        for way, outcome in outcomes.items()
        if outcome != WORKED
    ]


def manual_faults(manual: Path, made: dict[str, Calls], ours: Path) -> list[str]:
    """Each row names a family, the calls that it needs, and those that it can do without."""
    rows = {
        name.lower(): (set(re.findall(r"`(\w+)`", needed)), set(re.findall(r"`(\w+)`", optional)))
        for name, needed, optional in re.findall(
            r"^\| (.+?) \|(.*)\|(.*)\|$", manual.read_text(), re.MULTILINE
        )
    }
    by_chance = set.union(*rows[BY_CHANCE])
    faults = []
    for family, calls in made.items():
        needed, optional = rows.get(EVERY_LOOP if family == "timers" else family, (set(), set()))
        shared = set.union(*rows[EVERY_LOOP], *(rows["pool"] if "prctl" in calls else ()))
        if missing := set(calls) - needed - optional - shared - by_chance:
            faults.append(f"{manual} lacks {sorted(missing)} for {family}")
        if unused := (needed | optional) - set(calls):
            faults.append(f"{manual} lists {sorted(unused)} for {family}, which does not call them")
        for call in (needed | optional) & set(calls):
            trial = Trial(family, call, calls[call], "ENOSYS")
            is_right = ((trial.on(ours, each) == WORKED) == (call in optional) for each in (QUICK, PATIENT))
            if not any(is_right):
                faults.append(f"{manual} has {call} in the wrong column for {family}")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path, help="the exercise program, linked to our library")
    parser.add_argument("libuv", type=Path, help="the same, linked to libuv")
    parser.add_argument("manual", type=Path, help="the page with the table of calls")
    parser.add_argument("--verbose", action="store_true", help="print the outcome of every trial")
    options = parser.parse_args()
    ours, libuv = options.ours.resolve(), options.libuv.resolve()

    made = {family: trace(ours, family) for family in subprocess.check_output([ours], text=True).split()}
    trials = [
        Trial(family, call, number, refusal)
        for family, calls in made.items()
        for call, number in calls.items()
        for refusal in REFUSALS
    ]
    with ThreadPoolExecutor(16) as threads:
        outcomes = list(threads.map(lambda trial: judge(trial, ours, libuv), trials))

    faults = timer_faults(ours, libuv)
    for trial, (outcome, reference) in zip(trials, outcomes, strict=True):
        line = f"{trial.family} {outcome} with {trial.refusal} for {trial.call}; on libuv it {reference}"
        if options.verbose:
            print(line)
        if outcome not in SURVIVED and reference in SURVIVED:
            faults.append(line)
    if platform.machine() == "x86_64":
        faults += manual_faults(options.manual, made, ours)
    else:
        print(f"skip {options.manual}: it has the names of x86-64")

    for fault in faults:
        print("FAIL", fault)
    survived = sum(reference in SURVIVED for _, reference in outcomes)
    print(f"system calls: {len(trials)} refusals, of which libuv survives {survived}; {len(faults)} failed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
