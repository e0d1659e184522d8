//! Readiness through epoll.
//!
//! mio owns the descriptor and the waker. It is edge-triggered, so registering and waiting go through
//! `libc`. Timeouts are whole milliseconds: a sandbox that does not know `epoll_pwait2` may kill for it.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::null;

use crate::abi::{Error, Result};
use crate::sys::thread::uncancellable;
use crate::sys::{Ready, cancellable, check, preserving_errno};

pub const PEER_CLOSED_EVENT: u32 = libc::EPOLLRDHUP as u32;

const WAKER_TOKEN: u64 = u64::MAX;

/// What a wait reports about one descriptor.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Event(libc::epoll_event);

impl Event {
    /// Names no descriptor.
    pub const VOID: Self = Self(libc::epoll_event { events: 0, u64: WAKER_TOKEN });

    pub fn new(fd: RawFd, ready: Ready) -> Self {
        Self(libc::epoll_event { events: ready.0, u64: fd as u64 })
    }

    /// `None` for the waker.
    pub fn fd(self) -> Option<RawFd> {
        RawFd::try_from(self.0.u64).ok()
    }

    pub fn ready(self) -> Ready {
        Ready(self.0.events)
    }
}

pub struct Waker(mio::Waker);

impl Waker {
    pub fn wake(&self) {
        // This fails only if the program closed the descriptor, and then there is nobody to tell.
        let _ = preserving_errno(|| uncancellable(|| self.0.wake()));
    }
}

pub struct Poller(mio::Poll);

impl Poller {
    pub fn new() -> Result<(Self, Waker)> {
        let poll = mio::Poll::new()?;
        let waker = mio::Waker::new(poll.registry(), mio::Token(WAKER_TOKEN as usize))?;
        Ok((Self(poll), Waker(waker)))
    }

    pub fn fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// `known` is a guess at whether the poller has `fd` already, which saves a system call.
    pub fn watch(&self, fd: RawFd, interest: Ready, known: bool) -> Result<()> {
        let (likely, other) = match known {
            true => (libc::EPOLL_CTL_MOD, libc::EPOLL_CTL_ADD),
            false => (libc::EPOLL_CTL_ADD, libc::EPOLL_CTL_MOD),
        };
        match self.control(likely, fd, interest) {
            Err(Error::ENOENT | Error::EEXIST) => self.control(other, fd, interest),
            result => result,
        }
    }

    pub fn unwatch(&self, fd: RawFd) {
        // It fails only if the descriptor is gone already.
        let _ = self.control(libc::EPOLL_CTL_DEL, fd, Ready::NONE);
    }

    fn control(&self, operation: c_int, fd: RawFd, interest: Ready) -> Result<()> {
        let mut event = Event::new(fd, interest).0;
        // SAFETY: `event` outlives the call.
        check(unsafe { libc::epoll_ctl(self.fd(), operation, fd, &mut event) }).map(drop)
    }

    /// Fills the start of `events` and returns how many there are.
    #[inline]
    pub fn wait(&self, events: &[Cell<Event>], millis: Option<u64>, blocked: Option<c_int>) -> Result<usize> {
        let mask = blocked.filter(|_| millis != Some(0)).map(current_mask_with);
        let mask = mask.as_ref().map_or(null(), std::ptr::from_ref);
        let timeout = millis.map_or(-1, |millis| millis.try_into().unwrap_or(c_int::MAX));
        let (room, count) = (events.as_ptr().cast_mut().cast(), events.len() as c_int);
        // SAFETY: the cells are writable, an `Event` is an `epoll_event`, and `mask` is null or a set.
        check(unsafe { cancellable::epoll_pwait(self.fd(), room, count, timeout, mask) })
            .map(|count| count as usize)
    }
}

#[cold]
fn current_mask_with(signal: c_int) -> libc::sigset_t {
    // SAFETY: all zeros is a valid set for these calls to fill.
    unsafe {
        let mut mask = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, null(), &mut mask);
        libc::sigaddset(&mut mask, signal);
        mask
    }
}
