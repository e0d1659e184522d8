//! File event handles over kqueue's vnode filter, which watches one open file or directory.
//!
//! It does not say which entry of a directory changed, so the callback gets no name for those. It cannot
//! see into subdirectories either, and `UV_FS_EVENT_RECURSIVE` has no effect, as in libuv.

mod hub;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_int, c_uint};
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr::null;

use self::hub::Hub;
use crate::abi::{Error, HandleType, Result, UV_CHANGE, UV_RENAME, uv_fs_event_cb};
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::FsEventHandle;
use crate::raw::alloc::try_c_string;
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::file_status;
use crate::sys::fs::Target;
use crate::sys::vnode_queue::{Notice, open_to_watch};

#[repr(C)]
pub struct FsEvent {
    pub(super) handle: Handle,
    on_event: Cell<uv_fs_event_cb>,
    /// As it was given to `start`.
    path: RefCell<Option<CString>>,
    file: Cell<Option<OwnedFd>>,
    is_directory: Cell<bool>,
}

embeds!(FsEvent, handle: Handle, kind UV_FS_EVENT);

impl FsEvent {
    pub(super) fn new(handle: Handle) -> Self {
        Self {
            handle,
            on_event: Cell::new(None),
            path: RefCell::new(None),
            file: Cell::new(None),
            is_directory: Cell::new(false),
        }
    }

    /// The last part of the watched path. It is a copy, since the callback may stop the handle.
    pub(super) fn own_name(&self) -> Option<CString> {
        let path = self.path.borrow();
        let mut parts = path.as_ref()?.to_bytes().rsplit(|&byte| byte == b'/');
        try_c_string(parts.find(|part| !part.is_empty()).unwrap_or_default()).ok()
    }
}

impl Ptr<FsEvent> {
    /// Checks the arguments, and makes the handle active if `watch` succeeds.
    pub(super) fn start_with(
        self,
        on_event: uv_fs_event_cb,
        path: Option<&CStr>,
        watch: impl FnOnce(&CStr) -> Result<()>,
    ) -> Result<()> {
        self.handle.ensure_open()?;
        if self.handle.is_active() || on_event.is_none() {
            return Err(Error::EINVAL);
        }
        let path = try_c_string(path.ok_or(Error::EFAULT)?.to_bytes())?;
        watch(&path)?;
        self.path.replace(Some(path));
        self.on_event.set(on_event);
        self.handle.activate();
        Ok(())
    }

    pub(super) fn watch_vnode(self, path: &CStr) -> Result<()> {
        let file = open_to_watch(path)?;
        let status = file_status::of_file(Target::Open(file.as_raw_fd()))?;
        Hub::of(self.handle.event_loop)?.add(file.as_raw_fd(), self)?;
        self.is_directory.set(status.kind() == libc::S_IFDIR);
        self.file.set(Some(file));
        Ok(())
    }

    fn on_notice(self, notice: Notice) {
        if notice.is_departure() {
            self.report(self.own_name().as_deref(), UV_RENAME as c_int);
        } else if notice.is_write() && self.is_directory.get() {
            self.report(None, UV_RENAME as c_int);
        } else {
            self.report(self.own_name().as_deref(), UV_CHANGE as c_int);
        }
    }

    pub(super) fn report(self, name: Option<&CStr>, events: c_int) {
        if let Some(on_event) = self.on_event.get() {
            self.handle
                .invoke(on_event, (self.as_raw().cast(), name.map_or(null(), CStr::as_ptr), events, 0));
        }
    }
}

impl FsEventHandle for Ptr<FsEvent> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<FsEvent>) {
        event_loop.adopt(place, FsEvent::new(Handle::new::<FsEvent>(event_loop)));
    }

    fn start(self, on_event: uv_fs_event_cb, path: Option<&CStr>, _flags: c_uint) -> Result<()> {
        self.start_with(on_event, path, |path| self.watch_vnode(path))
    }

    fn stop(self) {
        if let Some((file, hub)) = self.file.take().zip(self.handle.event_loop.existing_service::<Hub>()) {
            hub.remove(file.as_raw_fd());
        }
        self.path.take();
        self.handle.deactivate();
    }

    fn with_path<T>(self, read: impl FnOnce(Option<&CStr>) -> T) -> T {
        read(self.path.borrow().as_deref())
    }
}

impl HandleKind for FsEvent {
    const TYPE: HandleType = HandleType::UV_FS_EVENT;

    fn close(watcher: Ptr<Self>) {
        watcher.stop();
    }
}
