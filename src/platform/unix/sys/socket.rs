//! Operations on any socket.

use std::ffi::c_int;
use std::os::fd::RawFd;

use libc::socklen_t;

use super::address::{Address, LocalAddress, SocketAddress};
use super::fd::{for_one_call, write_error};
pub use super::lift_send_limits;
use super::thread::uncancellable;
use super::{BALANCE_PORT, DONT_WAIT, cancellable, check, retry};
use crate::abi::{Error, HandleType, Result};
use crate::raw::Buffer;

pub fn set_option<T>(fd: RawFd, level: c_int, option: c_int, value: T) -> Result<()> {
    // SAFETY: the pointer and length are those of `value`.
    check(unsafe {
        libc::setsockopt(fd, level, option, (&raw const value).cast(), size_of::<T>() as socklen_t)
    })
    .map(drop)
}

pub fn option(fd: RawFd, level: c_int, option: c_int) -> Result<c_int> {
    let (mut value, mut len): (c_int, _) = (0, size_of::<c_int>() as socklen_t);
    // SAFETY: the pointer and length are those of `value`.
    check(unsafe { libc::getsockopt(fd, level, option, (&raw mut value).cast(), &mut len) }).map(|_| value)
}

pub fn bind<const SPARE: usize>(fd: RawFd, address: &Address<SPARE>) -> Result<()> {
    let (address, len) = address.as_c();
    // SAFETY: the address is that long.
    check(unsafe { libc::bind(fd, address, len) }).map(drop)
}

/// Succeeds also if the connection is still being made.
pub fn connect<const SPARE: usize>(fd: RawFd, address: &Address<SPARE>) -> Result<()> {
    let (address, len) = address.as_c();
    // SAFETY: the address is that long.
    match retry(|| unsafe { cancellable::connect(fd, address, len) }) {
        Err(error) if error.code() != -libc::EINPROGRESS => Err(error),
        _ => Ok(()),
    }
}

/// Takes a datagram socket's peer away.
pub fn disconnect(fd: RawFd) -> Result<()> {
    match connect(fd, &SocketAddress::unspecified(libc::AF_UNSPEC)) {
        // The BSDs disconnect first, and then refuse the address.
        Err(Error::EINVAL | Error::EAFNOSUPPORT) if peer_address(fd).is_err() => Ok(()),
        result => result,
    }
}

/// Shares out the port's connections or datagrams among all the sockets that bind it this way.
pub fn balance_port(fd: RawFd) -> Result<()> {
    set_option(fd, libc::SOL_SOCKET, BALANCE_PORT.ok_or(Error::ENOTSUP)?, 1)
}

/// Has closing the socket reset its connection.
pub fn reset_on_close(fd: RawFd) -> Result<()> {
    match set_option(fd, libc::SOL_SOCKET, libc::SO_LINGER, libc::linger { l_onoff: 1, l_linger: 0 }) {
        // macOS takes no option once both directions are shut down, when there is nothing left to reset.
        Err(Error::EINVAL) => Ok(()),
        result => result,
    }
}

pub fn listen(fd: RawFd, backlog: c_int) -> Result<()> {
    // SAFETY: it takes no pointer.
    check(unsafe { libc::listen(fd, backlog) }).map(drop)
}

pub fn shut_down_writing(fd: RawFd) -> Result<()> {
    // SAFETY: it takes no pointer.
    check(unsafe { libc::shutdown(fd, libc::SHUT_WR) }).map(drop)
}

pub fn local_address(fd: RawFd) -> Result<SocketAddress> {
    // SAFETY: `filled_by` passes a buffer and its length.
    SocketAddress::filled_by(|address, len| unsafe { libc::getsockname(fd, address, len) })
}

pub fn peer_address(fd: RawFd) -> Result<SocketAddress> {
    // SAFETY: `filled_by` passes a buffer and its length.
    SocketAddress::filled_by(|address, len| unsafe { libc::getpeername(fd, address, len) })
}

/// As [`local_address`], with room for a long path.
pub fn pipe_address(fd: RawFd) -> Result<LocalAddress> {
    // SAFETY: `filled_by` passes a buffer and its length.
    LocalAddress::filled_by(|address, len| unsafe { libc::getsockname(fd, address, len) })
}

pub fn pipe_peer_address(fd: RawFd) -> Result<LocalAddress> {
    // SAFETY: `filled_by` passes a buffer and its length.
    LocalAddress::filled_by(|address, len| unsafe { libc::getpeername(fd, address, len) })
}

/// The kind of handle that could take over the socket.
pub fn handle_type(fd: RawFd) -> HandleType {
    let family = local_address(fd).map(|address| address.family());
    match (option(fd, libc::SOL_SOCKET, libc::SO_TYPE), family) {
        (Ok(libc::SOCK_STREAM), Ok(libc::AF_UNIX)) => HandleType::UV_NAMED_PIPE,
        (Ok(libc::SOCK_STREAM), Ok(libc::AF_INET | libc::AF_INET6)) => HandleType::UV_TCP,
        (Ok(libc::SOCK_DGRAM), Ok(libc::AF_INET | libc::AF_INET6)) => HandleType::UV_UDP,
        _ => HandleType::UV_UNKNOWN_HANDLE,
    }
}

/// Reads without waiting, even from a blocking socket.
pub fn receive_at_once(fd: RawFd, buffer: &Buffer) -> Result<usize> {
    let mut message = message(std::slice::from_ref(buffer));
    // SAFETY: a `Buffer` is valid memory.
    retry(|| unsafe { cancellable::recvmsg(fd, &mut message, DONT_WAIT) }).map(isize::cast_unsigned)
}

/// Writes without waiting, even to a blocking socket.
pub fn send_at_once(fd: RawFd, buffers: &[Buffer]) -> Result<usize> {
    let message = message(for_one_call(buffers));
    // SAFETY: a `Buffer` is valid memory.
    retry(|| unsafe { cancellable::sendmsg(fd, &message, DONT_WAIT) })
        .map(isize::cast_unsigned)
        .map_err(write_error)
}

/// Never waits, never raises `SIGPIPE`, and is no place for `pthread_cancel` to end a thread that holds a lock.
pub fn send_without_signal(fd: RawFd, bytes: &[u8]) -> Result<usize> {
    // SAFETY: the pointer and length are those of `bytes`.
    let send =
        || unsafe { libc::send(fd, bytes.as_ptr().cast(), bytes.len(), DONT_WAIT | libc::MSG_NOSIGNAL) };
    uncancellable(|| retry(send)).map(isize::cast_unsigned).map_err(write_error)
}

/// The header of a message in `buffers`, which are laid out like `iovec`s.
pub(in crate::platform) fn message(buffers: &[Buffer]) -> libc::msghdr {
    // SAFETY: a header is numbers and pointers, for which zero is valid.
    let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
    (message.msg_iov, message.msg_iovlen) = (buffers.as_ptr().cast_mut().cast(), buffers.len() as _);
    message
}
