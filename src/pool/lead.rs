//! On a single core, one worker runs the jobs for as long as it keeps up.
//!
//! Taking turns gains nothing there, and spreads the jobs' memory over the C library's per-thread
//! heaps. Each then empties in turn, goes back to the kernel, and has to be faulted in again.
//!
//! So the lead is woken first, and a reserve that finds a job gives the lead a few turns to empty
//! the queue. It counts as searching meanwhile, and steps in if the lead does not: jobs that block
//! need their threads. If the turns go to some third thread, reserves stop giving them for a while.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::handoff::{BackOff, LONGEST_TURN_NANOS};
use crate::sys::clock::{self, ThreadClock};

const TURNS_TO_CATCH_UP: usize = 3;

#[derive(Default)]
pub struct Lead {
    index: AtomicUsize,
    times_caught_up: AtomicUsize,
    back_off: BackOff,
    pub own_clock: ThreadClock,
    pub submitter_clock: ThreadClock,
}

impl Lead {
    /// Which of `size` workers leads.
    pub fn among(&self, size: usize) -> usize {
        self.index.load(Relaxed) % size
    }

    pub fn pass_on(&self) {
        self.index.fetch_add(1, Relaxed);
    }

    pub fn note_caught_up(&self) {
        self.times_caught_up.fetch_add(1, Relaxed);
    }

    /// Asked by a reserve, with a way to `wake` the lead. Says whether the lead emptied the queue.
    pub fn catches_up(&self, wake: impl Fn()) -> bool {
        if self.back_off.sits_out() {
            return false;
        }
        let before = self.times_caught_up.load(Relaxed);
        for _ in 0..TURNS_TO_CATCH_UP {
            let elsewhere = self.time_elsewhere();
            wake();
            std::thread::yield_now();
            if self.time_elsewhere().wrapping_sub(elsewhere).cast_signed() > LONGEST_TURN_NANOS.cast_signed()
            {
                self.back_off.after_loss();
                return false;
            }
            if self.times_caught_up.load(Relaxed) != before {
                self.back_off.after_gain();
                return true;
            }
        }
        false
    }

    /// A clock that runs while neither the lead nor the submitter does.
    fn time_elsewhere(&self) -> u64 {
        clock::now().wrapping_sub(self.own_clock.time() + self.submitter_clock.time())
    }
}
