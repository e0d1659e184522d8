"""TCP connections and servers."""

from collections.abc import Callable

from . import _address
from ._address import Address
from ._core import ClosedError, Core, c_callback, call_out, live, logger, not_callable
from ._future import Future
from ._handle import Handle
from .raw import Pointer, check, error, ffi, lib

HIGH_WATER = 1 << 16

Data = bytes | bytearray | memoryview


def frozen(data: Data) -> bytes:
    """The program may change a buffer while it is still being written."""
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


class Socket(Handle):
    def __init__(self, core: Core) -> None:
        super().__init__(core, "uv_tcp_t *", lib.uv_tcp_init)
        self._stream = ffi.cast("uv_stream_t *", self._raw)

    @property
    def address(self) -> Address:
        """The local IP address and port."""
        self._check_open()
        return _address.query(lib.uv_tcp_getsockname, self._raw)


class Connection(Socket):
    """It closes by itself once both directions have ended, or on an error, which `wait_closed` gets."""

    def __init__(self, core: Core) -> None:
        self._on_data: Callable[[bytes], object] | None = None
        self._on_end: Callable[[], object] | None = None
        self._reading = False
        self._peer_ended = False
        self._ending = False
        self._ended = False
        self._error: OSError | None = None
        self._writes: dict[Pointer, bytes] = {}
        self._drained: Future[None] | None = None
        self._gone: Future[None] = Future(core)
        super().__init__(core)

    @property
    def peer(self) -> Address:
        """The remote IP address and port."""
        self._check_open()
        return _address.query(lib.uv_tcp_getpeername, self._raw)

    @property
    def unsent(self) -> int:
        """How many written bytes the system has yet to accept."""
        self._check_open()
        return int(self._raw.write_queue_size)

    def read(self, on_data: Callable[[bytes], object], on_end: Callable[[], object] | None = None) -> None:
        """Passes on what arrives. When the peer has no more to send, calls `on_end`, or else `end`."""
        self._check_open()
        for callback in (on_data, on_end or on_data):
            if not callable(callback):
                raise not_callable(callback)
        self._on_data, self._on_end = on_data, on_end
        self.resume()

    def pause(self) -> None:
        """Stops reading, which in time makes the peer wait."""
        self._check_open()
        check(lib.uv_read_stop(self._stream))
        self._reading = False

    def resume(self) -> None:
        self._check_open()
        if self._on_data is None:
            raise RuntimeError("call read() before resume()")
        if not self._reading and not self._peer_ended:
            check(lib.uv_read_start(self._stream, _lend_buffer, _on_read))
            self._reading = True

    def write(self, data: Data) -> bool:
        """Sends `data`, queueing what must wait. False means that it is time to wait for `drain`."""
        self._check_open()
        if self._ending:
            raise ClosedError("the connection has been ended for writing")
        data = frozen(data)
        memory = ffi.from_buffer(data)
        buffer = ffi.new("uv_buf_t *", (memory, len(data)))
        sent = lib.uv_try_write(self._stream, buffer, 1)
        if sent == len(data):
            return True
        if sent >= 0:
            buffer[0] = (memory + sent, len(data) - sent)
        elif sent != lib.UV_EAGAIN:
            # Closing now would make the caller's next write raise, so that waits for the request below.
            self._error = self._error or error(sent)
        request = ffi.new("uv_write_t *")
        self._writes[request] = data  # Before the loop knows of it, in case an interrupt comes in between.
        status = lib.uv_write(request, self._stream, buffer, 1, _on_written)
        if status < 0:
            del self._writes[request]
            raise error(status)
        return self._error is None and self.unsent < HIGH_WATER

    def drain(self) -> Future[None]:
        """Done once the system has accepted all that was written; cancelled if it closes first."""
        self._check_open()
        drained = self._drained or Future(self._core)
        if self._writes:
            self._drained = drained
        else:
            drained._set_result(None)
        return drained

    def end(self) -> None:
        """Tells the peer that there is no more, once all has been sent. `close` does not wait for that."""
        self._check_open()
        if not self._ending:
            self._ending = True
            self._shutdown = ffi.new("uv_shutdown_t *")
            self._close_on_error(lib.uv_shutdown(self._shutdown, self._stream, _on_shut_down))

    def wait_closed(self) -> Future[None]:
        """Done once the connection has closed, with the OSError that closed it, if one did."""
        return self._gone

    def _close_on_error(self, status: int) -> None:
        if status < 0 and not self._closed:
            self._error = self._error or error(status)
            self._abort()

    def _received_end(self) -> None:
        self._peer_ended = True
        if self._on_end is not None:
            self._core.call(self._on_end)
        elif not self.closed:
            self.end()
        if self._ended:
            self._abort()

    def _sent_end(self, status: int) -> None:
        self._ended = True
        self._close_on_error(status)
        if self._peer_ended:
            self._abort()

    def _written(self, request: Pointer, status: int) -> None:
        del self._writes[request]
        self._close_on_error(status)
        if self._error is not None:
            self._abort()
        if self._drained is not None and not self._writes and not self._closed:
            drained, self._drained = self._drained, None
            drained._set_result(None)

    def _finish_closing(self) -> None:
        self._on_data = self._on_end = None
        if self._drained is not None:
            self._drained._set_cancelled()
        if self._error is None:
            self._gone._set_result(None)
        else:
            self._gone._set_exception(self._error)


@c_callback("uv_alloc_cb")
def _lend_buffer(handle: Pointer, _suggested_size: int, buffer: Pointer) -> None:
    # Each read is copied out before the next, so one buffer serves the whole loop.
    memory = live[handle]._core.read_buffer
    buffer[0] = (memory, len(memory))


@c_callback("uv_read_cb")
def _on_read(stream: Pointer, count: int, buffer: Pointer) -> None:
    connection = live[stream]
    if count > 0:
        call_out(connection._on_data, (ffi.unpack(buffer.base, count),))
    elif count == lib.UV_EOF:
        connection._received_end()
    else:
        connection._close_on_error(count)


@c_callback("uv_write_cb")
def _on_written(request: Pointer, status: int) -> None:
    live[request.handle]._written(request, status)


@c_callback("uv_shutdown_cb")
def _on_shut_down(request: Pointer, status: int) -> None:
    live[request.handle]._sent_end(status)


class Server(Socket):
    """A listening socket. Closing it leaves its connections open."""

    def __init__(
        self, core: Core, host: str, port: int, on_connection: Callable[[Connection], object], backlog: int
    ) -> None:
        if not callable(on_connection):
            raise not_callable(on_connection)
        _address.validate(host, port)
        address = _address.resolve(host, port)[0]
        super().__init__(core)
        self._on_connection = on_connection
        try:
            check(lib.uv_tcp_bind(self._raw, _address.as_sockaddr(address), 0), (host, port))
            check(lib.uv_listen(self._stream, backlog, _on_connection), (host, port))
        except BaseException:
            self._abort()
            raise

    def _accept(self, status: int) -> None:
        if status < 0:
            # Such as a lack of descriptors, which passes: the server must outlive it.
            logger.error("Could not accept a connection", exc_info=error(status))
            return
        connection = Connection(self._core)
        connection._close_on_error(lib.uv_accept(self._stream, connection._stream))
        if not connection.closed:
            lib.uv_tcp_nodelay(connection._raw, 1)
            call_out(self._on_connection, (connection,))


@c_callback("uv_connection_cb")
def _on_connection(stream: Pointer, status: int) -> None:
    live[stream]._accept(status)
