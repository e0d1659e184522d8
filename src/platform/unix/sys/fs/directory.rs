//! Listing directories.

use std::ffi::{CStr, CString};
use std::ptr::NonNull;

use crate::abi::{DirentType, Error, Result};
use crate::raw::alloc::{try_c_string, try_push};
use crate::sys::{errno, last_error, set_errno};

pub struct Entry {
    pub name: CString,
    /// Unknown on file systems that do not keep it in the directory.
    pub kind: DirentType,
}

/// An open directory.
#[repr(transparent)]
pub struct Directory(NonNull<libc::DIR>);

impl Directory {
    pub fn open(path: &CStr) -> Result<Self> {
        loop {
            // SAFETY: the path is terminated.
            match NonNull::new(unsafe { libc::opendir(path.as_ptr()) }).ok_or_else(last_error) {
                Err(Error::EINTR) => {}
                stream => return stream.map(Self),
            }
        }
    }

    /// All the entries at `path`, in the order of their names' bytes.
    pub fn sorted_entries(path: &CStr) -> Result<Vec<Entry>> {
        let (directory, mut entries) = (Self::open(path)?, Vec::new());
        while let Some(entry) = directory.next_entry()? {
            try_push(&mut entries, entry)?;
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// The next entry other than `.` and `..`.
    pub fn next_entry(&self) -> Result<Option<Entry>> {
        loop {
            // Only `errno` tells the end from a failure.
            set_errno(0);
            // SAFETY: the stream is open, and a `Directory` is not shared between threads.
            let record = unsafe { libc::readdir(self.0.as_ptr()) };
            if record.is_null() {
                match errno() {
                    0 => return Ok(None),
                    libc::EINTR => continue,
                    _ => return Err(last_error()),
                }
            }
            // SAFETY: the record lasts until the next readdir, and its name is terminated. It may be shorter
            // than a `dirent`, so no reference to the whole is made.
            let (name, kind) =
                unsafe { (CStr::from_ptr((&raw const (*record).d_name).cast()), (*record).d_type) };
            if name != c"." && name != c".." {
                return Ok(Some(Entry { name: try_c_string(name.to_bytes())?, kind: entry_kind(kind) }));
            }
        }
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // SAFETY: the stream is open, and is not used again.
        unsafe { libc::closedir(self.0.as_ptr()) };
    }
}

fn entry_kind(kind: u8) -> DirentType {
    match kind {
        libc::DT_REG => DirentType::UV_DIRENT_FILE,
        libc::DT_DIR => DirentType::UV_DIRENT_DIR,
        libc::DT_LNK => DirentType::UV_DIRENT_LINK,
        libc::DT_FIFO => DirentType::UV_DIRENT_FIFO,
        libc::DT_SOCK => DirentType::UV_DIRENT_SOCKET,
        libc::DT_CHR => DirentType::UV_DIRENT_CHAR,
        libc::DT_BLK => DirentType::UV_DIRENT_BLOCK,
        _ => DirentType::UV_DIRENT_UNKNOWN,
    }
}
