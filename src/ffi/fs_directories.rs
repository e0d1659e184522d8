//! Listing directories.

use std::ffi::{c_char, c_int};
use std::mem::ManuallyDrop;
use std::ptr::slice_from_raw_parts;

use super::convert::{c_str, nullable, status};
use super::fs_request::start;
use super::layout::layout;
use super::output::store;
use crate::abi::*;
use crate::raw::Ptr;
use crate::requests::fs::{Arguments, Batch, OpenDirectory, Operation};

layout!(uv_dir_t => OpenDirectory { dirents: batch, nentries: batch_len });

unsafe fn batch(dir: *mut uv_dir_t) -> Option<Batch> {
    let directory = unsafe { nullable(dir) }?;
    unsafe { Ptr::new(slice_from_raw_parts(directory.batch.get().cast(), directory.batch_len.get())) }
}

unsafe fn owned(dir: *mut uv_dir_t) -> Option<ManuallyDrop<Box<OpenDirectory>>> {
    // SAFETY: `uv_fs_opendir` gave this box away, and the caller is giving it back.
    unsafe { nullable(dir).map(|directory| ManuallyDrop::new(Box::from_raw(directory.as_raw()))) }
}

/// Gives the next entry found by `uv_fs_scandir`, or `UV_EOF`, which also frees their names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_scandir_next(req: *mut uv_fs_t, ent: *mut uv_dirent_t) -> c_int {
    status(|| unsafe { store(ent, nullable(req).ok_or(Error::EINVAL)?.next_scanned()?) })
}

/// Lists a directory without `.` and `..`, sorted except on Windows. The result is the number of entries.
#[unsafe(no_mangle)]
#[allow(unused_variables, reason = "the header shows the name of `flags`")]
pub unsafe extern "C" fn uv_fs_scandir(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    flags: c_int,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_SCANDIR, Operation::Scandir, Arguments::Path(c_str(path)), cb) }
}

/// Points `req->ptr` at a new `uv_dir_t`, which only `uv_fs_closedir` frees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_opendir(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_OPENDIR, Operation::Opendir, Arguments::Path(c_str(path)), cb) }
}

/// Fills `dir->dirents` with up to `dir->nentries` entries, whose names last until the cleanup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_readdir(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    dir: *mut uv_dir_t,
    cb: uv_fs_cb,
) -> c_int {
    let operation = unsafe { Operation::Readdir { directory: nullable(dir), batch: batch(dir) } };
    unsafe { start(r#loop, req, UV_FS_READDIR, operation, Arguments::Nothing, cb) }
}

/// Closes and frees a directory from `uv_fs_opendir`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_closedir(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    dir: *mut uv_dir_t,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_CLOSEDIR, Operation::Closedir, Arguments::Directory(owned(dir)), cb) }
}
