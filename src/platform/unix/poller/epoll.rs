//! Readiness through epoll.
//!
//! mio owns the descriptor and the waker. It is edge-triggered, so registering and waiting go through
//! `libc`. Timeouts are whole milliseconds: a sandbox that does not know `epoll_pwait2` may kill for it.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::null;

use super::{Poller, Ready, current_mask_with};
use crate::abi::{Error, Result};
use crate::platform::Waker;
use crate::sys::{cancellable, check};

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

    /// With epoll, children are watched through `SIGCHLD`.
    pub fn exited_child(self) -> Option<libc::pid_t> {
        None
    }
}

impl Waker for mio::Waker {
    fn wake(&self) {
        // This fails only if the program closed the descriptor, and then there is nobody to tell.
        _ = mio::Waker::wake(self);
    }
}

pub struct Epoll(mio::Poll);

impl Epoll {
    fn control(&self, operation: c_int, fd: RawFd, interest: Ready) -> Result<()> {
        let mut event = Event::new(fd, interest).0;
        // SAFETY: `event` outlives the call.
        check(unsafe { libc::epoll_ctl(self.fd(), operation, fd, &mut event) }).map(drop)
    }
}

impl Poller for Epoll {
    type Waker = mio::Waker;

    fn new() -> Result<(Self, mio::Waker)> {
        let poll = mio::Poll::new()?;
        let waker = mio::Waker::new(poll.registry(), mio::Token(WAKER_TOKEN as usize))?;
        Ok((Self(poll), waker))
    }

    fn fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    fn watch(&self, fd: RawFd, interest: Ready, known: Ready) -> Result<()> {
        if interest.is_empty() {
            self.unwatch(fd);
            return Ok(());
        }
        let (likely, other) = match known.is_empty() {
            true => (libc::EPOLL_CTL_ADD, libc::EPOLL_CTL_MOD),
            false => (libc::EPOLL_CTL_MOD, libc::EPOLL_CTL_ADD),
        };
        match self.control(likely, fd, interest) {
            Err(Error::ENOENT | Error::EEXIST) => self.control(other, fd, interest),
            result => result,
        }
    }

    fn unwatch(&self, fd: RawFd) {
        // It fails only if the descriptor is gone already.
        _ = self.control(libc::EPOLL_CTL_DEL, fd, Ready::NONE);
    }

    fn probe(&self, fd: RawFd) -> Result<()> {
        self.watch(fd, Ready::READ, Ready::NONE).inspect(|()| self.unwatch(fd))
    }

    #[inline]
    fn wait(&self, events: &[Cell<Event>], millis: Option<u64>, blocked: Option<c_int>) -> Result<usize> {
        let mask = blocked.filter(|_| millis != Some(0)).map(current_mask_with);
        let mask = mask.as_ref().map_or(null(), std::ptr::from_ref);
        let timeout = millis.map_or(-1, |millis| millis.try_into().unwrap_or(c_int::MAX));
        let (room, count) = (events.as_ptr().cast_mut().cast(), events.len() as c_int);
        // SAFETY: the cells are writable, an `Event` is an `epoll_event`, and `mask` is null or a set.
        check(unsafe { cancellable::epoll_pwait(self.fd(), room, count, timeout, mask) })
            .map(|count| count as usize)
    }
}
