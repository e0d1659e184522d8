//! A loop's running children, reaped one by one on `SIGCHLD` so that other children are left alone.

use super::{Process, REAPED};
use crate::abi::Result;
use crate::engine::{Loop, Service};
use crate::handles::signal::{Signal, Span};
use crate::raw::{List, Ptr, embeds};
use crate::sys::signal::Signum;

pub struct Children {
    sigchld: Signal,
    running: List<Process>,
    /// Reaped, and waiting for their exit callbacks.
    ended: List<Process>,
}

embeds!(Children, sigchld: Signal);

impl Children {
    /// Call this before starting a child, since it may end at once.
    pub fn expect_one(event_loop: Ptr<Loop>) -> Result<Ptr<Self>> {
        let children = event_loop.service(|| {
            let sigchld = Signal::internal(event_loop, |sigchld| sigchld.owner::<Self>().reap());
            Ok(Self { sigchld, running: List::new(), ended: List::new() })
        })?;
        children.part::<Signal>().watch(Signum::CHILD, Span::ForChildren)?;
        Ok(children)
    }

    pub fn add(&self, process: Ptr<Process>) {
        self.running.push_back(process);
    }

    /// Gives `SIGCHLD` back to the program if there is no child to wait for.
    pub fn rest_if_idle(&self) {
        if self.running.is_empty() {
            Ptr::to(&self.sigchld).stop();
        }
    }
}

impl Ptr<Children> {
    fn reap(self) {
        for process in self.running.iter() {
            if let Some(exit) = process.try_reap() {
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
