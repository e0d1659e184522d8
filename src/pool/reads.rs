//! Counts a lane's file reads, so that `exit` can tell when nothing else is left to wait for.
//!
//! A read from a pipe or a terminal may never end, and nothing is lost by giving it up at exit.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Default)]
pub struct Reads {
    queued: AtomicUsize,
    started: AtomicUsize,
    finished: AtomicUsize,
}

impl Reads {
    pub fn note_queued(&self) {
        self.queued.fetch_add(1, SeqCst);
    }

    pub fn note_cancelled(&self) {
        self.queued.fetch_sub(1, SeqCst);
    }

    pub fn run(&self, read: impl FnOnce()) {
        self.started.fetch_add(1, SeqCst);
        self.queued.fetch_sub(1, SeqCst);
        read();
        self.finished.fetch_add(1, SeqCst);
    }

    pub fn are_outstanding(&self) -> bool {
        self.queued.load(SeqCst) > 0 || self.finished.load(SeqCst) != self.started.load(SeqCst)
    }

    /// Whether each of `workers` is in a read, and each job that `queued_jobs` counts is one.
    pub fn are_all_that_is_left(&self, workers: usize, queued_jobs: impl FnOnce() -> usize) -> bool {
        let finished = self.finished.load(SeqCst);
        self.started.load(SeqCst) - finished == workers
            && queued_jobs() <= self.queued.load(SeqCst)
            // A worker that finished meanwhile could have taken some other job.
            && self.finished.load(SeqCst) == finished
    }
}
