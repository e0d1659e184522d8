//! Spinning and yielding, with a back-off for when they do not pay.
//!
//! They are wasted when the answer is slow, or when a third thread takes the core. So a spinner pays for its time
//! out of a credit, which it earns by the sleeps that it avoids. When the credit is gone it skips the next N waits
//! and then tries again; N grows each time until the credit has been full once more.
//!
//! Two threads gain only if both spin. Those that share a spinner try together. For the rest, one that is skipping
//! waits still spins very briefly now and then, which succeeds if the other is trying.

use std::hint::spin_loop;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::sys::clock;

// In nanoseconds. The longest spin outlasts the waking of a thread in a virtual machine.
pub const LONGEST_SPIN: u32 = 80_000;
pub const GLANCE: u32 = 10_000;
const SHORTEST_ROUND: u32 = 10;
const COST_OF_A_SLEEP: u32 = 20_000;
const MOST_CREDIT: u32 = 8 * LONGEST_SPIN;
const CREDIT_FOR_A_TRY: u32 = 3 * LONGEST_SPIN;
/// A yield that lasts longer gave a time slice to some other process.
const LONGEST_YIELD: u64 = 1_000_000;

// In waits.
const SHORTEST_BACK_OFF: u32 = 8;
const LONGEST_BACK_OFF: u32 = 256;

/// Threads may share one. Their updates can overwrite each other, which only blurs the account.
pub struct Spinner {
    /// Nanoseconds that it may still spend.
    credit: AtomicU32,
    waits_to_skip: AtomicU32,
    back_off: AtomicU32,
}

impl Default for Spinner {
    fn default() -> Self {
        Self::new()
    }
}

impl Spinner {
    pub const fn new() -> Self {
        Self {
            credit: AtomicU32::new(CREDIT_FOR_A_TRY),
            waits_to_skip: AtomicU32::new(0),
            back_off: AtomicU32::new(LONGEST_BACK_OFF),
        }
    }

    /// Spins until `arrived`, for at most `patience` and not past `deadline`. Says whether it did arrive.
    pub fn spin(&self, patience: u32, deadline: u64, arrived: impl FnMut() -> bool) -> bool {
        let Some(left) = self.waits_to_skip.load(Relaxed).checked_sub(1) else {
            let (has_arrived, spent) = spin(patience, deadline, arrived);
            self.settle(if has_arrived { COST_OF_A_SLEEP } else { 0 }, spent);
            return has_arrived;
        };
        let has_arrived = left.is_multiple_of(SHORTEST_BACK_OFF) && spin(GLANCE, deadline, arrived).0;
        self.waits_to_skip.store(if has_arrived { 0 } else { left }, Relaxed);
        has_arrived
    }

    /// Lets other threads run, and says whether `queued` then counts anything.
    pub fn yield_for_batch(&self, queued: impl FnOnce() -> usize) -> bool {
        if let Some(left) = self.waits_to_skip.load(Relaxed).checked_sub(1) {
            self.waits_to_skip.store(left, Relaxed);
            return false;
        }
        let started_at = clock::now();
        std::thread::yield_now();
        let batch = queued();
        self.settle_yield(batch, clock::now().saturating_sub(started_at));
        batch > 0
    }

    fn settle_yield(&self, batch: usize, nanos: u64) {
        if nanos > LONGEST_YIELD {
            // That is far more than any credit, so it takes the longest back-off several times over.
            self.waits_to_skip.store(SHORTEST_BACK_OFF * self.back_off.load(Relaxed), Relaxed);
            self.lengthen_back_off();
        } else {
            // The first job of a batch would have cost one wake-up anyway.
            let sleeps_saved = batch.saturating_sub(1).min(u8::MAX.into()) as u32;
            self.settle(sleeps_saved * COST_OF_A_SLEEP, if sleeps_saved == 0 { LONGEST_SPIN } else { 0 });
        }
    }

    fn lengthen_back_off(&self) {
        self.back_off.store((4 * self.back_off.load(Relaxed)).min(LONGEST_BACK_OFF), Relaxed);
        self.credit.store(CREDIT_FOR_A_TRY, Relaxed);
    }

    fn settle(&self, earned: u32, spent: u32) {
        let before = self.credit.load(Relaxed);
        match (before + earned).saturating_sub(spent).min(MOST_CREDIT) {
            0 => {
                self.waits_to_skip.store(self.back_off.load(Relaxed), Relaxed);
                self.lengthen_back_off();
            }
            // Writing would take the cache line from the other thread.
            credit if credit == before => {}
            MOST_CREDIT => {
                self.back_off.store(SHORTEST_BACK_OFF, Relaxed);
                self.credit.store(MOST_CREDIT, Relaxed);
            }
            credit => self.credit.store(credit, Relaxed),
        }
    }
}

/// Returns whether it arrived, and the nanoseconds spent. Any beyond `patience` were spent preempted.
fn spin(patience: u32, deadline: u64, mut arrived: impl FnMut() -> bool) -> (bool, u32) {
    let (started_at, mut spent) = (clock::now(), 0);
    while !arrived() {
        let now = clock::now();
        // Each round counts for something, so that the spin ends even if the clock stands still.
        spent =
            now.saturating_sub(started_at).max(u64::from(spent + SHORTEST_ROUND)).min(patience.into()) as u32;
        if spent == patience || now >= deadline {
            return (false, spent);
        }
        spin_loop();
    }
    (true, spent)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many waits it skips once it has failed until its credit is gone.
    fn back_off_after_failures(spinner: &Spinner) -> u32 {
        spinner.waits_to_skip.store(0, Relaxed);
        while spinner.waits_to_skip.load(Relaxed) == 0 {
            assert!(!spinner.spin(LONGEST_SPIN, u64::MAX, || false));
        }
        spinner.waits_to_skip.load(Relaxed)
    }

    #[test]
    fn backs_off_further_each_time_until_spinning_pays_again() {
        let spinner = Spinner::new();
        assert_eq!(back_off_after_failures(&spinner), LONGEST_BACK_OFF);
        for _ in 0..SHORTEST_BACK_OFF + MOST_CREDIT / COST_OF_A_SLEEP {
            spinner.spin(LONGEST_SPIN, u64::MAX, || true);
        }
        let back_offs: [u32; 5] = std::array::from_fn(|_| back_off_after_failures(&spinner));
        assert_eq!(back_offs, [8, 32, 128, 256, 256]);
    }

    #[test]
    fn yields_while_batches_come_and_backs_off_most_after_losing_a_time_slice() {
        let spinner = Spinner::new();
        let (short, long) = (LONGEST_YIELD, LONGEST_YIELD + 1);
        let yields = [(99, short), (9, long), (9, long), (1, short), (1, short), (1, short), (9, long)];
        let skipped = yields.map(|(batch, nanos)| {
            spinner.settle_yield(batch, nanos);
            spinner.waits_to_skip.swap(0, Relaxed)
        });
        assert_eq!(skipped, [0, 64, 256, 0, 0, 128, 2048]);
    }

    #[test]
    fn only_glances_now_and_then_while_it_backs_off() {
        let spinner = Spinner::new();
        let waits = back_off_after_failures(&spinner);
        let looks = |_: &u32| {
            let mut looked = false;
            spinner.spin(LONGEST_SPIN, 0, || std::mem::replace(&mut looked, true));
            looked
        };
        assert_eq!((0..waits).filter(looks).count() as u32, waits / SHORTEST_BACK_OFF);
    }
}
