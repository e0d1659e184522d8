//! Hard links, symbolic links and junctions.

use std::ffi::{CStr, CString, c_int};
use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::Win32::System::Ioctl::{FSCTL_GET_REPARSE_POINT, FSCTL_SET_REPARSE_POINT};

use super::names::{make_directory, remove_directory};
use super::path::{WidePath, starts_with_drive, without_verbatim_prefix};
use super::{Failure, Result, reparse};
use crate::abi::{Error, UV_FS_SYMLINK_DIR, UV_FS_SYMLINK_JUNCTION};
use crate::raw::alloc::try_c_string;
use crate::sys::{check, wide};

pub fn hard_link(path: &CStr, new_path: &CStr) -> Result<()> {
    let (existing, link) = (WidePath::new(path)?, WidePath::new(new_path)?);
    // SAFETY: the paths are terminated.
    Ok(check(unsafe { CreateHardLinkW(link.as_ptr(), existing.as_ptr(), null()) })?)
}

/// `flags` are `UV_FS_SYMLINK_*`.
pub fn symbolic_link(target: &CStr, path: &CStr, flags: c_int) -> Result<()> {
    let target = WidePath::as_given(target)?;
    if flags & UV_FS_SYMLINK_JUNCTION != 0 {
        return junction(&target, path);
    }
    let link = WidePath::new(path)?;
    let kind = if flags & UV_FS_SYMLINK_DIR != 0 { SYMBOLIC_LINK_FLAG_DIRECTORY } else { 0 };
    // SAFETY: the paths are terminated.
    let create = |flags| check(unsafe { CreateSymbolicLinkW(link.as_ptr(), target.as_ptr(), flags) }.into());
    match create(kind | SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE) {
        // Windows 10 has that flag from version 1703.
        Err(error) if error.is(ERROR_INVALID_PARAMETER) => Ok(create(kind)?),
        outcome => Ok(outcome?),
    }
}

/// A junction is an empty directory that leads to an absolute path on a local drive. Making one takes no privilege.
fn junction(target: &WidePath, path: &CStr) -> Result<()> {
    let target = without_verbatim_prefix(target.units());
    if !starts_with_drive(&target) || target.len() == "C:".len() {
        return Err(Failure::new(Error::EINVAL, ERROR_NOT_SUPPORTED));
    }
    // The kernel takes the target as it is, and knows nothing of `/` or `..`.
    let data = reparse::junction_to(WidePath::from_units(&target).absolute()?.units())
        .ok_or(Failure::new(Error::ENAMETOOLONG, ERROR_FILENAME_EXCED_RANGE))?;
    let link = WidePath::new(path)?;
    make_directory(path)?;
    link.open_itself(GENERIC_WRITE)
        .and_then(|directory| control(directory.as_raw_handle(), FSCTL_SET_REPARSE_POINT, &data, &mut []))
        .map(drop)
        .inspect_err(|_| _ = remove_directory(path))
}

pub fn read_link(path: &CStr) -> Result<CString> {
    let link = WidePath::new(path)?.open_itself(0)?;
    Ok(try_c_string(&target_of(link.as_raw_handle())?)?)
}

/// Where the link that `file` has open leads, in WTF-8. `EINVAL` if it is not a link.
pub(super) fn target_of(file: HANDLE) -> Result<Vec<u8>> {
    let mut data = vec![0; MAXIMUM_REPARSE_DATA_BUFFER_SIZE as usize];
    // The last two come from file systems that have no reparse points.
    let not_a_link = [ERROR_NOT_A_REPARSE_POINT, ERROR_NOT_SUPPORTED, ERROR_INVALID_FUNCTION];
    let len = control(file, FSCTL_GET_REPARSE_POINT, &[], &mut data)
        .map_err(|failure| failure.meaning(Error::EINVAL, &not_a_link))?;
    reparse::link_target(&data[..len]).ok_or(Failure::new(Error::EINVAL, ERROR_SYMLINK_NOT_SUPPORTED))
}

pub fn real_path(path: &CStr) -> Result<CString> {
    let file = WidePath::new(path)?.open(0, 0)?;
    // SAFETY: the buffer has that capacity.
    let real = wide::filled_by(|buffer, room| unsafe {
        GetFinalPathNameByHandleW(file.as_raw_handle(), buffer, room, VOLUME_NAME_DOS)
    })?;
    Ok(try_c_string(&wide::decode(&without_verbatim_prefix(&real)))?)
}

/// Returns how much of `output` was filled. `file` is not overlapped.
fn control(file: HANDLE, code: u32, input: &[u8], output: &mut [u8]) -> Result<usize> {
    let (input_len, output_len, mut filled) = (input.len() as u32, output.len() as u32, 0);
    let input = if input.is_empty() { null() } else { input.as_ptr().cast() };
    let output = if output.is_empty() { null_mut() } else { output.as_mut_ptr().cast() };
    // SAFETY: the buffers have those lengths, and the call ends before it returns.
    check(unsafe {
        DeviceIoControl(file, code, input, input_len, output, output_len, &mut filled, null_mut())
    })?;
    Ok(filled as usize)
}
