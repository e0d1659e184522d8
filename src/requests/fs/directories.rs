//! Requests that list a directory, all at once or in batches.

use std::cell::Cell;
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use super::{FsRequest, Output};
use crate::abi::{Error, Result, uv_dirent_t, uv_dirent_type_t};
use crate::raw::Ptr;
use crate::raw::alloc::{try_box, try_push, with_system_allocator};
use crate::sys::fs::{Directory, Entry, Failure};

type Outcome<T> = std::result::Result<T, Failure>;

/// The caller's array for the entries of one `uv_fs_readdir`.
pub type Batch = Ptr<[Cell<MaybeUninit<uv_dirent_t>>]>;

/// What C knows as `uv_dir_t`.
#[repr(C)]
pub struct OpenDirectory {
    pub batch: Cell<*mut uv_dirent_t>,
    pub batch_len: Cell<usize>,
    reserved: MaybeUninit<[usize; 4]>,
    directory: Directory,
}

pub struct Listing {
    entries: Vec<Entry>,
    given_out: Cell<usize>,
}

fn to_c(entry: &Entry) -> uv_dirent_t {
    uv_dirent_t { name: entry.name.as_ptr(), r#type: entry.kind as uv_dirent_type_t }
}

impl FsRequest {
    pub fn scan_directory(&self, path: &CStr) -> Outcome<usize> {
        self.keep_entries(Directory::sorted_entries(path)?)
    }

    /// The end frees the listing, so a scan that is read to it needs no cleanup.
    pub fn next_scanned(&self) -> Result<uv_dirent_t> {
        if let Ok(code @ ..0) = i32::try_from(self.result.get()) {
            return Err(Error::from_errno(code.wrapping_neg()));
        }
        let output = self.output.take();
        if let Some(Output::Listing(Listing { entries, given_out })) = output.as_deref()
            && let Some(entry) = entries.get(given_out.replace(given_out.get() + 1)).map(to_c)
        {
            self.output.set(output);
            return Ok(entry);
        }
        self.pointer.set(null());
        Err(Error::EOF)
    }

    /// The directory is the caller's from here on, until `uv_fs_closedir`.
    pub fn open_directory(&self, path: &CStr) -> Outcome<()> {
        let directory = OpenDirectory {
            batch: Cell::new(null_mut()),
            batch_len: Cell::new(0),
            reserved: MaybeUninit::zeroed(),
            directory: Directory::open(path)?,
        };
        // A worker may be the one to free it.
        let directory = with_system_allocator(|| try_box(directory))?;
        self.pointer.set(Box::into_raw(directory).cast());
        Ok(())
    }

    pub fn read_directory(&self, directory: Ptr<OpenDirectory>, batch: Batch) -> Outcome<usize> {
        let mut entries = Vec::new();
        while entries.len() < batch.len()
            && let Some(entry) = directory.directory.next_entry()?
        {
            batch[entries.len()].set(MaybeUninit::new(to_c(&entry)));
            try_push(&mut entries, entry)?;
        }
        self.keep_entries(entries).inspect(|_| self.pointer.set(directory.as_raw().cast()))
    }

    fn keep_entries(&self, entries: Vec<Entry>) -> Outcome<usize> {
        let count = entries.len();
        if count > 0 {
            self.keep(Output::Listing(Listing { entries, given_out: Cell::new(0) }))?;
        }
        Ok(count)
    }
}
