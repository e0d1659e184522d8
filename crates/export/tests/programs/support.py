"""Starting the command and the tools around it, and waiting for them."""

import os
import re
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[3]
BUILD = Path(os.environ["GYRE_BUILD"])
TOOLS = BUILD / "export"
SERVER = HERE / "app/server.js"
PATIENCE = 90

SEARCHED = [BUILD / "bin", BUILD / "node/24/bin"]
SEARCHED += [TOOLS / part for part in ("prometheus/usr/bin", "venv/bin", "node_modules/.bin", "conda/bin")]
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("OTEL_", "PM2_")) and not name.lower().endswith("_proxy")
} | {"PATH": os.pathsep.join([*map(str, SEARCHED), os.environ["PATH"]])}


def eventually(attempt):
    """The first true result. A server that is not up yet counts as a false one."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            result, error = attempt(), None
        except OSError as caught:
            result, error = None, caught
        if result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} ({error})"
        time.sleep(0.1)


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=PATIENCE) as answer:
        return answer.read().decode()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class Process:
    """It leads a process group, and both its outputs go to a file."""

    def __init__(self, command, log, environment):
        self.log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                cwd=log.parent,
                env=ENVIRONMENT | environment,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    def output(self):
        return self.log.read_text(errors="replace")

    def await_output(self, pattern):
        return eventually(lambda: re.search(pattern, self.output()))

    def metrics_address(self):
        return self.await_output(r"metrics are at http://(\S+)/metrics")[1]

    def metrics(self):
        return get(f"http://{self.metrics_address()}/metrics")

    def finish(self, status=0):
        self.popen.stdin.close()
        assert self.popen.wait(PATIENCE) == status, self.output()
        return self.output()

    def stop(self):
        if self.popen.poll() is None:
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.stdin.close()
        self.popen.wait()
        print(f"--- {self.popen.args}\n{self.output()[-3000:]}")

    def peak_megabytes(self):
        """Of the command's own processes together, without the program."""
        peaks = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                is_ours = os.getsid(int(entry.name)) == self.popen.pid
                if is_ours and (entry / "exe").samefile(BUILD / "bin/gyre"):
                    peaks.append(int(re.search(r"VmHWM:\s*(\d+)", (entry / "status").read_text())[1]))
            except OSError:
                continue
        assert peaks
        return sum(peaks) * 1024 / 1e6


def samples(metrics, name, **labels):
    """The values of the series of that name which have those labels."""
    lines = [line for line in metrics.splitlines() if line.startswith(name + "{")]
    wanted = [f'{key}="{value}"' for key, value in labels.items()]
    return [float(line.rsplit(" ", 1)[1]) for line in lines if all(label in line for label in wanted)]
