//! A loop's one queue of vnode notices, and the handle that each watched descriptor belongs to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::os::fd::RawFd;

use super::FsEvent;
use crate::abi::{Error, Result};
use crate::engine::{Loop, Service};
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::raw::{Ptr, embeds};
use crate::sys::vnode_queue::VnodeQueue;

pub struct Hub {
    event_loop: Ptr<Loop>,
    watcher: IoWatcher,
    queue: RefCell<VnodeQueue>,
    handles: RefCell<HashMap<RawFd, Ptr<FsEvent>, BuildHasherDefault<DefaultHasher>>>,
}

embeds!(Hub, watcher: IoWatcher);

impl Hub {
    pub fn of(event_loop: Ptr<Loop>) -> Result<Ptr<Self>> {
        let hub = event_loop.service(|| {
            Ok(Self {
                event_loop,
                watcher: IoWatcher::new(|watcher, _| watcher.owner::<Self>().on_ready()),
                queue: RefCell::new(VnodeQueue::new()?),
                handles: RefCell::default(),
            })
        })?;
        hub.listen().map(|()| hub)
    }

    fn listen(&self) -> Result<()> {
        if self.watcher.fd().is_err() {
            self.event_loop.attach(&self.watcher, self.queue.borrow().fd())?;
            self.event_loop.watch(&self.watcher, Ready::READ);
        }
        Ok(())
    }

    pub fn add(&self, file: RawFd, handle: Ptr<FsEvent>) -> Result<()> {
        let mut handles = self.handles.borrow_mut();
        handles.try_reserve(1).map_err(|_| Error::ENOMEM)?;
        self.queue.borrow().watch(file)?;
        handles.insert(file, handle);
        Ok(())
    }

    /// The caller then closes the file, which ends the kernel's watch.
    pub fn remove(&self, file: RawFd) {
        self.handles.borrow_mut().remove(&file);
    }

    /// Takes one notice at a time, so that none is in hand for a handle that a callback stops. One turn
    /// takes only as many as there are handles, since a callback may itself change the file.
    fn on_ready(&self) {
        let most = self.handles.borrow().len().max(1);
        for _ in 0..most {
            let Some(notice) = self.queue.borrow().next_notice() else { return };
            let handle = self.handles.borrow().get(&notice.file).copied();
            if let Some(handle) = handle {
                handle.on_notice(notice);
            }
        }
    }
}

impl Service for Hub {
    /// The child has the open files, but not the queue.
    fn after_fork(&self, event_loop: Ptr<Loop>) -> Result<()> {
        event_loop.detach(&self.watcher);
        self.queue.replace(VnodeQueue::new()?);
        self.listen()?;
        self.handles.borrow().keys().try_for_each(|&file| self.queue.borrow().watch(file))
    }

    fn close(&self, event_loop: Ptr<Loop>) {
        event_loop.detach(&self.watcher);
    }
}
