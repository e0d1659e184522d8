//! Learning of child exits from `EVFILT_PROC`, which leaves `SIGCHLD` to the program.

use super::Process;
use super::children::Children;
use crate::abi::Result;
use crate::engine::{Flags, Loop};
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::{ExitObserver, IoWatcher};
use crate::raw::{Ptr, embeds};
use crate::sys::process::{Exit, try_reap};

const EXITING: Flags = Flags::private(1);

pub struct ExitWatcher {
    event_loop: Ptr<Loop>,
    /// It has no descriptor, and only gives a turn at the end of the poll phase.
    watcher: IoWatcher,
}

embeds!(ExitWatcher, watcher: IoWatcher);

impl ExitWatcher {
    pub fn new(event_loop: Ptr<Loop>) -> Self {
        let watcher = IoWatcher::running_last(|watcher, ready| {
            let exits = watcher.owner::<Self>();
            if ready == Ready::WRITE {
                // This is the pending phase. The child's last output is yet to be read, and must come first.
                return exits.event_loop.driver().run_last(watcher);
            }
            exits.owner::<Children>().reap(|process| exits.exit_of(process));
        });
        Self { event_loop, watcher }
    }

    pub fn start(&self) -> Result<()> {
        self.event_loop.driver().exit_observer.set(Some(Ptr::to(self)));
        Ok(())
    }

    pub fn add(&self, process: Ptr<Process>) {
        if self.event_loop.driver().poller.borrow().watch_child(process.pid.get()).is_err() {
            process.handle.set(EXITING, true);
            self.event_loop.defer(&self.watcher);
        }
    }

    pub fn stop(&self) {
        self.event_loop.driver().exit_observer.set(None);
    }

    /// The kernel reports an exit a moment before the child can be reaped, so it may take another try.
    fn exit_of(&self, process: Ptr<Process>) -> Option<Exit> {
        if !process.handle.has(EXITING) {
            return None;
        }
        let reaped = try_reap(process.pid.get());
        if matches!(reaped, Ok(None)) {
            self.event_loop.defer(&self.watcher);
        }
        reaped.ok()?
    }
}

impl ExitObserver for ExitWatcher {
    fn note_exit(&self, child: libc::pid_t) -> Ptr<IoWatcher> {
        let children = Ptr::to(self).owner::<Children>();
        let process = children.running.iter().find(|process| process.pid.get() == child);
        process.inspect(|process| process.handle.set(EXITING, true));
        Ptr::to(&self.watcher)
    }
}
