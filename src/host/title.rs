//! The process title, which is written over the program's arguments unless the kernel keeps one.

use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;

use crate::abi::{Error, Result};
use crate::raw::alloc::{try_c_string, with_system_allocator};
use crate::raw::{Arguments, lock};
use crate::sys;

struct Title {
    arguments: Arguments,
    /// What the kernel was given, which may be longer than the arguments.
    in_kernel: Option<CString>,
}

static TITLE: Mutex<Option<Title>> = Mutex::new(None);

/// Returns the copy that the program should use from now on.
pub fn adopt(mut adopted: Arguments) -> *mut *mut c_char {
    let copy = adopted.copy();
    // The program may still be using the copy from an earlier call.
    std::mem::forget(lock(&TITLE).replace(Title { arguments: adopted, in_kernel: None }));
    copy
}

/// Frees the copy of the arguments. It runs at exit, so it does not wait for a lock that a fork left held.
pub fn release() {
    if let Ok(mut title) = TITLE.try_lock() {
        *title = None;
    }
}

/// Where it replaces the arguments, only as much of `title` is kept as they have room for.
pub fn set(title: &CStr) -> Result<()> {
    let mut state = lock(&TITLE);
    let Title { arguments, in_kernel } = state.as_mut().ok_or(Error::ENOBUFS)?;
    if sys::give_title_to_kernel(title) {
        // It is freed at exit, when the program's allocator may be gone.
        *in_kernel = Some(with_system_allocator(|| try_c_string(title.to_bytes()))?);
        return Ok(());
    }
    let space = arguments.original();
    let length = title.count_bytes().min(space.len() - 1);
    space[..length].copy_from_slice(&title.to_bytes()[..length]);
    space[length..].fill(0);
    sys::name_this_thread(CStr::from_bytes_until_nul(space).unwrap_or_default());
    Ok(())
}

pub fn with_title(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    let mut state = lock(&TITLE);
    let Title { arguments, in_kernel } = state.as_mut().ok_or(Error::ENOBUFS)?;
    let in_arguments = CStr::from_bytes_until_nul(arguments.original()).unwrap_or_default();
    read(in_kernel.as_deref().unwrap_or(in_arguments).to_bytes())
}
