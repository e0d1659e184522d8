//! Moving a range of bytes from one descriptor to another, by the fastest method that both support.

use std::os::fd::RawFd;

use crate::abi::{Error, Result};
use crate::raw::alloc::try_slice;
use crate::sys::{fd, file_shortcuts, fs};

/// The kernel refuses lengths that overflow an offset, and moves under 2 GiB at a time anyway.
const LARGEST_STEP: usize = 1 << 30;
const BUFFER_SIZE: usize = 64 * 1024;

pub struct Transfer {
    from: RawFd,
    to: RawFd,
    offset: i64,
    left: usize,
    pub moved: usize,
}

impl Transfer {
    pub fn new(from: RawFd, offset: i64, to: RawFd, len: usize) -> Self {
        Self { from, to, offset, left: len, moved: 0 }
    }

    /// Goes on until the whole length has moved or the source has ended. Each method resumes where
    /// the one before gave up.
    pub fn run(&mut self) -> Result<()> {
        match self.in_kernel(file_shortcuts::copy_range) {
            Ok(()) if self.moved > 0 || self.left == 0 => return Ok(()),
            // Some kernels take generated files, such as those in /proc, for empty.
            Ok(()) => {}
            Err(error) if is_refusal(error) => {}
            Err(error) => return Err(error),
        }
        match self.in_kernel(file_shortcuts::send_range) {
            Err(error) if is_refusal(error) => self.through_buffer(),
            result => result,
        }
    }

    fn in_kernel(&mut self, step: fn(RawFd, i64, RawFd, usize) -> Result<usize>) -> Result<()> {
        loop {
            match step(self.from, self.offset, self.to, self.left.min(LARGEST_STEP)) {
                Ok(count) => {
                    self.advance(count);
                    if count == 0 || self.left == 0 {
                        return Ok(());
                    }
                }
                Err(Error::EAGAIN) => fd::wait_until_writable(self.to)?,
                Err(error) => return Err(error),
            }
        }
    }

    fn through_buffer(&mut self) -> Result<()> {
        let mut buffer = try_slice(self.left.min(BUFFER_SIZE), || 0)?;
        while self.left > 0 {
            let room = &mut buffer[..self.left.min(BUFFER_SIZE)];
            let count = match fs::read_bytes(self.from, room, Some(self.offset)) {
                Err(Error::ESPIPE) => fs::read_bytes(self.from, room, None),
                count => count,
            }?;
            if count == 0 {
                break;
            }
            self.write_all(&room[..count])?;
        }
        Ok(())
    }

    fn write_all(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            match fs::write_bytes(self.to, bytes) {
                Ok(0) => return Err(Error::EIO),
                Ok(count) => {
                    self.advance(count);
                    bytes = &bytes[count..];
                }
                Err(Error::EAGAIN) => fd::wait_until_writable(self.to)?,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn advance(&mut self, count: usize) {
        self.offset = self.offset.saturating_add_unsigned(count as u64);
        self.left -= count;
        self.moved += count;
    }
}

/// Whether `error` may only mean that the method does not suit these files, this kernel or its sandbox.
/// If it meant more, the next method meets it again.
fn is_refusal(error: Error) -> bool {
    matches!(
        error,
        Error::EINVAL
            | Error::EXDEV
            | Error::ESPIPE
            | Error::ENOSYS
            | Error::ENOTSUP
            | Error::EPERM
            | Error::EACCES
            | Error::ETXTBSY
            | Error::EIO
    )
}
