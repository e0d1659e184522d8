//! Asking the kernel which descriptors are ready.

#[cfg(all(target_os = "linux", not(feature = "kqueue")))]
mod epoll;
#[cfg(any(not(target_os = "linux"), feature = "kqueue"))]
mod kqueue;
mod ready;

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_int;
use std::os::fd::RawFd;

#[cfg(all(target_os = "linux", not(feature = "kqueue")))]
pub use epoll::{Epoll as SystemPoller, Event};
#[cfg(any(not(target_os = "linux"), feature = "kqueue"))]
pub use kqueue::{Event, Kqueue as SystemPoller};
pub use ready::Ready;

use super::sys::preserving_errno;
use super::sys::thread::uncancellable;
use crate::abi::Result;
use crate::platform::Waker;

/// Dropping a poller changes nothing that a parent process can see, so a forked child can replace it.
pub trait Poller: Sized {
    /// Its wake-up makes the poller's own descriptor readable until the next wait.
    type Waker: Waker;

    fn new() -> Result<(Self, Self::Waker)>;

    fn fd(&self) -> RawFd;

    /// Sets the interest in `fd`, at the latest with the next wait. `known` is what it was last set to, but
    /// programs remove descriptors from `uv_backend_fd` behind the loop's back. A poller may refuse a descriptor,
    /// such as a regular file: either here, or with a [`Ready::REFUSED`] event.
    fn watch(&self, fd: RawFd, interest: Ready, known: Ready) -> Result<()>;

    /// Whether some change is waiting for the next wait.
    fn has_changes(&self) -> bool {
        false
    }

    /// Takes effect at once, so that the descriptor may be closed.
    fn unwatch(&self, fd: RawFd);

    /// Fails with the kernel's own error if `fd` cannot be watched. It must not be watched already.
    fn probe(&self, fd: RawFd) -> Result<()>;

    /// Fills the start of `events`, with at most one for each descriptor, and returns how many there are.
    ///
    /// Readiness is level-triggered: every wait reports a descriptor for as long as it stays ready. A wait
    /// ends early only for an event, or for a signal with `EINTR`. It holds back the `blocked` signal meanwhile.
    fn wait(&self, events: &[Cell<Event>], millis: Option<u64>, blocked: Option<c_int>) -> Result<usize>;
}

/// A poller's waker, in a place where a forked child can replace it.
pub struct SystemWaker(UnsafeCell<<SystemPoller as Poller>::Waker>);

impl SystemWaker {
    pub(super) fn new(waker: <SystemPoller as Poller>::Waker) -> Self {
        Self(UnsafeCell::new(waker))
    }

    pub(super) fn replace_after_fork(&self, waker: <SystemPoller as Poller>::Waker) {
        // SAFETY: by the contract of `uv_loop_fork`, nothing else in the child is using the loop yet.
        unsafe { *self.0.get() = waker };
    }
}

impl Waker for SystemWaker {
    fn wake(&self) {
        // SAFETY: only `replace_after_fork` writes, and never at the same time.
        preserving_errno(|| uncancellable(|| Waker::wake(unsafe { &*self.0.get() })));
    }
}

/// The calling thread's signal mask, with `signal` added.
#[cold]
fn current_mask_with(signal: c_int) -> libc::sigset_t {
    // SAFETY: all zeros is a valid set for these calls to fill.
    unsafe {
        let mut mask = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut mask);
        libc::sigaddset(&mut mask, signal);
        mask
    }
}
