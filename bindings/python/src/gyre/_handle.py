"""What handles have in common."""

from collections.abc import Callable
from typing import Self

from ._core import ClosedError, Core, Resource, c_callback, live
from .raw import Pointer, error, ffi, lib


@c_callback("uv_close_cb")
def _on_closed(pointer: Pointer) -> None:
    live.pop(pointer)._finish_closing()


def as_handle(pointer: Pointer) -> Pointer:
    return ffi.cast("uv_handle_t *", pointer)


class Handle(Resource):
    """It stays open until it or its loop is closed, whether or not the program keeps a reference."""

    def __init__(self, core: Core, c_type: str, init: Callable[..., int], *args: object) -> None:
        core.check_caller()
        self._core = core
        self._raw = ffi.new(c_type)
        self._closed = True
        live[self._raw] = self
        status = init(core.raw, self._raw, *args)
        if status < 0:
            del live[self._raw]
            raise error(status)
        self._closed = False

    @property
    def closed(self) -> bool:
        return self._closed or self._core.closed

    def close(self) -> None:
        """Closes it, unless it is closed already."""
        if not self.closed:
            self._core.check_caller()
            self._abort()

    def ref(self) -> None:
        """Lets it keep `Loop.run` from returning, as it does at first."""
        self._check_open()
        lib.uv_ref(as_handle(self._raw))

    def unref(self) -> None:
        """Lets `Loop.run` return while it is still open."""
        self._check_open()
        lib.uv_unref(as_handle(self._raw))

    def __enter__(self) -> Self:
        self._check_open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        self._core.check_caller()
        if self._closed:
            raise ClosedError(f"the {type(self).__name__.lower()} is closed")

    def _abort(self) -> None:
        if not self._closed:
            self._closed = True
            lib.uv_close(as_handle(self._raw), _on_closed)

    def _finish_closing(self) -> None:
        """Called once the library has let go of the handle."""
