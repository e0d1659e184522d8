//! File requests. With a callback one is queued on its loop. With none it runs at once, needs no loop,
//! and returns its result.

use std::ffi::{c_char, c_int, c_void};

use libc::ssize_t;

use super::convert::{nullable, number, object, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::platform::{FileSystem, SystemFiles};
use crate::requests::fs::{Arguments, FsRequest, Operation};

layout!(uv_fs_t => FsRequest {
    fs_type: kind, r#loop: event_loop, cb: on_done, result: result, ptr: pointer, path: path,
    statbuf: status,
    #[cfg(unix)] new_path: new_path, #[cfg(unix)] file: file, #[cfg(unix)] bufs: buffers,
    #[cfg(windows)] fs.info.bufs: buffers,
});

#[inline]
pub(super) unsafe fn start(
    event_loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    kind: FsType,
    operation: Operation,
    arguments: Arguments,
    cb: uv_fs_cb,
) -> c_int {
    number(|| unsafe { FsRequest::start(nullable(event_loop), vacant(req)?, kind, operation, arguments, cb) })
}

/// Frees what a finished or refused request holds. Doing it twice is harmless.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_req_cleanup(req: *mut uv_fs_t) {
    if let Some(request) = unsafe { nullable(req) } {
        request.clean_up();
    }
}

/// Reads `req->fs_type`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_get_type(req: *const uv_fs_t) -> uv_fs_type {
    unsafe { (*req).fs_type }
}

/// Reads `req->result`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_get_result(req: *const uv_fs_t) -> ssize_t {
    unsafe { (*req).result }
}

/// The `errno` of a request that failed, or on Windows the code from `GetLastError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_get_system_error(req: *const uv_fs_t) -> c_int {
    SystemFiles::system_error(&*unsafe { object(req) })
}

/// Reads `req->ptr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_get_ptr(req: *const uv_fs_t) -> *mut c_void {
    unsafe { (*req).ptr }
}

/// Reads `req->path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_get_path(req: *const uv_fs_t) -> *const c_char {
    unsafe { (*req).path }
}

/// The address of `req->statbuf`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_get_statbuf(req: *mut uv_fs_t) -> *mut uv_stat_t {
    unsafe { &raw mut (*req).statbuf }
}
