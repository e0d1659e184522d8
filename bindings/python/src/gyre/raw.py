"""The C API: every function, type and integer constant of uv.h and gyre.h, through cffi."""

import socket
from pathlib import Path
from typing import Any, TypeAlias

from ._declarations import ffi

__all__ = ["LIBRARY", "Pointer", "check", "error", "ffi", "lib"]

Pointer: TypeAlias = Any

# cffi builds types on demand, and aborts if building a callback's type leads back to that same type.
# So it builds every struct now, starting with those whose callbacks other structs hold too.
for _name in ("uv_handle_s", "uv_stream_s", "uv_process_s", *ffi.list_types()[1]):
    ffi.typeof(f"struct {_name}")

LIBRARY = Path(__file__).resolve().parent / "lib/libuv.so.1"

# Opening it by path, and keeping its symbols local, sets it apart from any other libuv in the process.
lib: Any = ffi.dlopen(str(LIBRARY), ffi.RTLD_NOW | ffi.RTLD_LOCAL)


def error(status: int, subject: object = None) -> OSError:
    """The subclass of OSError that a negative status stands for. `subject` becomes its `filename`."""
    name = ffi.string(lib.uv_err_name(status)).decode()
    message = ffi.string(lib.uv_strerror(status)).decode()
    if name.startswith("EAI_"):
        return socket.gaierror(getattr(socket, name, socket.EAI_FAIL), message, subject)
    return OSError(-status, message, subject)


def check(status: int, subject: object = None) -> int:
    """Returns `status`, or raises its error if it is negative."""
    if status < 0:
        raise error(status, subject)
    return status
