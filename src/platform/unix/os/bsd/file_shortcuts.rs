//! Faster ways to move a file's bytes. After `ENOTSUP` the caller takes the ordinary way.

use std::os::fd::RawFd;

use crate::abi::{Error, Result};
use crate::raw::Buffer;
pub use crate::sys::copy_range;
use crate::sys::sendfile;

/// Neither system can be told to read only from its cache.
pub fn bypasses_cache(_fd: RawFd) -> Result<bool> {
    Err(Error::ENOTSUP)
}

pub fn read_cached(_fd: RawFd, _buffers: &[Buffer], _offset: i64) -> Result<usize> {
    Err(Error::ENOTSUP)
}

/// Neither system can be made to clone into a file that is open: macOS's `clonefile` only creates one.
pub fn clone_blocks(_from: RawFd, _to: RawFd) -> Result<()> {
    Err(Error::ENOSYS)
}

/// Sends up to `len` bytes of a regular file to a stream socket.
pub fn send_range(from: RawFd, offset: i64, to: RawFd, len: usize) -> Result<usize> {
    // To the kernel, zero means the rest of the file.
    if len == 0 {
        return Ok(0);
    }
    loop {
        return match sendfile(from, offset, to, len) {
            (sent, Ok(())) | (sent @ 1.., Err(Error::EAGAIN | Error::EINTR)) => Ok(sent),
            (_, Err(Error::EINTR)) => continue,
            (_, Err(error)) if is_wrong_kind_of_file(error) => Err(Error::ENOTSUP),
            (_, Err(error)) => Err(error),
        };
    }
}

fn is_wrong_kind_of_file(error: Error) -> bool {
    [libc::ENOTSOCK, libc::EOPNOTSUPP, libc::ENODEV].map(Error::from_errno).contains(&error)
}
