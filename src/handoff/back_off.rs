//! Exponential back-off: after a useless yield, skip the next N.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// A yield that gives more than this away is a loss.
pub const LONGEST_TURN_NANOS: u64 = 1_000_000;

const SHORTEST: u32 = 8;
const LONGEST: u32 = 2048;

/// Threads may share one, as they may a spinner.
#[derive(Default)]
pub struct BackOff {
    left: AtomicU32,
    next: AtomicU32,
}

impl BackOff {
    /// Whether to pass up this chance.
    pub fn sits_out(&self) -> bool {
        self.left.load(Relaxed).checked_sub(1).inspect(|&left| self.left.store(left, Relaxed)).is_some()
    }

    pub fn after_loss(&self) {
        let length = self.next.load(Relaxed).max(SHORTEST);
        self.left.store(length, Relaxed);
        self.next.store((2 * length).min(LONGEST), Relaxed);
    }

    pub fn after_no_gain(&self) {
        self.left.store(SHORTEST, Relaxed);
    }

    pub fn after_gain(&self) {
        self.next.store(self.next.load(Relaxed) / 2, Relaxed);
    }
}
