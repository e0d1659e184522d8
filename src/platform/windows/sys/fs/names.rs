//! Making, moving and removing names.

use std::ffi::{CStr, c_int};
use std::hash::{BuildHasher, RandomState};
use std::os::windows::io::AsRawHandle;
use std::ptr::null;

use libc::{O_CREAT, O_EXCL, O_RDWR};
use windows_sys::Wdk::Storage::FileSystem::FILE_BASIC_INFORMATION;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;

use super::links::target_of;
use super::metadata::set_read_only;
use super::path::WidePath;
use super::{Failure, Result, information, open};
use crate::abi::{Error, uv_file};
use crate::sys::check;

const PLACEHOLDER: &[u8] = b"XXXXXX";
const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const MOST_ATTEMPTS: u32 = 10_000;

pub fn rename(path: &CStr, new_path: &CStr) -> Result<()> {
    let (from, to) = (WidePath::new(path)?, WidePath::new(new_path)?);
    // SAFETY: the paths are terminated.
    Ok(check(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), MOVEFILE_REPLACE_EXISTING) })?)
}

pub fn make_directory(path: &CStr) -> Result<()> {
    let path = WidePath::new(path)?;
    // SAFETY: the path is terminated.
    let made = check(unsafe { CreateDirectoryW(path.as_ptr(), null()) });
    // `ENOENT` would have a program that makes the parents first try for ever.
    made.map_err(|error| Failure::from(error).meaning(Error::EINVAL, &[ERROR_INVALID_NAME, ERROR_DIRECTORY]))
}

/// A link to a directory is a directory to Windows, and either this or [`remove_directory`] removes it.
pub fn unlink(path: &CStr) -> Result<()> {
    remove(path, |file, is_directory| match is_directory && target_of(file).is_err() {
        true => Err(Failure::new(Error::EPERM, ERROR_ACCESS_DENIED)),
        false => Ok(()),
    })
}

/// As in libuv, a file gives `ENOENT`.
pub fn remove_directory(path: &CStr) -> Result<()> {
    remove(path, |_, is_directory| {
        is_directory.then_some(()).ok_or(Failure::new(Error::ENOENT, ERROR_DIRECTORY))
    })
}

fn remove(path: &CStr, permit: impl FnOnce(HANDLE, bool) -> Result<()>) -> Result<()> {
    let owner = WidePath::new(path)?.open_itself(FILE_READ_ATTRIBUTES | DELETE)?;
    let file = owner.as_raw_handle();
    let attributes = information::get::<FILE_BASIC_INFORMATION>(file)?.FileAttributes;
    permit(file, attributes & FILE_ATTRIBUTE_DIRECTORY != 0)?;
    // As on Unix, the name goes at once, even if the file is open or read-only.
    let flags = FILE_DISPOSITION_FLAG_DELETE
        | FILE_DISPOSITION_FLAG_POSIX_SEMANTICS
        | FILE_DISPOSITION_FLAG_IGNORE_READONLY_ATTRIBUTE;
    match information::set(file, &FILE_DISPOSITION_INFO_EX { Flags: flags }) {
        Err(failure)
            if failure.is_any(&[ERROR_NOT_SUPPORTED, ERROR_INVALID_PARAMETER, ERROR_INVALID_FUNCTION]) =>
        {
            remove_at_last_close(file, attributes & FILE_ATTRIBUTE_READONLY != 0)
        }
        outcome => outcome,
    }
}

/// The only way on FAT, on many network shares, and before Windows 10 version 1809.
fn remove_at_last_close(file: HANDLE, is_read_only: bool) -> Result<()> {
    if is_read_only {
        set_read_only(file, false)?;
    }
    information::set(file, &FILE_DISPOSITION_INFO { DeleteFile: 1 }).inspect_err(|_| {
        if is_read_only {
            _ = set_read_only(file, true);
        }
    })
}

/// `template` ends in `XXXXXX` and a NUL. It is left holding the new name.
pub fn mkdtemp(template: &mut [u8]) -> Result<()> {
    with_unused_name(template, make_directory)
}

pub fn mkstemp(template: &mut [u8]) -> Result<uv_file> {
    const OWNER_READS_AND_WRITES: c_int = 0o600;
    with_unused_name(template, |path| open(path, O_RDWR | O_CREAT | O_EXCL, OWNER_READS_AND_WRITES))
}

fn with_unused_name<T>(template: &mut [u8], create: impl Fn(&CStr) -> Result<T>) -> Result<T> {
    let end = template.len() - 1;
    let start = template[..end].strip_suffix(PLACEHOLDER).ok_or(Error::EINVAL)?.len();
    // Its key comes from the system's generator, so nobody can foresee the names.
    let random = RandomState::new();
    for attempt in 0..MOST_ATTEMPTS {
        for (index, letter) in template[start..end].iter_mut().enumerate() {
            *letter = LETTERS[random.hash_one((attempt, index)) as usize % LETTERS.len()];
        }
        match create(CStr::from_bytes_with_nul(template).map_err(|_| Error::EINVAL)?) {
            Err(Failure { error: Error::EEXIST, .. }) => {}
            outcome => return outcome,
        }
    }
    Err(Failure::new(Error::EEXIST, ERROR_ALREADY_EXISTS))
}
