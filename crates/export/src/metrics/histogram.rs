//! Delays in fixed buckets, which can be added up across processes and machines.

use crate::text::seconds;

/// The greatest delay of each bucket but the last, in seconds.
pub const BOUNDS: [f64; 14] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];

/// Collected from pairs of a delay in nanoseconds and a number of samples.
#[derive(Clone, Debug, Default)]
pub struct DelayHistogram {
    pub(crate) buckets: [Bucket; BOUNDS.len() + 1],
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bucket {
    pub count: u64,
    /// In seconds. Nanoseconds would overflow, as the sum grows with the square of a stall's length.
    pub sum: f64,
}

impl FromIterator<(u64, u64)> for DelayHistogram {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(samples: I) -> Self {
        let mut histogram = Self::default();
        for (delay, count) in samples {
            let bucket = &mut histogram.buckets[BOUNDS.partition_point(|&bound| bound < seconds(delay))];
            bucket.count = bucket.count.saturating_add(count);
            bucket.sum += seconds(delay) * count as f64;
        }
        histogram
    }
}

impl DelayHistogram {
    /// Moves on to a later reading, and returns what was gained. The samples of a stall in progress climb
    /// from bucket to bucket, so one may seem to shrink by a sample. It is held where it was.
    pub(crate) fn advance(&mut self, later: &Self) -> Self {
        let mut gain = Self::default();
        for ((old, new), gain) in self.buckets.iter_mut().zip(later.buckets).zip(&mut gain.buckets) {
            *gain = Bucket { count: new.count.saturating_sub(old.count), sum: (new.sum - old.sum).max(0.0) };
        }
        self.add(&gain);
        gain
    }

    pub(crate) fn add(&mut self, gain: &Self) {
        for (bucket, more) in self.buckets.iter_mut().zip(gain.buckets) {
            *bucket = Bucket { count: bucket.count.saturating_add(more.count), sum: bucket.sum + more.sum };
        }
    }
}
