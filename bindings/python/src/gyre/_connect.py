"""Making a TCP connection: look the host up, then try its addresses in turn."""

import socket
from functools import partial

from . import _address
from ._core import Core, Resource, c_callback, live
from ._future import Future
from ._tcp import Connection
from ._work import Job
from .raw import Pointer, error, ffi, lib


class Connector(Resource):
    def __init__(self, core: Core, host: str, port: int) -> None:
        core.check_caller()
        _address.validate(host, port)
        self._core = core
        self._target = (host, port)
        self._connection: Connection | None = None
        self._raw = ffi.new("uv_connect_t *")
        self.future: Future[Connection] = Future(core)
        self.future._stop_operation = self._cancel
        try:
            self._addresses = _address.resolve(host, port, socket.AI_NUMERICHOST)
        except socket.gaierror:
            live[self._raw] = self
            Job(core, partial(_address.resolve, host, port)).future.add_done_callback(self._resolved)
        else:
            self._try_next()

    def _resolved(self, lookup: Future[list[Pointer]]) -> None:
        del live[self._raw]
        failure = lookup.exception()
        if self.future.done():
            return
        if failure is None:
            self._addresses = lookup.result()
            self._try_next()
        else:
            self.future._set_exception(failure)

    def _try_next(self) -> None:
        address = self._addresses.pop(0)
        self._connection = connection = Connection(self._core)
        live[self._raw] = self
        status = lib.uv_tcp_connect(self._raw, connection._raw, _address.as_sockaddr(address), _on_connected)
        if status < 0:
            self._connected(status)

    def _connected(self, status: int) -> None:
        del live[self._raw]
        connection, self._connection = self._connection, None
        if connection is None or self.future.done():
            return
        if status == 0:
            lib.uv_tcp_nodelay(connection._raw, 1)
            self.future._set_result(connection)
            return
        connection._abort()
        if self._addresses:
            self._try_next()
        else:
            self.future._set_exception(error(status, self._target))

    def _cancel(self) -> bool:
        if self._connection is not None:
            self._connection._abort()
        return True

    def _abort(self) -> None:
        self.future._set_cancelled()


@c_callback("uv_connect_cb")
def _on_connected(request: Pointer, status: int) -> None:
    live[request]._connected(status)
