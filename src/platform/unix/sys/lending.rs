//! Giving a child blocking stdio without letting it block the loop.
//!
//! `O_NONBLOCK` belongs to the open file description, which a child shares. libuv clears it, and from then
//! on the parent's writes wait. Programs that print and exit rely on that for their own output, so there
//! we do the same. For anything else:
//!
//! - A pipe or terminal is opened again for the child, and ours stays as it is.
//! - A socket cannot be, nor can another user's pipe. It becomes blocking, and its stream goes through [`read`]
//!   and [`write()`]. On a pipe those ask before they act, which fails only if the child gets in between.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use super::fd::{self, FileKind};
use super::{Ready, reopen_pipe, socket, terminal};
use crate::abi::{Error, Result};
use crate::raw::{Buffer, BufferList};

/// What a child gets in place of a descriptor.
pub enum Loan {
    /// The descriptor itself.
    Shared,
    /// The descriptor itself, which has just become blocking. Our side must still not wait.
    MadeBlocking,
    /// Another description of the same file.
    Twin(OwnedFd),
}

/// Provides a blocking descriptor for the same file as `fd`.
pub fn lend(fd: RawFd) -> Loan {
    let Some(flags) = fd::status_flags(fd).ok().filter(|flags| flags & libc::O_NONBLOCK != 0) else {
        return Loan::Shared;
    };
    let loan = match fd::kind(fd) {
        _ if is_own_output(fd, flags) => Ok(Loan::Shared),
        // A FIFO that is opened after its writers have left would never report that they have.
        Ok(FileKind::Pipe) => {
            reopen_pipe(fd, flags).and_then(|twin| match fd::is_ready(fd, Ready::HANGUP)? {
                true => Err(Error::EPIPE),
                false => Ok(Loan::Twin(twin)),
            })
        }
        Ok(FileKind::Device) => terminal::reopen(fd, flags).map(Loan::Twin),
        _ => Ok(Loan::MadeBlocking),
    }
    .unwrap_or(Loan::MadeBlocking);
    _ = fd::set_nonblocking(if let Loan::Twin(twin) = &loan { twin.as_raw_fd() } else { fd }, false);
    loan
}

/// Whether `fd` writes to where the process's standard output or error goes.
fn is_own_output(fd: RawFd, flags: libc::c_int) -> bool {
    let identity = fd::identity(fd);
    flags & libc::O_ACCMODE != libc::O_RDONLY
        && [libc::STDOUT_FILENO, libc::STDERR_FILENO]
            .into_iter()
            .any(|output| fd::identity(output) == identity)
}

/// As [`fd::read`] on a descriptor that is not blocking.
pub fn read(fd: RawFd, buffer: &Buffer) -> Result<usize> {
    match socket::receive_at_once(fd, buffer) {
        Err(Error::ENOTSOCK) if fd::is_ready(fd, Ready::READ)? => fd::read(fd, buffer),
        Err(Error::ENOTSOCK) => Err(Error::EAGAIN),
        received => received,
    }
}

/// As [`fd::write`] on a descriptor that is not blocking.
pub fn write(fd: RawFd, buffers: &[Buffer]) -> Result<usize> {
    match socket::send_at_once(fd, buffers) {
        Err(Error::ENOTSOCK) => {}
        sent => return sent,
    }
    let (unwritten, mut written) = (BufferList::new(fd::for_one_call(buffers))?, 0);
    while !unwritten.remaining().is_empty() {
        let count = match write_what_surely_fits(fd, unwritten.remaining()) {
            Err(_) if written > 0 => break,
            count => count?,
        };
        unwritten.advance(count);
        written += count;
    }
    Ok(written)
}

/// A pipe that is writable has room for `PIPE_BUF` bytes.
fn write_what_surely_fits(fd: RawFd, buffers: &[Buffer]) -> Result<usize> {
    let (mut buffers, mut room) = (buffers.iter(), libc::PIPE_BUF);
    let pieces: [Buffer; 16] = std::array::from_fn(|_| {
        let piece = buffers.next().map_or(Buffer::empty(), |buffer| buffer.window(0, room));
        room -= piece.len();
        piece
    });
    if fd::is_ready(fd, Ready::WRITE)? { fd::write(fd, &pieces) } else { Err(Error::EAGAIN) }
}
