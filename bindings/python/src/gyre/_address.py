"""Socket addresses, between Python's form and C's."""

import operator
import socket
from collections.abc import Callable
from typing import Final

from .raw import Pointer, check, ffi, lib

Address = tuple[str, int]

LARGEST_PORT = 65535
LONGEST_NAME = 64
IPV6_FIELDS: Final = 4


def validate(host: str, port: int) -> None:
    if not host or "\0" in host:
        raise ValueError(f"expected a host name or an IP address, not {host!r}")
    if not 0 <= operator.index(port) <= LARGEST_PORT:
        raise ValueError(f"a port is from 0 to {LARGEST_PORT}, not {port!r}")


def resolve(host: str, port: int, flags: int = 0) -> list[Pointer]:
    """Blocks, unless `host` is an IP address."""
    addresses = []
    for *_, found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=flags):
        name = str(found[0]).encode()
        if len(found) == IPV6_FIELDS:
            address = ffi.new("struct sockaddr_in6 *")
            check(lib.uv_ip6_addr(name, port, address))
            address.sin6_scope_id = found[3]
        else:
            address = ffi.new("struct sockaddr_in *")
            check(lib.uv_ip4_addr(name, port, address))
        addresses.append(address)
    return addresses


def as_sockaddr(address: Pointer) -> Pointer:
    return ffi.cast("struct sockaddr *", address)


def query(get_name: Callable[..., int], handle: Pointer) -> Address:
    """`get_name` is uv_tcp_getsockname or uv_tcp_getpeername."""
    address = ffi.new("struct sockaddr_in6 *")
    check(get_name(handle, as_sockaddr(address), ffi.new("int *", ffi.sizeof(address[0]))))
    name = ffi.new("char[]", LONGEST_NAME)
    check(lib.uv_ip_name(as_sockaddr(address), name, LONGEST_NAME))
    # Both families keep the port in the same place.
    return ffi.string(name).decode(), socket.ntohs(address.sin6_port)
