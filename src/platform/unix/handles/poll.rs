//! Poll handles: readiness of a descriptor that the caller owns.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::RawFd;

use crate::abi::*;
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::PollHandle;
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys;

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

embeds!(Poll, handle: Handle, kind UV_POLL);
embeds!(Poll, watcher: IoWatcher);

impl PollHandle for Ptr<Poll> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Poll>, fd: uv_os_sock_t) -> Result<()> {
        if event_loop.is_watching(fd) {
            return Err(Error::EEXIST);
        }
        event_loop.ensure_watchable(fd)?;
        sys::fd::set_nonblocking(fd, true)?;
        let watcher = IoWatcher::new(|watcher, ready| watcher.owner::<Poll>().report(ready));
        event_loop.attach(&watcher, fd)?;
        event_loop.adopt(
            place,
            Poll { handle: Handle::new::<Poll>(event_loop), on_events: Cell::new(None), watcher },
        );
        Ok(())
    }

    fn socket_of(fd: uv_file) -> Result<uv_os_sock_t> {
        Ok(fd)
    }

    fn start(self, events: c_int, on_events: uv_poll_cb) -> Result<()> {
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

    fn stop(self) {
        self.handle.event_loop.forget(&self.watcher);
        self.handle.deactivate();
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
