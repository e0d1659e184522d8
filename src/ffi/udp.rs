use std::ffi::{c_char, c_int, c_uint};

use super::convert::{c_str, number, object, status, to_write, vacant};
use super::layout::layout;
use super::socket::store_address;
use crate::abi::*;
use crate::platform::{Datagram, SendRequest, Udp, UdpHandle, UdpOptions, UdpReceiver, UdpSender};
use crate::raw::Ptr;
use crate::sys::address::SocketAddress;

layout!(uv_udp_t => Udp {
    send_queue_size: queued_bytes,
    send_queue_count: queued_requests,
    #[cfg(unix)]
    alloc_cb: allocate,
    #[cfg(unix)]
    recv_cb: on_received,
    #[cfg(unix)]
    io_watcher.fd: watcher.fd,
});
layout!(uv_udp_send_t => SendRequest { handle: udp, cb: on_sent });

unsafe fn datagram<'a>(bufs: *const uv_buf_t, nbufs: c_uint, addr: *const sockaddr) -> Result<Datagram<'a>> {
    let destination =
        (!addr.is_null()).then(|| unsafe { SocketAddress::from_any_family(addr) }).transpose()?;
    Ok(Datagram { buffers: unsafe { to_write(bufs, nbufs) }?, destination })
}

/// Prepares a handle whose socket is made when it is first needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_init(r#loop: *mut uv_loop_t, udp: *mut uv_udp_t) -> c_int {
    unsafe { uv_udp_init_ex(r#loop, udp, 0) }
}

/// `flags` may hold `UV_UDP_RECVMMSG`, and `AF_INET` or `AF_INET6` to make the socket now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_init_ex(r#loop: *mut uv_loop_t, udp: *mut uv_udp_t, flags: c_uint) -> c_int {
    status(|| unsafe { Ptr::<Udp>::init(object(r#loop), vacant(udp)?, flags) })
}

/// `uv_udp_open_ex` with `UV_UDP_REUSEADDR`, or on Windows with no flags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_open(udp: *mut uv_udp_t, sock: uv_os_sock_t) -> c_int {
    unsafe { uv_udp_open_ex(udp, sock, Ptr::<Udp>::OPEN_FLAGS) }
}

/// Takes over any datagram socket. `flags` may hold `UV_UDP_REUSEADDR` and `UV_UDP_REUSEPORT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_open_ex(udp: *mut uv_udp_t, sock: uv_os_sock_t, flags: c_uint) -> c_int {
    status(|| unsafe { object(udp) }.open(sock, flags))
}

/// `flags` may hold `UV_UDP_IPV6ONLY`, `UV_UDP_REUSEADDR`, `UV_UDP_REUSEPORT` and `UV_UDP_LINUX_RECVERR`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_bind(udp: *mut uv_udp_t, addr: *const sockaddr, flags: c_uint) -> c_int {
    status(|| unsafe { object(udp).bind(&SocketAddress::from_internet(addr)?, flags) })
}

/// Makes `addr` the only peer, or disconnects if it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_udp_connect(udp: *mut uv_udp_t, addr: *const sockaddr) -> c_int {
    let udp = unsafe { object(udp) };
    status(|| {
        if addr.is_null() {
            udp.disconnect()
        } else {
            udp.connect(&unsafe { SocketAddress::from_any_family(addr) }?)
        }
    })
}

/// The peer's address. `*namelen` is the capacity, and becomes the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_getpeername(
    udp: *const uv_udp_t,
    name: *mut sockaddr,
    namelen: *mut c_int,
) -> c_int {
    status(|| unsafe { store_address(object(udp).peer_address()?, name, namelen) })
}

/// The socket's own address. `*namelen` is the capacity, and becomes the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_getsockname(
    udp: *const uv_udp_t,
    name: *mut sockaddr,
    namelen: *mut c_int,
) -> c_int {
    status(|| unsafe { store_address(object(udp).local_address()?, name, namelen) })
}

/// Joins or leaves a multicast group. `interface_addr` is an IPv4 address, "::%name", or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_set_membership(
    udp: *mut uv_udp_t,
    multicast_addr: *const c_char,
    interface_addr: *const c_char,
    membership: uv_membership,
) -> c_int {
    status(|| unsafe {
        let group = c_str(multicast_addr).ok_or(Error::EINVAL)?;
        object(udp).set_membership(group, c_str(interface_addr), None, membership)
    })
}

/// As `uv_udp_set_membership`, but only for what `source_addr` sends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_set_source_membership(
    udp: *mut uv_udp_t,
    multicast_addr: *const c_char,
    interface_addr: *const c_char,
    source_addr: *const c_char,
    membership: uv_membership,
) -> c_int {
    status(|| unsafe {
        let (group, source) = c_str(multicast_addr).zip(c_str(source_addr)).ok_or(Error::EINVAL)?;
        object(udp).set_membership(group, c_str(interface_addr), Some(source), membership)
    })
}

/// Whether members on this host hear what the socket multicasts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_set_multicast_loop(udp: *mut uv_udp_t, on: c_int) -> c_int {
    status(|| unsafe { object(udp) }.set_multicast_loop(on))
}

/// How many hops a multicast datagram may make, from 0 to 255.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_set_multicast_ttl(udp: *mut uv_udp_t, ttl: c_int) -> c_int {
    status(|| unsafe { object(udp) }.set_multicast_ttl(ttl))
}

/// Where multicast datagrams leave: an IPv4 address, "::%name", or NULL for the system's choice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_set_multicast_interface(
    udp: *mut uv_udp_t,
    interface_addr: *const c_char,
) -> c_int {
    status(|| unsafe { object(udp).set_multicast_interface(c_str(interface_addr)) })
}

/// Whether the socket may send to broadcast addresses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_set_broadcast(udp: *mut uv_udp_t, on: c_int) -> c_int {
    status(|| unsafe { object(udp) }.set_broadcast(on))
}

/// How many hops a datagram may make, from 1 to 255.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_set_ttl(udp: *mut uv_udp_t, ttl: c_int) -> c_int {
    status(|| unsafe { object(udp) }.set_ttl(ttl))
}

/// Sends `bufs` as one datagram; their bytes must last until `cb`. `addr` is NULL when connected.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_udp_send(
    req: *mut uv_udp_send_t,
    udp: *mut uv_udp_t,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
    addr: *const sockaddr,
    cb: uv_udp_send_cb,
) -> c_int {
    status(|| unsafe { object(udp).send(vacant(req)?, &datagram(bufs, nbufs, addr)?, cb) })
}

/// Sends one datagram now and returns its length, or gives `UV_EAGAIN`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_udp_try_send(
    udp: *mut uv_udp_t,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
    addr: *const sockaddr,
) -> c_int {
    number(|| unsafe { object(udp).try_send(&datagram(bufs, nbufs, addr)?) }.map(|length| length as c_int))
}

/// Sends up to `count` datagrams now, from a handle that has its socket, and returns how many. `flags`
/// must be zero.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_udp_try_send2(
    udp: *mut uv_udp_t,
    count: c_uint,
    bufs: *mut *mut uv_buf_t,
    nbufs: *mut c_uint,
    addrs: *mut *mut sockaddr,
    flags: c_uint,
) -> c_int {
    let datagram_at = |index| unsafe {
        // Here alone, libuv takes `AF_UNSPEC` for no address.
        let addr = *addrs.add(index);
        let unspecified = addr.as_ref().is_some_and(|addr| c_int::from(addr.sa_family) == AF_UNSPEC);
        datagram(*bufs.add(index), *nbufs.add(index), if unspecified { std::ptr::null() } else { addr })
    };
    number(|| {
        unsafe { object(udp) }.try_send_many(count as usize, datagram_at, flags).map(|sent| sent as c_int)
    })
}

/// Calls `recv_cb` for each datagram, and with no length and no sender to return an unused buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_recv_start(
    udp: *mut uv_udp_t,
    alloc_cb: uv_alloc_cb,
    recv_cb: uv_udp_recv_cb,
) -> c_int {
    status(|| unsafe { object(udp) }.start_receiving(alloc_cb, recv_cb))
}

/// 1 if the handle receives in batches, one datagram for each 64 KiB of the buffer; otherwise 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_using_recvmmsg(udp: *const uv_udp_t) -> c_int {
    unsafe { object(udp) }.receives_batches().into()
}

/// Stops receiving. The rest of a batch is dropped, and its buffer is the caller's again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_recv_stop(udp: *mut uv_udp_t) -> c_int {
    unsafe { object(udp) }.stop_receiving();
    0
}

/// Reads `udp->send_queue_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_get_send_queue_size(udp: *const uv_udp_t) -> usize {
    unsafe { object(udp) }.queued_bytes.get()
}

/// Reads `udp->send_queue_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_get_send_queue_count(udp: *const uv_udp_t) -> usize {
    unsafe { object(udp) }.queued_requests.get()
}
