//! File event handles on macOS: FSEvents for a directory, and the vnode filter for anything else.
//!
//! A forked child cannot use FSEvents, so there a directory too is watched as a vnode.

mod hub;
mod streams;
mod subscription;

use std::ffi::{CStr, c_uint};

use self::hub::Hub;
use self::subscription::Subscription;
use super::vnode;
use crate::abi::{HandleType, Result, UV_FS_EVENT_RECURSIVE, uv_fs_event_cb};
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::FsEventHandle;
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::fs::Target;
use crate::sys::{file_status, fsevents};

#[repr(C)]
pub struct FsEvent {
    /// It holds the path and the callback, whichever mechanism is in use.
    base: vnode::FsEvent,
}

embeds!(FsEvent, base: vnode::FsEvent);
embeds!(FsEvent, base.handle: Handle, kind UV_FS_EVENT);

impl FsEventHandle for Ptr<FsEvent> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<FsEvent>) {
        event_loop.adopt(place, FsEvent { base: vnode::FsEvent::new(Handle::new::<FsEvent>(event_loop)) });
    }

    fn start(self, on_event: uv_fs_event_cb, path: Option<&CStr>, flags: c_uint) -> Result<()> {
        let base: Ptr<vnode::FsEvent> = self.part();
        base.start_with(on_event, path, |path| {
            let status = file_status::of_file(Target::Path(path))?;
            if status.kind() == libc::S_IFDIR
                && let Ok(since) = fsevents::current_event_id()
            {
                let is_recursive = flags & UV_FS_EVENT_RECURSIVE as c_uint != 0;
                let subscription = Subscription::new(base, path, &status, is_recursive, since)?;
                return Hub::of(base.handle.event_loop)?.add(subscription);
            }
            base.watch_vnode(path)
        })
    }

    fn stop(self) {
        let base: Ptr<vnode::FsEvent> = self.part();
        base.handle.event_loop.existing_service::<Hub>().inspect(|hub| hub.remove(base));
        base.stop();
    }

    fn with_path<T>(self, read: impl FnOnce(Option<&CStr>) -> T) -> T {
        self.part::<vnode::FsEvent>().with_path(read)
    }
}

impl HandleKind for FsEvent {
    const TYPE: HandleType = HandleType::UV_FS_EVENT;

    fn close(watcher: Ptr<Self>) {
        watcher.stop();
    }
}
