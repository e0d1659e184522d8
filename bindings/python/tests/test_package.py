"""The generated declarations, and what the wheel carries."""

import csv
import hashlib
import importlib.metadata
import platform
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import gyre
from gyre.raw import LIBRARY, check, error, ffi, lib

REPOSITORY = Path(__file__).resolve().parents[3]
COMMAND = Path(sys.executable).with_name("gyre")


def test_every_function_of_the_headers_is_reachable():
    headers = "".join((REPOSITORY / "include" / name).read_text() for name in ("uv.h", "gyre.h"))
    names = re.findall(r"^\w[\w *]*\b((?:uv|gyre)_\w+)\(", headers, re.M)
    assert len(names) > 318
    assert all(callable(getattr(lib, name)) for name in names)
    assert all(ffi.typeof(name) for name in ffi.list_types()[0])
    assert lib.uv_version() == lib.UV_VERSION_HEX
    assert gyre.__version__ == importlib.metadata.version("gyre-uv")


@pytest.mark.parametrize("record", [f"uv-{platform.machine()}.tsv", "gyre.tsv"])
def test_layouts_match_the_recorded_binary_interface(record):
    with (REPOSITORY / "c_tests/abi" / record).open() as file:
        rows = [
            row for row in csv.reader(file, delimiter="\t") if re.match(r"(sizeof|offsetof)\(\w+[,)]", row[0])
        ]
    assert rows
    for expression, expected in rows:
        operator, c_type, *fields = re.findall(r"\w+", expression)
        assert getattr(ffi, operator)(c_type, *fields) == int(expected), expression


def test_a_raw_handle_shares_the_loop_which_closes_it():
    calls = []
    idle = ffi.new("uv_idle_t *")
    with gyre.Loop() as loop:
        on_idle = ffi.callback("uv_idle_cb", lambda handle: (calls.append(handle), loop.stop())[1])
        check(lib.uv_idle_init(loop.raw, idle))
        check(lib.uv_idle_start(idle, on_idle))
        loop.run()
    assert calls == [idle]
    assert lib.uv_is_closing(ffi.cast("uv_handle_t *", idle))


def test_statuses_become_pythons_errors():
    with pytest.raises(PermissionError):
        check(lib.UV_EACCES)
    lookup = error(lib.UV_EAI_NONAME)
    assert (type(lookup), lookup.errno) == (socket.gaierror, socket.EAI_NONAME)


def test_another_libuv_in_the_process_is_left_alone(tmp_path):
    other = tmp_path / "libuv.so.1"
    source = "void abort(void); void uv_run(void) { abort(); } void uv_loop_init(void) { abort(); }"
    build = ["cc", "-shared", "-fPIC", "-Wl,-soname,libuv.so.1", "-xc", "-", "-o", other]
    subprocess.run(build, input=source, text=True, check=True)
    program = f"""
import ctypes, os
ctypes.CDLL({str(other)!r}, os.RTLD_GLOBAL)
import gyre
with gyre.Loop() as loop:
    print(loop.run(loop.queue_work(str, "ours")))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "ours\n"


def test_the_command_runs_programs_on_the_packages_library():
    process = subprocess.run([COMMAND, "run", "cat", "/proc/self/maps"], capture_output=True, text=True)
    assert (process.returncode, str(LIBRARY) in process.stdout) == (0, True)


def test_the_example(tmp_path):
    example = Path(__file__).parents[1] / "examples/hash_files.py"
    process = subprocess.run(
        [sys.executable, example, example, "missing"], cwd=tmp_path, capture_output=True, text=True
    )
    digest, summary = process.stdout.splitlines()
    assert digest == f"{hashlib.sha256(example.read_bytes()).hexdigest()}  {example}"
    assert re.fullmatch(r"\d+ ticks; loop delay: p50 .* \([1-9]\d* samples\)", summary)
    assert (process.returncode, process.stderr) == (1, "missing: No such file or directory\n")


@pytest.mark.parametrize(
    ("marker", "printed"),
    [
        ("queue_work", "499999500000\n"),
        ("listen", "b'hello'\n"),
        ("otel", "nodejs.eventloop.delay.p99"),
        ("uv_uptime", "."),
    ],
)
def test_the_documentations_programs(python, marker, printed):
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.S)
    (source,) = (block for block in blocks if marker in block)
    process = python(source)
    assert (process.returncode, process.stderr) == (0, "")
    assert printed in process.stdout
