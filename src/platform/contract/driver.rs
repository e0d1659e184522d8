//! A loop's connection to the kernel.

use std::ffi::c_int;

use crate::abi::Result;
use crate::platform::SystemWaker;

/// Each poll phase is [`flush`](Self::flush), any number of [`wait`](Self::wait)s, and then
/// [`dispatch`](Self::dispatch). A callback may run the loop again or leave it by a jump, so what is yet to be
/// dispatched is kept in the driver.
pub trait Driver: Sized {
    fn new() -> Result<(Self, SystemWaker)>;

    /// Gives a forked child its own kernel objects, which take over every handle.
    fn after_fork(&self, waker: &SystemWaker) -> Result<()>;

    /// For `uv_backend_fd`.
    fn backend_fd(&self) -> c_int;

    /// For `UV_LOOP_BLOCK_SIGNAL`.
    fn block_signal_while_waiting(&self, signal: c_int) -> Result<()>;

    /// Whether handles have asked for something that the kernel has not been told.
    fn has_changes(&self) -> bool;

    /// Passes those changes on, at the latest with the next wait, and starts a new batch of events.
    fn flush(&self);

    /// If not, a wait that may not sleep is skipped.
    fn expects_events(&self) -> bool;

    /// Adds to the batch. It returns at the first event, wake-up or signal, or after `millis`.
    fn wait(&self, millis: Option<u64>);

    fn has_events(&self) -> bool;

    /// Runs the batch's callbacks, and returns how many events there were.
    fn dispatch(&self) -> u64;

    /// Runs those that come after finished jobs and async handles: signals and child exits.
    fn dispatch_last(&self);

    /// Whether some handle has asked for a turn in the pending phase.
    fn has_deferred(&self) -> bool;

    /// Gives them their turn. One that asks again waits for the next call.
    fn run_deferred(&self);
}

pub trait Waker {
    /// Ends the current wait or the next one. It works from any thread and in a signal handler.
    fn wake(&self);
}
