//! The counters behind `uv_metrics_info` and `uv_metrics_idle_time`.

use std::cell::Cell;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::abi::uv_metrics_t;
use crate::sys::clock;

#[derive(Default)]
pub struct Metrics {
    iterations: Cell<u64>,
    events: Cell<u64>,
    events_waiting: Cell<u64>,
    detailed: Cell<bool>,
    /// Nanoseconds spent waiting. During a wait it holds that total less the wait's start, which
    /// is negative, so another thread can read both facts at once.
    idle_time: AtomicI64,
}

impl Metrics {
    /// Starts counting idle time, and events that were ready before the loop would have waited.
    pub fn enable_details(&self) {
        self.detailed.set(true);
    }

    pub(super) fn is_detailed(&self) -> bool {
        self.detailed.get()
    }

    pub fn iterations(&self) -> u64 {
        self.iterations.get()
    }

    pub(super) fn count_iteration(&self) {
        self.iterations.set(self.iterations.get() + 1);
    }

    pub(super) fn count_events(&self, events: u64, had_to_wait: bool) {
        self.events.set(self.events.get() + events);
        if self.is_detailed() && !had_to_wait {
            self.events_waiting.set(self.events_waiting.get() + events);
        }
    }

    pub(super) fn while_idle(&self, wait: impl FnOnce()) {
        if !self.is_detailed() {
            return wait();
        }
        let offset = self.idle_time() as i64 - clock::now() as i64;
        self.idle_time.store(offset, Ordering::Relaxed);
        wait();
        self.idle_time.store(offset + clock::now() as i64, Ordering::Relaxed);
    }

    /// Safe from any thread.
    pub fn idle_time(&self) -> u64 {
        match self.idle_time.load(Ordering::Relaxed) {
            offset @ ..0 => (offset + clock::now() as i64) as u64,
            total => total as u64,
        }
    }

    pub fn counters(&self) -> uv_metrics_t {
        uv_metrics_t {
            loop_count: self.iterations.get(),
            events: self.events.get(),
            events_waiting: self.events_waiting.get(),
            ..Default::default()
        }
    }
}
