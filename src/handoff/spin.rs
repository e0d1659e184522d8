//! Waiting briefly for another thread, which is far cheaper than sleeping when it answers soon.
//!
//! Spinning is wasted when the answer is slow or the other thread needs this very core. So a
//! spinner pays for its time out of a credit, which it earns by the sleeps that it avoids. Without
//! credit it sits out ever more waits, and then tries once more.
//!
//! Two threads gain only if both spin. So one that is sitting out still takes a short glance now and
//! then, which succeeds if the other is trying at that moment.

use std::cell::Cell;
use std::hint::spin_loop;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sys::{self, clock, settings};

// In nanoseconds. The longest spin outlasts the waking of a thread in a virtual machine.
const LONGEST_SPIN: u64 = 80_000;
const COST_OF_A_SLEEP: u64 = 15_000;
const MOST_CREDIT: u64 = 8 * LONGEST_SPIN;
const CREDIT_FOR_A_TRY: u64 = 3 * LONGEST_SPIN;
const GLANCE: u64 = 10_000;

// In waits.
const GLANCE_EVERY: u32 = 8;
const LONGEST_BACK_OFF: u32 = 256;

const UNKNOWN: usize = usize::MAX;

/// How many threads can run at once, or zero if spinning is turned off.
fn cores() -> usize {
    static CORES: AtomicUsize = AtomicUsize::new(UNKNOWN);
    let mut cores = CORES.load(Ordering::Relaxed);
    if cores == UNKNOWN {
        cores = if settings::switch(c"GYRE_SPIN") == Some(false) { 0 } else { sys::usable_cpus() };
        CORES.store(cores, Ordering::Relaxed);
    }
    cores
}

/// Whether the calling thread can spin without keeping one of `others` from a core.
pub fn has_core_beside(others: usize) -> bool {
    others < cores()
}

/// `GYRE_SPIN=0` asks for plain sleeps and prompt wake-ups.
pub fn is_waiting_plainly() -> bool {
    cores() == 0
}

pub struct Spinner {
    /// Nanoseconds that it may still spend.
    credit: Cell<u64>,
    waits_to_sit_out: Cell<u32>,
    back_off: Cell<u32>,
}

impl Default for Spinner {
    fn default() -> Self {
        Self {
            credit: Cell::new(CREDIT_FOR_A_TRY),
            waits_to_sit_out: Cell::new(0),
            back_off: Cell::new(LONGEST_BACK_OFF),
        }
    }
}

impl Spinner {
    /// Spins until `arrived`, but not past `deadline`, and says whether it did arrive.
    pub fn wait(&self, deadline: u64, arrived: impl FnMut() -> bool) -> bool {
        let Some(left) = self.waits_to_sit_out.get().checked_sub(1) else {
            let (has_arrived, spent) = spin(LONGEST_SPIN, deadline, arrived);
            self.settle(if has_arrived { COST_OF_A_SLEEP } else { 0 }, spent);
            return has_arrived;
        };
        let has_arrived = left.is_multiple_of(GLANCE_EVERY) && spin(GLANCE, deadline, arrived).0;
        self.waits_to_sit_out.set(if has_arrived { 0 } else { left });
        has_arrived
    }

    fn settle(&self, earned: u64, spent: u64) {
        // More than the longest spin means that the thread was preempted, which cost it nothing.
        match (self.credit.get() + earned).saturating_sub(spent.min(LONGEST_SPIN)) {
            0 => {
                let back_off = self.back_off.get();
                self.waits_to_sit_out.set(back_off);
                self.back_off.set((4 * back_off).min(LONGEST_BACK_OFF));
                self.credit.set(CREDIT_FOR_A_TRY);
            }
            MOST_CREDIT.. => {
                self.back_off.set(GLANCE_EVERY);
                self.credit.set(MOST_CREDIT);
            }
            credit => self.credit.set(credit),
        }
    }
}

/// Returns whether it arrived, and the nanoseconds spent.
fn spin(patience: u64, deadline: u64, mut arrived: impl FnMut() -> bool) -> (bool, u64) {
    let started_at = clock::now();
    let mut now = started_at;
    while !arrived() {
        now = clock::now();
        if now >= deadline.min(started_at + patience) {
            return (false, now - started_at);
        }
        spin_loop();
    }
    (true, now - started_at)
}
