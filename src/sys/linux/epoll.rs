//! Readiness through epoll.
//!
//! mio owns the descriptor and the waker. It is edge-triggered and rounds timeouts to
//! milliseconds, so registering and waiting go through `libc`.

use std::cell::Cell;
use std::ffi::{c_int, c_long};
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::null;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::abi::{Error, Result};
use crate::sys::clock::{NANOS_PER_MILLI, NANOS_PER_SECOND};
use crate::sys::{Ready, check, preserving_errno};

pub const PEER_CLOSED_EVENT: u32 = libc::EPOLLRDHUP as u32;

const WAKER_TOKEN: u64 = u64::MAX;

/// Cleared once the kernel, or a sandbox, refuses `epoll_pwait2`.
static HAS_NANOSECOND_WAIT: AtomicBool = AtomicBool::new(true);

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
        let _ = preserving_errno(|| self.0.wake());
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

    /// Fills the start of `events` and returns how many there are. `timeout` is in nanoseconds.
    #[inline]
    pub fn wait(
        &self,
        events: &[Cell<Event>],
        timeout: Option<u64>,
        blocked: Option<c_int>,
    ) -> Result<usize> {
        let millis = match (timeout, blocked) {
            (Some(0), _) => 0,
            (None, None) => -1,
            _ => return self.wait_precisely(events, timeout, blocked),
        };
        self.wait_in_millis(events, millis, null())
    }

    #[inline]
    fn wait_in_millis(
        &self,
        events: &[Cell<Event>],
        millis: c_int,
        mask: *const libc::sigset_t,
    ) -> Result<usize> {
        // SAFETY: the cells are writable, an `Event` is an `epoll_event`, and `mask` is null or a set.
        check(unsafe {
            libc::epoll_pwait(
                self.fd(),
                events.as_ptr().cast_mut().cast(),
                events.len() as c_int,
                millis,
                mask,
            )
        })
        .map(|count| count as usize)
    }

    fn wait_precisely(
        &self,
        events: &[Cell<Event>],
        timeout: Option<u64>,
        blocked: Option<c_int>,
    ) -> Result<usize> {
        let mask = blocked.map(current_mask_with);
        let mask = mask.as_ref().map_or(null(), std::ptr::from_ref);

        if let Some(nanos) = timeout
            && HAS_NANOSECOND_WAIT.load(Ordering::Relaxed)
        {
            const KERNEL_MASK_SIZE: usize = 8;
            let time = libc::timespec {
                tv_sec: (nanos / NANOS_PER_SECOND) as _,
                tv_nsec: (nanos % NANOS_PER_SECOND) as c_long,
            };
            // SAFETY: the cells are writable; `time` and `mask` outlive the call.
            match check(as_cancellation_point(|| unsafe {
                libc::syscall(
                    libc::SYS_epoll_pwait2,
                    self.fd(),
                    events.as_ptr(),
                    events.len(),
                    &time,
                    mask,
                    KERNEL_MASK_SIZE,
                )
            })) {
                Err(Error::ENOSYS | Error::EPERM) => HAS_NANOSECOND_WAIT.store(false, Ordering::Relaxed),
                result => return result.map(|count| count as usize),
            }
        }
        let millis =
            timeout.map_or(-1, |nanos| nanos.div_ceil(NANOS_PER_MILLI).min(c_int::MAX as u64) as c_int);
        self.wait_in_millis(events, millis, mask)
    }
}

/// Lets `pthread_cancel` end a thread that is in a bare system call, as it would in the C library's wrapper.
/// The thread may unwind from any instruction here, so this must be a frame of its own with nothing to drop.
#[inline(never)]
fn as_cancellation_point(call: impl FnOnce() -> c_long) -> c_long {
    const CANCEL_AT_ONCE: c_int = 1;
    unsafe extern "C-unwind" {
        fn pthread_setcanceltype(kind: c_int, previous: *mut c_int) -> c_int;
    }

    let mut kind = 0;
    // SAFETY: `kind` is writable. Until it is restored, nothing runs but the system call.
    unsafe { pthread_setcanceltype(CANCEL_AT_ONCE, &mut kind) };
    let returned = call();
    // SAFETY: `kind` holds what the first call found. The call leaves `errno` alone.
    unsafe { pthread_setcanceltype(kind, &mut kind) };
    returned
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
