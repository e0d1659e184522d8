//! Calls that make descriptors. All are close-on-exec from the start, so no child can inherit one.

use std::ffi::c_int;
use std::os::fd::{OwnedFd, RawFd};
use std::ptr::null_mut;

use crate::abi::Result;
use crate::sys::fd::{closes_on_exec, owned, owned_pair};
use crate::sys::{cancellable, retry};

const NONBLOCKING_SOCKET: c_int = libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;

pub use libc::MSG_CMSG_CLOEXEC as RECEIVE_CLOSE_ON_EXEC;

/// Finishes a descriptor that came in a message. [`RECEIVE_CLOSE_ON_EXEC`] has left nothing to do.
pub fn adopt_received(fd: OwnedFd) -> OwnedFd {
    fd
}

pub fn nonblocking_socket(family: c_int, kind: c_int) -> Result<OwnedFd> {
    // SAFETY: the descriptor is new.
    let socket = unsafe { owned(libc::socket(family, kind | NONBLOCKING_SOCKET, 0)) };
    #[cfg(target_os = "freebsd")]
    let socket = socket.and_then(crate::sys::without_sigpipe);
    socket
}

/// The connection is non-blocking.
pub fn accept(listener: RawFd) -> Result<OwnedFd> {
    // SAFETY: no address is asked for, and the descriptor is new.
    unsafe { owned(retry(|| cancellable::accept4(listener, null_mut(), null_mut(), NONBLOCKING_SOCKET))?) }
}

/// The reading end, then the writing end.
pub fn pipe() -> Result<[OwnedFd; 2]> {
    // SAFETY: the call makes two new descriptors.
    unsafe { owned_pair(|ends| libc::pipe2(ends, libc::O_CLOEXEC)) }
}

pub fn nonblocking_pipe() -> Result<[OwnedFd; 2]> {
    // SAFETY: the call makes two new descriptors.
    unsafe { owned_pair(|ends| libc::pipe2(ends, libc::O_CLOEXEC | libc::O_NONBLOCK)) }
}

pub fn socket_pair(kind: c_int, protocol: c_int) -> Result<[OwnedFd; 2]> {
    // SAFETY: the call makes two new descriptors.
    unsafe { owned_pair(|ends| libc::socketpair(libc::AF_UNIX, kind | libc::SOCK_CLOEXEC, protocol, ends)) }
}

/// Makes the open descriptor `target` refer to the same file as `fd`, in one step. It stays close-on-exec or not.
pub fn duplicate_onto(fd: RawFd, target: RawFd) -> Result<()> {
    let flags = if closes_on_exec(target)? { libc::O_CLOEXEC } else { 0 };
    // SAFETY: `target` stays open, and stays its owner's to close.
    retry(|| unsafe { libc::dup3(fd, target, flags) }).map(drop)
}
