//! Figures of the thread pool.

use std::sync::atomic::Ordering::Relaxed;

use gyre_page::JobMeter;

use super::increase;

#[derive(Clone, Copy, Default)]
pub struct Jobs {
    pub queued: u64,
    pub running: u64,
    pub finished: u64,
    pub wait_time: u64,
    pub longest_wait: u64,
    pub run_time: u64,
    pub longest_run: u64,
}

impl Jobs {
    pub fn read(meter: &JobMeter) -> Self {
        Self {
            queued: meter.queued.load(Relaxed),
            running: meter.running.load(Relaxed),
            finished: meter.finished.load(Relaxed),
            wait_time: meter.wait_time.load(Relaxed),
            longest_wait: meter.longest_wait.load(Relaxed),
            run_time: meter.run_time.load(Relaxed),
            longest_run: meter.longest_run.load(Relaxed),
        }
    }

    pub fn add(&mut self, other: &Self) {
        increase(&mut self.queued, other.queued);
        increase(&mut self.running, other.running);
        increase(&mut self.finished, other.finished);
        increase(&mut self.wait_time, other.wait_time);
        increase(&mut self.run_time, other.run_time);
        self.longest_wait = self.longest_wait.max(other.longest_wait);
        self.longest_run = self.longest_run.max(other.longest_run);
    }

    pub fn started(&self) -> u64 {
        self.finished.saturating_add(self.running)
    }

    pub fn is_used(&self) -> bool {
        self.started() != 0 || self.queued != 0
    }

    pub fn mean_wait(&self) -> u64 {
        self.wait_time / self.started().max(1)
    }

    pub fn mean_run(&self) -> u64 {
        self.run_time / self.finished.max(1)
    }
}
