//! The part of a loop that other threads post to.

use super::CacheLine;
use super::doorbell::Doorbell;
use crate::platform::{SystemWaker, Waker};
use crate::raw::Ptr;
use crate::raw::atomic::{Inbox, Letter};
use crate::raw::sync::{AtomicUsize, Ordering};
use crate::sys::time::wait_until;
use crate::sys::tsan;
use crate::waiting::LastCpu;

pub struct Mailbox {
    pub finished_jobs: Inbox,
    pub wakeups: Inbox,
    pub doorbell: Doorbell,
    /// Whoever last found an inbox empty.
    pub sender: LastCpu,
    pub waker: SystemWaker,
    /// Workers inside [`Self::return_job`]. A loop can finish their jobs and close before they leave.
    visitors: CacheLine<AtomicUsize>,
}

impl Mailbox {
    pub fn new(waker: SystemWaker) -> Self {
        Self {
            finished_jobs: Inbox::default(),
            wakeups: Inbox::default(),
            doorbell: Doorbell::default(),
            sender: LastCpu::default(),
            waker,
            visitors: CacheLine(AtomicUsize::new(0)),
        }
    }

    pub fn has_mail(&self) -> bool {
        !self.finished_jobs.is_empty() || !self.wakeups.is_empty()
    }

    pub fn return_job(&self, job: Ptr<Letter>, more_will_follow: impl FnOnce() -> bool) {
        self.visitors.0.fetch_add(1, Ordering::Relaxed);
        self.post(&self.finished_jobs, job, more_will_follow);
        tsan::release(&self.visitors);
        self.visitors.0.fetch_sub(1, Ordering::Release);
    }

    /// The caller keeps the loop open until this returns.
    pub fn post_wakeup(&self, letter: Ptr<Letter>) {
        self.post(&self.wakeups, letter, || false);
    }

    fn post(&self, inbox: &Inbox, letter: Ptr<Letter>, more_will_follow: impl FnOnce() -> bool) {
        let is_first = inbox.post(letter);
        if is_first {
            self.sender.note_here();
        }
        if self.doorbell.needs_ringing(is_first, more_will_follow) {
            self.waker.wake();
        }
    }

    /// From now on, mail makes the poller's descriptor readable.
    pub fn embed(&self) {
        if self.doorbell.embed(|| self.has_mail()) {
            self.waker.wake();
        }
    }

    pub fn wait_for_visitors(&self) {
        wait_until(|| self.visitors.0.load(Ordering::Acquire) == 0);
        tsan::acquire(&self.visitors);
    }

    pub fn reset_after_fork(&self) {
        self.visitors.0.store(0, Ordering::Relaxed);
        if self.has_mail() {
            self.waker.wake();
        }
    }
}
