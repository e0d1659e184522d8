//! What stands in for spinning on a single core.
//!
//! There a woken worker preempts the loop, runs one job and sleeps, so each job costs two switches.
//! If it gives way instead, it stays awake while the loop submits a whole batch.
//!
//! That gains nothing if jobs come one at a time, so it then sits out a few waits. Beside a busy
//! process it gives a whole time slice away, so it sits out more after each long turn.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::sys::clock;

const SMALLEST_BATCH: usize = 2;
const LONGEST_TURN_NANOS: u64 = 1_000_000;

// In waits.
const SHORTEST_BACK_OFF: u32 = 8;
const LONGEST_BACK_OFF: u32 = 2048;

/// Threads may share one, as they may a spinner.
#[derive(Default)]
pub struct GiveWay {
    waits_to_sit_out: AtomicU32,
    back_off: AtomicU32,
}

impl GiveWay {
    /// Lets other threads run, and says whether `queued` then counts anything.
    pub fn wait(&self, queued: impl FnOnce() -> usize) -> bool {
        if let Some(left) = self.waits_to_sit_out.load(Relaxed).checked_sub(1) {
            self.waits_to_sit_out.store(left, Relaxed);
            return false;
        }
        let started_at = clock::now();
        std::thread::yield_now();
        let batch = queued();
        self.settle(batch, clock::now() - started_at);
        batch > 0
    }

    fn settle(&self, batch: usize, turn_nanos: u64) {
        let back_off = self.back_off.load(Relaxed).max(SHORTEST_BACK_OFF);
        if turn_nanos > LONGEST_TURN_NANOS {
            self.waits_to_sit_out.store(back_off, Relaxed);
            self.back_off.store((2 * back_off).min(LONGEST_BACK_OFF), Relaxed);
        } else if batch < SMALLEST_BATCH {
            self.waits_to_sit_out.store(SHORTEST_BACK_OFF, Relaxed);
        } else {
            self.back_off.store(back_off / 2, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sits_out_longer_after_each_long_turn_until_batches_come() {
        let give_way = GiveWay::default();
        let (short, long) = (LONGEST_TURN_NANOS, LONGEST_TURN_NANOS + 1);
        let turns = [(9, long), (9, long), (9, long), (1, short), (9, short), (9, short), (9, long)];
        let sat_out = turns.map(|(batch, nanos)| {
            give_way.settle(batch, nanos);
            give_way.waits_to_sit_out.swap(0, Relaxed)
        });
        assert_eq!(sat_out, [8, 16, 32, 8, 0, 0, 16]);
    }
}
