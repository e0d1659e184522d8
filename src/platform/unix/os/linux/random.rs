//! The kernel's random number generator.

use std::os::fd::AsRawFd;

use crate::abi::{Error, Result};
use crate::raw::Buffer;
use crate::sys::thread::uncancellable;
use crate::sys::{fd, fs, retry};

/// Blocks until the generator has been seeded. An old kernel or a sandbox may offer only `/dev/urandom`.
pub fn fill_random(buffer: &Buffer) -> Result<()> {
    let get_random = |rest: &Buffer| {
        // SAFETY: the caller keeps its buffer valid, and `rest` lies within it.
        retry(|| unsafe { libc::syscall(libc::SYS_getrandom, rest.base(), rest.len(), 0_usize) })
    };
    match fill(buffer, |rest| get_random(rest).map(|count| count as usize)) {
        filled @ (Ok(()) | Err(Error::EFAULT)) => filled,
        Err(_) => uncancellable(|| {
            let device = fs::open(c"/dev/urandom", libc::O_RDONLY, 0)?;
            fill(buffer, |rest| fd::read(device.as_raw_fd(), rest))
        }),
    }
}

fn fill(buffer: &Buffer, read: impl Fn(&Buffer) -> Result<usize>) -> Result<()> {
    let mut filled = 0;
    while filled < buffer.len() {
        match read(&buffer.window(filled, usize::MAX))? {
            0 => return Err(Error::EIO),
            count => filled += count,
        }
    }
    Ok(())
}
