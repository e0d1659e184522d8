//! The handles that run once per iteration in one phase: idle, prepare or check.

use super::{Handle, Loop, Phase};
use crate::raw::{List, Ptr, Sibling};

#[derive(Default)]
pub struct PhaseList {
    /// For the next time the phase comes.
    waiting: List<Handle, Sibling>,
    /// Yet to run in the current phase.
    due: List<Handle, Sibling>,
}

impl PhaseList {
    /// The newest runs first, as in libuv.
    pub fn add(&self, handle: Ptr<Handle>) {
        self.waiting.push_front(handle);
    }

    pub fn remove(handle: Ptr<Handle>) {
        handle.queue.link.unlink();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.due.is_empty()
    }

    #[inline(always)]
    pub(super) fn run(&self, event_loop: Ptr<Loop>, phase: Phase) {
        if self.is_empty() {
            return;
        }
        event_loop.enter(phase);
        // A callback that threw left some watchers unrun. Put them back behind those that ran.
        self.waiting.append(&self.due);
        self.due.append(&self.waiting);
        while let Some(handle) = self.due.pop_front() {
            self.waiting.push_back(handle);
            handle.fire();
        }
    }
}
