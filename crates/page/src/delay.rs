//! Event-loop delay: how late a timer would have been, had one been due at every `resolution`.
//!
//! No timer is needed to know that. One due while the loop was waiting would have been on time. Any
//! other would have run when the loop next reached its timers, or was about to wait. So sampling
//! never wakes the loop, and a stall yields every sample that it displaced.

use std::sync::atomic::Ordering;

use crate::Figure;

pub const DEFAULT_RESOLUTION: u64 = 10_000_000;

/// A longer run of late samples is recorded in this many groups, to bound the cost.
const MOST_GROUPS: u64 = 4096;

#[repr(C)]
#[derive(Default)]
pub struct Sampler {
    resolution: Figure,
    /// Zero while stopped.
    next_due: Figure,
    /// While the loop waits, when it means to wake. Zero while it is busy.
    idle_until: Figure,
}

impl Clone for Sampler {
    fn clone(&self) -> Self {
        let copy = Self::default();
        // A loop that wakes passes over its samples first. Read the other way, a wait would seem a stall.
        copy.idle_until.set(self.idle_until.0.load(Ordering::Acquire));
        copy.start(self.next_due.get(), self.resolution.get());
        copy
    }
}

impl Sampler {
    /// The first sample is due at once, so that a block right now is seen in full.
    pub fn start(&self, now: u64, resolution: u64) {
        self.resolution.set(resolution);
        self.next_due.set(now);
    }

    pub fn stop(&self) {
        self.next_due.set(0);
    }

    pub fn is_running(&self) -> bool {
        self.next_due.get() != 0
    }

    #[inline]
    pub fn is_due(&self, now: u64) -> bool {
        (1..=now).contains(&self.next_due.get())
    }

    #[inline]
    pub fn set_idle_until(&self, wake: Option<u64>) {
        self.idle_until.0.store(wake.unwrap_or(0), Ordering::Release);
    }

    /// How late the loop is at this moment.
    pub fn overdue(&self, now: u64) -> u64 {
        if self.is_due(now) { now.saturating_sub(self.next_due.get().max(self.idle_until.get())) } else { 0 }
    }

    /// Passes over the samples due up to `moment`. Returns when the first was due, and their number.
    fn take_until(&self, moment: u64) -> Option<(u64, u64)> {
        let (first, resolution) = (self.next_due.get(), self.resolution.get());
        let count =
            moment.checked_sub(first).filter(|_| first != 0)?.checked_div(resolution)?.saturating_add(1);
        self.next_due.set(first.saturating_add(count.saturating_mul(resolution)));
        Some((first, count))
    }

    /// Calls `record(delay, count)` for the samples that fell in the current wait.
    pub fn take_punctual(&self, now: u64, mut record: impl FnMut(u64, u64)) {
        if let Some((_, count)) = self.take_until(now.min(self.idle_until.get())) {
            record(0, count);
        }
    }

    /// Calls `record(delay, count)` for all samples due so far, as if the loop got to them `now`.
    pub fn take_all(&self, now: u64, mut record: impl FnMut(u64, u64)) {
        self.take_punctual(now, &mut record);
        let Some((first, count)) = self.take_until(now) else { return };
        let group = count.div_ceil(MOST_GROUPS);
        for skipped in (0..count).step_by(group as usize) {
            record(
                (now - first).saturating_sub(skipped.saturating_mul(self.resolution.get())),
                group.min(count - skipped),
            );
        }
    }
}

/// Each power of two has this many bits of sub-buckets, which makes them at most 3% wide.
const PRECISION: u32 = 5;
const BUCKETS: usize = 38 << PRECISION;

/// A histogram that another process can read as it grows. The last bucket begins at 72 minutes.
#[repr(C)]
pub struct DelayBuckets {
    pub max: Figure,
    counts: [Figure; BUCKETS],
}

impl Default for DelayBuckets {
    fn default() -> Self {
        Self { max: Figure::default(), counts: std::array::from_fn(|_| Figure::default()) }
    }
}

impl DelayBuckets {
    pub fn record(&self, delay: u64, count: u64) {
        let shift = (delay | 1).ilog2().saturating_sub(PRECISION);
        let index = ((shift as usize) << PRECISION) + (delay >> shift) as usize;
        self.counts[index.min(BUCKETS - 1)].add(count);
        self.max.set(self.max.get().max(delay));
    }

    /// Every bucket's least delay, and its count, in rising order.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        self.counts.iter().enumerate().map(|(index, count)| {
            let shift = (index >> PRECISION).saturating_sub(1);
            (((index - (shift << PRECISION)) as u64) << shift, count.get())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(sampler: &Sampler, now: u64) -> Vec<(u64, u64)> {
        let mut samples = Vec::new();
        sampler.take_all(now, |delay, count| samples.push((delay, count)));
        samples
    }

    #[test]
    fn a_wait_gives_zeros_and_an_overslept_one_gives_delays() {
        let sampler = Sampler::default();
        sampler.start(100, 10);
        sampler.set_idle_until(Some(135));
        assert_eq!(sampler.overdue(130), 0);
        assert_eq!(samples(&sampler, 162), [(0, 4), (22, 1), (12, 1), (2, 1)]);
        assert_eq!(samples(&sampler, 169), []);
    }

    #[test]
    fn a_very_long_stall_keeps_its_weight_at_a_bounded_cost() {
        let sampler = Sampler::default();
        sampler.start(1, 1);
        let samples = samples(&sampler, 1_000_000_000);
        assert!(samples.len() as u64 <= MOST_GROUPS);
        assert_eq!(samples.iter().map(|(_, count)| count).sum::<u64>(), 1_000_000_000);
    }

    #[test]
    fn a_delay_lands_in_a_bucket_just_below_it() {
        for delay in (0..42).flat_map(|power| [(1 << power) - 1, 1 << power, 3 << power >> 1]) {
            let histogram = DelayBuckets::default();
            histogram.record(delay, 1);
            let (least, _) = histogram.buckets().find(|&(_, count)| count == 1).unwrap();
            assert!(least <= delay && delay - least <= delay / 32, "{delay} in {least}");
        }
    }
}
