//! Where the loop calls the layer of ticks, microtasks and immediates, which keeps its own queues.

use std::cell::Cell;

use super::Loop;
use crate::raw::Ptr;

pub struct TaskHooks {
    /// Runs after an event callback, if [`TaskLink::needs_drain`] is set.
    pub drain: fn(Ptr<Loop>),
    pub check_phase: fn(Ptr<Loop>),
    pub end_of_iteration: fn(Ptr<Loop>),
    /// Whether any task is queued or running, so that the loop cannot close.
    pub is_in_use: fn(Ptr<Loop>) -> bool,
}

/// The little that the loop reads for itself, after every callback or in every iteration.
#[derive(Default)]
pub struct TaskLink {
    pub needs_drain: Cell<bool>,
    /// Set once the loop has had a task.
    pub hooks: Cell<Option<&'static TaskHooks>>,
    /// Queued tasks that keep the loop alive and awake.
    pub referenced: Cell<usize>,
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

    pub(super) fn has_tasks(self) -> bool {
        self.tasks.hooks.get().is_some_and(|hooks| (hooks.is_in_use)(self))
    }
}
