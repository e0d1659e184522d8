"""Node servers under load: HTTP under wrk, and a broadcast to many sockets."""

import resource
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from measure import HERE, Sample, environment, output

HOST = "127.0.0.1"
LISTENERS = 2000
BROADCASTS = 30
MESSAGE_BYTES = 100


class Server:
    """The other end of a script that prints its port, answers lines, and leaves when its input is closed."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.questions, self.answers, self.pid = process.stdin, process.stdout, process.pid
        self.port = int(self.answers.readline())

    def ask(self, question: str = "") -> list[int]:
        print(question, file=self.questions, flush=True)
        return [int(word) for word in self.answers.readline().split()]

    def cpu_seconds(self, threads: str) -> float:
        """Of the threads whose ids match a pattern."""
        files = Path("/proc", str(self.pid), "task").glob(f"{threads}/schedstat")
        return sum(int(file.read_text().split()[0]) for file in files) / 1e9

    def page(self) -> bytes:
        with closing(HTTPConnection(HOST, self.port, timeout=10)) as connection:
            connection.request("GET", "/")
            return connection.getresponse().read()

    def under_wrk(self, connections: int) -> Sample:
        [served_before], loop_thread = self.ask(), str(self.pid)
        cpu_before, loop_cpu_before = self.cpu_seconds("*"), self.cpu_seconds(loop_thread)
        script, url = HERE / "node/wrk_summary.lua", f"http://{HOST}:{self.port}/"
        summary = output(("wrk", "-t1", f"-c{connections}", "-d1s", "--script", script, url), None)
        requests, seconds, errors, p99_us = map(float, summary.splitlines()[-1].split())
        cpu, loop_cpu = self.cpu_seconds("*") - cpu_before, self.cpu_seconds(loop_thread) - loop_cpu_before
        if errors or not 0 < requests <= self.ask()[0] - served_before or self.page() != b"hello, world\n":
            sys.exit(f"wrong answers from Node's server: {errors:.0f} errors in {requests:.0f} requests")
        return Sample(int(requests), seconds, cpu, p99_us=p99_us, loop_cpu_seconds=loop_cpu)


@contextmanager
def serving(node: Path, script: str, library: Path | None, **settings: str) -> Iterator[Server]:
    command, env, pipe = (node, HERE / "node" / script), environment(library, **settings), subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process:
        yield Server(process)


def http(node: Path, library: Path | None, connections: int = 64, **settings: str) -> Sample:
    with serving(node, "http_server.mjs", library, **settings) as server:
        server.under_wrk(connections)  # Warms up the compiler.
        return server.under_wrk(connections)


def broadcast(node: Path, library: Path | None, **settings: str) -> Sample:
    """One broadcast. Its seconds are those for which it held the loop."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with serving(node, "broadcast.mjs", library, **settings) as server, ExitStack() as stack:
        clients = []
        for _ in range(LISTENERS):
            clients.append(stack.enter_context(socket.create_connection((HOST, server.port), timeout=10)))
            clients[-1].recv(1)  # It has been accepted.

        def send(number: int) -> float:
            message = str(number).rjust(MESSAGE_BYTES, "x")
            count, nanoseconds = server.ask(message)
            if count != LISTENERS or any(client.recv(4096) != message.encode() for client in clients):
                sys.exit(f"a broadcast went astray on {library}")
            return nanoseconds / 1e9

        for number in range(BROADCASTS):  # Warms up the compiler.
            send(number)
        cpu_before = server.cpu_seconds("*")
        held = median(map(send, range(BROADCASTS)))
        return Sample(LISTENERS, held, (server.cpu_seconds("*") - cpu_before) / BROADCASTS)
