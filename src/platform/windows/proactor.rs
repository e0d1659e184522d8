//! The loop's driver: it takes ended operations from a completion port in batches, and tells their handles.

use std::cell::Cell;
use std::ffi::c_int;

use super::sys::operation::Operation;
use super::sys::port::{Packet, Port, Poster};
use super::sys::resume::WakeOnResume;
use crate::abi::{Error, Result};
use crate::engine::Loop;
use crate::platform::Driver;
use crate::raw::alloc::try_slice;
use crate::raw::{Link, List, Ptr, embeds};

const PACKETS_PER_WAIT: usize = 256;

/// A turn in the pending phase, for callbacks that must not run inside the call that caused them.
#[repr(C)]
pub struct Deferred {
    link: Link,
    run: fn(Ptr<Self>),
}

embeds!(Deferred, link: Link);

impl Deferred {
    pub const fn new(run: fn(Ptr<Self>)) -> Self {
        Self { link: Link::new(), run }
    }

    pub fn is_due(&self) -> bool {
        self.link.is_linked()
    }

    /// A handle that closes must give up its turn.
    pub fn cancel(&self) {
        self.link.unlink();
    }
}

pub struct Proactor {
    /// It comes before the port, so that it is dropped first.
    _wake_on_resume: WakeOnResume,
    pub(super) port: Port,
    /// Operations that have started, and whose handles have not heard of their end.
    pub(super) operations: Cell<usize>,
    deferred: List<Deferred>,
    deferred_now: List<Deferred>,
    /// `packets[delivered..gathered]` are yet to be delivered.
    packets: Box<[Cell<Packet>]>,
    delivered: Cell<usize>,
    gathered: Cell<usize>,
}

impl Driver for Proactor {
    fn new() -> Result<(Self, Poster)> {
        super::sys::prepare_process();
        let port = Port::new()?;
        let proactor = Self {
            _wake_on_resume: WakeOnResume::new(port.poster()),
            port,
            operations: Cell::new(0),
            deferred: List::new(),
            deferred_now: List::new(),
            packets: try_slice(PACKETS_PER_WAIT, Cell::default)?,
            delivered: Cell::new(0),
            gathered: Cell::new(0),
        };
        let waker = proactor.port.poster();
        Ok((proactor, waker))
    }

    fn after_fork(&self, _: &Poster) -> Result<()> {
        Err(Error::ENOSYS)
    }

    fn backend_fd(&self) -> c_int {
        -1
    }

    fn block_signal_while_waiting(&self, _: c_int) -> Result<()> {
        Err(Error::ENOSYS)
    }

    /// Operations go to the kernel as they start. But packets may be left over from a callback that threw.
    fn has_changes(&self) -> bool {
        self.has_events()
    }

    /// A packet comes only once, so those that are left over stay.
    #[inline]
    fn flush(&self) {
        if !self.has_events() {
            self.delivered.set(0);
            self.gathered.set(0);
        }
    }

    fn expects_events(&self) -> bool {
        self.operations.get() > 0
    }

    #[inline]
    fn wait(&self, millis: Option<u64>) {
        let room = &self.packets[self.gathered.get()..];
        if !room.is_empty() {
            self.gathered.set(self.gathered.get() + self.port.wait(room, millis));
        }
    }

    fn has_events(&self) -> bool {
        self.delivered.get() < self.gathered.get()
    }

    fn dispatch(&self) -> u64 {
        let mut count = 0;
        while self.has_events() {
            let packet = self.packets[self.delivered.replace(self.delivered.get() + 1)].get();
            count += u64::from(Operation::deliver(packet));
        }
        count
    }

    /// Signals and child exits are operations like any other.
    fn dispatch_last(&self) {}

    #[inline]
    fn has_deferred(&self) -> bool {
        !self.deferred.is_empty() || !self.deferred_now.is_empty()
    }

    fn run_deferred(&self) {
        self.deferred_now.append(&self.deferred);
        while let Some(deferred) = self.deferred_now.pop_front() {
            (deferred.run)(deferred);
        }
    }
}

impl Ptr<Loop> {
    /// Gives `deferred` one turn in the next pending phase, however often it is asked for.
    #[inline]
    pub(super) fn defer(self, deferred: &Deferred) {
        if !deferred.is_due() {
            self.driver().deferred.push_back(Ptr::to(deferred));
        }
    }
}
