//! Flushing and sending files.

use std::ffi::c_int;
use std::os::fd::RawFd;
use std::ptr::null_mut;

use crate::abi::{Error, Result};
use crate::sys::{cancellable, check, retry};

/// A file that is open only to be watched does not keep its volume from being unmounted.
pub const OPEN_TO_WATCH: c_int = libc::O_EVTONLY;

/// `fsync` leaves the data in the drive's own cache, so it serves only where the file system has nothing better.
pub fn sync_file(fd: RawFd) -> Result<()> {
    // SAFETY: neither command takes an argument.
    let flush = |command| retry(|| unsafe { cancellable::fcntl(fd, command) });
    let or_else = |outcome: Result<c_int>, weaker: &dyn Fn() -> Result<c_int>| match outcome {
        // The data was not written, and a second flush would find nothing left to fail on.
        Ok(_) | Err(Error::EIO | Error::ENOSPC) => outcome,
        Err(_) => weaker(),
    };
    let flushed = or_else(flush(libc::F_FULLFSYNC), &|| flush(libc::F_BARRIERFSYNC));
    // SAFETY: no memory is involved.
    or_else(flushed, &|| retry(|| unsafe { cancellable::fsync(fd) })).map(drop)
}

pub use sync_file as sync_file_data;

/// It tells a named pipe from an anonymous one.
pub fn has_path(fd: RawFd) -> bool {
    let mut path = [0u8; libc::PATH_MAX as usize];
    // SAFETY: F_GETPATH writes at most `PATH_MAX` bytes.
    unsafe { libc::fcntl(fd, libc::F_GETPATH, path.as_mut_ptr()) != -1 }
}

/// There is no `copy_file_range`.
pub fn copy_range(_from: RawFd, _offset: i64, _to: RawFd, _len: usize) -> Result<usize> {
    Err(Error::ENOTSUP)
}

/// Also says how much was sent, which may be something even after `EAGAIN` or `EINTR`.
pub fn sendfile(file: RawFd, offset: i64, socket: RawFd, len: usize) -> (usize, Result<()>) {
    let mut count = len as libc::off_t;
    // SAFETY: the kernel reads the length from `count`, and writes back what it sent.
    let outcome = check(unsafe { libc::sendfile(file, socket, offset, &mut count, null_mut(), 0) });
    (count as usize, outcome.map(drop))
}
