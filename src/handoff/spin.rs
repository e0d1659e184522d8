//! Waiting briefly for another thread, which is far cheaper than sleeping when it answers soon.
//!
//! Spinning is wasted when the answer is slow or the other thread needs this very core. So a
//! spinner pays for its time out of a credit, which it earns by the sleeps that it avoids. Without
//! credit it sits out ever more waits, and then tries once more.
//!
//! Two threads gain only if both spin. Those that share a spinner try together. For the rest, one
//! that is sitting out still takes a glance now and then, which succeeds if the other is trying.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};

use crate::host::capacity;
use crate::sys::{self, clock, settings};

// In nanoseconds. The longest spin outlasts the waking of a thread in a virtual machine.
pub const LONGEST_SPIN: u32 = 80_000;
pub const GLANCE: u32 = 10_000;
const SHORTEST_ROUND: u32 = 10;
const COST_OF_A_SLEEP: u32 = 20_000;
const MOST_CREDIT: u32 = 8 * LONGEST_SPIN;
const CREDIT_FOR_A_TRY: u32 = 3 * LONGEST_SPIN;

// In waits.
const GLANCE_EVERY: u32 = 8;
const LONGEST_BACK_OFF: u32 = 256;

const UNKNOWN: usize = usize::MAX;

/// How many threads can run at once, or zero if spinning is turned off. Spinning uses up a cgroup's CPU
/// quota like any other work, so the quota counts.
pub fn cores() -> usize {
    static CORES: AtomicUsize = AtomicUsize::new(UNKNOWN);
    let mut cores = CORES.load(Relaxed);
    if cores == UNKNOWN {
        let is_off = settings::is_plain() || settings::switch(c"GYRE_SPIN") == Some(false);
        cores = if is_off { 0 } else { capacity::parallelism() as usize };
        CORES.store(cores, Relaxed);
    }
    cores
}

/// Whether the calling thread can spin without keeping one of `others` from a core.
pub fn has_core_beside(others: usize) -> bool {
    others < cores()
}

pub fn has_one_core() -> bool {
    cores() == 1
}

/// `GYRE_SPIN=0` and `GYRE_PLAIN=1` ask for plain sleeps and prompt wake-ups.
pub fn is_waiting_plainly() -> bool {
    cores() == 0
}

/// The core on which the other thread was last seen. It cannot answer while we spin there.
pub struct LastCpu(AtomicI32);

impl Default for LastCpu {
    fn default() -> Self {
        Self(AtomicI32::new(-1))
    }
}

impl LastCpu {
    /// Safe in a signal handler.
    pub fn note_here(&self) {
        let here = sys::preserving_errno(sys::current_cpu).unwrap_or(-1);
        // Writing would take the cache line from the other thread.
        if self.0.load(Relaxed) != here {
            self.0.store(here, Relaxed);
        }
    }

    pub fn is_here(&self) -> bool {
        sys::current_cpu() == Ok(self.0.load(Relaxed))
    }
}

/// Threads may share one. Their updates can overwrite each other, which only blurs the account.
pub struct Spinner {
    /// Nanoseconds that it may still spend.
    credit: AtomicU32,
    waits_to_sit_out: AtomicU32,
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
            waits_to_sit_out: AtomicU32::new(0),
            back_off: AtomicU32::new(LONGEST_BACK_OFF),
        }
    }

    /// Spins until `arrived`, for at most `patience` and not past `deadline`. Says whether it did arrive.
    pub fn wait(&self, patience: u32, deadline: u64, arrived: impl FnMut() -> bool) -> bool {
        let Some(left) = self.waits_to_sit_out.load(Relaxed).checked_sub(1) else {
            let (has_arrived, spent) = spin(patience, deadline, arrived);
            self.settle(if has_arrived { COST_OF_A_SLEEP } else { 0 }, spent);
            return has_arrived;
        };
        let has_arrived = left.is_multiple_of(GLANCE_EVERY) && spin(GLANCE, deadline, arrived).0;
        self.waits_to_sit_out.store(if has_arrived { 0 } else { left }, Relaxed);
        has_arrived
    }

    fn settle(&self, earned: u32, spent: u32) {
        let before = self.credit.load(Relaxed);
        match (before + earned).saturating_sub(spent).min(MOST_CREDIT) {
            0 => {
                let back_off = self.back_off.load(Relaxed);
                self.waits_to_sit_out.store(back_off, Relaxed);
                self.back_off.store((4 * back_off).min(LONGEST_BACK_OFF), Relaxed);
                self.credit.store(CREDIT_FOR_A_TRY, Relaxed);
            }
            // Writing would take the cache line from the other thread.
            credit if credit == before => {}
            MOST_CREDIT => {
                self.back_off.store(GLANCE_EVERY, Relaxed);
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

    /// How many waits it sits out once it has failed until its credit is gone.
    fn back_off_after_failures(spinner: &Spinner) -> u32 {
        spinner.waits_to_sit_out.store(0, Relaxed);
        while spinner.waits_to_sit_out.load(Relaxed) == 0 {
            assert!(!spinner.wait(LONGEST_SPIN, u64::MAX, || false));
        }
        spinner.waits_to_sit_out.load(Relaxed)
    }

    #[test]
    fn backs_off_further_each_time_until_spinning_pays_again() {
        let spinner = Spinner::new();
        assert_eq!(back_off_after_failures(&spinner), LONGEST_BACK_OFF);
        for _ in 0..GLANCE_EVERY + MOST_CREDIT / COST_OF_A_SLEEP {
            spinner.wait(LONGEST_SPIN, u64::MAX, || true);
        }
        let back_offs: [u32; 5] = std::array::from_fn(|_| back_off_after_failures(&spinner));
        assert_eq!(back_offs, [8, 32, 128, 256, 256]);
    }

    #[test]
    fn only_glances_now_and_then_while_it_sits_out() {
        let spinner = Spinner::new();
        let waits = back_off_after_failures(&spinner);
        let looks = |_: &u32| {
            let mut looked = false;
            spinner.wait(LONGEST_SPIN, 0, || std::mem::replace(&mut looked, true));
            looked
        };
        assert_eq!((0..waits).filter(looks).count() as u32, waits / GLANCE_EVERY);
    }
}
