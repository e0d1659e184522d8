//! Making, removing and resolving names.

use std::ffi::{CStr, CString, c_char, c_int};
use std::os::fd::OwnedFd;

use crate::abi::{Error, Result};
use crate::raw::alloc::try_c_string;
use crate::sys::fd::owned;
use crate::sys::{last_error, retry};

// The libc crate lacks it for macOS.
unsafe extern "C" {
    fn mkostemp(template: *mut c_char, flags: c_int) -> c_int;
}

const PATH_MAX: usize = libc::PATH_MAX as usize;

pub fn make_directory(path: &CStr, mode: libc::mode_t) -> Result<()> {
    // SAFETY: the path is terminated.
    retry(|| unsafe { libc::mkdir(path.as_ptr(), mode) }).map(drop)
}

pub fn remove_directory(path: &CStr) -> Result<()> {
    // SAFETY: the path is terminated.
    retry(|| unsafe { libc::rmdir(path.as_ptr()) }).map(drop)
}

pub fn unlink(path: &CStr) -> Result<()> {
    // SAFETY: the path is terminated.
    retry(|| unsafe { libc::unlink(path.as_ptr()) }).map(drop)
}

pub fn rename(from: &CStr, to: &CStr) -> Result<()> {
    // SAFETY: the paths are terminated.
    retry(|| unsafe { libc::rename(from.as_ptr(), to.as_ptr()) }).map(drop)
}

pub fn hard_link(existing: &CStr, link: &CStr) -> Result<()> {
    // SAFETY: the paths are terminated.
    retry(|| unsafe { libc::link(existing.as_ptr(), link.as_ptr()) }).map(drop)
}

pub fn symbolic_link(target: &CStr, link: &CStr) -> Result<()> {
    // SAFETY: the paths are terminated.
    retry(|| unsafe { libc::symlink(target.as_ptr(), link.as_ptr()) }).map(drop)
}

pub fn read_link(path: &CStr) -> Result<CString> {
    let mut target = [0; PATH_MAX];
    // SAFETY: the path is terminated, and the kernel writes within the stated length.
    let len = retry(|| unsafe { libc::readlink(path.as_ptr(), target.as_mut_ptr().cast(), PATH_MAX) })?;
    match len.cast_unsigned() {
        PATH_MAX => Err(Error::ENAMETOOLONG),
        len => try_c_string(&target[..len]),
    }
}

pub fn real_path(path: &CStr) -> Result<CString> {
    let mut resolved = [0; PATH_MAX];
    // SAFETY: the path is terminated, and the buffer has the `PATH_MAX` bytes that realpath requires.
    if unsafe { libc::realpath(path.as_ptr(), resolved.as_mut_ptr()) }.is_null() {
        return Err(last_error());
    }
    // SAFETY: realpath terminated it.
    try_c_string(unsafe { CStr::from_ptr(resolved.as_ptr()) }.to_bytes())
}

/// Replaces the `XXXXXX` before the NUL that ends `template`, and makes a directory of that name.
pub fn mkdtemp(template: &mut [u8]) -> Result<()> {
    assert_eq!(template.last(), Some(&0));
    // SAFETY: the template is terminated and writable.
    if unsafe { libc::mkdtemp(template.as_mut_ptr().cast()) }.is_null() { Err(last_error()) } else { Ok(()) }
}

/// As [`mkdtemp`], for a file.
pub fn mkstemp(template: &mut [u8]) -> Result<OwnedFd> {
    assert_eq!(template.last(), Some(&0));
    // Only glibc and musl insist on this. The others would make a file of the very name.
    if !template.ends_with(b"XXXXXX\0") {
        return Err(Error::EINVAL);
    }
    // SAFETY: the template is terminated and writable, and nothing else owns the new descriptor.
    unsafe { owned(mkostemp(template.as_mut_ptr().cast(), libc::O_CLOEXEC)) }
}
