//! Decides whether posting to a loop needs a system call.
//!
//! A loop checks its mail before it sleeps, so only a sleeping one needs waking. The loop marks
//! itself asleep and then looks for mail; a sender posts and then looks at the mark. With a fence
//! between the two steps on each side, at least one of them sees the other's first step.
//!
//! A loop that expects a stream of finished jobs may doze instead: it sets a short timeout, and a
//! worker that has more jobs to run lets it sleep. One wake-up then serves a whole batch.
//!
//! Once a program has asked for `uv_backend_fd`, it may be waiting on that descriptor at any time.
//! From then on the loop always counts as asleep.

use crate::raw::sync::{AtomicU32, Ordering, fence_after_update};

const ASLEEP: u32 = 1;
const DOZING: u32 = ASLEEP | 2;
const EMBEDDED: u32 = 4;

pub struct Doorbell(AtomicU32);

impl Default for Doorbell {
    fn default() -> Self {
        Self(AtomicU32::new(0))
    }
}

impl Doorbell {
    /// Asked by a sender after posting. `first` says whether it found the inbox empty.
    pub fn needs_ringing(&self, first: bool, more_will_follow: impl FnOnce() -> bool) -> bool {
        fence_after_update();
        match self.0.load(Ordering::Relaxed) {
            0 => false,
            DOZING if more_will_follow() => false,
            ASLEEP | DOZING => self.0.fetch_and(!DOZING, Ordering::Relaxed) & ASLEEP != 0,
            _ => first,
        }
    }

    /// Runs `sleep` unless there is mail. Any later mail rings, except as a doze allows.
    pub fn sleep_unless(&self, dozing: bool, has_mail: impl FnOnce() -> bool, sleep: impl FnOnce()) {
        self.0.fetch_or(if dozing { DOZING } else { ASLEEP }, Ordering::Relaxed);
        fence_after_update();
        if !has_mail() {
            sleep();
        }
        self.0.fetch_and(!DOZING, Ordering::Relaxed);
    }

    /// Says whether the caller must ring for mail that was posted silently.
    pub fn embed(&self, has_mail: impl FnOnce() -> bool) -> bool {
        if self.is_embedded() {
            return false;
        }
        self.0.fetch_or(EMBEDDED, Ordering::Relaxed);
        fence_after_update();
        has_mail()
    }

    pub fn is_embedded(&self) -> bool {
        self.0.load(Ordering::Relaxed) & EMBEDDED != 0
    }
}
