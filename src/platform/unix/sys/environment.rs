//! Environment variables, and the working, home and temporary directories.
//!
//! As in C, the program must keep one thread from changing the environment while another reads it.

use std::ffi::CStr;
use std::ptr::null_mut;

use super::accounts::User;
use super::{check, environment_list, last_error};
use crate::abi::{Error, Result};
use crate::raw::null_terminated_strings;

pub const SHORTEST_NAME: usize = 0;

/// Lends the variable's value to `read`, which must not change the environment.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(Option<&[u8]>) -> T) -> T {
    // SAFETY: `getenv` gives null or a C string that lasts until the environment changes.
    read(unsafe {
        let value = libc::getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
    })
}

/// Lends each `NAME=value` to `read`, which must not change the environment.
pub fn for_each_entry(read: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    // SAFETY: it is null or such a list, and lasts until the environment changes.
    unsafe { null_terminated_strings(environment_list()) }.map(CStr::to_bytes).try_for_each(read)
}

pub fn set_variable(name: &CStr, value: &CStr) -> Result<()> {
    // SAFETY: both are C strings, and are copied.
    check(unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 1) }).map(drop)
}

pub fn remove_variable(name: &CStr) -> Result<()> {
    // SAFETY: the name is a C string.
    check(unsafe { libc::unsetenv(name.as_ptr()) }).map(drop)
}

pub fn with_working_directory(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    // SAFETY: given null, `getcwd` returns null or a C string of any length for the caller to free.
    unsafe {
        let path = libc::getcwd(null_mut(), 0);
        if path.is_null() {
            return Err(last_error());
        }
        let result = read(CStr::from_ptr(path).to_bytes());
        libc::free(path.cast());
        result
    }
}

pub fn change_working_directory(path: &CStr) -> Result<()> {
    // SAFETY: the path is a C string.
    check(unsafe { libc::chdir(path.as_ptr()) }).map(drop)
}

pub fn with_home_directory(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    with_variable(c"HOME", |home| match home {
        Some(home) => read(home),
        None => read(User::effective()?.home.get().ok_or(Error::ENOENT)?.to_bytes()),
    })
}

/// Lends the directory without a final slash, and its length as it was set.
pub fn with_temporary_directory(read: impl FnOnce(&[u8], usize) -> Result<()>) -> Result<()> {
    const NAMES: [&CStr; 4] = [c"TMPDIR", c"TMP", c"TEMP", c"TEMPDIR"];
    let name =
        NAMES.into_iter().find(|name| with_variable(name, |value| value.is_some())).unwrap_or(NAMES[0]);
    with_variable(name, |directory| {
        let directory = directory.unwrap_or(b"/tmp");
        read(
            directory.strip_suffix(b"/").filter(|rest| !rest.is_empty()).unwrap_or(directory),
            directory.len(),
        )
    })
}
