//! Hearing of the changes in a directory. A single file is watched through the directory that holds it.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Wdk::Storage::FileSystem::FILE_STANDARD_INFORMATION;
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::Globalization::{CSTR_EQUAL, CompareStringOrdinal};
use windows_sys::Win32::Storage::FileSystem::*;

use super::information;
use super::path::{BACKSLASH, WidePath};
use crate::abi::Result;
use crate::engine::Handle;
use crate::raw::Ptr;
use crate::raw::alloc::try_slice;
use crate::sys::operation::{Operation, Target, queued};
use crate::sys::port::{Port, Route};
use crate::sys::{Outcome, wide};

/// The kernel keeps as much again for each watch, in memory that cannot be paged out.
const BUFFER_SIZE: usize = 16 * 1024;

const EVERY_CHANGE: FILE_NOTIFY_CHANGE = FILE_NOTIFY_CHANGE_FILE_NAME
    | FILE_NOTIFY_CHANGE_DIR_NAME
    | FILE_NOTIFY_CHANGE_ATTRIBUTES
    | FILE_NOTIFY_CHANGE_SIZE
    | FILE_NOTIFY_CHANGE_LAST_WRITE
    | FILE_NOTIFY_CHANGE_LAST_ACCESS
    | FILE_NOTIFY_CHANGE_CREATION
    | FILE_NOTIFY_CHANGE_SECURITY;

pub struct Change {
    /// In WTF-8, relative to the directory.
    pub name: Vec<u8>,
    /// Whether the name came or went. Otherwise it is the file that changed.
    pub is_rename: bool,
}

/// Windows reports a change under the name that it was made through, which may be the short one.
struct FileNames {
    /// As the program spelt it.
    given: Vec<u16>,
    long: Vec<u16>,
    short: Vec<u16>,
}

pub struct Changes {
    directory: RefCell<Option<OwnedHandle>>,
    route: Route,
    /// The directory's. It is absolute, since the working directory may change.
    path: WidePath,
    only_file: Option<FileNames>,
    is_recursive: bool,
    /// Windows wants it aligned to 32 bits.
    buffer: Box<[Cell<u32>]>,
}

impl Changes {
    /// Windows starts to collect them at the first [`Self::start_read`].
    pub fn open(path: &CStr, is_recursive: bool, port: &Port) -> Result<Self> {
        let path = WidePath::new(path)?;
        let is_directory = path.is_directory()?;
        let path = path.absolute()?.without_final_separators();
        let given = path.split().1.to_vec();
        // Finding the long names takes the right to list every directory on the way.
        let path = path.with_long_names().unwrap_or(path).made_usable()?;
        let only_file = (!is_directory).then(|| FileNames {
            given,
            long: path.split().1.to_vec(),
            short: path.with_short_names().map(|short| short.split().1.to_vec()).unwrap_or_default(),
        });
        let path = if is_directory { path } else { WidePath::from_units(path.split().0) };
        let directory = path.open(FILE_LIST_DIRECTORY, FILE_FLAG_OVERLAPPED)?;
        Ok(Self {
            route: port.associate(directory.as_raw_handle()),
            directory: RefCell::new(Some(directory)),
            path,
            only_file,
            is_recursive: is_recursive && is_directory,
            buffer: try_slice(BUFFER_SIZE / size_of::<u32>(), Cell::default)?,
        })
    }

    /// Keep `self` until the operation has ended. No bytes mean that there were too many changes to keep.
    pub fn start_read(&self, operation: &Operation, handle: Ptr<Handle>) -> Outcome<()> {
        let (file, buffer) = (self.raw_directory(), self.buffer.as_ptr().cast_mut().cast());
        let (size, subtree) = (BUFFER_SIZE as u32, self.is_recursive.into());
        operation.start(handle, Target { file, route: self.route }, |overlapped| {
            // SAFETY: the buffer has that size, and stays in place by the contract of operations.
            let started = unsafe {
                ReadDirectoryChangesW(file, buffer, size, subtree, EVERY_CHANGE, null_mut(), overlapped, None)
            };
            queued(started != 0)
        })
    }

    /// What a read of `len` bytes has brought about the watched path.
    pub fn collect(&self, len: usize) -> Vec<Change> {
        let pairs = self.buffer.iter().flat_map(|pair| [pair.get() as u16, (pair.get() >> 16) as u16]);
        let units: Vec<u16> = pairs.take(len / size_of::<u16>()).collect();
        let (mut rest, mut changes) = (&units[..], Vec::new());
        // Each is a `FILE_NOTIFY_INFORMATION`: three numbers of 32 bits, whose upper halves are zero in a buffer
        // this small, and a name. Wine aligns them only to 16 bits.
        while let [next, _, action, _, name_size, _, ref name @ ..] = *rest {
            let [next, name_len] = [next, name_size].map(|bytes| usize::from(bytes) / size_of::<u16>());
            let (name, is_rename) =
                (&name[..name_len.min(name.len())], u32::from(action) != FILE_ACTION_MODIFIED);
            changes.extend(self.name_to_report(wide::until_nul(name)).map(|name| Change { name, is_rename }));
            rest = rest.get(next..).filter(|_| next > 0).unwrap_or_default();
        }
        changes
    }

    fn name_to_report(&self, name: &[u16]) -> Option<Vec<u8>> {
        match &self.only_file {
            Some(FileNames { given, long, short }) => {
                (is_same_name(name, long) || is_same_name(name, short)).then(|| wide::decode(given))
            }
            None => Some(wide::decode(self.long_name(name).as_deref().unwrap_or(name))),
        }
    }

    /// `None` if it has no short part, or if the file has gone and taken its long name with it.
    fn long_name(&self, name: &[u16]) -> Option<Vec<u16>> {
        if !name.contains(&b'~'.into()) {
            return None;
        }
        let whole = self.path.join(name).made_usable().and_then(|path| path.with_long_names()).ok()?;
        let depth = name.split(|&unit| unit == BACKSLASH).count();
        let parts: Vec<&[u16]> = whole.units().split(|&unit| unit == BACKSLASH).collect();
        Some(parts[parts.len().checked_sub(depth)?..].join(&BACKSLASH))
    }

    /// The last part of the watched path, if that is a directory.
    pub fn directory_name(&self) -> Option<Vec<u8>> {
        self.only_file.is_none().then(|| wide::decode(self.path.split().1))
    }

    pub fn is_directory_deleted(&self) -> bool {
        information::get::<FILE_STANDARD_INFORMATION>(self.raw_directory())
            .is_ok_and(|it| it.DeletePending != 0)
    }

    /// Lets go of the directory, which Windows may be waiting to delete. Cancel a pending read first.
    pub fn close(&self) {
        self.directory.take();
    }

    fn raw_directory(&self) -> HANDLE {
        self.directory.borrow().as_ref().map_or(null_mut(), AsRawHandle::as_raw_handle)
    }
}

fn is_same_name(a: &[u16], b: &[u16]) -> bool {
    let ignore_case = true.into();
    // SAFETY: the names have those lengths.
    unsafe {
        CompareStringOrdinal(a.as_ptr(), a.len() as i32, b.as_ptr(), b.len() as i32, ignore_case)
            == CSTR_EQUAL
    }
}
