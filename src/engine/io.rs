//! Watching descriptors for readiness.
//!
//! Changes of interest wait until the next poll phase, so those that cancel out cost no system
//! call. Events name a descriptor rather than a watcher, so a stale one cannot reach freed memory.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::os::fd::RawFd;

use super::{Loop, Phase};
use crate::abi::{Error, Result};
use crate::raw::alloc::{try_reserve, try_slice};
use crate::raw::{Link, List, Ptr, embeds};
use crate::sys::{Event, Poller, Ready, fd};

const EVENTS_PER_WAIT: usize = 1024;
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

pub(super) struct Io {
    poller: RefCell<Poller>,
    pub blocked_signal: Cell<Option<c_int>>,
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
}

impl Io {
    pub fn new(poller: Poller) -> Result<Self> {
        Ok(Self {
            poller: RefCell::new(poller),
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
        })
    }

    pub fn poller_fd(&self) -> RawFd {
        self.poller.borrow().fd()
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    pub fn watches_anything(&self) -> bool {
        self.registrations.get() > 0
    }

    pub fn has_events(&self) -> bool {
        self.delivered.get() < self.gathered.get()
    }

    /// Starts a new batch of events. Any left of the last one will be reported again.
    #[inline]
    pub fn apply_changes(&self) {
        self.delivered.set(0);
        self.gathered.set(0);
        for watcher in self.changed.iter() {
            self.apply_change(watcher);
        }
    }

    fn apply_change(&self, watcher: Ptr<IoWatcher>) {
        let (fd, wanted, registered) = (watcher.fd.get(), watcher.wanted(), watcher.registered.get());
        if wanted.is_empty() {
            self.unregister(watcher);
        } else if wanted == registered
            || self.poller.borrow().watch(fd, wanted, !registered.is_empty()).is_ok()
        {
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

    /// Adds to the batch. A signal may cut the wait short.
    #[inline]
    pub fn wait(&self, millis: Option<u64>) {
        let room = &self.events[self.gathered.get()..];
        match self.poller.borrow().wait(room, millis, self.blocked_signal.get()) {
            Ok(count) => self.gathered.set(self.gathered.get() + count),
            Err(Error::EINTR) => {}
            Err(error) => {
                panic!("cannot wait on the loop's descriptor (error {}); was it closed?", error.code())
            }
        }
    }

    pub fn replace_poller(&self, poller: Poller) {
        self.poller.replace(poller);
        self.delivered.set(self.gathered.get());
        for &watcher in self.watchers.borrow().iter().flatten() {
            self.set_registered(watcher, Ready::NONE);
            self.note_change(watcher);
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
    pub fn attach(self, watcher: &IoWatcher, fd: RawFd) -> Result<()> {
        self.make_room_for(fd).map(|()| watcher.fd.set(fd))
    }

    /// After this, attaching `fd` cannot fail.
    pub fn make_room_for(self, fd: RawFd) -> Result<()> {
        let index = usize::try_from(fd).map_err(|_| Error::EBADF)?;
        let resources = self.resources();
        let mut watchers = resources.io.watchers.borrow_mut();
        if let Some(missing) = (index + 1).checked_sub(watchers.len()) {
            try_reserve(&mut watchers, missing)?;
            watchers.resize(index + 1, None);
        }
        Ok(())
    }

    /// Stops `watcher` for good, and returns its descriptor for the caller to close.
    pub fn detach(self, watcher: &IoWatcher) -> Option<RawFd> {
        self.forget(watcher);
        watcher.pending.unlink();
        watcher.fd().ok().inspect(|_| watcher.fd.set(NO_FD))
    }

    /// Adds to what an attached `watcher` waits for.
    #[inline]
    pub fn watch(self, watcher: &IoWatcher, more: Ready) {
        self.resources().io.set_wanted(Ptr::to(watcher), watcher.wanted() | more);
    }

    #[inline]
    pub fn unwatch(self, watcher: &IoWatcher, less: Ready) {
        // Destructors stop handles after their loop has closed.
        if watcher.wanted().intersects(less) {
            self.resources().io.set_wanted(Ptr::to(watcher), watcher.wanted() - less);
        }
    }

    /// Stops `watcher` at once, so that its descriptor may be closed.
    pub fn forget(self, watcher: &IoWatcher) {
        self.resources().io.unregister(Ptr::to(watcher));
    }

    /// Whether some watcher on this loop is waiting on `fd`.
    pub fn is_watching(self, fd: RawFd) -> bool {
        self.resources().io.watcher_of(fd).is_some_and(|watcher| !watcher.wanted().is_empty())
    }

    /// Fails with the poller's own error if it cannot watch `fd`.
    pub fn ensure_watchable(self, fd: RawFd) -> Result<()> {
        let io = &self.resources().io;
        io.watcher_of(fd).inspect(|&stopped| io.unregister(stopped));
        let poller = io.poller.borrow();
        poller.watch(fd, Ready::READ, false).inspect(|()| poller.unwatch(fd))
    }

    /// Has `watcher` called with [`Ready::WRITE`] in the next pending phase.
    #[inline]
    pub fn defer(self, watcher: &IoWatcher) {
        if !watcher.pending.is_linked() {
            self.resources().io.pending.push_back(Ptr::to(watcher));
        }
    }

    #[inline]
    pub(super) fn has_pending(self) -> bool {
        let io = &self.resources().io;
        !io.pending.is_empty() || !io.pending_now.is_empty()
    }

    #[inline(always)]
    pub(super) fn run_pending(self, most_rounds: usize) {
        for _ in (0..most_rounds).take_while(|_| self.has_pending()) {
            self.run_pending_round();
        }
    }

    fn run_pending_round(self) {
        let io = &self.resources().io;
        self.enter(Phase::Pending);
        io.pending_now.append(&io.pending);
        while let Some(watcher) = io.pending_now.pop_front() {
            (watcher.on_ready)(watcher, Ready::WRITE);
        }
    }

    /// Returns how many descriptors were ready.
    #[inline(always)]
    pub(super) fn deliver_readiness(self) -> u64 {
        let (io, mut count) = (&self.resources().io, 0);
        while io.has_events() {
            let event = io.events[io.delivered.replace(io.delivered.get() + 1)].get();
            let Some(fd) = event.fd() else { continue };
            let Some(watcher) = io.watcher_of(fd) else {
                io.poller.borrow().unwatch(fd);
                continue;
            };
            let Some(ready) = relevant(event.ready(), watcher.wanted()) else { continue };
            count += 1;
            if !watcher.runs_last {
                (watcher.on_ready)(watcher, ready);
            } else if !watcher.pending.is_linked() {
                io.running_last.push_back(watcher);
            }
        }
        count
    }

    #[inline]
    pub(super) fn deliver_late_readiness(self) {
        while let Some(watcher) = self.resources().io.running_last.pop_front() {
            (watcher.on_ready)(watcher, Ready::READ);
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
