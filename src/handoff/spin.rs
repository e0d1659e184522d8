//! Waiting briefly for another thread, which is far cheaper than sleeping when it answers soon.
//!
//! Spinning is wasted when the answer is slow or the other thread needs this very core. So a
//! spinner that keeps missing sits out ever more waits, and tries again only now and then.

use std::cell::Cell;
use std::hint::spin_loop;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sys::{self, clock, settings};

const WINDOW_NANOS: u64 = 30_000;
const MISSES_BEFORE_BACKING_OFF: u32 = 8;
const LONGEST_BACK_OFF: u32 = 256;

/// The number of threads that can run at once: 1 if spinning is turned off, 0 before first use.
static CORES: AtomicUsize = AtomicUsize::new(0);

fn cores() -> usize {
    let mut cores = CORES.load(Ordering::Relaxed);
    if cores == 0 {
        cores = if settings::switch(c"GYRE_SPIN") == Some(false) { 1 } else { sys::usable_cpus() };
        CORES.store(cores, Ordering::Relaxed);
    }
    cores
}

#[derive(Default)]
pub struct Spinner {
    misses: Cell<u32>,
    waits_to_sit_out: Cell<u32>,
}

impl Spinner {
    /// Spins until `arrived`, but not past `deadline`, and says whether it did arrive.
    /// `running` counts the threads that need a core meanwhile, this one included.
    pub fn wait(&self, running: usize, deadline: u64, mut arrived: impl FnMut() -> bool) -> bool {
        if running > cores() {
            return false;
        }
        if let Some(fewer) = self.waits_to_sit_out.get().checked_sub(1) {
            self.waits_to_sit_out.set(fewer);
            return false;
        }
        let give_up = deadline.min(clock::now() + WINDOW_NANOS);
        loop {
            if arrived() {
                self.misses.set(0);
                return true;
            }
            if clock::now() >= give_up {
                self.missed();
                return false;
            }
            spin_loop();
        }
    }

    fn missed(&self) {
        self.misses.set(self.misses.get().saturating_add(1));
        if let Some(excess) = self.misses.get().checked_sub(MISSES_BEFORE_BACKING_OFF) {
            self.waits_to_sit_out.set(2u32.saturating_pow(excess).min(LONGEST_BACK_OFF));
        }
    }
}
