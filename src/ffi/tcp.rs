use std::ffi::{c_int, c_uint};

use super::convert::{nullable, object, status, vacant};
use super::layout::layout;
use super::socket::store_address;
use crate::abi::*;
use crate::platform::{KeepAlive, Tcp, TcpHandle};
use crate::raw::Ptr;
use crate::sys::address::SocketAddress;

layout!(uv_tcp_t => Tcp { write_queue_size: stream.write_queue_size,
    #[cfg(windows)]
    reqs_pending: stream.accepts_pending,
});

/// Prepares a TCP handle that has no socket yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_init(r#loop: *mut uv_loop_t, tcp: *mut uv_tcp_t) -> c_int {
    unsafe { uv_tcp_init_ex(r#loop, tcp, AF_UNSPEC as c_uint) }
}

/// Prepares a TCP handle, with a socket if `flags` is `AF_INET` or `AF_INET6`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_init_ex(r#loop: *mut uv_loop_t, tcp: *mut uv_tcp_t, flags: c_uint) -> c_int {
    status(|| unsafe { Ptr::<Tcp>::init(object(r#loop), vacant(tcp)?, flags.cast_signed()) })
}

/// Takes over an existing socket, which becomes non-blocking.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_open(tcp: *mut uv_tcp_t, socket: uv_os_sock_t) -> c_int {
    status(|| unsafe { object(tcp) }.open(socket))
}

/// Sets `TCP_NODELAY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_nodelay(tcp: *mut uv_tcp_t, enable: c_int) -> c_int {
    status(|| unsafe { object(tcp) }.set_no_delay(enable != 0))
}

/// Probes a connection that has been idle for `delay` seconds, ten times at one-second intervals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_keepalive(tcp: *mut uv_tcp_t, enable: c_int, delay: c_uint) -> c_int {
    status(|| unsafe { object(tcp) }.set_keep_alive((enable != 0).then_some(KeepAlive::after(delay))))
}

/// As `uv_tcp_keepalive`, with the interval and the number of probes given too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_keepalive_ex(
    tcp: *mut uv_tcp_t,
    enable: c_int,
    idle: c_uint,
    interval: c_uint,
    probes: c_uint,
) -> c_int {
    status(|| {
        unsafe { object(tcp) }.set_keep_alive((enable != 0).then_some(KeepAlive { idle, interval, probes }))
    })
}

/// Tunes accepting on Windows. Here, as in libuv, it has no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_simultaneous_accepts(tcp: *mut uv_tcp_t, enable: c_int) -> c_int {
    status(|| unsafe { nullable(tcp) }.map_or(Ok(()), |tcp| tcp.set_simultaneous_accepts(enable != 0)))
}

/// Binds, with `uv_tcp_flags`. `UV_EADDRINUSE` comes from the `uv_listen` or connect that follows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_bind(tcp: *mut uv_tcp_t, address: *const sockaddr, flags: c_uint) -> c_int {
    status(|| unsafe { object(tcp).bind(&SocketAddress::from_internet(address)?, flags) })
}

/// Starts connecting.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_tcp_connect(
    req: *mut uv_connect_t,
    tcp: *mut uv_tcp_t,
    address: *const sockaddr,
    cb: uv_connect_cb,
) -> c_int {
    status(|| unsafe { object(tcp).connect(vacant(req)?, SocketAddress::from_internet(address)?, cb) })
}

/// The local address. `*len` is the room at `name`, and becomes the address's length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_getsockname(
    tcp: *const uv_tcp_t,
    name: *mut sockaddr,
    len: *mut c_int,
) -> c_int {
    status(|| unsafe { store_address(object(tcp).local_address()?, name, len) })
}

/// The peer's address, in the manner of `uv_tcp_getsockname`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_getpeername(
    tcp: *const uv_tcp_t,
    name: *mut sockaddr,
    len: *mut c_int,
) -> c_int {
    status(|| unsafe { store_address(object(tcp).peer_address()?, name, len) })
}

/// As `uv_close`, but resets the connection. `UV_EINVAL` while a shutdown is under way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_close_reset(tcp: *mut uv_tcp_t, cb: uv_close_cb) -> c_int {
    status(|| unsafe { object(tcp) }.close_with_reset(cb))
}
