"""Reading and writing files, as sequences of the library's file requests."""

import operator
import os
from collections.abc import Generator
from typing import Any, Generic, TypeAlias, TypeVar

from ._core import Core, Resource, c_callback, live
from ._future import CancelledError, Future
from .raw import Pointer, error, ffi, lib

FIRST_READ = 1 << 16
LARGEST_READ = 1 << 22
CURRENT_POSITION = -1
LARGEST_OFFSET = (1 << 63) - 1

T = TypeVar("T")
FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# Yields a uv_fs function with its own arguments, and is sent the result or thrown the error.
Steps: TypeAlias = Generator[tuple[Any, ...], int, T]


def _read_steps(descriptor: int, offset: int, size: int | None) -> Steps[bytes]:
    """Reads until the end rather than trusting the file's size, which /proc and pipes do not give."""
    chunks = []
    total = 0
    while total != size:
        room = min(max(total, FIRST_READ), LARGEST_READ)
        memory = ffi.new("char[]", room if size is None else min(room, size - total))
        buffer = ffi.new("uv_buf_t *", (memory, len(memory)))
        count = yield lib.uv_fs_read, descriptor, buffer, 1, offset + total if offset else CURRENT_POSITION
        if count == 0:
            break
        chunks.append(ffi.unpack(memory, count))
        total += count
    return b"".join(chunks)


def _write_steps(descriptor: int, data: bytes) -> Steps[int]:
    memory = ffi.from_buffer(data)
    total = 0
    while total < len(data):
        buffer = ffi.new("uv_buf_t *", (memory + total, len(data) - total))
        total += yield lib.uv_fs_write, descriptor, buffer, 1, CURRENT_POSITION
    return total


def _encode(path: FilePath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{path!r} has a null byte")
    return encoded


def read_file(core: Core, path: FilePath, offset: int, size: int | None) -> Future[bytes]:
    def steps(name: bytes) -> Steps[bytes]:
        descriptor = yield lib.uv_fs_open, name, os.O_RDONLY, 0
        try:
            return (yield from _read_steps(descriptor, offset, size))
        finally:
            yield lib.uv_fs_close, descriptor

    if not 0 <= operator.index(offset) <= LARGEST_OFFSET or operator.index(size or 0) < 0:
        raise ValueError(f"cannot read {size!r} bytes at offset {offset!r}")
    return FileOperation(core, path, steps(_encode(path)), can_cancel=True).future


def write_file(core: Core, path: FilePath, data: bytes, append: bool) -> Future[int]:
    def steps(name: bytes) -> Steps[int]:
        flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC)
        descriptor = yield lib.uv_fs_open, name, flags, 0o666
        try:
            return (yield from _write_steps(descriptor, data))
        finally:
            yield lib.uv_fs_close, descriptor

    # Stopping halfway would leave the file cut short.
    return FileOperation(core, path, steps(_encode(path)), can_cancel=False).future


class FileOperation(Resource, Generic[T]):
    def __init__(self, core: Core, path: FilePath, steps: Steps[T], *, can_cancel: bool) -> None:
        core.check_caller()
        self._core = core
        self._path = os.fspath(path)
        self._steps = steps
        self._can_cancel = can_cancel
        self._cancelled = False
        self._raw = ffi.new("uv_fs_t *")
        self.future: Future[T] = Future(core)
        self.future._stop_operation = self._cancel
        self._submit(*next(steps))

    def _submit(self, function: Any, *args: object) -> None:
        live[self._raw] = self
        status = function(self._core.raw, self._raw, *args, _on_step_done)
        if status < 0:
            self._resume(status)

    def _resume(self, result: int) -> None:
        lib.uv_fs_req_cleanup(self._raw)
        del live[self._raw]
        try:
            if self._cancelled and self._raw.fs_type == lib.UV_FS_READ:
                step = self._steps.throw(CancelledError())
            elif result < 0:
                step = self._steps.throw(error(result, self._path))
            else:
                step = self._steps.send(result)
        except StopIteration as end:
            value, failure = end.value, None
        except Exception as raised:
            value, failure = None, raised.with_traceback(None)
        else:
            self._submit(*step)
            return
        if self._cancelled:
            self.future._set_cancelled()
        elif failure is None:
            self.future._set_result(value)
        else:
            self.future._set_exception(failure)

    def _cancel(self) -> bool:
        self._cancelled = self._can_cancel
        return self._cancelled

    def _abort(self) -> None:
        self._cancel()


@c_callback("uv_fs_cb")
def _on_step_done(raw: Pointer) -> None:
    live[raw]._resume(raw.result)
