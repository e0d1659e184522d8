//! The loop's driver: it watches descriptors for readiness, and calls their watchers.
//!
//! Changes of interest wait until the next poll phase, so those that cancel out cost no system
//! call. Events name a descriptor rather than a watcher, so a stale one cannot reach freed memory.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::os::fd::RawFd;

use super::poller::{Event, Poller, Ready, SystemPoller, SystemWaker};
use super::sys::fd;
use super::writers::Writers;
use crate::abi::{Error, Result};
use crate::engine::Loop;
use crate::platform::Driver;
use crate::raw::alloc::{try_reserve, try_slice};
use crate::raw::{Link, List, Ptr, embeds};

const EVENTS_PER_WAIT: usize = 1024;
/// With this many events and writes in one poll phase, a loop counts as busy.
const BUSY: usize = 4;
const NO_FD: RawFd = -1;

pub struct Pending;
pub struct Changed;

#[repr(C)]
pub struct IoWatcher {
    on_ready: fn(Ptr<IoWatcher>, Ready),
    pending: Link<Pending>,
    changed: Link<Changed>,
    wanted: Cell<Ready>,
    /// What the poller has been told.
    registered: Cell<Ready>,
    pub fd: Cell<RawFd>,
    was_refused: Cell<bool>,
    runs_last: bool,
}

embeds!(IoWatcher, pending: Link<Pending>);
embeds!(IoWatcher, changed: Link<Changed>);

impl IoWatcher {
    pub const fn new(on_ready: fn(Ptr<Self>, Ready)) -> Self {
        Self {
            on_ready,
            pending: Link::new(),
            changed: Link::new(),
            wanted: Cell::new(Ready::NONE),
            registered: Cell::new(Ready::NONE),
            fd: Cell::new(NO_FD),
            was_refused: Cell::new(false),
            runs_last: false,
        }
    }

    /// A read watcher that runs after the other events of its poll phase. That is how a child's
    /// output comes before the news of its exit.
    pub const fn running_last(on_ready: fn(Ptr<Self>, Ready)) -> Self {
        Self { runs_last: true, ..Self::new(on_ready) }
    }

    /// `EBADF` until a descriptor is attached.
    #[inline]
    pub fn fd(&self) -> Result<RawFd> {
        Some(self.fd.get()).filter(|&fd| fd != NO_FD).ok_or(Error::EBADF)
    }

    pub fn wanted(&self) -> Ready {
        self.wanted.get()
    }
}

/// Hears of the child exits that a poller reports. Each is reported only once, so it cannot wait in the batch.
pub trait ExitObserver {
    /// Returns the watcher to run once the batch's other events have been delivered.
    fn note_exit(&self, child: libc::pid_t) -> Ptr<IoWatcher>;
}

pub struct Reactor {
    pub(super) poller: RefCell<SystemPoller>,
    /// Set while the poller is watching some child.
    pub(super) exit_observer: Cell<Option<Ptr<dyn ExitObserver>>>,
    blocked_signal: Cell<Option<c_int>>,
    /// Indexed by descriptor.
    watchers: RefCell<Vec<Option<Ptr<IoWatcher>>>>,
    registrations: Cell<usize>,
    changed: List<IoWatcher, Changed>,
    pending: List<IoWatcher, Pending>,
    pending_now: List<IoWatcher, Pending>,
    running_last: List<IoWatcher, Pending>,
    /// `events[delivered..gathered]` are yet to be delivered.
    events: Box<[Cell<Event>]>,
    delivered: Cell<usize>,
    gathered: Cell<usize>,
    /// Since the last flush. They are counted only while writer threads are on.
    writes: Cell<usize>,
    pub(super) wake_before_polling: Cell<Option<&'static Writers>>,
}

impl Driver for Reactor {
    fn new() -> Result<(Self, SystemWaker)> {
        let (poller, waker) = SystemPoller::new()?;
        let reactor = Self {
            poller: RefCell::new(poller),
            exit_observer: Cell::new(None),
            blocked_signal: Cell::new(None),
            watchers: RefCell::default(),
            registrations: Cell::new(0),
            changed: List::new(),
            pending: List::new(),
            pending_now: List::new(),
            running_last: List::new(),
            events: try_slice(EVENTS_PER_WAIT, || Cell::new(Event::VOID))?,
            delivered: Cell::new(0),
            gathered: Cell::new(0),
            writes: Cell::new(0),
            wake_before_polling: Cell::new(None),
        };
        Ok((reactor, SystemWaker::new(waker)))
    }

    fn after_fork(&self, waker: &SystemWaker) -> Result<()> {
        let (poller, new_waker) = SystemPoller::new()?;
        self.poller.replace(poller);
        waker.replace_after_fork(new_waker);
        self.delivered.set(self.gathered.get());
        for &watcher in self.watchers.borrow().iter().flatten() {
            self.set_registered(watcher, Ready::NONE);
            self.note_change(watcher);
        }
        Ok(())
    }

    fn backend_fd(&self) -> c_int {
        self.poller.borrow().fd()
    }

    /// libuv allows only SIGPROF.
    fn block_signal_while_waiting(&self, signal: c_int) -> Result<()> {
        if signal != libc::SIGPROF {
            return Err(Error::EINVAL);
        }
        self.blocked_signal.set(Some(signal));
        Ok(())
    }

    fn has_changes(&self) -> bool {
        !self.changed.is_empty() || !self.running_last.is_empty() || self.poller.borrow().has_changes()
    }

    /// Events that are left of the last batch are dropped, since the poller will report them again.
    #[inline]
    fn flush(&self) {
        self.delivered.set(0);
        self.gathered.set(0);
        if self.writes.take() > 0 {
            self.wake_before_polling.take().inspect(|writers| writers.end_batch());
        }
        for watcher in self.changed.iter() {
            self.apply_change(watcher);
        }
    }

    fn expects_events(&self) -> bool {
        self.registrations.get() > 0
            || self.exit_observer.get().is_some()
            || self.poller.borrow().has_changes()
    }

    #[inline]
    fn wait(&self, millis: Option<u64>) {
        let room = &self.events[self.gathered.get()..];
        match self.poller.borrow().wait(room, millis, self.blocked_signal.get()) {
            Ok(count) => {
                self.gathered.set(self.gathered.get() + count);
                for child in room[..count].iter().filter_map(|event| event.get().exited_child()) {
                    self.exit_observer.get().inspect(|observer| self.run_last(observer.note_exit(child)));
                }
            }
            Err(Error::EINTR) => {}
            Err(error) => {
                panic!("cannot wait on the loop's descriptor (error {}); was it closed?", error.code())
            }
        }
    }

    fn has_events(&self) -> bool {
        self.delivered.get() < self.gathered.get() || !self.running_last.is_empty()
    }

    #[inline(always)]
    fn dispatch(&self) -> u64 {
        let mut count = 0;
        while self.delivered.get() < self.gathered.get() {
            let event = self.events[self.delivered.replace(self.delivered.get() + 1)].get();
            let Some(fd) = event.fd() else { continue };
            let Some(watcher) = self.watcher_of(fd) else {
                self.poller.borrow().unwatch(fd);
                continue;
            };
            if event.ready().intersects(Ready::REFUSED) {
                self.note_refusal(watcher);
            }
            let Some(ready) = relevant(event.ready(), watcher.wanted()) else { continue };
            count += 1;
            if watcher.runs_last { self.run_last(watcher) } else { (watcher.on_ready)(watcher, ready) }
        }
        count.max(u64::from(!self.running_last.is_empty()))
    }

    #[inline]
    fn dispatch_last(&self) {
        while let Some(watcher) = self.running_last.pop_front() {
            (watcher.on_ready)(watcher, Ready::READ);
        }
    }

    #[inline]
    fn has_deferred(&self) -> bool {
        !self.pending.is_empty() || !self.pending_now.is_empty()
    }

    fn run_deferred(&self) {
        self.pending_now.append(&self.pending);
        while let Some(watcher) = self.pending_now.pop_front() {
            (watcher.on_ready)(watcher, Ready::WRITE);
        }
    }
}

impl Reactor {
    /// Returns whether the loop is busy.
    pub(super) fn count_write(&self) -> bool {
        self.writes.update(|count| count + 1);
        self.gathered.get() + self.writes.get() > BUSY
    }

    fn apply_change(&self, watcher: Ptr<IoWatcher>) {
        let (fd, wanted, registered) = (watcher.fd.get(), watcher.wanted(), watcher.registered.get());
        let is_told = || wanted == registered || self.poller.borrow().watch(fd, wanted, registered).is_ok();
        if wanted.is_empty() {
            if is_told() {
                self.set_registered(watcher, Ready::NONE);
            }
            self.unregister(watcher);
        } else if !watcher.was_refused.take() && is_told() {
            self.set_registered(watcher, wanted);
            watcher.changed.unlink();
        } else if self.gathered.get() < EVENTS_PER_WAIT / 2 {
            // What the poller refuses, such as a regular file, is asked directly each time round. A bad
            // descriptor counts as ready, so that the read or write that follows reports it.
            let event =
                if fd::is_ready(fd, wanted) == Ok(true) { Event::new(fd, wanted) } else { Event::VOID };
            self.events[self.gathered.replace(self.gathered.get() + 1)].set(event);
        }
    }

    /// Makes the next flush treat the descriptor as if the poller had refused it at once.
    #[cold]
    fn note_refusal(&self, watcher: Ptr<IoWatcher>) {
        self.poller.borrow().unwatch(watcher.fd.get());
        self.set_registered(watcher, Ready::NONE);
        watcher.was_refused.set(true);
        self.note_change(watcher);
    }

    /// Has `watcher` called with [`Ready::READ`] after the other events of this poll phase, or of the next.
    pub(super) fn run_last(&self, watcher: Ptr<IoWatcher>) {
        if !watcher.pending.is_linked() {
            self.running_last.push_back(watcher);
        }
    }

    #[inline]
    fn watcher_of(&self, fd: RawFd) -> Option<Ptr<IoWatcher>> {
        *self.watchers.borrow().get(fd as usize)?
    }

    #[inline]
    fn set_wanted(&self, watcher: Ptr<IoWatcher>, wanted: Ready) {
        if watcher.wanted.replace(wanted) == wanted {
            return;
        }
        let fd = watcher.fd.get();
        match self.watcher_of(fd) {
            Some(current) if current == watcher => {}
            _ if wanted.is_empty() => return,
            other => {
                other.inspect(|&other| self.unregister(other));
                self.watchers.borrow_mut()[fd as usize] = Some(watcher);
            }
        }
        self.note_change(watcher);
    }

    fn note_change(&self, watcher: Ptr<IoWatcher>) {
        if !watcher.changed.is_linked() {
            self.changed.push_back(watcher);
        }
    }

    fn set_registered(&self, watcher: Ptr<IoWatcher>, registered: Ready) {
        let before = watcher.registered.replace(registered);
        let others = self.registrations.get() - usize::from(!before.is_empty());
        self.registrations.set(others + usize::from(!registered.is_empty()));
    }

    /// Makes the poller, the table and the current batch forget `watcher` now.
    fn unregister(&self, watcher: Ptr<IoWatcher>) {
        let fd = watcher.fd.get();
        watcher.changed.unlink();
        watcher.wanted.set(Ready::NONE);
        if self.watcher_of(fd) != Some(watcher) {
            return;
        }
        self.watchers.borrow_mut()[fd as usize] = None;
        if !watcher.registered.get().is_empty() {
            self.poller.borrow().unwatch(fd);
            self.set_registered(watcher, Ready::NONE);
        }
        let undelivered = &self.events[self.delivered.get()..self.gathered.get()];
        if let Some(event) = undelivered.iter().find(|event| event.get().fd() == Some(fd)) {
            event.set(Event::VOID);
        }
    }
}

impl Ptr<Loop> {
    /// Gives an idle `watcher` its descriptor, without owning it. After this, watching cannot fail.
    pub(super) fn attach(self, watcher: &IoWatcher, fd: RawFd) -> Result<()> {
        self.make_room_for(fd).map(|()| watcher.fd.set(fd))
    }

    /// After this, attaching `fd` cannot fail.
    pub(super) fn make_room_for(self, fd: RawFd) -> Result<()> {
        let index = usize::try_from(fd).map_err(|_| Error::EBADF)?;
        let reactor = self.driver();
        let mut watchers = reactor.watchers.borrow_mut();
        if let Some(missing) = (index + 1).checked_sub(watchers.len()) {
            try_reserve(&mut watchers, missing)?;
            watchers.resize(index + 1, None);
        }
        Ok(())
    }

    /// Stops `watcher` for good, and returns its descriptor for the caller to close.
    pub(super) fn detach(self, watcher: &IoWatcher) -> Option<RawFd> {
        self.forget(watcher);
        watcher.pending.unlink();
        watcher.fd().ok().inspect(|_| watcher.fd.set(NO_FD))
    }

    /// Adds to what an attached `watcher` waits for.
    #[inline]
    pub(super) fn watch(self, watcher: &IoWatcher, more: Ready) {
        self.driver().set_wanted(Ptr::to(watcher), watcher.wanted() | more);
    }

    #[inline]
    pub(super) fn unwatch(self, watcher: &IoWatcher, less: Ready) {
        // Destructors stop handles after their loop has closed.
        if watcher.wanted().intersects(less) {
            self.driver().set_wanted(Ptr::to(watcher), watcher.wanted() - less);
        }
    }

    /// Stops `watcher` at once, so that its descriptor may be closed.
    pub(super) fn forget(self, watcher: &IoWatcher) {
        self.driver().unregister(Ptr::to(watcher));
    }

    /// Whether some watcher on this loop is waiting on `fd`.
    pub(super) fn is_watching(self, fd: RawFd) -> bool {
        self.driver().watcher_of(fd).is_some_and(|watcher| !watcher.wanted().is_empty())
    }

    /// Fails with the poller's own error if it cannot watch `fd`.
    pub(super) fn ensure_watchable(self, fd: RawFd) -> Result<()> {
        let reactor = self.driver();
        reactor.watcher_of(fd).inspect(|&stopped| reactor.unregister(stopped));
        reactor.poller.borrow().probe(fd)
    }

    /// Has `watcher` called with [`Ready::WRITE`] in the next pending phase.
    #[inline]
    pub(super) fn defer(self, watcher: &IoWatcher) {
        if !watcher.pending.is_linked() {
            self.driver().pending.push_back(Ptr::to(watcher));
        }
    }
}

/// What to tell a watcher whose interest may have changed since the event was gathered.
fn relevant(reported: Ready, wanted: Ready) -> Option<Ready> {
    let ready = reported & (wanted | Ready::ERROR | Ready::HANGUP);
    if wanted.is_empty() || ready.is_empty() {
        None
    } else if ready.intersects(Ready::ERROR) {
        // The read or write that this prompts finds out what happened. Urgent data would make it no error.
        Some(ready | (wanted - Ready::URGENT))
    } else if ready.intersects(Ready::HANGUP) {
        Some(ready | wanted)
    } else {
        Some(ready)
    }
}
