//! Calls that make descriptors. macOS cannot make them close-on-exec from the start, so that is a second step.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::ptr::null_mut;

use crate::abi::Result;
use crate::sys::fd::{closes_on_exec, owned, owned_pair, set_nonblocking};
use crate::sys::socket::set_option;
use crate::sys::{cancellable, check, retry, without_sigpipe};

/// There is no `MSG_CMSG_CLOEXEC`, so [`adopt_received`] does its work.
pub const RECEIVE_CLOSE_ON_EXEC: c_int = 0;

fn set_close_on_exec(fd: RawFd) -> Result<()> {
    // SAFETY: F_SETFD takes an integer.
    check(unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) }).map(drop)
}

fn close_on_exec(ends: [OwnedFd; 2]) -> Result<[OwnedFd; 2]> {
    ends.iter().try_for_each(|end| set_close_on_exec(end.as_raw_fd())).map(|()| ends)
}

fn prepare_socket(socket: OwnedFd) -> Result<OwnedFd> {
    set_close_on_exec(socket.as_raw_fd())?;
    set_nonblocking(socket.as_raw_fd(), true).map(|()| socket)
}

pub fn adopt_received(fd: OwnedFd) -> OwnedFd {
    // It fails only for a descriptor that is not open.
    _ = set_close_on_exec(fd.as_raw_fd());
    fd
}

pub fn nonblocking_socket(family: c_int, kind: c_int) -> Result<OwnedFd> {
    // SAFETY: the descriptor is new.
    let socket = prepare_socket(unsafe { owned(libc::socket(family, kind, 0)) }?)?;
    if kind == libc::SOCK_STREAM && family != libc::AF_UNIX {
        // Urgent data that is kept apart makes a socket readable for ever, with nothing to read.
        // Accepted connections inherit the option.
        set_option(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_OOBINLINE, 1)?;
    }
    without_sigpipe(socket)
}

/// The connection is non-blocking.
pub fn accept(listener: RawFd) -> Result<OwnedFd> {
    // SAFETY: no address is asked for, and the descriptor is new.
    prepare_socket(unsafe { owned(retry(|| cancellable::accept(listener, null_mut(), null_mut()))?) }?)
}

/// The reading end, then the writing end.
pub fn pipe() -> Result<[OwnedFd; 2]> {
    // SAFETY: the call makes two new descriptors.
    close_on_exec(unsafe { owned_pair(|ends| libc::pipe(ends)) }?)
}

pub fn nonblocking_pipe() -> Result<[OwnedFd; 2]> {
    let ends = pipe()?;
    ends.iter().try_for_each(|end| set_nonblocking(end.as_raw_fd(), true)).map(|()| ends)
}

pub fn socket_pair(kind: c_int, protocol: c_int) -> Result<[OwnedFd; 2]> {
    // SAFETY: the call makes two new descriptors.
    close_on_exec(unsafe { owned_pair(|ends| libc::socketpair(libc::AF_UNIX, kind, protocol, ends)) }?)
}

/// Makes the open descriptor `target` refer to the same file as `fd`. It stays close-on-exec or not.
pub fn duplicate_onto(fd: RawFd, target: RawFd) -> Result<()> {
    let was_close_on_exec = closes_on_exec(target)?;
    // SAFETY: `target` stays open, and stays its owner's to close.
    retry(|| unsafe { libc::dup2(fd, target) })?;
    if was_close_on_exec { set_close_on_exec(target) } else { Ok(()) }
}
