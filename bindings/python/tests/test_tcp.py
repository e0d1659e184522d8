import errno
import gc
import random
import socket
import struct

import pytest

import gyre


@pytest.fixture
def pair(loop):
    """A connection, and a blocking socket at its other end."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connection = loop.run(loop.connect(*listener.getsockname()))
        peer, _ = listener.accept()
    with peer:
        yield connection, peer


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_echo(loop, host):
    try:
        server = loop.listen(host, 0, lambda connection: connection.read(connection.write))
    except OSError as error:
        if host == "::1" and error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
            pytest.skip("no IPv6 loopback")
        raise
    data = random.Random(1).randbytes(8 << 20)
    received = bytearray()
    client = loop.run(loop.connect(host, server.address[1]))
    assert client.peer == server.address
    client.read(received.extend)
    client.write(data)
    client.end()
    gc.collect()
    loop.run(client.wait_closed())
    assert received == data
    server.close()
    loop.run()


def test_a_reply_can_follow_the_peers_end(loop, pair):
    connection, peer = pair
    request = bytearray()
    connection.read(request.extend, lambda: (connection.write(request.upper()), connection.end()))
    peer.sendall(b"hello")
    peer.shutdown(socket.SHUT_WR)
    loop.run()
    assert connection.closed
    assert peer.recv(100, socket.MSG_WAITALL) == b"HELLO"


def test_write_asks_for_a_pause_until_the_peer_reads(loop, pair, elsewhere):
    connection, peer = pair
    chunk = bytearray(b"x" * 10_000)
    total = len(chunk)
    while connection.write(chunk):
        total += len(chunk)
    chunk[:] = bytes(len(chunk))
    drained = connection.drain()
    assert connection.unsent >= 1 << 16
    assert not drained.done()
    received = elsewhere(peer.recv, total, socket.MSG_WAITALL)
    loop.run(drained)
    assert connection.unsent == 0
    assert connection.drain().done()
    assert received.result() == b"x" * total


def test_a_paused_connection_delivers_nothing(loop, pair):
    connection, peer = pair
    received = bytearray()
    connection.read(received.extend)
    connection.pause()
    peer.sendall(b"held")
    peer.close()
    loop.call_later(0.02, loop.stop)
    loop.run()
    assert not received
    connection.resume()
    loop.run()
    assert received == b"held"


def test_a_reset_while_reading_closes_with_the_error(loop, pair):
    connection, peer = pair
    connection.read(print)
    reset(peer)
    with pytest.raises(ConnectionResetError):
        loop.run(connection.wait_closed())
    with pytest.raises(gyre.ClosedError):
        connection.write(b"x")


def test_a_reset_does_not_raise_in_the_middle_of_writing(loop, pair):
    connection, peer = pair
    reset(peer)
    while connection.write(b"x"):
        pass
    assert not connection.write(b"more")
    drained = connection.drain()
    with pytest.raises(ConnectionResetError):
        loop.run(connection.wait_closed())
    assert drained.cancelled()


class InterruptedAfter:
    """The library, with Ctrl-C arriving during one of its functions."""

    def __init__(self, name):
        self.name = name

    def __getattr__(self, name):
        def interrupted(*args):
            getattr(gyre.raw.lib, name)(*args)
            raise KeyboardInterrupt

        return interrupted if name == self.name else getattr(gyre.raw.lib, name)


def test_an_interrupted_write_keeps_its_memory(loop, pair, elsewhere, monkeypatch):
    connection, peer = pair
    size = 32 << 20
    monkeypatch.setattr(gyre._tcp, "lib", InterruptedAfter("uv_write"))
    with pytest.raises(KeyboardInterrupt):
        connection.write(b"x" * size)
    gc.collect()
    received = elsewhere(peer.recv, size, socket.MSG_WAITALL)
    loop.run()
    connection.close()
    assert received.result() == b"x" * size


def test_a_loop_closes_after_an_interrupt_left_a_handle_half_made(loop, monkeypatch):
    monkeypatch.setattr(gyre._tcp, "lib", InterruptedAfter("uv_tcp_init"))
    with pytest.raises(KeyboardInterrupt):
        loop.listen("127.0.0.1", 0, print)
    loop.close()
    assert not gyre._core.live


def test_waiting_for_a_connection_that_is_not_being_read_says_what_happened(loop, pair):
    connection, _ = pair
    with pytest.raises(gyre.InvalidStateError, match="ran out of work"):
        loop.run(connection.wait_closed())


def test_writing_after_the_end_is_refused(pair):
    connection, _ = pair
    connection.end()
    with pytest.raises(gyre.ClosedError):
        connection.write(b"x")


def test_a_refused_connection(loop):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionRefusedError):
            loop.run(loop.connect(*unlistening.getsockname()))


def test_a_failed_lookup(loop, monkeypatch):
    def no_such_host(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "no such host")

    server = loop.listen("127.0.0.1", 0, print)
    monkeypatch.setattr(socket, "getaddrinfo", no_such_host)
    with pytest.raises(socket.gaierror):
        loop.run(loop.connect("localhost", server.address[1]))


def test_the_next_address_is_tried(loop, monkeypatch):
    server = loop.listen("127.0.0.1", 0, gyre.Connection.close)
    port = server.address[1]
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.2", port))
        answers = [(socket.AF_INET, 0, 0, "", (host, port)) for host in ("127.0.0.2", "127.0.0.1")]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)
        assert loop.run(loop.connect("localhost", port)).address[0] == "127.0.0.1"


def test_a_cancelled_connect_leaves_nothing_running(loop):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [loop.connect(host, listener.getsockname()[1]) for host in ("127.0.0.1", "localhost")]
        assert all(attempt.cancel() for attempt in attempts)
        loop.run()
    assert not any(isinstance(owner, gyre.Connection) for owner in gyre._core.live.values())


def test_a_port_in_use(loop):
    with loop.listen("127.0.0.1", 0, print) as server, pytest.raises(OSError) as caught:
        loop.listen(*server.address, print)
    assert caught.value.errno == errno.EADDRINUSE
    loop.run()
