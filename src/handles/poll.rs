//! Poll handles: readiness of a descriptor that the caller owns.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::RawFd;

use crate::abi::*;
use crate::engine::{Handle, HandleKind, IoWatcher, Loop};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::{self, Ready};

const EVENTS: [(c_int, Ready); 4] = [
    (UV_READABLE as c_int, Ready::READ),
    (UV_WRITABLE as c_int, Ready::WRITE),
    (UV_DISCONNECT as c_int, Ready::PEER_CLOSED),
    (UV_PRIORITIZED as c_int, Ready::URGENT),
];

#[repr(C)]
pub struct Poll {
    handle: Handle,
    pub on_events: Cell<uv_poll_cb>,
    pub watcher: IoWatcher,
}

embeds!(Poll, handle: Handle);
embeds!(Poll, watcher: IoWatcher);

impl Poll {
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>, fd: RawFd) -> Result<()> {
        if event_loop.is_watching(fd) {
            return Err(Error::EEXIST);
        }
        event_loop.ensure_watchable(fd)?;
        sys::fd::set_nonblocking(fd, true)?;
        let watcher = IoWatcher::new(|watcher, ready| watcher.owner::<Self>().report(ready));
        event_loop.attach(&watcher, fd)?;
        event_loop.adopt(
            place,
            Self { handle: Handle::new::<Self>(event_loop), on_events: Cell::new(None), watcher },
        );
        Ok(())
    }
}

impl HandleKind for Poll {
    const TYPE: HandleType = UV_POLL;

    fn close(poll: Ptr<Self>) {
        poll.stop();
    }

    fn fd(poll: Ptr<Self>) -> Result<RawFd> {
        poll.watcher.fd()
    }
}

impl Ptr<Poll> {
    pub fn start(self, events: c_int, on_events: uv_poll_cb) -> Result<()> {
        let event_loop = self.handle.event_loop;
        self.handle.ensure_open()?;
        if self.watcher.wanted().is_empty() && event_loop.is_watching(self.watcher.fd()?) {
            return Err(Error::EEXIST);
        }
        // The caller may have replaced the descriptor under the same number, so register it afresh.
        self.stop();
        let wanted =
            EVENTS.iter().filter(|(bit, _)| events & bit != 0).fold(Ready::NONE, |all, one| all | one.1);
        if !wanted.is_empty() {
            self.on_events.set(on_events);
            event_loop.watch(&self.watcher, wanted);
            self.handle.activate();
        }
        Ok(())
    }

    /// The caller may close the descriptor as soon as this returns.
    pub fn stop(self) {
        self.handle.event_loop.forget(&self.watcher);
        self.handle.deactivate();
    }

    fn report(self, ready: Ready) {
        // sysfs announces a change as an error together with urgent data.
        let (status, events) = if ready.intersects(Ready::ERROR) && !ready.intersects(Ready::URGENT) {
            self.stop();
            (Error::EBADF.code(), 0)
        } else {
            (0, EVENTS.iter().filter(|(_, event)| ready.intersects(*event)).fold(0, |all, one| all | one.0))
        };
        if let Some(on_events) = self.on_events.get() {
            self.handle.invoke(on_events, (self.as_c(), status, events));
        }
    }
}
