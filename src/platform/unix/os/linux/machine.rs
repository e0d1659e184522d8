//! Memory, load, uptime, and the process's executable.
//!
//! /proc comes first, because container runtimes put their own figures there. Without it, sysinfo(2) answers.

use std::mem::MaybeUninit;

use super::kernel_text::{fields, parse_leading, read_start};
use crate::abi::{Error, Result};
use crate::sys::check;
use crate::sys::resources::page_size;

fn sysinfo() -> Result<libc::sysinfo> {
    let mut figures = MaybeUninit::zeroed();
    // SAFETY: the struct is writable, and all zeros is a valid one.
    unsafe { check(libc::sysinfo(figures.as_mut_ptr())).map(|_| figures.assume_init()) }
}

pub fn total_memory() -> Option<u64> {
    memory_figure("MemTotal", |figures| figures.totalram)
}

/// Counts the caches that the kernel would give up.
pub fn free_memory() -> Option<u64> {
    memory_figure("MemAvailable", |figures| figures.freeram)
}

pub use free_memory as available_memory;

fn memory_figure(name: &str, units: fn(&libc::sysinfo) -> u64) -> Option<u64> {
    let from_proc =
        read_start(c"/proc/meminfo", &mut [0; 512]).ok().and_then(|text| parse_meminfo(text, name));
    from_proc.or_else(|| sysinfo().ok().map(|figures| units(&figures) * u64::from(figures.mem_unit)))
}

fn parse_meminfo(text: &[u8], wanted: &str) -> Option<u64> {
    let (_, value) = fields(text).find(|&(name, _)| name == wanted.as_bytes())?;
    let [kibibytes]: [u64; 1] = parse_leading(value)?;
    kibibytes.checked_mul(1024)
}

pub fn resident_memory() -> Result<usize> {
    let [_mapped, resident]: [usize; 2] =
        parse_leading(read_start(c"/proc/self/statm", &mut [0; 64])?).ok_or(Error::EINVAL)?;
    Ok(resident.saturating_mul(page_size()))
}

pub fn load_averages() -> Result<[f64; 3]> {
    let from_proc = read_start(c"/proc/loadavg", &mut [0; 128]).ok().and_then(parse_leading);
    let unscale = |load| load as f64 / f64::from(1 << libc::SI_LOAD_SHIFT);
    from_proc.map_or_else(|| Ok(sysinfo()?.loads.map(unscale)), Ok)
}

pub fn uptime_seconds() -> Result<f64> {
    match read_start(c"/proc/uptime", &mut [0; 64]).ok().and_then(parse_leading) {
        Some([seconds]) => Ok(seconds),
        None => Ok(sysinfo()?.uptime as f64),
    }
}

pub fn with_executable_path(read: impl FnOnce(&[u8])) -> Result<()> {
    let mut path = [0u8; libc::PATH_MAX as usize];
    // SAFETY: the buffer's true size is passed.
    let length =
        check(unsafe { libc::readlink(c"/proc/self/exe".as_ptr(), path.as_mut_ptr().cast(), path.len()) })?;
    read(&path[..length as usize]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::kernel_text::fuzz;
    use super::*;

    const MEMINFO: &[u8] =
        b"MemTotal:       24681188 kB\nMemFree:  7 kB\nMemAvailable:   500 kB\nBuffers:  12";

    #[test]
    fn meminfo_is_in_kibibytes() {
        assert_eq!(parse_meminfo(MEMINFO, "MemTotal"), Some(24_681_188 * 1024));
        assert_eq!(parse_meminfo(MEMINFO, "MemAvailable"), Some(500 * 1024));
        assert_eq!(parse_meminfo(MEMINFO, "Mem"), None);
        assert_eq!(parse_meminfo(MEMINFO, "Buffers"), None);
    }

    #[test]
    fn fuzzed_meminfo_gives_only_figures_that_it_holds() {
        fuzz(&[MEMINFO], |text| {
            if let Some(bytes) = parse_meminfo(text, "MemAvailable") {
                assert!(String::from_utf8_lossy(text).contains(&(bytes / 1024).to_string()));
            }
        });
    }
}
