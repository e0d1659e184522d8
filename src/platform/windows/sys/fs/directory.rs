//! Listing directories.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{NonNull, null};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;

use super::path::WidePath;
use super::{Failure, Result};
use crate::abi::{DirentType, Error};
use crate::raw::alloc::{try_c_string, try_push};
use crate::sys::{WindowsError, check, wide};

pub struct Entry {
    pub name: CString,
    pub kind: DirentType,
}

/// An open directory.
pub struct Directory {
    /// None if it has no entries at all, as an empty root has not even `.`.
    search: Option<Search>,
    /// Starting a search finds this already.
    first: Cell<Option<WIN32_FIND_DATAW>>,
}

impl Directory {
    pub fn open(path: &CStr) -> Result<Self> {
        let path = WidePath::new(path)?;
        if path.units().is_empty() {
            return Err(Failure::new(Error::ENOENT, ERROR_PATH_NOT_FOUND));
        }
        match Search::start(&path.join(&[b'*'.into()])) {
            Ok((search, first)) => Ok(Self { search: Some(search), first: Cell::new(Some(first)) }),
            Err(_) if path.clone().without_final_separators().is_directory() == Ok(false) => {
                Err(Failure::new(Error::ENOTDIR, ERROR_DIRECTORY))
            }
            Err(failure) if failure.is_any(&[ERROR_FILE_NOT_FOUND]) && path.open(0, 0).is_ok() => {
                Ok(Self { search: None, first: Cell::new(None) })
            }
            Err(failure) => Err(failure),
        }
    }

    /// All the entries at `path`. The order is the file system's, as in libuv: NTFS sorts by name, ignoring case.
    pub fn sorted_entries(path: &CStr) -> Result<Vec<Entry>> {
        let (directory, mut entries) = (Self::open(path)?, Vec::new());
        while let Some(entry) = directory.next_entry()? {
            try_push(&mut entries, entry)?;
        }
        Ok(entries)
    }

    /// The next entry other than `.` and `..`.
    pub fn next_entry(&self) -> Result<Option<Entry>> {
        let Some(search) = &self.search else { return Ok(None) };
        while let Some(found) = self.first.take().map_or_else(|| search.next(), |first| Ok(Some(first)))? {
            let name = wide::decode(wide::until_nul(&found.cFileName));
            if !matches!(&name[..], b"" | b"." | b"..") {
                return Ok(Some(Entry {
                    name: try_c_string(&name)?,
                    kind: entry_kind(found.dwFileAttributes),
                }));
            }
        }
        Ok(None)
    }
}

/// Every reparse point counts as a link, which libuv's test fs_non_symlink_reparse_point expects.
fn entry_kind(attributes: FILE_FLAGS_AND_ATTRIBUTES) -> DirentType {
    [
        (FILE_ATTRIBUTE_DEVICE, DirentType::UV_DIRENT_CHAR),
        (FILE_ATTRIBUTE_REPARSE_POINT, DirentType::UV_DIRENT_LINK),
        (FILE_ATTRIBUTE_DIRECTORY, DirentType::UV_DIRENT_DIR),
    ]
    .into_iter()
    .find(|(attribute, _)| attributes & attribute != 0)
    .map_or(DirentType::UV_DIRENT_FILE, |(_, kind)| kind)
}

/// What the directory that holds `path` records about it.
pub(super) fn entry_for(path: &WidePath) -> Option<WIN32_FIND_DATAW> {
    let is_pattern = path.split().1.iter().any(|&unit| br#"*?<>""#.map(u16::from).contains(&unit));
    if is_pattern { None } else { Search::start(path).ok().map(|(_, found)| found) }
}

struct Search(NonNull<c_void>);

impl Search {
    fn start(pattern: &WidePath) -> Result<(Self, WIN32_FIND_DATAW)> {
        let mut found = WIN32_FIND_DATAW::default();
        // SAFETY: the pattern is terminated, and this level fills in a `WIN32_FIND_DATAW`.
        let search = unsafe {
            let room = (&raw mut found).cast();
            FindFirstFileExW(pattern.as_ptr(), FindExInfoBasic, room, FindExSearchNameMatch, null(), 0)
        };
        let search =
            NonNull::new(search).filter(|_| search != INVALID_HANDLE_VALUE).ok_or_else(WindowsError::last)?;
        Ok((Self(search), found))
    }

    fn next(&self) -> Result<Option<WIN32_FIND_DATAW>> {
        let mut found = WIN32_FIND_DATAW::default();
        // SAFETY: the search is open.
        match check(unsafe { FindNextFileW(self.0.as_ptr(), &mut found) }) {
            Ok(()) => Ok(Some(found)),
            Err(error) if error.is(ERROR_NO_MORE_FILES) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        // SAFETY: the search is open, and is not used again.
        unsafe { FindClose(self.0.as_ptr()) };
    }
}
