//! Flushing files, and naming terminals.

use std::os::fd::RawFd;

use crate::abi::Result;
use crate::sys::{cancellable, retry};

pub fn sync_file(fd: RawFd) -> Result<()> {
    // SAFETY: no memory is involved.
    retry(|| unsafe { cancellable::fsync(fd) }).map(drop)
}

pub fn sync_file_data(fd: RawFd) -> Result<()> {
    // SAFETY: no memory is involved.
    retry(|| unsafe { cancellable::fdatasync(fd) }).map(drop)
}

/// The poller can watch "/dev/tty" itself, so the path stays as it is.
pub fn resolve_controlling_terminal(_path: &mut [u8; 256]) {}
