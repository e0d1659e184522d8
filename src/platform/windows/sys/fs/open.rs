//! Opening files: for the program, with the flags of `open`, and for the length of one request.

use std::ffi::{CStr, c_int};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use libc::{
    O_APPEND, O_CREAT, O_EXCL, O_RANDOM, O_RDONLY, O_RDWR, O_SEQUENTIAL, O_TEMPORARY, O_TRUNC, O_WRONLY,
    S_IWRITE,
};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;

use super::data::set_length;
use super::path::WidePath;
use super::{Failure, Result};
use crate::abi::{Error, uv_file};
use crate::sys::{check, crt};

const O_SHORT_LIVED: c_int = 0x1000;
const O_DIRECT: c_int = 0x0200_0000;
const O_DSYNC: c_int = 0x0400_0000;
const O_SYNC: c_int = 0x0800_0000;
const O_EXLOCK: c_int = 0x1000_0000;

/// As on Unix, a file that is open can still be opened, renamed and removed.
const SHARE_ALL: FILE_SHARE_MODE = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// Without this flag a directory cannot be opened.
const FILE_OR_DIRECTORY: FILE_FLAGS_AND_ATTRIBUTES = FILE_FLAG_BACKUP_SEMANTICS;

/// `UV_FS_O_FILEMAP` is missing, since it only asks for another way to move the same bytes.
const FLAGS: [(c_int, FILE_FLAGS_AND_ATTRIBUTES); 6] = [
    (O_TEMPORARY, FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY),
    (O_SHORT_LIVED, FILE_ATTRIBUTE_TEMPORARY),
    (O_SEQUENTIAL, FILE_FLAG_SEQUENTIAL_SCAN),
    (O_RANDOM, FILE_FLAG_RANDOM_ACCESS),
    (O_DIRECT, FILE_FLAG_NO_BUFFERING),
    (O_DSYNC | O_SYNC, FILE_FLAG_WRITE_THROUGH),
];

/// The three ways to say which file is meant.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// What the path leads to.
    Path(&'a CStr),
    /// The path itself, even if it is a link.
    Link(&'a CStr),
    Open(uv_file),
}

pub fn open(path: &CStr, flags: c_int, mode: c_int) -> Result<uv_file> {
    let has = |flag| flags & flag != 0;
    if has(O_SEQUENTIAL) && has(O_RANDOM) || has(O_DSYNC) && has(O_SYNC) {
        return Err(Error::EINVAL.into());
    }
    let (path, access) = (WidePath::new(path)?, access_for(flags)?);
    let disposition = match (has(O_CREAT), has(O_EXCL), has(O_TRUNC)) {
        (true, true, _) => CREATE_NEW,
        (true, false, true) => CREATE_ALWAYS,
        (true, false, false) => OPEN_ALWAYS,
        (false, ..) => OPEN_EXISTING,
    };
    let mut options =
        FLAGS.iter().filter(|(flag, _)| has(*flag)).fold(FILE_OR_DIRECTORY, |all, (_, option)| all | option);
    if has(O_CREAT) && mode & !crt::umask() & S_IWRITE == 0 {
        options |= FILE_ATTRIBUTE_READONLY;
    }
    let sharing = if has(O_EXLOCK) { 0 } else { SHARE_ALL };
    let file = create_file(&path, access, sharing, disposition, options).map_err(|failure| {
        // What Windows says of a directory in the way depends on the file system.
        let error = if has(O_EXCL) { Error::EEXIST } else { Error::EISDIR };
        let is_in_the_way = has(O_CREAT) && (has(O_EXCL) || has(O_TRUNC)) && path.is_directory() == Ok(true);
        if is_in_the_way { Failure { error, ..failure } } else { failure }
    })?;
    // `TRUNCATE_EXISTING` would need `GENERIC_WRITE`, which suits neither appending nor unbuffered writes.
    if has(O_TRUNC) && !has(O_CREAT) && file_type(file.as_raw_handle()) == FILE_TYPE_DISK {
        set_length(file.as_raw_handle(), 0, || true)?;
    }
    Ok(crt::into_descriptor(file, flags)?)
}

fn access_for(flags: c_int) -> Result<FILE_ACCESS_RIGHTS> {
    let has = |flag| flags & flag != 0;
    let access = match flags & (O_WRONLY | O_RDWR) {
        O_RDONLY => FILE_GENERIC_READ,
        O_WRONLY => FILE_GENERIC_WRITE,
        O_RDWR => FILE_GENERIC_READ | FILE_GENERIC_WRITE,
        _ => return Err(Error::EINVAL.into()),
    } | if has(O_TEMPORARY) { DELETE } else { 0 };
    // A handle that may only append has every write go to the end. Unbuffered files cannot have that right.
    match (has(O_APPEND), has(O_DIRECT)) {
        (true, true) => Err(Error::EINVAL.into()),
        (true, false) => Ok(access & !FILE_WRITE_DATA | FILE_APPEND_DATA),
        (false, true) => Ok(access & !FILE_APPEND_DATA),
        (false, false) => Ok(access),
    }
}

/// As in libuv, the standard streams stay open.
pub fn close(file: uv_file) -> Result<()> {
    if (0..=2).contains(&file) { Ok(()) } else { Ok(crt::close(file)?) }
}

/// `INVALID_HANDLE_VALUE` if the descriptor is not open.
pub fn system_handle(file: uv_file) -> HANDLE {
    crt::raw_handle_of(file)
}

/// -1 if it fails, as the C runtime has it.
pub fn descriptor(handle: HANDLE) -> uv_file {
    crt::descriptor_for(handle, 0).unwrap_or(-1)
}

pub(super) fn file_type(file: HANDLE) -> FILE_TYPE {
    // SAFETY: the kernel checks the handle.
    unsafe { GetFileType(file) }
}

impl WidePath {
    /// Opens a file or a directory that exists.
    pub(super) fn open(&self, access: FILE_ACCESS_RIGHTS, options: u32) -> Result<OwnedHandle> {
        create_file(self, access, SHARE_ALL, OPEN_EXISTING, FILE_OR_DIRECTORY | options)
    }

    /// As [`Self::open`], but a link is not followed.
    pub(super) fn open_itself(&self, access: FILE_ACCESS_RIGHTS) -> Result<OwnedHandle> {
        self.open(access, FILE_FLAG_OPEN_REPARSE_POINT)
    }
}

/// A second handle to the same file, with other rights.
pub(super) fn reopen(file: HANDLE, access: FILE_ACCESS_RIGHTS) -> Result<OwnedHandle> {
    // SAFETY: the kernel checks the handle, and the result is new.
    unsafe { owned(ReOpenFile(file, access, SHARE_ALL, FILE_OR_DIRECTORY)) }
}

fn create_file(
    path: &WidePath,
    access: FILE_ACCESS_RIGHTS,
    sharing: FILE_SHARE_MODE,
    disposition: FILE_CREATION_DISPOSITION,
    options: FILE_FLAGS_AND_ATTRIBUTES,
) -> Result<OwnedHandle> {
    // SAFETY: the path is terminated, and the result is new.
    unsafe { owned(CreateFileW(path.as_ptr(), access, sharing, null(), disposition, options, null_mut())) }
}

/// # Safety
/// `file` is what a call has just returned: a handle that nothing else owns, or `INVALID_HANDLE_VALUE`.
unsafe fn owned(file: HANDLE) -> Result<OwnedHandle> {
    check((file != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: the caller vouches for it.
    Ok(unsafe { OwnedHandle::from_raw_handle(file) })
}
