//! Environment variables, and the working, home and temporary directories.
//!
//! These are the system's variables. The C runtime's `getenv` reads a copy that was made at start-up.

use std::ffi::CStr;
use std::ptr::null;

use windows_sys::Win32::Foundation::ERROR_ENVVAR_NOT_FOUND;
use windows_sys::Win32::Storage::FileSystem::GetTempPathW;
use windows_sys::Win32::System::Environment::*;

use super::accounts::User;
use super::{check, wide};
use crate::abi::{Error, Result};

/// A name may start with `=`, as those do that hold each drive's working directory.
pub const SHORTEST_NAME: usize = 1;

/// `C:\` is the shortest absolute path.
const DRIVE_ROOT_LENGTH: usize = 3;

/// Lends the variable's value to `read`.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(Option<&[u8]>) -> T) -> T {
    let value = wide::encode(name.to_bytes()).ok().and_then(|name| {
        // SAFETY: the name ends in NUL, and the buffer has that capacity.
        wide::filled_by(|room, capacity| unsafe { GetEnvironmentVariableW(name.as_ptr(), room, capacity) })
            .ok()
    });
    read(value.as_deref().map(wide::decode).as_deref())
}

/// Lends each `NAME=value` to `read`.
pub fn for_each_entry(mut read: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    // SAFETY: the block is our own copy until it is freed. Its strings lie end to end, up to an empty one.
    unsafe {
        let block = GetEnvironmentStringsW();
        if block.is_null() {
            return Err(Error::ENOMEM);
        }
        let after = |entry: &&[u16]| Some(wide::from_pointer(entry.as_ptr().add(entry.len() + 1)));
        let result = std::iter::successors(Some(wide::from_pointer(block)), |entry| {
            if entry.is_empty() { None } else { after(entry) }
        })
        .filter(|entry| !entry.is_empty())
        .try_for_each(|entry| read(&wide::decode(entry)));
        FreeEnvironmentStringsW(block);
        result
    }
}

pub fn set_variable(name: &CStr, value: &CStr) -> Result<()> {
    let (name, value) = (wide::encode(name.to_bytes())?, wide::encode(value.to_bytes())?);
    // SAFETY: both end in NUL, and are copied.
    Ok(check(unsafe { SetEnvironmentVariableW(name.as_ptr(), value.as_ptr()) })?)
}

pub fn remove_variable(name: &CStr) -> Result<()> {
    let name = wide::encode(name.to_bytes())?;
    // SAFETY: the name ends in NUL.
    match check(unsafe { SetEnvironmentVariableW(name.as_ptr(), null()) }) {
        Err(error) if !error.is(ERROR_ENVVAR_NOT_FOUND) => Err(error.into()),
        _ => Ok(()),
    }
}

/// Only a drive's root keeps its final backslash.
fn without_final_backslash(path: &[u8]) -> &[u8] {
    match path {
        [_, b':', b'\\'] => path,
        [rest @ .., b'\\'] => rest,
        _ => path,
    }
}

pub fn with_working_directory(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    // SAFETY: the buffer has that capacity.
    let path = wide::filled_by(|room, capacity| unsafe { GetCurrentDirectoryW(capacity, room) })?;
    read(without_final_backslash(&wide::decode(&path)))
}

/// As `_chdir` does, it also notes the directory in a variable such as `=C:`, by which `C:name` is resolved.
pub fn change_working_directory(path: &CStr) -> Result<()> {
    let path = wide::encode(path.to_bytes())?;
    // SAFETY: the path ends in NUL.
    check(unsafe { SetCurrentDirectoryW(path.as_ptr()) })?;
    // The directory has changed, so a failure to note it is not the call's.
    _ = with_working_directory(|directory| {
        if let [drive, b':', ..] = directory {
            let name = wide::encode(&[b'=', drive.to_ascii_uppercase(), b':'])?;
            let directory = wide::encode(directory)?;
            // SAFETY: both end in NUL, and are copied.
            unsafe { SetEnvironmentVariableW(name.as_ptr(), directory.as_ptr()) };
        }
        Ok(())
    });
    Ok(())
}

pub fn with_home_directory(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    with_variable(c"USERPROFILE", |home| match home {
        Some(home) if home.len() < DRIVE_ROOT_LENGTH => Err(Error::ENOENT),
        Some(home) => read(home),
        None => read(User::effective()?.home.get().ok_or(Error::ENOENT)?.to_bytes()),
    })
}

/// Lends the directory without a final backslash, and the length that the caller must have room for.
pub fn with_temporary_directory(read: impl FnOnce(&[u8], usize) -> Result<()>) -> Result<()> {
    // SAFETY: the buffer has that capacity.
    let path = wide::decode(&wide::filled_by(|room, capacity| unsafe { GetTempPathW(capacity, room) })?);
    if path.len() < DRIVE_ROOT_LENGTH {
        return Err(Error::ENOENT);
    }
    let path = without_final_backslash(&path);
    read(path, path.len())
}
