//! The C runtime's descriptors. A `uv_file` is an index into the Universal CRT's table of handles.

use std::ffi::{c_int, c_uint};
use std::os::windows::io::{AsRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

use crate::abi::{Error, Result};

/// What the table holds for a standard stream of a program that has no console.
const NO_STREAM: isize = -2;

type InvalidParameterHandler = Option<extern "C" fn(*const u16, *const u16, *const u16, c_uint, usize)>;

unsafe extern "C" {
    safe fn _set_thread_local_invalid_parameter_handler(
        handler: InvalidParameterHandler,
    ) -> InvalidParameterHandler;
    safe fn _set_invalid_parameter_handler(handler: InvalidParameterHandler) -> InvalidParameterHandler;
    safe fn _get_osfhandle(fd: c_int) -> isize;
    safe fn _open_osfhandle(handle: isize, flags: c_int) -> c_int;
    safe fn _close(fd: c_int) -> c_int;
    safe fn _umask(mask: c_int) -> c_int;
    safe fn _errno() -> *mut c_int;
}

extern "C" fn ignore(_: *const u16, _: *const u16, _: *const u16, _: c_uint, _: usize) {}

/// As in libuv, the program's own calls then fail on a bad descriptor too, instead of ending the process.
pub(super) fn tolerate_bad_arguments_everywhere() {
    _set_invalid_parameter_handler(Some(ignore));
}

/// Microsoft's runtime ends the process when it is given a bad descriptor, unless a handler is set and returns.
fn tolerating_bad_arguments<T>(call: impl FnOnce() -> T) -> T {
    let before = _set_thread_local_invalid_parameter_handler(Some(ignore));
    let result = call();
    _set_thread_local_invalid_parameter_handler(before);
    result
}

/// The table's entry as it is, which is `INVALID_HANDLE_VALUE` if `fd` is not open.
pub fn raw_handle_of(fd: c_int) -> HANDLE {
    tolerating_bad_arguments(|| _get_osfhandle(fd)) as HANDLE
}

/// The handle stays the descriptor's. `EBADF` if there is none.
pub fn handle_of(fd: c_int) -> Result<HANDLE> {
    let handle = raw_handle_of(fd);
    let is_open = !handle.is_null() && handle != INVALID_HANDLE_VALUE && handle as isize != NO_STREAM;
    if is_open { Ok(handle) } else { Err(Error::EBADF) }
}

/// A new descriptor, which owns `handle` if this succeeds. `flags` are the runtime's, such as `O_APPEND`.
pub fn descriptor_for(handle: HANDLE, flags: c_int) -> Result<c_int> {
    match tolerating_bad_arguments(|| _open_osfhandle(handle as isize, flags)) {
        // SAFETY: it points to this thread's `errno`.
        ..0 if unsafe { *_errno() } == libc::EMFILE => Err(Error::EMFILE),
        ..0 => Err(Error::EBADF),
        fd => Ok(fd),
    }
}

/// As [`descriptor_for`], but a failure closes the handle.
pub fn into_descriptor(handle: OwnedHandle, flags: c_int) -> Result<c_int> {
    descriptor_for(handle.as_raw_handle(), flags).inspect(|_| std::mem::forget(handle))
}

/// Closes the descriptor and its handle.
pub fn close(fd: c_int) -> Result<()> {
    if tolerating_bad_arguments(|| _close(fd)) == 0 { Ok(()) } else { Err(Error::EBADF) }
}

/// The permissions that new files do not get.
pub fn umask() -> c_int {
    // The mask can be read only by replacing it, so two threads at once could lose it.
    static READING: std::sync::Mutex<()> = std::sync::Mutex::new(());

    let _alone = crate::raw::lock(&READING);
    let mask = _umask(0);
    _umask(mask);
    mask
}
