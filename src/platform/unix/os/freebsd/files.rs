//! Copying and sending files, and telling the ends of a pseudo-terminal apart.

use std::ffi::c_int;
use std::os::fd::RawFd;
use std::ptr::null_mut;

use crate::abi::{Error, Result};
use crate::sys::{check, retry};

pub const OPEN_TO_WATCH: c_int = libc::O_RDONLY;

/// Has the file system copy up to `len` bytes to the position of `to`.
pub fn copy_range(from: RawFd, mut offset: i64, to: RawFd, len: usize) -> Result<usize> {
    // SAFETY: the kernel updates one offset, and accepts null for the other.
    match retry(|| unsafe { libc::copy_file_range(from, &mut offset, to, null_mut(), len, 0) }) {
        // This is also the answer for a file that is open to append.
        Err(Error::EBADF) => Err(Error::ENOTSUP),
        copied => copied.map(isize::cast_unsigned),
    }
}

/// Also says how much was sent, which may be something even after `EAGAIN` or `EINTR`.
pub fn sendfile(file: RawFd, offset: i64, socket: RawFd, len: usize) -> (usize, Result<()>) {
    let mut sent = 0;
    // SAFETY: `sent` is writable, and there are no headers or trailers.
    let outcome = check(unsafe { libc::sendfile(file, socket, offset, len, null_mut(), &mut sent, 0) });
    (sent as usize, outcome.map(drop))
}

pub fn is_pty_master(fd: RawFd) -> bool {
    // SAFETY: TIOCPTMASTER takes no argument.
    unsafe { libc::ioctl(fd, libc::TIOCPTMASTER) == 0 }
}
