//! Opening files and moving their bytes. Without an offset, a call uses and moves the file position.

use std::ffi::{CStr, c_int, c_uint};
use std::os::fd::{OwnedFd, RawFd};

use crate::abi::{Error, Result};
use crate::raw::Buffer;
use crate::sys::fd::{self, io_vectors, owned, read_length};
use crate::sys::thread::uncancellable;
use crate::sys::{LONGEST_READ, cancellable, check, retry};

#[allow(clippy::useless_conversion, reason = "`mode_t` is narrower on some systems")]
pub fn open(path: &CStr, flags: c_int, mode: libc::mode_t) -> Result<OwnedFd> {
    // SAFETY: the path is terminated, and the descriptor is new.
    unsafe { owned(retry(|| cancellable::open(path.as_ptr(), flags | libc::O_CLOEXEC, c_uint::from(mode)))?) }
}

/// Closes a descriptor that the caller owns, and reports what `OwnedFd` would swallow. As in libuv, a
/// thread is never cancelled here, where nobody could tell whether the descriptor had been closed.
pub fn close(fd: RawFd) -> Result<()> {
    // SAFETY: no memory is involved.
    match uncancellable(|| check(unsafe { libc::close(fd) })) {
        // The descriptor is gone all the same, and a second try could close another thread's.
        Err(error) if error == Error::EINTR || error == Error::from_errno(libc::EINPROGRESS) => Ok(()),
        result => result.map(drop),
    }
}

/// Reads once. A signal ends it with `EINTR`, which is how programs break out of a read from a terminal.
pub fn read(fd: RawFd, buffers: &[Buffer], offset: Option<i64>) -> Result<usize> {
    let buffers = for_one_read(buffers);
    let (vectors, count) = io_vectors(buffers);
    // SAFETY: a `Buffer` describes valid memory, and is laid out like an `iovec`.
    let count = unsafe {
        match (buffers, offset) {
            ([only], None) => cancellable::read(fd, only.base().cast(), read_length(only.len())),
            ([only], Some(offset)) => {
                cancellable::pread(fd, only.base().cast(), read_length(only.len()), offset)
            }
            (_, None) => cancellable::readv(fd, vectors, count),
            (_, Some(offset)) => cancellable::preadv(fd, vectors, count, offset),
        }
    };
    check(count).map(isize::cast_unsigned)
}

/// The first buffer, and as many more as the system lets one read ask for.
fn for_one_read(buffers: &[Buffer]) -> &[Buffer] {
    let Some(longest) = LONGEST_READ else { return buffers };
    let mut total = 0_usize;
    let first_excess = buffers.iter().position(|buffer| {
        total = total.saturating_add(buffer.len());
        total > longest
    });
    &buffers[..first_excess.map_or(buffers.len(), |index| index.max(1))]
}

/// Writes once, perhaps only a part.
pub fn write(fd: RawFd, buffers: &[Buffer], offset: Option<i64>) -> Result<usize> {
    let Some(offset) = offset else { return fd::write(fd, buffers) };
    let (vectors, count) = io_vectors(buffers);
    // SAFETY: a `Buffer` describes valid memory, and is laid out like an `iovec`.
    retry(|| unsafe {
        match buffers {
            [only] => cancellable::pwrite(fd, only.base().cast(), only.len(), offset),
            _ => cancellable::pwritev(fd, vectors, count, offset),
        }
    })
    .map(isize::cast_unsigned)
}

pub fn read_bytes(fd: RawFd, bytes: &mut [u8], offset: Option<i64>) -> Result<usize> {
    let (start, len) = (bytes.as_mut_ptr().cast(), bytes.len());
    // SAFETY: the kernel writes within the slice.
    retry(|| unsafe {
        match offset {
            None => cancellable::read(fd, start, len),
            Some(offset) => cancellable::pread(fd, start, len, offset),
        }
    })
    .map(isize::cast_unsigned)
}

pub fn write_bytes(fd: RawFd, bytes: &[u8]) -> Result<usize> {
    // SAFETY: the kernel reads within the slice.
    retry(|| unsafe { cancellable::write(fd, bytes.as_ptr().cast(), bytes.len()) }).map(isize::cast_unsigned)
}

pub fn truncate(fd: RawFd, len: i64) -> Result<()> {
    // SAFETY: no memory is involved.
    retry(|| unsafe { libc::ftruncate(fd, len) }).map(drop)
}

pub fn system_handle(file: RawFd) -> RawFd {
    file
}

pub fn descriptor(handle: RawFd) -> RawFd {
    handle
}
