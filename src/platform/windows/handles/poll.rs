//! Poll handles: readiness of a socket that the caller owns.
//!
//! A wait reports once, so each is followed by the next for as long as the handle is active. A change of events
//! cancels the wait before it starts another, because the driver mixes up the answers to two for one socket.

use std::cell::Cell;
use std::ffi::c_int;

use crate::abi::*;
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::PollHandle;
use crate::platform::windows::proactor::Deferred;
use crate::raw::alloc::try_box;
use crate::raw::{Owned, Ptr, Vacant, embeds};
use crate::sys::afd::{self, Events, Readiness};
use crate::sys::operation::{Completion, free_part};
use crate::sys::socket::{self, SOCKET};
use crate::sys::{WindowsError, crt};

/// A failure counts as ready, so that the program's next call finds out about it.
const FAILED: Events = afd::RESET | afd::CONNECT_FAILED;

const EVENTS: [(c_int, Events); 4] = [
    (UV_READABLE as c_int, afd::RECEIVE | afd::ACCEPT | afd::DISCONNECT | FAILED),
    (UV_WRITABLE as c_int, afd::SEND | FAILED),
    (UV_DISCONNECT as c_int, afd::DISCONNECT | afd::RESET),
    (UV_PRIORITIZED as c_int, afd::RECEIVE_URGENT),
];

#[repr(C)]
pub struct Poll {
    handle: Handle,
    pub on_events: Cell<uv_poll_cb>,
    socket: SOCKET,
    /// The program's events, or none while the handle is stopped.
    wanted: Cell<c_int>,
    /// Two, so that a new wait can start before the loop has heard of the end of a cancelled one.
    waits: Owned<[Readiness; 2]>,
    /// The index of the one that started last.
    latest: Cell<usize>,
    /// That one has been cancelled.
    is_outdated: Cell<bool>,
    next_wait: Deferred,
}

embeds!(Poll, handle: Handle, kind UV_POLL);
embeds!(Poll, next_wait: Deferred);

impl PollHandle for Ptr<Poll> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Poll>, socket: uv_os_sock_t) -> Result<()> {
        socket::set_nonblocking(socket)?;
        let on_done = |done: Completion| done.handle.owner::<Poll>().report(done);
        let poll = Poll {
            handle: Handle::new::<Poll>(event_loop),
            on_events: Cell::new(None),
            socket,
            wanted: Cell::new(0),
            is_outdated: Cell::new(false),
            waits: Owned::new(try_box([(); 2].map(|()| Readiness::new(on_done)))?),
            latest: Cell::new(0),
            next_wait: Deferred::new(|deferred| deferred.owner::<Poll>().wait()),
        };
        event_loop.adopt(place, poll);
        Ok(())
    }

    fn socket_of(fd: uv_file) -> Result<uv_os_sock_t> {
        // That is no socket, so `init` refuses a descriptor that is not open as it does a file's.
        Ok(crt::raw_handle_of(fd) as SOCKET)
    }

    fn start(self, events: c_int, on_events: uv_poll_cb) -> Result<()> {
        self.handle.ensure_open()?;
        let wanted = EVENTS.iter().fold(0, |all, (bit, _)| all | bit) & events;
        if wanted != self.wanted.get() {
            self.stop();
        }
        if wanted != 0 {
            self.wanted.set(wanted);
            self.on_events.set(on_events);
            self.handle.activate();
            if !self.next_wait.is_due() {
                self.wait();
            }
        }
        Ok(())
    }

    fn stop(self) {
        let latest = self.readiness(self.latest.get());
        if latest.operation.is_pending() && !self.is_outdated.replace(true) {
            latest.operation.cancel();
        }
        self.wanted.set(0);
        self.handle.deactivate();
    }
}

impl HandleKind for Poll {
    const TYPE: HandleType = UV_POLL;

    fn close(poll: Ptr<Self>) {
        poll.stop();
        poll.next_wait.cancel();
    }

    fn finish_closing(poll: Ptr<Self>) {
        free_part(&poll.handle, &poll.waits);
    }

    fn fd(poll: Ptr<Self>) -> Result<uv_os_fd_t> {
        Ok(socket::as_handle(poll.socket))
    }
}

impl Ptr<Poll> {
    fn readiness(self, index: usize) -> Ptr<Readiness> {
        Ptr::to(&self.waits.get().expect("they are made with the handle")[index])
    }

    fn wait(self) {
        let is_free = |&index: &usize| !self.readiness(index).operation.is_pending();
        let (latest, wanted) = (self.latest.get(), self.wanted.get());
        let is_needed = wanted != 0 && (is_free(&latest) || self.is_outdated.get());
        // If neither is free, the end of the latest leads here again.
        let Some(index) = (0..2).find(is_free).filter(|_| is_needed) else { return };
        let events = EVENTS.iter().filter(|(bit, _)| wanted & bit != 0).fold(0, |all, one| all | one.1);
        let readiness = self.readiness(index);
        self.latest.set(index);
        self.is_outdated.set(false);
        readiness
            .start(self.part(), self.socket, events)
            .unwrap_or_else(|error| readiness.operation.fail_later(self.part(), error));
    }

    fn report(self, done: Completion) {
        let readiness = self.readiness(self.latest.get());
        if done.operation != readiness.part() {
            return;
        }
        let is_outdated = self.is_outdated.take();
        // An outdated answer still counts. Otherwise a handle that keeps being restarted might never get one.
        let ready = match readiness.events(done.outcome) {
            Ok(ready) if ready & afd::CLOSED == 0 => ready,
            _ if is_outdated => 0,
            // The system also cancels an operation when the thread that started it ends.
            Err(WindowsError::ABORTED) => 0,
            // The program has closed the socket without stopping the handle. No event can come any more.
            Ok(_) => return self.stop(),
            Err(error) => {
                self.stop();
                return self.call_back(Error::from(error).code(), 0);
            }
        };
        let events = EVENTS.iter().filter(|(_, events)| ready & events != 0).fold(0, |all, one| all | one.0);
        match events & self.wanted.get() {
            0 => self.wait(),
            events => {
                // A wait that began now would report what the callback is about to deal with. This way it begins
                // afterwards, even if the callback throws, and in time for one that runs the loop again.
                self.handle.event_loop.defer(&self.next_wait);
                self.call_back(0, events);
            }
        }
    }

    fn call_back(self, status: c_int, events: c_int) {
        if let Some(on_events) = self.on_events.get() {
            self.handle.invoke(on_events, (self.as_c(), status, events));
        }
    }
}
