//! Delivering `uv_async_send`.
//!
//! libuv scans all its async handles, oldest first. Here only the signalled ones are looked at, but
//! they run in that same order: one that a callback signals joins the current pass if the scan
//! would not have reached it yet.

use std::cell::Cell;

use super::{Handle, Loop};
use crate::abi::{HandleType, uv_async_cb};
use crate::handoff::SendState;
use crate::raw::atomic::{Batch, Letter};
use crate::raw::{Heap, HeapNode, Ptr, Ranked, embeds};

/// The engine's part of an async handle.
#[repr(C)]
pub struct WakeupEntry {
    pub handle: Handle,
    pub on_wakeup: uv_async_cb,
    letter: Letter,
    state: SendState,
}

embeds!(WakeupEntry, handle: Handle, kind UV_ASYNC);
embeds!(WakeupEntry, handle.queue: HeapNode);
embeds!(WakeupEntry, letter: Letter);

impl Ranked for WakeupEntry {
    fn rank(&self) -> impl Ord {
        self.handle.serial
    }
}

impl WakeupEntry {
    pub fn new(handle: Handle, on_wakeup: uv_async_cb) -> Self {
        Self { handle, on_wakeup, letter: Letter::default(), state: SendState::default() }
    }
}

impl Ptr<WakeupEntry> {
    /// Safe from any thread, and in a signal handler.
    pub fn send(self) {
        self.state.send(|| self.handle.event_loop.resources().mailbox.post_wakeup(self.part()));
    }

    /// Drops a pending wake-up and ignores all later ones.
    pub fn close(self) {
        if self.state.close() {
            self.handle.event_loop.collect_wakeups();
            Heap::remove(self);
        }
    }
}

#[derive(Default)]
pub(super) struct Wakeups {
    this_pass: Heap<WakeupEntry>,
    next_pass: Heap<WakeupEntry>,
    /// Handles with a lower serial have been passed.
    reached: Cell<u64>,
}

impl Wakeups {
    pub fn has_ready(&self) -> bool {
        self.this_pass.peek().is_some() || self.next_pass.peek().is_some()
    }
}

impl Ptr<Loop> {
    #[inline]
    fn collect_wakeups(self) {
        let resources = self.resources();
        let (wakeups, signalled) = (&resources.wakeups, Batch::default());
        resources.mailbox.wakeups.collect(&signalled);
        while let Some(entry) = signalled.pop().map(Ptr::owner::<WakeupEntry>) {
            let passed = entry.handle.serial < wakeups.reached.get();
            (if passed { &wakeups.next_pass } else { &wakeups.this_pass }).push(entry);
        }
    }

    /// Returns whether there were any.
    pub(super) fn deliver_wakeups(self) -> bool {
        let resources = self.resources();
        let (wakeups, first_new) = (&resources.wakeups, self.handles_created.get());
        wakeups.this_pass.absorb(&wakeups.next_pass);
        wakeups.reached.set(0);
        let mut delivered = false;
        loop {
            self.collect_wakeups();
            // A handle created during the pass waits, or a chain of new handles could hold the loop.
            let Some(entry) = wakeups.this_pass.peek().filter(|entry| entry.handle.serial < first_new) else {
                return delivered;
            };
            Heap::remove(entry);
            wakeups.reached.set(entry.handle.serial + 1);
            entry.state.acknowledge();
            delivered = true;
            entry.part::<Handle>().fire();
        }
    }

    /// A forked child drops the wake-ups that were meant for its parent.
    pub(super) fn forget_wakeups(self) {
        self.collect_wakeups();
        for handle in self.handles.iter().filter(|handle| handle.kind == HandleType::UV_ASYNC) {
            let entry = handle.owner::<WakeupEntry>();
            if !handle.is_closing() {
                Heap::remove(entry);
            }
            entry.state.reset_after_fork();
        }
    }
}
