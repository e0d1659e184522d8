//! What a listener does when it cannot accept, usually for lack of descriptors.
//!
//! Each loop keeps one descriptor in reserve. By giving it up, a listener can accept and drop the
//! waiting clients, who then learn at once that the server is full. If even that fails, or
//! something else is lacking, the listener rests for a moment.

use std::cell::Cell;
use std::os::fd::OwnedFd;

use crate::abi::{Error, HandleType, Result};
use crate::engine::{Handle, HandleKind, Loop, Service, TimerEntry};
use crate::handles::stream::Stream;
use crate::raw::{Ptr, embeds};
use crate::sys;

const REST_MILLIS: u64 = 25;

/// A flood of clients must not hold the loop.
const MOST_DROPPED_AT_ONCE: usize = 1024;

pub struct Overload {
    rest: TimerEntry,
    reserve: Cell<Option<OwnedFd>>,
}

embeds!(Overload, rest: TimerEntry);
embeds!(Overload, rest.handle: Handle, kind UV_TIMER);

impl Service for Overload {}

impl Overload {
    pub fn prepare(event_loop: Ptr<Loop>) -> Result<()> {
        let rest = || TimerEntry::new(Handle::new::<Self>(event_loop));
        event_loop.service(|| Ok(Self { rest: rest(), reserve: Cell::new(None) }))?.restock();
        Ok(())
    }

    fn restock(&self) {
        self.reserve.set(self.reserve.take().or_else(|| sys::fs::open(c"/", libc::O_RDONLY, 0).ok()));
    }

    pub fn shed_clients(listener: Ptr<Stream>) {
        let Some(overload) = listener.event_loop().existing_service::<Self>() else { return };
        drop(overload.reserve.take());
        let failure = (0..MOST_DROPPED_AT_ONCE).find_map(|_| listener.fd().and_then(sys::accept).err());
        overload.restock();
        if failure.is_some_and(|error| error != Error::EAGAIN) {
            Self::rest(listener);
        }
    }

    pub fn rest(listener: Ptr<Stream>) {
        let Some(overload) = listener.event_loop().existing_service::<Self>() else { return };
        listener.pause_listening();
        overload.part::<TimerEntry>().schedule(REST_MILLIS);
    }
}

impl HandleKind for Overload {
    const TYPE: HandleType = HandleType::UV_TIMER;

    fn fire(overload: Ptr<Self>) {
        overload.restock();
        overload.rest.handle.event_loop.handles().filter_map(Stream::of).for_each(Ptr::resume_listening);
    }

    fn close(overload: Ptr<Self>) {
        overload.part::<TimerEntry>().cancel();
    }
}
