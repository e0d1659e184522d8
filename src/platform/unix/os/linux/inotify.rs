//! Notices of changes to files, through inotify.

use std::ffi::{CStr, c_int};
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use crate::abi::{Result, UV_CHANGE, UV_RENAME};
use crate::sys::fd::owned;
use crate::sys::fs::read_bytes;
use crate::sys::retry;

const CHANGES: u32 = libc::IN_MODIFY | libc::IN_ATTRIB;
const RENAMES: u32 =
    libc::IN_CREATE | libc::IN_DELETE | libc::IN_MOVE | libc::IN_DELETE_SELF | libc::IN_MOVE_SELF;

/// A watched file or directory. All the paths to it give the same id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WatchId(c_int);

/// A set of watches. Its descriptor is readable while notices wait.
pub struct Notifier(OwnedFd);

impl Notifier {
    pub fn new() -> Result<Self> {
        // SAFETY: no memory is involved, and nothing else owns the new descriptor.
        unsafe { owned(libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC)) }.map(Self)
    }

    pub fn fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Watches what `path` leads to.
    pub fn watch(&self, path: &CStr) -> Result<WatchId> {
        self.add(path, 0)
    }

    /// Gives `ENOTDIR` for anything but a directory, a symbolic link to one included.
    pub fn watch_directory(&self, path: &CStr) -> Result<WatchId> {
        self.add(path, libc::IN_ONLYDIR | libc::IN_DONT_FOLLOW)
    }

    fn add(&self, path: &CStr, flags: u32) -> Result<WatchId> {
        // Without IN_MASK_ADD, a watch that exists already is deaf for a moment.
        let mask = CHANGES | RENAMES | libc::IN_MASK_ADD | flags;
        // SAFETY: the path is terminated.
        retry(|| unsafe { libc::inotify_add_watch(self.fd(), path.as_ptr(), mask) }).map(WatchId)
    }

    /// Does nothing if the watch has ended by itself.
    pub fn unwatch(&self, watch: WatchId) {
        // SAFETY: no memory is involved.
        unsafe { libc::inotify_rm_watch(self.fd(), watch.0) };
    }

    /// Takes the oldest notices, or gives `EAGAIN`.
    pub fn read<'a>(&self, buffer: &'a mut [u8]) -> Result<Notices<'a>> {
        let len = read_bytes(self.fd(), buffer, None)?;
        Ok(Notices(&buffer[..len]))
    }
}

pub struct Notices<'a>(&'a [u8]);

impl<'a> Iterator for Notices<'a> {
    type Item = Notice<'a>;

    fn next(&mut self) -> Option<Notice<'a>> {
        let (header, rest) = self.0.split_at_checked(size_of::<libc::inotify_event>())?;
        let field = |offset: usize| header[offset..].first_chunk().copied().map(u32::from_ne_bytes);
        let (padded_name, rest) =
            rest.split_at_checked(field(offset_of!(libc::inotify_event, len))? as usize)?;
        self.0 = rest;
        Some(Notice {
            watch: WatchId(field(offset_of!(libc::inotify_event, wd))?.cast_signed()),
            name: CStr::from_bytes_until_nul(padded_name).ok(),
            mask: field(offset_of!(libc::inotify_event, mask))?,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Notice<'a> {
    pub watch: WatchId,
    /// An entry of the watched directory, or none for what is watched itself.
    pub name: Option<&'a CStr>,
    mask: u32,
}

impl Notice<'_> {
    /// The `uv_fs_event` bits. As in libuv, whatever concerns a directory also counts as a rename.
    pub fn events(self) -> c_int {
        let bit = |mask: u32, event| if self.mask & mask != 0 { event } else { 0 };
        bit(CHANGES, UV_CHANGE as c_int) | bit(!CHANGES, UV_RENAME as c_int)
    }

    /// The kernel's queue was full, and later notices were dropped. This one belongs to no watch.
    pub fn is_overflow(self) -> bool {
        self.mask & libc::IN_Q_OVERFLOW != 0
    }

    pub fn is_about_directory(self) -> bool {
        self.mask & libc::IN_ISDIR != 0
    }

    /// The entry was created or moved here.
    pub fn is_arrival(self) -> bool {
        self.mask & (libc::IN_CREATE | libc::IN_MOVED_TO) != 0
    }

    pub fn is_attribute_change(self) -> bool {
        self.mask & libc::IN_ATTRIB != 0
    }

    /// What is watched has moved. This comes after the notices to its old and new parents.
    pub fn is_own_move(self) -> bool {
        self.mask & libc::IN_MOVE_SELF != 0
    }

    /// What is watched was removed or unmounted, and the watch is over.
    pub fn is_last(self) -> bool {
        self.mask & libc::IN_IGNORED != 0
    }
}
