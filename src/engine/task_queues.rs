//! Where a loop keeps its ticks, microtasks and immediates. What to do with them is up to `tasks`.
//!
//! They live in the loop itself, so that using them allocates nothing.

use std::cell::Cell;
use std::ffi::c_void;

use super::Loop;
use crate::abi::gyre_starvation_cb;
use crate::raw::{Link, List, Ptr, embeds};

/// The engine's part of a task.
#[derive(Default)]
pub struct TaskEntry {
    pub link: Link,
}

embeds!(TaskEntry, link: Link);

pub struct TaskHooks {
    /// Runs after an event callback, if [`TaskQueues::needs_drain`] is set.
    pub drain: fn(Ptr<Loop>),
    pub check_phase: fn(Ptr<Loop>),
    pub end_of_iteration: fn(Ptr<Loop>),
}

/// A drain that ran out of budget.
#[derive(Clone, Copy)]
pub struct PausedDrain {
    pub iteration: u64,
    pub among_microtasks: bool,
}

#[derive(Default)]
pub struct TaskQueues {
    pub needs_drain: Cell<bool>,
    /// Set once the loop has had a task.
    pub hooks: Cell<Option<&'static TaskHooks>>,
    /// Queued tasks that keep the loop alive and awake.
    pub referenced: Cell<usize>,
    pub ticks: List<TaskEntry>,
    pub microtasks: List<TaskEntry>,
    pub immediates: List<TaskEntry>,
    /// Yet to run in the current check phase.
    pub due_immediates: List<TaskEntry>,
    pub sliced_jobs: Cell<usize>,
    /// In nanoseconds. Zero is no limit.
    pub budget: Cell<u64>,
    pub paused: Cell<Option<PausedDrain>>,
    pub on_starvation: Cell<(gyre_starvation_cb, *mut c_void)>,
}

impl TaskQueues {
    pub fn iter(&self) -> impl Iterator<Item = Ptr<TaskEntry>> {
        [&self.ticks, &self.microtasks, &self.due_immediates, &self.immediates]
            .into_iter()
            .flat_map(List::iter)
    }

    pub(super) fn is_in_use(&self) -> bool {
        self.iter().next().is_some() || self.sliced_jobs.get() > 0
    }
}

impl Ptr<Loop> {
    #[inline(always)]
    pub fn drain_tasks(self) {
        if self.tasks.needs_drain.get() {
            self.call_task_hook(|hooks| hooks.drain);
        }
    }

    #[inline(always)]
    pub(super) fn call_task_hook(self, choose: impl FnOnce(&TaskHooks) -> fn(Ptr<Loop>)) {
        if let Some(hooks) = self.tasks.hooks.get() {
            choose(hooks)(self);
        }
    }
}
