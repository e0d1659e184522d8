//! Holding a thread still for a moment.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::Error;
use crate::sys::registers::Registers;
use crate::sys::{self, Tracee};

/// How long a thread may take to stop. It is not held up meanwhile: it has no CPU, or is in the kernel.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

/// Runs `action` at a time when no thread is being traced.
///
/// `waitpid` reports a tracee's stops to every thread of the tracing process, as if they were job control's.
/// So a process that both samples and waits must wait in here, with `WNOHANG`. It should also stop itself
/// only in here, or a tracee could stay stopped along with it.
pub fn while_detached<T>(action: impl FnOnce() -> T) -> T {
    static TRACING: Mutex<()> = Mutex::new(());
    let _guard = TRACING.lock().unwrap_or_else(PoisonError::into_inner);
    action()
}

/// Stops the thread, runs `copy`, and lets it go. Also returns the longest that it can have been stopped.
/// `is_safe` is asked at the last moment, because the thread may have entered a system call by then.
///
/// A tracee that does not stop, as in uninterruptible sleep, cannot be detached. It is released only when its
/// tracer ends, so the tracer is a thread that lives for this one stop.
pub(crate) fn while_stopped<T: Send>(
    tid: u32,
    is_safe: impl FnOnce() -> bool + Send,
    copy: impl FnOnce(Registers) -> T + Send,
) -> Result<(T, Duration), Error> {
    while_detached(|| {
        let mut tracer = 0;
        let result = thread::scope(|scope| {
            let run = || {
                tracer = sys::thread_id();
                sys::make_thread_urgent();
                if is_safe() { trace(tid, copy) } else { Err(Error::Missed) }
            };
            let thread = thread::Builder::new().spawn_scoped(scope, run).map_err(|_| Error::Missed)?;
            thread.join().unwrap_or(Err(Error::Missed))
        });
        // Joining returns a little before the kernel has released the thread's tracee.
        let began = Instant::now();
        while result.is_err()
            && Path::new(&format!("/proc/self/task/{tracer}")).exists()
            && began.elapsed() < PATIENCE
        {
            thread::sleep(Duration::from_micros(100));
        }
        result
    })
}

fn trace<T>(tid: u32, copy: impl FnOnce(Registers) -> T) -> Result<(T, Duration), Error> {
    let began = Instant::now();
    let tracee = Tracee::seize_and_interrupt(tid).map_err(|error| Error::from_io(&error, tid))?;
    let mut last_seen_free = began;
    while last_seen_free - began < PATIENCE {
        let now = Instant::now();
        if let Some(stopped) = tracee.stopped() {
            let copied = copy(stopped.registers().ok_or(Error::Missed)?);
            drop(stopped);
            return Ok((copied, last_seen_free.elapsed()));
        }
        last_seen_free = now;
        // Spinning could keep the tracee off the very CPU that it needs in order to stop.
        thread::sleep((now - began).clamp(Duration::from_micros(20), Duration::from_micros(150)));
    }
    Err(Error::Missed)
}
