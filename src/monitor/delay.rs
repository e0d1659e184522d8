//! A histogram of event-loop delay, written by the loop and readable from any thread.
//!
//! [`gyre_page::Sampler`] says how samples are taken without a timer.

use std::cell::Cell;

use gyre_page::{DEFAULT_RESOLUTION, Sampler};
use hdrhistogram::Histogram;
use parking_lot::Mutex;

use super::{Moment, Monitor, fork_gate};
use crate::abi::{Error, Result};
use crate::engine::Loop;
use crate::raw::alloc::try_box;
use crate::raw::{Link, Ptr, embeds};
use crate::sys;
use crate::sys::clock::{self, NANOS_PER_SECOND};

const FINEST_RESOLUTION: u64 = 1_000;
const LONGEST_DELAY: u64 = 3600 * NANOS_PER_SECOND;
const SIGNIFICANT_DIGITS: u8 = 2;

/// Percentiles are within 1%. The other figures are exact, and all are zero while it is empty.
pub struct Delays {
    histogram: Histogram<u64>,
    min: u64,
    max: u64,
    sum: f64,
    sum_of_squares: f64,
}

impl Delays {
    fn new() -> Result<Self> {
        let histogram =
            Histogram::new_with_max(LONGEST_DELAY, SIGNIFICANT_DIGITS).map_err(|_| Error::EINVAL)?;
        Ok(Self { histogram, min: 0, max: 0, sum: 0.0, sum_of_squares: 0.0 })
    }

    fn record(&mut self, delay: u64, count: u64) {
        self.min = if self.histogram.is_empty() { delay } else { self.min.min(delay) };
        self.max = self.max.max(delay);
        self.sum += delay as f64 * count as f64;
        self.sum_of_squares += (delay as f64).powi(2) * count as f64;
        self.histogram.saturating_record_n(delay, count);
    }

    /// Allocates nothing.
    fn copy_from(&mut self, other: &Self) {
        // It fails only if the ranges differ, and all histograms have the same.
        _ = self.histogram.set_to(&other.histogram);
        (self.min, self.max, self.sum, self.sum_of_squares) =
            (other.min, other.max, other.sum, other.sum_of_squares);
    }

    fn clear(&mut self) {
        self.histogram.reset();
        (self.min, self.max, self.sum, self.sum_of_squares) = (0, 0, 0.0, 0.0);
    }

    pub fn count(&self) -> u64 {
        self.histogram.len()
    }

    pub fn min(&self) -> u64 {
        self.min
    }

    pub fn max(&self) -> u64 {
        self.max
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count().max(1) as f64
    }

    pub fn standard_deviation(&self) -> f64 {
        (self.sum_of_squares / self.count().max(1) as f64 - self.mean().powi(2)).max(0.0).sqrt()
    }

    pub fn percentile(&self, percent: f64) -> Result<u64> {
        if !(0.0..=100.0).contains(&percent) {
            return Err(Error::EINVAL);
        }
        Ok(self.histogram.value_at_percentile(percent).clamp(self.min, self.max))
    }
}

pub struct DelayMonitor {
    link: Link,
    /// `None` for a snapshot, and once the loop has closed.
    monitor: Cell<Option<Ptr<Monitor>>>,
    resolution: u64,
    /// Samples are taken only under the lock.
    sampler: Sampler,
    delays: Mutex<Delays>,
}

embeds!(DelayMonitor, link: Link);

impl DelayMonitor {
    /// It starts out disabled. A `resolution` of zero is the default.
    pub fn create(event_loop: Ptr<Loop>, resolution: u64) -> Result<Box<Self>> {
        let resolution = match resolution {
            0 => DEFAULT_RESOLUTION,
            FINEST_RESOLUTION..=LONGEST_DELAY => resolution,
            _ => return Err(Error::EINVAL),
        };
        fork_gate::install()?;
        let (monitor, delay) = (Monitor::of(event_loop)?, Self::detached(resolution, Delays::new()?)?);
        delay.monitor.set(Some(monitor));
        monitor.delay_monitors.push_back(Ptr::to(&delay));
        Ok(delay)
    }

    fn detached(resolution: u64, delays: Delays) -> Result<Box<Self>> {
        try_box(Self {
            link: Link::new(),
            monitor: Cell::new(None),
            resolution,
            sampler: Sampler::default(),
            delays: Mutex::new(delays),
        })
    }

    /// Never parks: a fork while a thread is parked can corrupt parking_lot's table in the child.
    fn with_delays<T>(&self, mut action: impl FnMut(&mut Delays) -> T) -> T {
        let mut output = None;
        sys::time::wait_until(|| {
            output = fork_gate::try_pass(|| self.delays.try_lock().map(|mut delays| action(&mut delays)));
            output.is_some()
        });
        output.expect("the wait ends only with an output")
    }

    /// Safe from any thread.
    pub fn read<T>(&self, read: impl Fn(&Delays) -> T) -> T {
        self.with_delays(|delays| {
            self.sampler.take_punctual(clock::now(), |delay, count| delays.record(delay, count));
            read(delays)
        })
    }

    /// A frozen copy, which counts a stall that is still going on. Safe from any thread.
    pub fn snapshot(&self) -> Result<Box<Self>> {
        // A fork waits for the lock, and may do so while it holds the allocator's. So allocate first.
        let mut delays = Delays::new()?;
        let (now, sampler) = self.with_delays(|original| {
            delays.copy_from(original);
            (clock::now(), self.sampler.clone())
        });
        sampler.take_all(now, |delay, count| delays.record(delay, count));
        Self::detached(self.resolution, delays)
    }

    /// Safe from any thread.
    pub fn reset(&self) {
        self.with_delays(|delays| {
            delays.clear();
            if self.is_enabled() {
                self.sampler.start(clock::now(), self.resolution);
            }
        });
    }

    pub fn is_enabled(&self) -> bool {
        self.sampler.is_running()
    }

    pub(super) fn sample(&self, moment: Moment, now: u64) {
        if self.sampler.is_due(now) {
            self.with_delays(|delays| {
                moment.take_samples(&self.sampler, now, |delay, count| delays.record(delay, count))
            });
        }
        self.sampler.set_idle_until(moment.idle_until);
    }

    /// Counts what is overdue, and stops.
    fn stop_sampling(&self) {
        self.with_delays(|delays| {
            self.sampler.take_all(clock::now(), |delay, count| delays.record(delay, count));
            self.sampler.stop();
        });
    }

    /// Parts from the loop. What was recorded stays readable.
    pub fn detach(&self) {
        if let Some(monitor) = self.monitor.take() {
            monitor.reconfigure(|| {
                self.stop_sampling();
                self.link.unlink();
            });
        }
    }

    pub fn set_enabled(&self, enabled: bool) -> Result<()> {
        let monitor = self.monitor.get().ok_or(Error::EINVAL)?;
        monitor.reconfigure(|| match (self.is_enabled(), enabled) {
            (false, true) => self.with_delays(|_| {
                self.sampler.set_idle_until(None);
                self.sampler.start(clock::now(), self.resolution);
            }),
            (true, false) => self.stop_sampling(),
            _ => {}
        });
        Ok(())
    }
}
