//! Learning of child exits from `SIGCHLD`. Signals merge, so each one has every running child checked.

use super::Process;
use super::children::Children;
use crate::abi::Result;
use crate::engine::Loop;
use crate::platform::SignalHandle;
use crate::platform::unix::handles::signal::{Signal, Span};
use crate::raw::{Ptr, embeds};
use crate::sys::process::{Exit, try_reap};
use crate::sys::signal::Signum;

pub struct ExitWatcher {
    sigchld: Signal,
}

embeds!(ExitWatcher, sigchld: Signal);

impl ExitWatcher {
    pub fn new(event_loop: Ptr<Loop>) -> Self {
        let on_signal = |sigchld: Ptr<Signal>| sigchld.owner::<Self>().owner::<Children>().reap(exit_of);
        Self { sigchld: Signal::internal(event_loop, on_signal) }
    }

    pub fn start(&self) -> Result<()> {
        Ptr::to(&self.sigchld).watch(Signum::CHILD, Span::ForChildren)
    }

    /// The signal covers every child.
    pub fn add(&self, _: Ptr<Process>) {}

    /// Gives `SIGCHLD` back to the program.
    pub fn stop(&self) {
        Ptr::to(&self.sigchld).stop();
    }
}

/// `None` while the child runs.
fn exit_of(process: Ptr<Process>) -> Option<Exit> {
    let shield = process.shield.take();
    let exit = shield.reaped().or_else(|| try_reap(process.pid.get()).ok()?);
    if exit.is_none() {
        process.shield.set(shield);
    }
    exit
}
