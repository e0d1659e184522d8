//! Load, uptime, the process's executable, and random bytes.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;

use crate::abi::{Error, Result};
use crate::raw::Buffer;
use crate::sys::clock::{self, NANOS_PER_SECOND};
use crate::sys::{check, fs};

pub fn load_averages() -> Result<[f64; 3]> {
    let mut loads = [0.0; 3];
    // SAFETY: there is room for three.
    if unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) } == 3 { Ok(loads) } else { Err(Error::EIO) }
}

/// On both systems this clock starts at boot.
pub fn uptime_seconds() -> Result<f64> {
    Ok(clock::read(libc::CLOCK_MONOTONIC) as f64 / NANOS_PER_SECOND as f64)
}

pub fn with_executable_path(read: impl FnOnce(&[u8])) -> Result<()> {
    let path = std::env::current_exe()?.into_os_string().into_vec();
    let path = CString::new(path).map_err(|_| Error::EINVAL)?;
    // macOS gives the path that was executed, which may be a symbolic link. It may also be gone by now.
    read(fs::real_path(&path).unwrap_or(path).as_bytes());
    Ok(())
}

pub fn fill_random(buffer: &Buffer) -> Result<()> {
    const MOST_AT_ONCE: usize = 256;
    (0..buffer.len()).step_by(MOST_AT_ONCE).try_for_each(|offset| {
        let part = buffer.window(offset, MOST_AT_ONCE);
        // SAFETY: the caller keeps its buffer valid, and `part` lies within it.
        check(unsafe { libc::getentropy(part.base().cast(), part.len()) }).map(drop)
    })
}

/// There are no control groups here, so nothing is known of limits beyond `getrlimit`'s.
pub fn confined_memory() -> Option<u64> {
    None
}

pub use {confined_memory as confined_cpus, confined_memory as confined_memory_headroom};

/// Only Linux has shortcuts that a sandbox could kill the process for.
pub fn is_sandboxed() -> bool {
    false
}
