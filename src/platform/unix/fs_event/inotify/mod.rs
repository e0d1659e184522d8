//! File event handles: the kernel's notices of changes to a file, a directory or a tree of directories.

mod hub;
mod subscription;
mod tree;
mod watches;

use std::cell::Cell;
use std::ffi::{CStr, c_uint};
use std::hash::{BuildHasherDefault, DefaultHasher};

use hub::Hub;
use watches::SubscriptionId;

use crate::abi::{Error, HandleType, Result, UV_FS_EVENT_RECURSIVE, uv_fs_event_cb};
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::FsEventHandle;
use crate::raw::{Ptr, Vacant, embeds};

/// `std`'s default hasher asks the kernel for a random key, and aborts if a sandbox refuses.
type HashMap<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<DefaultHasher>>;

#[repr(C)]
pub struct FsEvent {
    handle: Handle,
    on_event: Cell<uv_fs_event_cb>,
    subscription: Cell<Option<(Ptr<Hub>, SubscriptionId)>>,
}

embeds!(FsEvent, handle: Handle, kind UV_FS_EVENT);

impl FsEventHandle for Ptr<FsEvent> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<FsEvent>) {
        let handle = Handle::new::<FsEvent>(event_loop);
        event_loop.adopt(place, FsEvent { handle, on_event: Cell::new(None), subscription: Cell::new(None) });
    }

    fn start(self, on_event: uv_fs_event_cb, path: Option<&CStr>, flags: c_uint) -> Result<()> {
        self.handle.ensure_open()?;
        if self.handle.is_active() || on_event.is_none() {
            return Err(Error::EINVAL);
        }
        let path = path.ok_or(Error::EFAULT)?;
        let hub = Hub::of(self.handle.event_loop)?;
        let id = hub.subscribe(self, path, flags & UV_FS_EVENT_RECURSIVE as c_uint != 0)?;
        self.subscription.set(Some((hub, id)));
        self.on_event.set(on_event);
        self.handle.activate();
        Ok(())
    }

    fn stop(self) {
        if let Some((hub, id)) = self.subscription.take() {
            hub.unsubscribe(id);
        }
        self.handle.deactivate();
    }

    fn with_path<T>(self, read: impl FnOnce(Option<&CStr>) -> T) -> T {
        match self.subscription.get() {
            Some((hub, id)) => read(hub.path(id).as_deref()),
            None => read(None),
        }
    }
}

impl HandleKind for FsEvent {
    const TYPE: HandleType = HandleType::UV_FS_EVENT;

    fn close(watcher: Ptr<Self>) {
        watcher.stop();
    }
}
