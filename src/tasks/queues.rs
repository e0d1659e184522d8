//! A loop's queues of tasks. They lie behind it in the caller's `uv_loop_t`, so that using them allocates nothing.

use std::cell::Cell;
use std::ffi::c_void;

use super::Task;
use crate::abi::gyre_starvation_cb;
use crate::engine::Loop;
use crate::raw::{List, Ptr, embeds};

/// What a `uv_loop_t` holds. Every loop is part of one.
#[repr(C)]
pub struct LoopWithTasks {
    pub event_loop: Loop,
    queues: Queues,
}

embeds!(LoopWithTasks, event_loop: Loop);
embeds!(LoopWithTasks, queues: Queues);

impl LoopWithTasks {
    pub fn new(event_loop: Loop) -> Self {
        Self { event_loop, queues: Queues::default() }
    }
}

/// A drain that ran out of budget.
#[derive(Clone, Copy)]
pub(super) struct PausedDrain {
    pub iteration: u64,
    pub among_microtasks: bool,
}

#[derive(Default)]
pub(super) struct Queues {
    pub ticks: List<Task>,
    pub microtasks: List<Task>,
    pub immediates: List<Task>,
    /// Yet to run in the current check phase.
    pub due_immediates: List<Task>,
    pub sliced_jobs: Cell<usize>,
    /// In nanoseconds. Zero is no limit.
    pub budget: Cell<u64>,
    pub paused: Cell<Option<PausedDrain>>,
    pub on_starvation: Cell<(gyre_starvation_cb, *mut c_void)>,
}

impl Queues {
    #[inline]
    pub fn of(event_loop: Ptr<Loop>) -> Ptr<Self> {
        event_loop.owner::<LoopWithTasks>().part()
    }

    pub fn iter(&self) -> impl Iterator<Item = Ptr<Task>> {
        [&self.ticks, &self.microtasks, &self.due_immediates, &self.immediates]
            .into_iter()
            .flat_map(List::iter)
    }

    pub fn is_in_use(&self) -> bool {
        self.iter().next().is_some() || self.sliced_jobs.get() > 0
    }
}
