//! Faster ways to move a file's bytes, which only some files support.

use std::os::fd::RawFd;
use std::ptr::null_mut;

use crate::abi::Result;
use crate::raw::Buffer;
use crate::sys::fd::{io_vectors, status_flags};
use crate::sys::{check, retry};

/// Whether reads go straight to the device, so that even [`read_cached`] waits for it.
pub fn bypasses_cache(fd: RawFd) -> Result<bool> {
    Ok(status_flags(fd)? & libc::O_DIRECT != 0)
}

/// Reads up to the first byte that is not in the page cache. If that is the very first, it gives `EAGAIN`.
pub fn read_cached(fd: RawFd, buffers: &[Buffer], offset: Option<i64>) -> Result<usize> {
    let (vectors, count) = io_vectors(buffers);
    // SAFETY: a `Buffer` describes valid memory, and is laid out like an `iovec`.
    check(unsafe { libc::preadv2(fd, vectors, count, offset.unwrap_or(-1), libc::RWF_NOWAIT) })
        .map(isize::cast_unsigned)
}

/// Makes `to` share the blocks of `from` until either is changed.
pub fn clone_blocks(from: RawFd, to: RawFd) -> Result<()> {
    // SAFETY: FICLONE takes a descriptor by value.
    retry(|| unsafe { libc::ioctl(to, libc::FICLONE, from) }).map(drop)
}

/// Has the file system copy up to `len` bytes to the position of `to`.
pub fn copy_range(from: RawFd, mut offset: i64, to: RawFd, len: usize) -> Result<usize> {
    // SAFETY: the kernel updates one offset, and accepts null for the other.
    retry(|| unsafe { libc::copy_file_range(from, &mut offset, to, null_mut(), len, 0) })
        .map(isize::cast_unsigned)
}

/// Sends up to `len` bytes to a descriptor of any kind, without passing them through this process.
pub fn send_range(from: RawFd, mut offset: i64, to: RawFd, len: usize) -> Result<usize> {
    // SAFETY: the kernel updates one offset.
    retry(|| unsafe { libc::sendfile(to, from, &mut offset, len) }).map(isize::cast_unsigned)
}
