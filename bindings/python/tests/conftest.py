import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import gyre


@pytest.fixture
def loop():
    with gyre.Loop() as loop:
        yield loop
    assert not gyre._core.live


@pytest.fixture
def elsewhere():
    """Calls a function on another thread, and gives a concurrent future."""
    with ThreadPoolExecutor(4) as executor:
        yield executor.submit


@pytest.fixture
def held_pool(loop):
    """Every pool thread is busy until the event is set."""
    release = threading.Event()
    started = threading.Barrier(gyre.pool_size() + 1)
    for _ in range(gyre.pool_size()):
        loop.queue_work(lambda: (started.wait(), release.wait()))
    started.wait()
    yield release
    release.set()


@pytest.fixture
def python(tmp_path):
    """Runs a program in a new interpreter, outside the checkout."""

    def run(source, *args):
        preamble = "import gyre, os, signal, sys, threading, time\n"
        command = [sys.executable, "-c", preamble + textwrap.dedent(source), *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run
