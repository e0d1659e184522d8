//! Giving a child blocking stdio without letting it block the loop.
//!
//! `O_NONBLOCK` belongs to the open file description, which a child shares. So:
//!
//! - A pipe or terminal is opened again for the child, and ours stays as it is.
//! - A socket cannot be, so it becomes blocking, and every handle passes `MSG_DONTWAIT`.
//! - Anything else that cannot be, such as another user's pipe, becomes blocking too. From then on
//!   [`read`] and [`write()`] ask before they act, which fails only if the child gets in between.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering};

use super::fd::{self, FileKind};
use super::{Ready, reopen_pipe, terminal};
use crate::abi::{Error, Result};
use crate::raw::Buffer;

static SOME_WERE_MADE_BLOCKING: AtomicBool = AtomicBool::new(false);

/// A blocking descriptor for the same file as `fd`, or `None` if the child should have `fd` itself.
pub fn blocking_twin(fd: RawFd) -> Option<OwnedFd> {
    let flags = fd::status_flags(fd).ok().filter(|flags| flags & libc::O_NONBLOCK != 0)?;
    let kind = fd::kind(fd).ok()?;
    let twin = match kind {
        // A FIFO that is opened after its writers have left would never report that they have.
        FileKind::Pipe => reopen_pipe(fd, flags).and_then(|twin| match fd::is_ready(fd, Ready::HANGUP)? {
            true => Err(Error::EPIPE),
            false => Ok(twin),
        }),
        FileKind::Device => terminal::reopen(fd, flags),
        _ => Err(Error::ENOTSUP),
    };
    if twin.is_err() && kind != FileKind::Socket {
        SOME_WERE_MADE_BLOCKING.store(true, Ordering::SeqCst);
    }
    let _ = fd::set_nonblocking(twin.as_ref().map_or(fd, AsRawFd::as_raw_fd), false);
    twin.ok()
}

fn was_made_blocking(fd: RawFd) -> bool {
    SOME_WERE_MADE_BLOCKING.load(Ordering::Relaxed)
        && fd::status_flags(fd).is_ok_and(|flags| flags & libc::O_NONBLOCK == 0)
}

/// As [`fd::read`], for a descriptor that is meant to be non-blocking.
#[inline]
pub fn read(fd: RawFd, buffer: &Buffer) -> Result<usize> {
    if was_made_blocking(fd) && !fd::is_ready(fd, Ready::READ)? {
        return Err(Error::EAGAIN);
    }
    fd::read(fd, buffer)
}

/// As [`fd::write`], for a descriptor that is meant to be non-blocking.
#[inline]
pub fn write(fd: RawFd, buffers: &[Buffer]) -> Result<usize> {
    match buffers.iter().find(|buffer| !buffer.is_empty()).filter(|_| was_made_blocking(fd)) {
        None => fd::write(fd, buffers),
        // A writable pipe promises room for this much.
        Some(first) if fd::is_ready(fd, Ready::WRITE)? => fd::write(fd, &[first.window(0, libc::PIPE_BUF)]),
        Some(_) => Err(Error::EAGAIN),
    }
}
