//! Permissions and times. Of a mode, Windows keeps only whether the owner may write: the read-only attribute.

use std::ffi::{CStr, c_int};
use std::os::windows::io::AsRawHandle;
use std::time::SystemTime;

use libc::S_IWRITE;
use windows_sys::Wdk::Storage::FileSystem::FILE_BASIC_INFORMATION;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;

use super::open::{Target, reopen};
use super::path::WidePath;
use super::status::{TICKS_BEFORE_1970, TICKS_PER_SECOND};
use super::{Failure, Result, information};
use crate::abi::Error;
use crate::sys::crt;

const W_OK: c_int = 2;

/// In a `FILE_BASIC_INFO`, this leaves a field as it is.
const UNCHANGED: i64 = 0;

/// Access control lists are not consulted. On a directory, the read-only attribute protects nothing.
pub fn check_access(path: &CStr, wanted: c_int) -> Result<()> {
    let attributes =
        WidePath::new(path)?.attributes()? & (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY);
    if wanted & W_OK != 0 && attributes == FILE_ATTRIBUTE_READONLY {
        return Err(Failure::new(Error::EPERM, ERROR_ACCESS_DENIED));
    }
    Ok(())
}

pub fn set_mode(target: Target, mode: c_int) -> Result<()> {
    with_handle(target, |file| set_read_only(file, mode & S_IWRITE == 0))
}

pub(super) fn set_read_only(file: HANDLE, read_only: bool) -> Result<()> {
    let others = information::get::<FILE_BASIC_INFORMATION>(file)?.FileAttributes
        & !(FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_NORMAL);
    let attributes = match others {
        _ if read_only => others | FILE_ATTRIBUTE_READONLY,
        // Zero would leave them as they are.
        0 => FILE_ATTRIBUTE_NORMAL,
        _ => others,
    };
    change(file, &FILE_BASIC_INFO { FileAttributes: attributes, ..FILE_BASIC_INFO::default() })
}

/// Each time is in seconds since 1970. Infinity stands for now, and NaN for no change.
pub fn set_times(target: Target, accessed: f64, modified: f64) -> Result<()> {
    let times = FILE_BASIC_INFO {
        LastAccessTime: to_ticks(accessed)?,
        LastWriteTime: to_ticks(modified)?,
        ..FILE_BASIC_INFO::default()
    };
    with_handle(target, |file| change(file, &times))
}

fn to_ticks(seconds: f64) -> Result<i64> {
    if seconds.is_nan() {
        return Ok(UNCHANGED);
    }
    let since_1970 = if seconds.is_infinite() {
        SystemTime::UNIX_EPOCH.elapsed().ok().map(|now| (now.as_nanos() / 100) as i64)
    } else {
        let fraction = (seconds.fract() * TICKS_PER_SECOND as f64).round() as i64;
        (seconds as i64).checked_mul(TICKS_PER_SECOND).and_then(|whole| whole.checked_add(fraction))
    };
    // Numbers below one are not times, but orders to the file system.
    let ticks = since_1970.and_then(|ticks| ticks.checked_add(TICKS_BEFORE_1970)).filter(|&ticks| ticks > 0);
    Ok(ticks.ok_or(Error::EINVAL)?)
}

/// As on Unix, this works through a descriptor that is open only for reading.
fn change(file: HANDLE, changes: &FILE_BASIC_INFO) -> Result<()> {
    match information::set(file, changes) {
        Err(failure) if failure.is_any(&[ERROR_ACCESS_DENIED]) => {
            information::set(reopen(file, FILE_WRITE_ATTRIBUTES)?.as_raw_handle(), changes)
        }
        outcome => outcome,
    }
}

fn with_handle(target: Target, act: impl FnOnce(HANDLE) -> Result<()>) -> Result<()> {
    let access = FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES;
    match target {
        Target::Open(file) => act(crt::handle_of(file)?),
        Target::Path(path) => act(WidePath::new(path)?.open(access, 0)?.as_raw_handle()),
        Target::Link(path) => act(WidePath::new(path)?.open_itself(access)?.as_raw_handle()),
    }
}
