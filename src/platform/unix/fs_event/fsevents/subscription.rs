//! What one started handle watches, and what it makes of an event.

use std::ffi::{CStr, CString, OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::vnode::FsEvent;
use crate::abi::{Result, UV_CHANGE, UV_RENAME, uv_stat_t};
use crate::raw::Ptr;
use crate::raw::alloc::try_c_string;
use crate::sys::fs::{self, Target};
use crate::sys::{file_status, fsevents};

/// The name and the events for one callback.
pub type Report = (Option<CString>, c_int);

/// Events were lost, so anything may have changed.
pub const LOSS: Report = (None, UV_RENAME as c_int | UV_CHANGE as c_int);

pub struct Subscription {
    pub handle: Ptr<FsEvent>,
    /// As FSEvents spells it: absolute, and without symbolic links.
    pub root: CString,
    inode: u64,
    is_recursive: bool,
    /// The latest event from before the start, which a stream that was running already may yet deliver.
    since: u64,
}

pub fn as_path(path: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(path.to_bytes()))
}

impl Subscription {
    pub fn new(
        handle: Ptr<FsEvent>,
        path: &CStr,
        status: &uv_stat_t,
        is_recursive: bool,
        since: u64,
    ) -> Result<Self> {
        Ok(Self { handle, root: fs::real_path(path)?, inode: status.st_ino, is_recursive, since })
    }

    pub fn report_for(&self, event: &fsevents::Event) -> Option<Report> {
        let (root, path) = (as_path(&self.root), as_path(&event.path));
        if event.is_loss() {
            return (root.starts_with(path) || self.is_recursive && path.starts_with(root)).then_some(LOSS);
        }
        if event.id <= self.since {
            return None;
        }
        let events = if event.is_rename() { UV_RENAME } else { UV_CHANGE } as c_int;
        match path.strip_prefix(root).ok()?.as_os_str().as_bytes() {
            // The flags may be left from the directory's own creation, so they do not show that it has gone.
            [] => (event.is_rename() && self.has_lost_root()).then(|| (self.handle.own_name(), events)),
            name if name.contains(&b'/') && !self.is_recursive => None,
            name => Some(try_c_string(name).map_or(LOSS, |name| (Some(name), events))),
        }
    }

    fn has_lost_root(&self) -> bool {
        !file_status::of_file(Target::Path(&self.root)).is_ok_and(|status| status.st_ino == self.inode)
    }
}
