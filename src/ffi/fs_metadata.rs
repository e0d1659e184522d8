//! File status, permissions, owners and times.

use std::ffi::{c_char, c_int};

use super::convert::c_str;
use super::fs_request::start;
use crate::abi::*;
use crate::requests::fs::{Arguments, Operation};

/// Fills in `req->statbuf`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_stat(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Status { follow: true };
    unsafe { start(r#loop, req, UV_FS_STAT, operation, Arguments::Path(c_str(path)), cb) }
}

/// As `uv_fs_stat`, but describes a symbolic link itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_lstat(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Status { follow: false };
    unsafe { start(r#loop, req, UV_FS_LSTAT, operation, Arguments::Path(c_str(path)), cb) }
}

/// As `uv_fs_stat`, for an open file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_fstat(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Status { follow: false };
    unsafe { start(r#loop, req, UV_FS_FSTAT, operation, Arguments::File(file), cb) }
}

/// Points `req->ptr` at the `uv_statfs_t` of the file system that holds `path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_statfs(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_STATFS, Operation::FileSystemStatus, Arguments::Path(c_str(path)), cb) }
}

/// Checks for `F_OK`, or for any of `R_OK`, `W_OK` and `X_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_access(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    mode: c_int,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Access { wanted: mode };
    unsafe { start(r#loop, req, UV_FS_ACCESS, operation, Arguments::Path(c_str(path)), cb) }
}

/// Sets a file's permissions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_chmod(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    mode: c_int,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetMode { mode };
    unsafe { start(r#loop, req, UV_FS_CHMOD, operation, Arguments::Path(c_str(path)), cb) }
}

/// As `uv_fs_chmod`, for an open file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_fchmod(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    mode: c_int,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetMode { mode };
    unsafe { start(r#loop, req, UV_FS_FCHMOD, operation, Arguments::File(file), cb) }
}

/// Sets a file's user and group. -1 leaves one as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_chown(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    uid: uv_uid_t,
    gid: uv_gid_t,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetOwner { follow: true, user: uid, group: gid };
    unsafe { start(r#loop, req, UV_FS_CHOWN, operation, Arguments::Path(c_str(path)), cb) }
}

/// As `uv_fs_chown`, but changes a symbolic link itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_lchown(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    uid: uv_uid_t,
    gid: uv_gid_t,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetOwner { follow: false, user: uid, group: gid };
    unsafe { start(r#loop, req, UV_FS_LCHOWN, operation, Arguments::Path(c_str(path)), cb) }
}

/// As `uv_fs_chown`, for an open file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_fchown(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    uid: uv_uid_t,
    gid: uv_gid_t,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetOwner { follow: false, user: uid, group: gid };
    unsafe { start(r#loop, req, UV_FS_FCHOWN, operation, Arguments::File(file), cb) }
}

/// Sets a file's times, each to seconds since 1970, `UV_FS_UTIME_NOW` or `UV_FS_UTIME_OMIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_utime(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    atime: f64,
    mtime: f64,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetTimes { follow: true, accessed: atime, modified: mtime };
    unsafe { start(r#loop, req, UV_FS_UTIME, operation, Arguments::Path(c_str(path)), cb) }
}

/// As `uv_fs_utime`, but changes a symbolic link itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_lutime(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    atime: f64,
    mtime: f64,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetTimes { follow: false, accessed: atime, modified: mtime };
    unsafe { start(r#loop, req, UV_FS_LUTIME, operation, Arguments::Path(c_str(path)), cb) }
}

/// As `uv_fs_utime`, for an open file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_futime(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    atime: f64,
    mtime: f64,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::SetTimes { follow: false, accessed: atime, modified: mtime };
    unsafe { start(r#loop, req, UV_FS_FUTIME, operation, Arguments::File(file), cb) }
}
