"""uvloop hands libuv an allocator that, under tracemalloc, takes the interpreter's lock.
Run: python -X tracemalloc uvloop_tracemalloc.py"""

import asyncio
import socket
import tracemalloc

import uvloop


async def main():
    loop = asyncio.get_running_loop()
    # uvloop answers getaddrinfo for a number itself, but gives this one to the pool.
    flags = socket.NI_NUMERICHOST | socket.NI_NUMERICSERV
    names = await asyncio.gather(*(loop.getnameinfo(("127.0.0.1", port), flags) for port in range(1, 201)))
    assert names == [("127.0.0.1", str(port)) for port in range(1, 201)], names
    print("ok the pool starts and answers while allocations are traced")


assert tracemalloc.is_tracing()
uvloop.run(main())
