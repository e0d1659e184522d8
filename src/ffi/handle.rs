use std::ffi::{c_char, c_int, c_void};
use std::ptr::null;

use libc::FILE;

use super::convert::{nullable, object, status};
use super::event_loop::uv_default_loop;
use super::layout::layout;
use super::output::store;
use crate::abi::*;
use crate::engine::Handle;
use crate::handles::listing;
use crate::sys;

layout!(uv_handle_t => Handle { data: data, r#loop: event_loop, r#type: kind, close_cb: on_closed, flags: flags });

/// Starts closing a handle. Its memory must stay valid until `cb`, which may be NULL, has run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_close(handle: *mut uv_handle_t, cb: uv_close_cb) {
    unsafe { object(handle) }.close(cb);
}

/// Lets the handle keep the loop alive while it is active, as it does at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ref(handle: *mut uv_handle_t) {
    unsafe { object(handle) }.set_referenced(true);
}

/// Stops the handle from keeping the loop alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_unref(handle: *mut uv_handle_t) {
    unsafe { object(handle) }.set_referenced(false);
}

/// Whether the handle is referenced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_has_ref(handle: *const uv_handle_t) -> c_int {
    unsafe { object(handle) }.is_referenced().into()
}

/// Whether the handle has been started and not stopped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_is_active(handle: *const uv_handle_t) -> c_int {
    unsafe { object(handle) }.is_active().into()
}

/// Whether `uv_close` has been called on the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_is_closing(handle: *const uv_handle_t) -> c_int {
    unsafe { object(handle) }.is_closing().into()
}

/// The handle's descriptor: `UV_EBADF` if it has none now, `UV_EINVAL` if its kind never has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fileno(handle: *const uv_handle_t, fd: *mut uv_os_fd_t) -> c_int {
    status(|| unsafe { store(fd, object(handle).fd()?) })
}

/// The size of that type's struct, or `(size_t) -1`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_size(r#type: uv_handle_type) -> usize {
    HandleType::describe(r#type).map_or(usize::MAX, |(_, size)| size)
}

/// The type's name, such as "tcp", or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_type_name(r#type: uv_handle_type) -> *const c_char {
    HandleType::describe(r#type).map_or(null(), |(name, _)| name.as_ptr())
}

/// Reads `handle->type`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_handle_get_type(handle: *const uv_handle_t) -> uv_handle_type {
    unsafe { (*handle).r#type }
}

/// Reads `handle->loop`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_handle_get_loop(handle: *const uv_handle_t) -> *mut uv_loop_t {
    unsafe { (*handle).r#loop }
}

/// Reads `handle->data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_handle_get_data(handle: *const uv_handle_t) -> *mut c_void {
    unsafe { (*handle).data }
}

/// Sets `handle->data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_handle_set_data(handle: *mut uv_handle_t, data: *mut c_void) {
    unsafe { (*handle).data = data };
}

/// Prints a line per handle, for debugging. NULL means the default loop, and stderr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_print_all_handles(r#loop: *mut uv_loop_t, stream: *mut FILE) {
    unsafe { print_handles(r#loop, stream, |_| true) }
}

/// As `uv_print_all_handles`, but only the active ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_print_active_handles(r#loop: *mut uv_loop_t, stream: *mut FILE) {
    unsafe { print_handles(r#loop, stream, Handle::is_active) }
}

unsafe fn print_handles(r#loop: *mut uv_loop_t, stream: *mut FILE, is_wanted: fn(&Handle) -> bool) {
    let Some(event_loop) = (unsafe { nullable(r#loop).or_else(|| nullable(uv_default_loop())) }) else {
        return;
    };
    let stream = if stream.is_null() { sys::stderr_stream() } else { stream };
    event_loop.walk(|handle| {
        if is_wanted(&handle) {
            let line = listing::line(handle);
            unsafe { libc::fwrite(line.as_ptr().cast(), 1, line.len(), stream) };
        }
    });
}
