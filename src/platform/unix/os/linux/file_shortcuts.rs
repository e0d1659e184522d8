//! Faster ways to move a file's bytes, which only some files support.
//!
//! `preadv2` and `copy_file_range` are called by number, because glibc 2.17 has no wrappers for them.

use std::ffi::c_long;
use std::os::fd::RawFd;

use crate::abi::Result;
use crate::raw::Buffer;
use crate::sys::fd::{io_vectors, status_flags};
use crate::sys::{check, retry};

/// Whether reads go straight to the device, so that even [`read_cached`] waits for it.
pub fn bypasses_cache(fd: RawFd) -> Result<bool> {
    Ok(status_flags(fd)? & libc::O_DIRECT != 0)
}

/// Reads up to the first byte that is not in the page cache. If that is the very first, it gives `EAGAIN`.
pub fn read_cached(fd: RawFd, buffers: &[Buffer], offset: i64) -> Result<usize> {
    const RWF_NOWAIT: c_long = 8;
    let (vectors, count) = io_vectors(buffers);
    let (fd, count, high_offset) = (c_long::from(fd), c_long::from(count), 0 as c_long);
    // SAFETY: a `Buffer` describes valid memory, and is laid out like an `iovec`.
    check(unsafe { libc::syscall(libc::SYS_preadv2, fd, vectors, count, offset, high_offset, RWF_NOWAIT) })
        .map(|count| count as usize)
}

/// Makes `to` share the blocks of `from` until either is changed.
pub fn clone_blocks(from: RawFd, to: RawFd) -> Result<()> {
    // SAFETY: FICLONE takes a descriptor by value.
    retry(|| unsafe { libc::ioctl(to, libc::FICLONE, from) }).map(drop)
}

/// Has the file system copy up to `len` bytes to the position of `to`.
pub fn copy_range(from: RawFd, mut offset: i64, to: RawFd, len: usize) -> Result<usize> {
    let ([from, to], none) = ([from, to].map(c_long::from), 0 as c_long);
    // SAFETY: the kernel updates one offset, and accepts null for the other.
    retry(|| unsafe { libc::syscall(libc::SYS_copy_file_range, from, &raw mut offset, to, none, len, none) })
        .map(|count| count as usize)
}

/// Sends up to `len` bytes to a descriptor of any kind, without passing them through this process.
pub fn send_range(from: RawFd, mut offset: i64, to: RawFd, len: usize) -> Result<usize> {
    // SAFETY: the kernel updates one offset.
    retry(|| unsafe { libc::sendfile(to, from, &mut offset, len) }).map(isize::cast_unsigned)
}
