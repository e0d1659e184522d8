//! Operations on any descriptor.
//!
//! They take a `RawFd` because C may pass any number, for which the kernel answers `EBADF`.

use std::ffi::c_int;
use std::os::fd::RawFd;

use super::{check, retry};
use crate::abi::Result;

pub fn set_nonblocking(fd: RawFd, nonblocking: bool) -> Result<()> {
    let value = c_int::from(nonblocking);
    // SAFETY: FIONBIO reads one `int`.
    retry(|| unsafe { libc::ioctl(fd, libc::FIONBIO, &value) }).map(drop)
}

/// The access mode and status flags: `O_RDWR`, `O_NONBLOCK` and so on.
pub fn status_flags(fd: RawFd) -> Result<c_int> {
    // SAFETY: F_GETFL takes no argument.
    check(unsafe { libc::fcntl(fd, libc::F_GETFL) })
}
