//! What stands in for spinning on a single core.
//!
//! There a woken worker preempts the loop, runs one job and sleeps, so each job costs two switches.
//! If it gives way instead, it stays awake while the loop submits a whole batch.
//!
//! That gains nothing if jobs come one at a time, so it then sits out a few waits. Beside a busy
//! process it gives a whole time slice away, so it sits out more after each long turn.

use super::{BackOff, LONGEST_TURN_NANOS};
use crate::sys::clock;

const SMALLEST_BATCH: usize = 2;

#[derive(Default)]
pub struct GiveWay(BackOff);

impl GiveWay {
    /// Lets other threads run, and says whether `queued` then counts anything.
    pub fn wait(&self, queued: impl FnOnce() -> usize) -> bool {
        if self.0.sits_out() {
            return false;
        }
        let started_at = clock::now();
        std::thread::yield_now();
        let batch = queued();
        self.settle(batch, clock::now().saturating_sub(started_at));
        batch > 0
    }

    fn settle(&self, batch: usize, turn_nanos: u64) {
        if turn_nanos > LONGEST_TURN_NANOS {
            self.0.after_loss();
        } else if batch < SMALLEST_BATCH {
            self.0.after_no_gain();
        } else {
            self.0.after_gain();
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
            (0..).take_while(|_| give_way.0.sits_out()).count()
        });
        assert_eq!(sat_out, [8, 16, 32, 8, 0, 0, 16]);
    }
}
