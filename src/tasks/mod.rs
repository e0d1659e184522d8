//! Node's queues for C: ticks, microtasks and immediates, and sliced jobs on top of them.

mod drain;
mod queues;
mod sliced;

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

pub use drain::{set_budget, set_starvation_hook};
pub use queues::LoopWithTasks;
use queues::Queues;
pub use sliced::SlicedJob;

use crate::abi::*;
use crate::engine::{Loop, Phase, TaskHooks};
use crate::raw::{Link, Ptr, UserData, Vacant, embeds};

static HOOKS: TaskHooks = TaskHooks {
    drain: drain::drain,
    check_phase: run_immediates,
    end_of_iteration: drain::resume,
    is_in_use: |event_loop| Queues::of(event_loop).is_in_use(),
};

#[repr(C)]
pub struct Task {
    pub data: UserData,
    pub event_loop: Ptr<Loop>,
    link: Link,
    callback: Cell<gyre_task_cb>,
    /// What it was last queued as.
    source: Cell<gyre_source>,
    is_referenced: Cell<bool>,
}

embeds!(Task, link: Link);

impl Task {
    fn new(event_loop: Ptr<Loop>) -> Self {
        Self {
            data: Cell::new(null_mut()),
            event_loop,
            link: Link::new(),
            callback: Cell::new(None),
            source: Cell::new(GYRE_SOURCE_TICK),
            is_referenced: Cell::new(true),
        }
    }

    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>) {
        place.fill(Self::new(event_loop));
    }

    pub fn is_queued(&self) -> bool {
        self.link.is_linked()
    }

    pub fn is_referenced(&self) -> bool {
        self.is_referenced.get()
    }

    /// Only an immediate can be queued without doing so.
    fn keeps_loop_alive(&self) -> bool {
        self.is_queued() && (self.is_referenced() || self.source.get() != GYRE_SOURCE_IMMEDIATE)
    }

    /// Keeps the loop's count right across `change`.
    #[inline]
    fn update(&self, change: impl FnOnce()) {
        let before = usize::from(self.keeps_loop_alive());
        change();
        self.event_loop
            .tasks
            .referenced
            .update(|count| count + usize::from(self.keeps_loop_alive()) - before);
    }

    #[inline]
    fn dequeue(&self) {
        self.update(|| self.link.unlink());
    }

    pub fn cancel(&self) {
        if self.is_queued() {
            self.dequeue();
            drain::forget_empty_pause(self.event_loop);
        }
    }

    pub fn set_referenced(&self, referenced: bool) {
        self.update(|| self.is_referenced.set(referenced));
    }
}

impl Ptr<Task> {
    /// Queues it as a tick, a microtask or an immediate.
    #[inline(always)]
    pub fn queue(self, source: gyre_source, callback: gyre_task_cb) -> Result<()> {
        if callback.is_none() || self.event_loop.is_closed() {
            return Err(Error::EINVAL);
        }
        if self.is_queued() {
            return Err(Error::EBUSY);
        }
        self.callback.set(callback);
        self.enqueue(source);
        Ok(())
    }

    #[inline(always)]
    fn enqueue(self, source: gyre_source) {
        let queues = Queues::of(self.event_loop);
        let (queue, drains) = match source {
            GYRE_SOURCE_TICK => (&queues.ticks, true),
            GYRE_SOURCE_MICROTASK => (&queues.microtasks, true),
            _ => (&queues.immediates, false),
        };
        self.update(|| {
            self.source.set(source);
            queue.push_back(self);
        });
        self.event_loop.tasks.hooks.set(Some(&HOOKS));
        if drains {
            self.event_loop.tasks.needs_drain.set(true);
        }
    }

    /// Takes it off its queue and runs it.
    #[inline(always)]
    fn run(self) {
        self.dequeue();
        match self.callback.get() {
            Some(callback) => self.event_loop.observe(self.source.get(), callback, (self.as_c(),)),
            None => self.owner::<SlicedJob>().run_slice(),
        }
    }
}

/// Those that are queued meanwhile wait for the next iteration.
fn run_immediates(event_loop: Ptr<Loop>) {
    let queues = Queues::of(event_loop);
    queues.due_immediates.append(&queues.immediates);
    if !queues.due_immediates.is_empty() {
        event_loop.enter(Phase::Check);
    }
    while let Some(immediate) = queues.due_immediates.front() {
        immediate.run();
        event_loop.drain_tasks();
    }
}

/// Visits the queued tasks that keep the loop alive, with their addresses.
pub fn holders(
    event_loop: Ptr<Loop>,
    mut visit: impl FnMut(gyre_source, *mut c_void) -> Result<()>,
) -> Result<()> {
    let queues = Queues::of(event_loop);
    queues
        .iter()
        .filter(|task| task.keeps_loop_alive())
        .try_for_each(|task| visit(task.source.get(), task.as_raw().cast()))
}
