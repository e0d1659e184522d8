//! Pool jobs of one kind. The workers update these, so they stay true while the loop is stuck.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[repr(C, align(64))]
#[derive(Default)]
pub struct JobMeter {
    pub queued: AtomicU64,
    pub running: AtomicU64,
    pub finished: AtomicU64,
    /// Of the jobs that have started.
    pub wait_time: AtomicU64,
    pub longest_wait: AtomicU64,
    /// Of the jobs that have finished.
    pub run_time: AtomicU64,
    pub longest_run: AtomicU64,
}

impl JobMeter {
    pub fn note_queued(&self) {
        self.queued.fetch_add(1, Relaxed);
    }

    pub fn note_cancelled(&self) {
        self.queued.fetch_sub(1, Relaxed);
    }

    pub fn note_started(&self, waited: u64) {
        self.queued.fetch_sub(1, Relaxed);
        self.running.fetch_add(1, Relaxed);
        self.wait_time.fetch_add(waited, Relaxed);
        self.longest_wait.fetch_max(waited, Relaxed);
    }

    pub fn note_finished(&self, ran: u64) {
        self.running.fetch_sub(1, Relaxed);
        self.finished.fetch_add(1, Relaxed);
        self.run_time.fetch_add(ran, Relaxed);
        self.longest_run.fetch_max(ran, Relaxed);
    }
}
