//! Batches of datagrams, as one system call for each. There is no error queue.
//!
//! macOS has no public `sendmmsg` or `recvmmsg`, and FreeBSD's are loops like these in its C library.

use std::ffi::c_int;
use std::os::fd::RawFd;

use crate::abi::{Error, Result};
use crate::raw::Buffer;
use crate::sys::datagram::{BATCH, Incoming, Outgoing, receive, send};

pub fn send_batch<T: Outgoing>(fd: RawFd, datagrams: impl Iterator<Item = T>) -> Result<usize> {
    count_until_failure(datagrams.take(BATCH).map(|datagram| send(fd, &datagram).map(drop)))
}

pub fn receive_batch(fd: RawFd, buffers: &[Buffer], incoming: &mut [Incoming; BATCH]) -> Result<usize> {
    count_until_failure(
        buffers
            .iter()
            .zip(incoming)
            .map(|(buffer, slot)| receive(fd, buffer).map(|received| *slot = received)),
    )
}

/// A failure is returned only if nothing succeeded before it.
fn count_until_failure(mut attempts: impl Iterator<Item = Result<()>>) -> Result<usize> {
    attempts.next().map_or(Ok(0), |first| first.map(|()| 1 + attempts.take_while(Result::is_ok).count()))
}

/// libuv documents `UV_UDP_LINUX_RECVERR` as having no effect on other systems.
pub fn enable_error_queue(_fd: RawFd, _family: c_int) -> Result<()> {
    Ok(())
}

pub fn receive_error(_fd: RawFd, _buffer: &Buffer) -> Result<(Error, Incoming)> {
    Err(Error::EAGAIN)
}
