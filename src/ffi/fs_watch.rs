//! The two kinds of handle that watch a path.

use std::ffi::{CStr, c_char, c_int, c_uint};

use super::convert::{c_str, object, status, vacant};
use super::layout::layout;
use super::output::{TextOutput, store};
use crate::abi::*;
use crate::handles::fs_poll::FsPoll;
use crate::platform::{FsEvent, FsEventHandle};
use crate::raw::Ptr;

layout!(uv_fs_event_t => FsEvent {});
layout!(uv_fs_poll_t => FsPoll {});

/// A stopped handle has no path, which gives `EINVAL` and a size of zero.
unsafe fn give_path(path: Option<&CStr>, buffer: *mut c_char, size: *mut usize) -> Result<()> {
    let output = unsafe { TextOutput::new(buffer, size) }?;
    match path {
        Some(path) => output.write(path.to_bytes()),
        None => unsafe { store(size, 0) }.and(Err(Error::EINVAL)),
    }
}

/// Prepares a file event handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_event_init(r#loop: *mut uv_loop_t, handle: *mut uv_fs_event_t) -> c_int {
    status(|| unsafe { vacant(handle).map(|place| Ptr::<FsEvent>::init(object(r#loop), place)) })
}

/// Calls `cb` for each change to a file, or to a directory's entries. With `UV_FS_EVENT_RECURSIVE` it
/// covers subdirectories too, names are relative to `path`, and `UV_ENOSPC` means no watches are left.
/// A NULL name means that events were lost, so anything may have changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_event_start(
    handle: *mut uv_fs_event_t,
    cb: uv_fs_event_cb,
    path: *const c_char,
    flags: c_uint,
) -> c_int {
    status(|| unsafe { object(handle).start(cb, c_str(path), flags) })
}

/// Stops the callbacks, even for changes that have happened already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_event_stop(handle: *mut uv_fs_event_t) -> c_int {
    unsafe { object(handle) }.stop();
    0
}

/// Copies the watched path. `*size` is the capacity, then the length, or with `UV_ENOBUFS` the need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_event_getpath(
    handle: *mut uv_fs_event_t,
    buffer: *mut c_char,
    size: *mut usize,
) -> c_int {
    status(|| unsafe { object(handle).with_path(|path| give_path(path, buffer, size)) })
}

/// Prepares a file poll handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_poll_init(r#loop: *mut uv_loop_t, handle: *mut uv_fs_poll_t) -> c_int {
    status(|| unsafe { vacant(handle).map(|place| FsPoll::init(object(r#loop), place)) })
}

/// Takes the status of `path` every `interval` milliseconds. Calls `poll_cb` on a change or a new error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_poll_start(
    handle: *mut uv_fs_poll_t,
    poll_cb: uv_fs_poll_cb,
    path: *const c_char,
    interval: c_uint,
) -> c_int {
    status(|| unsafe { object(handle).start(poll_cb, c_str(path), interval) })
}

/// Stops polling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_poll_stop(handle: *mut uv_fs_poll_t) -> c_int {
    unsafe { object(handle) }.stop();
    0
}

/// As `uv_fs_event_getpath`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_poll_getpath(
    handle: *mut uv_fs_poll_t,
    buffer: *mut c_char,
    size: *mut usize,
) -> c_int {
    status(|| unsafe { object(handle).with_path(|path| give_path(path, buffer, size)) })
}
