//! Orders `uv_async_send` against delivery and against `uv_close`.
//!
//! Sends merge: only the one that finds the handle not pending posts it. That sender is counted
//! until it has finished with the handle and the loop. Closing refuses new sends and waits for the
//! count to reach zero, after which the handle is in the mailbox exactly if it is pending.
//!
//! A merged send must still publish what its thread wrote before. It fences and then sees the
//! handle pending; the loop clears that and then fences before the callback. So the callback sees
//! those writes.

use crate::raw::sync::{AtomicU32, Ordering, fence};
use crate::sys::time::wait_until;
use crate::sys::tsan;

const PENDING: u32 = 1;
const CLOSED: u32 = 2;
const ONE_SENDER: u32 = 4;

pub struct SendState(AtomicU32);

impl Default for SendState {
    fn default() -> Self {
        Self(AtomicU32::new(0))
    }
}

impl SendState {
    /// Runs `post` unless the handle is pending or closed. Safe in a signal handler.
    pub fn send(&self, post: impl FnOnce()) {
        tsan::release(self);
        fence(Ordering::SeqCst);
        let claim = |state| (state & (PENDING | CLOSED) == 0).then_some(state + PENDING + ONE_SENDER);
        if self.0.fetch_update(Ordering::Acquire, Ordering::Relaxed, claim).is_ok() {
            post();
            tsan::release(self);
            self.0.fetch_sub(ONE_SENDER, Ordering::Release);
        }
    }

    /// Called just before the callback, once the handle has left the mailbox.
    pub fn acknowledge(&self) {
        self.0.fetch_and(!PENDING, Ordering::Release);
        fence(Ordering::SeqCst);
        tsan::acquire(self);
    }

    /// Returns, once no sender is left, whether the handle is pending.
    pub fn close(&self) -> bool {
        let was_pending = self.0.fetch_or(CLOSED, Ordering::Acquire) & PENDING != 0;
        wait_until(|| self.0.load(Ordering::Acquire) < ONE_SENDER);
        tsan::acquire(self);
        was_pending
    }

    /// Forgets a pending send and any senders, which a forked child does not have.
    pub fn reset_after_fork(&self) {
        self.0.fetch_and(CLOSED, Ordering::Relaxed);
    }
}
