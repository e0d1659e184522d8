//! Opening files and moving their bytes.

use std::ffi::{c_char, c_int, c_uint};

use super::convert::c_str;
use super::fs_request::start;
use crate::abi::*;
use crate::raw::Buffer;
use crate::requests::fs::{Arguments, Operation};
use crate::sys::fs;

/// A null array counts as an empty one.
unsafe fn buffers<'a>(bufs: *const uv_buf_t, count: c_uint) -> &'a [Buffer] {
    if bufs.is_null() { &[] } else { unsafe { Buffer::slice(bufs, count as usize) } }
}

/// Opens a file, close-on-exec. The result is its descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_open(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    flags: c_int,
    mode: c_int,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Open { flags, mode };
    unsafe { start(r#loop, req, UV_FS_OPEN, operation, Arguments::Path(c_str(path)), cb) }
}

/// Closes a descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_close(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_CLOSE, Operation::Close, Arguments::File(file), cb) }
}

/// Reads once into `bufs`. A negative `offset` stands for the file position.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_read(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
    offset: i64,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Read { offset: Operation::offset(offset) };
    unsafe { start(r#loop, req, UV_FS_READ, operation, Arguments::Buffers(file, buffers(bufs, nbufs)), cb) }
}

/// Writes all of `bufs`, unless an error stops it. A negative `offset` stands for the file position.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_write(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
    offset: i64,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Write { offset: Operation::offset(offset) };
    unsafe { start(r#loop, req, UV_FS_WRITE, operation, Arguments::Buffers(file, buffers(bufs, nbufs)), cb) }
}

/// Sets a file's length.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_ftruncate(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    offset: i64,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Truncate { len: offset };
    unsafe { start(r#loop, req, UV_FS_FTRUNCATE, operation, Arguments::File(file), cb) }
}

/// Flushes a file's data and metadata to its device.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_fsync(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_FSYNC, Operation::Sync, Arguments::File(file), cb) }
}

/// Flushes a file's data, and only the metadata needed to read it back.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_fdatasync(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    file: uv_file,
    cb: uv_fs_cb,
) -> c_int {
    unsafe { start(r#loop, req, UV_FS_FDATASYNC, Operation::SyncData, Arguments::File(file), cb) }
}

/// Copies up to `length` bytes to the position of `out_fd`. The result is their number.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_sendfile(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    out_fd: uv_file,
    in_fd: uv_file,
    in_offset: i64,
    length: usize,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Send { from: in_fd, offset: in_offset, len: length };
    unsafe { start(r#loop, req, UV_FS_SENDFILE, operation, Arguments::File(out_fd), cb) }
}

/// Copies a file's content and mode. `flags` are `UV_FS_COPYFILE_*`. A partial copy is removed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_fs_copyfile(
    r#loop: *mut uv_loop_t,
    req: *mut uv_fs_t,
    path: *const c_char,
    new_path: *const c_char,
    flags: c_int,
    cb: uv_fs_cb,
) -> c_int {
    let operation = Operation::Copy { flags };
    unsafe {
        start(r#loop, req, UV_FS_COPYFILE, operation, Arguments::Paths(c_str(path), c_str(new_path)), cb)
    }
}

/// The system's handle for a descriptor, which on Unix is the descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_osfhandle(fd: c_int) -> uv_os_fd_t {
    fs::system_handle(fd)
}

/// The descriptor for a system handle, which on Unix is the handle. On Windows it is new, and owns the handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_open_osfhandle(os_fd: uv_os_fd_t) -> c_int {
    fs::descriptor(os_fd)
}
