"""Exercises asyncio on uvloop: sockets, pipes, subprocesses, signals, threads and fork.
Run: python uvloop_app.py"""

import asyncio
import os
import signal
import socket
import tempfile
import threading
from asyncio.subprocess import PIPE

import uvloop

HOST = "127.0.0.1"
BLOB = os.urandom(4 << 20)
CHECKS = []


def check(body):
    CHECKS.append(body)
    return body


def eq(got, want):
    if got != want:
        raise AssertionError(f"got {got!r:.200}, want {want!r:.200}")


async def echo(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
        await writer.drain()
    writer.close()


async def round_trip(connection, data):
    reader, writer = await connection
    writer.write(data)
    writer.write_eof()
    eq(await reader.read(), data)
    writer.close()


@check
async def tcp_echo(loop):
    async with await asyncio.start_server(echo, HOST, 0) as server:
        address = server.sockets[0].getsockname()
        await asyncio.gather(
            *(round_trip(asyncio.open_connection(*address), BLOB[: i << 15]) for i in range(50))
        )


@check
async def unix_echo(loop):
    with tempfile.TemporaryDirectory() as directory:
        async with await asyncio.start_unix_server(echo, f"{directory}/s"):
            await round_trip(asyncio.open_unix_connection(f"{directory}/s"), BLOB)


@check
async def backpressure(loop):
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    _, writer = await asyncio.open_connection(sock=ours)
    writer.write(BLOB)
    await asyncio.sleep(0.05)
    eq(0 < writer.transport.get_write_buffer_size() < len(BLOB), True)
    received = bytearray()
    while len(received) < len(BLOB):
        received += await loop.sock_recv(theirs, 1 << 20)
    await writer.drain()
    eq((received, writer.transport.get_write_buffer_size()), (BLOB, 0))
    writer.close()
    theirs.close()


@check
async def udp(loop):
    inbox = asyncio.Queue()

    class Collect(asyncio.DatagramProtocol):
        def datagram_received(self, data, sender):
            inbox.put_nowait((data, sender))

    server, _ = await loop.create_datagram_endpoint(Collect, local_addr=(HOST, 0))
    client, _ = await loop.create_datagram_endpoint(Collect, remote_addr=server.get_extra_info("sockname"))
    for size in (1, 1400, 60000):
        client.sendto(BLOB[:size])
        eq(await inbox.get(), (BLOB[:size], client.get_extra_info("sockname")))
    client.close()
    server.close()


@check
async def write_pipe_sees_reader_leave(loop):
    lost = loop.create_future()

    class Watch(asyncio.Protocol):
        def connection_lost(self, error):
            lost.set_result(None)

    read_end, write_end = os.pipe()
    await loop.connect_write_pipe(Watch, os.fdopen(write_end, "wb", 0))
    await asyncio.sleep(0.02)
    eq(lost.done(), False)
    os.close(read_end)
    await lost


@check
async def reader_on_reused_descriptor(loop):
    for _ in range(20):
        ours, theirs = socket.socketpair()
        with ours, theirs, ours.dup():
            ready = asyncio.Event()
            loop.add_reader(ours, ready.set)
            theirs.send(b"x")
            await ready.wait()
            loop.remove_reader(ours)


@check
async def subprocess(loop):
    cat = await asyncio.create_subprocess_exec("cat", stdin=PIPE, stdout=PIPE)
    eq(((await cat.communicate(BLOB))[0], cat.returncode), (BLOB, 0))
    idle = await asyncio.create_subprocess_exec("sleep", "30")
    idle.terminate()
    eq(await idle.wait(), -signal.SIGTERM)


@check
async def preexec_fn_runs_in_child(loop):
    before = os.umask(0o022)
    child = await asyncio.create_subprocess_shell("umask", stdout=PIPE, preexec_fn=lambda: os.umask(0o057))
    eq(((await child.communicate())[0], os.umask(before)), (b"0057\n", 0o022))


@check
async def signals(loop):
    caught = asyncio.Event()
    loop.add_signal_handler(signal.SIGUSR1, caught.set)
    os.kill(os.getpid(), signal.SIGUSR1)
    await caught.wait()
    loop.remove_signal_handler(signal.SIGUSR1)


@check
async def timers(loop):
    fired = []
    for delay in (0.15, 0.05, 0.1):
        loop.call_later(delay, fired.append, delay)
    loop.call_later(0.02, fired.append, "cancelled").cancel()
    loop.call_soon(fired.append, 0)
    await asyncio.sleep(0.2)
    eq(fired, [0, 0.05, 0.1, 0.15])


@check
async def resolver(loop):
    query = {"family": socket.AF_INET, "type": socket.SOCK_STREAM}
    eq({a[4] for a in await loop.getaddrinfo("localhost", 80, **query)}, {(HOST, 80)})
    eq(await loop.getnameinfo((HOST, 80), socket.NI_NUMERICHOST | socket.NI_NUMERICSERV), (HOST, "80"))


@check
async def loops_in_threads(loop):
    woken = asyncio.Queue()

    def run():
        run_check(unix_echo)
        loop.call_soon_threadsafe(woken.put_nowait, None)

    threads = [threading.Thread(target=run) for _ in range(4)]
    for thread in threads:
        thread.start()
    for _ in threads:
        await woken.get()
    for thread in threads:
        thread.join()


def run_check(body):
    loop = uvloop.new_event_loop()
    try:
        loop.run_until_complete(asyncio.wait_for(body(loop), 10))
    finally:
        loop.close()


signal.alarm(19)
for body in CHECKS:
    run_check(body)
    print("ok", body.__name__, flush=True)

# A pre-forking server: the child needs a working thread pool after the parent has used its own.
if (pid := os.fork()) == 0:
    signal.alarm(10)
    run_check(resolver)
    run_check(tcp_echo)
    os._exit(0)
eq(os.waitpid(pid, 0)[1], 0)
print("ok new_loop_after_fork")
