//! Putting workers to sleep and waking them.
//!
//! A worker is running a job, searching for one, or asleep. The invariant: **while a job is queued
//! and a worker sleeps, some worker is searching.** Since any job may block for ever, that is what
//! keeps a queued job from waiting beside a sleeping worker. Waking one searcher at a time keeps a
//! burst of jobs from waking everybody at once.
//!
//! Three steps could break the invariant, and each repairs it behind a fence:
//! - queuing a job, and a searcher finding one, are followed by [`Idle::ensure_searcher`];
//! - a searcher going to sleep counts itself asleep first, and then looks for work once more.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::raw::lock;
use crate::raw::sync::{AtomicU64, Condvar, Mutex, Ordering, fence_after_update};
use crate::waiting::LastCpu;

// Three 16-bit counts in one word.
const SEARCHING: u64 = 1;
const ASLEEP: u64 = 1 << 16;
const PRESENT: u64 = 1 << 32;

fn count(state: u64, unit: u64) -> usize {
    (state / unit) as u16 as usize
}

/// Where one worker sleeps.
#[derive(Default)]
pub struct Parker {
    woken: Mutex<bool>,
    alarm: Condvar,
    pub waker: LastCpu,
}

impl Parker {
    fn sleep(&self) {
        let mut woken = lock(&self.woken);
        while !std::mem::take(&mut *woken) {
            woken = woken.wait(&self.alarm);
        }
    }

    fn wake(&self) {
        self.waker.note_here();
        *lock(&self.woken) = true;
        self.alarm.notify_one();
    }
}

#[derive(Default)]
pub struct Idle {
    state: AtomicU64,
    /// Woken in turn, because programs that set up each thread from a job
    /// expect a series of jobs to reach every thread sooner or later.
    sleepers: Mutex<VecDeque<Arc<Parker>>>,
}

impl Idle {
    /// A new worker starts out searching.
    pub fn arrive(&self) {
        self.state.fetch_add(PRESENT + SEARCHING, Ordering::Relaxed);
    }

    /// A searching worker leaves for good.
    pub fn leave(&self, has_work: impl Fn() -> bool) {
        self.state.fetch_sub(PRESENT + SEARCHING, Ordering::Relaxed);
        self.ensure_searcher(has_work);
    }

    pub fn start_searching(&self) {
        self.state.fetch_add(SEARCHING, Ordering::Relaxed);
    }

    /// Follow it with [`Self::ensure_searcher`].
    pub fn stop_searching(&self) {
        self.state.fetch_sub(SEARCHING, Ordering::Relaxed);
    }

    /// The step before it must end in an atomic read-modify-write, as every queue operation does.
    #[inline]
    pub fn ensure_searcher(&self, has_work: impl Fn() -> bool) {
        fence_after_update();
        if self.lacks_searcher() && has_work() {
            self.wake_one();
        }
    }

    fn lacks_searcher(&self) -> bool {
        let state = self.state.load(Ordering::Relaxed);
        count(state, SEARCHING) == 0 && count(state, ASLEEP) > 0
    }

    fn wake_one(&self) {
        let mut sleepers = lock(&self.sleepers);
        if let Some(parker) = sleepers.pop_front_if(|_| self.lacks_searcher()) {
            self.state.fetch_sub(ASLEEP - SEARCHING, Ordering::Relaxed);
            drop(sleepers);
            parker.wake();
        }
    }

    /// Makes every sleeper ask again whether it should stay awake.
    pub fn wake_all(&self) {
        for parker in lock(&self.sleepers).drain(..) {
            self.state.fetch_sub(ASLEEP - SEARCHING, Ordering::Relaxed);
            parker.wake();
        }
    }

    /// Puts a searching worker to sleep. It is searching again when this returns.
    pub fn sleep(&self, parker: &Arc<Parker>, stay_awake: impl FnOnce() -> bool) {
        let mut sleepers = lock(&self.sleepers);
        self.state.fetch_add(ASLEEP - SEARCHING, Ordering::Relaxed);
        fence_after_update();
        if stay_awake() {
            self.state.fetch_sub(ASLEEP - SEARCHING, Ordering::Relaxed);
            return;
        }
        sleepers.push_back(Arc::clone(parker));
        drop(sleepers);
        parker.sleep();
    }

    pub fn present(&self) -> usize {
        count(self.state.load(Ordering::Relaxed), PRESENT)
    }

    /// Workers that are running a job.
    pub fn busy(&self) -> usize {
        let state = self.state.load(Ordering::Relaxed);
        count(state, PRESENT) - count(state, ASLEEP) - count(state, SEARCHING)
    }
}
