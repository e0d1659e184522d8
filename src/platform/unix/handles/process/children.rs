//! A loop's running children, reaped one by one so that the program's other children are left alone.

#[cfg(any(not(target_os = "linux"), feature = "kqueue"))]
use super::kqueue_watcher::ExitWatcher;
#[cfg(all(target_os = "linux", not(feature = "kqueue")))]
use super::sigchld_watcher::ExitWatcher;
use super::{Process, REAPED};
use crate::abi::Result;
use crate::engine::{Loop, Service};
use crate::raw::{List, Ptr, embeds};
use crate::sys::process::Exit;

pub struct Children {
    exits: ExitWatcher,
    pub(super) running: List<Process>,
    /// Reaped, and waiting for their exit callbacks.
    ended: List<Process>,
}

embeds!(Children, exits: ExitWatcher);

impl Children {
    /// Call this before starting a child, since it may end at once.
    pub fn expect_one(event_loop: Ptr<Loop>) -> Result<Ptr<Self>> {
        let create =
            || Ok(Self { exits: ExitWatcher::new(event_loop), running: List::new(), ended: List::new() });
        let children = event_loop.service(create)?;
        children.exits.start().map(|()| children)
    }

    pub fn add(&self, process: Ptr<Process>) {
        self.running.push_back(process);
        self.exits.add(process);
    }

    pub fn rest_if_idle(&self) {
        if self.running.is_empty() {
            self.exits.stop();
        }
    }

    /// Gives the exit callbacks of those children for which `try_reap` has an answer.
    pub(super) fn reap(&self, mut try_reap: impl FnMut(Ptr<Process>) -> Option<Exit>) {
        for process in self.running.iter() {
            if let Some(exit) = try_reap(process) {
                process.exit.set(exit);
                process.handle.set(REAPED, true);
                process.link.unlink();
                self.ended.push_back(process);
            }
        }
        while let Some(process) = self.ended.pop_front() {
            process.report_exit();
        }
    }
}

impl Service for Children {}
