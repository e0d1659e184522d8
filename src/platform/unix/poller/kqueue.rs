//! Readiness through kqueue.
//!
//! Changes collect in a list, and one `kevent` call carries them and waits. kqueue has a filter for each direction,
//! so the reports about one descriptor are merged into one event.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::os::fd::RawFd;
use std::ptr::{null_mut, without_provenance_mut};

use libc::pid_t;

use super::{Poller, Ready, current_mask_with};
use crate::abi::{Error, Result};
use crate::platform::Waker;
use crate::raw::alloc::{try_reserve, try_slice};
use crate::sys::fd::{self, FileKind};
use crate::sys::kevent::names::{
    EV_ADD, EV_CLEAR, EV_DELETE, EV_EOF, EV_ERROR, EV_ONESHOT, EV_RECEIPT, EVFILT_PROC, EVFILT_READ,
    EVFILT_USER, EVFILT_WRITE, NOTE_EXIT, NOTE_TRIGGER,
};
use crate::sys::kevent::{Kevent, Queue, apply, change, kevent};
use crate::sys::thread::uncancellable;

const REPORTS_PER_CALL: usize = 1024;
const WAKE_UP: usize = 0;

/// The filter for each interest. A disconnection has none of its own: it is a flag on the reports of the others.
const FILTERS: &[(Ready, i16, u32)] = &[
    (Ready(Ready::READ.0 | Ready::PEER_CLOSED.0), EVFILT_READ, READ_NOTES),
    (Ready::WRITE, EVFILT_WRITE, 0),
    #[cfg(target_os = "macos")]
    (Ready::URGENT, libc::EVFILT_EXCEPT, NOTE_OOB),
];

/// Without this note, a regular file that was opened as a pipe is not readable at its end. macOS has none like it.
#[cfg(target_os = "freebsd")]
const READ_NOTES: u32 = libc::NOTE_FILE_POLL;
#[cfg(not(target_os = "freebsd"))]
const READ_NOTES: u32 = 0;

/// From macOS's `<sys/event.h>`.
#[cfg(target_os = "macos")]
const NOTE_OOB: u32 = 2;

/// What a wait reports.
#[derive(Clone, Copy)]
pub enum Event {
    Descriptor(RawFd, Ready),
    ChildExit(pid_t),
    Nothing,
}

impl Event {
    /// Names no descriptor.
    pub const VOID: Self = Self::Nothing;

    pub fn new(fd: RawFd, ready: Ready) -> Self {
        Self::Descriptor(fd, ready)
    }

    pub fn fd(self) -> Option<RawFd> {
        if let Self::Descriptor(fd, _) = self { Some(fd) } else { None }
    }

    pub fn ready(self) -> Ready {
        if let Self::Descriptor(_, ready) = self { ready } else { Ready::NONE }
    }

    pub fn exited_child(self) -> Option<pid_t> {
        if let Self::ChildExit(pid) = self { Some(pid) } else { None }
    }

    /// `None` for the result of a change that needs no attention.
    fn from_report(report: Kevent) -> Option<Self> {
        let (fd, interest) = (report.ident as RawFd, Ready(report.udata.addr() as u32));
        let direction = match report.filter {
            EVFILT_USER => return Some(Self::Nothing),
            EVFILT_PROC => return Some(Self::ChildExit(report.ident as pid_t)),
            EVFILT_READ => Ready::READ,
            EVFILT_WRITE => Ready::WRITE,
            // macOS's filter for urgent data also fires for ordinary data, and at the end of the stream.
            _ => Ready::NONE,
        };
        if report.flags & EV_ERROR != 0 {
            // A deletion fails if the descriptor is gone already, and only sockets have urgent data.
            let matters = report.data != 0 && !interest.is_empty() && !direction.is_empty();
            return matters.then_some(Self::Descriptor(fd, Ready::REFUSED));
        }
        let has_ended = report.flags & EV_EOF != 0;
        // FreeBSD has no such filter at all, so urgent data is looked for with every report.
        let is_urgent = interest.intersects(Ready::URGENT) && fd::has_urgent_data(fd);
        let more = |applies, ready| if applies { ready } else { Ready::NONE };
        Some(Self::Descriptor(
            fd,
            direction | more(has_ended, Ready::PEER_CLOSED) | more(is_urgent, Ready::URGENT),
        ))
    }

    /// Adds this to `events[..count]`, and returns the new count.
    fn merge_into(self, events: &[Cell<Self>], count: usize) -> usize {
        let earlier =
            self.fd().and_then(|fd| events[..count].iter().find(|event| event.get().fd() == Some(fd)));
        if let (Some(earlier), Self::Descriptor(fd, ready)) = (earlier, self) {
            earlier.set(Self::Descriptor(fd, ready | earlier.get().ready()));
            return count;
        }
        events[count].set(self);
        count + 1
    }
}

/// Triggers the queue's user event. The loop outlives everyone who may wake it.
pub struct UserEvent(RawFd);

impl Waker for UserEvent {
    fn wake(&self) {
        // This fails only if the program closed the descriptor, and then there is nobody to tell.
        _ = apply(self.0, change(WAKE_UP, EVFILT_USER, 0, NOTE_TRIGGER));
    }
}

pub struct Kqueue {
    queue: Queue,
    changes: RefCell<Vec<Kevent>>,
    reports: RefCell<Box<[Kevent]>>,
}

impl Kqueue {
    /// Has one [`Event::ChildExit`] reported. macOS gives `ESRCH` if the child is exiting already.
    pub fn watch_child(&self, pid: pid_t) -> Result<()> {
        apply(self.fd(), change(pid as usize, EVFILT_PROC, EV_ADD | EV_ONESHOT, NOTE_EXIT))
    }

    /// Usually one call. There are more if some change fails, since that keeps the call from reporting anything
    /// else, or if there are more changes than there is room to report failures of.
    fn exchange(&self, events: &[Cell<Event>], mut millis: Option<u64>) -> Result<usize> {
        let (mut changes, mut reports, mut count) = (self.changes.borrow_mut(), self.reports.borrow_mut(), 0);
        while count < events.len() {
            let room = reports.len().min(events.len() - count);
            let (carried, is_last) = (changes.len().min(room), changes.len() <= room);
            if !is_last {
                // Receipts fill the room, so no event is taken from the queue yet.
                changes[..carried].iter_mut().for_each(|change| change.flags |= EV_RECEIPT);
            }
            let reported = kevent(self.fd(), &changes[..carried], &mut reports[..room], millis);
            changes.drain(..carried);
            let reported = match reported {
                Err(Error::EINTR) if count > 0 => break,
                reported => &reports[..reported?],
            };
            for event in reported.iter().copied().filter_map(Event::from_report) {
                count = event.merge_into(events, count);
                millis = Some(0);
            }
            if is_last && (carried == 0 || reported.iter().all(|report| report.flags & EV_ERROR == 0)) {
                break;
            }
        }
        Ok(count)
    }
}

impl Poller for Kqueue {
    type Waker = UserEvent;

    fn new() -> Result<(Self, UserEvent)> {
        let queue = Queue::new()?;
        apply(queue.fd(), change(WAKE_UP, EVFILT_USER, EV_ADD | EV_CLEAR, 0))?;
        let (waker, reports) = (UserEvent(queue.fd()), try_slice(REPORTS_PER_CALL, || change(0, 0, 0, 0))?);
        Ok((Self { queue, changes: RefCell::default(), reports: RefCell::new(reports) }, waker))
    }

    fn fd(&self) -> RawFd {
        self.queue.fd()
    }

    fn watch(&self, fd: RawFd, interest: Ready, known: Ready) -> Result<()> {
        let mut changes = self.changes.borrow_mut();
        try_reserve(&mut changes, FILTERS.len())?;
        for &(direction, filter, notes) in FILTERS {
            if interest.intersects(direction) {
                // Data that nobody wants to read must not end every wait, so then only changes are reported.
                let ignores_data = filter == EVFILT_READ && !interest.intersects(Ready::READ);
                let flags = if ignores_data { EV_ADD | EV_CLEAR } else { EV_ADD };
                // The whole interest comes back with each report. Adding a filter again only updates it.
                let mut addition = change(fd as usize, filter, flags, notes);
                addition.udata = without_provenance_mut(interest.0 as usize);
                changes.push(addition);
            } else if known.intersects(direction) {
                changes.push(change(fd as usize, filter, EV_DELETE, 0));
            }
        }
        Ok(())
    }

    fn has_changes(&self) -> bool {
        !self.changes.borrow().is_empty()
    }

    fn unwatch(&self, fd: RawFd) {
        self.changes.borrow_mut().retain(|change| change.ident != fd as usize);
        let deletions: [Kevent; FILTERS.len()] =
            std::array::from_fn(|index| change(fd as usize, FILTERS[index].1, EV_DELETE | EV_RECEIPT, 0));
        // Those for filters that were not in use fail, and their receipts are not read.
        _ = uncancellable(|| kevent(self.fd(), &deletions, &mut { deletions }, Some(0)));
    }

    fn probe(&self, fd: RawFd) -> Result<()> {
        // kqueue takes these, but then does not report their end. libuv refuses them too.
        match fd::kind(fd)? {
            FileKind::Regular | FileKind::Directory => return Err(Error::EINVAL),
            #[cfg(target_os = "macos")]
            FileKind::Pipe if crate::sys::has_path(fd) => return Err(Error::EINVAL),
            _ => {}
        }
        apply(self.fd(), change(fd as usize, EVFILT_READ, EV_ADD, 0)).inspect(|()| self.unwatch(fd))
    }

    fn wait(&self, events: &[Cell<Event>], millis: Option<u64>, blocked: Option<c_int>) -> Result<usize> {
        let Some(signal) = blocked.filter(|_| millis != Some(0)) else {
            return self.exchange(events, millis);
        };
        let mut before = current_mask_with(signal);
        // SAFETY: both are valid sets.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &{ before }, &mut before) };
        let count = self.exchange(events, millis);
        // SAFETY: it is a valid set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut()) };
        count
    }
}
