//! Decides whether posting to a loop needs a system call.
//!
//! A loop checks its mail before it sleeps, so only a sleeping one needs waking. The loop marks
//! itself asleep and then looks for mail; a sender posts and then looks at the mark. With a fence
//! between the two steps on each side, at least one of them sees the other's first step.
//!
//! Once a program has asked for `uv_backend_fd`, it may be waiting on that descriptor at any time.
//! From then on the loop always counts as asleep.

use crate::raw::sync::{AtomicU32, Ordering, fence};

const ASLEEP: u32 = 1;
const EMBEDDED: u32 = 2;

pub struct Doorbell(AtomicU32);

impl Default for Doorbell {
    fn default() -> Self {
        Self(AtomicU32::new(0))
    }
}

impl Doorbell {
    /// Asked by a sender after posting. `first` says whether it found the inbox empty.
    pub fn needs_ringing(&self, first: bool) -> bool {
        fence(Ordering::SeqCst);
        match self.0.load(Ordering::Relaxed) {
            0 => false,
            ASLEEP => self.0.fetch_and(!ASLEEP, Ordering::Relaxed) & ASLEEP != 0,
            _ => first,
        }
    }

    /// Runs `sleep` unless there is mail. Any later mail rings.
    pub fn sleep_unless(&self, has_mail: impl FnOnce() -> bool, sleep: impl FnOnce()) {
        self.0.fetch_or(ASLEEP, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        if !has_mail() {
            sleep();
        }
        self.0.fetch_and(!ASLEEP, Ordering::Relaxed);
    }

    /// Says whether the caller must ring for mail that was posted silently.
    pub fn embed(&self, has_mail: impl FnOnce() -> bool) -> bool {
        if self.is_embedded() {
            return false;
        }
        self.0.fetch_or(EMBEDDED, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        has_mail()
    }

    pub fn is_embedded(&self) -> bool {
        self.0.load(Ordering::Relaxed) & EMBEDDED != 0
    }
}
