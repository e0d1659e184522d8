//! Operations on any socket.

use std::ffi::c_int;
use std::os::fd::RawFd;

use libc::socklen_t;

use super::address::SocketAddress;
use super::fd::for_one_call;
use super::{cancellable, check, retry};
use crate::abi::{HandleType, Result};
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

pub fn bind(fd: RawFd, address: &SocketAddress) -> Result<()> {
    let (address, len) = address.as_c();
    // SAFETY: the address is that long.
    check(unsafe { libc::bind(fd, address, len) }).map(drop)
}

/// Succeeds also if the connection is still being made.
pub fn connect(fd: RawFd, address: &SocketAddress) -> Result<()> {
    let (address, len) = address.as_c();
    // SAFETY: the address is that long.
    match retry(|| unsafe { cancellable::connect(fd, address, len) }) {
        Err(error) if error.code() != -libc::EINPROGRESS => Err(error),
        _ => Ok(()),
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
    retry(|| unsafe { cancellable::recvmsg(fd, &mut message, libc::MSG_DONTWAIT) }).map(isize::cast_unsigned)
}

/// Writes without waiting, even to a blocking socket.
pub fn send_at_once(fd: RawFd, buffers: &[Buffer]) -> Result<usize> {
    let message = message(for_one_call(buffers));
    // SAFETY: a `Buffer` is valid memory.
    retry(|| unsafe { cancellable::sendmsg(fd, &message, libc::MSG_DONTWAIT) }).map(isize::cast_unsigned)
}

/// The header of a message in `buffers`, which are laid out like `iovec`s.
pub(super) fn message(buffers: &[Buffer]) -> libc::msghdr {
    // SAFETY: a header is numbers and pointers, for which zero is valid.
    let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
    (message.msg_iov, message.msg_iovlen) = (buffers.as_ptr().cast_mut().cast(), buffers.len() as _);
    message
}
