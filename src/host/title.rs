//! The process title, which is written over the program's arguments.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::abi::{Error, Result};
use crate::raw::{Arguments, lock};
use crate::sys;

static ARGUMENTS: Mutex<Option<Arguments>> = Mutex::new(None);

/// Returns the copy that the program should use from now on.
pub fn adopt(mut adopted: Arguments) -> *mut *mut c_char {
    let copy = adopted.copy();
    // The program may still be using the copy from an earlier call.
    std::mem::forget(lock(&ARGUMENTS).replace(adopted));
    copy
}

/// Frees the copy of the arguments. It runs at exit, so it does not wait for a lock that a fork left held.
pub fn release() {
    if let Ok(mut arguments) = ARGUMENTS.try_lock() {
        *arguments = None;
    }
}

/// Keeps as much of `title` as the arguments have room for.
pub fn set(title: &CStr) -> Result<()> {
    let mut arguments = lock(&ARGUMENTS);
    let space = arguments.as_mut().ok_or(Error::ENOBUFS)?.original();
    let length = title.count_bytes().min(space.len() - 1);
    space[..length].copy_from_slice(&title.to_bytes()[..length]);
    space[length..].fill(0);
    sys::name_this_thread(CStr::from_bytes_until_nul(space).unwrap_or_default());
    Ok(())
}

pub fn with_title(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    let mut arguments = lock(&ARGUMENTS);
    let space = arguments.as_mut().ok_or(Error::ENOBUFS)?.original();
    read(CStr::from_bytes_until_nul(space).unwrap_or_default().to_bytes())
}
