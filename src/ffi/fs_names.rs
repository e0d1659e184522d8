//! Making, moving, removing and resolving names.

use std::ffi::{c_char, c_int};

use super::convert::c_str;
use super::fs_request::start;
use crate::abi::*;
use crate::requests::fs::{Arguments, Operation};

/// Moves `path` to `new_path`, replacing what is there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_rename(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    new_path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe {
        start(
            r#loop,
            req,
            UV_FS_RENAME,
            Operation::Rename,
            Arguments::Paths(c_str(path), c_str(new_path)),
            cb,
        )
    }
}

/// Removes a name that is not a directory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_unlink(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_UNLINK, Operation::Unlink, Arguments::Path(c_str(path)), cb) }
}

/// Makes `new_path` another name for `path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_link(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    new_path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe {
        start(
            r#loop,
            req,
            UV_FS_LINK,
            Operation::HardLink,
            Arguments::Paths(c_str(path), c_str(new_path)),
            cb,
        )
    }
}

/// Makes `new_path` a symbolic link to `path`. The flags matter only on Windows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_symlink(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    new_path: *const c_char,
    flags: c_int,
    cb: uv_fs_cb,
) -> c_int {
    unsafe {
        start(
            r#loop,
            req,
            UV_FS_SYMLINK,
            Operation::SymbolicLink { flags },
            Arguments::Paths(c_str(path), c_str(new_path)),
            cb,
        )
    }
}

/// Points `req->ptr` at the text of a symbolic link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_readlink(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_READLINK, Operation::ReadLink, Arguments::Path(c_str(path)), cb) }
}

/// Points `req->ptr` at the absolute path, with every link resolved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_realpath(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_REALPATH, Operation::RealPath, Arguments::Path(c_str(path)), cb) }
}

/// Makes a directory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_mkdir(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    mode: c_int,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Mkdir { mode };
    unsafe { start(r#loop, req, UV_FS_MKDIR, operation, Arguments::Path(c_str(path)), cb) }
}

/// Removes an empty directory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_rmdir(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_RMDIR, Operation::Rmdir, Arguments::Path(c_str(path)), cb) }
}

/// Makes a directory named by filling in the `XXXXXX` that ends `tpl`. The name is in `req->path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_mkdtemp(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    tpl: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_MKDTEMP, Operation::Mkdtemp, Arguments::Template(c_str(tpl)), cb) }
}

/// As `uv_fs_mkdtemp`, for a file. The result is its descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_mkstemp(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    tpl: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_MKSTEMP, Operation::Mkstemp, Arguments::Template(c_str(tpl)), cb) }
}
