//! A copy of a loop's delay histogram, which can be added to and subtracted from others.

use std::collections::BTreeMap;

use gyre_page::{DelayBuckets, Figures};

/// All figures are zero while it is empty.
#[derive(Clone, Default)]
pub struct Delays {
    /// By the least delay of the bucket. None is zero.
    counts: BTreeMap<u64, u64>,
    /// Exact, unlike the buckets.
    max: u64,
}

impl Delays {
    /// Includes the samples that the loop has not got to yet, so a stall counts while it goes on.
    pub fn read(figures: &Figures, now: u64) -> Self {
        let mut delays = Self::copy(&figures.delay);
        let pending = DelayBuckets::default();
        figures.sampler.clone().take_all(now, |delay, count| pending.record(delay, count));
        delays.add(&Self::copy(&pending));
        delays
    }

    fn copy(buckets: &DelayBuckets) -> Self {
        Self { counts: buckets.buckets().filter(|&(_, count)| count != 0).collect(), max: buckets.max.get() }
    }

    pub fn add(&mut self, other: &Self) {
        for (&delay, &count) in &other.counts {
            super::increase(self.counts.entry(delay).or_default(), count);
        }
        self.max = self.max.max(other.max);
    }

    /// The samples taken after `earlier` was read. Those that were pending then have only grown, so
    /// counting down from the top attributes the new samples to the longest delays.
    pub fn since(&self, earlier: &Self) -> Self {
        let mut left = self.count().saturating_sub(earlier.count());
        let mut counts = BTreeMap::new();
        for (&delay, &count) in self.counts.iter().rev() {
            let new = count.saturating_sub(earlier.counts.get(&delay).copied().unwrap_or(0)).min(left);
            counts.extend((new != 0).then_some((delay, new)));
            left -= new;
        }
        let max = if self.max > earlier.max { self.max } else { counts.keys().copied().max().unwrap_or(0) };
        Self { counts, max }
    }

    /// Each delay with its count.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        self.counts.iter().map(|(&delay, &count)| (delay, count))
    }

    pub fn count(&self) -> u64 {
        super::sum(self.counts.values().copied())
    }

    pub fn min(&self) -> u64 {
        self.percentile(0)
    }

    pub fn max(&self) -> u64 {
        self.max
    }

    pub fn mean(&self) -> u64 {
        self.average(|delay| delay) as u64
    }

    pub fn standard_deviation(&self) -> u64 {
        let mean = self.average(|delay| delay);
        self.average(|delay| (delay - mean).powi(2)).sqrt() as u64
    }

    fn average(&self, measure: impl Fn(f64) -> f64) -> f64 {
        let total: f64 =
            self.counts.iter().map(|(&delay, &count)| measure(delay as f64) * count as f64).sum();
        total / self.count().max(1) as f64
    }

    pub fn percentile(&self, percent: u8) -> u64 {
        let rank = (u128::from(self.count()) * u128::from(percent)).div_ceil(100);
        let mut seen = 0;
        let reached = self.counts.iter().find(|&(_, &count)| {
            seen += u128::from(count);
            seen >= rank
        });
        reached.map_or(0, |(&delay, _)| delay)
    }

    /// The figures that OpenTelemetry defines, under its names for them.
    pub fn statistics(&self) -> [(&'static str, u64); 7] {
        [
            ("min", self.min()),
            ("max", self.max()),
            ("mean", self.mean()),
            ("stddev", self.standard_deviation()),
            ("p50", self.percentile(50)),
            ("p90", self.percentile(90)),
            ("p99", self.percentile(99)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_are_those_of_the_samples() {
        let figures = Figures::default();
        assert_eq!(Delays::read(&figures, 1).statistics().map(|(_, value)| value), [0; 7]);
        for (delay, count) in [(2, 50), (12, 40), (22, 9), (62, 1)] {
            figures.delay.record(delay, count);
        }
        assert_eq!(Delays::read(&figures, 1).statistics().map(|(_, value)| value), [2, 62, 8, 8, 2, 12, 22]);
    }

    #[test]
    fn a_stall_counts_while_it_goes_on_and_is_forgotten_after() {
        let figures = Figures::default();
        figures.sampler.start(100, 10);
        let (early, late) = (Delays::read(&figures, 125), Delays::read(&figures, 157));
        assert_eq!((early.max(), early.count(), late.max(), late.count()), (25, 3, 57, 6));
        assert_eq!((late.since(&early).max(), late.since(&early).count()), (57, 3));

        figures.sampler.take_all(157, |delay, count| figures.delay.record(delay, count));
        figures.sampler.set_idle_until(Some(u64::MAX));
        let calm = Delays::read(&figures, 200).since(&late);
        assert_eq!((calm.max(), calm.count()), (0, 5));
    }
}
