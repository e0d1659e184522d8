//! What the C runtime keeps for the calling thread and process.

use std::ffi::{CStr, c_int};
use std::os::fd::{OwnedFd, RawFd};

use crate::abi::{Error, Result};

/// A nice value belongs to the whole process.
pub const THREADS_HAVE_NICE_VALUES: bool = false;

pub const MOST_BUFFERS: usize = libc::IOV_MAX as usize;

/// A longer read fails with `EINVAL`: always on macOS, and on FreeBSD if `debug.iosize_max_clamp` is set.
pub const LONGEST_READ: Option<usize> = Some(c_int::MAX as usize);

pub fn errno() -> c_int {
    // SAFETY: the location is this thread's own.
    unsafe { *libc::__error() }
}

pub fn set_errno(value: c_int) {
    // SAFETY: the location is this thread's own.
    unsafe { *libc::__error() = value };
}

/// C's `stderr`.
pub fn stderr_stream() -> *mut libc::FILE {
    unsafe extern "C" {
        static mut __stderrp: *mut libc::FILE;
    }
    // SAFETY: the C library defines it before any of our code runs.
    unsafe { __stderrp }
}

/// Opening `/dev/fd/N` only duplicates the descriptor, so the two would still share their status flags.
pub fn reopen_pipe(_fd: RawFd, _flags: c_int) -> Result<OwnedFd> {
    Err(Error::ENOTSUP)
}

/// As much of a thread's name as fits, with a NUL after it.
pub fn shortened_name<const SIZE: usize>(name: &CStr) -> [u8; SIZE] {
    let kept = &name.to_bytes()[..name.count_bytes().min(SIZE - 1)];
    std::array::from_fn(|index| kept.get(index).copied().unwrap_or(0))
}
