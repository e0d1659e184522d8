//! What it takes to open a descriptor's file a second time.

use std::ffi::{CStr, c_int, c_uint};
use std::io::Write;
use std::os::fd::{OwnedFd, RawFd};

use crate::abi::{Error, Result};
use crate::sys::fs;

/// Opens the same end of a pipe again, for status flags of its own.
pub fn reopen_pipe(fd: RawFd, flags: c_int) -> Result<OwnedFd> {
    let mut path = [0; 32];
    write!(&mut path[..], "/proc/self/fd/{fd}")?;
    fs::open(CStr::from_bytes_until_nul(&path).map_err(|_| Error::ENAMETOOLONG)?, flags, 0)
}

pub fn is_pty_master(fd: RawFd) -> bool {
    let mut number: c_uint = 0;
    // SAFETY: TIOCGPTN writes one `unsigned int`.
    unsafe { libc::ioctl(fd, libc::TIOCGPTN, &mut number) == 0 }
}
